"""Bisecting by reading each state, and saying whether it is good."""

from collections.abc import Iterator
from functools import partial

from memtui import wording
from memtui.service.bisect import Bisection, BisectMark, BisectResult, Question, start_bisection
from memtui.service.changes import revert_commits
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.commits import commit_heading
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.keys import answer_bindings, bindings, display
from memtui.ui.session import Session
from memtui.ui.travel.actions import POINTS, Differences, here, point_line, show
from memtui.ui.view import View
from memtui.ui.widgets.diff import MAX_DIFF_BYTES

_ANSWERS = {
    "good": "Good: it is not wrong yet",
    "bad": "Bad: it is already wrong",
    "skip": "Skip: I cannot tell",
    "again": "Take back my last answer",
    "stop": "Stop bisecting",
}


class Judging(Choice[str]):
    BINDINGS = answer_bindings("good", "bad", "skip")

    def __init__(self, session: Session, question: Question, has_answers: bool) -> None:
        def draw(answer: str, _: int) -> Line:
            key = display(session.app.key_of(answer)) if answer in set(BisectMark) else ""
            return Line(f"{key:3}", "key").add(_ANSWERS[answer])

        answers = [each for each in _ANSWERS if has_answers or each != "again"]
        note = f"The memory of {wording.moment(question.commit.time)}, at {question.commit.short_id}."
        super().__init__("Is this state good?", answers, draw, note)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return ("open", "choose"), ("back", "keep reading")

    def action_answer(self, key_id: str) -> None:
        self.close(key_id)


class Culprit(Differences):
    """Closes with True if the person wants it reverted."""

    BINDINGS = bindings("revert")

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return ("revert", "revert"), *self.HINTS

    def action_revert(self) -> None:
        self.close(True)


async def bisect(view: View) -> None:
    session, app = view.session, view.session.app
    bisection, question = session.bisection, session.question
    if not (bisection and question):
        if started := await _start(view):
            await _go_on(view, started)
    elif session.head.commit != question.commit.id:
        show(view, question.commit)
        app.tell(f"This is the state to judge. {display(app.key_of('bisect'))} answers.")
    elif answer := await app.ask(Judging(session, question, bool(bisection.verdicts))):
        if answer == "stop":
            session.bisection = session.question = None
            show(view, None)
        else:
            judged = (
                bisection.without_last()
                if answer == "again"
                else bisection.judged(question.commit.id, BisectMark(answer))
            )
            await _go_on(view, judged)


async def _start(view: View) -> Bisection | None:
    session, at = view.session, await here(view)
    now = session.latest.commit or at.id
    note = "When was the memory still good? You then read a few states between that and now, and say which are bad."
    good = await session.app.ask(Ask("Bisect", note, at.short_id if at.id != now else "", POINTS))
    return await session.app.work(partial(start_bisection, session.line, good, now)) if good else None


async def _go_on(view: View, bisection: Bisection) -> None:
    session = view.session
    step = await session.app.work(bisection.next)
    if isinstance(step, Question):
        session.bisection, session.question = bisection, step
        show(view, step.commit)
        return
    session.bisection = session.question = None
    show(view, None)
    title = "The first bad commit" if step.culprit else f"One of {wording.count(len(step.suspects), 'commit')}"
    found = partial(
        Culprit, title, partial(step.comparison, session.memory, MAX_DIFF_BYTES), partial(_heading, session, step)
    )
    while await session.app.ask(found()):
        if await change(session, revert_commits(session.opened, step.suspects)):
            return


def _heading(session: Session, finding: BisectResult, width: int, folded: bool) -> Iterator[Line]:
    if finding.culprit:
        yield from commit_heading(finding.culprit, session.layout, width, folded)
    else:
        yield from paragraph("You skipped the states between these, so any may be the one.", width, "warning")
        yield from (point_line(each).fit(width) for each in finding.suspects)
    if finding.merge:
        yield from paragraph(f"It came in with the merge {finding.merge.short_id}.", width, "muted")
