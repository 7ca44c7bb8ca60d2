"""`memtui unpack` on a folder of 1,000 linked files, from the program's start to its exit."""

import subprocess
import time
from statistics import median

from scripts.bench.letta_hooks import letta_hooks
from scripts.bench.workload import MEMTUI, Result

TARGET_MS = 2000
FILES = 1000
FOLDER = "reference/people/friends"


def measure(workload):
    name = f"Unpack {FILES:,} linked files"
    with workload.copy(hooks=None) as copy:
        _add_friends(copy)
        yield Result(name, median(_unpack(copy) for _ in range(workload.runs)) * 1000, "ms", TARGET_MS)
        if hooks := letta_hooks():
            # The hook starts git for each file, whoever commits. That is Letta's time, so it has no target.
            copy.git("config", "core.hooksPath", hooks)
            yield Result(f"{name}, with Letta's hook", _unpack(copy) * 1000, "ms")


def _add_friends(workload):
    """Each has one link that must be rewritten because its target moves, and one because it moves itself."""
    (workload.repo / FOLDER).mkdir(parents=True)
    for number in range(FILES):
        (workload.repo / FOLDER / f"friend-{number}.md").write_text(
            f"---\ndescription: Friend {number}\n---\n- Knows [[{FOLDER}/friend-{(number + 1) % FILES}.md]].\n"
            "- Is in [the handbook](../../handbook.md).\n"
        )
    workload.git("add", "--all")
    workload.git("commit", "--quiet", "--no-verify", "--message", "Meet many friends")


def _unpack(workload):
    started = time.perf_counter()
    subprocess.run(
        [MEMTUI, "unpack", FOLDER],
        cwd=workload.repo,
        env=workload.env,
        input=b"",
        stdout=subprocess.DEVNULL,
        check=True,
    )
    seconds = time.perf_counter() - started
    assert "[[reference/people/friend-1.md]]" in (workload.repo / "reference/people/friend-0.md").read_text()
    workload.git("reset", "--quiet", "--hard", "HEAD^")
    return seconds
