"""Says which fact became which. Diffs, merges, lineage and Review all ask here, so they cannot disagree."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise, zip_longest

from memtui import cancel
from memtui.history import likeness
from memtui.history.likeness import ANYWHERE, SAME_FILE, SAME_SPOT, Wording
from memtui.memory.facts import Fact, Kind, heading_level
from memtui.words import common_runs

_FEW_PAIRS, _MOST_PAIRS_ACROSS_FILES = 400, 2_000_000
_TOO_COMMON = 60
_FEW_SEARCHES, _MOST_HOLDERS = 50, 500
_NEARLY_THE_SAME, _SOMEWHAT_ALIKE = 0.88, 0.3


class Version:
    """One side of a changed file."""

    def __init__(self, path: str, facts: Sequence[Fact]) -> None:
        self.path, self.facts = path, facts
        self._searches = 0

    @cached_property
    def labels(self) -> Counter[str | None]:
        return Counter(likeness.label(text) for text, _ in self._lowered)

    @cached_property
    def _lowered(self) -> list[tuple[str, str]]:
        return [(fact.text, fact.text.casefold()) for fact in self.facts if fact.is_claim]

    @cached_property
    def _holders(self) -> dict[str, list[Wording]]:
        holders = defaultdict(list)
        for wording in (Wording(text) for text, _ in self._lowered):
            for word in wording.bag:
                holders[word].append(wording)
        return holders

    def that_may_hold(self, words: frozenset[str]) -> Iterator[Wording]:
        """The facts that may have all these words. It scans at first, and builds an index once searches are many."""
        self._searches += 1
        if words and self._searches > _FEW_SEARCHES:
            fewest = min((self._holders.get(word, []) for word in words), key=len)
            return islice(fewest, _MOST_HOLDERS)
        found = self._lowered
        for word in sorted(words, key=len, reverse=True):
            found = [each for each in found if word in each[1]]
        return (Wording(text) for text, _ in found)


class ChangedFact(Wording):
    """A fact that differs between the two sides. Facts that share a `gap` lie between the same unchanged facts."""

    def __init__(self, version: Version, fact: Fact, gap: object) -> None:
        super().__init__(fact.text)
        self.version, self.path, self.fact, self.gap = version, version.path, fact, gap
        self.partner: ChangedFact | None = None

    @cached_property
    def features(self) -> dict[str, None]:
        """Its words, and each pair of neighbouring words."""
        return dict.fromkeys([*self.words, *map(" ".join, pairwise(self.words))])

    @cached_property
    def headings(self) -> list[Fact]:
        """The headings above it, innermost first."""
        return [above for above in self.fact.ancestors if above.kind is Kind.HEADING]


@dataclass
class Stretch:
    """A run of facts that differ, followed by a run of facts that are the same on both sides."""

    gone: list[ChangedFact]
    come: list[ChangedFact]
    kept: list[tuple[Fact, Fact]] = field(default_factory=list)

    def pairs(self) -> Iterator[tuple[ChangedFact | None, ChangedFact | None]]:
        """The differing facts in order, partners side by side where the order allows."""
        places = {each: index for index, each in enumerate(self.come)}
        done = 0
        for gone in self.gone:
            place = places.get(gone.partner, -1) if gone.partner else -1
            if place < done:
                yield gone, None
                continue
            yield from ((None, come) for come in self.come[done:place])
            yield gone, self.come[place]
            done = place + 1
        yield from ((None, come) for come in self.come[done:])


_Sides = tuple[list[ChangedFact], list[ChangedFact]]


class Matching:
    """The facts of all the files that one change touched, each with its counterpart if it has one."""

    def __init__(self, files: Sequence[tuple[Version, Version]]) -> None:
        self.stretches = [_line_up(*versions) for versions in files]
        """The stretches of each file, in order."""
        self._same_files = {(old.path, new.path) for old, new in files}
        self._reworded: set[Hashable] = set()
        # For each file, the stretches in which it differs.
        self._changed = [[stretch for stretch in own if stretch.gone or stretch.come] for own in self.stretches]
        everywhere = [stretch for stretches in self._changed for stretch in stretches]
        if any(stretch.gone for stretch in everywhere) and any(stretch.come for stretch in everywhere):
            self._pair_same(everywhere)
            self._pair_non_claims(everywhere)
            self._pair_claims(everywhere)

    def changes_place(self, old_path: str, old: Fact, path: str, new: Fact) -> bool:
        """Whether the fact now stands under something else. A heading or parent that was reworded is still the same."""
        if old.place == new.place:
            return False
        if (old_path, path) not in self._same_files and _differ_by_a_title(old, new):
            return False
        return not self._are_same(old_path, old.ancestors, path, new.ancestors)

    def _are_same(self, old_path: str, old: Iterator[Fact], path: str, new: Iterator[Fact]) -> bool:
        return all(
            was and now and (was.text == now.text or (old_path, was.name, path, now.name) in self._reworded)
            for was, now in zip_longest(old, new)
        )

    def _join(self, old: ChangedFact, new: ChangedFact) -> None:
        old.partner, new.partner = new, old
        if old.text != new.text:
            self._reworded.add((old.path, old.fact.name, new.path, new.fact.name))

    def _pair_same(self, everywhere: list[Stretch]) -> None:
        """Pair facts with identical words, also across files. Those that kept their place are paired first."""
        groups = [_single(stretches, _can_move) for stretches in self._changed]
        if len(groups) > 1:
            groups.append(_single(everywhere, _is_claim))
        for in_place in (True, False):
            for gone, come in filter(all, groups):
                waiting: defaultdict[Hashable, deque[ChangedFact]] = defaultdict(deque)
                texts = {old.text for old in gone if not old.partner}
                for new in come:
                    if new.text in texts and not new.partner:
                        waiting[_key(new.fact), in_place and new.fact.place].append(new)
                for old in gone if waiting else ():
                    if not old.partner and (same := waiting.get((_key(old.fact), in_place and old.fact.place))):
                        self._join(old, same.popleft())

    def _pair_non_claims(self, everywhere: list[Stretch]) -> None:
        """Pair reworded headings, fields and lines of code. They must be in the same stretch."""
        for stretch in (each for each in everywhere if each.gone and each.come):
            scored = [
                (score, old, new)
                for old, new in _candidates(*_single([stretch], _is_worded_non_claim))
                if old.fact.kind is new.fact.kind and (score := likeness.likeness(old, new)) >= SAME_SPOT
            ]
            for _, old, new in sorted(scored, key=lambda each: -each[0]):
                if not old.partner and not new.partner:
                    self._join(old, new)

    def _pair_claims(self, everywhere: list[Stretch]) -> None:
        pairs: dict[tuple[ChangedFact, ChangedFact], None] = {}
        for stretches in self._changed:
            gone, come = _single(stretches, _is_claim)
            pairs |= dict.fromkeys(_candidates(gone, come))
            for stretch in stretches if len(gone) * len(come) > _FEW_PAIRS and len(stretches) > 1 else ():
                pairs |= dict.fromkeys(_candidates(*_single([stretch], _is_claim)))
        scored = [(score, old, new) for old, new in pairs if (score := self._within_a_file(old, new))]
        gone, come = _single(everywhere, _is_claim) if len(self.stretches) > 1 else ([], [])
        if len(gone) * len(come) <= _MOST_PAIRS_ACROSS_FILES:
            scored += [
                (score, old, new)
                for old, new in _candidates(gone, come)
                if (old, new) not in pairs and (score := likeness.likeness(old, new)) >= ANYWHERE
            ]
        for _, old, new in sorted(scored, key=lambda each: -each[0]):
            if not old.partner and not new.partner and not self._share_only_a_template(old, new):
                self._join(old, new)

    def _in_one_section(self, old: ChangedFact, new: ChangedFact) -> bool:
        return self._are_same(old.path, iter(old.headings[:1]), new.path, iter(new.headings[:1]))

    def _at_one_spot(self, old: ChangedFact, new: ChangedFact) -> bool:
        return old.gap is new.gap and self._in_one_section(old, new)

    def _within_a_file(self, old: ChangedFact, new: ChangedFact) -> float:
        """The likeness of two facts of one file, raised a little if they are near each other. It is 0 if too low."""
        score = likeness.likeness(old, new)
        if _are_descriptions(old, new):
            return score + SAME_SPOT  # A file has only one description, so the two must be the same fact.
        if not score or (score < SAME_FILE and old.gap is not new.gap):
            return 0
        at_spot = self._at_one_spot(old, new)
        if score >= (SAME_SPOT if at_spot else SAME_FILE):
            return score + (0.15 if at_spot else 0.1)
        if at_spot and _have_their_own_label(old, new):
            return SAME_SPOT + score
        return score if at_spot and score >= _SOMEWHAT_ALIKE and _open_alike(old, new) else 0

    def _share_only_a_template(self, old: ChangedFact, new: ChangedFact) -> bool:
        if _are_descriptions(old, new) and (old.path, new.path) in self._same_files:
            return False
        if self._are_two_entries(old, new):
            return True
        shared, at_spot = old.bag & new.bag, self._at_one_spot(old, new)
        if shared in (old.bag, new.bag):
            return False
        if at_spot and (likeness.differ_in_one_number(old, new) or _have_their_own_label(old, new)):
            return False
        if likeness.differ_in_subject_and_value(old, new):
            return True
        if at_spot and likeness.likeness(old, new) >= _NEARLY_THE_SAME:
            return False
        return any(likeness.share_only(old, new, side.version.that_may_hold(shared)) for side in (old, new))

    def _are_two_entries(self, old: ChangedFact, new: ChangedFact) -> bool:
        """Whether these are separate entries of a log, going by the numbers in their headings and their text."""
        if old.fact.place == new.fact.place:
            return False
        if likeness.differ_in_numbers(*(" ".join(each.text for each in side.headings) for side in (old, new))):
            return old.gap is not new.gap or likeness.differ_in_numbers(old.text, new.text)
        return not self._in_one_section(old, new) and likeness.differ_in_numbers(old.text, new.text)


def _line_up(before: Version, after: Version) -> list[Stretch]:
    old, new = before.facts, after.facts
    start = _shared_length(iter(old), iter(new))
    end = _shared_length(reversed(old[start:]), reversed(new[start:]))
    stretches = [Stretch([], [], list(zip(old[:start], new[:start], strict=True)))]
    middle = old[start : len(old) - end], new[start : len(new) - end]
    runs = [(len(middle[0]), len(middle[1]), end)]
    if not {fact.text for fact in middle[0]}.isdisjoint(fact.text for fact in middle[1]):
        # Words that have the same place on both sides line up with each other, and not with a twin elsewhere.
        in_both = {fact.name for fact in middle[0]} & {fact.name for fact in middle[1]}
        keys = ([(_key(fact), fact.name in in_both and fact.place) for fact in side] for side in middle)
        runs[:0] = (run for run in common_runs(*keys) if run[2])
    old_done = new_done = start
    for old_start, new_start, length in ((start + a, start + b, length) for a, b, length in runs):
        gap = object()
        gone = [ChangedFact(before, fact, gap) for fact in old[old_done:old_start]]
        come = [ChangedFact(after, fact, gap) for fact in new[new_done:new_start]]
        old_done, new_done = old_start + length, new_start + length
        stretches.append(Stretch(gone, come, list(zip(old[old_start:old_done], new[new_start:new_done], strict=True))))
    return stretches


def _shared_length(old: Iterator[Fact], new: Iterator[Fact]) -> int:
    length = 0
    for was, now in zip(old, new, strict=False):
        if was is not now and (was.source != now.source or was.kind is not now.kind or was.place != now.place):
            break
        length += 1
    return length


def _key(fact: Fact) -> Hashable:
    return fact.source.rstrip() if fact.kind is Kind.LINE else (fact.is_claim, fact.text)


def _is_claim(fact: Fact) -> bool:
    return fact.is_claim


def _can_move(fact: Fact) -> bool:
    return fact.is_claim or (bool(fact.text) and fact.kind in (Kind.HEADING, Kind.FIELD))


def _is_worded_non_claim(fact: Fact) -> bool:
    """A table's head is never paired, because its rows mean something else under other columns."""
    return bool(fact.text) and fact.kind in (Kind.HEADING, Kind.FIELD, Kind.LINE)


