"""The hook that has Claude Code take a snapshot after each turn. The rest of its settings file stays byte for byte."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memtui.errors import MemtuiError
from memtui.state.storage import write_private
from memtui.text import UTF8, Encoding, EncodingError, require_text

# Installed hooks hold this command, so it can never change.
_MARK = "memtui track --after-turn"
_SPACE = re.compile(r"[\s,:]*")
_PATH = ("hooks", "Stop")


def settings_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"


def add_hook() -> str:
    file = settings_file()
    text, encoding = _read(file)
    # Any exit status but 0 could keep Claude from ending its turn.
    command = f"{shlex.quote(sys.executable)} -P -m {_MARK} || true"
    if json.dumps(command) in text:
        return f"The hook is already in {file}."
    text = _without_ours(text)
    value: Any = {"hooks": [{"type": "command", "command": command}]}
    start, depth = _descend(text)[-1][1], len(_descend(text)) - 1
    for key in reversed(_PATH[depth:]):
        value = {key: [value] if key == _PATH[-1] else value}
    member = json.dumps(value) if depth == len(_PATH) else json.dumps(value)[1:-1]
    _write(file, text[: start + 1] + member + "," * any(_members(text, start)) + text[start + 1 :], encoding)
    return f"Claude Code now takes a snapshot after each turn, through a hook in {file}."


def remove_hook() -> str:
    file = settings_file()
    text, encoding = _read(file)
    if (rest := _without_ours(text)) == text:
        return f"{file} has no hook of memtui's."
    _write(file, rest, encoding)
    return f"The hook is gone from {file}. The history that it took stays."


def _read(file: Path) -> tuple[str, Encoding]:
    try:
        text, encoding = require_text(file.read_bytes())
        settings = json.loads(text)
    except FileNotFoundError:
        return "{}\n", UTF8
    except EncodingError as error:
        raise MemtuiError(f"{file} is {error}, so it was left alone; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise MemtuiError(f"{file} cannot be read as JSON, so it was left alone: {error}") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not (isinstance(hooks, dict) and isinstance(hooks.get("Stop", []), list)):
        raise MemtuiError(f"{file} does not have the form that Claude Code expects, so it was left alone")
    return text, encoding


def _write(file: Path, text: str, encoding: Encoding) -> None:
    json.loads(text)
    real = file.resolve()  # it is often a link into a folder of dotfiles
    mode = real.stat().st_mode if real.exists() else 0o600
    write_private(real, encoding.encode(text))
    real.chmod(mode)


def _members(text: str, opening: int) -> Iterator[tuple[str | None, int, int, int]]:
    """For the object or list that opens there: each member's key, its start, and its value's start and end."""

    def skip(index: int) -> int:
        match = _SPACE.match(text, index)
        return match.end() if match else index

    decoder, index = json.JSONDecoder(), skip(opening + 1)
    while text[index] not in "]}":
        key, value_start = decoder.raw_decode(text, index) if text[opening] == "{" else (None, index)
        end = decoder.raw_decode(text, skip(value_start))[1]
        yield key, index, skip(value_start), end
        index = skip(end)


def _descend(text: str) -> list[tuple[int, int, int]]:
    """The member's start, and its value's start and end, for the root and for as much of the path as exists."""
    root = text.index("{")
    levels = [(root, root, len(text))]
    for key in _PATH:
        if not (found := [each[1:] for each in _members(text, levels[-1][1]) if each[0] == key]):
            break
        levels.append(found[-1])
    return levels


def _without_ours(text: str) -> str:
    levels = _descend(text)
    if len(levels) <= len(_PATH):
        return text
    groups = [each[1:] for each in _members(text, levels[-1][1]) if _MARK in text[each[1] : each[3]]]
    if not groups:
        return text
    # If the user added a hook of their own to our group, only our entry goes.
    lists = [each for each in _members(text, groups[0][1]) if each[0] == "hooks"]
    entries = list(_members(text, lists[0][2])) if lists else []
    chain = [groups[0]] if len(entries) < 2 else [each[1:] for each in entries if _MARK in text[each[1] : each[3]]][:1]
    for level in reversed(levels[1:]) if len(entries) < 2 else ():
        # What holds nothing but ours goes too, if it is written as we wrote it.
        if text[level[1] + 1 : level[2] - 1] != text[chain[-1][0] : chain[-1][2]]:
            break
        chain.append(level)
    start, _, end = chain[-1]
    if (after := re.compile(r"\s*,").match(text, end)) is None:
        start = len(text[:start].rstrip().removesuffix(",")) if text[:start].rstrip().endswith(",") else start
    return _without_ours(text[:start] + text[after.end() if after else end :])
