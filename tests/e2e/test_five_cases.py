"""The five things that perf got wrong."""
import itertools

from elf_file import ElfFile
from generated import UNMAPPED, add_stack, running_program
from scenes import PLAY, ScenesTest, stack_of, without_inlines
from support import ARCHITECTURES, addr2line, binary, build_id_path, names, physical_frames, symfs, tool

PIE_FILES = ("scenes", "libscenes.so")


class FiveCasesTest(ScenesTest):
    def split_debug_files(self, arch, folder, debug_folder):
        """Installs the program and its library without debug information, and with `debug_folder` their debug files."""
        for name in PIE_FILES:
            original = binary(f"pie/{name}", arch)
            tool("objcopy", "--strip-debug", self.install(f"{folder}/{name}", original))
            if debug_folder:
                place = f"{debug_folder}/{build_id_path(ElfFile(original).build_id, '.debug')}"
                tool("objcopy", "--only-keep-debug", self.install(place, original))

    def test_1_a_separate_debug_file_never_shortens_a_stack(self):
        for arch, has_debug_file in itertools.product(("x86_64", "s390x"), (True, False)):
            with self.subTest(arch=arch, has_debug_file=has_debug_file):
                root = f"{arch}-{has_debug_file}"
                self.split_debug_files(arch, f"{root}/opt/fixture/pie", has_debug_file and f"{root}/usr/lib/debug")
                samples = self.samples(self.recorded(arch=arch), "--symfs", root)
                self.assert_scenes(samples, adapt=str if has_debug_file else without_inlines)

    def test_1_a_separate_debug_file_never_shortens_a_stack_without_symfs(self):
        for arch, has_debug_file in itertools.product(("x86_64", "s390x"), (False, True)):
            with self.subTest(arch=arch, has_debug_file=has_debug_file):
                self.split_debug_files(arch, ".", has_debug_file and "debug")
                # A path of the same length that leads to the scratch folder.
                data = self.recorded(arch=arch).read_bytes().replace(b"/opt/fixture/pie", b"/proc/self/cwd/.")
                samples = self.samples(self.write("moved.data", data), "--debug-dir", self.scratch / "debug")
                self.assert_scenes(samples, adapt=str if has_debug_file else without_inlines)

    def test_1_a_probe_in_a_library_runs_to_start_on_s390x(self):
        self.split_debug_files("s390x", "root/opt/fixture/pie", "root/usr/lib/debug")
        samples = self.samples(self.recorded("probe.data", "s390x"), "--symfs", "root")
        self.assertEqual({(sample["event"], stack_of(sample), sample["end"]) for sample in samples},
                         {("fixture:spin", f"{PLAY} scene_library library_work library_spin", "complete")})

    def test_2_three_kinds_of_address_never_mix(self):
        for recording, build in (("perf.data", "pie"), ("no-pie.data", "no-pie"), ("lld.data", "lld")):
            samples = self.samples(*self.fixture(recording), "--no-inline")
            for name in PIE_FILES:
                with self.subTest(build=build, file=name):
                    elf = ElfFile(binary(f"{build}/{name}"))
                    frames = [frame for sample in samples for frame in sample["frames"]
                              if frame["dso"] == f"/opt/fixture/{build}/{name}" and "@plt" not in frame["symbol"]]
                    biases = {int(frame["address"], 16) - int(frame["elf_address"], 16) for frame in frames}
                    self.assertEqual(len(biases), 1)
                    self.assertEqual(biases == {0}, (build, name) == ("no-pie", "scenes"))
                    for frame in frames:
                        start = int(frame["elf_address"], 16) - frame["offset"]
                        sizes = {(symbol.name, symbol.address): symbol.size for symbol in elf.functions}
                        self.assertLess(frame["offset"], sizes[frame["symbol"], start])

    def test_2_the_elf_address_feeds_addr2line(self):
        recordings = [("perf.data", arch, "pie") for arch in ARCHITECTURES] + [("no-pie.data", "x86_64", "no-pie")]
        for recording, arch, build in recordings:
            with self.subTest(arch=arch, build=build):
                shown = {}
                for sample in self.samples(*self.fixture(recording, arch)):
                    lines = []
                    for frame in sample["frames"]:
                        lines.append(((frame["file"] or "").rpartition("/")[2], frame["line"]))
                        if not frame["inlined"]:
                            if frame["dso"] == f"/opt/fixture/{build}/scenes" and "plt" not in (frame["symbol"] or ""):
                                shown[int(frame["elf_address"], 16)] = lines
                            lines = []
                entries = addr2line(symfs(arch) / f"opt/fixture/{build}/scenes", shown)
                self.assertGreater(len(shown), 20)
                self.assertEqual(shown, {address: [entry[1:] for entry in entries[address]] for address in shown})

    def test_3_an_inline_frame_has_its_physical_frames_address_and_offset(self):
        for arch in ("x86_64", "s390x"):
            with self.subTest(arch):
                pairs = [pair for sample in self.samples(*self.fixture(arch=arch))
                         for pair in zip(sample["frames"], sample["frames"][1:] + [None]) if pair[0]["inlined"]]
                self.assertTrue(pairs)
                for inline, outer in pairs:
                    for key in ("address", "elf_address", "dso", "offset"):
                        self.assertEqual(inline[key], outer[key])

    def test_3_the_outermost_frame_is_never_inlined_even_when_its_names_differ(self):
        samples = [sample for sample in self.samples(*self.fixture()) if names(sample)[0] == "library_spin"]
        self.assertTrue(samples)
        for sample in samples:
            self.assertEqual(names(sample)[1:3], ["library_work", "scene_library"])
            self.assertEqual(sample["frames"], physical_frames(sample))

    def test_4_order_applies_to_every_chain(self):
        # The kernel's walk of frame pointers may miss a leaf's caller, so these names leave it out.
        leaf_first = ["library_visit", "scene_callback", "play", "main", "_start"]
        for recording, (order, wanted) in itertools.product(
                ("perf.data", "frame-pointer.data"), (("callee", leaf_first), ("caller", leaf_first[::-1]))):
            with self.subTest(recording=recording, order=order):
                arguments = [*self.fixture(recording), "--order", order, "--dso", "libscenes", "--dso-mode", "stack"]
                blocks = self.succeed("script", *arguments).split("\n\n")
                block = next(block for block in blocks if "spin+" in block and "library_visit" in block)
                self.assertEqual(sorted(wanted, key=lambda name: block.index(f" {name}+")), wanted)

                row = next(row for row in self.report(*arguments) if row.symbol == "spin")
                self.assertEqual([name.split()[0] for _, name in row.chain if name.split()[0] in wanted], wanted)

    def test_5_a_dso_filter_drops_samples_in_no_mapping(self):
        recording = running_program()
        add_stack(recording, "spin", "main", period=500)
        add_stack(recording, "library_spin", "main", period=200)
        add_stack(recording, UNMAPPED, "main", period=300)
        arguments = self.generated(recording)
        for options in (["--dsos", "scenes,libscenes.so"], ["--dso", "."], ["--dso", "!libother"],
                        ["--dso", "scenes|libscenes", "--dso-mode", "stack"],
                        ["--dso", "scenes|libscenes", "--dso-mode", "frames"]):
            with self.subTest(options):
                self.assertEqual(self.stacks(*arguments, *options), [["spin", "main"], ["library_spin", "main"]])
                self.assertEqual(self.self_costs(*arguments, *options), {"spin": 50, "library_spin": 20})
                self.assertEqual(self.folded(*arguments, *options),
                                 {"scenes;main;spin": 500, "scenes;main;library_spin": 200})
