"""pprof's profiles as input: Go's own, written ones, and the older formats of gperftools and jemalloc."""
import gzip
import math
import os
import re
import struct

from pprof_writer import PprofWriter, field
from profile_support import ProfileTest
from support import FIXTURES, addr2line, binary, symfs, tool

MEMORY = FIXTURES / "memory"
BASE = 0x7f0000000000


class GoTest(ProfileTest):
    def test_every_function_is_as_in_go_tool_pprof(self):
        for kind in "cpu", "heap", "mutex", "block":
            text = (MEMORY / f"{kind}.txt").read_text()
            rows = re.findall(r"(?m)^ *(\d+)\w* +\S+ +\S+ +(\d+)\w* +\S+ +(.*?)(?: \((?:partial-)?inline\))?$", text)
            theirs = {name: (int(flat), int(cum)) for flat, cum, name in rows}
            report = self.summary(MEMORY / f"{kind}.pprof")
            self.assertEqual({row["name"]: (row["self"], row["total"]) for row in report["functions"]}, theirs)
            self.assertEqual((report["event"], report["unit"], self.warnings),
                             (text.split()[1], "bytes" if kind == "heap" else "nanoseconds", ""))

    def test_labels_are_fields(self):
        by_route = self.roots("route", MEMORY / "cpu.pprof")
        self.assertEqual(sum(by_route.values()), self.total(MEMORY / "cpu.pprof"))
        self.assertEqual(len([name for name in by_route if "/pay" in name or "/list" in name]), 2)

    def test_inline_frames_and_source(self):
        self.assertIn("main.mix", self.selves(MEMORY / "cpu.pprof"))
        self.assertNotIn("main.mix", self.selves("--no-inline", MEMORY / "cpu.pprof"))
        self.assertIn("kept = append", self.succeed("annotate", "--symbol", "main.remember", "--source-map",
                                                    f".={MEMORY}", MEMORY / "heap.pprof"))

    def test_plain_or_from_a_pipe(self):
        data = gzip.decompress((MEMORY / "heap.pprof").read_bytes())
        self.assertEqual(self.total("-", stdin=data), self.total(MEMORY / "heap.pprof"))

    def test_exports_archives_and_sums(self):
        self.assert_survives_exports(MEMORY / "cpu.pprof", "cpu")
        self.assert_survives_exports(MEMORY / "heap.pprof", "alloc_space")


class WrittenTest(ProfileTest):
    def file(self, profile, name="in.pb"):
        return self.write(name, profile.as_file())

    def test_any_ids_and_unpacked_numbers(self):
        profile = PprofWriter("wall/milliseconds", "hits/count", default="wall", id_step=2**50, packed=False)
        path = self.file(profile.sample(["b", "a"], 3, 1).sample(["a"], 4, 0))
        self.assertEqual(self.folded(path), {"a;b": 3000000, "a": 4000000})
        self.assertEqual(self.folded("--event", "hits", path), {"a;b": 1})

    def test_threads_come_from_labels(self):
        profile = PprofWriter().sample(["a"], 3, labels=[("thread", "io")]).sample(["b"], 4, labels=[("thread", "ui")])
        self.assertEqual(self.selves("--comm", "ui", self.file(profile)), {"b": 4})

    def test_frames_to_drop(self):
        profile = PprofWriter().sample(["mmap", "malloc", "grow", "main"], 5)
        profile.head += field(7, profile.string("malloc|calloc"))
        self.assertEqual(self.folded(self.file(profile)), {"main;grow": 5})

    def test_the_gate(self):
        def run(name, extra):
            profile = PprofWriter("inuse_space/bytes")
            for number in range(30):
                profile.sample([f"f{number}", "main"], 10**6 + 1000 * number + (extra if number == 7 else 0))
            return self.file(profile, name)
        self.succeed("diff", "--fail-above", "5", run("old.pb", 0), run("same.pb", 1000))
        self.assertEqual(self.attempt("diff", "--fail-above", "5", "old.pb", run("new.pb", 10**7)).status, 3)

    def test_a_cut_file_gives_what_is_whole(self):
        data = PprofWriter().sample(["a"], 3).sample(["long name"], 4).as_file()
        self.assertEqual(self.total(self.write("cut.pb", data[:-3])), 7)
        self.assertIn("cut off", self.warnings)

    def test_refusals(self):
        self.assert_refused("negative values.*cgbrowse diff", PprofWriter().sample(["a"], -3).as_file())
        self.assert_refused(r"more than 2\^63", PprofWriter().sample(["a"], 2**62).sample(["b"], 2**62).as_file())
        self.assert_refused("limit of 4096 sample types", PprofWriter(*["a/count"] * 4097).as_file())


