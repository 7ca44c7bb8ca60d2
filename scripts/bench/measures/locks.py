"""How much memtui gets in the way of an agent that commits in the same checkout, against plain git."""

import subprocess
import threading
import time
from contextlib import contextmanager
from statistics import median

from scripts.bench.workload import MEMTUI, Result

OURS, PLAIN, AGENTS = "reference/ours.md", "reference/plain.md", "reference/agents.md"
_QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
RESTS = (0.1, 0.02, 0)
"""The seconds between one commit of the agent's and its next."""


def measure(workload):
    with workload.copy(None) as scene:
        for path in (OURS, PLAIN, AGENTS):
            _count(scene, path, 0)
        scene.git("add", "--all")
        scene.git("commit", "--quiet", "--message", "Count")
        writers = _Writer(scene, _with_git), _Writer(scene, _with_memtui)
        rounds = [[_time_locked(scene, writer) for writer in writers] for _ in range(workload.runs * 3)]
        git, ours = (median(times) * 1000 for times in zip(*rounds, strict=True))
        yield Result("Time with index.lock", ours / git, "x", 1, f"{ours:.1f} ms against {git:.1f} ms")
        for rest in RESTS:
            yield _failures(scene, writers, rest)


class _Writer:
    """Makes one change when it is called."""

    def __init__(self, scene, write):
        self._scene, self._write, self._number = scene, write, 0

    def __call__(self):
        self._number += 1
        self._write(self._scene, self._number)


def _count(scene, path, number):
    (scene.repo / path).write_text(f"---\ndescription: A count\n---\n- Counter {number}.\n")


def _succeeds(scene, *command):
    done = subprocess.run(command, cwd=scene.repo, env=scene.env, stdin=subprocess.DEVNULL, capture_output=True)
    return not done.returncode


def _with_memtui(scene, number):
    change = ("replace", f"Counter {number - 1}", f"Counter {number}", OURS, "-m", "n")
    subprocess.run([MEMTUI, "-C", ".", *change], cwd=scene.repo, env=scene.env, **_QUIET, check=True)


def _with_git(scene, number):
    """Like memtui, it tries until the commit is made."""
    _count(scene, PLAIN, number)
    while not _succeeds(scene, "git", "commit", "--quiet", "--message", "n", PLAIN):
        time.sleep(0.005)


@contextmanager
def _repeating(step):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _time_locked(scene, writer):
    lock, samples = scene.repo / ".git" / "index.lock", []

    def sample():
        started = time.perf_counter()
        time.sleep(0.0001)
        samples.append((time.perf_counter() - started) * lock.exists())

    with _repeating(sample):
        writer()
    return sum(samples)


def _failures(scene, writers, rest):
    """The two take turns, and each turn of git's lasts as long as memtui's did, so both commit equally often."""
    outcomes, tallies = [], {writer: [] for writer in writers}
    git, ours = writers

    def commit():
        _count(scene, AGENTS, time.time_ns())
        outcomes.append(_succeeds(scene, "sh", "-c", f"git add {AGENTS} && git commit --quiet --message agent"))
        time.sleep(rest)

    with _repeating(commit):
        for _ in range(scene.runs * 6):
            seconds = 0
            for writer in (ours, git):
                first, started = len(outcomes), time.perf_counter()
                writer()
                time.sleep(max(started + seconds - time.perf_counter(), 0) + 0.05)
                seconds = time.perf_counter() - started - 0.05
                tallies[writer] += outcomes[first:]
    (plain, of_plain), (beside, of_ours) = ((each.count(False), len(each)) for each in tallies.values())
    name = f"Failed commits of an agent that rests {rest * 1000:.0f} ms"
    detail = f"{beside} of {of_ours} against {plain} of {of_plain}"
    return Result(name, beside / of_ours / (plain / of_plain) if plain else None, "x", None, detail)
