"""What a snapshot leaves out is said wherever silence would comfort, and what it records has the date of the write."""

import os
import time
from datetime import datetime
from pathlib import Path

import pytest

from memtui.memory.snapshot import MAX_TEXT_BYTES
from memtui.service.integrations import status_line_of
from tests.agents.folders import claude
from tests.repos import invoke
from tests.ui.driver import running

HUGE = "Tea. " * (MAX_TEXT_BYTES // 4)
TOO_LARGE = "user_tea.md is not recorded as it is now, because it is too large"


@pytest.fixture
def app(tmp_path):
    app = claude(tmp_path / "app")
    app.write({"photo.png": bytes(MAX_TEXT_BYTES + 1)})
    assert app.memtui("review", "list").stdout == "Nothing to review.\n"
    return app


def test_no_command_calls_a_memory_clean_that_it_cannot_see(app):
    agent, before = app.memory.agent.id, app.read("user_tea.md")
    app.write({"user_tea.md": HUGE})
    for done in (*map(app.memtui, ("review", "status", "check")), invoke("review", "list", "--all")):
        assert TOO_LARGE in done.stdout + done.stderr and "Nothing to review" not in done.stdout
    assert TOO_LARGE in app.json("status")["unrecorded"]
    assert status_line_of(agent) == "memtui: cannot see all of this memory"
    app.write({"user_tea.md": before})
    assert app.memtui("review", "list").stdout == "Nothing to review.\n" and not app.json("status")["unrecorded"]


def test_a_file_in_a_folder_that_cannot_be_entered_is_not_taken_for_deleted(app, monkeypatch):
    def lstat(path, original=Path.lstat):
        if path.name == "user_tea.md":
            raise PermissionError
        return original(path)

    monkeypatch.setattr(Path, "lstat", lstat)
    done = app.memtui("review", "list")
    assert done.stdout == "No change in what could be read.\n" and "it cannot be read" in done.stderr


@pytest.mark.parametrize("fails", [False, True])
async def test_the_review_screen_takes_back_its_word(app, monkeypatch, fails):
    async with running(app.path, "review") as driver:
        await driver.sees("Nothing to review.")
        if fails:
            monkeypatch.setattr("memtui.memory.tracking.snapshots.MAX_FILES", 1)
        app.write({"user_tea.md": "Coffee.\n" if fails else HUGE})
        await driver.sees("No change in what could be read.", "has over 1 files" if fails else TOO_LARGE)


@pytest.mark.parametrize(("age", "shown"), [(7, 7), (-7, 0), (400, 0)])
def test_an_item_has_the_date_of_its_write_if_that_is_plausible(tmp_path, age, shown):
    def written(days, *paths):
        for path in paths:
            os.utime(path, (time.time() - days * 86400,) * 2)

    app = claude(tmp_path / "app")
    written(30, app.path, *app.path.iterdir())
    assert not app.json("review", "list")
    app.write({"user_tea.md": "Ana drinks coffee.\n"})
    written(age, app.path / "user_tea.md")
    [item] = app.json("review", "list")
    assert round((time.time() - datetime.fromisoformat(item["date"]).timestamp()) / 86400) == shown
