"""An agent's memory is protected from first sight, and one whose folder is gone can be brought back."""

import json
import shutil

import pytest

from memtui.memory.tracking.registry import tracked_folders
from tests.agents.folders import CLAUDE, CODEX, OPENCLAW, claude, contents, folder, repository
from tests.changes.helpers import USER
from tests.repos import AGENT_ID, V1, Repo, invoke
from tests.ui.driver import running


@pytest.fixture(autouse=True)
def person(configure, monkeypatch):
    configure(USER)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Agent")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "agent@example.com")


def agents():
    return {each["path"]: each for each in json.loads(invoke("agents", "--json").stdout)}


def new_workspace(home):
    made = folder(home / ".openclaw" / "workspace", OPENCLAW)
    made.git("init", "-q")
    return made


def texts(memory):
    return {path: data for path, data in contents(memory).items() if "projects/site" not in path.as_posix()}


WITHOUT_HISTORY = {
    "claude": lambda home: claude(home / "app"),
    "codex": lambda home: folder(home / ".codex" / "memories", CODEX),
    "new workspace": new_workspace,
}
IN_GIT = {
    "letta": lambda home: Repo.create(home / ".letta" / "agents" / AGENT_ID / "memory", V1),
    "workspace": lambda home: repository(home / ".openclaw" / "workspace", OPENCLAW),
}


@pytest.mark.parametrize("make", WITHOUT_HISTORY.values(), ids=WITHOUT_HISTORY)
def test_an_agents_memory_is_protected_once_it_was_listed(make, home):
    memory = make(home)
    untouched, before = memory.fingerprint(), contents(memory)
    agents()
    assert memory.fingerprint() == untouched
    memory.write({"MEMORY.md": "- Nothing is left.\n"})
    [item] = memory.json("review", "list")
    memory.memtui("review", "reject", item["id"], "-y")
    assert contents(memory) == before


def test_a_workspaces_first_commit_changes_nothing_in_review(home):
    memory = new_workspace(home)
    memory.memtui("replace", "Porto", "Lisbon", "-m", "moved", "-y")
    memory.write({"SOUL.md": "I am rash.\n"})
    waiting = memory.json("review", "list")
    memory.commit({})
    assert [each["id"] for each in memory.json("review", "list")] == [waiting[0]["id"]]
    memory.memtui("undo", "-y")
    assert "Porto" in memory.read("USER.md")


def test_a_workspace_that_loses_its_repository_keeps_what_was_accepted(home):
    memory = IN_GIT["workspace"](home)
    assert memory.json("review", "list") == []
    shutil.rmtree(memory.path / ".git")
    memory.write({"USER.md": None})
    [item] = memory.json("review", "list")
    memory.memtui("review", "reject", item["id"], "-y")
    assert memory.read("USER.md") == OPENCLAW["USER.md"]


@pytest.mark.parametrize("kind", ["claude", *IN_GIT])
def test_a_memory_that_is_gone_is_listed_and_can_be_let_go_or_brought_back(kind, home):
    memory = (WITHOUT_HISTORY | IN_GIT)[kind](home)
    assert memory.json("review", "list") == []
    before, listed = texts(memory), agents()
    shutil.rmtree(memory.path)
    assert agents().keys() == listed.keys() and "gone" in agents()[str(memory.path)]["problem"]
    for name in ("path", "id", "name"):
        [item] = json.loads(invoke("-C", listed[str(memory.path)][name], "review", "list", "--json").stdout)
        assert item["lost"]
    memory.memtui("review", "approve", item["id"], "-y")
    assert (agents(), memory.json("review", "list"), memory.path.exists()) == ({}, [], False)
    memory.memtui("undo", "-y")
    memory.memtui("review", "reject", item["id"], "-y")
    assert (texts(memory), memory.json("review", "list"), agents().keys()) == (before, [], listed.keys())
    if kind in IN_GIT:
        assert memory.git("status", "--porcelain") == ""


def test_what_waited_in_a_tracked_folder_comes_back_with_it_and_still_waits(home):
    memory = claude(home / "app")
    memory.memtui("ls")
    memory.write({"user_tea.md": CLAUDE["user_tea.md"] + "Ana keeps bees.\n"})
    memory.memtui("ls")
    before = contents(memory)
    shutil.rmtree(memory.path)
    [item] = memory.json("review", "list")
    memory.memtui("review", "reject", item["id"], "-y")
    assert contents(memory) == before
    assert [each["reason"] for each in memory.json("review", "list")] == ["Edit user_tea.md"]


def test_a_memory_that_was_only_moved_is_not_lost(home):
    notes, memory = repository(home / "notes", V1), claude(home / "app")
    for each in (notes, memory):
        each.json("review", "list")
    Repo(notes.path.rename(home / "moved")).memtui("ls")
    moved = memory.path.parent.rename(memory.path.parent.with_name("-elsewhere")) / "memory"
    assert (list(agents()), len(tracked_folders())) == ([str(moved)], 1)


def test_the_demo_does_not_linger(home):
    demo = Repo.create(home / "memtui-demo-abc" / "memory", V1)
    demo.json("review", "list")
    shutil.rmtree(demo.path.parent)
    assert agents() == {}


async def test_the_app_brings_back_a_memory_that_is_gone_and_goes_on_with_it(home):
    memory = IN_GIT["letta"](home)
    memory.json("review", "list")
    shutil.rmtree(memory.path)
    async with running(memory.path, "review") as app:
        await app.sees("folder is gone", "Lost from the history")
        await app.press("x")
        await app.sees("apply")
        await app.press("enter")
        await app.until(lambda: "gone" not in app.text.splitlines()[0] and memory.path.exists(), "the memory")
    assert memory.read("reference/db.md") == V1["reference/db.md"]
