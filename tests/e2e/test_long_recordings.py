"""What is remembered from one sample for the next, and what several threads share, changes no answer."""
import collections
import copy
import random
import re

from generated import LIBRARY, PID, PROGRAM, Image, add_stack, in_kernel, running_program
from perf_writer import Context, Event, Field, Kind
from support import CommandTest, names, symfs

FUNCTIONS = ["spin", "ping", "pong", "count_down", "main"]


class RepeatedChainTest(CommandTest):
    def test_a_chain_is_read_anew_after_a_change_of_mapping_or_name(self):
        recording = running_program()
        add_stack(recording, "spin", "main")
        recording.comm(PID, "renamed")
        add_stack(recording, "spin", "main")
        recording.mmap2(PID, *PROGRAM.extent(), "/gone")
        add_stack(recording, "spin", "main")
        self.assertEqual([(sample["comm"], names(sample)) for sample in self.samples(*self.generated(recording))],
                         [("scenes", ["spin", "main"]), ("renamed", ["spin", "main"]), ("renamed", [None, None])])

    def test_a_sample_at_the_very_time_of_a_change_goes_by_its_place_in_the_file(self):
        recording = running_program()
        for time in (10**13, 2 * 10**13):
            add_stack(recording, "spin", time=time)
        recording.comm(PID, "renamed", time=2 * 10**13)
        for time in (3 * 10**13, 2 * 10**13, 10**13):
            add_stack(recording, "spin", time=time)
        self.assertEqual([sample["comm"] for sample in self.samples(*self.generated(recording))],
                         ["scenes"] * 3 + ["renamed"] * 2)

    def test_threads_that_wait_for_the_same_cookie_keep_their_own_chains(self):
        recording, (address,) = running_program(), in_kernel("read_file")
        for tid, function in ((PID, "ping"), (PID + 1, "pong")):
            recording.deferred_chain(PID, 5, [PROGRAM.at(function)], tid=tid)
        for tid in [PID] * 40 + [PID + 1]:
            recording.sample(PID, address, tid=tid, kernel=True,
                             chain=[Context.KERNEL, address, Context.USER_DEFERRED, 5])
        self.assertEqual([stack[1] for stack in self.stacks(*self.generated(recording))], ["ping"] * 40 + ["pong"])

    def test_a_report_keeps_the_events_of_one_stack_apart(self):
        events = Event("cpu-clock"), Event("page-faults", config=2)
        recording = running_program(*events)
        for _ in range(50):
            add_stack(recording, "spin", event=events[1], period=1)
            add_stack(recording, "spin", event=events[0], period=10)
            add_stack(recording, "ping", event=events[0], period=30)
            add_stack(recording, "ping", event=events[1], period=1)
        arguments = self.generated(recording)
        self.assertEqual(self.self_costs(*arguments), {"spin": 25, "ping": 75})
        self.assertEqual(self.self_costs(*arguments, "--event", "page-faults"), {"spin": 50, "ping": 50})

    def test_a_report_notices_periods_that_overflow_only_in_their_sum(self):
        recording = running_program()
        for function in ["spin"] * 8 + ["main"] * 2:
            add_stack(recording, function, period=2**62 if function == "spin" else 1)
        self.assertEqual(self.self_costs(*self.generated(recording)), {"spin": 80, "main": 20})
        self.assertIn("periods", self.warnings)


