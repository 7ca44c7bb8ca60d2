"""What the keys of time travel do."""

from functools import partial

from memtui.changes.revert import restore
from memtui.errors import MemtuiError, Nothing
from memtui.git import log
from memtui.git.branches import HEADS
from memtui.git.objects import Commit
from memtui.history import points
from memtui.service.action import action_for
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line
from memtui.ui.keys import display
from memtui.ui.session import Session
from memtui.ui.travel.points import POINTS, ask_for_point, here, point_line, show, show_differences
from memtui.ui.view import View


async def travel(view: View) -> None:
    session = view.session
    if typed := await session.app.ask(Ask("Go to", "A commit, a date or a branch:", placeholder=POINTS)):
        if typed.isprintable() and session.memory.repo.target(HEADS + typed):
            show(view, None, await session.app.work(partial(session.memory.on_branch, typed)))
        else:
            show(view, await session.app.work(partial(points.find_point, session.line.repo, typed)))


async def visit(view: View) -> None:
    if (commit := view.spot().commit) is None:
        raise Nothing("there is no commit here")
    show(view, commit)


async def earlier(view: View) -> None:
    session = view.session
    if (commit := session.head.commit) is None:
        raise Nothing("nothing is committed yet")
    show(view, await session.app.work(partial(points.earlier, session.line.repo, commit)))


async def later(view: View) -> None:
    session = view.session
    if not (session.past and (tip := session.latest.commit)):
        raise Nothing("this is the present")
    show(view, await session.app.work(partial(points.later, session.line.repo, session.past.id, tip)))


async def resume(view: View) -> None:
    session = view.session
    if session.past is None:
        keys = (display(session.app.key_of(each)) for each in ("earlier", "travel"))
        raise Nothing(f"go to the past first, with {' or '.join(keys)}; this key then resumes from there")
    await change(session, action_for(session.opened, "Resume from here", partial(restore, commit=session.past)))


async def compare(view: View) -> None:
    session, repo = view.session, view.session.line.repo
    one = await here(view)
    options = await session.app.work(partial(_others, session, one))

    def draw(option: tuple[str, Commit | None], _: int) -> Line:
        return point_line(option[1], f"{option[0]:18}") if option[1] else Line(option[0], "bold")

    chosen = await session.app.ask(Choice(f"Compare {one.short_id} with", options, draw))
    if not (
        other := chosen and (chosen[1] or await ask_for_point(session, "Compare with", "A commit, a date or a branch:"))
    ):
        return
    if other.id == one.id:
        raise MemtuiError("those are the same commit")
    newer, older = await session.app.work(partial(log.newest_first, repo, [one, other]))
    await show_differences(session, older, newer)


def _others(session: Session, one: Commit) -> list[tuple[str, Commit | None]]:
    named = {
        "Now": session.latest.commit,
        "What Memory shows": session.head.commit,
        "What the agent has": session.tip,
        "The state before": one.parent,
    }
    labels = {commit: label for label, commit in reversed(named.items()) if commit and commit != one.id}
    known = [
        (label, log.commit(session.line.repo, commit))
        for label, commit in named.items()
        if commit and labels.get(commit) == label
    ]
    return [*known, ("A commit, a date or a branch…", None)]
