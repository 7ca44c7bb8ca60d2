"""A long text, laid out off the UI thread, with a cursor that rests on its facts or changes."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.strip import Strip

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.memory.facts import Fact
from memtui.ui.base import app_of
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.widgets.canvas import Pane, run_at

Draw = Callable[[int], Iterable[Line]]
_FIRST_ROWS = 120


@dataclass
class _Stop:
    value: object
    first: int
    last: int


class Page(Pane):
    class Opened(Message):
        pass

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self._stops: list[_Stop] = []
        self._cursor = 0
        self._draw: Draw | None = None
        self._subject: Hashable = None
        self._shown: Hashable = None
        self._width = self._height = 0
        self._sought: tuple[Hashable, Callable[[object], bool]] | None = None

    @property
    def current(self) -> object:
        return self._stops[self._cursor].value if self._stops else None

    @property
    def current_links(self) -> list[object]:
        if not self._stops:
            return []
        stop = self._stops[self._cursor]
        runs = (run for line in self.lines[stop.first : stop.last + 1] for run in line.runs)
        return list(dict.fromkeys(run.link for run in runs if run.link and run.stop is stop.value))

    def show(self, subject: Hashable, draw: Draw) -> None:
        """`draw` runs on another thread. The cursor and scroll position are kept while `subject` stays the same."""
        self._subject, self._draw = subject, draw
        self._lay_out()

    def say(self, text: str) -> None:
        """Show a one-line placeholder at once, until there is real content."""
        app_of(self).jobs.cancel(self)
        self._subject = self._draw = None
        self._receive(([Line(text, "muted")], []))

    def seek(self, wanted: Callable[[object], bool], subject: Hashable = None) -> None:
        """Put the cursor on the first wanted stop of this subject, or of the current one, once it is laid out."""
        self._sought = subject or self._subject, wanted
        self._go_to_sought()

    def _go_to_sought(self) -> None:
        if self._sought and self._sought[0] == self._shown:
            index = next((index for index, stop in enumerate(self._stops) if self._sought[1](stop.value)), None)
            if index is not None:
                self._sought, self._cursor = None, index
                self.reveal(self._stops[index].first, self._stops[index].last, margin=self.size.height // 3)
                self.refresh()

    def on_resize(self) -> None:
        self._keep_cursor_in_view(self._height)
        self._height = self.size.height
        if self._width != self.text_width:
            self._lay_out()

    def _keep_cursor_in_view(self, old_height: int) -> None:
        if self._stops and self._cursor and (row := self._stops[self._cursor].first) < self.top + old_height:
            self.scroll_to_row(max(self.top, row + 2 - self.size.height))

    def mask_again(self) -> None:
        super().mask_again()
        self._lay_out()

    def on_unmount(self) -> None:
        app_of(self).jobs.cancel(self)

    def _lay_out(self) -> None:
        if self._draw and self.size.width:
            draw, width, is_new = self._draw, self.text_width, self._subject != self._shown
            self._width = width
            app_of(self).jobs.stream(self, lambda: _laid_out(draw, width, in_stages=is_new), self._receive)
        else:
            self._width = 0

    def _receive(self, result: tuple[list[Line], list[_Stop]]) -> None:
        before = self._stops[self._cursor] if self._stops and self._subject == self._shown else None
        top = self.top if self._subject == self._shown else 0
        (self.lines, self._stops), self._shown = result, self._subject
        if before and self._stops:
            name = _name(before.value)
            same = (index for index, stop in enumerate(self._stops) if name and _name(stop.value) == name)
            self._cursor = min(
                same, key=lambda index: abs(index - self._cursor), default=min(self._cursor, len(self._stops) - 1)
            )
            first = self._stops[self._cursor].first
            is_pushed_out = self._cursor and before.first < self.size.height <= first
            top += first - before.first if top or is_pushed_out else 0
        else:
            self._cursor = 0
        self.set_height(len(self.lines))
        self.scroll_to_row(top)
        self._go_to_sought()

    def draw_row(self, row: int) -> Strip:
        line = self.lines[row] if row < len(self.lines) else Line()
        stop = self._stops[self._cursor] if self._stops else None
        if stop and stop.first <= row <= stop.last and (self.has_focus or self._cursor):
            ink = "cursor" if self.has_focus else "resting"
            marked = (run._replace(ink=f"{run.ink} {ink}") if run.stop is stop.value else run for run in line.runs)
            return self.paint(Line("▌" if self.has_focus else "▏", "accent") + Line.of(marked))
        return self.paint(Line(" ") + line)

    def jump(self, direction: int, wanted: Callable[[object], bool] = lambda _: True) -> bool:
        """Go to the next wanted stop in that direction, if there is one."""
        indexes = range(self._cursor + direction, len(self._stops) if direction > 0 else -1, direction)
        index = next((index for index in indexes if wanted(self._stops[index].value)), None)
        if index is not None:
            self._cursor = index
            self.reveal(self._stops[index].first, self._stops[index].last, margin=4)
            self.refresh()
        return index is not None

    def _step(self, direction: int) -> None:
        """Go to the next stop if it is near. Otherwise scroll one row towards it, so that no text is skipped."""
        index = self._cursor + direction
        if (
            0 <= index < len(self._stops)
            and self.top - 2 <= self._stops[index].last
            and self._stops[index].first <= self.top + self.size.height + 1
        ):
            stop = self._stops[index]
            self._cursor = index
            edge = stop.first if direction > 0 else stop.last
            fits = stop.last - stop.first < self.size.height // 2
            self.reveal(*((stop.first, stop.last) if fits else (edge, edge)))
            self.refresh()
        else:
            self.scroll_to_row(self.top + direction)
        self.show_move()

    def _scroll(self, row: int) -> None:
        before = self.top
        self.scroll_to_row(row)
        if self.top == before:
            self._cursor = max(len(self._stops) - 1, 0) if row > before else 0
        else:
            self._cursor = max(
                min(bisect_left(self._stops, self.top, key=lambda stop: stop.first), len(self._stops) - 1), 0
            )
        self.refresh()
        self.show_move()

    def on_click(self, event: events.Click) -> None:
        at = self.clicked_at(event)
        if at is not None and at.y < len(self.lines):
            line = self.lines[at.y]
            run = run_at(line, at.x - 1)
            value = (run and run.stop) or next((each.stop for each in line.runs if each.stop), None)
            self._cursor = next((index for index, stop in enumerate(self._stops) if stop.value is value), self._cursor)
            self.refresh()
            if run and run.link:
                self.post_message(self.Clicked(run.link))

    def action_down(self) -> None:
        self._step(1)

    def action_up(self) -> None:
        self._step(-1)

    def action_page_down(self) -> None:
        self._scroll(self.top + max(self.size.height - 1, 1))

    def action_page_up(self) -> None:
        self._scroll(self.top - max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self._scroll(0)

    def action_last(self) -> None:
        self.scroll_to_row(len(self.lines))
        self._scroll(len(self.lines))

    def action_open(self) -> None:
        self.post_message(self.Opened())


def _name(value: object) -> str | None:
    return value.text if isinstance(value, Fact) else None


def _laid_out(draw: Draw, width: int, in_stages: bool) -> Iterator[tuple[list[Line], list[_Stop]]]:
    lines: list[Line] = []
    stops: dict[int, _Stop] = {}
    stage = _FIRST_ROWS if in_stages else 0
    try:
        for row, line in enumerate(draw(width)):
            cancel.check()
            lines.append(line)
            for run in line.runs:
                if run.stop is not None:
                    stops.setdefault(id(run.stop), _Stop(run.stop, row, row)).last = row
            if len(lines) == stage:
                yield lines.copy(), list(stops.values())
                stage *= 8
    except MemtuiError as error:
        lines += paragraph(str(error), width, "bad")
    yield lines, list(stops.values())
