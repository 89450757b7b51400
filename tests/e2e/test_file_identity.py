"""Several files at one path: upgrades, containers that are gone, and recordings from other machines."""
import os
import subprocess
import time

from generated import PID, PROGRAM, Image, add_stack
from perf_writer import FileKey, Recording
from support import CommandTest, build_id_path, tool
from terminal import wait_until

OLD, NEW = PID, PID + 1
OTHER = Image("dwarf4/scenes", PROGRAM.base)
STEADY_VOLUMES = ("ext2/ext3", "xfs", "btrfs", "f2fs", "tmpfs")


def key_of(path):
    status = path.stat()
    return FileKey(os.major(status.st_dev), os.minor(status.st_dev), status.st_ino)


class IdentityTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.path = self.install("bin/app", PROGRAM.elf.path)
        self.key = key_of(self.path)
        self.other_key = self.key._replace(inode=self.key.inode + 1)
        self.recording = Recording()
        self.recording.made_on(os.uname().nodename, os.uname().release)

    def run_program(self, pid, key, image=PROGRAM):
        self.recording.mmap2(pid, *image.extent(), str(self.path), key=key)
        add_stack(self.recording, image.at("spin"), pid=pid)

    def list_builds(self, *images):
        for image in images:
            self.recording.build_id(str(self.path), image.elf.build_id)
            self.install(f".debug/{build_id_path(image.elf.build_id)}/elf", image.elf.path)

    def leaves(self, *options):
        return [stack[0] for stack in self.stacks(self.write("perf.data", self.recording.as_file()), *options)]

    def symfs(self):
        self.install(f"root{self.path}", self.path)
        return "--symfs", "root"

    def dso_count(self, *options):
        return len(self.report(self.write("perf.data", self.recording.as_file()), *options))


class ThisMachineTest(IdentityTest):
    def setUp(self):
        super().setUp()
        if tool("stat", "-f", "-c", "%T", self.scratch).strip() not in STEADY_VOLUMES:
            self.skipTest("the temporary folder's inode numbers prove nothing")

    def let_file_times_advance(self):
        def now():
            return self.write("clock", "tick").stat().st_mtime_ns

        before = now()
        wait_until(lambda: now() > before, lambda: "the clock stands still")

    def start_recording(self):
        """Its file is born now, and written later."""
        self.let_file_times_advance()
        if tool("stat", "-c", "%W", self.write("perf.data", "")).strip() in ("0", "-"):
            self.skipTest("files have no time of birth here")
        self.let_file_times_advance()

    def test_the_file_that_ran_needs_no_build_id(self):
        self.run_program(OLD, self.key)
        self.assertEqual((self.leaves(), self.warnings), (["spin"], ""))

    def test_another_file_at_the_path_is_refused(self):
        for key in (self.other_key, FileKey(259, 77, self.key.inode + 1)):
            with self.subTest(key):
                self.recording.records.clear()
                self.run_program(OLD, key)
                self.assertEqual(self.leaves(), [None])
                self.assertIn("not the file that ran", self.warnings)
                self.assertNotIn("All clear", self.succeed("doctor", "perf.data"))
                self.assertEqual(self.leaves("--symfs", "/"), ["spin"])

    def test_an_inode_that_was_used_again(self):
        try:
            generation = int(tool("lsattr", "-v", self.path).split()[0])
        except (OSError, subprocess.CalledProcessError):
            self.skipTest("lsattr tells no generation here")
        if generation < 2:
            self.skipTest("the file has no generation")
        self.run_program(OLD, self.key._replace(generation=generation + 1))
        self.run_program(NEW, self.key._replace(generation=generation))
        self.assertEqual(self.leaves(), [None, "spin"])

    def test_a_copy_of_the_recorded_build_is_as_good(self):
        self.run_program(OLD, self.other_key)
        self.list_builds(PROGRAM)
        self.assertEqual((self.leaves(), self.warnings), (["spin"], ""))

    def test_an_upgrade_with_no_build_id_or_only_the_new_one(self):
        self.run_program(OLD, self.other_key, OTHER)
        self.run_program(NEW, self.key)
        for listed in ([], [PROGRAM]):
            with self.subTest(ids=len(listed)):
                self.list_builds(*listed)
                self.assertEqual(self.leaves(), [None, "spin"])
                self.assertEqual(len(self.warnings.splitlines()), 1)

    def test_an_upgrade_with_both_build_ids_in_either_order(self):
        self.run_program(OLD, self.other_key, OTHER)
        self.run_program(NEW, self.key)
        self.list_builds(PROGRAM, OTHER)
        for _ in range(2):
            self.recording.build_ids.reverse()
            self.assertEqual((self.leaves(), self.warnings), (["spin", "spin"], ""))
            self.assertEqual(self.dso_count(), 2)

    def test_an_upgrade_under_a_process_that_goes_on(self):
        self.run_program(OLD, self.key)
        self.start_recording()
        self.install("bin/new", OTHER.elf.path).rename(self.path)
        self.list_builds(OTHER)
        self.assertEqual(self.leaves(), [None])
        self.assertIn("replaced the file that ran", self.warnings)

    def test_a_container_that_ended_before_perf_read_the_hosts_build_id(self):
        self.start_recording()
        self.run_program(OLD, FileKey(0, 99, self.key.inode + 1), OTHER)
        self.recording.exit(OLD, time=time.monotonic_ns())
        self.list_builds(PROGRAM)
        self.assertEqual(self.leaves(), [None])
        self.assertIn("container", self.warnings)

    def test_a_file_that_was_overwritten_during_the_recording(self):
        self.start_recording()
        self.run_program(OLD, self.key)
        self.path.write_bytes(OTHER.elf.data)
        self.leaves()
        self.assertIn("overwritten during the recording", self.warnings)

    def test_what_ran_well_before_a_file_was_overwritten_has_no_names(self):
        self.start_recording()
        self.run_program(OLD, self.key)
        time.sleep(0.1)
        self.path.write_bytes(OTHER.elf.data)
        self.recording.latest_time += 50_000_000
        self.run_program(NEW, self.key, OTHER)
        written = self.path.stat().st_mtime_ns
        os.utime(self.write("perf.data", self.recording.as_file()), ns=(written, written))
        self.assertEqual(self.stacks("perf.data"), [[None], ["spin"]])

    def test_a_file_that_was_overwritten_after_the_recording(self):
        self.run_program(OLD, self.key)
        self.assertEqual(self.leaves(), ["spin"])
        self.let_file_times_advance()
        self.path.write_bytes(OTHER.elf.data)
        self.assertEqual(self.stacks("perf.data"), [[None]])
        self.assertIn("after the recording", self.warnings)


