"""One item in full: its warnings, reason and cost, and its facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from memtui import wording
from memtui.health.findings import Finding
from memtui.memory.layout import Layout, Tag
from memtui.review.assessment import FIT_WORDS, Assessment, Mergeability
from memtui.review.items import Item, State
from memtui.review.runs.store import Run
from memtui.review.verdicts import Verdict
from memtui.service.inbox import Reviews
from memtui.ui.draw.commits import commit_ending, reason_lines, without_type
from memtui.ui.draw.line import Line
from memtui.ui.widgets.diff import DiffContent

_WHO = {Tag.REFLECTION: "A reflection", Tag.DEFRAG: "A defrag", Tag.HUMAN: "A person", Tag.UNKNOWN: "Someone"}
_VERBS = {
    State.PENDING: "wants to change",
    State.RUNNING: "is changing",
    State.APPLIED: "changed",
    State.DISCARDED: "wanted to change",
}
_FITS = {**FIT_WORDS, Mergeability.CONFLICT: "conflicts; approving asks which is right"}
_OUTPUT_BYTES = 4000
_LOOKING, _NO_REASON = "Still looking for warnings…", "(no reason given)"
_Heading = Callable[[int, bool], Iterable[Line]]


def contents(verdict: Verdict, reviews: Reviews, layout: Layout, run_key: str, is_short: bool) -> Iterator[DiffContent]:
    """The facts come first if the warnings are not in yet, since those can take a reading of every file.

    A short terminal has only the worst warning and the reason above the facts, and the whole heading below them.
    """
    item = verdict.item

    def content(whole: _Heading, assessment: Assessment | None) -> DiffContent:
        heading, ending = whole, partial(_ids, item, layout)
        if is_short:
            heading, ending = partial(_short_heading, item, assessment), partial(_heading_below, whole, ending)
        if item.run:
            from memtui.service.runs import run_output  # it imports all the code that writes

            heading = partial(
                _run_heading, item.run, run_output(item.memory, item.run, _OUTPUT_BYTES), run_key, heading
            )
        picked = None if item.problem else verdict.taken
        return DiffContent(item.key, lambda: verdict.comparison, heading, ending, picked)

    if item.key not in reviews.assessments:
        yield content(partial(_unassessed_heading, item), None)
    if reviews.assessor:
        details = reviews.details(item)
        yield content(partial(_item_heading, item, *details), details.assessment)


def _short_heading(item: Item, assessment: Assessment | None, width: int, folded: bool) -> Iterator[Line]:
    if assessment is None:
        yield from _labelled("Risk", Line(_LOOKING, "warning"), width)
    elif warnings := _warnings(assessment):
        (sign, worst), more = warnings[0], len(warnings) - 1
        yield from worst.add(f"  +{wording.count(more, 'warning')} below" * bool(more), "bold").wrap(width, sign)
    yield Line("Why   ", "muted").add(without_type(item.reason) or _NO_REASON, "bold").fit(width)


def _heading_below(heading: _Heading, rest: Callable[[int], Iterable[Line]], width: int) -> list[Line]:
    return [Line(), *heading(width, False), *rest(width)]


def _ids(item: Item, layout: Layout, width: int) -> list[Line]:
    return list(commit_ending(item.lead, layout, width)) if item.lead else []


def headline(item: Item, layout: Layout) -> str:
    if item.memory.is_gone and item.lost:
        return "The folder was deleted or moved. Rejecting this brings the files back"
    if item.lost:
        return "The history was rewritten. Rejecting this brings the text back"
    if item.run:
        return "A run did not finish, and its work is not saved" if item.run.outcome else "A run is at work"
    if item.state is State.APPLIED and not item.lead:
        return "The memory was changed, and no commit says by whom"
    who = _WHO.get(layout.attribute(item.lead).tag, "The agent") if item.lead else "The agent"
    return f"{who} {_VERBS[item.state]} the memory" + ", but was discarded" * (item.state is State.DISCARDED)


def with_findings(content: DiffContent, findings: Sequence[Finding], is_short: bool) -> DiffContent:
    """Adds what Health finds with this change, and not without it."""
    if is_short:
        return replace(content, ending=partial(_heading_below, partial(_findings, findings), content.ending))
    return replace(
        content, heading=lambda width, folded: [*content.heading(width, folded), *_findings(findings, width, folded)]
    )


def _findings(findings: Sequence[Finding], width: int, folded: bool) -> Iterator[Line]:
    listed = findings[: 2 if folded else 50]
    for number, finding in enumerate(listed):
        line = Line(finding.message, "bad" if finding.severity == "error" else "warning")
        line.add(f"  {', '.join(filter(None, (place.label for place in finding.places[:2])))}", "muted")
        yield from _labelled("" if number else "Adds", line, width)
    if more := len(findings) - len(listed):
        yield Line(f"      and {wording.count(more, 'more finding')}", "muted")


def _labelled(label: str, line: Line, width: int) -> list[Line]:
    return line.wrap(width, Line(f"{label:6}", "muted"))


def _origin(item: Item, width: int, folded: bool) -> Iterator[Line]:
    for number, commit in enumerate(item.commits[: 3 if folded else None]):
        yield from _labelled("" if number else "Why", Line(without_type(commit.subject) or _NO_REASON, "bold"), width)
        if width >= 90 or not folded:  # in a small terminal the facts need the room
            yield from (Line(" " * 6) + row for row in reason_lines(commit, width - 6, folded))
    if item.waiting:
        yield from _labelled("Why", Line(item.reason, "bold"), width)
    if item.lead:
        who = Line(item.lead.author.name).add(f" · {wording.ago(item.time)}", "muted")
        yield from _labelled("Who", who, width)
    if item.branch and not (folded and item.lead):
        yield from _labelled("From", Line(item.branch, "muted"), width)


def _unassessed_heading(item: Item, width: int, folded: bool) -> Iterator[Line]:
    yield from _origin(item, width, folded)
    yield from _labelled("Risk", Line(_LOOKING, "warning"), width)


def _warnings(assessment: Assessment) -> list[tuple[Line, Line]]:
    """The sign and the text of each, worst first."""
    found = [(risk.is_serious, risk.text) for risk in assessment.risks]
    found += [(False, assessment.escape)] if assessment.escape else []
    return [
        (Line("!! ", "bold bad"), Line(text, "bold bad"))
        if is_serious
        else (Line(" ! ", "bold warning"), Line(text, "warning"))
        for is_serious, text in found
    ]


def _item_heading(
    item: Item, assessment: Assessment, tokens: tuple[int, int], exact: bool, width: int, folded: bool
) -> Iterator[Line]:
    for sign, text in _warnings(assessment):
        yield from text.wrap(width, sign)
    if assessment.mildness:
        yield from _labelled("Gate", Line(assessment.mildness.reason), width)
    yield from _origin(item, width, folded)
    before, after = tokens
    cost = Line(f"{wording.amount(before, exact)} → " * (before != after))
    cost.add(f"{wording.amount(after, exact)} tokens in context{', unchanged' * (before == after)}")
    if assessment.fit:
        cost.add(" · ", "muted").add(
            _FITS[assessment.fit], "good" if assessment.fit is Mergeability.CLEAN else "warning"
        )
    yield from _labelled(
        "Cost",
        cost.add(" · still at work; memtui only watches" * (item.state is State.RUNNING and not item.run), "accent"),
        width,
    )


def _run_heading(run: Run, output: str, key: str, rest: _Heading, width: int, folded: bool) -> Iterator[Line]:
    """Above the usual heading: how the run stands, and the last that it printed."""
    ways = "its output, retry or discard" if run.outcome else "its output, or cancel"
    state = Line(wording.sentence(run.message.replace("\n", " ")), "warning" if run.outcome else "accent")
    yield from state.add(f"  {key}", "key").add(f" {ways}", "muted").wrap(width, Line("Run   ", "muted"))
    for line in output.strip().splitlines()[-4 if folded else -20 :]:
        yield Line("    │ ", "faint").add(line, "muted").fit(width)
    yield from rest(width, folded)
