"""Carries a proposal's changes to single facts over to the current files."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from memtui.changes.merging.conflicts import Answer, Choice, Conflict, Rewritten
from memtui.changes.merging.sheet import Sheet, Slot
from memtui.changes.merging.tracking import Tracker
from memtui.history.comparison import FactChange, FileChange, Step
from memtui.history.picks import PickKey, fact_key
from memtui.memory.assembling import body, gap
from memtui.memory.facts import Fact, Kind

_HEADER = (Kind.DESCRIPTION, Kind.FIELD)


class FactMerger:
    def __init__(
        self, tracker: Tracker, is_picked: Callable[[PickKey], bool], ask: Callable[[Conflict], Answer]
    ) -> None:
        self._tracker, self._is_picked, self._ask = tracker, is_picked, ask

    def sources_intact(self, file: FileChange) -> bool:
        """Whether the facts that the proposal brings here from other files are still as it found them."""
        arriving = (
            step.change for step in file.steps if step.change and step.new and step.change.old_path != file.old_path
        )
        return all(
            (slot := self._source(change)) and slot.current and slot.current.text == change.old.text
            for change in arriving
            if change.old
        )

    def replaces_what_is_gone(self, file: FileChange) -> bool:
        """Whether the proposal puts something new in place of a fact that is no longer there."""
        removed = (step.old for step, then in pairwise(file.steps) if step.old and not step.new and not then.old)
        return not all(self._tracker.slot_of(file.old_path or "", fact) for fact in removed)

    def adds_to(self, file: FileChange) -> bool:
        new = (step.change for step in file.steps if step.change and step.new and not step.old)
        return any(change.fact.is_claim and self._is_picked(fact_key(change)) for change in new)

    def merge(self, file: FileChange, sheet: Sheet | None, whole: bool) -> None:
        """`sheet` is None if the file is gone; its facts may live on in others."""
        anchor, lead, arrivals = None, "\n", {}
        if sheet:
            anchor = sheet.top if _header_steps(file.steps) else sheet.body_top
            sheet.takes_spacing = whole
            arrivals = {
                _identity(slot.current): slot for slot in sheet.slots if slot.current and self._tracker.is_new(slot)
            }
        lost_heads = self._lost_table_heads(file, sheet, arrivals)
        for step, wanted in zip(file.steps, self._wanted(file, whole), strict=True):
            slot = self._tracker.slot_of(file.old_path or "", step.old) if step.old else None
            if wanted and anchor and step.new and (head := lost_heads.get(step.new.start)):
                anchor = _put_back(head, anchor)
            if step.change is None or not wanted:
                if slot and step.change is None:
                    self._restyle(slot, step, whole)
            elif step.new is None:
                self._remove(step.change, slot)
            elif slot:
                slot = self._fill(slot, self._outcome(step.change, slot), step.new, lead)
            elif anchor:
                slot = self._insert(step.change, step.new, anchor, lead, arrivals)
            else:
                self._outcome(step.change, None)
            anchor = slot if slot and slot.sheet is sheet else anchor
            lead = gap(step.new) if step.new else lead

    def keep_structure(self, sheet: Sheet, is_deleted: bool) -> bool:
        """Bring back the headings and frontmatter that the remaining facts need. Returns whether any remain."""
        any_remain = in_section = False
        for slot in reversed(list(sheet.all_slots())):
            fact = slot.current
            if slot.text is not None and fact and fact.is_claim and slot.kind not in _HEADER:
                any_remain = True
                in_section |= slot.proposed is None
            elif fact and slot.text is None and not slot.followers:
                in_header = fact.line <= sheet.document.frontmatter.end
                if (in_header and is_deleted and any_remain) or (
                    in_section and (slot.kind is Kind.HEADING or _frames_table(fact))
                ):
                    slot.text = body(fact)
            in_section &= slot.kind is not Kind.HEADING
        return any_remain or any(slot.text and slot.kind is Kind.DESCRIPTION for slot in sheet.slots)

    def _lost_table_heads(
        self, file: FileChange, sheet: Sheet | None, arrivals: dict[object, Slot]
    ) -> dict[int, list[Fact]]:
        """For each row added to a table that is gone, by its start: that table's head. Its rows share one list."""
        if any(slot.current and _frames_table(slot.current) for slot in arrivals.values()):
            return {}  # the table may only have been rewritten
        heads: dict[int, list[Fact]] = {}
        head: list[Fact] = []
        for step in file.steps:
            if step.new is None:
                continue
            if step.new.kind is Kind.ROW:
                heads |= {step.new.start: head} if step.change and not step.change.old else {}
            elif step.old and not step.change and _frames_table(step.old):
                slot = self._tracker.slot_of(file.old_path or "", step.old)
                head = [] if slot and slot.sheet is sheet else [*head[-1:], step.new]
            else:
                head = []
        return {start: head for start, head in heads.items() if len(head) == 2}

    def _wanted(self, file: FileChange, whole: bool) -> Sequence[bool]:
        """For each step, whether to apply it. Headings, table heads and frontmatter go with the facts under them."""
        if whole:
            return [True] * len(file.steps)
        wanted, section_gains = [], False
        header_end = _header_steps(file.steps)
        for index, step in reversed(list(enumerate(file.steps))):
            change, in_header = step.change, index < header_end
            if change and change.fact.is_claim and not (in_header and not file.old_path):
                wanted.append(self._is_picked(fact_key(change)))
                section_gains |= wanted[-1] and step.old is None
            elif in_header:
                wanted.append(not file.old_path)
            else:
                wanted.append(section_gains and step.old is None)
            section_gains &= not (step.new and step.new.kind is Kind.HEADING)
        return wanted[::-1]

    def _source(self, change: FactChange) -> Slot | None:
        return self._tracker.slot_of(change.old_path, change.old) if change.old and change.old_path else None

    def _restyle(self, slot: Slot, step: Step, whole: bool) -> None:
        assert step.old and step.new and slot.current
        slot.proposed = step.new
        if whole and body(slot.current) == body(step.old) != body(step.new):
            slot.text, slot.kind = slot.sheet.written(body(step.new)), step.new.kind

    def _remove(self, change: FactChange, slot: Slot | None) -> None:
        if slot is None or slot.current is None:
            return
        if change.new:  # it moves; unless it already has, `_insert` puts it in its new place
            if not self._has_arrived(change, slot):
                slot.text = None
        elif (texts := self._outcome(change, slot)) != [body(slot.current)]:
            slot.text = slot.sheet.written(texts[0]) if texts else None

    def _has_arrived(self, change: FactChange, slot: Slot) -> bool:
        return self._tracker.is_new(slot) and slot.sheet.path == (self._tracker.path_of(change.path) or change.path)

    def _insert(
        self, change: FactChange, new: Fact, anchor: Slot, lead: str, arrivals: dict[object, Slot]
    ) -> Slot | None:
        source, twin = self._source(change), arrivals.pop(_identity(new), None)
        if source and self._has_arrived(change, source):
            return self._fill(source, self._outcome(change, source), new, lead)
        if twin and twin.current:
            if twin.current.text == new.text:
                twin.proposed = new
                return twin
            clash = Conflict(twin.sheet.path, body(twin.current), body(new), None)
            return self._fill(twin, _texts(self._ask(clash), clash), new, lead)
        if not (texts := self._outcome(change, source)):
            return None
        slot = Slot(anchor.sheet, new.kind, None, (lead, gap(new)))
        _past_arrivals(anchor, new, arrivals).followers.append(slot)
        return self._fill(slot, texts, new, lead)

    def _fill(self, slot: Slot, texts: list[str], new: Fact, lead: str) -> Slot:
        first, others = texts[0] if texts else None, texts[1:]
        slot.proposed = new
        if slot.current is None or first != body(slot.current):
            slot.text, slot.kind = first and slot.sheet.written(first), new.kind
        for text in others:
            slot.followers.append(Slot(slot.sheet, new.kind, slot.sheet.written(text), (gap(new), gap(new))))
        return slot.followers[-1] if others else slot

    def _outcome(self, change: FactChange, slot: Slot | None) -> list[str]:
        """What stands in the result for this fact: nothing, one wording, or two."""
        current = slot.current if slot else None
        now, earlier, proposed = (fact and fact.text for fact in (current, change.old, change.new))
        if now == earlier:
            return [body(change.new)] if change.new else []
        if proposed in (now, earlier) or change.fact.kind is Kind.MARKUP:
            return [body(current)] if current else []
        kept, taken, was = (body(fact) if fact else None for fact in (current, change.new, change.old))
        conflict = Conflict(slot.sheet.path if slot else change.path, kept, taken, was)
        return _texts(self._ask(conflict), conflict)


