"""What travels: a record for each decision, change, undo and pin. A commit's message holds those of one sync."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from memtui.memory.places import stored_name

_VERSION = 1
_SUBJECT = "Share review decisions"
_LAST_DATE = 1 << 35


@dataclass(frozen=True)
class FileApproval:
    """What one operation did to one accepted file."""

    old: list[Any] | None
    new: list[Any] | None
    """Each is a blob id and a mode."""
    come: list[str]
    gone: list[str]
    """Digests of facts, for a teammate whose accepted file is not `old`."""


@dataclass(frozen=True)
class Record:
    id: str
    action: str
    title: str
    reason: str
    time: float
    undoes: str | None = None
    redoes: str | None = None
    commits: list[str] = field(default_factory=list)
    """Those that it made or decided on. They say where to show a claim, and prove nothing."""
    files: dict[str, FileApproval] = field(default_factory=dict)
    reviewed: list[dict[str, Any]] = field(default_factory=list)
    refuses: list[Any] = field(default_factory=list)
    lifts: list[str] = field(default_factory=list)
    pin: list[Any] | None = None
    """The path, place and text, if the action is `pin` or `unpin`."""


def message_for(records: list[Record]) -> str:
    return f"{_SUBJECT}\n\n{json.dumps({'version': _VERSION, 'records': list(map(asdict, records))})}\n"


def records_in(message: str) -> list[Record] | None:
    """None unless all of it is sound. Anyone who can push may have written it."""
    try:
        body = json.loads(message.partition("\n\n")[2])
        return [record_from(each) for each in body["records"]] if body["version"] == _VERSION else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def record_from(stored: dict[str, Any]) -> Record:
    files = {path: FileApproval(**each) for path, each in stored["files"].items()}
    record = Record(**{**stored, "files": files})
    names = [*record.refuses, *(name for entry in record.reviewed for name in entry["refused"])]
    for name in (*names, *([record.pin[1:]] if record.pin else ())):
        stored_name(*name)
    entries = [entry for each in files.values() for entry in (each.old, each.new) if entry is not None]
    commits = [commit for entry in record.reviewed for commit in entry["commits"]]
    texts = [
        *(record.id, record.action, record.title, record.reason, record.undoes or "", record.redoes or ""),
        *(*record.commits, *record.lifts, *(record.pin or ())[:1]),
        *(digest for each in files.values() for digest in (*each.come, *each.gone)),
        *(entry[key] for entry in record.reviewed for key in ("id", "verdict", "state", "reason")),
        *(part for commit in commits for part in commit),
    ]
    if not (
        all(isinstance(text, str) for text in texts)
        and all(list(map(type, entry)) == [str, int] for entry in entries)
        and all(len(commit) == 3 for commit in commits)
        and all(isinstance(entry["lost"], bool) for entry in record.reviewed)
        and 0 <= record.time < _LAST_DATE
    ):
        raise TypeError("not a record")
    return record
