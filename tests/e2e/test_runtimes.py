"""What `record` does to make Java, Node and Python name their code, and what it must not do to them."""
import functools
import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from recording_support import MockPerfTest, is_running, skip_unless_perf_records
from support import COMMAND, CommandTest, tool
from terminal import wait_until

# It works until JFR has run for a while, however slow the machine is.
ORDERS = """import java.util.*;
public class Orders {
    static final Object lock = new Object();
    static long price(long h) {
        for (int i = 0; i < 3000 + h % 7; i++) h = (h * 31 + i) % 1000003;
        return h;
    }
    static void nap() throws Exception { Thread.sleep(20); }
    static void hang() throws Exception { Thread.sleep(1000000); }
    public static void premain(String none) throws Exception { Thread.sleep(1000); }
    static boolean isRecorded() throws Exception {
        for (java.io.File task : new java.io.File("/proc/self/task").listFiles()) {
            try (Scanner name = new Scanner(new java.io.File(task, "comm"))) {
                if (name.nextLine().startsWith("JFR Periodic")) return true;
            } catch (Exception gone) {
            }
        }
        return false;
    }
    public static void main(String[] words) throws Exception {
        new java.io.File("ready").createNewFile();
        if (words[0].equals("forever")) hang();
        while (words[0].equals("recorded") && !isRecorded()) nap();
        List<Long> all = new ArrayList<>();
        for (long i = 0; i < 2000; i++) all.add(i);
        long sum = 0;
        for (int round = 0; round < Integer.parseInt(words[1]); round++) {
            sum += all.stream().mapToLong(Orders::price).sum();
            nap();
        }
        while (words[0].equals("until-told") && !new java.io.File("told").exists()) nap();
        System.out.println(sum < 0 ? "odd" : "done");
        System.exit(3);
    }
}
"""
SCRIPT = """function crunch(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003; return s; }
let turns = 0;
(function tick() { crunch(2e6); if (++turns < 8) setTimeout(tick, 20); else console.log(process.env.NODE_OPTIONS); })();
"""


@functools.lru_cache
def java_classes():
    if not (shutil.which("java") and shutil.which("javac")):
        raise unittest.SkipTest("there is no JDK")
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "Orders.java").write_text(ORDERS)
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Orders.java"], cwd=folder.name, check=True)
    return folder


def java(*words, flags=()):
    return [shutil.which("java") or "java", "-XX:+UseG1GC", *flags, "-cp", java_classes().name, "Orders", *words]


class SettingsTest(MockPerfTest):
    def setUp(self):
        super().setUp()
        for name in "NODE_OPTIONS", "PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT", "JAVA_TOOL_OPTIONS":
            self.environment.pop(name, None)

    def settings(self, *options):
        lines = self.succeed("record", *options, "--", "env").splitlines()
        return dict(line.split("=", 1) for line in lines if re.match("NODE_OPTIONS|PYTHON_?PERF|JAVA_TOOL", line))

    def test_the_users_options_are_added_to_and_what_is_set_is_printed(self):
        self.environment["NODE_OPTIONS"] = "--max-old-space-size=99"
        settings = self.settings()
        self.assertEqual(settings, {
            "NODE_OPTIONS": "--max-old-space-size=99 --perf-prof --interpreted-frames-native-stack",
            "PYTHONPERFSUPPORT": "1", "PYTHON_PERF_JIT_SUPPORT": "1"})
        self.assertLessEqual({f"{name}={value}" for name, value in settings.items()},
                             set(shlex.split(self.warnings.splitlines()[0])))
        self.assertFalse(list(self.scratch.glob("perf.data.*")))

    def test_the_users_choice_for_python_stands(self):
        self.environment["PYTHONPERFSUPPORT"] = "0"
        self.assertEqual(self.settings().keys(), {"NODE_OPTIONS", "PYTHONPERFSUPPORT"})

    def test_a_python_script_that_recurses_deeply_is_left_alone(self):
        self.write("deep.py", "import os, sys\nsys.setrecursionlimit(10**6)\nprint('PYTHONPERFSUPPORT' in os.environ)")
        self.assertEqual(self.succeed("record", sys.executable, "deep.py"), "False\n")
        self.assertIn("setrecursionlimit", self.warnings)

    def test_no_setup_sets_nothing(self):
        self.assertEqual(self.settings("--no-setup"), {})

    def test_node_gets_no_log_where_it_would_print_it(self):
        self.write("bin/node", "#!/bin/sh\necho \"[$NODE_OPTIONS]\"\n").chmod(0o755)
        self.assertEqual(self.succeed("record", "sh", "-c", "cd /proc && node"), "[]\n")
        self.assertIn("JavaScript gets no names", self.warnings)

    def test_an_old_node_gets_no_option_that_would_keep_it_from_starting(self):
        self.write("node.c", "#include <stdlib.h>\n#include <string.h>\n"
                             'int main(void) { return strstr(getenv("NODE_OPTIONS"), "--interpreted") ? 9 : 0; }')
        tool("cc", "-o", self.scratch / "bin/node", self.scratch / "node.c")
        self.assertNotIn("NODE_OPTIONS", self.settings())

    def test_the_dump_for_nodes_waits_holds_its_event_loop(self):
        self.write("bin/node", "#!/bin/sh\n").chmod(0o755)
        plain, for_node = (int(re.search(r"dwarf,(\d+)", self.chosen("--waits", name))[1]) for name in ("true", "node"))
        self.assertEqual(for_node - plain, 16384)

    def test_a_gradle_daemon_that_runs_is_named(self):
        daemon = self.start(sys.executable, "-c", "import time; time.sleep(600)",
                            "org.gradle.launcher.daemon.bootstrap.GradleDaemon", "8.5")
        self.write("gradlew", "#!/bin/sh\n").chmod(0o755)
        self.succeed("record", "./gradlew", "build")
        self.assertIn(f"cgbrowse record -p {daemon.pid}", self.warnings)
        self.succeed("record", "true")
        self.assertNotIn("daemon", self.warnings)

    def test_a_program_that_only_looks_like_a_jvm_gets_no_signal(self):
        self.write("libjvm.so", "x" * 4096)
        self.write("java.py", "import mmap, signal, time\nsignal.signal(signal.SIGQUIT, lambda *_: print('signal'))\n"
                              "file = open('libjvm.so', 'r+b')\nkept = mmap.mmap(file.fileno(), 0)\n"
                              "time.sleep(0.8)\nprint('unharmed')\n")
        self.assertEqual(self.succeed("record", sys.executable, "java.py"), "unharmed\n")


