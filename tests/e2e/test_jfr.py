"""JFR files as input: recordings of JDK 17 and 25, and written chunks for what those do not have."""
import collections
import gzip
import lzma
import random
import re
import shutil
import struct

from jfr_writer import DURATION, STACK, START, TIME, USUAL, Chunk, event, frame, thread, trace
from profile_support import ProfileTest
from support import FIXTURES, names
from terminal import TmuxTest

SHOP = FIXTURES / "jfr/src/main/java/app/Shop.java"
MILLISECOND = 10**6
COUNTS = {17: {"jdk.ExecutionSample": 28, "jdk.ObjectAllocationSample": 84, "jdk.ThreadPark": 2, "app.Order": 2},
          25: {"jdk.ExecutionSample": 78, "jdk.ObjectAllocationSample": 40, "jdk.ThreadPark": 3, "app.Order": 2}}


def recording(version):
    return lzma.decompress((FIXTURES / f"jfr/jdk{version}.jfr.xz").read_bytes())


class JfrTest(ProfileTest):
    def jdk(self, version=25):
        return self.write(f"jdk{version}.jfr", recording(version))

    def file(self, *chunks):
        return self.write("in.jfr", b"".join(each if isinstance(each, bytes) else each.as_file() for each in chunks))


class BrowserTest(JfrTest, TmuxTest):
    def test_the_process_goes_by_the_thread_that_has_no_samples(self):
        self.browse(self.jdk())
        self.press("4")
        self.expect("all threads")
        self.assertRegex(self.screen(), r"java +pid \d+")


class RecordedTest(JfrTest):
    def test_counts_are_those_of_jfr_summary(self):
        for version, counts in COUNTS.items():
            for name, count in counts.items():
                self.assertEqual(self.summary("--event", name, self.jdk(version))["samples"], count, (version, name))
                self.assertEqual(self.warnings, "")

    def test_a_report_that_only_counts_the_other_events_is_that_of_an_archive(self):
        twice = self.file(recording(25), recording(17))
        self.succeed("archive", twice, "-o", "all.cgb")
        for event_option in [], ["--event", "jdk.ObjectAllocationSample"], ["--event", "app.Order"]:
            direct, archived = (re.sub(r", off-cpu \(\d+\)|# The time spent waiting.*\n", "",
                                       self.succeed("report", *event_option, path)) for path in (twice, "all.cgb"))
            self.assertEqual(direct, archived)

    def test_a_sample_weighs_its_period(self):
        for version in COUNTS:
            report = self.summary(self.jdk(version))
            self.assertEqual((report["total"], report["unit"]), (report["samples"] * 10 * MILLISECOND, "nanoseconds"))

    def test_allocations_and_locks_by_class(self):
        arguments = "--event", "jdk.ObjectAllocationSample", self.jdk()
        self.assertEqual(self.summary(*arguments)["unit"], "bytes")
        self.assertEqual(list(self.roots("objectClass", "--symbol", "Shop.allocate", *arguments)), ["long[]"])
        by_class = self.roots("monitorClass", "--event", "jdk.JavaMonitorEnter", self.jdk())
        self.assertIn("app.Shop$Till", max(by_class, key=by_class.get))

    def test_an_event_of_the_program_has_its_fields(self):
        first, second = (sample["fields"] for sample in self.samples("--event", "app.Order", self.jdk(17)))
        self.assertEqual((first["customer"], first["items"], first["price"], first["express"]),
                         ("Zo\u00eb \U0001f600", 1, "2.5", "true"))
        self.assertGreater(second["duration"], 90 * MILLISECOND)

    def test_deep_stacks_are_marked_and_virtual_threads_are_threads(self):
        samples = self.samples(self.jdk())
        self.assertEqual({len(sample["frames"]) for sample in samples if sample["end"] != "recorded"}, {64})
        self.assertIn("app.Shop.compute(int)", self.selves("--comm", "virtual", self.jdk()))

    def test_deep_stacks_make_totals_lower_bounds(self):
        self.assertIn("so Totals are lower bounds", self.succeed("report", self.jdk()))
        self.succeed("archive", self.jdk(), "-o", "all.cgb")
        self.assertRegex(self.succeed("doctor", "all.cgb"), r"(?s)jfr-depth.*fix: .*stackdepth=")

    def test_only_off_cpu_is_offered(self):
        self.assertIn("see --event off-cpu\n", self.succeed("report", self.jdk()))

    def test_the_process_is_not_named_after_a_worker(self):
        self.assertRegex("".join(self.folded("--split-by", "process", self.jdk())), r"^java \d+;")

    def test_my_code_hides_the_library(self):
        self.assertEqual([name for name in self.selves("--my-code", self.jdk()) if name.startswith(("java.", "jdk."))],
                         [])

    def test_exports_archives_and_sums(self):
        for name in "jdk.ExecutionSample", "jdk.ObjectAllocationSample", "off-cpu":
            self.assert_survives_exports(self.jdk(), name)

    def test_compressed_and_from_a_pipe(self):
        self.assertEqual(self.total("-", stdin=gzip.compress(recording(17))), self.total(self.jdk(17)))

    def test_the_gate(self):
        def run(name, slow):
            chunk = Chunk().set("period", "10 ms")
            for time in range(2000 + slow):
                chunk.sample(trace("app.A.fast" if time < 1000 else "app.A.slow", "app.A.main"), time)
            return self.write(name, chunk.as_file())
        self.succeed("diff", "--fail-above", "5", run("old.jfr", 0), run("same.jfr", 1))
        result = self.attempt("diff", "--fail-above", "5", "old.jfr", run("new.jfr", 1000))
        self.assertEqual(result.status, 3, result.stderr)
        self.assertIn("app.A.slow", result.stdout + result.stderr)


