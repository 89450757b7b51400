#!/usr/bin/env python3
"""Records several kinds of profile, and times cgbrowse and each installed peer on them in turn.

Recordings are kept in the work folder and made only once. Needs perf, gcc, g++, GNU time, and Debian's python3.11-dbg.
"""
import argparse
import os
import re
import resource
import select
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, Sequence

from many_stacks import write_many_stacks

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
DWARF = ["-F", "4000", "--call-graph", "dwarf"]
FRAME_POINTERS = ["-F", "25000", "-g"]
Words = Sequence[object]

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from terminal import Pty  # noqa: E402


class FirstScreen(tuple[object, ...]):
    """The words of a command that is timed until the browser shows its rows."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float

    def serial_share(self) -> float:
        """On two cores: the time in which one was idle, out of the time that one alone would take."""
        return (2 * self.seconds - self.cpu_seconds) / self.cpu_seconds


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_first_screen(words: Words) -> Cost:
    start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
    terminal = Pty(words[1:], {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}, command=[str(words[0])])
    while b"Self%" not in terminal.output:
        if not select.select([terminal.master], [], [], 60)[0]:
            sys.exit(f"no first screen: {terminal.output[-500:]!r}")
        terminal.read(0)
    seconds = time.perf_counter() - start
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{terminal.process.pid}/status").read_text())
    terminal.close()
    return Cost(seconds, int(peak[0]) / 1024, cpu_seconds_of_children() - cpu_start)


def measure(words: Words) -> Cost:
    """A child of ours would start with our own peak of memory, so GNU time stands between."""
    if isinstance(words, FirstScreen):
        return measure_first_screen(words)
    start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
    run = subprocess.run(["/usr/bin/time", "-f", "\n%M", *map(str, words)], stdout=subprocess.DEVNULL,
                         stderr=subprocess.PIPE, check=True)
    return Cost(time.perf_counter() - start, int(run.stderr.split()[-1]) / 1024, cpu_seconds_of_children() - cpu_start)


def bring_into_cache(path: str, small_pages: bool) -> None:
    """How a file was last read decides the size of its pages in the cache, and so what mapping it costs."""
    with open(path, "rb", buffering=0) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if small_pages:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
        while file.read(1 << 17):
            pass


def measure_warm(words: Words, warm_up: Words, small_pages: bool) -> Cost:
    """The warm-up brings the binaries and debug files into the page cache as well."""
    bring_into_cache(next(word for word in map(str, words) if word.endswith(".data")), small_pages)
    measure(warm_up)
    return measure(words)


def median_costs(commands: dict[str, Words], runs: int, small_pages: bool = False) -> dict[str, Cost]:
    """The commands take turns, so that a slow minute harms them all alike."""
    first = next(iter(commands.values()))
    rounds = [{name: measure_warm(words, first, small_pages) for name, words in commands.items()} for _ in range(runs)]
    return {name: Cost(statistics.median(costs[name].seconds for costs in rounds),
                       max(costs[name].megabytes for costs in rounds),
                       statistics.median(costs[name].cpu_seconds for costs in rounds)) for name in commands}


def compile_workload(source: str, program: Path, *flags: str) -> Path:
    if not program.exists():
        measure(["g++", "-O2", "-g", "-pthread", *flags, HERE / "workloads" / source, "-o", program])
    return program


def record(kind: str, work: Path) -> Path:
    path = work / f"{kind}.data"
    if path.exists():
        return path
    if kind == "million":
        write_many_stacks(path, 1_000_000)
        return path
    options: Words = DWARF
    command: Words
    if kind == "python":
        command = ["/usr/bin/python3.11", HERE / "workloads/mixed.py", 14]
    elif kind in ("c++", "c++-z"):
        options = [*DWARF, "-z"] if kind == "c++-z" else DWARF
        command = [compile_workload("templates.cpp", work / "templates"), 13]
    elif kind == "gcc":
        options = ["-F", "1500", "--call-graph", "dwarf"]
        command = ["sh", "-c", 'for i in $(seq 400); do gcc -O2 -D_GNU_SOURCE -I"$0" -c "$0/base/map.c" -o "$1"; done',
                   PROJECT, work / "map.o"]
    elif kind == "regex":
        options = FRAME_POINTERS
        command = [compile_workload("regex.cpp", work / "regex", "-fno-omit-frame-pointer"), 26]
    else:
        options = FRAME_POINTERS
        command = [compile_workload("templates.cpp", work / "templates-fp", "-fno-omit-frame-pointer"), 40]
    measure(["perf", "record", "-q", "-e", "cpu-clock", "-m", "64M", *options, "-o", path, "--", *command])
    return path


def input_words(path: Path) -> Words:
    return ["--symfs", path.parent, path] if path.stem == "million" else [path]


def commands_for(path: Path, arguments: argparse.Namespace) -> list[dict[str, Words]]:
    """Groups of commands that do the same job, cgbrowse first."""
    cgbrowse, perf = arguments.cgbrowse, arguments.perf
    report: dict[str, Words] = {"cgbrowse report": [cgbrowse, "report", "--no-children", *input_words(path)],
                                "cgbrowse, first screen": FirstScreen([cgbrowse, *input_words(path)])}
    if arguments.alone or path.stem == "million":
        return [report]
    report["perf report --no-inline"] = [perf, "report", "--stdio", "--no-children", "--no-inline", "-i", path]
    if shutil.which("samply"):
        report["samply import"] = ["samply", "import", "-s", "-o", path.with_suffix(".json"), path]
    if not arguments.slow:
        return [report]
    report["perf report"] = [perf, "report", "--stdio", "--no-children", "-i", path]
    if perfparser := next(Path("/usr/lib").glob("**/libexec/hotspot-perfparser"), None):
        report["hotspot-perfparser"] = [perfparser, "--input", path, "--output", os.devnull]
    return [report, {"cgbrowse script": [cgbrowse, "script", path],
                     "perf script --no-inline": [perf, "script", "--no-inline", "-i", path]}]


def benchmark_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cgbrowse", type=Path, default=PROJECT / "build/cgbrowse")
    parser.add_argument("--work", type=Path, default=PROJECT / "build/bench")
    return parser


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["python", "c++", "gcc", "regex"],
                        help="or frame-pointers, c++-z, or million, which is generated and has no peer")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--perf", default="perf", help="the one to compare with")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    parser.add_argument("--slow", action="store_true", help="also scripts, perf with inlines and Hotspot: many minutes")
    parser.add_argument("--small-pages", action="store_true", help="cache recordings in 4 KB pages, as old kernels do")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for kind in arguments.kinds:
        path = record(kind, arguments.work)
        report = subprocess.run([arguments.cgbrowse, "report", path], capture_output=True, text=True).stdout
        samples = report.split("# Samples: ")[1].split()[0]
        print(f"{kind}: {samples} samples, {path.stat().st_size / 1e6:.0f} MB", flush=True)
        for commands in commands_for(path, arguments) if arguments.runs else []:
            costs = median_costs(commands, arguments.runs, arguments.small_pages)
            ours = next(iter(costs.values()))
            for name, cost in costs.items():
                print(f"  {name:26}{cost.seconds:7.3f} s {cost.seconds / ours.seconds:6.1f}x {cost.megabytes:6.0f} MB",
                      f"{cost.serial_share():5.0%} serial" if name.startswith("cgbrowse") else "", flush=True)


if __name__ == "__main__":
    main()
