#!/usr/bin/env python3
"""Measures how long a million spans take to load and how soon keys are answered at 100,000."""
import json
import os
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path

from keys import seconds_to_answer
from peers import PROJECT, benchmark_parser, bring_into_cache, compile_workload, measure, record
from scale import repeat_samples

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from generated import PID, add_stack, running_program  # noqa: E402
from perf_writer import Event, Recording  # noqa: E402
from scheduler import MS, Scheduler, at  # noqa: E402
from support import symfs  # noqa: E402
from terminal import Pty  # noqa: E402
from tracepoints import Tracepoint  # noqa: E402

BLOCK, THREADS = 1000, 8
PROBE = Tracepoint("cgbrowse_1:start", {"unsigned long __probe_ip": "Q", "int request": "i"})
PROBES = {"samples of a probe": 1, "pairs": 2}
SPAN_KINDS = "pairs", "busy", "file"
KEYS = {"the view": "|7", "move": "7|j", "page": "7| ", "last row": "7|G", "one span": "7|\r",
        "slowest against the rest": "7|^", "open a row of that": "7^|\r", "hide a function there": "7^|H",
        "back": "7^|\x7f", "this thread": "7|t", "slowest half": ":slowest 50|\r"}


def requests():
    """The thread, start and length of each, in milliseconds. One in a hundred is slow."""
    return [(PID + i % THREADS, i, (3 if i % 100 == 7 else 0.3) + i * 7919 % 997 / 2000) for i in range(BLOCK)]


def in_time_order() -> list[tuple[float, str, int, float]]:
    """The time, step, thread and request of what may be recorded. No kind of input is to pay for a sort alone."""
    return sorted((time, step, tid, start) for tid, start, length in requests()
                  for step, time in (("start", start), ("sample", start + 0.1), ("end", start + length)))


def block_of(kind: str) -> Recording:
    if kind == "busy":
        machine = Scheduler("alone")
        for moment, step, tid, _ in in_time_order():
            if step == "start":
                machine.come_in(tid, moment)
            elif step == "sample":
                machine.sample(machine.clock, tid, moment, ["spin", "main"])
            else:
                machine.go_out(tid, moment, "play", "main")
        return machine.recording
    clock, probes = Event(period=MS), [PROBE.event(1), PROBE.event(2, "cgbrowse_1:end")][:PROBES.get(kind, 0)]
    recording, probe_of_step = running_program(clock, *probes), dict(zip(("start", "end"), probes))
    for moment, step, tid, request in in_time_order():
        if step in probe_of_step:
            add_stack(recording, "play", "main", tid=tid, time=at(moment), event=probe_of_step[step],
                      raw={"request": request})
        elif step == "sample" and (not probes or request % 100 == 7):
            add_stack(recording, "spin", "main", tid=tid, time=at(moment), event=clock)
    return recording