class RealRuntimeTest(CommandTest):
    def setUp(self):
        super().setUp()
        skip_unless_perf_records()
        self.environment.pop("NODE_OPTIONS", None)

    def record(self, *words):
        return subprocess.run([*COMMAND, "record", *map(str, words)], cwd=self.scratch, env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)

    def first_row(self, *arguments):
        rows = json.loads(self.succeed("report", "--json", "--my-code", *arguments))["functions"]
        return next(row for row in rows if not row["name"].startswith("["))

    def files(self):
        return sorted(path.name for path in self.scratch.iterdir() if not path.name.startswith("."))

    def start_java(self, *words, flags=()):
        jvm = subprocess.Popen(java(*words, flags=flags), cwd=self.scratch, stdout=subprocess.PIPE, text=True)
        self.addCleanup(jvm.communicate)
        self.addCleanup(jvm.terminate)
        wait_until((self.scratch / "ready").exists, lambda: "the JVM does not start")
        return jvm

    def test_java_behind_a_wrapper_has_its_hot_line_and_its_sleeps(self):
        # Where JFR places the samples of an inlined method depends on how the last compiler lays out its code.
        command = java("recorded", "25", flags=["-XX:TieredStopAtLevel=1"])
        self.write("run", f"#!/bin/sh\n{shlex.join(command)}\nexit $?\n").chmod(0o755)
        done = self.record("--waits", "./run")
        self.assertEqual((done.returncode, done.stdout), (3, "done\n"))
        self.assertEqual(self.files(), ["perf.data", "perf.data.runtimes", "ready", "run"])
        folder = self.scratch / "perf.data.runtimes"
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) & 0o77 for path in (folder, *folder.iterdir())}, {0})
        pid = re.search(r"\d+", next(folder.glob("*.jfr")).name)[0]
        self.assertFalse(list(Path("/tmp").glob(f"*pid{pid}")) + list(Path("/tmp").glob(f"perf-{pid}.map")))
        hottest = self.first_row("--event", "cpu-clock", "--group-by", "line")
        self.assertEqual((hottest["name"], hottest["line"]), ("Orders.price(long)", 5))
        self.assertIn("libjvm.so", self.succeed("report", "--event", "cpu-clock", "--group-by", "dso"))
        if "waits have no stacks" not in done.stderr:
            self.assertRegex(self.succeed("export", "--format", "folded", "--event", "off-cpu"),
                             r"Orders\.main[^\n]*;Orders\.nap[^\n]*;java\.lang\.Thread\.sleep")

        self.succeed("archive", "-o", "all.cgb")
        os.utime(folder)  # as in a copy of both
        self.record("true")
        self.assertFalse(folder.exists())
        for name in "all.cgb", "perf.data.old":
            self.assertIn("price", self.first_row("--event", "cpu-clock", name)["name"])

    def test_a_jvm_that_runs_records_itself_where_there_is_no_perf(self):
        jvm = self.start_java("recorded", "100000")
        (self.scratch / "bin").mkdir()
        for program in "sleep", "sh", "env":
            (self.scratch / "bin" / program).symlink_to(shutil.which(program))
        self.environment["PATH"] = str(self.scratch / "bin")
        done = self.record("-p", jvm.pid, "-d", "1.5")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("only Java is recorded, by JFR: perf is not on PATH", done.stderr)
        self.assertIn("Orders.price", self.succeed("report"))
        self.assertTrue(is_running(jvm.pid))

    def test_a_jvm_that_listens_while_an_agent_holds_up_its_start(self):
        with zipfile.ZipFile(self.scratch / "agent.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Orders\n")
        done = self.record("-d", "60", *java("recorded", "0", flags=["-Xrs", "-javaagent:agent.jar"]))
        self.assertEqual((done.returncode, done.stdout), (3, "done\n"), done.stderr)

    def test_a_wait_that_never_ends_has_its_java_callers(self):
        jvm = self.start_java("forever", "0")
        if "waits have no stacks" in self.record("--waits", "-p", jvm.pid, "-d", "0.5").stderr:
            self.skipTest("waits have no stacks here")
        self.assertRegex(self.succeed("export", "--format", "folded", "--event", "off-cpu"),
                         r"Orders\.main[^\n]*;Orders\.hang[^\n]*;java\.lang\.Thread\.sleep")

    def test_a_collector_that_hides_loops_from_jfr_is_warned_of(self):
        self.record(*java("recorded", "5", flags=["-XX:-UseG1GC", "-XX:+UseSerialGC"]))
        self.succeed("report")
        self.assertIn("-XX:+UseCountedLoopSafepoints", self.warnings)

    def test_a_jvm_that_forbids_attaching_prints_no_thread_dump(self):
        for flags in ["-XX:+DisableAttachMechanism"], ["-XX:+DisableAttachMechanism", "-XX:-UsePerfData"]:
            jvm = self.start_java("until-told", "0", flags=flags)
            self.assertIn("without -XX:+DisableAttachMechanism", self.record("-p", jvm.pid, "-d", "2").stderr)
            self.write("told", "")
            self.assertEqual(jvm.stdout.read(), "done\n")
            for name in "told", "ready":
                os.unlink(self.scratch / name)

    def test_node_names_its_functions_and_leaves_no_file(self):
        if not shutil.which("node"):
            self.skipTest("there is no node")
        self.write("sub/app.js", SCRIPT)
        done = self.record("sh", "-c", "cd sub && node app.js --log-level=3")
        self.assertEqual((done.returncode, done.stdout), (0, "--perf-prof --interpreted-frames-native-stack\n"))
        self.assertEqual(os.listdir(self.scratch / "sub"), ["app.js"])
        self.assertIn("crunch", self.first_row()["name"])
        self.record("true")
        self.assertIn("crunch", self.first_row("perf.data.old")["name"])
        self.record("true")
        self.assertEqual(self.files(), ["perf.data", "perf.data.old", "sub"])

    def test_the_files_of_a_process_that_was_never_seen_are_taken_too(self):
        if not shutil.which("node"):
            self.skipTest("there is no node")
        # The command stops the process that watches it, which is perf's parent.
        (self.scratch / "sub").mkdir()
        self.record("sh", "-c", "watcher=$(cut -d' ' -f4 /proc/$PPID/stat); kill -STOP $watcher; node -e 0; "
                                "(cd sub && node -e 0); kill -CONT $watcher")
        self.assertEqual(self.files(), ["perf.data", "perf.data.runtimes", "sub"])
        self.assertEqual(os.listdir(self.scratch / "sub"), [])

    def test_python_names_its_functions_or_the_warning_gives_the_command_that_does(self):
        self.write("app.py", "import os\ndef crunch():\n    s = 0\n    for i in range(3000000):\n        s += i % 7\n"
                             "crunch()\nprint(os.getpid())\n")
        pid = self.record(sys.executable, "app.py").stdout.strip()
        self.assertFalse(list(Path("/tmp").glob(f"jit-{pid}.dump")) + list(Path("/tmp").glob(f"perf-{pid}.map")))
        report = self.succeed("report")
        if (self.scratch / "perf.data.runtimes").exists():
            self.assertIn("crunch", report)
        else:
            self.assertIn("py-spy record", self.warnings)


if __name__ == "__main__":
    unittest.main()
