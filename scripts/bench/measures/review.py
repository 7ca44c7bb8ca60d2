"""Time until an inbox of 200 items is on screen, with the first one's facts."""

import subprocess
import time
from statistics import median

from scripts.bench.repositories import AGENT_ID
from scripts.bench.workload import MEMTUI, Result

TARGET_MS = 300
ITEMS = 200
SHOWN = (f"Waiting for you {ITEMS}", "tokens in context")


def measure(workload):
    with workload.copy(hooks=None) as copy:
        _propose(copy)
        opened = [_from_memory(copy) for _ in range(workload.runs)]
        cold = [_from_the_shell(copy) for _ in range(workload.runs)]
    yield Result(f"Inbox of {ITEMS}: key 3", median(opened) * 1000, "ms", TARGET_MS)
    yield Result(f"Inbox of {ITEMS}: start with --view review", median(cold) * 1000, "ms")


def _from_memory(workload):
    with workload.app() as terminal:
        return terminal.seconds_until("3", *SHOWN)


def _from_the_shell(workload):
    with workload.start(MEMTUI, ".", "--view", "review") as terminal:
        return terminal.wait_for(*SHOWN)


def _propose(workload):
    """Each reflection adds a fact to a file in context, from a commit a little way back."""

    def git(*arguments, stdin=None):
        return subprocess.check_output(["git", *arguments], cwd=workload.repo, env=workload.env, input=stdin, text=True)

    base = git("rev-parse", "HEAD~20").strip()
    paths = git("ls-tree", "-r", "--name-only", base, "system/").split()
    texts = {path: git("show", f"{base}:{path}") for path in paths}
    stream = ""
    for number in range(ITEMS):
        path = paths[number % len(paths)]
        message = f"feat(reflection): proposal {number}\n\nAgent-ID: agent-{number}\nParent-Agent-ID: {AGENT_ID}\n"
        text = f"{texts[path]}- Order {number} is due.\n"
        stream += (
            f"commit refs/heads/letta/reflection/{number}\n"
            f"committer Reflection Subagent <agent-{number}@letta.com> {int(time.time()) - number} +0000\n"
            f"data {len(message)}\n{message}\nfrom {base}\nM 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        )
    git("fast-import", "--quiet", stdin=stream)
