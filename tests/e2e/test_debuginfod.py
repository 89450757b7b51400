"""Fetching binaries and debug files from a debuginfod server that the tests start on this machine."""
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.request

from generated import LIBRARY, PROGRAM
from scenes import ScenesTest
from support import HANG_SECONDS, binary, names, tool


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def serves(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=HANG_SECONDS):
            return True
    except OSError:
        return False


@unittest.skipUnless(shutil.which("debuginfod"), "the debuginfod server is not installed")
class DebuginfodTest(ScenesTest):
    @classmethod
    def setUpClass(cls):
        home = tempfile.mkdtemp(prefix="cgbrowse-test-")
        cls.addClassCleanup(shutil.rmtree, home)
        port = free_port()
        # With no DEBUGINFOD_URLS of its own, the server asks no other server.
        server = subprocess.Popen(["debuginfod", "-F", "-d", f"{home}/index", "-p", str(port), binary("pie")],
                                  env={"PATH": os.environ["PATH"], "HOME": home}, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.kill)
        cls.url = f"http://127.0.0.1:{port}"
        deadline = time.monotonic() + HANG_SECONDS
        wanted = [f"{cls.url}/buildid/{image.elf.build_id.hex()}/debuginfo" for image in (PROGRAM, LIBRARY)]
        while not all(map(serves, wanted)):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("debuginfod did not start")
            time.sleep(0.05)

    def setUp(self):
        super().setUp()
        self.environment.update(DEBUGINFOD_URLS=self.url, DEBUGINFOD_CACHE_PATH=str(self.scratch / "downloads"),
                                no_proxy="127.0.0.1")
        (self.scratch / "root").mkdir()

    def load(self, *options):
        return self.samples(self.recorded(), "--symfs", "root", *options)

    def assert_nameless(self, samples):
        self.assertEqual({name for sample in samples for name in names(sample)}, {None})

    def test_debug_files_for_stripped_binaries(self):
        for image in (PROGRAM, LIBRARY):
            tool("objcopy", "--strip-all", self.install(f"root{image.path}", image.elf.path))
        self.assert_scenes(self.load())

    def test_missing_binaries(self):
        self.assert_scenes(self.load())

    def test_the_option_switches_it_off(self):
        self.assert_nameless(self.load("--no-debuginfod"))

    def test_it_is_off_without_the_variable(self):
        del self.environment["DEBUGINFOD_URLS"]
        self.assert_nameless(self.load())

    def test_a_build_that_the_server_lacks_keeps_its_addresses(self):
        self.assert_nameless(self.samples(self.recorded("lld.data"), "--symfs", "root"))
