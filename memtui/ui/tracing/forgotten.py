"""The facts and files that are gone from memory."""

from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.service.search import Removal, forgotten
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line, short_path
from memtui.ui.keys import answer_bindings
from memtui.ui.session import Session
from memtui.ui.tracing.dialog import IndexDialog, nearest, whereabouts
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.rows import Rows
from memtui.wording import short_place

_LIMIT = 2000
_NOTHING = "The agent has forgotten nothing.\nA fact that leaves the memory shows here, and can be brought back."


class ForgottenDialog(IndexDialog[tuple[str, Removal]]):
    """Closes with the id of the key that was pressed, and the row."""

    BINDINGS = answer_bindings("restore")
    HINTS = (("open", "its life"), ("restore", "bring it back"), ("back", "close"))

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Forgotten")
        self._rows: Rows[Removal] = Rows(_row, lambda gone: (gone.event.commit, gone.event.address))
        self._why = Label(self._draw_why, id="why")

    def body(self) -> ComposeResult:
        yield from (self._rows, self._why)

    def look_up(self) -> None:
        self.session.app.jobs.run(self, partial(forgotten, self.feed.index, _LIMIT), self._show)

    def _show(self, rows: list[Removal]) -> None:
        self._rows.empty_text = "Nothing found so far." if self.feed.caveat else _NOTHING
        self._rows.show(rows)
        facts = sum(gone.life is not None for gone in rows)
        files = wording.count(len(rows) - facts, "file")
        counted = f"{'the newest ' * (facts >= _LIMIT)}{wording.count(facts, 'fact')}, {files}"
        self.retitle(subtitle=" · ".join(filter(None, (counted, self.feed.caveat))))
        self._why.redraw(layout=True)

    def _draw_why(self, width: int) -> list[Line]:
        if (gone := self._rows.current) is None:
            return []
        removal = gone.event
        who = Line(short_path(gone.path, width // 2), "accent")
        who.add(f"  removed {wording.ago(removal.time)} by {removal.author}", "muted")
        same = [whereabouts(path, place) for path, place, _ in gone.life.elsewhere] if gone.life else []
        return [
            Line("─" * width, "rule"),
            who.fit(width),
            Line(f"under: {short_place(removal.place)}" * bool(removal.place), "muted").fit(width),
            Line(f"why: {without_type(removal.reason) or 'no reason given'}", "italic").fit(width),
            *([Line(f"the same words are in {wording.some(same)}", "warning").fit(width)] if same else []),
        ]

    def on_rows_moved(self) -> None:
        self._why.redraw()

    def on_rows_opened(self) -> None:
        self.action_answer("open")

    def action_answer(self, key_id: str) -> None:
        if gone := self._rows.current:
            self.close((key_id, gone))


def _row(gone: Removal, width: int) -> Line:
    removal = gone.event
    line = Line(f"{wording.age(removal.time):>6}  ", "muted").add(f"{removal.tag:12}", f"tag-{removal.tag}")
    if gone.life:
        line.add("(now elsewhere) " * bool(gone.life.elsewhere), "muted")
        return (line + nearest(gone.life.place, width - line.width)).add(gone.life.text[:width]).fit(width)
    line.add("the file ", "muted")
    return line.add(short_path(gone.path, width - line.width), "bold").fit(width)
