"""Names for kernel frames: kallsyms, modules, BPF programs and vmlinux."""
import re
import struct
from pathlib import Path

from generated import KERNEL_TEXT, PID, Image, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import BIG_ENDIAN, KERNEL_PID, Feature, Recording
from support import CommandTest, addresses, build_id_path, names, source_line

KERNEL = "[kernel.kallsyms]"
SLIDE = 0x1e00_0000
MODULE_TEXT = 0xffff_ffff_c010_0000
BPF_TEXT = 0xffff_ffff_c080_0000
BUILD_ID = bytes(range(1, 21))
VMLINUX = Image("kernel/vmlinux", 0)


def kernel_recording(*chain, text=KERNEL_TEXT, build_id=BUILD_ID, size=0x1000):
    recording = running_program()
    map_kernel(recording, text, size)
    recording.build_id(KERNEL, build_id, kernel=True)
    if chain:
        add_stack(recording, kernel=chain)
    return recording


def running_kernel():
    """Its build id and its functions by name, or None where they are hidden."""
    try:
        notes, symbols = Path("/sys/kernel/notes").read_bytes(), Path("/proc/kallsyms").read_text()
    except OSError:
        return None
    _, found, rest = notes.partition(struct.pack("=III", 4, 20, 3) + b"GNU\0")
    places = {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) T (_text|vfs_read)$", symbols)}
    return (rest[:20], places) if found and len(places) == 2 and places["vfs_read"] else None


class KallsymsTest(CommandTest):
    def load(self, recording, symbols):
        return self.samples(*self.generated(recording), "--kallsyms", self.write("kallsyms", symbols))

    def test_names_and_offsets(self):
        sample, = self.load(kernel_recording(*in_kernel("copy_bytes", "read_file")), kallsyms())
        self.assertEqual([(frame["dso"], frame["symbol"], frame["offset"]) for frame in sample["frames"]],
                         [(KERNEL, "copy_bytes", 2), (KERNEL, "read_file", 1)])

    def test_symbols_from_another_boot_are_relocated(self):
        chain = in_kernel("read_file", text=KERNEL_TEXT + SLIDE)
        sample, = self.load(kernel_recording(*chain, text=KERNEL_TEXT + SLIDE), kallsyms())
        self.assertEqual((names(sample), addresses(sample)), (["read_file"], chain))

    def test_zeroed_symbols_are_refused(self):
        zeroed = re.sub(r"(?m)^\w+", "0" * 16, kallsyms())
        sample, = self.load(kernel_recording(*in_kernel("read_file")), zeroed)
        self.assertEqual(names(sample), [None])
        self.assertIn("kallsyms", self.warnings)

    def test_a_missing_kallsyms_file_is_named(self):
        arguments = self.generated(kernel_recording(*in_kernel("read_file")))
        self.assertIn("absent.txt", self.attempt("script", *arguments, "--kallsyms", "absent.txt").stderr)

    def test_symbols_from_the_build_id_cache(self):
        self.write(f"cache/{build_id_path(BUILD_ID)}/kallsyms", kallsyms())
        arguments = self.generated(kernel_recording(*in_kernel("read_file")))
        self.assertEqual(self.stacks(*arguments, "--buildid-dir", "cache"), [["read_file"]])

    def test_the_running_kernel_serves_only_its_own_recordings(self):
        build_id, places = running_kernel() or self.skipTest("the running kernel's symbols are hidden")
        for recorded_id, name in ((build_id, "vfs_read"), (BUILD_ID, None)):
            with self.subTest(name):
                recording = kernel_recording(places["vfs_read"] + 4, text=places["_text"], build_id=recorded_id,
                                             size=places["vfs_read"] - places["_text"] + 0x1000)
                self.assertEqual(self.stacks(self.write("own.data", recording.as_file())), [[name]])

    def test_a_module(self):
        recording = kernel_recording()
        recording.mmap(KERNEL_PID, MODULE_TEXT, 0x1000, 0, "/lib/modules/6.1.0/kernel/disk.ko", time=0)
        add_stack(recording, kernel=[MODULE_TEXT + 0x48, *in_kernel("read_file")])
        sample, = self.load(recording, kallsyms() + f"{MODULE_TEXT + 0x40:x} t disk_submit\t[disk]\n")
        self.assertEqual(names(sample), ["disk_submit", "read_file"])
        self.assertIn("disk", sample["frames"][0]["dso"])

    def test_the_last_symbol_does_not_stretch_to_far_addresses(self):
        sample, = self.load(kernel_recording(BPF_TEXT), kallsyms())
        self.assertEqual(names(sample), [None])

    def test_bpf_programs_come_and_go(self):
        recording = kernel_recording()
        for name in ("bpf_prog_first", "bpf_prog_second"):
            recording.bpf_symbol(BPF_TEXT, 0x100, name)
            add_stack(recording, kernel=[BPF_TEXT + 8])
            recording.bpf_symbol(BPF_TEXT, 0x100, name, unregister=True)
        add_stack(recording, kernel=[BPF_TEXT + 8])
        self.assertEqual([names(sample) for sample in self.load(recording, kallsyms())],
                         [["bpf_prog_first"], ["bpf_prog_second"], [None]])

    def test_on_s390x_only_the_marker_tells_kernel_from_user(self):
        program = Image("pie/scenes", 0x100000, "s390x")
        text = program.at("spin", 0) - 0x200  # read_file and spin share an address
        recording = Recording(order=BIG_ENDIAN, arch="s390x")
        map_kernel(recording, text)
        program.map_into(recording, PID)
        add_stack(recording, program.at("spin"), kernel=[program.at("spin")])
        arguments = self.generated(recording)
        self.assertEqual(self.stacks(*arguments, "--kallsyms", self.write("kallsyms", kallsyms(text))),
                         [["read_file", "spin"]])


