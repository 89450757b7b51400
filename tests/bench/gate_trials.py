#!/usr/bin/env python3
"""Counts how often `diff --fail-above 5` fails simulated runs, whose truth is known. The trials are seeded."""
import argparse
import math
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Callable, NamedTuple

HERE = Path(__file__).resolve().parent
SHARES = [1 / rank for rank in range(1, 61)]
GROWER = 1  # which has 11% of the whole


class Machine(NamedTuple):
    title: str
    speed: Callable[[random.Random], float]  # of a run
    scatter: float = 0  # of each function by itself
    samples: int = 0  # of a run; 0 measures exactly


MACHINES = (Machine("within 10%", lambda chance: chance.uniform(0.9, 1.1)),
            Machine("within 10%, 2,000 samples", lambda chance: chance.uniform(0.9, 1.1), samples=2000),
            Machine("each function within 10%", lambda chance: 1, scatter=0.1),
            Machine("deviation 1%", lambda chance: chance.lognormvariate(0, 0.01)),
            Machine("deviation 10%", lambda chance: chance.lognormvariate(0, 0.1)),
            Machine("deviation 20%", lambda chance: chance.lognormvariate(0, 0.2)),
            Machine("steady, 300 samples", lambda chance: 1, samples=300))
CHANGES = {"equal": (1, 1), "whole x2": (2, 1), "function x2": (1, 2), "whole +20%": (1.2, 1)}


def simulate(machine: Machine, chance: random.Random, whole: float, grower: float) -> str:
    speed = whole * machine.speed(chance) / math.fsum(SHARES)
    costs = [speed * share * chance.uniform(1 - machine.scatter, 1 + machine.scatter) for share in SHARES]
    costs[GROWER] *= grower
    values = Counter(chance.choices(range(len(costs)), costs, k=round(machine.samples * sum(costs)))) \
        if machine.samples else {rank: round(cost * 100000) for rank, cost in enumerate(costs)}
    return "".join(f"main;part{rank % 3};f{rank} {value}\n" for rank, value in values.items())


def fails(cgbrowse: Path, folder: Path, old: list[str], new: list[str]) -> bool:
    paths = [folder / str(number) for number in range(len(old + new))]
    for path, text in zip(paths, old + new):
        path.write_text(text)
    run = subprocess.run([cgbrowse, "diff", "-g", "none", "--fail-above", "5", *paths[:len(old)], "--vs",
                          *paths[len(old):]], capture_output=True)
    if run.returncode not in (0, 3):
        raise SystemExit(run.stderr.decode())
    return run.returncode == 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="*", default=[HERE.parents[1] / "build/cgbrowse"])
    parser.add_argument("--runs", type=int, default=2, help="a side")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for machine in MACHINES:
            results = []
            for title in arguments.changes:
                failures: Counter[Path] = Counter()
                for seed in range(arguments.trials):
                    chance = random.Random(seed)
                    old, new = ([simulate(machine, chance, *factors) for _ in range(arguments.runs)]
                                for factors in (CHANGES["equal"], CHANGES[title]))
                    failures.update(program for program in arguments.programs if fails(program, Path(folder), old, new))
                results.append(f"{title}: " + "/".join(str(failures[program]) for program in arguments.programs))
            print(f"{machine.title:26}", ", ".join(results), flush=True)


if __name__ == "__main__":
    main()
