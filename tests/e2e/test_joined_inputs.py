"""All of an input is read, or a warning says what is not."""
import gzip
import itertools
import shlex

from generated import add_stack, running_program
from support import COMMAND, symfs
from terminal import TmuxTest


def recording_of(function, count):
    recording = running_program()
    for _ in range(count):
        add_stack(recording, function)
    return recording


class JoinedTest(TmuxTest):
    def forms(self, function, count):
        recording = recording_of(function, count)
        self.succeed("archive", "-o", "run.cgb", *self.generated(recording))
        return recording.as_file(), recording.as_pipe(), (self.scratch / "run.cgb").read_bytes()

    def counts(self, name, stdin=b""):
        leaves = [sample["frames"][0]["symbol"] for sample in self.samples(name, "--symfs", symfs(), stdin=stdin)]
        return {leaf: leaves.count(leaf) for leaf in leaves}

    def test_any_forms_add_up_from_a_file_or_a_pipe_and_compressed(self):
        for first, second in itertools.product(self.forms("spin", 2), self.forms("main", 3)):
            joined = first + second + first
            for data in joined, gzip.compress(joined), gzip.compress(first) + gzip.compress(second + first):
                self.assertEqual((self.counts(self.write("both", data)), self.warnings), ({"spin": 4, "main": 3}, ""))
            self.assertEqual(self.counts("-", stdin=joined), {"spin": 4, "main": 3})

    def test_after_a_recording_that_was_not_finished(self):
        data = recording_of("spin", 2).as_file(killed=True) + recording_of("main", 3).as_file()
        self.assertEqual(self.counts(self.write("both", data)), {"spin": 2, "main": 3})

    def test_other_bytes_are_warned_of_unless_they_are_padding(self):
        file, _, archive = self.forms("spin", 2)
        for data in file, archive:
            self.assertEqual((self.counts(self.write("padded", data + bytes(5000))), self.warnings), ({"spin": 2}, ""))
            self.assertEqual(self.counts(self.write("more", data + b"main 1\n")), {"spin": 2})
            self.assertIn(f"offset {len(data)}, and the 7 bytes after it are not read", self.warnings)

    def test_a_directory_with_a_gap(self):
        recording_of("spin", 9).write_directory(self.scratch / "parts")
        (self.scratch / "parts/data.2").rename(self.scratch / "parts/data.10")
        self.assertEqual(self.counts("parts"), {"spin": 9})
        self.assertIn("lacks 7 of the files data.0 to data.10", self.warnings)

    def test_streams_that_follow_each_other_into_the_browser(self):
        self.write("a", recording_of("spin", 2).as_pipe())
        self.write("b", recording_of("main", 3).as_pipe())
        self.start_shell()
        browser = shlex.join([*COMMAND, "--symfs", str(symfs()), "-"])
        self.run_line(f"(cat a; sleep 0.3; cat b; sleep 0.3; cat a) | {browser}")
        self.expect("7 samples")
