"""Keeps a pin on its fact when the person rewords it, moves it, or agrees to either."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from memtui.changes.plan import Plan
from memtui.history.comparison import FileChange, compare
from memtui.memory.facts import Fact, Name
from memtui.memory.memory import Memory
from memtui.memory.places import prose_facts
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.accepted import Accepted
from memtui.review.ledger import Ledger, Pin


class Succession(NamedTuple):
    old_path: str
    old: Fact
    path: str
    new: Fact


def successions(
    memory: Memory, before: Snapshot, after: Snapshot, pins: Collection[Name], origins: Mapping[str, str]
) -> Iterator[Succession]:
    """What became of the pinned facts in the files that differ. One that was removed has no successor."""
    differences = differences_between(before, after)
    if not any(fact.is_among(pins) for fact in prose_facts(before, differences)):
        return
    for file in compare(memory, before, after, differences, origins=origins).files:
        for step in file.steps:
            old, new = (step.change.old, step.change.new) if step.change else (step.old, step.new)
            if step.old and old and old.is_among(pins) and (new := new or _in_its_stead(file, old)):
                yield Succession(file.old_path or "", old, step.change.path if step.change else file.path, new)


def _in_its_stead(file: FileChange, old: Fact) -> Fact | None:
    """A fact that is written anew shares too few words with the old one to be matched, but it has its position."""
    olds, news = [step for step in file.steps if step.old], [step for step in file.steps if step.new]
    if len(olds) != len(news):
        return None
    change = news[[step.old for step in olds].index(old)].change
    return (
        change.new if change and not change.old and change.fact.name[0] == old.place and change.fact.is_claim else None
    )


def follow_pins(plan: Plan, accepted: Accepted, operation_id: str, pins: Collection[Name]) -> None:
    """Pins go with the accepted memory, and with the Plan for a fact that still waits. `pins` are from before it."""
    memory, state = plan.memory, accepted.beside(plan.after)
    agreed = list(successions(memory, *accepted.around(operation_id), pins, plan.origins))
    known = {each.old.name for each in agreed}

    def is_accepted(name: Name, *paths: str) -> bool:
        return any(fact.is_among({name}) for fact in prose_facts(state, paths))

    made = successions(memory, plan.before, plan.after, pins, plan.origins)
    waiting = [each for each in made if not (each.old.name in known or is_accepted(each.old.name, each.old_path))]
    if not (
        found := [each for each in (*agreed, *waiting) if each.old.name != each.new.name or each.old_path != each.path]
    ):
        return

    def following(pin: Pin) -> list[Pin]:
        covers = {pin.name if pin.name in pins else (None, pin.text)}
        if not (own := [each for each in found if each.old.is_among(covers)]):
            return [pin]
        heirs = [Pin(each.path, None if pin.place is None else each.new.place, each.new.text) for each in own]
        return heirs + [pin] * is_accepted(pin.name, pin.path, *(each.old_path for each in own))  # a copy may stay

    with Ledger(memory).changing() as record:
        record.pins = list({each.name: each for pin in record.pins for each in following(pin)}.values())
