"""Each action from its key to its commit."""

import json
import os
import sys
from contextlib import nullcontext

import pytest

from tests.repos import V1
from tests.ui.driver import running
from tests.ui.scenes import add_remote

HUMAN, DB = "system/human.md", "reference/db.md"


@pytest.fixture(autouse=True)
def person(configure):
    configure('[user]\nname = "Ana"')


def files(repo):
    assert not repo.git("status", "--porcelain")
    return set(repo.git("ls-files").split())


def last(repo, what="%s"):
    return repo.git("log", "-1", f"--format={what}")


def hook(repo, script):
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


def reworded(path, old, new):
    return {path: V1[path].replace(old, new)}


async def test_a_move_takes_two_keys_and_undo_and_redo_follow(v1, configure):
    configure("")
    async with running(v1.path) as driver:
        await driver.select("human")
        await driver.burst("m", "m", "enter")
        await driver.sees("Who are you?")
        await driver.burst(*"Bo <bo@example.com>", "enter")
        assert last(v1, "%cn %ce %s") == f"Bo bo@example.com Move {HUMAN} out of context"
        await driver.hears("/recompile")
        assert driver.view.files.current.path == "reference/human.md"
        await driver.burst("u", "enter")
        assert HUMAN in files(v1)
        await driver.burst("U", "enter")
        assert HUMAN not in files(v1)
        await driver.press("O", "enter")
        await driver.sees("Timeline", "Redo: Move")


async def test_an_early_enter_does_not_pass_a_warning(v1):
    async with running(v1.path) as driver:
        await driver.select("persona")
        await driver.burst("m", "enter")
        await driver.sees("The persona leaves context")
        await driver.press("backspace", "enter")
        await driver.sees("The reason is empty")
    assert files(v1) == set(V1)


async def test_picked_files_go_to_a_typed_folder_and_a_description_is_asked_for(v1):
    v1.commit({"notes/a.md": "Plain.\n", "notes/b.md": V1[DB]})
    async with running(v1.path) as driver:
        await driver.select("notes/a")
        await driver.press("space", "space", "m")
        await driver.sees("notes/a.md needs a description")
        await driver.burst(*"Odds", "enter")
        await driver.burst("tab", *"system/odd/", "enter")
        assert not driver.view.files.picked
    assert files(v1) == {*V1, "system/odd/a.md", "system/odd/b.md"}
    assert "description: Odds" in v1.read("system/odd/a.md")


async def test_typing_ahead_reaches_the_dialog_and_not_the_tree(v1):
    async with running(v1.path) as driver:
        await driver.select("db.md")
        await driver.burst("r", "ctrl+u", *"reference/sql/next.md", "enter")
        assert "[[reference/sql/next.md]]" in v1.read(HUMAN)
        await driver.press("h")
        await driver.burst("<", "enter")
        await driver.burst("C", *"note", "enter", *"Why", "down", "down", *"Text", "ctrl+s", "enter")
        assert v1.read("reference/note.md").endswith("Why\n---\nText")
        await driver.burst("x", "enter")
    assert files(v1) == {*V1, "reference/next.md"} - {DB}


async def test_forgetting_a_fact_and_locking(v2):
    async with running(v2.path) as driver:
        await driver.select("db.md")
        await driver.press("enter", "G")
        await driver.burst("x", *"It stopped", "enter")  # refused, so the letters must not become commands
        assert driver.notices == ["Put the cursor on a fact first."] and "Fetching" not in driver.text
        await driver.press("k", "k")
        await driver.burst("x", *"It stopped", "enter")
        assert "Backups" not in v2.read(DB) and last(v2) == "It stopped"
        await driver.burst("L", "enter")
        assert json.loads(v2.read(".memfs.config.json"))["readOnlyFiles"] == [DB]
        await driver.press("e")
        await driver.hears("is read-only")


async def test_a_draft_outlives_the_app_and_its_clash_is_asked_about(v1):
    async with running(v1.path) as driver:
        await driver.select("db.md")
        await driver.burst("e", *["down"] * 3, "end", "backspace", "backspace", *"6.")
    v1.commit(reworded(DB, "15", "17"))
    async with running(v1.path) as driver:
        await driver.hears(f"unfinished draft of {DB}")
        await driver.burst("D", "enter", "ctrl+s")
        await driver.sees("Which is right?", "PostgreSQL 16", "PostgreSQL 17")
        await driver.press("j", "enter", "enter")
        assert "PostgreSQL 16." in v1.read(DB)
        await driver.press("D")
        await driver.hears("no unfinished drafts")


