"""Keeps the agent's unreviewed words out of what a person's change accepts.

A rewritten link, a replacement or a revert writes whole facts, but the person has not thereby read them.
"""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from memtui import cancel
from memtui.git.repository import EntryPair
from memtui.memory.facts import Fact
from memtui.memory.snapshot import Snapshot
from memtui.review.versions import Entries, Versions
from memtui.text import fold

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange

_LINK_TARGET = re.compile(r"\]\([^()]*\)|\[\[[^\[\]]*\]\]")


def without_unreviewed(
    versions: Versions,
    state: Snapshot,
    entries: Entries,
    change: Mapping[str, EntryPair],
    origins: Mapping[str, str],
    unreviewed: Iterable[tuple[str, EntryPair]] = (),
) -> Entries:
    """`entries`, which carry `change` into `state`, without the facts that it made from one that `state` lacks.

    `unreviewed` are earlier changes whose facts it may have brought back.
    """
    pairs = {path: (change[origins.get(path, path)][0], new) for path, (_, new) in change.items() if new}
    pairs |= {path: (old, None) for path, (old, new) in change.items() if not new and path not in origins.values()}
    unreviewed = list(unreviewed)
    if not unreviewed and all(state.files.get(path) == old for path, (old, _) in change.items()):
        return entries
    documents = (versions.prose(path, state.files.get(path)) for path in change)
    accepted = {fact.name for document in documents if document for fact in document.facts}
    made = [each for path, pair in pairs.items() for each in versions.changes(path, *pair) or ()]
    written = {each.new.name for each in made if each.new}
    sound = {each.new.name for each in made if each.new and each.old and each.old.name in accepted}
    foreign = [(each.old, each.new) for each in made if each.old and each.old.name not in accepted]
    held = {new.name for _, new in foreign if new}
    held |= {each.new.name for path, pair in unreviewed for each in versions.changes(path, *pair) or () if each.new}
    # What went to another file, or changed too much to be matched, is known by its words.
    taken = [words for old, new in foreign if not new and old.is_claim and (words := _words(old))]

    def is_own(each: "FactChange") -> bool:
        cancel.check()
        if not each.new or each.new.name in accepted:
            return True
        if each.new.name in held or each.new.name not in written:
            return False
        words = _words(each.new)
        return each.new.name in sound or not any(2 * len(words & other) > len(other) for other in taken)

    kept, unread = dict(entries), {new for _, (_, new) in unreviewed}
    for path, entry in entries.items():
        mine = state.files.get(origins.get(path, path))
        if entry and (changes := versions.changes(path, mine, entry)) and not all(map(is_own, changes)):
            kept[path] = versions.between(path, mine, entry, is_own)
        elif entry and not changes and entry in unread:
            kept[path] = mine
    return kept


def _words(fact: Fact) -> set[str]:
    return set(re.findall(r"\w+", fold(_LINK_TARGET.sub(" ", fact.text))))
