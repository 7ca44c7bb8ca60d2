"""One file while it is being merged: its facts, which can be struck out, rewritten or added to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from memtui.memory.assembling import body, continues, gap, new_gap, parted, quote_mark
from memtui.memory.document import Document
from memtui.memory.encoding import line_end, with_line_ends
from memtui.memory.facts import IN_ITEM, Fact, Kind


@dataclass(eq=False)
class Slot:
    """A fact in the result, with its counterparts in the three versions."""

    sheet: "Sheet"
    kind: Kind
    text: str | None
    """None once it is struck out."""
    gaps: tuple[str, str]
    """The white space before and after it, where it came from."""
    current: Fact | None = None
    earlier: Fact | None = None
    proposed: Fact | None = None
    followers: list["Slot"] = field(default_factory=list)

    @property
    def is_untouched(self) -> bool:
        return self.current is not None and self.text == body(self.current)


class Sheet:
    def __init__(self, path: str, document: Document) -> None:
        self.path, self.document = path, document
        self.end = line_end(document.text)
        before = ["\n", *map(gap, document.facts)]
        self.slots = [
            Slot(self, fact.kind, body(fact), (lead, gap(fact)), fact)
            for fact, lead in zip(document.facts, before, strict=False)
        ]
        self.by_start = {fact.start: slot for fact, slot in zip(document.facts, self.slots, strict=True)}
        self.top = Slot(self, Kind.MARKUP, None, ("", ""))
        """What goes before the first fact follows this."""
        self.takes_spacing = False
        """Whether the proposal's changes to white space apply too."""

    @property
    def body_top(self) -> Slot:
        """What goes first after the frontmatter follows this."""
        header = [slot for slot in self.slots if slot.current and slot.current.line <= self.document.frontmatter.end]
        return header[-1] if header else self.top

    def written(self, text: str) -> str:
        return with_line_ends(text, self.end)

    def all_slots(self) -> Iterator[Slot]:
        pending = [*reversed(self.slots), self.top]
        while pending:
            yield (slot := pending.pop())
            pending += reversed(slot.followers)

    def text(self) -> str:
        slots = [slot for slot in self.all_slots() if slot.text is not None]
        if not slots:
            return ""
        ending = (
            gap(self.document.facts[-1])
            if self.document.facts
            else self.written(slots[-1].gaps[1]).lstrip(" ") or self.end
        )
        for before, slot in pairwise([self.top, *slots]):
            self._settle_marker(before, slot)
        gaps = [*(self._gap(*pair) for pair in pairwise(slots)), ending]
        marks = (
            quote_mark(self.document, slot.current, lead) if slot.current and slot.is_untouched else ""
            for slot, lead in zip(slots, [self.end, *gaps], strict=False)
        )
        return "".join(f"{mark}{slot.text}{space}" for mark, slot, space in zip(marks, slots, gaps, strict=True))

    def _settle_marker(self, before: Slot, slot: Slot) -> None:
        """A list item's later sentence that no longer follows its own item becomes an item."""
        if slot.kind is not Kind.SEQUEL or slot.text is None:
            return
        shares_item = any(
            left and right and left.item and left.item == right.item for left, right in _counterparts(before, slot)
        )
        is_alternative = not (slot.current or slot.proposed)
        follows_own = before.kind in IN_ITEM and (shares_item or is_alternative)
        if follows_own and continues(before.text or "", self._gap(before, slot), slot.text):
            return
        items = (fact.item for fact in (slot.current, slot.proposed, before.current, before.proposed) if fact)
        slot.kind, slot.text = Kind.ITEM, next((item.marker for item in items if item), "- ") + slot.text

    def _gap(self, first: Slot, second: Slot) -> str:
        current, earlier, proposed = (
            gap(left) if left and right and left.end == right.start else None
            for left, right in _counterparts(first, second)
        )
        if second.kind is Kind.SEQUEL:
            spaces = (proposed, current) if self.takes_spacing and current == earlier else (current, proposed)
            return self.written(next((each for each in spaces if each is not None and _stays_in_item(each)), " "))
        if first.kind in IN_ITEM and second.kind is Kind.ITEM:
            current, proposed = (each if each and each[-1] in "\r\n" else None for each in (current, proposed))
        if proposed is not None and (current is None or (self.takes_spacing and current == earlier != proposed)):
            return self.written(proposed)
        if current is not None and (first.kind is second.kind is Kind.SENTENCE or "\n" in with_line_ends(current)):
            return current if first.is_untouched and second.is_untouched else self._parted(first, current, second)
        space = new_gap(first.kind, second.kind, (first.gaps[1], second.gaps[0]), self.end)
        return self._parted(first, space, second)

    def _parted(self, first: Slot, space: str, second: Slot) -> str:
        are_sentences = first.kind is second.kind is Kind.SENTENCE
        return parted(first.text or "", space, second.text or "", self.end) if are_sentences else space


def _counterparts(first: Slot, second: Slot) -> list[tuple[Fact | None, Fact | None]]:
    return [(first.current, second.current), (first.earlier, second.earlier), (first.proposed, second.proposed)]


def _stays_in_item(space: str) -> bool:
    return not space.endswith(("\n", "\r"))
