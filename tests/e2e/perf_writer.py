"""Writes perf.data files for tests: either byte order; as a file, a pipe or a directory; plain or compressed.

    recording = Recording(Event("cycles"), order=BIG_ENDIAN)
    recording.comm(7, "worker")
    recording.mmap2(7, 0x400000, 0x1000, 0, "/bin/worker")
    recording.sample(7, 0x400010, chain=[Context.USER, 0x400010, 0x400200])
    path.write_bytes(recording.as_file())

A record that is given no time comes one microsecond after the latest so far.
"""
import collections
import enum
import struct
from dataclasses import dataclass

LITTLE_ENDIAN, BIG_ENDIAN = "<", ">"
U64 = 2**64 - 1
KERNEL_PID = -1
MMAP_DATA = 1 << 13

FileKey = collections.namedtuple("FileKey", "major minor inode generation", defaults=[0])

Field = enum.IntFlag("Field", """IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER
    STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE
    WEIGHT_STRUCT""")
Read = enum.IntFlag("Read", "TIME_ENABLED TIME_RUNNING ID GROUP LOST")
BASIC_FIELDS = Field.IP | Field.TID | Field.TIME | Field.CPU | Field.PERIOD | Field.IDENTIFIER
CHAIN_FIELDS = BASIC_FIELDS | Field.CALLCHAIN
DUMP_FIELDS = CHAIN_FIELDS | Field.REGS_USER | Field.STACK_USER


class Branch(enum.IntFlag):
    USER = 1 << 0
    ANY = 1 << 3
    CALL_STACK = 1 << 11
    HW_INDEX = 1 << 17
    COUNTERS = 1 << 19


class Context(enum.IntEnum):
    """The markers in a call chain."""
    KERNEL = -128 & U64
    USER = -512 & U64
    USER_DEFERRED = -640 & U64


