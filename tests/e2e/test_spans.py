"""Spans: where they come from, and the slowest against the rest."""
import json
import random

from generated import KERNEL_TEXT, PID, add_stack, map_kernel, running_program
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Feature
from scheduler import MS, Scheduler, at
from test_waits import WaitTest
from tracepoints import Tracepoint

OTHER = PID + 1
FUNCTIONS = ["serve", "take_job", "handle", "parse", "flush", "ask_backend", "pthread_mutex_lock", "commit", "compress"]
QUERY = Tracepoint("db:query", {"unsigned long __probe_ip": "Q", "__data_loc char[] text": "I"})
ENTER = Tracepoint("syscalls:sys_enter_fsync", {"int __syscall_nr": "i", "unsigned int fd": "Q"})
DONE = Tracepoint("db:done", {"unsigned long __probe_ip": "Q"})
PAUSE = Tracepoint("vm:pause", {"u64 duration": "Q", "int cause": "i"})


class SpanTest(WaitTest):
    def machine(self, form="traced"):
        machine = Scheduler(form)
        self.places = self.name_functions(machine, FUNCTIONS)
        return machine

    def open(self, machine):
        return self.generated(machine.recording, self.scratch / "root")

    def stack(self, names):
        return [self.places[name] for name in names.split()]

    def spans(self, *arguments):
        return json.loads(self.succeed("spans", "--json", *arguments))

    def lengths(self, *arguments):
        return [round(span["duration"] / MS, 3) for span in self.spans(*arguments)["spans"]]

    def serve(self, machine, requests, tid=PID):
        """Each request is a list of (milliseconds, state, stack), and follows a millisecond's wait for work."""
        time = 0
        machine.come_in(tid, time)
        for steps in [*requests, []]:
            machine.go_out(tid, time + 0.001, *self.stack("take_job serve"))
            time += 1
            machine.come_in(tid, time)
            time = self.take_steps(machine, tid, time, steps)
        return machine

    def take_steps(self, machine, tid, time, steps):
        for length, state, names in steps:
            if state == "run":
                machine.compute(tid, time, time + length, *self.stack(names))
            else:
                machine.go_out(tid, time, *self.stack(names), preempted=state == "preempt")
                machine.come_in(tid, time + length)
            time += length
        return time

    def server(self, slow_step, every=100, count=1000):
        usual = [(1, "run", "parse handle serve")]
        return self.serve(self.machine(), [usual + [slow_step] * (i % every == 7) for i in range(count)])

    def comparison(self, machine, *options):
        answer = self.succeed("report", "--json", "--slowest", 1, "--vs-rest", "--sort", "change", *options,
                              *self.open(machine))
        return json.loads(answer)["functions"]


