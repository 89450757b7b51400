"""Stacks end for their true reason: at another stack, at a word that is no address, or at musl's start."""
from generated import PID, X86_IP
from stopped_program import StoppedProgramTest
from support import FIXTURES, CommandTest, names, tool

ON_OTHER_STACK = r"""
__asm__(".text; .type run_on, @function; run_on: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register %rbp; mov %rsi, %rsp; call *%rdi\n"
        "leave; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc; .size run_on, . - run_on");
void run_on(void (*)(void), char *top);
static void work(void) { sample(); sink++; }
static char other[40000] __attribute__((aligned(16)));
APART void big_frame(void) { volatile char room[100000]; room[0] = 0; sample(); sink += room[0]; }
int main(void) { run_on(work, other + 16000); big_frame(); return 0; }
"""
IN_MUSL = """
#include <pthread.h>
#include <stdlib.h>
static int compare(const void *a, const void *b) { sample(); return a < b; }
static void *worker(void *result) { sample(); sink++; return result; }
int main(void) {
    static char stack[100000];
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, 80000);
    pthread_create(&thread, &attributes, worker, 0);
    pthread_join(thread, 0);
    sample();
    qsort((char[]){1, 2}, 2, 1, compare);
    return 0;
}
"""


class StackEndTest(StoppedProgramTest):
    def test_another_stack_is_no_small_dump(self):
        self.compile(ON_OTHER_STACK)
        self.assertEqual([(names(sample)[-1], sample["end"]) for sample in self.samples(*self.sampled())],
                         [("run_on", "stack-switch"), ("big_frame", "dump-exhausted")])

    def test_a_word_that_cannot_be_code_is_no_caller(self):
        self.compile("int main(void) { sample(); return 0; }", "-fpie", "-pie")
        recording, ((registers, stack),) = self.stops()
        for word in 4, 0x1234_5678, registers[7] + 64, 2**63 + 2, 0x6000_0000_0000:
            recording.sample(PID, registers[X86_IP], registers=registers, stack=recording.words(word) + stack[8:])
        self.assertEqual([(len(sample["frames"]), sample["end"])
                          for sample in self.samples(*self.generated(recording, "/"))],
                         [(1, "bad-frame")] * 4 + [(2, "no-mapping")])

    def test_musls_starts_are_complete_and_its_other_callers_are_not(self):
        for options, is_stripped in ([], False), (["-static"], False), (["-static"], True):
            with self.subTest(options=options, is_stripped=is_stripped):
                elf = self.compile(IN_MUSL, *options, compiler="musl-gcc")
                if is_stripped:
                    tool("strip", elf.path)
                in_thread, in_main, in_qsort, *_ = self.samples(*self.sampled())
                self.assertEqual((in_thread["end"], in_main["end"]), ("complete", "complete"))
                self.assertEqual(in_qsort["end"] == "complete", "main" in names(in_qsort))


class HotSpotTest(CommandTest):
    def test_java_on_s390x_reaches_the_jvm_that_called_it(self):
        samples = self.samples(self.recorded("orders.data", "java/s390x"), "--symfs", FIXTURES / "java/s390x/symfs")
        in_java = [sample for sample in samples if sample["frames"][0]["dso"] == "//anon"]
        self.assertGreater(len(in_java), 50)
        for sample in in_java:
            self.assertEqual((names(sample)[-2], sample["end"]), ("StubRoutines (1)", "no-binary"))
            self.assertRegex(sample["frames"][-1]["dso"], "libjvm.so$")
        hot = {tuple(names(sample)[1:-2]) for sample in in_java if "Orders.price" in names(sample)[0]}
        self.assertIn(("long Orders.invoice(int)", "Interpreter", "Interpreter"), hot)
        self.assertLessEqual({len(callers) for callers in hot}, {3})
