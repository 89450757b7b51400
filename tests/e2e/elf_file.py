"""Reads the few facts about an ELF file that tests need as ground truth, for any class and byte order."""
import collections
import struct
from pathlib import Path

Segment = collections.namedtuple("Segment", "offset address size executable")
Section = collections.namedtuple("Section", "name kind flags address offset size link info alignment entry_size")
Symbol = collections.namedtuple("Symbol", "name address size")

PT_LOAD, PF_X, SHT_SYMTAB, SHT_NOTE, STT_FUNC, NT_GNU_BUILD_ID = 1, 1, 2, 7, 2, 3


class ElfFile:
    def __init__(self, path):
        self.path = Path(path)
        self.data = self.path.read_bytes()
        self.is_64_bit = self.data[4] == 2
        self.order = "<" if self.data[5] == 1 else ">"
        segments_at, sections_at, segment_size, segment_count, section_size, section_count = self.unpack(
            "32xQQ6xHHHH", "28xII6xHHHH", 0)
        self.segments = list(self.read_segments(segments_at, segment_size, segment_count))
        self.sections = [Section(*self.unpack("IIQQQQIIQQ", "10I", sections_at + index * section_size))
                         for index in range(section_count)]
        self.functions = sorted(self.read_functions(), key=lambda symbol: symbol.address)

    def unpack(self, layout_64, layout_32, offset):
        return struct.unpack_from(self.order + (layout_64 if self.is_64_bit else layout_32), self.data, offset)

    def read_segments(self, start, entry_size, count):
        for entry in range(start, start + entry_size * count, entry_size or 1):
            kind, flags = self.unpack("II", "I20xI", entry)
            if kind == PT_LOAD:
                yield Segment(*self.unpack("8xQQ8xQ", "4xII4xI", entry), bool(flags & PF_X))

    def read_functions(self):
        for table in (section for section in self.sections if section.kind == SHT_SYMTAB):
            for entry in range(table.offset, table.offset + table.size, table.entry_size):
                name_offset, info = self.unpack("IB", "I8xB", entry)
                address, size = self.unpack("8xQQ", "4xII", entry)
                name_at = self.sections[table.link].offset + name_offset
                if info & 15 == STT_FUNC and size:
                    yield Symbol(self.data[name_at:self.data.index(0, name_at)].decode(), address, size)

    def function(self, name):
        return {symbol.name: symbol for symbol in self.functions}[name]

    def section(self, name):
        names = self.sections[self.unpack("62xH", "50xH", 0)[0]].offset
        return next(section for section in self.sections
                    if self.data.startswith(name.encode() + b"\0", names + section.name))

    @property
    def code(self):
        return next(segment for segment in self.segments if segment.executable)

    @property
    def build_id(self):
        for note in (section for section in self.sections if section.kind == SHT_NOTE):
            _, size, kind = self.unpack("III", "III", note.offset)
            if kind == NT_GNU_BUILD_ID:
                return self.data[note.offset + 16:note.offset + 16 + size]
        return None

    def file_offset(self, address):
        segment = next(segment for segment in self.segments if 0 <= address - segment.address < segment.size)
        return address - segment.address + segment.offset
