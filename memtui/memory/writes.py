"""The tool calls that wrote a memory, as its agent's transcripts record them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memtui.errors import MemtuiError
from memtui.memory.conversations import Turn, Write
from memtui.memory.layout import Layout

DAY = 86_400


class RecordedWrite(NamedTuple):
    write: Write
    time: float
    transcript: str
    turn: int


def writes_in(name: str, turns: Sequence[Turn]) -> Iterator[RecordedWrite]:
    for number, turn in enumerate(turns):
        yield from (RecordedWrite(write, turn.time, name, number) for write in turn.writes)


def recorded_writes(layout: Layout, since: float) -> list[RecordedWrite]:
    """Oldest first."""
    found = (each for name, changed in layout.transcripts(since).items() for each in _read(layout, name, changed))
    return sorted((each for each in found if each.time >= since), key=lambda each: each.time)


_READ: dict[tuple[Path, str], tuple[float, tuple[RecordedWrite, ...]]] = {}


def _read(layout: Layout, name: str, changed: float) -> tuple[RecordedWrite, ...]:
    key = layout.repo.location.folder, name
    if key not in _READ or _READ[key][0] != changed:
        try:
            _READ[key] = changed, tuple(writes_in(name, layout.transcript(name) or ()))
        except MemtuiError:
            return ()  # a damaged store explains nothing
    return _READ[key][1]


def explain(writes: Sequence[Write], old: str, new: str) -> bool:
    """Whether these writes to one file account for every line that came or went."""
    before, after = _lines(old), _lines(new)
    come, gone, text = after - before, before - after, old
    if not (writes and (come or gone)):
        return False
    for write in writes:
        if write.is_whole:
            text = write.text
        elif write.replaced and write.replaced in text:
            text = text.replace(write.replaced, write.text)
        else:
            text = f"{text}\n{write.text}"
        now, replaced = _lines(text), _lines(write.replaced)
        come -= now | _lines(write.text)
        gone = (gone & now) - replaced
    return not (come or gone)


def _lines(text: str) -> set[str]:
    """Blank lines and separators say nothing."""
    return {line.strip() for line in text.splitlines() if re.search(r"\w", line)}
