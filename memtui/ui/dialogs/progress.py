"""Shows long work that can be given up."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.widgets.canvas import Label

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class ProgressDialog(Dialog[bool]):
    """Closes with True when the work is done. A failure stays on screen, because it says what to do next."""

    def __init__(self, title: str, work: Callable[[Callable[[str], None]], object]) -> None:
        super().__init__(title)
        self._work = work
        self._text, self._failed = "Starting…", False
        self._ticks = 0
        self._label = Label(self._draw)

    def body(self) -> ComposeResult:
        yield self._label

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return (("back", "close" if self._failed else "give up"),)

    def on_mount(self) -> None:
        jobs = app_of(self).jobs
        self._timer = self.set_interval(0.1, self._tick)
        jobs.run(self, partial(self._work, jobs.from_any_thread(self._report)), lambda _: self.close(True), self._fail)

    def _draw(self, width: int) -> list[Line]:
        if self._failed:
            return paragraph(self._text, width, "bad")
        waited = Line(f" {self._ticks // 10} s" * (self._ticks >= 20), "muted")
        return [Line(f"{_SPINNER[self._ticks % len(_SPINNER)]} ", "accent").add(self._text).against(waited, width)]

    def _tick(self) -> None:
        self._ticks += 1
        self._label.redraw()

    def _report(self, text: str) -> None:
        if not self._failed:
            self._text = text
            self._label.redraw()

    def _fail(self, error: MemtuiError) -> None:
        self._text, self._failed = wording.sentence(str(error)), True
        self._timer.stop()
        self.retitle(f"{self._labels[0]}: failed")
        self._label.redraw(layout=True)
        self.hints.redraw()
