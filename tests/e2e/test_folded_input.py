"""Folded stacks and bpftrace's maps as input."""
import gzip
import json
import lzma
import random

from support import CommandTest, cut_gzip

PLAIN = "main;parse;read 30\nmain;parse 10\nmain;render 60\n"
STACKS = {"main;parse;read": 30, "main;parse": 10, "main;render": 60}
JAVA = """java/lang/Thread.run_[0];app/Job.work_[j];java/util/HashMap.get_[i] 5
java/lang/Thread.run_[0];app/Job.work_[1];java/util/HashMap.get_[j] 3
java/lang/Thread.run_[0];app/Job.work_[0];write;ksys_write_[k] 2
"""
PYTHON = """<module> (run.py:3);parse (rst/__init__.py:2) 6
<module> (run.py:3);parse (rst/__init__.py:3) 1
<module> (run.py:4);parse (md/__init__.py:9) 2
 1
"""
BPFTRACE = """Attaching 1 probe...
^C

@[, , idle]: 2
@[
    vfs_read+142
    entry_SYSCALL_64_after_hwframe+61
,\x20
    read+18
    main+7
, cat]: 5
@[,\x20
    std::map<int, int>::at(int const&)+3
    main+9
, cat]: 3

@start[12]: 99
"""


class FoldedTest(CommandTest):
    def text(self, text, name="in.folded"):
        return self.write(name, text).name

    def functions(self, *arguments):
        report = json.loads(self.succeed("report", "--json", *arguments))
        return {row["name"]: (row["self"], row["total"]) for row in report["functions"]}

    def assert_refused(self, status, pattern, *arguments):
        result = self.attempt(*arguments)
        self.assertEqual((result.status, result.stdout), (status, ""), result.stderr)
        self.assertRegex(result.stderr, pattern)


