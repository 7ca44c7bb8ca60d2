"""What the Review screen's keys decide."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from memtui import wording
from memtui.changes.refusals import Refusal
from memtui.errors import MemtuiError, Nothing
from memtui.history.comparison import FileChange, Step
from memtui.review.items import State
from memtui.review.verdicts import Verdict
from memtui.service.decisions import decide, decide_at_once, review_older
from memtui.service.gate import gate_terms, read_gate, turn_off, turn_on
from memtui.service.refusals import lift, list_refusals
from memtui.ui.changes import actions
from memtui.ui.changes.preview import announcement, change
from memtui.ui.dialogs.editor import Editor, FactEditor
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line
from memtui.ui.jobs import WRITING
from memtui.ui.review import runs
from memtui.ui.session import Session

if TYPE_CHECKING:
    from memtui.ui.review.view import ReviewView


def _current(view: "ReviewView") -> Verdict:
    if (verdict := view.verdict()) is None:
        is_loading = not (view.session.reviews.current or view.session.reviews.error)
        if view.filter_text and not is_loading:
            raise Nothing("no item matches the filter")
        raise Nothing("the inbox is still being read" if is_loading else "the inbox has no item")
    return verdict


def _chosen(view: "ReviewView") -> list[Verdict]:
    current = _current(view)
    picked = (entry.item for entry in view.entries.items if entry.item.key in view.entries.picked)
    return [view.verdict_on(item) for item in picked] or [current]


async def approve(view: "ReviewView") -> None:
    verdicts = _chosen(view)
    if any(verdict.picked is not None and not verdict.picked and verdict.comparison.files for verdict in verdicts):
        raise MemtuiError("no fact is picked; pick one, or reject the item")
    await _decide(view, verdicts)


async def reject(view: "ReviewView") -> None:
    await _decide(view, [Verdict(verdict.item, approve=False) for verdict in _chosen(view)])


async def _decide(view: "ReviewView", verdicts: list[Verdict]) -> None:
    if len(verdicts) == 1 and verdicts[0].item.run:
        await runs.act_on(view.session, verdicts[0].item.run)
        return
    if running := next((each.item for each in verdicts if each.item.state is State.RUNNING), None):
        raise MemtuiError(f"{running.branch} is still at work; decide when it has finished")
    session, reviews = view.session, view.session.reviews.current
    assert reviews
    was_shown = len(verdicts) == 1 and view.has_shown(verdicts[0].item)
    if was_shown and (message := await session.app.work(partial(_at_once, session, verdicts[0]), WRITING)):
        session.app.tell(message, replace=True)
        session.app.keyboard.forget_repeats()
        session.refresh()
    elif not await change(session, decide(session.opened, reviews, verdicts)):
        return
    view.decided([verdict.item for verdict in verdicts])


def _at_once(session: Session, verdict: Verdict) -> str | None:
    """Apply a decision that needs no question and no waiting. Anything else is left to the preview."""

    def give_up(holder: str) -> None:
        raise MemtuiError(holder)

    with suppress(MemtuiError):
        if action := decide_at_once(session.opened, verdict):
            plan = action.plan({})
            return announcement(session.app, action.apply(plan, plan.reason, give_up))
    return None


async def edit(view: "ReviewView") -> None:
    verdict, app = _current(view), view.session.app
    if not view.diff.has_focus:
        view.diff.focus_facts()
    step = view.diff.current
    if not (isinstance(step, Step) and step.change and step.change.new):
        raise MemtuiError("put the cursor on a fact that is added or reworded; to keep one that would go, unpick it")
    if (text := await app.ask(FactEditor(step.change.path, step.change.new.body))) is not None:
        view.keep_edit(await app.work(partial(verdict.reworded, step.change, text)))


async def edit_whole(view: "ReviewView") -> None:
    verdict, app, stop = _current(view), view.session.app, view.diff.current
    files = [file for file in (await app.work(lambda: verdict.comparison)).files if file.new_path]
    under_cursor = (file for file in files if file is stop or (isinstance(stop, Step) and stop in file.steps))
    file: FileChange | None = next(under_cursor, files[0] if files else None)
    if file is None:
        raise MemtuiError("this item leaves no file to edit")
    document = await app.work(partial((verdict.edited or verdict.item.after).document, file.path))
    steps = [stop] if isinstance(stop, Step) and stop.new and stop in file.steps else file.steps
    line = next((step.new.line for step in steps if step.new and (step.change or step is stop)), 1)
    if (text := await app.ask(WholeFileEditor(f"Edit the proposed {file.path}", document.text, line))) is not None:
        view.keep_edit(await app.work(partial(verdict.rewritten, file.path, text)))


class WholeFileEditor(Editor):
    """Its text is part of the item until that is approved."""


async def gate(view: "ReviewView") -> None:
    session, opened = view.session, view.session.opened
    status, _ = await session.app.work(partial(read_gate, session.memory))
    subject, limits = gate_terms(session.memory)
    modes = {
        "all": f"Hold every {subject} until I approve it",
        "risky": "Let through only those that are provably mild",
        "off": "Hold nothing; I review afterwards",
    }

    def draw(mode: str, _: int) -> Line:
        return Line(modes[mode]).add("  ● now" * (mode == status.mode), "accent")

    note = f"The gate keeps a {subject} from the agent until you approve it.\n\n{limits}"
    if mode := await session.app.ask(Choice("The gate", list(modes), draw, note)):
        switch = partial(turn_off, opened) if mode == "off" else partial(turn_on, opened, mode == "risky")
        try:
            session.app.tell(await session.app.work(switch, WRITING))
        finally:
            session.reviews.refresh(at_once=True)


async def run(view: "ReviewView") -> None:
    await runs.act_on(view.session, _current(view).item.run)


async def older(view: "ReviewView") -> None:
    if await change(view.session, review_older(view.session.opened)):
        view.session.reviews.refresh(at_once=True)


async def refusals(view: "ReviewView") -> None:
    session = view.session
    if not (found := await session.app.work(partial(list_refusals, session.opened))):
        raise Nothing("no fact is refused")

    def draw(refusal: Refusal, width: int) -> Line:
        return Line(wording.clipped(refusal.text, width // 2)).add(f"  {refusal.account}", "muted")

    note = "Review warns you when one of these comes back. Lifting one changes no file."
    chosen = await session.app.ask(Choice("Refused facts", found, draw, note, "lift"))
    if chosen and await change(session, lift(session.opened, [chosen.id])):
        session.reviews.refresh(at_once=True)


async def fetch(view: "ReviewView") -> None:
    await actions.fetch(view.session)
