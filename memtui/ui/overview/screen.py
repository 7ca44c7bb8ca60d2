"""The Overview's screen: the table, the words on the selected memory, and the keys that lead into one."""

import gc
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.strip import Strip

from memtui import wording
from memtui.errors import MemtuiError
from memtui.masking import MASKER
from memtui.memory.layout import Agent
from memtui.service.opening import Discovery, discover
from memtui.ui.base import app_of
from memtui.ui.draw.line import Line, short_path
from memtui.ui.footer import FooterScreen
from memtui.ui.keys import bindings, display
from memtui.ui.overview import table
from memtui.ui.overview.feed import OverviewFeed, Row
from memtui.ui.selections import Offer, Selection, selection
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from memtui.history.index import Hit
    from memtui.review.items import ItemKey

_LOOK_SECONDS = 1
_SETTLE_SECONDS = 3
"""The cursor waits for the worst memory to be known, unless no row has changed for this long. Enter waits this long."""
_STILL_SECONDS = 1.5
"""How long the rows keep their order after the cursor has moved."""
_TABLE_FRAME = 3
"""The lines that its border and its titles take."""
_VIEWS = ("memory", "history", "review", "health")
_WELCOME = """Welcome to memtui
memtui shows what your agents remember, and lets you review what they change. It found no agent on this machine.
Run `memtui PATH` to open a memory that is kept elsewhere.
{open}\tOpen the demo: five invented agents, one of them misled by a web page
{quit}\tQuit"""
_OFFERS = (
    Offer("open", help="Go to what needs attention in it"),
    Offer("search", "search all", "Search all memories"),
    Offer("show_review", "inbox of all", "List what waits in all memories"),
    Offer("reload", "reload", "Read every memory again"),
    Offer("quit"),
    *(Offer(f"show_{name}", name, f"Open its {name.title()}") for name in _VIEWS if name != "review"),
)
_ALONE = selection("This memory", *_OFFERS)
_OVER_A_MEMORY = selection("This memory", *_OFFERS[:3], Offer("back", "back", "Back to the open memory"), *_OFFERS[3:])
_NO_MEMORY = selection("Welcome", Offer("open", "demo", "Open the demo"), "quit")


class Destination(NamedTuple):
    agent: Agent | None
    """None for the demo."""
    view: str | None = None
    """None for the screen that the person was on, or started with."""
    item: "ItemKey | None" = None
    hit: "Hit | None" = None
    is_gate: bool = False


class MemoryRows(Rows[Row]):
    """It has no cursor until it is known which row is the worst. From then on, only the person moves that."""

    def __init__(self) -> None:
        super().__init__(self._row_line, lambda row: row.agent.path, id="memories")
        self.has_cursor = False
        self.longest_name = 0
        self.moved_at = 0.0

    def _row_line(self, row: Row, width: int) -> Line:
        return table.row_line(row, width, self.longest_name)

    def draw_row(self, row: int) -> Strip:
        if self.has_cursor or row >= len(self.items):
            return super().draw_row(row)
        return self.paint(Line(" ") + self._draw(self.items[row], self.text_width))

    def move_to(self, index: int) -> None:
        self.moved_at = monotonic()
        super().move_to(index)
        self.place_cursor()

    def place_cursor(self) -> None:
        if self.items and not self.has_cursor:
            self.has_cursor = True
            self.refresh()
            self.post_message(self.Moved(self))

    def action_down(self) -> None:
        self.move_to(self.cursor + self.has_cursor)

    def action_open(self) -> None:
        self.post_message(self.Opened(self))


