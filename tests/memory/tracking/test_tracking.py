import json
import shutil
import subprocess
import sys

import pytest

from memtui.agents.memories import open_memory
from memtui.git.checkout import read_disk_file
from memtui.memory.tracking.registry import tracked_folders
from memtui.state.person import remember_person
from tests.repos import Repo, invoke
from tests.ui.driver import running


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def notes(home):
    """A Claude Code memory folder, with no git."""
    remember_person("Ana <ana@example.com>")
    folder = Repo(home / ".claude" / "projects" / "-work-shop" / "memory")
    topics = {f"topic-{n}.md": f"---\r\nname: t{n}\r\n---\r\n- Note {n} is about item {n * 37}.\r\n" for n in range(25)}
    folder.write({"MEMORY.md": "# Index\n\n- Likes green tea.\n", ".gitattributes": "* text=auto eol=lf\n", **topics})
    return folder


@pytest.fixture
def loose_notes(notes, home):
    """The same files, where no agent reads them."""
    return Repo(notes.path.rename(home / "notes"))


def subjects(folder):
    return [each["subject"] for each in folder.json("log")]


def test_a_folder_without_history_reads_but_refuses_changes(loose_notes):
    notes = loose_notes
    before = contents(notes.path)
    assert "topic-3.md" in [file["path"] for file in notes.json("ls")["files"]]
    assert notes.json("log") == []
    assert "memtui track" in notes.memtui("rm", "topic-3.md", status=1).stderr
    assert contents(notes.path) == before and not tracked_folders()


def test_snapshots_say_what_changed_and_leave_the_folder_alone(notes):
    before = contents(notes.path)
    invoke("track", notes.path)
    assert contents(notes.path) == before
    notes.write({"MEMORY.md": "# Index\n\n- Likes coffee.\n", "new.md": "- New.\n", "topic-1.md": None})
    (notes.path / "topic-2.md").rename(notes.path / "two.md")
    newest, first = notes.json("log")
    assert newest["subject"] == "Delete topic-1.md; add new.md; edit MEMORY.md; rename topic-2.md to two.md"
    assert (newest["kind"], newest["author"], first["subject"]) == ("unknown", "unknown", "Start tracking 27 files")


def test_a_change_and_its_undo_keep_what_the_agent_wrote_just_before(notes):
    invoke("track", notes.path)
    notes.write({"MEMORY.md": "# Index\n\n- Likes green tea.\n- Lives in Porto.\n"})
    before = contents(notes.path)
    notes.memtui("forget", "green tea", "-m", "wrong")
    assert notes.read("MEMORY.md") == "# Index\n\n- Lives in Porto.\n"
    notes.memtui("undo")
    assert contents(notes.path) == before
    assert [each["kind"] for each in notes.json("log")[:3]] == ["human", "human", "unknown"]


async def test_a_mass_deletion_shows_in_review_and_is_restored_exactly(notes):
    invoke("track", notes.path)
    before = contents(notes.path)
    notes.write({f"topic-{n}.md": None for n in range(23)})
    async with running(notes.path, "review") as driver:
        await driver.sees("Delete 23 files", "Mass deletion", "review comes after the write")
        await driver.press("x")
        await driver.until(lambda: contents(notes.path) == before)


async def test_the_app_offers_tracking_and_then_records_changes(loose_notes):
    notes = loose_notes
    async with running(notes.path, "history") as driver:
        await driver.sees("has no history")
        await driver.press("ctrl+t", "enter")
        await driver.sees("Start tracking 27 files")
        notes.write({"later.md": "- Later.\n"})
        await driver.sees("+ Later.")


def test_the_history_outlives_the_folder_and_follows_a_move(notes, tmp_path):
    invoke("track", notes.path)
    before = contents(notes.path)
    shutil.rmtree(notes.path)
    assert json.loads(invoke("track", "--json").stdout)[0]["exists"] is False
    invoke("track", notes.path, "--restore")
    assert contents(notes.path) == before
    notes.memtui("rm", "topic-0.md")
    moved = Repo(shutil.move(notes.path, tmp_path / "elsewhere"))
    invoke("track", moved.path, "--moved-from", notes.path)
    moved.memtui("undo")
    assert contents(moved.path) == before


def test_a_home_folder_is_refused(home):
    assert "home folder" in invoke("track", home, status=2).stderr
    assert not tracked_folders()


def test_a_newer_history_is_refused_and_kept(notes):
    invoke("track", notes.path)
    record = tracked_folders()[0].home / "tracking.json"
    assert json.loads(record.read_text()) == {"folder": str(notes.path), "names": [], "version": 1}
    record.write_text('{"version": 2}')
    assert "newer memtui" in notes.memtui("ls", status=1).stderr
    assert record.read_text() == '{"version": 2}'


def test_a_file_that_is_being_written_keeps_its_last_state(notes, monkeypatch):
    invoke("track", notes.path)
    memory = open_memory(notes.path)

    def read_during_a_write(folder, path, limit):
        file = read_disk_file(folder, path, limit)
        if path == "MEMORY.md":
            (folder / path).touch()
        return file

    notes.write({"MEMORY.md": "# Ind"})
    monkeypatch.setattr("memtui.memory.tracking.snapshots.read_disk_file", read_during_a_write)
    assert "MEMORY.md is not recorded as it is now" in memory.catch_up()
    assert b"green tea" in memory.head().read("MEMORY.md")