class Busy(SpanTest):
    def test_running_without_a_sample_at_the_end_of_a_span_is_not_given_to_sampled_functions(self):
        machine = self.machine()
        machine.come_in(PID, 0)
        machine.go_out(PID, 0.001, *self.stack("take_job serve"))
        machine.come_in(PID, 10)
        machine.compute(PID, 10, 20, *self.stack("parse handle serve"))
        for end in range(20, 220, 10):
            machine.go_out(PID, end, *self.stack("take_job serve"))
            machine.come_in(PID, end + 9)
        times = self.times(machine, "wall-time", "--slowest", 100)
        self.assertEqual({row: round(time) for row, time in times.items()}, {"parse": 10, "[running, not sampled]": 19})

    def test_waits_within_a_request_are_inside_it_even_if_they_are_longer_and_more(self):
        request = [(2, "run", "parse handle serve"), (30, "block", "ask_backend handle serve"),
                   (20, "block", "ask_backend handle serve"), (5, "block", "pthread_mutex_lock serve")]
        arguments = self.open(self.serve(self.machine(), [request] * 3 + [request[:1]]))
        spans = self.spans(*arguments)
        self.assertEqual(self.lengths(*arguments), [57.001] * 3 + [2.001])
        self.assertEqual((spans["count"], spans["p50"], spans["max"]), (4, 57001000, 57001000))
        self.assertEqual(spans["spans"][0], {"start": at(1), "duration": 57001000, "tid": PID, "label": None})
        text = self.succeed("spans", *arguments)
        self.assertIn("waits for work in take_job < serve.", text)
        self.assertRegex(text, r"57.0 ms 2.00 ms 55.0 ms +0 +700 +100.001 +ask_backend < handle < serve")
        self.assertEqual(self.spans("--idle-in", "ask_backend", *arguments)["count"], 2)
        self.assertIn("no wait has", self.attempt("spans", "--idle-in", "nowhere", *arguments).stderr)

    def with_two_kinds_of_wait(self, work_wait, other_wait):
        """One function makes both."""
        machine = Scheduler()
        symbols = ["_text", work_wait, other_wait, "_etext"]
        kallsyms = self.write("kallsyms", "".join(f"{KERNEL_TEXT + 0x100 * i:016x} T {name}\n"
                                                  for i, name in enumerate(symbols)))
        map_kernel(machine.recording)
        serve = self.name_functions(machine, ["serve"])["serve"]
        machine.come_in(PID, 0)
        for time in range(0, 100, 20):
            machine.go_out(PID, time + 1, serve, kernel=[KERNEL_TEXT + 0x102])
            machine.come_in(PID, time + 10)
            machine.compute(PID, time + 10, time + 12, serve)
            machine.go_out(PID, time + 12, serve, kernel=[KERNEL_TEXT + 0x202])
            machine.come_in(PID, time + 18)
        return [*self.open(machine), "--kallsyms", kallsyms]

    def test_a_lock_a_disk_or_a_sleep_in_the_function_that_waits_for_work_is_part_of_the_span(self):
        for other_wait in "mutex_lock", "fdatasync", "nanosleep":
            self.assertEqual(self.lengths(*self.with_two_kinds_of_wait("ep_poll", other_wait)), [11] * 4, other_wait)

    def test_the_lock_beside_a_condition_variable_guards_the_queue(self):
        self.assertEqual(self.lengths(*self.with_two_kinds_of_wait("futex_wait", "mutex_lock")), [3] * 4 + [2] * 5)

    def test_the_callers_of_where_most_went_are_those_through_which_most_came(self):
        steps = [(1, "run", "compress parse serve"), (8, "run", "compress flush serve"),
                 (1, "run", "compress commit serve")]
        text = self.succeed("spans", *self.open(self.serve(self.machine(), [steps])))
        self.assertIn("compress < flush < serve", text)

    def test_where_most_went_has_more_than_half_of_the_time(self):
        steps = [(3, "run", "compress flush serve"), (2, "run", "commit flush serve"), (2, "run", "parse serve")]
        self.assertIn("  flush < serve", self.succeed("spans", *self.open(self.serve(self.machine(), [steps]))))

    def test_a_go_thread_waits_for_work_wherever_its_scheduler_finds_none(self):
        machine = Scheduler()
        self.places = self.name_functions(machine, ["runtime.findRunnable", "runtime.sysmon", "park", "yield", "mcall"])
        for turn in range(6):
            for tid, names in [(PID, "runtime.findRunnable " + ("yield mcall" if turn == 3 else "park mcall")),
                               (OTHER, "runtime.sysmon")]:
                machine.come_in(tid, 10 * turn)
                machine.go_out(tid, 10 * turn + 1, *self.stack(names))
        machine.come_in(PID, 60)
        self.assertEqual(self.lengths(*self.open(machine)), [1] * 5)

    def test_the_threads_that_record_starts_in_a_jvm_are_idle(self):
        machine = Scheduler()
        self.places = self.name_functions(machine, ["os::naked_short_sleep", "JfrThreadSampler::run", "serve"])
        for turn in range(6):
            machine.come_in(PID, 10 * turn)
            machine.compute(PID, 10 * turn, 10 * turn + 5, *self.stack("serve"))
            machine.go_out(PID, 10 * turn + 5, *self.stack("os::naked_short_sleep JfrThreadSampler::run"))
        self.assertEqual(self.times(machine, "off-cpu", "--no-idle"), {})

    def test_a_thread_of_a_pool_waits_for_work_also_when_it_is_its_turn_to_poll(self):
        for poll in "<mio::poll::Poll>::poll", "io_poll_wait(int)":
            machine = Scheduler()
            self.places = self.name_functions(machine, [poll, "park", "run"])
            for turn in range(6):
                machine.come_in(PID, 10 * turn)
                machine.go_out(PID, 10 * turn + 1, *self.stack(f"{poll} " * (turn % 2) + "park run"))
            machine.come_in(PID, 60)
            self.assertEqual(self.lengths(*self.open(machine)), [1] * 5, poll)

    def test_the_threads_of_a_runtime_make_no_requests_unless_they_are_asked_for(self):
        machine = self.serve(self.machine(), [[(1, "run", "parse serve")]] * 2)
        machine.recording.mmap2(PID, 0x10000, 0x1000, 0, "/jdk/lib/libjvm.so")
        for time in range(0, 30, 10):
            machine.come_in(OTHER, time)
            machine.go_out(OTHER, time + 9, 0x10010, "_start")
        machine.come_in(OTHER, 30)
        self.assertEqual(self.lengths(*self.open(machine)), [1.001] * 2)
        self.assertEqual(self.spans(*self.open(machine))["left_out"], "2 spans of the runtime's own threads")
        self.assertEqual(self.lengths("--tid", OTHER, *self.open(machine)), [9] * 2)

    def test_filters_on_threads_apply(self):
        machine = self.serve(self.machine(), [[(3, "run", "parse serve")]] * 2)
        arguments = self.open(self.serve(machine, [[(9, "run", "flush serve")]], OTHER))
        self.assertEqual(self.lengths(*arguments), [9.001, 3.001, 3.001])
        self.assertEqual(self.lengths("--tid", PID, *arguments), [3.001, 3.001])
        self.assertEqual(self.times(machine, "cpu-clock", "--slowest", 1), {"flush": 9})
        self.assertEqual(self.times(machine, "cpu-clock", "--slowest", 1, "--tid", PID), {"parse": 3})
        self.assertEqual(self.lengths("--spans", "waits", "--tid", OTHER, *arguments), [0.999, 0.999])

    def test_the_wait_for_work_that_is_named_is_that_of_the_threads_that_pass(self):
        machine = self.serve(self.machine(), [[(1, "run", "parse serve")]] * 9)
        for time in range(4):
            machine.come_in(OTHER, time)
            machine.go_out(OTHER, time + 0.5, *self.stack("ask_backend flush"))
        for options, words in [([], "take_job < serve or elsewhere"), (["--tid", PID], "take_job < serve"),
                               (["--tid", OTHER], "ask_backend < flush")]:
            self.assertEqual(self.spans(*options, *self.open(machine))["each"],
                             f"the time between waits for work in {words}")

    def test_a_socket_that_has_room_again_is_no_request(self):
        reads, frees = KERNEL_TEXT + 0x102, KERNEL_TEXT + 0x202
        symbols = enumerate(["_text", "unix_stream_read_generic", "unix_write_space", "_etext"])
        kallsyms = self.write("kallsyms", "".join(f"{KERNEL_TEXT + 0x100 * i:016x} T {name}\n" for i, name in symbols))
        for form in "traced", "counted":
            machine = self.machine(form)
            map_kernel(machine.recording)
            machine.come_in(PID, 0)
            machine.go_out(PID, 0.5, *self.stack("serve"), kernel=[reads])
            for time in range(1, 6):
                for start, length in (time, 0.03), (time + 0.1, 0.004):
                    if form == "traced":
                        machine.wake(OTHER, PID, start - 0.001, *self.stack("commit"), kernel=[frees] * (start > time))
                    machine.come_in(PID, start)
                    machine.go_out(PID, start + length, *self.stack("serve"), kernel=[reads])
            arguments = [*self.open(machine), "--kallsyms", kallsyms]
            self.assertEqual(self.lengths(*arguments), [0.03] * 5, form)
            self.assertIn("5 wake-ups with nothing to do", self.succeed("spans", *arguments))

    def test_an_archive_has_the_same(self):
        arguments = self.open(self.server((20, "block", "flush handle serve"), count=200))
        self.succeed("archive", *arguments, "-o", "all.cgb")
        self.assertEqual(self.spans("all.cgb"), self.spans(*arguments))
        options = "--slowest", 1, "--event", "wall-time"
        self.assertEqual(self.folded("all.cgb", *options), self.folded(*arguments, *options))


