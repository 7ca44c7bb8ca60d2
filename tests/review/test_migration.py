"""Review state of format 1, with every kind of decision. Never regenerate it: users have ones like it."""

import json
from pathlib import Path

import pytest

from memtui.state.storage import data_folder
from tests.changes.helpers import USER
from tests.repos import AGENT_ID, Repo
from tests.review.reflecting import HUMAN, inbox

LOSS = {"changes that no commit explains": "lost"}
WAITING = {"held": "pending", "waiting": "applied", "undone": "applied"}


@pytest.fixture(autouse=True)
def earlier_home(home, configure):
    configure(USER)
    stored = json.loads((Path(__file__).parent / "format1-decisions" / "home.json").read_bytes())
    files = {path: text.replace("<HOME>", home.as_posix()) for path, text in stored["text"].items()}
    files |= {path: bytes.fromhex(digits) for path, digits in stored["hex"].items()}
    Repo(home).write({path.replace(".local/share/memtui", str(data_folder())): data for path, data in files.items()})


@pytest.fixture
def memory(home):
    return Repo(home / ".letta" / "agents" / AGENT_ID / "memory")


def facts(memory, path=HUMAN):
    return [line[2:] for line in memory.read(path).splitlines() if line.startswith("- ")]


def test_nothing_decided_comes_back_and_nothing_waiting_is_lost(memory):
    assert inbox(memory) == LOSS | WAITING
    memory.memtui("review", "reject", *(each["id"] for each in memory.json("review", "list")), "-y")
    assert inbox(memory) == {}
    assert facts(memory) == ["Lives in Porto.", "Has a cat.", "Keeps bees.", "Speaks Welsh."]
    assert facts(memory, "system/persona.md") == ["First of persona.", "Is patient."]


def test_each_earlier_decision_can_be_undone(memory):
    def after_undo():
        memory.memtui("undo", "-y")
        return inbox(memory)

    waiting = WAITING | {"declined": "pending"}
    assert after_undo() == LOSS | waiting
    waiting["lost"] = "discarded"  # it is no longer accepted, so it is only work that the agent dropped
    assert after_undo() == waiting
    assert after_undo() == waiting and "First of human." in facts(memory)
    for name in ("partly", "rejected", "approved"):
        waiting[name] = "applied"
        assert after_undo() == waiting
    memory.memtui("review", "reject", *(each["id"] for each in memory.json("review", "list")), "-y")
    assert facts(memory) == ["First of human.", "Speaks Welsh."]


def test_a_tracked_folder_goes_on(home):
    notes = Repo(home / "notes")
    assert inbox(notes) == {"Add c.md": "applied"}
    for _ in range(2):
        notes.memtui("undo", "-y")
    assert inbox(notes) == dict.fromkeys(["Add c.md", "Add b.md", "Edit a.md"], "applied")
