"""The audit, from its key in Health."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from memtui.ui.dialogs.progress import Progress
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line

if TYPE_CHECKING:
    from memtui.ui.health.view import HealthView


async def audit(view: "HealthView") -> None:
    from memtui.service.audit import Audit, audit_command

    session, app = view.session, view.session.app
    opened, prepared = session.opened.agents_own, list[tuple[tuple[str, ...], Audit]]()

    def prepare(report: Callable[[str], None]) -> None:
        prepared.append((audit_command(opened, with_examples=False), Audit(opened, report)))

    if not await app.ask(Progress("Prepare the audit", prepare)):
        return
    [(command, work)] = prepared
    note = f"Your agent reads the memory for contradictions and rot, at your cost.\n\nIt is sent {work.extent}"
    if not await app.ask(Choice("Audit", [f"Send it to {command[0]}"], lambda label, _: Line(label), note, "send")):
        return
    is_done = await app.ask(Progress("Audit", lambda report: work.run(command, report)))
    session.health.refresh(at_once=True)
    app.tell(work.outcome if is_done else f"The audit did not finish.{work.so_far}".replace("\n", " "), replace=True)
