"""The stacks of a hung process, with the real perf."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from recording_support import skip_unless_perf_records
from support import names, tool
from terminal import TmuxTest, wait_until

HUNG = r"""
#include <alloca.h>
#include <pthread.h>
#include <unistd.h>
#define APART __attribute__((noinline))
pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both;
int ends[2];
volatile int sink;
#define TAKE(x, y) pthread_mutex_lock(x), pthread_barrier_wait(&both), pthread_mutex_lock(y), sink++
APART void take_ab(void) { TAKE(&a, &b); }
APART void take_ba(void) { TAKE(&b, &a); }
APART void reads(int size) { sink += read(ends[0], alloca(size), size); }
APART void *first(void *none) { take_ab(); return sink++, none; }
APART void *second(void *none) { take_ba(); return sink++, none; }
APART void *third(void *none) { reads(sink + 100); return sink++, none; }
int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&both, 0, 2);
    return pipe(ends) || pthread_create(&thread, 0, first, 0) || pthread_create(&thread, 0, second, 0) ||
           pthread_create(&thread, 0, third, 0) || pthread_join(thread, 0);
}
"""
FORKING = r"""
#include <unistd.h>
int main(void)
{
    for (int children = 0; children < 200 && fork(); children++)
        usleep(20000);
    for (;;)
        usleep(100000);
}
"""
OWN = {"main", "first", "second", "third", "take_ab", "take_ba", "reads"}
TRUE_STACKS = [["main"], ["reads", "third"], ["take_ab", "first"], ["take_ba", "second"]]


class StuckTest(TmuxTest):
    def setUp(self):
        super().setUp()
        skip_unless_perf_records()
        if os.geteuid() or not shutil.which("gcc"):
            self.skipTest("needs root and gcc")

    def hang(self, *options):
        tool("gcc", "-g", *options, "-pthread", "-o", self.scratch / "hung", self.write("hung.c", HUNG))
        self.process = subprocess.Popen(self.scratch / "hung")
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.await_state("S")

    def facts(self):
        """Each thread's state and its numbers of switches."""
        return [re.findall(r"(?:State|ctxt_switches):\s+(\w+)", status.read_text())
                for status in sorted(Path(f"/proc/{self.process.pid}/task").glob("*/status"))]

    def await_state(self, state):
        def is_reached():
            before = self.facts()
            return [facts[0] for facts in before] == [state] * 4 and before == self.facts()
        wait_until(is_reached, self.facts)

    def recorded_waits(self, *options):
        self.succeed("record", "--waits", "-p", self.process.pid, "-d", "0.5", *options)
        return self.samples("--event", "off-cpu")

    def assert_true_stacks(self, waits):
        self.assertEqual(sorted([name for name in names(wait) if name in OWN] for wait in waits), TRUE_STACKS)

    def test_children_that_are_born_while_perf_starts_have_names(self):
        tool("gcc", "-g", "-o", self.scratch / "forking", self.write("forking.c", FORKING))
        self.process = self.start(self.scratch / "forking", start_new_session=True)
        self.addCleanup(os.killpg, self.process.pid, signal.SIGKILL)
        ends = {wait["end"] for wait in self.recorded_waits()}
        self.assertIn("complete", ends)
        self.assertNotIn("no-mapping", ends)

    def test_every_thread_has_its_stack_and_none_is_woken(self):
        for options in ["-O0"], ["-O2"], ["-O2", "-fno-omit-frame-pointer"]:
            with self.subTest(options):
                self.hang(*options)
                before = self.facts()
                self.assert_true_stacks(self.recorded_waits())
                self.assertEqual(self.facts(), before)
                self.process.kill()
                self.process.wait()

    def test_what_needs_a_missing_register_is_marked_until_ptrace_gives_it(self):
        self.hang("-O0")
        frames = [frame for wait in self.recorded_waits() for frame in wait["frames"]]
        marks = {frame["symbol"]: "inferred" in frame for frame in frames}
        self.assertEqual((marks["reads"], marks["third"]), (False, True))
        last_waits = {wait["tid"]: wait for wait in self.recorded_waits("--ptrace")}.values()
        self.assert_true_stacks(last_waits)
        self.assertEqual([frame for wait in last_waits for frame in wait["frames"] if "inferred" in frame], [])
        self.await_state("S")

    def test_a_stopped_process_stays_stopped_and_its_archive_has_the_stacks(self):
        self.hang("-O2")
        self.process.send_signal(signal.SIGSTOP)
        self.await_state("T")
        self.recorded_waits()
        self.await_state("T")
        self.succeed("archive", "-o", "hung.cgb")
        self.assert_true_stacks(self.samples("--event", "off-cpu", "hung.cgb"))
        self.assertIn("--event wall-time shows where", self.attempt("report").stderr)

    def test_top_opens_on_the_waits(self):
        self.hang("-O2")
        self.browse("top", "--waits", "-p", self.process.pid)
        for text in "wall-time", "+ take_ab", "+ take_ba", "+ reads":
            self.expect(text)
