"""`doctor` names each cause with its share, its evidence and its fix."""
import re

from generated import (KERNEL_TEXT, PID, PROGRAM, UNMAPPED, add_dump, add_stack, dump_event, in_kernel, kallsyms,
                       map_kernel, return_into_start, running_program)
from perf_writer import BASIC_FIELDS, BIG_ENDIAN, Event
from support import ARCHITECTURES, CommandTest, binary, tool
from terminal import TmuxTest

PROGRAM_PATH = "root/opt/fixture/pie/scenes"


def with_whole_stacks(count=1, **options):
    recording = running_program(dump_event(**options))
    for _ in range(count):
        add_dump(recording, PROGRAM.at("spin", 0), [return_into_start()])
    return recording


def with_chains(*chains, event=None, **options):
    recording = running_program(event or Event(), **options)
    for chain in chains:
        add_stack(recording, *chain)
    return recording


class InBrowserTest(TmuxTest):
    def test_the_header_leads_from_rows_of_addresses_to_the_fix(self):
        tool("objcopy", "--strip-all", self.install(PROGRAM_PATH, binary("pie/scenes")))
        self.browse(*self.generated(with_chains(["spin", "play", "main"]), "root"))
        self.expect("! 100% unnamed (i)")
        self.press("i")
        self.expect("install debug packages")


