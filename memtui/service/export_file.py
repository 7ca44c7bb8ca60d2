"""Writes a page where only its owner can read it, never into the memory, and opens it in their browser."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from memtui.errors import MemtuiError, on_os_error
from memtui.memory.memory import Memory
from memtui.state.storage import cache_folder
from memtui.system import replace_file


def cached_page(memory: Memory, history: bool) -> Path:
    """Where the app keeps this memory's page. The names differ, so that the wrong one is not sent by mistake."""
    folder = cache_folder() / "pages" / memory.state_folder.name
    with on_os_error(f"cannot create {folder}"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder / ("memory-with-history.html" if history else "memory.html")


def checked_destination(memory: Memory, file: Path) -> Path:
    path, repo = Path(os.path.realpath(file)), memory.repo
    with on_os_error(f"cannot write {file}"):
        for own in (memory.folder, repo.git_dir, repo.common_dir):
            if any(folder.exists() and folder.samefile(own) for folder in path.parents):
                raise MemtuiError(f"{file} is inside the memory, where it would disturb the agent; write it elsewhere")
        if file.exists() and not file.is_file():
            raise MemtuiError(f"cannot write {file}: it is {'a folder' if file.is_dir() else 'not an ordinary file'}")
        if not path.parent.is_dir():
            raise MemtuiError(f"cannot write {file}: there is no folder {path.parent}")
    return path


def save(html: str, path: Path) -> int:
    """Replace `path` whole, with a file that has mode 0600 from its creation. Returns its size."""
    data = html.encode(errors="replace")
    with on_os_error(f"cannot write {path}"):
        replace_file(path, data)
    return len(data)


_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_TIMEOUT_SECONDS = 2


def why_no_browser() -> str | None:
    if any(os.environ.get(name) for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")):
        return "This is an SSH session"
    if sys.platform not in ("darwin", "win32") and not any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    ):
        return "There is no display"
    return None


def open_in_browser(page: Path) -> str | None:
    """Returns why not, if it did not open."""
    if reason := why_no_browser():
        return reason
    # In a process of its own, a browser's chatter goes nowhere. Without TERM, webbrowser picks no text browser.
    try:
        opener = subprocess.Popen(
            [sys.executable, "-I", "-c", _OPEN, page.as_uri()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=page.parent,
            env={name: value for name, value in os.environ.items() if name != "TERM"},
            start_new_session=True,
        )
        return "No browser could be started" if opener.wait(_TIMEOUT_SECONDS) else None
    except subprocess.TimeoutExpired:  # some browsers return only when their window closes
        threading.Thread(target=opener.wait, daemon=True).start()
        return None
    except OSError:
        return "No browser could be started"