class SourceTest(JfrTest):
    def shows_source(self, *arguments):
        return "value = mix(value + i);" in self.attempt("annotate", "--symbol", "compute", *arguments).stdout

    def test_by_package_under_the_working_directory(self):
        path = self.jdk()
        self.write("lib/src/other/app/Shop.java", SHOP.read_text().replace("package app;", "package other.app;"))
        self.assertFalse(self.shows_source(path))
        for place in "src/main/java/app", "shop/core/src/app", "flat":
            self.install(f"{place}/Shop.java", SHOP)
            self.assertTrue(self.shows_source(path), place)
            shutil.rmtree(self.scratch / place)

    def test_in_a_closed_folder_away_from_the_recording(self):
        self.install("src/app/Shop.java", SHOP)
        self.assertTrue(self.shows_source(self.write("elsewhere/in.jfr", recording(25))))

    def test_under_source_map(self):
        self.assertTrue(self.shows_source(self.jdk(), "--source-map", f".={FIXTURES}/jfr"))

    def test_two_files_of_one_class_are_doubted(self):
        self.install("new/app/Shop.java", SHOP)
        self.install("old/v1/app/Shop.java", SHOP)
        result = self.attempt("annotate", "--symbol", "compute", self.jdk())
        self.assertIn("old/v1/app/Shop.java", result.stdout + result.stderr)


