"""A damaged recording or archive gives its intact samples and a warning, or a refusal."""
import gzip
import lzma
import random
import threading

from generated import PID, add_stack, running_program
from perf_writer import Kind
from support import ARCHITECTURES, CommandTest, binary, symfs

COMMANDS = (["report"], ["report", "--tree", "--order", "caller"], ["script", "--json"], ["doctor"],
            ["export", "--format", "svg"], ["export", "--format", "pprof"], ["archive", "-o", "out"])


def numbered_samples(count=3):
    recording = running_program()
    for number in range(count):
        add_stack(recording, "spin", "main", period=number + 1)
    return recording


class DamageTest(CommandTest):
    def assert_ends_well(self, result):
        self.assertIn(result.status, (0, 1), result.stderr)
        self.assertNotRegex(result.stderr, "(?m)^(?!cgbrowse: |$)")
        self.assertNotIn("out of memory", result.stderr)
        if result.status:
            self.assertEqual((result.stdout, len(result.stderr.splitlines())), ("", 1))

    def script(self, data):
        result = self.attempt("script", "--json", self.write("damaged", data), "--symfs", symfs())
        self.assert_ends_well(result)
        return result


class CutTest(DamageTest):
    def assert_cuts_keep_whole_samples(self, recording, data, step):
        whole = self.script(data).stdout.splitlines()
        ends = [data.index(record) + len(record) for record in recording.records]
        is_pipe = data.endswith(recording.records[-1])
        for length in range(0, len(data), step):
            with self.subTest(length=length):
                result = self.script(data[:length])
                kept = sum(end <= length for end in ends[-len(whole):])
                self.assertEqual(result.stdout.splitlines(), whole[:kept])
                # Nothing shows that a pipe was cut between two records.
                if kept and not (is_pipe and length in ends):
                    self.assertRegex(result.stderr, r"offset \d+.*(lost|missing)")

    def test_a_file(self):
        recording = numbered_samples()
        self.assert_cuts_keep_whole_samples(recording, recording.as_file(), 19)

    def test_a_pipe(self):
        recording = numbered_samples()
        self.assert_cuts_keep_whole_samples(recording, recording.as_pipe(), 29)

    def test_a_missing_binary_named_like_its_first_word_hides_no_warning(self):
        recording = numbered_samples()
        recording.mmap2(PID, 0x1000, 0x1000, 0, "/opt/a")
        add_stack(recording, 0x1000)
        recording.finished_round()
        self.assertIn("a record is cut off", self.succeed("doctor", self.write("cut", recording.as_pipe()[:-1])))

    def test_compressed_forms(self):
        recording = numbered_samples(9)
        whole = self.script(recording.as_file()).stdout
        for form, data in (("records", recording.as_file(Kind.COMPRESSED)),
                           ("gzip", gzip.compress(recording.as_pipe())), ("xz", lzma.compress(recording.as_file()))):
            for length in range(1, len(data), len(data) // 15):
                with self.subTest(form, length=length):
                    result = self.script(data[:length])
                    self.assertTrue(whole.startswith(result.stdout))
                    self.assertTrue(result.stderr or result.stdout == whole)


class ChangedBytesTest(DamageTest):
    def test_real_recordings(self):
        for arch, name in [*((arch, "signals.data") for arch in ARCHITECTURES), ("x86_64", "zstd.data"),
                           ("x86_64", "pipe.data"), ("x86_64", "leader.data"), ("ppc64le", "frame-pointer.data")]:
            intact = self.recorded(name, arch).read_bytes()
            for seed in range(7):
                with self.subTest(arch=arch, name=name, seed=seed):
                    generator, data = random.Random(f"{arch} {name} {seed}"), bytearray(intact)
                    for _ in range(generator.choice((1, 10, 100))):
                        data[generator.randrange(-2048, generator.choice((2048, len(data))))] = generator.randrange(256)
                    self.assert_ends_well(self.attempt(*COMMANDS[seed % len(COMMANDS)], self.write("damaged", data),
                                                       "--symfs", symfs(arch)))

    def test_a_short_sample_is_counted_and_placed(self):
        recording = numbered_samples()
        recording.records[-2] = short = recording.encode(Kind.SAMPLE, b"too short")
        data = recording.as_file()
        result = self.script(data)
        self.assertEqual(len(result.stdout.splitlines()), 2)
        self.assertRegex(result.stderr, rf"1 damaged sample.*offset {data.index(short)}\b")

    def test_a_short_mapping_is_counted_and_placed(self):
        recording = numbered_samples()
        recording.records[1] = short = recording.encode(Kind.MMAP2, b"too short")
        data = recording.as_file()
        self.assertRegex(self.script(data).stderr, rf"1 damaged record.*offset {data.index(short)}\b")

    def test_periods_that_overflow_put_no_share_above_100(self):
        recording = running_program()
        for function, period in (("spin", 2**63), ("main", 2**63), ("main", 10), ("main", 10)):
            add_stack(recording, function, period=period)
        self.assertEqual(self.self_costs(*self.generated(recording)), {"main": 75, "spin": 25})
        self.assertIn("periods", self.warnings)

    def test_a_damaged_archive_is_refused(self):
        self.succeed("archive", "-o", "whole", *self.fixture("signals.data"))
        intact, generator = (self.scratch / "whole").read_bytes(), random.Random(0)
        for at in [*range(0, 24, 2), *generator.sample(range(len(intact)), 8)]:
            with self.subTest(at=at):
                self.assertEqual(self.script(intact[:at]).status, 1)
                self.assertEqual(self.script(intact[:at] + bytes([intact[at] ^ 0x10]) + intact[at + 1:]).status, 1)


class ChangingFileTest(DamageTest):
    def keep_changing(self, path, change):
        """Runs `change` on the open file again and again until the test is over."""
        done = threading.Event()

        def work():
            with open(path, "r+b", buffering=0) as file:
                while not done.wait(0.001):
                    change(file)

        thread = threading.Thread(target=work)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)

    def keep_cutting_and_restoring(self, path):
        data, generator = path.read_bytes(), random.Random(0)

        def change(file):
            file.seek(file.truncate(generator.randrange(len(data))))
            file.write(data[file.tell():])

        self.keep_changing(path, change)

    def test_a_recording_that_shrinks_and_grows(self):
        recording = numbered_samples(1)
        recording.records += recording.records[-1:] * 30_000
        arguments = self.generated(recording)
        self.keep_cutting_and_restoring(arguments[0])
        for _ in range(15):
            self.assert_ends_well(self.attempt("report", *arguments))

    def test_a_recording_that_is_still_being_written(self):
        recording = numbered_samples()
        path = self.write("growing", recording.as_file(killed=True))
        self.keep_changing(path, lambda file: (file.seek(0, 2), file.write(recording.records[-1] * 20)))
        for _ in range(5):
            self.assertEqual(list(self.self_costs(path, "--symfs", symfs())), ["spin"])

    def test_a_binary_that_shrinks_and_grows(self):
        self.keep_cutting_and_restoring(self.install("root/opt/fixture/pie/scenes", binary("pie/scenes")))
        for _ in range(15):
            self.assert_ends_well(self.attempt("report", self.recorded(), "--symfs", "root"))
