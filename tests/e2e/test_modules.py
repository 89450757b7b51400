"""Names, lines and inline frames in kernel modules."""
import gzip
import lzma
import shutil

from elf_file import ElfFile
from generated import add_stack, kallsyms, map_kernel
from perf_writer import KERNEL_PID
from support import build_id_path, tool
from unusual_builds import BUILDS, UnusualBuildTest, new_recording

TEXT = 0xffff_ffff_c010_0000
PATH = "/lib/modules/6.1.0/kernel/disk.ko"
X86_64 = BUILDS / "modules/x86_64.ko"
INLINE_CHAIN = "inner:8 outer:14 second:3"


def zstd(data):
    """One block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\0\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


class ModuleTest(UnusualBuildTest):
    def recording(self, arch="x86_64", path=PATH, build_id=None, places=None):
        """By default it has a sample at each byte of `second`, which is in .text."""
        elf, recording = ElfFile(BUILDS / f"modules/{arch}.ko"), new_recording(arch)
        map_kernel(recording)
        recording.mmap(KERNEL_PID, TEXT, 0x10000, 0, path, time=0)
        if build_id != b"":
            recording.build_id(path, build_id or elf.build_id, kernel=True)
        second = elf.function("second")
        for address in places or range(TEXT + second.address, TEXT + second.address + second.size):
            add_stack(recording, kernel=[address])
        return self.generated(recording, "root")

    def listed(self, **addresses):
        lines = "".join(f"{address:x} t {name}\t[disk]\n" for name, address in addresses.items())
        return ["--kallsyms", self.write("kallsyms", kallsyms() + lines)]

    def assert_resolved(self, *arguments):
        chains = set(self.chains(*arguments))
        self.assertIn(INLINE_CHAIN, chains)
        self.assertEqual({chain.split()[-1].partition(":")[0] for chain in chains}, {"second"})
        self.assertNotIn("disk", self.warnings)

    def assert_unnamed(self, *arguments):
        self.assertEqual(set(self.chains(*arguments)), {"None:0"})
        self.assertIn("disk", self.warnings)

    def test_every_architecture(self):
        for arch in ("x86_64", "s390x", "aarch64", "ppc64le"):
            with self.subTest(arch):
                self.install(f"root{PATH}", BUILDS / f"modules/{arch}.ko")
                self.assert_resolved(*self.recording(arch))

    def test_packed_modules(self):
        for suffix, pack in ((".xz", lzma.compress), (".zst", zstd), (".gz", gzip.compress)):
            with self.subTest(suffix):
                packed = self.write(f"root{PATH}{suffix}", pack(X86_64.read_bytes()))
                self.assert_resolved(*self.recording(path=PATH + suffix))
                packed.unlink()

    def test_the_places_of_debug_files(self):
        build_id = ElfFile(X86_64).build_id
        for place in (f"usr/lib/debug{PATH}", f"usr/lib/debug{PATH}.debug", f"usr/lib/debug/usr{PATH}.debug",
                      f"usr/lib/debug/{build_id_path(build_id, '.debug')}", f".debug/{build_id_path(build_id)}/elf"):
            with self.subTest(place):
                tool("objcopy", "--only-keep-debug", "--compress-debug-sections", X86_64,
                     self.write(f"root/{place}", b""))
                self.assert_resolved(*self.recording(path=f"{PATH}.xz"))
                shutil.rmtree(self.scratch / "root")

    def test_another_build_is_never_used(self):
        self.install(f"root{PATH}", X86_64)
        self.assert_unnamed(*self.recording(build_id=bytes(range(20))))

    def test_another_modules_build_id_gives_no_names(self):
        self.install(f"root/usr/lib/debug/{build_id_path(ElfFile(X86_64).build_id, '.debug')}", X86_64)
        self.assert_unnamed(*self.recording(path="/lib/modules/6.1.0/kernel/ramdisk.ko"))

    def test_a_file_that_nothing_confirms_is_used_with_a_warning(self):
        self.install(f"root{PATH}", X86_64)
        self.assertIn(INLINE_CHAIN, self.chains(*self.recording(build_id=b"")))
        self.assertIn("no build id", self.warnings)

    def test_kallsyms_tells_where_each_section_lay(self):
        self.install(f"root{PATH}", X86_64)
        elf = ElfFile(X86_64)
        listed = self.listed(first=TEXT + elf.function("first").address, complain=TEXT + 0x2000)
        self.assertEqual(self.chains(*self.recording(places=[TEXT + 0x2002]), *listed), ["complain:5"])

    def test_a_file_that_kallsyms_contradicts_gives_no_lines(self):
        self.install(f"root{PATH}", X86_64)
        listed = self.listed(first=TEXT, second=TEXT + 8)
        self.assertEqual(set(self.chains(*self.recording(build_id=b""), *listed)), {"second:0"})

    def test_a_module_that_was_loaded_elsewhere_has_no_names_from_kallsyms(self):
        for distance in (-0x1000, 0x1000):
            with self.subTest(distance):
                listed = self.listed(**{f"moved_{i}": TEXT + distance + i * 0x1000 for i in range(3)})
                self.assert_unnamed(*self.recording(places=[TEXT + 0x1040]), *listed)

    def test_on_s390x_stubs_may_lie_before_the_code(self):
        arguments = self.recording("s390x", places=[TEXT + 0x70e0])
        self.assertEqual(self.chains(*arguments, *self.listed(first=TEXT + 0x70d8)), ["first:0"])
        with self.listed(first=TEXT + 0x70d8)[1].open("a") as symbols:
            symbols.write(f"{TEXT + 0x18:x} t stranger\t[tape]\n")
        self.assert_unnamed(*arguments, "--kallsyms", "kallsyms")

    def test_its_file_still_names_a_module_that_was_loaded_elsewhere(self):
        self.install(f"root{PATH}", X86_64)
        self.assert_resolved(*self.recording(), *self.listed(first=TEXT - 0x1000, complain=TEXT))
