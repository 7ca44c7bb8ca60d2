"""Decides which of the facts that a commit took away became which of those it brought."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from memtui import cancel
from memtui.history.index import likeness
from memtui.history.index.likeness import ANYWHERE, SAME_FILE, SAME_PLACE, Wording
from memtui.history.index.reading import Claims

_FEW_PAIRS = 400
_TOO_COMMON = 60
_FEW_SEARCHES, _MOST_HOLDERS = 50, 500
_NEARLY_THE_SAME = 0.88


class Version:
    """One side of a changed file."""

    def __init__(self, path: str, claims: Claims) -> None:
        self.path, self.claims = path, claims
        self._searches = 0

    @cached_property
    def labels(self) -> Counter[str | None]:
        return Counter(map(likeness.label, self.claims))

    @cached_property
    def _lowered(self) -> list[tuple[str, str]]:
        return [(text, text.casefold()) for text in self.claims]

    @cached_property
    def _holders(self) -> dict[str, list[Wording]]:
        holders = defaultdict(list)
        for wording in map(Wording, self.claims):
            for word in wording.bag:
                holders[word].append(wording)
        return holders

    def that_may_hold(self, words: frozenset[str]) -> Iterator[Wording]:
        """Scanning is quickest for the usual few searches. One for each fact would take quadratic time."""
        self._searches += 1
        if words and self._searches > _FEW_SEARCHES:
            fewest = min((self._holders.get(word, []) for word in words), key=len)
            return islice(fewest, _MOST_HOLDERS)
        found = self._lowered
        for word in sorted(words, key=len, reverse=True):
            found = [each for each in found if word in each[1]]
        return (Wording(text) for text, _ in found)


class Loose(Wording):
    """A fact that is on one side of a commit only. `after` is the last unchanged fact before it."""

    def __init__(self, version: Version, text: str, after: str | None) -> None:
        super().__init__(text)
        self.version, self.after = version, after
        self.is_description = version.claims[text]
        self.partner: Loose | None = None


Sides = tuple[list[Loose], list[Loose]]


def pair(files: Sequence[Sides]) -> None:
    """Give partners to the facts that went from and came to each file: the same text first, then the most alike."""
    gone, come = ([loose for sides in files for loose in sides[side]] for side in (0, 1))
    if not gone or not come:
        return
    _pair_same(gone, come)
    scored = [
        (score, old, new, old.after == new.after)
        for sides in files
        for old, new in _candidates(*map(_single, sides))
        if (score := _within_a_file(old, new))
    ]
    if len(files) > 1:
        scored += [
            (score, old, new, False)
            for old, new in _candidates(_single(gone), _single(come))
            if (score := likeness.likeness(old, new)) >= ANYWHERE
        ]
    for _, old, new, in_place in sorted(scored, key=lambda each: -each[0]):
        if not old.partner and not new.partner and not _share_only_a_template(old, new, in_place):
            old.partner, new.partner = new, old


def _within_a_file(old: Loose, new: Loose) -> float:
    """0 if they are too unlike. Otherwise their likeness, and a little more for being near each other."""
    score, in_place = likeness.likeness(old, new), old.after == new.after
    if old.is_description and new.is_description:
        return score + SAME_PLACE  # a file has one description
    if score >= (SAME_PLACE if in_place else SAME_FILE):
        return score + (0.15 if in_place else 0.1)
    return SAME_PLACE + score if score and in_place and _have_their_own_label(old, new) else 0


def _have_their_own_label(old: Loose, new: Loose) -> bool:
    label = likeness.label(old.text)
    return (
        bool(label)
        and label == likeness.label(new.text)
        and old.version.labels[label] == new.version.labels[label] == 1
    )


def _share_only_a_template(old: Loose, new: Loose, in_place: bool) -> bool:
    shared = old.bag & new.bag
    if shared in (old.bag, new.bag) or (old.is_description and new.is_description):
        return False
    if in_place and (likeness.differ_in_one_number(old, new) or _have_their_own_label(old, new)):
        return False
    if likeness.differ_in_subject_and_value(old, new):
        return True
    if in_place and likeness.likeness(old, new) >= _NEARLY_THE_SAME:
        return False
    return any(likeness.share_only(old, new, side.version.that_may_hold(shared)) for side in (old, new))


def _single(facts: list[Loose]) -> list[Loose]:
    return [loose for loose in facts if not loose.partner]


def _pair_same(gone: list[Loose], come: list[Loose]) -> None:
    waiting = defaultdict(list)
    for loose in reversed(come):
        waiting[loose.text].append(loose)
    for loose in gone:
        if same := waiting.get(loose.text):
            loose.partner = same.pop()
            loose.partner.partner = loose


def _candidates(gone: list[Loose], come: list[Loose]) -> Iterator[tuple[Loose, Loose]]:
    """All pairs; or, if those are many, for each old fact the new ones that share most of its rarer words."""
    if len(gone) * len(come) <= _FEW_PAIRS:
        yield from ((old, new) for old in gone for new in come)
        return
    holders = defaultdict(list)
    for new in come:
        for word in _features(new):
            holders[word].append(new)
    descriptions = [new for new in come if new.is_description]
    for old in gone:
        cancel.check()
        lists = sorted(filter(None, map(holders.get, _features(old))), key=len)[:12]
        shared = Counter(new for each in lists if len(each) <= _TOO_COMMON for new in each)
        yield from ((old, new) for new, _ in shared.most_common(6))
        if old.is_description and len(descriptions) == 1:
            yield old, descriptions[0]


def _features(loose: Loose) -> dict[str, None]:
    words = loose.words
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))])
