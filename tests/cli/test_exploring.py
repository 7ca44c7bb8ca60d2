"""Dates, branches, merging and bisecting, as commands."""

import sys

import pytest

from memtui.changes import forget
from memtui.changes.apply import apply
from memtui.changes.open_memory import OpenMemory
from memtui.service import branches
from memtui.service.bisect import write_out
from tests.changes.helpers import USER, do, open_for_changes, plan
from tests.git.writing import hook
from tests.repos import V1, Repo

HUMAN, DB = "system/human.md", "reference/db.md"
HAS_NO_CATS = ("sh", "-c", '! grep -q cats "$MEMTUI_PROMPT_FILE"')


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def learn(repo, fact, path=HUMAN, message="learn", **options):
    return repo.commit({path: f"{repo.read(path)}- {fact}\n"}, message, **options)


def texts(result):
    return [fact["text"] for fact in result["facts"]]


def test_a_revision_can_be_a_date(tmp_path):
    repo = Repo.create(tmp_path / "dated")
    first = repo.commit(V1, date="2020-01-10T12:00:00Z")
    second = learn(repo, "Keeps bees.", date="2020-02-10T12:00:00Z")
    last = learn(repo, "Keeps cats.", date="2020-03-10T12:00:00Z")
    for typed, commit in {"2020-01": first, "2020-02-10": second, "2020-02-10T11:00": first, "7d": last}.items():
        assert repo.json("show", typed)["id"] == commit
    assert "bees" not in repo.memtui("prompt", "--at", "2020-02-09").stdout
    assert texts(repo.json("compare", "2020-01", "2020-02")) == ["Keeps bees."]
    assert "begins on 10 Jan 2020" in repo.memtui("ls", "--at", "2019-12-31", status=2).stderr
    assert "is not a date" in repo.memtui("ls", "--at", "2020-13-45", status=2).stderr
    assert "names no commit" in repo.memtui("restore", "nonsense", status=2).stderr


def test_a_branch_changes_while_the_agent_stays_on_its_own(v1):
    v1.memtui("forget", "Backups")
    start, index = v1.head, (v1.path / ".git/index").read_bytes()
    hook(v1, "post-commit", "touch pushed")
    v1.write({HUMAN: "the agent is writing"})
    v1.memtui("branch", "try")
    assert v1.json("replace", "green", "black", "--branch", "try")["live"] is False
    assert "black tea" in v1.memtui("prompt", "--branch", "try").stdout
    assert texts(v1.json("show", "--branch", "try")) == ["Likes black tea."]
    v1.memtui("undo", "--branch", "try")
    assert "nothing to undo" in v1.memtui("undo", "--branch", "try", status=1).stderr
    v1.memtui("redo", "--branch", "try")
    assert (v1.head, (v1.path / ".git/index").read_bytes()) == (start, index)
    assert v1.git("status", "--porcelain") == f" M {HUMAN}"
    assert [each["action"] for each in v1.json("ops")] == ["forget"]
    assert [item for item in v1.json("review", "list") if item["state"] != "applied"] == []
    v1.memtui("sync", "--branch", "try", status=2)


def test_a_change_follows_a_branch_that_moved_meanwhile(v1):
    own = open_for_changes(v1)
    branches.create_branch(own.memory, "try", v1.head)
    opened = OpenMemory(own.memory.on_branch("try"), own.config, own.measurer)
    late = plan(opened, forget.forget_files, [DB])
    do(opened, forget.forget_files, ["system/persona.md"])
    apply(opened, late, "late")
    assert v1.git("ls-tree", "-r", "--name-only", "try") == HUMAN


def test_merging_again_brings_only_what_is_new(v1):
    v1.memtui("branch", "try")
    v1.memtui("replace", "green", "black", "--branch", "try")
    before = learn(v1, "Keeps bees.")
    assert texts(v1.json("merge", "try")) == ["Likes black tea."]
    assert v1.git("log", "-1", "--format=%P") == before
    assert v1.json("merge", "try")["applied"] is False
    assert v1.json("branch")[1]["merged"]
    v1.memtui("undo")
    assert texts(v1.json("merge", "try")) == ["Likes black tea."]
    v1.memtui("replace", "black", "white")
    v1.memtui("replace", "15", "16", "--branch", "try")
    assert texts(v1.json("merge", "try")) == ["The project uses PostgreSQL 16."]
    assert "white tea" in v1.read(HUMAN)


def test_merging_both_ways_brings_nothing_forgotten_back(v1):
    v1.memtui("branch", "try")
    learn(v1, "Keeps bees.")
    v1.memtui("merge", "main", "--branch", "try")
    v1.memtui("replace", "15", "16", "--branch", "try")
    v1.memtui("forget", "bees")
    assert texts(v1.json("merge", "try")) == ["The project uses PostgreSQL 16."]


