"""`record` reads CPython's stacks from its memory. These run under each CPython that is installed."""
import collections
import functools
import glob
import json
import os
import re
import shutil
import subprocess
import sys
import unittest

from recording_support import skip_unless_perf_records
from support import COMMAND, CommandTest
from terminal import Pty, wait_until

# The calls take turns every few microseconds, so time alone cannot tell which one a sample belongs to.
MIXED = """import sys, time, zlib
DATA = bytes(20000)
def sums():
    return zlib.crc32(DATA)
def counts():
    s = 0
    for i in range(400):
        s += i * i % 7 * 3 // 2
    return s
def größe():
    return sorted([1], key=lambda _: counts())
open("ready", "w").close()
while time.process_time() < float(sys.argv[1]):
    sums()
    größe()
"""
# Under a sanitizer `record` looks for new processes so rarely that it would miss a short one.
UNTIL_FOUND = """import os, time
while not os.path.exists("perf.data.runtimes/python.stacks"):
    time.sleep(0.02)
"""
DEEP = """import sys
getattr(sys, "set" + "recursionlimit")(60000)
def down(n):
    return down(n - 1) + 1 if n else sum(i for i in range(3000000))
print(down(50000))
"""
# Its stacks never repeat. It ends once they have been forgotten.
WANDERING = """import glob, random, threading, time
def wander(n):
    if not n:
        return time.sleep(0.003)
    if random.random() < 0.5:
        return wander(n - 1)
    return wander(n - 1)
def rest():
    time.sleep(0.2)
def has_been_forgotten():
    return any("\\nr\\n" in open(path).read() for path in glob.glob("**/python.stacks", recursive=True))
done = threading.Event()
def stand_still():
    done.wait()
threading.Thread(target=stand_still).start()
for turn in range(500):
    if not has_been_forgotten():
        for _ in range(20):
            wander(950)
rest()
done.set()
"""


@functools.lru_cache
def pythons():
    """One for each version that can be read."""
    found = {}
    for program in (sys.executable, *(shutil.which(f"python3.{minor}") for minor in range(11, 15)),
                    *glob.glob(os.path.expanduser("~/.pyenv/versions/3.1[1-4].*/bin/python3"))):
        asked = program and subprocess.run([program, "-Sc", "import sys; print(sys.version_info[1], sys.executable)"],
                                           capture_output=True, text=True).stdout.split()
        if asked and 11 <= int(asked[0]) <= 14:
            found.setdefault(asked[0], asked[1])
    if not found:
        raise unittest.SkipTest("there is no CPython from 3.11 on")
    return list(found.values())


class PythonTest(CommandTest):
    def setUp(self):
        super().setUp()
        skip_unless_perf_records()
        self.write("mixed.py", MIXED)

    def record(self, *words):
        return subprocess.run([*COMMAND, "record", *map(str, words)], cwd=self.scratch, env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)

    def lines(self, *arguments):
        rows = json.loads(self.succeed("report", "--json", "--my-code", "--group-by", "line", *arguments))["functions"]
        return [(row["name"], row["line"]) for row in rows if not row["name"].startswith("[")]

    def test_native_code_is_below_the_function_that_called_it(self):
        for python in pythons():
            with self.subTest(python):
                self.assertIn("read the stacks of 1 Python", self.record(python, "mixed.py", 1).stderr)
                self.assertIn(("counts", 8), self.lines()[:2])
                callers = collections.Counter()
                for stack, weight in self.folded().items():
                    names = [frame.split(":")[2] for frame in stack.split(";") if frame.startswith("py::")]
                    if "(inferred)" not in stack and names:
                        callers["crc32" in stack, names[-1], tuple(names[:-1])] += weight
                in_zlib = sum(weight for key, weight in callers.items() if key[0])
                self.assertGreaterEqual(callers[True, "sums", ("<module>",)], 0.9 * in_zlib)
                self.assertGreater(callers[False, "counts", ("<module>", "größe", "größe.<locals>.<lambda>")],
                                   0.9 * sum(weight for key, weight in callers.items() if key[1] == "counts"))

    def test_a_deep_recursion_ends_as_it_would_anyway(self):
        self.write("deep.py", DEEP)
        for python in pythons():
            done = self.record(python, "deep.py")
            self.assertEqual((done.returncode, done.stdout), (0, f"{sum(range(3000000)) + 50000}\n"), python)

    def test_stacks_are_still_right_once_the_earlier_ones_are_forgotten(self):
        self.write("wandering.py", WANDERING)
        self.record("--waits", pythons()[0], "wandering.py")
        _, found, later = (self.scratch / "perf.data.runtimes/python.stacks").read_text().rpartition("\nr\n")
        self.assertTrue(found)
        self.assertEqual(len({line.split()[1] for line in later.splitlines() if line.startswith("s ")}), 2)
        rests = [stack for stack in self.folded("--event", "off-cpu") if "py::rest" in stack]
        self.assertEqual({tuple(re.findall("py::([^:]*)", stack)) for stack in rests}, {("<module>", "rest")})

    def test_a_python_that_runs_already(self):
        process = self.start(pythons()[-1], "mixed.py", "1000")
        wait_until((self.scratch / "ready").exists, lambda: "Python does not start")
        for options in [], ["--call-graph", "dwarf,2048"]:
            if "may not be read" in self.record("-p", process.pid, "-d", "1", *options).stderr:
                self.skipTest("only an ancestor may trace a process here")
            self.assertIn(("counts", 8), self.lines()[:2])

    def test_a_function_that_has_moved_is_one_row_of_a_diff(self):
        for text in MIXED, "\n\n" + MIXED:
            self.write("mixed.py", UNTIL_FOUND + text)
            self.record(pythons()[0], "mixed.py", 0.4)
        rows = self.succeed("diff", "--stdio", "-g", "none", "--my-code", "perf.data.old", "perf.data").splitlines()
        self.assertEqual(sum("[.] counts" in row for row in rows), 1)

    def test_top_gives_back_the_room_of_the_stacks_that_it_has_read(self):
        self.write("naps.py", "import time\nwhile True:\n    time.sleep(0.002)\n    time.sleep(0.002)\n")
        target = self.start(pythons()[0], self.scratch / "naps.py")
        top = Pty(["top", "-F", 99, "-p", target.pid], {**self.environment, "TMPDIR": str(self.scratch)})
        self.addCleanup(top.close)

        def has_a_hole():
            top.read(0)
            return any(2 * 512 * path.stat().st_blocks < path.stat().st_size
                       for path in self.scratch.glob("cgbrowse-*/python.stacks"))
        wait_until(has_a_hole, lambda: top.output[-2000:], seconds=90)  # a sweep comes every 15 s

    def test_damaged_stacks_are_left_out(self):
        self.record(pythons()[0], self.write("found.py", UNTIL_FOUND + MIXED), 0.3)
        path = self.scratch / "perf.data.runtimes/python.stacks"
        lines = path.read_text().splitlines()
        sample = next(line for line in lines if line.startswith("s")).split()
        damage = ["", "n", "n ffffff 1 1", "s", "i 5", " ".join([*sample[:3], "fffffff", *sample[4:]]), "s " + "f" * 40]
        whole = self.lines()
        self.assertTrue(whole)
        path.write_text("\n".join([*lines, *damage, "s 1 2"]))
        self.assertEqual(self.lines(), whole)


if __name__ == "__main__":
    unittest.main()