class ShortLives(SpanTest):
    WORK = [(2, "run", "parse handle serve")]

    def live(self, machine, tid, time, steps, is_process=False, ends=True):
        machine.fork(tid, time - 0.5, "worker", pid=tid if is_process else PID)
        machine.come_in(tid, time)
        time = self.take_steps(machine, tid, time, steps)
        if ends:
            machine.exit(tid, time)

    def threads(self, lives, **options):
        """One starts every 50 ms, and the recording goes on after the last."""
        machine = self.machine()
        machine.go_out(PID, 0, *self.stack("take_job"))
        machine.come_in(PID, 50 * len(lives) + 50)
        for i, steps in enumerate(lives):
            self.live(machine, OTHER + i, 50 * i + 10, steps, **options)
        return machine

    def test_a_thread_or_a_process_for_each_request(self):
        slow = self.WORK + [(30, "block", "ask_backend handle serve"), (1, "run", "commit serve")]
        for is_process in False, True:
            machine = self.threads([self.WORK] * 11 + [slow], is_process=is_process)
            self.assertEqual(self.lengths(*self.open(machine)), [33] + [2] * 11)
        self.assertEqual(self.times(machine, "wall-time", "--slowest", 1), {"ask_backend": 30, "parse": 2, "commit": 1})
        self.succeed("archive", *self.open(machine), "-o", "all.cgb")
        self.assertEqual(self.spans("all.cgb"), self.spans(*self.open(machine)))

    def test_the_time_of_threads_without_a_sample_is_not_given_to_those_with_one(self):
        machine = self.threads([[(1, "run", "parse serve")]] * 2)
        for i in range(10):
            self.live(machine, OTHER + 10 + i, 70 + 2 * i, [], ends=False)
            machine.exit(OTHER + 10 + i, 70.5 + 2 * i)
        self.assertEqual(self.times(machine, "wall-time", "--slowest", 100), {"parse": 2, "[running, not sampled]": 5})

    def test_a_thread_for_each_connection_waits_for_its_later_requests(self):
        start, read = (1, "block", "pthread_mutex_lock"), (9, "block", "take_job serve")
        machine = self.threads([[start, *self.WORK, read, *self.WORK, read, (1, "run", "flush serve")]] * 10)
        self.assertEqual(self.lengths(*self.open(machine)), [3] * 10 + [2] * 10 + [1] * 10)

    def test_one_that_the_recording_cuts_off_is_no_span(self):
        machine = self.threads([self.WORK] * 10)
        self.live(machine, OTHER + 20, 548, self.WORK, ends=False)
        self.live(machine, OTHER + 21, 545, self.WORK, ends=False)
        machine.go_out(OTHER + 21, 547, *self.stack("ask_backend"))
        self.assertEqual(self.lengths(*self.open(machine)), [2] * 10)

    def test_a_helper_that_stays_until_the_end_and_a_few_commands_are_no_requests(self):
        machine = self.threads([self.WORK] * 10)
        self.live(machine, OTHER + 20, 5, [(500, "block", "ask_backend"), *self.WORK])
        for i in range(3):
            self.live(machine, OTHER + 30 + i, 20 + 50 * i, [(9, "run", "compress")], is_process=True)
        self.assertEqual(self.lengths(*self.open(machine)), [2] * 10)

    def test_a_pool_is_not_short_lived_because_a_thread_starts_after_it(self):
        machine = self.threads([[(590 - 50 * i, "block", "ask_backend")] for i in range(12)] + [self.WORK] * 2)
        self.assertEqual([length for length in self.lengths(*self.open(machine)) if length > 2], [])

    def test_the_pauses_of_a_runtime_are_no_waits_for_work(self):
        for pause in "take_gil", "SR_handler":
            machine = self.machine()
            self.places = self.name_functions(machine, [pause, "serve"])
            for i in range(10):
                self.live(machine, OTHER + i, 10 * i + 1, [(1, "block", pause), (1, "run", "serve")] * 3)
            machine.go_out(PID, 0, *self.stack("serve"))
            machine.come_in(PID, 200)
            self.assertEqual(self.lengths(*self.open(machine)), [6] * 10)


