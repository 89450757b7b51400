"""The law that no command replaces a file that it reads, a recording that it was not asked to make, or a file that
nobody named. Only the .old files of `record`'s own output may go. Seeded runs of commands try it in one folder."""
import contextlib
import gzip
import random

from generated import add_stack, in_kernel, kallsyms, map_kernel, running_program
from recording_support import MockPerfTest
from support import COMMAND, FIXTURES, binary
from terminal import Pty, wait_until

SEEDS, STEPS = 6, 14
PROGRAM, SOURCE = "root/opt/fixture/pie/scenes", "src/scenes.c"
FINDING = ["--symfs", "root", "--source-map", "/src/fixture=src", "--kallsyms", "kallsyms"]
WRITERS = [["report"], ["script"], ["doctor"], ["archive"], ["export"], ["export", "--format", "pprof"],
           ["annotate", "--symbol", "ping"]]
RECORDED = ["a", "b.data"]
BYSTANDERS = [name + suffix for name in RECORDED
              for suffix in (".log", ".log.old", ".old.log", ".partial", ".partial.log", ".partial.2")]


class NothingIsLostTest(MockPerfTest):
    def unique(self):
        self.serial += 1
        return f"unique-{self.serial}"

    def new_recording(self):
        recording = running_program()
        recording.comm(9, self.unique())
        map_kernel(recording)
        add_stack(recording, "ping", "main", kernel=in_kernel("read_file"))
        recording.finished_round()
        return recording

    def fill(self, folder):
        self.folder = self.scratch / folder
        self.install(f"{folder}/{PROGRAM}", binary("pie/scenes"))
        self.install(f"{folder}/{SOURCE}", FIXTURES / "src" / "scenes.c")
        files = {"kallsyms": kallsyms(), "stacks": "main;work 1\n", "in.data": self.new_recording().as_file(),
                 "in.gz": gzip.compress(self.new_recording().as_file()), "in.pipe": self.new_recording().as_pipe()}
        for name in self.random.sample([*BYSTANDERS, "cgbrowse.0.txt", "cgbrowse.1.cgb", "notes"], 9):
            files[name] = self.unique()
        for name, data in files.items():
            self.write(f"{folder}/{name}", data)

    def contents(self):
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in self.folder.rglob("*")
                if path.is_file() and path.name not in ("mock.json", "calls.json")}

    def run_in_terminal(self, *words, keys=()):
        """The keys are pressed if the browser opens."""
        session = Pty(words, {**self.environment, "TERM": "xterm"}, command=["env", "-C", self.folder, *COMMAND])
        with contextlib.closing(session):
            wait_until(lambda: session.read() is not None and (session.process.poll() is not None or
                                                               b"Function" in session.output), lambda: session.output)
            for key in keys if b"Function" in session.output else ():
                session.answer(key)
            session.wait()

    def write_output(self, before):
        """Each step returns the names whose contents it may destroy."""
        words, source = self.random.choice(WRITERS), self.random.choice(["in.data", "in.gz", "in.pipe", "stacks"])
        output = self.random.choice([source, PROGRAM, SOURCE, "kallsyms", "new", self.random.choice(sorted(before))])
        self.run_in_terminal(*words, source, *FINDING, "-o", output)
        read = {source, "kallsyms"}
        if source != "stacks":
            read |= {PROGRAM, SOURCE} if words[0] in ("archive", "annotate") else {PROGRAM}
        old = before.get(output, b"")
        is_recording = (output == "in.gz" or old.startswith(b"PERFILE2") or
                        (old.startswith(b"\x89CGB") and words[0] != "archive"))
        if output in read or is_recording:
            self.assertEqual(self.contents()[output], old, (words, output))
        elif output in (PROGRAM, SOURCE):
            (self.folder / output).write_bytes(old)
        return {output}

    def record(self, before):
        fails, recording = self.random.random() < 0.3, self.new_recording()
        data = self.write("next", recording.as_file(killed=fails))
        self.mock(file=str(data), stream=str(self.scratch / "stream"), **({"status": 255} if fails else {}))
        (self.scratch / "mock.json").rename(self.folder / "mock.json")
        output = self.random.choice([*RECORDED, *RECORDED, PROGRAM])
        read = self.random.choice(["notes", f"./{output}", f"./{output}.old", f"./{output}.log", "none", "none"])
        is_watched = self.random.random() < 0.6
        self.run_in_terminal("record", "-o", output, *[] if is_watched else ["--stdio"], "--", "echo", self.unique(),
                             read, keys=[b"q"])
        after = self.contents()
        for name in PROGRAM, read.lstrip("./"):
            if name in before:
                self.assertEqual(after.get(name), before[name], name)
        own_old_log = before.get(f"{output}.old.log", b"").endswith(b"\n")
        return set() if fails else {f"{output}.old", *[f"{output}.old.log"] * own_old_log}

    def save(self, before):
        self.run_in_terminal("in.data", *FINDING, keys=[b"P", b"Z", b"q"])
        self.assertEqual(len(self.contents()), len(before) + 2)
        return set()

    def test_whatever_was_there_is_still_there_under_some_name(self):
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                self.random, self.serial = random.Random(seed), 0
                self.fill(f"folder-{seed}")
                for step in self.random.choices([self.write_output, self.record, self.save], [6, 6, 1], k=STEPS):
                    before = self.contents()
                    may_go = step(before)
                    kept = set(self.contents().values())
                    self.assertLessEqual({name for name, data in before.items() if data not in kept}, may_go)
