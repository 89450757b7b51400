"""Past a limit of docs/reference/limits.md comes a refusal or a marked cut, in little memory and little CPU time."""
import functools
import os
import platform
import resource
import shutil
import struct
import subprocess
import unittest
import zlib

from elf_file import ElfFile
from generated import (KERNEL_TEXT, PID, PROGRAM, Image, add_dump, add_stack, dump_event, kallsyms, map_kernel,
                       running_program)
from perf_writer import KERNEL_PID, Event, Kind, Recording
from support import COMMAND, HANG_SECONDS, CommandTest, Result, binary, symfs, tool

STACK_DEPTH, INLINE_DEPTH, NAME_LENGTH, EVENTS, MAPPINGS, SOURCE_SIZE = 8192, 256, 16384, 4096, 4_000_000, 64 << 20
MEMORY, CPU_SECONDS, SMALL_STACK = 1 << 30, 30, 512 << 10
CODE = 0x7e00_0000_0000
ARCHIVE_MAGIC = b"\x89CGB\r\n\x1a\n"
ARCHIVE_HEADER_SIZE = 24
needs_compiler = unittest.skipUnless(platform.machine() == "x86_64" and shutil.which("gcc"), "needs gcc for x86-64")


def confine(memory):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_STACK, (SMALL_STACK, SMALL_STACK))


@functools.lru_cache
def can_be_confined():
    """Sanitizers and emulators reserve more address space than the tests allow."""
    run = subprocess.run([*COMMAND, "--version"], capture_output=True, preexec_fn=lambda: confine(MEMORY))
    return run.returncode == 0


def zstd_of_zeros(blocks):
    """Each block of four bytes stands for 128 KiB."""
    run = 128 << 10 << 3 | 2
    return b"\x28\xb5\x2f\xfd\x00\x50" + (run.to_bytes(3, "little") + b"\0") * blocks + b"\1\0\0"


class ConfinedTest(CommandTest):
    memory = MEMORY

    def attempt(self, *arguments, stdin=b""):
        limit = can_be_confined() and self.memory
        run = subprocess.run([*COMMAND, *map(str, arguments), "-j2"], input=stdin, capture_output=True,
                             cwd=self.scratch, env=self.environment, timeout=HANG_SECONDS,
                             preexec_fn=lambda: confine(limit))
        return Result(run.returncode, run.stdout.decode(errors="replace"), run.stderr.decode(errors="replace"))

    def assert_refused(self, data, cause):
        result = self.attempt("report", self.write("input", data))
        self.assertEqual(result.status, 1, result.stderr)
        self.assertRegex(result.stderr, cause)

    def with_generated_code(self, symbols):
        """A recording with a sample in each of the symbols."""
        self.write(f"root/tmp/perf-{PID}.map", "".join(f"{CODE + i:x} 1 {name}\n" for i, name in enumerate(symbols)))
        recording = running_program()
        recording.mmap2(PID, CODE, 1 << 30, 0, "//anon")
        for index in range(len(symbols)):
            add_stack(recording, CODE + index)
        return self.generated(recording, "root")


