#!/usr/bin/env python3
"""Times a million switches against a million samples, and checks our waits against `perf sched timehist` if given a
system-wide recording of sched_switch."""
import collections
import json
import re
import subprocess
from pathlib import Path

from peers import FirstScreen, Words, benchmark_parser, measure, median_costs, record

TIMEHIST_ROW = re.compile(r"\s*[\d.]+\s+\[\d+\]\s+(.*?)\[(\d+)(?:/\d+)?\]\s+([\d.]+)\s")
COUNTED = ["-e", "context-switches/period=1/"]
TRACED = ["-e", "sched:sched_switch"]
WAKINGS = ["-e", "sched:sched_waking"]
DWARF = ["--call-graph", "dwarf,1024"]


def record_switches(path: Path, *options: str, cpus: int = 1) -> Path:
    """On each CPU, two threads pass a byte back and forth."""
    if not path.exists():
        pairs = "".join(f"taskset -c {cpu} perf bench sched pipe -T -l {500_000 // cpus} & " for cpu in range(cpus))
        measure(["perf", "record", "-q", "-m", "64M", "-e", "cpu-clock", *options, "-o", path, "--",
                 "sh", "-c", pairs + "wait"])
    return path


def compare_speed(cgbrowse: Path, work: Path, runs: int) -> None:
    def waits(name: str, *options: str, cpus: int = 1) -> list[object]:
        return [record_switches(work / name, *options, "--switch-events", cpus=cpus), "--event", "off-cpu"]

    inputs: dict[str, list[object]] = {
        "samples of a C++ program": [record("frame-pointers", work)],
        "switches": waits("switches.data", "-g", *COUNTED),
        "switches on two CPUs": waits("switches-2.data", "-g", *COUNTED, cpus=2),
        "their samples alone": [record_switches(work / "switch-samples.data", "-g", *COUNTED)],
        "switches with dumps": waits("switches-dwarf.data", *DWARF, *COUNTED),
        "their samples with dumps alone": [record_switches(work / "switch-samples-dwarf.data", *DWARF, *COUNTED)],
        "traced switches": waits("switches-traced.data", "-g", *TRACED, cpus=2),
        "traced switches and their wakings": waits("switches-woken.data", "-g", *TRACED, *WAKINGS, cpus=2)}
    commands: dict[str, Words] = {}
    for name, words in inputs.items():
        commands[f"{name}: first screen"] = FirstScreen([cgbrowse, *words])
        commands[f"{name}: report"] = [cgbrowse, "report", *words]
    for name, cost in median_costs(commands, runs).items():
        print(f"{name:50}{cost.seconds:6.3f} s {cost.megabytes:4.0f} MB")


def compare_with_timehist(cgbrowse: Path, path: Path, timehist: str) -> None:
    """timehist tells a wait once the thread has run again, and knows none before a thread's first switch. We know none
    after its exit record."""
    theirs: collections.defaultdict[int, list[float]] = collections.defaultdict(list)
    for row in filter(None, map(TIMEHIST_ROW.match, timehist.splitlines())):
        theirs[int(row[2])] += [float(row[3])] * bool(float(row[3]))
    script = subprocess.run([cgbrowse, "script", "--json", "--event", "off-cpu", path], capture_output=True, check=True)
    ours: collections.defaultdict[int, list[float]] = collections.defaultdict(list)
    names = {}
    for wait in map(json.loads, script.stdout.splitlines()):
        if not (wait["frames"][0]["symbol"] or "").startswith("["):
            ours[wait["tid"]].append(wait["period"] / 1e6)
            names[wait["tid"]] = wait["comm"]
    for tid, waits in sorted(theirs.items(), key=lambda item: -len(item[1]))[:12]:
        count = min(len(waits), len(ours[tid]))
        if not count:
            continue
        their_sum, our_sum = sum(waits[:count]), sum(ours[tid][:count])
        print(f"{names.get(tid, '?'):16}{tid:8}{count:7} of {len(waits)} waits: timehist {their_sum:10.1f} ms, "
              f"cgbrowse {our_sum:10.1f} ms, {our_sum / their_sum - 1:+.3%}")


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--timehist", type=Path, nargs=2, metavar=("RECORDING", "OUTPUT"),
                        help="a recording, and what `perf sched timehist --no-call-graph` printed for it")
    arguments = parser.parse_args()
    if arguments.timehist:
        compare_with_timehist(arguments.cgbrowse, arguments.timehist[0], arguments.timehist[1].read_text())
    else:
        arguments.work.mkdir(parents=True, exist_ok=True)
        compare_speed(arguments.cgbrowse, arguments.work, arguments.runs)


if __name__ == "__main__":
    main()
