"""Random but possible lives of threads, with the truth about them. Times are whole milliseconds."""
import collections
import random

from generated import IMAGES, PID
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN
from scheduler import Scheduler, at

END = 400
WAIT_PLACES = ["spin", "play", "handle_signal"]
WAKER, SLEEPER, OLD, SHARED_TID, SHARED_PID, DOOMED = range(PID + 1, PID + 7)


class History:
    """An attached process whose threads sleep, run, start, exit and call exec, with ids that are used again.

    `wakers` has the time of the waits that each function ended.
    """

    def __init__(self, seed, form, namespace=0):
        self.random, self.form, self.namespace = random.Random(seed), form, namespace
        self.order = self.random.choice([LITTLE_ENDIAN, BIG_ENDIAN])
        self.steps, self.lives, self.wakers = [], {}, collections.Counter()
        for tid in (PID, WAKER, SLEEPER, OLD):
            self.lives[f"thread{tid}"] = [(0, END)]
        self.run(WAKER, 0, END)
        for tid in (PID, OLD):
            self.take_turns(tid, self.random.randrange(-20, 40), END, exits=False)
        self.reuse(SHARED_TID, PID)
        self.reuse(SHARED_PID, SHARED_PID)
        self.exec_by_second_thread(DOOMED, DOOMED + 1)

    def step(self, time, action):
        if 0 <= time <= END:
            self.steps.append((time, action))

    def run(self, tid, start, end):
        for time in range(start, end):
            self.step(time + 0.5, lambda machine, time=time: machine.compute(tid, time, time + 1, "library_spin"))

    def wait(self, tid, start, end):
        place, waker = self.random.choice(WAIT_PLACES), self.random.choice(["main", "raise_signal", None])
        self.step(start, lambda machine: machine.go_out(tid, start, place, preempted=not waker))
        if waker and 0 < end <= END and self.form != "counted":
            woken = end - self.random.uniform(0.01, 0.1)
            self.step(woken, lambda machine: machine.wake(WAKER, tid, woken, waker))
            self.wakers[waker] += end - max(start, 0)

    def take_turns(self, tid, time, end, exits=True):
        """It comes in at `time`. Unless it exits, it may be in any state at the end."""
        while time < end:
            self.step(time, lambda machine, time=time: machine.come_in(tid, time))
            out = min(time + self.random.randint(1, 5), end)
            self.run(tid, time, out)
            time = out + self.random.choice([1, 3, 20, 60])
            if exits and time >= end:
                self.run(tid, out, end)
            elif out < end:
                self.wait(tid, out, time)

    def start(self, tid, pid, start, end):
        name = f"life{len(self.lives)}"
        self.step(start, lambda machine: machine.fork(tid, start, name, pid))
        self.take_turns(tid, start + 1, end)
        self.lives[name] = [(start, end)]
        return name

    def exit(self, tid, time):
        self.step(time, lambda machine: machine.exit(tid, time))

    def reuse(self, tid, pid):
        times = sorted(self.random.sample(range(5, END, 5), 6))
        for start, end in zip(times[::2], times[1::2]):
            self.start(tid, pid, start, end)
            self.exit(tid, end)

    def exec_by_second_thread(self, pid, tid):
        first, second, time, end = sorted(self.random.sample(range(5, END, 5), 4))

        def call_exec(machine):
            machine.recording.comm(pid, leader, time=at(time), is_exec=True)
            for image in IMAGES[machine.recording.arch]:
                image.map_into(machine.recording, pid, time=at(time))

        leader = self.start(pid, pid, first, time - 1)
        self.start(tid, pid, second, time)
        self.exit(pid, time - 1)
        self.step(time, call_exec)
        self.take_turns(pid, time, end)
        self.exit(pid, end)
        self.lives[leader].append((time, end))

    def lives_from(self, time):
        """How long each thread lived from then on, by its name."""
        lengths = {name: sum(max(end - max(start, time), 0) for start, end in times)
                   for name, times in self.lives.items()}
        return {name: length for name, length in lengths.items() if length}

    def record(self, loss=None):
        """`loss` is a pair of times between which all records are lost."""
        machine = Scheduler(self.form, self.order, namespace=self.namespace)
        machine.attach([PID, WAKER, SLEEPER, OLD], 0, END)
        steps = [step for step in self.steps if not loss or not loss[0] < step[0] < loss[1]]
        if loss:
            steps.append((loss[1], lambda machine: machine.lose_records(loss[1])))
        for number, (_, action) in enumerate(sorted(steps, key=lambda step: step[0])):
            action(machine)
            if number % 200 == 0:
                machine.recording.finished_round()
        return machine
