"""What `export` writes as folded text comes back, whatever the names."""
import json
import random
from collections import Counter
from decimal import Decimal

from generated import PID, add_stack, running_program
from support import CommandTest

CODE = 0x7f00_0000_0000
STARTS = ("", "", "#", "# ", "##", "@", "@[", "@x[a", "PERFILE2", "2ELIFREP", "\ufeff", "[inlined] ", 'process 1:"',
          " ", "\\x41", "\\", "]: ", "\x1b", "é")
MIDDLES = ("", "f", "f", "g", "f g", "a;b", "f\\x3b", "f\tg", "1")
ENDS = ("", "", " 12", "\t3", " 1.5", "+18", "_[k]", "_[i]", "_[j]", " (inferred)", " (inlined)", " (a.py:3)", "[]_[k]",
        "+1@/a.c:2", " ", ",", "]: 3", '"', ";", "\\", "\\x", "\x7f")


def awkward_name(chance):
    return "".join(map(chance.choice, (STARTS, MIDDLES, ENDS)))


def spelt_out(name):
    return "".join(f"\\x{byte:02x}" for byte in name.encode() or b"\0")


class RoundTripTest(CommandTest):
    def costs(self, *arguments):
        report = json.loads(self.succeed("report", "--json", *arguments), parse_float=Decimal)
        return {row["name"]: (row["self"], row["total"]) for row in report["functions"]}

    def assert_comes_back(self, stacks, *arguments):
        """`stacks` has the weight of each tuple of names, root first."""
        exported = self.succeed("export", *arguments)
        self.write("back.txt", exported)
        selves, totals = Counter(), Counter()
        for stack, weight in stacks.items():
            selves[stack[-1]] += weight
            totals.update(dict.fromkeys(stack, weight))
        self.assertEqual(self.costs("back.txt"), {name: (selves[name], totals[name]) for name in totals}, exported)
        lines = [line.rsplit(" ", 1)[0].encode() for line in exported.split("\n")[:-1]]
        self.assertEqual(len(lines), len(stacks))
        self.assertEqual(self.succeed("export", "-", stdin=exported.encode()), exported)
        return lines

    def test_the_names_of_threads_and_code_in_a_recording(self):
        for seed in range(60):
            chance, recording, stacks = random.Random(seed), running_program(), Counter()
            names = [awkward_name(chance).strip() or "f" for _ in range(chance.randint(1, 8))]
            self.write(f"root/tmp/perf-{PID}.map", "".join(f"{CODE + 16 * number:x} 10 {name}\n"
                                                           for number, name in enumerate(names)))
            recording.mmap2(PID, CODE, 0x1000, CODE, "//anon")
            for tid in range(PID + 1, PID + 1 + chance.randint(1, 3)):
                comm = (awkward_name(chance) + chance.choice(("", "\n", "\rx"))).encode()[:15].decode() or "t"
                recording.comm(PID, comm, tid=tid)
                for _ in range(chance.randint(1, 4)):
                    calls = chance.choices(range(len(names)), k=chance.randint(1, 4))
                    period = chance.randint(1, 10 ** 9)
                    add_stack(recording, *(CODE + 16 * call + 8 for call in reversed(calls)), tid=tid, period=period)
                    stacks[tuple(name.replace(";", ":") for name in (comm, *map(names.__getitem__, calls)))] += period
            with self.subTest(seed):
                self.assert_comes_back(stacks, *self.generated(recording, "root"))

    def test_any_name_in_any_place_with_any_value(self):
        """The input spells every byte out, and --join-instances has the names spelt afresh."""
        for seed in range(100):
            chance, stacks = random.Random(seed), Counter()
            names = [awkward_name(chance).replace(";", "") + chance.choice(("", "", "", "\n", "\r")) for _ in range(4)]
            for _ in range(chance.choice((1, 2, 2, 12))):
                stack = tuple(chance.sample(sorted(set(names)), chance.randint(1, len(set(names)))))
                stacks[stack] += Decimal(chance.randint(1, 10 ** 6)).scaleb(chance.choice((0, 0, -3, -9)))
            self.write("in.txt", "".join(f"{';'.join(map(spelt_out, stack))} {value}\n"
                                         for stack, value in stacks.items()))
            with self.subTest(seed):
                self.assert_comes_back(stacks, "--join-instances", "in.txt")

    def test_leaves_that_all_end_in_a_number_are_not_a_second_value(self):
        self.assert_comes_back({("a", "job 1"): 5, ("a", "job 2"): 7}, "--focus", "job",
                               self.write("in.txt", "a;job 1 5\na;job 2 7\na;b 1\n").name)

    def test_lines_are_in_the_order_of_their_bytes(self):
        chance = random.Random(1)
        stacks = Counter(tuple(chance.choices(("a", "a!", "a<", "a a", "aa", "é"), k=chance.randint(1, 4)))
                         for _ in range(500))
        self.write("in.txt", "".join(f"{';'.join(stack)} {count}\n" for stack, count in stacks.items()))
        lines = self.assert_comes_back(stacks, "in.txt")
        self.assertEqual(lines, sorted(lines))

    def test_the_text_is_not_held_in_memory(self):
        chance, names = random.Random(1), [f"f{number}" + "x" * 4000 for number in range(20)]
        with open(self.scratch / "in.txt", "w") as text:
            text.writelines(";".join(chance.choices(names, k=10)) + " 1\n" for _ in range(2000))
        self.succeed("archive", "in.txt", "-o", "in.cgb")
        self.assertLess(self.peak_memory("export", "in.cgb") - self.peak_memory("doctor", "in.cgb"),
                        (self.scratch / "in.txt").stat().st_size / 4)
