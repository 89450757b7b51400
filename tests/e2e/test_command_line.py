"""Naming the input, help, and wrong usage."""
import json

from generated import add_stack, running_program
from support import CommandTest, parse_report, symfs


class CommandLineTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.recording = running_program()
        add_stack(self.recording, "spin", "main")
        self.input = self.write("input.data", self.recording.as_file())

    def assert_reads_the_sample(self, *arguments, stdin=b""):
        output = self.succeed("script", "--json", "--symfs", symfs(), *arguments, stdin=stdin)
        self.assertEqual(json.loads(output)["frames"][0]["symbol"], "spin")

    def test_help_lists_the_commands_and_options(self):
        text = self.succeed("--help")
        for word in ("report", "script", "export", "--order", "--max-stack", "--dso", "--symfs", "--demo"):
            self.assertIn(word, text)

    def test_version(self):
        self.assertRegex(self.succeed("--version"), r"^cgbrowse \d+\.\d+")

    def test_the_default_input_is_perf_data(self):
        self.write("perf.data", self.recording.as_file())
        self.assert_reads_the_sample()

    def test_the_input_as_an_option(self):
        self.assert_reads_the_sample("-i", self.input)

    def test_a_pipe_recording_on_standard_input(self):
        self.assert_reads_the_sample("-", stdin=self.recording.as_pipe())

    def test_a_file_recording_on_standard_input(self):
        self.assert_reads_the_sample("-i", "-", stdin=self.recording.as_file())

    def test_without_a_terminal_the_browser_prints_the_report(self):
        report = self.succeed("report", self.input, "--symfs", symfs())
        self.assertEqual(parse_report(report)[0].symbol, "spin")
        self.assertEqual(self.succeed(self.input, "--symfs", symfs()), report)
        self.assertEqual(self.succeed("--stdio", self.input, "--symfs", symfs()), report)

    def test_export_to_a_file(self):
        output = self.succeed("export", "--format", "folded", "-o", "out.folded", self.input, "--symfs", symfs())
        self.assertEqual((output, (self.scratch / "out.folded").read_text()), ("", "scenes;main;spin 1000\n"))

    def test_wrong_usage_has_status_2_and_names_the_mistake(self):
        for *words, mistake in (["report", "--no-such-option"], ["report", "--order", "sideways"],
                                ["report", "--max-stack", "many"], ["report", "--max-stack", "-1"],
                                ["report", "--dso-mode", "some"], ["report", "--percentage", "most"],
                                ["script", "--address", "postal"], ["export", "--format", "papyrus"]):
            with self.subTest(mistake):
                result = self.attempt(*words, mistake, self.input)
                self.assertEqual((result.status, result.stdout), (2, ""))
                self.assertIn(mistake, result.stderr)

    def test_a_bad_pattern_gets_the_message_of_pcre2(self):
        result = self.attempt("report", "--dso", "lib(", self.input)
        self.assertEqual(result.status, 2)
        self.assertIn("parenthesis", result.stderr)

    def test_the_number_of_workers_changes_nothing(self):
        for command in ("script", "report"):
            with self.subTest(command):
                self.assertEqual(self.succeed(command, "-j", 1, *self.fixture()),
                                 self.succeed(command, "-j", 4, *self.fixture()))
