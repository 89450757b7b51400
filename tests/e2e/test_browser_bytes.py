"""What the browser sends to a terminal: how much, what never, and how it leaves it."""
import base64
import os
import re
import signal
import termios

from support import CommandTest
from terminal import Pty, wait_until

ALTERNATE_SCREEN_OFF, CURSOR_ON, CURSOR_OFF = b"\033[?1049l", b"\033[?25h", b"\033[?25l"
COLOUR = re.compile(rb"\033\[(\d+;)*[34][0-8](;\d+)*m")


class BrowserBytesTest(CommandTest):
    def start(self, *arguments, ready=b"quit", **environment):
        terminal = Pty(arguments or ["--demo"], {**self.environment, "TERM": "xterm-256color", **environment})
        self.addCleanup(terminal.close)
        terminal.expect(ready)
        return terminal

    def assert_restored(self, terminal):
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.first_mode)
        self.assertIn(ALTERNATE_SCREEN_OFF, terminal.output)
        self.assertGreater(terminal.output.rfind(CURSOR_ON), terminal.output.rfind(CURSOR_OFF))

    def test_moves_and_pages_stay_within_their_budgets(self):
        terminal = self.start()
        self.assertLessEqual(max(len(terminal.answer(b"j")) for _ in range(20)), 700)
        terminal.answer(b"JSgE")
        self.assertLessEqual(max(len(terminal.answer(b"j")) for _ in range(24)), 200)
        self.assertLessEqual(max(len(terminal.answer(b" ")) for _ in range(6)), 1400)
        self.assertEqual(terminal.read(0.3), b"")

    def test_a_held_key_is_drawn_once(self):
        terminal = self.start()
        terminal.answer(b"E")
        self.assertLess(len(terminal.answer(b"j" * 200)), 2500)

    def test_every_way_out_restores_the_terminal(self):
        signals = (signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV, signal.SIGABRT)
        for ending, status in {b"q": 0, b"\x03": -signal.SIGINT, **{number: -number for number in signals}}.items():
            with self.subTest(ending):
                terminal = self.start()
                if isinstance(ending, bytes):
                    os.write(terminal.master, ending)
                else:
                    terminal.process.send_signal(ending)
                self.assertEqual(terminal.wait(), status)
                self.assert_restored(terminal)

    def test_it_ends_when_the_terminal_goes_away(self):
        terminal = self.start()
        os.close(terminal.master)
        terminal.master = os.open(os.devnull, os.O_RDONLY)
        wait_until(lambda: terminal.process.poll() is not None, lambda: "it outlives its terminal")

    def test_no_color_is_obeyed_and_the_mouse_is_left_alone(self):
        coloured, plain = self.start(), self.start(NO_COLOR="1")
        self.assertRegex(coloured.output, COLOUR)
        self.assertNotRegex(plain.output + plain.answer(b"3"), COLOUR)
        self.assertNotRegex(coloured.output, rb"\033\[\?[\d;]*100[0-6]h")

    def test_copying_uses_osc_52(self):
        copied = re.search(rb"\033\]52;c;(.*?)\a", self.start().answer(b"y"))[1]
        self.assertEqual(base64.b64decode(copied), b"same_letters /src/demo/table.h:35")

    def test_a_line_mode_console_gets_the_report(self):
        for name in ("dumb", "ibm327x", "unknown"):
            with self.subTest(name):
                terminal = Pty(["--demo"], {**self.environment, "TERM": name})
                self.addCleanup(terminal.close)
                terminal.expect(b"# Overhead")
                self.assertEqual(terminal.wait(), 0)
                self.assertNotIn(b"\033", terminal.output)

    def test_a_vt220_gets_only_ascii_whatever_the_locale(self):
        for name, is_ascii in ("vt220", True), ("xterm", False):
            terminal = self.start("--demo", "--view", "threads", ready=b"leave", TERM=name, LC_ALL="C.UTF-8")
            self.assertEqual(terminal.output.isascii(), is_ascii, name)
