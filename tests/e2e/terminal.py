"""Two ways to run the browser: in tmux, to read its screen, and on a bare pseudo-terminal, to read its bytes."""
import fcntl
import os
import pty
import select
import shlex
import struct
import subprocess
import termios
import time

from support import COMMAND, CommandTest

POLL_SECONDS, PATIENCE_SECONDS = 0.02, 20


def wait_until(condition, describe, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(POLL_SECONDS)


class TmuxTest(CommandTest):
    """A shell in a tmux server of the test's own."""

    def start_shell(self, width=80, height=24):
        self.environment.pop("TMUX", None)
        self.tmux("new-session", "-d", "-x", width, "-y", height, "env PS1='ready$ ' HISTFILE= bash --norc -i",
                  ";", "set", "status", "off")
        self.addCleanup(self.tmux, "kill-server")
        self.resize(width, height)
        self.expect("ready$")

    def tmux(self, *words):
        return subprocess.run(["tmux", "-u", "-f", os.devnull, "-S", self.scratch / "tmux", *map(str, words)],
                              check=True, stdout=subprocess.PIPE, encoding="utf-8", env=self.environment,
                              cwd=self.scratch).stdout

    def run_line(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def browse(self, *arguments, before="", size=(80, 24)):
        self.start_shell(*size)
        self.run_line(f"{before} {shlex.join([*COMMAND, *map(str, arguments)])}; echo status $?")
        wait_until(lambda: "ready$" not in (text := self.screen()) and text.split("\n")[-2], self.screen)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def expect(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"no {text!r} on this screen:\n{self.screen()}")


class Pty:
    """The browser as a child on a pseudo-terminal. `output` has all that it has written."""

    def __init__(self, arguments, environment, size=(80, 24), command=COMMAND):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.first_mode = termios.tcgetattr(self.slave)
        self.output = b""
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)], stdin=self.slave, stdout=self.slave, stderr=self.slave, env=environment,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def read(self, seconds=POLL_SECONDS):
        """What arrives until there has been silence for that long."""
        start = len(self.output)
        while select.select([self.master], [], [], seconds)[0]:
            self.output += os.read(self.master, 1 << 16)
        return self.output[start:]

    def expect(self, text, start=0):
        wait_until(lambda: self.read() is not None and text in self.output[start:],
                   lambda: f"no {text!r} in {self.output[start:]!r}")

    def answer(self, keys):
        """Everything that the keys make it write."""
        start = len(self.output)
        os.write(self.master, keys)
        select.select([self.master], [], [], PATIENCE_SECONDS)
        self.read(0.1)
        return self.output[start:]

    def wait(self):
        wait_until(lambda: self.read() is not None and self.process.poll() is not None, lambda: "it does not end")
        self.read()
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)
