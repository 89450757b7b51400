#!/usr/bin/env python3
"""Times every command and export format on recordings of peers.py, and `report` on what they write."""
import os
import struct
import tempfile
from pathlib import Path

from peers import Words, benchmark_parser, input_words, measure, record

COMMANDS = ["report", "report --children", "report --tree", "report --json", "report --srcline", "report --stitch",
            "doctor", "script", "script --json"]
EXPORTS = ["folded", "pprof", "speedscope", "svg"]
UNREAD = {"svg", "folded"}  # with the names of C++, folded text can have many GB


def write_repeated(source: Path, target: Path, times: int) -> None:
    """The table of features follows the records, and has offsets in the file."""
    whole = source.read_bytes()
    start, size = struct.unpack_from("<QQ", whole, 40)
    header, features = bytearray(whole[:start]), bytearray(whole[start + size:])
    struct.pack_into("<Q", header, 48, size * times)
    for at in range(0, 16 * bin(int.from_bytes(header[72:104], "little")).count("1"), 16):
        struct.pack_into("<Q", features, at, struct.unpack_from("<Q", features, at)[0] + size * (times - 1))
    with target.open("wb") as file:
        file.writelines([header, *[whole[start:start + size]] * times, features])


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def show(title: str, words: Words) -> None:
    cost = measure(words)
    print(f"  {title:32}{cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s of CPU {cost.megabytes:6.0f} MB", flush=True)


def time_commands(cgbrowse: Path, path: Path, scratch: Path, times: int) -> None:
    inputs = input_words(path)
    evict(path)
    show("report, cold", [cgbrowse, "report", *inputs])
    for command in COMMANDS:
        show(command, [cgbrowse, *command.split(), *inputs])
    show("diff with itself", [cgbrowse, "diff", "--stdio", *inputs, path])
    for name in EXPORTS:
        output = [] if name in UNREAD else ["-o", scratch / name]
        show(f"export as {name}", [cgbrowse, "export", "--format", name, *output, *inputs])
    show("archive", [cgbrowse, "archive", "-o", scratch / "archive", *inputs])
    for written in sorted(scratch.iterdir()):
        show(f"report of the {written.name}", [cgbrowse, "report", written])
    if times > 1:
        write_repeated(path, scratch / path.name, times)
        show(f"report, {times} times as long", [cgbrowse, "report", *inputs[:-1], scratch / path.name])


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["python", "regex", "million"])
    parser.add_argument("--repeat", type=int, default=10, help="how often the long recording has the same records")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for kind in arguments.kinds:
        print(kind)
        with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
            time_commands(arguments.cgbrowse, record(kind, arguments.work), Path(scratch), arguments.repeat)


if __name__ == "__main__":
    main()
