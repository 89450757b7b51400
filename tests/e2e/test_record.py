"""`record` without a terminal: with a mock for what perf may say, and with the real perf where that may record."""
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import unittest

from generated import running_program
from perf_writer import Event
from recording_support import MockPerfTest, is_running, skip_unless_perf_records
from support import COMMAND, HANG_SECONDS, CommandTest, tool
from terminal import wait_until

PARANOID = ("Error:\nConsider adjusting /proc/sys/kernel/perf_event_paranoid setting\n"
            "perf_event_paranoid setting is 3:\n  -1: all\n  Ignore mlock limit after perf_event_mlock_kb\n")
NO_TRACEFS = "event syntax error: 'sched:sched_switch'\n   \\___ can't access trace events\n"
CONTEXT_SWITCHES = 3


class ChoiceTest(MockPerfTest):
    def test_it_prints_the_command_that_it_runs_and_uses_no_shell(self):
        words = ["printf", "%s|", "a b", "$HOME;*", "-F", "it's"]
        self.assertEqual(self.succeed("record", "--", *words), "a b|$HOME;*|-F|it's|")
        printed = shlex.split(self.warnings.splitlines()[0])
        self.assertEqual(printed[printed.index("perf") + 1:], self.last_call()["words"])
        self.assertIn("wrote 3 samples to perf.data", self.warnings)

    def test_the_command_needs_no_dashes_before_it(self):
        self.assertEqual(self.succeed("-F", "99", "record", "--waits", "echo", "-F", "--waits"), "-F --waits\n")

    def test_what_is_given_is_passed_on(self):
        chosen = self.chosen("-e", "page-faults", "-F", "77", "--call-graph", "fp", "-o", "mine", "-p", os.getpid(),
                             "--duration", "20ms")
        for words in "-e page-faults -F 77 --call-graph fp", f"-p {os.getpid()} -o mine -- sleep 0.02":
            self.assertIn(f" {words} ", chosen)
        self.assertIn(" -e faults -F ", self.chosen("--event", "faults", "--pid", os.getpid()))

    def test_tracepoints_are_not_thinned_out_by_a_rate(self):
        chosen = self.chosen("--waits", "-F", "500", "-e", "cycles:u", "true")
        self.assertIn(" -e cycles/freq=500/u -e sched:sched_switch -e sched:sched_waking --switch-events ", chosen)
        self.assertNotIn(" -F ", chosen + self.chosen("-e", "syscalls:sys_enter_read", "true"))

    def test_the_rate_reaches_every_event_of_a_list(self):
        for given, passed in (("cpu-clock,faults:u", "cpu-clock/freq=99/,faults/freq=99/u"),
                              ("cpu_core/cycles/P,cs//", "cpu_core/cycles,freq=99/P,cs/freq=99/"),
                              ("cpu/event=1,name='a/b'/,r1a8", "cpu/event=1,name='a/b',freq=99/,r1a8/freq=99/"),
                              ("{cycles,faults}:u,cs", "{cycles/freq=99/,faults/freq=99/}:u,cs/freq=99/"),
                              ("{cycles,faults}:S,cs", "{cycles/freq=99/,faults}:S,cs/freq=99/"),
                              ("cs/period=5/,irq:a/call-graph=no/", "cs/period=5/,irq:a/call-graph=no/"),
                              ("mem:0x10/8:w,cs", "mem:0x10/8:w,cs/freq=99/")):
            self.assertIn(f" -e {passed} ", self.chosen("--waits", "-F", "99", "-e", given, "true"))
        self.assertRegex(self.chosen("-e", "cpu-clock,irq:softirq_entry", "true"), r" cpu-clock/freq=\d+/,irq:\w+ ")

    def test_an_event_that_a_new_perf_drops_counts_as_refused(self):
        dropped = ("Error:\nFailure to open event '{0}' on PMU 'x' which will be removed.\n"
                   "The {0} event is not supported.")
        self.mock(warn=[[event, dropped.format(event)] for event in ("sched:sched_switch", "odd")])
        self.assertIn(" -e context-switches/period=1/ ", self.chosen("--waits", "true"))
        self.assertIn("who ends a wait is not recorded", self.warnings)
        result = self.attempt("record", "-e", "cpu-clock", "-e", "odd", "true")
        self.assertEqual(result.status, 1)
        self.assertIn("perf failed: The odd event is not supported", result.stderr)

    def test_waits_without_tracepoints(self):
        self.mock(refuse=[["sched:", NO_TRACEFS]])
        self.assertIn(" -e context-switches/period=1/ --switch-events -F ", self.chosen("--waits", "true"))
        self.assertIn("who ends a wait is not recorded", self.warnings)

    def test_waits_when_perf_silently_leaves_the_kernel_out(self):
        switches = Event("context-switches:u", config=CONTEXT_SWITCHES, excludes_kernel=True)
        self.write("stream", running_program(switches).as_pipe())
        chosen = self.chosen("--waits", "true")
        self.assertRegex(chosen, "^ record -e cpu-clock --switch-events -F ")
        self.assertRegex(self.warnings, "have no stacks.*perf_event_paranoid=1")

    def test_an_old_perf_gets_only_what_it_knows(self):
        new = "--buildid-mmap", "--no-bpf-event", "--sample-cpu"
        self.mock(refuse=[[option, f"  Error: unknown option `{option[2:]}'\n\n Usage: perf record"] for option in new])
        chosen = self.chosen("-p", os.getpid())
        self.assertFalse(set(new) & set(chosen.split()), chosen)
        self.assertIn(" --buildid-all ", chosen)

    def test_an_old_kernel_gets_a_table_of_build_ids(self):
        self.assertIn(" --buildid-mmap ", self.chosen("-p", os.getpid()))
        self.mock(refuse=[["--buildid-mmap", "Failed: no support to record build id in mmap events"]])
        self.assertIn(" --buildid-all ", self.chosen("-p", os.getpid()))

    def test_a_refused_buffer_shrinks(self):
        self.mock(refuse=[[f"{1 << n}M", "Permission error mapping pages."] for n in range(9)])
        self.assertRegex(self.chosen("true"), r" -m \d+K ")

    def test_the_users_perfconfig_is_set_aside(self):
        self.write(".perfconfig", "[record]\nbuild-id = skip\n")
        self.succeed("record", "true")
        self.assertEqual(self.last_call()["config"], "/dev/null")
        self.assertIn("PERF_CONFIG=/dev/null perf record", self.warnings)

    def test_a_process_is_recorded_with_all_its_descendants(self):
        server = self.start("sh", "-c", "sh -c 'sleep 60 & echo $$ $! >pids; mv pids workers; wait' & wait",
                            start_new_session=True)
        self.addCleanup(os.killpg, server.pid, signal.SIGKILL)
        self.await_file("workers")
        tree = [str(server.pid), *(self.scratch / "workers").read_text().split()]
        for given in tree[:1], tree[:2]:
            self.assertIn(f" -p {','.join(tree)} ", self.chosen("-p", ",".join(given)))
        self.assertNotIn("warning", self.warnings)

    def test_a_child_that_ends_as_perf_starts_is_left_out(self):
        child = self.start("sleep", "60")
        self.mock(ends=child.pid)
        self.assertNotRegex(self.chosen("-p", os.getpid()), rf",{child.pid}\b")
        self.assertFalse(is_running(child.pid))

    def test_a_thread_that_ends_in_the_trial_costs_nothing(self):
        target = self.start("sleep", "60").pid
        usual = self.chosen("--waits", "-p", target)
        self.mock(trial_misses=8)
        self.assertEqual(self.chosen("--waits", "-p", target), usual)

    def test_where_threads_keep_ending_only_the_old_ones_are_named(self):
        server = self.start("sh", "-c", "sleep 60 & touch forked; wait", start_new_session=True)
        self.addCleanup(os.killpg, server.pid, signal.SIGKILL)
        self.await_file("forked")
        self.mock_misses(misses=19)
        self.assertIn(f" --inherit -t {server.pid} ", self.chosen("-p", server.pid))
        self.assertIn("warning: 1 young thread is not recorded", self.warnings)

    def test_a_stream_has_nothing_of_a_failed_start(self):
        target = self.start("sleep", "60").pid
        for command in [], ["--", "true"]:
            self.mock_misses(misses=2, in_pipe=True)
            run = subprocess.run([*COMMAND, "record", "-o", "-", "-p", str(target), *command], check=True,
                                 capture_output=True, cwd=self.scratch, env=self.environment, timeout=HANG_SECONDS)
            self.assertEqual(run.stdout, self.recording.as_pipe())

    def test_a_command_that_exits_as_perf_would_is_not_run_again(self):
        for output in "perf.data", "-":
            result = self.attempt("record", "-o", output, "-p", os.getpid(), "sh", "-c", "echo once >>ran; exit 255")
            self.assertEqual(result.status, 255)
        self.assertEqual((self.scratch / "ran").read_text(), "once\n" * 2)

    def test_a_command_is_one_whatever_files_there_are(self):
        self.assertIn("top: No such file", self.attempt("-i", "top").stderr)
        for name in "record", "top", "annotate":
            self.write(name, self.recording.as_file())
            self.assertEqual(self.attempt(name).status, 2)
            for words in [f"./{name}"], ["report", name]:
                self.assertIn("Samples: 3", self.succeed(*words))
        self.assertFalse((self.scratch / "calls.json").exists())
        self.assertEqual(self.succeed("record", "echo", "ran"), "ran\n")
        self.assertEqual(self.attempt("tip").status, 1)

    def test_wrong_usage(self):
        for words, text in ((["record", "-p", "1", "-a"], "not both"), (["record", "-p", "x"], "not a pid"),
                            (["record", "-d", "soon", "true"], "not a time"), (["top", "true"], "needs a terminal"),
                            (["report", "-g", "dwarf"], "is for record"), (["recrod", "true"], "'record'?")):
            result = self.attempt(*words)
            self.assertEqual(result.status, 2, words)
            self.assertIn(text, result.stderr)


