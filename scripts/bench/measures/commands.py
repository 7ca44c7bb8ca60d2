"""Whole commands against importing pygit2, which is the least that any of them must do."""

import subprocess
import sys
import time
from statistics import median

from scripts.bench.workload import MEMTUI, Result

TARGET_RATIO = 2.5
FLOOR = (sys.executable, "-c", "import pygit2")
COMMANDS = ("ls", "log -n 20", "status")


def measure(workload):
    def seconds(*command):
        started = time.perf_counter()
        subprocess.run(command, cwd=workload.repo, env=workload.env, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    workload.forget_caches()
    first_listing = seconds(MEMTUI, "-C", ".", "ls")
    commands = [FLOOR, *((MEMTUI, "-C", ".", *command.split()) for command in COMMANDS)]
    rounds = [[seconds(*command) for command in commands] for _ in range(2 * workload.runs)]
    floors, *others = zip(*rounds, strict=True)
    yield Result("Command: import pygit2", median(floors) * 1000, "ms")
    for name, times in zip(COMMANDS, others, strict=True):
        ratio = median(time / floor for time, floor in zip(times, floors, strict=True))
        yield Result(f"Command: {name}", ratio, "x", TARGET_RATIO, f"{median(times) * 1000:.0f} ms")
    yield Result("Command: the first ls", first_listing * 1000, "ms")
