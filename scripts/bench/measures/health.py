"""Time to check a whole memory, to check it again after one commit, and to chart its growth; and the memory used."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from scripts.bench.measures.memory import TARGET_MB
from scripts.bench.repositories import SIZES, repository
from scripts.bench.workload import MEMTUI, Result

FULL_MS, AGAIN_MS, TENFOLD = 5000, 200, 15
_PATIENCE_SECONDS = 600
_UNFINISHED = ("Checking…", "so far:", "Measuring")


def measure(workload):
    names = list(SIZES)
    size = workload.repo.name.partition("-")[0]
    runs = 1 if size == "huge" else workload.runs
    full, again, growth = _medians(workload, workload.repo, runs)
    is_held = size != "huge"
    yield Result("Health: full check", full * 1000, "ms", FULL_MS if is_held else None)
    yield Result("Health: check again after one commit", again * 1000, "ms", AGAIN_MS if is_held else None)
    if names.index(size):
        smaller = repository(names[names.index(size) - 1], workload.env)
        yield Result("Health: cost of ten times the facts", full / _medians(workload, smaller, runs)[0], "x", TENFOLD)
    yield Result("Health: growth chart", growth * 1000, "ms")
    seconds, megabytes = workload.cost_of(MEMTUI, "check", "--json", statuses=(0, 1))  # 1: it found an error
    yield Result("Health: `memtui check`, with each finding's commit", seconds * 1000, "ms")
    yield Result("Health: peak memory of `memtui check`", megabytes, "MB", TARGET_MB)
    yield Result("Health: peak memory of the app, until its check is complete", _app_peak(workload), "MB", TARGET_MB)


def _app_peak(workload):
    with workload.app() as terminal:
        terminal.seconds_until("4", "Findings")
        deadline = time.perf_counter() + _PATIENCE_SECONDS
        while any(words in terminal.text for words in _UNFINISHED):
            if time.perf_counter() > deadline:
                raise terminal.error("did not finish its check")
            terminal.read_for(1)
        terminal.wait_until_idle()
        return terminal.peak_megabytes()


def _medians(workload, repo, runs):
    """Each run is a new process, with nothing cached."""
    command = [sys.executable, "-c", f"from {__name__} import _main; _main()", repo]
    root = Path(__file__).parents[3]
    samples = [json.loads(subprocess.check_output(command, cwd=root, env=workload.env)) for _ in range(runs)]
    return [median(column) for column in zip(*samples, strict=True)]


def _seconds(folder):
    from memtui.agents.memories import open_memory
    from memtui.changes.open_memory import OpenMemory
    from memtui.git.checkout import read_checkout
    from memtui.health.checker import Checker
    from memtui.memory.measure import Measurer
    from memtui.memory.tokens import local_tokenizer
    from memtui.service.growth import growth
    from memtui.state.config import Config

    memory, tokenizer = open_memory(folder), local_tokenizer(Config())
    checker = Checker(OpenMemory(memory, Config(), Measurer(tokenizer)))
    for work in (
        lambda: checker.check(memory.at("HEAD~1"), read_checkout(memory.repo)),
        lambda: checker.check(memory.head(), read_checkout(memory.repo)),
        lambda: growth(memory, tokenizer, memory.budget(memory.head(), 0, Config())),
    ):
        start = time.perf_counter()
        work()
        yield time.perf_counter() - start


def _main():
    print(json.dumps(list(_seconds(Path(sys.argv[1])))))
