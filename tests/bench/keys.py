#!/usr/bin/env python3
"""Measures how soon the browser answers a key, and how many bytes it sends, on the recordings of peers.py."""
import argparse
import os
import select
import statistics
import sys
import time
from pathlib import Path

from peers import PROJECT, record

sys.path.insert(0, str(PROJECT / "tests/e2e"))
from terminal import Pty  # noqa: E402

# Each is pressed several times. What comes before the bar only sets the scene.
CHANGES = {"order": "|o", "inlines": "|I", "max-stack": "M0\rM9|\r", "DSO filter": "UDlibc|\r", "kernel filter": "U|K",
           "clearing filters": "d|U", "my code": "U|J", "hide": "U|H", "prune": "U|z", "root": "U|R", "command": "U|c",
           "split": ":split-by none\r|B", "join instances": ":split-by none\r|*", "cursor move": "U|j",
           "move, top-down": "Uo\rgj|j"}
CHANGES_OF_QUERY, MOVES = 4, 30


def start(cgbrowse: Path, path: Path, size: tuple[int, int]) -> Pty:
    terminal = Pty([path], {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}, size, [str(cgbrowse)])
    terminal.expect(b"Self%")
    terminal.answer(b"\x0c")
    return terminal


def milliseconds_to_answer(terminal: Pty, keys: str) -> float:
    scene, key = keys.encode().split(b"|")
    if scene:
        terminal.answer(scene + b"\x0c")
        terminal.read(0.3)
    started = time.perf_counter()
    os.write(terminal.master, key)
    select.select([terminal.master], [], [], 1)
    elapsed = time.perf_counter() - started
    terminal.read()
    return 1000 * elapsed


def print_sizes(title: str, terminal: Pty, key: bytes, count: int) -> None:
    sizes = [len(terminal.answer(key)) for _ in range(count)]
    print(f"  {title:32}{statistics.median(sizes):6.0f} bytes, at most {max(sizes)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cgbrowse", type=Path, default=PROJECT / "build/cgbrowse")
    parser.add_argument("--work", type=Path, default=PROJECT / "build/bench")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for size in ((80, 24), (160, 45)):
        print(f"frame-pointers at {size[0]}x{size[1]}")
        terminal = start(arguments.cgbrowse, record("frame-pointers", arguments.work), size)
        for title, keys in CHANGES.items():
            presses = MOVES if keys.endswith("j") else CHANGES_OF_QUERY
            times = [milliseconds_to_answer(terminal, keys) for _ in range(presses)]
            print(f"  {title:32}{statistics.median(times):6.1f} ms, at most {max(times):.1f}", flush=True)
        terminal.close()
    print("c++ at 80x24")
    terminal = start(arguments.cgbrowse, record("c++", arguments.work), (80, 24))
    print_sizes("cursor move with source pane", terminal, b"j", 40)
    terminal.answer(b"Sg")
    print_sizes("cursor move in the tree alone", terminal, b"j", 40)
    terminal.answer(b"g")
    print_sizes("page", terminal, b" ", 10)
    print(f"  {'idle for a second':32}{len(terminal.read(1)):6} bytes")
    terminal.close()


if __name__ == "__main__":
    main()