def test_locks_of_a_killed_snapshot_do_not_stop_the_next(notes):
    invoke("track", notes.path)
    for lock in ("index.lock", "refs/heads/main.lock"):
        (tracked_folders()[0].home / "git" / lock).touch()
    notes.write({"new.md": "- New.\n"})
    assert subjects(notes)[0] == "Add new.md"


def test_watch_takes_a_snapshot_at_each_change(notes):
    command = [sys.executable, "-u", "-m", "memtui", "track", notes.path, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert "Tracking" in watcher.stdout.readline() and "Start tracking" in watcher.stdout.readline()
            notes.write({"new.md": "- New.\n"})
            assert "Add new.md" in watcher.stdout.readline()
        finally:
            watcher.terminate()


SETTINGS = [
    "{}\n",
    '{\r\n\t"model": "é",   "env": {"A": [1,2]}\r\n}',
    '{"hooks": {"PreToolUse": []}, "x": 1}',
    '{\n  "hooks": {\n    "Stop": [\n      {"hooks": [{"type": "command", "command": "say done"}]}\n    ]\n  }\n}\n',
]


@pytest.mark.parametrize("original", SETTINGS)
def test_the_hook_comes_and_goes_leaving_the_settings_as_they_were(notes, home, original):
    file = home / ".claude" / "settings.json"
    file.write_bytes(original.encode())
    invoke("integrate", "claude-code")
    once = file.read_bytes()
    invoke("integrate", "claude-code")
    assert file.read_bytes() == once and "memtui" in json.loads(once)["hooks"]["Stop"][0]["hooks"][0]["command"]
    invoke("integrate", "claude-code", "--remove")
    assert file.read_bytes() == original.encode()


def test_the_hook_tracks_the_project_of_the_turn(notes, home):
    invoke("integrate", "claude-code")
    command = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    event = json.dumps({"transcript_path": str(notes.path.parent / "abc.jsonl")})
    for files in ({}, {"a.md": "- A.\n"}, {"a.md": None}):
        notes.write(files)
        assert subprocess.run(command, shell=True, input=event, text=True, capture_output=True).stdout == ""
    assert subjects(notes) == ["Delete a.md", "Add a.md", "Start tracking 27 files"]


def test_malformed_settings_are_left_alone(notes, home):
    (file := home / ".claude" / "settings.json").write_text('{"model": ')
    assert "left alone" in invoke("integrate", "claude-code", status=1).stderr
    assert file.read_text() == '{"model": '


def test_a_tracked_folder_that_is_gone_points_to_restore(notes):
    invoke("track", notes.path)
    before = contents(notes.path)
    shutil.rmtree(notes.path)
    assert f"memtui track {notes.path} --restore" in invoke("track", notes.path, status=2).stderr
    invoke("-C", notes.path, "track", "--restore")
    assert contents(notes.path) == before


def test_a_single_file_is_tracked_restored_and_moved_by_its_own_path(notes, home, tmp_path):
    (file := home / "notes.md").write_bytes(b"- Likes tea.\r\n")
    assert f"`memtui track {file}`" in invoke("-C", file, "forget", "tea", status=1).stderr
    invoke("track", file)
    invoke("-C", file, "rm", "notes.md")
    invoke("-C", file, "undo")
    file.unlink()
    assert [(each["path"], each["exists"]) for each in json.loads(invoke("track", "--json").stdout)] == [
        (str(file), False)
    ]
    assert [each["lost"] for each in Repo(file).json("review", "list")] == [True]
    invoke("track", file, "--restore")
    moved = file.rename(tmp_path / "notes.md")
    invoke("track", moved, "--moved-from", file)
    assert moved.read_bytes() == b"- Likes tea.\r\n" and [each.path for each in tracked_folders()] == [moved]
    assert len(json.loads(invoke("-C", moved, "log", "--json").stdout)) == 3


def test_a_history_cannot_be_pointed_at_a_home_folder(notes, home):
    invoke("track", notes.path)
    assert "home folder" in invoke("track", home, "--moved-from", notes.path, status=2).stderr
    assert tracked_folders()[0].path == notes.path


def test_sync_does_not_advise_a_remote_for_a_tracked_folder(notes):
    invoke("track", notes.path)
    assert "no git history of its own" in notes.memtui("sync", status=1).stderr


async def test_the_app_goes_on_recording_after_the_folder_is_restored(notes):
    invoke("track", notes.path)
    async with running(notes.path, "history") as driver:
        notes.write({"earlier.md": "- Earlier.\n"})
        await driver.sees("+ Earlier.")
        notes.path.rename(notes.path.with_name("away"))
        await driver.sees("no longer there")
        invoke("track", notes.path, "--restore")
        for name in ("later.md", "last.md"):
            notes.write({name: f"- {name}\n"})
            await driver.sees(f"+ {name}")


async def test_the_app_records_changes_to_a_single_file(notes, home):
    (file := home / "notes.md").write_text("- Likes tea.\n")
    invoke("track", file)
    async with running(file, "history") as driver:
        await driver.sees("Start tracking")
        file.write_text("- Likes coffee.\n")
        await driver.sees("Likes coffee.")
