"""Confirms facts and dismisses findings."""

from functools import partial

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.health.findings import GATE_KEY, Finding
from memtui.memory.facts import Place
from memtui.state.marks import Dismissal, Marks, MarkStore


def read_marks(opened: OpenMemory) -> Marks:
    return _store(opened).read()


def confirm(opened: OpenMemory, place: Place, text: str) -> None:
    opened.require_person("confirm a fact")
    with _store(opened).changing() as marks:
        marks.confirmed[place, text] = wording.now()


def dismiss(opened: OpenMemory, finding: Finding, dismissed: bool = True) -> None:
    opened.require_person("dismiss a finding" if dismissed else "bring back a dismissed finding")
    if dismissed and finding.key == GATE_KEY:
        raise MemtuiError("this cannot be dismissed: repair the gate, or turn it off")
    with _store(opened).changing() as marks:
        marks.dismissed.pop(finding.key, None)
        if dismissed:
            marks.dismissed[finding.key] = Dismissal(wording.now(), finding.where)


def _store(opened: OpenMemory) -> MarkStore:
    return MarkStore(opened.memory.state_folder, partial(_upgraded, opened))


def _upgraded(opened: OpenMemory, marks: Marks) -> Marks:
    from memtui.health.format1 import upgraded_marks

    return upgraded_marks(OpenMemory(opened.memory.agents_own, opened.config, opened.scale), marks)
