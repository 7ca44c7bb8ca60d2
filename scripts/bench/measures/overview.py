"""The Overview of 50 memories: its first frame against the floor app, the time until every row is read, and idling."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from scripts.bench import floor_app
from scripts.bench.measures.idle import idle_percent
from scripts.bench.repositories import Size, _build
from scripts.bench.workload import MEMTUI, Result
from tests.terminal import Terminal

MEMORIES = 50
SMALLEST = Size(commits=20, files=8)
"""At first sight, the last five commits of each wait for review."""
ALL_READ = f"  {MEMORIES} need you"
"""Until then, the header says just before these words how many it is still at work on."""
TARGET_RATIO, TARGET_MILLISECONDS, TARGET_PERCENT = 1.5, 3000, 5


def measure(workload):
    if workload.size != "usual":  # it has memories of its own, so one size is enough
        return
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        env = workload.env | {"HOME": folder}
        shutil.copytree(Path(workload.env["HOME"], ".cache/memtui/vocabularies"), home / ".cache/memtui/vocabularies")
        _make_memories(home, env)

        def start():
            return Terminal([MEMTUI], cwd=home, env=env)

        def times():
            with workload.start(sys.executable, floor_app.__file__) as terminal:
                floor = terminal.wait_for(workload.newest_subject)
            with start() as terminal:
                first = terminal.wait_for(f"{MEMORIES} memories", "Agent 4")
                return first / floor, first, terminal.wait_for(ALL_READ)

        with start() as terminal:
            counted, warned = terminal.wait_for("still checking"), terminal.wait_for(ALL_READ)
        ratio, first, every_row = map(median, zip(*(times() for _ in range(workload.runs)), strict=True))
        yield Result("Overview of 50: first frame", ratio, "x", TARGET_RATIO, f"{first * 1000:.0f} ms")
        yield Result("Overview of 50: every row", every_row * 1000, "ms", TARGET_MILLISECONDS)
        yield Result("Overview of 50: every row, at first sight", counted * 1000, "ms", TARGET_MILLISECONDS)
        yield Result("Overview of 50: all 250 items' warnings, at first sight", warned * 1000, "ms")
        with start() as terminal:
            terminal.wait_for(ALL_READ)
            terminal.wait_until_idle()
            yield Result("Overview of 50: idle processor", idle_percent(terminal), "%", TARGET_PERCENT)


def _make_memories(home, env):
    """Their sizes differ, and with that their changes, or what is cached about one would serve the others."""
    for number in range(MEMORIES):
        agent_id = f"agent-0b16b16b-0000-4000-8000-{number:012}"
        size = Size(SMALLEST.commits + 3 * number, SMALLEST.files + number // 2)
        _build(memory := home / ".letta/agents" / agent_id / "memory", size, env)
        for setting in (("letta.agentId", agent_id), ("user.name", f"Agent {number}")):
            subprocess.run(["git", "config", *setting], cwd=memory, env=env, check=True)
