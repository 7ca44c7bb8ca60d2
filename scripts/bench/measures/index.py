"""The first build of the index against `git log -p`, keys meanwhile, and questions against `git log -S`."""

import os
import shutil
import time
from statistics import median
from unittest.mock import patch

from memtui.agents.memories import open_memory
from memtui.history.index import Index
from scripts.bench.measures.keys import TARGET_MS, _percentile
from scripts.bench.measures.memory import TARGET_MB
from scripts.bench.workload import MEMTUI, Result

BUILD_TIMES, QUESTION_SHARE = 10, 0.1
SMALL = 1_000
"""Up to this many commits git takes a few milliseconds, less than Python needs to start, so ratios have no target."""
KEYS = ("j" * 18 + "k" * 12) * 3  # never back to the top, where a key draws nothing
SEARCHES = ("w", "walnut", "walnut backup meeting", "wlanut bakcup")


def measure(workload):
    with patch.dict(os.environ, workload.env, clear=True):
        memory = open_memory(workload.repo)
        index, head = Index(memory), memory.repo.head()
    is_big = int(memory.repo.git.run("rev-list", "--count", "HEAD").text) > SMALL

    if is_big:
        shutil.rmtree(index.path.parent, ignore_errors=True)
        yield _keys(workload, "indexing", lambda: index.path.exists() and not index.is_complete(head), TARGET_MS)
    shutil.rmtree(index.path.parent, ignore_errors=True)
    patches, _ = workload.cost_of("git", "log", "-p")
    build, megabytes = workload.cost_of(MEMTUI, "-C", ".", "search", "walnut")
    detail = f"{build:.1f} s, git {patches:.1f} s, {index.path.stat().st_size / 1e6:.0f} MB on disk"
    yield Result("First index build, against git log -p", build / patches, "x", BUILD_TIMES if is_big else None, detail)
    yield Result("Peak resident memory of that build", megabytes, "MB", TARGET_MB)
    yield _keys(workload, "already indexed", lambda: True, None)

    path = "system/topic-1.md"
    place, fact = list(index.lives_in(path))[-1]
    pickaxe, _ = workload.cost_of("git", "log", f"-S{fact}")
    questions = {
        "Lineage": [lambda: index.life_of(path, fact, place=place), lambda: index.lives_matching(fact)],
        "History search": [lambda text=text: index.search(text, history=True) for text in (*SEARCHES, fact)],
    }
    for name, kinds in questions.items():
        slowest = max(median(_seconds(ask) for _ in range(workload.runs)) for ask in kinds)
        detail = f"{slowest * 1000:.0f} ms, git {pickaxe * 1000:.0f} ms"
        yield Result(f"{name}, against git log -S", slowest / pickaxe, "x", QUESTION_SHARE if is_big else None, detail)


def _keys(workload, moment, lasts, target):
    """From the app's first full screen, for as long as that moment lasts."""
    name, seconds = f"Key p95: j/k from the start, {moment}", []
    with workload.start(MEMTUI, ".") as terminal:
        terminal.wait_for(workload.newest_subject)
        deadline = time.perf_counter() + 10
        while not lasts() and time.perf_counter() < deadline:
            terminal.settle(0.02)
        while lasts() and len(seconds) < len(KEYS):
            seconds.append(terminal.press(KEYS[len(seconds)], quiet=0.08)[0])
    if len(seconds) < 5:
        return Result(name, None, "ms", target, "the app was not building")
    return Result(name, _percentile(seconds, 95), "ms", target, f"p50 {_percentile(seconds, 50):.0f}")


def _seconds(ask):
    started = time.perf_counter()
    assert ask()
    return time.perf_counter() - started
