"""Makes the versions of a file that lie between two others: the first, with some of the changes of the second."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.git.checkout import DiskFile
from memtui.git.objects import Entry, blob_id
from memtui.git.repository import EntryPair
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange, Step

Entries = Mapping[str, Entry | None]
Differences = Mapping[str, EntryPair]


class Versions:
    """Reads every file of the given snapshots and of their repository, and those that it makes itself."""

    def __init__(self, first: Snapshot, *others: Snapshot) -> None:
        self._contents = {blob: file for each in (first, *others) for blob, file in each.unstored.items()}
        self._blank = replace(first, files={}, unstored=self._contents)
        self._steps: dict[tuple[str, Entry | None, Entry | None], tuple[Step, ...] | None] = {}

    def snapshot(self, base: Snapshot, entries: Entries) -> Snapshot:
        if all(base.files.get(path) == entry for path, entry in entries.items()):
            return base
        files = {path: entry for path, entry in dict(chain(base.files.items(), entries.items())).items() if entry}
        return replace(base, files=files, unstored=self._contents)

    def read(self, path: str, entry: Entry) -> bytes:
        return self._blank.only({path: entry}).read(path)

    def prose(self, path: str, entry: Entry | None) -> Document | None:
        """A missing file reads as an empty one. None if it is not prose."""
        if entry is None:
            return Document("", rules=self._blank.fact_rules)
        document = self._blank.only({path: entry}).find_document(path)
        return document if document and document.is_prose else None

    def changes(self, path: str, old: Entry | None, new: Entry | None) -> "list[FactChange] | None":
        """None unless both are prose."""
        from memtui.history.comparison import compare_documents

        if (path, old, new) not in self._steps:
            before, after = self.prose(path, old), self.prose(path, new)
            self._steps[path, old, new] = compare_documents(before, after) if before and after else None
        steps = self._steps[path, old, new]
        return None if steps is None else [step.change for step in steps if step.change]

    def between(
        self, path: str, old: Entry | None, new: Entry | None, wanted: "Callable[[FactChange], bool]"
    ) -> Entry | None:
        """`old` with the wanted changes, and any parent that they need. Where they cannot be parted, it stays."""
        from memtui.changes.merge.conflicts import Resolution
        from memtui.changes.merge.facts import FactMerge

        changes = self.changes(path, old, new) or ()
        taken = [wanted(each) for each in changes if each.fact.kind is not Kind.MARKUP]
        if not any(taken):
            return old
        if all(taken):
            return new
        before, after, like = self.prose(path, old), self.prose(path, new), old or new
        assert before and after and like
        before = before if old else after.with_text("")

        def is_wanted(step: "Step") -> bool:
            """A file has its frontmatter for as long as it has anything."""
            assert step.change
            fact, document = (step.new, after) if step.new else (step.old, before)
            return (
                not old if fact and fact.line <= document.frontmatter.end and not (old and new) else wanted(step.change)
            )

        try:
            merge = FactMerge(path, before, before, after, lambda _: Resolution.TAKE)
            text = merge.run(self._steps[path, old, new] or (), is_wanted).text
            return self._add(before.encoding.encode_for(path, text), like.mode)
        except MemtuiError:
            return old

    def carry(
        self,
        state: Snapshot,
        change: Mapping[str, EntryPair],
        goal: Snapshot,
        origins: Mapping[str, str] | None = None,
        overrides: bool = False,
    ) -> dict[str, Entry | None]:
        """What to put where, for `state` to get as much closer to `goal` as a change that was made elsewhere says.

        With `overrides`, a wording that the change wrote replaces whichever `state` has of that fact.
        """
        origins = {new: old for new, old in (origins or {}).items() if new in change and old in change}
        left = set(origins.values())
        entries: dict[str, Entry | None] = dict.fromkeys(left)
        for path, (_, new) in change.items():
            if path in left and not new:
                continue
            source = origins.get(path, path)
            is_fresh = path in left and source == path  # the file that stood here has moved away
            mine, old = (None, None) if is_fresh else (state.files.get(source), change[source][0])
            if mine in (old, new):
                entries[path] = new
            elif (made := self.changes(path, old, new)) is None:
                entries[path] = self._merged_lines(path, mine, old, new)
            else:
                entries[path] = self.between(path, mine, goal.files.get(path), _among(made, overrides))
        return {path: entry for path, entry in entries.items() if entry != state.files.get(path)}

    def reworded(self, path: str, entry: Entry, wordings: Mapping[Fact, Fact]) -> Entry:
        """The file with each of these facts of it as another is written."""
        document = self.prose(path, entry)
        assert document
        text = "".join(
            wordings[fact].body + fact.source[len(fact.body) :] if fact in wordings else fact.source
            for fact in document.facts
        )
        return self._add(document.encoding.encode_for(path, text), entry.mode)

    def _merged_lines(self, path: str, mine: Entry | None, old: Entry | None, new: Entry | None) -> Entry | None:
        """Code and data are merged by git or not at all."""
        from memtui.git.line_merge import merge_lines

        sides = [self._blank.only({path: each}).find_document(path) for each in (mine, old, new) if each]
        current, earlier, proposed = sides if len(sides) == 3 else (None, None, None)
        if not (mine and current and earlier and proposed):
            return mine if new else None
        pieces = merge_lines(current.text, earlier.text, proposed.text)
        texts = [piece for piece in pieces if isinstance(piece, str)]
        return self._add(current.encoding.encode_for(path, "".join(texts)), mine.mode) if texts == pieces else mine

    def _add(self, data: bytes, mode: int) -> Entry:
        self._contents[blob_id(data)] = DiskFile(mode, len(data), data)
        return Entry(blob_id(data), mode)


def _among(made: "list[FactChange]", overrides: bool) -> "Callable[[FactChange], bool]":
    """To move a fact is not to vouch for it, so a move counts only for one that was there already."""
    moved = {each.new.name for each in made if each.new and each.old and each.old.text == each.new.text}
    written = {each.new.name for each in made if each.new} - moved
    taken = {each.old.name for each in made if each.old}

    def is_among(change: "FactChange") -> bool:
        if not change.new:
            return change.fact.name in taken
        if change.new.name in moved:
            return change.old is not None and change.old.text == change.new.text
        return change.new.name in written and (overrides or not change.old or change.old.name in taken)

    return is_among
