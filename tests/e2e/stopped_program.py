"""Programs that are compiled and run during a test, and take their own samples, so that no test depends on a clock."""
import re
import shutil
import struct
import subprocess

from compiled import CompilingTest
from elf_file import ElfFile
from generated import PID, X86_IP, X86_SP, dump_event
from perf_writer import Recording
from support import tool

X86_BP, DUMP_SIZE = 6, 8192

# `sample` writes its caller's registers and stack to descriptor 1, and the process's mappings to descriptor 2.
SAMPLER = f"""
        .text
        .globl  sample
        .type   sample, @function
sample:
.Lhere: .cfi_startproc
        mov     %rbp, record(%rip)
        mov     %rsp, record+8(%rip)
        lea     .Lhere(%rip), %rax
        mov     %rax, record+16(%rip)
        mov     $1, %eax
        mov     $1, %edi
        lea     record(%rip), %rsi
        mov     $24, %edx
        syscall
        mov     $1, %eax
        mov     %rsp, %rsi
        mov     ${DUMP_SIZE}, %edx
        syscall
        mov     $2, %eax
        lea     maps(%rip), %rdi
        xor     %esi, %esi
        syscall
        mov     %eax, %edi
        xor     %eax, %eax
        lea     record(%rip), %rsi
        mov     $16384, %edx
        syscall
        mov     %eax, %edx
        mov     $1, %eax
        mov     $2, %edi
        syscall
        ret
        .cfi_endproc
        .size   sample, . - sample
        .data
maps:   .string "/proc/self/maps"
record: .zero   16384
        .section .note.GNU-stack, "", @progbits
"""

PRELUDE = """
#define APART __attribute__((noinline))
void sample(void);
static volatile long sink;
"""


class StoppedProgramTest(CompilingTest):
    def compile(self, text, *options, output="prog", compiler="gcc"):
        if not shutil.which(compiler):
            self.skipTest(f"needs {compiler}")
        sampler = [] if "-shared" in options else [self.write("sample.s", SAMPLER)]
        tool(compiler, "-O2", "-g", "-fpic", "-o", self.scratch / output, self.write(f"{output}.c", PRELUDE + text),
             *sampler, f"-L{self.scratch}", f"-Wl,-rpath,{self.scratch},--no-as-needed", *options, cwd=self.scratch)
        return ElfFile(self.scratch / output)

    def stops(self, *events):
        """Runs `prog`. Returns a recording with its mappings, and the registers and the stack of each stop."""
        padding = {"PADDING": "x" * DUMP_SIZE}  # so that the stack reaches as far as a dump
        run = subprocess.run([self.scratch / "prog"], env=padding, capture_output=True, check=True)
        recording = Recording(dump_event(dump_size=DUMP_SIZE), *events)
        recording.comm(PID, "prog", is_exec=True)
        for line in sorted(set(re.findall(r"(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(/.*)", run.stderr.decode()))):
            start, end, offset = (int(word, 16) for word in line[:3])
            recording.mmap2(PID, start, end - start, offset, line[3])
        return recording, [(dict(zip((X86_BP, X86_SP, X86_IP), words)), stack)
                           for *words, stack in struct.iter_unpack(f"3Q{DUMP_SIZE}s", run.stdout)]

    def sampled(self):
        """The arguments that open a recording with a sample for each stop."""
        recording, stops = self.stops()
        for registers, stack in stops:
            recording.sample(PID, registers[X86_IP], registers=registers, stack=stack)
        return self.generated(recording, "/")

    def paths(self, *arguments):
        """For each sample, its frames between main and `sample`, with the marks of the browser."""
        def marked(frame):
            return ">" * frame.get("tail_call", False) + "~" * frame["inlined"] + (frame["symbol"] or "?")

        stacks = [[marked(frame) for frame in sample["frames"]] for sample in self.samples(*arguments)]
        return [" ".join(reversed(stack[1:stack.index("main") if "main" in stack else None])) for stack in stacks]
