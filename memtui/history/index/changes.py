"""What one commit did to facts and files. This depends on the commit and its parents alone."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memtui import cancel
from memtui.git.objects import Commit
from memtui.git.repository import EntryPair, Repository
from memtui.history.index.reader import FactReader
from memtui.history.index.values import Address
from memtui.history.matching import Matching, Stretch, Version
from memtui.history.renames import find_renames
from memtui.memory.facts import Change, Fact
from memtui.memory.snapshot import Snapshot

Differences = Mapping[str, EntryPair]


class Edge(NamedTuple):
    change: Change | None
    """None if only what the fact stands under was reworded. That is no event, but it gives the fact a new address."""
    fact: Address
    old: Address | None = None


class Departure(NamedTuple):
    path: str
    is_deletion: bool


def changes_of(
    repo: Repository, reader: FactReader, commit: Commit, differences: Differences
) -> Iterator[Edge | Departure]:
    if len(commit.parents) < 2:
        yield from _between(repo, reader, differences)
        return
    views = _merge_views(repo, commit)
    yield from dict.fromkeys(change for view in views for change in _between(repo, reader, view))


def _merge_views(repo: Repository, commit: Commit) -> list[Differences]:
    """The merge as each parent sees it, without the files that it simply took from another."""
    views = [repo.differences(parent, commit.id) for parent in commit.parents]
    new_to_all = set(views[0]).intersection(*views[1:])
    narrowed: list[Differences] = []
    for index, (parent, view) in enumerate(zip(commit.parents, views, strict=True)):
        base = repo.merge_base(parent, commit.parents[0 if index else 1]) if view else parent
        own = repo.differences(base, parent) if base != parent else {}
        narrowed.append({path: sides for path, sides in view.items() if path in own or path in new_to_all})
    return narrowed


def _between(repo: Repository, reader: FactReader, differences: Differences) -> Iterator[Edge | Departure]:
    renames = _renames(repo, differences)
    renamed = set(renames.values())
    only_brings = not any(old for old, _ in differences.values())
    files = []
    for path, (old_entry, new_entry) in differences.items():
        cancel.check()
        if old_entry and not new_entry:
            yield Departure(path, is_deletion=path not in renamed)
        if path in renamed:
            continue
        old_path = renames.get(path, path)
        old, new = reader.facts(old_path, differences[old_path][0]), reader.facts(path, new_entry)
        if old is None or new is None:
            continue  # An unreadable file must not look as if its facts were removed.
        if only_brings:
            yield from (Edge(Change.ADDED, _address(path, fact)) for fact in new if fact.is_claim)
        else:
            files.append((Version(old_path, old), Version(path, new)))
    if files:
        matching = Matching(files)
        edges = [edge for each in zip(files, matching.stretches, strict=True) for edge in _edges(matching, *each)]
        yield from _without_twins(edges, files)


def _renames(repo: Repository, differences: Differences) -> dict[str, str]:
    if all(new for _, new in differences.values()):
        return {}
    old, new = (
        Snapshot(repo, None, {path: entry for path, sides in differences.items() if (entry := sides[side])})
        for side in (0, 1)
    )
    return find_renames(differences, old.find_document, new.find_document, {})


def _edges(matching: Matching, versions: tuple[Version, Version], stretches: list[Stretch]) -> Iterator[Edge]:
    old_path, path = (version.path for version in versions)
    for stretch in stretches:
        for old in stretch.gone:
            if not old.partner and old.fact.is_claim:
                yield Edge(Change.REMOVED, _address(old_path, old.fact))
        pairs = []
        for new in stretch.come:
            if new.partner:
                pairs.append((new.partner.path, new.partner.fact, new.fact))
            elif new.fact.is_claim:
                yield Edge(Change.ADDED, _address(path, new.fact))
        pairs += [(old_path, was, now) for was, now in stretch.kept if old_path != path or was.place != now.place]
        for origin, was, now in pairs:
            if now.is_claim and (origin, was.name) != (path, now.name):
                has_moved = origin != path or matching.changes_place(origin, was, path, now)
                change = Change.REWORDED if was.text != now.text else Change.MOVED if has_moved else None
                yield Edge(change, _address(path, now), _address(origin, was))


def _without_twins(edges: list[Edge], files: list[tuple[Version, Version]]) -> Iterator[Edge]:
    """A fact that a file has twice in one place has one life, which goes on while either is there."""
    after = {new.path: new.facts for _, new in files}
    left = [each for edge in edges if (each := edge.fact if edge.change is Change.REMOVED else edge.old)]
    texts = {address.text for address in left}
    still_there = {
        _address(path, fact)
        for path in {address.path for address in left}
        for fact in after.get(path, ())
        if fact.text in texts and fact.is_claim
    }
    for edge in dict.fromkeys(edges):
        if edge.old in still_there:
            yield Edge(Change.ADDED, edge.fact)
        elif edge.change is not Change.REMOVED or edge.fact not in still_there:
            yield edge


def _address(path: str, fact: Fact) -> Address:
    return Address(path, fact.place, fact.text)
