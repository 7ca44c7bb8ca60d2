"""The log of what the user did to one memory. Undo and redo are worked out from it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from memtui.masking import for_the_record
from memtui.state.storage import StateError, is_outdated, locked, or_damaged, read_record, write_record

Details = Mapping[str, Any]
TRUSTS = "trusts"
"""The detail that names a file which the person told the agent to trust."""
TYPED = "typed"
"""A detail of an operation whose facts the person wrote by hand."""
FINAL = "final"
"""The detail of an operation that undo passes over."""


@dataclass(frozen=True)
class Operation:
    id: str
    action: str
    title: str
    reason: str
    time: float
    commit: str | None = None
    """None if it changed no file."""
    undoes: str | None = None
    redoes: str | None = None
    undoable: bool = True
    renames: Mapping[str, str] = field(default_factory=dict)
    details: Details = field(default_factory=dict)
    landing: bool = False
    """Logged just before its commit lands. If this is still set, the history says whether it did."""

    def __post_init__(self) -> None:
        texts = self.id, self.action, self.title, self.reason, self.commit or "", self.undoes or "", self.redoes or ""
        has_tables = isinstance(self.renames, Mapping) and isinstance(self.details, Mapping)
        if not (has_tables and isinstance(self.time, int | float) and all(isinstance(text, str) for text in texts)):
            raise TypeError("not an operation")

    def masked(self) -> "Operation":
        return replace(self, title=for_the_record(self.title), reason=for_the_record(self.reason))


def is_the_persons(operation: Operation) -> bool:
    return operation.undoable and not operation.details.get("by_agent")


class Stacks(NamedTuple):
    done: Sequence[Operation]
    """Those in effect, oldest first."""
    undone: Sequence[Operation]
    """Those that can be redone, the next one last."""
    latest: Mapping[str, Operation]
    """For each operation, the last entry that did, undid or redid it."""


class OperationLog:
    def __init__(self, folder: Path, upgrade: Callable[[Details], Details] | None = None) -> None:
        """`upgrade` is for the details of format 1. A reader that does not look at refused facts needs none."""
        self.file, self._upgrade = folder / "operations.json", upgrade

    def read(self) -> list[Operation]:
        record = read_record(self.file)
        with or_damaged(self.file):
            operations = [Operation(**entry) for entry in record.get("operations", ())]
            if not (self._upgrade and is_outdated(self.file, record)):
                return operations
            operations = [replace(each, details=self._upgrade(each.details)) for each in operations]
        # Whoever holds the lock is about to write the log, and will save the upgrade with it.
        with suppress(StateError), locked(self.file.parent, _give_up):
            if read_record(self.file) == record:
                self.write(operations)
        return operations

    def write(self, operations: Sequence[Operation]) -> None:
        """The caller holds the memory's lock."""
        write_record(self.file, {"operations": [vars(operation.masked()) for operation in operations]})


def _give_up(why: str) -> None:
    raise StateError(why)


def stacks(operations: Sequence[Operation]) -> Stacks:
    done: dict[str, Operation] = {}
    undone: dict[str, Operation] = {}
    latest = {}
    for operation in operations:
        if operation.undoes in done:
            undone[operation.undoes] = done.pop(operation.undoes)
        elif operation.redoes in undone:
            done[operation.redoes] = undone.pop(operation.redoes)
        elif settled := operation.details.get("settles"):
            done.pop(settled, None)
        elif operation.undoable and not (operation.undoes or operation.redoes or operation.details.get(FINAL)):
            done[operation.id] = operation
            undone.clear()
        latest[operation.undoes or operation.redoes or operation.id] = operation
    return Stacks(list(done.values()), list(undone.values()), latest)


def undone_ids(operations: Sequence[Operation]) -> set[str]:
    return {subject for subject, entry in stacks(operations).latest.items() if entry.undoes}
