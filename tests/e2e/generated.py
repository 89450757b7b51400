"""Builds recordings whose samples lie at chosen places in the fixtures' binaries."""
import functools

from elf_file import ElfFile
from perf_writer import BIG_ENDIAN, DUMP_FIELDS, KERNEL_PID, LITTLE_ENDIAN, Context, Event, Recording
from support import addr2line, binary

PID = 700
PAGE = 0x1000
UNMAPPED = 0x2000_0000_0000
INSIDE = 2  # an offset that lies within every function, also after the step back from a return address
S390X_REGISTERS, S390X_RETURN_ADDRESS, S390X_SP, S390X_PC = 0x3ffffffff, 14, 15, 33
X86_64_REGISTERS, X86_SP, X86_IP = 0xff0fff, 7, 8


class Image:
    """A fixture's binary, loaded at `base`."""

    def __init__(self, name, base, arch="x86_64", path=None):
        self.elf = ElfFile(binary(name, arch))
        self.base = base
        self.path = path or f"/opt/fixture/{name}"

    def at(self, function, offset=INSIDE):
        return self.base + self.elf.function(function).address + offset

    def extent(self):
        """The start, length and file offset of the mapping that holds the code."""
        code = self.elf.code
        slack = code.address % PAGE
        return self.base + code.address - slack, -(-(code.size + slack) // PAGE) * PAGE, code.offset - slack

    def map_into(self, recording, pid=PID, **options):
        recording.mmap2(pid, *self.extent(), self.path, **options)

    @functools.lru_cache
    def in_inlined(self, function, inlined):
        """An address in `function` whose innermost frame is an inlined copy of `inlined`."""
        symbol = self.elf.function(function)
        entries = addr2line(self.elf.path, range(symbol.address, symbol.address + symbol.size))
        return self.base + next(address for address, (innermost, *outer) in entries.items()
                                if outer and innermost[0] == inlined)


PROGRAM = Image("pie/scenes", 0x5555_0000_0000)
LIBRARY = Image("pie/libscenes.so", 0x7f00_0000_0000)
# A recording's binaries have its byte order.
ARCH_OF_ORDER = {LITTLE_ENDIAN: "x86_64", BIG_ENDIAN: "s390x"}
IMAGES = {"x86_64": (PROGRAM, LIBRARY),
          "s390x": (Image("pie/scenes", 0x2aa_0000_0000, "s390x"), Image("pie/libscenes.so", 0x3ff_0000_0000, "s390x"))}

KERNEL_TEXT = 0xffff_ffff_8100_0000
KERNEL_FUNCTIONS = {"_text": 0, "enter_kernel": 0x100, "read_file": 0x200, "copy_bytes": 0x300, "_etext": 0x400}


def kallsyms(text=KERNEL_TEXT):
    return "".join(f"{text + offset:016x} T {name}\n" for name, offset in KERNEL_FUNCTIONS.items())


def in_kernel(*functions, text=KERNEL_TEXT):
    return [text + KERNEL_FUNCTIONS[function] + INSIDE for function in functions]


def map_kernel(recording, text=KERNEL_TEXT, size=KERNEL_FUNCTIONS["_etext"]):
    recording.mmap(KERNEL_PID, text, size, text, "[kernel.kallsyms]_text", time=0)


def locate(recording, place):
    """The runtime address of a function of the program or its library. Numbers stand for themselves."""
    if isinstance(place, int):
        return place
    program, library = IMAGES[recording.arch]
    return (library if place.startswith("library_") else program).at(place)


def running_program(*events, order=LITTLE_ENDIAN, **options):
    """A recording in which process PID, named "scenes", has the program and its library mapped."""
    recording = Recording(*events, order=order, arch=ARCH_OF_ORDER[order], **options)
    recording.comm(PID, "scenes", is_exec=True)
    for image in IMAGES[recording.arch]:
        image.map_into(recording)
    return recording


def add_stack(recording, *places, kernel=(), pid=PID, **fields):
    """Adds a sample with a frame-pointer chain. Both parts are leaf first."""
    user = [locate(recording, place) for place in places]
    chain = ([Context.KERNEL, *kernel] if kernel else []) + ([Context.USER, *user] if user else [])
    recording.sample(pid, [*kernel, *user][0], kernel=bool(kernel), chain=chain, **fields)


def dump_event(**options):
    return Event(**{"fields": DUMP_FIELDS, "register_mask": X86_64_REGISTERS, "dump_size": 64, **options})


def return_into_start():
    """The return address of _start's call to main, which one more five-byte call follows."""
    return PROGRAM.at("_start", PROGRAM.elf.function("_start").size - 5)


def add_dump(recording, ip, words, kernel=(), **fields):
    """Adds an x86-64 sample with registers and a stack dump. At a function's entry the first word is its caller."""
    recording.sample(PID, [*kernel, ip][0], kernel=bool(kernel), chain=[Context.KERNEL, *kernel] if kernel else [],
                     registers={X86_IP: ip, X86_SP: 0x7ffd_0000_0008},
                     stack=recording.words(*words), **fields)
