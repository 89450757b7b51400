"""The browser on a real terminal."""
import json
import re
import shlex
import shutil
import socket
import unittest

from generated import PID, add_stack, running_program
from scheduler import Scheduler
from support import COMMAND
from terminal import TmuxTest, wait_until


class BrowserInTmuxTest(TmuxTest):
    def test_a_hunt_on_the_s390x_recording_and_back_to_the_shell(self):
        self.browse(*self.fixture(arch="s390x"))
        self.press("o")
        self.expect("caller order")
        self.press("M", "3", "Enter")
        self.expect("[max-stack]")
        self.press("D", "libscenes", "Enter")
        self.expect("dso /libscenes/ leaf")
        self.press("u", "u", "u", "/", "^blend", "Enter", "x")
        self.expect("blend.h:")
        self.press("q")
        self.expect("status 0")
        self.assertNotIn("Self%", self.screen())
        self.run_line("stty -a | grep -o '[-]*icanon' | sed 's/^/mode /'")
        self.expect("mode icanon")

    def test_methods_of_one_name_keep_the_ends_of_classes_that_do_not_fit(self):
        scope = "AVeryLongNameThatNoColumnOfASmallScreenHasRoomFor"
        self.write("in.txt", f"{scope}MarkThread::run_service() 3\n{scope}RefineThread::run_service() 2\n"
                             f"{scope}OtherThread::sleep_for_long() 1\n")
        self.browse("in.txt")
        self.expect("RefineThread::run_service")
        self.assertRegex(self.screen(), r" \.\.\w+MarkThread::run_service(.*\n){2}.* sleep_for_long")

    def first_line_after_recording_with(self, *options):
        machine = Scheduler()
        machine.come_in(PID, 0)
        machine.compute(PID, 0, 20, "spin")
        machine.go_out(PID, 21, "spin")
        machine.come_in(PID, 50)
        machine.recording.made_by("perf", "record", "--switch-events", *options, "true")
        self.browse(self.write("in.data", machine.recording.as_file()).name)
        return self.screen().splitlines()[0]

    def test_a_file_of_record_waits_opens_on_wall_time(self):
        self.assertIn("wall-time", self.first_line_after_recording_with("--clockid=mono"))

    def test_another_file_with_waits_opens_on_its_first_event(self):
        self.assertIn("cpu-clock", self.first_line_after_recording_with("-k", "1"))

    def test_an_input_with_times_but_no_single_samples_has_the_views_of_time(self):
        events = [("O", 0, 0), ("C", 0, 300), ("O", 1, 300), ("C", 1, 1500)]
        profile = {"type": "evented", "name": "one", "unit": "milliseconds", "startValue": 0, "endValue": 1500,
                   "events": [dict(zip(("type", "frame", "at"), event)) for event in events]}
        self.write("in.json", json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                                          "shared": {"frames": [{"name": "parse"}, {"name": "emit"}]},
                                          "profiles": [profile]}))
        self.browse("in.json")
        for key, text in (("8", "emit  0.30s to 1.50s: 1.20 s\n"), ("9", "Offset"), ("4", "all threads"),
                          ("6", "speedscope has no single samples")):
            self.press(key)
            self.expect(text)

    def test_a_resize_brings_the_path_pane_and_takes_it_away(self):
        self.browse("--demo")
        self.resize(160, 45)
        self.expect("when this row ran")
        self.resize(40, 10)
        self.expect("> 31.8 + ~same_letters")

    def test_an_arrow_that_the_link_splits_is_still_an_arrow(self):
        self.browse("--demo")
        self.press("Escape", ";", "run-shell", "sleep 0.1", ";", "send-keys", "-l", "[B")
        self.expect("> 26.7")
        self.assertNotIn("depth", self.screen())

    def test_suspending_and_resuming(self):
        self.browse("--demo")
        self.press("C-z")
        self.expect("Stopped")
        self.run_line("fg")
        self.expect("same_letters")
        self.press("j")
        self.expect("> 26.7")

    def test_keys_come_from_the_terminal_when_the_recording_is_piped(self):
        recording, *search = self.fixture("pipe.data")
        self.browse("-", *search, before=f"cat {shlex.quote(str(recording))} |")
        self.press("o")
        self.expect("caller order")

    def test_plain_terminals_and_locales(self):
        self.browse("--demo", before="TERM=vt100 LC_ALL=C", size=(140, 30))
        self.expect("when this row ran")
        self.assertTrue(self.screen().isascii())
        self.press("Down")
        self.expect("> 26.7")

    def test_an_unknown_terminal_is_named_and_stood_in_for(self):
        self.browse("--demo", before="TERM=teletype-9000")
        self.expect("unknown terminal type 'teletype-9000'")

    def test_the_configuration_sets_keys_and_defaults_and_names_its_mistakes(self):
        self.write(".config/cgbrowse/config", "set max-stack 4\nbind z order\nbind y fly\n")
        self.browse("--demo")
        self.expect("max-stack 4")
        self.expect("config:3:")
        self.press("z")
        self.expect("caller order")
        self.assertIn("max-stack all", self.succeed("report", "--demo"))

    def test_defaults_that_do_not_suit_the_input_are_ignored(self):
        self.write(".config/cgbrowse/config", "set event off-cpu\nset no-idle\nset max-stack 4\n")
        self.browse(self.recorded(), self.recorded())
        self.expect("`set event` is ignored")
        self.expect("max-stack 4")

    def test_a_saved_view_has_the_command_that_reproduces_it(self):
        self.browse("--demo")
        self.press("f", "I", "M", "4", "Enter", "P")
        self.expect("saved as cgbrowse.0.txt")
        command, _, view, *_ = (self.scratch / "cgbrowse.0.txt").read_text().split("\n\n")
        rows = view.splitlines()
        self.assertIn("count_word", rows[1])
        first = self.report(*shlex.split(command)[1:])[0]
        self.assertEqual((first.symbol, f"{first.percentages[0]:.1f}"), ("count_word", rows[1].split()[1]))

    def test_a_saved_view_has_what_a_ticket_needs(self):
        self.browse("--demo", "--time", "0-0.4", "--vs-rest")
        headline = self.screen().split("  ")[0]
        self.press("P")
        self.expect("saved as")
        _, header, view, source = (self.scratch / "cgbrowse.0.txt").read_text().split("\n\n")
        self.assertRegex(headline, "ms -> .* ms")
        self.assertTrue(header.startswith(headline), header)
        self.assertRegex(header, r"(?s)\n time 0-0.4 .*\n  host +example\n.*\n  samples +\d+ -> \d+$")
        self.assertRegex(view, r"\n>.* ~same_letters +table.h:\d+\n")
        self.assertRegex(source, r"(?s)^-- table.h:\d+ .* 34 +for \(unsigned i")

    def test_the_saved_command_opens_the_same_view_with_the_same_switches(self):
        self.browse("--demo")
        self.press("j", "H", "V", "%", "2", "P")
        self.expect("saved as")
        before = self.screen().splitlines()[:8]
        self.press("q", "q")
        self.expect("status 0")
        _, *arguments = shlex.split((self.scratch / "cgbrowse.0.txt").read_text().splitlines()[0])
        self.run_line(shlex.join([*COMMAND, *arguments]))
        self.expect("Callers and callees")
        self.assertEqual(self.screen().splitlines()[:8], before)

    def test_the_saved_command_compares_the_same_range_with_the_rest(self):
        self.browse("--demo")
        self.press("4", "m", ">", "^", "P")
        self.expect("saved as")
        result = self.screen().split("  ")[0].strip()
        _, *arguments = shlex.split((self.scratch / "cgbrowse.0.txt").read_text().splitlines()[0])
        self.assertRegex(result, "ms -> .* ms")
        self.assertRegex(self.succeed(*arguments), f"^# {re.escape(result)}.*the rest is scaled")

    def browse_family(self):
        """The program has a pool of five threads, and starts `early` and then the busier `late`."""
        recording = running_program()
        for number in range(1, 6):
            recording.comm(PID, f"worker-{number}", tid=PID + number)
            add_stack(recording, "spin", tid=PID + number)
        for pid, name, samples in (800, "early", 1), (801, "late", 4):
            recording.fork(pid, PID)
            recording.comm(pid, name)
            for _ in range(samples):
                add_stack(recording, "spin", pid=pid)
        self.browse(*self.generated(recording))
        self.press("4")
        self.expect("all threads")

    def test_threads_hang_under_their_processes_by_cost_or_by_start(self):
        self.browse_family()
        self.assertRegex(self.screen(), r"all threads.*\n.100.0 .*pid 700.*\n  50.0 .*worker-\* +x5.*\n  40.0 +late")
        self.press("s")
        wait_until(lambda: 0 < self.screen().find("early") < self.screen().find("late "), self.screen)

    def test_a_diff_cannot_be_made_to_count_samples(self):
        stacks = self.write("stacks.txt", "main;spin 5\n")
        self.browse("diff", stacks, stacks)
        self.press(":weight samples", "Enter")
        self.expect("a diff compares periods")

    def test_the_palette_says_why_it_refuses_a_value_that_it_lists(self):
        self.browse_family()
        self.press(":state blo", "Enter")
        self.expect("--state applies to")

    def test_a_diff_compares_the_dsos_by_self_as_it_sorts_them(self):
        recording = running_program()
        for leaf in ["library_spin"] * 3 + ["spin"]:
            add_stack(recording, leaf, "main")
        path, *search = self.generated(recording)
        self.browse("diff", path, path, *search, "--view", "dsos")
        self.assertRegex(self.screen(), r"75.0  75.0 +libscenes.*\n. 25.0  25.0 +scenes")

    def test_the_headings_of_spans_stay_above_their_columns_in_a_narrow_window(self):
        self.browse("--demo", "--view", "spans", size=(40, 10))
        self.expect("Took Running Blocked Preempt")

    def test_a_pool_is_one_command(self):
        self.browse_family()
        self.press("j", "c")
        self.expect("5 of 10 samples")
        self.expect("comm worker-*")

    def test_function_keys_are_those_of_the_terminal(self):
        self.write(".config/cgbrowse/config", "bind F1 order\n")
        self.browse("--demo", before="TERM=linux")
        self.tmux("send-keys", "-l", "\033[[E\033[[A")
        self.expect("caller order")
        self.assertIn("+ run_ranker", self.screen())

    def paste(self, text):
        self.tmux("load-buffer", self.write("pasted", text), ";", "paste-buffer", "-p")

    def test_a_paste_never_runs_as_keys(self):
        self.browse("--demo")
        self.paste("Pq")
        self.expect("pasted text is taken only at a prompt")
        self.press("&")
        self.paste("memcmp\nP" + "q" * 20000)
        self.press("Enter")
        self.expect("\n symbol memcmp\n")
        self.assertFalse(list(self.scratch.glob("cgbrowse.*")))

    @unittest.skipUnless(shutil.which("debuginfod"), "debuginfod is not installed")
    def test_esc_stops_a_load_that_was_suspended(self):
        silent_server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(silent_server.close)
        self.environment.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{silent_server.getsockname()[1]}", no_proxy="*")
        self.start_shell()
        self.run_line(shlex.join([*COMMAND, str(self.recorded()), "--symfs", "."]))
        self.expect("Downloading")
        self.press("C-z")
        self.expect("Stopped")
        self.run_line("clear; fg")
        wait_until(lambda: "Stopped" not in self.screen() and "Downloading" in self.screen(), self.screen)
        self.press("Escape")
        self.expect("Self%")

    def test_the_editor_gets_its_words_without_a_shell(self):
        self.write("editor", '#!/bin/sh\nprintf "%s\\n" "$@" > words.new && mv words.new words\n').chmod(0o755)
        self.browse("--demo", before="VISUAL='./editor $HOME;x'")
        self.press("v")
        wait_until((self.scratch / "words").exists, self.screen)
        option, line, path = (self.scratch / "words").read_text().splitlines()
        self.assertEqual((option, line), ("$HOME;x", "+35"))
        self.assertTrue(path.endswith("/src/demo/table.h"))
        self.expect("same_letters")

    def test_a_file_that_comes_slowly_through_a_pipe_shows_progress(self):
        self.start_shell()
        recording, *search = self.fixture()
        self.run_line(f"(head -c 30000; until [ -e go ]; do sleep 0.1; done; cat) < {shlex.quote(str(recording))} | "
                      + shlex.join([*COMMAND, "-", *map(str, search)]))
        self.expect("Receiving")
        self.write("go", "")
        self.expect("Self%")
