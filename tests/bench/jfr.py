#!/usr/bin/env python3
"""Records javac with JFR, holds its stacks against `jfr print`, and times cgbrowse beside `jfr view hot-methods`.

Needs a JDK of version 21 or later with its src.zip, and GNU time. The big files repeat a recording's chunks.
"""
import collections
import json
import re
import statistics
import subprocess
import sys
import zipfile
from pathlib import Path

from peers import Cost, Words, benchmark_parser, measure

Stacks = collections.Counter[tuple[tuple[str, int], ...]]


def record_javac(jdk: Path, work: Path) -> Path:
    """javac compiles itself."""
    path = work / "javac.jfr"
    if not path.exists():
        with zipfile.ZipFile(jdk / "lib/src.zip") as archive:
            sources = [archive.extract(name, work) for name in archive.namelist()
                       if re.fullmatch(r"jdk\.compiler/.*/.*\.java", name)]
        subprocess.run([jdk / "bin/javac", f"-J-XX:StartFlightRecording:settings=profile,filename={path}",
                        "--patch-module", f"jdk.compiler={work}/jdk.compiler", "-d", work / "classes", "-nowarn",
                        *sources], check=True, capture_output=True)
    return path


def repeat(path: Path, megabytes: int) -> Path:
    big, chunks = path.with_name(f"{path.stem}-{megabytes}.jfr"), path.read_bytes()
    with big.open("wb") as file:
        while file.tell() < megabytes * 1000000:
            file.write(chunks)
    return big


def plain(method: str) -> str:
    """Without parameters, and without what makes a hidden class's name unique."""
    return re.sub(r"[+/.]0x\w+([/.]\d+)?|\(.*", "", method).replace("/", ".")


def stacks_by_jdk(jdk: Path, path: Path, event: str) -> Stacks:
    text = subprocess.check_output([jdk / "bin/jfr", "print", "--json", "--stack-depth", "9999", "--events", event,
                                    path])
    traces = [each["values"]["stackTrace"] for each in json.loads(text)["recording"]["events"]]
    return collections.Counter(
        tuple((plain(f"{frame['method']['type']['name']}.{frame['method']['name']}"), max(frame["lineNumber"], 0))
              for frame in trace["frames"]) for trace in traces if trace)


def stacks_by_cgbrowse(cgbrowse: Path, path: Path, event: str) -> Stacks:
    text = subprocess.check_output([cgbrowse, "script", "--json", "--event", event, path])
    chains = [json.loads(line)["frames"] for line in text.splitlines()]
    return collections.Counter(tuple((plain(frame["symbol"]), frame["line"] or 0) for frame in frames)
                               for frames in chains if frames[0]["symbol"] != "[no stack]")


def compare_stacks(cgbrowse: Path, jdk: Path, path: Path) -> None:
    for event in "jdk.ExecutionSample", "jdk.ObjectAllocationSample":
        theirs, ours = stacks_by_jdk(jdk, path, event), stacks_by_cgbrowse(cgbrowse, path, event)
        if theirs != ours:
            sys.exit(f"{event}: {sum((theirs - ours).values())} samples differ, such as {next(iter(theirs - ours))}")
        print(f"{event}: {sum(ours.values())} samples on {len(ours)} stacks, all as `jfr print` has them")


def print_costs(path: Path, commands: dict[str, Words], runs: int) -> None:
    rounds = [{name: measure([*words, path]) for name, words in commands.items()} for _ in range(runs)]
    for name in commands:
        cost = Cost(*map(statistics.median, zip(*(costs[name] for costs in rounds))))
        print(f"{path.name:16} {name:22} {cost.seconds:6.2f} s {cost.cpu_seconds:6.2f} s CPU {cost.megabytes:5.0f} MB")


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("jdk", type=Path, help="its home folder")
    parser.add_argument("--recording", type=Path, help="is used instead of one of javac")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    path = options.recording or record_javac(options.jdk, options.work.resolve())
    if not options.recording:
        compare_stacks(options.cgbrowse, options.jdk, path)
    ours = {"cgbrowse report": [options.cgbrowse, "report", "-g", "none"]}
    theirs = {"jfr view hot-methods": [options.jdk / "bin/jfr", "view", "hot-methods"]}
    for megabytes, commands in (100, {**ours, **theirs}), (1000, ours):
        big = repeat(path, megabytes)
        print_costs(big, commands, options.runs)
        big.unlink()


if __name__ == "__main__":
    main()
