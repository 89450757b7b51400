"""-o replaces a file in one step or not at all, and keeps what is private so."""
import gzip
import lzma
import os
import resource
import shutil
import subprocess

from generated import add_stack, running_program
from support import COMMAND, FIXTURES, HANG_SECONDS, CommandTest, binary, symfs

COMMANDS = (["report"], ["script"], ["doctor"], ["archive"],
            *(["export", "--format", kind] for kind in ("folded", "pprof", "speedscope", "svg")))


class OutputFileTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.old = self.write("results/out", "as before")

    def start(self, *words, **options):
        process = subprocess.Popen([*COMMAND, *map(str, words)], cwd=self.scratch, env=self.environment, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_untouched(self):
        self.assertEqual((self.old.read_text(), os.listdir(self.old.parent)), ("as before", ["out"]))

    def assert_spared(self, path, *words, reason="the input"):
        before = path.read_bytes()
        result = self.attempt(*words)
        self.assertEqual((result.status, path.read_bytes()), (1, before))
        self.assertIn(f"will not overwrite {reason}", result.stderr)

    def test_the_file_is_replaced_and_not_written_into(self):
        self.old.chmod(0o600)
        with self.old.open() as reader:
            self.succeed("script", "-o", self.old, *self.fixture())
            self.assertEqual(reader.read(), "as before")
        self.assertEqual(self.old.read_text(), self.succeed("script", *self.fixture()))
        self.assertEqual((self.old.stat().st_mode & 0o777, os.listdir(self.old.parent)), (0o600, ["out"]))

    def test_a_symbolic_link_is_followed(self):
        (self.scratch / "link").symlink_to(self.old)
        self.succeed("doctor", "-o", "link", *self.fixture())
        self.assertIn("Recording", self.old.read_text())

    def test_no_room_leaves_the_old_file(self):
        for words in COMMANDS:
            with self.subTest(words):
                process = self.start(*words, "-o", self.old, *self.fixture(), stderr=subprocess.PIPE,
                                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
                self.assertIn(b"cannot write", process.communicate(timeout=HANG_SECONDS)[1])
                self.assertEqual(process.returncode, 1)
                self.assert_untouched()

    def test_a_kill_leaves_the_old_file(self):
        recording = running_program()
        add_stack(recording, *["spin"] * 1000)
        recording.records += recording.records[-1:] * 200
        process = self.start("archive", "-", "-o", self.old, stdin=subprocess.PIPE)
        with process.stdin:
            # More than a pipe holds, so the output is open by the time that it is written.
            process.stdin.write(recording.as_pipe())
            process.stdin.flush()
            process.kill()
            process.wait()
        self.assertEqual(self.old.read_text(), "as before")

    def test_bad_input_or_usage_leaves_the_old_file(self):
        for words in ([self.write("bad", "no recording")], [*self.fixture(), "--dso", "("]):
            self.assertNotEqual(self.attempt("export", "-o", self.old, *words).status, 0)
            self.assert_untouched()

    def test_the_input_is_spared_under_any_name(self):
        recording = self.install("perf.data", self.recorded())
        os.symlink(recording, self.scratch / "soft")
        os.link(recording, self.scratch / "hard")
        for name in ("perf.data", "results/../perf.data", "soft", "hard"):
            self.assert_spared(recording, "archive", "-o", name)
        for words in COMMANDS:
            self.assert_spared(recording, *words, "soft", "-o", recording)
        self.assert_spared(recording, "diff", recording, self.recorded(), "-o", recording)

    def test_standard_input_is_spared(self):
        recording = self.install("perf.data", self.recorded())
        with recording.open("rb") as stdin:
            process = self.start("archive", "-", "-o", recording, stdin=stdin, stderr=subprocess.DEVNULL)
        self.assertEqual((process.wait(HANG_SECONDS), recording.read_bytes()), (1, self.recorded().read_bytes()))

    def test_the_parts_of_a_directory_recording_are_spared(self):
        folder = shutil.copytree(FIXTURES / "x86_64" / "threads", self.scratch / "threads")
        for part in ("data", "data.0"):
            self.assert_spared(folder / part, "report", folder, "--symfs", symfs(), "-o", folder / part)
            self.assert_spared(folder / part, "report", *self.fixture(), "-o", folder / part, reason="a recording")

    def test_a_recording_that_is_not_read_is_spared_too(self):
        whole = self.recorded().read_bytes()
        for data in (whole, whole[:8], gzip.compress(whole), lzma.compress(whole), running_program().as_pipe(),
                     self.recorded(arch="s390x").read_bytes()):
            other = self.write("other", data)
            for command in "report", "archive":
                self.assert_spared(other, command, *self.fixture(), "-o", other, reason="a recording")
        stacks = self.write("stacks", "main;work 3\n")
        self.assert_spared(stacks, "archive", *self.fixture(), "-o", stacks, reason="recorded stacks")

    def test_an_export_replaces_only_our_own_pprof_or_speedscope(self):
        types = bytes.fromhex("0a04080110020a0408031004")
        period_type, sample, strings = bytes.fromhex("5a0408031004"), bytes.fromhex("12060a0101120101"), b"\x32\x00"
        theirs = gzip.compress(types + sample + period_type + strings)
        for data in theirs, lzma.compress(theirs), b'{"shared": {"frames": []}, "exporter": "py-spy@0.4.0"}':
            other = self.write("other", data)
            self.assert_spared(other, "export", *self.fixture(), "-o", other, reason="another profiler's")
        of_release_1 = self.write("old.pprof", gzip.compress(types + period_type + sample + strings))
        self.succeed("export", *self.fixture(), "-o", of_release_1)

    def test_a_command_can_be_run_again_but_only_an_archive_replaces_one(self):
        for words in COMMANDS:
            for _ in range(2):
                self.succeed(*words, *self.fixture(), "-o", words[-1])
        self.assert_spared(self.scratch / "archive", "report", *self.fixture(), "-o", "archive", reason="an archive")

    def test_a_missing_folder_is_reported_before_loading(self):
        result = self.attempt("archive", "absent.data", "-o", "absent/out")
        self.assertEqual(result.status, 1)
        self.assertIn("cannot write absent/out", result.stderr)


class PrivacyTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.recording = self.install("perf.data", self.recorded())
        self.program = self.install("root/opt/fixture/pie/scenes", binary("pie/scenes"))
        self.source = self.install("src/scenes.c", FIXTURES / "src" / "scenes.c")

    def mode_of(self, *words, stdin=b""):
        (self.scratch / "out").unlink(missing_ok=True)
        self.succeed(*words, "--symfs", "root", "--source-map", "/src/fixture=src", "-o", "out", stdin=stdin)
        return (self.scratch / "out").stat().st_mode & 0o777

    def test_an_archive_is_as_readable_as_the_least_readable_of_what_went_into_it(self):
        self.assertEqual(self.mode_of("archive"), 0o644)
        for path in self.recording, self.program, self.source, self.source.parent:
            usual = path.stat().st_mode
            for kept, mode in (0o700, 0o600), (0o750, 0o640):
                path.chmod(usual & kept)
                self.assertEqual(self.mode_of("archive"), mode, path)
            path.chmod(usual)

    def test_a_pipe_is_private(self):
        self.assertEqual(self.mode_of("archive", "-", stdin=self.recording.read_bytes()), 0o600)

    def test_an_older_output_passes_on_no_more_rights(self):
        self.recording.chmod(0o600)
        self.succeed("archive", "-o", self.write("older", "text"))
        self.assertEqual((self.scratch / "older").stat().st_mode & 0o777, 0o600)

    def test_addresses_and_source_are_private_but_names_and_numbers_are_not(self):
        self.recording.chmod(0o600)
        for words in ["script"], ["doctor"], ["annotate", "--symbol", "ping"], ["export", "--format", "pprof"]:
            self.assertEqual(self.mode_of(*words), 0o600, words)
        for words in ["report"], ["export"], ["export", "--format", "svg"]:
            self.assertEqual(self.mode_of(*words), 0o644, words)