class Kind(enum.IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    FORK = 7
    SAMPLE = 9
    MMAP2 = 10
    LOST_SAMPLES = 13
    KSYMBOL = 17
    CALLCHAIN_DEFERRED = 22
    ATTR = 64
    TRACING_DATA = 66
    BUILD_ID = 67
    FINISHED_ROUND = 68
    AUXTRACE_INFO = 70
    AUXTRACE = 71
    THREAD_MAP = 73
    TIME_CONV = 79
    FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83


class Misc(enum.IntEnum):
    KERNEL = 1
    USER = 2
    COMM_EXEC = 1 << 13
    MMAP_BUILD_ID = 1 << 14
    BUILD_ID_SIZE = 1 << 15


class Feature(enum.IntEnum):
    TRACING_DATA = 1
    BUILD_ID = 2
    HOSTNAME = 3
    OSRELEASE = 4
    ARCH = 6
    CMDLINE = 11
    EVENT_DESC = 12
    DIR_FORMAT = 24
    COMPRESSED = 27
    CLOCK_DATA = 29


class Source(enum.IntEnum):
    """perf_event_attr.type"""
    HARDWARE = 0
    SOFTWARE = 1
    TRACEPOINT = 2


@dataclass(eq=False)
class Event:
    name: str = "cpu-clock"
    fields: int = CHAIN_FIELDS
    source: int = Source.SOFTWARE
    config: int = 0
    config1: int = 0
    period: int = 1000
    read_format: int = 0
    branch_type: int = 0
    register_mask: int = 0
    dump_size: int = 0
    max_stack: int = 0
    sample_id_all: bool = True
    excludes_kernel: bool = False
    records_switches: bool = False
    clock: int = None  # as for `perf record -k`
    tracepoint: object = None  # see tracepoints.py


def padded(data, alignment=8):
    return data + bytes(-len(data) % alignment)


def c_string(text, alignment=8):
    return padded((text if isinstance(text, bytes) else text.encode()) + b"\0", alignment)


def zstd_pieces(data, piece_size):
    """One zstd frame of raw blocks that, like perf's, never ends. Records straddle the pieces."""
    frame_header = b"\x28\xb5\x2f\xfd\x00\x50"
    for start in range(0, len(data), piece_size):
        block = data[start:start + piece_size]
        yield (b"" if start else frame_header) + (len(block) << 3).to_bytes(3, "little") + block


class Recording:
    FILE_HEADER_SIZE = 104
    PIPE_HEADER_SIZE = 16
    MAGIC = int.from_bytes(b"PERFILE2", "little")
    EXCLUDE_KERNEL_BIT, SAMPLE_ID_ALL_BIT, USE_CLOCK_BIT, SWITCHES_BIT = 5, 18, 25, 26
    COMPRESSED_PIECE_SIZE = 101
    FILLER = 0x5a5a5a5a5a5a5a5a  # for the fields that a reader must step over

    def __init__(self, *events, order=LITTLE_ENDIAN, arch="x86_64", attr_size=128, long_size=8, event_names=True):
        self.events = list(events) or [Event()]
        self.order = order
        self.arch = arch
        self.attr_size = attr_size
        self.long_size = long_size
        self.event_names = event_names
        self.features = {Feature.HOSTNAME: self.string("example"), Feature.ARCH: self.string(arch)}
        if any(event.tracepoint for event in self.events):
            self.features[Feature.TRACING_DATA] = self.formats()
        self.build_ids = []
        self.records = []
        self.latest_time = 10**9

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = c_string(text, 64)
        return self.pack("I", len(data)) + data

    def made_on(self, host, release):
        self.features.update({Feature.HOSTNAME: self.string(host), Feature.OSRELEASE: self.string(release)})

    def made_by(self, *words):
        self.features[Feature.CMDLINE] = self.pack("I", len(words)) + b"".join(map(self.string, words))

    def id_of(self, event):
        return 100 + self.events.index(event)

    # Records

    def encode(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0, payload=b""):
        """The payload follows the record, outside its stated size."""
        self.records.append(self.encode(kind, body, misc) + payload)

    def stamp(self, time):
        time = self.latest_time + 1000 if time is None else time
        self.latest_time = max(self.latest_time, time)
        return time

    def add_with_trailer(self, kind, body, pid, tid=None, time=None, misc=0):
        event = self.events[0]
        identity = self.words(self.id_of(event))
        trailer = [(Field.TID, self.pack("ii", pid, pid if tid is None else tid)),
                   (Field.TIME, self.words(self.stamp(time))),
                   (Field.ID, identity),
                   (Field.STREAM_ID, identity),
                   (Field.CPU, self.pack("II", 0, 0)),
                   (Field.IDENTIFIER, identity)]
        if event.sample_id_all:
            body += b"".join(data for field, data in trailer if event.fields & field)
        self.add(kind, body, misc)

    def comm(self, pid, name, tid=None, time=None, is_exec=False):
        body = self.pack("ii", pid, pid if tid is None else tid) + c_string(name)
        self.add_with_trailer(Kind.COMM, body, pid, tid, time, Misc.COMM_EXEC if is_exec else 0)

    def mmap(self, pid, start, length, offset, path, time=None):
        body = self.pack("iiQQQ", pid, max(pid, 0), start, length, offset) + c_string(path)
        self.add_with_trailer(Kind.MMAP, body, pid, None, time, Misc.KERNEL if pid == KERNEL_PID else Misc.USER)

    def mmap2(self, pid, start, length, offset, path, time=None, build_id=None, key=FileKey(8, 1, 4711), is_data=False):
        protection, private = 3 if is_data else 5, 2
        misc = (Misc.KERNEL if pid == KERNEL_PID else Misc.USER) | (MMAP_DATA if is_data else 0)
        if build_id:
            misc |= Misc.MMAP_BUILD_ID
            identity = self.pack("B3x20s", len(build_id), build_id)
        else:
            identity = self.pack("IIQQ", *key)
        body = self.pack("iiQQQ", pid, max(pid, 0), start, length, offset) + identity
        body += self.pack("II", protection, private) + c_string(path)
        self.add_with_trailer(Kind.MMAP2, body, pid, None, time, misc)

    def task(self, kind, pid, tid, parent, time):
        time = self.stamp(time)
        tid = pid if tid is None else tid
        self.add_with_trailer(kind, self.pack("iiiiQ", pid, parent, tid, parent, time), pid, tid, time)

    def fork(self, pid, parent, tid=None, time=None):
        self.task(Kind.FORK, pid, tid, parent, time)

    def exit(self, pid, tid=None, time=None):
        self.task(Kind.EXIT, pid, tid, 1, time)

    def lost(self, count):
        self.add_with_trailer(Kind.LOST, self.words(self.id_of(self.events[0]), count), 0)

    def lost_samples(self, count):
        self.add_with_trailer(Kind.LOST_SAMPLES, self.words(count), 0)

    def bpf_symbol(self, address, length, name, unregister=False):
        bpf = 1
        self.add_with_trailer(Kind.KSYMBOL, self.pack("QIHH", address, length, bpf, unregister) + c_string(name), 0)

    def deferred_chain(self, pid, cookie, addresses, tid=None):
        self.add_with_trailer(Kind.CALLCHAIN_DEFERRED, self.words(cookie, len(addresses), *addresses), pid, tid,
                              misc=Misc.USER)

    def finished_round(self):
        self.add(Kind.FINISHED_ROUND)

    def span(self, start, end):
        """What `cgbrowse record` adds."""
        self.add(Kind.FINISHED_ROUND, b"cgb.span" + self.words(start, end))

    def early_fork(self, pid, parent):
        """What `cgbrowse record` adds for a child that was born while perf started."""
        self.add(Kind.FINISHED_ROUND, b"cgb.fork" + self.pack("II", pid, parent))

    def living_threads(self, *tids):
        """What `cgbrowse record -p` adds once perf records."""
        self.add(Kind.FINISHED_ROUND, b"cgb.live" + self.words(*tids))

    def thread_map(self, *tids):
        self.add(Kind.THREAD_MAP, self.words(len(tids)) + b"".join(self.pack("q16x", tid) for tid in tids))

    def auxtrace_info(self, trace_type):
        self.add(Kind.AUXTRACE_INFO, self.pack("II", trace_type, 0))

    def auxtrace(self, data):
        data = padded(data)
        self.add(Kind.AUXTRACE, self.pack("QQQIiII", len(data), 0, 0, 0, -1, 0, 0), payload=data)

    def tracing_data(self, data):
        data = padded(data)
        self.add(Kind.TRACING_DATA, self.pack("II", len(data), 0), payload=data)

    def build_id(self, path, build_id, kernel=False):
        """An entry of the header's table, or in a pipe a record."""
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + c_string(path, 64) + bytes(4)
        misc = Misc.BUILD_ID_SIZE | (Misc.KERNEL if kernel else Misc.USER)
        self.build_ids.append(self.encode(Kind.BUILD_ID, body, misc))

    # Samples

    def sample(self, pid, ip, *, tid=None, time=None, cpu=0, period=None, event=None, kernel=False, chain=(),
               counts=None, raw=b"", branches=(), registers=None, abi=2, stack=b""):
        """`counts` maps events to counter values, `registers` perf's register numbers to values.

        `raw` is bytes, or maps the fields of the event's tracepoint to values.
        `branches` holds (from, to) pairs, newest first. Only the event's fields are written.
        """
        event = event or self.events[0]
        identity, filler = self.words(self.id_of(event)), self.words(self.FILLER)
        if event.tracepoint and isinstance(raw, dict):
            raw = event.tracepoint.raw(self.order, {"common_type": event.config, "common_pid": tid or pid, **raw})
        raw = padded(bytes(4) + raw)[4:]
        in_file_order = [
            (Field.IDENTIFIER, identity),
            (Field.IP, self.words(ip)),
            (Field.TID, self.pack("ii", pid, pid if tid is None else tid)),
            (Field.TIME, self.words(self.stamp(time))),
            (Field.ADDR, filler),
            (Field.ID, identity),
            (Field.STREAM_ID, identity),
            (Field.CPU, self.pack("II", cpu, 0)),
            (Field.PERIOD, self.words(event.period if period is None else period)),
            (Field.READ, self.read_values(event, counts or {event: 0})),
            (Field.CALLCHAIN, self.words(len(chain), *chain)),
            (Field.RAW, self.pack("I", len(raw)) + raw),
            (Field.BRANCH_STACK, self.branch_stack(event, branches)),
            (Field.REGS_USER, self.register_values(event, registers, abi)),
            (Field.STACK_USER, self.words(0) if registers is None else self.stack_dump(event, stack)),
            (Field.WEIGHT | Field.WEIGHT_STRUCT, filler),
            (Field.DATA_SRC, filler),
            (Field.TRANSACTION, filler),
            (Field.REGS_INTR, self.register_values(event, {}, abi)),
            (Field.PHYS_ADDR, filler),
            (Field.CGROUP, filler),
            (Field.DATA_PAGE_SIZE, filler),
            (Field.CODE_PAGE_SIZE, filler),
            (Field.AUX, self.words(8) + filler),
        ]
        body = b"".join(data for field, data in in_file_order if event.fields & field)
        self.add(Kind.SAMPLE, body, Misc.KERNEL if kernel else Misc.USER)

    def read_values(self, event, counts):
        def present(*parts):
            return [value for flag, value in parts if event.read_format & flag]

        def identity(member):
            return present((Read.ID, self.id_of(member)), (Read.LOST, 0))

        times = present((Read.TIME_ENABLED, self.FILLER), (Read.TIME_RUNNING, self.FILLER))
        if not event.read_format & Read.GROUP:
            return self.words(counts[event], *times, *identity(event))
        members = [word for member, value in counts.items() for word in (value, *identity(member))]
        return self.words(len(counts), *times, *members)

    def branch_stack(self, event, branches):
        words = [len(branches)]
        if event.branch_type & Branch.HW_INDEX:
            words.append(0)
        for source, target in branches:
            words += [source, target, 0]
        if event.branch_type & Branch.COUNTERS:
            words += [self.FILLER] * len(branches)
        return self.words(*words)

    def register_values(self, event, registers, abi):
        if registers is None:
            return self.words(0)
        return self.words(abi, *(registers.get(bit, 0) for bit in range(64) if event.register_mask >> bit & 1))

    def stack_dump(self, event, stack):
        return self.words(event.dump_size) + stack.ljust(event.dump_size, b"\x5a") + self.words(len(stack))

    # Headers

    def attr(self, event):
        bits = {self.SWITCHES_BIT: event.records_switches,
                self.SAMPLE_ID_ALL_BIT: event.sample_id_all, self.USE_CLOCK_BIT: event.clock is not None,
                self.EXCLUDE_KERNEL_BIT: event.excludes_kernel}
        flags = sum(value << (bit if self.order == LITTLE_ENDIAN else 63 - bit) for bit, value in bits.items())
        interrupt_mask = event.register_mask if event.fields & Field.REGS_INTR else 0
        data = self.pack("IIQQQQQ8xQ8xQQIiQ4xH2x", event.source, self.attr_size, event.config, event.period,
                         event.fields, event.read_format, flags, event.config1, event.branch_type,
                         event.register_mask, event.dump_size, event.clock or 0, interrupt_mask, event.max_stack)
        return data.ljust(self.attr_size, b"\0")[:self.attr_size]

    def formats(self):
        def sized(text):
            return self.words(len(text.encode())) + text.encode()

        systems = collections.defaultdict(list)
        for event in self.events:
            if event.tracepoint:
                systems[event.tracepoint.system].append(sized(event.tracepoint.format(event.config)))
        head = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == BIG_ENDIAN, self.long_size, 4096)
        head += b"header_page\0" + sized("") + b"header_event\0" + sized("") + self.pack("II", 0, len(systems))
        return head + b"".join(c_string(system, 1) + self.pack("I", len(formats)) + b"".join(formats)
                               for system, formats in systems.items()) + self.pack("IIQ", 0, 0, 0)

    def feature_sections(self, compression):
        sections = dict(self.features)
        if self.event_names:
            sections[Feature.EVENT_DESC] = self.pack("II", len(self.events), self.attr_size) + b"".join(
                self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.words(self.id_of(event))
                for event in self.events)
        if compression:
            version, zstd, level, ratio, buffer_size = 0, 1, 1, 1, 1 << 19
            sections[Feature.COMPRESSED] = self.pack("5I", version, zstd, level, ratio, buffer_size)
        return sections

    def feature_bitmap(self, features):
        bits, width = sum(1 << feature for feature in features), 8 * self.long_size
        longs = [bits >> shift & (1 << width) - 1 for shift in range(0, 256, width)]
        return self.pack(f"{len(longs)}{'Q' if self.long_size == 8 else 'I'}", *longs)

    # Forms. `compression` is None, Kind.COMPRESSED or Kind.COMPRESSED2.

    def data(self, records, compression):
        plain = b"".join(records)
        if not compression:
            return plain
        pieces = zstd_pieces(plain, self.COMPRESSED_PIECE_SIZE)
        if compression == Kind.COMPRESSED2:
            pieces = (self.words(len(piece)) + padded(piece) for piece in pieces)
        return b"".join(self.encode(compression, piece) for piece in pieces)

    def file_with(self, data, sections, killed=False):
        if self.build_ids:
            sections = {**sections, Feature.BUILD_ID: b"".join(self.build_ids)}
        ids = self.words(*map(self.id_of, self.events))
        attrs = b"".join(self.attr(event) + self.words(self.FILE_HEADER_SIZE + 8 * index, 8)
                         for index, event in enumerate(self.events))
        attrs_at = self.FILE_HEADER_SIZE + len(ids)
        data_at = attrs_at + len(attrs)
        header = self.words(self.MAGIC, self.FILE_HEADER_SIZE, self.attr_size + 16, attrs_at, len(attrs), data_at,
                            0 if killed else len(data), 0, 0) + self.feature_bitmap(sections)
        table, contents = b"", b""
        for feature in [] if killed else sorted(sections):
            table += self.words(data_at + len(data) + 16 * len(sections) + len(contents), len(sections[feature]))
            contents += sections[feature]
        return header + ids + attrs + data + table + contents

    def as_file(self, compression=None, killed=False):
        """A killed `perf record` leaves a data size of 0 and no feature sections."""
        return self.file_with(self.data(self.records, compression), self.feature_sections(compression), killed)

    def as_pipe(self, compression=None):
        attrs = [self.encode(Kind.ATTR, self.attr(event) + self.words(self.id_of(event))) for event in self.events]
        sections = self.feature_sections(compression)
        formats = padded(sections.pop(Feature.TRACING_DATA, b""))
        features = [self.encode(Kind.FEATURE, self.words(feature) + section)
                    for feature, section in sorted(sections.items())]
        if formats:
            features.append(self.encode(Kind.TRACING_DATA, self.pack("II", len(formats), 0)) + formats)
        head = self.words(self.MAGIC, self.PIPE_HEADER_SIZE) + b"".join(attrs + features + self.build_ids)
        return head + self.data(self.records, compression)

    def write_directory(self, path, compression=None, parts=3):
        """As `perf record --threads`: the records are dealt out over data.N, and the last file stays empty."""
        path.mkdir()
        sections = {**self.feature_sections(compression), Feature.DIR_FORMAT: self.words(1)}
        (path / "data").write_bytes(self.file_with(self.encode(Kind.FINISHED_ROUND, b""), sections))
        for part in range(parts):
            (path / f"data.{part}").write_bytes(self.data(self.records[part::parts], compression))
        (path / f"data.{parts}").touch()
