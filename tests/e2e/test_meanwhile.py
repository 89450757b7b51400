"""What the waker of a wait did during it."""
import collections
import random

from scheduler import HARDIRQ, Scheduler
from test_waits import OTHER, PID, THIRD, WaitTest, two_waits

FUNCTIONS = ["main", "lock", "unlock", "sort", "flush", "parse", "nap"]


class MeanwhileTest(WaitTest):
    def setUp(self):
        super().setUp()
        self.machine = Scheduler()
        self.places = self.name_functions(self.machine, FUNCTIONS)

    def open(self, machine):
        return self.generated(machine.recording, self.scratch / "root")

    def stack(self, name):
        return self.places[name], self.places["main"]

    def wait(self, tid, start, end, name, waker=None, **waking):
        self.machine.go_out(tid, start, *self.stack(name))
        if waker:
            self.machine.wake(waker, tid, end - 0.01, *self.stack("unlock"), **waking)
        self.machine.come_in(tid, end)

    def hold_lock(self):
        """OTHER has it from 10 to 60. PID waits for all of that, and THIRD for the last 30."""
        self.machine.come_in(OTHER, 0)
        self.machine.compute(OTHER, 0, 10, *self.stack("parse"))
        self.machine.compute(OTHER, 10, 20, *self.stack("sort"))
        self.wait(OTHER, 20, 50, "flush")
        self.machine.compute(OTHER, 50, 60, *self.stack("sort"))
        self.machine.compute(OTHER, 60, 90, *self.stack("parse"))
        self.wait(PID, 10, 60, "lock", OTHER)
        self.wait(THIRD, 30, 60, "lock", OTHER)
        self.wait(PID, 70, 80, "nap", OTHER, flags=HARDIRQ)

    def meanwhile(self, *options):
        return {leaf: round(time) for leaf, time in self.times(self.machine, "meanwhile", *options).items()}

    def test_each_wait_has_what_its_waker_did_in_its_time(self):
        self.hold_lock()
        self.assertEqual(self.meanwhile("--waiting-in", "lock"), {"sort": 30, "flush": 50})
        self.assertEqual(self.warnings, "")
        self.assertEqual(self.meanwhile("--waiting-in", "lock", "--time", "100.04,100.055"), {"sort": 10, "flush": 20})
        self.assertEqual(self.meanwhile("--waiting-in", "lock", "--state", "running", "--tid", OTHER), {"sort": 30})
        self.assertEqual(self.meanwhile("--waiting-in", "lock", "--cpu", THIRD % 64), {"sort": 10, "flush": 20})

    def test_waits_that_no_thread_ended_are_left_out_and_that_is_said(self):
        self.hold_lock()
        self.assertEqual(self.meanwhile(), {"sort": 30, "flush": 50})
        self.assertRegex(self.warnings, r"\d+% of the waits' time is left out")

    def test_every_output_has_its_name_and_shares_are_of_its_own_total(self):
        self.hold_lock()
        archive = self.scratch / "lock.cgb"
        self.succeed("archive", "-o", archive, *self.open(self.machine))
        options = archive, "--event", "meanwhile", "--waiting-in", "lock"
        self.assertRegex(self.succeed("report", *options), r"(?s)event 'meanwhile'.* 62\.\d+% .*flush")
        self.assertEqual({sample["event"] for sample in self.samples(*options)}, {"meanwhile"})

    def test_it_is_the_sum_over_single_waits(self):
        chance, waits, work = random.Random(7), [], []
        self.machine.come_in(OTHER, 0)
        for time in range(0, 300, 10):
            work.append((time, chance.choice(["sort", "parse", "flush"])))
            if work[-1][1] == "flush":
                self.wait(OTHER, time + 0.001, time + 10, "flush")
            else:
                self.machine.compute(OTHER, time, time + 10, *self.stack(work[-1][1]))
        for tid in PID, THIRD:
            ends = sorted(chance.sample(range(1, 300), 20))
            waits += zip(ends[::2], ends[1::2])
            for start, end in waits[-10:]:
                self.wait(tid, start, end, "lock", OTHER)
        expected = collections.Counter()
        for start, end in waits:
            for time, name in work:
                expected[name] += max(min(end, time + 10) - max(start, time), 0)
        found = self.times(self.machine, "meanwhile", "--waiting-in", "lock")
        for name, time in expected.items():
            self.assertAlmostEqual(found[name], time, delta=time / 20)

    def test_what_it_cannot_do_is_named(self):
        self.hold_lock()
        recording = self.open(self.machine)
        for words, cause in ((["report", "--events", "off-cpu,meanwhile"], "beside other events"),
                             (["report", "--ratio", "off-cpu/meanwhile"], "beside other events"),
                             (["report", "--event", "meanwhile", "--time", "0-0.05", "--vs-rest"], "with the rest"),
                             (["diff", "--event", "meanwhile", recording[0]], "cannot compare meanwhile")):
            with self.subTest(words):
                self.assertIn(cause, self.attempt(*words, *recording).stderr)
        result = self.attempt("report", "--event", "meanwhile", *self.open(two_waits("counted")))
        self.assertIn("meanwhile needs `perf record -e cpu-clock -e sched:sched_switch", result.stderr)
