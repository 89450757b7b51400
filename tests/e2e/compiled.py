"""Programs that are compiled during a test, with made-up recordings of them."""
import os
import platform
import shutil
import subprocess
import unittest

from elf_file import ElfFile
from generated import PID, Image, add_stack
from perf_writer import Recording
from support import CommandTest, addr2line, build_id_path, tool

LONG_AGO = 1_600_000_000


class Build(Image):
    def __init__(self, file, path):
        self.elf, self.base, self.path = ElfFile(file), 0x5555_0000_0000, path

    def on_line(self, function, line):
        symbol = self.elf.function(function)
        entries = addr2line(self.elf.path, range(symbol.address, symbol.address + symbol.size))
        return self.base + next(address for address, chain in entries.items() if chain[0][2] == line)


@unittest.skipUnless(platform.machine() == "x86_64" and shutil.which("gcc"), "needs gcc for x86-64")
class CompilingTest(CommandTest):
    """Files get their times from `clock`, so no test waits for them to differ."""

    def setUp(self):
        super().setUp()
        self.clock, self.step = LONG_AGO, 100

    def stamp(self, path):
        self.clock += self.step
        os.utime(path, (self.clock, self.clock))
        return path

    def edit(self, text, name="prog.c"):
        return self.stamp(self.write(name, text))

    def build(self, *options, source="prog.c", output="prog"):
        """The binary goes to perf's cache too."""
        program = self.scratch / output
        tool("gcc", "-gdwarf-4", "-fpie", "-pie", "-Wl,--build-id", *options, "-o", program, self.scratch / source)
        cached = self.install(f".debug/{build_id_path(ElfFile(program).build_id)}/elf", self.stamp(program))
        shutil.copystat(program, cached)
        return Build(cached, str(program))

    def record(self, name, build, *places):
        """With a sample for each (function, line)."""
        recording = Recording()
        recording.comm(PID, "prog", is_exec=True)
        build.map_into(recording, build_id=build.elf.build_id)
        for place in places:
            add_stack(recording, build.on_line(*place))
        self.write(name, recording.as_file())
        return name

    def packed(self, *arguments):
        """The payload of an archive of these."""
        self.succeed("archive", "-o", "out.cgb", *arguments)
        return subprocess.run(["zstd", "-dc"], input=(self.scratch / "out.cgb").read_bytes()[24:], check=True,
                              stdout=subprocess.PIPE).stdout.decode(errors="replace")
