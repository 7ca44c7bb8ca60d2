"""Opens a page in the person's browser, without touching the terminal."""

import os
import subprocess
import sys
import threading
from pathlib import Path

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_PATIENCE_SECONDS = 2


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
        return "No browser could be started" if opener.wait(_PATIENCE_SECONDS) else None
    except subprocess.TimeoutExpired:  # some browsers return only when their window closes
        threading.Thread(target=opener.wait, daemon=True).start()
        return None
    except OSError:
        return "No browser could be started"
