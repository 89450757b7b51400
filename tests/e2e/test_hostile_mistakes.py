"""Ordinary mistakes name their cause, and untidy symbol lists read like clean ones."""
import io
import os
import shutil
import subprocess
import tarfile
import unittest

from generated import KERNEL_TEXT, PID, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import Event, Recording
from support import COMMAND, HANG_SECONDS, CommandTest, binary

CODE = 0x7e00_0000_0000


class MistakesTest(CommandTest):
    def assert_says(self, status, cause, *arguments):
        result = self.attempt(*arguments)
        self.assertEqual(result.status, status, result.stderr)
        self.assertRegex(result.stderr, cause)

    def test_a_program(self):
        self.assert_says(1, "ELF.*perf record", "report", binary("pie/scenes"))

    def test_a_tarball(self):
        for mode in ("w", "w:gz", "w:xz", "w:bz2"):
            with self.subTest(mode), io.BytesIO() as data:
                with tarfile.open(fileobj=data, mode=mode) as packed:
                    packed.add(self.recorded("signals.data"), "perf.data")
                self.assert_says(1, r"\A[^\n]*tar.*unpack", "report", self.write("in", data.getvalue()))

    def test_perf_stat(self):
        recording, stat_feature = Recording(), 19
        recording.features[stat_feature] = b""
        for data in (recording.as_file(), "\n Performance counter stats for 'true':\n\n  0.41 msec task-clock\n"):
            self.assert_says(1, "perf stat.*perf record", "report", self.write("in", data))

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv") and len(COMMAND) == 1, "needs root and setpriv")
    def test_a_recording_that_only_root_may_read(self):
        self.scratch.chmod(0o755)
        self.write("perf.data", Recording().as_file()).chmod(0o600)
        run = subprocess.run(["setpriv", "--reuid=65534", shutil.copy(COMMAND[0], self.scratch), "report"],
                             capture_output=True, text=True, cwd=self.scratch, env=self.environment,
                             timeout=HANG_SECONDS)
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr, "belongs to root.*sudo")

    def test_an_unknown_event(self):
        recording = self.generated(running_program(Event("cycles"), Event("faults")))
        self.assert_says(2, "'misses'.*cycles, faults", "report", "--event", "misses", *recording)

    def test_misspelt_words(self):
        self.assert_says(2, "did you mean --max-stack", "report", "--max-stak", "3")
        self.assert_says(2, "did you mean 'report'", "reprot")

    def test_each_filter_that_matches_nothing(self):
        for option, value in (("--dso", "none"), ("--dsos", "none"), ("--symbol", "absent"), ("--focus", "absent"),
                              ("--drop", "."), ("--comm", "none"), ("--pid", "1"), ("--tid", "1"), ("--cpu", "999"),
                              ("--time", "900-")):
            with self.subTest(option):
                self.assert_says(0, f"no sample passes {option} '?{value}", "export", option, value, *self.fixture())


class SymbolListTest(CommandTest):
    JIT_MAP = f"{CODE:x} a0 first\n{CODE + 0xa0:x} 10 second one\n"

    def load(self, kernel_list, jit_map):
        self.write(f"root/tmp/perf-{PID}.map", jit_map)
        recording = running_program()
        map_kernel(recording)
        recording.mmap2(PID, CODE, 0x1000, 0, "//anon")
        add_stack(recording, CODE + 0xa2, CODE + 0x92, kernel=[*in_kernel("copy_bytes"), KERNEL_TEXT + 2])
        return self.stacks(*self.generated(recording, "root"), "--kallsyms", self.write("kallsyms", kernel_list))[0]

    def test_untidy_lists(self):
        def each_line(change):
            return lambda text: "".join(map(change, text.splitlines(keepends=True)))

        changes = {"CRLF": lambda text: text.replace("\n", "\r\n"),
                   "0x": each_line(lambda line: "0x" + line),
                   "upper case": each_line(lambda line: "0X" + line[:16].upper() + line[16:]),
                   "blank lines": each_line(lambda line: "\n \t\n" + line),
                   "no last newline": str.rstrip,
                   "indented": each_line(lambda line: "  " + line.replace(" ", "\t", 1).replace("\n", " \n")),
                   "byte-order mark": lambda text: "\ufeff" + text,
                   "holes": each_line(lambda line: "\0" * 9 + line)}
        for name, change in changes.items():
            with self.subTest(name):
                self.assertEqual(self.load(change(kallsyms()), change(self.JIT_MAP)),
                                 ["copy_bytes", "_text", "second one", "first"])

    def test_lists_of_another_form_are_named(self):
        for data in (b"<html>Not found</html>\n", self.JIT_MAP.encode("utf-16")):
            self.assertEqual(self.load(data, data), [None] * 4)
            self.assertRegex(self.warnings, "ADDRESS TYPE NAME")
            self.assertRegex(self.warnings, "START SIZE NAME")
