"""Binaries that are stripped, compressed, moved, missing or rebuilt, and their debug files."""
import lzma
import shutil

from elf_file import ElfFile
from generated import IMAGES, LIBRARY, PID, PROGRAM, Image, add_stack, running_program
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Recording
from scenes import BRIEF, ScenesTest, without_inlines
from support import addresses, binary, build_id_path, names, symfs, tool


class BinaryTest(ScenesTest):
    """Each test changes a copy of a fixture's build, in the folder `root`, and opens its real recording."""

    def copy_build(self, build="pie", arch="x86_64"):
        shutil.copytree(binary(build, arch), self.scratch / "root/opt/fixture" / build)
        return self.scratch / "root/opt/fixture" / build / "scenes"

    def load(self, *options, recording="perf.data", arch="x86_64"):
        return self.samples(self.recorded(recording, arch), "--symfs", "root", *options)

    def debug_file(self, name, original=binary("pie/scenes")):
        path = self.install(name, original)
        tool("objcopy", "--only-keep-debug", path)
        return path

    def program_symbols(self, samples):
        frames = [frame for sample in samples for frame in sample["frames"] if frame["dso"] == PROGRAM.path]
        self.assertTrue(frames)
        return {frame["symbol"] for frame in frames}


class DebugFileTest(BinaryTest):
    def assert_only_stubs_are_named(self, samples):
        self.assertEqual([name for name in self.program_symbols(samples) if name and "@plt" not in name], [])

    def test_a_stripped_program_has_the_same_stacks_without_names(self):
        tool("objcopy", "--strip-all", self.copy_build())
        stripped = self.load()
        self.assert_only_stubs_are_named(stripped)
        for sample, named in zip(stripped, self.samples("--no-inline", *self.fixture())):
            if names(named)[0] != "spin_without_cfi":
                self.assertEqual((addresses(sample), sample["end"]), (addresses(named), named["end"]))

    def test_symbols_without_debug_information(self):
        tool("objcopy", "--strip-debug", self.copy_build())
        self.assert_scenes(self.load(), adapt=without_inlines)

    def test_a_debug_file_found_by_build_id(self):
        tool("objcopy", "--strip-all", self.copy_build())
        self.debug_file(f"root/usr/lib/debug/{build_id_path(PROGRAM.elf.build_id, '.debug')}")
        self.assert_scenes(self.load())

    def test_a_debuglink_in_each_of_its_places(self):
        program = self.copy_build()
        for folder in ("opt/fixture/pie", "opt/fixture/pie/.debug", "usr/lib/debug/opt/fixture/pie"):
            with self.subTest(folder):
                debug = self.debug_file(f"root/{folder}/linked.dbg")
                tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", PROGRAM.elf.path, program)
                samples = self.load()
                debug.unlink()
                self.assert_scenes(samples)

    def test_a_debuglink_to_another_build_is_ignored(self):
        debug = self.debug_file("scenes.debug")
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.copy_build())
        self.debug_file(f"root{PROGRAM.path}.debug", binary("dwarf4/scenes"))
        self.assert_only_stubs_are_named(self.load())

    def test_without_build_ids_the_debuglinks_crc_decides(self):
        program = self.copy_build("no-build-id")
        debug = self.debug_file(program.with_name("linked.dbg"), program)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
        self.assert_scenes(self.load(recording="no-build-id.data"))
        debug.write_bytes(debug.read_bytes() + b"changed")
        self.assertNotIn("main", sum(map(names, self.load(recording="no-build-id.data")), []))

    def test_debug_frame_in_the_debug_file(self):
        program = self.copy_build("debug-frame")
        self.debug_file(f"root/usr/lib/debug/{build_id_path(ElfFile(program).build_id, '.debug')}", program)
        tool("objcopy", "--strip-all", program)
        self.assert_scenes(self.load(recording="debug-frame.data"))

    def test_compressed_sections(self):
        for arch in ("x86_64", "i386", "s390x"):
            program = self.copy_build(arch=arch)
            for method in ("zlib", "zlib-gnu", "zstd"):
                with self.subTest(arch=arch, method=method):
                    tool("objcopy", f"--compress-debug-sections={method}", binary("pie/scenes", arch), program)
                    self.assert_scenes(self.load(arch=arch))
            shutil.rmtree(program.parent)

    def test_mini_debug_info(self):
        symbols = self.debug_file("symbols")
        tool("objcopy", "--strip-debug", symbols)
        packed = self.write("symbols.xz", lzma.compress(symbols.read_bytes()))
        tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={packed}", self.copy_build())
        self.assert_scenes(self.load(), adapt=without_inlines)

    def test_missing_dwo_files_cost_only_the_inline_frames(self):
        for path in self.copy_build("split-dwarf").parent.glob("*.dwo"):
            path.unlink()
        self.assert_scenes(self.load(recording="split-dwarf.data"), adapt=without_inlines)

    def test_a_missing_dwz_file_costs_no_physical_frame(self):
        self.copy_build("dwz").with_name("common.debug").unlink()
        self.assert_scenes(self.load("--no-inline", recording="dwz.data"), adapt=without_inlines)


