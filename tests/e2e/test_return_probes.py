"""Stacks in which a return probe has put its trampoline in place of a return address."""
import dataclasses
import struct

from generated import PID, X86_64_REGISTERS, X86_IP, X86_SP
from perf_writer import DUMP_FIELDS, Field
from stopped_program import StoppedProgramTest
from tracepoints import Tracepoint

TRAMPOLINE = 0x7fff_ffff_e000
PROGRAM = """
APART void handle(void) { sample(); sink++; }
APART void first(void) { handle(); sink++; }
APART void second(void) { handle(); sink--; }
void (*volatile hook)(void) = handle;
APART void by_pointer(void) { hook(); sink += 2; }
int main(void) { first(); second(); by_pointer(); handle(); return 0; }
"""
TRUE_PATHS = ["first handle", "second handle", "by_pointer handle", "handle"]
PROBE = Tracepoint("probe_prog:handle__return", {"unsigned long __probe_func": "Q",
                                                 "unsigned long __probe_ret_ip": "Q"})


def probe_event(has_registers):
    if has_registers:
        return dataclasses.replace(PROBE.event(9, fields=DUMP_FIELDS | Field.RAW), register_mask=X86_64_REGISTERS)
    return PROBE.event(9)


class ReturnProbeTest(StoppedProgramTest):
    def probed(self, event=None, in_probe_at=None):
        """Each stop is sampled as under a probe on `handle`, whose frame is one word. Then that returns."""
        elf = self.compile(PROGRAM, "-fcf-protection=none", "-fomit-frame-pointer")
        recording, stops = self.stops(*[event] if event else [])
        recording.mmap2(PID, TRAMPOLINE, 0x1000, 0, "[uprobes]")
        for registers, stack in stops:
            function = registers[X86_IP] - elf.function("sample").address + elf.function("handle").address
            caller, = struct.unpack_from("Q", stack, 16)
            after = {X86_SP: registers[X86_SP] + 24, X86_IP: caller}
            stack = stack[:16] + recording.words(TRAMPOLINE) + stack[24:]
            if in_probe_at is not None:
                skipped = 8 if in_probe_at else 24
                registers = {X86_SP: registers[X86_SP] + skipped, X86_IP: TRAMPOLINE + in_probe_at}
                stack = stack[skipped:]
            recording.sample(PID, registers[X86_IP], registers=registers, stack=stack)
            if event:
                recording.sample(PID, caller, event=event, registers=after,
                                 raw={"__probe_func": function, "__probe_ret_ip": caller})
        return ["--event", "cpu-clock", *self.generated(recording, "/")]

    def test_the_probes_samples_tell_each_caller(self):
        for has_registers in True, False:
            with self.subTest(has_registers=has_registers):
                arguments = self.probed(probe_event(has_registers))
                self.assertEqual(self.paths(*arguments), TRUE_PATHS)
                self.assertEqual({sample["end"] for sample in self.samples(*arguments)}, {"complete"})

    def test_samples_in_the_displaced_instruction_and_in_the_trampoline(self):
        self.assertEqual(self.paths(*self.probed(probe_event(True), 0x84)), TRUE_PATHS)
        self.assertEqual(self.paths(*self.probed(probe_event(True), 0)), ["first", "second", "by_pointer", ""])

    def test_another_tools_probe_hides_only_calls_through_a_pointer(self):
        arguments = self.probed()
        self.assertEqual(self.paths(*arguments), ["first handle", "second handle", "? handle", "handle"])
        advice = self.succeed("doctor", *arguments)
        self.assertRegex(advice, "25.0%  a probe hides callers")
        self.assertNotIn("mremap", advice)
