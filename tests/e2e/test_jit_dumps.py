"""Generated code, named and unwound by a jit-PID.dump."""
import os
import shutil
import time
import unittest

from generated import (PID, PROGRAM, S390X_PC, S390X_REGISTERS, S390X_RETURN_ADDRESS, S390X_SP, add_dump, add_stack,
                       dump_event, return_into_start, running_program)
from jit_dump import CLOSE, JitDump
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Event, FileKey, Kind, Recording
from support import CommandTest, names, symfs

CODE, MARKER = 0x7e00_0000_0000, 0x7d00_0000_0000
SECOND, MONOTONIC = 10**9, 1


def announce(recording, pid=PID, path=f"/run/app/jit-{PID}.dump", **options):
    recording.mmap2(pid, MARKER, 0x1000, 0, path, **options)


def jit_recording(event=None, order=LITTLE_ENDIAN, **options):
    """Everything is mapped just after second 1."""
    recording = running_program(event or Event(clock=MONOTONIC), order=order)
    announce(recording, **options)
    recording.mmap2(PID, CODE, 0x100_0000, CODE, "//anon")
    return recording


class DumpTest(CommandTest):
    def opened(self, recording, dump, *places):
        """`places` holds (second, offset in the generated code) for further samples."""
        for second, offset in places:
            add_stack(recording, CODE + offset, time=second * SECOND)
        self.write(f"jit-{dump.pid}.dump", bytes(dump.data))
        return self.generated(recording)

    def leaves(self, *arguments):
        return [stack[0] for stack in self.stacks(*self.opened(*arguments))]


def reusing_dump(order=LITTLE_ENDIAN):
    dump = JitDump(PID, order)
    dump.load(2 * SECOND, CODE + 0x20, "old")
    dump.load(2 * SECOND, CODE + 0x100, "alone")
    dump.load(2 * SECOND, CODE + 0x200, "twice")
    dump.add(77, 3 * SECOND, b"of a kind to come")
    dump.load(4 * SECOND, CODE, "new")
    dump.load(4 * SECOND, CODE + 0x200, "twice")
    dump.add(CLOSE, 5 * SECOND)
    return dump


