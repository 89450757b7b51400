"""`record --spans` with the real perf and kernel, on programs that are compiled here."""
import glob
import json
import lzma
import os
import platform
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from recording_support import skip_unless_perf_records
from support import COMMAND, FIXTURES, CommandTest, tool
from terminal import wait_until

PROBES = Path("/sys/kernel/tracing/uprobe_events")

SHOP = r"""
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>
#define SEMAPHORE(name) volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
SEMAPHORE(order__start); SEMAPHORE(order__done); SEMAPHORE(pack__start);
volatile int sink;
__attribute__((noinline)) void spin(int turns) { while (turns--) sink++; }
__attribute__((noinline)) void handle(int depth) { if (depth) handle(depth - 1); spin(1000000); }
int main(int count, char **words)
{
    for (long i = 0; i != atol(words[1]); i++) {
        char text[32];
        snprintf(text, sizeof text, "order %ld", i);
        if (shop_order__start_semaphore)
            STAP_PROBE2(shop, order__start, (unsigned long)i, &text[0]);
        STAP_PROBE1(shop, pack__start, (unsigned long)i + 100);
        handle(1);
        if (shop_order__done_semaphore)
            STAP_PROBE(shop, order__done);
        usleep(1000);
    }
}
"""

FORKER = r"""
#define _GNU_SOURCE
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) int handle(void) { return !sched_yield(); }
int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    usleep(500000);
    for (int calls = 20; calls <= 160; calls += 20)
        if (!fork()) {
            while (calls)
                calls -= handle();
            return 0;
        }
    while (wait(0) > 0) {}
}
"""

THROWER = r"""
#include <cstdio>
#define APART __attribute__((noinline))
volatile int sink;
APART int pass_on(int i) { if (i == 3) throw i; return sink += i; }
namespace shop {
struct Till { APART int serve(int i) { return pass_on(i) + 1; } APART int shut(int i) { return pass_on(i + sink); } };
struct Door { APART int shut(int i) { return sink -= i; } };
}
int main()
{
    for (int i = 0; i < 10; i++)
        try { sink = shop::Till().serve(i); } catch (int) { puts("caught"); }
    shop::Till().shut(sink + 9);
    shop::Door().shut(sink);
}
"""


class ProbeTest(CommandTest):
    def setUp(self):
        super().setUp()
        skip_unless_perf_records()
        subprocess.run(["perf", "list", "tracepoint"], capture_output=True)  # which mounts tracefs
        has_header = any(glob.glob(f"/usr/include/{folder}sys/sdt.h") for folder in ("", "*/"))
        if not (os.access(PROBES, os.W_OK) and shutil.which("g++") and has_header):
            self.skipTest("needs the right to set probes, g++ and sys/sdt.h")
        self.shop = self.scratch / "my shop"
        tool("gcc", "-O2", "-g", "-o", self.shop, self.write("shop.c", SHOP))

    def spans(self, *arguments):
        self.output = self.succeed("record", *arguments)
        return json.loads(self.succeed("spans", "--json"))

    def labels(self, *arguments):
        spans = self.spans(*arguments)["spans"]
        if "built without libtraceevent" in self.warnings:
            self.skipTest("this build has no libtraceevent")
        return [span["label"] for span in spans]

    def refusal(self, spans, *command):
        result = self.attempt("record", "--spans", spans, "--", *command)
        self.assertEqual((result.status, list(self.scratch.glob("perf.data*"))), (1, []), result.stderr)
        return result.stderr

    def probes_of(self, process):
        return [line for line in PROBES.read_text().splitlines() if f":cgbrowse_{process.pid}/" in line]

    def add_probe(self, line, **options):
        """Through a shell, since Python seeks in a file that it appends to."""
        subprocess.run(["sh", "-c", f'echo "$0" >> {PROBES}', line], **options)


