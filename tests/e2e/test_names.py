"""How frames are named and grouped into functions, in C, C++ and Rust."""
import re

from generated import LIBRARY, PID, PROGRAM, Image, add_stack, running_program
from perf_writer import Recording
from stopped_program import StoppedProgramTest
from support import CommandTest, names, source_line, tool

JIT = Image("jit/jit", PROGRAM.base)  # built with gcc's own choice of what to inline


class NameTest(CommandTest):
    def symbols_reported(self, *arguments):
        return [row.symbol for row in self.report("--children", *arguments)]

    def test_the_public_alias_comes_first(self):
        recording = running_program()
        add_stack(recording, LIBRARY.at("__internal_work"))
        arguments = self.generated(recording)
        self.assertEqual(self.stacks(*arguments), [["library_work"]])
        self.assertEqual(self.self_costs(*arguments, "--no-inline"), {"library_work": 100})

    def test_a_cold_part_joins_its_function_only_with_inlines_on(self):
        with_inlines = self.symbols_reported(*self.fixture())
        self.assertEqual([name for name in with_inlines if "split_function" in name], ["split_function"])
        self.assertIn("split_function.cold", self.symbols_reported(*self.fixture(), "--no-inline"))

    def sampled_in(self, image, *places):
        recording = Recording()
        recording.comm(PID, "program")
        image.map_into(recording)
        for place in places:
            add_stack(recording, place)
        return self.generated(recording)

    def test_inlined_copies_in_different_hosts_are_one_row(self):
        arguments = self.sampled_in(JIT, *(JIT.in_inlined(host, "put_text") for host in ("create_file", "generate")))
        self.assertEqual(self.self_costs(*arguments), {"put_text (inlined)": 100})

    def test_a_function_inlined_into_itself_collapses_except_in_script(self):
        arguments = self.sampled_in(JIT, JIT.in_inlined("put_number", "put_number"), JIT.at("put_number", 0))
        self.assertEqual(self.total_costs(*arguments), {"put_number": 100})
        self.assertEqual(self.report(*arguments)[0].chain, [(None, "put_number")])
        self.assertGreater(self.stacks(*arguments)[0].count("put_number"), 1)

    def test_script_merges_nothing(self):
        self.assertIn("split_function.cold", sum(self.stacks(*self.fixture()), []))

    def test_statics_of_one_name_stay_apart(self):
        for recording in ("perf.data", "lto.data"):
            with self.subTest(recording):
                rows = [row for row in self.report(*self.fixture(recording)) if row.symbol.startswith("twin")]
                callers = [[name.split()[0] for _, name in row.chain if name.startswith("enter_")] for row in rows]
                self.assertCountEqual(callers, [["enter_left"], ["enter_right"]])

    def test_addresses_without_a_symbol_group_by_their_cfi_range(self):
        tool("objcopy", "--strip-all", self.install(f"root{PROGRAM.path}", PROGRAM.elf.path))
        recording = running_program()
        for place in (PROGRAM.at("play", 1), PROGRAM.at("play", 9), PROGRAM.at("play", 20), PROGRAM.at("spin")):
            add_stack(recording, place)
        self.assertEqual(self.self_costs(*self.generated(recording, "root")), {
            f"scenes+{PROGRAM.elf.function('play').address:#x}": 75,
            f"scenes+{PROGRAM.elf.function('spin').address:#x}": 25})

    def test_grouping_by_line_and_by_address(self):
        recording = running_program()
        for place in (PROGRAM.at("play", 0), PROGRAM.at("play", 1), PROGRAM.at("play", 30)):
            add_stack(recording, place)
        arguments = self.generated(recording)
        lines = {sample["frames"][0]["line"] for sample in self.samples(*arguments)}
        counts = [len(self.report(*arguments, "--group-by", unit)) for unit in ("function", "line", "address")]
        self.assertEqual(counts, [1, len(lines), 3])

    def test_each_inline_frame_has_the_line_of_its_call(self):
        wanted = [("blend.h", source_line("blend.h", "return blend_inner(")),
                  ("blend.h", source_line("blend.h", "return blend_middle(")),
                  ("scenes.c", source_line("scenes.c", "sink = blend_outer(")),
                  ("scenes.c", source_line("scenes.c", "inline_host(runtime_rounds)")),
                  ("scenes.c", source_line("scenes.c", "inlined_caller();"))]
        for recording in ("perf.data", "clang.data", "lto.data", "dwarf4.data", "split-dwarf.data", "dwz.data"):
            with self.subTest(recording):
                samples = self.samples(*self.fixture(recording))
                frames = next(sample["frames"] for sample in samples if names(sample)[0] == "blend_inner")
                self.assertEqual([(frame["file"].rpartition("/")[2], frame["line"]) for frame in frames[1:6]], wanted)

    def test_plt_stubs_are_named_after_their_target(self):
        for arch in ("x86_64", "i386", "s390x", "aarch64"):
            with self.subTest(arch):
                self.assertIn("library_nothing@plt", [stack[0] for stack in self.stacks(*self.fixture(arch=arch))])

    def test_cxx_names_are_demangled(self):
        for recording in ("cxx-gcc.data", "cxx-clang.data"):
            stacks = {" < ".join(stack) for stack in self.stacks(*self.fixture(recording))}
            for pattern in (r"^[^ ]*(Grid<.*>::)?operator\+=.* < .*geometry::Grid<unsigned int, 3>::fill",
                            r"geometry::Grid<unsigned long, 5>::fill.* < scene_templates",
                            r"^spin < geometry::Circle::draw.* < scene_virtual",
                            r"^spin < .*operator\(\).* < .*geometry::apply<.* < scene_lambda"):
                with self.subTest(recording=recording, pattern=pattern):
                    self.assertTrue(any(re.search(pattern, stack) for stack in stacks), stacks)

    def test_overloads_and_instantiations_stay_apart(self):
        for recording in ("cxx-gcc.data", "cxx-clang.data"):
            with self.subTest(recording):
                symbols = self.symbols_reported(*self.fixture(recording))
                self.assertEqual([sum(part in name for name in symbols) for part in ("::scale", "::fill")], [2, 2])

    def test_rust_names_and_inline_frames(self):
        sample = next(sample for sample in self.samples(*self.fixture("rust.data")) if names(sample)[0] == "spin")
        self.assertRegex(" < ".join(names(sample)),
                         r"^spin < \S*add_up\S* < .*Ledger.* as .*Audit>::audit\S* < ledger::scene_audit\S* < play")
        inline = sample["frames"][1]
        self.assertEqual((inline["inlined"], inline["line"]), (True, source_line("ledger.rs", "crate::spin")))


