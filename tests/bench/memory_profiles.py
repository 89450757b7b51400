#!/usr/bin/env python3
"""Times cgbrowse beside `go tool pprof -top` and heaptrack_print, and alone on inputs ten times as big.

The pprof profiles are generated. heaptrack records Python with every object from malloc. Inputs are made only once.
Needs Go, heaptrack, zstd, /usr/bin/python3 and GNU time.
"""
import gzip
import random
import re
import statistics
import subprocess
from pathlib import Path

from peers import Words, benchmark_parser, measure
from pprof_writer import PprofWriter, varint

TIPS = 50  # stacks that share all but their last four calls
PYTHON_WORK = """
import ast, json
text = open(ast.__file__).read()
for _ in range(30):
    tree = ast.parse(text)
    json.loads(json.dumps(ast.dump(tree).split()))
    compile(tree, "ast", "exec")
"""


def write_pprof(path: Path, samples: int) -> None:
    """Each stack is a walk of 12 to 40 calls through 20,000 call sites of 5,000 functions."""
    chance, profile = random.Random(1), PprofWriter("samples/count", "cpu/nanoseconds")
    program = profile.mapping("/srv/shop", 0x400000, 0x800000)
    sites = [varint(profile.location((f"shop/part{n % 5000 // 50}.Work{n % 5000}", f"part{n % 5000 // 50}.go", n + 1),
                                     mapping=program, address=0x400000 + 64 * n)) for n in range(20000)]
    callees = [chance.choices(range(len(sites)), k=4) for _ in sites]

    def walk(site: int, depth: int) -> tuple[int, bytes]:
        stack = b""
        for _ in range(depth):
            site = callees[site][chance.getrandbits(2)]
            stack = sites[site] + stack
        return site, stack
    trunks = [walk(0, chance.randint(8, 36)) for _ in range(samples // TIPS)]
    tips = {site: [walk(site, 4)[1] for _ in range(TIPS)] for site in dict.fromkeys(site for site, _ in trunks)}
    sizes = [varint(size) for size in range(200)]
    with gzip.open(path, "wb", 1) as file:
        file.write(profile.head)
        for turn in range(TIPS):
            chance.shuffle(trunks)
            values = profile.repeated(2, [turn % 4 + 1, (turn % 4 + 1) * 10 ** 7])
            stacks = (tips[site][turn] + trunk for site, trunk in trunks)
            bodies = (b"\x0a" + sizes[len(stack)] + stack + values for stack in stacks)
            file.write(b"".join(b"\x12" + sizes[len(body)] + body for body in bodies))
        file.write(profile.as_file()[len(profile.head):])


def record_heap(path: Path) -> None:
    script = path.with_suffix(".py")
    script.write_text(PYTHON_WORK)
    measure(["env", "PYTHONMALLOC=malloc", "heaptrack", "-o", path.with_suffix(""), "/usr/bin/python3", script])


def repeat_heap(source: Path, path: Path, times: int) -> None:
    """The same calls again and again, as in a longer run."""
    text = subprocess.run(["zstd", "-dc", source], capture_output=True, check=True).stdout
    calls = re.sub(rb"\n[^-+].*", b"", text[text.index(b"\n+ "):text.rindex(b"\n\n")])
    with subprocess.Popen(["zstd", "-q1", "-o", path], stdin=subprocess.PIPE) as zstd:
        zstd.stdin.writelines([text, *[calls] * (times - 1), b"\n"])


def compare(commands: dict[str, Words], runs: int) -> None:
    rounds = [[measure(words) for words in commands.values()] for _ in range(runs)]
    for name, costs in zip(commands, zip(*rounds)):
        print(f"  {name:22}{statistics.median(cost.seconds for cost in costs):7.2f} s"
              f"{statistics.median(cost.cpu_seconds for cost in costs):7.2f} s of CPU"
              f"{max(cost.megabytes for cost in costs):6.0f} MB", flush=True)


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["pprof", "heaptrack"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for kind in arguments.kinds:
        for times in 1, 10:
            path = arguments.work / f"{kind}-{times}.{'pb.gz' if kind == 'pprof' else 'zst'}"
            if kind == "pprof" and not path.exists():
                write_pprof(path, 1_000_000 * times)
            elif times == 1 and not path.exists():
                record_heap(path)
            elif not path.exists():
                repeat_heap(arguments.work / "heaptrack-1.zst", path, times)
            commands: dict[str, Words] = {"cgbrowse report": [arguments.cgbrowse, "report", "-g", "none", path]}
            if times == 1 and kind == "pprof":
                built = subprocess.run(["go", "tool", "-n", "pprof"], capture_output=True, text=True, check=True)
                commands["go tool pprof -top"] = [built.stdout.strip(), "-top", "-symbolize=none", path]
            elif times == 1:
                commands["heaptrack_print"] = ["heaptrack_print", path]
            print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB", flush=True)
            compare(commands, arguments.runs)


if __name__ == "__main__":
    main()