class ReadingTest(FoldedTest):
    def test_self_total_and_the_number_of_samples(self):
        self.assertEqual(self.functions(self.text(PLAIN)),
                         {"main": (0, 100), "parse": (10, 40), "read": (30, 30), "render": (60, 60)})
        self.assertIn("# Samples: 100 ", self.succeed("report", "in.folded"))
        self.assertEqual(self.folded("--weight", "samples", "in.folded"), STACKS)
        self.assertEqual(self.warnings, "")

    def test_a_pipe_and_compression(self):
        for pack in bytes, gzip.compress, lzma.compress, lambda plain: lzma.compress(gzip.compress(plain)):
            packed = pack(PLAIN.encode())
            self.assertEqual(self.folded(self.text(packed)), STACKS)
            self.assertEqual(self.succeed("export", "-", stdin=packed), self.succeed("export", "in.folded"))

    def test_a_long_pipe_with_lines_across_every_boundary(self):
        chance = random.Random(1)
        stacks = {";".join(f"f{chance.randrange(10 ** chance.randint(1, 40))}" for _ in range(40)): chance.randint(1, 9)
                  for _ in range(1500)}
        stacks[";".join(["x" * 300] * 4000)] = 1
        for end in "\n", "\r\n", "\r":
            lines = [f"{stack} {count}" for stack, count in reversed(stacks.items())]
            printed = self.succeed("export", "-", stdin=end.join(lines).encode())
            self.assertEqual(printed.splitlines(), sorted(lines))

    def test_as_editors_and_other_tools_save_it(self):
        for text in ("\ufeff" + PLAIN, PLAIN.replace("\n", "\r\n"), PLAIN.rstrip(), PLAIN.replace(" ", "\t"),
                     PLAIN.replace("\n", " \n\n"), "# made by: x 1\n" + PLAIN, PLAIN.replace(" ", "; "),
                     PLAIN.replace(";", " ; "), PLAIN.replace("\n", ".0\n"), PLAIN + "main;never 0\n",
                     PLAIN.replace("render 60", "render 45\nmain;render 15")):
            self.assertEqual(self.folded(self.text(text)), STACKS, text)

    def test_our_own_export_comes_back(self):
        for options in [], ["--stitch"]:
            exported = self.succeed("export", *options, *self.fixture())
            self.assertEqual(self.succeed("export", self.text(exported)), exported)

    def test_values_of_any_size_are_the_weights_and_the_samples(self):
        for scale in 1, 50000001, 2 ** 50:
            stacks = {f"main;f{i}": scale * i + 1 for i in range(1, 30)}
            self.text("".join(f"{stack} {value}\n" for stack, value in stacks.items()))
            self.assertEqual(self.folded("--weight", "samples", "in.folded"), stacks)
            self.assertEqual(self.succeed("report", "--json", "--weight", "samples", "in.folded"),
                             self.succeed("report", "--json", "in.folded"))
            self.assertIn(f"# Samples: {sum(stacks.values())} ", self.succeed("report", "in.folded"))
            self.assertEqual(self.warnings, "")

    def test_periods_are_no_numbers_of_samples(self):
        named = "--event", "cpu-clock", self.text(PLAIN)
        self.assertIsNone(json.loads(self.succeed("report", "--json", *named))["samples"])
        for command in "report", "export":
            self.assert_refused(2, "no numbers of samples", command, "--weight", "samples", *named)

    def test_fractions_and_exponents_are_exact(self):
        self.text("a 7.5\nb 2.000\nc .1\nc 0.2\nd 1.5e-3\ne 2E+3\nf 1e-30\n")
        self.assertEqual(self.succeed("export", "in.folded"), "a 7.5\nb 2\nc 0.3\nd 0.0015\ne 2000\n")
        self.assertEqual(self.functions("in.folded")["d"], (0.0015, 0.0015))
        self.assertIn("# Event count (approx.): 2009.8015\n", self.succeed("report", "in.folded"))
        profile, = json.loads(self.succeed("export", "--format", "speedscope", "in.folded"))["profiles"]
        self.assertEqual((profile["weights"], profile["endValue"]), ([7.5, 2, 0.3, 0.0015, 2000], 2009.8015))
        self.assertIn("a (7.5 events", self.succeed("export", "--format", "svg", "in.folded"))
        self.succeed("archive", "-o", "out.cgb", "in.folded")
        self.assertEqual(self.succeed("export", "out.cgb"), self.succeed("export", "in.folded"))

    def test_decimals_give_way_to_a_big_total(self):
        self.assertEqual(self.succeed("export", self.text("a 0.30000000000000004\nb 123456789012.5\n")),
                         "a 0.3\nb 123456789012.5\n")

    def test_a_stack_beyond_the_limit_keeps_its_leaf(self):
        (stack,) = self.folded(self.text(";".join(f"f{i}" for i in range(9000)) + " 1\n"))
        self.assertEqual(stack.split(";"), [f"f{i}" for i in range(9000 - 8192, 9000)])

    def test_an_archive_keeps_it(self):
        self.succeed("archive", "-o", "out.cgb", self.text(JAVA))
        for command in ["report", "-n"], ["export"], ["export", "--no-inline", "--weight", "samples"]:
            self.assertEqual(self.succeed(*command, "out.cgb"), self.succeed(*command, "in.folded"))
        self.assert_refused(2, "folded text has no times", "report", "--time", "0-1", "out.cgb")


