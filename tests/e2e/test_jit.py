"""Generated code, named by a perf map, a real jitdump or the files of `perf inject --jit`."""
import shutil

from generated import PID, PROGRAM, X86_IP, X86_SP, add_stack, dump_event, return_into_start, running_program
from scenes import PLAY, stack_of
from support import CommandTest, binary, names, symfs

CODE = 0x7e00_0000_0000
GENERATED_STACKS = {f"{PLAY} scene_generated_loop script:hot loop", f"{PLAY} scene_generated_call script:call out spin"}


class JitTest(CommandTest):
    def test_a_perf_map_names_the_code_and_frame_pointers_lead_through_it(self):
        for folder in "opt/fixture/jit", "tmp":
            shutil.copytree(symfs() / folder, self.scratch / "root" / folder, ignore=shutil.ignore_patterns("*.dump"))
        samples = self.samples(self.recorded("jit-map.data"), "--symfs", "root")
        self.assertLessEqual(GENERATED_STACKS, set(map(stack_of, samples)))

    def test_injected_files_name_the_code(self):
        samples = self.samples(*self.fixture("jit-inject.data"))
        self.assertLessEqual(GENERATED_STACKS, set(map(stack_of, samples)))
        leaf = next(sample["frames"][0] for sample in samples if names(sample)[0] == "script:hot loop")
        self.assertRegex(leaf["dso"], r"/jitted-\d+-1\.so$")

    def test_a_jitdump_names_the_code_without_perf_inject(self):
        shutil.copytree(binary("jit"), self.scratch / "root/opt/fixture/jit")
        samples = self.samples(self.recorded("jit-map.data"), "--symfs", "root")
        self.assertLessEqual(GENERATED_STACKS, set(map(stack_of, samples)))

    def test_without_a_map_the_code_has_no_name_but_keeps_its_callers(self):
        shutil.copytree(binary("jit"), self.scratch / "root/opt/fixture/jit", ignore=shutil.ignore_patterns("*.dump"))
        samples = self.samples(self.recorded("jit-map.data"), "--symfs", "root")
        self.assertIn(f"{PLAY} scene_generated_call ? spin", set(map(stack_of, samples)))

    def test_code_that_a_runtime_enters_through_its_own_assembly_keeps_its_callers(self):
        caller = next(sample["frames"][1] for sample in self.samples(*self.fixture())
                      if names(sample)[0] == "spin_without_cfi")
        recording, frame = running_program(dump_event()), 0x7ffd_0000_0000
        recording.mmap2(PID, CODE, 0x1000, CODE, "//anon")
        stack = [frame + 16, PROGRAM.base + int(caller["elf_address"], 16) + 1, *[return_into_start()] * 4]
        recording.sample(PID, CODE, registers={X86_IP: CODE, X86_SP: frame, X86_SP - 1: frame},
                         stack=recording.words(*stack))
        self.assertEqual(self.stacks(*self.generated(recording)), [[None, "scene_assembly", "_start"]])

    def mapped(self, lines, *offsets, mapping="//anon"):
        self.write(f"root/tmp/perf-{PID}.map", lines)
        recording = running_program()
        recording.mmap2(PID, CODE, 0x1000, CODE, mapping)
        for offset in offsets:
            add_stack(recording, CODE + offset)
        return self.generated(recording, "root")

    def test_a_map_may_be_unsorted_and_hold_bad_lines(self):
        lines = f"{CODE + 0x100:x} 20 second (with spaces)\nnonsense\n\n0x{CODE:x} 0x10 first"
        self.assertEqual(self.stacks(*self.mapped(lines, 0xf, 0x10, 0x100)),
                         [["first"], [None], ["second (with spaces)"]])

    def test_the_later_line_wins_wherever_entries_overlap(self):
        entries = ((0x13, 8, "dead"), (0x10, 0x10, "new"), (0x40, 0x40, "big"), (0x50, 4, "small"),
                   *((0x100 + index, 1, f"tiny{index}") for index in range(40)), (0xf0, 0x80, "over all"))
        lines = "".join(f"{CODE + start:x} {size:x} {name}\n" for start, size, name in entries)
        arguments = self.mapped(lines, 0x14, 0x20, 0x4f, 0x50, 0x54, 0x120, 0x160)
        self.assertEqual(sum(self.stacks(*arguments), []), ["new", None, "big", "small", "big", "over all", "over all"])
        self.assertRegex(self.warnings, r"\A.*overlap.*-k 1.*jitdump.*\n\Z")

    def test_overlap_elsewhere_or_under_one_name_is_no_matter(self):
        lines = f"{CODE:x} 10 twice\n{CODE:x} 20 twice\n{CODE + 0x40:x} 10 old\n{CODE + 0x48:x} 10 new\n"
        self.assertEqual((self.stacks(*self.mapped(lines, 4, 0x44)), self.warnings), ([["twice"], ["old"]], ""))

    def test_every_kind_of_anonymous_memory_uses_the_map(self):
        for mapping in ("/dev/zero (deleted)", "/anon_hugepage (deleted)", "[heap]"):
            with self.subTest(mapping):
                self.assertEqual(self.stacks(*self.mapped(f"{CODE:x} 10 first\n", 4, mapping=mapping)), [["first"]])

    def test_a_semicolon_in_a_name_adds_no_frame_to_a_folded_stack(self):
        stack, = self.folded(*self.mapped(f"{CODE:x} 10 Lapp/Main;::run\n", 4))
        self.assertRegex(stack, "^scenes;Lapp/Main[^;]*::run$")
