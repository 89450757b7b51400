#!/usr/bin/env python3
"""Adds up 1, 10 and 100 recordings of one program, and counts how often its binaries are opened.

The recordings are slices of the C++ workload, made only once. Needs perf, g++, GNU time and strace.
"""
import collections
import re
import statistics
import subprocess
from pathlib import Path

from peers import DWARF, Words, benchmark_parser, compile_workload, measure

COUNTS = 1, 10, 100


def record_slices(work: Path) -> list[Path]:
    folder = work / "slices"
    folder.mkdir(parents=True, exist_ok=True)
    while len(list(folder.iterdir())) < max(COUNTS):
        measure(["perf", "record", "-q", "-e", "cpu-clock", *DWARF, "--switch-output=1M", "-o", folder / "perf.data",
                 "--", compile_workload("templates.cpp", work / "templates"), 3])
    return sorted(folder.iterdir())


def cpu_and_memory(words: Words) -> tuple[float, float]:
    run = subprocess.run(["/usr/bin/time", "-f", "\n%U %S %M", *map(str, words)], stdout=subprocess.DEVNULL,
                         stderr=subprocess.PIPE, check=True)
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    return user + system, kilobytes / 1024


def most_opens(words: Words, log: Path) -> int:
    """Of any one binary, debug file or list of symbols."""
    measure(["strace", "-fz", "-e", "trace=openat", "-o", log, *words])
    opens = collections.Counter(re.findall(r'"(/(?!dev/).*?)"', log.read_text()))
    return max(opens.values())


def main() -> None:
    parser = benchmark_parser(__doc__)
    arguments = parser.parse_args()
    slices = record_slices(arguments.work)
    for title, options in ("report", []), ("every sample and line", ["--time", "0%-100%", "--srcline"]):
        for count in COUNTS:
            words = [arguments.cgbrowse, "report", "-g", "none", *options, *slices[:count]]
            seconds, megabytes = zip(*(cpu_and_memory(words) for _ in range(3)))
            print(f"{title:22}{count:4} inputs {statistics.median(seconds):6.2f} s of CPU {max(megabytes):5.0f} MB"
                  f"{most_opens(words, arguments.work / 'opens.txt'):4} opens at most", flush=True)


if __name__ == "__main__":
    main()
