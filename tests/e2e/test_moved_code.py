"""ELF code that is not mapped from its plain file."""
import platform
import shutil
import sys
import unittest

from generated import LIBRARY, PAGE, PID, PROGRAM, Image, add_stack, running_program
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, FileKey, Recording
from support import CommandTest, build_id_path, tool

NO_KEY = FileKey(0, 0, 0)
ORDER = BIG_ENDIAN if sys.byteorder == "big" else LITTLE_ENDIAN


class CopiedCodeTest(CommandTest):
    def replace(self, recording, image, path="//anon", **options):
        start, size, _ = image.extent()
        recording.mmap2(PID, start, size, start, path, key=NO_KEY, **options)

    def test_a_program_that_copies_its_code(self):
        for path in ("//anon", "/anon_hugepage (deleted)", "/dev/hugepages/libhugetlbfs.tmp.a1b2c3 (deleted)",
                     "/dev/shm/text (deleted)"):
            for is_written_first in (False, True):
                with self.subTest(path=path, is_written_first=is_written_first):
                    recording = running_program()
                    if is_written_first:
                        self.replace(recording, PROGRAM, path, is_data=True)
                    self.replace(recording, PROGRAM, path)
                    add_stack(recording, "spin", "main")
                    self.assertEqual(self.stacks(*self.generated(recording)), [["spin", "main"]])
                    self.assertEqual(self.warnings, "")

    def test_data_in_place_of_code_has_no_names(self):
        recording = running_program()
        self.replace(recording, PROGRAM, is_data=True)
        add_stack(recording, "spin")
        self.assertEqual(self.stacks(*self.generated(recording)), [[None]])

    def test_a_library_that_the_program_is_linked_against(self):
        recording = running_program()
        self.replace(recording, LIBRARY)
        add_stack(recording, "library_spin")
        self.assertEqual(self.stacks(*self.generated(recording)), [["library_spin"]])

    def test_a_jit_in_place_of_a_plugin_is_no_copy(self):
        plugin = Image("pie/libscenes.so", 0x7e00_0000_0000, path="/plugin.so")
        for image in (plugin, PROGRAM):
            self.install(f"root{image.path}", image.elf.path)
        self.write(f"root/tmp/perf-{PID}.map", f"{plugin.at('library_spin'):x} 8 generated\n")
        recording = running_program()
        plugin.map_into(recording)
        self.replace(recording, plugin)
        add_stack(recording, plugin.at("library_spin"))
        self.assertEqual(self.stacks(*self.generated(recording, "root")), [["generated"]])

    def test_a_process_that_had_copied_its_code_before_perf_attached(self):
        recording = Recording()
        recording.mmap2(PID, PROGRAM.base, PROGRAM.extent()[0] - PROGRAM.base, 0, PROGRAM.path, time=0, is_data=True)
        self.replace(recording, PROGRAM, time=0)
        add_stack(recording, "spin")
        self.assertEqual(self.stacks(*self.generated(recording)), [["spin"]])

    def test_a_jit_next_to_a_files_code_is_no_copy(self):
        recording = Recording()
        PROGRAM.map_into(recording, time=0)
        end = sum(PROGRAM.extent()[:2])
        recording.mmap2(PID, end, PAGE, 0, "//anon", time=0, key=NO_KEY)
        add_stack(recording, end)
        self.assertIn("[JIT]", self.succeed("report", *self.generated(recording)))


