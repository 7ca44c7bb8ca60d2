"""Asks for a point in the history, goes there, and compares two."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from textual.app import ComposeResult

from memtui.errors import Nothing
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, compare_commits
from memtui.history.points import find_point, moment
from memtui.memory.memory import Memory
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.dialogs.questions import Ask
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
    if session.head.commit is None:
        raise Nothing("nothing is committed yet")
    return await session.app.work(partial(log.commit, session.line.repo, session.head.commit))


def show(view: View, commit: Commit | None, line: Memory | None = None) -> None:
    """The Memory screen at that commit, or at the present."""
    view.session.go(commit, line)
    view.post_message(ShowMemory())


async def ask_for_point(session: Session, title: str, note: str, offered: Commit | None = None) -> Commit | None:
    typed = await session.app.ask(Ask(title, note, offered.short_id if offered else "", POINTS))
    return await session.app.work(partial(find_point, session.line.repo, typed)) if typed else None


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
