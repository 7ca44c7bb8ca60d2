"""Forgets files or single facts."""

from collections.abc import Sequence
from dataclasses import dataclass

from memtui import wording
from memtui.changes import indexes
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind, Place
from memtui.memory.outline import without_facts


@dataclass(frozen=True)
class FactName:
    """Names a fact in a way that outlasts edits around it."""

    path: str
    text: str
    occurrence: int = 0
    place: Place | None = None
    """If it is known, only the facts in this place count for `occurrence`."""

    @classmethod
    def of(cls, path: str, document: Document, fact: Fact) -> "FactName":
        earlier = sum(each.name == fact.name and each.start < fact.start for each in document.facts)
        return cls(path, fact.text, earlier, fact.place)


def forget_files(stage: Staging, paths: Sequence[str]) -> Intent:
    if "" in paths:
        raise MemtuiError("that is the whole memory; name files or folders")
    indexes.unlist(stage, set(stage.select(paths)))
    return Intent("forget", f"Forget {wording.some(paths)}")


def forget_facts(stage: Staging, names: Sequence[FactName]) -> Intent:
    count = 0
    for path in dict.fromkeys(name.path for name in names):
        document = stage.document(path)
        named = {_find(document, name) for name in names if name.path == path}
        gone = stage.edit(path, without_facts(document, document.with_dependents(named))).gone
        if below := [fact for fact in gone if fact not in named]:
            lines = f"line {below[0].line}" + f" to line {below[-1].line}" * (below[0].line != below[-1].line)
            facts = wording.count(len(below), "fact")
            stage.warnings.append(f"This also forgets what stands under it: {facts}, at {lines} of {path}.")
        count += len(gone)
    # The title goes into the commit message, where a forgotten secret must not stay on show.
    what = wording.count(count, "fact") if count else wording.count(len(set(names)), "line")
    return Intent("forget", f"Forget {what} in {wording.some([name.path for name in names])}")


def _find(document: Document, name: FactName) -> Fact:
    same = [fact for fact in document.facts if fact.text == name.text and name.place in (None, fact.place)]
    if name.occurrence >= len(same):
        raise MemtuiError(f"that fact is no longer in {name.path}")
    if same[name.occurrence].kind is Kind.MARKUP:
        raise MemtuiError("that line is layout, not a fact; edit the file to change it")
    return same[name.occurrence]
