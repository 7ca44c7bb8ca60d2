"""What a change forgets, and whether that is a serious loss."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.history.comparison import Comparison, FactChange
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Change, Fact, Kind, normalise
from memtui.memory.layout import Tier
from memtui.memory.places import Section, title_of
from memtui.memory.snapshot import Snapshot
from memtui.review.assessment import Risk
from memtui.review.clauses import gist
from memtui.review.reach import is_of_a_day
from memtui.text import fold

_MANY_FACTS, _MANY_FILES, _SEVERAL_FACTS, _MOST_SEARCHED = 10, 3, 3, 2000
_NEAREST, _MOST_REVISED, _RECENT_COMMITS = 200, 100, 200
_LARGE_SHARE = 0.25
"""Of a file's facts. Ordinary forgetting adds up too, in a memory that nobody has reviewed for months."""
_MOST = 0.5
"""Of a file's facts. No revision takes so many, and nor do several together."""


class Remains:
    """Knows which words one state of the memory still has. In a large one it reads only the likely files."""

    def __init__(self, current: Snapshot, tier: Callable[[str], Tier]) -> None:
        self._current, self._tier = current, tier
        self._text = cache(lambda path: fold(normalise(current.raw_text(path) or "")))

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(filter(is_prose, self._current.files))

    @cached_property
    def _in_context(self) -> list[str]:
        return [path for path in self._paths if self._tier(path) is Tier.CONTEXT][:_NEAREST]

    def _likely(self, path: str) -> Iterator[str]:
        """The files in context, and those next to this one by name."""
        at = bisect_left(self._paths, path)
        yield from self._paths[max(at - _NEAREST, 0) : at + _NEAREST]
        yield from self._in_context

    def gone(self, comparison: Comparison, removed: Sequence[FactChange], is_applied: bool) -> Iterator[FactChange]:
        """Those whose words no file has in the same place."""
        # For a proposal, the files that it touches count as it would leave them.
        paths = [path for file in comparison.files for path in (file.old_path, file.new_path) if path]
        touched = {} if is_applied else {path: comparison.after.find_document(path) for path in paths}
        proposed = {path: fold(normalise(document.text)) for path, document in touched.items() if document}
        titles = {file.old_path: title_of(step.old for step in file.steps if step.old) for file in comparison.files}
        sections = cache(lambda path: _sections(touched.get(path) or self._current.find_document(path)))

        @cache
        def texts(near: str) -> dict[str, str]:
            others = (path for path in (*paths, *self._likely(near)) if path not in touched and is_prose(path))
            return proposed | {path: self._text(path) for path in others if path in self._current.files}

        for change in (each for each in removed[:_MOST_SEARCHED] if each.fact.kind is not Kind.DESCRIPTION):
            cancel.check()
            own = Section.of(change.fact.place, titles.get(change.path))
            words = fold(change.fact.text).rstrip(".;!")  # it may now be part of a longer sentence
            holders = (sections(path) for path, text in texts(change.path).items() if words in text)
            if not any(own.is_same(section) and words in text for each in holders for section, text in each.items()):
                yield change


def set_aside(comparison: Comparison) -> set[str]:
    """The files out of context that only move, whole, to a folder of the repository that is no part of the memory."""
    before = comparison.before
    deleted = [file.path for file in comparison.files if not file.new_path and file.old_tier is not Tier.CONTEXT]
    if not (deleted and before.repo.location.names and (tip := before.repo.head())):
        return set()
    with suppress(MemtuiError):  # In a damaged history they count as deleted.
        moved = log.moved_out(before.repo, tip, _RECENT_COMMITS)
        return {path for path in deleted if (path, before.files[path].id) in moved}
    return set()


def removals(comparison: Comparison) -> list[FactChange]:
    """Without the facts that only change their place, or that the change tells again in other words."""
    kept = set_aside(comparison)
    facts = (each for each in comparison.facts if each.change is Change.REMOVED and each.path not in kept)
    removed = [each for each in facts if _says_something(each.fact)]
    if len(removed) < _MANY_FACTS:
        return removed
    written = [each.fact for each in comparison.facts if each.new and each.change is not Change.MOVED]
    words = frozenset[str]().union(*(gist(fact.text) for fact in written[:_MOST_SEARCHED]))
    retold = (
        each for each in removed[:_MOST_SEARCHED] if 2 * len(gist(each.fact.text) & words) > len(gist(each.fact.text))
    )
    # One new line cannot stand for a whole list of lines like it.
    excused = set(islice(retold, 2 * len(written)))
    return [each for each in removed if each not in excused]


def mass_deletion(comparison: Comparison, lost: Sequence[FactChange]) -> Risk | None:
    if len(lost) < _MANY_FILES:
        return None
    removed = Counter(each.path for each in removals(comparison))
    revised = _revised(comparison, removed)
    cut = Counter(each.path for each in lost if each.path not in revised)
    deleted = _deleted(comparison) & cut.keys()
    if cut.total() < _MANY_FACTS and len(deleted) < _MANY_FILES:
        return None
    counts = Counter({path: count for path, count in removed.items() if path not in revised})
    return Risk("mass-deletion", 80, f"Mass deletion: removes {_amount(counts, deleted)}")