class FramesTest(FoldedTest):
    def test_the_marks_of_async_profiler(self):
        costs = self.functions(self.text(JAVA))
        self.assertEqual((costs["java/util/HashMap.get"], costs["app/Job.work"]), ((8, 8), (0, 10)))
        self.assertEqual(self.functions("--no-inline", "in.folded")["app/Job.work"], (5, 10))
        self.assertEqual(self.functions("--no-kernel", "in.folded")["write"], (2, 2))
        self.assertEqual(self.functions("--my-code", "in.folded"), {"app/Job.work": (10, 10)})
        self.assertEqual(self.succeed("export", "in.folded").splitlines(), sorted(JAVA.splitlines()))

    def test_the_marks_of_an_allocated_class_say_nothing_of_inlining_or_the_kernel(self):
        text = "A.main;A.load_[i];byte[]_[k] 5\nA.main;byte[]_[i] 3\nA.main;a.b.c_[k] 2\n"
        for options in [], ["--no-kernel"]:
            self.assertEqual(self.functions(*options, self.text(text)),
                             {"A.main": (0, 10), "A.load": (0, 5), "byte[]": (8, 8), "a.b.c": (2, 2)})
        self.assertEqual(self.functions("--no-inline", "in.folded")["byte[]"], (8, 8))
        self.assertEqual(self.functions("--no-kernel", self.text("A.main;sys_read_[k] 5\n")), {"A.main": (5, 5)})

    def test_a_command_line_of_py_spy_is_one_frame_whatever_it_holds(self):
        for code in 'import a\na.b()', 'x = 1\n\n# y 2\nz = 3', 'a="b";c = 4\nprint("d");e()', 'a; b', "":
            frame = f'process 2:"python -c {code}"'
            self.text(f'{frame};f (a.py:1) 7\nprocess 1:"sh";{frame} 2\nprocess 1:"sh";g (a.py:2) 1\n')
            expected = {frame: (2, 9), "f": (7, 7), "g": (1, 1), 'process 1:"sh"': (0, 3)}
            self.assertEqual(self.functions("in.folded"), expected)
            self.assertEqual(self.functions(self.text(self.succeed("export", "in.folded"))), expected)
        self.assert_refused(1, "line 4: .*closing quote", "report", self.text(PLAIN + 'process 1:"a\nb;c 3\n'))

    def test_py_spy_gives_files_and_lines(self):
        self.assertEqual(self.self_costs(self.text(PYTHON)),
                         {"parse rst/__init__.py": 70, "parse md/__init__.py": 20, "[no stack]": 10})
        self.write("rst/__init__.py", "def parse():\n    hot()\n    cold()\n")
        self.assertRegex(self.succeed("annotate", "--symbol", "parse rst/__init__.py", "in.folded"),
                         r"60\.0.* 2 +hot\(\)\n.*10\.0.* 3 +cold\(\)")

    def test_files_of_one_base_name_stay_apart_in_a_sum(self):
        first, second = PYTHON.splitlines()[1:3]
        self.assertEqual(self.functions(self.text(first, "a"), self.text(second, "b")),
                         {"<module>": (0, 3), "parse rst/__init__.py": (1, 1), "parse md/__init__.py": (2, 2)})

    def test_offsets_in_one_function_are_joined_but_other_names_stand(self):
        names = ["operator+", "f(int (*)(int))", "libc.so.6+0x12", "thread (12): Main", "g (libc.so.6)", "#1"]
        text = "a+1;b+22 1\na+5;b+0 2\n" + "".join(f"{name};a 1\n" for name in names)
        self.assertEqual(self.functions(self.text(text)), {"a": (6, 9), "b": (3, 3), **dict.fromkeys(names, (0, 1))})

    def test_the_maps_of_bpftrace(self):
        self.assertEqual(self.folded(self.text(BPFTRACE)),
                         {"idle": 2, "cat;main+7;read+18;entry_SYSCALL_64_after_hwframe+61;vfs_read+142": 5,
                          "cat;main+9;std::map<int, int>::at(int const&)+3": 3})

    def test_bpftrace_with_the_user_stack_first_and_in_the_mode_perf(self):
        text = "@us[cat, \n\t7f01 read+18 (/lib/libc.so.6)\n, \n\tffff81 vfs_read+1\n\tffff82 system_call+130\n]: 4\n"
        self.assertEqual(self.folded(self.text(text)), {"cat;read+18;system_call+130;vfs_read+1": 4})

    def test_bpftrace_gives_lines_and_inline_frames(self):
        self.text("@[\n [inlined] mix@/m@v1/a.h:4\n f@@V2+37@/m@v1/a.c:12\n main+4@a.c:30\n]: 2\n"
                  "@[\n f@@V2+9@/m@v1/a.c:13\n main+8\n]: 3\n")
        self.assertEqual(self.functions("in.folded"), {"main": (0, 5), "f@@V2": (3, 5), "mix": (2, 2)})
        self.assertEqual(self.functions("--no-inline", "in.folded"), {"main": (0, 5), "f@@V2": (5, 5)})
        self.assertRegex(self.succeed("report", "--group-by", "line", "in.folded"), r"60\.00%.*a\.c:13")
        self.text("@[\n\t7f01 mix (inlined)\n\t7f01 f+3 (/bin/a)\n\t7f02 main+1 ([unknown])\n]: 1\n")
        self.assertEqual(self.functions("--no-inline", "in.folded"), {"main": (0, 1), "f": (1, 1)})

    def test_the_kernels_stack_is_known_in_either_place_and_beside_an_empty_one(self):
        def stack(*frames):
            return "\n" + "".join(f"    {frame}+1\n" for frame in frames) if frames else ""
        for entry, order in ("entry_SYSCALL_64", 1), ("entry_SYSCALL_64", -1), ("unheard_of", 1):
            rows = ((stack("cut_short"), stack("write"), "a,b"), ("", stack("render"), "c"),
                    (stack("vfs_read", entry), stack("read"), "c"), (stack("kthread"), "", "d"))
            self.text("".join(f"@[{comm}, {', '.join(stacks[::order])}]: 1\n" for *stacks, comm in rows))
            self.assertEqual({name for name, (own, _) in self.functions("--no-kernel", "in.folded").items() if own},
                             {"write", "render", "read", "d"})
        for root, kernel_rows in ("ret_from_fork", 1), ("main", 0):
            report = self.succeed("report", "-g", "none", self.text(f"@[{stack('f', root)}]: 1\n"))
            self.assertEqual(report.count("[k] f"), kernel_rows)


