"""What the keys of time travel do."""

from functools import partial

from memtui.errors import Nothing
from memtui.git.objects import Commit
from memtui.service.changes import restore_to
from memtui.service.travel import go_to, oldest_first, other_points, state_after, state_before
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line
from memtui.ui.travel.points import POINTS, here, point_line, show, show_differences
from memtui.ui.view import View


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
