"""Waits that go on from one slice of `perf record --switch-output` into the next."""
import itertools

from generated import PID
from scheduler import MS, Scheduler
from support import CommandTest, symfs

SLEEPER = PID + 1
EARLIER = "[waiting since before the recording]"


def empty_slice():
    machine = Scheduler()
    machine.clock.records_switches = True
    machine.recording.made_by("perf", "record", "--switch-output=1s", "./scenes")
    return machine


def busy_slice(start):
    """For 100 ms one thread computes."""
    machine = empty_slice()
    if not start:
        machine.come_in(PID, 0)
    machine.compute(PID, start, start + 100, "library_spin", "main")
    return machine


def long_sleep():
    """The other thread is blocked from 10 ms to 260."""
    first, second, third = map(busy_slice, (0, 100, 200))
    first.come_in(SLEEPER, 0)
    first.go_out(SLEEPER, 10, "spin", "main")
    third.wake(PID, SLEEPER, 259, "play", "main")
    third.come_in(SLEEPER, 260)
    third.exit(SLEEPER, 261)
    return first, second, third


class SlicedWaitTest(CommandTest):
    def files(self, machines):
        return [self.write(f"perf.data.{i}", machine.recording.as_file()) for i, machine in enumerate(machines)]

    def times(self, files, event="off-cpu"):
        folded = self.folded(*files, "--symfs", symfs(), "--event", event)
        return {stack.split(";")[-1]: round(value / MS, 3) for stack, value in folded.items() if value > 2}

    def test_a_wait_keeps_its_stack_and_finds_its_waker_in_any_order(self):
        for files in itertools.permutations(self.files(long_sleep())):
            self.assertEqual(self.times(files), {"spin": 250})
            self.assertEqual(self.times(files, "woken-by"), {"play": 250})

    def test_archives_of_slices_give_the_same(self):
        first, second, third = self.files(long_sleep())
        self.succeed("archive", first, second, "--symfs", symfs(), "-o", "two.cgb")
        self.assertEqual(self.times(["two.cgb"]), {"spin": 189.5})
        self.assertEqual(self.times(["two.cgb", third]), {"spin": 250})
        self.succeed("archive", first, "--symfs", symfs(), "-o", "one.cgb")
        self.assertEqual(self.times(["one.cgb", second, third]), {"spin": 250})

    def test_nothing_is_assumed_about_a_slice_that_is_not_given(self):
        first, _, third = self.files(long_sleep())
        self.assertEqual(self.times([first, third]), {"spin": 89.5, EARLIER: 59.5})
        self.assertIn("a slice may be missing", self.attempt("report", first, third, "--event", "off-cpu").stderr)

    def test_nor_about_one_that_lost_records(self):
        machines = long_sleep()
        machines[1].lose_records(150)
        self.assertEqual(self.times(self.files(machines)), {"spin": 89.5, EARLIER: 59.5})

    def test_a_wait_from_the_last_record_of_a_slice_to_the_first_of_the_next(self):
        first, second = busy_slice(0), busy_slice(130)
        first.go_out(PID, 100, "spin", "main")
        second.come_in(PID, 130)
        self.assertEqual(self.times(self.files([first, second])), {"spin": 30})

    def test_a_thread_that_came_in_at_the_very_end_does_not_wait_on(self):
        first, second = busy_slice(0), busy_slice(100)
        first.come_in(SLEEPER, 0)
        first.go_out(SLEEPER, 10, "spin", "main")
        first.come_in(SLEEPER, 99.75)
        second.compute(SLEEPER, 100, 110, "play", "main")
        self.assertEqual(self.times(self.files([first, second])), {"spin": 89.75})

    def test_nor_does_one_that_ended_while_all_others_slept(self):
        first, second = busy_slice(0), empty_slice()
        first.go_out(PID, 100, "spin", "main")
        first.come_in(PID, 105)
        first.exit(PID, 105.1)
        second.compute(SLEEPER, 110, 210, "play", "main")
        self.assertEqual(self.times(self.files([first, second])), {"spin": 5})
