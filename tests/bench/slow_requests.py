#!/usr/bin/env python3
"""Records Redis under load, and counts how often the slowest 1% of its requests are put down to the right cause.

It needs redis-server, and the rights to record waits."""
import collections
import json
import random
import socket
import subprocess
import time
from pathlib import Path
from typing import Optional

from peers import benchmark_parser

KEYS = 30000
USUAL = [b"GET key:%d\r\n", b"SET key:%d v\r\n", b"INCR count:%d\r\n"]
PLANTED = {"nothing": None, "KEYS": b"KEYS nothing*\r\n", "DEBUG SLEEP": b"DEBUG SLEEP 0.005\r\n",
           "EVAL": b'EVAL "for i=1,1000000 do end return 1" 0\r\n'}


def connect(path: Path) -> socket.socket:
    deadline = time.monotonic() + 10
    client = socket.socket(socket.AF_UNIX)
    while client.connect_ex(str(path)):
        if time.monotonic() > deadline:
            raise SystemExit("redis-server did not start")
        time.sleep(0.05)
    return client


def record(cgbrowse: Path, work: Path, slow: Optional[bytes]) -> Path:
    """One command in a hundred is the slow one."""
    address, recording = work / "redis.socket", work / "redis.data"
    recording.unlink(missing_ok=True)
    with subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", address, "--save", "", "--dir", work,
                           "--enable-debug-command", "yes"], stdout=subprocess.DEVNULL) as server:
        try:
            with connect(address) as client:
                client.sendall(b"DEBUG POPULATE %d\r\n" % KEYS)
                client.recv(4096)
                recorder = subprocess.Popen([cgbrowse, "record", "--waits", "-p", str(server.pid), "-d", "3", "--stdio",
                                             "-o", recording], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                while recorder.poll() is None:
                    is_slow = slow and random.random() < 0.01
                    client.sendall(slow if is_slow else random.choice(USUAL) % random.randrange(KEYS))
                    client.recv(4096)
                    time.sleep(0.0005)
        finally:
            server.terminate()
    return recording


def verdict(cgbrowse: Path, recording: Path) -> str:
    command = [cgbrowse, "report", "--json", "--slowest", "1", "--vs-rest", recording]
    answer = json.loads(subprocess.check_output(command))
    is_any_real = any(not row[part]["noise"] for row in answer["functions"] for part in ("self", "total"))
    return answer["cause"] or ("a row that is no noise" if is_any_real else "no cause")


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--runs", type=int, default=20, help="with nothing planted; the others get a quarter")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name, slow in PLANTED.items():
        verdicts = collections.Counter(verdict(arguments.cgbrowse, record(arguments.cgbrowse, arguments.work, slow))
                                       for _ in range(arguments.runs // 4 if slow else arguments.runs))
        print(f"{name:12}", ", ".join(f"{cause} {count} times" for cause, count in verdicts.most_common()), flush=True)


if __name__ == "__main__":
    main()
