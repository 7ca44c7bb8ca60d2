"""The actions that work on every screen."""

from collections.abc import Callable, Mapping
from functools import partial

from memtui import wording
from memtui.changes import revert
from memtui.changes import sync as syncing
from memtui.changes.apply import PlanChanged, Refused, find_commit
from memtui.changes.edit import has_work
from memtui.changes.merge.conflicts import Answers
from memtui.changes.plan import Plan
from memtui.changes.replace import replace_text
from memtui.errors import MemtuiError, Nothing
from memtui.history.timeline import NODE
from memtui.service.action import action_for
from memtui.service.history import Moment
from memtui.state.drafts import Draft
from memtui.state.operations import Operation, undone_ids
from memtui.ui.changes.preview import Proposal, applier, change, propose
from memtui.ui.dialogs.progress import Progress
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.commits import commit_row
from memtui.ui.draw.line import Line, both_ends, short_path
from memtui.ui.jobs import WRITING
from memtui.ui.session import Session
from memtui.ui.view import Reopen, ShowHistory, View


async def undo(view: View) -> None:
    session, opened, step = view.session, view.session.opened, revert.undo

    def plan(_: object, answers: Answers) -> Plan:
        if (planned := opened.plan(partial(step, opened), answers)).refusals:
            raise Refused(planned.refusals[:3])
        return planned

    async def offer_skip(error: MemtuiError) -> bool:
        nonlocal step
        options = ["Leave it for now", "Keep it for good, so that undo reaches the change before"]
        question = Choice("This cannot be undone", options, lambda text, _: Line(text), wording.sentence(str(error)))
        if isinstance(error, Refused) and await session.app.ask(question) == options[1]:
            step = revert.skip_undo
        return step is revert.skip_undo and isinstance(error, Refused)

    await propose(session, Proposal("Undo", plan, applier(session), remedy=offer_skip))


async def redo(view: View) -> None:
    await change(view.session, action_for(view.session.opened, "Redo", partial(revert.redo, view.session.opened)))


async def operations(view: View) -> None:
    app, opened = view.session.app, view.session.opened
    if not (log := await app.work(opened.log.read)):
        raise Nothing("you have not changed this memory with memtui yet; what you do is listed here")
    undone = undone_ids(log)

    def draw(operation: Operation, width: int) -> Line:
        line = Line(f"{wording.age(operation.time):>6}  ", "muted").add(
            both_ends(operation.title, width - 16), "strike" * (operation.id in undone)
        )
        line.add(f"  {operation.reason}" * (operation.reason != operation.title), "muted italic")
        return line.against(Line(" undone" * (operation.id in undone), "muted"), width)

    if chosen := await app.ask(Choice("What you did", log[::-1], draw, verb="show in History")):
        if not (commit := await app.work(partial(find_commit, opened, chosen))):
            raise MemtuiError("it has no commit in the history")
        view.post_message(ShowHistory(commit))


async def drafts(view: View) -> None:
    from memtui.ui.changes.editor import edit_file

    app = view.session.app
    if not (kept := await app.work(lambda: list(filter(has_work, view.session.opened.drafts.all())))):
        raise Nothing("there are no unfinished drafts; an edit that you leave unsaved is kept here")

    def draw(draft: Draft, width: int) -> Line:
        kind = Line("  a new file" if draft.original is None else "  an edit", "muted")
        return Line(short_path(draft.path, width - kind.width)).against(kind, width)

    note = "The agent does not see a draft until you save it."
    if draft := await app.ask(Choice("Unfinished drafts", kept, draw, note, verb="go on editing")):
        await edit_file(view.session, draft.path, new=draft.original is None)


async def replace(view: View) -> None:
    from memtui.ui.changes.replace import ReplaceDialog

    if chosen := await view.session.app.ask(ReplaceDialog(view.session.memory, view.session.head)):
        await change(
            view.session,
            action_for(view.session.opened, "Replace", partial(replace_text, search=chosen[0], skipped=chosen[1])),
        )


async def erase(view: View) -> None:
    from memtui.ui.changing.erase import erase_text

    await erase_text(view.session)


async def sync(view: View) -> None:

    await sync_with_remote(view.session)


async def track(view: View) -> None:
    from memtui.agents.memories import open_memory
    from memtui.service.tracking import start_tracking

    app, location = view.session.app, view.session.memory.repo.location
    if location.history == "tracked":
        raise Nothing("this folder is already tracked")
    path = location.path
    note = "memtui keeps a history of this folder in its own data folder, and puts nothing into the folder itself."
    if await app.ask(Choice("Track this folder?", ["Start tracking"], lambda text, _: Line(text), note)):
        await app.work(partial(start_tracking, path), WRITING)
        view.post_message(Reopen(await app.work(partial(open_memory, path, layout=view.session.memory.forced))))


async def browser(view: View) -> None:
    from memtui.ui.changes.export import show_in_browser

    await show_in_browser(view.session)


_LISTED = 6
_SIDES = "The current text is this machine's, and the proposed one is the remote's."


async def fetch(session: Session) -> bool:
    """Returns whether it finished."""
    try:
        return bool(await session.app.ask(Progress("Fetching", partial(syncing.fetch, session.opened))))
    finally:
        session.refresh()


async def sync_with_remote(session: Session) -> None:
    opened = session.opened
    latest: list[syncing.Sync] = []

    def plan(_: Mapping[str, str], answers: Answers) -> Plan:
        latest[:] = [sync := syncing.plan_sync(opened, answers)]
        if not (sync.incoming or sync.outgoing):
            raise Nothing("Already in step with the remote.")
        return sync.plan

    def finish(shown: Plan, reason: str, report: Callable[[str], None]) -> str:
        try:
            return syncing.finish_sync(opened, latest[0], reason, report)
        except syncing.SyncAgain as error:
            raise PlanChanged(plan({}, shown.answers)) from error

    def heading(width: int) -> list[Line]:
        lines = []
        for title, commits in (("Incoming", latest[0].incoming), ("Outgoing", latest[0].outgoing)):
            if commits:
                lines.append(Line(title, "heading").add(f"  {wording.count(len(commits), 'commit')}", "muted"))
                lines += [
                    commit_row(Moment(each, NODE), session.layout, "", width, author_from=0)
                    for each in commits[:_LISTED]
                ]
        return lines

    if await fetch(session):
        await propose(session, Proposal("Sync", plan, finish, heading=heading, verb="sync", sides=_SIDES))
