#!/usr/bin/env python3
"""Times cgbrowse on ten times the samples, and on ten times the processes, mappings, threads and DSOs;
and on a program with much debug information that no sample touches.

Uses the recordings of peers.py, and needs about 6 GB in the work folder while it runs.
"""
import resource
import shutil
import struct
import sys
from pathlib import Path
from typing import Callable

from peers import DWARF, HERE, PROJECT, benchmark_parser, measure, median_costs, record

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from generated import PROGRAM, Image, add_stack, running_program  # noqa: E402
from perf_writer import Field  # noqa: E402

SAMPLE, ATTR_SECTION, DATA_SECTION, SAMPLE_TYPE = 9, 24, 40, 24


def time_offset(recording: bytes) -> int:
    """Where a sample has its time: after its header and those of three words that the first event asks for."""
    fields, = struct.unpack_from("Q", recording, struct.unpack_from("Q", recording, ATTR_SECTION)[0] + SAMPLE_TYPE)
    return 8 + 8 * sum(bool(fields & field) for field in (Field.IDENTIFIER, Field.IP, Field.TID))


def repeat_samples(source: Path, target: Path, times: int) -> None:
    """Appends copies of the samples, each later than the one before, and moves the header's sections behind them."""
    whole = source.read_bytes()
    start, size = struct.unpack_from("QQ", whole, DATA_SECTION)
    samples, places, at, offset = bytearray(), [], start, time_offset(whole)
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", whole, at)
        if kind == SAMPLE:
            places.append(len(samples) + offset)
            samples += whole[at:at + length]
        at += length
    stamps = [struct.unpack_from("Q", samples, place)[0] for place in places]
    span, added = max(stamps) - min(stamps) + 1, len(samples) * (times - 1)
    head, tail = bytearray(whole[:start + size]), bytearray(whole[start + size:])
    struct.pack_into("Q", head, DATA_SECTION + 8, size + added)
    for feature in range(bin(int.from_bytes(whole[72:104], "little")).count("1")):
        struct.pack_into("Q", tail, 16 * feature, struct.unpack_from("Q", tail, 16 * feature)[0] + added)
    with open(target, "wb") as output:
        output.write(head)
        for copy in range(1, times):
            for place, stamp in zip(places, stamps):
                struct.pack_into("Q", samples, place, stamp + copy * span)
            output.write(samples)
        output.write(tail)


def write_many(kind: str, count: int, folder: Path) -> Path:
    """A generated recording with one sample for each of `count` things of a kind."""
    recording = running_program()
    (folder / "opt/fixture/pie").mkdir(parents=True, exist_ok=True)
    shutil.copy(PROGRAM.elf.path, folder / "opt/fixture/pie")
    image = Image("pie/scenes", PROGRAM.base)
    for i in range(count):
        task = {}
        if kind in ("mappings", "DSOs"):
            image.base = PROGRAM.base + (i + 1) * 0x100000
            if kind == "DSOs":
                image.path = f"/opt/fixture/pie/copy{i}"
                shutil.copy(PROGRAM.elf.path, folder / image.path[1:])
            image.map_into(recording)
        else:
            task = {"pid": 1000 + i} if kind == "processes" else {"tid": 1000 + i}
            recording.fork(task.get("pid", 700), 700, tid=task.get("tid"))
        add_stack(recording, image.at("spin"), image.at("main"), **task)
    path = folder / f"{kind}-{count}.data"
    path.write_bytes(recording.as_file())
    return path


def record_with_idle_dwarf(copies: int, folder: Path) -> Path:
    """The C++ workload, linked with that many copies of itself that never run."""
    used, idle, program = folder / "used.o", folder / "idle.o", folder / f"program-{copies}"
    if not used.exists():
        measure(["g++", "-O2", "-g", "-c", HERE / "workloads/templates.cpp", "-o", used])
        measure(["objcopy", "--localize-symbol=main", used, idle])
    measure(["g++", "-pthread", used, *[idle] * copies, "-o", program])
    path = folder / f"program-{copies}.data"
    measure(["perf", "record", "-qN", "-e", "cpu-clock", *DWARF, "-o", path, program, 1])
    print(f"with {copies} idle copies the program has {program.stat().st_size / 1e6:.0f} MB")
    return path


def compare(title: str, small: Path, big: Path, command: Callable[[Path], list[object]]) -> None:
    once, tenfold = median_costs({"once": command(small), "tenfold": command(big)}, 5).values()
    print(f"{title:28}{once.seconds:7.3f} s ->{tenfold.seconds:7.3f} s {tenfold.seconds / once.seconds:5.1f}x"
          f"{once.megabytes:6.0f} MB ->{tenfold.megabytes:5.0f} MB", flush=True)


def main() -> None:
    parser = benchmark_parser(__doc__)
    arguments = parser.parse_args()
    scratch = arguments.work / "scale"
    scratch.mkdir(parents=True, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    for kind, count in {"processes": 10000, "mappings": 10000, "threads": 10000, "DSOs": 300}.items():
        compare(f"{count} {kind}", write_many(kind, count, scratch), write_many(kind, 10 * count, scratch),
                lambda path: [arguments.cgbrowse, "report", "--symfs", scratch, path])
    compare("idle DWARF", record_with_idle_dwarf(0, scratch), record_with_idle_dwarf(200, scratch),
            lambda path: [arguments.cgbrowse, "report", "--srcline", path])
    for kind in ("python", "frame-pointers"):
        repeat_samples(record(kind, arguments.work), scratch / "big.data", 10)
        compare(f"samples of {kind}", record(kind, arguments.work), scratch / "big.data",
                lambda path: [arguments.cgbrowse, "report", path])
        compare("  each kept, as for browsing", record(kind, arguments.work), scratch / "big.data",
                lambda path: [arguments.cgbrowse, "report", "--time", "0%-100%", path])
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
