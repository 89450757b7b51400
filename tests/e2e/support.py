"""Runs the command under test and parses what it prints. CGBROWSE names the command, as a list of shell words."""
import collections
import json
import lzma
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
FIXTURES = PROJECT / "tests" / "fixtures"
ARCHITECTURES = ("x86_64", "i386", "s390x", "aarch64", "ppc64le")
HANG_SECONDS = 120

# Some tests change directory, so relative paths are resolved now.
COMMAND = [os.path.abspath(word) if "/" in word and os.path.exists(word) else word
           for word in shlex.split(os.environ.get("CGBROWSE", "")) or [str(PROJECT / "build" / "cgbrowse")]]

# nohup and a shell's & leave these ignored, which the command under test would inherit and respect.
for inherited in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
    if signal.getsignal(inherited) == signal.SIG_IGN:
        signal.signal(inherited, lambda *_: None)

Result = collections.namedtuple("Result", "status stdout stderr")
Row = collections.namedtuple("Row", "percentages dso mode symbol chain")
ROW = re.compile(r"\s*((?:[\d.]+%\s+)+)(\[JIT\] pid \d+|\S+)\s+\[([.k])\]\s+(.*?)\s*$")
BINUTILS_LACK = re.compile("Unable to recognise the format|unrecognized --compress-debug-sections type `zstd'|"
                           "(?i:unhandled FORM value|found dwarf version '5'|can't find .debug_ranges)")
CHAIN_LINE = re.compile(r"[\s|]*(?:---|--([\d.]+)%--)?(.*?)\s*$")


def symfs(arch="x86_64"):
    return FIXTURES / arch / "symfs"


def binary(name, arch="x86_64"):
    """A fixture's program, such as "pie/scenes"."""
    return symfs(arch) / "opt" / "fixture" / name


def source_line(file_name, text, after=""):
    """The number of the first line of a fixture's source that holds `text`, from the line that holds `after`."""
    source = (FIXTURES / "src" / file_name).read_text()
    return source.count("\n", 0, source.index(text, source.index(after))) + 1


def build_id_path(build_id, suffix=""):
    return f".build-id/{build_id.hex()[:2]}/{build_id.hex()[2:]}{suffix}"


def tool(*words, cwd=None):
    """Skips the test if the tool says that it is too old for the fixtures, or built for other architectures."""
    run = subprocess.run(list(map(str, words)), capture_output=True, encoding="utf-8", errors="replace",
                         env={**os.environ, "LC_ALL": "C"}, cwd=cwd)
    if lack := BINUTILS_LACK.search(run.stderr):
        raise unittest.SkipTest(f"{words[0]}: {lack[0]}")
    sys.stderr.write(run.stderr)
    run.check_returncode()
    return run.stdout


def addr2line(path, addresses):
    """For each address, its (function, file name, line) entries from the innermost outwards."""
    lines = iter(tool("addr2line", "-aif", "-e", path, *map(hex, addresses)).splitlines())
    entries = {}
    for line in lines:
        if line.startswith("0x"):
            current = entries[int(line, 16)] = []
        else:
            file, number = next(lines).split()[0].rsplit(":", 1)
            current.append((line, os.path.basename(file), int(number) if number.isdigit() else 0))
    return entries


def cut_gzip(text):
    """A file that is cut off just where the text ends."""
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS + 16)
    return packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH)


def names(sample):
    """The sample's symbols, leaf first."""
    return [frame["symbol"] for frame in sample["frames"]]


def physical_frames(sample):
    return [frame for frame in sample["frames"] if not frame["inlined"]]


def addresses(sample):
    return [int(frame["address"], 16) for frame in physical_frames(sample)]


def parse_report(text):
    """Rows, each with the (percentage or None, name) lines of the chains below it."""
    rows = []
    for line in text.splitlines():
        if row := ROW.match(line):
            rows.append(Row([float(word[:-1]) for word in row[1].split()], row[2], row[3], row[4], []))
        elif rows and not line.startswith("#"):
            percentage, name = CHAIN_LINE.match(line).groups()
            if name:
                rows[-1].chain.append((percentage and float(percentage), name))
    return rows


class CommandTest(unittest.TestCase):
    """Each test has a scratch folder, which is also the command's working directory and home."""

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="cgbrowse-test-"))
        self.addCleanup(shutil.rmtree, self.scratch)
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("DEBUGINFOD_", "XDG_", "PERF_"))}
        self.environment.update(HOME=str(self.scratch), LC_ALL="C.UTF-8")

    def write(self, name, data):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def install(self, name, source):
        return self.write(name, source.read_bytes())

    def fixture(self, name="perf.data", arch="x86_64"):
        """The arguments that open a real recording with its binaries."""
        return [self.recorded(name, arch), "--symfs", symfs(arch)]

    def recorded(self, name="perf.data", arch="x86_64"):
        path = FIXTURES / arch / name
        return path if path.exists() else self.write(f"{arch}/{name}", lzma.decompress(Path(f"{path}.xz").read_bytes()))

    def generated(self, recording, root=None):
        """The arguments that open a writer's recording, by default with its architecture's fixtures."""
        return [self.write("generated.data", recording.as_file()), "--symfs", root or symfs(recording.arch)]

    def attempt(self, *arguments, stdin=b""):
        run = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, cwd=self.scratch,
                             env=self.environment, timeout=HANG_SECONDS)
        return Result(run.returncode, run.stdout.decode(errors="replace"), run.stderr.decode(errors="replace"))

    def start(self, *words, **options):
        process = subprocess.Popen(list(map(str, words)), cwd=self.scratch, env=self.environment,
                                   stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def succeed(self, *arguments, stdin=b""):
        """Returns standard output, and keeps standard error in self.warnings."""
        result = self.attempt(*arguments, stdin=stdin)
        self.assertEqual(result.status, 0, result.stderr)
        self.warnings = result.stderr
        return result.stdout

    def peak_memory(self, *arguments):
        """In bytes. The address sanitizer would hold back what was freed."""
        environment = {**self.environment, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        with subprocess.Popen([*COMMAND, *arguments], cwd=self.scratch, env=environment,
                              stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss * 1024

    def samples(self, *arguments, stdin=b""):
        lines = self.succeed("script", "--json", *arguments, stdin=stdin).split("\n")
        return [json.loads(line) for line in lines if line]

    def stacks(self, *arguments):
        return [names(sample) for sample in self.samples(*arguments)]

    def report(self, *arguments):
        return parse_report(self.succeed("report", "--percent-limit", "0", *arguments))

    def self_costs(self, *arguments):
        return {row.symbol: row.percentages[0] for row in self.report(*arguments) if row.percentages[0]}

    def total_costs(self, *arguments):
        return {row.symbol: row.percentages[0] for row in self.report("--children", *arguments)}

    def folded(self, *arguments):
        lines = self.succeed("export", "--format", "folded", *arguments).splitlines()
        values = {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}
        self.assertEqual(len(values), len(lines), "a stack is listed twice")
        return values
