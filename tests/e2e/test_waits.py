"""off-cpu, wall-time, woken-by and latency."""
import collections
import itertools
import json
import random

from generated import KERNEL_TEXT, PID, UNMAPPED, add_stack, map_kernel, running_program
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Event, Kind, Misc, Source
from scheduler import HARDIRQ, MS, OUT, PREEMPTED, PREEMPTED_STATE, SOFTIRQ, SWITCH, Scheduler, at
from support import FIXTURES, CommandTest

OTHER, THIRD = PID + 1, PID + 2
COMMAND_LINE = 11
FORMS = ("counted", "traced", "cpu-wide", "alone")
KERNEL = ["__schedule", "schedule", "io_schedule", "kthread", "try_to_wake_up", "hrtimer_wakeup", "bio_endio",
          "process_backlog", "net_rx_action", "__local_bh_enable_ip", "ip_finish_output2", "irq_exit_rcu",
          "kernel_wait4"]


def in_kernel(*functions):
    return [KERNEL_TEXT + 0x100 * (1 + KERNEL.index(function)) + 2 for function in functions]


def two_waits(form="traced", **options):
    """Runs for 10 ms, is blocked for 30, runs for 10 and is preempted for 50."""
    machine = Scheduler(form, **options)
    machine.come_in(PID, 0)
    machine.compute(PID, 0, 10, "library_spin", "main")
    machine.go_out(PID, 10, "spin", "main")
    machine.come_in(PID, 40)
    machine.compute(PID, 40, 50, "library_spin", "main")
    machine.go_out(PID, 50, "play", "main", preempted=True)
    machine.come_in(PID, 100)
    machine.exit(PID, 100 + 1 / MS)
    return machine


class WaitTest(CommandTest):
    def times(self, machine, event, *options):
        """Milliseconds by leaf."""
        times = collections.Counter()
        for stack, value in self.folded(*self.open(machine), "--event", event, *options).items():
            times[stack.split(";")[-1]] += value
        return {leaf: round(value / MS, 3) for leaf, value in times.items()}

    def open(self, machine):
        return self.generated(machine.recording)

    def with_kernel(self, machine):
        map_kernel(machine.recording, size=0x2000)
        symbols = enumerate(["_text", *KERNEL, "_etext"])
        path = self.write("kallsyms", "".join(f"{KERNEL_TEXT + 0x100 * i:016x} T {name}\n" for i, name in symbols))
        return ["--kallsyms", path]

    def name_functions(self, machine, names):
        """An address in each, which a JIT map under the folder `root` names."""
        starts = {name: UNMAPPED + 0x10 * i for i, name in enumerate(names)}
        self.write(f"root/tmp/perf-{PID}.map", "".join(f"{start:x} 10 {name}\n" for name, start in starts.items()))
        machine.recording.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon")
        return {name: start + 2 for name, start in starts.items()}