class WrittenTest(JfrTest):
    def test_random_stacks_come_back_across_chunks(self):
        chance = random.Random(1)
        for first_id, first_key in (2, 1), (5000, 2**56 - 40), (2**40, 2**64 - 5000):
            chunks, written = [], collections.Counter()
            for turn in range(3):
                chunks.append(Chunk(first_id=first_id + turn, first_key=first_key))
                for _ in range(100):
                    stack = [(f"a.C{chance.randrange(4)}.m", chance.choice([1, 200, 70000]),
                              chance.choice(["Inlined", "JIT compiled"])) for _ in range(chance.randint(1, 12))]
                    chunks[-1].sample(trace(*(frame(*each, place=chance.randrange(300)) for each in stack)))
                    written[tuple((f"{name}()", line) for name, line, _ in stack)] += 1
            path = self.file(*chunks)
            self.assertEqual(collections.Counter(tuple((each["symbol"], each["line"]) for each in sample["frames"])
                                                 for sample in self.samples(path)), written)

    def test_inlined_frames(self):
        path = self.file(Chunk().sample(trace(frame("a.B.get", 3, "Inlined"), frame("a.B.run", 9, "JIT compiled"))))
        self.assertEqual(self.folded("--no-inline", path), {"main;a.B.run()": 1})

    def test_a_layout_that_no_jdk_has(self):
        chunk = Chunk({"jdk.types.StackFrame": ["double odd", "*jdk.types.FrameType type", "long[] extra",
                                                "int lineNumber", "*jdk.types.Method method"],
                       "jdk.types.StackTrace": ["*jdk.types.StackFrame[] frames", "boolean truncated"]},
                      {"j9.Pause": ["float load", STACK, "long duration Timespan MILLISECONDS", TIME]})
        chunk.add("j9.Pause", startTime=5, duration=7, stackTrace=trace(frame("a.B.c", 4), "a.B.main"))
        sample, = self.samples(self.file(chunk))
        self.assertEqual((sample["event"], sample["period"], sample["time"], names(sample)),
                         ("j9.Pause", 7 * MILLISECOND, START + 5000, ["a.B.c()", "a.B.main()"]))

    def test_the_period_may_change_or_be_told_late(self):
        stack = trace("a.B.c")
        path = self.file(Chunk().sample(stack, 1),
                         Chunk().set("period", "20 ms", 2).sample(stack, 3).set("period", "1 ms", 4).sample(stack, 5))
        self.assertEqual([sample["period"] // MILLISECOND for sample in self.samples(path)], [20, 20, 1])

    def test_weights(self):
        size = "long size DataAmount BYTES"
        chunk = Chunk(events={"jdk.OldObjectSample": [*USUAL, "long objectSize DataAmount BYTES"],
                              "jdk.ZAllocationStall": [*USUAL, size], "profiler.Malloc": [TIME, STACK, size],
                              "app.Instant": USUAL})
        for name in "jdk.OldObjectSample", "jdk.ZAllocationStall", "profiler.Malloc":
            chunk.add(name, stackTrace=trace("a.B.c"), duration=3, size=40, objectSize=500)
        path = self.file(chunk.add("app.Instant", stackTrace=trace("a.B.c")))
        for name, weight in ("jdk.OldObjectSample", 1), ("jdk.ZAllocationStall", 3000), ("profiler.Malloc", 40), (
                "app.Instant", 1):
            self.assertEqual(self.total("--event", name, path), weight, name)

    def test_off_cpu_counts_no_moment_twice(self):
        on = thread(7, "main")
        chunk = Chunk().add("jdk.ThreadPark", startTime=20, duration=50, eventThread=on, stackTrace=trace("a.B.park"))
        chunk.add("jdk.SocketRead", startTime=10, duration=100, eventThread=on, stackTrace=trace("a.B.read"))
        chunk.add("jdk.ThreadPark", startTime=200, duration=5, eventThread=on, stackTrace=trace("a.B.park"))
        self.assertEqual(self.selves("--event", "off-cpu", self.file(chunk)),
                         {"a.B.read()": 100000, "a.B.park()": 5000})

    def test_async_profiler(self):
        chunk = Chunk().set("wall", "5000000", of="jdk.ExecutionSample")
        stack = trace(frame(".futex_wait", kind="Kernel"), frame("libc.so.6.read", descriptor="()L;"), "a.B.c")
        chunk.add("profiler.WallClockSample", startTime=1, sampledThread=thread(7, "main"), stackTrace=stack, samples=3)
        path = self.file(chunk)
        self.assertEqual(self.selves(path), {"futex_wait": 15 * MILLISECOND})
        self.assertEqual(self.selves("--no-kernel", "--dso", "libc", path), {"read": 15 * MILLISECOND})

    def test_an_event_without_stacks_is_read_when_it_is_named(self):
        chunk = Chunk(events={"jdk.GCPhasePause": [TIME, DURATION]}).sample(trace("a.B.c"))
        path = self.file(chunk.add("jdk.GCPhasePause", startTime=9, duration=4))
        self.assertNotIn("GCPhasePause", self.succeed("report", path))
        self.assertEqual(self.selves("--event", "jdk.GCPhasePause", path), {"[no stack]": 4000})
        self.assertIn('"max":4000,', self.succeed("spans", "--json", "--spans", "event:jdk.GCPhasePause", path))

    def test_what_is_no_recorded_wait_is_not_taken_for_running(self):
        chunk = Chunk(events={"app.Request": USUAL}).sample(trace("a.B.c"))
        chunk.add("app.Request", startTime=90000, duration=4000, eventThread=thread(7, "main"))
        chunk.add("jdk.ThreadPark", startTime=91000, duration=1000, eventThread=thread(7, "main"),
                  stackTrace=trace("a.B.d"))
        self.assertRegex(self.succeed("spans", "--spans", "event:app.Request", self.file(chunk)),
                         r"4.00 ms +- 1.00 ms +- ")

    def test_the_slowest_events_are_spans(self):
        options = "--spans", "event:jdk.JavaMonitorEnter", "--slowest", 1, "--event", "off-cpu"
        self.assertEqual(list(self.selves(*options, self.jdk(17))), ["app.Shop.pay()"])


class BadInputTest(JfrTest):
    def test_a_cut_keeps_the_whole_chunks(self):
        whole = recording(17)
        for kept in 3, 40, 68, 5000, len(whole) // 2:
            self.assertGreaterEqual(self.summary(self.file(whole, whole[:kept]))["samples"],
                                    COUNTS[17]["jdk.ExecutionSample"])
            self.assertRegex(self.warnings, "cut short|no chunk")

    def test_a_file_that_is_still_written_counts_up_to_its_last_flush(self):
        chunk = Chunk().sample(trace("a.B.c")).flush().sample(trace("a.B.c")).sample(trace("a.B.d"))
        flushed = len(chunk.body) + len(chunk.metadata()) + 68
        self.assertEqual(self.selves(self.file(chunk.as_file(state=3)[:flushed])), {"a.B.c()": 1})
        self.assertIn("still being written", self.warnings)

    def test_an_event_with_the_id_of_metadata(self):
        chunk = Chunk().sample(trace("a.B.c"))
        chunk.body += event(0, b"\1\2\3\4\5\6")
        self.assertEqual(self.total(self.file(chunk)), 1)

    def test_refusals(self):
        data = Chunk().sample(trace("a.B.c")).as_file()
        self.assert_refused("version 0.9 of JFR", data[:4] + struct.pack(">HH", 0, 9) + data[8:])
        self.assert_refused("cut short before its metadata", data[:100])
        self.assert_refused("nested more than 32 deep", Chunk({"Loop": ["Loop inner"]}).as_file())
        self.assert_refused("more than 256 fields", Chunk({"Wide": [f"int f{n}" for n in range(257)]}).as_file())