async def test_an_outside_editor_and_a_missing_one(v1, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "no-such-editor")
    async with running(v1.path) as driver:
        driver.app.suspend = nullcontext
        await driver.select("db.md")
        await driver.press("E")
        await driver.hears("'no-such-editor' (from $EDITOR) was not found")
        monkeypatch.setenv("EDITOR", """sh -c 'echo "- More." >> "$0"'""")
        await driver.burst("E", "enter")
    assert v1.read(DB) == V1[DB] + "- More.\n"


async def test_replace_skips_a_dropped_match_and_revert_takes_a_picked_fact(v1):
    v1.commit({DB: V1[DB] + "- One tea.\n- Two tea.\n"})
    async with running(v1.path) as driver:
        await driver.burst("%", "f2", "(")
        await driver.sees("missing )")
        await driver.burst("backspace", *"te+a", "enter", *"cake")
        await driver.burst("tab", "space", "enter")
        await driver.press("enter")
        assert "One tea.\n- Two cake." in v1.read(DB) and "green cake" in v1.read(HUMAN)
        await driver.press("2", "space", "space", "x", "enter")
        assert "Two tea." in v1.read(DB) and "green cake" in v1.read(HUMAN)
        await driver.press("escape", "G")
        await driver.burst("B", "G", "enter", "enter")
        await driver.sees("Restore everything")
        await driver.press("enter")
    assert {path: v1.read(path) for path in files(v1)} == V1


async def test_another_result_or_a_refusing_hook_keeps_the_preview_open(v1):
    async with running(v1.path) as driver:
        await driver.select("human")
        await driver.press("m")
        head = v1.commit(reworded(HUMAN, "Porto", "Lisbon"))
        await driver.press("enter")
        await driver.sees("changed meanwhile")
        hook(v1, "seq -f 'complaint %g' 40; exit 1")
        await driver.press("enter", "pagedown", "pagedown")
        await driver.sees("hook refused", "complaint 40")
    assert v1.head == head


async def test_waiting_for_lettas_lock_can_be_given_up(v1):
    v1.write({".git/letta-memory-operation.lock": json.dumps({"pid": os.getpid(), "acquiredAt": 1})})
    async with running(v1.path) as driver:
        await driver.select("human")
        await driver.burst("m", "enter", settle=False)
        await driver.sees("Waiting. Letta's memory lock is held by", "give up")
        await driver.press("escape")
        await driver.hears("Nothing was changed")
    assert files(v1) == set(V1)


async def test_quitting_during_a_write_leaves_nothing(v1):
    hook(v1, f"touch '{v1.path.parent}/started'; sleep 60")
    async with running(v1.path) as driver:
        await driver.select("human")
        await driver.burst("m", "enter", settle=False)
        await driver.until((v1.path.parent / "started").exists)
        await driver.burst("ctrl+c", settle=False)
        await driver.until(lambda: driver.app.return_code == 0)
    assert files(v1) == set(V1) and not list(v1.path.glob(".git/*.lock"))


async def test_a_signing_program_gets_no_terminal(v1, tmp_path, monkeypatch):
    signer = tmp_path / "signer"
    script = "import os; print(os.getsid(0), os.environ['GPG_TTY'], file=open(__file__ + '.saw', 'w'))"
    signer.write_text(f"#!{sys.executable}\n{script}")
    signer.chmod(0o755)
    monkeypatch.setenv("GPG_TTY", "the-terminal")
    v1.git("config", "commit.gpgsign", "true")
    v1.git("config", "gpg.program", str(signer))
    async with running(v1.path) as driver:
        await driver.select("human")
        await driver.burst("m", "enter")
        await driver.sees("could not be signed")
    assert int(signer.with_suffix(".saw").read_text()) != os.getsid(0)


async def test_sync_asks_about_a_conflict_and_again_if_the_remote_moves(v1):
    async with running(v1.path) as driver:
        await driver.press("s")
        await driver.sees("has no remote")
        await driver.press("escape")
        remote, there = add_remote(v1)
        there.commit(reworded(DB, "15", "16"))
        there.git("push", "-q")
        v1.commit(reworded(DB, "15", "17"))
        await driver.press("s")
        await driver.sees("Which is right?")
        await driver.press("j", "enter")
        there.commit(reworded(HUMAN, "Porto", "Lisbon"))
        there.git("push", "-q")
        await driver.press("enter")
        await driver.sees("changed meanwhile", "Lisbon")
        await driver.press("enter")
    assert v1.head == remote.head and "16" in v1.read(DB) and "Lisbon" in v1.read(HUMAN)


async def test_replace_names_a_file_that_it_leaves_out(v1):
    v1.commit({"map.bin": b"\0\1\xff Porto"})
    async with running(v1.path) as driver:
        await driver.burst("%", *"Porto", "enter", *"Faro")
        await driver.sees("Left out: map.bin")
        await driver.press("enter")
        await driver.sees("map.bin is left out (a binary file")
