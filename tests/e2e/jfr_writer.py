"""Writes JFR chunks, for what no JDK on this machine writes."""
import struct

PRIMITIVES = ("long", "int", "short", "char", "byte", "boolean", "float", "double", "java.lang.String")
ANNOTATIONS = ("jdk.jfr.Timespan", "jdk.jfr.Timestamp", "jdk.jfr.DataAmount", "jdk.jfr.MemoryAddress")
START = 1700000000 * 10**9

# A field is "TYPE name", and then perhaps an annotation and its value. * marks a constant and [] an array.
TIME, DURATION = "long startTime Timestamp TICKS", "long duration Timespan TICKS"
STACK = "*jdk.types.StackTrace stackTrace"
USUAL = [TIME, DURATION, "*java.lang.Thread eventThread", STACK]
SAMPLE = [TIME, "*java.lang.Thread sampledThread", STACK, "*jdk.types.ThreadState state"]
STRUCTS = {
    "java.lang.Thread": ["long osThreadId", "java.lang.String javaName", "long javaThreadId", "boolean virtual"],
    "java.lang.Class": ["*jdk.types.Symbol name"],
    "jdk.types.Symbol": ["java.lang.String string"],
    "jdk.types.FrameType": ["java.lang.String description"],
    "jdk.types.ThreadState": ["java.lang.String name"],
    "jdk.types.Method": ["*java.lang.Class type", "*jdk.types.Symbol name", "*jdk.types.Symbol descriptor"],
    "jdk.types.StackFrame": ["*jdk.types.Method method", "int lineNumber", "int bytecodeIndex",
                             "*jdk.types.FrameType type"],
    "jdk.types.StackTrace": ["boolean truncated", "jdk.types.StackFrame[] frames"],
}
EVENTS = {
    "jdk.ExecutionSample": SAMPLE,
    "profiler.WallClockSample": [*SAMPLE, "int samples"],
    "jdk.ActiveSetting": [TIME, "long id", "java.lang.String name", "java.lang.String value"],
    "jdk.ActiveRecording": [TIME],
    "jdk.ThreadPark": USUAL,
    "jdk.SocketRead": USUAL,
}


def integer(value):
    value &= 2**64 - 1
    data = bytearray()
    while value >= 0x80 and len(data) < 8:
        data.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes([*data, value])


def string(text):
    """Bytes are taken to be encoded already."""
    if isinstance(text, bytes):
        return text
    return b"\0" if text is None else b"\3" + integer(len(text.encode())) + text.encode()


def event(type_id, body):
    body = integer(type_id) + body
    size = len(body) + 4
    return bytes([size & 0x7f | 0x80, size >> 7 & 0x7f | 0x80, size >> 14 & 0x7f | 0x80, size >> 21]) + body


def frame(name, line=0, kind="Interpreted", descriptor="()V", place=0):
    owner, _, method = name.rpartition(".")
    return {"method": {"type": {"name": owner}, "name": method, "descriptor": descriptor}, "lineNumber": line,
            "bytecodeIndex": place, "type": kind}


def trace(*frames, truncated=False):
    """Leaf first."""
    return {"truncated": truncated, "frames": [frame(each) if isinstance(each, str) else each for each in frames]}


def thread(tid, name, java_id=1, virtual=False):
    return {"osThreadId": tid, "javaName": name, "javaThreadId": java_id, "virtual": virtual}


class Chunk:
    """A struct's value is a dictionary, or the value of its only field. A tick is a microsecond."""

    def __init__(self, structs=(), events=(), first_id=2, first_key=1):
        self.events = {**EVENTS, **dict(events)}
        self.types = {**dict.fromkeys(PRIMITIVES + ANNOTATIONS, []), **STRUCTS, **dict(structs), **self.events}
        self.ids = {name: first_id + index for index, name in enumerate(self.types)}
        self.first_key, self.keys, self.unwritten, self.body = first_key, {}, [], b""

    def constant(self, type_name, value):
        if value is None:
            return integer(0)
        entry = type_name, self.value(type_name, value)
        if entry not in self.keys:
            self.keys[entry] = integer(self.first_key + len(self.keys))
            self.unwritten.append(integer(self.ids[type_name]) + integer(1) + self.keys[entry] + entry[1])
        return self.keys[entry]

    def field(self, spelling, value):
        name = spelling.strip("*[]")
        write = self.constant if spelling.startswith("*") else self.value
        if spelling.endswith("[]"):
            return integer(len(value or ())) + b"".join(write(name, item) for item in value or ())
        return write(name, value)

    def value(self, name, value):
        if name == "java.lang.String":
            return string(value)
        if name in PRIMITIVES:
            form = {"byte": ">b", "boolean": ">?", "float": ">f", "double": ">d"}.get(name)
            return struct.pack(form, value or 0) if form else integer(value or 0)
        fields = [field.split() for field in self.types[name]]
        values = value if isinstance(value, dict) else {fields[0][1]: value}
        return b"".join(self.field(field[0], values.get(field[1])) for field in fields)

    def add(self, type_name, /, **values):
        self.body += event(self.ids[type_name], self.value(type_name, values))
        return self

    def sample(self, stack, time=1, on=thread(7, "main"), **values):
        return self.add("jdk.ExecutionSample", startTime=time, sampledThread=on, stackTrace=stack, **values)

    def set(self, name, value, time=0, of="jdk.ExecutionSample"):
        return self.add("jdk.ActiveSetting", startTime=time, id=self.ids[of], name=name, value=value)

    def flush(self):
        self.body += event(1, b"\0\0\0\1" + integer(len(self.unwritten)) + b"".join(self.unwritten))
        self.unwritten = []
        return self

    def metadata(self):
        strings = {}

        def index(text):
            return integer(strings.setdefault(str(text), len(strings)))

        def element(name, attributes, children=()):
            pairs = [index(key) + index(value) for key, value in attributes.items()]
            return b"".join([index(name), integer(len(pairs)), *pairs, integer(len(children)), *children])

        def field(spelling, name, annotation=None, value=""):
            return element("field", {"name": name, "class": self.ids[spelling.strip("*[]")],
                                     "constantPool": str("*" in spelling).lower(), "dimension": spelling.count("[")},
                           [element("annotation", {"class": self.ids[f"jdk.jfr.{annotation}"], "value": value})]
                           if annotation else [])

        classes = [element("class", {"name": name, "id": self.ids[name],
                                     "superType": "jdk.jfr.Event" if name in self.events else ""},
                           [field(*each.split()) for each in fields]) for name, fields in self.types.items()]
        root = element("root", {}, [element("metadata", {}, classes)])
        return event(0, b"\0\0\0" + integer(len(strings)) + b"".join(map(string, strings)) + root)

    def as_file(self, version=2, state=0, start=START):
        metadata = self.metadata()
        last = len(self.body)
        body = metadata + self.flush().body
        return struct.pack(">4sHHqqqqqqqB2xB", b"FLR", version, 0, 68 + len(body), 68 + len(metadata) + last, 68, start,
                           0, 0, 10**6, state, 1) + body
