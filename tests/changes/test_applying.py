"""Writing beside a running agent: locks, races and kills."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from memtui import cancel
from memtui.changes import forget
from memtui.changes import move as moving
from memtui.changes.apply import PlanChanged, apply, exclusive
from memtui.cli import main
from memtui.git.landing import others_paused
from memtui.service import changes, replace
from tests.changes.helpers import USER, do, open_for_changes, plan, step, tree
from tests.git.writing import eventually, hook, in_child, killed_at
from tests.repos import V1, V2, Repo

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

HUMAN, DB = "system/human.md", "reference/db.md"


def test_lettas_lock_is_waited_for_cancellably(v1):
    opened, start, lock = open_for_changes(v1), v1.head, v1.path / ".git/letta-memory-operation.lock"
    lock.write_text(json.dumps({"pid": os.getpid(), "acquiredAt": time.time() * 1000, "token": "letta"}))
    planned, scope, told = plan(opened, forget.forget_files, [DB]), cancel.Scope(), []
    with pytest.raises(cancel.Cancelled), scope.entered():
        apply(opened, planned, "Old", lambda holder: (told.append(holder), scope.cancel()))
    assert f"pid {os.getpid()}" in told[0]
    assert (v1.head, lock.exists(), opened.log.read()) == (start, True, [])
    assert apply(opened, planned, "Old", lambda _: lock.unlink()).operation.commit == v1.head != start


def test_head_moves_after_the_preview(v1):
    opened = open_for_changes(v1)
    harmless = plan(opened, replace.replace_text, replace.Search("night", "noon"))
    overtaken = plan(opened, replace.replace_text, replace.Search("Porto", "Faro"))
    theirs = v1.commit({HUMAN: f"{V1[HUMAN]}- Loves Porto.\n"})
    apply(opened, harmless, "Backups moved")
    assert v1.git("rev-parse", "HEAD^") == theirs
    with pytest.raises(PlanChanged) as raised:
        apply(opened, overtaken, "She moved")
    assert raised.value.plan.after.read(HUMAN).count(b"Faro") == 2
    assert "Faro" not in v1.read(HUMAN)


def test_the_agents_unfinished_work_stays(v1):
    v1.write({"system/persona.md": "staged"})
    v1.git("add", "-A")
    v1.write({"system/persona.md": "unstaged"})
    do(open_for_changes(v1), moving.change_tier, [HUMAN], False)
    assert (v1.git("show", ":system/persona.md"), v1.read("system/persona.md")) == ("staged", "unstaged")
    assert v1.git("show", "HEAD:system/persona.md") == V1["system/persona.md"].rstrip()


def test_with_an_agent_committing_all_the_time(v1, tmp_path):
    loop = """n=0; until [ -e ../stop ]; do n=$((n+1)); echo $n > count.txt
        git add count.txt && git commit -qm "agent $n" && echo "agent $n" >> ../landed; done"""
    opened = open_for_changes(v1)
    hook(v1, "pre-commit", "true")
    with subprocess.Popen(["sh", "-c", loop], cwd=v1.path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        try:
            eventually((tmp_path / "landed").exists)
            ours = [do(opened, moving.change_tier, [HUMAN], False)]
            ours += [step(opened, each) for each in (changes.undo, changes.redo, changes.undo)]
        finally:
            (tmp_path / "stop").touch()
    assert {each.operation.commit for each in ours} <= set(v1.git("rev-list", "HEAD").split())
    assert set((tmp_path / "landed").read_text().splitlines()) <= set(v1.git("log", "--format=%s").splitlines())
    assert set(v1.git("log", "--author=Testbed", "--min-parents=1", "--format=", "--name-only").split()) == {
        "count.txt"
    }
    assert v1.read(HUMAN) == V1[HUMAN]


def test_killed_at_any_point(tmp_path, configure):
    configure(USER)
    original = Repo.create(tmp_path / "original", V2)
    hook(original, "pre-commit", "true")
    before, outcomes = tree(original), set()
    for point in itertools.count(1, 4):
        repo = Repo(shutil.copytree(original.path, tmp_path / str(point)))

        def move(repo=repo):
            sys.argv, sys.stdin = ["memtui", "-C", str(repo.path), "move", "human.md", "--out"], open(os.devnull)  # noqa: SIM115, PTH123
            with pytest.raises(SystemExit, match="0"):
                main()

        if not killed_at(point, move):
            break
        operations, landed = repo.json("ops"), tree(repo) != before
        outcomes.add(landed)
        assert [each["commit"] for each in operations] == [repo.head] * landed, point
        assert repo.git("status", "--porcelain", "--ignored") == "", point
        names = {path.name for path in (repo.path / ".git").iterdir()}
        assert names == {path.name for path in (original.path / ".git").iterdir()}, point
        assert not list(repo.path.rglob("*.lock")), point
        if landed:
            repo.memtui("undo")
            assert tree(repo) == before
    assert outcomes == {False, True}


def test_a_kill_while_others_are_paused_leaves_no_lock(v1):
    opened, lock = open_for_changes(v1), v1.path / ".git/index.lock"

    def die():
        with exclusive(opened, print), others_paused(opened.repo, opened.folder / "journal"):
            os.kill(os.getpid(), signal.SIGKILL)

    assert (in_child(die), lock.exists()) == (-signal.SIGKILL, True)
    v1.memtui("ls")
    assert not list(v1.path.rglob("*.lock")) + list(v1.path.glob(".git/memtui*"))


def test_a_cloud_agents_change_is_not_live_until_pushed(v1, tmp_path):
    v1.git("remote", "add", "origin", tmp_path / "server.git")
    applied = do(open_for_changes(v1), forget.forget_files, [DB])
    assert not applied.is_live and "pushed" in applied.when_seen
