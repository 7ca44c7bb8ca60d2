"""How a finding looks, as a row and with its evidence."""

from collections.abc import Iterator, Sequence

from memtui import wording
from memtui.health.findings import Finding, Place
from memtui.health.origins import origin
from memtui.history.words import changed_spans
from memtui.memory.places import short_place
from memtui.ui.draw.diff import marked
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.draw.shorten import short_path
from memtui.ui.session import Session

_SEVERITIES = {"error": ("✗", "bold bad"), "warning": ("!", "warning"), "info": ("·", "muted")}
_MOST_PLACES = 12


def finding_row(finding: Finding, width: int) -> Line:
    sign, ink = _SEVERITIES[finding.severity]
    line = Line(f"{sign} ", f"bold {ink}").add(f"{finding.rule:16}", ink).add(finding.message[:400])
    path = finding.places[0].path if finding.places and width >= 100 else ""
    return line.against(Line(f"  {short_path(path, 32)} " if path else "", "muted"), width)


def evidence_lines(session: Session, finding: Finding, width: int) -> Iterator[Line]:
    yield from Line(finding.message, "bold").wrap(width)
    places = finding.places[:_MOST_PLACES]
    for place, lines in zip(places, _texts(finding, places), strict=True):
        if place.path or lines:
            yield from (Line(), *_place_line(session, place).wrap(width))
        if place.under:
            yield from Line(f"{short_place(place.under)} ›", "muted").wrap(
                width, Line("▎ ", "faint"), Line("▎ ", "faint")
            )
        for line in lines:
            yield from line.wrap(width, Line("▎ ", "faint"), Line("▎ ", "faint"))
    if len(finding.places) > len(places):
        yield Line(f"and {len(finding.places) - len(places):,} more", "muted")
    if finding.advice:
        yield from (Line(), *paragraph(finding.advice, width, "muted"))


def _texts(finding: Finding, places: Sequence[Place]) -> list[list[Line]]:
    texts = [wording.clipped(place.text, 2000) for place in places]
    if finding.rule == "contradiction" and len(texts) == 2:
        return [marked(text, spans, "found") for text, spans in zip(texts, changed_spans(*texts), strict=True)]
    return [[Line(text)] if text else [] for text in texts]


def _place_line(session: Session, place: Place) -> Line:
    line = Line().add(
        f"{place.path}{f':{place.line}' if place.line else ''}" if place.path else "", "accent", place, place
    )
    if place.path and (source := origin(session.memory, session.tracing.index, place)):
        line.add(f"  {wording.ago(source.time)} by {source.author} · {source.commit[:7]}", "muted")
    return line
