"""Recognises files that are copies of other files, so that a copied folder is one finding and not hundreds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from memtui import wording
from memtui.changes.forgetting import forget_files
from memtui.changes.linking import rewrite_links, rewrite_quoted_paths
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health.repeats import Copy, Signatures
from memtui.memory.document import Document
from memtui.memory.places import Name, Section, title_of

_SHARE, _FEWEST_FACTS, _MOST_FILES = 0.8, 4, 12


def mirrors(
    files: Mapping[str, Signatures], groups: Sequence[Sequence[Copy]], in_context: Callable[[str], bool]
) -> dict[str, str]:
    """The original of each file that mostly repeats one. No original is itself a copy, and no copy is in context."""

    def precedence(path: str) -> tuple[bool, bool, int, str]:
        return not in_context(path), "/." in f"/{path}", path.count("/"), path

    shared: Counter[tuple[str, str]] = Counter()
    for group in groups:
        if len(paths := {copy.place.path for copy in group}) <= _MOST_FILES:
            shared.update(combinations(sorted(paths, key=precedence), 2))
    found: dict[str, str] = {}
    for original, copy in sorted(shared, key=lambda pair: (precedence(pair[1]), -shared[pair], precedence(pair[0]))):
        count, size = shared[original, copy], len(set(files[copy].whole))
        is_namesake = original.rpartition("/")[2] == copy.rpartition("/")[2]
        is_copy = count >= _SHARE * size and count >= (2 if is_namesake else _FEWEST_FACTS)
        if is_copy and not (in_context(copy) or copy in found or original in found):
            found[copy] = original
    return found


def by_folders(copies: Mapping[str, str]) -> dict[tuple[str, str], dict[str, str]]:
    """Grouped by what is left of the two paths without the end that they share."""
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for copy, original in copies.items():
        first, second = copy.split("/"), original.split("/")
        while first and second and first[-1] == second[-1]:
            del first[-1], second[-1]
        found["/".join(first), "/".join(second)][copy] = original
    return found


def _claims(document: Document) -> set[Name]:
    title = title_of(document.facts)
    return {(Section.of(fact.place, title).untitled, fact.text) for fact in document.facts if fact.is_claim}


def drop_mirrors(stage: Staging, copies: Mapping[str, str]) -> Intent:
    """Links to a copy go to its original."""
    for copy, original in copies.items():
        if lost := len(_claims(stage.document(copy)) - _claims(stage.document(original))):
            stage.warnings.append(
                f"{copy} has {wording.count(lost, 'fact')} that {original} has not in those words and places."
            )
    intent = forget_files(stage, list(copies))
    rewrite_links(stage, copies)
    rewrite_quoted_paths(stage, copies)
    return intent
