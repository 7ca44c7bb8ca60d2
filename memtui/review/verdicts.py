"""What the person wants of an item: all of it, some of it, their own wording, or none."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from memtui.git.checkout import DiskFile
from memtui.history.comparison import Comparison, FactChange, PickKey, compare
from memtui.history.picks import Pick, picks, with_needs
from memtui.memory.edits import in_form_of
from memtui.memory.facts import Change, Name
from memtui.memory.outline import with_words
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.decisions import APPROVED, PARTLY, REJECTED
from memtui.review.items import Item, State


@dataclass(frozen=True)
class Verdict:
    """What the person wants of one item."""

    item: Item
    approve: bool = True
    picked: Collection[PickKey] | None = None
    """Of `comparison`. None takes all."""
    edited: Snapshot | None = None
    """The item's result, with the person's own wording."""

    @cached_property
    def comparison(self) -> Comparison:
        if self.edited is None:
            return self.item.comparison
        return between(self.item, self.item.before, self.edited)

    @cached_property
    def parts(self) -> list[Pick]:
        """What can be picked, in the order that `review show` numbers it."""
        return list(picks(self.comparison))

    @cached_property
    def taken(self) -> frozenset[PickKey]:
        """The picks, with those that they need."""
        if self.picked is None:
            return frozenset(pick.key for pick in self.parts)
        return with_needs(self.comparison, self.picked)

    def rewritten(self, path: str, text: str) -> "Verdict":
        """With one of the proposal's files replaced. Facts that were left out stay so."""

        result = self.edited or self.item.after
        document = result.document(path)
        data = document.encoding.encode_for(path, in_form_of(document.text, text))
        verdict = Verdict(
            self.item, edited=result.with_files({path: DiskFile(result.files[path].mode, len(data), data)})
        )
        if self.picked is None:
            return verdict
        left_out = {label for label, key in _labelled(self.comparison) if key not in self.taken}
        return replace(
            verdict, picked=frozenset(key for label, key in _labelled(verdict.comparison) if label not in left_out)
        )

    def reworded(self, change: FactChange, text: str, keep_marker: bool = False) -> "Verdict":
        """With the person's own `text` in place of one new fact's source, or only of its words."""
        assert change.new
        document = (self.edited or self.item.after).document(change.path)
        return self.rewritten(change.path, with_words(document, change.new, text, keep_marker).text)

    @property
    def word(self) -> str:
        if not self.approve:
            return REJECTED
        is_whole = self.picked is None or all(pick.key in self.taken for pick in self.parts)
        return APPROVED if is_whole else PARTLY

    @property
    def changes_files(self) -> bool:
        return (self.word != APPROVED or self.edited is not None) if self.item.state is State.APPLIED else self.approve

    def refused(self) -> list[Name]:
        """The facts that it would have written, in their places, and the person did not want."""
        changes = self.comparison.facts
        new = (each for each in changes if each.new and (each.changes_place or each.change is not Change.MOVED))
        left_out: list[Name] = [each.fact.name for each in new if not self.approve or each.key not in self.taken]
        if self.edited is None:
            return left_out
        kept = {each.fact.text for each in changes if each.new}
        proposed = (each for each in self.item.comparison.facts if each.new and each.change is not Change.MOVED)
        return [*left_out, *(each.fact.name for each in proposed if each.fact.text not in kept)]

    def wanted(self) -> Iterator[Name]:
        """The facts that the person agrees to have written."""
        if self.approve:
            yield from (each.fact.name for each in self.comparison.facts if each.new and each.key in self.taken)


def _labelled(comparison: Comparison) -> Iterator[tuple[object, PickKey]]:
    """Equal words are told apart by their order, since an edit may reword what they stand under."""
    seen = Counter[object]()
    for pick in picks(comparison):
        seen[pick.label] += 1
        yield (pick.label, seen[pick.label]), pick.key


def between(item: Item, before: Snapshot, after: Snapshot) -> Comparison:
    return compare(item.memory, before, after, differences_between(before, after))