class MistakesTest(FoldedTest):
    def test_a_bad_line_is_named(self):
        for line, cause in (("main;work", "count"), ("main;work -3", "'-3'"), ("main;work 1.5.2", "'1.5.2'"),
                            ("main;work 1,000", "'1,000'"), ("main;work 1e19", "'1e19'"), ("main;\0 1", "zero byte"),
                            (f"main {2 ** 64}", "no count"), ("12", "count")):
            self.assert_refused(1, f"in.folded: line 5: .*{cause}", "report", self.text(f"{PLAIN}\n{line}\n{PLAIN}"))
        self.assert_refused(1, "line 1: .*count", "report", self.text("stack and count\n" + PLAIN))
        self.assert_refused(1, "line 1 .*count", "report", self.text("main;work\n"))

    def test_a_cut_keeps_the_whole_stacks(self):
        for whole, rest in ((PLAIN, "main;wo"), (PLAIN, "main;work "), (PLAIN, 'process 7:"python -'),
                            (BPFTRACE, "@[\n    f+1\n"), (BPFTRACE, "@[\n    f+1\n]")):
            expected = self.folded(self.text(whole))
            self.assertEqual(self.folded(self.text(whole + rest)), expected)
            self.assertIn("cut off in its last stack", self.warnings)

    def test_a_count_at_the_cut_of_a_compressed_file_is_not_believed(self):
        for whole, rest in (PLAIN, "main;work 12"), (BPFTRACE, "@[\n    f+1\n]: 12"):
            expected = self.folded(self.text(whole))
            self.assertEqual(self.folded(self.text(cut_gzip(whole + rest))), expected)
            self.assertIn("cut off in its last stack", self.warnings)
        self.assert_refused(1, "compressed file is damaged or cut off", "report", self.text(cut_gzip("ma")))

    def test_bad_maps_are_named(self):
        for text, cause in ((BPFTRACE + "@other[\n f+1\n]: 1\n", "line 18: a second map"),
                            ("@[\n f+1\n]:\n[1] 4 |@@|\n", r"line 3: .*count\(\)"),
                            ("@[\n f+1\n]: count 1, average 2\n", r"line 3: .*count\(\)"),
                            ("@[\n f+1\n@[\n g+1\n]: 1\n", "line 3: .*no end"),
                            ("@[\n f+1\n", "line 2: .*ends inside")):
            self.assert_refused(1, cause, "report", self.text(text))

    def test_other_text(self):
        self.assert_refused(1, "two counts", "report", self.text(PLAIN.replace("\n", " 7\n")))
        self.assert_refused(1, "UTF-16", "report", self.text(PLAIN.encode("utf-16")))
        self.assert_refused(1, "add up to more", "report", self.text(f"a {2 ** 63 - 1}\n" * 3))

    def test_a_damaged_recording_is_not_taken_for_text(self):
        data = self.recorded().read_bytes()
        for damaged in b"a;b 12\n\n" + data[8:], b"PERFILE2 1\n":
            result = self.attempt("report", self.text(damaged))
            self.assertEqual(result.status, 1)
            self.assertNotRegex(result.stderr, "line|folded stacks")

    def test_what_it_lacks_is_said(self):
        self.text(PLAIN)
        for lack, *options in (("times", "--time", "0-1"), ("threads", "--tid", "1"), ("CPUs", "--split-by", "cpu"),
                               ("threads, and commands only as root", "--comm", "main"), ("DSOs", "--dso", "libc"),
                               ("addresses", "--group-by", "address"), ("source lines", "--group-by", "line")):
            self.assert_refused(2, f"folded text has no {lack}", "report", *options, "in.folded")
        self.assert_refused(1, "folded text has no single samples", "script", "in.folded")
        self.assertIn("Nothing can be checked", self.succeed("doctor", "in.folded"))
        for options, lack in ([], "input names none"), (["--assembly"], "folded text has no machine code"):
            self.assertIn(lack, "".join(self.attempt("annotate", "--symbol", "read", *options, "in.folded")[1:]))


