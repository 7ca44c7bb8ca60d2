"""Keeps what audits found. A fact is named by a digest, so the file holds only paths and the model's reasons."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memtui.health.findings import key_of
from memtui.memory.facts import Fact
from memtui.memory.snapshot import Snapshot
from memtui.state.storage import locked, or_damaged, read_record, write_record

KINDS = {
    "contradiction": "a contradiction",
    "overtaken": "an overtaken fact",
    "passed": "a date that has passed",
    "done": "a to-do that is done",
    "mismatch": "a count or index that is off",
}


def _digest(fact: Fact) -> str:
    return key_of("", ["\n".join((*fact.place, fact.text))])


class Reference(NamedTuple):
    path: str
    line: int
    digest: str

    @classmethod
    def to(cls, path: str, fact: Fact) -> "Reference":
        return cls(path, fact.line, _digest(fact))


class Reported(NamedTuple):
    """A finding of the model's whose quotations were all found."""

    kind: str
    why: str
    sure: bool
    facts: tuple[Reference, ...]
    """First the one that it holds to be wrong."""
    time: float
    cause: str = ""
    """A digest of the model's name for the event behind it, which other findings may share."""

    @property
    def subject(self) -> tuple[str, ...]:
        """What makes it the same finding in another audit, whatever the wording, the order or the evidence."""
        if self.kind == "contradiction":
            return tuple(sorted(each.digest for each in self.facts[:2]))
        return self.facts[0].path, self.facts[0].digest


def standing(claims: Iterable[Reported], snapshot: Snapshot) -> Iterator[tuple[Reported, list[tuple[str, Fact]]]]:
    """The claims whose facts are all unchanged, with those facts. A file that has moved is recognised by its name."""

    @cache
    def facts_in(path: str) -> list[tuple[str, str, Fact]]:
        name = posixpath.basename(path)
        paths = [path] if path in snapshot.files else (p for p in snapshot.files if posixpath.basename(p) == name)
        documents = ((each, snapshot.find_document(each)) for each in paths)
        return [(_digest(fact), each, fact) for each, document in documents if document for fact in document.facts]

    def find(wanted: Reference) -> tuple[str, Fact] | None:
        same = ((path, fact) for digest, path, fact in facts_in(wanted.path) if digest == wanted.digest)
        return min(same, key=lambda each: abs(each[1].line - wanted.line), default=None)

    for claim in claims:
        if len(found := list(filter(None, map(find, claim.facts)))) == len(claim.facts):
            yield claim, found


class ClaimStore:
    def __init__(self, state_folder: Path) -> None:
        self._file = state_folder / "audit" / "audit.json"

    def read(self) -> list[Reported]:
        with or_damaged(self._file):
            return [_claim(each) for each in read_record(self._file).get("claims", ())]

    def add(self, claims: Sequence[Reported], snapshot: Snapshot) -> None:
        """An earlier claim stays while its facts do: a model that overlooks it once has not disproved it."""
        with locked(self._file.parent):
            earlier = [claim for claim, _ in standing(self.read(), snapshot)]
            kept = {claim.subject: claim for claim in (*earlier, *claims)}
            records = [each._asdict() | {"facts": [fact._asdict() for fact in each.facts]} for each in kept.values()]
            write_record(self._file, {"claims": records})


def _claim(record: object) -> Reported:
    match record:
        case {
            "kind": str(kind),
            "why": str(why),
            "sure": bool(sure),
            "facts": [_, *_] as facts,
            "time": float() | int() as time,
            **rest,
        }:
            return Reported(kind, why, sure, tuple(map(_reference, facts)), time, str(rest.get("cause", "")))
    raise ValueError


def _reference(record: object) -> Reference:
    match record:
        case {"path": str(path), "line": int(line), "digest": str(digest)}:
            return Reference(path, line, digest)
    raise ValueError
