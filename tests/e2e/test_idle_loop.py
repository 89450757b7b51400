"""`record -a` samples idle CPUs too, and of those samples only the work of interrupts is shown."""
from generated import KERNEL_TEXT, add_stack, map_kernel
from perf_writer import BIG_ENDIAN, LITTLE_ENDIAN, Event, Recording
from recording_support import MockPerfTest
from support import COMMAND
from terminal import Pty

FUNCTIONS = "_text do_idle arch_cpu_idle irq_exit_rcu __do_softirq net_rx_action sys_read _etext".split()
STACKS = [(0, "arch_cpu_idle do_idle")] * 50 + [(0, "net_rx_action __do_softirq arch_cpu_idle do_idle")] * 3 + [
    (0, "net_rx_action irq_exit_rcu do_idle"), (7, "sys_read")]


def address(function):
    return KERNEL_TEXT + 0x100 * FUNCTIONS.index(function)


class IdleLoopTest(MockPerfTest):
    def mark(self):
        event = self.chosen("-a", "--waits").split()[2]
        self.assertRegex(event, "/$", "a modifier must not keep the clock off idle CPUs")
        return int(event.split("config1=")[1].split(",")[0], 16)

    def arguments(self, config1, order=LITTLE_ENDIAN, form=Recording.as_file, names=FUNCTIONS):
        recording = Recording(Event(config1=config1), order=order)
        map_kernel(recording, size=0x1000)
        for pid, stack in STACKS:
            add_stack(recording, kernel=[address(function) + 2 for function in stack.split()], pid=pid)
        recording.finished_round()
        kallsyms = self.write("kallsyms", "".join(f"{address(name):x} T {name}\n" for name in names))
        return self.write("all.data", form(recording)), "--kallsyms", kallsyms

    def shares(self, *arguments, **options):
        return self.self_costs(*self.arguments(*arguments, **options))

    def test_top_shows_the_same(self):
        stream, *kallsyms = self.arguments(self.mark(), form=Recording.as_pipe)
        self.mock(stream=str(stream), lingers=True)
        session = Pty(["top", "-a", *kallsyms], {**self.environment, "TERM": "xterm"},
                      command=["env", "-C", self.scratch, *COMMAND])
        self.addCleanup(session.close)
        session.expect(b"net_rx_action")
        session.expect(b"80.0")

    def test_interrupts_stay_and_the_idle_loop_goes(self):
        mark = self.mark()
        for order in LITTLE_ENDIAN, BIG_ENDIAN:
            for form in Recording.as_file, Recording.as_pipe:
                self.assertEqual(self.shares(mark, order, form), {"net_rx_action": 80, "sys_read": 20})

    def test_perfs_own_recording_keeps_its_idle_loop(self):
        self.assertGreater(self.shares(0)["arch_cpu_idle"], 90)

    def test_without_names_all_of_an_idle_cpu_goes_and_that_is_said(self):
        self.assertEqual(list(self.shares(self.mark(), names=[]).values()), [100])
        self.assertIn("interrupts on idle CPUs is left out", self.warnings)
