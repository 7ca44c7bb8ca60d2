"""What the keys of time travel do: show a point in the history, or the differences between two."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import Nothing
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison
from memtui.memory.memory import Memory
from memtui.service.changes import restore_to
from memtui.service.travel import (
    commit_at,
    compare_points,
    go_to,
    oldest_first,
    other_points,
    state_after,
    state_before,
)
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.dialogs.questions import Ask, Choice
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
    return await session.app.work(partial(commit_at, session.line, session.head.commit))


def show(view: View, commit: Commit | None, line: Memory | None = None) -> None:
    """The Memory screen at that commit, or at the present."""
    view.session.go(commit, line)
    view.post_message(ShowMemory())


class Differences(DiffKeys, Dialog[bool]):
    DEFAULT_CLASSES = "-snug"
    BINDINGS = bindings(*DiffKeys.DIFF_KEYS)
    HINTS = (("next_change", "next change"), ("split", "view"), ("unfold", "unfold"), ("back", "close"))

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
        return compare_points(session.memory, old.id, new.id, MAX_DIFF_BYTES)[2]

    await session.app.ask(Differences("Compare", compare, heading))


async def travel(view: View) -> None:
    session = view.session
    if typed := await session.app.ask(Ask("Go to", "A commit, a date or a branch:", placeholder=POINTS)):
        show(view, *await session.app.work(partial(go_to, session.line, typed)))


async def visit(view: View) -> None:
    if (commit := view.spot().commit) is None:
        raise Nothing("there is no commit here")
    show(view, commit)


async def earlier(view: View) -> None:
    session = view.session
    show(view, await session.app.work(partial(state_before, session.line, session.head.commit)))


async def later(view: View) -> None:
    session = view.session
    if session.past and (tip := session.latest.commit):
        show(view, await session.app.work(partial(state_after, session.line, session.past.id, tip)))


async def resume(view: View) -> None:
    session = view.session
    assert session.past
    await change(session, restore_to(session.opened, session.past.id)._replace(title="Resume from here"))


async def compare(view: View) -> None:
    session, app, one = view.session, view.session.app, await here(view)
    named = {"Now": session.latest.commit, "What Memory shows": session.head.commit, "What the agent has": session.tip}
    options: list[tuple[str, Commit | None]] = [*await app.work(partial(other_points, session.line, one, named))]
    options.append(("A commit, a date or a branch…", None))

    def draw(option: tuple[str, Commit | None], _: int) -> Line:
        return point_line(option[1], f"{option[0]:18}") if option[1] else Line(option[0], "bold")

    if not (chosen := await app.ask(Choice(f"Compare {one.short_id} with", options, draw))):
        return
    question = partial(Ask, "Compare with", "A commit, a date or a branch:", placeholder=POINTS)
    if other := chosen[1].id if chosen[1] else await app.ask(question()):
        older, newer = await app.work(partial(oldest_first, session.line, one, other))
        await show_differences(session, older, newer)