class NamesTest(DumpTest):
    def test_a_reused_address_has_the_name_of_its_time(self):
        for order in LITTLE_ENDIAN, BIG_ENDIAN:
            with self.subTest(order):
                samples = self.samples(*self.opened(jit_recording(order=order), reusing_dump(order),
                                                    (3, 0x24), (4, 0x24), (6, 0x104)))
                self.assertEqual([(frame["symbol"], frame["offset"], int(frame["address"], 16) - CODE)
                                  for frame, in (sample["frames"] for sample in samples)],
                                 [("old", 4, 0x24), ("new", 0x24, 0x24), ("alone", 4, 0x104)])
                self.assertEqual(self.warnings, "")

    def test_code_has_no_name_before_its_load_unless_a_jvm_reported_it(self):
        for name, early in ("plain", None), ("LMain;run()V", "LMain;run()V"):
            dump = JitDump(PID)
            dump.load(2 * SECOND, CODE + 0x100, "first")
            dump.load(4 * SECOND, CODE, name)
            self.assertEqual(self.leaves(jit_recording(), dump, (3, 0), (5, 0)), [early, name])

    def test_moved_code_takes_its_name_along(self):
        dump = JitDump(PID)
        dump.move(4 * SECOND, dump.load(2 * SECOND, CODE, "mover"), CODE, CODE + 0x100)
        self.assertEqual(self.leaves(jit_recording(), dump, (3, 0), (3, 0x100), (5, 0), (5, 0x100)),
                         ["mover", None, None, "mover"])

    def test_code_outlasts_changes_of_protection(self):
        recording = jit_recording()
        recording.mmap2(PID, CODE, 0x1000, CODE, "//anon", time=3 * SECOND, is_data=True)
        recording.mmap2(PID, CODE, 0x1000, CODE, "//anon", time=3 * SECOND + 1)
        self.assertEqual(self.leaves(recording, reusing_dump(), (5, 0x100)), ["alone"])

    def test_a_binary_keeps_its_own_symbols(self):
        dump, recording = JitDump(PID), jit_recording()
        dump.load(2 * SECOND, PROGRAM.at("spin", 0), "Builtin:Spin")
        add_stack(recording, "spin", time=3 * SECOND)
        self.assertEqual(self.leaves(recording, dump), ["spin"])

    def test_a_child_has_its_parents_code_as_of_the_fork_and_then_its_own(self):
        recording, child, own = jit_recording(), PID + 1, JitDump(PID + 1)
        recording.fork(child, PID, time=3 * SECOND)
        announce(recording, child, f"/run/app/jit-{child}.dump")
        own.load(4 * SECOND, CODE + 0x200, "of the child")
        self.write(f"jit-{child}.dump", bytes(own.data))
        for offset in 0x24, 0x200:
            add_stack(recording, CODE + offset, pid=child, time=5 * SECOND)
        recording.comm(child, "other", is_exec=True)
        add_stack(recording, CODE + 0x24, pid=child)
        self.assertEqual(self.leaves(recording, reusing_dump(), (6, 0x24), (6, 0x200)),
                         ["old", "of the child", None, "new", "twice"])

    def test_a_childs_copy_of_the_parents_buffer_is_skipped(self):
        for start in 0, *range(40, 290, 7):
            dump = JitDump(PID)
            dump.load(2 * SECOND, CODE, "first", b"\x90" * 0x40)
            dump.load(2 * SECOND, CODE + 0x100, "second", b"\x90" * 0x40)
            dump.data += dump.data[start:]
            dump.load(3 * SECOND, CODE + 0x200, "late")
            self.assertEqual((self.leaves(jit_recording(Event()), dump, (4, 0), (4, 0x100), (4, 0x200)), self.warnings),
                             (["first", "second", "late"], ""), start)

    def test_a_map_names_only_what_the_dump_leaves_out(self):
        self.write(f"root/tmp/perf-{PID}.map", f"{CODE:x} 40 of the map\n{CODE + 0x400:x} 40 only of the map\n")
        path = self.opened(jit_recording(), reusing_dump(), (3, 0x24), (3, 0x400))[0]
        self.assertEqual(self.stacks(path, "--symfs", "root"), [["old"], ["only of the map"]])

    def test_an_injected_recording_does_not_use_the_dump(self):
        recording = jit_recording()
        recording.mmap2(PID, CODE + 0x1000, 0x40, 0x40, f"/run/app/jitted-{PID}-1.so")
        self.assertEqual(self.leaves(recording, reusing_dump(), (3, 0x100)), [None])

    def test_many_loads_at_few_addresses(self):
        dump, count = JitDump(PID), 30_000
        for index in range(count):
            dump.load((2 + index) * SECOND, CODE + index % 7 * 8, f"f{index}", bytes(0x40 + index % 5))
        picks = range(0, count, 997)
        self.assertEqual(self.leaves(jit_recording(), dump, *((2 + index, 0x38) for index in picks)),
                         [f"f{index}" for index in picks])


class ClockTest(DumpTest):
    def test_with_another_clock_only_reused_addresses_lose_their_names(self):
        for clock in None, 4:
            leaves = self.leaves(jit_recording(Event(clock=clock)), reusing_dump(),
                                 (3, 0), (3, 0x24), (3, 0x44), (3, 0x100), (3, 0x200))
            self.assertEqual(leaves, ["new", None, "old", "alone", "twice"])
            self.assertRegex(self.warnings, r"\A.*several functions.*-k 1.*\n\Z")

    def test_another_clock_is_no_matter_if_no_sampled_address_was_reused(self):
        self.assertEqual((self.leaves(jit_recording(Event()), reusing_dump(), (3, 0x100)), self.warnings),
                         (["alone"], ""))

    def test_cycles_are_turned_into_perfs_own_time(self):
        recording, dump = jit_recording(Event()), JitDump(PID, counts_cycles=True)
        shift, multiplier, zero = 2, 1, SECOND
        recording.add(Kind.TIME_CONV, recording.words(shift, multiplier, zero))
        dump.load(4 * SECOND, CODE, "old")
        dump.load(12 * SECOND, CODE, "new")
        self.assertEqual(self.leaves(recording, dump, (3, 0), (5, 0)), ["old", "new"])

    def test_times_from_before_the_dump_was_mapped_are_not_believed(self):
        self.assertEqual(self.leaves(jit_recording(time=90 * SECOND), reusing_dump(), (91, 0x24), (91, 0x100)),
                         [None, "alone"])
        self.assertIn("do not fit the recording", self.warnings)


