"""How far to trust a fact, going by its history, confirmations, approvals and contradictions. It is a heuristic."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.health.findings import Finding
from memtui.health.marks import read_marks
from memtui.history.index import Life
from memtui.memory.facts import Change
from memtui.memory.layout import Tag
from memtui.review.decisions import REJECTED, Decisions

_FRESH, _OLD = 90 * 86400, 180 * 86400


@dataclass(frozen=True)
class Evidence:
    weight: int
    text: str


@dataclass(frozen=True)
class Confidence:
    evidence: tuple[Evidence, ...]

    @property
    def level(self) -> str:
        total = sum(each.weight for each in self.evidence)
        return "high" if total >= 2 else "low" if total < 0 else "medium"


def confidence(
    life: Life, confirmed: float | None, approved: Collection[str], rivals: Mapping[str, str] | None
) -> Confidence:
    """`approved` has the commits accepted in Review. `rivals` has what contradicts each text, if that was checked."""
    worded = next((event for event in reversed(life.events) if event.change in (Change.ADDED, Change.REWORDED)), None)
    found = []
    if confirmed:
        found.append(
            Evidence(3 if wording.now() - confirmed < _OLD else 1, f"you confirmed it {wording.ago(confirmed)}")
        )
    elif worded and worded.tag == Tag.HUMAN and worded.returned:
        # An undo or a restore brings back an agent's words too, and does not vouch for them.
        found.append(Evidence(0, f"a person brought it back: {worded.author}"))
    elif worded and worded.tag == Tag.HUMAN:
        found.append(Evidence(2, f"a person wrote it: {worded.author}"))
    elif worded and worded.commit in approved:
        found.append(Evidence(2, "a person approved it in Review"))
    else:
        found.append(Evidence(0, "no person has confirmed it"))
    if worded:
        age = wording.now() - worded.time
        weight = 1 if age < _FRESH else -1 if age > _OLD and not confirmed else 0
        found.append(Evidence(weight, f"written {wording.ago(worded.time)}"))
    if rewrites := sum(event.change is Change.REWORDED for event in life.events):
        found.append(Evidence(-(rewrites >= 3), f"rewritten {wording.count(rewrites, 'time')}"))
    if returns := sum(event.returned for event in life.events):
        found.append(Evidence(-1, f"came back {wording.count(returns, 'time')} after being removed"))
    if rivals is None:
        found.append(Evidence(0, "not checked for contradictions; Health does that"))
    elif contested_by := rivals.get(life.text):
        found.append(Evidence(-3, f"contested by “{wording.clipped(contested_by, 120)}”"))
    return Confidence(tuple(found))


class Trust:
    def __init__(self, opened: OpenMemory, findings: Iterable[Finding] | None) -> None:
        """`findings` is None if the memory was not checked."""
        self._repo = opened.repo
        self._marks = read_marks(opened)
        self._approved = {
            commit
            for each in Decisions(opened.repo, opened.log.read()).all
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
