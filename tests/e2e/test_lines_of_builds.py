"""The cost of a line stands only beside the text that its build was made from."""
import os
import random
import re

from compiled import LONG_AGO, CompilingTest
from generated import PID, add_stack, running_program
from support import CommandTest
from terminal import TmuxTest
from test_exports import Pprof

OLD = "volatile long v;\nint main(void) {\n    v += 1;\n    v += 2;\n    return 0;\n}\n"
NEW = "// one\n// two\n" + OLD.replace("v += 2", "v += 22")


class Builds(CompilingTest):
    def two_builds(self, archives=False):
        for name, text, lines in ("old", OLD, (3, 4)), ("new", NEW, (5, 6)):
            self.edit(text)
            self.record(f"{name}.data", self.build(), *(("main", line) for line in lines))
            if archives:
                self.succeed("archive", f"{name}.data", "-o", f"{name}.cgb")

    def costly(self, *inputs):
        """From the text of annotate's rows with a cost to their Self."""
        printout = self.succeed("annotate", "--symbol", "^main$", *inputs)
        rows = re.findall(r"^ +([\d.]+) +[\d.]+ +(?:\d+ )? *(.*)$", printout, re.M)
        return {re.sub(r"@\w{8}", "@", text): float(cost) for cost, text in rows}

    def by_line(self, *inputs):
        return {re.sub(r"@\w{8}", "@", row) for row in self.self_costs("--group-by", "line", *inputs)}


class SumTest(Builds):
    APART = {"v += 1;": 25, "v += 22;": 25, "in main prog.c@:3 of another build": 25,
             "in main prog.c@:4 of another build": 25}

    def test_a_build_whose_text_is_gone_stays_apart_in_any_order(self):
        self.two_builds()
        self.succeed("archive", "old.data", "new.data", "-o", "both.cgb")
        for inputs in ("old.data", "new.data"), ("new.data", "old.data"), ("both.cgb",):
            self.assertEqual(self.costly(*inputs), self.APART)
            self.assertEqual(self.by_line(*inputs),
                             {"main prog.c:5", "main prog.c:6", "main prog.c@:3", "main prog.c@:4"})
            self.assertEqual(self.self_costs("--group-by", "file", *inputs), {str(self.scratch / "prog.c"): 100})

    def test_a_rebuild_within_one_second(self):
        self.step = 0.1
        self.two_builds()
        self.assertEqual(self.costly("old.data", "new.data"), self.APART)

    def test_where_the_times_say_nothing_the_starts_of_functions_do(self):
        self.two_builds()
        os.utime(self.scratch / "prog.c", (LONG_AGO, LONG_AGO))
        self.assertEqual(self.costly("old.data", "new.data"), self.APART)

    def test_lines_that_both_texts_have_are_lined_up(self):
        self.two_builds(archives=True)
        self.succeed("archive", "old.cgb", "new.data", "-o", "both.cgb")
        for inputs in "old.cgb new.data", "new.cgb old.cgb", "both.cgb", "both.cgb old.data new.cgb":
            self.assertEqual(self.costly(*inputs.split()),
                             {"v += 1;": 50, "v += 22;": 25, "in main prog.c@:4 of another build  v += 2;": 25})

    def test_builds_of_one_text_add_up(self):
        self.edit(OLD)
        inputs = [self.record(f"{number}.data", self.build(f"-Wl,--build-id=0x{number:040}"), ("main", 3))
                  for number in (1, 2, 3)]
        self.assertEqual(self.costly(*inputs), {"v += 1;": 100})

    def test_two_builds_in_one_recording(self):
        recording = running_program()
        for pid, text, line in (PID + 1, OLD, 3), (PID + 2, NEW, 5):
            self.edit(text)
            build = self.build()
            build.map_into(recording, pid, build_id=build.elf.build_id)
            add_stack(recording, build.on_line("main", line), pid=pid)
        self.assertEqual(self.by_line(self.write("one.data", recording.as_file())), {"main prog.c:5", "main prog.c@:3"})

    def test_exports_give_the_other_build_a_file_of_its_own(self):
        self.two_builds()
        self.succeed("export", "--format", "pprof", "-o", "out", "old.data", "new.data")
        profile = Pprof((self.scratch / "out").read_bytes())
        lines = {line for location in profile.locations.values() for _, file, line in profile.lines(location)
                 if file.endswith("prog.c")}
        self.assertEqual(lines, {5, 6})

    def test_each_statement_keeps_its_cost_through_random_edits(self):
        chance = random.Random(1)
        statements, expected = [f"v += {number};" for number in range(12)], {}
        for version in range(4):
            for _ in range(3):
                statements.insert(chance.randrange(len(statements)), f"v -= {chance.randrange(10**6)};")
                statements.pop(chance.randrange(len(statements)))
            lines = [*[""] * chance.randrange(5), "volatile long v; int main(void) {", *statements, "}"]
            self.edit("\n".join(lines))
            sampled = chance.choices(statements, k=5)
            self.record("run.data", self.build(), *(("main", lines.index(text) + 1) for text in sampled))
            self.succeed("archive", "run.data", "-o", f"{version}.cgb")
            for text in sampled:
                expected[text] = expected.get(text, 0) + 5
        for _ in range(3):
            found = {}
            for text, cost in self.costly(*(f"{version}.cgb" for version in chance.sample(range(4), 4))).items():
                statement = text[text.index("v "):]
                found[statement] = found.get(statement, 0) + cost
            self.assertEqual(found, expected)


