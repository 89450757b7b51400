"""annotate: the source and assembly views as text."""
import re

from generated import PROGRAM, UNMAPPED, add_stack, running_program
from support import PROJECT, CommandTest, addr2line, source_line

SCREENS = PROJECT / "tests" / "unit" / "screens"


def line_of(runtime_address):
    address = runtime_address - PROGRAM.base
    return addr2line(PROGRAM.elf.path, [address])[address][-1][2]


class AnnotateTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.call = PROGRAM.at("ping", PROGRAM.elf.function("ping").size - 1)
        recording = running_program()
        add_stack(recording, "ping", "main", period=200)
        add_stack(recording, "pong", self.call + 1, "main", period=500)
        add_stack(recording, UNMAPPED, period=300)
        self.input = self.generated(recording)

    def annotate(self, *arguments):
        result = self.attempt("annotate", *arguments)
        if "cannot disassemble" in result.stderr:
            self.skipTest("libopcodes lacks x86-64")
        return result

    def costs(self, text):
        """Self and Total by line number or address, for the rows that have any."""
        rows = [(line[:13], line[13:].split()) for line in text.splitlines() if not line.startswith("#")]
        return {rest[0]: (numbers[:6].strip(), numbers[6:].strip()) for numbers, rest in rows if numbers.strip()}

    def test_a_line_has_its_self_and_a_call_keeps_its_total(self):
        text = self.succeed("annotate", "--symbol", "^ping$", *self.input)
        self.assertTrue(text.startswith("# ping in scenes: Self 20.00%, Total 70.00% of cpu-clock\n"), text)
        self.assertEqual(self.costs(text), {str(line_of(PROGRAM.at("ping"))): ("20.0", "20.0"),
                                            str(line_of(self.call)): ("", "50.0")})
        self.assertRegex(text, rf" {source_line('scenes.c', ' ping(', after='pong(')} .* ping\(")
        self.assertNotIn(" main(", text)

    def test_each_match_is_printed_in_the_order_of_the_report(self):
        def titles(*arguments):
            text = self.succeed("annotate", "--symbol", "p.ng", *self.input, *arguments)
            return re.findall(r"^# (\w+) in", text, re.MULTILINE)
        self.assertEqual(titles(), ["pong", "ping"])
        self.assertEqual(titles("--children"), ["ping", "pong"])
        self.assertEqual(titles("--percent-limit", "30"), ["pong"])
        self.assertEqual(titles("--drop", "pong"), ["ping"])

    def test_assembly_has_the_cost_of_each_instruction(self):
        result = self.annotate("--symbol", "^ping$", "--assembly", *self.input)
        (first, sampled), (last, called) = self.costs(result.stdout).items()
        self.assertEqual((sampled, called), (("20.0", "20.0"), ("", "50.0")))
        self.assertIn(PROGRAM.at("ping") - PROGRAM.base - int(first, 16), range(3))
        self.assertIn(self.call - PROGRAM.base - int(last, 16), range(8))

    def assembly_costs(self, *runs):
        paths = []
        for number, stacks in enumerate(runs):
            recording = running_program()
            for period, stack in stacks:
                add_stack(recording, *stack, period=period)
            paths.append(self.write(f"{number}.data", recording.as_file()))
        return self.costs(self.annotate("--symbol", "^ping$", "--assembly", *self.input[1:], *paths).stdout)

    def test_an_instruction_has_its_cost_whichever_run_met_it_first(self):
        early, late = (100, ["ping", "main"]), (300, [self.call, "main"])
        together = self.assembly_costs([early, late])
        self.assertEqual(list(together.values()), [("25.0", "25.0"), ("75.0", "75.0")])
        self.assertEqual(self.assembly_costs([late], [early]), together)

    def test_a_sample_counts_once_for_a_recursive_call_that_it_was_taken_at(self):
        costs = self.assembly_costs([(1, [PROGRAM.at("ping", 0), "ping", "main"]), (1, ["pong", "ping", "main"])])
        self.assertEqual(list(costs.values()), [("50.0", "100.0")])

    def test_code_that_two_matches_share_is_listed_once(self):
        result = self.annotate("--demo", "--assembly", "--symbol", "^same_(word|letters)$")
        self.assertEqual(result.stdout.count(" Address "), 1)
        self.assertRegex(result.stdout, r"# same_word in .*\n# See above for the code of count_word\n$")

    def test_the_rows_are_those_of_the_browser(self):
        for view, arguments in (("source", ["--symbol", ".", "--no-inline"]),
                                ("assembly", ["--symbol", "same_letters", "--assembly"])):
            result = self.annotate("--demo", *arguments)
            screen = (SCREENS / f"{view}-140x30.txt").read_text().splitlines()
            on_screen = [line[1:70] for line in screen[3:-1] if re.search(r"\d\.\d", line[:13])]
            self.assertTrue(on_screen)
            printed = result.stdout.replace("retq", "ret")  # as binutils spells it before 2.35
            self.assertLessEqual(set(on_screen), {line[1:70] for line in printed.splitlines()})

    def test_without_the_source_the_lines_with_cost_remain(self):
        self.succeed("archive", "--no-source", "-o", "run.cgb", *self.input)
        text = self.succeed("annotate", "--symbol", "^ping$", "run.cgb")
        self.assertIn("not found (see --source-map)", self.warnings)
        self.assertEqual((len(self.costs(text)), len(text.splitlines())), (2, 4))

    def test_what_cannot_be_shown_is_an_error(self):
        self.succeed("archive", "-o", "run.cgb", *self.input)
        for arguments, status, message in (
                (self.input, 2, "annotate needs --symbol"),
                (["--symbol", "(", *self.input], 2, "--symbol"),
                (["--symbol", "spin", *self.input], 1, "matches no function that has samples"),
                (["--symbol", "unknown", *self.input], 1, "no source line is known"),
                (["--symbol", "ping", "--assembly", "run.cgb"], 1, "no assembly for ping")):
            with self.subTest(message):
                result = self.attempt("annotate", *arguments)
                self.assertEqual((result.status, result.stdout), (status, ""))
                self.assertIn(message, result.stderr)
