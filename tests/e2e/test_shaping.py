"""The options that shape stacks, in the text commands."""
import json
from collections import Counter

from generated import PID, add_stack
from perf_writer import Recording
from support import CommandTest

CODE, SIZE = 0x7e00_0000_0000, 0x100


class NamedStacksTest(CommandTest):
    """Stacks are given by name, root first, as code of a JIT."""

    def recording(self, *stacks, name="generated.data"):
        """A stack is its names parted by `;`, or that with a pid and a command."""
        recording, known = Recording(), {}
        for stack in stacks:
            text, pid, comm = (stack, PID, "app") if isinstance(stack, str) else stack
            if pid not in known:
                recording.comm(pid, comm)
                recording.mmap2(pid, CODE, 1 << 20, CODE, "//anon")
            starts = known.setdefault(pid, {})
            add_stack(recording, *(starts.setdefault(function, CODE + SIZE * len(starts)) + 8
                                   for function in reversed(text.split(";"))), pid=pid)
        for pid, starts in known.items():
            self.write(f"root/tmp/perf-{pid}.map",
                       "".join(f"{start:x} {SIZE:x} {function}\n" for function, start in starts.items()))
        return [self.write(name, recording.as_file()), "--symfs", "root"]

    def rows(self, *arguments):
        """Total and Self by name."""
        return {row.symbol: tuple(row.percentages) for row in self.report("--children", "-g", "none", *arguments)}


class ShapingTest(NamedStacksTest):
    def assert_shaped(self, options, stacks, expected):
        """Folded stacks, script, speedscope and the report must tell the same."""
        arguments = [*options, *self.recording(*stacks)]
        self.assertEqual([";".join(reversed(stack)) for stack in self.stacks(*arguments)], expected)
        self.assertEqual(self.folded("--weight", "samples", *arguments), Counter(f"app;{stack}" for stack in expected))
        frames = json.loads(self.succeed("export", "--format", "speedscope", *arguments))["shared"]["frames"]
        functions = {function for stack in expected for function in stack.split(";")}
        self.assertEqual({frame["name"] for frame in frames}, functions)
        share = 100 / len(stacks)
        self.assertEqual(self.rows(*arguments), {
            function: (share * sum(function in stack.split(";") for stack in expected),
                       share * sum(stack.split(";")[-1] == function for stack in expected)) for function in functions})

    def test_a_hidden_function_gives_its_cost_to_its_caller(self):
        self.assert_shaped(["--hide", "lock", "--hide", "^w"], ["main;lock;spin", "main;wrap;lock", "main", "lock"],
                           ["main;spin", "main", "main", "[hidden]"])

    def test_pruning_stops_at_the_outermost_match(self):
        self.assert_shaped(["--prune", "sort"], ["main;sort;swap;sort;less", "main;less"], ["main;sort", "main;less"])

    def test_stacks_start_at_the_outermost_root_or_are_dropped(self):
        self.assert_shaped(["--root", "sort"], ["main;sort;swap;sort", "main;less"], ["sort;swap;sort"])

    def test_a_leaf_filter_judges_the_leaf_that_is_left(self):
        self.assert_shaped(["--hide", "spin", "--symbol", "lock"], ["main;lock;spin", "main;spin"], ["main;lock"])

    def test_focus_sees_hidden_frames(self):
        self.assert_shaped(["--hide", "lock", "--focus", "lock"], ["main;lock;spin", "main;spin"], ["main;spin"])

    def test_an_option_that_does_nothing_is_warned_of(self):
        arguments = self.recording("main;spin")
        for options, warning in ((["--hide", "lock"], "--hide 'lock' matches no"), (["--prune", "x"], "--prune 'x'"),
                                 (["--my-code"], "no code is taken for yours")):
            self.succeed("report", *options, *arguments)
            self.assertIn(warning, self.warnings)
        self.succeed("report", "--hide", "spin", *arguments)
        self.assertEqual(self.warnings, "")

    def test_a_pool_is_one_command_and_several_processes(self):
        arguments = self.recording(("f", 1, "worker-1"), ("f", 2, "worker-22"), ("g", 2, ""), ("f", 3, "boss"))
        self.assertEqual(self.succeed("export", "--weight", "samples", "--split-by", "comm", *arguments),
                         "boss;f 1\nworker-*;f 2\nworker-*;g 1\n")
        for comm, count in ("worker-*", 3), ("boss,worker-1", 2), ("worker-2", 0), ("b*", 0), ("x,worker-*,y", 3):
            self.assertEqual(len(self.samples("--comm", comm, *arguments)), count, comm)
        rows = self.rows("--split-by", "process", *arguments)
        self.assertEqual(sorted(total for name, (total, _) in rows.items() if name not in "fg"), [25, 25, 50])

    def test_rows_by_dso_and_by_file_add_up_their_functions(self):
        samples = self.samples(*self.fixture())
        for kind, field in ("dso", "dso"), ("file", "file"):
            rows = self.rows("--group-by", kind, *self.fixture())
            for path in {frame[field] for sample in samples for frame in sample["frames"]} - {None}:
                count = sum(any(frame[field] == path for frame in sample["frames"]) for sample in samples)
                total = next(total for name, (total, _) in rows.items() if path.endswith(name))
                self.assertAlmostEqual(total, 100 * count / len(samples), delta=0.01, msg=path)

    def test_instances_of_a_template_are_joined(self):
        arguments = self.fixture("cxx-gcc.data")
        apart, joined = self.rows(*arguments), self.rows("--join-instances", *arguments)
        self.assertLess(len(joined), len(apart))
        self.assertAlmostEqual(sum(own for _, own in joined.values()), 100, delta=0.2)
        fills = [own for name, (_, own) in apart.items() if "::fill(" in name]
        self.assertGreater(len(fills), 1)
        self.assertAlmostEqual(joined["geometry::Grid<..>::fill(..)"][1], sum(fills), delta=0.02)


