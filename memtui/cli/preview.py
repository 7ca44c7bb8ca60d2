"""What the commands that change memory share: preview, confirm, apply, report."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.options import branch_option, chosen_memory, memory_options
from memtui.cli.output import fact_json, print_comparison, print_json, say, warn
from memtui.errors import MemtuiError, UsageError
from memtui.masking import for_the_record
from memtui.system import is_terminal
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.changes.apply import Applied
    from memtui.changes.merge.conflicts import Answer, Conflict
    from memtui.changes.open_memory import OpenMemory
    from memtui.changes.plan import Plan
    from memtui.service.action import Action


@dataclass(frozen=True)
class Invocation:
    """One run of a changing command, with the options that they all have."""

    opened: "OpenMemory"
    reason: str | None
    dry_run: bool
    as_json: bool
    may_ask: bool
    on_conflict: str | None = None

    def path(self, typed: str) -> str:
        from memtui.service.action import inner_path

        try:
            return inner_path(self.opened, typed)
        except UsageError as error:  # for a change, that is a refusal like any other
            raise MemtuiError(str(error)) from error

    def paths(self, typed: Iterable[str]) -> list[str]:
        return list(map(self.path, typed))

    def run(self, action: "Action", more_json: Callable[[], dict[str, Any]] = dict) -> "Applied | None":
        """`more_json` gives the command's own keys, and is called last."""
        from memtui.changes.apply import PlanChanged
        from memtui.changes.merge.conflicts import Conflicts

        while True:
            plan = self.plan(action)
            if not self.as_json and (self.dry_run or self.may_ask):
                print_plan(plan)
            if self.dry_run:
                self._report(plan, None, more_json)
                return None
            reason = self.confirmed_reason(plan)
            try:
                applied = action.apply(plan, reason, _report_wait)
            except (PlanChanged, Conflicts):
                warn("The agent changed these files meanwhile, so the change was worked out again.")
                continue
            if not (self.as_json or self.may_ask):  # only now, so that a closed pipe cannot stop the change
                print_plan(applied.plan)
            self._report(applied.plan, applied, more_json)
            return applied

    def plan(self, action: "Action") -> "Plan":
        """Plan until the conflicts have answers: from --on-conflict, or else from the person."""
        from memtui.changes.merge.conflicts import Conflicts, Resolution
        from memtui.service.action import plan_or_refuse

        answers: dict[Conflict | None, Answer] = {None: Resolution(self.on_conflict)} if self.on_conflict else {}
        while True:
            try:
                return plan_or_refuse(self.opened, action, answers)
            except Conflicts as error:
                for conflict in error.conflicts:
                    warn(*_conflict_lines(conflict))
                    if self.may_ask:
                        choices = [
                            choice.value
                            for choice in Resolution
                            if conflict.can_keep_both or choice is not Resolution.BOTH
                        ]
                        answers[conflict] = Resolution(click.prompt("Which", type=click.Choice(choices), err=True))
                if not self.may_ask:
                    raise MemtuiError(f"{error}. Decide in the app, or with --on-conflict") from error

    def confirmed_reason(self, plan: "Plan", question: str = "Apply?", commits: bool = True) -> str:
        from memtui.service.action import needs_name, remember_name

        reason = self.reason or plan.reason
        if not self.may_ask or plan.is_empty:
            return reason
        if commits:
            if needs_name(self.opened):
                remember_name(click.prompt("Your name, for memtui's commits", err=True))
            reason = self.reason or click.prompt("Reason", visible(for_the_record(reason)), err=True)
        if not click.confirm(question, default=True, err=True):
            raise MemtuiError("nothing was changed")
        return reason

    def _report(self, plan: "Plan", applied: "Applied | None", more_json: Callable[[], dict[str, Any]]) -> None:
        if self.as_json:
            print_json(plan_json(plan, applied) | more_json())
        elif applied is None:
            say("", "Nothing was changed (--dry-run).")
        else:
            commit = applied.operation.commit
            hint = "" if applied.is_live else " `memtui sync` pushes it."
            say("", f"{f'Committed {commit[:7]}. ' if commit else ''}{applied.when_seen}{hint}")


def _report_wait(holder: str) -> None:
    warn(f"Waiting (Ctrl+C gives up). {holder}")


def open_chosen() -> "OpenMemory":
    from memtui.service.opening import with_settings

    return with_settings(chosen_memory())


def changing(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, and pass them to it as a Change."""
    return branch_option(changing_checkout(function))


def changing_checkout(function: Callable[..., None]) -> Callable[..., None]:
    """As `changing`, for a command that makes sense only on the agent's own branch."""

    @click.option("-m", "--reason", metavar="REASON", help="Why. It becomes the commit's message.")
    @click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
    @click.option("-y", "--yes", is_flag=True, help="Do not ask, even in a terminal.")
    @memory_options
    @wraps(function)
    def command(reason: str | None, dry_run: bool, yes: bool, as_json: bool, **arguments: Any) -> None:
        opened, may_ask = open_chosen(), is_terminal(sys.stdin) and not yes
        if reason is not None and not reason.strip():
            raise MemtuiError("the reason is empty; every change needs one")
        function(Invocation(opened, reason, dry_run, as_json, may_ask, arguments.pop("on_conflict", None)), **arguments)

    return command


conflict_option = click.option(
    "--on-conflict",
    type=click.Choice(["keep", "take", "both"]),
    help="Answer every conflict: keep the current text, take the proposed one, or keep both.",
)


def print_plan(plan: "Plan") -> None:
    before, after = (wording.amount(tokens, plan.exact) for tokens in plan.tokens)
    say(plan.intent.title, f"{plan.comparison.summary}; in context: {before} → {after} tokens")
    print_comparison(plan.comparison)
    if plan.comparison.omitted:
        say("", f"and {wording.count(plan.comparison.omitted, 'more file')}")
    for warning in plan.warnings:
        say(f"warning: {warning}")


def plan_json(plan: "Plan", applied: "Applied | None") -> dict[str, Any]:
    return {
        "id": applied.operation.commit if applied else None,
        "applied": applied is not None,
        "action": plan.intent.action,
        "title": plan.intent.title,
        "reason": for_the_record(applied.operation.reason if applied else plan.reason),
        "tokens_before": plan.tokens[0],
        "tokens_after": plan.tokens[1],
        "warnings": plan.warnings,
        "paths": list(plan.differences),
        "moves": {old: new for new, old in plan.origins.items()},
        "facts": [fact_json(change) for change in plan.comparison.facts],
        "live": applied.is_live and not plan.memory.branch if applied else None,
    }


def _conflict_lines(conflict: "Conflict") -> list[str]:
    sides = {"current": conflict.current, "proposed": conflict.proposed, "earlier": conflict.earlier}
    rows = ((name, line) for name, text in sides.items() for line in (text or "(not there)").splitlines())
    return [
        f"Conflict in {conflict.path}" + f". {conflict.about_place}" * bool(conflict.about_place),
        *(f"  {name:9}{line}" for name, line in rows),
    ]


def parse_numbers(text: str, highest: int) -> set[int]:
    parts = [part.strip() for part in text.split(",")]
    if wrong := [
        part
        for part in parts
        if not (part.isascii() and part.isdigit() and len(part) < 10 and 0 < int(part) <= highest)
    ]:
        raise UsageError(f"--only takes numbers from 1 to {highest}, separated by commas; '{wrong[0]}' is not one")
    return set(map(int, parts))
