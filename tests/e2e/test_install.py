"""`cmake --install`, from the build folder that holds the command under test."""
import subprocess
import unittest
from pathlib import Path

from support import COMMAND, PROJECT, CommandTest, tool

BUILD = Path(COMMAND[-1]).parent
COPIES = {
    "share/man/man1/cgbrowse.1": "share/man/cgbrowse.1",
    "share/bash-completion/completions/cgbrowse": "share/completions/cgbrowse.bash",
    "share/zsh/site-functions/_cgbrowse": "share/completions/_cgbrowse",
    "share/cgbrowse/config": "share/config",
    "share/doc/cgbrowse/LICENSE": "LICENSE",
    **{f"share/cgbrowse/{path.relative_to(PROJECT / 'share')}": path
       for path in (PROJECT / "share/demo").rglob("*") if path.is_file()},
}


@unittest.skipUnless((BUILD / "cmake_install.cmake").exists(), "the command is not in a build folder")
class InstallTest(CommandTest):
    def install_under(self, prefix, destdir=""):
        tool("env", f"DESTDIR={destdir}", "cmake", "--install", BUILD, "--prefix", prefix)
        return Path(f"{destdir}{prefix}")

    def report_demo(self, program):
        return subprocess.run([*COMMAND[:-1], program, "report", "--demo"], capture_output=True, encoding="utf-8",
                              cwd=self.scratch, env=self.environment)

    def test_everything_lands_under_destdir_and_the_prefix(self):
        prefix = self.scratch / "prefix"
        staged = self.install_under(prefix, self.scratch / "stage")
        self.assertFalse(prefix.exists())
        files = {path for path in self.scratch.rglob("*") if not path.is_dir()}
        self.assertEqual(files, {staged / name for name in ("bin/cgbrowse", *COPIES)})
        for name, source in COPIES.items():
            self.assertFalse((staged / name).is_symlink(), name)
            self.assertEqual((staged / name).read_bytes(), (PROJECT / source).read_bytes(), name)

    def test_the_demo_opens_from_a_moved_prefix_and_through_a_link(self):
        moved = self.install_under(self.scratch / "first").rename(self.scratch / "second place")
        link = self.scratch / "link"
        link.symlink_to(moved / "bin/cgbrowse")
        run = self.report_demo(link)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        self.assertIn("count_word", run.stdout)

    def test_the_installed_program_does_not_fall_back_on_the_checkout(self):
        prefix = self.install_under(self.scratch / "prefix")
        (prefix / "share").rename(prefix / "gone")
        run = self.report_demo(prefix / "bin/cgbrowse")
        self.assertEqual(run.returncode, 1)
        self.assertIn("the demo is not installed", run.stderr)
