"""Runs a build's CTest programs and the end-to-end tests, on all cores, and adds up the results."""
import io
import os
import re
import shlex
import subprocess
import sys
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

END_TO_END = Path(__file__).resolve().parents[2] / "tests" / "e2e"
CORES = len(os.sched_getaffinity(0))


def run_ctest(build: Path) -> Counter[str]:
    run = subprocess.run(["ctest", "--output-on-failure", "-j", str(CORES)], cwd=build, stdout=subprocess.PIPE,
                         encoding="utf-8", errors="replace")
    print(run.stdout, flush=True)
    results = re.findall(r"^ *\d+/\d+ Test +#\d+: (.*)$", run.stdout, re.MULTILINE)
    counts = Counter("passed" if " Passed " in line else "skipped" if "*Skipped " in line else "failed"
                     for line in results)
    if not counts["failed"] and (run.returncode or not results):
        print("CTest did not run the unit tests. Is cmocka installed?")
        counts["failed"] = 1
    return counts


def run_module(name: str) -> tuple[Counter[str], str]:
    log = io.StringIO()
    result = unittest.TextTestRunner(log).run(unittest.defaultTestLoader.loadTestsFromName(name))
    # A test fails once, however many of its subtests do.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    failed |= {test.id() for test in result.unexpectedSuccesses}
    skipped = {getattr(test, "test_case", test).id(): reason for test, reason in result.skipped}
    passed = max(result.testsRun - len(failed | set(skipped)), 0)
    notes = "".join(f"    skipped {test}: {reason}\n" for test, reason in skipped.items())
    return Counter(passed=passed, failed=len(failed), skipped=len(skipped)), notes + (log.getvalue() if failed else "")


def summary(counts: Counter[str]) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed"


def main(build: Path) -> int:
    total = run_ctest(build)
    os.environ["CGBROWSE"] = shlex.quote(str(build / "cgbrowse"))
    os.chdir(END_TO_END)
    sys.path.insert(0, str(END_TO_END))
    modules = sorted(path.stem for path in END_TO_END.glob("test_*.py"))
    with ProcessPoolExecutor(CORES) as pool:
        for name, (counts, details) in zip(modules, pool.map(run_module, modules)):
            print(f"{name}: {summary(counts)}\n{details}", end="", flush=True)
            total += counts
    print(f"\n{total['skipped']} skipped\n{summary(total)}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
