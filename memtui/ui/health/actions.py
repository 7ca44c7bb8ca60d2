"""What the Health screen's keys do."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from memtui.errors import MemtuiError, Nothing
from memtui.health.findings import Citation, Finding, Fix
from memtui.memory.inventory import Inventory
from memtui.service import health
from memtui.service.fit import fit_action, plan_fit
from memtui.ui.changes.actions import erase_text
from memtui.ui.changes.editor import edit_file
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.dialogs.progress import ProgressDialog
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line
from memtui.ui.health.cost import cost_lines
from memtui.ui.health.fit import FitDialog
from memtui.ui.health.view import HealthView, evidence_lines
from memtui.ui.session import Session
from memtui.ui.view import ShowHistory
from memtui.ui.widgets.page import Page


class FixQuestion(Choice[Fix]):
    def __init__(self, session: Session, finding: Finding) -> None:
        title = "Which is true?" if finding.rule == "contradiction" else "How should it be fixed?"
        super().__init__(title, [*finding.fixes, *_erasures(finding)], lambda fix, _: Line(fix.label))
        self.above = Page()
        self.above.show(finding.key, lambda width: [*evidence_lines(session, finding, width), Line()])


def _erasures(finding: Finding) -> dict[Fix, str]:
    """Erasing is more than a Plan, so it is offered here and is no fix of the rule's."""
    secrets = finding.about if finding.rule == "secret" else ()
    names = ["it"] if len(secrets) == 1 else [f"secret {number}" for number in range(1, len(secrets) + 1)]
    return {Fix(f"Erase {name}, from memtui's copies too"): text for name, text in zip(names, secrets, strict=True)}


def _finding(view: HealthView) -> Finding:
    if view.findings.current is None:
        raise Nothing("there is no finding here")
    return view.findings.current


def _place(view: HealthView) -> Citation:
    _finding(view)
    assert view.place
    return view.place


def _inventory(view: HealthView) -> Inventory:
    if view.inventory is None:
        raise Nothing("the memory is still being read")
    return view.inventory


async def fix(view: HealthView) -> None:
    session, finding = view.session, _finding(view)
    if (chosen := await session.app.ask(FixQuestion(session, finding))) is None:
        return
    if action := health.fix_action(session.opened, chosen):
        await change(session, action)
    elif chosen.converts:
        note = "Such as windows-1252, windows-1251, gbk, shift_jis or utf-16le. You see the text before it is saved."
        if name := await session.app.ask(Ask("Which encoding is it in?", note)):
            await change(session, health.convert_action(session.opened, chosen.converts, name))
    elif secret := _erasures(finding).get(chosen):
        await erase_text(session, secret)
    elif chosen.edits:
        await edit_file(session, chosen.edits.path, chosen.edits.line or 1)
    elif chosen.fits_budget:
        await fit(view)
    elif chosen.dismisses:
        await dismiss(view, finding)
    elif chosen.confirms:
        await session.app.work(partial(health.confirm, session.opened, *chosen.confirms.name))
        view.tell("Recorded as still true. No file changed.")
        session.health.refresh()


async def dismiss(view: HealthView, finding: Finding | None = None) -> None:
    session, wanted = view.session, bool(finding) or not view.shows_dismissed
    finding = finding or _finding(view)
    await session.app.work(partial(health.dismiss, session.opened, finding, wanted))
    again = f"Dismissed until its facts change. {view.key_name('dismissed')} lists what you dismissed."
    session.app.tell(again if wanted else "It is a finding again.", replace=True)
    session.app.keyboard.forget_repeats()
    session.health.set_dismissed(finding, wanted)


async def edit(view: HealthView) -> None:
    place = _place(view)
    await edit_file(view.session, place.path, place.line or 1)


async def its_commit(view: HealthView) -> None:
    session = view.session
    find = partial(health.origin_of, session.memory, _place(view))
    if (source := await session.app.work(find)) is None:
        raise MemtuiError("no commit brought this")
    view.post_message(ShowHistory(source.commit))


async def cost(view: HealthView) -> None:
    session = view.session
    if view.growth is None:
        raise Nothing(view.growth_error or "the context's growth is still being measured")
    draw = partial(cost_lines, session.opened, view.growth, _inventory(view))
    await session.app.ask(Sheet("What the context costs", session.tracing.caveat, draw))


async def fit(view: HealthView) -> None:
    session, inventory = view.session, _inventory(view)
    steps_for = partial(plan_fit, session.opened, inventory, session.tracing.index)
    if steps := await session.app.ask(FitDialog(inventory, steps_for)):
        await change(session, fit_action(session.opened, steps))


async def check_paths(view: HealthView) -> None:
    session = view.session
    if session.health.project:
        session.health.project = None
        session.health.refresh()
        session.app.tell("Paths are no longer checked.", replace=True)
        return
    note = "The project that this memory is about. Paths that its facts name are looked for there."
    if typed := await session.app.ask(Ask("Check paths", note, str(session.health.project or Path.cwd()))):
        if not (folder := Path(os.path.expanduser(typed))).is_dir():  # noqa: PTH111 (Path's own raises on an unknown user)
            raise MemtuiError(f"{typed} is not a folder")
        session.health.project = folder.resolve()
        view.tell(f"Checking paths, now and after each commit. {view.key_name('check_paths')} stops that.")
        session.health.refresh()


async def audit(view: HealthView) -> None:
    from memtui.service.audit import Audit, audit_command

    session, app = view.session, view.session.app
    opened, prepared = session.agents_own, list[tuple[tuple[str, ...], Audit]]()

    def prepare(report: Callable[[str], None]) -> None:
        prepared.append((audit_command(opened, with_examples=False), Audit(opened, report)))

    if not await app.ask(ProgressDialog("Prepare the audit", prepare)):
        return
    [(command, work)] = prepared
    note = f"Your agent reads the memory for contradictions and rot, at your cost.\n\nIt is sent {work.extent}"
    if not await app.ask(Choice("Audit", [f"Send it to {command[0]}"], lambda label, _: Line(label), note, "send")):
        return
    is_done = await app.ask(ProgressDialog("Audit", lambda report: work.run(command, report)))
    session.health.refresh(at_once=True)
    app.tell(work.outcome if is_done else f"The audit did not finish.{work.so_far}".replace("\n", " "), replace=True)
