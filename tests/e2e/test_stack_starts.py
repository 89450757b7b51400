"""Threads and fibers whose first frames CFI does not mark, with samples at the places of fixtures/src/threads.S."""
from elf_file import ElfFile
from generated import PID, in_kernel
from perf_writer import BIG_ENDIAN, DUMP_FIELDS, LITTLE_ENDIAN, Context, Event, Recording
from support import CommandTest, addresses, binary, names

STACK = 0x7ffd_0000_0000


class StartCases:
    """The registers go by perf's numbers. Without a link register, the stack holds the return address."""
    arch = pc = sp = link = result = None
    order = LITTLE_ENDIAN

    def mark(self, name):
        elf = ElfFile(binary("threads/threads", self.arch))
        return elf.unpack("Q", "I", elf.data.index(name.encode() + b"\0") + len(name) + 1)[0]

    def unwind(self, place, caller, result=1, program="threads", is_in_kernel=False):
        mask = sum(1 << bit for bit in (self.pc, self.sp, self.link, self.result) if bit is not None)
        event = Event(fields=DUMP_FIELDS, register_mask=mask, dump_size=512)
        recording = Recording(event, order=self.order, arch=self.arch)
        code = ElfFile(binary(f"threads/{program}", self.arch)).code
        recording.mmap2(PID, code.address, code.size, code.offset, f"/opt/fixture/threads/{program}")
        caller = self.mark(caller) if isinstance(caller, str) else caller
        kernel = in_kernel("read_file") if is_in_kernel else []
        recording.sample(PID, [*kernel, self.mark(place)][0], kernel=is_in_kernel,
                         chain=[Context.KERNEL, *kernel] if kernel else [],
                         registers={self.pc: self.mark(place), self.sp: STACK, self.link: caller, self.result: result},
                         stack=recording.words(1 if self.link else caller, *[1] * 40))
        sample, = self.samples(*self.generated(recording))
        del sample["frames"][:len(kernel)]
        return sample

    def assert_ends(self, sample, stack, end):
        self.assertEqual((names(sample), sample["end"]), (stack, end))

    def test_only_the_parent_has_callers_in_clone(self):
        self.assert_ends(self.unwind("after_clone", "after_call_of_clone", 77), ["__clone", "_start"], "complete")
        self.assert_ends(self.unwind("after_clone", "after_call_of_clone", 0), ["__clone"], "complete")

    def test_a_new_thread_in_a_clone_without_a_name(self):
        sample = self.unwind("after_clone", "after_call_of_clone", 0, "stripped")
        self.assertEqual((addresses(sample), sample["end"]), ([self.mark("after_clone")], "complete"))

    def test_a_thread_starts_in_a_clone_without_cfi(self):
        self.assert_ends(self.unwind("in_work", "after_call_in_clone"), ["work", "clone3"], "complete")

    def test_a_thread_that_exits_is_not_in_the_next_function(self):
        self.assert_ends(self.unwind("after_exit", "after_call_of_clone", is_in_kernel=True), ["thread_start"],
                         "complete")
        self.assert_ends(self.unwind("after_exit", "after_call_of_clone"), ["neighbour", "_start"], "complete")

    def test_a_fiber_is_complete(self):
        self.assert_ends(self.unwind("in_work", "fiber_finish"), ["work", "make_fcontext"], "complete")
        sample = self.unwind("in_work", "fiber_finish", program="stripped")
        self.assertEqual((len(sample["frames"]), sample["end"]), (2, "complete"))

    def test_the_mark_that_ends_a_coroutine_is_no_frame(self):
        self.assert_ends(self.unwind("in_work", 0xdead_dead_dead_dead), ["work"], "complete")

    def test_a_stray_address_in_compiled_code_is_no_start(self):
        self.assert_ends(self.unwind("in_work", "after_return"), ["work"], "bad-frame")


class X8664Test(StartCases, CommandTest):
    arch, pc, sp, result = "x86_64", 8, 7, 0


class S390xTest(StartCases, CommandTest):
    arch, pc, sp, link, result = "s390x", 33, 15, 14, 2
    order = BIG_ENDIAN


class Aarch64Test(StartCases, CommandTest):
    arch, pc, sp, link, result = "aarch64", 32, 31, 30, 0


class Ppc64leTest(StartCases, CommandTest):
    arch, pc, sp, link, result = "ppc64le", 32, 1, 36, 3