class DoctorTest(CommandTest):
    def doctor(self, recording, *options, root=None):
        return self.succeed("doctor", *self.generated(recording, root), *options)

    def assert_finding(self, text, share, title, *details):
        found = re.search(rf"^ +{re.escape(share)}  {re.escape(title)}.*\n(?: {{10}}.*\n)*", text, re.MULTILINE)
        self.assertTrue(found, text)
        for detail in details:
            self.assertIn(detail, found[0])

    def assert_all_clear(self, text):
        self.assertIn("\nAll clear", text)
        self.assertNotIn("Problems", text)

    def test_the_recording_is_described(self):
        text = self.succeed("doctor", *self.fixture(arch="s390x"))
        for fact in ("host", "architecture +s390x", r"kernel +6\.1", r"perf version +6\.1", "command .*record",
                     r"event +cpu-clock:u: \d+ samples.*DWARF call graph from dumps of \d+ bytes", "lost +nothing"):
            self.assertRegex(text, f"\n  {fact}")

    def test_a_healthy_recording_gets_one_line(self):
        self.assertRegex(self.doctor(with_whole_stacks()), r"complete +1 sample\n\nAll clear[^\n]*\n$")

    def test_healthy_frame_pointer_chains_may_be_short_or_end_in_rubbish(self):
        self.assert_all_clear(self.doctor(with_chains(["main", "_start"], ["spin", "play", "main", UNMAPPED])))

    def test_real_frame_pointers_are_not_doubted(self):
        for arch in set(ARCHITECTURES) - {"s390x"}:
            with self.subTest(arch):
                self.assertNotIn("a guess", self.succeed("doctor", *self.fixture("frame-pointer.data", arch)))

    def test_no_frame_pointers(self):
        text = self.doctor(with_chains(["library_spin", UNMAPPED], ["library_spin"], ["spin"],
                                       ["spin", "play", "main"]))
        self.assert_finding(text, "75.0%", "no frame pointers (a guess)", "50.0%  /opt/fixture/pie/libscenes.so",
                            "-fno-omit-frame-pointer")

    def test_the_report_flags_chains_that_stop_early(self):
        whole = ["spin", "play", "main"]
        self.assertIn("75.0 percent of frame-pointer chains stop early",
                      self.succeed("report", *self.generated(with_chains(["spin"], ["spin"], ["ping"], whole))))
        self.assertNotIn("Truncated", self.succeed("report", *self.generated(with_chains(["spin"], *[whole] * 9))))

    def test_every_recording_that_is_advised_for_s390x_has_the_software_clock(self):
        strays = with_chains([UNMAPPED], [2 * UNMAPPED], ["spin"], order=BIG_ENDIAN)
        strays.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon", time=1)
        strays.lost(7)
        flat = with_chains(["spin"], event=Event(fields=BASIC_FIELDS), order=BIG_ENDIAN)
        texts = [self.doctor(strays), self.doctor(flat), self.succeed("doctor", *self.fixture(arch="s390x")),
                 self.doctor(self.with_jit("py::f:/a.py", Event(), order=BIG_ENDIAN), root="root")]
        for text in texts:
            fixes = re.findall("fix: .*record .*", text)
            self.assertTrue(fixes, text)
            self.assertEqual([fix for fix in fixes if "-e cpu-clock" not in fix], [])
        self.assertNotIn("-e cpu-clock", self.doctor(with_chains(["spin"], [UNMAPPED])))

    def with_jit(self, symbol, event, **options):
        """One sample, whose stack stops in generated code."""
        self.write(f"root/tmp/perf-{PID}.map", f"{UNMAPPED:x} 100 {symbol}\n")
        recording = running_program(event, **options)
        recording.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon")
        if event.dump_size:
            add_dump(recording, UNMAPPED, [1, 2, 3])
        else:
            add_stack(recording, UNMAPPED)
        return recording

    def test_cpython_is_not_sent_from_one_call_graph_to_the_other_and_back(self):
        for event, title in ((dump_event(), "no unwind tables"), (Event(), "no frame pointers")):
            text = self.doctor(self.with_jit("py::work:/app/main.py", event), root="root")
            self.assert_finding(text, "100.0%", title, "-X perf_jit", "3.12")
            self.assertNotIn("perf inject", text)

    def test_hotspots_callers_come_from_jfr(self):
        recording = self.with_jit("void Main.work()", dump_event())
        recording.mmap2(PID, 2 * UNMAPPED, 0x1000, 0, "/jdk/lib/server/libjvm.so")
        add_dump(recording, 2 * UNMAPPED, [1, 2, 3])
        self.assertIn("gets Java's callers from JFR", self.doctor(recording, root="root"))

    def test_openj9_keeps_java_frames_elsewhere(self):
        for event in (dump_event(), Event()):
            recording = self.with_jit("Main.work()V_hot", event)
            recording.mmap2(PID, 2 * UNMAPPED, 0x1000, 0, "/jdk/lib/default/libj9vm29.so")
            add_stack(recording, 2 * UNMAPPED, period=0)
            text = self.doctor(recording, root="root")
            self.assert_finding(text, "100.0%", "Java stacks have no callers", "a stack of its own")
            self.assertNotIn("--call-graph", text)

    def test_causes_of_under_one_percent_share_a_line(self):
        recording = with_whole_stacks(200)
        add_dump(recording, PROGRAM.at("spin_without_cfi", 4), [1, 2, 3], period=1500)
        add_dump(recording, PROGRAM.at("spin", 0), [PROGRAM.at("ping", 4)], period=500)
        add_dump(recording, PROGRAM.at("spin", 0), [], period=48000)
        text = self.doctor(recording)
        self.assert_finding(text, "19.2%", "the stack dump is too small", "fix:")
        self.assertTrue(text.endswith("\n     <1%  each: no unwind tables in scenes; "
                                      "frames that cannot be trusted in scenes\n"), text)

    def test_the_s390x_kernel_is_blamed_only_if_no_chain_has_a_caller(self):
        self.assert_finding(self.succeed("doctor", *self.fixture("frame-pointer.data", "s390x")), "100.0%",
                            "no back chain (a guess)", "-mbackchain", "Linux 6.1")
        self.assertNotIn("6.1", self.doctor(with_chains(["spin"], ["spin", "play", "main"], order=BIG_ENDIAN)))

    def test_chains_at_the_kernels_limit(self):
        text = self.doctor(with_chains(["descend"] * 5, ["spin", "play", "main"], event=Event(max_stack=5)))
        self.assert_finding(text, "50.0%", "chains reach the kernel's limit", "5 frames", "perf_event_max_stack")

    def test_no_call_graph(self):
        self.assert_finding(self.succeed("doctor", *self.fixture("no-call-graph.data")), "100.0%", "no call graph",
                            "--call-graph dwarf")

    def test_a_small_dump_is_weighed_by_period_and_gets_a_bigger_size(self):
        for size, advice in ((64, "dwarf,8192 (a guess"), (8192, "dwarf,32768"), (32768, "dwarf,65528")):
            recording = with_whole_stacks(dump_size=size)
            add_dump(recording, PROGRAM.at("spin", 0), [], period=3000)
            self.assert_finding(self.doctor(recording), "75.0%", "the stack dump is too small", f"{size} bytes",
                                "--stitch may", advice)

    def test_another_threads_whole_stack_is_no_hope_for_stitching(self):
        recording = with_whole_stacks()
        add_dump(recording, PROGRAM.at("spin", 0), [], tid=PID + 1)
        self.assertIn("nothing to borrow", self.doctor(recording))

    def test_a_tiny_share_is_neither_zero_nor_an_alarm(self):
        recording = with_whole_stacks()
        add_dump(recording, PROGRAM.at("spin", 0), [], period=1)
        add_dump(recording, PROGRAM.at("spin", 0), [return_into_start()], period=10**6)
        text = self.doctor(recording)
        self.assertIn("<0.1%  dump-exhausted", text)
        self.assertTrue(text.endswith("\n     <1%  each: the stack dump is too small\n"), text)
        self.assertIn("Nearly all clear", text)

    def test_a_missing_binary(self):
        recording = with_whole_stacks()
        recording.build_id(PROGRAM.path, PROGRAM.elf.build_id)
        text = self.doctor(recording, root=".")
        self.assert_finding(text, "100.0%", f"{PROGRAM.path} is missing", f"tried .{PROGRAM.path}",
                            PROGRAM.elf.build_id.hex(), "100.0% of stacks are truncated here", "--symfs")
        self.assertNotIn("Warnings", text)

    def test_a_rebuilt_binary(self):
        recording = with_whole_stacks()
        recording.build_id(PROGRAM.path, b"\xab" * 20)
        self.assert_finding(self.doctor(recording), "100.0%", f"{PROGRAM.path} was rebuilt", "ab" * 20,
                            PROGRAM.elf.build_id.hex(), "tried ")

    def test_a_missing_binary_that_the_filters_hide_is_still_a_warning(self):
        self.install(PROGRAM_PATH, binary("pie/scenes"))
        recording = with_chains(["spin", "play", "main"], ["library_spin", "play", "main"])
        self.assertRegex(self.doctor(recording, "--dso", "scenes", root="root"), r"Warnings\n.*libscenes.so")

    def test_no_debug_info_is_a_note_even_for_a_caller(self):
        self.install("root/opt/fixture/pie/libscenes.so", binary("pie/libscenes.so"))
        tool("objcopy", "--strip-all", self.install(PROGRAM_PATH, binary("pie/scenes")))
        text = self.doctor(with_chains(["library_spin", "play", "main"]), root="root")
        self.assert_all_clear(text)
        self.assert_finding(text, "100.0%", "no debug info", f"{PROGRAM.path} (names are missing too)", "-g")

    def test_it_is_not_all_clear_if_the_hot_code_has_no_names(self):
        tool("objcopy", "--strip-all", self.install(PROGRAM_PATH, binary("pie/scenes")))
        text = self.doctor(with_chains(["spin", "play", "main"]), root="root")
        self.assertIn("\nNames are missing for 100.0% of the cost.\n", text)
        self.assertNotIn("All clear", text)

    def test_an_interpreter_hides_names_unless_it_only_calls_compiled_code(self):
        self.install(PROGRAM_PATH, binary("pie/scenes"))
        for interpreter in ("Interpreter", "Builtins_InterpreterEntryTrampoline"):
            self.write(f"root/tmp/perf-{PID}.map", f"{UNMAPPED:x} 10 {interpreter}\n{UNMAPPED + 16:x} 10 compiled\n")
            recording = running_program(Event())
            recording.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon")
            for leaf in ("spin", *[UNMAPPED + 18] * 3):
                add_stack(recording, leaf, UNMAPPED + 2, "main")
            text = self.doctor(recording, root="root")
            self.assert_finding(text, "25.0%", "interpreted code has no names", "cgbrowse record")
            self.assertIn("\nNames are missing for 25.0% of the cost.\n", text)

    def test_a_runtime_is_called_unnamed_unless_its_process_has_named_code(self):
        runtime = UNMAPPED + 0x10000
        self.write(f"root/tmp/perf-{PID}.map", f"{UNMAPPED:x} 10 py::work\n")
        for path, advice in (("/usr/bin/python3.9", "py-spy record"), ("/usr/bin/node", "JavaScript has no names")):
            for callers in ([], [UNMAPPED + 2]):
                recording = running_program(Event())
                recording.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon")
                recording.mmap2(PID, runtime, 0x1000, 0, path)
                add_stack(recording, runtime + 8, "main")
                add_stack(recording, runtime + 4, *callers, "main")
                self.succeed("report", *self.generated(recording, "root"))
                self.assertEqual(advice in self.warnings, not callers, self.warnings)

    def test_no_cfi(self):
        recording = with_whole_stacks()
        add_dump(recording, PROGRAM.at("spin_without_cfi", 4), [1, 2, 3])
        self.assert_finding(self.doctor(recording), "50.0%", "no unwind tables", "spin_without_cfi", "unwind-tables")

    def test_generated_code(self):
        recording = with_whole_stacks()
        recording.mmap2(PID, UNMAPPED, 0x1000, 0, "//anon")
        add_dump(recording, UNMAPPED, [1, 2, 3])
        text = self.doctor(recording)
        self.assert_finding(text, "50.0%", "generated code has no names", f"perf-{PID}.map", "jit-PID.dump")
        self.assertNotIn("perf inject", text)
        self.assert_finding(text, "50.0%", "no unwind tables", "--call-graph fp")

    def test_a_frame_that_cannot_be_trusted(self):
        recording = with_whole_stacks()
        add_dump(recording, PROGRAM.at("spin", 0), [PROGRAM.at("ping", 4)])
        self.assert_finding(self.doctor(recording), "50.0%", "frames that cannot be trusted", "spin", "a guess")

    def test_hidden_kernel_symbols(self):
        recording = with_whole_stacks()
        map_kernel(recording)
        add_dump(recording, PROGRAM.at("spin", 0), [return_into_start()], kernel=in_kernel("read_file"))
        hidden = self.write("kallsyms", re.sub(r"(?m)^\w+", "0" * 16, kallsyms()))
        self.assert_finding(self.doctor(recording, "--kallsyms", hidden), "50.0%", "kernel symbols are hidden",
                            "--kallsyms", "kptr_restrict")

    def test_samples_in_no_mapping_are_no_all_clear(self):
        recording = with_chains([UNMAPPED, "play", "main"], ["spin", "play", "main"])
        self.assert_finding(self.doctor(recording), "50.0%", "addresses in no mapping", "a guess")
        recording.lost(7)
        text = self.doctor(recording)
        self.assert_finding(text, "50.0%", "addresses in no mapping", "7 lost records", "(-m)")
        self.assertRegex(text, "lost +7 records")

    def test_a_kernel_caller_in_no_mapping_is_no_rubbish(self):
        recording = with_chains(["spin", "play", "main"])
        map_kernel(recording)
        add_stack(recording, "spin", "play", "main", kernel=[*in_kernel("read_file"), KERNEL_TEXT + 0x4000_0000])
        self.assert_finding(self.doctor(recording), "50.0%", "addresses in no mapping")

    def test_a_sample_inside_exec_is_no_problem(self):
        recording = with_whole_stacks()
        map_kernel(recording)
        add_dump(recording, UNMAPPED, [], kernel=in_kernel("copy_bytes", "read_file"))
        symbols = self.write("kallsyms", kallsyms().replace("read_file", "do_execve"))
        text = self.doctor(recording, "--kallsyms", symbols)
        self.assert_all_clear(text)
        self.assert_finding(text, "50.0%", "samples inside execve")

    def test_no_samples(self):
        self.assertIn("No stacks to examine: the recording has no samples", self.doctor(running_program()))
