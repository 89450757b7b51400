"""A perf on PATH that does as it is told, for the tests of `record` and `top`."""
import functools
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from generated import add_stack, running_program
from perf_writer import Event
from support import COMMAND, CommandTest
from terminal import wait_until


@functools.lru_cache
def perf_records():
    trial = "perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-g", "--user-callchains", "-o", "-", "true"
    return shutil.which("perf") and not subprocess.run(trial, capture_output=True).returncode


def skip_unless_perf_records():
    if not perf_records():
        raise unittest.SkipTest("perf cannot record here")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


class MockPerfTest(CommandTest):
    def setUp(self):
        super().setUp()
        mock = Path(__file__).with_name("mock_perf.py")
        self.write("bin/perf", f'#!/bin/sh\nexec "{sys.executable}" -S "{mock}" "$@"\n').chmod(0o755)
        self.environment["PATH"] = f"{self.scratch}/bin:{os.environ['PATH']}"
        self.recording = running_program()
        for _ in range(3):
            add_stack(self.recording, "spin", "main")
        self.recording.finished_round()
        self.write("whole", self.recording.as_file())
        self.write("unfinished", self.recording.as_file(killed=True))
        self.write("stream", self.recording.as_pipe())
        self.mock()

    def mock(self, **part):
        self.write("mock.json", json.dumps({"file": "whole", "stream": "stream", **part}))

    def mock_misses(self, **part):
        """A start that fails has written another event than one that works."""
        start = running_program(Event("of-a-failed-start"))
        self.write("start", start.as_pipe() if part.pop("in_pipe", False) else start.as_file(killed=True))
        self.mock(**part)

    def last_call(self):
        return json.loads((self.scratch / "calls.json").read_text().splitlines()[-1])

    def chosen(self, *arguments):
        """perf's arguments, with a space on both sides of each."""
        self.succeed("record", *arguments)
        return f" {' '.join(self.last_call()['words'])} "

    def await_file(self, name):
        wait_until((self.scratch / name).exists, lambda: f"no {name}")

    def await_end(self, pid):
        wait_until(lambda: not is_running(pid), lambda: f"process {pid} goes on")

    def start_lingering(self, *arguments):
        self.mock(lingers=True)
        process = self.start(*COMMAND, "record", *arguments)
        self.await_file("lingering")
        (self.scratch / "lingering").unlink()
        return process
