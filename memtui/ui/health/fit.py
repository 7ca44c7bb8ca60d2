"""Fit to budget: a target, and the steps that would reach it, each one pickable."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError
from memtui.memory.inventory import Inventory
from memtui.service.fit import Fit, FitStep
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line, checkbox, paragraph, short_path
from memtui.ui.keys import bindings
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.field import Field, labelled
from memtui.ui.widgets.rows import Rows

_ACTIONS = {
    "keep": ("keep", "muted"),
    "dedupe": ("de-duplicate", "good"),
    "move": ("move out", "warning"),
    "move-in": ("move in", "accent"),
}


class FitDialog(Dialog[list[FitStep]]):
    BINDINGS = bindings("pick")
    HINTS = (("enter", "preview"), ("tab", "target or steps"), ("pick", "pick"), ("escape", "cancel"))

    def __init__(self, inventory: Inventory, steps_for: Callable[[int], Fit]) -> None:
        super().__init__("Fit to budget", "How many tokens should the context fit in?")
        self._inventory, self._steps_for = inventory, steps_for
        self._target = Field(str(inventory.context_tokens * 4 // 5), "tokens", select=True)
        self._steps: Rows[FitStep] = Rows(self._draw_step, lambda step: step)
        self._why = Label(self._draw_why, id="why")
        self._toggled: set[FitStep] = set()
        self._evidence = ""
        self._reading = Label(lambda width: paragraph(self._evidence, width, "faint"), id="reading")
        self._is_current = self._is_submitted = False
        self._goal: int | None = None

    def body(self) -> ComposeResult:
        yield from (labelled("Target", self._target), self._steps, self._why, self._reading)

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._target.text.replace(",", "").strip()
        self._is_current, self._is_submitted = False, False
        self._goal = int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else None
        if self._goal is not None:
            self.retitle(subtitle="working it out…")
            app_of(self).jobs.run(self, partial(self._steps_for, self._goal), self._found, self._failed)
        else:
            app_of(self).jobs.cancel(self)
            self._show((), "Type the number of tokens that the context should fit in.")

    def _found(self, fit: Fit) -> None:
        self._evidence = fit.reading.summary
        self._reading.redraw()
        self._show(fit.steps)

    def _failed(self, error: MemtuiError) -> None:
        self._show((), wording.sentence(str(error)))

    def _show(self, steps: tuple[FitStep, ...], when_empty: str = "Nothing is in context.") -> None:
        self._steps.empty_text, self._is_current = when_empty, True
        self._steps.show(sorted(steps, key=lambda step: step.action == "keep"))
        self._steps.move_to(0)
        self._total()
        if self._is_submitted:
            self.on_rows_opened()

    @property
    def _picked(self) -> list[FitStep]:
        return [step for step in self._steps.items if self._is_picked(step)]

    def _is_picked(self, step: FitStep) -> bool:
        return step.is_needed != (step in self._toggled)

    def _total(self) -> None:
        now = self._inventory.context_tokens
        after, total = (
            now - sum(step.saves for step in self._picked),
            wording.amount(now, self._inventory.tokenizer.exact),
        )
        total += f" → {wording.amount(after, exact=False)} tokens" if self._picked else " tokens"
        if self._goal is not None:
            over = after - self._goal
            total += f" · still {wording.amount(over, exact=False)} over the target" if over > 0 else " · fits"
        self.retitle(subtitle=total)
        self._why.redraw()

    def _draw_step(self, step: FitStep, width: int) -> Line:
        action, ink = _ACTIONS[step.action]
        line = Line("    ") if step.action == "keep" else checkbox(self._is_picked(step))
        line.add(f"{action:14}", ink).add(short_path(step.path, (width - 33) // (2 if step.section else 1)))
        line.add(f" › {step.section}" if step.section else "")
        if step.action != "keep":
            verb, ink = ("saves", "good") if step.saves >= 0 else ("adds", "warning")
            return line.against(Line(f" {verb} {wording.amount(abs(step.saves), exact=False)} ", ink), width)
        size = wording.amount(self._inventory.files[step.path].tokens, self._inventory.tokenizer.exact)
        return line.against(Line(f"{size} ", "muted"), width)

    def _draw_why(self, width: int) -> list[Line]:
        if (step := self._steps.current) is None:
            return []
        unseen = paragraph(f"The agent will no longer see unasked: {step.unseen}", width, "warning")
        return [*paragraph(step.why, width, "muted"), *unseen * bool(step.unseen)]

    def on_rows_moved(self) -> None:
        self._why.redraw()

    def on_field_nudged(self) -> None:
        self._steps.focus()

    def on_input_submitted(self) -> None:
        self.on_rows_opened()

    def on_rows_opened(self) -> None:
        self._is_submitted = not self._is_current
        if self._is_current and self._picked:
            self.close(self._picked)
        elif self._is_current and self._steps.items:
            app_of(self).tell("No step is picked, so nothing would change.")

    def action_pick(self) -> None:
        if (step := self._steps.current) and step.action == "keep":
            app_of(self).tell("This file stays. A lower target may move it out.")
        elif step:
            self._toggled ^= {step}
            self._steps.refresh()
            self._total()
