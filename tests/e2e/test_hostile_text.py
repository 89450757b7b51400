"""Names and paths from the input never act on a terminal, nor break the syntax of an export."""
import json
import struct
from xml.etree import ElementTree

from elf_file import ElfFile
from generated import KERNEL_TEXT, PID, add_stack, map_kernel, running_program
from perf_writer import Event, Feature
from support import CommandTest, binary

CODE = 0x7e00_0000_0000
# An escape sequence, a bell, a C1 control raw and in UTF-8, a right-to-left override, bad UTF-8, a surrogate, a
# non-character, and what means something in XML, JSON, printf, a shell and folded stacks.
WORD = b"\x1b[2J\x07\x08\x7f\x9b\xc2\x9b\xe2\x80\xae\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbf"
WORD += b"]]><&\"'\\%n%s;$(touch${IFS}ran)"
LINES = WORD + b"\r\n\tforged line"
# Bad UTF-8 arrives as U+FFFD, which only JSON and SVG may hold.
UNSAFE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


class HostileTextTest(CommandTest):
    def setUp(self):
        super().setUp()
        recording = running_program(Event(b"event" + LINES))
        for feature in (Feature.HOSTNAME, Feature.OSRELEASE):
            recording.features[feature] = recording.string(LINES)
        recording.comm(PID, b"thread" + LINES)
        map_kernel(recording)
        recording.mmap2(PID, CODE, 0x100, 0, "//anon")
        recording.mmap2(PID, CODE + 0x100, 0x100, 0, b"/missing" + LINES)
        recording.bpf_symbol(KERNEL_TEXT + (1 << 24), 0x10, b"bpf" + LINES)
        for place in (CODE + 2, CODE + 0x102, "spin"):
            add_stack(recording, place, "main", kernel=[KERNEL_TEXT + (1 << 24) + 2, KERNEL_TEXT + 2])
            add_stack(recording, place, "main")
        self.write(f"root/tmp/perf-{PID}.map", b"%x 10 generated" % CODE + WORD)
        self.write("root/proc/kallsyms", b"%x T kernel" % KERNEL_TEXT + WORD)
        program = binary("pie/scenes").read_bytes()
        self.write("root/opt/fixture/pie/scenes",
                   program.replace(b"spin\0", b"\x1b\n\x9b;\0").replace(b"scenes.c\0", b"\x1b[2J\n\xff.c\0"))
        self.recording = self.generated(recording, "root")
        self.succeed("archive", "-o", "archive", *self.recording)
        self.inputs = (self.recording, ["archive"])

    def safe_output(self, *arguments):
        result = self.attempt(*arguments)
        self.assertNotRegex(result.stdout + result.stderr, UNSAFE)
        self.assertNotRegex(result.stderr, "(?m)\ufffd|^(?!cgbrowse: |$)")
        self.assertFalse((self.scratch / "ran").exists())
        return result.stdout

    def test_text_commands(self):
        for source in self.inputs:
            for words in (["report", "--srcline"], ["report", "--tree", "--group-by", "line"],
                          ["report", "-g", "folded"], ["report", "--children", "-g", "flat"], ["script", "--srcline"],
                          ["doctor"], ["diff", source[0]], ["export"]):
                with self.subTest(words=words, source=source[0]):
                    text = self.safe_output(*words, *source)
                    self.assertIn(r"\x1b", text)
                    self.assertNotRegex(text, "\ufffd|\tforged")

    def test_messages(self):
        text = LINES.decode(errors="surrogateescape")
        for words in (["--event", "none"], ["--comm", text], ["--dso", text + "("], ["--kallsyms", text], [text],
                      ["--" + text], ["-o", f"{text}/out"]):
            with self.subTest(words):
                self.safe_output("report", *self.recording, *words)

    def test_json_stays_valid_and_keeps_the_text(self):
        for source in self.inputs:
            samples = [json.loads(line) for line in self.safe_output("script", "--json", *source).split("\n")[:-1]]
            self.assertEqual(len(samples), 6)
            self.assertRegex(samples[0]["comm"], "^thread\x1b(?s:.*)\r\n\tforged line$")
            self.assertTrue(json.loads(self.safe_output("export", "--format", "speedscope", *source))["profiles"])

    def test_svg_stays_valid_and_gains_no_element(self):
        for source in self.inputs:
            picture = ElementTree.fromstring(self.safe_output("export", "--format", "svg", *source))
            self.assertEqual({element.tag.split("}")[1] for element in picture.iter()},
                             {"svg", "style", "text", "g", "title", "rect", "script"})

    def test_a_folded_line_keeps_its_frames(self):
        for grouping in ("function", "line", "address"):
            stacks = self.folded("--no-inline", "--group-by", grouping, *self.recording)
            self.assertEqual(sorted(stack.count(";") for stack in stacks), [2, 2, 2, 4, 4, 4])


class LibraryMessagesTest(CommandTest):
    def test_libbfd_prints_no_section_name(self):
        elf, in_group = ElfFile(binary("pie/scenes")), 0x200
        data = bytearray(elf.data.replace(b".bss\0", b"\x1b[2J\0"))
        table, = elf.unpack("40xQ", "", 0)
        for index, section in enumerate(elf.sections):
            struct.pack_into("<Q", data, table + 64 * index + 8, section.flags | in_group)
        self.write("root/opt/fixture/pie/scenes", data)
        self.install("root/opt/fixture/pie/libscenes.so", binary("pie/libscenes.so"))
        self.succeed("report", self.recorded(), "--symfs", "root")
        self.assertNotRegex(self.warnings, "(?m)^(?!cgbrowse: |$)")
