"""Unwinding stack dumps on every architecture, and how stacks end."""
from generated import (PID, PROGRAM, S390X_PC, S390X_REGISTERS, S390X_RETURN_ADDRESS, S390X_SP, UNMAPPED, Image,
                       add_dump, dump_event, in_kernel, kallsyms, map_kernel, return_into_start, running_program)
from perf_writer import BIG_ENDIAN, Context, Recording
from scenes import (ASSEMBLY, FAULT, LAST_SCENE, NO_TAIL_CALL, ORDINARY, PARKED, PLT_STUB, SIGNAL, TAIL_CALL,
                    ScenesTest, stack_of, without_inlines)
from support import CommandTest, addresses, binary, build_id_path, names, physical_frames, source_line, tool


class ArchitectureCases:
    """What must hold on each architecture's real recordings."""
    arch = None
    tail_call = TAIL_CALL

    def load(self, name="perf.data"):
        return self.samples(*self.fixture(name, self.arch))

    def test_ordinary_stacks_are_complete(self):
        self.assert_scenes(self.load())
        self.assertEqual(self.warnings, "")

    def test_a_tail_call_is_a_marked_frame(self):
        self.assert_always_whole(self.load(), self.tail_call)

    def test_a_plt_stub(self):
        self.assert_always_whole(self.load(), PLT_STUB)

    def test_assembly_without_cfi(self):
        self.assert_always_whole(self.load(), ASSEMBLY)

    def test_a_call_that_never_returns_is_found_before_its_return_address(self):
        lines = {frame["line"] for sample in self.load() for frame in sample["frames"][1:]
                 if frame["symbol"] == "ends_in_call"}
        self.assertEqual(lines, {source_line("scenes.c", "never_returns();", after="void ends_in_call")})

    def test_a_stack_deeper_than_the_dump(self):
        deep = [sample for sample in self.load() if names(sample)[:2] == ["spin", "descend"]]
        self.assertEqual({sample["end"] for sample in deep}, {"dump-exhausted"})
        for sample in deep:
            self.assertEqual(set(names(sample)[1:]), {"descend"})
            self.assertGreater(len(sample["frames"]), 10)

    def test_signal_frames(self):
        self.assert_scenes(self.load("signals.data"), [SIGNAL, f"{FAULT} {LAST_SCENE}"])

    def test_a_frame_interrupted_by_a_signal_is_exact(self):
        offsets = {frame["offset"] for sample in self.load("signals.data") for frame in sample["frames"]
                   if frame["symbol"] == "faults_at_entry"}
        self.assertEqual(offsets, {0})

    def test_without_cfi_frame_pointers_or_back_chains_give_no_false_frame(self):
        self.assert_no_false_frames(self.load("no-cfi.data"), without_inlines)

    def test_without_cfi_frame_pointers_or_back_chains_are_followed(self):
        self.assertIn(ORDINARY[1], {stack_of(sample) for sample in self.load("no-cfi.data")})


class X8664Test(ArchitectureCases, ScenesTest):
    arch = "x86_64"


class I386Test(ArchitectureCases, ScenesTest):
    arch = "i386"
    tail_call = NO_TAIL_CALL  # the argument on the stack rules one out


class S390xTest(ArchitectureCases, ScenesTest):
    arch = "s390x"

    def test_a_stack_pointer_parked_in_a_stale_fpr_is_recovered_from_the_cfa(self):
        self.assert_always_whole(self.load(), PARKED["park_stack_pointer"])

    def test_other_registers_in_stale_fprs_give_a_true_stack_or_a_short_one(self):
        samples = self.load()
        for leaf, stack in PARKED.items():
            with self.subTest(leaf):
                found = {stack_of(sample) for sample in samples if names(sample)[0] == leaf}
                self.assertTrue(found)
                self.assertEqual([part for part in found if not stack.endswith(part)], [])

    def load_without_thunks(self, name):
        return [sample for sample in self.load(name) if not names(sample)[0].startswith("__s390_indirect_jump")]

    def test_calls_through_expoline_thunks(self):
        self.assert_scenes(self.load_without_thunks("expoline.data"))

    def test_thunks_without_cfi_give_no_false_frame(self):
        samples = self.load_without_thunks("expoline-no-cfi.data")
        self.assert_no_false_frames(samples, without_inlines)
        self.assertIn(ORDINARY[1], set(map(stack_of, samples)))

    def test_a_call_thunk_leads_through_its_target_to_the_caller(self):
        program = Image("expoline/scenes", 0x2aa_0000_0000, "s390x")
        start = program.elf.function("_start")
        recording = Recording(dump_event(register_mask=S390X_REGISTERS), order=BIG_ENDIAN, arch="s390x")
        program.map_into(recording)
        thunk = program.base + program.elf.data.index(bytes.fromhex("c60000000005 a7f40000 07f3"))
        registers = {S390X_PC: thunk, 3: program.at("main", 0), S390X_SP: 0x3ff_0000_0000,
                     S390X_RETURN_ADDRESS: program.at("_start", start.size - 6)}
        recording.sample(PID, registers[S390X_PC], registers=registers, stack=bytes(64))
        sample, = self.samples(*self.generated(recording), "--no-inline")
        self.assertEqual((names(sample), sample["end"]), (["__s390_indirect_jump_r3", "main", "_start"], "complete"))


