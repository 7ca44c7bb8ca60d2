"""Checking a memory, and settling what the check finds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError, Nothing, UsageError
from memtui.git.checkout import read_checkout
from memtui.health.checker import Checker
from memtui.health.findings import GATE_KEY, UNREVIEWED, Citation, Finding, Fix, Report
from memtui.health.marks import mark_store
from memtui.health.origins import Origin, Origins, origin
from memtui.health.rules.encoding import convert
from memtui.history.index import Index
from memtui.memory.facts import Place
from memtui.memory.memory import Memory
from memtui.review.accepted import Accepted
from memtui.review.gate.gates import gate_status
from memtui.review.items import State
from memtui.review.unreviewed import gate_finding, unknown_finding, unreviewed_findings, unseen_findings
from memtui.service.action import Action, action_for
from memtui.service.inbox import glance_at_reviews
from memtui.service.live import LiveMemory
from memtui.service.move_memory import move_memory
from memtui.state.marks import Dismissal


def checker_for(opened: OpenMemory) -> Checker:
    """For a front end that checks the agent's own branch again and again. It reads only what changed."""
    return Checker(opened.agents_own)


def check_again(
    checker: Checker, live: LiveMemory, project: Path | None, from_review: Sequence[Finding], context_first: bool
) -> Iterator[tuple[Report, bool]]:
    """Each report comes with whether it is complete. One on the files in context alone is quick in any memory."""
    head = live.memory.head()
    checker.opened.measurer = live.measurer  # The vocabulary may have arrived since the checker was made.
    if context_first:
        yield checker.check_context(head), False
    yield checker.check(head, live.checkout, project, from_review), True


def check(opened: OpenMemory, project: Path | None = None) -> Report:
    """With a `project`, the paths that facts name are looked for in it. The first check sets Review's baseline."""
    trouble = gate_status(opened.memory, rehearse=True).trouble
    from_review = [*([gate_finding(trouble)] if trouble else []), *_unreviewed(opened)]
    return Checker(opened).check(opened.memory.head(), read_checkout(opened.repo), project, from_review)


def _unreviewed(opened: OpenMemory) -> list[Finding]:
    try:
        Accepted.up_to_date(opened.agents_own)  # A glance alone would not store the baseline.
        reviews = glance_at_reviews(opened)
        applied = [item for item in reviews.items() if item.state is State.APPLIED]
        assessments = reviews.assessed(applied).assessments if applied else {}
        losses = unreviewed_findings((item, assessments[item.key]) for item in applied)
        return [*losses, *unseen_findings(reviews.inbox.unseen)]
    except MemtuiError as error:
        return [unknown_finding(str(error))]


def find_finding(findings: Iterable[Finding], name: str) -> Finding:
    found = [finding for finding in findings if name and finding.key.startswith(name.lower())]
    if len(found) != 1:
        problem = f"{len(found):,} findings begin with" if found else "no finding has the id"
        raise UsageError(f"{problem} '{name}'; `memtui check` lists them")
    return found[0]


def origins_of(memory: Memory, findings: Iterable[Finding]) -> Origins:
    """An incomplete index is not used, because building it costs more than asking git."""
    index = Index(memory)
    return Origins(memory, index if index.is_complete(memory.repo.head()) else None, findings)


def origin_of(memory: Memory, citation: Citation) -> Origin | None:
    return origin(memory, Index(memory), citation)


def require_fixes(finding: Finding) -> None:
    if not finding.fixes:
        raise Nothing(f"memtui has no fix for this. {finding.advice}".strip())


def fix_action(opened: OpenMemory, fix: Fix) -> Action | None:
    """None for a fix that makes no commit, or that needs more from the person."""
    if fix.moves_memory:
        return move_memory(opened, fix.label, *fix.moves_memory)
    return action_for(opened, fix.label, fix.recipe) if fix.recipe else None


def convert_action(opened: OpenMemory, path: str, encoding: str) -> Action:
    return action_for(opened, "Convert it to UTF-8", partial(convert, path=path, name=encoding))


def confirm(opened: OpenMemory, place: Place, text: str) -> None:
    opened.require_person("confirm a fact")
    with mark_store(opened).changing() as marks:
        marks.confirmed[place, text] = wording.now()


def dismiss(opened: OpenMemory, finding: Finding, dismissed: bool = True) -> None:
    opened.require_person("dismiss a finding" if dismissed else "bring back a dismissed finding")
    if dismissed and finding.key == GATE_KEY:
        raise MemtuiError("this cannot be dismissed: repair the gate, or turn it off")
    if dismissed and finding.rule == UNREVIEWED:
        raise MemtuiError(f"this cannot be dismissed. {finding.advice}")
    with mark_store(opened).changing() as marks:
        marks.dismissed.pop(finding.key, None)
        if dismissed:
            marks.dismissed[finding.key] = Dismissal(wording.now(), finding.where)
