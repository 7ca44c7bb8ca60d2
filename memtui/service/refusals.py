"""Lists what the person refused, and lifts a refusal."""

from collections.abc import Sequence

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.refusals import LIFTS, Refusal, standing_refusals
from memtui.changes.staging import Staging
from memtui.errors import UsageError
from memtui.service.action import Action, action_for


def list_refusals(opened: OpenMemory) -> list[Refusal]:
    """Newest first."""
    return sorted(standing_refusals(opened.agents_own.log.read()), key=lambda each: -each.time)


def lift(opened: OpenMemory, names: Sequence[str]) -> Action:
    """Each name is a refusal's id, or the start of it. Every refusal of the same fact goes with it."""

    def recipe(_: Staging) -> Intent:
        opened.require_person("lift a refusal")
        refusals = list_refusals(opened)
        facts = {(each.place, each.text) for each in (_named(refusals, name) for name in names)}
        what = f'"{wording.clipped(next(iter(facts))[1], 60)}"' if len(facts) == 1 else f"{len(facts):,} facts"
        lifted = [each.id for each in refusals if (each.place, each.text) in facts]
        return Intent("lift", f"Lift the refusal of {what}", details={LIFTS: lifted})

    return action_for(opened.agents_own, "Lift a refusal", recipe)


def _named(refusals: Sequence[Refusal], name: str) -> Refusal:
    found = [each for each in refusals if name and each.id.startswith(name)]
    if len(found) > 1:
        raise UsageError(f"'{name}' fits {len(found):,} refusals; give more of the id")
    if not found:
        raise UsageError(f"no refusal has the id '{name}'; `memtui refusals` lists them")
    return found[0]
