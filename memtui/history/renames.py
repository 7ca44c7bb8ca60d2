"""Finds renames by pairing deleted files with added ones."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from memtui.git import log
from memtui.git.repository import EntryPair, Repository
from memtui.memory.document import Document

_TOO_COMMON = 20


def find_renames(
    differences: Mapping[str, EntryPair],
    old_document: Callable[[str], Document | None],
    new_document: Callable[[str], Document | None],
    known: Mapping[str, str],
) -> dict[str, str]:
    """Old path by new path: known ones, then files with the same content, then those that share half their facts."""
    gone = {path: old.id for path, (old, new) in differences.items() if old and not new}
    come = {path: new.id for path, (old, new) in differences.items() if new and not old}
    renames = {new: old for new, old in known.items() if new in come and old in gone}
    for new, old in renames.items():
        del gone[old], come[new]
    for same_name in (True, False):
        by_content = defaultdict(list)
        for path, content in gone.items():
            by_content[content, posixpath.basename(path) if same_name else ""].append(path)
        for path, content in list(come.items()):
            if same := by_content[content, posixpath.basename(path) if same_name else ""]:
                renames[path] = same.pop()
                del gone[renames[path]], come[path]
    if gone and come:
        renames |= _by_facts(
            {path: _texts(old_document(path)) for path in gone}, {path: _texts(new_document(path)) for path in come}
        )
    return renames


def renamed_since(repo: Repository, earlier: str, tip: str) -> dict[str, str]:
    """Each file's path at `tip` by its path at `earlier`, followed commit by commit, however much its text drifted."""
    origins: dict[str, str] = {}
    if repo.has(earlier):
        for old, new in reversed(log.renames(repo, tip, since=earlier)):
            origins[new] = origins.pop(old, old)
    return {old: new for new, old in origins.items() if old != new}


def _texts(document: Document | None) -> set[str]:
    facts = document.facts if document else ()
    return {fact.text for fact in facts if fact.is_claim} or {fact.text for fact in facts}


def _by_facts(gone: dict[str, set[str]], come: dict[str, set[str]]) -> dict[str, str]:
    holders = defaultdict(list)
    for path, texts in gone.items():
        for text in texts:
            holders[text].append(path)
    scored = []
    for path, texts in come.items():
        shared = Counter(old for text in texts if len(holders[text]) < _TOO_COMMON for old in holders[text])
        scored += [(-number / max(len(texts), len(gone[old])), path, old) for old, number in shared.items()]
    renames: dict[str, str] = {}
    taken = set()
    for score, path, old in sorted(scored):
        if -score >= 0.5 and path not in renames and old not in taken:
            renames[path] = old
            taken.add(old)
    return renames
