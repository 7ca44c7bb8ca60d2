"""Asks for a text, and erases it from the memory and from all that memtui stored."""

from collections.abc import Callable
from functools import partial

from memtui.changes.plan import Plan
from memtui.review.erase.erasure import Erasure
from memtui.ui.changes.preview import Proposal, propose
from memtui.ui.dialogs.questions import Ask
from memtui.ui.session import Session

_NOTE = "It goes from the memory and from all that memtui stored. You see what that means before anything changes."


async def erase_text(session: Session, text: str | None = None) -> None:
    if not (text := text or await session.app.ask(Ask("Erase a secret", _NOTE, placeholder="the text", hidden=True))):
        return
    opened = session.agents_own
    erasure = Erasure(opened, text)
    plan = partial(opened.plan, erasure.recipe)

    def apply(planned: Plan, reason: str, report: Callable[[str], None]) -> str:
        erasure.apply(planned, reason, lambda holder: report(f"Waiting. {holder}"))
        return erasure.outcome

    await propose(session, Proposal("Erase", lambda _, answers: plan(answers), apply, verb="erase for good"))
