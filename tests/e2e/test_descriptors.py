"""Few file descriptors give the same names, or a warning."""
import resource
import subprocess

from generated import PAGE, PID, PROGRAM, add_stack, running_program
from perf_writer import Recording
from support import COMMAND, HANG_SECONDS, CommandTest


class DescriptorTest(CommandTest):
    def script(self, limit, *arguments):
        run = subprocess.run([*COMMAND, "script", *map(str, arguments)], capture_output=True, text=True,
                             cwd=self.scratch, env=self.environment, timeout=HANG_SECONDS, stdin=subprocess.DEVNULL,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def test_one_to_spare_is_enough_for_stubs_and_all_else(self):
        recording = running_program()
        for offset in range(0, PROGRAM.elf.code.size, 8):
            add_stack(recording, PROGRAM.base + PROGRAM.elf.code.address + offset)
        arguments = self.generated(recording)
        plenty = self.succeed("script", *arguments)
        self.assertIn("@plt", plenty)
        for limit in (5, 6):
            self.assertEqual(self.script(limit, *arguments).stdout, plenty)

    def test_none_to_spare_does_not_pass_for_not_found(self):
        recording = running_program()
        add_stack(recording, "spin")
        warnings = self.script(4, *self.generated(recording)).stderr
        self.assertIn("ulimit -n", warnings)
        self.assertNotIn("not found", warnings)

    def test_many_binaries_need_no_more(self):
        count, recording, program = 300, Recording(), self.install("root/program", PROGRAM.elf.path)
        start, size, offset = PROGRAM.extent()
        for index in range(count):
            program.with_name(f"link{index}").symlink_to("program")
            recording.mmap2(PID, start + 16 * PAGE * index, size, offset, f"/link{index}")
            add_stack(recording, PROGRAM.at("spin") + 16 * PAGE * index)
        run = self.script(32, *self.generated(recording, "root"))
        self.assertEqual((run.stdout.count(" spin"), run.stderr), (count, ""))
