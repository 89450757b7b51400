"""What `script` prints, as text and as JSON."""
import re

from generated import PID, PROGRAM, UNMAPPED, Image, add_stack, running_program
from perf_writer import Event, Field, Recording
from support import CommandTest, names, source_line

FRAME_LINE = re.compile(r"(?m)^\s+([0-9a-f]+) (.*)$")


class JsonTest(CommandTest):
    def test_every_field(self):
        recording = running_program()
        add_stack(recording, PROGRAM.at("spin", 0), tid=PID, cpu=3, time=84230381198000, period=250000)
        sample, = self.samples(*self.generated(recording))
        frame, = sample.pop("frames")
        self.assertEqual(sample, {"comm": "scenes", "pid": PID, "tid": PID, "cpu": 3, "time": 84230381198000,
                                  "event": "cpu-clock", "period": 250000, "end": "recorded"})
        self.assertRegex(frame.pop("file"), r"(^|/)runtime\.c$")
        self.assertIn(frame.pop("line") - source_line("runtime.c", "void spin("), range(4))
        self.assertEqual(frame, {"address": hex(PROGRAM.at("spin", 0)), "dso": "/opt/fixture/pie/scenes",
                                 "elf_address": hex(PROGRAM.elf.function("spin").address), "symbol": "spin",
                                 "offset": 0, "inlined": False})

    def test_what_is_unknown_is_null(self):
        recording = Recording(Event(fields=Field.IP | Field.TID | Field.TIME))
        recording.sample(PID, UNMAPPED)
        sample, = self.samples(*self.generated(recording))
        self.assertIsNone(sample["cpu"])
        self.assertEqual(sample["frames"], [{"address": hex(UNMAPPED), "elf_address": None, "dso": None, "symbol": None,
                                             "offset": None, "inlined": False, "file": None, "line": None}])

    def test_frames_are_leaf_first_in_either_order(self):
        recording = running_program()
        add_stack(recording, "spin", "main")
        arguments = [*self.generated(recording), "--order", "caller"]
        self.assertEqual(self.stacks(*arguments), [["spin", "main"]])
        self.assertEqual(self.folded(*arguments), {"scenes;main;spin": 1000})

    def test_a_caller_is_shown_one_byte_before_its_return_address(self):
        play = PROGRAM.elf.function("play")
        recording = running_program()
        add_stack(recording, PROGRAM.at("spin", 0), PROGRAM.at("play", play.size))
        sample, = self.samples(*self.generated(recording))
        self.assertEqual([(frame["symbol"], frame["offset"], frame["address"]) for frame in sample["frames"]], [
            ("spin", 0, hex(PROGRAM.at("spin", 0))), ("play", play.size - 1, hex(PROGRAM.at("play", play.size - 1)))])

    def test_awkward_thread_names_stay_valid_json(self):
        thread_names = ['say "hi"\\', "tab\there\n", "café 日本"]
        recording = running_program()
        for name in (*thread_names, "日本".encode()[:-1]):
            recording.comm(PID, name)
            add_stack(recording, "spin")
        samples = self.samples(*self.generated(recording))
        self.assertEqual([sample["comm"] for sample in samples[:3]], thread_names)
        self.assertEqual((samples[3]["comm"][0], names(samples[3])), ("日", ["spin"]))


class TextTest(CommandTest):
    def test_the_layout_is_that_of_perf_script(self):
        recording = running_program()
        add_stack(recording, PROGRAM.at("spin", 4), "library_visit", cpu=3, time=12_345_678_000, period=250)
        output = self.succeed("script", *self.generated(recording))
        self.assertRegex(output, rf"^\s*scenes\s+(\d+/)?{PID}\s+\[003\]\s+12\.345678(000)?:\s+250\s+cpu-clock:")
        self.assertEqual([text for _, text in FRAME_LINE.findall(output)], [
            "spin+0x4 (/opt/fixture/pie/scenes)", "library_visit+0x1 (/opt/fixture/pie/libscenes.so)"])
        self.assertTrue(output.endswith("\n\n"))

    def test_the_three_kinds_of_address(self):
        image = Image("lld/scenes", PROGRAM.base)  # lld's code has an address that is not its file offset
        recording = Recording()
        image.map_into(recording)
        add_stack(recording, image.at("spin"))
        arguments = self.generated(recording)
        elf_address = image.at("spin") - image.base
        for options, address in (([], image.at("spin")), (["--address", "runtime"], image.at("spin")),
                                 (["--address", "elf"], elf_address),
                                 (["--address", "offset"], image.elf.file_offset(elf_address))):
            with self.subTest(options):
                self.assertEqual(FRAME_LINE.findall(self.succeed("script", *arguments, *options)),
                                 [(f"{address:x}", "spin+0x2 (/opt/fixture/lld/scenes)")])

    def inline_sample(self):
        recording = running_program()
        add_stack(recording, PROGRAM.in_inlined("inline_host", "blend_inner"))
        return self.generated(recording)

    def test_inline_frames_are_marked_unless_switched_off(self):
        def marks(*options):
            lines = FRAME_LINE.findall(self.succeed("script", *self.inline_sample(), *options))
            return [(text.split("+")[0], "(inlined)" in text) for _, text in lines]

        self.assertEqual(marks(), [("blend_inner", True), ("blend_middle", True), ("blend_outer", True),
                                   ("inline_host", False)])
        self.assertEqual(marks("--no-inline"), [("inline_host", False)])

    def test_srcline(self):
        place = f"scenes.c:{source_line('scenes.c', 'sink = blend_outer(')}"
        self.assertIn(place, self.succeed("script", *self.inline_sample(), "--srcline"))
        self.assertNotIn(place, self.succeed("script", *self.inline_sample()))