class MyCodeTest(NamedStacksTest):
    def kept(self, *arguments):
        return [";".join(reversed(stack)) for stack in self.stacks("--my-code", *arguments)]

    def test_packages_and_runtimes_are_not_mine(self):
        for mine, others in (
                ("JS:*run /app/a.js:1:2", ["JS:~get /app/node_modules/x/i.js:3:4", "JS:^f node:fs:5:6", "Builtin:Add"]),
                ("py::run:/app/a.py", ["py::get:/env/lib/python3.12/site-packages/x.py", "py::f:<frozen os>"]),
                ("int com.shop.Cart.add(int)", ["int java.util.HashMap.hash(int)", "Interpreter"])):
            with self.subTest(mine):
                arguments = self.recording(";".join([*others, mine, *others]), ";".join(others))
                self.assertEqual(self.kept(*arguments), [mine, "[not my code]"])

    def test_a_program_that_is_installed_is_mine_if_nothing_else_is(self):
        for mine, others in (
                ("JS:~get /app/node_modules/x/i.js:3:4", "JS:^f node:fs:5:6"),
                ("py::<module>:/env/bin/x;py::get:/env/lib/python3.12/site-packages/x.py", "py::f:<frozen os>"),
                ("py::main:/usr/lib/python3.12/tokenize.py", "py::f:<frozen runpy>"),
                ("int com.sun.tools.javac.Main.compile()", "int java.util.HashMap.hash(int)")):
            with self.subTest(mine):
                self.assertEqual(self.kept(*self.recording(f"{others};{mine};{others}")), [mine])

    def test_code_that_a_python_library_makes_is_no_sign_of_my_own(self):
        tool, made = "py::lex:/env/lib/python3.12/site-packages/x.py", "py::<module>:<string>"
        self.assertEqual(self.kept(*self.recording(f"py::_run_code:<frozen runpy>;{tool};{made}")), [f"{tool};{made}"])
        self.assertEqual(self.kept(*self.recording(f"{made};{tool}")), [made])

    def test_an_inline_frame_that_is_not_mine_gives_its_cost_to_its_host(self):
        expected = [next(frame["symbol"] for frame in sample["frames"] if not (frame["file"] or "").endswith("blend.h"))
                    for sample in self.samples(*self.fixture()) if sample["frames"][0]["inlined"]
                    and sample["frames"][0]["file"].endswith("blend.h")]
        before = self.rows(*self.fixture())
        after = self.rows("--my-code", "--my-code-path", "!blend.h", *self.fixture())
        self.assertTrue(expected)
        for host in set(expected):
            self.assertGreater(after[host][1], before[host][1])
            self.assertEqual(after[host][0], before[host][0])
        self.assertNotIn("blend_inner (inlined)", after)
        self.assertIn("blend_inner (inlined)", before)

    def test_java_goes_by_package(self):
        shop, json_ = "int com.shop.Cart.add(int)", "void org.json.Parser.parse()"
        arguments = self.recording(f"{shop};{json_};void java.util.List.sort()")
        for pattern in "com.shop", "com/shop/", "!json":
            self.assertEqual(self.kept("--my-code-path", pattern, *arguments), [shop])
        self.assertRegex(self.succeed("doctor", "--my-code", *arguments),
                         r"own code.*\n.*com.shop.\n.*org.json.\n\nNot taken.*\n.*java.util.\n")

    def test_patterns_replace_the_rules_or_add_to_them(self):
        app, generated, package = "py::a:/app/a.py", "py::b:/app/gen/b.py", "py::c:/site-packages/c.py"
        arguments = self.recording(f"{app};{generated};{package}")
        self.assertEqual(self.kept("--my-code-path", "!/gen/", *arguments), [app])
        self.assertEqual(self.kept("--my-code-path", "site-packages", *arguments), [package])
        self.assertEqual(self.kept("--my-code-path", "py$", "--my-code-path", "!/gen/", *arguments),
                         [f"{app};{package}"])
        self.assertRegex(self.succeed("doctor", "--my-code", *arguments),
                         r"own code.*\n(.*/app.*\n){2}\nNot taken.*\n.*site-packages")


