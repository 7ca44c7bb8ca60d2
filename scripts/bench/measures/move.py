"""A move out of context in the running app, against `git mv` and `git commit`. Letta's own hook checks both."""

import json
import time
from statistics import median

from scripts.bench.letta_hooks import letta_hooks
from scripts.bench.workload import Result
from tests.terminal import ENTER, ESCAPE

TARGET_RATIO = 3
NAME = "Move out of context"
MOST_V2_FILES = 200
"""Letta's v2 hook starts several programs for every file of the memory, so a larger one takes minutes."""
MOST_ROUNDS = 25
"""Each takes another file in context."""


def measure(workload):
    if not (hooks := letta_hooks()):
        yield Result(NAME, None, "x", TARGET_RATIO, "needs Letta's hook: run make test-letta")
        return
    yield from _compare(workload, hooks, "v1", "system/")
    if sum(1 for _ in workload.repo.rglob("*.md")) <= MOST_V2_FILES:
        yield from _compare(workload, hooks, "v2", "")


def _compare(workload, hooks, layout, folder):
    # The two take turns, and the first round only warms the caches.
    names = [f"topic-{number}.md" for number in range(min(workload.runs + 1, MOST_ROUNDS))]
    with workload.copy(hooks) as ours, workload.copy(hooks) as plain:
        for each in (ours, plain) if layout == "v2" else ():
            _to_root_layout(each)
        with ours.app() as terminal:
            rounds = [(_with_git(plain, folder + name), _in_app(terminal, folder, name)) for name in names]
    git, app = (median(times) * 1000 for times in zip(*rounds[1:], strict=True))
    yield Result(f"Move, {layout}: git mv and git commit", git, "ms")
    yield Result(f"{NAME}, {layout}", app / git, "x", TARGET_RATIO, f"{app:.0f} ms")


def _to_root_layout(workload):
    repo = workload.repo
    for file in list((repo / "system").iterdir()):
        file.rename(repo / file.name)
    for file in list(repo.rglob("*.md")):
        file.write_text(file.read_text().replace("---\n", f"---\nname: {file.stem}\n", 1))
    for folder in {repo, *(above for file in repo.rglob("*.md") for above in file.parents if repo in above.parents)}:
        (folder / "MEMORY.md").write_text("# Index\n")
    limits = {"version": 1, "maxFileCharacters": 10**6, "maxCoreMemoryCharacters": 10**6}
    (repo / ".memfs.config.json").write_text(json.dumps(limits))
    (repo / ".git" / "letta-memory-layout-policy").write_text("root-marker\n")
    workload.git("add", "--all")
    workload.git("commit", "--quiet", "--no-verify", "--message", workload.newest_subject)


def _with_git(workload, path):
    started = time.perf_counter()
    workload.git("mv", path, "reference/")
    workload.git("commit", "--quiet", "--message", "Move out")
    return time.perf_counter() - started


def _in_app(terminal, folder, name):
    """Until the reader has the file in its new place, and its recent changes have the commit."""
    for keys in ["f", folder + name, ENTER, ESCAPE]:
        terminal.type(keys)
        terminal.settle(0.3)
    terminal.wait_until_idle()
    seconds = terminal.seconds_until(f"m{ENTER}", f"/{name} ─", "· external", "now  human")
    terminal.wait_until_idle()
    return seconds
