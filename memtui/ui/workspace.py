"""One open memory: the header, the footer, and the numbered screens between them."""

import gc
from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget

from memtui.ui import handlers
from memtui.ui.draw.header import header_lines
from memtui.ui.draw.line import Line
from memtui.ui.footer import FooterScreen
from memtui.ui.keys import bindings, display
from memtui.ui.selections import Selection
from memtui.ui.session import Reopen, Session
from memtui.ui.view import ShowFact, ShowHistory, ShowItem, View
from memtui.ui.widgets.canvas import Label, Pane

VIEWS = ("memory", "history", "review", "health")
_HEAD_START_SECONDS = 0.6
"""How long the screen in front has the interpreter to itself."""


class Workspace(FooterScreen):
    BINDINGS = [
        *bindings(*(f"show_{name}" for name in VIEWS), "next_pane", "previous_pane", "zoom", "reload"),
        *bindings("switch_agent", "light_or_dark", "show_secrets", "palette", "help", "quit", namespace="app."),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]
    AUTO_FOCUS = ""

    def __init__(self, session: Session, view: str) -> None:
        super().__init__()
        self.session, self.view_name = session, view
        self.views = {view: self._make(view)}
        self.header = Label(self._draw_header, id="header")

    @property
    def view(self) -> View:
        return self.views[self.view_name]

    def _make(self, name: str) -> View:
        """Each screen's code is imported when it is first shown."""
        match name:
            case "memory":
                from memtui.ui.memory.view import MemoryView

                return MemoryView(self.session)
            case "history":
                from memtui.ui.history.view import HistoryView

                return HistoryView(self.session)
            case "review":
                from memtui.ui.review.view import ReviewView

                return ReviewView(self.session)
            case _:
                from memtui.ui.health.view import HealthView

                return HealthView(self.session)

    def compose(self) -> ComposeResult:
        yield from (self.header, self.view, self.footer)

    def on_mount(self) -> None:
        self.set_focus(self.view.main_list)
        self.view.before_first_frame()
        self.session.listeners.append(self._session_changed)
        self.set_interval(60, self.header.redraw)  # it shows the age of the last fetch
        self.call_after_refresh(self._start, self.view)

    def _start(self, first: View) -> None:
        """A key that was typed ahead may have put another view in front of the first by now."""
        gc.freeze()  # what start-up made stays, so no collection need look at it again
        gc.enable()
        self.session.app.read_all_sheets()
        first.after_first_frame()
        self.session.app.jobs.when_idle(self._start_background, _HEAD_START_SECONDS)

    def _start_background(self) -> None:
        self.session.start()
        self.set_timer(1, self._import_handlers)

    def _import_handlers(self) -> None:
        """Ahead of the first key that needs them."""
        self.session.app.jobs.run((self, "imports"), partial(handlers.for_changes, self.view_name), lambda _: None)

    async def switch_to(self, session: Session, view: str) -> None:
        self.session.close()
        await self.remove_children(View)
        self.session, self.view_name = session, view
        self.views = {self.view_name: self._make(self.view_name)}
        await self.mount(self.view, before=self.footer)
        self.set_focus(self.view.main_list)
        self.session.listeners.append(self._session_changed)
        self._start(self.view)
        self._session_changed()

    def on_unmount(self) -> None:
        self.session.close()

    def _session_changed(self, source: object = None) -> None:
        if not self.view.main_list.is_attached:
            return  # a job may report while the view is being mounted, or while the app ends
        self.header.redraw(layout=len(self._draw_header(self.size.width)) != self.header.size.height)
        if source in (None, self.session):
            self.view.session_changed()
        else:
            self.view.feed_changed(source)

    async def show(self, name: str) -> View:
        if name in ("review", "health") and (self.session.is_past or self.session.line.branch):
            self.session.go(None, self.session.memory)
            self.session.app.tell(
                f"Back at the present, on the agent's own branch: that is what {name.title()} is about."
            )
        if name != self.view_name:
            self.view.display = False
            self.view_name = name
            if name not in self.views:
                self.views[name] = self._make(name)
                await self.mount(self.view, before=self.footer)
                self.view.after_first_frame()
            self.view.display = True
            self.set_focus(self.view.main_list)
            self._session_changed()
        return self.view

    async def on_show_memory(self) -> None:
        await self.show("memory")

    async def on_show_history(self, event: ShowHistory) -> None:
        from memtui.ui.history.view import HistoryView

        view = await self.show("history")
        assert isinstance(view, HistoryView)
        await view.go_to(event.commit, event.path)

    async def on_show_item(self, event: ShowItem) -> None:
        from memtui.ui.review.view import ReviewView

        view = await self.show("review")
        assert isinstance(view, ReviewView)
        await view.go_to_item(event.key)

    async def on_reopen(self, event: Reopen) -> None:
        await self.switch_to(Session(self.session.app, event.memory, self.session.config), self.view_name)

    async def on_show_fact(self, event: ShowFact) -> None:
        from memtui.ui.memory.view import MemoryView

        view = await self.show("memory")
        assert isinstance(view, MemoryView)
        await view.go_to_fact(event.path, event.text, event.place)

    def _draw_header(self, width: int) -> list[Line]:
        keys = {name: display(self.session.app.key_of(f"show_{name}")) for name in VIEWS}
        return header_lines(self.session, keys, self.view_name, width)

    def selection(self) -> Selection:
        return self.view.selection()

    def why_not(self, key_id: str) -> str | None:
        return self.view.why_not(key_id)

    def _begin(self, table: handlers.Handlers[View], key_id: str) -> None:
        if refusal := self.why_not(key_id):
            self.view.tell(refusal)
        else:
            self.session.app.begin(partial(table[key_id], self.view))

    def action_change(self, key_id: str) -> None:
        self._begin(handlers.for_changes(self.view_name), key_id)

    def action_trace(self, key_id: str) -> None:
        self._begin(handlers.for_tracing(), key_id)

    def action_travel(self, key_id: str) -> None:
        self._begin(handlers.for_travel(), key_id)

    async def action_show_memory(self) -> None:
        await self.show("memory")

    async def action_show_history(self) -> None:
        await self.show("history")

    async def action_show_review(self) -> None:
        await self.show("review")

    async def action_show_health(self) -> None:
        await self.show("health")

    def action_next_pane(self) -> None:
        self._focus_pane(1)

    def action_previous_pane(self) -> None:
        self._focus_pane(-1)

    def _focus_pane(self, direction: int) -> None:
        panes: list[Widget] = [pane for pane in self.view.query(Pane) if pane.display or pane.has_class("-aside")]
        index = panes.index(self.focused) + direction if self.focused in panes else 0
        self.set_focus(panes[index % len(panes)])

    def action_zoom(self) -> None:
        self.view.toggle_zoom()

    def action_reload(self) -> None:
        self.session.refresh()
