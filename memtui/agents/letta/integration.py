"""The mod that opens memtui from Letta's chat. A file in its place that memtui did not write is never touched."""

import json
import os
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from memtui.agents import IntegrationReport
from memtui.agents.letta.store import letta_home
from memtui.errors import MemtuiError, on_os_error
from memtui.system import memtui_command, replace_file

_UNSET = "const SETTINGS = {};"


def integrate(as_memtui: bool, remove: bool) -> IntegrationReport:
    file, text = _mod_file(), mod_text(_own_command(), replaces_memory=not as_memtui)
    changed = (_remove if remove else _install)(file, text)
    command = None if remove else "/memtui" if as_memtui else "/memory"
    details = {"path": str(file), "installed": not remove, "changed": changed, "command": command}
    if remove:
        said = f"Removed {file}. In a running Letta Code, type /reload." if changed else "It was not installed."
        return IntegrationReport((said,), details)
    lines = (
        f"{'Installed' if changed else 'Already installed:'} {file}",
        f"In Letta Code, {command} opens memtui; restart one that is running.",
        "Where no popup or window can open, as over plain SSH, /memtui prints a summary and the command to run.",
    )
    return IntegrationReport(lines, details)


def _mod_file() -> Path:
    named = os.environ.get("LETTA_MODS_DIR", "").strip() or os.environ.get("LETTA_EXTENSIONS_DIR", "").strip()
    usual, older = letta_home() / "mods", letta_home() / "extensions"
    # Making the usual folder would hide every mod in the older one.
    folder = Path(named) if named else older if older.exists() and not usual.exists() else usual
    return folder.absolute() / "memtui.js"


def mod_text(command: Sequence[str], replaces_memory: bool) -> str:
    settings = json.dumps({"command": list(command), "replacesMemory": replaces_memory})
    return (files(__package__) / "mod.js").read_text("utf-8").replace(_UNSET, f"const SETTINGS = {settings};", 1)


def _own_command() -> list[str]:
    """Starts this memtui from any folder, whatever PATH is."""
    script = Path(sys.executable).with_name("memtui")
    return [str(script)] if os.access(script, os.X_OK) else memtui_command()


def _install(file: Path, text: str) -> bool:
    """Whether anything changed. The first line of `text` marks the file as memtui's."""
    data = text.encode()
    with on_os_error(f"cannot write {file}"):
        if _own_content(file, text) == data:
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, data, mode=None)
    return True


def _remove(file: Path, text: str) -> bool:
    """Whether it was there."""
    with on_os_error(f"cannot remove {file}"):
        if _own_content(file, text) is None:
            return False
        file.unlink()
    return True


def _own_content(file: Path, text: str) -> bytes | None:
    if not os.path.lexists(file):
        return None
    data = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    if data.splitlines()[:1] != text.encode().splitlines()[:1]:
        raise MemtuiError(f"{file} was not written by memtui, so it was left alone; move it away first")
    return data
