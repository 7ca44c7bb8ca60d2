"""Search as you type."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult

from memtui import wording
from memtui.history.index import Hit
from memtui.masking import masked
from memtui.service.search import find_so_far
from memtui.ui.draw.line import Line, short_path
from memtui.ui.keys import bindings, display
from memtui.ui.session import Session
from memtui.ui.tracing.dialog import IndexDialog, nearest
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.rows import Rows
from memtui.wording import short_place

_LIMIT = 100


class Correction(NamedTuple):
    """Asks to replace what was searched for."""

    query: str
    search: Callable[[], list[Hit]]
    """Finds it in what the agent knows now. The rows may be of an earlier query, or of all history."""


class SearchDialog(IndexDialog[Hit | Correction]):
    BINDINGS = bindings("widen", "correct")

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Search")
        self._history = session.is_past
        self._query = Field(placeholder="a name, a description or words of a fact")
        self._hits: Rows[Hit] = Rows(self._draw_hit, lambda hit: (hit.kind, hit.path, hit.place, hit.text, hit.commit))
        self._hits.can_focus = False
        self._whole = Label(self._draw_whole)
        self._source_width = 0
        self._is_current = self._opens_first = False
        self._answered = ""

    def body(self) -> ComposeResult:
        yield from (self._query, self._hits, self._whole)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        other = "only what it knows now" if self._history else "all that it ever knew"
        correct = () if self.session.is_past else (("correct", "replace…"),)
        return ("enter", "open"), ("widen", other), *correct, ("escape", "close")

    def _changed(self, source: object) -> None:
        # A search under way is left to end, unless this is the last news of the vectors.
        meaning = self.feed.meaning
        if source is meaning and (meaning.error or not meaning.caveat or not self.session.app.jobs.busy(self)):
            self.look_up()
        super()._changed(source)

    def _search(self, history: bool) -> Callable[[], list[Hit]]:
        return partial(find_so_far, self.feed.index, self._query.text, history, _LIMIT, self.feed.meaning.vectors)

    def look_up(self) -> None:
        self.retitle("Search all that the agent ever knew" if self._history else "Search what the agent knows now")
        self._is_current = False
        if self._query.text.strip():
            search = self._search(self._history)
            self.session.app.jobs.run(self, search, self._show, lambda error: self._show([], str(error)))
        else:
            self.session.app.jobs.cancel(self)
            self._show([], "Type to search.\nCase, accents and a typo do not matter.")

    def _show(self, hits: list[Hit], when_empty: str = "") -> None:
        is_indexing = self.feed.share is not None and not self.feed.error
        wider = f"{display(self.session.app.key_of('widen'))}\tsearch all that the agent ever knew"
        nothing = f"Nothing matches.\n{'Try other words.' if self._history else wider}"
        when_empty = when_empty or ("Nothing so far; still indexing." if is_indexing else nothing)
        self._hits.empty_text, self._is_current = when_empty, True
        is_new_query, self._answered = self._answered != self._query.text, self._query.text
        self._source_width = max((Line(_source(hit)).width for hit in hits), default=0)
        self._hits.show(hits)
        self._whole.redraw(layout=True)
        if is_new_query:
            self._hits.move_to(0)
        found = f"the best {_LIMIT}" if len(hits) >= _LIMIT else wording.count(len(hits), "result") * bool(hits)
        inexact = "none has all the words" if hits and hits[0].match != "all" else ""
        self.retitle(subtitle=" · ".join(filter(None, (found, inexact, self.feed.caveat, self.feed.meaning.caveat))))
        if self._opens_first:
            self.on_input_submitted()

    def _draw_hit(self, hit: Hit, width: int) -> Line:
        column = min(width // 3, 36, self._source_width + 2)
        line = Line(short_path(_source(hit), column - 2), "muted").fit(column) + nearest(
            hit.shown_place, width - column
        )
        line += excerpt(hit, width - line.width)
        return line.against(Line(f"  {_gone(hit)}" if _gone(hit) else "", "warning"), width)

    def _draw_whole(self, width: int) -> list[Line]:
        """The chosen hit, whose row may end before the words that tell it from the next."""
        if (hit := self._hits.current) is None:
            return []
        source = Line(short_path(_source(hit), width - 20), "accent").add(f"  {_gone(hit)}", "warning")
        source.add("close in meaning" * (hit.match == "meaning"), "muted")
        under = Line(f"under: {short_place(hit.shown_place)}" * bool(hit.shown_place), "muted").fit(width)
        first, *rest = excerpt(hit, 2 * width).wrap(width)
        second = rest[0].add("…" * (len(rest) > 1)).fit(width) if rest else Line()
        return [Line("─" * width, "rule"), source.fit(width), under, first, second]

    def on_rows_moved(self) -> None:
        self._whole.redraw()

    def on_input_changed(self) -> None:
        self.look_up()

    def on_input_submitted(self) -> None:
        self._opens_first = not self._is_current
        if self._is_current:
            self.on_rows_opened()

    def on_rows_opened(self) -> None:
        if self._hits.current:
            self.close(self._hits.current)

    def on_field_nudged(self, event: Field.Nudged) -> None:
        self._hits.move_to(self._hits.cursor + event.direction)

    def action_correct(self) -> None:
        if self._query.text.strip():
            self.close(Correction(self._query.text, self._search(history=False)))

    def action_widen(self) -> None:
        self._history = not self._history
        self.hints.redraw()
        self.look_up()


def _source(hit: Hit) -> str:
    return f"commit {(hit.commit or '')[:7]}" if hit.kind == "message" else "file" if hit.kind == "name" else hit.path


def _gone(hit: Hit) -> str:
    if hit.present or hit.kind == "message":
        return ""
    return f"gone {wording.ago(hit.time)}" if hit.time else "gone"


def excerpt(hit: Hit, width: int) -> Line:
    """The text with its matches marked, from near the first if that is far in. It may be wider than `width`."""
    first = min((start for start, _ in hit.spans), default=0)
    is_far = Line(hit.text[: min(first, width)]).width > width // 2
    done = max(first - min(20, width // 6), 0) if is_far else 0
    line, text = Line("…" * bool(done), "muted"), masked(hit.text)
    for start, end in sorted(hit.spans):
        line.add(" ".join(text[done:start].split("\n"))).add(text[max(start, done) : end], "found")
        done = max(end, done)
    return line.add(text[done : done + width + 1].replace("\n", " "))
