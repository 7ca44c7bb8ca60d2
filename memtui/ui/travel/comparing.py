"""Two points of the memory in the diff widget."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from textual.app import ComposeResult

from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, compare_commits
from memtui.history.points import moment
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line
from memtui.ui.keys import bindings
from memtui.ui.session import Session
from memtui.ui.widgets.diff import MAX_DIFF_BYTES, DiffContent, DiffKeys, DiffPage


class Differences(DiffKeys, Dialog[bool]):
    DEFAULT_CLASSES = "-snug"
    BINDINGS = bindings(*DiffKeys.DIFF_KEYS)
    HINTS = (
        ("next_change", "next change"),
        ("split", "view"),
        ("unfold", "unfold"),
        ("back", "close"),
    )

    def __init__(
        self, title: str, compare: Callable[[], Comparison], heading: Callable[[int, bool], Iterator[Line]]
    ) -> None:
        super().__init__(title)
        self.diff = DiffPage()
        self.diff.show_diff(DiffContent(self, cache(compare), heading))

    def body(self) -> ComposeResult:
        yield self.diff


def point_line(commit: Commit, label: str = "") -> Line:
    return (
        Line(label and f"{label}  ", "bold")
        .add(f"{moment(commit)}  {commit.short_id}  ", "muted")
        .add(without_type(commit.subject))
    )


async def show_differences(session: Session, old: Commit, new: Commit, names: tuple[str, str] = ("", "")) -> None:
    def heading(width: int, _: bool) -> Iterator[Line]:
        for lead, commit, name in zip(("From  ", "To    "), (old, new), names, strict=True):
            yield (Line(lead, "heading") + point_line(commit, name)).fit(width)

    compare = partial(compare_commits, session.memory, old.id, new.id, MAX_DIFF_BYTES)
    await session.app.ask(Differences("Compare", compare, heading))