class Aarch64Test(ArchitectureCases, ScenesTest):
    arch = "aarch64"

    def test_signed_return_addresses(self):
        self.assert_scenes(self.load("pac-ret.data"))


class Ppc64leTest(ArchitectureCases, ScenesTest):
    """The signal trampoline is in the vdso, of which the fixtures have no copy."""
    arch = "ppc64le"
    tail_call = NO_TAIL_CALL  # a callee in another file may need another TOC

    def test_signal_frames(self):
        samples = [sample for sample in self.load("signals.data") if names(sample)[:2] == ["spin", "on_signal"]]
        self.assertEqual({sample["frames"][2]["dso"] for sample in samples}, {"[vdso]"})
        for stack in map(stack_of, samples):
            self.assertTrue(SIGNAL.replace("signal_return", "?").endswith(stack), stack)

    test_a_frame_interrupted_by_a_signal_is_exact = None


class StackEndTest(CommandTest):
    def unwind(self, ip, words, **fields):
        recording = running_program(dump_event())
        map_kernel(recording)
        add_dump(recording, ip, words, **fields)
        sample, = self.samples(*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms()))
        return sample

    def assert_ends(self, sample, stack, *ends):
        self.assertEqual(names(sample), stack)
        self.assertIn(sample["end"], ends)

    def test_complete(self):
        sample = self.unwind(PROGRAM.at("spin", 0), [return_into_start()])
        self.assert_ends(sample, ["spin", "_start"], "complete")
        self.assertEqual(addresses(sample), [PROGRAM.at("spin", 0), return_into_start() - 1])

    def test_the_user_stack_goes_under_the_kernels_chain(self):
        sample = self.unwind(PROGRAM.at("spin", 0), [return_into_start()], kernel=in_kernel("copy_bytes", "read_file"))
        self.assert_ends(sample, ["copy_bytes", "read_file", "spin", "_start"], "complete")
        self.assertEqual(sample["frames"][2]["offset"], 0)

    def test_an_empty_dump_keeps_the_sampled_frame_and_ignores_stale_bytes(self):
        self.assert_ends(self.unwind(PROGRAM.at("spin", 0), []), ["spin"], "dump-exhausted")

    def test_a_sampled_address_in_no_mapping(self):
        self.assert_ends(self.unwind(UNMAPPED, [1, 2]), [None], "no-mapping")

    def test_a_caller_in_no_mapping_is_the_last_frame(self):
        self.assert_ends(self.unwind(PROGRAM.at("spin", 0), [UNMAPPED, 1, 2]), ["spin", None], "no-mapping")

    def test_a_return_address_of_zero_is_no_frame(self):
        self.assertEqual(names(self.unwind(PROGRAM.at("spin", 0), [0])), ["spin"])

    def test_code_without_cfi_or_a_frame(self):
        self.assert_ends(self.unwind(PROGRAM.at("spin_without_cfi", 4), [1, 2, 3]), ["spin_without_cfi"], "no-cfi")

    def test_a_debug_file_alone_names_the_sampled_frame_and_no_more(self):
        place = self.write(f"root/usr/lib/debug/{build_id_path(PROGRAM.elf.build_id, '.debug')}", b"")
        tool("objcopy", "--only-keep-debug", binary("pie/scenes"), place)
        recording = Recording(dump_event())
        PROGRAM.map_into(recording, build_id=PROGRAM.elf.build_id)
        add_dump(recording, PROGRAM.at("spin", 0), [return_into_start()])
        self.assert_ends(*self.samples(*self.generated(recording, "root")), ["spin"], "no-binary")

    def test_a_kernel_thread_has_no_user_state(self):
        recording = running_program(dump_event())
        map_kernel(recording)
        address, = in_kernel("read_file")
        recording.sample(2, address, kernel=True, chain=[Context.KERNEL, address])
        sample, = self.samples(*self.generated(recording))
        self.assertEqual((addresses(sample), sample["end"]), ([address], "recorded"))

    def test_another_architecture_opens_with_the_kernels_chains(self):
        recording = Recording(dump_event(register_mask=0xffffffff), arch="loongarch64")
        map_kernel(recording)
        chain = in_kernel("copy_bytes", "read_file")
        recording.sample(PID, chain[0], kernel=True, chain=[Context.KERNEL, *chain], registers={}, stack=bytes(16))
        sample, = self.samples(*self.generated(recording, "."), "--kallsyms", self.write("kallsyms", kallsyms()))
        self.assertEqual([frame["symbol"] for frame in physical_frames(sample)], ["copy_bytes", "read_file"])
        self.assertRegex(self.warnings, "unwind.*loongarch64|loongarch64.*unwind")
