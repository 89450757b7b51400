"""Places samples in the binaries of tests/fixtures/debug-info."""
import lzma
import shutil

from elf_file import ElfFile
from generated import PID, Image, add_stack
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Recording
from support import FIXTURES, CommandTest

BUILDS = FIXTURES / "debug-info"
BASE = 0x7000_0000_0000


def new_recording(arch):
    return Recording(order=BIG_ENDIAN if arch == "s390x" else LITTLE_ENDIAN, arch=arch)


def chain(sample):
    """Its frames as "function:line", innermost first."""
    return " ".join(f"{frame['symbol']}:{frame.get('line') or 0}" for frame in sample["frames"])


def addresses_in(elf, *functions):
    return [address for symbol in elf.functions if not functions or symbol.name in functions
            for address in range(symbol.address, symbol.address + symbol.size)]


class UnusualBuildTest(CommandTest):
    def copy(self, name):
        """Makes the folder of a build the root's /opt, and returns the binary there."""
        source, folder = BUILDS / name, self.scratch / "root/opt"
        shutil.rmtree(folder, ignore_errors=True)
        if not source.exists():
            return self.write(folder / source.name, lzma.decompress(source.with_name(f"{source.name}.xz").read_bytes()))
        return shutil.copytree(source.parent, folder) / source.name

    def sampled(self, path, addresses=None, arch="x86_64"):
        """The arguments for a recording with a sample at each address, by default at all of every function."""
        recording = new_recording(arch)
        recording.comm(PID, "program")
        Image(path, BASE, path=f"/opt/{path.name}").map_into(recording)
        for address in addresses or addresses_in(ElfFile(path)):
            add_stack(recording, BASE + address)
        return self.generated(recording, "root")

    def chains(self, *arguments):
        return [chain(sample) for sample in self.samples(*arguments)]
