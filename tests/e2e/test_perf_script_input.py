"""The text of `perf script` as an input."""
import gzip
import json
import shutil
import subprocess
import unittest

from support import CommandTest, cut_gzip, names, symfs

STACKS = """\
web worker 2   700/701  [003]  100.000100:    250000 cpu-clock:u:
\t            11d1 square+0x11 (inlined)
\t            11d1 compute+0x11 (/opt/my app)
\t            1083 main+0x13 (/opt/my app)

web worker 2   700/701  [001]  101.000100:    750000 cpu-clock:u:
\tffffffff8187cfb8 vfs_read+0x28 ([kernel.kallsyms])
\t            2000 _Z4loadi+0x4 (/opt/libio.so (deleted))
\t            1083 main+0x13 (/opt/my app)

"""


class PerfScriptTest(CommandTest):
    def text(self, text):
        return self.write("in.txt", text).name

    def only_sample(self, text):
        sample, = self.samples(self.text(text))
        self.assertEqual(self.warnings, "")
        return sample

    def test_all_parts_of_a_sample(self):
        first, second = self.samples(self.text(STACKS))
        self.assertEqual([first[key] for key in ("comm", "pid", "tid", "cpu", "time", "period", "event")],
                         ["web worker 2", 700, 701, 3, 100_000_100_000, 250000, "cpu-clock:u"])
        self.assertEqual([(frame["symbol"], frame["inlined"], frame["offset"]) for frame in first["frames"]],
                         [("square", True, 0x11), ("compute", False, 0x11), ("main", False, 0x13)])
        self.assertEqual([frame["dso"] for frame in second["frames"]],
                         ["[kernel.kallsyms]", "/opt/libio.so (deleted)", "/opt/my app"])
        self.assertEqual(json.loads(self.succeed("report", "--json", "in.txt"))["unit"], "nanoseconds")

    def test_a_report_counts_the_samples_that_it_adds_up(self):
        report = json.loads(self.succeed("report", "--json", self.text(STACKS * 3)))
        self.assertEqual((report["samples"], report["total"]), (6, 3_000_000))

    def test_filters(self):
        self.text(STACKS)
        for options in ["--cpu", "3"], ["--time", "0-0.5"], ["--dso", "my app"]:
            self.assertEqual(self.folded("in.txt", *options), {"web worker 2;main;compute;square": 250000}, options)
        self.assertEqual(self.folded("in.txt", "--no-kernel", "--no-inline"),
                         {"web worker 2;main;load(int)": 750000, "web worker 2;main;compute": 250000})

    def test_any_part_of_a_heading_may_be_left_out(self):
        for heading, expected in (
                ("dd 29 666.5: cycles:", ("dd", 29, 666_500_000_000, 1, "cycles")),
                ("node-v011 31912 cpu-clock:", ("node-v011", 31912, None, 1, "cpu-clock")),
                ("sh    12 [000]        500 cycles:", ("sh", 12, None, 500, "cycles")),
                ("kworker/0:1     8/8     [002] K     5.000000001:  7  instructions:k:",
                 ("kworker/0:1", 8, 5_000_000_001, 7, "instructions:k")),
                (":-1    -1 [000]  1.000000: cycles:", (":-1", -1, 10 ** 9, 1, "cycles")),
                ("a: b 1.5 x    44  2.000000:", ("a: b 1.5 x", 44, 2 * 10 ** 9, 1, "samples")),
                ("bash   123", ("bash", 123, None, 1, "samples")),
                ("       500", (None, 0, None, 500, "samples")),
                (" 3245        500", (None, 3245, None, 500, "samples")),
                ("", (None, 0, None, 1, "samples"))):
            sample = self.only_sample(f"{heading} \n\t            1083 f(int, char) (/a)\n\t  1099 g (/a)\n\n")
            self.assertEqual(tuple(sample[key] for key in ("comm", "tid", "time", "period", "event")), expected)
            self.assertEqual(names(sample), ["f(int, char)", "g"])

    def test_samples_without_stacks(self):
        for line in ("              dd    29   666.500000:       1000 cycles:            401000 f+0x1 (/a)",
                     "              dd    29   666.500000:  1 page-faults:      7f0000001000           401000 f (/a)",
                     "              dd    29           401000 f (/a)",
                     "cpu-clock:            401000 f (/a)",
                     "  666.500000:            401000 f",
                     "              dd    29   666.500000: cycles:            401000 f (/a) insn: ff 14 24",
                     "              dd    29   666.500000: cycles:            401000 f (/a)         1234abcd",
                     "     dd    29   666.500000: branches:            401000 f (/a) =>           402000 g (/a)",
                     "           401000 f",
                     "           401000 f (/a)"):
            self.assertEqual(self.stacks(self.text(f"{line}\n{line}\n")), [["f"], ["f"]], line)
            self.assertEqual(self.warnings, "")

    def test_a_period_before_the_only_frame(self):
        self.assertEqual(self.only_sample("       500            401000 f (/a)\n")["period"], 500)

    def test_what_follows_a_stack_is_no_frame_and_no_sample(self):
        sample = "a 1 1.0: cycles:\n\t10 f (/a)\n"
        for line in (" ilen: 4 insn: c5 fb 93 c1", " ABI:2    AX:0x0", "|12       while (x)", "        1234abcd",
                     " 0x401234/0x401250/P/-/-/0", "\na 1 1.0: \tmetric:  114.667 G/sec"):
            self.assertEqual(self.stacks(self.text(f"{sample}{line}\n" * 2)), [["f"], ["f"]], line)
            self.assertEqual(self.warnings, "")

    def test_relative_times_start_at_zero(self):
        self.text("a 1 0.000000: cycles:\n\t10 f (/a)\n\na 1 2.000000: cycles:\n\t20 g (/a)\n\n")
        self.assertEqual(self.folded("in.txt", "--time", "0-1"), {"a;f": 1})

    def test_rust_as_an_old_perf_leaves_it(self):
        sample = self.only_sample("a 1 1.0: cycles:\n\t10 app::Tree$LT$T$GT$::add::hf4d08bdc2d4550a1+0x4 (/a)\n\n")
        self.assertEqual(names(sample), ["app::Tree<T>::add"])

    def test_logs_and_tables_are_not_taken_for_it(self):
        for text in ("[    0.000000] Linux is booting\n[    1.500000] usb 1: new device\n",
                     "Filesystem  1K-blocks Used\n/dev/vda1            41152736 123 /\ntmpfs              1024 0 /\n",
                     "    25.00%  app  libc.so.6  [.] malloc\n"):
            self.assertIn("cgbrowse reads", self.attempt("report", self.text(text)).stderr)

    def test_without_periods_a_clock_counts_samples(self):
        report = json.loads(self.succeed("report", "--json", self.text("a 1 1.0: cpu-clock:\n\t1 f (/a)\n\n")))
        self.assertEqual((report["unit"], report["total"]), ("count", 1))

    def test_source_lines(self):
        sample = self.only_sample("a 1 1.0: cycles:\n\t11d1 in+0x11\n  a.h:4 (inlined)\n\t11d1 f+0x11 (/a)\n  a.c:5\n"
                                  "\t1083 g (/a)\n  a[1083]\n\t1099 h (/a)\n  ??:0\n\n")
        self.assertEqual([(frame["symbol"], frame["inlined"], frame["file"], frame["line"])
                          for frame in sample["frames"]],
                         [("in", True, "a.h", 4), ("f", False, "a.c", 5), ("g", False, None, None),
                          ("h", False, None, None)])

    def test_an_outermost_frame_that_perf_calls_inlined(self):
        sample = self.only_sample("a 1 1.0: cycles:\n\t10 f (inlined)\n\t20 main (/a)\n\n")
        self.assertEqual([frame["inlined"] for frame in sample["frames"]], [False, False])

    def test_a_function_is_one_row_whether_or_not_its_dso_is_named(self):
        self.text("a 1 1.0: cycles:\n\t10 add (inlined)\n\t10 f (inlined)\n\t30 main (/a)\n\n"
                  "a 1 2.0: cycles:\n\t20 add (inlined)\n\t20 g (/a)\n\t30 main (/a)\n\n")
        rows = json.loads(self.succeed("report", "--json", "in.txt"))["functions"]
        self.assertEqual([row["self"] for row in rows if row["name"] == "add"], [2])

    def test_what_tracepoints_print_is_fields(self):
        stack = "\n\tffffffff81000000 f ([kernel.kallsyms])\n\n"
        self.text("".join(f"a 1 [000] 1.0: {event}{stack}" for event in (
            "sched:sched_switch: prev_comm=my app prev_prio=-3 prev_state=S ==> next_pid=0",
            "syscalls:sys_enter_read: fd: 0x00000003, count: 0x00000400",
            "syscalls:sys_enter_read: fd: 0x00000004, count: 0x00000c00",
            "block:block_rq_issue: 8,0 W 4096")))
        self.assertEqual([sample["fields"] for sample in self.samples("in.txt")], [
            {"prev_comm": "my app", "prev_prio": -3, "prev_state": "S", "next_pid": 0},
            {"fd": 3, "count": 1024}, {"fd": 4, "count": 3072}, {"trace": "8,0 W 4096"}])
        self.assertEqual(sorted(self.folded("in.txt", "--event", "syscalls:sys_enter_read", "--split-by", "field:fd",
                                            "--weight", "field:count").values()), [1024, 3072])

    def test_a_line_end_in_a_tracepoint_does_not_part_it_from_its_stack(self):
        write = "a 1 [000] 1.0: syscalls:sys_enter_write: fd=1 text=hello\n\n"
        self.text(write + "\t10 write (/a)\n\t20 main (/a)\n\n" + write + "\n")
        self.assertEqual(self.stacks("in.txt"), [["write", "main"], ["[no stack]"]])
        self.assertEqual(self.warnings, "")

    def test_the_header_and_other_records(self):
        self.text("# ========\n# hostname : zlinux\n# arch : s390x\n#\n"
                  "perf 0 0.000000: PERF_RECORD_COMM: perf:700/700\n"
                  "web 700 1.000000: PERF_RECORD_LOST lost 12\n" + STACKS)
        self.assertEqual(sum(self.folded("in.txt").values()), 1_000_000)
        self.assertRegex(self.succeed("doctor", "in.txt"), r"(?s)host +zlinux.*s390x.*12 records")

    def test_as_editors_and_pipes_leave_it(self):
        expected = self.samples(self.text(STACKS * 2))
        for changed in (STACKS.replace("\n", "\r\n") * 2, "\ufeff\n" + STACKS * 2, (STACKS * 2).rstrip(),
                        STACKS.replace("\t", "    ") * 2, STACKS.replace("\n\n", "\n") * 2):
            self.assertEqual(self.samples("-", stdin=gzip.compress(changed.encode())), expected, changed)
            self.assertEqual(self.warnings, "")

    def test_other_lines_are_counted(self):
        self.assertEqual(len(self.samples(self.text(STACKS + "Warning:\nProcessed 3 events\n" + STACKS))), 4)
        self.assertRegex(self.warnings, "left out 2 lines .* line 11")

    def test_a_cut_keeps_the_whole_samples(self):
        for cut in "web worker 2   700/701  [001]  101.0", "[001]  101.000100:    750000 cpu-clock:u:\n", "_Z4loadi+":
            self.assertEqual(self.stacks(self.text(STACKS[:STACKS.index(cut) + len(cut)])),
                             [["square", "compute", "main"]])
            self.assertRegex(self.warnings, "cut off|left out 1 line")
        self.samples(self.text(STACKS[:STACKS.rindex("\t")]))
        self.assertIn("may be cut off", self.warnings)
        self.assertEqual(len(self.samples("-", stdin=cut_gzip(STACKS[:STACKS.rindex("\t")]))), 1)

    def test_our_own_script_comes_back(self):
        for arch in "x86_64", "s390x":
            for options in [], ["--srcline"]:
                printed = self.succeed("script", *self.fixture(arch=arch), *options)
                self.assertEqual(self.succeed("script", "-", *options, stdin=printed.encode()), printed)
            self.assertEqual(self.folded(self.text(printed)), self.folded(*self.fixture(arch=arch)))

    def test_archives_sums_and_diffs(self):
        self.succeed("archive", self.text(STACKS), "-o", "in.cgb")
        self.assertEqual(self.samples("in.cgb"), self.samples("in.txt"))
        doubled = {stack: 2 * value for stack, value in self.folded("in.txt").items()}
        self.assertEqual(self.folded("in.txt", "in.cgb"), doubled)
        self.write("slow.txt", STACKS.replace("250000", "500000"))
        self.assertRegex(self.succeed("diff", "in.cgb", "slow.txt"), r"\+250000 .*square")

    @unittest.skipUnless(shutil.which("perf"), "needs perf")
    def test_what_perf_prints(self):
        recording = self.recorded("frame-pointer.data")
        printed = subprocess.run(["perf", "script", "-f", "--header", "-i", recording, "--symfs", symfs()],
                                 capture_output=True, env=self.environment).stdout
        if not printed:
            self.skipTest("perf does not work here")
        keys = "comm", "tid", "period"
        self.assertEqual([[sample[key] for key in keys] for sample in self.samples("-", stdin=printed)],
                         [[sample[key] for key in keys] for sample in self.samples(recording, "--symfs", symfs())])
