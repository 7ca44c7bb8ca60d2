"""Steps that several actions share."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding

from memtui import cancel, wording
from memtui.changes.apply import Applied, PlanChanged, apply
from memtui.changes.merge.conflicts import Answer, Answers, Conflict, Conflicts
from memtui.changes.plan import Plan, Recipe
from memtui.errors import MemtuiError
from memtui.service.action import Action
from memtui.state.person import NameNeeded, remember_person
from memtui.ui.base import app_of
from memtui.ui.changes.conflict import ask_about
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.dialogs.questions import Ask
from memtui.ui.draw.commits import plain_title
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.jobs import WRITING
from memtui.ui.keys import display
from memtui.ui.memory.pages import meter
from memtui.ui.session import Session
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.diff import DiffContent, DiffPage
from memtui.ui.widgets.field import Field, labelled

_FIRST_HEIGHT, _SPARE_ROWS = 14, 6
_FIXED_ROWS = 6
"""The border, the reason, and three gaps."""
_Remark = tuple[str, str, str]
"""Its sign, ink and text."""


@dataclass(frozen=True)
class Setting:
    """A field of the preview that changes the plan."""

    label: str
    offer: Callable[[Plan], str] = lambda plan: ""
    """What it shows until the person types in it."""
    value: str = ""
    placeholder: str = ""


@dataclass(frozen=True)
class Proposal:
    """The functions `plan` and `apply` run on another thread."""

    title: str
    plan: Callable[[Mapping[str, str], Answers], Plan]
    """Gets what was typed in the settings, by label."""
    apply: Callable[[Plan, str, Callable[[str], None]], str]
    """Gets the reason and a way to report progress, and returns what to tell the person."""
    settings: tuple[Setting, ...] = ()
    remedy: Callable[[MemtuiError], Awaitable[bool]] | None = None
    """Asks for what an error says is missing, and returns whether to try again. It may raise a better error."""
    heading: Callable[[int], list[Line]] = field(default=lambda width: [])
    verb: str = "apply"
    sides: str = ""
    """Says whose the two texts of a conflict are."""


class Preview(Dialog[Plan]):
    """Closes with the plan once it is applied."""

    BINDINGS = [Binding(key, f"scroll({step})", show=False) for key, step in (("pagedown", 1), ("pageup", -1))]

    def __init__(self, proposal: Proposal) -> None:
        super().__init__(proposal.title)
        self._proposal = proposal
        self.plan: Plan | None = None
        self._answers: dict[Conflict | None, Answer] = {}
        self._typed = {each.label: each.value for each in proposal.settings if each.value}
        self._error = self._status = ""
        self._planning = True
        self._confirmed_early = False
        self._typed_unseen = 0
        """How many keys had been typed when the plan appeared."""
        self._writing: cancel.Scope | None = None
        self._remarks = Label(self._draw_remarks, id="remarks")
        self._diff = DiffPage()
        self._diff.can_focus = False
        self._fields = {each.label: Field(each.value, each.placeholder) for each in proposal.settings}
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
        applies = (("enter", self._proposal.verb),) if self.plan and not self.plan.refusals else ()
        return *applies, *((("tab", "next field"),) if self._fields else ()), ("↑↓", "scroll"), ("escape", "cancel")

    def on_mount(self) -> None:
        self.set_focus(next((self._fields[label] for label in self._typed), self._reason))
        self.watch(self._diff, "virtual_size", self._make_room, init=False)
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
        app_of(self).jobs.cancel(self)
        if self._writing:
            self._writing.cancel()

    def _work_out(self) -> None:
        self._planning = True
        plan = partial(self._proposal.plan, dict(self._typed), dict(self._answers))
        app_of(self).jobs.run(self, plan, self._show, self._failed)

    def _show(self, plan: Plan, notice: str = "") -> None:
        self.plan, self._planning, self._error = plan, False, notice
        keyboard = app_of(self).keyboard
        self._typed_unseen = keyboard.handled + len(keyboard.waiting)
        self.retitle(plain_title(plan.intent.title))
        self._show_diff(plan)
        for setting in self._proposal.settings:
            if setting.label not in self._typed:
                self._fields[setting.label].offer(setting.offer(plan))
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
            return [*lines * (len(lines) > room), *self._proposal.heading(width)]

        self._diff.show_diff(DiffContent((self, tuple(remarks)), lambda: plan.comparison, heading))

    def _failed(self, error: MemtuiError) -> None:
        def recover() -> None:
            app_of(self).spawn(self._recover(error))

        self.call_after_refresh(recover)  # a question asked before the first layout would have nothing behind it

    async def _recover(self, error: MemtuiError) -> None:
        app, self._confirmed_early = app_of(self), False
        if isinstance(error, Conflicts):
            if (answers := await ask_about(app, error.conflicts, self._proposal.sides)) is None:
                self.close(None)
                return
            self._answers |= answers
            self._work_out()
            return
        try:
            if self._proposal.remedy and await self._proposal.remedy(error):
                self._work_out()
                return
        except MemtuiError as better:
            error = better
        if self._fields:
            self.plan, self._planning, self._error = None, False, str(error)
            self._diff.show_diff(None)
            self.retitle(self._proposal.title)  # the last plan's title and reason no longer hold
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
        for label, each in self._fields.items():
            if each is event.input and each.text != self._typed.get(label, "") and not self._writing:
                self._typed[label], self._confirmed_early = each.text, False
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
        report = app.jobs.from_any_thread(self._report)

        def write() -> str | None:
            # Its own scope, so that a change which lands in spite of a late cancel is still reported.
            try:
                with scope.entered():
                    return self._proposal.apply(plan, reason, report)
            except cancel.Cancelled:
                return None

        self._error = ""
        app.skip_frames()
        self._report("Saving…")
        app.jobs.run(WRITING, write, self._applied, self._not_applied)

    def _report(self, status: str) -> None:
        self._status = status if self._writing else ""
        self._redraw()

    def _applied(self, message: str | None) -> None:
        self._writing = None
        app_of(self).tell(message or "Given up. Nothing was changed.")
        self.close(self.plan if message else None)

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
            remember_person(name)
            self._apply()


def _remark_lines(remarks: list[_Remark], width: int) -> list[Line]:
    return [
        Line("  " if index else sign, f"bold {ink}") + row
        for sign, ink, text in remarks
        for index, row in enumerate(paragraph(wording.sentence(text), width - 2, ink))
    ]


def _cost_lines(plan: Plan, width: int) -> list[Line]:
    line = cost_line(plan)
    room = min(width - line.width - 2, 24)
    return (line.add("  ") + meter(plan.budget.used / plan.budget.limit, room) if room >= 8 else line).wrap(width)


def cost_line(plan: Plan) -> Line:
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


def applier(
    session: Session, in_steps: Callable[[Plan, str, Callable[[str], None]], Applied] | None = None
) -> Callable[[Plan, str, Callable[[str], None]], str]:
    opened = session.opened
    undo_key, redo_key, sync_key = (display(session.app.key_of(each)) for each in ("undo", "redo", "sync"))

    def run(plan: Plan, reason: str, report: Callable[[str], None]) -> str:
        applied = (in_steps or partial(apply, opened))(plan, reason, lambda holder: report(f"Waiting. {holder}"))
        push = "" if applied.is_live else f" {sync_key} pushes it."
        back = f"{redo_key} redoes it." if plan.intent.undoes else f"{undo_key} undoes it."
        if plan.intent.action == "skip":
            back = f"{undo_key} now reaches the change before."
        return f"{wording.clipped(plain_title(plan.intent.title), 120)}. {applied.when_seen}{push} {back}"

    return run


def proposal_for(session: Session, title: str, recipe: Recipe, sides: str = "") -> Proposal:
    plan = partial(session.opened.plan, recipe)
    return Proposal(title, lambda _, answers: plan(answers), applier(session), sides=sides)


async def propose(session: Session, proposal: Proposal) -> Plan | None:
    """Preview a change, and return its plan if it was applied."""
    plan = await session.app.ask(Preview(proposal))
    if plan and session.is_past:
        session.go(None)
    elif plan:
        session.refresh()
    return plan


async def change(session: Session, action: Action) -> Plan | None:
    return await propose(
        session, Proposal(action.title, lambda _, answers: action.plan(answers), applier(session, action.apply))
    )
