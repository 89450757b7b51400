"""Runs a build's CTest programs and the end-to-end tests, on all cores, and adds up the results."""
import argparse
import io
import os
import re
import shlex
import subprocess
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

END_TO_END = Path(__file__).resolve().parents[2] / "tests" / "e2e"
CORES = len(os.sched_getaffinity(0))
NO_UNIT_TESTS = "CTest did not run the unit tests. Is cmocka installed? docs/internals/checks.md says where it is.\n"


def run_ctest(build: Path, left_out: str) -> tuple[Counter[str], str]:
    run = subprocess.run(["ctest", "--output-on-failure", "-j", str(CORES), "-E", left_out], cwd=build,
                         stdout=subprocess.PIPE, encoding="utf-8", errors="replace")
    results = re.findall(r"^ *\d+/\d+ Test +#\d+: (.*)$", run.stdout, re.MULTILINE)
    counts = Counter("passed" if " Passed " in line else "skipped" if "*Skipped " in line else "failed"
                     for line in results)
    if not counts["failed"] and (run.returncode or not results):
        return Counter(failed=1), run.stdout + NO_UNIT_TESTS
    return counts, run.stdout + "\n"


def tests_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from tests_in(test) if isinstance(test, unittest.TestSuite) else [test]


def run_module(name: str, left_out: str) -> tuple[Counter[str], str]:
    log = io.StringIO()
    tests = tests_in(unittest.defaultTestLoader.loadTestsFromName(name))
    chosen = unittest.TestSuite(test for test in tests if not re.search(left_out, test.id()))
    result = unittest.TextTestRunner(log).run(chosen)
    # A test fails once, however many of its subtests do.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    failed |= {test.id() for test in result.unexpectedSuccesses}
    skipped = {getattr(test, "test_case", test).id(): reason for test, reason in result.skipped}
    passed = max(result.testsRun - len(failed | set(skipped)), 0)
    notes = "".join(f"    skipped {test}: {reason}\n" for test, reason in skipped.items())
    return Counter(passed=passed, failed=len(failed), skipped=len(skipped)), notes + (log.getvalue() if failed else "")


def summary(counts: Counter[str]) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--modules", nargs="+", default=["test_*"], metavar="GLOB", help="the end-to-end tests to run")
    parser.add_argument("--leave-out", default="^$", metavar="PATTERN", help="tests of either kind not to run")
    options = parser.parse_args()
    build = options.build.resolve()
    os.environ["CGBROWSE"] = shlex.quote(str(build / "cgbrowse"))
    os.chdir(END_TO_END)
    sys.path.insert(0, str(END_TO_END))
    jobs = {"CTest": partial(run_ctest, build)}
    for name in sorted(path.stem for glob in options.modules for path in END_TO_END.glob(f"{glob}.py")):
        jobs[name] = partial(run_module, name)
    total: Counter[str] = Counter()
    # One process more than there are cores, as the tests of the browser mostly wait.
    with ProcessPoolExecutor(CORES + 1) as pool:
        for name, outcome in [(name, pool.submit(job, options.leave_out)) for name, job in jobs.items()]:
            counts, details = outcome.result()
            print(f"{name}: {summary(counts)}\n{details}", end="", flush=True)
            total += counts
    print(f"\n{total['skipped']} skipped\n{summary(total)}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
