"""Keeps each folder's index listing what the folder holds, in layouts that have indexes."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable

from memtui import wording
from memtui.changes.links import with_targets
from memtui.changes.staging import Staging
from memtui.history.comparison import Comparison
from memtui.memory.document import Document
from memtui.memory.edits import with_items
from memtui.memory.facts import Fact, Kind
from memtui.memory.layout import Tier
from memtui.memory.links import find_links, link_text, resolve_link, retarget
from memtui.memory.outline import gap, without_facts


def is_index(stage: Staging, path: str) -> bool:
    return posixpath.basename(path) == stage.rules.index_name and stage.rules.needs_listing(path)


def index_above(stage: Staging, path: str) -> str | None:
    """The index that should list `path`: its folder's, or for an index, the next one up."""
    if not (stage.rules.index_name and stage.rules.needs_listing(path)) or path == stage.rules.index_name:
        return None
    folder = "" if stage.rules.has_one_index else posixpath.dirname(path)
    return posixpath.join(posixpath.dirname(folder) if is_index(stage, path) else folder, stage.rules.index_name)


def follow_moves(stage: Staging) -> None:
    """Carry each moved file's entry to the index of its new folder. Links are already rewritten."""
    renames, leaving = stage.renames, defaultdict(set)
    arriving = []
    for old, new in renames.items():
        source = index_above(stage, old)
        if (source := renames.get(source or "", source)) != index_above(stage, new):
            arriving.append(new)
            if source in stage.files:
                leaving[source].add(new)
    entries = {path: each for index, paths in leaving.items() for path, each in _take(stage, index, paths).items()}
    list_files(stage, arriving, entries)
    _drop_if_unused(stage, leaving)


def list_files(
    stage: Staging, paths: Iterable[str], entries: dict[str, tuple[str, Fact]] | None = None, spared: str = ""
) -> None:
    """List files in their indexes, making those that are missing. `entries` has earlier wordings to keep.

    The index `spared` gets no entry, since it already leads to them.
    """
    entries, by_index = entries or {}, defaultdict(list)
    for path in paths:
        # What is in context needs no entry to be found.
        if (index := index_above(stage, path)) and (path in entries or stage.layout.tier(path) is not Tier.CONTEXT):
            by_index[index].append(path)
    for index, listed in by_index.items():
        if index not in stage.files:
            stage.put_text(index, f"# {title_of(posixpath.dirname(index)) or 'Memory'}\n")
            list_files(stage, [index], spared=spared)
        resolve = stage.resolver()
        linked = {resolve(link, index) for link in stage.links(index)}
        items = {
            path: carried(stage, *entries[path], index).lstrip() if path in entries else _new_entry(stage, path, index)
            for path in listed
            if path not in linked
        }
        if items and index != spared and not stage.is_read_only(index):
            _add_entries(stage, index, items, entries.keys())


def _add_entries(stage: Staging, index: str, items: dict[str, str], essential: Collection[str]) -> None:
    """A large folder cannot be listed in full. Then only the entries that somebody wrote are added."""
    document = stage.document(index)
    edit = with_items(document, list(items.values()))
    written = [item for path, item in items.items() if path in essential]
    if len(written) < len(items) and not stage.would_fit(index, edit.text):
        stage.warnings.append(f"{index} has no room to list {wording.count(len(items) - len(written), 'file')}.")
        if not written:
            return
        edit = with_items(document, written)
    stage.edit(index, edit)


def unlist(stage: Staging, paths: Collection[str]) -> None:
    """Take files out of their indexes and remove them."""
    by_index = defaultdict(set)
    for path in paths:
        if (index := index_above(stage, path)) in stage.files and index not in paths:
            by_index[index].add(path)
    for index, listed in by_index.items():
        _take(stage, index, listed)
    for path in paths:
        stage.remove(path)
    _drop_if_unused(stage, by_index)


def carried(stage: Staging, source: str, fact: Fact, destination: str) -> str:
    """A fact of `source`, with its links as they must be written in `destination`."""
    targets = ((link, resolve_link(link, source, stage.files)) for link in find_links([fact]))
    edits = [(link, retarget(link, source, target, destination, target)) for link, target in targets if target]
    return with_targets(Document(fact.body), edits).text


def carried_block(stage: Staging, source: str, facts: Collection[Fact], destination: str) -> str:
    """Facts of `source` with all that they stand under, as text for `destination`."""
    document = stage.document(source)
    kept = {each for fact in facts for each in (fact, *fact.ancestors)}
    block = without_facts(document, set(document.facts) - kept).result
    return "".join(carried(stage, source, fact, destination) + gap(fact) for fact in block.facts)


def title_of(path: str) -> str:
    words = posixpath.basename(path).removesuffix(".md").replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def _take(stage: Staging, index: str, paths: Collection[str]) -> dict[str, tuple[str, Fact]]:
    """Remove the items that lead to one of `paths` and nowhere else, and have nothing under them."""
    document = stage.now.find_document(index)
    if document is None or stage.is_read_only(index):
        return {}
    taken, resolve = {}, stage.resolver()
    parents = {fact.parent.start for fact in document.facts if fact.parent}
    for fact in document.facts:
        targets = {resolve(link, index) for link in find_links([fact])}
        is_whole_item = fact.kind is Kind.ITEM and not fact.item and fact.start not in parents
        if is_whole_item and len(targets) == 1 and (target := targets.pop()) and target in paths:
            taken[fact] = target
    if taken:
        stage.edit(index, without_facts(document, taken))
    return {target: (index, fact) for fact, target in taken.items()}


def _new_entry(stage: Staging, path: str, index: str) -> str:
    document = stage.now.find_document(path) or Document("")
    name = document.frontmatter.get("name") or title_of(posixpath.dirname(path) if is_index(stage, path) else path)
    label = name.replace("[", "(").replace("]", ")")
    description = f" - {document.description}" if document.description else ""
    return f"- [{label}]({link_text(index, path)}){description}"


def _drop_if_unused(stage: Staging, indexes: Iterable[str]) -> None:
    """Remove an index that says nothing and is alone in its folder."""
    for index in list(indexes):
        if "/" in index and stage.under(posixpath.dirname(index)) == [index] and not stage.is_read_only(index):
            document = stage.now.find_document(index)
            if document and not any(fact.is_claim for fact in document.facts):
                unlist(stage, [index])


def add_missing(stage: Staging) -> None:
    """List the new files whose folder has no index, as when only part of a change is taken."""
    created = [path for path in stage.files if path not in stage.before.files]
    list_files(stage, [path for path in created if index_above(stage, path) not in stage.files])


def keep_for_later_files(stage: Staging, reversal: Comparison) -> None:
    """An index that goes with the change being taken back must stay if its folder has gained files since."""
    for file in reversal.files:
        if (index := file.old_path) and file.new_path != index and "/" in index and is_index(stage, index):
            remaining = stage.under(posixpath.dirname(index))
            if later := [path for path in remaining if path not in reversal.after.files and path != index]:
                list_files(stage, later)
                list_files(stage, [index] * (index in stage.files))
