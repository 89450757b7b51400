#!/usr/bin/env python3
"""Measures how soon the browser has answered a key, and how many bytes it sends, on the recordings of peers.py."""
import os
import re
import select
import statistics
import sys
import time
from pathlib import Path

from peers import PROJECT, benchmark_parser, input_words, record

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from terminal import Pty  # noqa: E402

# What comes before the bar only sets the scene. "o\r" puts the cursor on the hottest path from the root.
KEYS = {"move": "|j", "move, top-down": "o\rg|j", "page": "| ", "last row": "|G", "open": "|\r",
        "open, top-down": "o|\r", "open a level": "o|+", "open below": "o|e", "open all": "|E",
        "open all, top-down": "o|E", "last of all": "E|G", "neighbours": "|2", "neighbours of a root": "o|2",
        "move in neighbours": "2|j", "follow a neighbour": "2j|\r", "flame graph": "|3", "flame graph, top-down": "o|3",
        "move in flames": "o3|j", "zoom": "o3jj|\r", "threads": "|4", "DSOs": "|5", "samples": "|6", "source": "|a",
        "assembly": "|A", "info": "|i", "order": "|o", "max-stack": "M9|\r", "fewer frames": "|{", "inlines": "|I",
        "inline chain": "|x", "my code": "|J", "hide": "|H", "prune": "|z", "root": "|R",
        "group by line": ":group-by line|\r", "join instances": "|*", "split": "|B", "fold recursion": "|r",
        "full names": "|V", "sort": "|s", "side by side": "|=", "relative": "|F", "DSO pattern": "D.|\r",
        "this DSO": "|d", "kernel": "|K", "thread": "|t", "command": "|c", "idle": "|_", "time": "T0%-50%|\r",
        "range against the rest": "T0%-50%\r|^", "focus": "|f", "drop": "|X", "symbol pattern": "&n|\r", "undo": "K|u",
        "clear filters": "f|U", "find": "/n.*9|\r", "find nothing": "/qqq|\r", "find next": "/n.*9\r|n",
        "chart": "|8", "move in the chart": "8|l", "zoom in the chart": "8|)", "find in the chart": "8/n.*9|\r",
        "heat map": "|9", "move in the heat map": "9|l", "zoom out of the heat map": "9)|(",
        "zoom out of threads": "4)|(", "mark a range": "9ml|m"}


def is_asleep(terminal: Pty) -> bool:
    try:
        return all(") S " in path.read_text() for path in Path(f"/proc/{terminal.process.pid}/task").glob("*/stat"))
    except OSError:  # a worker has just ended
        return False


def seconds_to_answer(terminal: Pty, key: bytes) -> float:
    """Up to the last byte: the first may only say that work goes on."""
    started = last = time.perf_counter()
    os.write(terminal.master, key)
    while (has_more := select.select([terminal.master], [], [], 0.05)[0]) or not is_asleep(terminal):
        if has_more:
            last = time.perf_counter()
            terminal.read(0)
    return last - started


def start(cgbrowse: Path, path: Path, size: tuple[int, int]) -> Pty:
    terminal = Pty(input_words(path), {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}, size,
                   [str(cgbrowse)])
    terminal.expect(b"Self%")
    seconds_to_answer(terminal, b"\x0c")
    return terminal


def first_press(cgbrowse: Path, path: Path, size: tuple[int, int], keys: str) -> tuple[float, float]:
    """Milliseconds and peak MB, in a new browser, where nothing is cached."""
    scene, key = keys.encode().split(b"|")
    terminal = start(cgbrowse, path, size)
    for byte in scene:
        seconds_to_answer(terminal, bytes([byte]))
    seconds = seconds_to_answer(terminal, key)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{terminal.process.pid}/status").read_text())
    terminal.close()
    return 1000 * seconds, int(peak[0]) / 1024


def print_sizes(title: str, terminal: Pty, key: bytes, count: int) -> None:
    sizes = [len(terminal.answer(key)) for _ in range(count)]
    print(f"  {title:32}{statistics.median(sizes):6.0f} bytes, at most {max(sizes)}", flush=True)


def measure_bytes(cgbrowse: Path, path: Path) -> None:
    terminal = start(cgbrowse, path, (80, 24))
    print_sizes("cursor move with source pane", terminal, b"j", 40)
    terminal.answer(b"Sg")
    print_sizes("cursor move in the tree alone", terminal, b"j", 40)
    terminal.answer(b"g")
    print_sizes("page", terminal, b" ", 10)
    print(f"  {'idle for a second':32}{len(terminal.read(1)):6} bytes")
    terminal.close()


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["regex", "million"], help="as for peers.py")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--size", type=int, nargs=2, default=(80, 24), metavar=("COLUMNS", "ROWS"))
    parser.add_argument("--only", default="", help="a pattern of titles")
    parser.add_argument("--bytes", action="store_true", help="count bytes in place of time")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for kind in arguments.kinds:
        print(kind)
        path = record(kind, arguments.work)
        if arguments.bytes:
            measure_bytes(arguments.cgbrowse, path)
            continue
        for title in filter(re.compile(arguments.only).search, KEYS):
            presses = [first_press(arguments.cgbrowse, path, arguments.size, KEYS[title])
                       for _ in range(arguments.runs)]
            milliseconds, megabytes = map(statistics.median, zip(*presses))
            print(f"  {title:32}{milliseconds:6.0f} ms {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