class Events(SpanTest):
    def pairs(self, start, end, steps, order=LITTLE_ENDIAN):
        recording = running_program(start, end, order=order)
        for time, tid, raw in steps:
            add_stack(recording, "main", tid=tid, time=at(time), event=end if raw is None else start, raw=raw or {})
        return self.generated(recording)

    def spans_with_fields(self, *arguments):
        if "built without libtraceevent" in self.attempt("spans", *arguments).stderr:
            self.skipTest("this build has no libtraceevent")
        return self.spans(*arguments)["spans"]

    def test_pairs_nest_and_the_unmatched_are_said(self):
        steps = [(0, PID, None), (1, PID, {"text": "outer"}), (2, OTHER, {"text": "beside"}),
                 (3, PID, {"text": "inner"}), (4, PID, None), (7, OTHER, None), (10, PID, None),
                 (11, PID, {"text": "open"}), (12, OTHER, {"text": "open"})]
        for order in LITTLE_ENDIAN, BIG_ENDIAN:
            arguments = ["--spans", "db:query..db:done", *self.pairs(QUERY.event(1), DONE.event(2), steps, order)]
            self.assertEqual([tuple(span.values()) for span in self.spans_with_fields(*arguments)],
                             [(at(1), 9 * MS, PID, "outer"), (at(2), 5 * MS, OTHER, "beside"),
                              (at(3), MS, PID, "inner")])
        self.assertIn("2 starts without an end, 1 end without a start", self.succeed("spans", *arguments))
        self.assertEqual(self.spans("--tid", OTHER, *arguments)["left_out"], "1 start without an end")

    def test_a_system_call_whose_end_is_lost_takes_no_later_end(self):
        steps = [(1, PID, {"fd": 3}), (5, PID, {"fd": 4}), (6, PID, None), (90, PID, None)]
        arguments = self.pairs(ENTER.event(1), DONE.event(2, "syscalls:sys_exit_fsync"), steps)
        self.assertEqual(self.lengths("--spans", "sys_enter_fsync..sys_exit_fsync", *arguments), [1])
        self.assertIn("syscalls:sys_enter_fsync..syscalls:sys_exit_fsync", self.attempt("spans", *arguments).stderr)

    def test_the_probes_of_record_are_the_default(self):
        arguments = self.pairs(ENTER.event(1, "cgbrowse_7:start"), DONE.event(2, "cgbrowse_7:end__return"),
                               [(1, PID, {"fd": 5}), (4, PID, None)])
        self.assertEqual([(span["duration"], span["label"]) for span in self.spans_with_fields(*arguments)],
                         [(3 * MS, "fd=5")])

    def test_the_system_calls_of_record_are_the_default(self):
        leave, enter = DONE.event(2, "syscalls:sys_exit_fsync"), ENTER.event(1)
        recording = running_program(leave, enter)
        recording.made_by("perf", "record", "-e", f"{leave.name}/call-graph=no/,{enter.name}/call-graph=no/")
        for time, event in (1, enter), (2, leave), (7, enter):
            add_stack(recording, "main", time=at(time), event=event, raw={})
        self.assertEqual(self.lengths(*self.generated(recording)), [5])

    def test_a_probe_that_is_recorded_twice_makes_one_span(self):
        steps = [(1, PID, {"fd": 5})] * 2 + [(1, OTHER, {"fd": 6})] + [(4, PID, None)] * 2 + [(6, OTHER, None)]
        arguments = self.pairs(ENTER.event(1, "cgbrowse_7:start"), DONE.event(2, "cgbrowse_7:end"), steps)
        self.assertEqual(self.lengths(*arguments), [5, 3])

    def test_an_event_with_a_duration(self):
        arguments = self.pairs(PAUSE.event(1), DONE.event(2),
                               [(1, PID, {"duration": 7 * MS, "cause": 3}), (2, PID, None)])
        self.assertEqual(self.spans_with_fields("--spans", "event:vm:pause", *arguments),
                         [{"start": at(1), "duration": 7 * MS, "tid": PID, "label": "cause=3"}])
        for options, cause in [(["--spans", "event:db:done"], "no duration"), (["--spans", "a..b"], "called 'a'"),
                               (["--spans", "bisy"], "START..END"), (["--spans", "busy"], "record --waits"),
                               ([], "such as event:vm:pause"), (["--slowest", 0], "no span")]:
            result = self.attempt("spans", *options, *arguments)
            self.assertEqual(result.status, 2)
            self.assertIn(cause, result.stderr)