def _single(stretches: Sequence[Stretch], wanted: Callable[[Fact], bool]) -> _Sides:
    return (
        [old for stretch in stretches for old in stretch.gone if not old.partner and wanted(old.fact)],
        [new for stretch in stretches for new in stretch.come if not new.partner and wanted(new.fact)],
    )


def _differ_by_a_title(old: Fact, new: Fact) -> bool:
    """Whether the two places differ only by a file's title, as when a section becomes a file of its own."""
    shorter, longer = sorted((old, new), key=lambda fact: len(fact.place))
    *_, title = longer.ancestors
    is_title = title.kind is Kind.HEADING and heading_level(title.source) == 1
    return is_title and bool(shorter.place) and longer.place[1:] == shorter.place


def _are_descriptions(old: ChangedFact, new: ChangedFact) -> bool:
    return old.fact.kind is new.fact.kind is Kind.DESCRIPTION


def _open_alike(old: ChangedFact, new: ChangedFact) -> bool:
    """Whether they are in one place, and either are both code or begin with the same words."""
    are_code = old.fact.kind is new.fact.kind is Kind.CODE
    return old.fact.place == new.fact.place and (are_code or old.words[:4] == new.words[:4])


def _have_their_own_label(old: ChangedFact, new: ChangedFact) -> bool:
    label = likeness.label(old.text)
    return (
        bool(label)
        and old.fact.place[len(old.headings) :] == new.fact.place[len(new.headings) :]
        and label == likeness.label(new.text)
        and old.version.labels[label] == new.version.labels[label] == 1
    )


def _candidates(gone: list[ChangedFact], come: list[ChangedFact]) -> Iterator[tuple[ChangedFact, ChangedFact]]:
    """The pairs to score. If there are many, each old fact gets only the new ones that share most of its rare words."""
    if len(gone) * len(come) <= _FEW_PAIRS:
        yield from ((old, new) for old in gone for new in come)
        return
    holders = defaultdict(list)
    for new in come:
        for word in new.features:
            holders[word].append(new)
    descriptions = [new for new in come if new.fact.kind is Kind.DESCRIPTION]
    for old in gone:
        cancel.check()
        lists = sorted(filter(None, map(holders.get, old.features)), key=len)[:12]
        shared = Counter(new for each in lists if len(each) <= _TOO_COMMON for new in each)
        yield from ((old, new) for new, _ in shared.most_common(6))
        if old.fact.kind is Kind.DESCRIPTION and len(descriptions) == 1:
            yield old, descriptions[0]
