"""Facts that the person wants to be warned about, if a change touches them."""

from collections.abc import Iterable

from memtui.changes.desk import Desk
from memtui.errors import MemtuiError
from memtui.memory.memory import Memory
from memtui.review.ledger import Ledger


def pinned(desk: Desk) -> list[dict[str, str]]:
    return Ledger(desk.memory).read().pins


def pinned_texts(memory: Memory, pins: Iterable[dict[str, str]] | None = None) -> frozenset[str]:
    """The texts of the facts that the pins cover."""
    pins = Ledger(memory).read().pins if pins is None else pins
    return frozenset(text for pin in pins for text in memory.texts_within(pin["text"]))


def set_pin(desk: Desk, path: str, text: str, wanted: bool) -> None:
    """A pin follows its text into other files."""
    if not wanted and desk.calling_agent():
        raise MemtuiError("only a person can unpin a fact, and this is the agent's own shell")
    with Ledger(desk.memory).changing() as record:
        kept = [rest for pin in record.pins for rest in _without(desk.memory, pin, text)]
        record.pins = kept + [{"path": path, "text": text}] * wanted


def _without(memory: Memory, pin: dict[str, str], text: str) -> list[dict[str, str]]:
    """A pin on a whole list item leaves its other sentences pinned."""
    whole, *sentences = memory.texts_within(pin["text"])
    if text in sentences:
        return [{**pin, "text": each} for each in sentences if each != text]
    return [] if whole == text else [pin]
