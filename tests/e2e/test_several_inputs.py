"""Every command adds up several inputs."""
import collections
import ctypes
import gzip
import json
import os
import re
import struct
import subprocess
import zlib
from pathlib import Path

from generated import PID, PROGRAM, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import Event, Source
from scheduler import MS, Scheduler
from support import ARCHITECTURES, FIXTURES, CommandTest, binary, symfs
from terminal import TmuxTest

SECOND = 10**9
WAITS = FIXTURES / "archives" / "waits.cgb"
SLICING = "perf", "record", "--switch-output=1s", "./scenes"


def run_of(*events, start=10, **counts):
    """So many samples of each event in each function, a tenth of a second apart."""
    recording = running_program(*events)
    time = start * SECOND
    for function, count in counts.items():
        for _ in range(count):
            for event in recording.events:
                add_stack(recording, function, "main", time=time, event=event)
            time += SECOND // 10
    return recording


def slice_of(start, host="example", **counts):
    recording = run_of(start=start, **counts)
    recording.made_by(*SLICING)
    recording.made_on(host, "6.1")
    return recording


class InputsTest(CommandTest):
    def files(self, *recordings):
        names = [self.write(f"{i + 1}/perf.data", each.as_file()).relative_to(self.scratch)
                 for i, each in enumerate(recordings)]
        return [*names, "--symfs", symfs()]

    def counts(self, *arguments):
        return self.folded("--weight", "samples", *arguments)

    def functions(self, *arguments):
        costs = collections.Counter()
        for row in json.loads(self.succeed("report", "--json", *arguments))["functions"]:
            costs.update({(row["name"], kind): row[kind] for kind in ("self", "total", "self_samples")})
        return +costs


