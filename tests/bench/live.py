#!/usr/bin/env python3
"""Measures what `cgbrowse top` costs: CPU time beside `perf top`, memory over time, losses, and bytes for a refresh.

Needs perf, gcc, g++ and Debian's python3.11-dbg. It records only processes that it starts.
"""
import contextlib
import os
import re
import select
import signal
import stat
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator

from peers import HERE, PROJECT, Words, benchmark_parser, compile_workload

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from terminal import Pty  # noqa: E402

RATE, WARM_UP_SECONDS = 4000, 12
ENVIRONMENT = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
PERCENTAGE = re.compile(rb"(\d+\.\d\d)%")
# Eight threads, which wait over ten thousand times a second.
SLEEPS = """import threading, time
def sleep():
    while True: time.sleep(0.0005)
for _ in range(8): threading.Thread(target=sleep).start()"""
# Each turn makes, runs and deletes a program with a new name and a new build id.
CHURN = """i=0; while :; do i=$((i + 1)); echo "int main(void) { for (volatile int n = $i; n < 9000000; n++); }" |
    gcc -O2 -g -xc - -o "$1/made-$i" && "$1/made-$i"; rm "$1/made-$i"
    gcc -O2 -D_GNU_SOURCE -I"$0" -c "$0/base/map.c" -o /dev/null; done"""


@contextlib.contextmanager
def running(words: Words) -> Iterator[int]:
    with subprocess.Popen(list(map(str, words)), preexec_fn=os.setpgrp) as process:
        try:
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def on_terminal(*words: object) -> Iterator[Pty]:
    terminal = Pty(words[1:], ENVIRONMENT, command=[str(words[0])])
    try:
        yield terminal
        os.write(terminal.master, b"q")
        watch(1, terminal)
    finally:
        terminal.close()


def watch(seconds: float, *terminals: Pty) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        select.select([terminal.master for terminal in terminals], [], [], max(end - time.monotonic(), 0))
        for terminal in terminals:
            terminal.read(0)


def cpu_seconds(pid: int) -> float:
    """With that of the children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def perf_of(terminal: Pty) -> int:
    """A small process stands between cgbrowse and its perf."""
    pid = terminal.process.pid
    for options in ["-o"], ["-x", "perf.*"]:
        pid = int(subprocess.check_output(["pgrep", "-P", str(pid), *options]))
    return pid


def megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def files_being_written(pid: int) -> int:
    """On a disk, with a name or without. The link's own mode tells how the file was opened."""
    count = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += bool(link.lstat().st_mode & stat.S_IWUSR and link.is_file() and
                          re.match("/(?!memfd:)", os.readlink(link)))
    return count


def lost(terminal: Pty) -> int:
    return int([0, *re.findall(rb"! (\d+) lost", terminal.answer(b"\x0c"))][-1])


def busy_program(kind: str, work: Path) -> Words:
    """On one core, so that it gives RATE samples a second."""
    words: Words = ["/usr/bin/python3.11", HERE / "workloads/mixed.py"] if kind == "python" else [
        compile_workload("templates.cpp", work / "templates")]
    return ["taskset", "-c", max(os.sched_getaffinity(0)), *words, 10000]


def measure_cpu(cgbrowse: Path, peer: str, work: Path, seconds: int) -> None:
    for kind in "python", "c++":
        with running(busy_program(kind, work)) as target:
            time.sleep(0.5)
            options = ["-e", "cpu-clock", "-F", RATE, "--call-graph", "dwarf", "-p", target]
            with on_terminal(cgbrowse, "top", *options) as ours, on_terminal(peer, "top", *options) as theirs:
                watch(WARM_UP_SECONDS, ours, theirs)
                pids = {"target": target, "cgbrowse": ours.process.pid, "its perf record": perf_of(ours),
                        "perf top": theirs.process.pid}
                before = {name: cpu_seconds(pid) for name, pid in pids.items()}
                watch(seconds, ours, theirs)
                shares = {name: (cpu_seconds(pid) - before[name]) / seconds for name, pid in pids.items()}
                print(f"{kind}: {RATE * shares.pop('target'):.0f} samples a second, {lost(ours)} lost")
                for name, share in shares.items():
                    print(f"  {name:18}{100 * share:5.1f}% of a core {megabytes(pids[name]):5.0f} MB", flush=True)
                # Near 100 if it unwinds at all, as one function calls all others.
                print(f"  perf top's highest Total: {max(map(float, PERCENTAGE.findall(theirs.output)), default=0)}%")


def count_refreshes(seconds: float, terminals: list[Pty]) -> list[int]:
    """A pause in a terminal's bytes ends one."""
    counts, latest = [0] * len(terminals), [0.0] * len(terminals)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        select.select([terminal.master for terminal in terminals], [], [], max(end - time.monotonic(), 0))
        for i, terminal in enumerate(terminals):
            if terminal.read(0):
                counts[i] += time.monotonic() - latest[i] > 0.5
                latest[i] = time.monotonic()
    return counts