def write_input(kind: str, count: int, work: Path) -> list:
    block, path, log = work / "span-block.data", work / f"spans-{kind}-{count}.data", work / f"spans-{count}.log"
    if not path.exists():
        block.write_bytes(block_of(kind).as_file())
        repeat_samples(block, path, count // BLOCK)
    if kind == "file" and not log.exists():
        spans = [(copy * 999 + start, length) for copy in range(count // BLOCK) for _, start, length in requests()]
        log.write_text("".join(f"{at(start) / 1e9:.6f} {at(start + length) / 1e9:.6f} GET\n"
                               for start, length in spans))
    return [path, "--symfs", symfs(), *["--spans", f"file:{log}"] * (kind == "file")]


def record_requests(path: Path, count: int, *recorder: object) -> list:
    if not path.exists():
        program = compile_workload("requests.cpp", path.parent / "requests", "-fno-omit-frame-pointer")
        measure([*recorder, "-o", path, "--", program, count])
    return [path]


def log_for(cgbrowse: Path, recording: Path, log: Path) -> list:
    """A million spans within its first ten seconds."""
    if not log.exists():
        first = subprocess.check_output([cgbrowse, "script", "--json", "--time", "0-0.01", recording]).splitlines()[0]
        starts = (json.loads(first)["time"] / 1e9 + i / 1e5 for i in range(10**6))
        log.write_text("".join(f"{start:.6f} {start + 1e-5 + i * 7919 % 997 / 1e6:.6f} GET\n"
                               for i, start in enumerate(starts)))
    return [recording, "--spans", f"file:{log}"]


def recorded_inputs(cgbrowse: Path, work: Path) -> dict[str, list]:
    """Both the client and the server wait for work, so a request makes two busy spans."""
    samples, ours = record("frame-pointers", work), [cgbrowse, "record", "--stdio", "--call-graph", "fp"]
    perfs = ["perf", "record", "-m", "64M", "-g", "-e", "cpu-clock/freq=999/", "-e", "context-switches/period=1/",
             "--switch-events"]
    return {"samples": [samples],
            "log": log_for(cgbrowse, samples, work / "frame-pointers.log"),
            "record --spans": record_requests(work / "requests-probes.data", 10**6, *ours, "--spans", "handle"),
            "busy": record_requests(work / "requests-switches.data", 505_000, *perfs),
            "busy, with wakers": record_requests(work / "requests-wakers.data", 505_000, *ours, "--waits")}


def count_spans(cgbrowse: Path, words: list) -> int:
    return int(subprocess.check_output([cgbrowse, "spans", *words], stderr=subprocess.DEVNULL).split()[1])


def cpu_seconds(terminal: Pty) -> float:
    """Of all its threads, those that have ended too. This is the kernel's number for the clock of a process."""
    return time.clock_gettime(~terminal.process.pid << 3 | 2)


def open_browser(cgbrowse: Path, words: list) -> tuple[Pty, float]:
    """With the seconds up to the last byte of its first screen."""
    started = time.perf_counter()
    terminal = Pty(words, {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}, (80, 24), [str(cgbrowse)])
    while b"Self%" not in terminal.output:
        assert select.select([terminal.master], [], [], 60)[0], terminal.output
        terminal.read(0)
    return terminal, time.perf_counter() - started + seconds_to_answer(terminal, b"")


def time_keys(cgbrowse: Path, words: list, keys: str, from_start: bool = False) -> tuple[float, float]:
    """Milliseconds of wall time and of CPU time."""
    scene, key = keys.encode().split(b"|")
    terminal, loading = open_browser(cgbrowse, words)
    for byte in scene:
        seconds_to_answer(terminal, bytes([byte]))
    before = 0 if from_start else cpu_seconds(terminal)
    wall = seconds_to_answer(terminal, key) + loading * from_start
    cpu = cpu_seconds(terminal) - before
    terminal.close()
    return 1000 * wall, 1000 * cpu


def medians(runs: list[tuple[float, float]]) -> tuple[float, float]:
    return statistics.median(wall for wall, _ in runs), statistics.median(cpu for _, cpu in runs)


def print_loading(cgbrowse: Path, inputs: dict[str, list], runs: int) -> None:
    """The kinds take turns, as the speed of a machine varies."""
    times: dict[str, list] = {kind: [] for kind in inputs}
    for _ in range(runs):
        for kind, words in inputs.items():
            bring_into_cache(words[0], False)
            both = [time_keys(cgbrowse, words, "|6" if kind.startswith("samples") else "|7", True) for _ in range(2)]
            times[kind].append(both[1])
    plain_wall, plain_cpu = medians(times["samples"])
    for kind, words in inputs.items():
        wall, cpu = medians(times[kind])
        spans = "" if kind.startswith("samples") else f"{count_spans(cgbrowse, words):10} spans"
        print(f"  {kind:22}{wall:6.0f} ms, {wall / plain_wall:.1f}x{cpu:8.0f} ms of CPU, {cpu / plain_cpu:.1f}x{spans}")


def print_keys(cgbrowse: Path, work: Path, runs: int) -> None:
    print(f"{'Keys at 100,000, in ms':30}" + "".join(f"{kind:>6}" for kind in SPAN_KINDS))
    inputs = [write_input(kind, 10**5, work) for kind in SPAN_KINDS]
    for title, keys in KEYS.items():
        walls = [medians([time_keys(cgbrowse, words, keys) for _ in range(runs)])[0] for words in inputs]
        print(f"  {title:28}" + "".join(f"{wall:6.0f}" for wall in walls), flush=True)


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["recorded", "generated", "keys"])
    arguments = parser.parse_args()
    cgbrowse, work, runs = arguments.cgbrowse, arguments.work, arguments.runs
    work.mkdir(parents=True, exist_ok=True)
    if arguments.only in (None, "recorded"):
        print("A million that are recorded, from the start of the browser to the screen that shows them")
        print_loading(cgbrowse, recorded_inputs(cgbrowse, work), runs)
    if arguments.only in (None, "generated"):
        print("A million that are generated")
        kinds = "samples", "samples of a probe", *SPAN_KINDS
        print_loading(cgbrowse, {kind: write_input(kind, 10**6, work) for kind in kinds}, runs)
    if arguments.only in (None, "keys"):
        print_keys(cgbrowse, work, runs)


if __name__ == "__main__":
    main()
