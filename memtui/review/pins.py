"""Facts that the person wants to be warned about, if a change touches them."""

from collections.abc import Sequence
from itertools import chain

from memtui.memory.facts import Name
from memtui.memory.memory import Memory
from memtui.memory.places import prose_facts
from memtui.review.ledger import Ledger, Pin


def pinned_names(memory: Memory, pins: Sequence[Pin] | None = None) -> frozenset[Name]:
    """What the pins cover. One whose fact has left its place covers its words anywhere, so that it is never lost."""
    pins = Ledger(memory).read().pins if pins is None else pins
    adrift = {pin.name for pin in pins if pin.place is not None}
    if adrift:
        head, own = memory.head(), dict.fromkeys(pin.path for pin in pins)
        names = {path.rpartition("/")[2] for path in own}
        others = sorted(head.files.keys() - own.keys(), key=lambda path: path.rpartition("/")[2] not in names)
        for fact in prose_facts(head, chain(own, others)):
            adrift.discard(fact.name)
            if not adrift:
                break
    return frozenset((None, pin.text) if pin.name in adrift else pin.name for pin in pins)
