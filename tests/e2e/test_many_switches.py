"""Waits do not depend on chunks, workers, compression or the ids that tracepoints use."""
import itertools
import random

from generated import PID
from perf_writer import Kind
from scheduler import HARDIRQ, MS, SLEEPING, Scheduler, at
from support import symfs
from test_waits import OTHER, WaitTest, two_waits

CHUNK = 2 << 20


def fill_a_chunk(machine):
    for _ in range(CHUNK // 60000 + 1):
        machine.recording.add(200, bytes(60000))


def erratic_threads(form, seed, namespace):
    """They mostly take turns as they should, but any record may be missing, late or at the time of another."""
    generator, machine, time, running = random.Random(seed), Scheduler(form, namespace=namespace), 0, set()
    steps = [0.001 if form == "alone" else 0, 0.01, 0.2, 0.3, 0.4]  # one CPU traces no two threads at once
    tids = range(PID, PID + 4)
    for tid in tids:
        machine.wake(tid, 0, -1 - tid / MS, "main")
    for _ in range(1000):
        tid, chance = generator.choice(tids), generator.random()
        time += generator.choice(steps if generator.random() < 0.97 else [2, 15])
        place = generator.choice(["spin", "play"])
        if chance < 0.01:
            machine.lose_records(time)
        elif chance < 0.015:
            machine.exit(tid, time)
            machine.recording.fork(PID, PID, tid, at(time + 0.1))
        elif chance < 0.05:
            machine.sample(machine.clock, tid, time, [place])
        elif chance < 0.07:
            machine.sample(machine.switch, tid, time, [place], {"prev_state": SLEEPING}, cpu=tid % 64)
        elif chance < 0.25:
            machine.wake(tid, generator.choice(tids), time, place, flags=HARDIRQ * (chance < 0.1), cpu=tid % 64)
        elif (tid in running) == (chance < 0.97):
            machine.go_out(tid, time, *[place] * (generator.random() < 0.95), preempted=generator.random() < 0.3)
            running.discard(tid)
        else:
            machine.come_in(tid, time)
            running.add(tid)
    return machine


class ManySwitchesTest(WaitTest):
    def derived_samples(self, machine):
        arguments = self.open(machine)
        return [line for event in ("wall-time", "woken-by", "latency")
                for line in self.succeed("script", "--json", *arguments, "--event", event).splitlines()]

    def test_waits_are_the_same_inside_a_pid_namespace(self):
        for seed, form in enumerate(["mixed", "traced", "alone"] * 2):
            outside, inside = (self.derived_samples(erratic_threads(form, seed, offset)) for offset in (0, 5000))
            self.assertGreater(len(outside), 500)
            for one, other in itertools.zip_longest(outside, inside):
                self.assertEqual(one, other, (form, seed))

    def test_a_loss_begins_at_the_last_switch_in_whichever_chunk(self):
        machine = Scheduler()
        machine.go_out(PID, 0, "spin", "main")
        fill_a_chunk(machine)
        machine.go_out(OTHER, 70, "play", "main")
        fill_a_chunk(machine)
        machine.lose_records(72)
        fill_a_chunk(machine)
        machine.lose_records(75)
        fill_a_chunk(machine)
        machine.come_in(PID, 100)
        for compression in (None, Kind.COMPRESSED):
            path = self.write("perf.data", machine.recording.as_file(compression))
            self.assertEqual(self.folded(path, "--symfs", symfs(), "--event", "off-cpu", "--tid", PID, "-j", 3),
                             {"scenes;main;spin": 70 * MS, "scenes;[lost records]": 30 * MS})

    def test_switches_that_are_not_compressed_count_among_those_that_are(self):
        recording = two_waits().recording
        data = recording.data(recording.records[:-5], Kind.COMPRESSED) + recording.data(recording.records[-5:], None)
        path = self.write("perf.data", recording.file_with(data, recording.feature_sections(Kind.COMPRESSED)))
        self.assertEqual(self.folded(path, "--symfs", symfs(), "--event", "off-cpu"),
                         {"scenes;main;spin": 30 * MS, "scenes;main;play": 50 * MS})

    def test_every_wait_counts_for_any_number_of_threads(self):
        machine, count = Scheduler("counted"), 70000
        machine.recording.add_with_trailer(Kind.FORK, bytes(24), PID, time=1)
        for time in range(count):
            machine.go_out(PID, time, *["spin"] * (time % 10 == 0))
            machine.come_in(PID, time + 0.75)
        arguments = self.open(machine)
        for jobs in (1, 3):
            self.assertEqual(self.folded(*arguments, "--event", "off-cpu", "-j", jobs),
                             {"scenes;spin": count * 0.075 * MS, "scenes;[no stack at the switch]": count * 0.675 * MS})
