"""Keeps CPython busy in its evaluator, JSON, regular expressions and sorting, for the given CPU seconds."""
import collections
import json
import re
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


while time.process_time() < float(sys.argv[1]):
    fibonacci(20)
    table = {str(i): [i, i * 2.5, "x" * i] for i in range(500)}
    text = json.dumps(table)
    json.loads(text)
    re.findall(r"\d+\.\d", text)
    sorted(table, key=lambda key: key[::-1])
    collections.Counter(text[:5000])
