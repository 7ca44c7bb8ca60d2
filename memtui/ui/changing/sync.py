"""Syncing from the app: fetch, look, then combine and push."""

from collections.abc import Callable, Mapping
from functools import partial

from memtui import wording
from memtui.changes import syncing
from memtui.changes.applying import PlanChanged
from memtui.changes.merging.conflicts import Answers
from memtui.changes.plan import Plan
from memtui.errors import Nothing
from memtui.history.graph import NODE
from memtui.history.timeline import Moment
from memtui.ui.changing.flow import desk_of, propose
from memtui.ui.changing.preview import Proposal
from memtui.ui.dialogs.progress import Progress
from memtui.ui.draw.commits import commit_row
from memtui.ui.draw.line import Line
from memtui.ui.session import Session

_LISTED = 6
_SIDES = "The current text is this machine's, and the proposed one is the remote's."


async def fetch(session: Session) -> bool:
    """Returns whether it finished."""
    try:
        return bool(await session.app.ask(Progress("Fetching", partial(syncing.fetch, desk_of(session)))))
    finally:
        session.refresh()


async def sync_with_remote(session: Session) -> None:
    desk = desk_of(session)
    latest: list[syncing.Sync] = []

    def plan(_: Mapping[str, str], answers: Answers) -> Plan:
        latest[:] = [sync := syncing.plan_sync(desk, answers)]
        if not (sync.incoming or sync.outgoing):
            raise Nothing("Already in step with the remote.")
        return sync.plan

    def finish(shown: Plan, reason: str, report: Callable[[str], None]) -> str:
        try:
            return syncing.finish_sync(desk, latest[0], reason, report)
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