class Program:
    """A fixture's program as it lies in memory, with an address in each of some functions."""

    def __init__(self, arch="x86_64"):
        self.file, self.path = binary("pie/scenes", arch), "/opt/fixture/pie/scenes"
        headers = tool("readelf", "-lnW", self.file)
        self.build_id = re.search(r"Build ID: (\w+)", headers)[1]
        offset, address, size = (int(number, 16) for number in
                                 re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers).groups())
        self.offset, self.start = offset & ~4095, BASE + (address & ~4095)
        self.end = BASE + (address + size + 4095 & ~4095)
        self.functions = {name: int(value, 16) + int(length) // 2 for value, length, name in
                          re.findall(r": (\w+) +([1-9]\d+) FUNC .* (\w+)\n", tool("readelf", "-sW", self.file))}

    def maps(self, path=None, more=0):
        return f"{self.start:x}-{self.end + more:x} r-xp {self.offset:08x} 00:00 12    {path or self.path}\n"


class ResolvingTest(ProfileTest):
    def profile(self, program, build_id, path=None):
        profile = PprofWriter()
        mapping = profile.mapping(path or program.path, program.start, program.end, program.offset, build_id)
        for address in program.functions.values():
            profile.sample([profile.location(mapping=mapping, address=BASE + address), "caller"], 1)
        return self.write("in.pb", profile.as_file())

    def test_names_on_any_architecture(self):
        for arch in "x86_64", "s390x":
            program = Program(arch)
            path = self.profile(program, program.build_id)
            self.assertIn("caller;main", self.folded("--no-inline", "--symfs", symfs(arch), path))
            self.assertEqual(self.warnings, "")

    def test_inline_frames_and_lines_are_those_of_addr2line(self):
        program = Program()
        leaves = [chain[0] for chain in addr2line(program.file, program.functions.values()).values() if chain[0][2]]
        rows = self.summary("--group-by", "line", "--symfs", symfs(), self.profile(program, program.build_id))
        self.assertGreater(len(leaves), 5)
        self.assertEqual({(os.path.basename(row["file"]), row["line"]) for row in rows["functions"] if row["line"]
                          and row["self"]}, {(file, line) for _, file, line in leaves})

    def test_another_build_gives_no_names(self):
        self.assertNotIn("main", self.selves("--no-inline", "--symfs", symfs(), self.profile(Program(), "ab" * 20)))
        self.assertIn("has build id", self.warnings)

    def test_without_a_build_id_the_file_must_fit_and_be_older(self):
        program = Program()
        copy = self.install("scenes", program.file)
        path = self.profile(program, "", str(copy))
        self.assertIn("main", self.selves("--no-inline", path))
        os.utime(path, (1e9, 1e9))
        self.assertNotIn("main", self.selves("--no-inline", path))
        self.assertIn("was written to after", self.warnings)
        program.end += 4096
        self.assertNotIn("main", self.selves("--no-inline", self.profile(program, "", str(copy))))
        self.assertIn("another size", self.warnings)


class OlderFormatsTest(ProfileTest):
    def setUp(self):
        super().setUp()
        self.program = Program()
        self.main = BASE + self.program.functions["main"]
        self.name, self.leaf = next((name, BASE + at) for name, at in self.program.functions.items() if name != "main")

    def stacks_of(self, data, *arguments):
        return self.folded("--no-inline", "--symfs", symfs(), self.write("in.prof", data), *arguments)

    def test_cpu_profiles_of_either_byte_order(self):
        for order in "<>":
            words = 0, 3, 0, 10000, 0, 7, 2, self.leaf, self.main, 2, 1, self.main, 0, 1, 0
            data = struct.pack(f"{order}{len(words)}Q", *words) + self.program.maps().encode()
            self.assertEqual(self.stacks_of(data), {f"main;{self.name}": 7 * 10**7, "main": 2 * 10**7})
            self.assertEqual(self.warnings, "")
            self.assertEqual(sum(self.stacks_of(data[:90], "--event", "samples").values()), 7)
            self.assertIn("cut off", self.warnings)

    def test_the_heap_of_gperftools(self):
        text = (f"heap profile: 2: 300 [ 5: 900] @ heapprofile\n  2: 300 [  5:  900] @ {self.leaf:#x} {self.main:#x}\n"
                f"\nMAPPED_LIBRARIES:\n{self.program.maps()}")
        self.assertEqual(self.stacks_of(text), {f"main;{self.name}": 300})
        self.assertEqual(self.stacks_of("\ufeff" + text.replace("\n", "\r\n"), "--event", "alloc_objects"),
                         {f"main;{self.name}": 5})
        self.assert_refused("line 2: it is no stack", text.replace("900] @ 0x", "900] @ zz"))

    def test_the_heap_of_jemalloc_is_estimated_and_belongs_to_the_caller(self):
        text = (f"heap_v2/524288\n  t*: 4: 4096 [0: 0]\n@ 0x1100 0x1200 {self.main:#x}\n  t*: 4: 4096 [0: 0]\n"
                f"  t0: 4: 4096 [0: 0]\n\nMAPPED_LIBRARIES:\n1000-2000 r-xp 0 08:01 7 /lib/libjemalloc.so.2\n"
                f"{self.program.maps()}")
        self.assertEqual(self.stacks_of(text), {"main": int(4096 / -math.expm1(-1024 / 524288))})
