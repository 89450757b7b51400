"""Writes what perf records of threads that run, wait and wake each other. Times are in milliseconds from the start.

    machine = Scheduler()
    machine.come_in(PID, 0)
    machine.go_out(PID, 10, "spin", "main")
"""
from generated import PID, add_stack, running_program
from perf_writer import LITTLE_ENDIAN, Event, Kind, Misc
from tracepoints import SCHED_SWITCH, SCHED_WAKING

MS = 10**6
MONOTONIC = 1
START = 100 * 10**9
SWITCH, SWITCH_CPU_WIDE, OUT, PREEMPTED = 14, 15, 1 << 13, 1 << 14
HARDIRQ, SOFTIRQ = 0x08, 0x10
SLEEPING, PREEMPTED_STATE, DEAD = 1, 0x100, 0x10


def at(milliseconds):
    return START + round(milliseconds * MS)


class Scheduler:
    """`form` is "counted" for context-switches, "mixed" for that and sched_waking, or else has both tracepoints:
    "traced", "cpu-wide" or "alone", which has no switch records. The tracepoints' ids are greater by `namespace`."""

    def __init__(self, form="traced", order=LITTLE_ENDIAN, cpu_event=None, namespace=0):
        self.form, self.namespace = form, namespace
        self.clock = cpu_event or Event(period=MS, clock=MONOTONIC)
        counts = form in ("counted", "mixed")
        self.switch = Event("context-switches", config=3, period=1) if counts else SCHED_SWITCH.event(316)
        self.waking = SCHED_WAKING.event(318)
        self.recording = running_program(self.clock, self.switch, *[self.waking] * (form != "counted"), order=order)
        self.named = {0, PID}
        self.pids = {0: 0}  # of the threads that are not PID's

    def pid_of(self, tid):
        return self.pids.get(tid, PID)

    def attach(self, tids, start, end):
        """As `cgbrowse record -p` does, which sees no exec."""
        del self.recording.records[0]
        self.clock.records_switches = self.form != "alone"
        self.recording.thread_map(*tids)
        for tid in tids:
            self.named.add(tid)
            self.recording.comm(PID, f"thread{tid}", tid=tid, time=0)
        self.recording.span(at(start), at(end))

    def fork(self, tid, time, name, pid=PID, parent=PID):
        self.named.add(tid)
        self.pids[tid] = pid
        self.recording.fork(pid, parent, tid, at(time))
        self.recording.comm(pid, name, tid=tid, time=at(time))

    def lose_records(self, time):
        self.recording.add_with_trailer(Kind.LOST, self.recording.words(100, 5), 0, time=at(time))

    def meet(self, tid):
        if tid not in self.named:
            self.named.add(tid)
            self.recording.comm(PID, f"thread{tid}", tid=tid, time=1)

    def record(self, tid, time, misc):
        self.meet(tid)
        if self.form == "cpu-wide":
            self.recording.add_with_trailer(SWITCH_CPU_WIDE, bytes(8), self.pid_of(tid), tid, at(time), misc)
        elif self.form != "alone":
            self.recording.add_with_trailer(SWITCH, b"", self.pid_of(tid), tid, at(time), misc)

    def sample(self, event, tid, time, places, raw=None, **fields):
        self.meet(tid)
        raw = {"common_pid": tid and tid + self.namespace, **raw} if event.tracepoint else b""
        add_stack(self.recording, *places, pid=self.pid_of(tid), tid=tid, time=at(time), event=event, raw=raw,
                  **fields)

    def come_in(self, tid, time):
        self.record(tid, time, Misc.USER)
        if self.form == "alone":
            self.sample(self.switch, 0, time, [0x1000], {"next_pid": tid + self.namespace}, cpu=tid % 64)

    def go_out(self, tid, time, *places, preempted=False, **fields):
        """Without places, the switch has no sample."""
        if places:
            self.sample(self.switch, tid, time, places, {"prev_state": PREEMPTED_STATE if preempted else SLEEPING},
                        cpu=tid % 64, **fields)
        self.record(tid, time, Misc.USER | OUT | PREEMPTED * preempted)

    def compute(self, tid, start, end, *places):
        for time in range(start, end):
            self.sample(self.clock, tid, time + 0.5, places)

    def wake(self, waker, tid, time, *places, flags=0, **fields):
        self.sample(self.waking, waker, time, places, {"pid": tid + self.namespace, "common_flags": flags}, **fields)

    def exit(self, tid, time):
        self.recording.exit(self.pid_of(tid), tid, at(time))
