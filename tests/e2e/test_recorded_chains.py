"""Chains that the kernel or the hardware supplied."""
from generated import PID, PROGRAM, Image, add_stack, in_kernel, kallsyms, map_kernel, running_program
from perf_writer import BIG_ENDIAN, CHAIN_FIELDS, Branch, Context, Event, Field, Recording
from scenes import PLAY, stack_of
from support import CommandTest, addresses, names, physical_frames

RECURSION = f"{PLAY} scene_recursion count_down count_down count_down"


class RecordedChainTest(CommandTest):
    def load(self, recording):
        map_kernel(recording)
        return self.samples(*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms()))

    def real_stacks(self, arch):
        samples = self.samples(*self.fixture("frame-pointer.data", arch))
        self.assertEqual({sample["end"] for sample in samples}, {"recorded"})
        return {stack_of(sample) for sample in samples}

    def test_x86_frame_pointers(self):
        # gcc gives the 64-bit leaf no frame, so the kernel misses its caller.
        self.assertIn(f"{RECURSION} spin", self.real_stacks("x86_64"))
        self.assertIn(f"{RECURSION} count_down spin", self.real_stacks("i386"))

    def test_aarch64_gets_a_leafs_caller_back_from_the_link_register(self):
        stacks = self.real_stacks("aarch64")
        self.assertIn(f"{RECURSION} count_down spin", stacks)
        self.assertIn(f"{PLAY} scene_library library_work library_spin", stacks)

    def test_ppc64le_drops_the_false_entry(self):
        stacks = self.real_stacks("ppc64le")
        self.assertEqual({stack for stack in stacks if stack.endswith(" library_spin")},
                         {f"{PLAY} scene_library library_work library_spin"})
        self.assertEqual({stack for stack in stacks if stack.endswith(" scene_plt")}, {f"{PLAY} scene_plt"})

    def test_s390x_chains_without_user_frames_still_show_the_sampled_address(self):
        samples = self.samples(*self.fixture("frame-pointer.data", "s390x"))
        self.assertEqual({len(physical_frames(sample)) for sample in samples}, {1})
        self.assertLessEqual({"spin", "library_spin", "blend_inner"}, {names(sample)[0] for sample in samples})

    def test_s390x_back_chains_from_newer_kernels(self):
        recording = running_program(order=BIG_ENDIAN)
        add_stack(recording, "spin", "library_visit", "main")
        self.assertEqual([names(sample) for sample in self.load(recording)], [["spin", "library_visit", "main"]])

    def test_aarch64_return_addresses_lose_their_signature(self):
        program, signature = Image("pie/scenes", 0xaaaa_0000_0000, "aarch64"), 0x5b << 48
        recording = Recording(arch="aarch64")
        program.map_into(recording)
        add_stack(recording, program.at("ping", 12), program.at("main", 8) | signature)
        self.assertEqual([names(sample) for sample in self.load(recording)], [["ping", "main"]])

    def test_an_empty_chain_has_the_sampled_address(self):
        recording = running_program()
        recording.sample(PID, PROGRAM.at("spin"), chain=[])
        self.assertEqual(addresses(self.load(recording)[0]), [PROGRAM.at("spin")])

    def test_the_first_user_frame_under_the_kernel_is_exact(self):
        leaf, caller = in_kernel("copy_bytes", "read_file")
        recording = running_program()
        add_stack(recording, PROGRAM.at("spin", 0), "main", kernel=[leaf, caller])
        self.assertEqual(addresses(self.load(recording)[0]),
                         [leaf, caller - 1, PROGRAM.at("spin", 0), PROGRAM.at("main") - 1])

    def test_an_lbr_call_stack_holds_call_sites(self):
        event = Event(fields=CHAIN_FIELDS | Field.BRANCH_STACK, branch_type=Branch.USER | Branch.CALL_STACK)
        calls = [(PROGRAM.at("ping"), PROGRAM.at("spin", 0)), (PROGRAM.at("main"), PROGRAM.at("ping", 0))]
        recording = running_program(event)
        add_stack(recording, "spin", branches=calls)
        add_stack(recording, "spin", kernel=in_kernel("read_file"), branches=calls)
        add_stack(recording, "spin", branches=[])
        samples = self.load(recording)
        self.assertEqual([names(sample) for sample in samples],
                         [["spin", "ping", "main"], ["read_file", "spin", "ping", "main"], ["spin"]])
        self.assertEqual(addresses(samples[0])[1:], [PROGRAM.at("ping"), PROGRAM.at("main")])

    def test_other_branch_stacks_are_history_not_callers(self):
        recording = running_program(Event(fields=CHAIN_FIELDS | Field.BRANCH_STACK, branch_type=Branch.ANY))
        add_stack(recording, "spin", "main", branches=[(PROGRAM.at("ping"), PROGRAM.at("pong"))])
        self.assertEqual([names(sample) for sample in self.load(recording)], [["spin", "main"]])

    def test_a_deferred_user_chain_serves_the_samples_that_wait_for_it(self):
        recording = running_program()
        for function, cookie in (("read_file", 5), ("copy_bytes", 5), ("enter_kernel", 6)):
            address, = in_kernel(function)
            recording.sample(PID, address, kernel=True, chain=[Context.KERNEL, address, Context.USER_DEFERRED, cookie])
            if function == "copy_bytes":
                recording.deferred_chain(PID, cookie, [PROGRAM.at("spin"), PROGRAM.at("main")])
        self.assertEqual([names(sample) for sample in self.load(recording)],
                         [["read_file", "spin", "main"], ["copy_bytes", "spin", "main"], ["enter_kernel"]])
