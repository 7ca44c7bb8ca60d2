"""What the person said of facts and findings without changing a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memtui.state.storage import StateError, damaged, is_outdated, locked, or_damaged, read_record, write_record


class Dismissal(NamedTuple):
    time: float
    where: str | None
    """A digest of the places of the finding's facts. None holds for those words in any place."""


@dataclass
class Marks:
    confirmed: dict[tuple[tuple[str, ...] | None, str], float] = field(default_factory=dict)
    """When each fact was last said to be still true, by its place and text. No place stands for any."""
    dismissed: dict[str, Dismissal] = field(default_factory=dict)
    """By each finding's key."""

    def confirmed_at(self, place: tuple[str, ...], text: str) -> float:
        """0 if it never was."""
        return max(self.confirmed.get((place, text), 0), self.confirmed.get((None, text), 0))

    def hides(self, key: str, where: str) -> bool:
        return key in self.dismissed and self.dismissed[key].where in (None, where)


class MarkStore:
    def __init__(self, state_folder: Path, upgrade: Callable[[Marks], Marks]) -> None:
        """`upgrade` finds the places for marks of format 1, which have none."""
        self._folder, self._upgrade = state_folder / "marks", upgrade
        self._file = self._folder / "marks.json"

    def read(self) -> Marks:
        record = read_record(self._file)
        if not is_outdated(self._file, record):
            return self._marks(record)
        with suppress(StateError), self.changing() as marks:
            return marks
        return self._marks(record)  # it could not be saved, so it is upgraded again next time

    @contextmanager
    def changing(self) -> Iterator[Marks]:
        with locked(self._folder):
            marks = self._marks(read_record(self._file))
            yield marks
            confirmed = [
                {"place": place, "text": text, "time": time} for (place, text), time in marks.confirmed.items()
            ]
            dismissed = {key: each._asdict() for key, each in marks.dismissed.items()}
            write_record(self._file, {"confirmed": confirmed, "dismissed": dismissed})

    def _marks(self, record: dict[str, Any]) -> Marks:
        is_old = is_outdated(self._file, record)
        with or_damaged(self._file):
            marks = _from_format_1(record) if is_old else _from_record(record)
        times = (*marks.confirmed.values(), *(each.time for each in marks.dismissed.values()))
        if not all(isinstance(time, int | float) for time in times):
            raise damaged(self._file)
        return self._upgrade(marks) if is_old else marks


def _from_record(record: dict[str, Any]) -> Marks:
    return Marks(
        {
            (None if each["place"] is None else tuple(each["place"]), each["text"]): each["time"]
            for each in record.get("confirmed", ())
        },
        {key: Dismissal(**each) for key, each in record.get("dismissed", {}).items()},
    )


def _from_format_1(record: dict[str, Any]) -> Marks:
    return Marks(
        {(None, text): time for text, time in record.get("confirmed", {}).items()},
        {key: Dismissal(time, None) for key, time in record.get("dismissed", {}).items()},
    )
