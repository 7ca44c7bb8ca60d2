"""Keeps the rules' notes by blob, so that a file is read again only when it changes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.health.rule import Rule
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Kind
from memtui.memory.snapshot import NotText, Snapshot, Undecodable

_SPARE_VERSIONS = 2000
DEPENDENTS = "dependents"
Dependents = Mapping[tuple[int | None, str], int]
"""How many facts stand under each lead-in or parent item, by its line and text."""


def dependents(document: Document) -> Dependents:
    facts = document.facts if document.is_prose else ()
    claims = (fact for fact in facts if fact.parent and fact.parent.kind is not Kind.HEADING and fact.is_claim)
    parents = (above for fact in claims for above in fact.ancestors if above.kind is not Kind.HEADING)
    return Counter((above.line, above.text) for above in parents)


class Notebook:
    def __init__(self, rules: Sequence[Rule[Any]]) -> None:
        self._readers: dict[str, Callable[[Document], Any]] = {DEPENDENTS: dependents}
        self._readers |= {rule.id: rule.note for rule in rules if type(rule).note is not Rule.note}
        self.files_read = 0
        self._notes: dict[tuple[Entry, bool], tuple[Any, ...]] = {}

    def load(self, snapshot: Snapshot, failures: dict[str, str], path: str) -> Document | None:
        """A file that fails is tried again next time: it may be repaired."""
        cancel.check()
        key = snapshot.files[path], is_prose(path)
        try:
            document = snapshot.document(path)
        except MemtuiError as error:
            if isinstance(error, NotText) and not (isinstance(error, Undecodable) or (key[0].is_file and key[1])):
                self._notes[key] = ()  # an image or a symlink is not meant to be read
            else:
                failures[path] = str(error)
            return None
        if key not in self._notes:
            self.files_read += 1
            self._notes[key] = tuple(read(document) or None for read in self._readers.values())
        return document

    def notes(self, snapshot: Snapshot, failures: dict[str, str]) -> dict[str, dict[str, Any]]:
        """By rule, then by path."""
        found: dict[str, dict[str, Any]] = {name: {} for name in self._readers}
        keys = {path: (entry, is_prose(path)) for path, entry in snapshot.files.items()}
        for path, key in keys.items():
            if key not in self._notes:
                self.load(snapshot, failures, path)
            for by_path, note in zip(found.values(), self._notes.get(key, ()), strict=False):
                if note:
                    by_path[path] = note
        if len(self._notes) > len(keys) + _SPARE_VERSIONS:
            self._notes = {key: self._notes[key] for key in keys.values() if key in self._notes}
        return found
