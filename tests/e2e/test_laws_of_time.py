"""What holds for any recording of waits, tried on seeded random ones."""
import collections
import json
import random
import shlex

from generated import PID
from histories import END, OLD, SLEEPER, WAKER, History
from perf_writer import Kind
from scheduler import MS, at
from support import COMMAND, symfs
from terminal import TmuxTest, wait_until
from test_waits import WaitTest

FORMS = ("counted", "mixed", "traced", "cpu-wide", "alone")
EVENTS = ("wall-time", "off-cpu", "latency", "cpu-clock")


def histories(count, forms=FORMS):
    return (History(seed, forms[seed % len(forms)], namespace=5000 * (seed % 3 == 0)) for seed in range(count))


class LawTest(WaitTest):
    def lives(self, *arguments):
        """Milliseconds by the name of the thread."""
        lives = collections.Counter()
        for stack, value in self.folded(*arguments, "--event", "wall-time", "--split-by", "thread").items():
            lives[stack.split()[0]] += value
        return {name: value / MS for name, value in lives.items()}


class TimeAddsUpTest(LawTest):
    def test_a_threads_wall_time_is_its_life_within_the_recording(self):
        for seed, history in enumerate(histories(30)):
            with self.subTest(seed=seed, form=history.form):
                self.assertEqual(self.lives(*self.open(history.record())), history.lives_from(0))

    def test_the_wakers_weigh_what_the_waits_do(self):
        for seed, history in enumerate(histories(16, FORMS[1:])):
            machine = history.record()
            wakers = self.times(machine, "woken-by")
            with self.subTest(seed=seed, form=history.form):
                self.assertAlmostEqual(sum(wakers.values()), sum(self.times(machine, "off-cpu").values()))
                self.assertEqual({name: wakers.get(name, 0) for name in history.wakers}, history.wakers)


class DoubtStaysWhereItIsTest(LawTest):
    def waits_until(self, machine, event, time):
        waits = self.samples(*self.open(machine), "--event", event)
        return sorted(json.dumps(wait) for wait in waits if wait["time"] + wait["period"] <= at(time))

    def test_a_loss_changes_no_wait_that_ended_before_it(self):
        for seed, history in enumerate(histories(15)):
            start = random.Random(seed).randrange(100, END - 50)
            whole, lossy = history.record(), history.record(loss=(start + 0.6, start + 30.2))
            with self.subTest(seed=seed, form=history.form):
                for event in ["off-cpu"] + ["woken-by"] * (history.form != "counted"):
                    before = self.waits_until(whole, event, start)
                    self.assertGreater(len(before), 2)
                    self.assertEqual(self.waits_until(lossy, event, start), before)
                self.assertIn("[lost records]", self.times(lossy, "wall-time"))
                lives = self.lives(*self.open(lossy))
                self.assertEqual([lives[f"thread{tid}"] for tid in (PID, WAKER, SLEEPER, OLD)], [END] * 4)


class EveryWayAgreesTest(LawTest, TmuxTest):
    def answers(self, history, *arguments, stdin=b""):
        events = EVENTS + ("woken-by",) * (history.form != "counted")
        return {event: sorted(self.succeed("export", *arguments, "--event", event, "--split-by", "thread",
                                           stdin=stdin).splitlines()) for event in events}

    def test_a_file_a_pipe_and_an_archive(self):
        for seed, history in enumerate(histories(5)):
            machine = history.record(loss=(100.6, 120.2) if seed % 2 else None)
            recording, root = machine.recording, ["--symfs", symfs(machine.recording.arch)]
            expected = self.answers(history, *self.open(machine))
            self.succeed("archive", *self.open(machine), "-o", f"{seed}.cgb")
            packed = self.write("packed.data", recording.as_file(Kind.COMPRESSED2))
            with self.subTest(seed=seed):
                self.assertEqual(self.answers(history, "-", *root, stdin=recording.as_pipe()), expected)
                self.assertEqual(self.answers(history, packed, *root, "-j", 1), expected)
                self.assertEqual(self.answers(history, f"{seed}.cgb"), expected)

    def archive_stream(self, machine, number, window, writer):
        """Returns the name of what the browser has when the stream has ended."""
        stream = machine.recording.as_pipe()
        self.write("first", stream[:len(stream) // 2])
        self.write("second", stream[len(stream) // 2:])
        self.run_line(f"clear; ({writer}) | {shlex.join(COMMAND)} - --window {window} "
                      f"--symfs {symfs(machine.recording.arch)} --event cpu-clock; echo ended {number} $?")
        wait_until(lambda: " samples" in self.screen() and "[live" not in self.screen(), self.screen)
        self.press("Z")
        self.expect(f"saved as cgbrowse.{number}.cgb")
        self.press("q")
        self.expect(f"ended {number} 0")
        return f"cgbrowse.{number}.cgb"

    def test_a_threads_wall_time_is_its_life_within_a_window(self):
        self.start_shell()
        for seed, history in enumerate(histories(5)):
            archive = self.archive_stream(history.record(), seed, 0.17 + seed / 30, "cat first second")
            start = (min(row["time"] for row in self.samples(archive, "--event", "wall-time")) - at(0)) / MS
            with self.subTest(seed=seed):
                self.assertGreater(start, 0)
                self.assertEqual({name: round(time, 4) for name, time in self.lives(archive).items()},
                                 {name: round(time, 4) for name, time in history.lives_from(start).items()})

    def test_a_stream_in_batches(self):
        """With a window, even one that drops nothing, the stream is not read again at its end."""
        self.start_shell()
        for seed, history in enumerate(histories(5)):
            machine = history.record(loss=(100.6, 120.2) if seed % 2 else None)
            self.archive_stream(machine, seed, 1000, "cat first; sleep 0.3; cat second")
            with self.subTest(seed=seed):
                self.assertEqual(self.answers(history, f"cgbrowse.{seed}.cgb"),
                                 self.answers(history, *self.open(machine)))