class DumpTest(MockPerfTest):
    def dump(self, *arguments):
        return int(re.search(r"dwarf,(\d+)", self.chosen(*arguments))[1])

    def test_waits_get_whole_dumps_unless_there_may_be_too_many(self):
        whole = self.dump("true")
        self.assertEqual(self.dump("--waits", "true"), whole)
        self.assertEqual(self.dump("--waits", "-p", self.start("sleep", "600").pid), whole)
        self.assertEqual(self.dump("--waits", "-a"), whole // 2)


class EndTest(MockPerfTest):
    def setUp(self):
        super().setUp()
        self.write("perf.data", "older")
        self.write("perf.data.old", "oldest")

    def files(self):
        return {path.name: path.read_bytes() for path in self.scratch.glob("perf.data*")}

    def assert_fails(self, arguments, pattern, status=1, also={}):
        result = self.attempt("record", *arguments)
        self.assertEqual(result.status, status, result.stderr)
        self.assertRegex(result.stderr, f"\\A(cgbrowse: perf record .*\n)?cgbrowse: .*{pattern}.*\n\\Z")
        self.assertEqual(self.files(), {"perf.data": b"older", "perf.data.old": b"oldest", **also})

    def test_a_file_that_is_no_recording_outlasts_any_number_of_them(self):
        self.write("notes.txt", "mine")
        for _ in range(3):
            self.succeed("record", "-o", "notes.txt", "true")
        self.assertEqual((self.scratch / "notes.txt.old.old").read_text(), "mine")

    def test_the_older_file_is_kept_and_the_status_passed_on(self):
        self.assertEqual(self.attempt("record", "sh", "-c", "exit 7").status, 7)
        self.assertEqual(self.files(), {"perf.data": self.recording.as_file(), "perf.data.old": b"older"})

    def test_no_perf(self):
        self.environment["PATH"] = str(self.scratch)
        self.assert_fails(["/bin/true"], "perf is not on PATH: install")

    def test_help_and_version_record_nothing(self):
        self.environment["PATH"] = str(self.scratch)
        for command in "record", "top":
            for option in "--help", "--version":
                self.assertEqual(self.succeed(command, option), self.succeed(option))

    def test_no_permission(self):
        self.mock(refuse=[["record", PARANOID]])
        self.assert_fails(["true"], "is 3.*sysctl kernel.perf_event_paranoid=2")

    def test_no_process(self):
        ended = self.start("true")
        self.await_end(ended.pid)
        self.assert_fails(["-p", ended.pid], f"{ended.pid} is gone")
        ended.wait()
        self.assert_fails(["-p", f"{os.getpid()},{ended.pid}"], f"{ended.pid} is gone")

    def test_no_command(self):
        self.assert_fails(["whole"], r"did you mean \./whole", 127)
        self.assert_fails(["./whole"], "Permission denied", 126)

    def test_no_event(self):
        self.mock(refuse=[["odd", "event syntax error: 'odd'\n    \\___ parser error\n\n Usage: perf record\n  -e"]])
        self.assert_fails(["-e", "odd", "true"], "'odd'; parser error .`perf list`")

    def test_no_room(self):
        self.assert_fails(["-o", "/dev/full", "true"], "the disk is full; free some")
        self.assert_fails(["-o", "nowhere/perf.data", "true"], "No such file")

    def test_a_recording_that_breaks_off_displaces_nothing(self):
        self.mock(file="mock.json", status=255)
        self.assert_fails(["true"], "status 255")
        self.mock(file="unfinished", status=255)
        self.assert_fails(["true"], "3 samples so far are in perf.data.partial",
                          also={"perf.data.partial": self.recording.as_file(killed=True)})

    def test_a_thread_that_ends_as_perf_starts_costs_no_file(self):
        self.mock_misses(misses=2)
        self.assertIn(" -p ", self.chosen("-p", self.start("sleep", "60").pid))
        self.assertNotIn("warning", self.warnings.lower())
        self.assertEqual(self.files(), {"perf.data": self.recording.as_file(), "perf.data.old": b"older"})

    def test_threads_that_end_at_every_start(self):
        """The target is a Python, for which a folder of runtimes is made."""
        target = self.start(sys.executable, "-c", "import time; time.sleep(60)")
        for part in {"misses": 99}, {"trial_misses": 99}:
            self.mock_misses(**part)
            result = self.attempt("record", "-p", target.pid)
            self.assertEqual(result.status, 1)
            self.assertIn("cannot attach: each time it started, a thread", result.stderr)
            self.assertEqual(self.files(), {"perf.data": b"older", "perf.data.old": b"oldest"})

    def test_an_earlier_partial_file_stays(self):
        self.write("perf.data.partial", "earlier")
        self.mock(file="unfinished", status=255)
        self.assert_fails(["true"], r"so far are in perf\.data\.partial\.2", also={
            "perf.data.partial": b"earlier", "perf.data.partial.2": self.recording.as_file(killed=True)})

    def test_a_file_that_the_command_needs_is_not_moved(self):
        self.write("script", "#!/bin/sh\n").chmod(0o755)
        for words in (["-o", "script", "./script"], ["-o", "script", "sh", "script"], ["cat", "perf.data.old"],
                      ["true", "--input=perf.data"]):
            self.assert_fails(words, "will not overwrite the input")
        self.assertEqual((self.scratch / "script").read_text(), "#!/bin/sh\n")

    def test_a_recording_may_be_named_after_a_word_of_the_command(self):
        for _ in range(3):
            self.succeed("record", "-o", "bench", "echo", "bench")

    def test_a_file_that_is_being_recorded_is_left_alone(self):
        first = self.start_lingering("-p", self.start("sleep", "600").pid)
        self.mock()
        for words in ["record", "true"], ["report", "whole", "-o", "perf.data"]:
            result = self.attempt(*words)
            self.assertEqual(result.status, 1)
            self.assertIn("is being written by another", result.stderr)
        self.succeed("record", "-o", "other", "true")
        first.terminate()
        self.assertEqual(first.wait(HANG_SECONDS), 0)
        self.assertEqual(self.files(), {"perf.data": self.recording.as_file(), "perf.data.old": b"older"})

    def test_however_we_end_perf_does_and_the_process_goes_on(self):
        target = self.start("sleep", "60")
        for number in signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGKILL:
            recorder = self.start_lingering("-p", target.pid)
            recorder.send_signal(number)
            self.assertIn(recorder.wait(HANG_SECONDS), (0, -number))
            self.await_end(self.last_call()["pid"])
            self.await_end(self.last_call()["parent"])
            self.assertTrue(is_running(target.pid))


class RealPerfTest(CommandTest):
    def setUp(self):
        super().setUp()
        skip_unless_perf_records()

    def test_the_file_is_an_ordinary_one_with_stacks_and_build_ids(self):
        self.write(".perfconfig", "[record]\nbuild-id = skip\n")
        program = "import sys, time\nwhile time.process_time() < .1: pass\nprint(input()); sys.exit(5)"
        result = self.attempt("record", "--", sys.executable, "-c", program, stdin=b"heard\n")
        self.assertEqual((result.status, result.stdout), (5, "heard\n"), result.stderr)
        path = self.scratch / "perf.data"
        self.assertEqual(path.read_bytes()[8:16], (104).to_bytes(8, sys.byteorder))
        self.assertIn("libc", tool("perf", "buildid-list", "-i", path))
        self.assertGreater(max(map(len, self.stacks())), 3)

    @unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
    def test_a_library_that_was_unloaded_and_deleted_keeps_its_names(self):
        source = self.write("plugin.c", """#include <time.h>
volatile int v;
void WORK(void) { for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) for (v = 0; v < 99999;) v++; }""")
        host = self.write("host.py", """import _ctypes, ctypes, os, time
time.sleep(2)
for name in "first", "second":
    os.rename(name, "plugin.so")
    plugin = ctypes.CDLL("./plugin.so")
    plugin[name]()
    _ctypes.dlclose(plugin._handle)
    os.remove("plugin.so")""")
        for attaches in False, True:
            for name in "first", "second":
                tool("cc", "-shared", "-fPIC", f"-DWORK={name}", "-o", self.scratch / name, source)
            if attaches:
                shutil.rmtree(self.scratch / ".debug")
                with subprocess.Popen([sys.executable, host], cwd=self.scratch) as process:
                    self.succeed("record", "-F", "99", "-p", process.pid)
            else:
                self.succeed("record", "-F", "99", "--", sys.executable, host)
            self.assertLessEqual({"first", "second"}, set(self.self_costs()), self.warnings)

    def test_a_duration_ends_the_command(self):
        self.succeed("record", "-d", "0.1", "sleep", "1000")
        self.succeed("report")
        self.assertNotIn("not finished", self.warnings)

    def test_all_that_the_command_started_ends_however_the_recording_does(self):
        self.write("wrapper", """(setsid sh -c 'trap "$0" TERM; echo $$ >pid; while sleep 1; do :; done' "$1" &)
                                 until [ -s pid ]; do sleep .01; done; echo $PPID >perf; mv perf ready; $2""")
        for ending, on_term in ("exit", ""), ("we are ended", "-"), ("we are killed", "-"), ("perf is killed", "-"):
            with self.subTest(ending):
                for name in "pid", "ready":
                    (self.scratch / name).unlink(missing_ok=True)
                words = "sh", "wrapper", on_term, "true" if ending == "exit" else "sleep 1000"
                with subprocess.Popen([*COMMAND, "record", "-o", ending, *words], cwd=self.scratch,
                                      env=self.environment, stderr=subprocess.DEVNULL) as recorder:
                    wait_until((self.scratch / "ready").exists, lambda: "the command does not start")
                    child, perf = (int((self.scratch / name).read_text()) for name in ("pid", "ready"))
                    self.addCleanup(lambda pid=child: is_running(pid) and os.kill(pid, signal.SIGKILL))
                    if ending != "exit":
                        os.kill(perf if ending == "perf is killed" else recorder.pid,
                                signal.SIGTERM if ending == "we are ended" else signal.SIGKILL)
                wait_until(lambda: not is_running(child), lambda: "the child runs on")

    def test_perf_is_stopped_while_the_disk_has_room_to_finish_the_file(self):
        trial = "unshare", "-rm", "mount", "-t", "tmpfs", "small", self.scratch
        if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
            self.skipTest("no file system of its own can be mounted")
        script = """mkdir small; mount -t tmpfs -o size=100k small small; cd small; echo older >perf.data
                    "$@" record sleep 1000 || echo $?; cat perf.data"""
        run = subprocess.run(["unshare", "-rm", "sh", "-ec", script, "sh", *COMMAND], cwd=self.scratch,
                             env=self.environment, capture_output=True, encoding="utf-8", timeout=HANG_SECONDS)
        self.assertEqual(run.stdout, "1\nolder\n", run.stderr)
        self.assertIn("the disk is full", run.stderr)

    def test_a_file_that_cannot_grow(self):
        self.write("perf.data", "older")
        run = subprocess.run([*COMMAND, "record", "-p", str(os.getpid()), "--", "true"], cwd=self.scratch,
                             env=self.environment, capture_output=True, encoding="utf-8",
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual(run.returncode, 1)
        self.assertIn("cannot write perf.data: File too large", run.stderr)
        self.assertEqual((self.scratch / "perf.data").read_text(), "older")
