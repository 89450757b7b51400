"""Files that only a running process still leads to. Recordings are written from /proc, as when perf attaches."""
import os
import platform
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from elf_file import ElfFile
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, FileKey, Recording
from support import CommandTest, tool

# It tells its pid as the host sees it, a function's address and a page of generated code, and then waits.
SOURCE = r"""
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
void NAME(void) {}
int main(void)
{
    char pid[32] = "";
    void *page = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (readlink("/proc/self", pid, sizeof pid - 1) > 0)
        printf("%s %lu %lu\n", pid, (unsigned long)NAME, (unsigned long)page);
    fflush(stdout);
    return getchar();
}
"""
FROM_MEMFD = "import os, sys; fd = os.memfd_create('app'); os.write(fd, open(sys.argv[1], 'rb').read()); " \
             "os.execve(fd, ['app'], {})"


def can_unshare():
    return shutil.which("unshare") and not subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"],
                                                          capture_output=True).returncode


@unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
class LiveTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(arch=platform.machine(),
                                   order=BIG_ENDIAN if sys.byteorder == "big" else LITTLE_ENDIAN)
        self.recording.made_on(os.uname().nodename, os.uname().release)

    def build(self, name, *flags):
        path = self.write(f"{name}/app", "")
        tool("cc", "-g", f"-DNAME=in_{name}", "-Wl,--build-id", *flags, "-o", path, self.write("app.c", SOURCE))
        return path

    def start(self, *command):
        """Returns the pid, and the addresses of its function and its generated code."""
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self.scratch)
        self.addCleanup(process.communicate)
        return tuple(map(int, process.stdout.readline().split()))

    def attach(self, pid, address, shift=0):
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            extent, permissions, offset, device, inode, *path = line.split(None, 5)
            start, end = (int(word, 16) for word in extent.split("-"))
            key = FileKey(*(int(word, 16) for word in device.split(":")), int(inode))
            if "x" in permissions and path != ["[vsyscall]"]:
                self.recording.mmap2(pid, start + shift, end - start, int(offset, 16), "".join(path) or "//anon",
                                     time=0, key=key)
        self.recording.sample(pid, address + shift)

    def leaves(self, *options):
        return [stack[0] for stack in self.stacks(self.write("perf.data", self.recording.as_file()), *options)]


class DeletedBinaryTest(LiveTest):
    def test_a_program_that_was_replaced(self):
        path = self.build("old")
        pid, function, _ = self.start(path)
        self.build("new").rename(path)
        self.attach(pid, function)
        self.assertEqual((self.leaves(), self.warnings), (["in_old"], ""))

    def test_a_program_in_a_memfd(self):
        pid, function, _ = self.start(sys.executable, "-c", FROM_MEMFD, self.build("memory"))
        self.attach(pid, function)
        self.assertEqual((self.leaves(), self.warnings), (["in_memory"], ""))


@unittest.skipUnless(can_unshare(), "may not make namespaces")
class ContainerTest(LiveTest):
    def start_contained(self, folder):
        return self.start("unshare", "--mount", "--pid", "--fork", "sh", "-c",
                          f"mount --bind {folder} host && exec host/app")

    def test_each_process_has_the_names_of_its_own_file(self):
        host = self.build("host")
        self.build("guest")
        for pid, function, _ in (self.start(host), self.start_contained("guest")):
            self.attach(pid, function)
        self.assertEqual((self.leaves(), self.warnings), (["in_host", "in_guest"], ""))
        self.recording.build_id(str(host), ElfFile(host).build_id)
        self.assertEqual((self.leaves(), self.warnings), (["in_host", "in_guest"], ""))

    def test_files_without_build_ids(self):
        host = self.build("host", "-Wl,--build-id=none")
        self.build("guest", "-Wl,--build-id=none")
        for pid, function, _ in (self.start_contained("guest"), self.start(host)):
            self.attach(pid, function)
        self.assertEqual((self.leaves(), self.warnings), (["in_guest", "in_host"], ""))

    def test_copies_of_one_build_are_one_dso(self):
        host = self.build("host")
        shutil.copytree(host.parent, self.scratch / "copy")
        for pid, function, _ in (self.start(host), self.start_contained("copy")):
            self.attach(pid, function)
        self.assertEqual(self.self_costs(self.write("perf.data", self.recording.as_file())), {"in_host": 100})

    def test_a_debug_file_inside_the_container(self):
        self.build("host")
        guest = self.build("guest")
        tool("objcopy", "--only-keep-debug", guest, f"{guest}.dbg")
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={guest}.dbg", guest)
        self.attach(*self.start_contained("guest")[:2])
        self.assertEqual(self.leaves(), ["in_guest"])

    def start_jit(self):
        """Returns its pid, the address of its code, and its map as the host reaches it."""
        self.build("jit")
        pid, _, code = self.start("unshare", "--mount", "--pid", "--fork", "sh", "-c",
                                  "mount -t tmpfs none /tmp && exec jit/app")
        return pid, code, Path(f"/proc/{pid}/root/tmp/perf-1.map")

    def test_a_jit_map_under_the_containers_root_and_pid(self):
        pid, code, map_path = self.start_jit()
        map_path.write_text(f"{code:x} 10 generated\n")
        self.attach(pid, code)
        self.assertEqual((self.leaves(), self.warnings), (["generated"], ""))
        self.assertEqual(self.leaves("--symfs", f"/proc/{pid}/root"), ["generated"])

    def test_the_map_of_another_process_with_that_pid_is_not_used(self):
        pid, code, map_path = self.start_jit()
        shift = 1 << 20
        map_path.write_text(f"{code + shift:x} 10 generated\n")
        self.attach(pid, code, shift)
        self.assertEqual(self.leaves(), [None])

    def test_a_link_does_not_lead_out_of_the_container(self):
        pid, code, map_path = self.start_jit()
        map_path.symlink_to(self.write("ours.map", f"{code:x} 10 ours\n"))
        self.attach(pid, code)
        self.assertEqual(self.leaves(), [None])
