"""Gathers what a fact's confidence rests on: confirmations, approvals and contradictions."""

from collections.abc import Iterable
from dataclasses import replace

from memtui.changes.desk import Desk
from memtui.health.findings import Finding
from memtui.health.marks import read_marks
from memtui.history.confidence import Confidence, confidence
from memtui.history.index import Life
from memtui.review.decisions import REJECTED, Decisions


class Trust:
    def __init__(self, desk: Desk, findings: Iterable[Finding] | None) -> None:
        """`findings` is None if the memory was not checked."""
        self._repo = desk.repo
        self._marks = read_marks(desk)
        self._approved = {
            commit
            for each in Decisions(desk.repo, desk.log.read()).all
            if each.verdict != REJECTED
            for commit in (each.operation.commit or "", *(row[0] for row in each.entry["commits"]))
        }
        clashes = (each.places for each in findings or () if each.rule == "contradiction")
        rivals = {one.name: other.text for places in clashes for one in places for other in places if other != one}
        self._rivals = None if findings is None else rivals

    def of(self, life: Life) -> Confidence:
        if self._repo.has_lost_parents(life.events[0].commit):
            life = replace(life, events=life.events[1:])  # where a shallow clone begins, not who wrote it or when
        rivals = None if self._rivals is None else {life.text: self._rivals.get((life.place, life.text), "")}
        return confidence(life, self._marks.confirmed_at(life.place, life.text), self._approved, rivals)
