"""A conversation, open at the passage that a fact came from."""

import re
from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.service.transcripts import SPEAKERS, Story, passages
from memtui.ui.dialogs.dialog import Dialog, Sheet
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.tracing.dialog import SnugPage
from memtui.ui.widgets.canvas import Label
from memtui.words import stems

_MOST_CHARACTERS, _NEAR = 200_000, 4
_SPEAKER_INKS = {"person": "tag-human", "agent": "tag-agent", "tool": "bad", "system": "muted"}


class Transcript(Dialog[None]):
    DEFAULT_CLASSES = "-snug"
    HINTS = Sheet.HINTS

    def __init__(self, title: str, subtitle: str, source: Story) -> None:
        super().__init__(title, subtitle=subtitle)
        self._source, self._page = source, SnugPage()
        self._page.show(title, partial(_lines, source))
        self._page.seek(lambda stop: True)

    def body(self) -> ComposeResult:
        yield from (Label(self._draw_verdict, id="verdict"), self._page)

    def _draw_verdict(self, width: int) -> list[Line]:
        source = self._source
        is_from_outside = any(
            source.turns[each.turn].speaker == "tool" for each in (source.origin, source.match) if each
        )
        return [*paragraph(source.summary, width, "bold warning" if is_from_outside else "bold"), Line()]


def _shown_turns(source: Story) -> set[int]:
    """A long day's work takes too long to lay out, so it is cut to the turns around those that matter."""
    if sum(len(turn.text) for turn in source.turns) <= _MOST_CHARACTERS:
        return set(range(len(source.turns)))
    marked = [each.turn for each in (source.origin, source.match) if each] or [0]
    return {number for turn in marked for number in range(turn - _NEAR, turn + _NEAR + 1)}


def _lines(source: Story, width: int) -> Iterator[Line]:
    """The page's stops are where the words came from, and where they were written."""
    words = stems(source.text)
    shown = _shown_turns(source)
    for number, turn in enumerate(source.turns):
        if number not in shown:
            if not number or number - 1 in shown:
                yield from (Line(), *paragraph("⋮ Turns are left out; `memtui transcript` prints all.", width, "muted"))
            continue
        ink = _SPEAKER_INKS[turn.speaker]
        if number:
            yield Line()
        speaker = Line(SPEAKERS[turn.speaker], f"bold {ink}").add(f"  {wording.clipped(turn.detail, 300)}", "muted")
        yield from speaker.wrap(width)
        for row, text in enumerate(passages(turn)):
            line = Line(text)
            if (stop := (number, row)) in (source.match, source.origin):
                line = Line()
                for part in re.split(r"(\w+)", text):
                    line.add(part, "found" * bool(stems(part) & words), stop)
            yield from line.wrap(width, Line("▎ ", ink), Line("▎ ", ink))
