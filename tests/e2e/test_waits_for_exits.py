"""An exit wakes whoever waits for it only once perf has stopped following the thread, so it leaves no sample."""
import shutil

from generated import PID
from scheduler import MS, Scheduler, at
from support import symfs
from test_waits import WaitTest, in_kernel

CHILD, STRANGER = PID + 100, PID + 200
JOINS = ["__pthread_clockjoin_ex", "std::thread::join()", "<std::sys::thread::unix::Thread>::join"]
LIBRARY = ["wait4", "sigsuspend", "nanosleep", "__futex_abstimed_wait_common", *JOINS]


class ExitsTest(WaitTest):
    def setUp(self):
        super().setUp()
        self.machine = Scheduler()
        self.addresses = self.name_functions(self.machine, LIBRARY)
        shutil.copytree(symfs(), self.scratch / "root", dirs_exist_ok=True)

    def wait(self, start, end, *functions, **fields):
        self.machine.go_out(PID, start, *(self.addresses[name] for name in functions), "main", **fields)
        self.machine.come_in(PID, end)

    def run_command(self, name, pid, start, end, parent=PID):
        """It is too short for a sample."""
        self.machine.named.add(pid)
        self.machine.recording.fork(pid, parent, time=at(start))
        self.machine.come_in(pid, start + 0.1)
        self.machine.recording.comm(pid, name, time=at(start + 0.2), is_exec=True)
        self.machine.recording.exit(pid, time=at(end))

    def run_thread(self, tid, start, end):
        self.machine.recording.fork(PID, PID, tid, at(start))
        self.machine.recording.comm(PID, f"worker{tid - PID}", tid, at(start + 0.1))
        self.machine.named.add(tid)
        self.machine.come_in(tid, start + 0.2)
        self.machine.exit(tid, end)

    def open(self, machine):
        return self.generated(machine.recording, self.scratch / "root")

    def wakers(self, *options):
        stacks = self.folded(*self.open(self.machine), "--event", "woken-by", "--state", "blocked", *options)
        return {stack: value / MS for stack, value in stacks.items()}

    def test_a_wait_for_a_child_goes_to_the_last_that_exited(self):
        self.wait(0, 10, "wait4")
        self.run_command("true", CHILD, 1, 2)
        self.run_command("cc1", CHILD + 1, 3, 8)
        self.run_command("as", CHILD + 2, 4, 8.5, parent=STRANGER)
        self.run_thread(PID + 1, 5, 9)
        self.wait(10, 40, "sigsuspend")
        self.run_command("ld", CHILD + 3, 11, 39)
        self.assertEqual(self.wakers(), {"cc1;[exit of a child]": 10, "ld;[exit of a child]": 30})

    def test_a_join_goes_to_a_thread_of_its_own_process(self):
        for turn, join in enumerate(JOINS):
            self.wait(10 * turn, 10 * turn + 10, "__futex_abstimed_wait_common", join)
            self.run_thread(PID + 1 + turn, 10 * turn + 1, 10 * turn + 8)
            self.run_command("true", CHILD + turn, 10 * turn + 2, 10 * turn + 9)
        self.assertEqual(self.wakers(), {f"worker{number};[exit of a thread]": 10 for number in (1, 2, 3)})

    def test_the_kernels_frames_tell_where_the_c_library_has_no_names(self):
        options = self.with_kernel(self.machine)
        self.wait(0, 10, kernel=in_kernel("__schedule", "schedule", "kernel_wait4"))
        self.run_command("true", CHILD, 1, 9)
        self.assertEqual(self.wakers(*options), {"true;[exit of a child]": 10})

    def test_an_exit_is_not_blamed_for_any_other_wait(self):
        self.wait(0, 10, "nanosleep")
        self.wait(10, 20, "__futex_abstimed_wait_common")
        self.run_command("true", CHILD, 1, 9.9)
        self.run_thread(PID + 1, 11, 19.9)
        self.wait(20, 30, "wait4")
        self.wait(30, 40, "wait4")
        self.run_command("true", CHILD + 1, 31, 39, parent=STRANGER)
        self.assertEqual(self.wakers(), {"[interrupt or outside];[interrupt or outside]": 40})

    def test_a_sampled_waking_comes_before_any_inference(self):
        self.wait(0, 10, "wait4")
        self.run_command("true", CHILD, 1, 9)
        self.run_thread(PID + 1, 1, 8.5)
        self.machine.wake(PID + 1, PID, 8, "raise_signal")
        self.assertEqual(self.wakers(), {"worker1;raise_signal": 10})

    def test_a_command_without_samples_runs_under_its_own_name(self):
        self.wait(0, 10, "wait4")
        self.run_command("true", CHILD, 1, 1.6)
        self.assertEqual(self.folded(*self.open(self.machine), "--event", "wall-time", "--tid", CHILD),
                         {"scenes;[new thread]": 0.1 * MS, "true;[running, not sampled]": 0.5 * MS})