class SumTest(InputsTest):
    def test_real_recordings_add_up_to_their_parts(self):
        names = "perf.data", "no-pie.data", "pipe-zstd.data", "clang.data", "no-build-id.data", "perf.data"
        paths, root = [self.recorded(name) for name in names], ["--symfs", symfs()]
        self.assertEqual(self.folded(*paths, *root),
                         sum((collections.Counter(self.folded(path, *root)) for path in paths), collections.Counter()))
        self.assertEqual(self.succeed("script", "--srcline", *paths, *root),
                         "".join(self.succeed("script", "--srcline", path, *root) for path in paths))

    def test_unnamed_code_of_one_build_keeps_its_name(self):
        recording = running_program()
        recording.mmap2(PID, 0x1000, 0x1000, 0, "/lib/libgone.so.1.2", build_id=bytes(range(20)))
        add_stack(recording, 0x1234, "main")
        self.assertEqual(self.counts(*self.files(recording, recording)), {"scenes;main;libgone.so.1.2+0x234": 2})
        self.assertIn(" libgone.so.1.2+0x234", self.succeed("diff", *self.files(recording, recording)))

    def test_a_report_is_the_same_whether_or_not_it_keeps_single_samples(self):
        self.succeed("archive", "-o", "run.cgb", *self.fixture())
        for paths in ["run.cgb", self.recorded()], [self.recorded(), "run.cgb", self.recorded("lld.data")]:
            arguments = *paths, "--symfs", symfs()
            self.assertEqual(self.functions(*arguments), self.functions("--time", "0%-100%", *arguments))

    def test_a_function_is_one_row_on_all_architectures(self):
        archives = [f"{arch}.cgb" for arch in ARCHITECTURES]
        for arch, name in zip(ARCHITECTURES, archives):
            self.succeed("archive", "-o", name, *self.fixture(arch=arch))
        self.assertEqual([row.symbol for row in self.report("-g", "none", *archives)].count("spin"), 1)
        self.assertEqual(self.functions(*archives)["spin", "total"],
                         sum(self.functions(name)["spin", "total"] for name in archives))
        self.assertRegex(self.succeed("doctor", *archives), r"architecture  x86_64\n +s390x\n")

    def test_runs_are_told_apart_whatever_their_names(self):
        first, second, *root = self.files(run_of(spin=2), run_of(spin=3))
        self.assertEqual(self.counts("--split-by", "run", first, second, first, *root),
                         {"1/perf.data;main;spin": 2, "2/perf.data;main;spin": 3, "1/perf.data #2;main;spin": 2})
        tree = self.succeed("report", "--tree", "--order", "caller", "--split-by", "run", first, second, *root)
        self.assertEqual(re.findall(r"\d/perf.data", tree), ["2/perf.data", "1/perf.data"])

    def test_one_pid_in_two_runs_is_two_processes(self):
        inputs = self.files(run_of(spin=2), run_of(spin=3))
        self.assertEqual(self.counts("--split-by", "process", *inputs),
                         {f"scenes 1:{PID};main;spin": 2, f"scenes 2:{PID};main;spin": 3})
        for ids, count in (f"{PID}", 5), (f"2:{PID}", 3), (f"1:1-{PID},3:{PID}", 2):
            self.assertEqual(self.counts("--pid", ids, *inputs), {"scenes;main;spin": count})
        self.assertEqual([sample["run"] for sample in self.samples(*inputs)], ["1/perf.data"] * 2 + ["2/perf.data"] * 3)

    def test_runs_start_together_and_keep_their_recorded_times(self):
        inputs = self.files(run_of(spin=5, main=5), run_of(start=5000, library_work=2, main=5))
        self.assertEqual(self.counts("--time", "0-0.15", *inputs),
                         {"scenes;main;spin": 2, "scenes;main;library_work": 2})
        self.assertEqual(self.samples(*inputs)[10]["time"], 5000 * SECOND)
        self.assertIn("own clock", self.attempt("report", "--time", "5000,5001", *inputs).stderr)

    def test_slices_line_up_and_share_their_threads(self):
        inputs = self.files(slice_of(11, library_work=10), slice_of(10, spin=10), slice_of(900, "other", main=1))
        self.assertEqual(self.counts("--time", "0-0.95", *inputs), {"scenes;main;spin": 10, "scenes;main;main": 1})
        self.assertEqual(self.counts("--time", "1-", "--split-by", "thread", *inputs),
                         {f"scenes 1:{PID};main;library_work": 10})
        self.assertEqual(self.counts("--split-by", "thread", *inputs[:2], *inputs[3:]),
                         {f"scenes {PID};main;library_work": 10, f"scenes {PID};main;spin": 10})
        self.assertEqual(self.counts("--time", "11.75,", *inputs[:2], *inputs[3:]), {"scenes;main;library_work": 2})
        self.assertRegex(self.succeed("doctor", *inputs), r"duration +1\.900 s")

    def test_a_child_keeps_its_mappings_and_its_name_in_later_slices(self):
        slices = [slice_of(start, spin=1) for start in (10, 11, 12, 13)]
        slices[0].fork(PID + 1, PID, PID + 1, 10 * SECOND)
        slices[1].fork(PID + 2, PID + 1, PID + 2, 11 * SECOND)
        slices[1].exit(PID + 1, PID + 1, 11 * SECOND + 1)
        for second in 12, 13:
            add_stack(slices[second - 10], "ping", "main", pid=PID + 2, tid=PID + 2, time=second * SECOND + 1)
        self.assertEqual(self.counts(*self.files(*slices)), {"scenes;main;spin": 4, "scenes;main;ping": 2})

    def test_a_thread_keeps_its_name_in_later_slices(self):
        slices = [slice_of(start) for start in (10, 11, 12)]
        for tid in PID + 1, PID + 2, PID + 3:
            slices[0].fork(PID, PID, tid, 10 * SECOND)
        slices[0].comm(PID, "worker", PID + 1, 10 * SECOND + 1)
        slices[0].comm(PID, "stale", PID + 3, 10 * SECOND + 1)
        for second, each in enumerate(slices, 10):
            if second > 10:
                each.comm(PID, "listed", PID + 3, 0)
            for tid in PID + 1, PID + 2, PID + 3:
                add_stack(each, "main", tid=tid, time=second * SECOND + 2)
        self.assertEqual(self.counts(*self.files(*slices)),
                         {"worker;main": 3, "scenes;main": 3, "stale;main": 1, "listed;main": 2})

    def test_an_empty_slice_does_no_harm(self):
        for inputs in [slice_of(10), slice_of(11, spin=2)], [slice_of(10, spin=2), slice_of(11)]:
            self.assertEqual(self.counts("--time", "0-1", "--split-by", "thread", *self.files(*inputs)),
                             {f"scenes {PID};main;spin": 2})

    def test_lost_samples_add_up(self):
        runs = run_of(spin=1), run_of(spin=1), run_of(spin=1)
        runs[1].lost(5)
        runs[2].lost_samples(7)
        self.assertIn("# Total Lost Samples: 12\n", self.succeed("report", *self.files(*runs)))
        self.assertIn("2/perf.data: 5 records were lost", self.warnings)

    def test_a_warning_that_all_share_is_given_once(self):
        inputs = self.files(*[run_of(spin=1)] * 3)[:3]
        self.succeed("report", inputs[0])
        alone = self.warnings
        self.succeed("report", *inputs)
        self.assertEqual((self.warnings, alone.count("not found")), (alone, 1))

    def test_source_and_assembly_show_the_sum(self):
        inputs = self.files(run_of(main=6), run_of(spin=1), run_of(spin=3))
        self.assertRegex(self.succeed("annotate", "--symbol", "^spin$", *inputs), r"\n +40\.0 +40\.0 ")
        result = self.attempt("annotate", "--assembly", "--symbol", "^spin$", *inputs)
        if "built without" not in result.stderr:
            self.assertRegex(result.stdout, r"\n +40\.0 +40\.0 ")

    def test_exports_name_the_runs(self):
        inputs = self.files(run_of(spin=1), run_of(spin=1))
        profiles = json.loads(self.succeed("export", "--format", "speedscope", *inputs))["profiles"]
        self.assertEqual([profile["name"] for profile in profiles],
                         [f"scenes {PID}/{PID} ({i}/perf.data)" for i in (1, 2)])
        self.succeed("export", "--format", "pprof", "-o", "out.pb", *inputs)
        self.assertIn(b"2/perf.data", gzip.decompress((self.scratch / "out.pb").read_bytes()))

    def test_an_unusable_input_is_named(self):
        result = self.attempt("report", *self.files(run_of(spin=1)), "missing.data")
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertIn("missing.data: No such file", result.stderr)

    def test_wrong_usage(self):
        for words in (["diff", "a", "b", "c"], ["diff", "--vs", "a", "b"], ["diff", "a", "b", "--vs"],
                      ["diff", "a", "--vs", "b", "--vs", "c"], ["report", "a", "--vs", "b"], ["report", "--demo", "a"],
                      ["report", "--cpu", "1:2", "a"], ["report", "--pid", "0:2", "a"], ["report", "-", "-"]):
            self.assertEqual(self.attempt(*words).status, 2, words)


