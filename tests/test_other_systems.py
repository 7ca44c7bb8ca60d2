"""What memtui does where Linux's ways are missing. The lack is imitated: none of this runs on another system."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from memtui.changes import paths
from memtui.git import files, journal, processes
from memtui.web import browser
from tests.changes.desk import USER
from tests.git.writing import hook
from tests.review.reflecting import HUMAN, adding, propose


@pytest.fixture
def windows(monkeypatch):
    for module in (browser, files, journal, paths):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))


def refuse(*_, **__):
    raise PermissionError


def test_a_change_lands_without_hard_links_or_flock_while_others_read_its_files(v1, configure, windows, monkeypatch):
    configure(USER)
    replace, refused = Path.replace, set()

    def busy_at_first(draft, file):
        if file not in refused:
            refused.add(file)
            refuse()
        return replace(draft, file)

    monkeypatch.setattr(Path, "replace", busy_at_first)
    monkeypatch.setattr(os, "link", refuse)
    v1.memtui("replace", "Porto", "Faro")
    assert {"index", "main", "operations.json"} <= {file.name for file in refused}
    assert "Faro" in v1.read(HUMAN) and not v1.git("status", "--porcelain")


def test_the_gate_keeps_an_earlier_hook_without_symlinks(v1, configure, monkeypatch):
    configure(USER)
    hook(v1, "post-merge", 'cat "$(dirname "$0")/words/hello" > .git/heard')
    v1.write({".git/hooks/words/hello": "hello"})
    monkeypatch.setattr(Path, "symlink_to", refuse)
    v1.memtui("gate", "on")
    v1.git("merge", propose(v1, "pets", adding(v1, "Has a cat.")))
    assert v1.read(".git/heard") == "hello"


@pytest.mark.parametrize("name", ["C:notes.md", "why?.md", "nul.md", "a/COM1", "end./a.md"])
def test_a_name_that_windows_cannot_have_is_refused_only_there(name, request):
    assert paths.name_fault(name) is None
    request.getfixturevalue("windows")
    assert paths.name_fault(name) == f"'{name}' is not a usable name on Windows"
    assert paths.name_fault("console/null.md") is None


def test_windows_has_a_browser_without_a_display_variable(windows, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    assert browser.why_no_browser() is None


def test_processes_without_proc_or_ps(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "Path", lambda *parts: tmp_path.joinpath(*(part.lstrip("/") for part in parts)))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (processes.values_of("HOME"), processes.start_time(os.getpid())) == (None, None)
    assert processes.is_alive(os.getpid())
