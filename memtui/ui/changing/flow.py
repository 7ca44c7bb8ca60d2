"""Steps that several actions share."""

from collections.abc import Callable
from functools import partial

from memtui import wording
from memtui.changes.applying import Applied, apply
from memtui.changes.desk import Desk
from memtui.changes.plan import Plan, Recipe
from memtui.ui.changing.preview import Preview, Proposal
from memtui.ui.draw.commits import plain_title
from memtui.ui.keys import display
from memtui.ui.session import Session


def desk_of(session: Session) -> Desk:
    return Desk(session.line, session.config, session.scale)


def applier(
    session: Session, in_steps: Callable[[Plan, str, Callable[[str], None]], Applied] | None = None
) -> Callable[[Plan, str, Callable[[str], None]], str]:
    desk = desk_of(session)
    undo_key, redo_key, sync_key = (display(session.app.key_of(each)) for each in ("undo", "redo", "sync"))

    def run(plan: Plan, reason: str, report: Callable[[str], None]) -> str:
        applied = (in_steps or partial(apply, desk))(plan, reason, lambda holder: report(f"Waiting. {holder}"))
        push = "" if applied.is_live else f" {sync_key} pushes it."
        back = f"{redo_key} redoes it." if plan.intent.undoes else f"{undo_key} undoes it."
        if plan.intent.action == "skip":
            back = f"{undo_key} now reaches the change before."
        return f"{wording.clipped(plain_title(plan.intent.title), 120)}. {applied.when_seen}{push} {back}"

    return run


def proposal_for(session: Session, title: str, recipe: Recipe, sides: str = "") -> Proposal:
    plan = partial(desk_of(session).plan, recipe)
    return Proposal(title, lambda _, answers: plan(answers), applier(session), sides=sides)


async def propose(session: Session, proposal: Proposal) -> Plan | None:
    """Preview a change, and return its plan if it was applied."""
    plan = await session.app.ask(Preview(proposal))
    if plan and session.is_past:
        session.go(None)
    elif plan:
        session.refresh()
    return plan


async def change(session: Session, title: str, recipe: Recipe) -> Plan | None:
    return await propose(session, proposal_for(session, title, recipe))