class EventsTest(InputsTest):
    def refusal(self, *arguments):
        result = self.attempt("report", *arguments)
        self.assertEqual((result.status, result.stdout), (1, ""))
        return result.stderr

    def test_unlike_events_are_refused_with_their_files(self):
        inputs = self.files(run_of(spin=1), run_of(spin=1), run_of(Event("page-faults", config=2), spin=1))
        self.assertIn("1/perf.data has cpu-clock and 3/perf.data has page-faults", self.refusal(*inputs))
        self.assertIn("3/perf.data: no event is called 'cpu-clock'", self.refusal("--event", "cpu-clock", *inputs))
        self.assertIn("cpu-clock:u", self.refusal(*self.files(run_of(spin=1), run_of(Event("cpu-clock:u"), spin=1))))

    def test_periods_and_the_order_of_events_may_differ(self):
        inputs = self.files(run_of(Event(), Event("page-faults", config=2, period=1), spin=1),
                            run_of(Event("page-faults", config=2, period=3), Event("cpu-clock/period=5/", period=5),
                                   spin=1))
        self.assertEqual(self.folded(*inputs), {"scenes;main;spin": 1005})
        self.assertEqual(self.folded("--event", "page-faults", *inputs), {"scenes;main;spin": 4})

    def test_an_event_that_one_lacks_is_left_out(self):
        both, one = run_of(Event("page-faults", config=2), Event(), spin=1), run_of(spin=2)
        for runs, names in ((both, one), "1/perf.data has it, but 2/"), ((one, both), "2/perf.data has it, but 1/"):
            self.assertEqual([sample["event"] for sample in self.samples(*self.files(*runs))], ["cpu-clock"] * 3)
            self.assertIn(f"page-faults is left out: {names}", self.warnings)
            self.assertIn("page-faults", self.refusal("--event", "page-faults", *self.files(*runs)))

    def test_fields_stay_with_their_samples(self):
        archive = FIXTURES / "archives" / "fields.cgb"
        alone = [sample.get("fields") for sample in self.samples(archive)]
        self.succeed("archive", "-o", "both.cgb", archive, archive)
        self.assertEqual([sample.get("fields") for sample in self.samples("both.cgb")], alone * 2)
        self.assertTrue(any(alone))

    def test_fields_stay_when_an_event_before_theirs_is_left_out(self):
        alone = [sample for sample in self.samples(WAITS) if sample["event"] == "sched:sched_waking"]
        self.write("other.data", run_of(Event("sched:sched_waking", source=Source.TRACEPOINT)).as_file())
        self.succeed("archive", "-o", "sum.cgb", WAITS, "other.data")
        self.assertEqual([sample["fields"] for sample in self.samples("sum.cgb")], [each["fields"] for each in alone])
        self.assertTrue(alone)

    def test_waits_and_their_wakers_add_up(self):
        self.succeed("archive", "-o", "twice.cgb", WAITS, WAITS)
        for options in (["wall-time"], ["off-cpu", "--state", "blocked"], ["woken-by", "--waiting-in", "await_item"]):
            options = "--no-kernel", "--event", *options
            alone = self.folded(*options, WAITS)
            self.assertEqual(self.folded(*options, "twice.cgb"), {k: 2 * v for k, v in alone.items()})
            self.assertTrue(alone)

    def test_an_empty_slice_in_any_place_keeps_the_derived_events(self):
        busy = Scheduler()
        busy.come_in(PID, 0)
        busy.compute(PID, 0, 10, "main")
        busy.go_out(PID, 10, "spin", "main")
        busy.come_in(PID, 40)
        empty, full, *search = self.files(Scheduler().recording, busy.recording)
        alone = self.folded("--event", "off-cpu", full, *search)
        self.assertEqual(list(alone.values()), [30 * MS])
        for inputs in [empty, full], [empty, empty, full, empty]:
            self.assertEqual(self.folded("--event", "off-cpu", *inputs, *search), alone)
            self.succeed("archive", "-o", "sum.cgb", *inputs, *search)
            self.assertNotIn("left out", self.warnings)
            self.assertEqual(self.folded("--event", "off-cpu", "sum.cgb"), alone)
        self.assertIn("has no samples", self.attempt("report", "--event", "off-cpu", empty, empty).stderr)

    def test_runs_start_at_their_first_samples_however_long_they_waited_before(self):
        def after_waiting(start):
            machine = Scheduler()
            machine.come_in(PID + 1, 0)
            machine.come_in(PID, start)
            machine.compute(PID, start, start + 20, "spin")
            machine.go_out(PID, start + 20, "main")
            machine.come_in(PID, 100)
            return machine.recording
        *paths, option, root = self.files(after_waiting(10), after_waiting(60))
        for number, path in enumerate(paths):
            self.succeed("archive", "-o", f"{number}.cgb", path, option, root)
        self.succeed("archive", "-o", "both.cgb", "0.cgb", "1.cgb")
        early = ["--event", "cpu-clock", "--time", "0-0.0095", option, root]
        for inputs, runs in (paths, 2), (["0.cgb", "1.cgb"], 2), (["1.cgb", "both.cgb"], 3):
            self.assertEqual(sum(self.folded(*inputs, *early).values()), runs * 10 * MS, inputs)

    def test_an_export_does_not_lack_the_inline_frames_that_it_has(self):
        recording = [FIXTURES / "x86_64" / "perf.data", "--symfs", FIXTURES / "x86_64" / "symfs"]
        self.succeed("export", *recording, "-o", "run.pprof")
        self.succeed("report", "run.pprof", *recording)
        self.assertNotIn("scenes has no debug info", self.warnings)

    def test_a_recording_does_not_lack_what_its_archive_has(self):
        machine = Scheduler()
        machine.go_out(PID, 10, "spin", "main")
        machine.come_in(PID, 40)
        path, *search = self.files(machine.recording)
        self.succeed("archive", "-o", "run.cgb", path, *search)
        for inputs in [path, "run.cgb"], ["run.cgb", path]:
            self.succeed("report", *inputs, *search)
            self.assertNotIn("left out", self.warnings)

    def test_a_derived_event_that_one_lacks_is_refused_only_if_it_is_named(self):
        inputs = [WAITS, *self.files(run_of(spin=1))]
        self.assertIn("spin", self.succeed("report", *inputs))
        self.assertIn("off-cpu is left out", self.warnings)
        self.assertIn("1/perf.data: off-cpu needs", self.refusal("--event", "off-cpu", *inputs))


