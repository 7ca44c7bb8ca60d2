"""What the tracing dialogs share. Their content comes from the index, and grows with it."""

from typing import TypeVar

from memtui.memory.facts import Place
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line
from memtui.ui.session import Session
from memtui.ui.widgets.page import Page
from memtui.wording import short_place


def whereabouts(path: str, place: Place) -> str:
    return f"{path} › {short_place(place)}" if place else path


def nearest(place: Place, width: int) -> Line:
    """What a fact stands directly under, to go before it in a row of this width."""
    if not place:
        return Line()
    line = Line(short_place(place[-1:]), "muted")
    return line.fit(min(line.width, width // 3)).add(" › ", "muted")


_EMPTY_HEIGHT = 3  # the `min-height` in styles/tracing.tcss


class SnugPage(Page):
    _was_empty = True

    def on_resize(self) -> None:
        """Scroll to the cursor again once the page has its height, so that the lines above it show."""
        if self._was_empty and self.top and (sought := self.current):
            self.scroll_to_row(0)
            self.seek(lambda stop: stop is sought)
        self._was_empty = self.size.height <= _EMPTY_HEIGHT


_T = TypeVar("_T")


class IndexDialog(Dialog[_T]):
    def __init__(self, session: Session, title: str) -> None:
        super().__init__(title)
        self.session, self.feed = session, session.tracing

    def on_mount(self) -> None:
        self.session.listeners.append(self._changed)
        self.feed.refresh()
        self.look_up()

    def on_unmount(self) -> None:
        if self._changed in self.session.listeners:
            self.session.listeners.remove(self._changed)

    def _changed(self, source: object) -> None:
        if source is self.feed and not (self.session.app.jobs.busy(self) and self.feed.share is not None):
            self.look_up()

    def look_up(self) -> None:
        """Ask the index, in this dialog's lane."""
