import os
import subprocess
import sys

import pytest

from memtui.errors import UsageError
from memtui.git import log
from memtui.git.checkout import read_checkout, read_disk_file
from memtui.git.location import Location, locate
from memtui.git.repository import Repository
from memtui.git.runner import without_logins
from tests.repos import V1, Repo


def opened(path):
    return Repository(locate(path))


def test_a_location_is_a_folder_a_git_directory_and_a_prefix(v1, tmp_path):
    git_dir = v1.path / ".git"
    assert locate(v1.path) == locate(git_dir) == Location(v1.path, git_dir)
    assert locate(v1.path / "system/human.md") == Location(v1.path / "system", git_dir, "system/")
    v1.git("worktree", "add", "-q", tmp_path / "linked")
    assert locate(tmp_path / "linked").common_dir == git_dir


def test_a_folder_of_a_larger_repository_shows_only_its_own_files_and_commits(tmp_path):
    repo = Repo.create(tmp_path, {"agent/a.md": "a", "code.py": ""})
    first = repo.head
    repo.commit({"code.py": "pass"})
    repo.write({"agent/new.md": "", "other.py": ""})
    inner = opened(tmp_path / "agent")
    assert list(inner.files(repo.head)) == ["a.md"]
    assert [commit.id for commit in log.walk(inner, repo.head)] == [first]
    assert read_checkout(inner).uncommitted == {"new.md"}


def test_revisions_resolve_to_commits_only(v1):
    repo = opened(v1.path)
    assert repo.resolve("main") == repo.resolve(v1.head[:7]) == v1.head
    for revision in ("nowhere", "HEAD~5", "HEAD:system", "--all", ""):
        with pytest.raises(UsageError, match="names no commit"):
            repo.resolve(revision)


def test_differences_include_a_file_that_became_a_folder(v1):
    old = v1.commit({"notes": "a file"})
    new = v1.commit({"notes": None, "notes/a.md": "inside", "system/human.md": "edited"})
    sides = {path: tuple(map(bool, pair)) for path, pair in opened(v1.path).differences(old, new).items()}
    assert sides == {"notes": (True, False), "notes/a.md": (False, True), "system/human.md": (True, True)}


def test_a_commit_is_read_whole(v1):
    v1.commit({}, "Subject\n\nWhy.\nAgent-ID: agent-7", "Zoë <zoe@example.org>", "2026-03-01T12:00:00+02:00")
    commit = log.commit(opened(v1.path), v1.head)
    assert (commit.subject, commit.author) == ("Subject", ("Zoë", "zoe@example.org"))
    assert commit.trailers == {"agent-id": "agent-7"}
    assert commit.date.isoformat() == "2026-03-01T10:00:00+00:00"


def test_the_checkout_reports_what_is_uncommitted_and_unpushed(v1):
    v1.git("branch", "upstream")
    v1.git("branch", "--set-upstream-to=upstream")
    v1.commit({})
    v1.write({"system/human.md": "edited", "reference/db.md": None, "new folder/Zoë.md": "new"})
    checkout = read_checkout(opened(v1.path))
    assert (checkout.branch, checkout.ahead, checkout.behind) == ("main", 1, 0)
    assert checkout.uncommitted == {"system/human.md", "reference/db.md", "new folder/Zoë.md"}


def test_reading_the_checkout_runs_none_of_the_repositorys_programs(v1, tmp_path):
    v1.commit({".gitattributes": "*.md filter=noisy"})
    for key in ("filter.noisy.clean", "core.fsmonitor"):
        v1.git("config", key, f"touch {tmp_path / 'ran'}; cat")
    os.utime(v1.path / "system/human.md", (1, 1))
    assert not read_checkout(opened(v1.path)).uncommitted
    assert not (tmp_path / "ran").exists()


def test_inherited_git_variables_do_not_redirect_reading(v1, v2, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(v2.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(v2.path / ".git/index"))
    repo = opened(v1.path)
    assert set(repo.files(repo.head())) == set(V1)
    assert not read_checkout(repo).uncommitted


def test_no_symlink_on_disk_is_followed(v1, v2):
    (v1.path / "file.md").symlink_to(v2.path / "human.md")
    (v1.path / "folder").symlink_to(v2.path)
    assert read_disk_file(v1.path, "file.md", 1000).data == bytes(v2.path / "human.md")
    assert read_disk_file(v1.path, "folder/human.md", 1000) is None


def test_logins_are_taken_out_of_gits_messages():
    assert without_logins("cannot reach https://letta:sk-1@host.invalid/x") == "cannot reach https://host.invalid/x"


@pytest.mark.parametrize("setting", [{}, {"SSL_CERT_FILE": "/our/own.pem"}])
def test_starting_libgit2_leaves_the_certificate_settings_for_git(setting):
    env = {name: value for name, value in os.environ.items() if not name.startswith("SSL_")} | setting
    code = "import os, memtui.git.repository; print({k: v for k, v in os.environ.items() if k.startswith('SSL_')})"
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == str(setting)


@pytest.mark.parametrize(
    ("value", "is_off"), [("False", True), ("OFF", True), ("", True), ("always", False), ("1", False)]
)
def test_a_setting_is_off_as_git_reads_it(v1, value, is_off):
    assert not v1.memory.repo.is_off("core.unheardOf")
    v1.git("config", "test.switch", value)
    assert v1.memory.repo.is_off("test.switch") is is_off
