"""What the user decided follows a memory that is moved, and no copy of it."""

import shutil
import sys

import pytest

from tests.agents.folders import claude, repository
from tests.repos import AGENT_ID, V1, Repo, memtui
from tests.review.gate.test_holding import MEANWHILE, assert_at, land, propose
from tests.review.gate.test_switching import hooks_in_the_checkout, no_hooks


@pytest.fixture(autouse=True)
def person(configure):
    configure('[user]\nname = "Ana"\nemail = "ana@example.com"')


def decide(repo):
    repo.memtui("forget", "Porto", "-m", "By mistake")
    assert len(repo.json("ops")) == 1


def test_undo_follows_a_memory_through_every_rename(v1, tmp_path):
    decide(v1)
    for name in ("there", "further", "v1"):
        v1 = Repo(v1.path.rename(tmp_path / name))
        assert len(v1.json("ops")) == 1
    v1.memtui("undo", "-m", "Back")
    assert "Porto" in v1.read("system/human.md")


@pytest.mark.parametrize("parent", ["plain", AGENT_ID])
@pytest.mark.parametrize("original_moves", [False, True])
def test_a_copy_starts_afresh_and_takes_nothing_away(tmp_path, parent, original_moves):
    original = Repo.create(tmp_path / "home" / parent / "memory", V1)
    decide(original)
    copy = Repo(shutil.copytree(original.path, tmp_path / "backup" / parent / "memory"))
    if original_moves and parent == "plain":
        original = Repo(original.path.rename(tmp_path / "moved"))
    assert copy.json("ops") == []
    if original_moves and parent == AGENT_ID:
        original = Repo(original.path.rename(tmp_path / "moved"))
    assert (len(original.json("ops")), copy.json("ops")) == (1, [])


def test_a_memory_that_is_moved_onto_a_deleted_ones_path_keeps_its_own_state(v1, v2):
    decide(v1)
    v2.json("ops")
    shutil.rmtree(v2.path)
    assert len(Repo(v1.path.rename(v2.path)).json("ops")) == 1


def test_another_memory_in_the_same_inode_inherits_nothing(v1, tmp_path):
    decide(v1)
    shutil.rmtree(v1.path / ".git")
    other = Repo(v1.path.rename(tmp_path / "other"))
    other.git("init", "-q")
    other.git("-c", "user.name=Bo", "-c", "user.email=bo@example.org", "commit", "--allow-empty", "-m", "Another")
    assert other.json("ops") == []


@pytest.mark.parametrize("hooks", [no_hooks, hooks_in_the_checkout])
def test_the_gate_holds_before_memtui_has_seen_the_new_place(v1, tmp_path, hooks):
    hooks(v1, tmp_path / "said")
    v1.memtui("gate", "on")
    moved = Repo(v1.path.rename(tmp_path / "moved"))
    head = moved.head
    propose(moved, MEANWHILE)
    land(moved)
    assert_at(moved, head)
    assert moved.json("gate", "status")["on"]


def test_a_tracked_folder_keeps_its_history_when_it_is_renamed(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text("- Tea.\n- Porto.\n- Cats.\n")
    memtui("track", folder)
    memtui("-C", folder, "forget", "Porto", "-m", "By mistake")
    moved = folder.rename(tmp_path / "moved")
    (moved / "a.md").write_text("- Tea.\n- Cats.\n- Dogs.\n")
    memtui("-C", moved, "undo", "-m", "Back")
    assert (moved / "a.md").read_text() == "- Tea.\n- Porto.\n- Cats.\n- Dogs.\n"
    memtui("track", moved, "--moved-from", folder)


@pytest.fixture
def notes(home, tmp_path):
    """Claude Code's memory, in a repository."""
    (home / ".gitconfig").write_text("[user]\nname = Bo\nemail = bo@example.com\n")
    return repository(claude(tmp_path / "project", {}).path, {"MEMORY.md": "- Lives in Porto.\n- Keeps bees.\n"})


def test_decisions_go_on_when_a_repository_is_tracked(notes):
    notes.memtui("pin", "bees")
    decide(notes)
    notes.commit({"MEMORY.md": "- Keeps bees.\n- Has a cat.\n"})
    notes.memtui("track", notes.path)
    assert [pin["text"] for pin in notes.json("pin")] == ["Keeps bees."]
    assert [each["text"] for each in notes.json("refusals")] == ["Lives in Porto."]
    assert "nothing to undo" in notes.memtui("undo", status=1).stderr  # that commit is not in the new history
    (item,) = notes.json("review", "list")
    assert [fact["text"] for fact in notes.json("review", "show", item["id"])["facts"]] == ["Has a cat."]


def test_a_repository_is_not_tracked_while_a_run_has_work_in_it(notes):
    notes.memtui("propose", "-m", "try", "--", sys.executable, "-c", "open('a.md', 'w').write('A.'); 1 / 0", status=1)
    assert "submit or discard" in notes.memtui("track", notes.path, status=1).stderr


def test_tracking_a_repository_does_not_end_its_gate(notes):
    notes.memtui("gate", "on")
    assert "turn it off" in notes.memtui("track", notes.path, status=1).stderr
    assert notes.json("gate", "status")["on"]