class SpanTest(ProbeTest):
    def test_each_call_of_a_function_is_a_span_and_stacks_pass_the_probe(self):
        self.assertEqual(self.spans("--spans", "handle", "--", "env", self.shop, 20)["count"], 40)
        stacks = [stack for stack in self.stacks("--event", "cpu-clock") if stack[0] == "spin"]
        self.assertTrue(stacks)
        self.assertEqual([stack for stack in stacks if "main" not in stack], [])

    def test_usdt_probes_are_switched_on_and_give_their_text(self):
        labels = self.labels("--waits", "--spans", "shop:order__start..shop:order__done", "--", self.shop, 12)
        self.assertCountEqual(labels, [f"order {i}" for i in range(12)])

    def test_without_a_text_the_label_has_the_numbers(self):
        labels = self.labels("--spans", f"{self.shop}:shop:pack-start..order-done", "--", self.shop, 2)
        self.assertCountEqual(labels, ["arg1=100", "arg1=101"])

    def test_a_running_process_whose_stripped_binary_is_deleted(self):
        tool("strip", self.shop)
        server = self.start(self.shop, -1)
        self.shop.unlink()
        labels = self.labels("--spans", "shop:order__start..shop:order__done", "-p", server.pid, "-d", "0.5")
        numbers = sorted(int(label.split()[1]) for label in labels)
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertIsNone(server.poll())

    def test_a_function_of_a_library_and_of_a_debug_file(self):
        self.assertEqual(self.spans("--spans", "usleep", "--", self.shop, 3)["count"], 3)
        tool("objcopy", "--only-keep-debug", self.shop, f"{self.shop}.debug")
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={self.shop}.debug", self.shop)
        self.assertEqual(self.spans("--spans", "spin", "--", self.shop, 3)["count"], 6)

    def test_a_worker_that_exits_takes_no_probes_from_its_siblings(self):
        tool("gcc", "-O2", "-o", self.scratch / "forker", self.write("forker.c", FORKER))
        self.assertEqual(self.spans("--spans", "./forker:handle", "--", "sh", "-c", "./forker; true")["count"], 720)

    def test_system_calls_need_no_probes(self):
        pair = "raw_syscalls:sys_enter..raw_syscalls:sys_exit"
        self.succeed("record", "--spans", pair, "--", self.shop, 3)
        self.assertIn("probes of record --spans", self.succeed("spans"))
        self.assertGreater(json.loads(self.succeed("spans", "--json", "--spans", pair))["count"], 3)

    def test_an_exception_may_leave_the_function(self):
        tool("g++", "-O2", "-o", self.scratch / "thrower", self.write("thrower.cpp", THROWER))
        self.assertRegex(self.refusal("Till::shut", "./thrower"), "shop::Till::shut may end in a jump.*%return")
        self.assertRegex(self.refusal("shut", "./thrower"), "shut may be shop::(Till|Door)::shut or")
        spans = self.spans("--spans", "Till::serve", "--", "./thrower")
        self.assertEqual((self.output, spans["count"]), ("caught\n", 9))
        self.assertIn("1 start without an end", spans["left_out"])
        self.assertEqual(self.spans("--spans", "Till::shut%return", "--", "./thrower")["count"], 1)


class RefusalTest(ProbeTest):
    def test_what_cannot_be_probed_is_named(self):
        for spans, cause in (("nothing", "no function nothing in my shop"), ("_start", "choose its caller"),
                             ("shop:order_start..order__done", "did you mean order__start?"),
                             ("bank:a..bank:b", "providers are shop"), ("shop:order__start", "two USDT probes"),
                             ("handle..", "give FUNCTION"), ("./shop.c:handle", "shop.c is no binary"),
                             ("./absent:handle", "No such file")):
            with self.subTest(spans):
                self.assertIn(cause, self.refusal(spans, self.shop, 1))

    @unittest.skipUnless(platform.machine() == "x86_64", "the program is built for x86-64")
    def test_go_gets_no_return_probe(self):
        self.write("go", lzma.decompress((FIXTURES / "go/x86_64/scenes.xz").read_bytes())).chmod(0o755)
        for spans in "main.main", "main.main%return":
            self.assertIn("is a Go program", self.refusal(spans, "./go"))

    @unittest.skipUnless(shutil.which("setpriv"), "needs setpriv")
    def test_only_root_may_set_probes(self):
        self.scratch.chmod(0o777)
        program = shutil.copy(COMMAND[-1], self.scratch)
        run = subprocess.run(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *COMMAND[:-1], program,
                              "record", "--spans", "handle", "--", self.shop, "1"],
                             capture_output=True, text=True, cwd=self.scratch, env=self.environment)
        self.assertEqual(run.returncode, 1)
        self.assertIn("needs root: use sudo", run.stderr)


class RemovalTest(ProbeTest):
    def start_recording(self):
        server = self.start(self.shop, -1)
        recording = self.scratch / f"{server.pid}.data"
        recorder = self.start(*COMMAND, "record", "--spans", "handle", "-p", server.pid, "-o", recording,
                              start_new_session=True)
        wait_until(lambda: recording.exists() and recording.stat().st_size, lambda: "nothing is recorded")
        self.assertEqual(len(self.probes_of(recorder)), 2)
        return server, recorder

    def test_however_it_ends_its_probes_go_and_no_others(self):
        other = f"cgbrowse_{2**22 + os.getpid()}/start"
        self.add_probe(f"p:{other} {shutil.which('true')}:0x1", check=True)
        self.addCleanup(self.add_probe, f"-:{other}")
        for end, number in (os.kill, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL):
            with self.subTest(end=end, number=number):
                server, recorder = self.start_recording()
                end(recorder.pid, number)
                recorder.wait()
                if number == signal.SIGKILL:
                    wait_until(lambda: not self.probes_of(recorder), PROBES.read_text)
                self.assertEqual(self.probes_of(recorder), [])
                self.assertIn(other, PROBES.read_text())
                self.assertIsNone(server.poll())
                server.kill()

    def test_what_an_earlier_run_has_left_is_removed(self):
        ended = self.start("true")
        ended.wait()
        with open(self.shop) as held:
            self.add_probe(f"p:cgbrowse_{ended.pid}/start /proc/self/fd/0:0x1", stdin=held, check=True)
        self.succeed("record", "--spans", "handle", "--", self.shop, 1)
        self.assertEqual(self.probes_of(ended), [])
