"""Pins: facts that the person wants to be warned about, if a change touches them."""

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Recipe
from memtui.changes.staging import Staging
from memtui.memory.facts import Fact, Name
from memtui.memory.layout import Tier
from memtui.memory.places import prose_facts, stored_name
from memtui.review.ledger import Ledger, Pin, pinned_names
from memtui.review.pins import successions
from memtui.review.team import TeamStore
from memtui.text import fold


def list_pins(opened: OpenMemory) -> list[Pin]:
    return Ledger(opened.memory).read().pins


def pinned_by(opened: OpenMemory) -> dict[Name, str]:
    """The teammate behind each pin that a sync brought."""
    return {stored_name(place, text): by for _, place, text, by in TeamStore(opened.memory).read().pins if by}


def pins_holding(opened: OpenMemory, text: str) -> list[Pin]:
    """The closest fits: those with exactly that text, else with it among their words, else in their place."""
    pins = [pin for pin in list_pins(opened) if fold(text) in fold(pin.label)]
    return [pin for pin in pins if pin.text == text] or [pin for pin in pins if fold(text) in fold(pin.text)] or pins


def set_pin(opened: OpenMemory, pin: Pin, wanted: bool) -> None:
    """It takes the place of any pin that covers the same fact."""
    opened.require_person("pin a fact" if wanted else "unpin a fact")
    with Ledger(opened.memory).changing() as record:
        alike = [each for each in record.pins if each.text == pin.text]
        covered = pinned_names(opened.memory, alike)
        same = [each for each in alike if each.name == pin.name or each.place is None or each.name not in covered]
        record.pins = [each for each in record.pins if each not in same] + [pin] * wanted


def heeding_pins(recipe: Recipe) -> Recipe:
    """For a change to many facts at once, among which a pinned one is easy to miss."""

    def heeding(stage: Staging) -> Intent:
        intent = recipe(stage)
        if pins := pinned_names(stage.memory):
            paths = stage.revision().paths
            loaded = [path for path in paths if stage.layout.tier(path) is Tier.CONTEXT]
            had, had_loaded = (
                {fact.text for fact in prose_facts(stage.before, each) if fact.is_among(pins)}
                for each in (paths, loaded)
            )
            has, has_loaded = ({fact.text for fact in prose_facts(stage.now, each)} for each in (paths, loaded))
            followed = {
                each.old.text for each in successions(stage.memory, stage.before, stage.now, pins, stage.origins)
            }
            for texts, what in (
                (had - has - followed, "This removes {}: {}"),
                (had_loaded & has - has_loaded, "This takes {} out of context: {}"),
            ):
                if texts:
                    quoted = wording.some([f"“{wording.clipped(text, 60)}”" for text in sorted(texts)])
                    stage.warnings.append(what.format(wording.count(len(texts), "pinned fact"), quoted))
        return intent

    return heeding


def toggle_pin(opened: OpenMemory, path: str, fact: Fact) -> bool:
    """Returns whether the fact is now pinned."""
    wanted = not fact.is_among(pinned_names(opened.memory))
    set_pin(opened, Pin(path, *fact.name), wanted)
    return wanted
