"""Functions that left by a jump are frames where the call sites allow just one way, and nowhere else."""
import re
import zlib

from generated import PID, X86_IP
from perf_writer import Context, Recording
from stopped_program import StoppedProgramTest
from support import tool

LEAF = "APART void leaf(long n) { sink += n; sample(); sink++; }\n"
CHAIN = LEAF + """
static inline __attribute__((always_inline)) void helper(long n) { leaf(n + 1); }
APART void inner(long n) { sink--; helper(n); }
APART void outer(long n) { sink++; inner(n * 3); }
int main(void) { outer(sink); inner(sink); leaf(sink); return 0; }
"""
CHAIN_PATHS = [">outer >inner >~helper leaf", ">inner >~helper leaf", "leaf"]
CALLS_ENTER = "void enter(long);\nint main(void) { enter(sink); return 0; }\n"
ENTER = "void leaf(long);\nvoid enter(long n) { sink++; leaf(n); }\n"


class TailCallTest(StoppedProgramTest):
    def paths_of(self, text, *options, **keywords):
        self.compile(text, *options, **keywords)
        return self.paths(*self.sampled())

    def test_each_form_of_call_sites(self):
        for compiler in "gcc", "clang":
            for options in ["-gdwarf-4"], ["-gdwarf-5"], ["-gsplit-dwarf"], ["-gz"], ["-Os"]:
                with self.subTest(compiler=compiler, options=options):
                    self.assertEqual(self.paths_of(CHAIN, *options, compiler=compiler), CHAIN_PATHS)

    def test_threads_that_need_the_same_compressed_sections_at_once(self):
        self.compile(CHAIN, "-gz")
        recording, stops = self.stops()
        rounds = (8 << 20) // sum(len(stack) for _, stack in stops)
        for registers, stack in stops * rounds:
            recording.sample(PID, registers[X86_IP], registers=registers, stack=stack)
        self.assertEqual(self.paths("-j", 4, *self.generated(recording, "/")), CHAIN_PATHS * rounds)

    def test_the_frame_has_the_line_of_its_jump(self):
        self.compile(CHAIN)
        lines = (self.scratch / "prog.c").read_text().split("\n")
        for frame in self.samples(*self.sampled())[0]["frames"][2:5]:
            self.assertIn(f"void {frame['symbol']}(", lines[frame["line"] - 1])

    def test_marks_no_inline_and_archives(self):
        self.compile(CHAIN)
        arguments = self.sampled()
        self.succeed("archive", "-o", "out.cgb", *arguments)
        for opened in arguments, ["out.cgb"]:
            self.assertEqual(self.paths(*opened), CHAIN_PATHS)
            self.assertEqual(self.paths("--no-inline", *opened), ["leaf"] * 3)
            self.assertIn("^outer", self.succeed("report", "--tree", "--order", "caller", *opened))
        self.assertEqual(self.paths("out.cgb", "out.cgb"), CHAIN_PATHS * 2)

    def test_none_where_there_is_doubt(self):
        around = "int main(void) { outer(sink + 1); return 0; }"
        programs = {
            "two ways": "APART void a(long n) { leaf(n + 1); }\nAPART void b(long n) { leaf(n * 5); }\n"
                        "APART void outer(long n) { if (n & 1) a(n); else b(n); }",
            "a pointer": "void (*volatile hook)(long) = leaf;\n"
                         "APART void outer(long n) { if (n & 1) hook(n); else leaf(n + 2); }",
            "a loop": "void outer(long);\nAPART void again(long n) { sink++; outer(n - 1); }\n"
                      "APART void outer(long n) { if (n) again(n); else leaf(7); }",
        }
        for name, text in programs.items():
            with self.subTest(name):
                self.assertEqual(self.paths_of(LEAF + text + around), ["leaf"])
        self.assertEqual(self.paths_of(CHAIN, "-g0"), ["leaf"] * 3)

    def test_a_jump_that_cannot_lead_to_the_callee_is_no_doubt(self):
        text = "APART void other(void) { sink = 9; }\nAPART void outer(long n) { if (n) other(); else leaf(n); }\n"
        self.assertEqual(self.paths_of(LEAF + text + "int main(void) { outer(sink); return 0; }"), [">outer leaf"])

    def test_through_a_library_that_has_no_frame_on_the_stack(self):
        for options in [], ["-fno-plt"], ["-Wl,--hash-style=sysv"]:
            with self.subTest(options=options):
                self.compile(LEAF, "-shared", "-g0", output="libleaf.so")
                self.compile(ENTER, "-shared", *options, output="libenter.so")
                self.assertEqual(self.paths_of(CALLS_ENTER, "-lenter", "-lleaf", *options), [">enter leaf"])
                self.assertRegex(self.samples(*self.sampled())[0]["frames"][2]["dso"], "libenter.so$")

    def test_big_debug_sections_take_turns_in_memory(self):
        size, libraries = 129 << 20, "pqrs"
        calls = [f"{library}{number}" for number in range(10) for library in libraries]
        self.compile(LEAF, "-shared", "-g0", output="libleaf.so")
        for library in libraries:
            text = "".join(f"void {call}(long n) {{ leaf(n + {call[1]}); }}\n" for call in calls if call[0] == library)
            self.compile("void leaf(long);\n" + text, "-shared", "-gdwarf-4", output=f"lib{library}.so")
        self.compile("".join(f"void {call}(long);\n" for call in calls) + "int main(void) {" +
                     "".join(f"{call}(sink);" for call in calls) + "}", *(f"-l{name}" for name in [*libraries, "leaf"]))
        arguments = "-j1", *map(str, self.sampled())
        without = self.peak_memory("report", *arguments)
        padding = self.write("padding", b"ZLIB" + size.to_bytes(8, "big") + zlib.compress(bytes(size), 1))
        for library in libraries:
            tool("objcopy", f"--add-section=.zdebug_addr={padding}", self.scratch / f"lib{library}.so")
        growth = self.peak_memory("script", "-o", "out.txt", *arguments) - without
        self.assertTrue(size / 2 < growth < 3.5 * size, growth)
        self.assertEqual(re.findall(r" ([p-s]\d)\b", (self.scratch / "out.txt").read_text()), calls)

    def test_none_if_two_libraries_define_the_name(self):
        self.compile(LEAF, "-shared", output="libleaf.so")
        for name in "libenter.so", "libother.so":
            self.compile(ENTER, "-shared", output=name)
        self.assertEqual(self.paths_of(CALLS_ENTER, "-lenter", "-lother", "-lleaf"), ["leaf"])

    def test_a_chain_that_may_have_skipped_a_frame_proves_nothing(self):
        text = LEAF + "APART void both(long n) { leaf(n); leaf(n + 1); }\nint main(void) { both(sink); return 0; }"
        elf = self.compile(text, "-no-pie", "-fno-omit-frame-pointer")
        _, stops = self.stops()
        in_main, = (int(line.split(":")[0], 16) + 5 for line in tool("objdump", "-d", elf.path).split("\n")
                    if "call" in line and "<both>" in line)
        in_body, at_entry = int.from_bytes(stops[1][1][:8], "little"), elf.function("leaf").address
        recording = Recording()
        recording.mmap2(PID, elf.code.address, elf.code.size, elf.code.offset, str(elf.path))
        for address in in_body, at_entry:
            recording.sample(PID, address, chain=[Context.USER, address, in_main])
        self.assertEqual(self.stacks(*self.generated(recording, "/")), [["leaf", "both", "main"], ["leaf", "main"]])