class Files(SpanTest):
    def setUp(self):
        super().setUp()
        self.two = self.serve(self.serve(self.machine(), [[(30, "run", "parse")]]), [[(30, "run", "flush")]], OTHER)

    def with_log(self, text):
        return ["--spans", f"file:{self.write('log', text)}", *self.open(self.two)]

    def test_as_users_save_it(self):
        wanted = [{"start": at(2), "duration": 10 * MS, "tid": None, "label": "GET /a, b"},
                  {"start": at(20), "duration": MS, "tid": None, "label": None}]
        for text in ["100.002 100.012 GET /a, b\n100.020 100.021\n",
                     "\ufeff# load\r\n\r\n 100.02\t100.021\t\r\n100.002\t100.012\tGET /a, b ",
                     'Start,End,Label\r"100.002",100.012,"GET /a, b",\r,,\r1.0002e2,100.021,\r']:
            self.assertEqual(self.spans(*self.with_log(text))["spans"], wanted)

    def test_unix_time_is_moved_to_the_clock_of_the_recording(self):
        recording = self.two.recording
        recording.features[Feature.CLOCK_DATA] = recording.pack("IIQQ", 1, 1, 1700000050 * 10**9, 50 * 10**9)
        arguments = self.with_log("1700000100.002 1700000100.012\n")
        self.succeed("archive", *self.open(self.two), "-o", "all.cgb")
        for inputs in arguments, [*arguments[:2], "all.cgb"]:
            self.assertEqual([(span["start"], span["duration"]) for span in self.spans(*inputs)["spans"]],
                             [(at(2), 10 * MS)])
        self.assertEqual(self.lengths(*self.with_log("100.002 100.012\n")), [10])
        self.assertIn("from 1700000100.00", self.attempt("spans", *self.with_log("1600000000 1600000001")).stderr)

    def test_mistakes_are_named(self):
        for text, cause in [("100.002 100.012\n100.002 0.01\n", "line 2: it ends at 0.01"), ("1 x", "'x' is not"),
                            ("100,002 100,012", "decimal marks"), ("100.002", "START END"), ("\n", "no line"),
                            ("100.002,100.012\n#N/A,100.012", "line 2: '#N/A'"),
                            ("1700000000 1700000001", "clock"), ("100.002 100.012".encode("utf-16"), "UTF-16")]:
            self.assertIn(cause, self.attempt("spans", *self.with_log(text)).stderr)

    def test_a_long_one_is_the_same_on_any_number_of_threads(self):
        lines = [f"{100 + i / 10**6:.6f} {100.1 + i / 10**5:.5f} GET /{i}" for i in range(40000)]
        arguments = self.with_log("\r\n".join(["# load", "start end", *lines]))
        for jobs in 1, 3:
            self.assertEqual([span["label"] for span in self.spans("-j", jobs, *arguments)["spans"]],
                             [f"GET /{i}" for i in reversed(range(40000))])
        lines[30000], lines[39000] = "start end", "1 x"
        self.assertIn("line 30001: 'start'", self.attempt("spans", "-j", 3, *self.with_log("\n".join(lines))).stderr)

    def test_lines_outside_the_recording_are_on_neither_side(self):
        arguments = self.with_log("100.001 100.011\n100.020 100.022\n500 501\n502 502.001\n")
        self.assertEqual(self.spans(*arguments)["count"], 4)
        answer = json.loads(self.succeed("report", "--json", "--slowest", 50, "--vs-rest", *arguments))
        self.assertEqual((answer["new"]["spans"], answer["old"]["spans"]), (1, 1))

    def test_threads_that_sleep_through_the_slowest_are_not_their_cause(self):
        steps = [[(1, "run", "parse serve")] + [(40, "run", "flush serve")] * (i % 100 == 7) for i in range(500)]
        machine, lines, time = self.serve(self.machine(), steps), [], 0
        for request in steps:
            start, time = time + 1, time + 1 + sum(step[0] for step in request)
            lines.append(f"{at(start) / 1e9} {at(time) / 1e9}\n")
        for tid in range(OTHER, OTHER + 20):
            machine.go_out(tid, 0, *self.stack("compress"))
            machine.come_in(tid, time)
        answer = json.loads(self.succeed("report", "--json", "--slowest", 1, "--vs-rest", *self.open(machine),
                                         "--spans", f"file:{self.write('log', ''.join(lines))}"))
        self.assertEqual(answer["cause"], "flush")
        self.assertEqual([row["name"] for row in answer["functions"] if not row["self"]["noise"]], ["flush"])

    def test_no_thread_runs_for_longer_than_the_span(self):
        self.assertRegex(self.succeed("spans", *self.with_log("100.0024 100.0026\n")), r"200 us +400 us")

    def test_a_little_running_is_not_where_most_went(self):
        self.assertIn("[waiting?] ", self.succeed("spans", *self.with_log("100.030 100.130\n")))

    def test_no_output_replaces_the_log(self):
        arguments = self.with_log("100.002 100.012\n")
        self.assertEqual(self.attempt("spans", *arguments, "-o", "log").status, 1)
        self.assertEqual((self.scratch / "log").read_text(), "100.002 100.012\n")

    def test_they_cover_all_threads_and_may_overlap(self):
        arguments = self.with_log("100.001 100.011\n100.006 100.016\n100.020 100.022\n100.021 100.023\n")
        self.assertEqual(self.times(self.two, "cpu-clock", "--slowest", 50, *arguments[:2]), {"parse": 15, "flush": 15})
        whole = json.loads(self.succeed("report", "--json", "--slowest", 50, "--vs-rest", *arguments))["whole"]
        self.assertAlmostEqual(whole["new"] / MS, 20, delta=0.1)
        self.assertAlmostEqual(whole["old"] / MS, 4, delta=0.1)


