"""What a path from the input leads to cannot hang us or fool us, and a failing output is reported."""
import os
import platform
import resource
import shutil
import subprocess
import unittest
from pathlib import Path

from generated import KERNEL_TEXT, PID, PROGRAM, Image, add_stack, map_kernel, running_program
from perf_writer import Recording
from support import COMMAND, HANG_SECONDS, CommandTest, binary, build_id_path, symfs, tool

CODE = 0x7e00_0000_0000


class SpecialFilesTest(CommandTest):
    def fifo(self, name):
        path = self.write(name, b"")
        path.unlink()
        os.mkfifo(path)

    def sampled_at(self, path):
        recording = Recording()
        recording.mmap2(PID, *PROGRAM.extent(), path)
        add_stack(recording, "spin")
        return self.generated(recording, "root")

    def test_a_binary(self):
        self.fifo("root/fifo")
        (self.scratch / "root/device").symlink_to("/dev/zero")
        (self.scratch / "root/folder").mkdir()
        for path, cause in (("/fifo", "not a regular"), ("/device", "not a regular"), ("/folder", "directory")):
            with self.subTest(path):
                self.assertEqual(self.stacks(*self.sampled_at(path)), [[None]])
                self.assertIn(cause, self.warnings)

    def test_symbol_lists(self):
        recording = running_program()
        map_kernel(recording)
        recording.mmap2(PID, CODE, 0x1000, 0, "//anon")
        add_stack(recording, CODE, kernel=[KERNEL_TEXT])
        for name in (f"root/tmp/perf-{PID}.map", "root/proc/kallsyms"):
            self.fifo(name)
        self.assertEqual(self.stacks(*self.generated(recording, "root")), [[None, None]])
        self.succeed("report", *self.generated(recording, "root"), "--kallsyms", "root/proc/kallsyms")
        self.assertIn("kallsyms: not a regular file", self.warnings)

    def test_debug_files_and_sources(self):
        folder = "root/opt/fixture"
        for build in ("pie", "dwz", "split-dwarf"):
            shutil.copytree(binary(build), self.scratch / folder / build)
        self.write("scenes.debug", "only its name matters")
        tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={self.scratch}/scenes.debug",
             self.scratch / folder / "pie/scenes")
        for name in (f"{folder}/pie/scenes.debug", f"{folder}/dwz/common.debug", "root/src/fixture/scenes.c",
                     f"{folder}/split-dwarf/scenes-scenes.dwo",
                     "root/usr/lib/debug/" + build_id_path(PROGRAM.elf.build_id, ".debug")):
            self.fifo(name)
        for name in ("perf.data", "dwz.data", "split-dwarf.data"):
            self.succeed("archive", "-o", "out", self.recorded(name), "--symfs", "root")

    @unittest.skipUnless(platform.machine() == "x86_64" and shutil.which("gcc"), "needs gcc for x86-64")
    def test_a_dwo_file_that_libdw_would_open_by_itself(self):
        self.write("built/unit.c", "int twice(int x) { return 2 * x; }")
        words = "gcc -g -gdwarf64 -gsplit-dwarf -c unit.c && gcc -shared -nostdlib -o unit.so unit.o"
        if subprocess.run(words, shell=True, cwd=self.scratch / "built", capture_output=True).returncode:
            self.skipTest("this gcc writes no 64-bit DWARF")
        shutil.copytree(self.scratch / "built", self.scratch / "root")
        self.fifo("built/unit.dwo")
        image, recording = Image(self.scratch / "root/unit.so", CODE, path="/unit.so"), Recording()
        image.map_into(recording)
        add_stack(recording, image.at("twice"))
        self.assertEqual(self.stacks(*self.generated(recording, "root")), [["twice"]])

    def test_a_part_of_a_directory_recording(self):
        recording = running_program()
        add_stack(recording, "spin")
        recording.write_directory(self.scratch / "threads", parts=1)
        self.fifo("threads/data.1")
        self.assertEqual(self.stacks("threads", "--symfs", symfs()), [["spin"]])
        self.fifo("threads/data")
        self.assertEqual(self.attempt("report", "threads").status, 1)

    def test_no_path_climbs_out_of_the_symfs(self):
        self.install("outside", binary("pie/scenes"))
        self.install("root/folder/inside", binary("pie/scenes"))
        for path, name in (("/../outside", None), ("/folder/../../outside", None), ("/../folder/inside", "spin")):
            with self.subTest(path):
                self.assertEqual(self.stacks(*self.sampled_at(path)), [[name]])

    def test_opening_an_archive_writes_no_file(self):
        self.succeed("archive", "-o", "archive", *self.fixture())
        self.environment["TMPDIR"] = str(self.scratch / "absent")
        for command in ("report", "script", "doctor"):
            self.succeed(command, "archive")
        self.assertEqual(os.listdir(self.scratch), ["archive"])


@unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
class ForeignJitMapTest(CommandTest):
    """The map must lie in the real /tmp, so its pid is above any that Linux gives out."""

    def setUp(self):
        super().setUp()
        pid = (1 << 30) + os.getpid()
        self.map = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(self.map.unlink)
        recording = Recording()
        recording.mmap2(pid, CODE, 0x1000, 0, "//anon")
        add_stack(recording, CODE, pid=pid)
        self.recording = self.write("input.data", recording.as_file())
        self.own = self.write("own.map", f"{CODE:x} 10 planted\n")

    def assert_needs_force(self, *options):
        os.lchown(self.map, 12345, 12345)
        self.assertEqual(self.stacks(self.recording, *options), [[None]])
        self.assertIn("--force", self.warnings)
        self.assertEqual(self.stacks(self.recording, "--force", *options), [["planted"]])

    def test_another_users_map(self):
        with self.map.open("x") as file:
            file.write(self.own.read_text())
        self.assertEqual(self.stacks(self.recording), [["planted"]])
        self.assert_needs_force()
        self.assert_needs_force("--symfs", "/")

    def test_another_users_link_to_a_file_of_ours(self):
        self.map.symlink_to(self.own)
        self.assert_needs_force()


class FailingOutputTest(CommandTest):
    COMMANDS = (["report"], ["script"], ["script", "--json"], ["doctor"], ["archive", "--no-source", "-o", "-"],
                ["--help"],
                *(["export", "--format", name] for name in ("folded", "pprof", "speedscope", "svg")))

    def run_into(self, output, *words, **options):
        run = subprocess.run([*COMMAND, *words, *self.fixture()], stdout=output, stderr=subprocess.PIPE, text=True,
                             cwd=self.scratch, env=self.environment, timeout=HANG_SECONDS, **options)
        return run.returncode, run.stderr

    def test_a_reader_that_has_left_is_no_failure(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in self.COMMANDS:
            with self.subTest(words):
                self.assertEqual(self.run_into(writer, *words), (0, ""))

    def test_a_full_disk_gives_status_1(self):
        for words in self.COMMANDS:
            with self.subTest(words), open("/dev/full", "w") as full:
                status, message = self.run_into(full, *words)
                self.assertEqual(status, 1)
                self.assertIn("No space left", message)

    def test_a_failed_write_leaves_the_old_file(self):
        old = self.write("out", "as before")
        for command in ("script", "archive"):
            status, _ = self.run_into(subprocess.DEVNULL, command, "-o", "out",
                                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
            self.assertEqual((status, old.read_text(), os.listdir(self.scratch)), (1, "as before", ["out"]))

    def test_no_room_for_the_copy_of_a_pipe(self):
        self.environment["TMPDIR"] = str(self.scratch / "absent")
        result = self.attempt("report", "-", stdin=running_program().as_pipe())
        self.assertEqual(result.status, 1)
        self.assertIn("TMPDIR", result.stderr)
