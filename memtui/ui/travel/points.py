"""Shows a point in the history, or the differences between two."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from textual.app import ComposeResult

from memtui import wording
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison
from memtui.memory.memory import Memory
from memtui.service import travel
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line
from memtui.ui.keys import bindings
from memtui.ui.session import Session
from memtui.ui.view import ShowMemory, View
from memtui.ui.widgets.diff import MAX_DIFF_BYTES, DiffContent, DiffKeys, DiffPage

POINTS = "2026-03-01, yesterday, 7d, HEAD~3 or an id"


async def here(view: View) -> Commit:
    """The commit under the cursor, or else the one that is being shown."""
    session = view.session
    if commit := view.spot().commit or session.past:
        return commit
    return await session.app.work(partial(travel.commit_at, session.line, session.head.commit))


def show(view: View, commit: Commit | None, line: Memory | None = None) -> None:
    """The Memory screen at that commit, or at the present."""
    view.session.go(commit, line)
    view.post_message(ShowMemory())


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
        .add(f"{wording.moment(commit.time)}  {commit.short_id}  ", "muted")
        .add(without_type(commit.subject))
    )


async def show_differences(session: Session, old: Commit, new: Commit, names: tuple[str, str] = ("", "")) -> None:
    def heading(width: int, _: bool) -> Iterator[Line]:
        for lead, commit, name in zip(("From  ", "To    "), (old, new), names, strict=True):
            yield (Line(lead, "heading") + point_line(commit, name)).fit(width)

    def compare() -> Comparison:
        return travel.compare(session.memory, old.id, new.id, MAX_DIFF_BYTES)[2]

    await session.app.ask(Differences("Compare", compare, heading))
