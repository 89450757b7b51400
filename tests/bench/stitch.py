#!/usr/bin/env python3
"""Measures how many cut stacks --stitch repairs, and how many of its repairs are wrong.

Each program is recorded with the biggest dumps there are, and its whole stacks are the truth. The dumps are then cut
down in the file and stitched. A repair is right only if every one of its return addresses equals the truth.

Needs perf, the right to record, python3, gcc and perl. Prints a Markdown table.
"""
import argparse
import json
import mmap
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[2]
BIGGEST_DUMP = 65528
RECORD_SAMPLE, SAMPLE_STACK_USER, SAMPLE_DATA_SRC = 9, 1 << 13, 1 << 15

PYTHON_WORK = """
import ast, difflib, inspect, json, pickle, pprint, re, argparse, textwrap, tokenize, io
for module in (argparse, difflib, inspect, pickle, pprint, textwrap, tokenize, ast) * 2:
    source = inspect.getsource(module)
    tree = ast.parse(source)
    compile(tree, "module", "exec")
    again = ast.unparse(pickle.loads(pickle.dumps(tree)))
    list(difflib.unified_diff(source.splitlines(), again.splitlines()))
    words = [token.string for token in tokenize.generate_tokens(io.StringIO(source).readline)]
    pprint.pformat(json.loads(json.dumps({word: re.findall("[aeiou]+", word) for word in sorted(words)})))
"""
PERL_WORK = """
use B::Deparse; use Data::Dumper; use Storable 'dclone'; use Text::Wrap; use Pod::Text;
for (1 .. 6) {
    my %code = map { $_ => B::Deparse->new->coderef2text(\\&{"Pod::Text::$_"}) }
               grep { defined &{"Pod::Text::$_"} } keys %Pod::Text::;
    wrap('', '', Dumper(dclone({map { $_ => [sort { lc $a cmp lc $b } split /\\W+/, $code{$_}] } keys %code})));
}
"""


class Stack(NamedTuple):
    end: str
    addresses: list[str]


def programs(python: str) -> dict[str, list[str]]:
    sources = [str(PROJECT / "model" / name) for name in ("result.c", "tree.c", "filter.c")]
    return {"CPython": [python, "-c", PYTHON_WORK],
            "GCC": ["gcc", "-O2", "-g", "-S", "-w", "-D_GNU_SOURCE", f"-I{PROJECT}", *sources],
            "Perl": ["perl", "-e", PERL_WORK]}


def record(command: list[str], frequency: int, path: Path) -> None:
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", str(frequency), "-m", "32M",
                    "--call-graph", f"dwarf,{BIGGEST_DUMP}", "-o", str(path), "--", *command],
                   cwd=path.parent, stdout=subprocess.DEVNULL, check=True)


def cut_dumps(path: Path, size: int) -> None:
    """Lowers the count of valid bytes that follows each dump, which is all that a smaller dump would change."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        attrs_at, _, at, data_size = struct.unpack_from("4Q", data, 24)
        fields, = struct.unpack_from("Q", data, attrs_at + 24)
        if fields & ~(2 * SAMPLE_STACK_USER - 1) != SAMPLE_DATA_SRC:
            raise SystemExit("this perf writes other fields after the dump than expected")
        end = at + data_size
        while at < end:
            kind, _, length = struct.unpack_from("IHH", data, at)
            at += length
            if kind == RECORD_SAMPLE:
                valid, = struct.unpack_from("Q", data, at - 16)
                struct.pack_into("Q", data, at - 16, min(valid, size))


def stacks(cgbrowse: str, path: Path, *options: str) -> Iterator[Stack]:
    command = [cgbrowse, "script", "--json", "--no-inline", "--no-debuginfod", *options, str(path)]
    for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines():
        sample = json.loads(line)
        yield Stack(sample["end"], [frame["address"] for frame in sample["frames"]])


def judge(truth: list[Stack], stitched: Iterator[Stack]) -> Counter[str]:
    """A sample that even the biggest dump does not hold has no truth, and is left out."""
    counts: Counter[str] = Counter()
    for true, found in zip(truth, stitched, strict=True):
        if true.end == "complete":
            counts.update(samples=1, cut=found.end != "complete", repaired=found.end == "stitched",
                          wrong=found.end == "stitched" and found.addresses != true.addresses)
    return counts


def print_row(name: str, dump: str, counts: Counter[str]) -> None:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]} ({counts[part] / max(counts[whole], 1):.1%})"

    cells = [name, dump, str(counts["samples"]), share("cut", "samples"), share("repaired", "cut"),
             share("wrong", "repaired")]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cgbrowse", default=str(PROJECT / "build" / "cgbrowse"))
    parser.add_argument("--python", default="/usr/bin/python3", help="the CPython to record")
    parser.add_argument("--frequency", type=int, default=4000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[8192, 3072, 1024], help="the dump sizes to cut to")
    parser.add_argument("command", nargs="*", help="after --, a program to measure instead; it runs in an empty folder")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    print("| Program | Dump | Samples | Truncated | Repaired, of those | Wrong, of the repaired |\n" + "|---" * 6 + "|")
    subjects = {Path(options.command[0]).name: options.command} if options.command else programs(options.python)
    for name, command in subjects.items():
        with tempfile.TemporaryDirectory(prefix="cgbrowse-stitch-") as scratch:
            path = Path(scratch) / "perf.data"
            record(command, options.frequency, path)
            truth = list(stacks(options.cgbrowse, path))
            for size in sorted(options.sizes, reverse=True):
                cut_dumps(path, size)
                counts = judge(truth, stacks(options.cgbrowse, path, "--stitch"))
                print_row(name, str(size), counts)
                total += counts
    print_row("All", "", total)


if __name__ == "__main__":
    main()