class LimitsTest(ConfinedTest):
    def test_stack_depth(self):
        recording = running_program()
        main = PROGRAM.at("main")
        recording.sample(PID, main, chain=[main] * 5000 + [-640 % 2**64, 7])
        recording.deferred_chain(PID, 7, [main] * 5000)
        arguments = [*self.generated(recording), "--no-inline"]
        sample, = self.samples(*arguments)
        self.assertEqual((len(sample["frames"]), sample["end"]), (STACK_DEPTH, "max-stack"))
        self.assertIn("[max-stack]", self.succeed("report", "--tree", "--order", "caller", *arguments))
        self.assertIn("deeper than the limit", self.succeed("doctor", *arguments))
        exports = [["export", "--format", name] for name in ("folded", "pprof", "speedscope", "svg")]
        for words in (["report"], ["report", "-g", "flat"], *exports):
            self.succeed(*words, *arguments)

    @needs_compiler
    def test_inline_depth(self):
        depth = INLINE_DEPTH + 10
        source = 'static inline __attribute__((always_inline)) void f0(void) { __asm__(".fill 64, 1, 0x90"); }\n'
        source += "".join(f"static inline __attribute__((always_inline)) void f{n + 1}(void) {{ f{n}(); }}\n"
                          for n in range(depth))
        self.write("deep.c", source + f"void host(void) {{ f{depth}(); }}\n")
        tool("gcc", "-O1", "-g", "-shared", "-nostdlib", "-o", self.scratch / "deep.so", self.scratch / "deep.c")
        image, recording = Image(self.scratch / "deep.so", CODE, path="/deep.so"), Recording()
        image.map_into(recording)
        add_stack(recording, image.at("host", 32))
        stack, = self.stacks(*self.generated(recording, self.scratch))
        self.assertEqual((len(stack), stack[0], stack[-1]), (INLINE_DEPTH, "f0", "host"))
        self.assertIn("deeper than the limit", self.warnings)

    def test_the_length_of_symbols(self):
        fits, too_long = "f" * NAME_LENGTH, "g" * 10**6
        self.assertEqual(self.stacks(*self.with_generated_code([fits, too_long])),
                         [[fits], [too_long[:NAME_LENGTH - 3] + "..."]])

    def test_the_length_of_names_in_a_recording(self):
        name = "n" * 40_000
        recording = Recording(Event(name))
        recording.comm(PID, name)
        recording.mmap2(PID, CODE, 0x1000, 0, name)
        add_stack(recording, CODE)
        sample, = self.samples(*self.generated(recording))
        for text in (sample["comm"], sample["event"], sample["frames"][0]["dso"]):
            self.assertEqual(text, name[:NAME_LENGTH - 3] + "...")

    def test_events(self):
        recording = Recording()
        head = recording.words(recording.MAGIC, recording.PIPE_HEADER_SIZE)
        event = recording.encode(Kind.ATTR, recording.attr(Event()))
        self.succeed("report", self.write("most", head + event * EVENTS))
        self.assert_refused(head + event * (EVENTS + 1), f"limit of {EVENTS} events")

    def test_mappings(self):
        recording = Recording()
        packer = zlib.compressobj(1, wbits=31)
        data = packer.compress(recording.as_pipe())
        records = recording.encode(Kind.COMM, bytes(8)) * (MAPPINGS // 40 + 1)
        data += b"".join(packer.compress(records) for _ in range(40)) + packer.flush()
        self.assert_refused(data, f"limit of {MAPPINGS} mappings")

    def test_an_archive_that_unpacks_to_too_much(self):
        packed = zstd_of_zeros(1 << 16)
        head = ARCHIVE_MAGIC + struct.pack("<II", 1, zlib.crc32(packed))
        self.assert_refused(head + struct.pack("<Q", 8 << 30) + packed, "limit")
        self.assert_refused(head + struct.pack("<Q", 100) + packed, "damaged")

    def test_a_compressed_file_of_zeros(self):
        self.assert_refused(zstd_of_zeros(1 << 20), "not a perf")

    def test_endless_input_that_is_no_recording(self):
        self.assertRegex(self.attempt("report", "/dev/zero").stderr, "not a perf")

    def test_a_debug_section_that_claims_a_huge_size(self):
        program = self.write("root/opt/fixture/pie/scenes", b"")
        tool("objcopy", "--compress-debug-sections=zlib", binary("pie/scenes"), program)
        elf, compressed = ElfFile(program), 0x800
        recording = running_program()
        add_stack(recording, "spin")
        for size in (2**31, 2**40, 2**64 - 1):
            data = bytearray(elf.data)
            for section in (section for section in elf.sections if section.flags & compressed):
                struct.pack_into("<Q", data, section.offset + 8, size)
            program.write_bytes(data)
            self.assertEqual(self.stacks(*self.generated(recording, "root")), [["spin"]])
            self.assertIn("too big", self.warnings)

    def test_a_huge_symbol_list(self):
        arguments = self.with_generated_code(["name"])
        os.truncate(self.scratch / f"root/tmp/perf-{PID}.map", 2 << 30)
        self.assertEqual(self.stacks(*arguments), [[None]])
        self.assertIn("limit", self.warnings)

    def test_a_huge_source_file_is_left_out_of_an_archive(self):
        self.install("root/opt/fixture/pie/scenes", binary("pie/scenes"))
        os.truncate(self.write("root/src/fixture/scenes.c", "a huge source"), 100 * SOURCE_SIZE)
        self.write("root/src/fixture/library.c", "a small source")
        self.install("root/opt/fixture/pie/libscenes.so", binary("pie/libscenes.so"))
        self.succeed("archive", "-o", "out", self.recorded(), "--symfs", "root")
        tool("zstd", "-qd", self.write("payload.zst", (self.scratch / "out").read_bytes()[ARCHIVE_HEADER_SIZE:]))
        payload = (self.scratch / "payload").read_bytes()
        self.assertIn(b"a small source", payload)
        self.assertNotIn(b"a huge source", payload)
        self.assertEqual(self.samples("out"), self.samples(self.recorded(), "--symfs", "root"))

    def test_pattern_work(self):
        result = self.attempt("report", "--symbol", r"^(a+)+\d", *self.with_generated_code(["a" * 60 + "-1"]))
        self.assertEqual(result.status, 2)
        self.assertIn("more work than the limit", result.stderr)

    def test_demangling_work(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        doubling = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
        self.assertEqual(self.stacks(*self.with_generated_code(["_Z1fv", doubling, "_Z1gv"])),
                         [["f()"], [doubling], ["g()"]])
        self.assertIn("stay mangled", self.warnings)

    def test_a_long_name_is_demangled(self):
        self.assertEqual(self.stacks(*self.with_generated_code([f"_Z2000{'f' * 2000}v"])), [["f" * 2000 + "()"]])

    def test_running_out_of_memory(self):
        if not can_be_confined():
            self.skipTest("the address space cannot be limited")
        arguments = self.with_generated_code(["name"])
        os.truncate(self.scratch / f"root/tmp/perf-{PID}.map", MEMORY)
        self.memory = MEMORY // 4
        self.assertEqual(self.attempt("report", *arguments), (1, "", "cgbrowse: out of memory\n"))


class FalseSizesTest(ConfinedTest):
    def test_no_size_in_a_recording_claims_memory(self):
        recording = running_program(dump_event())
        recording.build_id("/opt/other", b"12345678")
        add_dump(recording, PROGRAM.at("spin", 0), [1, 2])
        recording.auxtrace(b"trace")
        recording.tracing_data(b"formats")
        recording.deferred_chain(PID, 1, [2])
        intact = recording.as_file()
        for at in range(8, len(intact), 4):
            if 0 < int.from_bytes(intact[at:at + 4], "little") < len(intact):
                with self.subTest(at=at):
                    data = intact[:at] + b"\xf0\xff\xff\xff" + intact[at + 4:]
                    result = self.attempt("report", self.write("input", data), "--symfs", symfs())
                    self.assertIn(result.status, (0, 1))
                    self.assertNotIn("memory", result.stderr)


class ManyThingsTest(ConfinedTest):
    """Work that grew with the square of these counts would run past the CPU limit."""

    def test_mappings_that_split_each_other_and_forks(self):
        recording = running_program()
        for index in range(20_000):
            recording.mmap(PID, CODE + index * 16, (1 << 30) - index * 32, 0, "/nested")
            recording.fork(PID + 1 + index, PID)
        add_stack(recording, "spin", pid=PID + 20_000)
        self.assertEqual(self.stacks(*self.generated(recording)), [["spin"]])

    def test_kernel_modules(self):
        count, recording = 20_000, Recording()
        map_kernel(recording)
        modules = [KERNEL_TEXT + (1 << 24) + index * 0x100 for index in range(count)]
        for index, start in enumerate(modules):
            recording.mmap(KERNEL_PID, start, 0x100, 0, f"[m{index}]")
            add_stack(recording, kernel=[start + 1])
        listing = "".join(f"{start + part * 8:x} t f{part}\t[m{index}]\n"
                          for index, start in enumerate(modules) for part in range(24))
        arguments = [*self.generated(recording), "--kallsyms", self.write("kallsyms", kallsyms() + listing)]
        self.assertEqual(self.folded(*arguments, "--weight", "samples"), {f":{PID};f0": count})

    def test_missing_binaries_give_a_few_warnings(self):
        recording = Recording()
        for index in range(3000):
            recording.mmap(PID, CODE + index, 1, 0, f"/missing/{index}")
            add_stack(recording, CODE + index)
        self.succeed("report", *self.generated(recording))
        self.assertLess(len(self.warnings.splitlines()), 20)
        self.assertIn("/missing/2999", self.succeed("doctor", *self.generated(recording)))

    def test_brackets_nested_as_deep_as_a_name_is_long(self):
        recording = Recording()
        map_kernel(recording, size=0x1000)
        symbols = [piece * (NAME_LENGTH // len(piece)) for piece in ("<", "(", "a::", "a<b(", "operator<", "<a>::")]
        symbols += ["_Z1f" + "P" * 1000 + "i", "_Z1f" + "P" * 16000 + "i", "_R" + "Nv" * 8000]
        for index in range(len(symbols)):
            add_stack(recording, kernel=[KERNEL_TEXT + index])
        listing = self.write("kallsyms", "".join(f"{KERNEL_TEXT + i:x} T {name}\n" for i, name in enumerate(symbols)))
        self.succeed("report", "--tree", *self.generated(recording), "--kallsyms", listing)
