"""How perf's stacks of a JVM get their Java frames from the JFR file beside the recording."""
import jfr_writer
from generated import PID, running_program
from jfr_writer import Chunk, frame, thread, trace
from scheduler import START, Scheduler
from support import CommandTest, symfs

CODE = 0x7e00_0000_0000
INTERPRETER, COMPILED, MONITOR_STUB = CODE + 0x10, CODE + 0x110, CODE + 0x210
MAP = f"{CODE:x} 100 Interpreter\n{CODE + 0x100:x} 100 void Shop.sell()\n{CODE + 0x200:x} 100 %s\n"
MAIN = thread(PID, "main")
MICROSECONDS = 1000  # of a millisecond


class JavaStacksTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.machine = Scheduler()
        self.machine.recording.mmap2(PID, CODE, 0x1000, CODE, "//anon")
        self.machine.come_in(PID, 0)
        self.jfr = Chunk(events={"jdk.JavaMonitorEnter": jfr_writer.USUAL,
                                 "jdk.ThreadDump": [jfr_writer.TIME, "java.lang.String result"]})

    def recording(self, stub="_complete_monitor_locking_Java"):
        data = self.write("perf.data", self.machine.recording.as_file())
        self.write("perf.data.runtimes/recording", f"{data.stat().st_size} {jfr_writer.START - START}\n")
        self.write(f"perf.data.runtimes/perf-{PID}.map", MAP % stub)
        self.write(f"perf.data.runtimes/java-{PID}.jfr", self.jfr.as_file())
        return [data, "--symfs", symfs()]

    def test_interpreted_and_inlined_methods_get_their_lines(self):
        for start, place, leaf in ((0, INTERPRETER, frame("Shop.open", 3)),
                                   (50, COMPILED, frame("Shop.tax", 9, "Inlined"))):
            self.machine.compute(PID, start, start + 4, place)
            self.jfr.sample(trace(leaf, frame("Shop.sell", 5, "JIT compiled")), (start + 2) * MICROSECONDS, MAIN)
        leaves = [sample["frames"][0] for sample in self.samples(*self.recording(), "--event", "cpu-clock")]
        self.assertEqual([leaf["line"] for leaf in leaves], [3] * 4 + [9] * 4)

    def test_a_method_that_hides_its_loops_has_no_line_and_nothing_inlined(self):
        self.machine.compute(PID, 0, 4, COMPILED)
        self.machine.compute(PID, 50, 54, INTERPRETER)
        self.jfr.sample(trace(frame("Shop.open", 3)), 2 * MICROSECONDS, MAIN)  # the nearest, but of another method
        self.jfr.sample(trace(frame("Shop.tax", 9, "Inlined"), frame("Shop.sell", 5, "JIT compiled"),
                              frame("Shop.main", 20)), 30 * MICROSECONDS, MAIN)
        self.jfr.sample(trace(frame("Shop.open", 3)), 52 * MICROSECONDS, MAIN)
        self.write("perf.data.runtimes/hidden-loops", f"{PID} Shop.sell()V\n{PID + 1} *\n")
        samples = self.samples(*self.recording(), "--event", "cpu-clock")
        self.assertEqual([[each.get("line") or 0 for each in sample["frames"]] for sample in samples],
                         [[0, 20]] * 4 + [[3]] * 4)
        self.assertIn("50% of Java's samples lack their line", self.warnings)

    def test_a_monitor_that_compiled_code_waits_for_has_its_java_callers(self):
        self.machine.go_out(PID, 10, "spin", MONITOR_STUB)
        self.machine.come_in(PID, 40)
        self.jfr.add("jdk.JavaMonitorEnter", startTime=9 * MICROSECONDS, duration=32 * MICROSECONDS, eventThread=MAIN,
                     stackTrace=trace("Shop.sell", "Shop.main"))
        self.machine.go_out(PID, 50, "spin", MONITOR_STUB)  # of which JFR says nothing
        self.machine.come_in(PID, 55)
        self.jfr.sample(trace("Shop.open"), 56 * MICROSECONDS, MAIN)
        for stub in "_complete_monitor_locking_Java", "monitorenter Runtime1 stub":
            waits = self.folded(*self.recording(stub), "--event", "off-cpu")
            self.assertEqual({stack.partition(";")[2]: time for stack, time in waits.items()},
                             {f"Shop.main();Shop.sell();{stub};spin": 30_000_000, f"{stub};spin": 5_000_000})

    def test_jfrs_waits_stand_in_where_perf_has_none(self):
        self.machine.recording = running_program(self.machine.clock)
        self.machine.recording.mmap2(PID, CODE, 0x1000, CODE, "//anon")
        self.machine.compute(PID, 0, 4, COMPILED)
        for who, start in (MAIN, 9), (thread(PID + 1, "never-sampled"), 12):
            self.jfr.add("jdk.JavaMonitorEnter", startTime=start * MICROSECONDS, duration=30 * MICROSECONDS,
                         eventThread=who, stackTrace=trace("Shop.sell", "Shop.main"))
        waits = self.folded(*self.recording(), "--event", "off-cpu")
        self.assertEqual(list(waits.values()), [30_000_000] * 2)
        self.assertIn("never-sampled;Shop.main();Shop.sell()", waits)
        self.assertIn("only Java's waits", self.warnings)

    def dump(self, time, *frames):
        lines = "".join(f"\tat {each}\n\t- locked <0x1> (a Shop)\n" for each in frames)
        self.jfr.add("jdk.ThreadDump", startTime=time * MICROSECONDS,
                     result=f'"a "name"" #1 nid={PID:#x} waiting\n   java.lang.Thread.State: BLOCKED\n{lines}\n'
                            'Found one Java-level deadlock:\n"main":\n\tat Shop.again(Shop.java:1)\n')

    def test_waits_that_jfr_does_not_report_are_taken_from_its_thread_dumps(self):
        for start, end in (0, 10), (11, 15), (20, 30), (31, 45), (46, 60):
            self.machine.go_out(PID, start, "spin", MONITOR_STUB)
            self.machine.come_in(PID, end)
        self.dump(1, "Shop.open(Shop.java:3)")
        self.jfr.add("jdk.JavaMonitorEnter", startTime=19 * MICROSECONDS, duration=12 * MICROSECONDS - 1,
                     eventThread=MAIN, stackTrace=trace("Shop.sell", frame("Shop.main", 20)))
        self.dump(70, "Shop.close(java.base@17/Shop.java:9)", "Shop.main(Shop.java:20)")
        stub = "ObjectMonitor stub"  # stands for the JVM's own frames
        waits = self.folded(*self.recording(stub), "--event", "off-cpu")
        self.assertEqual({stack.partition(";")[2]: time // 10**6 for stack, time in waits.items()},
                         {f"Shop.open (inferred);{stub};spin": 10, f"{stub};spin": 4,
                          f"Shop.main();Shop.sell();{stub};spin": 10,
                          f"Shop.main() (inferred);Shop.close (inferred);{stub};spin": 28})