class SymbolFormTest(StoppedProgramTest):
    def test_ocamls_names(self):
        names = {"camlStdlib__List__iter_261": "Stdlib.List.iter", "camlStdlib__List.iter_366": "Stdlib.List.iter",
                 "camlShop.fun_436": "Shop.fun_436", "camlShop__$2b$21_83": "Shop.+!",
                 "camlShop.a__b$27_9": "Shop.a__b'", "camlShop__entry": "Shop.entry", "caml_apply2": "caml_apply2",
                 "camlIsC": "camlIsC"}
        self.compile("".join(f'void f{i}(void) __asm__("{name}");\nAPART void f{i}(void) {{ sample(); sink += {i}; }}\n'
                             for i, name in enumerate(names)) +
                     f"int main(void) {{ {''.join(f'f{i}();' for i in range(len(names)))} return 0; }}", "-g0")
        self.assertEqual(self.paths(*self.sampled()), list(names.values()))

    def test_blocks_in_sections_of_their_own_are_one_function(self):
        text = """APART void audit(long n) { sample(); for (long i = 0; i < n; i++) sample();
                                             if (sink) sample(); sink++; }
                  int main(void) { audit(++sink); return 0; }"""
        for debug in "-g", "-g0":
            self.compile(text, "-ffunction-sections", "-fbasic-block-sections=all", debug, compiler="clang")
            for option in "--inline", "--no-inline":
                rows = self.report("--children", option, *self.sampled())
                self.assertEqual([(row.symbol, row.percentages[0]) for row in rows if "audit" in row.symbol],
                                 [("audit", 100)])