class WallTimeTest(WaitTest):
    def test_every_form_in_each_byte_order(self):
        for form in FORMS:
            for order in (LITTLE_ENDIAN, BIG_ENDIAN):
                with self.subTest(form=form, order=order):
                    machine = two_waits(form, order=order)
                    self.assertEqual(self.times(machine, "off-cpu"), {"spin": 30, "play": 50})
                    self.assertEqual(self.times(machine, "wall-time"), {"library_spin": 20, "spin": 30, "play": 50})
                    self.assertEqual(self.times(machine, "wall-time", "--state", "preempted"), {"play": 50})

    def test_states_are_a_list_and_a_split(self):
        machine = two_waits()
        self.assertEqual(self.times(machine, "wall-time", "--state", "running, blocked"),
                         {"library_spin": 20, "spin": 30})
        self.assertEqual(self.folded(*self.open(machine), "--event", "off-cpu", "--split-by", "state"),
                         {"blocked;main;spin": 30 * MS, "preempted;main;play": 50 * MS})

    def test_negative_seconds_are_those_before_the_first_sample(self):
        machine = Scheduler()
        machine.attach([PID], 0, 200)
        machine.come_in(PID, 100)
        machine.go_out(PID, 100, "spin", "main")
        for times, waited in [("-0.03--0.01", 20), ("-0.03-0.01", 40), ("--0.01", 90), ("-0.03-", 130), ("-0.01", 110),
                              ("-999-0", 100)]:
            self.assertEqual(round(sum(self.times(machine, "off-cpu", "--time", times).values())), waited, times)

    def test_a_time_range_clips_waits_in_every_output(self):
        machine = two_waits()
        options = [*self.open(machine), "--event", "off-cpu", "--time", "100.02,100.03 100.035,100.06"]
        self.assertEqual(self.times(machine, "off-cpu", *options[-2:]), {"spin": 15, "play": 10})
        self.assertEqual([round(sample["period"] / MS) for sample in self.samples(*options)], [15, 10])
        report = json.loads(self.succeed("report", "--json", *options))
        self.assertEqual({row["name"]: round(row["self"] / MS) for row in report["functions"] if row["self"]},
                         {"spin": 15, "play": 10})
        speedscope = json.loads(self.succeed("export", "--format", "speedscope", *options))["profiles"][0]
        self.assertEqual((speedscope["unit"], round(speedscope["endValue"] / MS)), ("nanoseconds", 25))

    def test_waits_that_are_open_at_either_end_count_as_far_as_they_are_known(self):
        machine = two_waits()
        machine.come_in(OTHER, 25)
        machine.go_out(OTHER, 25, "handle_signal", "main")
        machine.recording.fork(PID, PID, THIRD, at(60))
        machine.come_in(THIRD, 62)
        machine.exit(THIRD, 63)
        self.assertEqual(self.times(machine, "wall-time", "--tid", f"{OTHER},{THIRD}"),
                         {"[waiting since before the recording]": 25, "handle_signal": 75, "[new thread]": 2,
                          "[running, not sampled]": 1})

    def test_a_switch_without_a_sample_does_not_take_the_last_stack(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        machine.come_in(PID, 10)
        machine.go_out(PID, 10)
        machine.come_in(PID, 30)
        self.assertEqual(self.times(machine, "off-cpu"), {"spin": 10, "[no stack at the switch]": 20})

    def test_lost_records_mark_the_waits_that_they_touch(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        machine.come_in(PID, 10)
        machine.go_out(PID, 10, "play", "main")
        machine.recording.add_with_trailer(Kind.LOST, machine.recording.words(100, 5), 0, time=at(25))
        machine.come_in(PID, 30)
        machine.go_out(PID, 30, "spin", "main")
        machine.come_in(PID, 35)
        self.assertEqual(self.times(machine, "off-cpu"), {"spin": 15, "[lost records]": 20})

    def test_a_wait_keeps_its_stack_up_to_a_loss(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        machine.go_out(OTHER, 70, "play", "main")
        machine.recording.add_with_trailer(Kind.LOST, machine.recording.words(100, 5), 0, time=at(75))
        machine.wake(THIRD, PID, 99, "play")
        machine.come_in(PID, 100)
        self.assertEqual(self.times(machine, "off-cpu", "--tid", PID), {"spin": 70, "[lost records]": 30})
        self.assertEqual(self.times(machine, "woken-by", "--waiting-in", "spin"), {"[waker lost]": 70})

    def test_a_missing_switch_in_or_out_is_marked_and_counted_once(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        machine.compute(PID, 20, 30, "library_spin", "main")
        machine.go_out(PID, 30, "play", "main")
        machine.come_in(PID, 40)
        machine.come_in(PID, 70)
        self.assertEqual(self.times(machine, "wall-time"), {"[lost records]": 50.5, "library_spin": 9.5, "play": 10})

    def test_running_without_samples_does_not_go_to_the_next_sample(self):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.compute(PID, 100, 101, "library_spin", "main")
        machine.go_out(PID, 101, "spin", "main")
        self.assertEqual(self.times(machine, "wall-time"), {"[running, not sampled]": 99.5, "library_spin": 1.5})

    def test_a_program_may_run_too_little_for_any_sample(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        machine.come_in(PID, 100)
        machine.go_out(PID, 100.25, "spin", "main")
        self.assertEqual(self.times(machine, "wall-time"), {"spin": 100, "[running, not sampled]": 0.25})
        self.assertEqual(self.times(machine, "woken-by"), {"[interrupt or outside]": 100})

    def test_time_that_the_host_stole_goes_to_where_the_thread_stood(self):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.compute(PID, 0, 10, "library_spin")
        machine.compute(PID, 49, 50, "play")
        machine.go_out(PID, 70.5, "spin")
        times = self.times(machine, "wall-time", "--state", "running")
        self.assertEqual({leaf: round(time) for leaf, time in times.items()},
                         {"library_spin": 10, "play": 40, "[running, not sampled]": 20})

    def test_the_time_of_a_delay_is_left_out(self):
        machine = two_waits()
        machine.come_in(OTHER, -90)
        machine.go_out(OTHER, -80)
        machine.come_in(OTHER, 20.5)
        machine.exit(OTHER, 20.5)
        self.assertEqual(self.times(machine, "off-cpu", "--tid", OTHER), {"[no stack at the switch]": 100.5})
        words = [machine.recording.string(word) for word in ("perf", "record", "--delay=100")]
        machine.recording.features[COMMAND_LINE] = machine.recording.pack("I", len(words)) + b"".join(words)
        self.assertEqual(self.times(machine, "off-cpu", "--tid", OTHER), {"[no stack at the switch]": 20})

    def test_cycles_become_time(self):
        machine = two_waits(cpu_event=Event("cycles", source=Source.HARDWARE, period=3_000_000))
        self.assertEqual(self.times(machine, "wall-time"), {"library_spin": 20, "spin": 30, "play": 50})
        self.assertEqual(self.times(machine, "latency"), {"library_spin": 20})

    def test_sched_switch_knows_the_state_better_than_the_record_whatever_comes_between(self):
        for has_other_between in (False, True):
            machine = Scheduler()
            for time, state, flag in (10, 1, PREEMPTED), (40, PREEMPTED_STATE, 0):
                machine.come_in(PID, time - 10)
                machine.sample(machine.switch, PID, time, ["spin"], {"prev_state": state})
                if has_other_between:
                    machine.record(0, time, Misc.USER)
                machine.record(PID, time, Misc.USER | OUT | flag)
            machine.come_in(PID, 45)
            self.assertEqual([(wait["state"], wait["period"] / MS)
                              for wait in self.samples(*self.open(machine), "--event", "off-cpu")],
                             [("blocked", 20), ("preempted", 5)])

    def test_sched_switch_of_some_tasks_alone_gives_no_times(self):
        machine = Scheduler()
        for time in (0, 10, 20):
            machine.sample(machine.switch, PID, time, ["spin"], {"prev_state": 1})
        result = self.attempt("report", *self.open(machine), "--event", "off-cpu")
        self.assertEqual(result.status, 2)
        self.assertIn("--switch-events", result.stderr)

    def test_perfs_own_off_cpu_samples(self):
        clock, summed = Event(period=MS), Event("offcpu-time", config=10)
        recording = running_program(clock, summed)
        add_stack(recording, "library_spin", "main")
        add_stack(recording, "spin", "main", event=summed, period=70 * MS, time=0xffffffff00000000)
        self.assertEqual(self.folded(*self.generated(recording), "--event", "wall-time"),
                         {"scenes;main;library_spin": MS, "scenes;main;spin": 70 * MS})

    def test_each_threads_life_is_counted_once(self):
        places = ["spin", "play", "handle_signal"]
        for seed, form in enumerate(FORMS * 2):
            generator, machine, expected = random.Random(seed), Scheduler(form), collections.Counter()
            for tid in range(PID, PID + 4):
                time = 0
                machine.come_in(tid, 0)
                for _ in range(20):
                    run, wait, place = generator.randint(1, 4), generator.randint(1, 30), generator.choice(places)
                    machine.compute(tid, time, time + run, "library_spin")
                    machine.go_out(tid, time + run, place, preempted=place == "play")
                    time += run + wait
                    machine.come_in(tid, time)
                    expected.update({"library_spin": run, place: wait})
                machine.exit(tid, time + 1 / MS)
            with self.subTest(seed=seed):
                self.assertEqual(self.times(machine, "wall-time", "-j", 1 + seed % 3), expected)
                halves = [self.times(machine, "off-cpu", "--time", half) for half in ("0%-37%", "37%-100%")]
                for place in places:
                    self.assertAlmostEqual(sum(half.get(place, 0) for half in halves), expected[place], 2)


class RowTest(WaitTest):
    def rows(self, *options):
        report = json.loads(self.succeed("report", "--json", *options))
        return {row["name"] for row in report["functions"] if row["self"]}

    def test_a_row_is_where_the_program_waited_and_exports_keep_all(self):
        machine = Scheduler()
        options = [*self.with_kernel(machine), "--event", "off-cpu"]
        machine.go_out(PID, 0, "spin", "main", kernel=in_kernel("__schedule", "schedule"))
        machine.come_in(PID, 30)
        machine.sample(machine.switch, OTHER, 20, [], {"prev_state": 1},
                       kernel=in_kernel("__schedule", "schedule", "io_schedule", "kthread"))
        machine.go_out(OTHER, 20)
        options += self.open(machine)
        self.assertEqual(self.rows(*options, "--tid", PID), {"spin"})
        self.assertIn("io_schedule", self.rows(*options, "--tid", OTHER))
        self.assertEqual(self.rows(*options, "--wait-frames"), {"__schedule"})
        self.assertIn("scenes;main;spin;schedule;__schedule", self.folded(*options))
        for chosen, rows in [(["--symbol", "^spin$"], {"spin"}), (["--dso", "scenes", "--dso-mode", "leaf"], {"spin"}),
                             (["--symbol", "^__schedule$"], set())]:
            self.assertEqual(self.rows(*options, *chosen), rows)
            self.assertEqual(list(self.folded(*options, *chosen)), ["scenes;main;spin;schedule;__schedule"] * len(rows))

    def test_idle_threads_go_and_those_that_matter_stay(self):
        machine = Scheduler()
        for tid, place, turns in [(PID, "main", 1), (OTHER, "spin", 10), (THIRD, "spin", 10), (PID + 3, "play", 10)]:
            for turn in range(turns):
                machine.go_out(tid, turn * 100 / turns, place)
                machine.come_in(tid, (turn + 1) * 100 / turns)
        self.assertEqual(self.times(machine, "off-cpu"), {"main": 100, "spin": 200, "play": 100})
        self.assertEqual(self.times(machine, "off-cpu", "--no-idle"), {"play": 100})

    def test_threads_that_are_started_for_one_short_wait_are_not_idle(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "main")
        for turn in range(20):
            machine.go_out(OTHER + turn, 5 * turn, "spin")
            machine.come_in(OTHER + turn, 5 * turn + 5)
            machine.exit(OTHER + turn, 5 * turn + 5)
        self.assertEqual(self.times(machine, "off-cpu", "--no-idle"), {"spin": 100})

    def in_runtime(self, *stacks, tids=(PID,)):
        """The options that show each thread wait for 10 ms on each of these stacks of names, leaf first."""
        machine = Scheduler()
        addresses = self.name_functions(machine, sorted({name for stack in stacks for name in stack}))
        for tid, (turn, stack) in itertools.product(tids, enumerate(stacks)):
            machine.go_out(tid, 10 * turn, *(addresses[name] for name in stack))
            machine.wake(tid, tid, 10 * turn + 9, "main")
            machine.come_in(tid, 10 * turn + 10)
        return self.generated(machine.recording, self.scratch / "root")

    def test_threads_are_no_pool_if_their_stacks_do_not_show_where_they_wait(self):
        for stack, rows in [(["futex_wait"], {"futex_wait"}), (["futex_wait", "take_job"], set())]:
            options = self.in_runtime(*[stack] * 5, tids=(PID, OTHER))
            self.assertEqual(self.rows(*options, "--event", "off-cpu", "--no-idle"), rows)

    def test_a_java_method_waits_for_its_monitor(self):
        options = self.in_runtime(["ObjectMonitor::enter", "SharedRuntime::monitor_enter_helper",
                                   "Runtime1::monitorenter", "monitorenter_nofpu Runtime1 stub", "Shop.commit"])
        self.assertEqual(self.rows(*options, "--event", "off-cpu"), {"Shop.commit"})

    def test_a_go_thread_without_work_is_idle_and_not_its_last_goroutine(self):
        parked = ["runtime.findRunnable", "runtime.mcall", "sync.(*Mutex).Lock", "main.commit"]
        options = self.in_runtime(["runtime.futex", "runtime.stopm", *parked],
                                  ["runtime.futex", "runtime.stopm", "runtime.gcstopm", *parked],
                                  ["syscall.Fsync", "os.(*File).Sync", "main.flush"])
        self.assertEqual(self.rows(*options, "--event", "off-cpu"),
                         {"runtime.findRunnable", "runtime.gcstopm", "main.flush"})
        self.assertEqual(self.rows(*options, "--event", "off-cpu", "--no-idle"), {"runtime.gcstopm", "main.flush"})
        self.assertEqual(sum(self.folded(*options, "--event", "woken-by", "--no-idle").values()), 20 * MS)


class WakerTest(WaitTest):
    def waiting(self, form="traced", **options):
        machine = Scheduler(form, **options)
        machine.come_in(OTHER, 0)
        machine.go_out(PID, 0, "spin", "main")
        return machine

    def test_each_wait_goes_to_the_stack_that_ended_it(self):
        for form, order, namespace in [("traced", LITTLE_ENDIAN, 0), ("cpu-wide", BIG_ENDIAN, 0),
                                       ("alone", BIG_ENDIAN, 0), ("traced", LITTLE_ENDIAN, 5000)]:
            with self.subTest(form=form, namespace=namespace):
                machine = self.waiting(form, order=order, namespace=namespace)
                machine.compute(OTHER, 0, 1, "main")
                machine.wake(OTHER, PID, 9, "raise_signal", "main")
                machine.come_in(PID, 10)
                machine.go_out(PID, 10, "play", "main")
                machine.wake(OTHER, PID, 39, "handle_signal", "main")
                machine.come_in(PID, 40)
                self.assertEqual(self.times(machine, "woken-by"), {"raise_signal": 10, "handle_signal": 30})
                self.assertEqual(self.folded(*self.open(machine), "--waiting-in", "play"),
                                 {f"thread{OTHER};main;handle_signal": 30 * MS})

    def test_interrupts_are_not_blamed_on_whoever_was_running(self):
        loopback = ["process_backlog", "net_rx_action", "__local_bh_enable_ip", "ip_finish_output2"]
        for flags, frames, row in [(HARDIRQ, ["hrtimer_wakeup"], "[timer interrupt]"),
                                   (SOFTIRQ, ["bio_endio"], "[disk interrupt]"),
                                   (SOFTIRQ, [*loopback[:2], "irq_exit_rcu", *loopback[2:]], "[network interrupt]"),
                                   (HARDIRQ, ["irq_exit_rcu", "hrtimer_wakeup"], "[interrupt]"),
                                   (SOFTIRQ, loopback, "try_to_wake_up")]:
            with self.subTest(row=row):
                machine = self.waiting()
                options = self.with_kernel(machine)
                machine.wake(OTHER, PID, 9, "play", flags=flags, kernel=in_kernel("try_to_wake_up", *frames))
                machine.come_in(PID, 10)
                self.assertEqual(self.times(machine, "woken-by", *options), {row: 10})
                self.assertEqual(self.times(machine, "woken-by", *options, "--tid", OTHER),
                                 {} if "[" in row else {row: 10})

    def test_waits_that_no_recorded_thread_ended_are_named(self):
        machine = self.waiting()
        machine.wake(THIRD, PID, 9, "play")
        machine.come_in(PID, 10)
        machine.wake(OTHER, PID, 10.5, "raise_signal")
        machine.go_out(PID, 11, "spin")
        machine.come_in(PID, 31)
        machine.go_out(PID, 31, "spin", preempted=True)
        machine.come_in(PID, 61)
        machine.go_out(PID, 61, "spin")
        machine.exit(OTHER, 101)
        self.assertEqual(self.times(machine, "woken-by"), {
            "[outside the recording]": 10, "[interrupt or outside]": 20, "[preempted]": 30, "[still waiting]": 40})

    def test_a_waking_may_come_just_before_the_switch_and_twice(self):
        machine = self.waiting()
        machine.wake(OTHER, PID, 5, "raise_signal")
        machine.wake(OTHER, PID, 5.001, "main")
        machine.come_in(PID, 10)
        machine.wake(OTHER, PID, 10.99, "play")
        machine.go_out(PID, 11, "spin")
        machine.come_in(PID, 12)
        self.assertEqual(self.times(machine, "woken-by"), {"raise_signal": 10, "play": 1})


class LatencyTest(WaitTest):
    def test_cpu_time_is_divided_among_the_threads_that_run(self):
        machine = Scheduler()
        for tid in (PID, OTHER, THIRD, PID + 3):
            machine.come_in(tid, 0)
            machine.compute(tid, 0, 20, "spin")
            if tid != PID:
                machine.exit(tid, 20) if tid == OTHER else machine.go_out(tid, 20)
        machine.compute(PID, 20, 30, "play")
        self.assertEqual(self.times(machine, "cpu-clock"), {"spin": 80, "play": 10})
        self.assertEqual(self.times(machine, "latency"), {"spin": 20, "play": 10})


class CommandsTest(WaitTest):
    def test_no_text_command_takes_a_derived_event_unless_it_is_named(self):
        recording = self.open(two_waits())
        self.succeed("archive", *recording, "-o", "waits.cgb")
        self.assertEqual(self.samples("waits.cgb"), self.samples(*recording))
        self.assertEqual({sample["event"] for sample in self.samples("waits.cgb")}, {"cpu-clock", "sched:sched_switch"})
        self.assertEqual({sample["event"] for sample in self.samples("waits.cgb", "--event", "wall-time")},
                         {"wall-time"})
        self.assertEqual(self.self_costs("waits.cgb"), {"library_spin": 100})
        self.assertIn("see --event off-cpu", self.succeed("report", *recording))

    def test_a_script_tells_each_waits_state(self):
        samples = self.samples(*self.open(two_waits()), "--event", "wall-time")
        self.assertEqual([sample["state"] for sample in samples],
                         ["running"] * 10 + ["blocked"] + ["running"] * 10 + ["preempted"])

    def test_runs_add_up_and_compare(self):
        machines = [two_waits(), two_waits("cpu-wide")]
        for machine in machines:
            machine.wake(PID, OTHER, 5, "main")
        first, second = self.write("first.data", machines[0].recording.as_file()), self.open(machines[1])
        self.assertEqual(self.folded(first, *second, "--event", "wall-time", "--state", "blocked"),
                         {"scenes;main;spin": 60 * MS})
        self.assertEqual(sum(self.folded(first, *second, "--waiting-in", "play").values()), 100 * MS)
        for event, whole in [("wall-time", "100 ms -> 100 ms"), ("off-cpu", "80.0 ms -> 80.0 ms")]:
            self.assertIn(whole, self.succeed("diff", first, *second, "--event", event))

    def test_mistakes_are_named(self):
        waits, plain = self.open(two_waits("counted")), self.fixture()
        for arguments, cause in [([*waits, "--state", "blocked"], "choose one with --event"),
                                 ([*waits, "--event", "off-cpu", "--state", "asleep"], "'asleep' is not one of"),
                                 ([*waits, "--event", "off-cpu", "--waiting-in", "x"], "applies to --event woken-by"),
                                 ([*waits, "--event", "woken-by"], "sched:sched_waking"),
                                 ([*plain, "--event", "wall-time"], "--switch-events"),
                                 ([*plain, "--no-idle"], "--switch-events")]:
            with self.subTest(cause=cause):
                result = self.attempt("report", *arguments)
                self.assertEqual(result.status, 2)
                self.assertIn(cause, result.stderr)

    def test_damaged_switches_cost_only_themselves(self):
        machine = two_waits()
        machine.recording.add(SWITCH, bytes(8))
        machine.recording.add_with_trailer(SWITCH, b"", PID, OTHER, 2**62)
        add_stack(machine.recording, "main", time=at(20), event=machine.waking, raw=b"\0")
        self.assertEqual(self.times(machine, "wall-time"), {"library_spin": 20, "spin": 30, "play": 50})
        self.assertIn("3 damaged records of switches", self.warnings)


class DoctorTest(WaitTest):
    COMMAND = "perf record -e cpu-clock -e context-switches/period=1/ --switch-events"

    def test_half_of_the_data(self):
        machine = Scheduler("counted")
        machine.sample(machine.switch, PID, 0, ["spin"])
        self.assertIn(self.COMMAND, self.succeed("doctor", *self.open(machine)))
        self.assertNotIn(self.COMMAND, self.succeed("doctor", *self.open(two_waits())))

    def test_a_program_that_was_mostly_off_the_cpu(self):
        for end, is_advised in [(150, False), (1000, True)]:
            recording = running_program(Event(period=MS))
            for time in range(100):
                add_stack(recording, "spin", time=at(time))
            recording.exit(PID, time=at(end))
            self.assertEqual(self.COMMAND in self.succeed("doctor", *self.generated(recording)), is_advised)

    def test_a_program_that_slept_throughout(self):
        asleep = self.open(Scheduler())
        self.assertIn("sleeps throughout", self.succeed("doctor", *asleep))
        self.assertIn("sleeps throughout", self.attempt("report", *asleep, "--event", "wall-time").stderr)

    def test_switches_that_were_thinned_out(self):
        machine = two_waits("counted")
        machine.switch.period = 50
        self.assertIn("only some switches were sampled", self.succeed("doctor", *self.open(machine)))


class RealRecordingTest(CommandTest):
    """Against what the program measured itself."""

    def check(self, arguments, truth):
        wall = self.folded(*arguments, "--event", "wall-time")
        for name, measured in (line.split() for line in truth.read_text().splitlines()):
            wait, _, waker = name.partition("<")
            if waker and truth.stem == "counted":
                continue
            stacks = self.folded(*arguments, "--waiting-in", wait) if waker else wall
            found = sum(value for stack, value in stacks.items() if (waker or wait) in stack.split(";"))
            with self.subTest(truth=truth, name=name):
                self.assertAlmostEqual(found / int(measured), 1, delta=0.1 if waker else 0.03)

    def test_each_call_path_and_waker(self):
        truths = sorted(FIXTURES.glob("waits/*/*.txt"))
        self.assertEqual(len(truths), 6)
        for truth in truths:
            self.check([truth.with_suffix(".data.xz"), "--symfs", truth.parent / "symfs"], truth)

    def test_the_stored_archives(self):
        for name in "waits.cgb", "version-3.cgb":
            self.check([FIXTURES / "archives" / name], FIXTURES / "waits" / "s390x" / "traced.txt")

    def test_a_sleep_is_ended_by_an_interrupt(self):
        folder = FIXTURES / "waits" / "s390x"
        stacks = self.folded(folder / "system-wide.data.xz", "--symfs", folder / "symfs", "--waiting-in", "nap_long",
                             "--state", "blocked")
        self.assertEqual(list(stacks), ["[interrupt];[interrupt]"])
