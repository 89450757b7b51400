"""Writes pprof profiles, with their tables after their samples and their strings last, as Go does."""


def varint(number):
    number, data = number % 2 ** 64, bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    return bytes(data) + bytes([number])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def numbers(*values):
    """A message whose fields from 1 on are these."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1) if value)


class PprofWriter:
    """Ids go up by `id_step`. Repeated numbers are packed, or else each is a field."""

    def __init__(self, *types, default=None, id_step=1, packed=True):
        self.strings, self.tables, self.samples = {"": 0}, {3: {}, 4: {}, 5: {}}, []
        self.id_step, self.packed = id_step, packed
        self.head = b"".join(field(1, numbers(*map(self.string, kind.split("/"))))
                             for kind in types or ["cpu/nanoseconds"])
        self.head += field(14, self.string(default)) if default else b""

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def row(self, table, fields):
        return self.tables[table].setdefault(fields, (len(self.tables[table]) + 1) * self.id_step)

    def mapping(self, path, start=0, limit=0, offset=0, build_id=""):
        return self.row(3, numbers(0, start, limit, offset, self.string(path), self.string(build_id)))

    def function(self, name, file=""):
        return self.row(5, numbers(0, self.string(name), self.string(name), self.string(file)))

    def location(self, *lines, mapping=0, address=0):
        """Each line is (function, file, number), innermost first."""
        return self.row(4, numbers(0, mapping, address) + b"".join(
            field(4, numbers(self.function(name, file), number)) for name, file, number in lines))

    def repeated(self, number, values):
        if self.packed:
            return field(number, b"".join(map(varint, values)))
        return b"".join(field(number, value) for value in values)

    def sample(self, stack, *values, labels=()):
        """The stack is leaf first, and has locations or just names."""
        ids = [self.location((frame, "", 0)) if isinstance(frame, str) else frame for frame in stack]
        tags = (numbers(self.string(key), *([self.string(value)] if isinstance(value, str) else [0, value]))
                for key, value in labels)
        self.samples.append(field(2, self.repeated(1, ids) + self.repeated(2, values) +
                                  b"".join(field(3, tag) for tag in tags)))
        return self

    def as_file(self):
        rows = (field(table, field(1, row_id) + fields) for table, known in self.tables.items()
                for fields, row_id in known.items())
        return b"".join([self.head, *self.samples, *rows, *(field(6, text.encode()) for text in self.strings)])
