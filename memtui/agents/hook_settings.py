"""Adds hooks to an agent's JSON settings and takes them out again. The rest of the file stays byte for byte."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memtui.agents.settings import as_list, as_object, parse_settings
from memtui.errors import MemtuiError
from memtui.memory.gate import HookCall
from memtui.patterns import lazy_pattern
from memtui.state.storage import data_folder, hashed_name, locked, read_record, write_private, write_record
from memtui.text import UTF8, Encoding, EncodingError, require_text

Keys = tuple[str | int, ...]
_SPACE = lazy_pattern(r"[\s,:]*")
_EMPTY = "{}\n"


class Hook(NamedTuple):
    event: str
    group: int
    place: int
    """Within its group."""
    entry: Mapping[str, Any]
    matcher: object


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def command_hook(command: str, seconds: int) -> dict[str, Any]:
    return {"type": "command", "command": command, "timeout": seconds}


def read_config(file: Path, missing: str) -> tuple[str, Encoding]:
    try:
        return require_text(file.read_bytes())
    except FileNotFoundError:
        return missing, UTF8
    except EncodingError as error:
        raise MemtuiError(f"{file} is {error}, so it was left alone; save it as UTF-8") from error
    except OSError as error:
        raise MemtuiError(f"{file} cannot be read, so it was left alone: {error.strerror}") from error


def write_config(file: Path, data: bytes) -> None:
    real = file.resolve()  # it is often a link into a folder of dotfiles
    write_private(real, data, real.stat().st_mode & 0o777 if real.exists() else 0o600)


class HookSettings:
    """A file of the form `{"hooks": {EVENT: [{"hooks": [ENTRY]}]}}`."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.text, self.encoding = read_config(file, _EMPTY)
        self.found_empty: set[str] = set()
        """The containers that the user had left empty. Any other goes with its last member."""
        try:
            values = parse_settings(self.text)
        except ValueError as error:
            raise MemtuiError(f"{file} cannot be read as JSON, so it was left alone: {error}") from error
        events = values.get("hooks", {}) if isinstance(values, dict) else None
        if not (isinstance(events, dict) and all(isinstance(groups, list) for groups in events.values())):
            raise MemtuiError(f"{file} does not have the form that its agent expects, so it was left alone")

    @property
    def values(self) -> dict[str, Any]:
        return as_object(json.loads(self.text))

    def hooks(self, is_ours: Callable[[str], bool]) -> list[Hook]:
        return [
            Hook(event, number, place, entry, group.get("matcher"))
            for event, groups in self.values.get("hooks", {}).items()
            for number, group in enumerate(map(as_object, groups))
            for place, entry in enumerate(as_list(group.get("hooks")))
            if is_ours(str(as_object(entry).get("command")))
        ]

    def fault(self, call: HookCall, wanted: Mapping[str, object]) -> str | None:
        """Why a gate's hook for one of these events is not as it was installed."""
        for event, entry in wanted.items():
            if not (found := [hook for hook in self.hooks(call.is_in) if hook.event == event]):
                return f"Its {event} hook was removed from {self.file}."
            if all(hook.matcher or hook.entry != entry for hook in found):
                return f"Its {event} hook was changed in {self.file}."
        return None

    def set_hooks(self, is_ours: Callable[[str], bool], wanted: Mapping[str, object], last: bool = False) -> None:
        """Leave, of our hooks, exactly the entry that is `wanted` for each event."""
        missing = dict(wanted)
        for hook in reversed(self.hooks(is_ours)):
            group: Keys = "hooks", hook.event, hook.group
            if hook.entry == missing.get(hook.event) and not hook.matcher:
                del missing[hook.event]
            elif len(self.values["hooks"][hook.event][hook.group]["hooks"]) > 1:  # the user's hook is in our group
                self.remove((*group, "hooks", hook.place))
            else:
                self.remove(group)
        for event, entry in missing.items():
            self.add(("hooks", event, 0), {"hooks": [entry]}, last)

    def add(self, keys: Keys, value: object, last: bool = False) -> None:
        """A number as the last key means a new member of that list."""
        found = self._descend(keys[:-1])
        depth, opening = len(found) - 1, found[-1].value
        for key in reversed(keys[depth:]):
            value = [value] if isinstance(key, int) else {key: value}
        members, member = list(self._members(opening)), json.dumps(value)[1:-1]
        self.found_empty -= {_name(keys[:level]) for level in range(depth + 1, len(keys))}
        if not members and (depth or self.file.exists()):
            self.found_empty.add(_name(keys[:depth]))
        if members and last:
            self._splice(members[-1].end, members[-1].end, f",{member}")
        else:
            self._splice(opening + 1, opening + 1, member + "," * bool(members))

    def remove(self, keys: Keys) -> None:
        *_, parent, member = self._descend(keys)
        members = list(self._members(parent.value))
        if index := members.index(member):
            self._splice(members[index - 1].end, member.end, "")
        else:
            self._splice(member.start, self.text.index(",", member.end) + 1 if members[1:] else member.end, "")
        if len(members) == 1 and len(keys) > 1 and _name(keys[:-1]) not in self.found_empty:
            self.remove(keys[:-1])

    def set_prefix(self, keys: Keys, old: str, new: str) -> None:
        """Changes how a string begins, and leaves the spelling of the rest."""
        member = self._descend(keys)[-1]
        spelled = (each[1:-1] for each in (json.dumps(old), json.dumps(old, ensure_ascii=False)))
        if (found := next((each for each in spelled if self.text.startswith(each, member.value + 1)), None)) is None:
            self._splice(member.value, member.end, json.dumps(new + json.loads(self._source(member))[len(old) :]))
        else:
            self._splice(member.value + 1, member.value + 1 + len(found), json.dumps(new)[1:-1])

    def _source(self, member: _Member) -> str:
        return self.text[member.value : member.end]

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]

    def _descend(self, keys: Sequence[str | int]) -> list[_Member]:
        """The root, and as much of the path as exists."""
        root = self.text.index("{")
        levels = [_Member("", root, root, len(self.text))]
        for key in keys:
            if not (found := [each for each in self._members(levels[-1].value) if each.key == key]):
                break
            levels.append(found[-1])
        return levels

    def _members(self, opening: int) -> Iterator[_Member]:
        def skip(index: int) -> int:
            match = _SPACE.match(text, index)
            return match.end() if match else index

        text, decoder, number = self.text, json.JSONDecoder(), 0
        index = skip(opening + 1)
        while text[index] not in "]}":
            key, after = decoder.raw_decode(text, index) if text[opening] == "{" else (number, index)
            end = decoder.raw_decode(text, skip(after))[1]
            yield _Member(key, index, skip(after), end)
            index, number = skip(end), number + 1


@contextmanager
def changing(file: Path) -> Iterator[HookSettings]:
    """Several gates and an integration may share the file, so what it was like before is recorded once for all."""
    folder = data_folder() / "hooks"
    record = folder / f"{hashed_name(os.fsencode(file.resolve()))}.json"
    with locked(folder):
        settings, stored = HookSettings(file), read_record(record)
        before, is_ours = settings.text, bool(stored.get("created")) or not file.exists()
        settings.found_empty = set(stored.get("empty", ()))
        yield settings
        if settings.text == before:
            return
        is_gone = is_ours and not settings.values and not file.is_symlink()
        write_record(record, {"created": is_ours and not is_gone, "empty": sorted(settings.found_empty)})
        if is_gone:
            file.unlink(missing_ok=True)
        else:
            write_config(file, settings.encoding.encode(settings.text))


def _name(keys: Keys) -> str:
    return ".".join(map(str, keys))
