"""What memtui does where Linux's ways are missing. The lack is imitated: none of this runs on another system."""

import ctypes
import os
import pty
import pwd
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from memtui import system
from memtui.changes import validation
from memtui.git import journal, processes
from memtui.service import export_file
from tests.changes.helpers import USER
from tests.git.writing import hook
from tests.repos import invoke
from tests.review.reflecting import HUMAN, adding, propose


@pytest.fixture
def windows(monkeypatch):
    for module in (export_file, system, journal, validation):
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))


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
    assert validation.name_fault(name) is None
    request.getfixturevalue("windows")
    assert validation.name_fault(name) == f"'{name}' is not a usable name on Windows"
    assert validation.name_fault("console/null.md") is None


def test_windows_has_a_browser_without_a_display_variable(windows, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    assert export_file.why_no_browser() is None


def test_processes_without_proc_or_ps(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "Path", lambda *parts: tmp_path.joinpath(*(part.lstrip("/") for part in parts)))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (processes.values_of("HOME"), processes.start_time(os.getpid())) == (None, None)
    assert processes.is_alive(os.getpid())


def test_a_repository_is_removed_where_read_only_files_cannot_be_deleted(v1, tmp_path, windows, monkeypatch):
    unlink = os.unlink

    def as_on_windows(path, *, dir_fd=None):
        if not os.lstat(path, dir_fd=dir_fd).st_mode & stat.S_IWRITE:
            refuse()
        unlink(path, dir_fd=dir_fd)

    (outside := tmp_path / "outside").touch(0o444)
    (v1.path / "link").symlink_to(outside)
    monkeypatch.setattr(os, "unlink", as_on_windows)
    system.remove_tree(v1.path)
    assert not v1.path.exists() and stat.S_IMODE(outside.stat().st_mode) == 0o444
    system.remove_tree(v1.path)


@pytest.mark.parametrize("is_console", [True, False])
def test_on_windows_a_device_is_a_terminal_only_if_it_is_a_console(windows, monkeypatch, is_console):
    kernel = SimpleNamespace(GetConsoleMode=lambda handle, mode: int(is_console))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    ours, theirs = pty.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as device:
        assert system.is_terminal(device) == system.is_terminal(theirs) == is_console


def test_without_the_home_variable_the_system_is_asked(v1, home, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", lambda _: SimpleNamespace(pw_dir=str(home)))
    monkeypatch.delenv("HOME")
    v1.memtui("pin", "green tea", cwd=v1.path)
    assert list(home.glob(".local/share/memtui/memories/*"))
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert "set HOME" in invoke("agents", cwd=v1.path, status=2).stderr