class ArchiveTest(InputsTest):
    def test_it_keeps_the_runs_and_can_be_added_again(self):
        *paths, option, root = self.files(slice_of(11, library_work=3), run_of(start=70, main=2), slice_of(10, spin=4))
        self.succeed("archive", "-o", "all.cgb", *paths, option, root)
        self.succeed("archive", "-o", "two.cgb", *paths[:2], option, root)
        for command in (["script", "--json"], ["export", "--split-by", "run", "--time", "0.15-"],
                        ["report", "--split-by", "thread", "--tree"]):
            self.assertEqual(self.succeed(*command, "all.cgb"), self.succeed(*command, *paths, option, root))
            self.assertEqual(self.succeed(*command, "two.cgb", paths[2], option, root),
                             self.succeed(*command, "all.cgb"))
        self.assertEqual(json.loads(self.succeed("diff", "--json", "two.cgb", "all.cgb"))["old"]["runs"],
                         ["1/perf.data #2", "2/perf.data #2"])

    def test_a_partial_one_does_not_end_the_loading(self):
        self.succeed("archive", "-o", "run.cgb", *self.files(run_of(spin=1)))
        whole = (self.scratch / "run.cgb").read_bytes()
        payload = bytearray(subprocess.run(["zstd", "-dq"], input=whole[24:], capture_output=True, check=True).stdout)
        payload[payload.index(b"x86_64") + len("x86_64") + 4] = 1  # past three strings and a flag
        packed = subprocess.run(["zstd", "-q"], input=payload, capture_output=True, check=True).stdout
        self.write("partial.cgb", whole[:12] + struct.pack("<I", zlib.crc32(packed)) + whole[16:24] + packed)
        self.assertEqual(self.counts("run.cgb", "partial.cgb", "run.cgb"), {"scenes;main;spin": 3})

    def test_the_kept_one_still_opens(self):
        self.assertEqual(self.counts("--split-by", "run", "--time", "0.15-1.05", FIXTURES / "archives" / "runs.cgb"),
                         {"late;main;library_work": 1, "early;main;spin": 2, "other;main;main": 3})


