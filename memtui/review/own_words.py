"""Keeps the agent's unreviewed words out of what a person's change accepts.

A rewritten link, a replacement or a revert writes whole facts, but the person has not thereby read them.
"""

import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.git.repository import EntryPair
from memtui.memory.document import is_prose
from memtui.memory.facts import Fact, Kind, Name
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.versions import Entries, Versions
from memtui.text import fold

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange

_LINK_TARGET = re.compile(r"\]\([^()]*\)|\[\[[^\[\]]*\]\]")


def only_relinked(
    versions: Versions, state: Snapshot, change: Mapping[str, EntryPair], origins: Mapping[str, str]
) -> set[str]:
    """The files that `state` has wholly or not at all, and in which nothing changed but where links lead.

    They stay as accepted as they were, so their facts need not be compared. A move can make thousands.
    """

    def without_targets(path: str, entry: Entry) -> str:
        return _LINK_TARGET.sub("[]", versions.read(path, entry).decode(errors="surrogateescape"))

    found, left = set(), set(origins.values())
    for path, (_, new) in change.items():
        cancel.check()
        source = origins.get(path, path)
        old = None if source == path and path in left else change[source][0]
        if old and new and is_prose(path) and state.files.get(source) in (old, None):
            with suppress(MemtuiError):
                if old == new or without_targets(path, old) == without_targets(path, new):
                    found.add(path)
    return found


def without_unreviewed(
    versions: Versions,
    state: Snapshot,
    live: Snapshot,
    entries: Entries,
    change: Mapping[str, EntryPair],
    origins: Mapping[str, str],
    unreviewed: Iterable[tuple[str, EntryPair]] = (),
    settled: Set[str] = frozenset(),
) -> Entries:
    """`entries`, which carry `change` into `state`, without the facts that it made from one that `state` lacks.

    `live` is the memory that it changed. `unreviewed` are earlier changes whose facts it may have brought back.
    The `settled` files are left as `entries` has them.
    """
    left = set(origins.values())
    pairs: dict[str, EntryPair]
    pairs = {path: (change[origins.get(path, path)][0], new) for path, (_, new) in change.items() if new}
    pairs |= {path: (old, None) for path, (old, new) in change.items() if not new and path not in left}
    pairs = {path: pair for path, pair in pairs.items() if path not in settled}
    unreviewed = list(unreviewed)
    waiting = differences_between(state, live)
    if not (unreviewed or waiting):
        return entries
    earlier = change.keys() - {origins.get(path, path) for path in settled}
    accepted = {fact.name for path in earlier for fact in _facts(versions, path, state.files.get(path))}
    made = [each for path, pair in pairs.items() for each in versions.changes(path, *pair) or ()]
    written = {each.new.name for each in made if each.new}
    sound = {each.new.name for each in made if each.new and each.old and each.old.name in accepted}
    foreign = [(each.old, each.new) for each in made if each.old and each.old.name not in accepted]
    held = {new.name for _, new in foreign if new}
    held |= {each.new.name for path, pair in unreviewed for each in versions.changes(path, *pair) or () if each.new}
    # What went to another file, or changed too much to be matched, is known by its words.
    taken = [words for old, new in foreign if not new and old.is_claim and (words := _words(old))]
    # A section that moves leaves its heading behind, and the new file and the link to it are named after that.
    carried = [old for old, new in foreign if not new and old.is_claim]
    above = {each for old in carried for each in old.ancestors if each.name not in accepted}
    taken += [words for each in above if (words := _words(each))]
    held |= {each.new.name for each in made if each.new and not each.old and above.intersection(each.new.ancestors)}
    known, carried_texts = {text for _, text in accepted}, {fact.text for fact in carried}

    @cache
    def descriptions() -> set[str]:
        """An index repeats these."""
        old, new = (
            {
                fact.text
                for path, pair in waiting.items()
                for fact in _facts(versions, path, pair[side])
                if fact.kind is Kind.DESCRIPTION
            }
            for side in (0, 1)
        )
        return new - old - {""}

    def is_own(each: "FactChange") -> bool:
        cancel.check()
        if not each.new or each.new.name in accepted:
            return True
        if each.new.name in held or each.new.name not in written:
            return False
        if each.new.name in sound:
            return True
        words, text = _words(each.new), each.new.text
        is_copy = text not in known and any(2 * len(words & other) > len(other) for other in taken)
        return not (is_copy or (_LINK_TARGET.search(text) and any(map(text.endswith, descriptions()))))

    kept, unread = dict(entries), {new for _, (_, new) in unreviewed}
    for path in entries.keys() - settled:
        entry, mine = entries[path], state.files.get(origins.get(path, path))
        if entry and (changes := versions.changes(path, mine, entry)) and not all(map(is_own, changes)):
            is_bare = not (
                mine
                or any(
                    each.fact.kind is not Kind.DESCRIPTION and each.fact.is_claim and is_own(each) for each in changes
                )
            )
            is_made_of_them = any(each.fact.text in carried_texts for each in changes)
            kept[path] = None if is_bare and is_made_of_them else versions.between(path, mine, entry, is_own)
        elif entry and not changes and entry in unread:
            kept[path] = mine
    if carried:
        _carry_wordings(versions, state, pairs, kept)
    return kept


def _carry_wordings(
    versions: Versions, state: Snapshot, pairs: Mapping[str, EntryPair], kept: dict[str, Entry | None]
) -> None:
    """Where a fact that the agent reworded went to another file, its accepted wording goes there too."""
    made = {path: versions.changes(path, *pair) or () for path, pair in pairs.items()}
    for source, (old, new) in pairs.items():
        left = {each.old.name for each in made[source] if each.old and not each.new}
        waiting = versions.changes(source, state.files.get(source), old) if left and source in state.files else None
        wordings = {
            each.new.text: each.old
            for each in waiting or ()
            if each.old and each.new and each.new.name in left and not each.changes_place
        }
        for target, (_, entry) in pairs.items() if wordings else ():
            come = (each.new for each in made[target] if each.new and not each.old)
            swaps = {fact: wordings[fact.text] for fact in come if fact.text in wordings}
            if target == source or not (entry and swaps):
                continue
            texts, goal = {fact.text for fact in swaps.values()}, versions.reworded(target, entry, swaps)
            mine = kept.get(target, state.files.get(target))
            kept[target] = versions.between(target, mine, goal, partial(_adds, texts))
            arrived = {fact.text for fact in _facts(versions, target, kept[target])}
            names = left | {fact.name for fact in swaps.values() if fact.text in arrived}
            kept[source] = versions.between(source, kept.get(source, state.files[source]), new, partial(_drops, names))


def _adds(texts: Set[str], change: "FactChange") -> bool:
    return not change.old and change.fact.text in texts


def _drops(names: Set[Name], change: "FactChange") -> bool:
    return not change.new and change.fact.name in names


def _facts(versions: Versions, path: str, entry: Entry | None) -> Iterable[Fact]:
    cancel.check()
    return document.facts if (document := versions.prose(path, entry)) else ()


def _words(fact: Fact) -> set[str]:
    return set(re.findall(r"\w+", fold(_LINK_TARGET.sub(" ", fact.text))))