class OverviewScreen(FooterScreen):
    BINDINGS = [
        *bindings("back", "switch_agent", "search", "reload", *(f"show_{name}" for name in _VIEWS)),
        *bindings("light_or_dark", "show_secrets", "palette", "help", "quit", namespace="app."),
    ]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]
    AUTO_FOCUS = "#memories"

    def __init__(self, feed: OverviewFeed, go: Callable[[Destination], Awaitable[None]], can_leave: bool) -> None:
        """It `can_leave` if it lies over an open memory."""
        super().__init__()
        self.feed, self._go, self._can_leave = feed, go, can_leave
        self.rows = MemoryRows()
        self._header = Label(lambda width: [table.header(self.rows.items, bool(self._problems), width)], id="header")
        self._table = Vertical(id="table")
        self._titles = Label(self._draw_titles, id="titles")
        self._notices = Label(self._draw_notices, id="notices")
        self._details = Label(self._draw_details, id="details")
        self._problems: list[str] = []
        self._masks = MASKER.known
        self._is_settled = False
        """Whether the cursor has been placed, or was there from the start."""
        self._changed_at = monotonic()

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notices)
        with self._table:
            yield from (self._titles, self.rows)
        yield from (self._details, self.footer)

    def selection(self) -> Selection:
        return _OVER_A_MEMORY if self._can_leave else _ALONE if self.rows.items or not self.feed.found else _NO_MEMORY

    def on_mount(self) -> None:
        jobs = app_of(self).jobs
        if self.feed.found is None:
            jobs.run(self, discover, self._found)
            jobs.wait_briefly(self)
        self._show()
        self.call_after_refresh(self._start)

    def _found(self, found: Discovery) -> None:
        self.feed.found = found
        self._show()

    def _start(self) -> None:
        gc.freeze()  # what start-up made stays, so no collection need look at it again
        gc.enable()
        self.feed.look(self._show, hurry=self.feed.overview is not None)
        self.set_interval(_LOOK_SECONDS, self._look)
        self.set_interval(60, self._redraw)  # the rows show ages

    def _look(self) -> None:
        """While a memory is open, it has the machine to itself."""
        if self.is_current:
            self.feed.look(self._show)
            self._show()

    def on_unmount(self) -> None:
        self.feed.pause()

    def _show(self) -> None:
        feed, rows, wanted = self.feed, self.rows, self.feed.rows
        if monotonic() < rows.moved_at + _STILL_SECONDS:
            places = {row.agent.path: place for place, row in enumerate(rows.items)}
            wanted.sort(key=lambda row: places.get(row.agent.path, len(places)))
        if self._masks != MASKER.known:
            self._masks = MASKER.known
            app_of(self).mask_again()
        if feed.problems != self._problems:
            self._problems = feed.problems
            self._notices.redraw(layout=True)
            self._header.redraw()
        if wanted != rows.items:
            self._fill(wanted)
        is_known = all(row.summary and (row.summary.problem or row.summary.waiting is not None) for row in wanted)
        is_stalled = feed.overview is not None and monotonic() > self._changed_at + _SETTLE_SECONDS
        if wanted and not self._is_settled and (is_known or is_stalled or rows.has_cursor):
            self._is_settled = True
            rows.place_cursor()

    def _fill(self, wanted: list[Row]) -> None:
        rows, app, self._changed_at = self.rows, app_of(self), monotonic()
        selected = rows.current.agent.path if rows.has_cursor and rows.current else self.feed.selected
        # If its memory has left the list, the cursor goes too, since its neighbour is not what the person chose.
        rows.has_cursor = any(row.agent.path == selected for row in wanted)
        rows.longest_name = max((Line(row.agent.name).width for row in wanted), default=0)
        keys = {name: display(app.key_of(name)) for name in ("open", "quit")}
        rows.empty_text = _WELCOME.format(**keys) if self.feed.found or self.feed.overview else "Looking…"
        top = rows.top
        rows.show(wanted, selected if rows.has_cursor else wanted[0].agent.path if wanted else None)
        if rows.has_cursor and rows.cursor < top + rows.size.height:
            rows.scroll_to_row(min(top, rows.cursor))  # so that a row which comes in at the top is seen
        self.set_class(not wanted, "-empty")
        self._table.styles.height = len(wanted) + _TABLE_FRAME if wanted else None
        self._redraw()

    def _redraw(self) -> None:
        for label in (self._header, self._titles):
            label.redraw()
        self.rows.refresh()
        self.on_rows_moved()

    @property
    def _current(self) -> Row | None:
        return self.rows.current if self.rows.has_cursor else None

    def on_rows_moved(self) -> None:
        row = self._current
        self.feed.selected = row.agent.path if row else None
        room = max(self.app.size.width - 12, 20)
        self._details.label(row.agent.name if row else "", short_path(_whereabouts(row.agent), room) if row else "")
        self._details.redraw()

    def _draw_titles(self, width: int) -> list[Line]:
        return [Line(" ") + table.titles(width - 2, self.rows.longest_name)]

    def _draw_notices(self, width: int) -> list[Line]:
        texts = (Line(wording.sentence(each), "warning") for each in self._problems)
        return [line for text in texts for line in text.wrap(width, Line(" ! ", "bold warning"))][:4]

    def _draw_details(self, width: int) -> list[Line]:
        if row := self._current:
            return table.details(row, width, self._details.size.height)
        key = display(app_of(self).key_of("open"))
        text = f"Reading every memory. {key} opens the one that needs you most."
        text = "No memory is selected." if self._is_settled else text
        return Line(text, "muted").wrap(width, Line(" "))

    def on_rows_opened(self) -> None:
        self._begin(None)

    def _begin(self, view: str | None) -> None:
        app_of(self).begin(partial(self._open, view))

    async def _open(self, view: str | None) -> None:
        app = app_of(self)
        if not self.rows.items:
            if self.feed.found or self.feed.overview:
                await self._go(Destination(None, view))
            return
        if not self._current:
            was_lost = self._is_settled
            if not was_lost:
                app.tell("Looking for the memory that needs you most…")
                await app.until(lambda: self._is_settled, _SETTLE_SECONDS)
                app.clear_notifications()
            self.rows.place_cursor()
            if was_lost:
                return
        agent = self.rows.items[self.rows.cursor].agent

        def is_read() -> bool:
            summary = self._current and self._current.summary
            return bool(summary and (summary.problem or (summary.waiting is not None and not summary.is_outdated)))

        await app.until(lambda: bool(view) or is_read(), 1)
        if not ((row := self._current) and row.agent.path == agent.path):
            return
        if row.summary and row.summary.problem and not view:
            key = display(app.key_of("show_memory"))
            raise MemtuiError(f"{agent.name} cannot be read: {row.summary.problem}. {key} tries to open it even so")
        if view or not (row.summary and (concerns := row.summary.concerns)):
            await self._go(Destination(agent, view or (None if is_read() else "review")))
        else:
            worst = concerns[0]
            await self._go(Destination(agent, worst.view, worst.item.key if worst.item else None, None, worst.is_gate))

    def action_show_memory(self) -> None:
        self._begin("memory")

    def action_show_history(self) -> None:
        self._begin("history")

    def action_show_health(self) -> None:
        self._begin("health")

    def action_search(self) -> None:
        app_of(self).begin(self._search)

    async def _search(self) -> None:
        from memtui.ui.overview.dialogs import SearchAll

        if found := await app_of(self).ask(SearchAll([row.agent for row in self.rows.items])):
            await self._go(Destination(found.agent, "memory", hit=found.hit))

    def action_show_review(self) -> None:
        app_of(self).begin(self._inbox)

    async def _inbox(self) -> None:
        from memtui.ui.overview.dialogs import InboxOfAll

        if entry := await app_of(self).ask(InboxOfAll(self.feed)):
            await self._go(Destination(entry.agent, "review", entry.item.key))

    def action_reload(self) -> None:
        app_of(self).tell("Reading every memory again, and testing each gate.", replace=True)
        self.feed.look(self._show, afresh=True)

    def action_back(self) -> None:
        if self._can_leave and self.is_active:
            self.app.pop_screen()

    def action_switch_agent(self) -> None:
        self.action_back()


def _whereabouts(agent: Agent) -> str:
    """What tells it from another of the same name, and `-C` takes."""
    return str("~" / agent.path.relative_to(Path.home())) if agent.path.is_relative_to(Path.home()) else agent.id
