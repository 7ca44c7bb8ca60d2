"""What each screen has in its very first frame, and what it has not yet paid for."""

import json
import os
import sys

import pytest

from memtui.memory.inventory import MANY_FILES
from tests.bench.terminal import Terminal
from tests.repos import note

# Patient, so that a slow machine does not change what the frame holds.
UNTIL_FIRST_FRAME = """
import json, os, sys
from memtui.cli import main
from memtui.ui import jobs
from memtui.ui.workspace import Workspace

def report(self):
    text = "\\n".join(strip.text for strip in self._compositor.render_strips())
    with open(os.environ["REPORT"], "w") as file:
        json.dump([text, list(sys.modules)], file)
    os._exit(0)

jobs._BRIEF_SECONDS = 30
Workspace._start = report
main()
"""
SLOW_TO_IMPORT = {"tiktoken", "detect_secrets", "watchfiles", "jinja2", "filelock", "memtui.health.rules"}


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
        ("review", ["Applied, not reviewed", "note the cat"]),
        ("health", ["tokens in context", "Checking… loading the rules"]),
    ],
)
def test_the_first_frame_has_content(v1, tmp_path, view, texts):
    v1.commit({"system/cat.md": note("The cat", "- It is grey.\n")}, "feat: note the cat")
    shown, modules = first_frame(v1, view, tmp_path / "report")
    assert [text for text in texts if text not in shown] == []
    assert not SLOW_TO_IMPORT.intersection(modules)


def test_a_large_memory_opens_on_its_context_and_claims_no_total(v1, tmp_path):
    v1.commit({f"reference/{number}.md": "Text.\n" for number in range(MANY_FILES)})
    shown, _ = first_frame(v1, "memory", tmp_path / "report")
    assert "persona.md" in shown and "Counting…" in shown and "0 files" not in shown
