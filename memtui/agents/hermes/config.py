"""Sets one value in Hermes's config.yaml, and puts it back. Every other byte stays."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from memtui.agents.settings import Settings, as_object, read_settings
from memtui.errors import MemtuiError, on_os_error
from memtui.state.storage import read_record, write_record
from memtui.system import replace_file

Keys = Sequence[str]


def set_value(file: Path, keys: Keys, value: object, record: Path) -> None:
    """`record` keeps what `put_back` needs. It is written first, so a kill loses nothing."""
    text, values = _read(file)
    if Settings(values).get(*keys) == value:
        return
    start, end, words = _splice(text, keys, value)
    result = text[:start] + words + text[end:]
    if not _means(result, _with(values, keys, value)):
        raise MemtuiError(f"memtui cannot add its setting without changing more of {file}, so it did nothing")
    line = text.rfind("\n", 0, start) + 1
    note = {"old": text[line:end], "new": text[line:start] + words, "was": Settings(values).get(*keys), "value": value}
    write_record(record, {**note, "had_file": file.exists()}, exact=True)
    _write(file, result)


def put_back(file: Path, keys: Keys, record: Path) -> bool:
    """Whether memtui had set it. A value that the user has changed since stays theirs, as do their items in a list."""
    if not (note := read_record(record)):
        return False
    text, values = _read(file)
    now, ours, was = Settings(values).get(*keys), note.get("value"), note.get("was")
    if now != ours and isinstance(now, list) and isinstance(ours, list):
        added = [each for each in ours if each not in (was or ())]
        ours, was = now, [each for each in now if each not in added]
    if now == ours != was:
        wanted = _with(values, keys, was)
        result = next((each for each in _undone(text, keys, note, was) if _means(each, wanted)), None)
        if result is None:
            raise MemtuiError(f"memtui cannot put {'.'.join(keys)} back without changing more of {file}; edit it")
        if result or note.get("had_file"):
            _write(file, result)
        else:
            file.unlink()
    record.unlink()
    return True


def _undone(text: str, keys: Keys, note: dict[str, Any], was: object) -> list[str]:
    """The exact reverse of our edit; and, for a file that Hermes has since written anew, the old value."""
    new, old = str(note.get("new")), str(note.get("old"))
    places = [at for at in range(len(text)) if text.startswith(new, at)]
    exact = [text[:at] + old + text[at + len(new) :] for at in places]
    if was is not None:
        start, end, words = _splice(text, keys, was)
        return [*exact, text[:start] + words + text[end:]]
    spans = []
    node = yaml.compose(text, yaml.SafeLoader)
    for name in keys:
        if not (member := _member(node, name)):
            break
        key, node = member
        spans.append((text.rfind("\n", 0, key.start_mark.index) + 1, _end_of_line(text, _last(node))))
    return [*exact, *(text[:start] + text[end:] for start, end in spans)]


def _last(node: yaml.Node) -> int:
    """Where a value's own text ends. A block's end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _end_of_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _member(node: yaml.Node | None, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    members = node.value if isinstance(node, yaml.MappingNode) else []
    return next((each for each in reversed(members) if each[0].value == name), None)


def _splice(text: str, keys: Keys, value: object) -> tuple[int, int, str]:
    """What to write over which stretch. JSON is YAML too, and fits on one line anywhere."""
    node, end = yaml.compose(text, yaml.SafeLoader), "\r\n" if "\r\n" in text else "\n"
    start = node.start_mark.index if node else 0
    parting = ""
    while keys and (member := _member(node, keys[0])):
        node, keys, start, parting = member[1], keys[1:], member[0].end_mark.index, ": "
    words = json.dumps(_with({}, keys, value) if keys else value, ensure_ascii=False)
    if node is None or (keys and isinstance(node, yaml.MappingNode) and node.value):
        inner = json.dumps(_with({}, keys[1:], value) if keys[1:] else value, ensure_ascii=False)
        if node is None:
            return len(text), len(text), end * (text[-1:] not in ("", "\n")) + f"{keys[0]}: {inner}{end}"
        first = node.value[0][0].start_mark
        parting = ", " if node.flow_style else end + " " * first.column
        return first.index, first.index, f"{keys[0]}: {inner}{parting}"
    is_block_list = isinstance(node, yaml.SequenceNode) and not node.flow_style
    if is_block_list and isinstance(value, list) and value[1:] == [each.value for each in node.value]:
        at = text.rfind("\n", 0, node.value[0].start_mark.index) + 1
        return at, at, text[at : node.value[0].start_mark.index] + json.dumps(value[0]) + end
    return start, _last(node), parting + words


def _with(values: dict[str, Any], keys: Keys, value: object) -> dict[str, Any]:
    inner = _with(as_object(values.get(keys[0])), keys[1:], value) if keys[1:] else value
    return {**values, keys[0]: inner}


def _without_empties(value: object) -> object:
    if not isinstance(value, dict):
        return value
    return {key: inner for key, each in value.items() if (inner := _without_empties(each)) not in (None, {})}


def _means(text: str, values: dict[str, Any]) -> bool:
    try:
        return _without_empties(yaml.safe_load(text) or {}) == _without_empties(values)
    except yaml.YAMLError:
        return False


def _read(file: Path) -> tuple[str, dict[str, Any]]:
    if (settings := read_settings(file, "YAML")).fault:
        raise MemtuiError(f"{settings.fault}; nothing was written")
    try:
        return file.read_bytes().decode() if file.exists() else "", settings.values
    except UnicodeDecodeError as error:
        raise MemtuiError(f"{file} is not UTF-8; nothing was written") from error


def _write(file: Path, text: str) -> None:
    with on_os_error(f"cannot write {file}"):
        replace_file(file.resolve(), text.encode(), file.stat().st_mode & 0o777 if file.exists() else 0o600)