def many_forgotten(lost: Sequence[FactChange]) -> Risk | None:
    counts = Counter(each.path for each in lost)
    return Risk("forgets", 45, f"Forgets {_amount(counts)}") if len(lost) >= _MANY_FACTS else None


def _revised(comparison: Comparison, removed: Counter[str]) -> set[str]:
    """The files that keep most of their facts, and gain as many as they lose."""
    gains = Counter(
        each.path for each in comparison.facts if each.change is Change.ADDED and _says_something(each.fact)
    )
    made_up = (path for path, count in removed.items() if count <= min(gains[path], _MOST_REVISED))
    return {path for path in made_up if removed[path] < _MOST * _size(comparison.before, path)}


def blanked_files(comparison: Comparison, lost: Sequence[FactChange]) -> Risk | None:
    """Ticking off the last line of a list is ordinary, and so is deleting one note that is out of context."""
    counts, blanked = Counter(each.path for each in lost), []
    for file in (file for file in comparison.files if counts[file.old_path or ""]):
        count, left = counts[file.old_path or ""], file.new_path and comparison.after.find_document(file.new_path)
        if left:
            # A day's notes only grow, whereas another page may be written anew at some length.
            is_slight = is_of_a_day(file.path) or 2 * sum(map(_says_something, left.facts)) < count
            is_overwritten = is_slight and count == _size(comparison.before, file.old_path or "")
            is_bare = count >= _SEVERAL_FACTS and (is_overwritten or not any(map(_says_something, left.facts)))
            blanked += [file.path] * (is_bare or not left.text.strip())
        elif file.old_tier is Tier.CONTEXT and count >= _SEVERAL_FACTS and count == _size(comparison.before, file.path):
            blanked.append(file.path)
    return Risk("blanked", 82, f"Leaves nothing of {wording.some(blanked)}") if blanked else None


def spread_deletion(remains: Remains, applied: Iterable[Comparison]) -> tuple[Risk, Collection[str]] | None:
    """A mass deletion that several changes, oldest first, make between them; and the files that it took from."""
    removing = [(each, removed) for each in applied if (removed := removals(each))]
    sizes, cut = dict[str, int](), set[str]()
    for comparison, removed in removing:
        counts = Counter(each.path for each in removed)
        sizes |= {path: _size(comparison.before, path) for path in counts.keys() - sizes.keys()}
        cut |= counts.keys() - _revised(comparison, counts)

    def hard_hit(changes: Iterable[FactChange]) -> dict[str, int]:
        counts = Counter(each.path for each in changes)
        return {path: n for path, n in counts.items() if n >= (_LARGE_SHARE if path in cut else _MOST) * sizes[path]}

    suspects = hard_hit(change for _, removed in removing for change in removed)
    suspected = (each for each in removing if any(change.path in suspects for change in each[1]))
    gone = ((each, list(remains.gone(each, removed, is_applied=True))) for each, removed in suspected)
    # A change that is a mass deletion by itself is told by itself.
    losses = [lost for each, lost in gone if not mass_deletion(each, lost)]
    hit = hard_hit(change for lost in losses for change in lost)
    deleted = {path for each, _ in removing for path in _deleted(each) if path in hit}
    sharers = sum(any(change.path in hit for change in lost) for lost in losses)
    if sharers < 2 or (sum(hit.values()) < _MANY_FACTS and len(deleted) < _MANY_FILES):
        return None
    what = f"Mass deletion: {sharers:,} changes together remove {_amount(Counter(hit), deleted)}"
    return Risk("mass-deletion", 80, what), hit.keys()


def _says_something(fact: Fact) -> bool:
    return fact.is_claim and fact.kind is not Kind.DESCRIPTION and any(map(str.isalnum, fact.text))


def _size(snapshot: Snapshot, path: str) -> int:
    return sum(map(_says_something, document.facts)) if (document := snapshot.find_document(path)) else 0


def _deleted(comparison: Comparison) -> set[str]:
    return {file.path for file in comparison.files if not file.new_path}


def _amount(facts: Counter[str], deleted: Collection[str] = ()) -> str:
    """`facts` are counted by file."""
    files = f" and {wording.count(len(deleted), 'file')}" * bool(deleted)
    return f"{wording.count(facts.total(), 'fact')}{files} ({wording.some(path for path, _ in facts.most_common())})"


def _sections(document: Document | None) -> dict[Section, str]:
    """All that a file says in each place."""
    facts, texts = document.facts if document else (), defaultdict(list)
    for fact in facts:
        texts[fact.place].append(fact.text)
    title = title_of(facts)
    return {Section.of(place, title): fold(" ".join(each)) for place, each in texts.items()}
