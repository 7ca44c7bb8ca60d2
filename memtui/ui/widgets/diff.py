"""The one diff widget."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from memtui import wording
from memtui.service.history import toggle_picks
from memtui.ui.base import app_of
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.widgets.page import Page

if TYPE_CHECKING:
    from memtui.history.comparison import Comparison, PickKey

MAX_DIFF_BYTES = 500_000
_SPLIT_FROM = 90


@dataclass(frozen=True)
class DiffContent:
    """The functions run on another thread, again for each layout, so `compare` should remember its result."""

    subject: Hashable
    compare: Callable[[], "Comparison"]
    heading: Callable[[int, bool], Iterable[Line]] = lambda width, folded: ()
    ending: Callable[[int], Iterable[Line]] = lambda width: ()
    picked: "frozenset[PickKey] | None" = None
    reverts: bool = False
    """Whether the picks will be reverted. What each pick needs is then worked out on the reversed change."""


class DiffPage(Page):
    """It imports the comparison code only when it draws, which keeps that out of the first frame."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._split: bool | None = None
        self._folded = True
        self._content: DiffContent | None = None
        self.picked: frozenset[PickKey] | None = None
        """The picked changes. While this is None, no check boxes are drawn."""

    def show_diff(self, content: DiffContent | None) -> None:
        if not (content and self._content and content.subject == self._content.subject):
            self.picked = content.picked if content else None
        self._content = content
        if content:
            self.show(content.subject, partial(_lines, content, self._split, self._folded, self.picked))
        else:
            self.show(None, lambda _: [])

    def toggle_split(self) -> None:
        self._split = not (self.text_width >= _SPLIT_FROM if self._split is None else self._split)
        self.show_diff(self._content)

    def toggle_folding(self) -> None:
        self._folded = not self._folded
        self.show_diff(self._content)

    @property
    def subject(self) -> Hashable:
        return self._content.subject if self._content else None

    def show_text(self, text: str) -> None:
        self._content = None
        self.show(text, partial(paragraph, text, ink="bad"))

    def focus_facts(self) -> None:
        self.screen.set_focus(self)
        if not _is_fact(self.current):
            self.jump(1, _is_fact)

    def pick(self) -> None:
        """Pick or drop the fact under the cursor; on a file's name, all of the file."""
        from memtui.history.comparison import FileChange, Step

        stop = self.current
        if not self.has_focus:
            self.focus_facts()
            return
        if self._content is None:
            return
        if isinstance(stop, FileChange):
            keys = frozenset(stop.pick_keys)
        elif isinstance(stop, Step) and stop.change and _is_fact(stop):
            keys = frozenset([stop.change.key])
        else:
            app_of(self).tell("This line goes with the facts under it. Pick those, or the file's name.")
            return
        comparison = self._content.compare().reversed() if self._content.reverts else self._content.compare()
        self.picked, notice = toggle_picks(comparison, self.picked or frozenset(), keys)
        if notice:
            app_of(self).tell(notice, replace=True)
        if not self.picked and self._content.picked is None:
            self.picked = None
        self.show_diff(self._content)

    def pick_none(self) -> None:
        self.picked = None
        self.show_diff(self._content)

    def to_change(self, direction: int) -> None:
        from memtui.history.comparison import Step

        if not self.jump(direction, lambda stop: isinstance(stop, Step)):
            app_of(self).tell(f"There is no {'later' if direction > 0 else 'earlier'} change here.")


class DiffKeys:
    """For the screen or dialog around a diff, so that its keys work wherever the focus is."""

    DIFF_KEYS = ("next_change", "previous_change", "split", "unfold")
    diff: DiffPage

    def action_next_change(self) -> None:
        self.diff.to_change(1)

    def action_previous_change(self) -> None:
        self.diff.to_change(-1)

    def action_split(self) -> None:
        self.diff.toggle_split()

    def action_unfold(self) -> None:
        self.diff.toggle_folding()


def _is_fact(stop: object) -> bool:
    from memtui.history.comparison import Step

    return isinstance(stop, Step) and stop.change is not None and stop.change.is_shown


def _lines(
    content: DiffContent, split: bool | None, folded: bool, picked: "frozenset[PickKey] | None", width: int
) -> Iterator[Line]:
    from memtui.ui.draw.diff import DiffStyle, diff_lines, summary_line

    if rows := list(content.heading(width, folded)):
        yield from (*rows, Line())
    comparison = content.compare()
    files = f" in {wording.count(len(comparison.files), 'file')}" if comparison.files else ""
    omitted = f", and {comparison.omitted:,} more files that `memtui show` prints" if comparison.omitted else ""
    yield from summary_line(comparison).add(files, "muted").add(omitted, "warning").wrap(width)
    yield from diff_lines(
        comparison, width, DiffStyle(width >= _SPLIT_FROM if split is None else split, folded, picked)
    )
    yield from content.ending(width)
