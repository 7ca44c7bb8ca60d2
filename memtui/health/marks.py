"""Confirms facts and dismisses findings."""

from functools import partial

from memtui import wording
from memtui.changes.open_memory import Desk
from memtui.errors import MemtuiError
from memtui.health.findings import GATE_KEY, Finding
from memtui.memory.facts import Place
from memtui.state.marks import Dismissal, Marks, MarkStore


def read_marks(desk: Desk) -> Marks:
    return _store(desk).read()


def confirm(desk: Desk, place: Place, text: str) -> None:
    desk.require_person("confirm a fact")
    with _store(desk).changing() as marks:
        marks.confirmed[place, text] = wording.now()


def dismiss(desk: Desk, finding: Finding, dismissed: bool = True) -> None:
    desk.require_person("dismiss a finding" if dismissed else "bring back a dismissed finding")
    if dismissed and finding.key == GATE_KEY:
        raise MemtuiError("this cannot be dismissed: repair the gate, or turn it off")
    with _store(desk).changing() as marks:
        marks.dismissed.pop(finding.key, None)
        if dismissed:
            marks.dismissed[finding.key] = Dismissal(wording.now(), finding.where)


def _store(desk: Desk) -> MarkStore:
    return MarkStore(desk.memory.state_folder, partial(_upgraded, desk))


def _upgraded(desk: Desk, marks: Marks) -> Marks:
    from memtui.health.format1 import upgraded_marks

    return upgraded_marks(Desk(desk.memory.agents_own, desk.config, desk.scale), marks)
