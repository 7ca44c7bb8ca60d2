"""Find and replace, with every match in view and each one pickable."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.service.replace import Found, Match, Search, find_matches
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line, checkbox, ending, short_path
from memtui.ui.keys import bindings, display, press
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.field import Field, labelled
from memtui.ui.widgets.rows import Rows

Skipped = frozenset[tuple[object, ...]]
_SWITCHES = {"is_pattern": "pattern", "ignore_case": "any case", "whole_words": "whole words"}


class ReplaceDialog(Dialog[tuple[Search, Skipped]]):
    BINDINGS = bindings("pick", *_SWITCHES)
    HINTS = (("enter", "preview"), ("tab", "next field"), ("pick", "pick a match"), ("escape", "cancel"))

    def __init__(self, memory: Memory, snapshot: Snapshot) -> None:
        super().__init__("Replace across the memory")
        self._find_matches = partial(find_matches, memory, snapshot)
        self._left_out: list[str] = []
        self._search = Search("", "")
        self._skipped: Skipped = frozenset()
        self._old, self._new = Field(), Field()
        self._switches = Label(self._draw_switches)
        self._matches: Rows[Match] = Rows(self._draw_match, lambda match: match.key)

    def body(self) -> ComposeResult:
        yield from (labelled("Find", self._old), labelled("Replace by", self._new), self._switches, self._matches)

    def on_mount(self) -> None:
        self._find(self._search)

    def on_input_changed(self) -> None:
        self._find(replace(self._search, old=self._old.text, new=self._new.text))

    def _find(self, search: Search) -> None:
        self._search = search
        self._switches.redraw()
        if search.old:
            app_of(self).jobs.run(self, partial(self._find_matches, search), self._show, self._failed)
        else:
            app_of(self).jobs.cancel(self)
            self._show(Found([], {}), "Type what to find.\nEvery match shows here before anything changes.")

    def _failed(self, error: MemtuiError) -> None:
        self._show(Found([], {}), str(error))

    def _show(self, found: Found, when_empty: str = "Nothing matches.\nTry fewer words, or any case.") -> None:
        self._left_out = list(found.left_out)
        self._switches.redraw()
        self._matches.empty_text = "Nothing matches in the other files." if found.left_out else when_empty
        self._matches.show(found.matches)
        self._count()

    def _count(self) -> None:
        matches = self._matches.items
        picked = [match for match in matches if match.key not in self._skipped]
        files = wording.count(len({match.path for match in picked}), "file")
        self.retitle(subtitle=f"{len(picked):,} of {len(matches):,} picked, in {files}" if matches else "")

    def _draw_switches(self, width: int) -> list[Line]:
        line = Line(" " * 12)
        for name, text in _SWITCHES.items():
            line += checkbox(getattr(self._search, name), link=name)
            line.add(f"{text} ", link=name).add(f"{display(app_of(self).key_of(name))}   ", "key", link=name)
        left_out = f"Left out: {wording.some(self._left_out)}" if self._left_out else ""
        return [line, Line(" " * 12).add(left_out, "warning").fit(width)]

    def _draw_match(self, match: Match, width: int) -> Line:
        picked, column = match.key not in self._skipped, width // 3
        place = f"{match.path}:{match.line}"
        line = checkbox(picked) + Line(short_path(place, column - 2), "muted").fit(column)
        lead, old, trail = match.shown
        lead = ending(lead, width // 6)
        line.add(" " * (width // 6 - Line(lead).width) + lead).add(old, "old-word strike" if picked else "bold")
        line.add("→" * bool(picked and match.new), "muted").add(match.new * picked, "new-word")
        return line.add(trail).fit(width)

    def on_input_submitted(self, event: Field.Submitted) -> None:
        if event.input is self._old:
            self._new.focus()
        else:
            self.on_rows_opened()

    def on_rows_opened(self) -> None:
        if self._search.old:
            self.close((self._search, self._skipped))

    def on_field_nudged(self) -> None:
        self._matches.focus()

    async def on_painter_clicked(self, event: Painter.Clicked) -> None:
        await press(self, str(event.link))

    def action_pick(self) -> None:
        if match := self._matches.current:
            self._skipped ^= {match.key}
            self._matches.refresh()
            self._matches.action_down()
            self._count()

    def action_is_pattern(self) -> None:
        self._find(replace(self._search, is_pattern=not self._search.is_pattern))

    def action_ignore_case(self) -> None:
        self._find(replace(self._search, ignore_case=not self._search.ignore_case))

    def action_whole_words(self) -> None:
        self._find(replace(self._search, whole_words=not self._search.whole_words))
