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
    static long counted(long h) {
        for (int i = 0; i < 2000; i++) h = h * 31 + i;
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
        while (words[0].equals("loops") && !new java.io.File("told").exists())
            for (int i = 0; i < 50; i++) sum += all.stream().mapToLong(Orders::counted).sum() & 1;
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
(function tick() { crunch(2e6); if (++turns < 8) setTimeout(tick, 20); else console.log("done"); })();
"""
# Each Node prints what set-up could have changed.
FAMILY = """const { fork, spawn, execSync } = require("child_process"), threads = require("worker_threads");
const role = threads.isMainThread ? process.argv[2] : "worker";
const files = require("fs").readdirSync(".").filter((name) => /^(jit|isolate)-/.test(name));
require("fs").writeSync(1, JSON.stringify([role, process.env.NODE_OPTIONS, process.execArgv, files]) + "\\n");
function childsWork() { let s = 0; for (let i = 0; i < 2e7; i++) s = (s * 31 + i) % 1000003; return s; }
const end = (child) => new Promise((resolve) => child.on("exit", resolve));
function shellsWork() { let s = 0; for (let i = 0; i < 2e7; i++) s = (s * 33 + i) % 1000003; return s; }
if (role === "child") childsWork();
if (role === "script") shellsWork();
if (role === "main") (async () => {
  await end(fork(__filename, ["child"]));
  await end(fork(__filename, ["elsewhere"], { cwd: "/proc" }));
  await end(spawn(`cd /proc && node ${__filename} shell`, { shell: true, stdio: "inherit" }));
  await end(spawn(`A=1 'node' ${__filename} script 2>&1`, { shell: true, stdio: "inherit" }));
  execSync(`node ${__filename} awaited`, { cwd: "/proc", stdio: "inherit" });
  process.chdir("/proc");
  await end(new threads.Worker(__filename, { execArgv: process.execArgv }));
})();
"""
# It sets its zone when JFR would long have started, and then waits for JFR.
ZONE = """public class Zone {
    public static void main(String[] words) throws Exception {
        for (int i = 0; i < 100 && !Orders.isRecorded(); i++) Orders.nap();
        System.setProperty("user.timezone", "Asia/Tokyo");
        System.out.println(java.util.TimeZone.getDefault().getID());
        while (!Orders.isRecorded()) Orders.nap();
    }
}
"""
SERIAL = ["-XX:-UseG1GC", "-XX:+UseSerialGC"]


@functools.lru_cache
def java_classes():
    if not (shutil.which("java") and shutil.which("javac")):
        raise unittest.SkipTest("there is no JDK")
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "Orders.java").write_text(ORDERS)
    Path(folder.name, "Zone.java").write_text(ZONE)
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Orders.java", "Zone.java"], cwd=folder.name, check=True)
    return folder


def java(*words, flags=()):
    return [shutil.which("java") or "java", "-XX:+UseG1GC", *flags, "-cp", java_classes().name, "Orders", *words]


class SettingsTest(MockPerfTest):
    def setUp(self):
        super().setUp()
        for name in "NODE_OPTIONS", "PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT", "JAVA_TOOL_OPTIONS":
            self.environment.pop(name, None)

    def settings(self, *options, line="node"):
        self.write("bin/node", "#!/bin/sh\nenv\n").chmod(0o755)
        return self.settings_of(*options, "--", "sh", "-c", line)

    def settings_of(self, *arguments):
        lines = self.succeed("record", *arguments).splitlines()
        return dict(line.split("=", 1) for line in lines if re.match("NODE_OPTIONS|PYTHON_?PERF|JAVA_TOOL", line))

    def test_the_users_options_are_added_to_and_what_is_set_is_printed(self):
        self.environment["NODE_OPTIONS"] = "--max-old-space-size=99"
        (name, value), = self.settings().items()
        script = re.fullmatch(r"--perf-prof --interpreted-frames-native-stack --require=(\S+) --max-old-space-size=99",
                              value)[1]
        self.assertIn(f"{name}={value}", shlex.split(self.warnings.splitlines()[0]))
        self.assertFalse(list(self.scratch.glob("perf.data.*")))
        self.assertFalse(Path(script).parents[1].exists())

    def test_a_command_without_node_gets_no_variable(self):
        self.assertEqual(self.settings_of("env"), {})

    def test_no_setup_sets_nothing(self):
        self.assertEqual(self.settings("--no-setup"), {})

    def test_node_gets_no_log_where_it_may_print_it(self):
        for line in "cd /proc && node", 'cd "$HOME" && node', "env -C /proc node", "true runuser; node":
            self.assertEqual(self.settings(line=line), {}, line)
            self.assertIn("JavaScript gets no names", self.warnings)
        self.assertEqual(self.settings_of(sys.executable, "-c", "import os; os.system('node')"), {})

    def test_an_old_node_gets_no_option_that_would_keep_it_from_starting(self):
        self.write("node.c", "#include <stdlib.h>\n#include <string.h>\n"
                             'int main(void) { return strstr(getenv("NODE_OPTIONS"), "--interpreted") ? 9 : 0; }')
        tool("cc", "-o", self.scratch / "bin/node", self.scratch / "node.c")
        self.assertEqual(self.settings_of("sh", "-c", "env # node"), {})
        self.assertIn("too old", self.warnings)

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

    def record(self, *words, folder=None):
        return subprocess.run([*COMMAND, "record", *map(str, words)], cwd=folder or self.scratch,
                              env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=300)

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

    def hottest_line(self):
        row = self.first_row("--group-by", "line")
        return row["name"], row["line"]

    def test_an_inlined_loop_has_its_time_with_the_serial_collector(self):
        done = self.record("-d", "4", *java("loops", "0", flags=SERIAL))
        self.assertIn("set -XX:+UseCountedLoopSafepoints", done.stderr)
        # On a busy machine the loop may be compiled before the flags are set.
        if (self.scratch / "perf.data.runtimes/hidden-loops").exists():
            self.assertIn("Orders.", self.succeed("report"))
        else:
            self.assertEqual(self.hottest_line(), ("Orders.counted(long)", 9))

    def test_a_running_jvm_keeps_its_way_of_compiling_and_shows_only_what_is_certain(self):
        jvm = self.start_java("loops", "0", flags=SERIAL)
        self.assertNotIn("set -XX", self.record("-p", jvm.pid, "-d", "2").stderr)
        flags = subprocess.run(["jcmd", str(jvm.pid), "VM.flags", "-all"], capture_output=True, text=True).stdout
        self.assertRegex(flags, r"UseCountedLoopSafepoints += false")
        self.assertNotIn("Orders.counted", self.first_row()["name"])
        self.assertIn("lack their line", self.warnings)

    def test_the_users_choice_of_safepoints_stands(self):
        done = self.record(*java("recorded", "5", flags=[*SERIAL, "-XX:-UseCountedLoopSafepoints"]))
        self.assertNotIn("set -XX", done.stderr)
        self.assertRegex((self.scratch / "perf.data.runtimes/hidden-loops").read_text(), r"^\d+ \*\n$")

    def test_jfr_starts_only_when_the_program_has_set_its_time_zone(self):
        with zipfile.ZipFile(self.scratch / "zone.jar", "w", zipfile.ZIP_DEFLATED) as jar:
            for name in "Zone.class", "Orders.class":
                jar.write(Path(java_classes().name, name), name)
        for path in java_classes().name, "zone.jar":
            done = self.record("-d", "100", "java", "-cp", path, "Zone")
            self.assertEqual((done.returncode, done.stdout), (0, "Asia/Tokyo\n"))
            self.assertNotIn("may set user.timezone", done.stderr)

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
        self.assertEqual((done.returncode, done.stdout), (0, "done\n"))
        self.assertEqual(os.listdir(self.scratch / "sub"), ["app.js"])
        self.assertIn("crunch", self.first_row()["name"])
        self.record("true")
        self.assertIn("crunch", self.first_row("perf.data.old")["name"])
        self.record("true")
        self.assertEqual(self.files(), ["perf.data", "perf.data.old", "sub"])

    def test_the_children_and_workers_of_a_node_print_what_they_would_anyway(self):
        if not shutil.which("node"):
            self.skipTest("there is no node")
        command = ["node", self.write("family.js", FAMILY), "main"]
        self.environment["NODE_OPTIONS"] = "--max-old-space-size=99"
        usual = subprocess.run(command, cwd=self.scratch, env=self.environment, capture_output=True, text=True).stdout
        self.assertEqual(usual.count("\n"), 7)
        for folder in self.scratch, "/proc":
            done = self.record("-o", self.scratch / "perf.data", *command, folder=folder)
            self.assertEqual((done.returncode, done.stdout), (0, usual), folder)
            report = self.succeed("report")
            self.assertIn("childsWork", report)
            self.assertEqual("shellsWork" in report, folder == self.scratch)

    def test_the_files_of_a_process_that_was_never_seen_are_taken_too(self):
        if not shutil.which("node"):
            self.skipTest("there is no node")
        # The command stops the process that watches it, which is perf's parent.
        (self.scratch / "sub").mkdir()
        self.record("sh", "-c", "watcher=$(cut -d' ' -f4 /proc/$PPID/stat); kill -STOP $watcher; node -e 0; "
                                "(cd sub && node -e 0); kill -CONT $watcher")
        self.assertEqual(self.files(), ["perf.data", "perf.data.runtimes", "sub"])
        self.assertEqual(os.listdir(self.scratch / "sub"), [])


if __name__ == "__main__":
    unittest.main()
