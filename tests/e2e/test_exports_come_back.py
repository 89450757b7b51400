"""The law that cgbrowse reads what `export` writes, with the stacks and weights that were written.

test_folded_round_trip.py has the names that are awkward for folded text alone.
"""
import itertools
import json
import random
from collections import Counter
from decimal import Decimal

from generated import PID, PROGRAM, add_stack, running_program
from support import CommandTest
from test_folded_round_trip import CODE, awkward_name, spelt_out

FORMATS = "folded", "pprof", "speedscope"


def some_name(chance):
    """pprof has escapes for control characters and a mark for inferred frames, and folded text has no semicolons."""
    name = "".join(filter(str.isprintable, awkward_name(chance)))
    return name.replace(";", "").replace("(inferred)", "").strip() or "f"


class ExportsComeBackTest(CommandTest):
    numbers = itertools.count()

    def stacks_of(self, *arguments):
        """The unit, and the weight of each tuple of names, root first."""
        document = json.loads(self.succeed("export", "--format", "speedscope", *arguments), parse_float=Decimal)
        frames, weights = document["shared"]["frames"], Counter()
        for profile in document["profiles"]:
            for stack, weight in zip(profile["samples"], profile["weights"]):
                weights[tuple(frames[frame]["name"] for frame in stack)] += weight
        return document["profiles"][0]["unit"], weights

    def exported(self, kind, *arguments):
        name = f"back-{next(self.numbers)}"
        self.succeed("export", "--format", kind, "-o", name, *arguments)
        return name

    def test_recordings_with_their_threads(self):
        for seed in range(12):
            chance, recording, stacks = random.Random(seed), running_program(), Counter()
            names = [some_name(chance) for _ in range(chance.randint(1, 8))]
            self.write(f"root/tmp/perf-{PID}.map", "".join(f"{CODE + 16 * number:x} 10 {name}\n"
                                                           for number, name in enumerate(names)))
            recording.mmap2(PID, CODE, 0x1000, CODE, "//anon")
            for tid in range(PID + 1, PID + 1 + chance.randint(1, 3)):
                comm = chance.choice(("a b", "1/2", "t", 'Thread 1 "a"'))
                recording.comm(PID, comm, tid=tid)
                for _ in range(chance.randint(1, 6)):
                    calls = chance.choices(range(len(names)), k=chance.randint(1, 6))
                    period = chance.randint(1, 10 ** 12)
                    add_stack(recording, *(CODE + 16 * call + 8 for call in reversed(calls)), tid=tid, period=period)
                    stacks[(comm, *(names[call] for call in calls))] += period
            arguments = self.generated(recording, "root")
            threads = self.folded(*arguments, "--split-by", "thread")
            for kind in FORMATS:
                with self.subTest(seed=seed, kind=kind):
                    back = self.exported(kind, *arguments)
                    if kind != "folded":
                        self.assertEqual(self.stacks_of(back)[0], self.stacks_of(*arguments)[0])
                        self.assertEqual(self.folded(back, "--split-by", "thread"), threads)
                    self.assertEqual(self.stacks_of(self.exported("folded", back) if kind != "folded" else back)[1],
                                     stacks)

    def test_any_name_with_any_value_through_any_formats(self):
        for seed in range(30):
            chance, stacks = random.Random(seed), Counter()
            names = [some_name(chance) for _ in range(4)]
            for _ in range(8):
                stack = tuple(chance.choices(names, k=chance.randint(1, 5)))
                stacks[stack] += Decimal(chance.randint(1, 10 ** 6)).scaleb(chance.choice((0, 0, -3, -9)))
            back = self.write("in.txt", "".join(f"{';'.join(map(spelt_out, stack))} {value}\n"
                                                for stack, value in stacks.items())).name
            for kind in chance.choices(FORMATS, k=3):
                back = self.exported(kind, back)
                with self.subTest(seed=seed, kind=kind):
                    self.assertEqual(self.stacks_of(back), ("none", stacks))

    def test_real_recordings_with_their_inline_frames_and_lines(self):
        for arch in "x86_64", "s390x":
            arguments = self.fixture(arch=arch)
            for kind, *options in ["speedscope"], ["pprof"], ["pprof", "--group-by", "line"]:
                with self.subTest(arch=arch, kind=kind, options=options):
                    self.assertEqual(self.stacks_of(self.exported(kind, *arguments), *options),
                                     self.stacks_of(*arguments, *options))

    def test_a_binary_is_not_taken_for_a_source_file(self):
        recording = running_program()
        add_stack(recording, CODE, PROGRAM.base + PROGRAM.elf.code.address)
        back = self.exported("speedscope", *self.generated(recording))
        self.assertRegex(self.succeed("doctor", back), "has no .*source lines")
