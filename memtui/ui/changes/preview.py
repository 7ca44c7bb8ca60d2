"""Shows what an Action would do, asks for the reason, and applies it."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding

from memtui import cancel, wording
from memtui.changes.apply import Applied, PlanChanged
from memtui.changes.merge.conflicts import Answer, Conflict, Conflicts
from memtui.changes.plan import Plan
from memtui.errors import MemtuiError
from memtui.service.action import Action, remember_name
from memtui.state.person import NameNeeded
from memtui.ui.base import BaseApp, app_of
from memtui.ui.changes.conflict import ask_about
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.dialogs.questions import Ask
from memtui.ui.draw.commits import plain_title
from memtui.ui.draw.gauge import meter
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.jobs import WRITING
from memtui.ui.keys import display
from memtui.ui.session import Session
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.diff import DiffContent, DiffPage
from memtui.ui.widgets.field import Field, labelled

_FIRST_HEIGHT, _SPARE_ROWS = 14, 6
_FIXED_ROWS = 6
"""The border, the reason, and three gaps."""
_Remark = tuple[str, str, str]
"""Its sign, ink and text."""


_Remedy = Callable[[MemtuiError], Awaitable[bool]]
"""Asks for what an error says is missing, and returns whether to plan again. It may raise a better error."""
_Heading = Callable[[Plan, int], list[Line]]


class TargetField(NamedTuple):
    """The field in which a person types where files go."""

    action: Callable[[str], Action]
    value: str = ""
    """Without one, the field shows where the plan puts the file."""
    placeholder: str = ""


class Preview(Dialog[Plan]):
    """Closes with the plan once it is applied."""

    BINDINGS = [Binding(key, f"scroll({step})", show=False) for key, step in (("pagedown", 1), ("pageup", -1))]

    def __init__(self, action: Action, to: TargetField | None, remedy: _Remedy | None, heading: _Heading) -> None:
        super().__init__(action.title)
        self._action, self._to, self._remedy, self._heading_of = action, to, remedy, heading
        self.plan: Plan | None = None
        self._answers: dict[Conflict | None, Answer] = {}
        self._typed_to = to.value if to and to.value else None
        self._error = self._status = ""
        self._planning = True
        self._confirmed_early = False
        self._typed_unseen = 0
        """How many keys had been typed when the plan appeared."""
        self._writing: cancel.Scope | None = None
        self._remarks = Label(self._draw_remarks, id="remarks")
        self._diff = DiffPage()
        self._diff.can_focus = False
        self._fields = {"To": Field(to.value, to.placeholder)} if to else {}
        self._reason = Field(placeholder="why?", select=True)
        self._offered = ""
        self._frame.styles.height = self._height = _FIRST_HEIGHT

    def body(self) -> ComposeResult:
        yield self._remarks
        yield self._diff
        for label, each in {**self._fields, "Reason": self._reason}.items():
            yield labelled(label, each)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        if self._writing:
            return (("escape", "give up"),)
        applies = (("enter", self._action.verb),) if self.plan and not self.plan.refusals else ()
        return *applies, *((("tab", "next field"),) if self._fields else ()), ("↑↓", "scroll"), ("escape", "cancel")

    def on_mount(self) -> None:
        self.set_focus(self._fields["To"] if self._typed_to else self._reason)
        self.watch(self._diff, "row_count", self._make_room, init=False)
        self._work_out()

    def _make_room(self) -> None:
        """The dialog starts small and grows to what it shows. It shrinks only by a lot, so typing seldom shakes it."""

        def fit() -> None:
            if not (width := self.hints.size.width):
                return
            # Counted, because the widgets' own heights may still be those of the layout before.
            texts = self._remarks.lines(width), self._diff.lines, self.hints.lines(width)
            needed = _FIXED_ROWS + len(self._fields) + sum(map(len, texts))
            spare = self._height - needed
            if spare < 0 or (spare > _SPARE_ROWS and self._diff.lines):
                self._frame.styles.height = self._height = max(needed, _FIRST_HEIGHT)

        self.call_after_refresh(fit)

    def on_unmount(self) -> None:
        if self._writing:
            self._writing.cancel()

    def _work_out(self) -> None:
        self._planning = True
        plan = partial(self._action.plan, dict(self._answers))
        app_of(self).jobs.run(self, plan, self._show, self._failed)

    def _show(self, plan: Plan, notice: str = "") -> None:
        self.plan, self._planning, self._error = plan, False, notice
        keyboard = app_of(self).keyboard
        self._typed_unseen = keyboard.handled + len(keyboard.waiting)
        self.retitle(plain_title(plan.intent.title))
        self._show_diff(plan)
        if self._to and self._typed_to is None:
            self._fields["To"].offer(next(iter(plan.origins)) if len(plan.origins) == 1 else "")
        self._offer_reason(plan.reason)
        self._redraw()
        # Enter may come before the plan does. It counts only if there is nothing that should be read first.
        confirmed, self._confirmed_early = self._confirmed_early, False
        if confirmed and not plan.warnings:
            self._apply()

    def _offer_reason(self, reason: str) -> None:
        if self._reason.text == self._offered:
            self._offered = reason
            self._reason.offer(reason)

    def _show_diff(self, plan: Plan) -> None:
        """Remarks that have no room above it are given whole here, where they can be scrolled."""
        remarks, room = self._all_remarks(), self._room

        def heading(width: int, _: bool) -> list[Line]:
            lines = _remark_lines(remarks, width)
            return [*lines * (len(lines) > room), *self._heading_of(plan, width)]

        self._diff.show_diff(DiffContent((self, tuple(remarks)), lambda: plan.comparison, heading))

    def _failed(self, error: MemtuiError) -> None:
        def recover() -> None:
            app_of(self).spawn(self._recover(error))

        self.call_after_refresh(recover)  # a question asked before the first layout would have nothing behind it

    async def _recover(self, error: MemtuiError) -> None:
        app, self._confirmed_early = app_of(self), False
        if isinstance(error, Conflicts):
            if (answers := await ask_about(app, error.conflicts, self._action.sides)) is None:
                self.close(None)
                return
            self._answers |= answers
            self._work_out()
            return
        try:
            if self._remedy and await self._remedy(error):
                self._work_out()
                return
        except MemtuiError as better:
            error = better
        if self._fields:
            self.plan, self._planning, self._error = None, False, str(error)
            self._diff.show_diff(None)
            self.retitle(self._action.title)  # the last plan's title and reason no longer hold
            self._offer_reason("")
            self._redraw()
        else:
            app.complain(error)
            self.close(None)

    def _redraw(self) -> None:
        self._remarks.redraw(layout=True)
        self._make_room()
        self.hints.redraw()

    @property
    def _room(self) -> int:
        return max(self.app.size.height // 4, 3)

    def _all_remarks(self) -> list[_Remark]:
        refusals, warnings = (self.plan.refusals, self.plan.warnings) if self.plan else ((), ())
        errors = filter(None, (self._error, *refusals))
        return [*(("✗ ", "bad", text) for text in errors), *(("! ", "warning", text) for text in warnings)]

    def _draw_remarks(self, width: int) -> list[Line]:
        plan = self.plan
        lines = _cost_lines(plan, width) if plan else [] if self._error else [Line("Working it out…", "muted")]
        rows = _remark_lines(self._all_remarks(), width)
        if plan and len(rows) > self._room:
            rows[1:] = [Line("  There is more; all of it is below.", "muted")]
        lines += rows
        return [*lines, *(paragraph(self._status, width, "accent") if self._status else ())]

    def on_input_changed(self, event: Field.Changed) -> None:
        if not self._to or event.input is self._reason or self._writing:
            return
        if (typed := self._fields["To"].text) != (self._typed_to or ""):
            self._typed_to, self._confirmed_early = typed, False
            self._action = self._to.action(typed.strip().removeprefix("./"))
            self._work_out()

    def on_input_submitted(self) -> None:
        if self._planning:
            self._confirmed_early = True
        elif app_of(self).keyboard.handled >= self._typed_unseen or not self._all_remarks():
            self._apply()

    def on_field_nudged(self, event: Field.Nudged) -> None:
        self._diff.scroll_to_row(self._diff.top + event.direction)

    def action_scroll(self, direction: int) -> None:
        self._diff.scroll_to_row(self._diff.top + direction * max(self._diff.size.height - 1, 1))

    def action_back(self) -> None:
        if self._writing:
            self._writing.cancel()
        else:
            self.close(None)

    def _apply(self) -> None:
        plan, reason, app = self.plan, self._reason.text, app_of(self)
        if self._writing or plan is None or plan.refusals:
            return
        scope = self._writing = cancel.Scope()
        action, report = self._action, app.jobs.from_any_thread(self._report)

        def progress(line: str) -> None:
            report(line if action.reports_steps else f"Waiting. {line}")

        def write() -> Applied | None:
            # Its own scope, so that a change which lands in spite of a late cancel is still reported.
            try:
                with scope.entered():
                    return action.apply(plan, reason, progress)
            except cancel.Cancelled:
                return None

        self._error = ""
        app.skip_frames()
        self._report("Saving…")
        app.jobs.run(WRITING, write, self._applied, self._not_applied)

    def _report(self, status: str) -> None:
        self._status = status if self._writing else ""
        self._redraw()

    def _applied(self, applied: Applied | None) -> None:
        self._writing, app = None, app_of(self)
        app.tell(announcement(app, applied) if applied else "Given up. Nothing was changed.")
        self.close(self.plan if applied else None)

    def _not_applied(self, error: MemtuiError) -> None:
        self._writing, self._status = None, ""
        if isinstance(error, PlanChanged):
            self._show(error.plan, "The memory changed meanwhile. This is the new result; look again.")
        elif isinstance(error, Conflicts):
            self._failed(error)
        elif isinstance(error, NameNeeded):
            app_of(self).spawn(self._ask_for_name())
        else:
            self._error = str(error)
            if self.plan:
                self._show_diff(self.plan)
        self._redraw()

    async def _ask_for_name(self) -> None:
        note = "Your changes are committed under your own name, not the agent's. memtui asks only once."
        if name := await app_of(self).ask(Ask("Who are you?", note, placeholder="Name, or Name <address>")):
            remember_name(name)
            self._apply()


def _remark_lines(remarks: list[_Remark], width: int) -> list[Line]:
    return [
        Line("  " if index else sign, f"bold {ink}") + row
        for sign, ink, text in remarks
        for index, row in enumerate(paragraph(wording.sentence(text), width - 2, ink))
    ]


def _cost_lines(plan: Plan, width: int) -> list[Line]:
    line = _cost_line(plan)
    room = min(width - line.width - 2, 24)
    return (line.add("  ") + meter(plan.budget.used / plan.budget.limit, room) if room >= 8 else line).wrap(width)


def _cost_line(plan: Plan) -> Line:
    before, after = plan.tokens
    line = Line("In context  ", "muted").add(wording.amount(before, plan.exact))
    if after != before:
        line.add(" → ", "muted").add(wording.amount(after, plan.exact), "bold").add(" tokens  ")
        line.add(wording.signed(after - before, plan.exact), "good" if after < before else "warning")
    else:
        line.add(" tokens, unchanged")
    budget = plan.budget
    share = f"  ·  {budget.used / budget.limit:.0%} of {wording.count(budget.limit, budget.unit)}"
    return line.add(share, "bad" if budget.used > budget.limit else "muted")


def announcement(app: BaseApp, applied: Applied) -> str:
    """What was done, when the agent sees it, and the key that takes it back."""
    intent = applied.plan.intent
    undo_key, redo_key, sync_key = (display(app.key_of(each)) for each in ("undo", "redo", "sync"))
    push = "" if applied.is_live else f" {sync_key} pushes it."
    back = f"{redo_key} redoes it." if intent.undoes else f"{undo_key} undoes it."
    if intent.action == "skip":
        back = f"{undo_key} now reaches the change before."
    return applied.outcome or f"{wording.clipped(plain_title(intent.title), 120)}. {applied.when_seen}{push} {back}"


async def change(
    session: Session,
    action: Action,
    to: TargetField | None = None,
    remedy: _Remedy | None = None,
    heading: _Heading = lambda plan, width: [],
) -> Plan | None:
    """Preview an action, and return its plan if it was applied."""
    plan = await session.app.ask(Preview(action, to, remedy, heading))
    if plan and session.is_past:
        session.go(None)
    elif plan:
        session.refresh()
    return plan