class FindingTest(DumpTest):
    def recording_of(self, path, **options):
        recording = jit_recording(path=str(path), **options)
        add_stack(recording, CODE + 0x100, time=3 * SECOND)
        return self.write("out/perf.data", recording.as_file())

    def test_the_recorded_path_is_tried_with_and_without_symfs(self):
        dump = self.write(f"app/jit-{PID}.dump", bytes(reusing_dump().data))
        self.assertEqual(self.stacks(self.recording_of(dump)), [["alone"]])
        self.assertEqual(self.stacks(self.recording_of(f"/app/jit-{PID}.dump"), "--symfs", "."), [["alone"]])

    def test_a_copy_beside_the_recording_beats_another_file_at_the_path(self):
        other = JitDump(PID)
        other.load(2 * SECOND, CODE + 0x100, "of another run")
        self.write(f"out/jit-{PID}.dump", bytes(reusing_dump().data))
        self.assertEqual(self.stacks(self.recording_of(self.write(f"app/jit-{PID}.dump", bytes(other.data)))),
                         [["alone"]])

    def test_a_missing_dump_is_named(self):
        self.assertEqual(self.stacks(self.recording_of(f"/gone/jit-{PID}.dump")), [[None]])
        self.assertIn(f"/gone/jit-{PID}.dump: No such file", self.warnings)

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_another_users_dump_needs_force(self):
        dump = self.write(f"app/jit-{PID}.dump", bytes(reusing_dump().data))
        os.chown(dump, 4242, 4242)
        self.assertEqual(self.stacks(self.recording_of(dump)), [[None]])
        self.assertIn("belongs to another user", self.warnings)
        self.assertEqual(self.stacks(self.recording_of(dump), "--force"), [["alone"]])

    def test_of_two_containers_dumps_only_the_right_process_gets_the_file(self):
        dump = self.write(f"app/jit-{PID}.dump", bytes(reusing_dump().data))
        recording = jit_recording(path=str(dump), key=FileKey(8, 1, dump.stat().st_ino))
        announce(recording, PID + 1, str(dump), key=FileKey(8, 1, dump.stat().st_ino + 1))
        recording.mmap2(PID + 1, CODE, 0x1000, CODE, "//anon")
        for pid in PID, PID + 1:
            add_stack(recording, CODE + 0x100, pid=pid, time=3 * SECOND)
        self.assertEqual(self.stacks(self.write("perf.data", recording.as_file())), [["alone"], [None]])

    def test_a_dump_that_a_later_run_wrote_is_refused(self):
        recording, dump = jit_recording(Event()), JitDump(PID, created=int(time.time() + 3600) * 10**6)
        recording.made_on(os.uname().nodename, os.uname().release)
        dump.load(2 * SECOND, CODE, "later")
        self.assertEqual(self.leaves(recording, dump, (3, 0)), [None])
        self.assertIn("by another run", self.warnings)

    def test_what_is_no_dump_of_this_process_is_refused(self):
        for data, words in ((b"", "is empty"), (b"x" * 99, "is no jitdump"), (JitDump(9).data, "another process"),
                            (reusing_dump(BIG_ENDIAN).data, "another architecture")):
            dump = JitDump(PID)
            dump.data = data
            self.assertEqual(self.leaves(jit_recording(), dump, (3, 0x100)), [None])
            self.assertIn(words, self.warnings)

    def test_all_before_a_cut_or_damage_is_used(self):
        for tail, warning in ((b"\0\0\0\0\xff", "is cut off at offset 165"), (b"\1" + bytes(40), "is damaged at"),
                              (bytes(99), r"\A\Z")):
            dump = JitDump(PID)
            dump.load(2 * SECOND, CODE, "good")
            dump.data += tail
            self.assertEqual(self.leaves(jit_recording(), dump, (3, 0)), ["good"])
            self.assertRegex(self.warnings, warning)

    def test_loads_after_damage_are_found_again(self):
        dump = JitDump(PID)
        dump.data += b"\xff" * 13
        dump.load(2 * SECOND, CODE, "good")
        self.assertEqual(self.leaves(jit_recording(), dump, (3, 0)), ["good"])
        self.assertIn("is damaged at offset 40", self.warnings)


