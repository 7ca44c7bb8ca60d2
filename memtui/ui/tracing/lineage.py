"""One fact's life, and how far to trust it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from textual.app import ComposeResult

from memtui.history.index import Event, Life
from memtui.memory.facts import Change
from memtui.memory.layout import Tier
from memtui.review.confidence import Confidence
from memtui.service.lineage import Testimony, confidences, testimonies
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import CHANGE_INKS, Line, marked, paragraph, rule
from memtui.ui.keys import answer_bindings
from memtui.ui.session import Session
from memtui.ui.tracing.dialog import IndexDialog, SnugPage, whereabouts
from memtui.words import changed_spans

_LEVEL_INKS = {"high": "good", "medium": "warning", "low": "bad"}
_DATE = 12


@dataclass(frozen=True)
class StepRequest:
    """What the person asked for on leaving the dialog: the id of the key, and the step that they were on."""

    key: str
    life: Life
    event: Event


class LineageDialog(IndexDialog[StepRequest]):
    DEFAULT_CLASSES = "-snug"
    BINDINGS = answer_bindings("transcript", "restore", "forget", "confirm")

    def __init__(self, session: Session, find: Callable[[], Life | None], start: Event | None = None) -> None:
        """The cursor begins on the step `start`."""
        super().__init__(session, "The life of a fact")
        self._find, self._page = find, SnugPage()
        self._life: Life | None = None
        if start:
            self._page.seek(lambda stop: stop == start, self)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        of_a_step = ("open", "its commit"), ("transcript", "transcript"), ("restore", "restore")
        of_the_fact = (("forget", "forget"), ("confirm", "still true")) * bool(self._life and self._life.present)
        return *of_a_step * bool(self._life), *of_the_fact, ("back", "close")

    def body(self) -> ComposeResult:
        yield self._page

    def look_up(self) -> None:
        self.session.app.jobs.run(self, self._find, self._show)

    def _show(self, life: Life | None) -> None:
        self._life = life
        self.hints.redraw(layout=True)
        self.retitle(subtitle=self.feed.caveat)
        if life:
            self._page.show(self, partial(_life_lines, self.session, life))
        else:
            whose = "the agent's own" if self.session.line.branch else "the memory's"
            why = (
                "The index has not reached this fact yet."
                if self.feed.share is not None
                else f"This fact is in no commit of {whose} history yet."
            )
            self._page.show(None, partial(paragraph, why, ink="muted"))

    def action_answer(self, key: str) -> None:
        if self._life and isinstance(event := self._page.current, Event):
            self.close(StepRequest(key, self._life, event))

    def on_page_opened(self) -> None:
        self.action_answer("open")


def _life_lines(session: Session, life: Life, width: int) -> Iterator[Line]:
    yield from Line(life.text, "bold").wrap(width)
    where = whereabouts(life.path, life.place)
    yield from Line(f"in {where}" if life.present else f"gone; last in {where}", "muted").wrap(width)
    if life.present:
        yield from _confidence_lines(confidences(session.opened, [life], session.health.report)[life], width)
    yield from (Line(), rule(Line("Newest first", "muted"), width))
    told = testimonies(session.memory, [life])
    for event in reversed(life.events):
        is_oldest = event is life.events[0]
        rail = Line(" " * _DATE).add("  " if is_oldest else "│ ", "faint")
        yield from _event_lines(session, event, told[event], rail, width)
        if not is_oldest:
            yield rail


def _confidence_lines(trust: Confidence, width: int) -> Iterator[Line]:
    yield Line()
    yield (
        Line("Confidence  ", "muted")
        .add(trust.level, f"bold {_LEVEL_INKS[trust.level]}")
        .add("  a heuristic, from:", "muted")
    )
    for each in trust.evidence:
        sign, ink = ("+", "good") if each.weight > 0 else ("−", "bad") if each.weight else ("·", "muted")
        yield from Line(each.text).wrap(width, Line(f"{sign:>11} ", f"bold {ink}"))


def _event_lines(session: Session, event: Event, told: Testimony, rail: Line, width: int) -> Iterator[Line]:
    def beside(line: Line, sign: str = "") -> list[Line]:
        return line.wrap(width, rail + Line(sign, "bad" if sign == "− " else "good"), rail + Line(" " * len(sign)))

    what = Line(_verb(session, event), f"bold {CHANGE_INKS[event.change]}", event)
    what.add("  ", "", event).add(event.tag, f"tag-{event.tag}", event).add(
        f" · {event.author} · {event.commit[:7]}", "muted", event
    )
    date = Line(f"{datetime.fromtimestamp(event.time):%d %b %Y} ".lstrip("0").rjust(_DATE), "", event)
    yield from what.wrap(width, date.add("● ", CHANGE_INKS[event.change], event), rail)
    if event.old_place not in (None, event.place):
        was = whereabouts(event.old_path or event.path, event.old_place or ())
        yield from beside(Line(f"{was} → {whereabouts(event.path, event.place)}", "warning"))
    elif event.old_path not in (None, event.path):
        yield from beside(Line(f"{event.old_path} → {event.path}", "accent"))
    if event.change is Change.REWORDED and event.old_text:
        old, new = event.old_text, event.text
        spans = changed_spans(old, new)
        for sign, text, own, ink in (("− ", old, spans[0], "old"), ("+ ", new, spans[1], "new")):
            yield from beside(marked(text, own, f"{ink}-word")[0], sign)
    elif event.change is not Change.MOVED:
        yield from beside(Line(event.text), "− " if event.change is Change.REMOVED else "+ ")
    yield from beside(Line(f"why: {without_type(event.reason) or 'no reason given'}", "muted italic"))
    for key, text in told.account:
        yield from beside(Line(f"{key.lower()}: {text}", "muted italic"))
    for label, agent_id in (("by", told.by.agent_id), ("for", told.by.parent_agent_id)):
        if agent_id:
            yield from beside(Line(f"{label} {agent_id}", "faint"))


def _verb(session: Session, event: Event) -> str:
    if event.returned:
        return "brought back"
    was_in, is_in = (session.layout.tier(path or event.path) is Tier.CONTEXT for path in (event.old_path, event.path))
    side = "" if was_in == is_in else "moved into context" if is_in else "moved out of context"
    if event.change is Change.MOVED:
        return side or "moved"
    return f"{event.change}, {side}" if side and event.change is Change.REWORDED else event.change
