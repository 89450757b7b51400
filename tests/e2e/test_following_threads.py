"""Threads at the ends of a recording, under reused ids and in namespaces, and what `--no-idle` makes of them."""
import json
import shlex
import subprocess

from generated import KERNEL_TEXT, PID, add_stack, locate, running_program
from perf_writer import Context, Kind
from recording_support import MockPerfTest, skip_unless_perf_records
from scheduler import MS, SLEEPING, Scheduler, at
from support import symfs
from terminal import TmuxTest
from test_streams import StreamTest
from test_waits import OTHER, THIRD, WaitTest, two_waits

BEFORE = "[waiting since before the recording]"


class EndsTest(WaitTest):
    def test_a_process_that_never_ran_has_waited_throughout(self):
        machine = Scheduler()
        machine.attach([PID, OTHER], 0, 3000)
        machine.recording.comm(PID, "unrecorded", tid=THIRD, time=0)
        self.assertEqual(self.times(machine, "wall-time"), {BEFORE: 6000})
        self.assertRegex(self.succeed("doctor", *self.open(machine)), r"duration +3.000 s")

    def test_seconds_count_from_the_first_sample_for_every_event(self):
        machine = Scheduler()
        machine.attach([PID], 0, 3000)
        machine.come_in(PID, 2000)
        machine.sample(machine.clock, PID, 2000, ["spin", "main"])
        machine.go_out(PID, 2100, "play", "main")
        self.assertEqual(self.times(machine, "wall-time", "--time", "0.5-"), {"play": 500})
        self.assertEqual(self.times(machine, "off-cpu", "--time=-0.05"), {BEFORE: 2000})

    def test_on_some_cpus_a_thread_without_records_may_have_run(self):
        machine = two_waits()
        machine.attach([PID, OTHER], 0, 100)
        machine.recording.made_by("perf", "record", "-C0")
        machine.exit(THIRD, 90)
        self.assertEqual(self.times(machine, "wall-time"), {"library_spin": 20, "spin": 30, "play": 50})

    def test_a_child_that_perf_does_not_follow_has_no_time(self):
        machine = two_waits()
        machine.attach([PID], 0, 100)
        machine.fork(OTHER, 5, "child")
        self.assertEqual(self.times(machine, "wall-time"), {"library_spin": 20, "spin": 30, "play": 50})

    def test_a_thread_that_did_not_live_at_the_start_has_not_waited_since_then(self):
        sleeper, ended_early, born_late = 601, 602, 603
        machine = Scheduler()
        machine.attach([PID, sleeper, ended_early], 0, 100)
        machine.go_out(PID, 0, "main")
        machine.come_in(born_late, 98)
        machine.go_out(born_late, 98, "spin")
        machine.recording.living_threads(PID, sleeper)
        self.assertEqual(self.times(machine, "off-cpu"),
                         {"main": 100, "[waiting since before the recording]": 100, "spin": 2})

    def test_a_span_by_another_clock_is_not_believed(self):
        machine = two_waits()
        machine.go_out(OTHER, 0, "main")
        machine.recording.span(at(-50000), at(-40000))
        self.assertEqual(self.times(machine, "off-cpu", "--tid", OTHER), {"main": 100})

    def test_any_later_record_proves_that_a_wait_went_on(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin")
        machine.recording.comm(OTHER, "other", time=at(70))
        self.assertEqual(self.times(machine, "off-cpu"), {"spin": 70})

    def test_a_loss_is_dated_by_the_buffer_of_its_cpu_whichever_thread_wrote(self):
        machine = Scheduler("counted")
        machine.recording.add(Kind.ATTR, machine.recording.attr(machine.clock) + machine.recording.words(7, 8))
        machine.go_out(PID, 0, "main")
        machine.go_out(OTHER, 1, "spin")
        machine.come_in(OTHER, 50)
        machine.compute(OTHER, 50, 60, "play")
        machine.recording.add(Kind.LOST, machine.recording.words(8, 5) + machine.recording.pack(
            "iiQIIQ", PID, PID, at(70), 0, 0, 8))
        machine.come_in(PID, 70)
        self.assertEqual(self.times(machine, "off-cpu"), {"spin": 49, "main": 59.5, "[lost records]": 10.5})


class RecordTest(MockPerfTest):
    def test_a_finished_file_gets_its_span_and_keeps_its_features(self):
        self.write("whole", two_waits().recording.as_file())
        self.mock(lingers=True)
        self.succeed("record", "-d", "0.1", "--", "true")
        self.assertIn(b"cgb.span", (self.scratch / "perf.data").read_bytes())
        self.assertIn("example", self.succeed("doctor", "perf.data", "--symfs", symfs()))
        self.assertNotIn("damaged", self.warnings)


class RealPerfTest(WaitTest):
    def test_a_sleeper_is_seen_for_the_whole_duration_and_perf_reads_the_file(self):
        skip_unless_perf_records()
        sleeper = subprocess.Popen(["sleep", "100"])
        self.addCleanup(sleeper.wait)
        self.addCleanup(sleeper.kill)
        result = self.attempt("record", "--waits", "-p", sleeper.pid, "-d", "0.5")
        if result.status or "waits have no stacks" in result.stderr:
            self.skipTest("switches cannot be sampled here")
        self.assertGreater(sum(self.folded("perf.data", "--event", "wall-time").values()), 0)
        perf = subprocess.run(["perf", "script", "-i", self.scratch / "perf.data"], capture_output=True)
        self.assertEqual((perf.returncode, perf.stderr), (0, b""))


class CommandLineTest(WaitTest):
    def test_options_end_where_the_workload_begins(self):
        for words, is_perfs in [("./make -C src", False), ("-g -- -C", False), ("-o -C ./x", False),
                                ("--output -C ./x", False), ("-eC ./x", False), ("-z ./x -C0", False),
                                ("--switch-output ./x --cpu=0", False), ("-C 0 ./x", True), ("-gC0", True),
                                ("-F 99 --call-graph fp --cpu 0", True), ("--filter 'a > 1' -C0", True),
                                ("--call dwarf -C0", True)]:
            machine = two_waits()
            machine.recording.made_by("/usr/bin/perf", "record", *shlex.split(words))
            self.times(machine, "off-cpu")
            self.assertEqual("only some CPUs" in self.warnings, is_perfs, words)

    def test_the_list_of_threads_tells_whether_all_were_recorded(self):
        for words, tid, status in [(["./nap", "-a"], None, 2), (["-a"], PID, 2), ([], -1, 0), (["-ga"], None, 0)]:
            machine = Scheduler()
            machine.recording.made_by("perf", "record", *words)
            if tid:
                machine.recording.thread_map(tid)
            for time in (0, 10, 20):
                machine.sample(machine.switch, PID, time, ["spin"], {"prev_state": SLEEPING})
            self.assertEqual(self.attempt("report", *self.open(machine), "--event", "off-cpu").status, status, words)


class ReusedIdTest(WaitTest, TmuxTest):
    def setUp(self):
        super().setUp()
        self.machine = machine = Scheduler()
        for start, name, place in [(0, "alpha", "spin"), (10, "beta", "play"), (20, "beta", "main")]:
            machine.fork(500, start, name, pid=500)
            machine.compute(500, start + 1, start + 3, place)
            machine.fork(600 + start, start + 4, f"child{start}", pid=600 + start, parent=500)
            machine.compute(600 + start, start + 5, start + 6, place)
            machine.exit(500, start + 9)

    def test_each_use_is_split_off_and_can_be_chosen(self):
        for split in ("process", "thread"):
            self.assertEqual(self.folded(*self.open(self.machine), "--split-by", split, "--pid", 500),
                             {"alpha 500;spin": 2 * MS, "beta 500;play": 2 * MS, "beta 500#3;main": 2 * MS})
        self.assertEqual(self.folded(*self.open(self.machine), "--tid", "500#2"), {"beta;play": 2 * MS})

    def test_each_child_is_below_its_own_parent(self):
        self.browse(*self.open(self.machine), "--event", "cpu-clock", size=(160, 24))
        self.press("4")
        self.expect("all threads")
        self.expect("6 threads")
        self.assertRegex(self.screen(), r"(?s)pid 500#1.*child0.*pid 500#2.*child10.*pid 500#3.*child20")


class NamespaceTest(WaitTest):
    def test_threads_that_are_only_woken_get_their_own_wakers(self):
        machine, wakers = Scheduler("mixed", namespace=5000), {OTHER: "main", THIRD: "play", THIRD + 1: "spin"}
        machine.come_in(PID, 0)
        for turn in range(0, 100, 10):
            for number, (tid, place) in enumerate(wakers.items()):
                machine.go_out(tid, turn + 1, "handle_signal")
                machine.wake(PID, tid, turn + 9 + number / 100, place)
                machine.come_in(tid, turn + 9.5 - number / 100)
        for tid, place in wakers.items():
            waits = [wait for wait in self.samples(*self.open(machine), "--event", "woken-by")
                     if wait["waiter"] == tid]
            self.assertEqual([wait["frames"][0]["symbol"] for wait in waits], [place] * 10)

    def test_the_waking_of_a_stranger_ends_no_wait(self):
        machine = Scheduler("mixed", namespace=5000)
        machine.come_in(PID, 0)
        machine.go_out(OTHER, 0, "spin")
        machine.wake(PID, 31, 40, "play")
        machine.come_in(OTHER, 100)
        self.assertEqual(self.times(machine, "woken-by"), {"[interrupt or outside]": 100})


class IdleTest(WaitTest, TmuxTest):
    def hanging(self, *stack):
        """Two threads hang on that stack, leaf first, beside a pool of three."""
        machine = Scheduler()
        places = self.name_functions(machine, [*stack, "pthread_cond_wait", "take_job"])
        for tid in range(OTHER, OTHER + 5):
            names = stack if tid < OTHER + 2 else ["pthread_cond_wait", "take_job"]
            machine.go_out(tid, 0, *(places[name] for name in names))
        machine.come_in(PID, 0)
        machine.exit(PID, 100)
        return [*self.generated(machine.recording, self.scratch / "root"), "--event", "off-cpu", "--no-idle"]

    def test_threads_that_hang_on_a_lock_stay(self):
        for lock in (["__lll_lock_wait", "pthread_mutex_lock"], ["pthread_rwlock_wrlock"],
                     ["syscall", "std::sys::sync::mutex::futex::Mutex::lock_contended"],
                     ["PlatformEvent::park", "ObjectMonitor::EnterI"], ["Unsafe_Park", "Interpreter"],
                     ["Unsafe_Park", "java.util.concurrent.locks.ReentrantLock.lock"],
                     ["PyThread_acquire_lock_timed"], ["PyThread_acquire_lock_timed", "py::transfer:a.py"]):
            self.assertEqual(sum(self.folded(*self.hanging(*lock, "transfer")).values()), 200 * MS, lock)

    def test_queues_that_are_built_on_locks_go(self):
        for wait in (["PyThread_acquire_lock_timed", "py::Condition.wait:threading.py"],
                     ["Unsafe_Park", "java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject.await"]):
            self.assertEqual(self.folded(*self.hanging(*wait, "serve")), {}, wait)

    def working_before_its_only_wait(self):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.come_in(OTHER, 0)
        machine.compute(OTHER, 0, 50, "spin")
        machine.go_out(OTHER, 50, "play")
        machine.exit(PID, 100)
        return machine

    def test_a_thread_that_works_before_its_only_wait_stays(self):
        machine = self.working_before_its_only_wait()
        self.assertEqual(self.times(machine, "off-cpu", "--no-idle"), {"play": 50})

    def passing_alone_and_together(self, machine, *options):
        """Milliseconds: in the run, in each half of its sum with itself, and on each side of its diff with itself."""
        path, *files = self.open(machine)
        options = ["--json", *files, "--event", "off-cpu", *options]
        alone, twice = (json.loads(self.succeed("report", *[path] * count, *options))["passed"] for count in (1, 2))
        whole = json.loads(self.succeed("diff", path, path, *options))["whole"]
        return [weight / MS for weight in (alone, twice / 2, whole["old"], whole["new"])]

    def test_a_thread_is_in_no_pool_with_its_twin_in_another_run(self):
        machine = Scheduler()
        for start in range(0, 100, 10):
            machine.go_out(PID, start, "play")
            machine.come_in(PID, start + 10)
        self.assertEqual(self.passing_alone_and_together(machine, "--no-idle"), [100] * 4)

    def test_a_diff_knows_that_a_thread_worked_before_its_only_wait(self):
        machine = self.working_before_its_only_wait()
        self.assertEqual(self.passing_alone_and_together(machine, "--no-idle"), [50] * 4)

    def test_the_times_of_a_diff_count_from_the_first_sample_of_any_event(self):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.compute(PID, 0, 30, "spin")
        machine.go_out(PID, 30, "play")
        machine.come_in(PID, 100)
        alone, *together = self.passing_alone_and_together(machine, "--time", "0-0.05")
        self.assertAlmostEqual(alone, 20, delta=1)
        self.assertEqual(together, [alone] * 3)

    def test_a_slice_of_a_diff_is_of_the_whole_recording_whatever_the_event(self):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.compute(PID, 0, 30, "spin")
        machine.go_out(PID, 30, "play")
        machine.come_in(PID, 100)
        alone, *together = self.passing_alone_and_together(machine, "--event", "latency", "--time", "0%-50%")
        self.assertEqual((alone, together), (30, [30] * 3))

    def test_the_thread_that_attaching_starts_in_a_jvm_goes_though_it_has_worked(self):
        machine = Scheduler()
        places = self.name_functions(machine, ["LinuxAttachListener::dequeue", "write_map"])
        machine.come_in(OTHER, 0)
        machine.compute(OTHER, 0, 50, places["write_map"])
        machine.go_out(OTHER, 50, places["LinuxAttachListener::dequeue"])
        machine.come_in(PID, 0)
        machine.exit(PID, 100)
        options = [*self.generated(machine.recording, self.scratch / "root"), "--event", "off-cpu"]
        self.assertEqual(sum(self.folded(*options).values()), 50 * MS)
        self.assertEqual(self.folded(*options, "--no-idle"), {})

    def test_a_thread_does_not_run_more_because_its_sleeps_are_hidden(self):
        machine = Scheduler()
        places = self.name_functions(machine, ["WatcherThread::sleep", "tick"])
        machine.come_in(PID, 0)
        machine.come_in(OTHER, 0)
        machine.compute(PID, 0, 100, places["tick"])
        machine.compute(OTHER, 0, 20, places["tick"])
        machine.go_out(OTHER, 20, places["WatcherThread::sleep"])
        machine.exit(PID, 100)
        self.browse(*self.generated(machine.recording, self.scratch / "root"), "--event", "wall-time", "--no-idle",
                    "--view", "threads")
        self.expect("Run%")
        self.assertRegex(self.screen(), rf"\n. 20\.0 .* {OTHER} ")

    def test_what_is_hidden_is_named(self):
        options = self.hanging("pthread_join", "await_end")
        self.assertIn("# Hidden as idle: 3 threads in take_job, 2 in await_end", self.succeed("report", *options))
        self.assertEqual(json.loads(self.succeed("report", "--json", *options))["hidden_as_idle"],
                         [{"name": "take_job", "threads": 3}, {"name": "await_end", "threads": 2}])
        self.browse(*options[:-1])
        self.press("_")
        self.expect("hidden as idle: 3 threads in take_job, 2 in await_end")


class SavedWakersTest(WaitTest, TmuxTest):
    def test_the_saved_command_keeps_the_waits_of_the_screen(self):
        machine = Scheduler()
        for start, end, stack in [(0, 50, ["spin", "main"]), (50, 80, ["play", "spin", "main"])]:
            machine.go_out(PID, start, *stack)
            machine.wake(OTHER, PID, end - 1, "raise_signal")
            machine.come_in(PID, end)
        self.browse(*self.open(machine), "--event", "off-cpu")
        for number, (keys, time, has_ids) in enumerate([(["W"], 50, True), (["W", "Down", "W"], 30, False)]):
            self.press(*keys)
            self.expect(f"{time}.0 ms of")
            self.press("P")
            self.expect(f"saved as cgbrowse.{number}.txt")
            words = shlex.split((self.scratch / f"cgbrowse.{number}.txt").read_text().splitlines()[0])[1:]
            self.assertEqual(sum(self.folded(*words).values()), time * MS)
            self.assertEqual("--wait-ids" in words, has_ids)


class WindowTest(StreamTest):
    def test_each_thread_fills_the_window_whenever_it_last_ran(self):
        machine = Scheduler()
        machine.attach([PID, OTHER, THIRD], 0, 5000)
        machine.go_out(OTHER, 1, "spin")
        machine.come_in(PID, 4999)
        machine.compute(PID, 4999, 5000, "play")
        self.watch(machine.recording, "--window", 2, "--event", "wall-time")
        self.expect("wall-time  6.00 s")


class DeferredChainTest(StreamTest):
    def in_kernel(self, recording, cookie):
        chain = [Context.KERNEL, KERNEL_TEXT, Context.USER_DEFERRED, cookie]
        recording.sample(PID, KERNEL_TEXT, kernel=True, chain=chain)

    def test_a_stack_whose_user_part_never_came_is_truncated(self):
        recording = running_program()
        self.in_kernel(recording, 11)
        self.succeed("archive", *self.generated(recording), "-o", "a.cgb")
        for arguments in (self.generated(recording), ["a.cgb"]):
            self.assertEqual([sample["end"] for sample in self.samples(*arguments)], ["deferred"])
            self.assertIn("lack their deferred user part", self.attempt("doctor", *arguments).stdout)

    def test_a_window_joins_a_user_part_that_comes_late(self):
        recording = running_program()
        for cookie in (10, 11, 11):
            self.in_kernel(recording, cookie)
        self.watch(recording, "--window", 60)
        self.expect("3 samples")
        recording.deferred_chain(PID, 11, [locate(recording, place) for place in ("library_spin", "main")])
        add_stack(recording, "spin")
        self.send()
        self.expect("4 samples")
        self.press("Z")
        self.expect("saved as")
        self.assertEqual(self.samples("cgbrowse.0.cgb"), self.samples(*self.generated(recording)))
        self.assertEqual([len(stack) for stack in self.stacks("cgbrowse.0.cgb")], [1, 3, 3, 1])
