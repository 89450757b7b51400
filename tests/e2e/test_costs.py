"""What Self, Total, weights and max-stack mean."""
from generated import PROGRAM, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import Event
from support import CommandTest, names


class CostTest(CommandTest):
    def test_the_weight_is_the_period(self):
        recording = running_program()
        add_stack(recording, "spin", "main", period=900)
        for _ in range(4):
            add_stack(recording, "ping", "main", period=25)
        arguments = self.generated(recording)
        self.assertEqual(self.self_costs(*arguments), {"spin": 90, "ping": 10})
        self.assertEqual(self.folded(*arguments), {"scenes;main;spin": 900, "scenes;main;ping": 100})
        self.assertEqual(self.folded(*arguments, "--weight", "samples"), {"scenes;main;spin": 1, "scenes;main;ping": 4})

    def test_weights_beyond_32_bits(self):
        recording = running_program()
        add_stack(recording, "spin", period=2**40)
        add_stack(recording, "spin", period=2**40 + 1)
        self.assertEqual(self.folded(*self.generated(recording)), {"scenes;spin": 2**41 + 1})

    def test_total_counts_a_sample_once_however_often_it_recurses(self):
        recording = running_program()
        add_stack(recording, "spin", "count_down", "count_down", "count_down", "main", period=500)
        add_stack(recording, "pong", "ping", "pong", "ping", "main", period=300)
        add_stack(recording, "main", period=200)
        rows = self.report("--children", *self.generated(recording))
        self.assertEqual({row.symbol: row.percentages for row in rows}, {
            "main": [100, 20], "spin": [50, 50], "count_down": [50, 0], "pong": [30, 30], "ping": [30, 0]})

    def test_fold_recursion(self):
        recording = running_program()
        add_stack(recording, "spin", "count_down", "count_down", "count_down", "main")
        add_stack(recording, "spin", "count_down", "main")
        self.assertEqual(self.folded(*self.generated(recording), "--fold-recursion"),
                         {"scenes;main;count_down;spin": 2000})

    def test_folding_invents_no_call_and_changes_no_cost(self):
        def calls(stack):
            return set(zip(stack, stack[1:]))

        for stack in ("main ping pong ping spin", "main ping pong ping pong spin", "main ping pong play ping pong",
                      "main ping pong ping play ping spin"):
            with self.subTest(stack):
                recording = running_program()
                add_stack(recording, *reversed(stack.split()))
                arguments = self.generated(recording)
                folded, = self.folded(*arguments, "--fold-recursion")
                self.assertLessEqual(calls(folded.split(";")[1:]), calls(stack.split()))
                for costs in (self.self_costs, self.total_costs):
                    self.assertEqual(costs(*arguments, "--fold-recursion"), costs(*arguments))

    def test_self_goes_to_the_innermost_inline_frame(self):
        recording = running_program()
        add_stack(recording, PROGRAM.in_inlined("inline_host", "blend_inner"), "main")
        arguments = self.generated(recording)
        self.assertEqual(self.self_costs(*arguments), {"blend_inner (inlined)": 100})
        self.assertEqual(self.total_costs(*arguments), dict.fromkeys(
            ["blend_inner (inlined)", "blend_middle (inlined)", "blend_outer (inlined)", "inline_host", "main"], 100))
        self.assertEqual(self.self_costs(*arguments, "--no-inline"), {"inline_host": 100})

    def test_events_are_never_added_together(self):
        silent, first, second = Event("silent", config=9), Event("cpu-clock"), Event("page-faults", config=2)
        recording = running_program(silent, first, second)
        add_stack(recording, "ping", event=second, period=7)
        add_stack(recording, "spin", event=first)
        arguments = self.generated(recording)
        self.assertEqual(self.self_costs(*arguments), {"spin": 100})
        self.assertEqual(self.self_costs(*arguments, "--event", "page-faults"), {"ping": 100})
        self.assertEqual(self.folded(*arguments, "--event", "page-faults"), {"scenes;ping": 7})
        self.assertEqual([sample["event"] for sample in self.samples(*arguments)], ["page-faults", "cpu-clock"])

    def test_report_export_and_script_agree_on_a_real_recording(self):
        arguments = [*self.fixture(arch="s390x"), "--no-inline"]
        samples = self.samples(*arguments)
        total = sum(sample["period"] for sample in samples)
        self.assertEqual(sum(self.folded(*arguments).values()), total)
        rows = {row.symbol: row.percentages for row in self.report("--children", *arguments)}
        for name in ("spin", "play", "count_down", "library_spin"):
            below = sum(sample["period"] for sample in samples if name in names(sample))
            own = sum(sample["period"] for sample in samples if name == names(sample)[0])
            self.assertAlmostEqual(rows[name][0], 100 * below / total, delta=0.011)
            self.assertAlmostEqual(rows[name][1], 100 * own / total, delta=0.011)


