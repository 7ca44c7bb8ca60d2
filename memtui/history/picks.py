"""The parts of a comparison that can be taken or left, and what each needs so that every fact keeps its place."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from memtui.history.comparison import Comparison, FactChange, FileChange, PickKey, Step
from memtui.memory.facts import Change, Fact, Kind


class Pick(NamedTuple):
    """A change to one fact. Without a `change`, it is the file's own rename, or an edit that no fact shows."""

    key: PickKey
    file: FileChange
    change: FactChange | None

    @property
    def label(self) -> tuple[str, str | None]:
        """The path and the fact's text. Unlike the key, these stay the same after an edit elsewhere in the file."""
        return self.file.path, self.change.fact.text if self.change else None


def _claims(file: FileChange) -> list[tuple[Step, FactChange]]:
    return [(step, step.change) for step in file.steps if step.change and step.change.is_shown]


def picks(comparison: Comparison) -> Iterator[Pick]:
    for file in comparison.files:
        claims = _claims(file)
        if file.is_rename or not claims:
            yield Pick(file.key, file, None)
        yield from (Pick(change.key, file, change) for step, change in claims if step.new or not change.new)


def needed_changes(comparison: Comparison, picked: Collection[PickKey]) -> frozenset[PickKey]:
    """The picks and all that they need, including headings and table heads, which cannot be picked alone."""
    found = _reach(_needs(comparison), picked)
    for file in comparison.files:
        left: defaultdict[int, list[bool]] = defaultdict(list)
        for step in reversed(file.steps):
            if not step.old or step.old.kind is Kind.MARKUP:
                continue
            is_frame = step.change and step.change.change is Change.REMOVED and not step.old.is_claim
            if step.change and is_frame and left[step.old.start] and all(left[step.old.start]):
                found.add(step.change.key)  # The picks remove everything under it, so it goes too.
            if step.old.parent:
                left[step.old.parent.start].append(step.change is not None and step.change.key in found)
    return frozenset(found)


def with_needs(comparison: Comparison, picked: Collection[PickKey]) -> frozenset[PickKey]:
    """The picks and what they need: a child needs what it stands under, and a removed parent takes its children."""
    return frozenset(_reach(_needs(comparison), picked) & {pick.key for pick in picks(comparison)})


def without(comparison: Comparison, picked: Collection[PickKey], dropped: Collection[PickKey]) -> frozenset[PickKey]:
    """The picks without those that are dropped, and without those that need one of them."""
    needed_by = defaultdict(list)
    for key, needs in _needs(comparison).items():
        for need in needs:
            needed_by[need].append(key)
    return frozenset(picked) - _reach(needed_by, dropped)


def _reach(edges: Mapping[PickKey, list[PickKey]], starts: Iterable[PickKey]) -> set[PickKey]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _needs(comparison: Comparison) -> dict[PickKey, list[PickKey]]:
    needs: defaultdict[PickKey, list[PickKey]] = defaultdict(list)
    for file in comparison.files:
        steps = [(step, step.change, step.change.key) for step in file.steps if step.change]
        written = {step.new.start: key for step, _, key in steps if step.new}
        taken = {
            step.old.start: key for step, change, key in steps if step.old and (change.changes_place or not step.new)
        }
        taken |= {fact.start: key for fact, key in _ended_lead_ins(file)}
        for step, _, key in steps:
            needs[key] += _keys_above(step.new, written)
            for parent in _keys_above(step.old, taken):
                needs[parent].append(key)
        for step, _, description in steps if not file.old_path else ():
            if step.new and step.new.kind is Kind.DESCRIPTION and step.new.text:
                for key in file.pick_keys:  # A new file comes with its frontmatter.
                    needs[key].append(description)
        for group in (*_tables_with_another_head(file), *[file.pick_keys] * _is_indivisible(comparison, file)):
            for key, following in zip(group, [*group[1:], group[0]], strict=True):
                needs[key].append(following)
    return needs


def _ended_lead_ins(file: FileChange) -> Iterator[tuple[Fact, PickKey]]:
    """To the facts under it, a rewording that they cannot stand under is a removal."""
    parents = {step.new.parent.start for step in file.steps if step.new and step.new.parent}
    for step in file.steps:
        if step.change and step.old and step.new and not (step.new.invites_children or step.new.start in parents):
            yield step.old, step.change.key


def _is_indivisible(comparison: Comparison, file: FileChange) -> bool:
    """Whether the file was or becomes something other than text, such as a symlink."""
    if not (file.old_path and file.new_path and file.steps):
        return False
    if not any(step.old for step in file.steps):
        return comparison.before.find_document(file.old_path) is None
    return not any(step.new for step in file.steps) and comparison.after.find_document(file.new_path) is None


def _keys_above(fact: Fact | None, keys: Mapping[int, PickKey]) -> list[PickKey]:
    return [keys[above.start] for above in fact.ancestors if above.start in keys] if fact else []


def _tables_with_another_head(file: FileChange) -> Iterator[list[PickKey]]:
    """Rows make sense only under the columns that they were written for, so such a table changes all at once."""

    def in_table(step: Step) -> bool:
        return any(fact and fact.kind in (Kind.ROW, Kind.TABLE_HEAD) for fact in (step.old, step.new))

    for is_table, group in groupby(file.steps, in_table):
        changes = [step.change for step in group if step.change and is_table]
        if {Change.ADDED, Change.REMOVED} <= {each.change for each in changes if each.fact.kind is Kind.TABLE_HEAD}:
            yield [change.key for change in changes]