class Slowest(SpanTest):
    def test_each_side_is_the_mean_of_one_span(self):
        for state in "block", "run":
            rows = self.comparison(self.server((20, state, "flush handle serve")))
            self.assertEqual((rows[0]["name"], rows[0]["self"]["noise"]), ("flush", False))
            self.assertAlmostEqual(rows[0]["self"]["new"] / MS, 20, delta=0.1)
            self.assertEqual(rows[0]["self"]["old"], 0)
            usual = next(row["self"] for row in rows if row["name"] == "parse")
            self.assertTrue(usual["noise"])
            self.assertAlmostEqual(usual["old"] / MS, 1, delta=0.01)

    def test_the_cause_that_is_named_is_the_outermost_call_that_only_the_slowest_make(self):
        usual = [(1, "run", "parse handle serve")]
        slow = [(5, "run", f"{leaf} flush commit handle serve") for leaf in ("parse", "compress")]
        arguments = self.open(self.serve(self.machine(), [usual + slow * (i % 100 == 7) for i in range(1000)]))
        self.assertIn("cause: commit;", self.succeed("report", "--slowest", 1, "--vs-rest", *arguments))

    def test_the_cause_is_what_was_waited_for_and_not_the_means(self):
        for means in "WaitEventSetWait WaitLatch ProcSleep", "pthread_cond_timedwait stripped":
            machine = self.machine()
            self.places = self.name_functions(machine, [*FUNCTIONS, *means.replace("stripped", "").split(), "lock_row"])
            self.places["stripped"] = self.places["serve"] + 0x800
            wait = f"{means} lock_row serve"
            usual = [(3, "run", "parse serve"), (2, "block", wait)]
            requests = [usual + [(1, "run", "lock_row serve")] * (i % 5 == 0) + [(90, "block", wait)] * (i % 100 == 7)
                        for i in range(500)]
            arguments = self.open(self.serve(machine, requests))
            with self.subTest(means):
                self.assertIn("cause: lock_row;", self.succeed("report", "--slowest", 1, "--vs-rest", *arguments))

    def test_a_preempted_span_says_so_and_where_it_ran(self):
        request = [(3, "run", "compress serve"), (20, "preempt", "parse serve")]
        self.assertIn("[preempted] compress < serve",
                      self.succeed("spans", *self.open(self.serve(self.machine(), [request]))))

    def test_the_wall_time_of_spans_is_their_duration(self):
        machine = self.machine()
        machine.come_in(PID, 0)
        machine.go_out(PID, 0.5, *self.stack("take_job serve"))
        for start, length, samples in (1, 2.9, 2), (10, 0.3, 1), (20, 5.1, 6), (30, 0.2, 0):
            machine.come_in(PID, start)
            for i in range(samples):
                machine.sample(machine.clock, PID, start + 0.01 + i, self.stack("parse serve"))
            machine.go_out(PID, start + length, *self.stack("take_job serve"))
        spans = self.spans(*self.open(machine))["spans"]
        for options, kept in (["--span", "100.001"], spans[1:2]), (["--slowest", 100], spans):
            self.assertAlmostEqual(sum(self.times(machine, "wall-time", *options).values()),
                                   sum(span["duration"] for span in kept) / MS, delta=0.01)

    def test_spans_without_a_sample_have_still_taken_their_time(self):
        """They run for under eight periods together, beyond which wall-time has a row for that."""
        machine = self.machine()
        machine.sample(machine.clock, PID, 0.001, self.stack("parse serve"))
        for i in range(102):
            machine.come_in(PID, i)
            machine.go_out(PID, i + (0.3 if i == 7 else 0.05), *self.stack("take_job serve"))
        machine.come_in(PID, 102)
        self.assertIn("50.0 us -> 300 us", self.succeed("report", "--span", 100.007, "--vs-rest", *self.open(machine)))
        self.assertIn("the rows lack 50 us -> 300 us of running", self.warnings)
        self.succeed("report", "--slowest", 1, "--vs-rest", *self.open(machine))
        self.assertIn("the rows lack 50 us -> 175 us of running", self.warnings)
        self.succeed("report", "--slowest", 1, "--event", "wall-time", *self.open(machine))
        self.assertIn("the rows lack 350 us of running", self.warnings)
        diff = json.loads(self.succeed("report", "--json", "--span", 100.007, "--vs-rest", *self.open(machine)))
        for side, running in ("old", 0.05), ("new", 0.3):
            self.assertAlmostEqual((diff["whole"][side] + diff[side]["unsampled"]) / MS, running, delta=0.001)

    def test_the_same_work_for_far_longer_is_a_cause(self):
        self.assertFalse(self.comparison(self.server((60, "run", "parse handle serve")))[0]["self"]["noise"])

    def test_preemption_and_one_mishap_are_no_cause(self):
        for machine in (self.server((20, "preempt", "flush handle serve")),
                        self.server((200, "block", "flush handle serve"), every=1000)):
            self.assertTrue(all(row[part]["noise"] for row in self.comparison(machine) for part in ("self", "total")))

    def test_a_starved_server_still_shows_its_cause(self):
        slow = [(20, "run", "flush serve"), (400, "preempt", "flush serve")]
        requests = [[(1, "run", "parse serve")] + slow * (i % 100 == 7) for i in range(1000)]
        report = self.succeed("report", "--slowest", 1, "--vs-rest", *self.open(self.serve(self.machine(), requests)))
        self.assertIn("cause: flush, and preemption;", report)

    def test_chance_is_no_cause(self):
        for seed in range(5):
            chance = random.Random(seed)
            requests = [[(1, "run", chance.choice(["parse", "flush", "compress"]) + " serve")
                         for _ in range(1 + int(chance.expovariate(0.7)))] for _ in range(1000)]
            rows = self.comparison(self.serve(self.machine(), requests))
            self.assertTrue(all(row["self"]["noise"] for row in rows), seed)

    def test_few_samples_show_a_cause_that_has_nearly_all_of_them(self):
        usual, slow = [(1, "block", "pthread_mutex_lock serve")], [(9, "block", "pthread_mutex_lock serve")]
        for flushes, cause in (20, "flush"), (12, None):
            sampled = [["flush"] * flushes + ["parse"] * (20 - flushes), ["flush"] * 8 + ["parse"] * 14]
            requests = [waits + [(1, "run", f"{name} serve")] for waits, names in zip([slow, usual], sampled)
                        for name in names]
            arguments = self.open(self.serve(self.machine(), requests + [usual] * 158))
            answer = self.succeed("report", "--json", "--slowest", 10, "--vs-rest", "--event", "cpu-clock", *arguments)
            self.assertEqual(json.loads(answer)["cause"], cause)

    def test_a_sample_weighs_no_more_than_the_brief_span_that_it_made_slow(self):
        machine = self.machine()
        for i in range(1002):
            machine.come_in(PID, i)
            if i % 100 == 7:
                machine.sample(machine.clock, PID, i + 0.005, self.stack("parse serve"))
            machine.go_out(PID, i + (0.04 if i % 100 == 7 else 0.01), *self.stack("take_job serve"))
        self.assertAlmostEqual(self.comparison(machine)[0]["self"]["new"] / MS, 0.04, delta=0.004)
