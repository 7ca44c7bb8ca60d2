"""Find and replace, with every match in view and each one pickable."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError
from memtui.service.replace import Match, Occurrences, Search, find_matches, near_misses
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line, checkbox, ending, short_path
from memtui.ui.keys import bindings, display, press
from memtui.ui.session import Session
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.field import Field, labelled
from memtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from memtui.history.index import Hit

Skipped = frozenset[tuple[object, ...]]
_SWITCHES = {"is_pattern": "pattern", "ignore_case": "any case", "whole_words": "whole words"}


def _counted(words: Counter[str]) -> list[str]:
    return [f"“{word}” ×{count:,}" for word, count in words.most_common()]


class ReplaceDialog(Dialog[tuple[Search, Skipped]]):
    BINDINGS = bindings("pick", *_SWITCHES)
    HINTS = (("enter", "preview"), ("tab", "next field"), ("pick", "pick a match"), ("escape", "cancel"))

    def __init__(self, session: Session, search: Search, hits: "Sequence[Hit]") -> None:
        """`hits` are what the search found, if this comes from one."""
        super().__init__("Replace across the memory")
        self._find_matches = partial(find_matches, session.memory, session.head)
        self._snapshot, self._hits, self._first = session.head, hits, search
        self._key_of, self._inventory = session.app.key_of, session.inventory
        self._search = search
        self._notes: list[Line] = []
        self._skipped: Skipped = frozenset()
        self._old, self._new = Field(search.old), Field()
        self._switches = Label(self._draw_switches)
        self._matches: Rows[Match] = Rows(self._draw_match, lambda match: match.key)

    def body(self) -> ComposeResult:
        yield from (labelled("Find", self._old), labelled("Replace by", self._new), self._switches, self._matches)

    def on_mount(self) -> None:
        self.set_focus(self._new if self._search.old else self._old)
        self._find(self._search)

    def on_input_changed(self) -> None:
        self._find(replace(self._search, old=self._old.text, new=self._new.text))

    def _find(self, search: Search) -> None:
        self._search = search
        self._switches.redraw()
        if search.old:
            app_of(self).jobs.run(self, partial(self._look, search), lambda both: self._show(*both), self._failed)
        else:
            app_of(self).jobs.cancel(self)
            self._show(Occurrences([], {}), [], "Type what to find.\nEvery match shows here before anything changes.")

    def _look(self, search: Search) -> tuple[Occurrences, list[Line]]:
        """The matches, and notes on what stays as it is."""
        found, key_of = self._find_matches(search), self._key_of
        misses = near_misses(self._snapshot, search, self._hits if search.old == self._first.old else ())
        files = self._inventory.files if self._inventory else {}
        locked = {each.path for each in found.matches if each.path in files and files[each.path].read_only}
        found = found._replace(
            matches=[each for each in found.matches if each.path not in locked],
            left_out={**found.left_out, **dict.fromkeys(sorted(locked), "read-only")},
        )
        notes = (
            ("Left out: ", [f"{path} (read-only)" if path in locked else path for path in found.left_out], ""),
            ("Stays, in another case: ", _counted(misses.other_case), key_of("ignore_case")),
            ("Stays, in a longer word: ", _counted(misses.longer_words), key_of("whole_words")),
            ("Stays, though the search found it: ", _counted(Counter(misses.other_words)), ""),
            (f"Stays, as a file's name{' and in links' * search.spares_links}: ", misses.file_names, ""),
        )
        return found, [
            Line(f"{display(key) if key else '':>10}  ", "key").add(label + wording.some(names), "warning")
            for label, names, key in notes
            if names
        ]

    def _failed(self, error: MemtuiError) -> None:
        self._show(Occurrences([], {}), [], str(error))

    def _show(
        self, found: Occurrences, notes: list[Line], when_empty: str = "Nothing matches.\nTry fewer words, or any case."
    ) -> None:
        self._notes = notes
        self._switches.redraw(layout=True)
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
        return [line, *(note.fit(width) for note in self._notes), Line()]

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
