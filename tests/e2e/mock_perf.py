"""Stands in for `perf record`, as the file mock.json in the working directory says. Each call is added to calls.json.

refuse: pairs of a word and the complaint that it causes. stream, file: what to write for `-o -` and for `-o FILE`.
warn: the same, but perf goes on. ends: a pid that is killed as a run starts, which then fails if it was given that pid.
status: how a run ends that is no trial. lingers: such a run first waits for SIGTERM.
misses, trial_misses: how many runs or trials fail, as when a thread ends while perf starts. Runs first write "start".
"""
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

words = sys.argv[1:]
part = json.loads(Path("mock.json").read_text())
with open("calls.json", "a") as calls:
    print(json.dumps({"words": words, "pid": os.getpid(), "parent": os.getppid(),
                      "config": os.environ.get("PERF_CONFIG")}), file=calls)
for word, complaint in part.get("refuse", []):
    if any(given.startswith(word) for given in words):
        sys.exit(complaint)
for word, complaint in part.get("warn", []):
    if any(given.startswith(word) for given in words):
        print(complaint, file=sys.stderr, flush=True)

command = words[words.index("--") + 1:] if "--" in words else []
output = words[words.index("-o") + 1]
is_trial = output == "-" and command == ["true"]
if not is_trial and "ends" in part and str(part["ends"]) in words[words.index("-p") + 1].split(","):
    os.kill(part["ends"], signal.SIGKILL)
    while "Z (zombie)" not in Path(f"/proc/{part['ends']}/status").read_text():
        pass
    sys.exit(244)
misses = "trial_misses" if is_trial else "misses"
if misses in part and output != "-" and os.path.getsize(output):
    os.rename(output, f"{output}.old")
if part.get(misses):
    Path("mock.json").write_text(json.dumps({**part, misses: part[misses] - 1}))
    print("WARNING: Ignored open failure for pid 7", file=sys.stderr)
    if not is_trial:
        Path("/dev/stdout" if output == "-" else output).write_bytes(Path("start").read_bytes())
    sys.exit(255)
if not is_trial and part.get("lingers"):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
if output == "-" and "stream" in part:
    sys.stdout.buffer.write(Path(part["stream"]).read_bytes())
    sys.stdout.flush()
elif output != "-" and "file" in part:
    Path(output).write_bytes(Path(part["file"]).read_bytes())
if is_trial:
    sys.exit()
if part.get("lingers"):
    Path("lingering").touch()
    signal.sigwait([signal.SIGTERM])
elif command and "status" not in part:
    sys.exit(subprocess.run(command, stdout=sys.stderr if output == "-" else None).returncode)
sys.exit(part.get("status", 0))
