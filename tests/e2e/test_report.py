"""The layout and order of `report`."""
from generated import PROGRAM, add_stack, in_kernel, kallsyms, map_kernel, running_program
from support import CommandTest, parse_report


class ReportTest(CommandTest):
    def setUp(self):
        super().setUp()
        recording = running_program()
        map_kernel(recording)
        add_stack(recording, "spin", "pong", "main", period=150)
        add_stack(recording, "spin", "ping", "main", period=450)
        add_stack(recording, "library_spin", "play", "main", period=300)
        add_stack(recording, "main", kernel=in_kernel("read_file"), period=100)
        self.arguments = [*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms())]

    def chain(self, symbol, *options):
        """Without the row's own name, which perf's layout may or may not repeat."""
        row = next(row for row in self.report(*self.arguments, *options) if row.symbol == symbol)
        return [line for line in row.chain if line[1] != symbol]

    def test_rows_are_sorted_by_self(self):
        self.assertEqual([row[:4] for row in self.report(*self.arguments)], [
            ([60], "scenes", ".", "spin"),
            ([30], "libscenes.so", ".", "library_spin"),
            ([10], "[kernel.kallsyms]", "k", "read_file")])

    def test_the_header_names_the_event_and_counts_the_samples(self):
        header = "\n".join(line for line in self.succeed("report", *self.arguments).splitlines() if line[:1] == "#")
        self.assertIn("cpu-clock", header)
        self.assertRegex(header, r"(?i)samples:? 4\b|\b4 samples")

    def test_children_sorts_by_total_and_ties_by_name(self):
        rows = self.report(*self.arguments, "--children")
        self.assertEqual([(row.symbol, *row.percentages) for row in rows], [
            ("main", 100, 0), ("spin", 60, 60), ("ping", 45, 0), ("library_spin", 30, 30), ("play", 30, 0),
            ("pong", 15, 0), ("read_file", 10, 10)])

    def test_sort_by_name(self):
        rows = self.report(*self.arguments, "--sort", "name")
        self.assertEqual([row.symbol for row in rows], ["library_spin", "read_file", "spin"])

    def test_callee_chains_divide_self_heaviest_first(self):
        wanted = [(45, "ping"), (None, "main"), (15, "pong"), (None, "main")]
        self.assertEqual(self.chain("spin"), wanted)
        self.assertEqual(self.chain("spin", "--no-children", "-g", "callee"), wanted)

    def test_caller_chains_start_at_the_root(self):
        wanted = [(None, "main"), (45, "ping"), (15, "pong")]
        self.assertEqual(self.chain("spin", "--order", "caller"), wanted)
        self.assertEqual(self.chain("spin", "--no-children", "-g", "caller"), wanted)
        self.assertEqual(self.chain("spin", "-g", "graph,0.5,caller"), wanted)

    def test_g_none_prints_no_chains(self):
        self.assertEqual([row.chain for row in self.report(*self.arguments, "-g", "none")], [[], [], []])

    def test_percent_limit_hides_small_rows(self):
        rows = parse_report(self.succeed("report", *self.arguments, "--percent-limit", 20))
        self.assertEqual([(row.symbol, *row.percentages) for row in rows], [("spin", 60), ("library_spin", 30)])

    def test_inline_frames_are_marked_in_chains(self):
        recording = running_program()
        add_stack(recording, PROGRAM.in_inlined("inline_host", "blend_inner"), "main")
        row, = self.report(*self.generated(recording))
        self.assertEqual([name for _, name in row.chain][-4:],
                         ["blend_middle (inlined)", "blend_outer (inlined)", "inline_host", "main"])

    def test_each_option_loads_what_it_needs(self):
        """A report skips lines and single samples where it can, and an archive has them all."""
        arguments = self.fixture()
        self.succeed("archive", "-o", "run.cgb", *arguments)
        sample = self.samples(*arguments)[0]
        for options in ("", "-n", "--children", "--srcline", "--tree", "--my-code", "--my-code-path left.c",
                        "--my-code --my-code-path left.c", "--join-instances", "--fold-recursion", "--no-inline",
                        "-g graph,srcline", "-g flat,address", "-g folded,count", "--time 0%-40%", "--cpu 0-999",
                        f"--pid {sample['pid']}", f"--tid {sample['tid']}", f"--comm {sample['comm']}", "--comm none",
                        "--hide play", "--prune play", "--root play", "--symbol twin", "--sort name", "--no-kernel",
                        *(f"--group-by {kind}" for kind in ("line", "address", "file", "dso")),
                        *(f"--split-by {kind}" for kind in ("comm", "process", "thread", "cpu"))):
            with self.subTest(options):
                self.assertEqual(self.succeed("report", *options.split(), *arguments),
                                 self.succeed("report", *options.split(), "run.cgb"))
        for options in (["--stitch"], ["--split-by", "run"]):
            self.assertTrue(self.report(*options, *arguments))

    def test_a_very_deep_stack(self):
        recording = running_program()
        add_stack(recording, "spin", *["ping", "pong"] * 3000, "main")
        row, = self.report(*self.generated(recording))
        self.assertEqual([name for _, name in row.chain].count("ping"), 3000)

    def test_a_tree_holds_the_callers_of_one_function_at_a_time(self):
        stacks = ([f"f{level}" if level % 25 else f"g{stack}_{level}" for level in range(250)] for stack in range(25))
        self.write("deep.txt", "".join(";".join(stack) + " 1\n" for stack in stacks))
        self.assertLess(self.peak_memory("report", "--tree", "deep.txt") - self.peak_memory("doctor", "deep.txt"),
                        30 << 20)