class MaxStackTest(CommandTest):
    def one_stack(self, *places, **fields):
        recording = running_program(Event(max_stack=2))
        map_kernel(recording)
        add_stack(recording, *places, **fields)
        return [*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms())]

    def test_there_is_no_limit_by_default_whatever_the_event_says(self):
        arguments = self.one_stack("spin", *["descend"] * 300, "main")
        self.assertEqual(len(self.stacks(*arguments)[0]), 302)
        self.assertEqual(len(self.stacks(*arguments, "--max-stack", 0)[0]), 302)

    def test_it_keeps_the_frames_nearest_the_leaf_in_both_orders(self):
        arguments = [*self.one_stack("spin", "ping", "play", "main"), "--max-stack", 2]
        for order in ("callee", "caller"):
            with self.subTest(order):
                sample, = self.samples(*arguments, "--order", order)
                self.assertEqual((names(sample), sample["end"]), (["spin", "ping"], "max-stack"))
                self.assertEqual(self.total_costs(*arguments, "--order", order), {"spin": 100, "ping": 100})

    def test_a_stack_that_just_fits_keeps_its_end(self):
        sample, = self.samples(*self.one_stack("spin", "main"), "--max-stack", 2)
        self.assertEqual(sample["end"], "recorded")

    def test_it_counts_kernel_and_user_frames_together(self):
        arguments = self.one_stack("spin", "main", kernel=in_kernel("copy_bytes", "read_file"))
        self.assertEqual(self.stacks(*arguments, "--max-stack", 3), [["copy_bytes", "read_file", "spin"]])

    def test_it_counts_physical_frames_only(self):
        arguments = self.one_stack(PROGRAM.in_inlined("inline_host", "blend_inner"), "play", "main")
        self.assertEqual(self.stacks(*arguments, "--max-stack", 2),
                         [["blend_inner", "blend_middle", "blend_outer", "inline_host", "play"]])

    def test_filters_see_the_whole_stack(self):
        arguments = self.one_stack("spin", "visitor", "library_visit", "main")
        self.assertEqual(self.stacks(*arguments, "--max-stack", 1, "--dso", "libscenes", "--dso-mode", "stack"),
                         [["spin"]])

    def test_frames_are_hidden_before_it_counts(self):
        arguments = self.one_stack("visitor", "library_visit", "play", "main")
        self.assertEqual(self.stacks(*arguments, "--max-stack", 2, "--dso", "!libscenes", "--dso-mode", "frames"),
                         [["visitor", "play"]])

    def test_totals_are_headed_as_lower_bounds(self):
        arguments = ["report", "--children", *self.one_stack("spin", "play", "main")]
        self.assertIn("Tot>=", self.succeed(*arguments, "--max-stack", 2))
        self.assertNotIn("Tot>=", self.succeed(*arguments))

    def test_top_down_trees_gather_shortened_and_cut_stacks(self):
        arguments = ["report", "--tree", "--order", "caller", "--percent-limit", 0, *self.fixture()]
        self.assertIn("[max-stack]", self.succeed(*arguments, "--max-stack", 2))
        unlimited = self.succeed(*arguments)
        self.assertIn("[cut]", unlimited)
        self.assertNotIn("[max-stack]", unlimited)

    def test_display_depth_changes_no_number(self):
        self.assertEqual(self.total_costs(*self.fixture(), "--depth", 2), self.total_costs(*self.fixture()))
