"""Real recordings of tests/fixtures/go/scenes.go. Its binaries have no CFI, and only aarch64's has a symbol table."""
import lzma
import re

from elf_file import ElfFile
from generated import PID, X86_IP, X86_SP, dump_event
from perf_writer import Context, Recording
from support import FIXTURES, CommandTest, addresses, physical_frames
from test_exports import Pprof

PATH = "/opt/fixture/go/scenes"
MAIN = "runtime.goexit runtime.main main.main main.play"
SPIN = "runtime.goexit main.main.gowrap1 main.goroutine main.play main.sceneSpin main.spin"
FAULT = f"{MAIN} main.sceneFault main.faultsAtEntry runtime.sigpanic runtime.gopanic main.afterFault main.spin"
CALLERS = f"{MAIN} main.sceneSystemStack runtime.callers runtime.systemstack runtime.callers.func1"
STARTS = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.clone"}
SWITCHES = {"runtime.systemstack", "runtime.mcall", "runtime.morestack", "runtime.morestack_noctxt", "runtime.gogo",
            "gogo", "runtime.nanotime1"}


def words_of(sample):
    """Root first."""
    return [re.sub(r"\.abi0$", "", frame["symbol"] or "?") for frame in reversed(physical_frames(sample))]


def stack_of(sample):
    return " ".join(words_of(sample))


class GoCases:
    arch = None

    def unpack(self, name, place):
        return self.write(place, lzma.decompress((FIXTURES / "go" / self.arch / f"{name}.xz").read_bytes()))

    def load(self, name):
        self.unpack("scenes", f"symfs{PATH}")
        return self.samples(self.unpack(name, name), "--symfs", "symfs")

    def stacks_in(self, samples, leaf):
        return {(stack_of(sample), sample["end"]) for sample in samples if words_of(sample)[-1] == leaf}

    def test_a_goroutine_is_complete_also_through_a_fault_on_a_first_instruction(self):
        self.assertEqual(self.stacks_in(self.load("dumps.data"), "main.spin"),
                         {(SPIN, "complete"), (FAULT, "complete")})

    def test_pprof_has_the_lines_where_functions_start(self):
        self.load("dumps.data")
        self.succeed("export", "--format", "pprof", "-o", "out", "dumps.data", "--symfs", "symfs")
        profile, text = Pprof((self.scratch / "out").read_bytes()), (FIXTURES / "go/scenes.go").read_text().split("\n")
        starts = {profile.strings[row[2][0]]: row[5][0] for row in profile.functions.values()}
        own = {name[len("main."):]: line for name, line in starts.items() if re.fullmatch(r"main\.\w+", name)}
        self.assertIn("spin", own)
        for name, line in own.items():
            self.assertIn(f"func {name}", text[line - 1])

    def test_a_stack_is_complete_at_a_start_and_truncated_at_a_switch(self):
        # The fixtures have no vdso, and the dumps are too small for a signal frame.
        samples = [sample for sample in self.load("dumps.data") if "runtime.sigtramp" not in words_of(sample)
                   and all(frame["dso"] != "[vdso]" for frame in sample["frames"])]
        for root, end in {(words_of(sample)[0], sample["end"]) for sample in samples}:
            self.assertEqual((end == "complete", end == "stack-switch"), (root in STARTS, root in SWITCHES), root)
        cut = [words_of(sample)[0] for sample in samples if sample["end"] == "stack-switch"]
        self.assertGreater(min(cut.count("runtime.systemstack"), cut.count("runtime.mcall")), 5)
        self.assertGreater(sum(sample["end"] in ("complete", "stack-switch") for sample in samples),
                           0.95 * len(samples))
        self.assertEqual({frame["dso"] for sample in samples for frame in sample["frames"]}, {PATH})

    def test_doctor_explains_a_switch_and_offers_frame_pointers_only_where_go_keeps_them(self):
        self.unpack("scenes", f"symfs{PATH}")
        text = self.succeed("doctor", self.unpack("dumps.data", "dumps.data"), "--symfs", "symfs")
        self.assertNotRegex(text, "(?i)all clear")
        fix = re.search(r"a switch of stacks in scenes\n.*\n.*a goroutine's stack.*\n +fix: (.*)", text)[1]
        self.assertEqual("--call-graph fp" in fix, self.arch in ("x86_64", "aarch64"))

    def test_a_preempted_leaf_keeps_its_callers(self):
        found = self.stacks_in(self.load("preempt.data"), "runtime.asyncPreempt2")
        self.assertIn((f"{SPIN} runtime.asyncPreempt runtime.asyncPreempt2", "complete"), found)


class X8664Test(GoCases, CommandTest):
    arch = "x86_64"

    def test_a_signal_handler_has_the_interrupted_function_but_not_its_stack(self):
        samples = [sample for sample in self.load("handler.data") if words_of(sample)[0] == "main.faultsAtEntry"]
        self.assertEqual({(stack_of(sample), sample["end"]) for sample in samples}, {(
            "main.faultsAtEntry runtime.sigreturn__sigaction runtime.sigtramp runtime.sigtrampgo runtime.sighandler",
            "stack-switch")})

    def test_in_a_chain_the_function_that_faulted_is_exact(self):
        callers = {frames[index + 1]["symbol"] for frames in map(physical_frames, self.load("frame-pointer.data"))
                   for index, frame in enumerate(frames) if frame["symbol"] == "runtime.sigpanic"}
        self.assertEqual(callers, {"main.faultsAtEntry"})

    def test_a_chain_in_the_same_sample_leads_beyond_the_switch(self):
        real = next(sample for sample in self.load("frame-pointer.data") if stack_of(sample).startswith(CALLERS))
        depth = len(CALLERS.split())
        leaf, *callers = addresses(real)[-depth:]
        entry = leaf - physical_frames(real)[-depth]["offset"]
        returns = [address + 1 for address in callers]
        code = ElfFile(self.scratch / f"symfs{PATH}").code
        recording = Recording(dump_event())
        recording.mmap2(PID, code.address, code.size, code.offset, PATH)
        for chain in ([Context.USER, entry, *returns], []):
            recording.sample(PID, entry, chain=chain, registers={X86_IP: entry, X86_SP: 0x7ffd_0000_0008},
                             stack=recording.words(returns[0], 0, 0))
        samples = self.samples(*self.generated(recording, "symfs"))
        self.assertEqual([(stack_of(sample), sample["end"]) for sample in samples],
                         [(CALLERS, "complete"), ("runtime.systemstack runtime.callers.func1", "stack-switch")])


class S390xTest(GoCases, CommandTest):
    arch = "s390x"


class Aarch64Test(GoCases, CommandTest):
    arch = "aarch64"

    def test_a_chain_gets_a_leafs_caller_back(self):
        self.assertIn((SPIN, "recorded"), self.stacks_in(self.load("frame-pointer.data"), "main.spin"))


class Ppc64leTest(GoCases, CommandTest):
    arch = "ppc64le"
    test_a_preempted_leaf_keeps_its_callers = None  # there is no such recording

    def test_a_chain_ends_where_there_is_no_back_chain(self):
        self.assertEqual({stack for stack, _ in self.stacks_in(self.load("frame-pointer.data"), "main.spin")},
                         {"main.sceneSpin main.spin", "main.afterFault main.spin"})
