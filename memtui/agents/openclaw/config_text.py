"""Adds one setting to openclaw.json and takes it out again, keeping the JSON5's comments and spacing."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memtui.agents.hook_settings import read_config, write_config
from memtui.agents.settings import as_object, parse_settings
from memtui.errors import MemtuiError
from memtui.patterns import lazy_pattern
from memtui.state.storage import read_record, write_record

_TOKEN = lazy_pattern(r"""//[^\r\n]*|/\*.*?\*/|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}\[\]:,]|[\w$.+-]+)""", re.DOTALL)


def add_setting(config: Path, keys: Sequence[str], value: object, record: Path) -> None:
    """`record` gets what `remove_setting` needs."""
    text, encoding = read_config(config, "")
    new, passage, depth = with_setting(text if text.strip() else "{}", keys, value)
    write_record(record, {"keys": keys, "passage": passage, "depth": depth}, exact=True)
    write_config(config, encoding.encode(new))


def remove_setting(config: Path, record: Path) -> None:
    added, (text, encoding) = read_record(record), read_config(config, "")
    if not (added and text.strip()):
        return
    try:
        parse_settings(text, "JSON5")
    except ValueError as error:
        raise MemtuiError(f"{config} is not valid JSON5, so it was left alone: {error}") from error
    with suppress(ValueError, LookupError):  # A setting for something that is gone does nothing.
        if (new := _without_setting(text, added["keys"], added["passage"], added["depth"])) != text:
            write_config(config, encoding.encode(new))


def with_setting(text: str, keys: Sequence[str], value: object) -> tuple[str, str, int]:
    """The new text, the passage that was put in, and how many of the keys were there already."""
    tokens = [each for each in _TOKEN.finditer(text) if each[1]]
    opening, depth = 0, 0
    path: list[str] = []
    for index, token in enumerate(tokens[1:], 1):
        if token[0] in "{[":
            path.append(tokens[index - 2][0].strip("\"'") if tokens[index - 1][0] == ":" else "")
            if token[0] == "{" and depth <= len(path) < len(keys) and path == list(keys[: len(path)]):
                opening, depth = index, len(path)
        elif token[0] in "}]" and path:
            path.pop()
    for key in reversed(keys[depth:]):
        value = {key: value}
    passage, at = json.dumps(value)[1:-1] + "," * (tokens[opening + 1][0] != "}"), tokens[opening].end()
    return text[:at] + passage + text[at:], passage, depth


def _without_setting(text: str, keys: Sequence[str], passage: str, depth: int) -> str:
    """Raises ValueError if the setting can go only with the file's comments."""
    wanted = as_object(parse_settings(text, "JSON5"))
    if not _remove(wanted, keys, depth):
        return text
    if text.count(passage) == 1 and parse_settings(shorter := text.replace(passage, ""), "JSON5") == wanted:
        return shorter
    json.loads(text)  # OpenClaw saves plain JSON, in this form.
    return json.dumps(wanted, indent=2, ensure_ascii=False) + "\n"


def _remove(table: dict[str, Any], keys: Sequence[str], kept: int) -> bool:
    """The first `kept` tables stay even if they are left empty."""
    if keys[0] not in table or (keys[1:] and not _remove(as_object(table[keys[0]]), keys[1:], kept - 1)):
        return False
    if not keys[1:] or (kept <= 0 and not table[keys[0]]):
        del table[keys[0]]
    return True