def _frames_table(fact: Fact) -> bool:
    return fact.kind is Kind.MARKUP and "|" in fact.text


def _put_back(head: list[Fact], anchor: Slot) -> Slot:
    """Put a table's head after `anchor`, and return its last line. The list is emptied, so this happens once."""
    lead = "\n\n"
    while head:
        fact = head.pop(0)
        slot = Slot(anchor.sheet, fact.kind, anchor.sheet.written(body(fact)), (lead, gap(fact)), proposed=fact)
        anchor.followers.append(slot)
        anchor, lead = slot, gap(fact)
    return anchor


def _past_arrivals(anchor: Slot, new: Fact, arrivals: dict[object, Slot]) -> Slot:
    """Where both sides added at one place, the slot that the proposal's fact follows."""
    while anchor.current and not anchor.followers:
        following = anchor.sheet.by_start.get(anchor.current.end)
        if following is None or (fact := following.current) is None:
            break
        if _identity(fact) not in arrivals or not _goes_first(fact, new, anchor.kind):
            break
        anchor = following
    return anchor


def _goes_first(arrival: Fact, new: Fact, above: Kind) -> bool:
    """Each addition stays in its section, in its list or table, and under its parent item."""
    if Kind.SEQUEL in (arrival.kind, new.kind):
        return arrival.kind is Kind.SEQUEL
    if new.kind is Kind.HEADING:
        return arrival.kind is not Kind.HEADING
    above = Kind.ITEM if above is Kind.SEQUEL else above
    is_same_list = arrival.kind in (Kind.ITEM, Kind.ROW) and arrival.kind in (new.kind, above)
    return is_same_list and _indent(arrival) >= _indent(new)


def _indent(fact: Fact) -> int:
    return len(fact.source) - len(fact.source.lstrip())


def _identity(fact: Fact) -> object:
    """A file has one description and one of each field, whatever they say."""
    return (
        fact.source.partition(":")[0]
        if fact.kind in _HEADER
        else (fact.kind, fact.text, fact.text == "---" and fact.line > 1)
    )


def _header_steps(steps: Sequence[Step]) -> int:
    """How many steps the frontmatter takes."""
    kinds = [fact.kind for step in steps if (fact := step.new or step.old)]
    last = max((index for index, kind in enumerate(kinds) if kind in _HEADER), default=-2)
    return last + 2


def _texts(answer: Answer, conflict: Conflict) -> list[str]:
    if isinstance(answer, Rewritten):
        return [answer.text.rstrip()] if answer.text.strip() else []
    sides = {
        Choice.KEEP: [conflict.current],
        Choice.TAKE: [conflict.proposed],
        Choice.BOTH: [conflict.current, conflict.proposed],
    }
    return [text for text in sides[answer] if text is not None]
