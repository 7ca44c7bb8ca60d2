"""The search and the inbox across all memories."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult

from memtui import wording
from memtui.memory.layout import Agent
from memtui.service.search import MemoryHit, Searcher, SearchResult
from memtui.service.summaries import Waiting
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line, both_ends, short_path
from memtui.ui.overview.feed import OverviewFeed
from memtui.ui.overview.table import item_title, mark
from memtui.ui.tracing.dialog import whereabouts
from memtui.ui.tracing.search import excerpt
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.rows import Rows

_LIMIT = 100
_NAME = 18


def _name(agent: Agent) -> Line:
    return Line(both_ends(agent.name, _NAME - 2), "bold").fit(_NAME)


def _below(lines: list[Line], width: int) -> list[Line]:
    """Its height is fixed, so that the rows above stay where they are."""
    return [Line("─" * width, "rule"), *[*lines, *[Line()] * 4][:4]]


class SearchAll(Dialog[MemoryHit]):
    HINTS = (("enter", "open"), ("↑↓", "choose"), ("escape", "close"))

    def __init__(self, agents: Sequence[Agent]) -> None:
        super().__init__("Search what all agents know now")
        self._searcher = Searcher(agents)
        self._query = Field(placeholder="a name, a description or words of a fact")
        self._hits: Rows[MemoryHit] = Rows(self._draw_hit, lambda each: (each.agent.path, each.hit))
        self._hits.can_focus = False
        self._whole = Label(self._draw_whole)
        self._answered: str | None = None
        self._is_complete = self._opens_first = False

    def body(self) -> ComposeResult:
        yield from (self._query, self._hits, self._whole)

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        text, self._is_complete = self._query.text, False
        app_of(self).jobs.stream(self, partial(self._searcher.search, text, _LIMIT), partial(self._show, text))

    def _show(self, text: str, result: SearchResult) -> None:
        hits, unsearched, unreadable = result
        nothing = "Nothing so far; still searching." if unsearched else "Nothing matches."
        self._hits.empty_text = nothing if text.strip() else "Type to search.\nCase, accents and a typo do not matter."
        is_new, self._answered, self._is_complete = text != self._answered, text, not unsearched
        self._hits.show(hits)
        if is_new or self._opens_first:
            self._hits.move_to(0)
        self._whole.redraw()
        notes = (
            f"the best {_LIMIT}" if len(hits) >= _LIMIT else wording.count(len(hits), "result") * bool(hits),
            "none has all the words" * bool(hits and hits[0].hit.match != "all"),
            f"{unsearched:,} still to search" * bool(unsearched),
            f"not searched: {wording.some(each.name for each in unreadable)}" * bool(unreadable),
        )
        self.retitle(subtitle=" · ".join(filter(None, notes)))
        if self._opens_first and self._is_complete:
            self._opens_first = False
            self.on_rows_opened()

    def _draw_hit(self, found: MemoryHit, width: int) -> Line:
        return (_name(found.agent) + excerpt(found.hit, width - _NAME)).fit(width)

    def _draw_whole(self, width: int) -> list[Line]:
        if (found := self._hits.current) is None:
            return _below([], width)
        place = Line(whereabouts(short_path(found.hit.path, width - 20), found.hit.shown_place), "accent").fit(width)
        return _below([place, *excerpt(found.hit, 2 * width).wrap(width)], width)

    def on_rows_moved(self) -> None:
        self._whole.redraw()

    def on_input_submitted(self) -> None:
        """Enter that was typed ahead of any result opens the best, once that is known."""
        self._opens_first = not self._is_complete and (self._answered != self._query.text or not self._hits.items)
        if not self._opens_first:
            self.on_rows_opened()

    def on_rows_opened(self) -> None:
        if self._hits.current:
            self.close(self._hits.current)

    def on_field_nudged(self, event: Field.Nudged) -> None:
        self._hits.move_to(self._hits.cursor + event.direction)


class InboxEntry(NamedTuple):
    agent: Agent
    item: Waiting


class InboxOfAll(Dialog[InboxEntry]):
    HINTS = (("open", "review it"), ("↑↓", "choose"), ("back", "close"))

    def __init__(self, feed: OverviewFeed) -> None:
        super().__init__("Inbox of all memories")
        self._feed = feed
        self._entries: Rows[InboxEntry] = Rows(self._draw_entry, lambda each: (each.agent.path, each.item.key))
        self._warning = Label(self._draw_warning)
        self._shown: object = None

    def body(self) -> ComposeResult:
        yield from (self._entries, self._warning)

    def on_mount(self) -> None:
        self._show()
        self.set_interval(0.25, self._show)

    def _show(self) -> None:
        rows, problems = self._feed.rows, self._feed.problems
        if (rows, problems) == self._shown:
            return
        self._shown, summaries = (rows, problems), [row.summary for row in rows if row.summary]
        entries = [InboxEntry(each.agent, item) for each in summaries for item in each.waiting or ()]
        broken = [each.agent.name for each in summaries if each.problem]
        unread = len(rows) - len(broken) - sum(each.waiting is not None and not each.is_outdated for each in summaries)
        gaps = [f"reading {unread:,} more…"] * bool(unread) + [f"unreadable: {wording.some(broken)}"] * bool(broken)
        unseen = [each.agent.name for each in summaries if each.status and each.status.unrecorded]
        gaps += [f"partly read: {wording.some(unseen)}"] * bool(unseen) + ["some may be missing"] * bool(problems)
        self._entries.empty_text = "Nothing in those that were read." if gaps else "✓ Nothing to review."
        self._entries.show(sorted(entries, key=lambda each: (each.item.rank, -each.item.time)))
        self.retitle(subtitle=" · ".join([f"{wording.count(len(entries), 'item')}, worst first", *gaps]))
        self._warning.redraw()

    def _draw_entry(self, entry: InboxEntry, width: int) -> Line:
        item = entry.item
        right = Line("  serious" * (item.severity == "error"), "bold bad")
        right.add(f" {wording.age(item.time) if item.time else '':>6}", "muted")
        line = mark(item.urgency) + _name(entry.agent)
        return line.add(wording.clipped(without_type(item.reason), 300)).against(right, width)

    def _draw_warning(self, width: int) -> list[Line]:
        if (entry := self._entries.current) is None:
            return _below([], width)
        item = entry.item
        warning = Line(wording.clipped(item.risk.text, 3 * width - 30), "warning").wrap(width) if item.risk else []
        return _below([Line(f"{item.group}: ", "muted").add(item_title(item)).fit(width), *warning], width)

    def on_rows_moved(self) -> None:
        self._warning.redraw()

    def on_rows_opened(self) -> None:
        self.close(self._entries.current)