class OtherMachineTest(IdentityTest):
    def setUp(self):
        super().setUp()
        self.recording.made_on("elsewhere", "4.18.0")

    def test_only_a_symfs_vouches_for_a_file_without_a_build_id(self):
        self.run_program(OLD, self.other_key)
        self.assertEqual((self.leaves(*self.symfs()), self.warnings), (["spin"], ""))
        self.assertEqual(self.leaves("--symfs", "/"), ["spin"])
        self.assertEqual(self.leaves(), [None])
        self.assertRegex(self.warnings, "the recording is another's.*--symfs")

    def test_the_recorded_inode_ties_a_file_to_a_container_with_a_name_of_its_own(self):
        if tool("stat", "-f", "-c", "%T", self.scratch).strip() not in STEADY_VOLUMES:
            self.skipTest("the inodes of this file system prove nothing")
        self.run_program(OLD, self.key)
        self.assertEqual((self.leaves(), self.warnings), (["spin"], ""))

    def test_containers_of_one_image_share_a_dso(self):
        for number in range(3):
            self.run_program(PID + number, FileKey(0, 50 + number, 4711))
        self.list_builds(PROGRAM)
        self.assertEqual((self.dso_count(*self.symfs()), self.warnings), (1, ""))

    def test_files_that_may_be_one_build_share_a_dso_and_a_warning(self):
        self.run_program(OLD, FileKey(8, 1, 4711))
        self.run_program(NEW, FileKey(8, 1, 4712))
        self.list_builds(PROGRAM)
        self.assertEqual(self.dso_count(*self.symfs()), 1)
        self.assertIn("several files", self.warnings)

    def test_builds_that_nothing_tells_apart_have_no_names(self):
        self.run_program(OLD, FileKey(8, 1, 4711), OTHER)
        self.run_program(NEW, FileKey(8, 1, 4712))
        self.list_builds(PROGRAM, OTHER)
        self.assertEqual(self.leaves(*self.symfs()), [None, None])
        self.assertIn("several builds", self.warnings)
