"""Fetching binaries and debug files from a debuginfod server that the tests start on this machine."""
import http.server
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.request

from generated import LIBRARY, PID, PROGRAM, UNMAPPED, add_stack
from perf_writer import Recording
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


class Server(http.server.ThreadingHTTPServer):
    """Has the given files by build id. Without any, it never answers."""

    def __init__(self, files):
        self.files, self.requests, self.closing = files, [], threading.Event()
        self.on_request = lambda: None
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.on_request()
        if not self.server.files:
            self.server.closing.wait()
            return
        data = self.server.files.get(self.path.split("/")[2], b"") if "/source/" not in self.path else b""
        self.send_response(200 if data else 404)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@unittest.skipUnless(shutil.which("debuginfod"), "the debuginfod server is not installed")
class StalledServerTest(ScenesTest):
    def serve(self, *images):
        server = Server({image.elf.build_id.hex(): image.elf.data for image in images})
        self.addCleanup(server.close)
        return server

    def load(self, *servers):
        """Binaries are sought in the order of their samples: one that no server has, the program, the library."""
        self.environment.update(DEBUGINFOD_URLS=" ".join(server.url for server in servers), DEBUGINFOD_TIMEOUT="1",
                                DEBUGINFOD_CACHE_PATH=str(self.scratch / "downloads"), no_proxy="127.0.0.1")
        recording = Recording()
        recording.mmap2(PID, UNMAPPED, 0x1000, 0, "/unknown", build_id=bytes(range(20)))
        for image in (PROGRAM, LIBRARY):
            image.map_into(recording, build_id=image.elf.build_id)
        for place in (UNMAPPED, "spin", "library_spin"):
            add_stack(recording, place)
        return sum(self.stacks(*self.generated(recording, self.scratch)), [])

    def test_it_is_asked_once_and_earlier_downloads_still_serve(self):
        stalled = self.serve()
        self.write(f"downloads/{PROGRAM.elf.build_id.hex()}/executable", PROGRAM.elf.data)
        self.assertEqual(self.load(stalled), [None, "spin", None])
        self.assertEqual(len(stalled.requests), 1)
        self.assertEqual(self.warnings.count(stalled.url), 1)

    def test_a_binary_that_is_overwritten_while_the_load_waits(self):
        program, server = self.install(PROGRAM.path[1:], PROGRAM.elf.path), self.serve(LIBRARY)
        tool("objcopy", "--strip-debug", program)
        self.assertEqual(self.load(server), [None, "spin", "library_spin"])
        self.assertNotIn("changed", self.warnings)

        def overwrite():
            if server.requests[-1].endswith(f"{PROGRAM.elf.build_id.hex()}/debuginfo"):
                program.write_bytes(binary("dwarf4/scenes").read_bytes())

        shutil.rmtree(self.scratch / "downloads")
        server.on_request = overwrite
        self.load(server)
        self.assertIn(f"{PROGRAM.path} changed while it was read", self.warnings)

    def test_the_other_servers_are_still_asked(self):
        stalled, sound = self.serve(), self.serve(PROGRAM, LIBRARY)
        self.assertEqual(self.load(stalled, sound), [None, "spin", "library_spin"])
        self.assertEqual(len([path for path in stalled.requests if "/source/" not in path]), 1)
        self.assertEqual((self.warnings.count(f"{stalled.url} "), self.warnings.count(f"{sound.url} ")), (1, 0))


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