class LinesTest(DumpTest):
    def places(self, dump, *offsets):
        samples = self.samples(*self.opened(jit_recording(), dump, *((3, offset) for offset in offsets)))
        return [[(frame["symbol"], frame["file"], frame["line"]) for frame in sample["frames"]] for sample in samples]

    def test_a_line_of_another_file_is_not_given_to_the_host(self):
        for shift in 0, 0x40:
            dump = JitDump(PID)
            dump.load(2 * SECOND, CODE, "f", lines=[(shift, 3, 0, b"/f.c"), (shift + 8, 4, 0, b"\xff"),
                                                    (shift + 16, 90, 0, b"/inline.h")])
            self.assertEqual(self.places(dump, 7, 8, 16), [[("f", "/f.c", 3)], [("f", "/f.c", 4)], [("f", None, None)]])

    def test_the_java_agents_lines_may_be_any_methods(self):
        dump = JitDump(PID)
        dump.load(2 * SECOND, CODE, "LMain;run()V", lines=[(0, 30, 0, b"Main.java")])
        self.assertIsNone(self.places(dump, 4)[0][0][2])

    def test_baseline_code_tells_whose_lines_v8_inlined(self):
        outer, inner, fast = "JS:^outer /a.js:6:15", "JS:^inner /b.js:3:29", "JS:*outer /a.js:6:15"
        for file in b"/a.js", b"\x13\0\0\x7f\0":
            def lines(*entries):
                return [(0x40 + offset, line, column, file) for offset, line, column in entries]

            dump = JitDump(PID, is_v8=True)
            dump.load(2 * SECOND, CODE + 0x100, outer, lines=lines((0, 7, 9), (6, 9, 9)))
            dump.load(2 * SECOND, CODE + 0x200, inner, lines=lines((0, 4, 9), (5, 5, 6)))
            dump.load(2 * SECOND, CODE + 0x300, "JS:^by chance /c.js:1:1", lines=lines((0, 2, 2)))
            dump.load(2 * SECOND, CODE, fast,
                      lines=lines((0, 6, 15), (8, 9, 9), (16, 4, 9), (24, 5, 6), (32, 40, 1), (40, 2, 2)))
            own, inlined, unknown, unsure, baseline = self.places(dump, 15, 24, 32, 40, 0x110)
            self.assertEqual(own, [(fast, "/a.js", 9)])
            self.assertEqual([inlined[0], inlined[1][0]], [(inner, "/b.js", 5), fast])
            for frames in unknown, unsure, baseline:
                self.assertIn([line for _, _, line in frames], ([None], [6]))


