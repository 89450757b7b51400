#!/usr/bin/env python3
"""Times the readers of text at one size and at ten times that, and `perf script` text beside a script that folds it.

Usage: text_inputs.py CGBROWSE FOLDER [PERF_SCRIPT_TEXT]. Needs GNU time. Without a text, it generates one.
"""
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

SAMPLES, STACKS, FUNCTIONS = 20_000, 5000, 3000


def fold(path: str) -> None:
    """The peer: what a stackcollapse script does for each line."""
    heading = re.compile(r"(\S.*?)\s+\d+(?:/\d+)?\s+(?:\[\d+\]\s+)?[\d.]+:\s+(\d+)")
    frame = re.compile(r"\s+\w+ (.+?)(?:\+0x\w+)? \(.*\)$")
    sums: Counter[str] = Counter()
    comm, period, stack = "", 0, []
    with open(path) as lines:
        for line in lines:
            if found := frame.match(line):
                stack.append(found[1])
            elif found := heading.match(line):
                comm, period = found[1], int(found[2])
            else:
                sums[";".join([comm, *reversed(stack)])] += period
                stack = []
    sys.stdout.writelines(f"{names} {total}\n" for names, total in sums.items())


def samples(count: int) -> list[tuple[int, ...]]:
    """Root first."""
    dice, stacks = random.Random(1), []
    for _ in range(STACKS):
        stack = [0]
        for _ in range(dice.randint(10, 40)):
            stack.append((stack[-1] * 7 + 1 + dice.randrange(3)) % FUNCTIONS)
        stacks.append(tuple(stack))
    return dice.choices(stacks, k=count)


def perf_script(count: int) -> str:
    frames = [f"\t{0x401000 + 64 * i:16x} some_function_{i}+0x1c (/usr/lib64/libapp.so.1)\n" for i in range(FUNCTIONS)]
    return "".join(f"app  700 [001] {100 + number / 1000:.6f}:    1000000 cpu-clock:\n"
                   f"{''.join(frames[i] for i in reversed(stack))}\n" for number, stack in enumerate(samples(count)))


def folded(count: int) -> str:
    return "".join(sorted(f"{';'.join(f'some_function_{i}' for i in stack)} 1\n" for stack in samples(count)))


def speedscope(count: int) -> str:
    return json.dumps({"shared": {"frames": [{"name": f"some_function_{i}"} for i in range(FUNCTIONS)]},
                       "profiles": [{"unit": "seconds", "samples": samples(count), "weights": [0.01] * count}]})


def cpuprofile(count: int) -> str:
    stacks = samples(count)
    ids = {path: number for number, path in enumerate(
        {stack[:depth] for stack in set(stacks) for depth in range(1, len(stack) + 1)})}
    nodes = [{"id": number, "callFrame": {"functionName": f"some_function_{path[-1]}"}, "parent": ids.get(path[:-1])}
             for path, number in ids.items()]
    return json.dumps({"nodes": nodes, "samples": [ids[stack] for stack in stacks], "timeDeltas": [1000] * count})


def measure(name: str, path: Path, *words: object) -> None:
    """The least CPU time of three runs, which other work on the machine disturbs less than it does wall time."""
    runs = [subprocess.run(["time", "-f", "%U %S %M", *map(str, words), path], stdout=subprocess.DEVNULL, check=True,
                           stderr=subprocess.PIPE, text=True).stderr.split()[-3:] for _ in range(3)]
    seconds, kilobytes = min((float(user) + float(system), int(peak)) for user, system, peak in runs)
    print(f"{name:24} {path.stat().st_size / 1e6:6.1f} MB of input {seconds:6.2f} s {kilobytes / 1000:6.1f} MB")


def main(command: str, folder: str, text: str = "") -> None:
    path = Path(folder) / "input"
    path.parent.mkdir(parents=True, exist_ok=True)
    for generate in perf_script, folded, speedscope, cpuprofile:
        for scale in 1, 10:
            is_given = text and generate is perf_script
            path.write_text(Path(text).read_text() * scale if is_given else generate(scale * SAMPLES))
            measure(generate.__name__, path, command, "report")
            if generate is perf_script and scale == 10:
                measure("  folded by Python", path, sys.executable, __file__, "--fold")
    path.unlink()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fold"]:
        fold(sys.argv[2])
    elif len(sys.argv) in (3, 4):
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
