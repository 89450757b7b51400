"""Writes jit-PID.dump files for tests, in either byte order."""
import struct

from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, padded

MACHINE_OF_ORDER = {LITTLE_ENDIAN: 62, BIG_ENDIAN: 22}
LOAD, MOVE, DEBUG_INFO, CLOSE, UNWINDING_INFO = range(5)


class JitDump:
    def __init__(self, pid, order=LITTLE_ENDIAN, is_v8=False, counts_cycles=False, created=0, machine=None):
        self.pid, self.order, self.loads = pid, order, 0
        machine = MACHINE_OF_ORDER[order] if machine is None else machine
        self.data = bytearray(self.pack("6I2Q", 0x4a695444, 1, 40, machine, 0xdeadbeef * is_v8, pid, created,
                                        counts_cycles))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body=b""):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, name, code=bytes(0x40), lines=(), eh_frame=None):
        """`lines` holds (offset, line, column, file name as bytes). Returns the code's index."""
        if lines:
            entries = b"".join(self.pack("QII", address + offset, line, column) + file + b"\0"
                               for offset, line, column, file in lines)
            self.add(DEBUG_INFO, time, padded(self.pack("QQ", address, len(lines)) + entries))
        if eh_frame:
            self.add(UNWINDING_INFO, time, padded(self.pack("3Q", len(eh_frame) + 20, 20, 0) + eh_frame + bytes(20)))
        self.loads += 1
        fields = self.pack("II4Q", self.pid, self.pid, address, address, len(code), self.loads)
        self.add(LOAD, time, fields + name.encode() + b"\0" + code)
        return self.loads

    def move(self, time, index, old, new, size=0x40):
        self.add(MOVE, time, self.pack("II5Q", self.pid, self.pid, new, old, new, size, index))

    def eh_frame(self, code_size, return_column, initial, rules=b""):
        """One entry, with a code alignment of 1 and a data alignment of -8."""
        def entry(body):
            return self.pack("I", len(padded(body, 4))) + padded(body, 4)

        common = entry(bytes(4) + b"\1zR\0\1\x78" + bytes([return_column]) + b"\1\x1b" + initial)
        distance = code_size + -code_size % 8 + len(common) + 8
        return common + entry(self.pack("IiIx", len(common) + 4, -distance, code_size) + rules)