class VmlinuxTest(CommandTest):
    """One of our programs, linked at a kernel's address, stands in for the kernel."""

    def recording(self, slide=0, build_id=VMLINUX.elf.build_id):
        chain = [VMLINUX.in_inlined("inline_host", "blend_inner") + slide, VMLINUX.at("play") + slide]
        return kernel_recording(*chain, text=KERNEL_TEXT + slide, build_id=build_id)

    def assert_has_inline_frames_and_lines(self, *arguments):
        sample, = self.samples(*arguments)
        self.assertEqual(names(sample), ["blend_inner", "blend_middle", "blend_outer", "inline_host", "play"])
        self.assertEqual(sample["frames"][3]["line"], source_line("scenes.c", "sink = blend_outer("))

    def test_the_option(self):
        for slide in (0, SLIDE):
            with self.subTest(slide=slide):
                path = self.write("kernel.data", self.recording(slide).as_file())
                self.assert_has_inline_frames_and_lines(path, "--vmlinux", VMLINUX.elf.path)

    def test_an_installed_debug_kernel_found_by_build_id(self):
        self.install(f"root/usr/lib/debug/{build_id_path(VMLINUX.elf.build_id, '.debug')}", VMLINUX.elf.path)
        self.assert_has_inline_frames_and_lines(*self.generated(self.recording(SLIDE), "root"))

    def test_an_installed_debug_kernel_found_by_release(self):
        recording = self.recording()
        recording.features[Feature.OSRELEASE] = recording.string("6.1.0-test")
        for root, place in (("debian", "boot/vmlinux-6.1.0-test"), ("fedora", "lib/modules/6.1.0-test/vmlinux")):
            with self.subTest(root):
                self.install(f"{root}/usr/lib/debug/{place}", VMLINUX.elf.path)
                self.assert_has_inline_frames_and_lines(*self.generated(recording, root))

    def test_another_kernels_vmlinux_is_never_used(self):
        path = self.write("kernel.data", self.recording(build_id=BUILD_ID).as_file())
        self.assertEqual(self.stacks(path, "--vmlinux", VMLINUX.elf.path), [[None, None]])
        self.assertIn("vmlinux", self.warnings)
