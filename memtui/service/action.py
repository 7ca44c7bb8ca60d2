"""A change that a person has asked for. A front end previews its Plan, asks for a reason, and applies it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memtui import cancel
from memtui.changes.apply import Applied, Refused, apply
from memtui.changes.merge.conflicts import Answers
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Plan, Recipe
from memtui.errors import MemtuiError
from memtui.memory.facts import Name
from memtui.review.accepted import Accepted
from memtui.review.ledger import pinned_names
from memtui.review.pins import follow_pins
from memtui.review.waiting import follow_decisions
from memtui.state.operations import is_the_persons
from memtui.state.person import NameNeeded, remember_person


class Action(NamedTuple):
    """Making one is quick. Its two functions may be slow, so the app runs them on another thread."""

    title: str
    """What to call it until there is a Plan."""
    plan: Callable[[Answers], Plan]
    apply: Callable[[Plan, str, Callable[[str], None]], Applied]
    """Gets the reason, and a function to call with whoever holds a lock that it waits for."""
    verb: str = "apply"
    sides: str = ""
    """Says whose the two texts of a conflict are."""
    reports_steps: bool = False
    """Whether `apply` also calls that function with each step that it takes."""


def action_for(opened: OpenMemory, title: str, recipe: Recipe) -> Action:
    return Action(title, partial(opened.plan, recipe), partial(apply_and_accept, opened))


def apply_and_accept(opened: OpenMemory, plan: Plan, reason: str, waiting: Callable[[str], None]) -> Applied:
    """The accepted state follows at once, while the repository still has the commit."""
    if opened.memory.branch:
        return apply(opened, plan, reason, waiting)
    Accepted.up_to_date(opened)
    pins: frozenset[Name] = frozenset()
    with suppress(MemtuiError):  # Review reports a damaged record
        pins = pinned_names(opened.memory)
    applied = apply(opened, plan, reason, waiting)
    with cancel.Scope().entered(), suppress(MemtuiError):  # the change is made, and the next look tries again
        accepted = Accepted.up_to_date(opened)
        if pins and is_the_persons(applied.operation):
            follow_pins(applied.plan, accepted, applied.operation.id, pins)
    follow_decisions(opened.memory, opened.log.read())
    return applied


def plan_or_refuse(opened: OpenMemory, action: Action, answers: Answers) -> Plan:
    """For a command, which ends at a refusal."""
    plan = action.plan(answers)
    opened.measurer.tokenizer.remember()  # the next command may then need no vocabulary
    if plan.refusals:
        raise Refused(plan.refusals)
    return plan


def inner_path(opened: OpenMemory, typed: str) -> str:
    return opened.memory.inner_path(typed)


def needs_name(opened: OpenMemory) -> bool:
    with suppress(NameNeeded):
        opened.person()
        return False
    return True


def remember_name(typed: str) -> None:
    """Answers NameNeeded, which an Action raises if it does not know whose change it is."""
    remember_person(typed)
