#!/usr/bin/env python3
"""Makes each fuzzer's first corpus from the project's fixtures.  Usage: make_seeds.py CGBROWSE FOLDER"""
import gzip
import lzma
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))

from elf_file import ElfFile  # noqa: E402
from generated import KERNEL_TEXT, PID, add_stack, in_kernel, locate, map_kernel, running_program  # noqa: E402
from go_program import MACHINES, MAGICS, go_program  # noqa: E402
from jit_dump import JitDump  # noqa: E402
from perf_writer import (BIG_ENDIAN, CHAIN_FIELDS, KERNEL_PID, LITTLE_ENDIAN, Branch, Context, Event,  # noqa: E402
                         Field, Kind, Read)
from scheduler import HARDIRQ, Scheduler, at  # noqa: E402
from support import ARCHITECTURES, FIXTURES, PROJECT, binary, symfs, tool  # noqa: E402
from tracepoints import EVERY_KIND, EVERY_VALUE, SCHED_SWITCH  # noqa: E402

LARGEST_SEED = 40_000
ARCHIVE_HEADER_SIZE = 24
IN_WAIT4 = KERNEL_TEXT + 0x382  # by the kallsyms beside this file


def with_few_samples(data):
    """A recording in file form with only two of its samples, since big seeds make fuzzing slow."""
    order = "<" if data.startswith(b"PERFILE2") else ">"
    header_size, start, size = struct.unpack_from(order + "8xQ24xQQ", data)
    if header_size == 16:
        return data[:LARGEST_SEED]
    records, at = [], start
    while at < start + size:
        kind, length = struct.unpack_from(order + "I2xH", data, at)
        records.append((kind, data[at:at + length]))
        at += length
    samples = [index for index, (kind, _) in enumerate(records) if kind == Kind.SAMPLE]
    dropped = set(samples) - set(samples[len(samples) // 3::len(samples) // 3 + 1])
    kept = b"".join(record for index, (_, record) in enumerate(records) if index not in dropped)
    tail = bytearray(data[start + size:])
    for entry in range(0, 16 * bin(int.from_bytes(data[72:104], "big")).count("1"), 16):
        struct.pack_into(order + "Q", tail, entry, struct.unpack_from(order + "Q", tail, entry)[0] - size + len(kept))
    return data[:48] + struct.pack(order + "Q", len(kept)) + data[56:start] + kept + tail


def real_recordings():
    for path in sorted(FIXTURES.glob("*/*.data*")):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        yield path.parent.name, with_few_samples(data)


def busy_recording(order):
    """Has the records that no real fixture does."""
    group = Event("cycles", CHAIN_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
    branches = Event("branches", CHAIN_FIELDS | Field.BRANCH_STACK, branch_type=Branch.CALL_STACK | Branch.HW_INDEX)
    off_cpu = Event("offcpu-time", CHAIN_FIELDS | Field.RAW)
    recording = running_program(group, branches, off_cpu, order=order)
    spin, main = locate(recording, "spin"), locate(recording, "main")
    module, bpf, generated = 0xffff_ffff_c000_0000, 0xffff_ffff_d000_0000, 0x7e00_0000_0000
    map_kernel(recording)
    recording.mmap(KERNEL_PID, module, 0x1000, 0, "/lib/modules/net-filter.ko")
    recording.mmap2(PID, generated, 0x1000, 0, "//anon")
    recording.mmap2(PID, generated + 0x1000, 0x1000, 0, "[vdso]", build_id=b"12345678")
    recording.build_id("/opt/fixture/gone", bytes(range(20)))
    recording.bpf_symbol(bpf, 0x100, "bpf_prog")
    recording.fork(PID + 1, PID)
    add_stack(recording, "spin", generated, generated + 0x1000, "main", counts={group: 5, branches: 7},
              kernel=[bpf, module, *in_kernel("read_file")], pid=PID + 1)
    add_stack(recording, "spin", event=branches, branches=[(main, spin)])
    add_stack(recording, "spin", event=off_cpu, raw=recording.words(PID << 32 | PID, 9, 2, Context.USER, main))
    recording.sample(PID, spin, chain=[Context.USER_DEFERRED, 77], counts={group: 9})
    recording.deferred_chain(PID, 77, [spin, main])
    recording.lost(3)
    recording.lost_samples(3)
    recording.auxtrace_info(1)
    recording.auxtrace(b"trace")
    recording.tracing_data(b"formats")
    return recording


def traced_recording(order):
    kinds, switch = EVERY_KIND.event(7), SCHED_SWITCH.event(8)
    recording = running_program(kinds, switch, order=order)
    add_stack(recording, "spin", "main", raw=EVERY_VALUE)
    add_stack(recording, "main", event=switch, raw={"prev_pid": PID, "prev_state": 1, "next_comm": "swapper/0"})
    return recording


def waiting_recordings():
    for form, order in zip(("counted", "traced", "cpu-wide", "alone"), (LITTLE_ENDIAN, BIG_ENDIAN) * 2):
        machine = Scheduler(form, order, namespace=100 * (form == "traced"))
        map_kernel(machine.recording)
        machine.go_out(PID, -3, "main", kernel=[IN_WAIT4])
        machine.recording.fork(PID + 2, PID, time=at(-2))
        machine.recording.exit(PID + 2, time=at(-1))
        machine.come_in(PID, 0)
        machine.recording.fork(PID, PID, PID + 1, at(0))
        machine.come_in(PID + 1, 1)
        machine.compute(PID + 1, 1, 3, "library_spin", "main")
        machine.go_out(PID, 2, "spin", "main")
        if form != "counted":
            machine.wake(PID + 1, PID, 4, "play", flags=HARDIRQ * (form == "alone"))
        machine.come_in(PID, 5)
        machine.go_out(PID, 6, "play", preempted=True)
        machine.recording.lost(1)
        machine.exit(PID + 1, 9)
        yield machine.recording


def recording_seeds():
    yield from (recording.as_file() for recording in waiting_recordings())
    for recording in map(traced_recording, (LITTLE_ENDIAN, BIG_ENDIAN)):
        yield from (recording.as_file(), recording.as_pipe())
    yield from (data for _, data in real_recordings())
    for recording in map(busy_recording, (LITTLE_ENDIAN, BIG_ENDIAN)):
        for compression in (None, Kind.COMPRESSED, Kind.COMPRESSED2):
            yield from (recording.as_file(compression), recording.as_pipe(compression))
        yield from (recording.as_file(killed=True), gzip.compress(recording.as_pipe(), 0),
                    lzma.compress(recording.as_file(), preset=0))


def reader_seeds():
    """For each format."""
    return {folder.name: [path.read_bytes() for path in sorted(folder.iterdir())]
            for folder in sorted((HERE / "inputs" / "readers").iterdir())}


def archive_seeds(command):
    recordings = [busy_recording(LITTLE_ENDIAN), traced_recording(LITTLE_ENDIAN), *waiting_recordings()]
    others = [seed for seeds in reader_seeds().values() for seed in seeds]
    inputs = [("x86_64", data) for data in [*(recording.as_file() for recording in recordings), *others]]
    archives = [path.read_bytes() for path in sorted(FIXTURES.glob("archives/*.cgb"))]
    for index, (arch, data) in enumerate([*inputs, *real_recordings()]):
        words = [command, "archive", "-", "-o", "-", "--symfs", symfs(arch), "--no-debuginfod"]
        words += ["--no-source"] * bool(index % 16)
        archives.append(subprocess.run(words, input=data, capture_output=True).stdout)
    for archive in archives:
        yield subprocess.run(["zstd", "-dc"], input=archive[ARCHIVE_HEADER_SIZE:], capture_output=True).stdout


def frame_rules(elf):
    """For each FDE of .eh_frame: its address, the return address column, its CIE's instructions and its own."""
    listing = tool("readelf", "-SW", elf.path)
    columns = re.search(r"\.eh_frame +\w+ +(\w+) (\w+) (\w+)", listing).groups()
    address, offset, size = (int(word, 16) for word in columns)
    data, at, cies = elf.data[offset:offset + size], 0, {}
    while at + 12 <= size:
        length, back, start = struct.unpack_from(elf.order + "IIi", data, at)
        entry = data[at:at + 4 + length]
        if back:
            yield address + at + 8 + start, *cies[at + 4 - back], entry[17:]
        else:
            column = entry.index(0, 9) + 3
            cies[at] = entry[column], entry[column + 3:]
        at += 4 + length


def unwind_seeds():
    stack, frame_pointer, depth = 0x7000_0000, 0x7000_0020, 24
    address_bits = {"x86_64": [8], "i386": [8], "s390x": [14, 33], "aarch64": [30, 32], "ppc64le": [32, 36]}
    frame_bit = {"x86_64": 6, "i386": 6, "s390x": 11, "aarch64": 29, "ppc64le": 31}
    for number, arch in enumerate(ARCHITECTURES):
        elf = ElfFile(binary("pie/scenes", arch))
        inside = elf.function("main").address
        text = next(section for section in elf.sections if 0 <= inside - section.address < section.size)
        ends = [function.address + offset for function in elf.functions for offset in range(0, function.size, 4)]
        for index, (address, column, common, own) in enumerate(frame_rules(elf)):
            registers = [address + 4 if bit in [0, *address_bits[arch]] else
                         frame_pointer if bit == frame_bit[arch] else stack for bit in range(44)]
            words = [stack + 0x40 if i % 4 == 0 else ends[(index * depth + i) % len(ends)] for i in range(depth)]
            fields = [common, own, elf.data[text.offset:text.offset + 256], struct.pack("<44I", *registers),
                      struct.pack(f"{elf.order}{depth}{'Q' if elf.is_64_bit else 'I'}", *words)]
            yield bytes([number, (0, 0, 1, 2, 4)[index % 5], column]) + b"".join(
                struct.pack("<H", len(field)) + field for field in fields)


def binary_seeds():
    yield from (path.read_bytes() for path in sorted(FIXTURES.glob("*/symfs/opt/*/*/*")) if path.suffix != ".dump")
    with tempfile.NamedTemporaryFile() as copy:
        for compression in ("zlib", "zlib-gnu"):
            tool("objcopy", f"--compress-debug-sections={compression}", binary("lld/libscenes.so"), copy.name)
            yield Path(copy.name).read_bytes()


def jitdump_seeds():
    yield from (path.read_bytes() for path in symfs().glob("opt/fixture/jit/*.dump"))
    for order, column, initial in (LITTLE_ENDIAN, 16, "0c0708 9001"), (BIG_ENDIAN, 14, "0c0b00 080e"):
        for is_v8 in False, True:
            dump = JitDump(PID, order, is_v8)
            table = dump.eh_frame(0x40, column, bytes.fromhex(initial), bytes.fromhex("440e10 460e08"))
            lines = [(0x40 + 8 * line, line, 2, b"/a.js") for line in range(1, 6)]
            dump.load(1, 0x1000, "JS:^get x file:///a%20b.js:1:2", lines=lines[:2])
            dump.load(2, 0x1020, "JS:^g /a.js:3:2", lines=lines[2:])
            dump.move(4, dump.load(3, 0x2000, "JS:*g /a.js:3:2", lines=lines, eh_frame=table), 0x2000, 0x3000)
            yield bytes(dump.data)


def text_seeds():
    yield b"k" + (HERE / "kallsyms").read_bytes()
    yield from (b"j" + path.read_bytes() for path in symfs().glob("tmp/*.map"))
    yield b"s" + (FIXTURES / "src" / "library.c").read_bytes()
    yield from (b"c" + line for line in (PROJECT / "share" / "config").read_bytes().split(b"\n\n"))
    for program in ("cxx-gcc/shapes", "cxx-clang/shapes", "rust/ledger"):
        yield from (b"n" + name.encode() for name in tool("nm", "-Cj", binary(program)).splitlines())
    table = lzma.decompress((FIXTURES / "names" / "names.tsv.xz").read_bytes())
    names = [line.split(b"\t")[-1] for line in table.splitlines()]
    for first in range(0, len(names), 40):  # neighbours are alike, so their labels must be told apart
        yield from (b"n" + names[first], b"l" + b"\n".join(names[first:first + 4]))
    yield from (b"lapp/Job.work([Ljava/lang/String;IJ)V_warm", b"lf\nf\nf", b"nmain.f[struct { A int \"a\\\"b\" }]",
                b"nf::<'<'>")
    yield from (b"t2-3", b"t81.5,82 83,", b"t0%-10%,10%/2", b"t0,2-5", b"t1.5s-", b"ggraph,0.5,3,caller,srcline,count",
                b"areport\n-g\nfractal\n--time=1-2\n--dso\nlib\n-j2\nperf.data", b"adiff\na\nb\n--sort\nchange",
                b"arecord\n--waits\n--\nls", b"atop\n-p\n1,2\n--window\n5s", b"adiff\na\nb\n--fail-above\n5%")


def main(command, folder):
    corpora = {"recording": recording_seeds(), "archive": archive_seeds(command), "unwind": unwind_seeds(),
               "binary": binary_seeds(), "jitdump": jitdump_seeds(), "text": text_seeds(),
               "go": (go_program(release, arch) for release in MAGICS for arch in MACHINES), **reader_seeds()}
    for name, seeds in corpora.items():
        corpus = Path(folder) / name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