class MissingBinaryTest(BinaryTest):
    def cache(self, folder, name, image, file="elf"):
        """Adds a file to a build-id cache, laid out as perf does."""
        entry = self.install(f"{folder}/{name}/{image.elf.build_id.hex()}/{file}", image.elf.path).parent
        link = self.scratch / folder / build_id_path(image.elf.build_id)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"../../{entry.relative_to(self.scratch / folder)}")

    def assert_shows_addresses_only(self, samples):
        self.assertEqual(self.program_symbols(samples), {None})
        self.assertEqual({sample["end"] for sample in samples}, {"no-binary"})
        self.assertEqual(sum(PROGRAM.path in line for line in self.warnings.splitlines()), 1, self.warnings)
        self.assertIn(["library_spin", "library_work", None], [names(sample) for sample in samples])

    def test_a_missing_binary_gets_addresses_and_one_warning(self):
        self.copy_build().unlink()
        self.assert_shows_addresses_only(self.load())

    def test_a_debug_file_alone_gives_names_and_lines_and_no_false_caller(self):
        def places(sample):
            return [(frame["symbol"], frame["line"], frame["elf_address"]) for frame in sample["frames"]]

        for build, recording in (("pie", "perf.data"), ("lld", "lld.data"), ("debug-frame", "debug-frame.data")):
            with self.subTest(build):
                program = self.copy_build(build)
                whole = self.load(recording=recording)
                self.debug_file(f"root/usr/lib/debug/{build_id_path(ElfFile(program).build_id, '.debug')}", program)
                program.unlink()
                samples = self.load(recording=recording)
                self.assertIn("only its debug file", self.warnings)
                self.assertNotIn("showing addresses", self.warnings)
                self.assertIn("spin", [names(sample)[0] for sample in samples])
                self.assertIn(["library_spin", "library_work", "scene_library"], [names(each)[:3] for each in samples])
                self.assertEqual({sample["end"] for sample in samples}, {"no-binary"})
                for sample, expected in zip(samples, whole):
                    if not any("@plt" in (name or "") for name in names(expected)):
                        self.assertEqual(places(sample), places(expected)[:len(sample["frames"])])

    def test_a_binary_that_is_no_elf_file(self):
        self.copy_build().write_text("#!/bin/sh\n")
        self.assert_shows_addresses_only(self.load())

    def test_a_binary_of_another_architecture_is_never_used(self):
        recording = running_program()
        add_stack(recording, "spin")
        self.assertEqual(self.stacks(*self.generated(recording, symfs("aarch64"))), [[None]])
        self.assertIn(PROGRAM.path, self.warnings)

    def test_a_rebuilt_binary_is_never_used(self):
        shutil.copy(binary("dwarf4/scenes"), self.copy_build())
        for recording in ("perf.data", "build-id-mmap.data"):
            with self.subTest(recording):
                self.assert_shows_addresses_only(self.load(recording=recording))
                self.assertRegex(self.warnings, "(?i)build.id|rebuilt")

    def test_build_ids_are_checked_in_either_byte_order_and_in_pipes(self):
        for order in (LITTLE_ENDIAN, BIG_ENDIAN):
            recording = running_program(order=order)
            program, library = IMAGES[recording.arch]
            recording.build_id(program.path, bytes(range(20)))
            recording.build_id(library.path, library.elf.build_id)
            add_stack(recording, "library_spin", "main")
            for form in (recording.as_file, recording.as_pipe):
                with self.subTest(order=order, form=form.__name__):
                    self.assertEqual(self.stacks(self.write("ids.data", form()), "--symfs", symfs(recording.arch)),
                                     [["library_spin", None]])

    def test_one_path_with_two_builds(self):
        recording = Recording()
        for pid, build_id in ((PID, bytes(range(20))), (PID + 1, PROGRAM.elf.build_id)):
            PROGRAM.map_into(recording, pid, build_id=build_id)
            add_stack(recording, "spin", pid=pid)
        self.assertEqual(self.stacks(*self.generated(recording)), [[None], ["spin"]])

    def test_a_deleted_binary_comes_from_the_build_id_cache(self):
        self.copy_build().unlink()
        self.cache("cache", PROGRAM.path[1:], PROGRAM)
        self.assert_scenes(self.load("--buildid-dir", "cache"))
        self.assertEqual(self.warnings, "")

    def test_a_binary_that_was_already_unlinked_comes_from_the_cache(self):
        image = Image("pie/scenes", PROGRAM.base, path="/opt/gone (deleted)")
        self.cache("cache", "opt/gone", image)
        recording = Recording()
        image.map_into(recording, build_id=image.elf.build_id)
        add_stack(recording, "spin")
        self.assertEqual(self.stacks(*self.generated(recording), "--buildid-dir", "cache"), [["spin"]])

    def test_the_cache_wins_over_a_rebuilt_binary(self):
        shutil.copy(binary("dwarf4/scenes"), self.copy_build())
        self.cache("root/.debug", PROGRAM.path[1:], PROGRAM)
        self.assert_scenes(self.load())

    def test_the_default_cache_is_in_the_home_folder(self):
        for image in (PROGRAM, LIBRARY):
            self.cache(".debug", image.path[1:], image)
        self.assert_scenes(self.samples(self.recorded("build-id-mmap.data")), BRIEF)

    def test_the_vdso_comes_from_the_cache_and_its_file_offset_is_ignored(self):
        vdso = Image("pie/libscenes.so", 0x7fff_0000_0000)
        self.cache("cache", "[vdso]", vdso, file="vdso")
        recording = Recording()
        recording.mmap2(PID, vdso.base, 0x2000, vdso.base, "[vdso]")
        recording.build_id("[vdso]", vdso.elf.build_id)
        add_stack(recording, vdso.at("library_visit"))
        frame, = self.samples(*self.generated(recording), "--buildid-dir", "cache")[0]["frames"]
        self.assertEqual((frame["dso"], frame["symbol"]), ("[vdso]", "library_visit"))

    def test_a_path_with_spaces_and_accents(self):
        image = Image("pie/scenes", PROGRAM.base, path="/opt/my café/run (1)")
        self.install(f"root{image.path}", image.elf.path)
        recording = Recording()
        image.map_into(recording)
        add_stack(recording, "spin")
        frame, = self.samples(*self.generated(recording, "root"))[0]["frames"]
        self.assertEqual((frame["dso"], frame["symbol"]), (image.path, "spin"))