class JitRowsTest(NamedStacksTest):
    TIERS = ["JS:~visit /app/a.js:4:13", "JS:^visit /app/a.js:4:13", "JS:*visit /app/a.js:4:13"]

    def test_tiers_and_processes_are_one_row_and_script_keeps_the_names(self):
        stacks = [f"{self.TIERS[0]};{self.TIERS[2]}", self.TIERS[1], (self.TIERS[2], 2, "app"),
                  "JS:*other /app/a.js:9:1"]
        arguments = self.recording(*stacks)
        self.assertEqual(self.rows(*arguments), {"visit": (75, 75), "other": (25, 25)})
        self.assertEqual(self.rows("--no-inline", "--srcline", *arguments),
                         {"visit a.js:4": (75, 75), "other a.js:9": (25, 25)})
        frames = self.samples(*arguments)[0]["frames"]
        self.assertEqual([(frame["symbol"], frame["line"]) for frame in frames],
                         [(self.TIERS[2], None), (self.TIERS[0], None)])

    def test_namesakes_stay_apart(self):
        arguments = self.recording("JS:*visit /app/a.js:4:13", "JS:*visit /app/a.js:9:13", "JS:*visit /app/b.js:4:13")
        self.assertCountEqual(self.rows(*arguments),
                              ["visit /app/a.js:4:13", "visit /app/a.js:9:13", "visit /app/b.js:4:13"])

    def test_a_pattern_may_be_written_against_the_recorded_name(self):
        arguments = self.recording(self.TIERS[0], self.TIERS[2], *["JS:*other /app/b.js:9:1"] * 2)
        for pattern, share in (self.TIERS[2], 25), (r"JS:\*v", 25), (r"a\.js", 50), ("^visit$", 50):
            self.assertEqual(self.rows("--focus", pattern, *arguments), {"visit": (share, share)})

    def test_a_function_that_moved_is_matched_in_a_diff(self):
        old, *_ = self.recording(("JS:*visit /app/a.js:4:13", 1, "app"), name="old.data")
        new = self.recording(("JS:^visit /app/a.js:6:13", 2, "app"), name="new.data")
        self.assertEqual(self.succeed("diff", "-g", "none", old, *new).count("visit"), 1)

    def test_a_python_function_is_at_its_def(self):
        source = ['class Cart:', '    """', 'def total', '    """', '    def total(', '        self', '    ):',
                  '        def each(item): pass', '', 'if True:', '    async def total(): pass']
        expected = {"Cart.total": 5, "Cart.total.<locals>.each": 8, "Cart.total.<locals>.<lambda>": 5, "total": 11,
                    "<module>": 1}
        arguments = self.recording(*(f"py::{name}:/app/a.py" for name in [*expected, "gone"]))
        for line_end in "\n", "\r\n":
            self.write("root/app/a.py", line_end.join(source).encode())
            self.assertCountEqual(self.rows("--srcline", *arguments),
                                  ["gone a.py", *(f"{name} a.py:{line}" for name, line in expected.items())])
