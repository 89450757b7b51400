"""Filters on DSOs, symbols, threads and time."""
from generated import KERNEL_TEXT, LIBRARY, PID, UNMAPPED, add_stack, in_kernel, kallsyms, map_kernel, running_program
from support import CommandTest

OWN = ["spin", "main"]
IN_LIBRARY = ["library_spin", "library_work", "play", "main"]
CALLBACK = ["visitor", "library_visit", "main"]
IN_KERNEL = ["read_file", "ping", "main"]
NOWHERE = [None, "main"]


class DsoFilterTest(CommandTest):
    def setUp(self):
        super().setUp()
        recording = running_program()
        map_kernel(recording)
        add_stack(recording, *OWN, period=400)
        add_stack(recording, *IN_LIBRARY, period=250)
        add_stack(recording, *CALLBACK, period=200)
        add_stack(recording, *IN_KERNEL[1:], kernel=in_kernel(IN_KERNEL[0]), period=100)
        add_stack(recording, UNMAPPED, "main", period=50)
        self.arguments = [*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms())]

    def kept(self, pattern, mode="leaf"):
        return self.stacks(*self.arguments, "--dso", pattern, "--dso-mode", mode)

    def test_leaf_is_the_default_mode(self):
        self.assertEqual(self.stacks(*self.arguments, "--dso", "libscenes"), [IN_LIBRARY])

    def test_leaf_mode_negated(self):
        self.assertEqual(self.kept("!libscenes"), [OWN, CALLBACK, IN_KERNEL])

    def test_stack_mode(self):
        self.assertEqual(self.kept("libscenes", "stack"), [IN_LIBRARY, CALLBACK])

    def test_stack_mode_negated(self):
        self.assertEqual(self.kept("!libscenes", "stack"), [OWN, IN_KERNEL])

    def test_frames_mode_drops_emptied_samples(self):
        self.assertEqual(self.kept("libscenes", "frames"), [["library_spin", "library_work"], ["library_visit"]])

    def test_frames_mode_negated(self):
        self.assertEqual(self.kept("!libscenes", "frames"), [OWN, ["play", "main"], ["visitor", "main"], IN_KERNEL])

    def test_hidden_cost_goes_to_the_nearest_kept_caller(self):
        arguments = [*self.arguments, "--dso", "libscenes", "--dso-mode", "frames"]
        self.assertEqual(self.self_costs(*arguments), {"library_spin": 25, "library_visit": 20})
        self.assertIn("Self*", self.succeed("report", *arguments))

    def test_a_pattern_is_pcre2_searched_in_the_path_and_the_base_name(self):
        for pattern in (r"^/opt/\w+/pie/lib", r"^lib.*\.so$", r"(?i)LIBSC", r"(?<=lib)scenes"):
            with self.subTest(pattern):
                self.assertEqual(self.kept(pattern), [IN_LIBRARY])

    def test_an_exact_name_is_literal(self):
        self.assertEqual(self.kept("scenes"), [OWN, CALLBACK])
        self.assertEqual(self.kept(LIBRARY.path), [IN_LIBRARY])

    def test_a_name_in_brackets_is_literal(self):
        self.assertEqual(self.kept("[kernel.kallsyms]"), [IN_KERNEL])
        self.assertEqual(self.kept("[vdso]"), [])

    def test_a_name_full_of_pattern_characters(self):
        recording = running_program()
        recording.mmap2(PID, UNMAPPED, 0x1000, 0, "/usr/lib/libstdc++.so.6")
        add_stack(recording, UNMAPPED)
        add_stack(recording, "spin")
        samples = self.samples(*self.generated(recording), "--dso", "libstdc++.so.6")
        self.assertEqual([sample["frames"][0]["dso"] for sample in samples], ["/usr/lib/libstdc++.so.6"])

    def test_unknown_selects_the_samples_in_no_mapping(self):
        self.assertEqual(self.kept("[unknown]"), [NOWHERE])

    def test_dsos_is_a_list_of_exact_names(self):
        self.assertEqual(self.stacks(*self.arguments, "--dsos", "libscenes.so,[kernel.kallsyms],cene"),
                         [IN_LIBRARY, IN_KERNEL])

    def test_percentages_are_of_all_samples_unless_relative(self):
        arguments = [*self.arguments, "--dso", "scenes"]
        self.assertEqual(self.self_costs(*arguments), {"spin": 40, "visitor": 20})
        self.assertEqual(self.self_costs(*arguments, "--percentage", "relative"), {"spin": 66.67, "visitor": 33.33})

    def test_totals_count_only_samples_that_pass(self):
        arguments = [*self.arguments, "--dso", "scenes"]
        self.assertEqual(self.total_costs(*arguments)["main"], 60)
        self.assertEqual(self.total_costs(*arguments, "--percentage", "relative")["main"], 100)

    def test_an_empty_result_names_the_filter(self):
        result = self.attempt("report", *self.arguments, "--dso", "libabsent")
        self.assertEqual(result.status, 0)
        self.assertIn("libabsent", result.stdout + result.stderr)

    def test_after_no_kernel_a_filter_keeps_the_self_of_the_row_that_entered_the_kernel(self):
        for options in (["--dso", "scenes"], ["--symbol", "ping"]):
            self.assertEqual(self.self_costs(*self.arguments, "--no-kernel", *options).get("ping"), 10, options)

    def with_stray_kernel_code(self):
        recording = running_program()
        map_kernel(recording)
        add_stack(recording, "ping", "main", kernel=[KERNEL_TEXT + 0x4000_0000, *in_kernel("read_file")], period=300)
        add_stack(recording, UNMAPPED, "main", period=100)
        return [*self.generated(recording), "--kallsyms", "kallsyms"]

    def test_no_kernel_hides_kernel_addresses_in_no_mapping(self):
        arguments = self.with_stray_kernel_code()
        self.succeed("archive", "-o", "run.cgb", *arguments)
        for source in (arguments, ["run.cgb"]):
            self.assertEqual(self.stacks(*source, "--no-kernel"), [["ping", "main"], NOWHERE])

    def test_otherwise_they_are_like_any_address_in_no_mapping(self):
        arguments = self.with_stray_kernel_code()
        self.succeed("archive", "-o", "run.cgb", *arguments)
        for source in (arguments, ["run.cgb"]):
            self.assertEqual([sample["frames"][0]["dso"] for sample in self.samples(*source, "--dso", "[unknown]")],
                             [None, None])
            self.assertEqual([row[:3] for row in self.report(*source, "--group-by", "dso")],
                             [([100], "[unknown]", ".")])
            self.assertEqual(self.stacks(*source, "--dso", "!scenes"), [])

    def test_no_kernel_leaves_no_kernel_frame(self):
        stacks = self.stacks(*self.arguments, "--no-kernel")
        self.assertIn(OWN, stacks)
        self.assertNotIn("read_file", sum(stacks, []))

    def test_focus_keeps_the_samples_that_pass_through_a_function(self):
        self.assertEqual(self.self_costs(*self.arguments, "--focus", "library_visit"), {"visitor": 20})

    def test_drop_removes_the_samples_that_pass_through_a_function(self):
        self.assertEqual(self.stacks(*self.arguments, "--drop", "^(play|ping)$"), [OWN, CALLBACK, NOWHERE])

    def test_symbol_selects_by_pattern(self):
        self.assertEqual(self.self_costs(*self.arguments, "--symbol", "spin$"), {"spin": 40, "library_spin": 25})