class ManyChunksTest(CommandTest):
    """More processes and mappings than a thread keeps in mind, over several chunks of the file."""

    @classmethod
    def setUpClass(cls):
        generator, cls.recording, cls.expected = random.Random(1), running_program(), []
        images = {}
        for pid in range(1000, 1400):
            cls.recording.comm(pid, f"task{pid}", is_exec=True)
            images[pid] = [Image("pie/scenes", LIBRARY.base + slot * 0x100000)
                           for slot in generator.sample(range(40), 16 if pid % 50 == 0 else 1)]
            for image in images[pid]:
                image.map_into(cls.recording, pid)
        for _ in range(12000):
            pid, stack = generator.choice(list(images)), generator.choices(FUNCTIONS, k=generator.randint(1, 3))
            add_stack(cls.recording, *(generator.choice(images[pid]).at(function) for function in stack), pid=pid)
            cls.recording.add(200, bytes(600))
            cls.expected.append((f"task{pid}", stack))

    def test_every_sample_has_its_own_stack_in_its_place(self):
        samples = self.samples(*self.generated(self.recording), "--no-inline", "-j", 4)
        self.assertEqual([(sample["comm"], names(sample)) for sample in samples], self.expected)

    def test_a_report_counts_every_sample(self):
        counts = collections.Counter(stack[0] for _, stack in self.expected)
        costs = self.self_costs(*self.generated(self.recording), "--no-inline", "-j", 4)
        for function, count in counts.items():
            self.assertAlmostEqual(costs[function], 100 * count / len(self.expected), delta=0.006)

    def test_the_output_is_the_same_for_any_number_of_threads(self):
        arguments = self.generated(self.recording)
        for command in (["script"], ["report"], ["report", "--children", "--srcline"], ["export", "--format", "svg"]):
            with self.subTest(command):
                outputs = {self.succeed(*command, *arguments, "-j", jobs) for jobs in (1, 2, 7)}
                self.assertEqual(len(outputs), 1)

    def test_a_filter_that_passes_all_samples_changes_no_row(self):
        arguments = self.generated(self.recording)
        self.assertEqual(self.report(*arguments), self.report(*arguments, "--pid", "1000-1400"))


class SharedFirstPassTest(CommandTest):
    """Threads guess where records start, in a file whose samples hold what looks like records."""

    @classmethod
    def setUpClass(cls):
        generator, event = random.Random(2), Event("cpu-clock")
        event.fields |= Field.RAW
        cls.recording, cls.expected, comm = running_program(event), [], "scenes"
        add_stack(cls.recording, "count_down")
        decoy = cls.recording.records.pop()
        for index in range(3000):
            if generator.random() < 0.01:
                cls.recording.comm(PID, comm := f"task{index}")
            function = generator.choice(["spin", "ping", "pong"])
            add_stack(cls.recording, function, raw=bytes(4) + decoy * generator.randrange(12000 // len(decoy)))
            cls.expected.append((comm, [function]))

    def test_a_wrong_guess_changes_no_sample(self):
        for compression in (None, Kind.COMPRESSED):
            path = self.write("perf.data", self.recording.as_file(compression))
            samples = self.samples(path, "--symfs", symfs(), "--no-inline", "-j", 3)
            self.assertEqual([(sample["comm"], names(sample)) for sample in samples], self.expected)

    def test_damage_ends_the_file_at_the_same_place(self):
        damaged = copy.copy(self.recording)
        damaged.records = [*damaged.records[:2500], bytes(8), *damaged.records[2500:]]
        arguments = self.generated(damaged)
        alone, shared = ((self.succeed("report", *arguments, "-j", jobs), self.warnings) for jobs in (1, 3))
        self.assertEqual(shared, alone)
        self.assertIn("impossible size", self.warnings)


class ManyStacksTest(CommandTest):
    def test_threads_that_share_the_rows_of_a_report_print_them_in_order(self):
        generator = random.Random(3)
        stacks = "".join(";".join(f"f{generator.randrange(30)}" for _ in range(5)) + " 1\n" for _ in range(40000))
        path = self.write("stacks.folded", stacks.encode())
        for options in ([], ["--join-instances", "-g", "flat,0.01"], ["-g", "graph,0"]):
            with self.subTest(options):
                alone, shared = (self.succeed("report", path, *options, "-j", jobs) for jobs in (1, 4))
                self.assertEqual(len(set(re.findall(r"\[\.\] (f\d+)", alone))), 30)
                self.assertTrue(shared == alone)
