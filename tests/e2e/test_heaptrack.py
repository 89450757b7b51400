"""heaptrack's files as input."""
import collections
import random
import re

from profile_support import ProfileTest
from support import FIXTURES
from terminal import TmuxTest

MEMORY = FIXTURES / "memory"
SESSIONS = MEMORY / "sessions.zst"


def log(sites, calls, version=3):
    """Each site is (function, size), and main calls them all."""
    strings = ["/bin/app", "main", *(name for name, _ in sites)]
    lines = [f"v 10400 {version}", "X ./app", "I 1000 100000"]
    lines += [f"s {len(text):x} {text}" if version > 2 else f"s {text}" for text in strings]
    lines += ["i 1000 1 2", "t 1 0"]
    for number, (_, size) in enumerate(sites):
        lines += [f"i {0x2000 + number:x} 1 {number + 3:x}", f"t {number + 2:x} 1", f"a {size:x} {number + 2:x}"]
    return "\n".join([*lines, *calls, "", "# strings: 1", "# ips: 1", ""])


class RecordedTest(ProfileTest):
    def test_totals_are_those_of_heaptrack_print(self):
        theirs = dict(re.findall(r"(.*): ([\d.]+[MB]?)", (MEMORY / "sessions.txt").read_text()))
        self.assertEqual(f"{self.total(SESSIONS) / 1e6:.2f}M", theirs["peak heap memory consumption"])
        self.assertEqual(f"{self.total('--event', 'leaked', SESSIONS) / 1e6:.2f}M", theirs["total memory leaked"])
        self.assertEqual(f"{self.total('--event', 'suppressed', SESSIONS)}B", theirs["suppressed leaks"])
        self.assertEqual(str(self.total("--event", "allocations", SESSIONS)), theirs["calls to allocation functions"])
        self.assertEqual(self.warnings, "")

    def test_the_leak_is_blamed_and_not_the_buffer_that_is_freed(self):
        self.assertEqual(self.selves(SESSIONS)["write_report()"], 3000000)
        leaks = self.selves("--event", "leaked", "--no-inline", SESSIONS)
        self.assertEqual((leaks["log_in(int)"], leaks.get("write_report()")), (1000 * 4000, None))
        self.assertIn("return malloc(4000);", self.succeed("annotate", "--symbol", "new_session", "--source-map",
                                                           f"/src/fixture={MEMORY}", SESSIONS))

    def test_sizes_and_times(self):
        self.assertIn(4000 * 4000, self.roots("size", "--event", "allocated", SESSIONS).values())
        halves = [self.summary("--event", "allocations", "--time", f"50%/{half}", SESSIONS)["passed"]
                  for half in (1, 2)]
        self.assertEqual((sum(halves), all(halves)), (self.total("--event", "allocations", SESSIONS), True))

    def test_exports_archives_and_sums(self):
        self.assert_survives_exports(SESSIONS, "peak")

    def test_rows_are_not_given_as_numbers_of_samples(self):
        self.assertIn("(see --event): leaked, allocated, allocations, suppressed\n", self.succeed("report", SESSIONS))
        self.assertRegex(self.succeed("doctor", SESSIONS), r"recorded +[\d.]+ MB\n")


class BrowserTest(ProfileTest, TmuxTest):
    def test_the_first_line_gives_the_bytes(self):
        peak = f"{self.total(SESSIONS) / 1e6:.2f} MB"
        self.browse(SESSIONS)
        self.assertIn(peak, self.screen().splitlines()[0])


class WrittenTest(ProfileTest):
    def test_random_calls_against_a_plain_count(self):
        chance = random.Random(1)
        for version in 1, 2, 3:
            sites = [(f"f{number}", chance.randint(1, 999)) for number in range(20)]
            calls, held, peak, allocated = [], collections.Counter(), collections.Counter(), collections.Counter()
            for time in range(3000):
                site = chance.randrange(len(sites))
                name, size = sites[site]
                is_free = held[name] > 0 and chance.random() < 0.55
                calls += [f"c {time:x}", f"{'-' if is_free else '+'} {site:x}"]
                held[name] += -size if is_free else size
                allocated[name] += 0 if is_free else size
                peak = +held if sum(held.values()) > sum(peak.values()) else peak
            path = self.write("heap.txt", log(sites, calls, version))
            for event, expected in ("peak", peak), ("leaked", +held), ("allocated", allocated):
                self.assertEqual(self.selves("--event", event, path), expected)

    def test_a_cut_file_gives_what_is_whole(self):
        text = log([("grow", 16)], ["+ 0", "+ 0", "+ 0"])
        self.assertEqual(self.total(self.write("cut", text[:text.rindex("+ 0") + 2])), 32)
        self.assertIn("cut off", self.warnings)
        self.assertEqual(self.total(self.write("damaged", text.replace("+ 0\n+ 0\n", "+ 0\n- 9\n"))), 16)
        self.assertIn("stopped at line", self.warnings)

    def test_refusals(self):
        self.assert_refused("version 9 of heaptrack's format", log([], [], 9))
        self.assert_refused("raw heaptrack file", "v 10400 3\nx 8 /bin/app\n")
        self.assert_refused(r"more than 2\^63", log([("grow", 2**62)], ["+ 0"] * 2))
