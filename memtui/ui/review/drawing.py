"""How an item looks, as a row and above its facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memtui import wording
from memtui.memory.layouts.base import Layout, Tag
from memtui.review.assessment import Assessment, Fit
from memtui.review.items import Item, State
from memtui.review.notices import group_title
from memtui.review.runs.run import Run
from memtui.ui.draw.commits import reason_lines, without_type
from memtui.ui.draw.line import Line
from memtui.ui.draw.signs import CHANGE_INKS, SIGNS

if TYPE_CHECKING:
    from memtui.health.findings import Finding

_WHO = {Tag.REFLECTION: "A reflection", Tag.DEFRAG: "A defrag", Tag.HUMAN: "A person", Tag.UNKNOWN: "Someone"}
_VERBS = {
    State.PENDING: "wants to change",
    State.RUNNING: "is changing",
    State.APPLIED: "changed",
    State.DISCARDED: "wanted to change",
}
_SHORT_FITS = {
    Fit.CONFLICT: "conflict",
    Fit.UNCOMMITTED: "unfinished",
    Fit.NOTHING: "no change",
    Fit.BLOCKED: "blocked",
}
_FITS = {
    Fit.CLEAN: "ready to approve",
    Fit.CONFLICT: "conflicts; approving asks which is right",
    Fit.UNCOMMITTED: "left unfinished",
    Fit.NOTHING: "changes nothing",
    Fit.BLOCKED: "cannot be approved",
}
_GROUP_INKS = {State.PENDING: "warning", State.RUNNING: "accent", State.APPLIED: "keyword", State.DISCARDED: "muted"}
_SERIOUS = 60


@dataclass(frozen=True)
class Entry:
    item: Item
    assessment: Assessment | None
    group_size: int
    """Set on the first of its group; otherwise 0."""


def group_label(entry: Entry, whole: bool) -> Line:
    """Empty for all but the first of a group."""
    if not entry.group_size:
        return Line()
    title, ink = group_title(entry.item), "bad" if entry.item.lost else _GROUP_INKS[entry.item.state]
    return Line(title if whole else title.split()[0].rstrip(","), f"bold {ink}").add(f" {entry.group_size}", "muted")


def entry_row(entry: Entry, picked: bool, width: int) -> Line:
    item, assessment, roomy = entry.item, entry.assessment, width >= 72
    line = Line("✓ " if picked else "  ", "bold accent")
    line.add(f"{wording.age(item.time) if item.time else '':>6}  ", "muted")
    worst = assessment.risks[0].weight if assessment and assessment.risks else 0
    line.add(*(("!! ", "bold bad") if worst >= _SERIOUS else (" ! ", "bold warning") if worst else ("   ", "")))
    if item.run or item.lead:
        line.add(without_type(item.run.request.reason.partition("\n")[0] if item.run else item.reason)[:300])
    else:
        line.add("still writing…" if item.state is State.RUNNING else "work that was never finished", "italic")
    right = Line()
    if assessment:
        fit = item.run.outcome if item.run else assessment.fit and _SHORT_FITS.get(assessment.fit)
        right.add(f"  {fit}" if fit else "", "warning")
        counts = Line()
        for change, number in assessment.counts.items():
            counts.add(f" {SIGNS[change]}{number:,}", CHANGE_INKS[change])
        right += Line(" " * (12 - counts.width if roomy else 1)) + counts
    return line.against(right.add(" "), width)


def headline(item: Item, layout: Layout) -> str:
    if item.lost:
        return "You reviewed this change, and the history no longer has it"
    if item.run:
        return "A run did not finish, and its work is not saved" if item.run.outcome else "A run is at work"
    who = _WHO.get(layout.attribute(item.lead).tag, "The agent") if item.lead else "The agent"
    return f"{who} {_VERBS[item.state]} the memory" + ", but was discarded" * (item.state is State.DISCARDED)


def findings_heading(
    findings: "Sequence[Finding]", rest: Callable[[int, bool], Iterable[Line]], width: int, folded: bool
) -> Iterator[Line]:
    """Under the usual heading: what Health finds with this change, and not without it."""
    yield from rest(width, folded)
    listed = findings[: 2 if folded else 50]
    for number, finding in enumerate(listed):
        line = Line(finding.message, "bad" if finding.severity == "error" else "warning")
        line.add(f"  {', '.join(filter(None, (place.label for place in finding.places[:2])))}", "muted")
        yield from line.wrap(width, Line(f"{'' if number else 'Adds':6}", "muted"))
    if more := len(findings) - len(listed):
        yield Line(f"      and {wording.count(more, 'more finding')}", "muted")


def item_heading(
    item: Item, assessment: Assessment, tokens: tuple[int, int], exact: bool, width: int, folded: bool
) -> Iterator[Line]:
    def labelled(label: str, line: Line) -> list[Line]:
        return line.wrap(width, Line(f"{label:6}", "muted"))

    for risk in assessment.risks:
        serious = risk.weight >= _SERIOUS
        yield from Line(risk.text, "bad" if serious else "warning").wrap(
            width, Line("!! " if serious else " ! ", "bold bad" if serious else "bold warning")
        )
    if assessment.escape:
        yield from Line(assessment.escape, "warning").wrap(width, Line(" ! ", "bold warning"))
    for number, commit in enumerate(item.commits[: 3 if folded else None]):
        yield from labelled("" if number else "Why", Line(without_type(commit.subject) or "(no reason given)", "bold"))
        if width >= 90 or not folded:  # in a small terminal the facts need the room
            yield from (Line(" " * 6) + row for row in reason_lines(commit, width - 6, folded))
    if item.lead:
        who = Line(item.lead.author.name).add(f" · {wording.ago(item.time)}", "muted")
        yield from labelled("Who", who)
    if item.branch and not (folded and item.lead):
        yield from labelled("From", Line(item.branch, "muted"))
    before, after = tokens
    cost = Line(f"{wording.amount(before, exact)} → " * (before != after))
    cost.add(f"{wording.amount(after, exact)} tokens in context{', unchanged' * (before == after)}")
    if assessment.fit:
        cost.add(" · ", "muted").add(_FITS[assessment.fit], "good" if assessment.fit is Fit.CLEAN else "warning")
    yield from labelled(
        "Cost",
        cost.add(" · still at work; memtui only watches" * (item.state is State.RUNNING and not item.run), "accent"),
    )


def run_heading(
    run: Run, output: str, key: str, rest: Callable[[int, bool], Iterator[Line]], width: int, folded: bool
) -> Iterator[Line]:
    """Above the usual heading: how the run stands, and the last that it printed."""
    ways = "its output, retry or discard" if run.outcome else "its output, or cancel"
    state = Line(wording.sentence(run.message.replace("\n", " ")), "warning" if run.outcome else "accent")
    yield from state.add(f"  {key}", "key").add(f" {ways}", "muted").wrap(width, Line("Run   ", "muted"))
    for line in output.strip().splitlines()[-4 if folded else -20 :]:
        yield Line("    │ ", "faint").add(line, "muted").fit(width)
    yield from rest(width, folded)
