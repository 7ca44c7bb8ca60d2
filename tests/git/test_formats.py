"""Repositories in formats that memtui cannot read."""

import json

import pytest

from tests.repos import AGENT_ID, V2, Repo, invoke

FORMATS = pytest.mark.parametrize("format", ["SHA-256", "reftable"])


def foreign(path, format, files=V2):
    """An older git cannot make a reftable repository, so that one gets only the setting by which git knows it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", "sha256" if format == "SHA-256" else "sha1")
        repo = Repo.create(path, files)
    if format == "reftable":
        repo.git("config", "core.repositoryFormatVersion", "1")
        repo.git("config", "extensions.refStorage", "reftable")
    return repo


@FORMATS
@pytest.mark.parametrize(
    "command", ["ls", "log", "prompt", "check", "status", "review list", "gate on", "forget tea", "search tea", "open"]
)
def test_a_command_refuses_it_by_name(tmp_path, format, command):
    repo = foreign(tmp_path / "memory", format)
    before = repo.fingerprint()
    said = repo.memtui(*command.split(), status=2).stderr
    assert f"uses the {format} format" in said and "`git " in said
    assert repo.fingerprint() == before


@FORMATS
def test_agents_names_the_format(home, format):
    foreign(home / ".letta" / "agents" / AGENT_ID / "memory", format)
    foreign(home / ".claude" / "projects" / "-work" / "memory", format)
    assert invoke("agents").stdout.count(f"unsupported ({format})") == 2
    listed = json.loads(invoke("agents", "--json").stdout)
    assert [(each["layout"], format in each["problem"]) for each in listed] == [(None, True)] * 2


@FORMATS
def test_inside_one_another_memory_is_opened_only_if_it_is_an_ordinary_project(home, tmp_path, format):
    Repo.create(home / ".letta" / "agents" / AGENT_ID / "memory", V2)
    assert format in invoke("ls", cwd=foreign(tmp_path / "clone", format).path / "reference", status=2).stderr
    assert "human.md" in invoke("ls", cwd=foreign(tmp_path / "project", format, {"main.c": ""}).path).stdout


def test_one_that_merely_encloses_a_folder_is_no_obstacle(tmp_path):
    repo = foreign(tmp_path / "dotfiles", "SHA-256", {"kept/a.md": "- One.\n"})
    repo.write({"notes/b.md": "- Two.\n"})
    assert "b.md" in invoke("-C", repo.path / "notes", "ls").stdout
    assert "SHA-256" in invoke("-C", repo.path / "kept", "ls", status=2).stderr


def test_the_cure_for_sha256_works(tmp_path):
    old, new = foreign(tmp_path / "old", "SHA-256"), Repo.create(tmp_path / "new")
    new.git("fast-import", "--quiet", input=old.git("fast-export", "--all").encode() + b"\n")
    assert "green tea" in new.memtui("prompt").stdout
