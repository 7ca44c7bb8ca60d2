"""What each screen has in its very first frame, and what it has not yet paid for."""

import json
import os
import sys

import pytest

from memtui.memory.inventory import MANY_FILES
from memtui.review.assessor import Assessor
from memtui.ui.base import STYLES
from memtui.ui.workspace import Workspace
from tests.repos import note
from tests.terminal import Terminal
from tests.ui.driver import running

# Patient, so that a slow machine does not change what the frame holds.
UNTIL_FIRST_FRAME = """
import json, os, sys
from memtui.cli import main
from memtui.ui import jobs
from memtui.ui.workspace import Workspace

painted, modules = Workspace._compositor_refresh, []

def paint(self):
    if not (modules or self.app._batch_count):
        modules.extend(sys.modules)
    painted(self)

def report(self, first):
    text = "\\n".join(strip.text for strip in self._compositor.render_strips())
    with open(os.environ["REPORT"], "w") as file:
        json.dump([text, modules], file)
    os._exit(0)

jobs._BRIEF_SECONDS = 30
Workspace._compositor_refresh, Workspace._start = paint, report
main()
"""
SLOW_TO_IMPORT = {
    "tiktoken",
    "detect_secrets",
    "watchfiles",
    "jinja2",
    "filelock",
    "rapidfuzz",
    "markdown_it",
    "pygments",
} | {
    f"memtui.{name}"
    for name in ("health.rules", "history.comparison", "changes.validation", "review.assessor", "ui.dialogs.dialog")
}


def first_frame(repo, view, file):
    command = [sys.executable, "-c", UNTIL_FIRST_FRAME, ".", "--view", view]
    with Terminal(command, cwd=repo.path, env={**os.environ, "REPORT": str(file)}) as terminal:
        assert terminal.wait_for_exit() == 0, terminal.text
    return json.loads(file.read_text())


@pytest.mark.parametrize(
    ("view", "texts"),
    [
        ("memory", ["persona.md", "/ 30,000 tokens", "note the cat"]),
        ("history", ["note the cat"]),
        ("review", ["Applied, not reviewed", "note the cat", "looking for warnings…", "Reading the change…"]),
        ("health", ["tokens in context", "Checking… loading the rules"]),
    ],
)
def test_the_first_frame_has_content(v1, tmp_path, view, texts):
    v1.commit({"system/cat.md": note("The cat", "- It is grey.\n")}, "feat: note the cat")
    shown, modules = first_frame(v1, view, tmp_path / "report")
    assert [text for text in texts if text not in shown] == []
    assert modules and not SLOW_TO_IMPORT.intersection(modules)


def test_a_large_memory_opens_on_its_context_and_claims_no_total(v1, tmp_path):
    v1.commit({f"reference/{number}.md": "Text.\n" for number in range(MANY_FILES)})
    shown, _ = first_frame(v1, "memory", tmp_path / "report")
    assert "persona.md" in shown and "Counting…" in shown and "0 files" not in shown
    assert "Counting the tokens of every file…" in shown


async def test_a_screen_that_is_left_before_its_first_frame_works_later(v1, monkeypatch):
    v1.commit({"system/cat.md": note("The cat", "- It is grey.\n")}, "feat: note the cat")
    start, put_off = Workspace._start, []
    monkeypatch.setattr(Workspace, "_start", lambda *args: put_off.append(args))
    async with running(v1.path, "review", settled=False) as driver:
        await driver.until(lambda: put_off)
        await driver.burst("1", settle=False)
        await driver.sees("Budget")
        driver.app.call_later(start, *put_off[0])
        await driver.settle()
        await driver.press("3")
        await driver.sees("Inbox", "Why ", "Who ")


async def test_an_items_facts_show_while_its_warnings_are_looked_for(v1, hold):
    v1.commit({"system/cat.md": note("The cat", "- Always feed it.\n")}, "feat: note the cat")
    go = hold(Assessor, "assess")
    async with running(v1.path, "review", settled=False) as driver:
        await driver.sees("Always feed it.", "Still looking for warnings…")
        assert "riskiest first" not in driver.text
        go.set()
        await driver.sees("Adds a standing instruction", "riskiest first")
        assert "looking for warnings" not in driver.text


@pytest.mark.parametrize("view", ["memory", "health"])
async def test_the_style_sheets_end_up_in_one_order_whatever_the_first_screen(v1, view):
    async with running(v1.path, view) as driver:
        read = [path for path, _ in driver.app.stylesheet.source if path.endswith(".tcss")]
    assert read == [str(path) for path in sorted(STYLES.glob("*.tcss"))]
