"""What a commit, a defrag above all, did with each fact that it found: kept, summarised or discarded."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from memtui import cancel
from memtui.git.objects import Commit
from memtui.history.comparison import FactChange, compare_commit
from memtui.history.points import find_point
from memtui.memory.document import is_prose
from memtui.memory.facts import Change, Fact, normalise
from memtui.memory.memory import Memory
from memtui.memory.places import Section, title_of
from memtui.memory.snapshot import Snapshot
from memtui.words import stems

_COVERED = 0.4
_MAX_PAIRS = 2_000_000


@dataclass(frozen=True)
class SummarisedFact:
    into: FactChange
    sources: tuple[tuple[str, Fact], ...]
    """Each fact that went into it, with its path."""


@dataclass(frozen=True)
class Fates:
    commit: Commit
    kept: int
    """Word for word, in the files that the commit touched. It includes those that moved."""
    moved: tuple[FactChange, ...]
    summarised: tuple[SummarisedFact, ...]
    discarded: tuple[FactChange, ...]
    new: tuple[FactChange, ...]
    repeats: tuple[FactChange, ...]
    """Removed, but still there word for word and under the same things, in this file or another."""


def find_fates(memory: Memory, revision: str) -> Fates:
    """A removed fact counts as summarised if a new wording shares enough of its words. That is a heuristic."""
    commit = find_point(memory.repo, revision)
    comparison, by_change = compare_commit(memory, commit), defaultdict(list)
    for change in comparison.facts:
        by_change[change.change].append(change)
    written = [(each, stems(each.fact.text)) for each in (*by_change[Change.REWORDED], *by_change[Change.ADDED])]
    sources = {each: [(each.old_path or "", each.old)] if each.old else [] for each, _ in written}
    discarded, repeats = [], []
    elsewhere = _still_held(comparison.after, {each.fact.text for each in by_change[Change.REMOVED]})
    title = cache(lambda path: title_of(comparison.before.document(path).facts))
    for gone in by_change[Change.REMOVED]:
        cancel.check()
        section = Section.of(gone.fact.place, title(gone.path)) if gone.fact.text in elsewhere else None
        if section and any(map(section.is_same, elsewhere[gone.fact.text])):
            repeats.append(gone)
            continue
        words = stems(gone.fact.text)
        candidates = written if len(written) * len(by_change[Change.REMOVED]) <= _MAX_PAIRS else []
        into, shared = max(
            ((each, len(words & own)) for each, own in candidates), key=lambda pair: pair[1], default=(None, 0)
        )
        if into and shared >= max(2, _COVERED * len(words)):
            sources[into].append((gone.path, gone.fact))
        else:
            discarded.append(gone)
    steps = (step for file in comparison.files if not file.is_rename for step in file.steps)
    in_place = sum(step.change is None and step.new is not None and step.new.is_claim for step in steps)
    return Fates(
        commit,
        in_place + len(by_change[Change.MOVED]),
        tuple(by_change[Change.MOVED]),
        tuple(SummarisedFact(into, tuple(parts)) for into, parts in sources.items() if parts),
        tuple(discarded),
        tuple(into for into, parts in sources.items() if not parts),
        tuple(repeats),
    )


def _still_held(snapshot: Snapshot, texts: set[str]) -> dict[str, set[Section]]:
    found = defaultdict(set)
    for path in filter(is_prose, snapshot.files if texts else ()):
        cancel.check()
        document = snapshot.find_document(path)
        squeezed = normalise(document.text) if document else ""
        if document and any(text[:30] in squeezed for text in texts):
            title = title_of(document.facts)
            for fact in document.facts:
                if fact.is_claim and fact.text in texts:
                    found[fact.text].add(Section.of(fact.place, title))
    return found