class OpenCounter:
    """Counts how often a file is opened. The closes between keep the kernel from joining the events."""
    OPEN, CLOSE = 0x20, 0x10

    def __init__(self, test, path):
        libc = ctypes.CDLL(None)
        self.fd = libc.inotify_init1(os.O_NONBLOCK)
        if self.fd < 0:
            test.skipTest("no inotify instance is to be had")
        test.addCleanup(os.close, self.fd)
        test.assertGreaterEqual(libc.inotify_add_watch(self.fd, bytes(path), self.OPEN | self.CLOSE), 0)

    def take(self):
        return sum(mask == self.OPEN for _, mask, _, _ in struct.iter_unpack("iIII", os.read(self.fd, 1 << 20)))


class SharedBinariesTest(InputsTest):
    def test_ten_runs_open_no_more_than_one(self):
        counters = [OpenCounter(self, self.install(f"root{PROGRAM.path}", binary("pie/scenes"))),
                    OpenCounter(self, self.write("kallsyms", kallsyms()))]
        runs = [run_of(**{function: 1}) for function in ("spin", "main") * 5]
        for run in runs:
            map_kernel(run)
            add_stack(run, "main", kernel=in_kernel("read_file"))
        *paths, _, _ = self.files(*runs)
        options = "--symfs", "root", "--kallsyms", "kallsyms"
        self.succeed("report", "--tree", paths[0], *options)
        once = [counter.take() for counter in counters]
        for command in ["report", "--tree", *paths], ["diff", *paths[:5], "--vs", *paths[5:]]:
            self.succeed(*command, *options)
            self.assertEqual([counter.take() for counter in counters], once)

    def test_another_build_does_not_borrow_the_file(self):
        right, wrong = run_of(spin=1), run_of(spin=2)
        right.build_id(PROGRAM.path, PROGRAM.elf.build_id)
        wrong.build_id(PROGRAM.path, bytes(range(20)))
        for runs in (right, wrong), (wrong, right):
            named = {stack: count for stack, count in self.counts(*self.files(*runs)).items() if "spin" in stack}
            self.assertEqual(named, {"scenes;main;spin": 1})
            self.assertIn("build id", self.warnings)

    def test_each_boot_of_a_kernel_has_its_own_addresses(self):
        runs = run_of(), run_of()
        for run, text, function in zip(runs, (0xffffffff81000000, 0xffffffff81000100), ("copy_bytes", "read_file")):
            map_kernel(run, text)
            add_stack(run, "main", kernel=in_kernel(function, text=text))
        self.assertEqual(self.counts(*self.files(*runs), "--kallsyms", self.write("kallsyms", kallsyms())),
                         {"scenes;main;copy_bytes": 1, "scenes;main;read_file": 1})


class BrowserTest(InputsTest, TmuxTest):
    def test_the_header_and_one_runs_thread(self):
        self.browse(*self.files(run_of(spin=2), run_of(spin=7)))
        self.expect("perf.data +1  cpu-clock  9 samples  0.6s  2 threads")
        self.press("4")
        self.expect(f" 2:{PID} ")
        self.press("End", "Enter")
        self.expect("7 of 9 samples")

    def test_the_views_and_the_header_go_by_what_the_input_has(self):
        inputs = Path(__file__).parent.parent / "fuzz/inputs/readers/speedscope"
        self.browse(str(inputs / "evented"))
        self.expect("time  900 ms  1 thread")
        self.press("8")
        self.expect("load")
        self.press("5")
        self.expect("speedscope has no DSOs")

    def test_folded_text_from_a_pipe_says_what_it_lacks(self):
        self.browse("-", before="echo 'main;work 12' |")
        self.expect("12 samples")
        self.assertNotIn("thread", self.screen())
        for key, lack in ("4", "threads or times"), ("5", "DSOs"), ("6", "single samples"), ("A", "machine code"):
            self.press(key)
            self.expect(f"folded text has no {lack}")
