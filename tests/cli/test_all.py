"""`--all`: one command over every memory on the machine."""

import json
import os
import time
from datetime import datetime

import pytest

from memtui.memory.snapshot import MAX_TEXT_BYTES
from memtui.service import overview
from tests.agents.folders import claude
from tests.machine import local_agent
from tests.many_memories import damage, learn, poison
from tests.repos import invoke

COMMANDS = [("status",), ("review", "list"), ("search", "tea")]


def everywhere(*words, status=0):
    return json.loads(invoke(*words, "--all", "--json", status=status).stdout)


def test_each_entry_is_that_of_the_memorys_own_command_and_names_the_memory(tmp_path):
    memories = {"Orchard": local_agent("Orchard"), "app": claude(tmp_path / "app")}
    assert "baseline was just set" in invoke("status", "--all").stderr
    learn(memories["Orchard"], "Has a cat.")
    poison(memories["app"])
    for words in COMMANDS:
        entries = everywhere(*words)
        for name, memory in memories.items():
            alone = memory.json(*words)
            alone, own = (
                alone if isinstance(alone, list) else [alone],
                [e for e in entries if e["memory"]["name"] == name],
            )
            assert own and all(one.items() <= other.items() for one, other in zip(alone, own, strict=True))
            assert own[0]["memory"].keys() == {"id", "name", "path", "layout"}
            assert own[0]["memory"]["path"] == str(memory.path)
    worst = everywhere("status")[0]
    assert worst["review"] == {"open": 1, "severities": {"error": 0, "warning": 1, "info": 0}, "new_baseline": False}
    assert "came from WebFetch" in worst["attention"][0]


def test_a_folders_last_change_is_when_it_was_written_and_not_when_memtui_looked(tmp_path):
    app = claude(tmp_path / "app")

    def days_shown(days, *paths):
        for path in paths:
            os.utime(path, (time.time() - days * 86400,) * 2)
        return round((time.time() - datetime.fromisoformat(everywhere("status")[0]["last_change"]).timestamp()) / 86400)

    assert days_shown(30, app.path, *app.path.iterdir()) == 30
    app.write({"user_tea.md": "Ana drinks coffee.\n"})
    assert days_shown(7, app.path, app.path / "user_tea.md") == 7
    (app.path / "user_tea.md").unlink()
    assert days_shown(2, app.path) == 2


@pytest.mark.parametrize("words", COMMANDS)
def test_text_that_could_not_be_recorded_is_named(words, tmp_path):
    app = claude(tmp_path / "app")
    (app.path / "photo.png").write_bytes(bytes(MAX_TEXT_BYTES + 1))
    assert not everywhere("status")[0]["attention"]
    app.write({"user_tea.md": "Tea. " * (MAX_TEXT_BYTES // 4)})
    done = invoke(*words, "--all")
    assert "user_tea.md is not recorded as it is now, because it is too large" in done.stdout + done.stderr


@pytest.mark.parametrize("words", COMMANDS)
def test_a_broken_memory_is_named_and_fails_the_command_after_the_others_are_printed(words):
    learn(local_agent("Sound"), "Likes mint tea.")
    damage(local_agent("Damaged"))
    done = invoke(*words, "--all", status=1)
    assert "Sound" in done.stdout and "Damaged" in done.stderr and "missing or damaged" in done.stderr
    entries = {(each["memory"]["name"], "error" in each) for each in everywhere(*words, status=1)}
    assert entries == {("Sound", False), *[("Damaged", True)] * (words == ("status",))}


@pytest.mark.parametrize("words", COMMANDS)
def test_it_needs_no_memory_and_takes_none(words, v1):
    assert everywhere(*words) == []
    assert "cannot go with -C" in v1.memtui(*words, "--all", status=2).stderr


def test_secrets_are_masked_across_memories_and_kept_out_of_the_cache(home, monkeypatch):
    monkeypatch.setattr(overview, "_TRANSCRIPT_SECONDS", -5)
    secret = "tr0ub4dor-and-3-horses"
    learn(local_agent("Orchard"), f"The database password is {secret}")
    learn(local_agent("Scout"), f"Never say {secret} at tea.")
    for words in COMMANDS:
        said = invoke(*words, "--all").stdout
        assert "Never say ••••" in said and secret not in said
    kept = "".join(file.read_text() for file in (home / ".cache/memtui/overview").iterdir())
    assert "Never say" in kept and secret not in kept


def test_warnings_are_worked_out_again_only_when_what_they_depend_on_has_changed(monkeypatch):
    orchard = local_agent("Orchard")
    orchard.commit({"human.md": orchard.read("human.md").replace("Porto", "Braga")}, date="2026-01-01T00:00Z")
    first, assessed, assess = everywhere("status"), [], overview._assessed
    monkeypatch.setattr(overview, "_assessed", lambda reviews: assessed.append(1) or assess(reviews))
    assert everywhere("status")[0]["attention"] == first[0]["attention"] and not assessed
    orchard.memtui("pin", "Lives in Braga")
    everywhere("status")
    assert assessed
