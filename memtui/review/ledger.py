"""What is remembered about reviews, apart from the decisions: where they start, what was seen, and the pins."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from memtui.git import log, refs
from memtui.memory.memory import Memory
from memtui.review.vault import Vault
from memtui.state.records import damaged, locked, read_record, write_record


@dataclass
class Record:
    start: dict[str, Any] | None = None
    """The `commit` after which changes count as not reviewed, and its `time`."""
    seen: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each proposal by its tip: its `base`, its `branch`, and whether the gate `held` it."""
    packs: list[str] = field(default_factory=list)
    """The packs that were searched for discarded work."""
    pins: list[dict[str, str]] = field(default_factory=list)
    """Each has a fact's `path` and `text`."""


def _is_sound(record: Record) -> bool:
    def has(entry: object, **types: Any) -> bool:
        return isinstance(entry, dict) and all(isinstance(entry.get(key, ...), kind) for key, kind in types.items())

    return (
        (record.start is None or has(record.start, commit=str, time=int))
        and isinstance(record.seen, dict)
        and all(has(each, base=str | None, branch=str | None) for each in record.seen.values())
        and isinstance(record.packs, list)
        and isinstance(record.pins, list)
        and all(has(each, path=str, text=str) for each in record.pins)
    )


class Ledger:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._folder = memory.state_folder / "review"
        self._file = self._folder / "review.json"
        self.vault = Vault(memory)

    def read(self) -> Record:
        stored = read_record(self._file)
        record = Record(**{key: stored[key] for key in vars(Record()) if key in stored})
        if not _is_sound(record):
            raise damaged(self._file)
        return record

    @contextmanager
    def changing(self) -> Iterator[Record]:
        with locked(self._folder, lambda _: None):
            record = self.read()
            yield record
            write_record(self._file, vars(record))

    def hold(self, tip: str, base: str, branch: str | None) -> None:
        """Make a proposal wait for a decision, whatever becomes of its branch or of the repository."""
        repo = self._memory.repo
        refs.keep(repo, [tip])
        self.vault.save(tip, base, [each for each in log.walk(repo, tip, f"^{base}") if len(each.parents) < 2])
        with self.changing() as record:
            record.seen[tip] = {"base": base, "branch": branch, "held": True}