class SampleFilterTest(CommandTest):
    def setUp(self):
        super().setUp()
        recording = running_program()
        recording.fork(PID, PID, tid=PID + 1)
        recording.comm(PID, "helper", tid=PID + 1)
        recording.fork(PID + 2, PID)
        add_stack(recording, "spin", cpu=0, time=2 * 10**9)
        add_stack(recording, "ping", cpu=1, time=3 * 10**9, tid=PID + 1)
        add_stack(recording, "pong", cpu=1, time=4 * 10**9, pid=PID + 2, period=2000)
        self.arguments = self.generated(recording)

    def assert_keeps(self, option, value, costs):
        self.assertEqual(self.self_costs(*self.arguments, option, value), costs)
        self.assertEqual(self.stacks(*self.arguments, option, value), [[name] for name in costs])

    def test_comm(self):
        self.assert_keeps("--comm", "helper", {"ping": 25})

    def test_pid(self):
        self.assert_keeps("--pid", PID, {"spin": 25, "ping": 25})

    def test_tid(self):
        self.assert_keeps("--tid", PID, {"spin": 25})

    def test_cpu(self):
        self.assert_keeps("--cpu", 1, {"ping": 25, "pong": 50})

    def test_time_in_seconds_as_in_perf(self):
        self.assert_keeps("--time", "2.5,3.5", {"ping": 25})
