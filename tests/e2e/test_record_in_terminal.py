"""`record` and `top` with the browser open."""
import os
import shlex
import signal

from recording_support import MockPerfTest, is_running, skip_unless_perf_records
from support import COMMAND, symfs
from terminal import Pty, TmuxTest


class WatchingTest(MockPerfTest):
    def open(self, *arguments):
        session = Pty(["--symfs", symfs(), *arguments], {**self.environment, "TERM": "xterm"},
                      command=["env", "-C", self.scratch, *COMMAND])
        self.addCleanup(session.close)
        return session

    def test_a_file_is_shown_while_it_grows_with_the_names_that_it_still_lacks(self):
        self.recording.events[0].name = "told-apart"
        self.write("stream", self.recording.as_pipe())
        self.mock(file="unfinished", lingers=True)
        session = self.open("record", "-p", os.getpid())
        session.expect(b"told-apart")
        session.expect(b"spin")
        session.answer(b"q")
        self.assertEqual(session.wait(), 0)
        self.assertIn(b"wrote 3 samples", session.output)

    def test_the_browser_sees_nothing_of_a_failed_start(self):
        for command in "record", "top":
            self.mock_misses(misses=2, in_pipe=command == "top", file="unfinished", lingers=True)
            session = self.open(command, "-p", self.start("sleep", "60").pid)
            session.expect(b"spin")
            session.answer(b"q")
            self.assertEqual(session.wait(), 0)
            self.assertNotIn(b"failed", session.output)

    def test_however_top_ends_perf_does_and_the_process_goes_on(self):
        target = self.start("sleep", "60")
        self.mock(lingers=True)
        for number in None, signal.SIGHUP, signal.SIGKILL:
            session = self.open("top", "-p", target.pid)
            session.expect(b"spin")
            if number:
                session.process.send_signal(number)
            else:
                session.answer(b"q")
            self.assertEqual(session.wait(), -(number or 0))
            self.await_end(self.last_call()["pid"])
            self.assertTrue(is_running(target.pid))
        self.assertFalse(list(self.scratch.glob("perf.data*")))

    def test_perfs_own_name_for_attaching_hides_no_other_process(self):
        self.mock(lingers=True)
        self.open("top", "--pid", os.getpid()).expect(b"spin")

    def test_an_old_perf_is_not_pinged_but_told_not_to_buffer(self):
        self.mock(lingers=True, refuse=[["--control", "  Error: unknown option `control=fd:5'"]])
        self.open("top", "-p", os.getpid()).expect(b"spin")
        self.assertIn("--no-buffering", self.last_call()["words"])

    def record_to_the_end(self, *arguments):
        session = self.open("record", *arguments)
        session.expect(b"exited with status 0")
        session.answer(b"q")
        self.assertEqual(session.wait(), 0)
        return session

    def logs(self):
        return {path.name: path.read_text() for path in self.scratch.glob("*.log*")}

    def test_a_log_moves_with_its_recording_and_a_file_of_that_name_is_kept(self):
        self.write("perf.data.log", "mine")
        for word in "first", "second", "third":
            self.record_to_the_end("echo", word)
        mine = {"perf.data.log.old": "mine"}
        self.assertEqual(self.logs(), {"perf.data.log": "third\n", "perf.data.old.log": "second\n", **mine})
        self.record_to_the_end("true", "prints nothing")
        self.assertEqual(self.logs(), {"perf.data.old.log": "third\n", **mine})
        self.succeed("record", "true")
        self.assertEqual(self.logs(), mine)

    def test_the_command_has_no_terminal_to_start_a_pager_on(self):
        self.record_to_the_end("sh", "-c", "for fd in 0 1 2; do test -t $fd || echo none; done")
        self.assertEqual(self.logs(), {"perf.data.log": "none\n" * 3})

    def test_what_is_not_recorded_is_said_on_the_screen_and_not_behind_it(self):
        self.mock(refuse=[["sched:", "can't access trace events"]])
        session = self.record_to_the_end("--waits", "echo")
        self.assertIn(b"who ends a wait is not recorded", session.output)
        self.assertNotIn(b"warning: ", session.output)

    def test_an_archive_of_a_stream_is_private(self):
        self.addCleanup(os.umask, os.umask(0o022))
        self.mock(lingers=True)
        session = self.open("top", "-p", os.getpid())
        session.expect(b"spin")
        session.answer(b"Z")
        session.expect(b"cgbrowse.0.cgb")
        self.assertEqual((self.scratch / "cgbrowse.0.cgb").stat().st_mode & 0o777, 0o600)

    def test_a_failure_leaves_the_screen_and_the_older_file_alone(self):
        self.write("perf.data", self.recording.as_file())
        self.mock(file="mock.json", status=255)
        session = self.open("record", "true")
        self.assertEqual(session.wait(), 1)
        self.assertIn(b"perf failed with status 255", session.output)
        self.assertNotIn(b"\033", session.output)
        self.assertEqual((self.scratch / "perf.data").read_bytes(), self.recording.as_file())


class CommandOutputTest(TmuxTest):
    def test_it_is_off_the_screen_and_out_of_the_stream_but_readable(self):
        skip_unless_perf_records()
        self.write("noisy", "echo $$ >pid; printf '\\033[2Jto out\\n'; echo to err >&2; while :; do :; done")
        self.start_shell()
        for command in "top", "record":
            self.run_line(f"clear; {shlex.join(COMMAND)} {command} -- sh noisy; echo status $?")
            self.expect("Self%")
            self.assertNotIn("to out", self.screen())
            self.press("O")
            self.expect("to err")
            self.press("q", "q")
            self.expect("status 0")
            self.assertIn("\nto out\nto err\n", self.screen())
            self.assertFalse(is_running(int((self.scratch / "pid").read_text())))
        self.assertEqual((self.scratch / "perf.data.log").read_text(), "\033[2Jto out\nto err\n")