def test_a_rebase_below_the_branch_brings_nothing_forgotten_back(v1):
    learn(v1, "Keeps bees.")
    v1.memtui("branch", "try")
    v1.memtui("replace", "15", "16", "--branch", "try")
    v1.git("commit", "-q", "--amend", "-m", "rebased")
    v1.memtui("forget", "bees")
    assert texts(v1.json("merge", "try")) == ["The project uses PostgreSQL 16."]


def test_a_conflict_is_asked_once(v1):
    v1.memtui("branch", "try")
    v1.memtui("replace", "green", "black", "--branch", "try")
    v1.commit({HUMAN: V1[HUMAN].replace("green", "white")})
    assert "Conflict in" in v1.memtui("merge", "try", status=1).stderr
    v1.memtui("merge", "try", "--on-conflict", "keep")
    assert "nothing new" in v1.memtui("merge", "try").stdout


def test_the_tree_and_recovery(v1):
    v1.memtui("branch", "--", "-D")
    v1.memtui("forget", "tea", "--branch=-D")
    v1.memtui("branch", "--", "deeper", "-D")
    v1.git("branch", "theirs")
    tree = [(each["name"], each["parent"], each["ahead"], each["own"]) for each in v1.json("branch")]
    assert tree == [
        ("main", None, 0, False),
        ("-D", "main", 1, True),
        ("deeper", "-D", 0, True),
        ("theirs", "main", 0, False),
    ]
    v1.memtui("branch", "-d", "deeper")
    assert "--recover -- -D" in v1.memtui("branch", "-d", "--", "-D").stdout
    v1.git("reflog", "expire", "--expire=now", "--all")
    v1.git("prune")
    v1.memtui("branch", "--recover", "--", "-D")
    assert texts(v1.json("undo", "--branch=-D")) == ["Likes green tea."]
    for arguments, status, message in (
        (("branch", "a b"), 2, "cannot name a branch"),
        (("branch", "main"), 1, "already a branch"),
        (("branch", "-d", "main"), 1, "the agent is on"),
        (("forget", "tea", "--branch", "theirs"), 1, "not made with memtui"),
        (("merge", "main"), 1, "into itself"),
        (("ls", "--branch", "gone"), 2, "no branch named"),
    ):
        assert message in v1.memtui(*arguments, status=status).stderr


@pytest.mark.parametrize("others", [0, 2])
def test_bisect_credits_the_reflection(v1, others):
    good = v1.head
    learn(v1, "Keeps bees.")
    v1.git("checkout", "-q", "-b", "reflection")
    culprit = learn(v1, "Keeps cats.", message="feat(reflection): pets")
    for number in range(others):
        learn(v1, f"Has {number} hens.")
    v1.git("checkout", "-q", "main")
    learn(v1, "Is small.", DB)
    v1.git("merge", "-q", "--no-edit", "reflection")
    merge = v1.head
    learn(v1, "Sails.")
    before = v1.fingerprint()
    found = v1.json("bisect", "--json", "--good", good, "--", *HAS_NO_CATS)
    assert (found["id"], found["merge"], found["kind"], texts(found)) == (culprit, merge, "reflection", ["Keeps cats."])
    assert v1.fingerprint() == before
    v1.memtui(*found["revert"].split()[3:])
    assert "cats" not in v1.read(HUMAN)


def test_bisect_says_what_is_wrong(v1, tmp_path):
    good = v1.head
    skipped, bad = learn(v1, "Keeps bees."), learn(v1, "Keeps cats.")
    skipping = f'[ $MEMTUI_COMMIT = {skipped} ] && exit 125; ! grep -q cats "$MEMORY_DIR/{HUMAN}"'
    assert v1.json("bisect", "--json", "--good", good, "sh", "-c", skipping, status=1)["suspects"] == [skipped, bad]
    for command, status, message in (
        (["true"], 1, "passes on both"),
        (["sh", "-c", 'grep -q cats "$MEMTUI_PROMPT_FILE"'], 1, "fails on the good state"),
        ([str(tmp_path / "missing")], 2, "cannot start"),
        (["sh", "-c", "exit 127"], 2, "cannot start"),
    ):
        assert message in v1.memtui("bisect", "--good", good, "--", *command, status=status).stderr
    assert "swap them" in v1.memtui("bisect", "--good", bad, "--bad", good, "true", status=2).stderr
    v1.git("clone", "-q", "--depth=1", v1.path.as_uri(), tmp_path / "shallow")
    assert "--unshallow" in Repo(tmp_path / "shallow").memtui("bisect", "--good", good, "true", status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_written_state_has_no_way_out(v1, tmp_path):
    links = {"inside": HUMAN, "outside": str(tmp_path), "system/up": "..", "around": "system/up/.."}
    for name, target in links.items():
        (v1.path / name).symlink_to(target)
    v1.commit({})
    write_out(v1.memory.head(), tmp_path / "copy")
    assert [name for name in links if (tmp_path / "copy" / name).is_symlink()] == ["inside", "system/up"]