class OtherFilesTest(CommandTest):
    def leaf(self, recording):
        return self.samples(*self.generated(recording, "root"))[0]["frames"][0]

    def test_binaries_inside_a_bigger_file(self):
        contents, recording = b"PK\3\4", Recording()
        for image, function in ((PROGRAM, "spin"), (LIBRARY, "library_spin")):
            contents += bytes(-len(contents) % 0x10000)
            start, size, offset = image.extent()
            recording.mmap2(PID, start, size, len(contents) + offset, "/app.zip")
            add_stack(recording, function)
            contents += image.elf.data
        self.write("root/app.zip", contents)
        self.assertEqual(self.stacks(*self.generated(recording, "root")), [["spin"], ["library_spin"]])
        self.assertEqual(self.line_of_spin(), self.leaf(recording)["line"])
        self.assertEqual(self.warnings, "")

    def line_of_spin(self):
        recording = running_program()
        add_stack(recording, "spin")
        line = self.samples(*self.generated(recording))[0]["frames"][0]["line"]
        self.assertTrue(line)
        return line

    def test_a_file_that_holds_no_binary_is_named_once(self):
        self.write("app.zip", bytes(4 * PAGE))
        recording = Recording()
        recording.mmap2(PID, PROGRAM.base, PAGE, PAGE, str(self.scratch / "app.zip"))
        add_stack(recording, PROGRAM.base)
        self.succeed("report", self.write("perf.data", recording.as_file()))
        self.assertEqual(self.warnings.count("app.zip"), 1)

    def test_a_memfd_with_a_build_id(self):
        self.install(f"root/.debug/{build_id_path(PROGRAM.elf.build_id)}/elf", PROGRAM.elf.path)
        recording = Recording()
        recording.mmap2(PID, *PROGRAM.extent(), "/memfd:app (deleted)", build_id=PROGRAM.elf.build_id)
        add_stack(recording, "spin")
        self.assertEqual(self.leaf(recording)["symbol"], "spin")

    def test_a_memfd_of_a_jit(self):
        self.write(f"root/tmp/perf-{PID}.map", f"{LIBRARY.base:x} 8 generated\n")
        recording = Recording()
        recording.mmap2(PID, LIBRARY.base, PAGE, PAGE, "/memfd:doublemapper (deleted)")
        add_stack(recording, LIBRARY.base)
        self.assertEqual(self.leaf(recording)["symbol"], "generated")

    def test_the_vdso_under_the_name_of_perfs_copy(self):
        copy, build_id = "/tmp/perf-vdso.so-Ab12Cd", LIBRARY.elf.build_id
        self.install(f"root/.debug/{build_id_path(build_id)}/vdso", LIBRARY.elf.path)
        for name, mapped_id in ((copy, build_id), ("[vdso]", None)):
            with self.subTest(name):
                recording = Recording()
                recording.mmap2(PID, LIBRARY.base, 0x2000, 0, name, build_id=mapped_id)
                recording.build_id(copy, build_id)
                add_stack(recording, "library_visit")
                frame = self.leaf(recording)
                self.assertEqual((frame["dso"], frame["symbol"], self.warnings), ("[vdso]", "library_visit", ""))


@unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
class LongBuildIdTest(CommandTest):
    ID = bytes(range(1, 33))

    def test_files_are_sought_by_the_whole_id(self):
        built = self.scratch / "built.so"
        tool("cc", "-g", "-shared", f"-Wl,--build-id=0x{self.ID.hex()}", "-o", built,
             self.write("built.c", "static int hidden(void) { return 1; } int shown(void) { return hidden(); }"))
        image, recording = Image(built, LIBRARY.base, path="/built.so"), Recording(arch=platform.machine(), order=ORDER)
        image.map_into(recording)
        recording.build_id(image.path, self.ID[:20])
        recording.sample(PID, image.at("hidden"))
        arguments = self.generated(recording, "root")
        debug_file = self.install(f"root/usr/lib/debug/{build_id_path(self.ID, '.debug')}", built)
        tool("objcopy", "--only-keep-debug", debug_file)
        self.assertEqual(self.stacks(*arguments), [["hidden"]])
        tool("objcopy", "--strip-all", self.install("root/built.so", built))
        self.assertEqual((self.stacks(*arguments), self.warnings), ([["hidden"]], ""))
        self.succeed("archive", "-o", "archive", *arguments)
        self.assertEqual(self.stacks("archive"), [["hidden"]])