class UnwindingTest(DumpTest):
    def test_a_dump_that_names_no_machine_is_of_the_recordings(self):
        self.test_cfi_leads_through_code_without_a_frame_pointer(machine=0)  # as CPython 3.13.0 writes it

    def test_cfi_leads_through_code_without_a_frame_pointer(self, machine=None):
        trampoline = bytes.fromhex("4883ec08 ffd1 4883c408 c3")  # sub $8, %rsp; call *%rcx; add $8, %rsp; ret
        recording, dump = jit_recording(dump_event(clock=MONOTONIC)), JitDump(PID, machine=machine)
        table = dump.eh_frame(len(trampoline), 16, bytes.fromhex("0c0708 9001"), bytes.fromhex("440e10 460e08"))
        for name in "replaced", "py::f:/f.py":
            dump.load(2 * SECOND, CODE, name, trampoline, eh_frame=table)
        add_dump(recording, PROGRAM.at("spin", 0), [CODE + 6, 0, return_into_start()], time=3 * SECOND)
        add_dump(recording, CODE + 10, [return_into_start()])
        add_dump(recording, PROGRAM.at("spin", 0), [CODE + 5, 0, return_into_start()])
        self.assertEqual([(names(sample), sample["end"]) for sample in self.samples(*self.opened(recording, dump))],
                         [(["spin", "py::f:/f.py", "_start"], "complete"), (["py::f:/f.py", "_start"], "complete"),
                          (["spin"], "bad-frame")])

    def test_cpythons_trampolines_need_only_their_map(self):
        recording = jit_recording(dump_event(clock=MONOTONIC))
        shutil.copytree(symfs(recording.arch), self.scratch / "root")
        self.write(f"root/tmp/perf-{PID}.map", f"{CODE:x} b py::f:/f.py\n{CODE + 16:x} 9 py::other:/f.py\n")
        add_dump(recording, PROGRAM.at("spin", 0), [CODE + 6, 0, return_into_start()])
        for offset, words in (0, []), (4, [0]), (6, [0]), (10, []):
            add_dump(recording, CODE + offset, [*words, return_into_start()])
        add_dump(recording, CODE + 20, [0, return_into_start()])
        self.assertEqual(self.stacks(*self.generated(recording, "root")),
                         [["spin", "py::f:/f.py", "_start"], *[["py::f:/f.py", "_start"]] * 4, ["py::other:/f.py"]])

    def test_v8s_frames_on_s390x_with_and_without_cfi(self):
        frame_pointer, sp, code = 11, 0x3ff_f000_0000, bytes.fromhex("0de1") * 16  # basr %r14, %r1
        for has_cfi in False, True:
            event = dump_event(clock=MONOTONIC, register_mask=S390X_REGISTERS)
            recording, dump = jit_recording(event, BIG_ENDIAN), JitDump(PID, BIG_ENDIAN, is_v8=True)
            table = dump.eh_frame(len(code), 14, bytes.fromhex("0c0b00 080e"), bytes.fromhex("44 110e7f 8b00"))
            for index, name in enumerate(["leaf", "middle", "root"]):
                dump.load(2 * SECOND, CODE + 0x100 * index, name, code, eh_frame=has_cfi and index < 2 and table)
            registers = {S390X_PC: CODE + 8, S390X_SP: sp, frame_pointer: sp + 8, S390X_RETURN_ADDRESS: CODE + 6}
            recording.sample(PID, CODE + 8, time=3 * SECOND, registers=registers,
                             stack=recording.words(0, sp + 32, CODE + 0x108, 0, 0, CODE + 0x208))
            self.assertEqual(self.stacks(*self.opened(recording, dump)), [["leaf", "middle", "root"]])

    def test_cpythons_wrong_tables_for_aarch64_yield_to_its_code(self):
        # stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], #16; ret
        code = bytes.fromhex("fd7bbfa9 fd030091 60003fd6 fd7bc1a8 c0035fd6")
        recording = Recording(dump_event(clock=MONOTONIC, register_mask=2**33 - 1), arch="aarch64")
        announce(recording)
        dump, sp = JitDump(PID, machine=183), 0xffff_f000_0000
        table = dump.eh_frame(len(code), 30, bytes.fromhex("0c1f08 9e01"), bytes.fromhex("410e10 9d02 9e01 43ddde0e00"))
        for index, name in enumerate("fgh"):
            dump.load(2 * SECOND, CODE + 0x100 * index, f"py::{name}:/a.py", code, eh_frame=table)
        recording.sample(PID, CODE + 8, time=3 * SECOND, registers={29: sp, 30: CODE + 0x10c, 31: sp, 32: CODE + 8},
                         stack=recording.words(sp + 16, CODE + 0x10c, 0, CODE + 0x20c))
        self.assertEqual(self.stacks(*self.opened(recording, dump)), [[f"py::{name}:/a.py" for name in "fgh"]])
