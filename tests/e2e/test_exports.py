"""Every export holds the same costs. tests/consumers/ gives them to the programs that they are for."""
import collections
import gzip
import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from generated import (KERNEL_TEXT, LIBRARY, PID, PROGRAM, UNMAPPED, add_stack, in_kernel, kallsyms, map_kernel,
                       running_program)
from support import FIXTURES, CommandTest, source_line

SVG = "{http://www.w3.org/2000/svg}"

# As much of a web browser as an SVG's search needs. BOXES and LINK come before it, and the SVG's own script after it.
PAGE = """
const addEventListener = () => {};
for (const box of BOXES) box.classList = {toggle: (name, isOn) => isOn};
const document = {querySelectorAll: () => BOXES, getElementById: () => LINK,
                  documentElement: {getAttribute: () => 1200}};
"""


def varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


def message(data):
    """A protocol buffer as lists of numbers or bytes, by field number."""
    fields, stream = collections.defaultdict(list), iter(data)
    for tag in varints(stream):
        value = next(varints(stream))
        fields[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return fields


class Pprof:
    def __init__(self, data):
        self.top = message(gzip.decompress(data))
        self.strings = [text.decode() for text in self.top[6]]
        self.samples = list(map(message, self.top[2]))
        self.mappings, self.locations, self.functions = (
            {row[1][0]: row for row in map(message, self.top[field])} for field in (3, 4, 5))

    def lines(self, location):
        """(function, file, line), innermost first."""
        return [(self.strings[function[2][0]], self.strings[function[4][0]], line[2][0])
                for line in map(message, location[4]) for function in [self.functions[line[1][0]]]]

    def stacks(self):
        costs = collections.Counter()
        for sample in self.samples:
            names = [line[0] for location in varints(sample[1][0]) for line in self.lines(self.locations[location])]
            costs[tuple(reversed(names))] += list(varints(sample[2][0]))[1]
        return costs


def collapse(script):
    """What FlameGraph's collapser does with perf's text, weighing by period."""
    costs = collections.Counter()
    for sample in script.strip("\n").split("\n\n"):
        heading, *frames = sample.split("\n")
        comm, period = re.match(r"(.*?) +\d+ (?:\[\d+\] )? *[\d.]+: +(\d+) ", heading).groups()
        names = [re.match(r"\s*\w+ (.*?)(?:\+0x[\da-f]+)? \([^()]*\)$", frame)[1] for frame in reversed(frames)]
        costs[";".join(name.replace(";", ":") for name in [comm, *names])] += int(period)
    return costs


class ExportTest(CommandTest):
    def export(self, kind, *arguments):
        self.succeed("export", "--format", kind, "-o", "out", *arguments)
        return (self.scratch / "out").read_bytes()

    def pprof(self, *arguments):
        return Pprof(self.export("pprof", *arguments))

    def speedscope_stacks(self, *arguments):
        document, costs = json.loads(self.export("speedscope", *arguments)), collections.Counter()
        for profile in document["profiles"]:
            self.assertEqual(profile["endValue"], sum(profile["weights"]))
            self.assertEqual(len(profile["samples"]), len(profile["weights"]))
            for stack, weight in zip(profile["samples"], profile["weights"]):
                costs[tuple(document["shared"]["frames"][index]["name"] for index in stack)] += weight
        return costs

    def svg_titles(self, *arguments):
        return [title.text for title in ElementTree.fromstring(self.export("svg", *arguments)).iter(f"{SVG}title")]


class FormatsTest(ExportTest):
    def test_folded_equals_collapsed_script_output(self):
        for name, arch in (("perf.data", "s390x"), ("cxx-gcc.data", "x86_64"), ("lto.data", "x86_64"),
                           ("jit-map.data", "x86_64"), ("frame-pointer.data", "aarch64")):
            for arguments in (self.fixture(name, arch), [self.recorded(name, arch), "--symfs", "."],
                              [*self.fixture(name, arch), "--no-inline", "--max-stack", "3"]):
                with self.subTest(arguments):
                    self.assertEqual(self.folded(*arguments), collapse(self.succeed("script", *arguments)))

    def test_all_formats_obey_the_filters(self):
        seen = []
        for options in ([], ["--dso", "libscenes.so"], ["--dso", "scenes", "--dso-mode", "frames"], ["--no-inline"],
                        ["--focus", "ping", "--fold-recursion"], ["--max-stack", "2"], ["--time", "0%-30%"]):
            with self.subTest(options):
                arguments = [*self.fixture("clang.data"), *options]
                stacks = {tuple(stack.split(";")[1:]): value for stack, value in self.folded(*arguments).items()}
                self.assertNotIn(stacks, seen)
                seen.append(stacks)
                self.assertEqual(self.pprof(*arguments).stacks(), stacks)
                self.assertEqual(self.speedscope_stacks(*arguments), stacks)
                self.assertRegex(self.svg_titles(*arguments)[0], rf"all \({sum(stacks.values())} ns")

    def test_only_folded_keeps_a_cold_part_apart(self):
        self.assertIn("split_function.cold", str(self.folded(*self.fixture())))
        for merged in (self.pprof(*self.fixture()).stacks(), self.speedscope_stacks(*self.fixture()),
                       self.svg_titles(*self.fixture())):
            self.assertIn("split_function", str(merged))
            self.assertNotIn(".cold", str(merged))

    def test_weighing_by_samples(self):
        arguments, count = [*self.fixture(), "--weight", "samples"], len(self.samples(*self.fixture()))
        self.assertEqual(sum(self.folded(*arguments).values()), count)
        self.assertEqual(sum(self.speedscope_stacks(*arguments).values()), count)
        self.assertIn(f"all ({count} samples", self.svg_titles(*arguments)[0])
        profile = self.pprof(*arguments)
        self.assertEqual(profile.strings[profile.top[14][0]], "samples")

    def test_the_name_picks_the_format_unless_one_is_given(self):
        def written(name, *options):
            self.succeed("export", "-o", name, *options, *self.fixture())
            return (self.scratch / name).read_bytes()

        for name, kind in (("x.svg", "svg"), ("v1.2.SVG", "svg"), ("x.pb.gz", "pprof"), ("x.svg.txt", "folded"),
                           ("x.speedscope.json", "speedscope")):
            self.assertEqual(written(name), written("plain", "--format", kind), name)
        self.assertEqual(written("x.svg", "--format", "folded"), written("plain"))
        self.assertIn(b"<svg", written("diff.svg", self.recorded(), "--vs"))

    def test_an_svg_of_deep_recursion_is_bounded_and_says_what_it_left_out(self):
        recording = running_program()
        for index in range(64):
            add_stack(recording, *["descend"] * 1000, *(("ping", "pong")[index >> bit & 1] for bit in range(6)), "main")
        svg = self.export("svg", *self.generated(recording)).decode()
        self.assertLessEqual(len(list(ElementTree.fromstring(svg).iter(f"{SVG}rect"))), 20000)
        self.assertRegex(svg, r"left out, and so are those deeper than \d+ frames.*--fold-recursion")
        self.assertIn("main (64000 ns, 100.00%)", svg)
        self.assertNotIn(b"left out", self.export("svg", *self.generated(recording), "--fold-recursion"))

    def test_nothing_passing_is_still_a_valid_file(self):
        arguments = [*self.fixture(), "--comm", "nobody"]
        self.assertEqual((self.pprof(*arguments).stacks(), self.speedscope_stacks(*arguments)), ({}, {}))
        self.assertEqual(len(self.svg_titles(*arguments)), 1)

    def test_pprof_has_an_inline_chain_in_one_location(self):
        profile = self.pprof(*self.fixture())
        chains = [lines for lines in map(profile.lines, profile.locations.values()) if lines[0][0] == "blend_inner"]
        self.assertEqual([line[0] for line in chains[0]], ["blend_inner", "blend_middle", "blend_outer", "inline_host"])
        self.assertEqual(chains[0][1][1:], ("/src/fixture/blend.h",
                                            source_line("blend.h", "blend_inner(", after="blend_middle")))

    def test_pprof_has_the_line_where_each_function_starts_also_from_an_archive(self):
        self.succeed("archive", "-o", "run.cgb", *self.fixture())
        for arguments in self.fixture(), ["run.cgb"]:
            profile = self.pprof(*arguments)
            starts = {(profile.strings[row[2][0]], Path(profile.strings[row[4][0]]).name, row[5][0])
                      for row in profile.functions.values() if profile.strings[row[4][0]].endswith("scenes.c")}
            self.assertGreater(len(starts), 5)
            for name, file, line in starts:
                self.assertIn(name, (FIXTURES / "src" / file).read_text().split("\n")[line - 1])

    def test_pprof_maps_what_is_used_and_the_program_first(self):
        recording = running_program()
        map_kernel(recording)
        add_stack(recording, "library_spin", "main", kernel=in_kernel("read_file"))
        arguments = [*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms())]
        profile = self.pprof(*arguments)
        program = next(iter(profile.mappings.values()))
        self.assertEqual([profile.strings[program[field][0]] for field in (5, 6)],
                         [PROGRAM.path, PROGRAM.elf.build_id.hex()])
        for location in profile.locations.values():
            mapping = profile.mappings[location[2][0]]
            self.assertIn(location[3][0], range(mapping[2][0], mapping[3][0]))
        profile = self.pprof(*arguments, "--dso", "libscenes.so", "--dso-mode", "frames")
        self.assertEqual([profile.strings[mapping[5][0]] for mapping in profile.mappings.values()], [LIBRARY.path])

    def test_pprof_has_one_mapping_for_all_addresses_in_none(self):
        recording = running_program()
        map_kernel(recording)
        add_stack(recording, UNMAPPED, kernel=[KERNEL_TEXT + 0x4000_0000])
        profile = self.pprof(*self.generated(recording))
        self.assertEqual([location[2] for location in profile.locations.values()], [list(profile.mappings)] * 2)

    def test_pprof_has_a_period_and_labels_cut_stacks(self):
        profile = self.pprof(*self.fixture())
        self.assertEqual(profile.top[12], [self.samples(*self.fixture())[0]["period"]])
        labels = {tuple(profile.strings[label[field][0]] for field in (1, 2)) for sample in profile.samples
                  for label in map(message, sample[3]) if label[2]}
        self.assertEqual(labels, {("comm", "scenes"), ("end", "complete"), ("end", "dump-exhausted")})

    def test_speedscope_has_each_thread_in_time_order(self):
        recording = running_program()
        for function, tid in (("ping", PID), ("spin", PID + 1), ("pong", PID), ("pong", PID), ("ping", PID)):
            add_stack(recording, function, tid=tid)
        document = json.loads(self.export("speedscope", *self.generated(recording)))
        frames = document["shared"]["frames"]
        self.assertEqual([[(frames[index]["name"], weight) for (index,), weight in zip(run["samples"], run["weights"])]
                          for run in document["profiles"]],
                         [[("ping", 1000), ("pong", 2000), ("ping", 1000)], [("spin", 1000)]])
        self.assertNotIn("line", frames[0], "a function's row stands for many lines")

    def test_the_svg_is_self_contained_and_states_its_filters(self):
        text = self.export("svg", *self.fixture(), "--drop", "ping").decode()
        self.assertNotRegex(text, r"href|src=|url\(")
        self.assertIn("drop ping", text)
        self.assertIn("<title>[cut] ", text)

    def svg_search(self, recording, text):
        def in_page(element):
            return {"dataset": {name[5:]: value for name, value in element.items() if name.startswith("data-")},
                    "firstChild": {"textContent": element.findtext(f"{SVG}title")}}

        svg = ElementTree.fromstring(self.export("svg", *self.generated(recording)))
        program = (f"const BOXES = {json.dumps([in_page(box) for box in svg.iter(f'{SVG}g')])},"
                   f" LINK = {json.dumps(in_page(svg.find('*[@id]')))}; {PAGE} {svg.findtext(f'{SVG}script')}"
                   f"\nsearch({text!r}); console.log(LINK.textContent);")
        return subprocess.run(["node"], input=program, capture_output=True, text=True, check=True).stdout.strip()

    @unittest.skipUnless(shutil.which("node"), "needs node")
    def test_the_svgs_search_counts_the_calls_that_are_too_thin_to_be_drawn(self):
        recording = running_program()
        add_stack(recording, "main", period=9000000)
        add_stack(recording, "spin", "main", period=872000)
        self.assertEqual(self.svg_search(recording, "spin"), "spin: 8.8% of the width")
        for index in range(256):
            add_stack(recording, "spin", *(("ping", "pong")[index >> bit & 1] for bit in range(8)), "main", period=500)
        self.assertEqual(self.svg_search(recording, "spin"), "spin: 10.0% of the width or more")

    def test_the_svg_marks_a_label_that_does_not_fit(self):
        for box in ElementTree.fromstring(self.export("svg", *self.fixture())).iter(f"{SVG}g"):
            name, label = box.get("data-name"), box.find(f"{SVG}text").text
            self.assertIn(label, (None, name, name[:len(label or "") - 1] + "…"))
