"""Chains that the kernel or the hardware supplied."""
from generated import (KERNEL_TEXT, PID, PROGRAM, Image, add_stack, in_kernel, kallsyms, locate, map_kernel,
                       return_into_start, running_program)
from perf_writer import (BASIC_FIELDS, BIG_ENDIAN, CHAIN_FIELDS, LITTLE_ENDIAN, Branch, Context, Event, Field, Kind,
                         Recording)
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

    def test_a_precise_lbr_sample_ignores_where_the_interrupt_came(self):
        event = Event(fields=CHAIN_FIELDS | Field.BRANCH_STACK, branch_type=Branch.USER | Branch.CALL_STACK)
        recording = running_program(event)
        recording.sample(PID, PROGRAM.at("ping"), branches=[(PROGRAM.at("main"), PROGRAM.at("ping", 0))],
                         chain=[Context.KERNEL, *in_kernel("read_file"), Context.USER, PROGRAM.at("spin")])
        self.assertEqual([names(sample) for sample in self.load(recording)], [["ping", "main"]])

    def test_a_precise_sample_leaves_out_what_was_called_before_the_interrupt_came(self):
        recording = running_program()
        for later in (["main"], ["spin", "main"], ["spin"]):  # the last is a leaf that hides its caller
            user = [*map(PROGRAM.at, later), return_into_start()]
            recording.sample(PID, PROGRAM.at("main", 0),
                             chain=[Context.KERNEL, *in_kernel("read_file"), Context.USER, *user])
        self.assertEqual([addresses(sample) for sample in self.load(recording)],
                         3 * [[PROGRAM.at("main", 0), return_into_start() - 1]])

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

    def test_real_deferred_chains(self):
        samples = self.samples(*self.fixture("deferred.data"))
        entered = [sample for sample in samples if sample["frames"][0]["dso"] == "[kernel.kallsyms]"]
        for sample in entered:
            sample["frames"] = [frame for frame in sample["frames"] if frame["dso"] != "[kernel.kallsyms]"]
        self.assertIn(f"{PLAY} system_call", set(map(stack_of, entered)))
        self.assertIn(f"{RECURSION} spin", set(map(stack_of, samples)))
        self.assertGreater(sum(stack_of(sample).startswith(PLAY) for sample in samples), 0.95 * len(samples))

    def test_a_guests_sample_borrows_nothing_from_the_host(self):
        guest_kernel, guest_user = 4, 5
        recording = running_program(Event(fields=Field.IP | Field.TID))
        for mode, address in ((guest_kernel, *in_kernel("read_file")), (guest_user, PROGRAM.at("spin"))):
            recording.add(Kind.SAMPLE, recording.pack("Qii", address, PID, PID), mode)
        self.assertEqual([[(frame["dso"], frame["symbol"]) for frame in sample["frames"]]
                          for sample in self.load(recording)], [[("[guest.kernel]", None)], [("[guest.user]", None)]])
        self.assertRegex(self.succeed("script", *self.generated(recording)),
                         rf" \[guest.user\]\+{PROGRAM.at('spin'):#x} \(\[guest.user\]\)\n")


class OffCpuTest(CommandTest):
    THREAD, SUMMARY_TIME = PID + 1, 0xffff_ffff_0000_0000

    def assert_in_thread(self, recording, count):
        samples = self.samples(*self.generated(recording))
        self.assertEqual([(sample["pid"], sample["tid"], names(sample)) for sample in samples],
                         count * [(PID, self.THREAD, ["spin"])])

    def test_single_waits_and_summaries_have_their_ids_in_opposite_orders(self):
        for order in (LITTLE_ENDIAN, BIG_ENDIAN):
            with self.subTest(order):
                recording = running_program(Event("offcpu-time", BASIC_FIELDS | Field.RAW), order=order)
                for time, task in ((None, PID << 32 | self.THREAD), (self.SUMMARY_TIME, self.THREAD << 32 | PID)):
                    raw = recording.words(task, 1000, 2, Context.USER, locate(recording, "spin"), 0)
                    recording.sample(0, 0, time=time, raw=raw)
                self.assert_in_thread(recording, 2)

    def test_older_summaries_have_their_ids_swapped_on_big_endian_machines(self):
        for order, (first, second) in ((LITTLE_ENDIAN, (PID, self.THREAD)), (BIG_ENDIAN, (self.THREAD, PID))):
            with self.subTest(order):
                recording = running_program(Event("offcpu-time"), order=order)
                add_stack(recording, "spin", pid=first, tid=second, time=self.SUMMARY_TIME)
                self.assert_in_thread(recording, 1)


class InterruptTest(CommandTest):
    def callers(self, arch, *entry_code):
        """The names under an interrupt's handler, whose chain goes through the entry code to a function's start."""
        functions = ["_text", "neighbour", "interrupted", "handler", *entry_code, "_etext"]
        start = {name: KERNEL_TEXT + 0x100 * index for index, name in enumerate(functions)}
        recording = Recording(arch=arch, order=BIG_ENDIAN if arch == "s390x" else LITTLE_ENDIAN)
        map_kernel(recording, size=start["_etext"])
        # The call in common_interrupt returns to a label.
        returns = [start[name] + (0 if name == "ret_from_intr" else 0x20) for name in entry_code[-1:]]
        add_stack(recording, kernel=[start["handler"] + 4, *returns, start["interrupted"], start["interrupted"]])
        symbols = self.write("kallsyms", "".join(f"{address:x} T {name}\n" for name, address in start.items()))
        sample, = self.samples(*self.generated(recording, "."), "--kallsyms", symbols)
        return names(sample)[2:]

    def test_the_entry_after_the_entry_code_is_no_return_address(self):
        for arch, *entry_code in (("s390x", "ext_int_handler"), ("s390x", "io_int_handler"),
                                  ("s390x", "pgm_check_handler"), ("aarch64", "el1h_64_irq"), ("aarch64", "el1_irq"),
                                  ("aarch64", "el1_da"), ("x86_64", "asm_sysvec_apic_timer_interrupt"),
                                  ("x86_64", "asm_exc_page_fault"), ("x86_64", "apic_timer_interrupt"),
                                  ("x86_64", "common_interrupt", "ret_from_intr")):
            with self.subTest(entry_code):
                self.assertEqual(self.callers(arch, *entry_code), ["interrupted", "neighbour"])

    def test_after_other_code_it_is_that_of_a_call_that_never_returns(self):
        for arch, function in (("s390x", "do_ext_irq"), ("aarch64", "el1h_64_irq_handler"),
                               ("x86_64", "common_interrupt"), ("x86_64", "asm_call_irq_on_stack")):
            with self.subTest(function):
                self.assertEqual(self.callers(arch, function), ["neighbour", "neighbour"])

    def test_ppc64le_drops_the_false_entry_after_each_marker(self):
        program = Image("pie/scenes", 0x1_0000_0000, "ppc64le")
        recording = Recording(arch="ppc64le")
        program.map_into(recording)
        # A signal came in the middle of a function that has saved its return address.
        function = program.elf.function("scene_recursion")
        inside = program.at("scene_recursion", function.size // 2 & ~3)
        recording.sample(PID, program.at("spin", 0), chain=[Context.USER, program.at("spin", 0), Context.USER, inside,
                                                            inside - 4, program.at("main", 16)])
        sample, = self.samples(*self.generated(recording), "--no-inline")
        self.assertEqual(names(sample), ["spin", "scene_recursion", "main"])
