"""Input that is unusable or damaged."""
import os
import random
import struct
import unittest

from generated import PID, PROGRAM, add_stack, running_program
from perf_writer import BASIC_FIELDS, Event, Kind, Recording
from support import CommandTest, binary, names, symfs


def three_samples():
    recording = running_program()
    for _ in range(3):
        add_stack(recording, "spin", "main")
    return recording


class UnusableInputTest(CommandTest):
    def assert_refused(self, path, cause):
        for command in (["report"], ["script"], ["export", "--format", "folded"]):
            result = self.attempt(*command, path)
            self.assertEqual((result.status, result.stdout), (1, ""))
            self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
            self.assertIn(path.name, result.stderr)
            self.assertRegex(result.stderr.replace(str(path), ""), f"(?i){cause}")

    def test_a_missing_file(self):
        self.assert_refused(self.scratch / "absent.data", "no such file")

    def test_an_empty_file(self):
        self.assert_refused(self.write("zero.data", b""), "empty")

    @unittest.skipIf(os.geteuid() == 0, "root can read every file")
    def test_a_file_without_read_permission(self):
        path = self.write("private.data", three_samples().as_file())
        path.chmod(0)
        self.assert_refused(path, "permission")

    def test_a_file_that_cannot_be_opened(self):
        path = self.scratch / "loop.data"
        path.symlink_to(path)
        self.assert_refused(path, "symbolic link")

    def test_a_text_file(self):
        self.assert_refused(self.write("notes.txt", "remember the milk\n" * 20), "not a perf")

    def test_a_program(self):
        self.assert_refused(binary("pie/scenes"), "not a perf")

    def test_a_directory_that_is_no_recording(self):
        self.assert_refused(self.write("folder/other", b"").parent, "director|no such file")

    def test_a_file_that_ends_in_its_header(self):
        self.assert_refused(self.write("stub.data", three_samples().as_file()[:40]), "header|truncated|cut|short")


class DamagedInputTest(CommandTest):
    def load(self, data):
        return self.samples(self.write("damaged.data", data), "--symfs", symfs())

    def test_a_killed_recording_keeps_its_records(self):
        samples = self.load(three_samples().as_file(killed=True))
        self.assertEqual([names(sample) for sample in samples], [["spin", "main"]] * 3)
        self.assertRegex(self.warnings, "(?i)killed|cut|truncated|incomplete|finish")

    def test_a_torn_last_record_is_dropped(self):
        recording = three_samples()
        for form, data in (("killed", recording.as_file(killed=True)), ("pipe", recording.as_pipe())):
            with self.subTest(form):
                self.assertEqual(len(self.load(data[:-5])), 2)
                self.assertNotEqual(self.warnings, "")

    def test_a_real_recording_cut_in_half_is_still_unwound(self):
        for arch in ("x86_64", "s390x"):
            with self.subTest(arch):
                whole = self.samples(*self.fixture(arch=arch))
                data = self.recorded(arch=arch).read_bytes()
                half = self.samples(self.write("half.data", data[:len(data) // 2]), "--symfs", symfs(arch))
                self.assertRegex(self.warnings, "(?i)cut|truncated|incomplete")
                self.assertGreater(len(half), len(whole) // 3)
                frames_at = {sample["time"]: sample["frames"] for sample in whole}
                for sample in half:
                    self.assertEqual(sample["frames"], frames_at[sample["time"]])

    def test_a_record_of_size_zero_ends_the_data(self):
        recording = three_samples()
        recording.records.insert(-1, struct.pack("<IHH", Kind.SAMPLE, 0, 0))
        self.assertEqual(len(self.load(recording.as_file())), 2)
        self.assertNotEqual(self.warnings, "")

    def test_a_chain_longer_than_its_record_costs_only_that_sample(self):
        recording = three_samples()
        count, marker = struct.pack("<Q", 3), struct.pack("<q", -512)
        recording.records[-2] = recording.records[-2].replace(count + marker, struct.pack("<Q", 2**61 + 1) + marker)
        stacks = [names(sample) for sample in self.load(recording.as_file())]
        self.assertEqual(stacks.count(["spin", "main"]), 2)

    def test_random_damage_never_crashes(self):
        intact = self.recorded("signals.data", "s390x").read_bytes()
        for seed in range(20):
            with self.subTest(seed=seed):
                generator, data = random.Random(seed), bytearray(intact)
                for _ in range(30):
                    data[generator.randrange(generator.choice((4096, len(data))))] = generator.randrange(256)
                result = self.attempt("report", self.write("damaged.data", data), "--symfs", symfs("s390x"))
                self.assertIn(result.status, (0, 1), result.stderr)

    def test_a_recording_without_samples_says_so(self):
        result = self.attempt("report", self.write("idle.data", running_program().as_file()))
        self.assertIn(result.status, (0, 1))
        self.assertRegex(result.stdout + result.stderr, "(?i)no samples")

    def test_undecoded_aux_data_is_named(self):
        intel_pt, s390_sampling = 1, 5
        for trace_type, options in ((intel_pt, {}), (s390_sampling, {"order": ">", "arch": "s390x"})):
            with self.subTest(trace_type=trace_type):
                recording = Recording(Event("trace", BASIC_FIELDS, source=8), **options)
                recording.auxtrace_info(trace_type)
                recording.auxtrace(bytes(range(200)))
                result = self.attempt("report", self.write("trace.data", recording.as_file()))
                self.assertIn(result.status, (0, 1))
                self.assertIn("AUX", result.stdout + result.stderr)
                self.assertNotRegex(result.stdout + result.stderr, "(?i)no samples")
                self.assertEqual(("--itrace" in result.stderr, "-e cpu-clock" in result.stderr),
                                 (trace_type == intel_pt, trace_type == s390_sampling))

    def test_the_advice_to_record_a_program_also_serves_s390x(self):
        self.assertRegex(self.attempt("report", binary("pie/scenes")).stderr, "--call-graph dwarf.*s390x.*-e cpu-clock")

    def test_lost_records_are_counted_and_shown(self):
        recording = three_samples()
        recording.lost(400)
        recording.lost(37)
        output = self.succeed("report", *self.generated(recording)) + self.warnings
        self.assertRegex(output, r"(?i)lost.*\b437\b|\b437\b.*lost")

    def test_lost_samples_are_counted_and_shown(self):
        recording = three_samples()
        recording.lost_samples(59)
        output = self.succeed("report", *self.generated(recording)) + self.warnings
        self.assertRegex(output, r"(?i)lost.*\b59\b|\b59\b.*lost")

    def test_a_sample_of_an_unknown_process_is_kept(self):
        recording = three_samples()
        add_stack(recording, PROGRAM.at("spin"), pid=PID + 1)
        stranger = self.load(recording.as_file())[-1]
        self.assertEqual((stranger["pid"], names(stranger)), (PID + 1, [None]))


class InputIsReadOnlyTest(CommandTest):
    def test_no_command_writes_to_its_input(self):
        data = three_samples().as_file(killed=True)
        path = self.write("input.data", data)
        os.utime(path, (1, 1))
        for command in (["report"], ["script"], ["export", "--format", "folded"]):
            self.succeed(*command, path)
        self.assertEqual((path.read_bytes(), path.stat().st_mtime), (data, 1))

    def test_export_refuses_to_overwrite_its_input(self):
        data = three_samples().as_file()
        path = self.write("input.data", data)
        result = self.attempt("export", "--format", "folded", "-o", "./input.data", path)
        self.assertNotEqual(result.status, 0)
        self.assertEqual(path.read_bytes(), data)