class SeveralTest(FoldedTest):
    def test_a_sum(self):
        self.assertEqual(self.folded(self.text(PLAIN, "a"), self.text("main;render 5\nother 1\n", "b")),
                         {**STACKS, "main;render": 65, "other": 1})
        self.assertIn("# Samples: 106 ", self.succeed("report", "a", "b"))

    def test_inputs_of_unlike_precision(self):
        inputs = self.text("f 2\ng 1\n", "a"), self.text("f 0.125\n", "b"), self.text("f 0.5\n", "c")
        for order in inputs, inputs[::-1]:
            self.assertEqual(self.succeed("export", *order), "f 2.625\ng 1\n")
        for old, new, expected in ("a", "b", (3, 0.125)), ("b", "a", (0.125, 3)):
            whole = json.loads(self.succeed("diff", "--json", old, new))["whole"]
            self.assertEqual((whole["old"], whole["new"]), expected)
        self.assertIn("# 0.12 -> 0.50 (+300%)", self.succeed("diff", "b", "c"))

    def test_a_diff_takes_the_values_for_samples_if_it_is_told_to(self):
        old, new = self.text(PLAIN, "old"), self.text(PLAIN.replace("60", "180").replace("30", "33"), "new")
        report = self.succeed("diff", "-g", "none", "--event", "samples", old, new)
        rows = {line.split()[-1]: line for line in report.splitlines() if line}
        self.assertRegex(rows["render"], r"\+120 +- ")
        self.assertRegex(rows["read"], r"\+3 +noise ")

    def test_it_goes_with_a_recording_once_its_event_is_named(self):
        self.text(self.succeed("export", *self.fixture()))
        self.assert_refused(1, "in.folded has folded and .*perf.data has cpu-clock.*--event", "report", "in.folded",
                            *self.fixture())
        alone = self.functions(*self.fixture())["spin"]
        self.assertEqual(self.functions("--event", "cpu-clock:u", "in.folded", *self.fixture())["spin"],
                         (2 * alone[0], 2 * alone[1]))
        self.assertIn("names no DSOs", self.warnings)