def measure_windows(cgbrowse: Path, work: Path, seconds: int) -> None:
    """What a longer window adds to the cost of refreshing, once it is full."""
    windows = 5, 60
    regex: Words = [compile_workload("regex.cpp", work / "regex", "-fno-omit-frame-pointer"), 100000]
    targets: list[tuple[str, Words, Words]] = [
        ("C++", busy_program("c++", work), ["-F", RATE]),
        ("std::regex", regex, ["-F", RATE, "--call-graph", "fp"]),
        ("sleeps", ["/usr/bin/python3.11", "-c", SLEEPS], ["--waits", "--no-setup", "--call-graph", "fp"])]
    for title, program, options in targets:
        with running(program) as pid, contextlib.ExitStack() as stack:
            terminals = [stack.enter_context(on_terminal(cgbrowse, "top", *options, "--window", window, "-p", pid))
                         for window in windows]
            watch(max(windows), *terminals)
            before = [cpu_seconds(terminal.process.pid) for terminal in terminals]
            counts = count_refreshes(seconds, terminals)
            for window, terminal, start, count in zip(windows, terminals, before, counts):
                share = (cpu_seconds(terminal.process.pid) - start) / seconds
                print(f"  {title:10} window of {window:2} s: {share:5.1%} of a core, "
                      f"a refresh every {seconds / max(count, 1):.1f} s", flush=True)


def measure_memory(cgbrowse: Path, work: Path, minutes: int) -> None:
    with running(["sh", "-c", f"sleep 1; {CHURN}", PROJECT, work]) as target, \
            on_terminal(cgbrowse, "top", "-F", RATE, "-p", target) as terminal:
        pid = terminal.process.pid
        for minute in range(1, minutes + 1):
            sizes, before = [], cpu_seconds(pid)
            for _ in range(60):
                watch(1, terminal)
                sizes.append(megabytes(pid))
            written = files_being_written(pid) + files_being_written(perf_of(terminal))
            print(f"minute {minute:2}: {statistics.median(sizes):5.1f} MB, at most {max(sizes):5.1f}; "
                  f"{(cpu_seconds(pid) - before) / 0.6:4.1f}% of a core; {written} files being written", flush=True)
        print(f"{lost(terminal)} lost")


def refresh_sizes(terminal: Pty, count: int) -> list[int]:
    sizes = []
    for _ in range(count):
        select.select([terminal.master], [], [], 5)
        sizes.append(len(terminal.read(0.2)))
    return sizes


def measure_screen(cgbrowse: Path, work: Path) -> None:
    with running(busy_program("c++", work)) as target:
        time.sleep(0.5)
        started = time.monotonic()
        with on_terminal(cgbrowse, "top", "-F", RATE, "-p", target) as terminal:
            terminal.expect(b"Self%")
            print(f"first rows {time.monotonic() - started:.2f} s after the start")
            started = time.monotonic()
            sizes = refresh_sizes(terminal, 30)
            print(f"a refresh every {(time.monotonic() - started) / len(sizes):.2f} s: "
                  f"{statistics.median(sizes):.0f} bytes, at most {max(sizes)}")
            terminal.answer(b"p")
            print(f"a page: at most {max(len(terminal.answer(b' ')) for _ in range(10))} bytes")
            terminal.answer(b"gp")

            os.write(terminal.master, b"\x13")
            time.sleep(10)
            os.write(terminal.master, b"\x11")
            watch(2, terminal)
            print(f"terminal stalled for 10 s: {lost(terminal)} lost")
            before = cpu_seconds(target)
            os.kill(terminal.process.pid, signal.SIGSTOP)
            time.sleep(5)
            os.kill(terminal.process.pid, signal.SIGCONT)
            taken = RATE * (cpu_seconds(target) - before)
            watch(3, terminal)
            print(f"cgbrowse stopped for {taken:.0f} samples: {lost(terminal)} lost")

            os.kill(target, signal.SIGSTOP)
            watch(13, terminal)
            sent, before = len(terminal.output), cpu_seconds(terminal.process.pid)
            watch(10, terminal)
            print(f"idle target for 10 s: {len(terminal.output) - sent} bytes, "
                  f"{10 * (cpu_seconds(terminal.process.pid) - before):.1f}% of a core")


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("what", choices=("cpu", "windows", "memory", "screen"))
    parser.add_argument("--perf", default="perf", help="whose `perf top` is compared")
    parser.add_argument("--seconds", type=int, default=30, help="of each run for cpu and windows")
    parser.add_argument("--minutes", type=int, default=10, help="of the run for memory")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    if arguments.what == "cpu":
        measure_cpu(arguments.cgbrowse, arguments.perf, arguments.work, arguments.seconds)
    elif arguments.what == "windows":
        measure_windows(arguments.cgbrowse, arguments.work, arguments.seconds)
    elif arguments.what == "memory":
        measure_memory(arguments.cgbrowse, arguments.work, arguments.minutes)
    else:
        measure_screen(arguments.cgbrowse, arguments.work)


if __name__ == "__main__":
    main()
