"""The actions that work on every screen."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from memtui import wording
from memtui.changes.apply import Refused
from memtui.changes.merge.conflicts import Answers
from memtui.changes.plan import Plan
from memtui.errors import MemtuiError, Nothing
from memtui.history.timeline import NODE
from memtui.service import changes
from memtui.service.edit import unfinished_drafts
from memtui.service.history import Moment
from memtui.service.replace import Search, replace_matches
from memtui.service.status import list_operations
from memtui.service.sync import Sync, fetch_remote, sync_action
from memtui.state.drafts import Draft
from memtui.state.operations import Operation
from memtui.ui.changes.preview import change
from memtui.ui.changes.replace import ReplaceDialog
from memtui.ui.dialogs.progress import ProgressDialog
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.commits import commit_row
from memtui.ui.draw.line import Line, both_ends, short_path
from memtui.ui.jobs import WRITING
from memtui.ui.session import Reopen, Session
from memtui.ui.view import ShowHistory, View

if TYPE_CHECKING:
    from memtui.history.index import Hit

_LISTED = 6


async def undo(view: View) -> None:
    session, opened, skips = view.session, view.session.opened, False

    def plan(answers: Answers) -> Plan:
        if (planned := changes.undo(opened, skips).plan(answers)).refusals:
            raise Refused(planned.refusals[:3])
        return planned

    async def offer_skip(error: MemtuiError) -> bool:
        nonlocal skips
        options = ["Leave it for now", "Keep it for good, so that undo reaches the change before"]
        question = Choice("This cannot be undone", options, lambda text, _: Line(text), wording.sentence(str(error)))
        skips = isinstance(error, Refused) and await session.app.ask(question) == options[1]
        return skips

    await change(session, changes.undo(opened)._replace(plan=plan), remedy=offer_skip)


async def redo(view: View) -> None:
    await change(view.session, changes.redo(view.session.opened))


async def operations(view: View) -> None:
    app, opened = view.session.app, view.session.opened
    if not (log := await app.work(partial(list_operations, opened.memory))):
        raise Nothing("you have not changed this memory with memtui yet; what you do is listed here")

    def draw(entry: tuple[Operation, bool], width: int) -> Line:
        operation, undone = entry
        line = Line(f"{wording.age(operation.time):>6}  ", "muted")
        line.add(both_ends(operation.title, width - 16), "strike" * undone)
        line.add(f"  {operation.reason}" * (operation.reason != operation.title), "muted italic")
        return line.against(Line(" undone" * undone, "muted"), width)

    if chosen := await app.ask(Choice("What you did", log, draw, verb="show in History")):
        view.post_message(ShowHistory(await app.work(partial(changes.commit_of, opened, chosen[0]))))


async def drafts(view: View) -> None:
    from memtui.ui.changes.editor import edit_file

    app = view.session.app
    if not (kept := await app.work(partial(unfinished_drafts, view.session.opened))):
        raise Nothing("there are no unfinished drafts; an edit that you leave unsaved is kept here")

    def draw(draft: Draft, width: int) -> Line:
        kind = Line("  a new file" if draft.original is None else "  an edit", "muted")
        return Line(short_path(draft.path, width - kind.width)).against(kind, width)

    note = "The agent does not see a draft until you save it."
    if draft := await app.ask(Choice("Unfinished drafts", kept, draw, note, verb="go on editing")):
        await edit_file(view.session, draft.path, new=draft.original is None)


async def replace(view: View, search: Search | None = None, hits: "Sequence[Hit]" = ()) -> None:
    session = view.session
    if chosen := await session.app.ask(ReplaceDialog(session, search or Search("", ""), hits)):
        await change(session, replace_matches(session.opened, *chosen))


async def erase(view: View) -> None:
    note = "It goes from the memory and from all that memtui stored. You see what that means before anything changes."
    if text := await view.session.app.ask(Ask("Erase a secret", note, placeholder="the text", hidden=True)):
        await erase_text(view.session, text)


async def erase_text(session: Session, text: str) -> None:
    from memtui.service.erase import Erasure

    await change(session, Erasure(session.opened, text).action)


async def track(view: View) -> None:
    from memtui.service.tracking import reopen_tracked

    app, memory = view.session.app, view.session.memory
    if view.session.live.location.history == "tracked":
        raise Nothing("this folder is already tracked")
    note = "memtui keeps a history of this folder in its own data folder, and puts nothing into the folder itself."
    if await app.ask(Choice("Track this folder?", ["Start tracking"], lambda text, _: Line(text), note)):
        view.post_message(Reopen(await app.work(partial(reopen_tracked, memory), WRITING)))


async def browser(view: View) -> None:
    from memtui.ui.changes.export import show_in_browser

    await show_in_browser(view.session)


async def fetch(session: Session) -> bool:
    """Returns whether it finished."""
    try:
        return bool(await session.app.ask(ProgressDialog("Fetching", partial(fetch_remote, session.opened))))
    finally:
        session.refresh()


async def sync(view: View) -> None:
    session, action = view.session, sync_action(view.session.opened)

    def plan(answers: Answers) -> Plan:
        if (planned := action.plan(answers)).is_empty:  # there is nothing to preview or confirm
            raise Nothing(action.apply(planned, "", lambda _: None).outcome)
        return planned

    def heading(shown: Plan, width: int) -> list[Line]:
        assert isinstance(shown, Sync)
        lines = []
        for title, commits in (("Incoming", shown.incoming), ("Outgoing", shown.outgoing)):
            if commits:
                lines.append(Line(title, "heading").add(f"  {wording.count(len(commits), 'commit')}", "muted"))
                lines += [
                    commit_row(Moment(each, NODE), session.layout, "", width, author_from=0)
                    for each in commits[:_LISTED]
                ]
        return lines

    if await fetch(session):
        try:
            await change(session, action._replace(plan=plan), heading=heading)
        finally:
            session.reviews.refresh(at_once=True)  # a team's decisions may come without a commit
