"""`format1-notes` was written by the release that had format 1. Never regenerate it: users have state like it."""

import json
import shutil
from pathlib import Path

import pytest

from memtui.health.findings import key_of
from memtui.health.marks import read_marks
from memtui.review.decisions import Decisions
from memtui.review.ledger import pinned_names
from tests.changes.helpers import open_for_changes
from tests.repos import Repo

FIXTURE = Path(__file__).parent / "format1-notes"
FILES = ("marks/marks.json", "review/review.json", "operations.json")
SNAPSHOT, HABITS = "Take a snapshot first.", ("Notes", "Habits")
MARKED = {
    (("Notes", "Staging"), SNAPSHOT),
    (("Notes", "Production"), SNAPSHOT),
    (("Notes", "Staging"), "Ana likes green tea."),
    (HABITS, "Prefers short answers in the morning and longer ones later"),
    (HABITS, "Dislikes meetings that have no agenda at all"),
    (HABITS, "The garden is looked after by Bo and Ana."),
}


@pytest.fixture
def notes(tmp_path):
    repo = Repo(tmp_path / "notes")
    repo.path.mkdir()
    repo.git("init", "-q", "-b", "master")
    repo.git("config", "user.name", "Ana")
    repo.git("config", "user.email", "ana@example.com")
    repo.git("fast-import", "--quiet", input=(FIXTURE / "history.fast-export").read_bytes())
    repo.git("reset", "-q", "--hard")
    shutil.copytree(FIXTURE / "state", repo.memory.state_folder, dirs_exist_ok=True)
    return repo


def stored(notes):
    return [json.loads((notes.memory.state_folder / name).read_text()) for name in FILES]


def test_pins_and_confirmations_name_every_fact_that_has_their_words(notes):
    assert pinned_names(notes.memory) == MARKED
    assert set(read_marks(open_for_changes(notes)).confirmed) == MARKED


def test_dismissals_hold_although_their_facts_are_cut_otherwise(notes):
    assert notes.json("check") == {"findings": [], "dismissed": 3}


def test_refused_facts_are_found_in_what_was_rejected(notes):
    opened = open_for_changes(notes)
    assert [(each.place, each.text) for each in Decisions(opened.repo, opened.log.read()).refused()] == [
        (("Notes", "Debts"), "Owes Bo a hundred euros since the trip to the coast in May"),
        (("Notes", "Debts"), "Lent the big ladder to the neighbours"),
    ]
    assert [item["branch"] for item in notes.json("review", "list", "--rejected")] == ["idea"]


def test_it_is_upgraded_once(notes):
    notes.memtui("check")
    notes.memtui("review", "list")
    upgraded = stored(notes)
    assert [each["version"] for each in upgraded] == [2, 2, 2]
    notes.commit({"MEMORY.md": f"{notes.read('MEMORY.md')}\n## Laptop\n- {SNAPSHOT}\n"})
    assert pinned_names(notes.memory) == set(read_marks(open_for_changes(notes)).confirmed) == MARKED
    assert stored(notes) == upgraded


def test_what_matches_nothing_today_is_kept(notes):
    text = notes.read("MEMORY.md")
    notes.commit({"MEMORY.md": "# Notes\n"})
    assert notes.json("check", status=1)["dismissed"] == 2
    assert {"path": "MEMORY.md", "place": None, "text": SNAPSHOT} in notes.json("pin")
    notes.commit({"MEMORY.md": text})
    assert read_marks(open_for_changes(notes)).confirmed_at(("Notes", "Staging"), SNAPSHOT)
    assert len(read_marks(open_for_changes(notes)).dismissed) >= 3


def test_marks_on_a_whole_list_item_hold_for_its_sentences(notes):
    """The earliest state of format 1 names list items whole."""
    whole, old = "Ana likes green tea. She lives in Porto.", "Ana likes green tea."
    for name in FILES[:2]:
        file = notes.memory.state_folder / name
        file.write_text(file.read_text().replace(old, whole))
    expected = MARKED | {(("Notes", "Staging"), "She lives in Porto.")}
    assert pinned_names(notes.memory) == set(read_marks(open_for_changes(notes)).confirmed) == expected


def test_a_dismissal_of_whole_list_items_holds_for_their_sentences(notes):
    items = "The shop opens at 9. It is small.", "The shop opens at 10. We like it."
    notes.commit({"a.md": f"- {items[0]}\n", "b.md": f"- {items[1]}\n"})
    file = notes.memory.state_folder / FILES[0]
    record = json.loads(file.read_text())
    record["dismissed"][key_of("contradiction", items)] = 1790000000
    file.write_text(json.dumps(record))
    assert notes.json("check") == {"findings": [], "dismissed": 4}
