"""What `integrate` adds to Codex: the skill $memtui, which the model sees only when the person names it."""

import shlex
from pathlib import Path

from memtui.agents.codex.layout import codex_home
from memtui.agents.hook_settings import read_config
from memtui.errors import MemtuiError
from memtui.state.storage import write_private
from memtui.system import memtui_command, remove_with_empty_parent

_MARK = "# Written by `memtui integrate codex`."
# The command's output goes to the model, so it must never quote what the gate holds.
_SKILL = """\
---
{mark}
name: memtui
description: Say how many changes to Codex's memory wait for review in memtui
---
Run this command, and no other:

    {command}

Repeat its output to the user, and say that `memtui codex` in another terminal opens the memory.
"""
_POLICY = "policy:\n  allow_implicit_invocation: false\n"


def add_skill() -> str:
    if not codex_home().is_dir():
        raise MemtuiError("Codex has no home on this machine; run it once, or set CODEX_HOME")
    if (folder := _folder()).exists() and not _is_ours(folder):
        raise MemtuiError(f"{folder} is another skill, so it was left alone")
    command = shlex.join([*memtui_command(), "-C", "codex", "track", "--status-line"])
    write_private(folder / "SKILL.md", _SKILL.format(mark=_MARK, command=command).encode())
    write_private(folder / "agents" / "openai.yaml", _POLICY.encode())
    return f"Added {folder}. From Codex's next start, $memtui in the chat says how many items wait."


def remove_skill() -> str:
    if not _is_ours(folder := _folder()):
        return "Codex has no skill of memtui's."
    remove_with_empty_parent(folder)
    return f"Removed {folder}."


def _folder() -> Path:
    return codex_home() / "skills" / "memtui"


def _is_ours(folder: Path) -> bool:
    return _MARK in read_config(folder / "SKILL.md", "")[0]