class SharedFileTest(Builds):
    def test_a_file_of_two_libraries_is_one_whichever_of_them_an_input_has_samples_in(self):
        self.edit(OLD)
        library, loader = self.build(output="library"), self.build("-DLOADER", "-O1", output="loader")
        loader.base += 1 << 32
        (self.scratch / "prog.c").unlink()
        for name, builds in ("both.data", (library, loader)), ("one.data", (library,)):
            recording = running_program()
            for build in builds:
                build.map_into(recording, build_id=build.elf.build_id)
                add_stack(recording, build.on_line("main", 4))
            self.write(name, recording.as_file())
        for inputs in ("both.data", "one.data"), ("one.data", "both.data"):
            self.assertEqual(self.by_line(*inputs), {"main prog.c:4"})


class ScriptTest(Builds):
    def two_runs(self):
        for name, text, line in ("old", "def main():\n    slow()\n", 2), ("new", "def main():\n    a()\n    b()\n", 3):
            script = self.edit(text, "app.py")
            self.stamp(self.write(f"{name}.folded", f"main ({script}:{line}) 5\n"))

    def test_a_run_from_before_an_edit_stays_apart(self):
        for self.step in 100, 0.1:
            self.two_runs()
            self.succeed("archive", "old.folded", "-o", "late.cgb")
            for inputs in "old.folded new.folded", "new.folded old.folded", "late.cgb new.folded":
                self.assertEqual(self.by_line(*inputs.split()), {"main app.py:3", "main app.py@earlier:2"})
                self.assertNotIn("a()", self.costly(*inputs.split()))

    def test_runs_of_one_text_are_added(self):
        self.two_runs()
        self.stamp(self.write("next.folded", (self.scratch / "new.folded").read_text()))
        self.assertEqual(self.costly("new.folded", "next.folded"), {"b()": 100})

    def test_alone_it_is_shown_with_a_warning(self):
        self.two_runs()
        self.succeed("annotate", "--symbol", "main", "old.folded")
        self.assertIn("newer than the recording", self.warnings)


class DiffTest(Builds, TmuxTest):
    def test_the_old_cost_is_apart_from_the_new_text(self):
        self.two_builds()
        self.browse("diff", "old.data", "new.data", "--view", "source", "--select", "^main$", size=(100, 24))
        self.expect("v += 22")
        self.assertRegex(self.screen(), r"\d\.\d.*prog.c@\w+:3 of another build")
        self.assertNotRegex(self.screen(), r"\d\.\d.*(volatile|main\(void)")


class StartLineTest(CommandTest):
    def test_a_function_whose_name_only_tells_its_start_has_no_hot_line(self):
        self.write("root/app.py", "import os\n\ndef work():\n    return 1\n")
        self.write("root/app.js", "\nfunction play() {\n  return 1\n}\n")
        self.write(f"root/tmp/perf-{PID}.map", "1000 100 py::work:/app.py\n2000 100 JS:~play /app.js:2:14\n")
        recording = running_program()
        recording.mmap2(PID, 0x1000, 0x2000, 0, "//anon")
        add_stack(recording, 0x1010)
        add_stack(recording, 0x2010)
        arguments = self.generated(recording, self.scratch / "root")
        for name, heading in ("work", "3   def work"), ("play", "2   function play"):
            text = self.succeed("annotate", "--symbol", name, *arguments)
            self.assertRegex(text, rf"\n +{heading}.*\n +50\.0.* in {name}, on any line")
        self.assertEqual(set(self.self_costs("--group-by", "line", *arguments)), {"work app.py", "play app.js"})
