"""What is advised to someone who may not sample the kernel."""
from generated import PID, add_stack, running_program
from perf_writer import Event
from recording_support import skip_unless_perf_records
from support import FIXTURES, tool
from terminal import TmuxTest

MS = 1000000


class AdviceTest(TmuxTest):
    def test_time_in_the_kernel_is_not_taken_for_waiting(self):
        for name, is_blind in ("cpu-clock", False), ("cpu-clock:u", True), ("cpu-clock/freq=999/uH", True):
            recording = running_program(Event(name, period=MS, excludes_kernel=is_blind))
            for time in range(1, 130):
                add_stack(recording, "spin", time=time * MS)
            recording.exit(PID, time=1000 * MS)
            notes = self.succeed("doctor", *self.generated(recording))
            self.assertEqual(("off the CPU" in notes, "in the kernel or waiting" in notes), (not is_blind, is_blind))
            self.assertEqual("sudo cgbrowse record" in notes, is_blind)

    def test_the_waits_of_a_flight_recording_are_no_sign_that_rights_were_lacking(self):
        self.browse(FIXTURES / "jfr/jdk25.jfr.xz", size=(160, 24))
        self.press("W")
        self.expect("see `cgbrowse record --waits`")

    def test_the_key_for_wakers_does_not_advise_what_was_just_run(self):
        skip_unless_perf_records()
        self.write("spin", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; sleep .01")
        tool("env", "-C", self.scratch, "perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
             "--switch-events", "-o", "perf.data", "sh", "spin")
        self.browse("perf.data", size=(160, 24))
        self.press("W")
        self.expect("only root may record that")
