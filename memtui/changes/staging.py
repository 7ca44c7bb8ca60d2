"""The files as an action is leaving them, before they become a Plan."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError, UsageError
from memtui.git.checkout import DiskFile, ignored
from memtui.git.objects import FILE, Entry, blob_id
from memtui.memory.document import Document, is_prose
from memtui.memory.edits import Checked, Edit, StrayChange, check
from memtui.memory.layout import Prompt
from memtui.memory.links import Link, Resolver
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.rules import Revision
from memtui.memory.snapshot import Documents, Snapshot, differences_between
from memtui.text import UTF8

if TYPE_CHECKING:
    from memtui.changes.merge.conflicts import Answers


class Staging:
    def __init__(self, memory: Memory, before: Snapshot, measurer: Measurer, answers: "Answers") -> None:
        self._documents = before.documents or Documents()
        self.memory, self.before, self.answers = memory, replace(before, documents=self._documents), answers
        self.layout = memory.layout(before)
        self.rules = self.layout.write_rules()
        self.files = dict(before.files.items())
        self.contents: dict[str, DiskFile] = dict(before.unstored)
        self.now = Snapshot(memory.repo, None, self.files, self.contents, memory.fact_rules, self._documents)
        """Follows every change that is made here."""
        self.origins: dict[str, str] = {}
        """For a file that moved, its old path by its new one."""
        self.warnings: list[str] = []
        self.on_disk: frozenset[str] = frozenset()
        """The files that are changed where they lie, and stay uncommitted."""
        self._measurer = measurer
        self._links: dict[Entry, tuple[Link, ...]] = {}
        self._file_rules = self.layout.file_rules(before)
        self._unsaved = cache(memory.unsaved_files)

    @property
    def renames(self) -> Mapping[str, str]:
        return {old: new for new, old in self.origins.items()}

    def revision(self) -> Revision:
        return Revision(self.before, self.now, differences_between(self.before, self.now), self.origins)

    def as_loaded(self, snapshot: Snapshot) -> Snapshot:
        """`before` or `now` as the agent would load it, with its uncommitted work if it reads the disk."""
        unchanged = (path for path in self._unsaved() if snapshot.files.get(path) == self.before.files.get(path))
        return snapshot.with_files({path: self._unsaved()[path] for path in unchanged})

    def prompt(self) -> Prompt:
        """What the model would get after the change."""
        return self.memory.prompt(self.as_loaded(self.now))

    def use_disk(self, paths: Collection[str]) -> None:
        """Begin with these files as they are on disk. Call it before changing anything."""
        self.before, self.on_disk = self.before.with_disk(paths), self.on_disk.union(paths)
        self.files.clear()
        self.files |= self.before.files
        self.contents |= self.before.unstored

    def use_live(self, live: Snapshot, paths: Collection[str]) -> None:
        """Of these files, keep out of the commit those with uncommitted changes, and those that git must not add."""
        repo, known = self.memory.repo, self.before.files
        on_disk = {path for path in paths if live.files.get(path) != known.get(path)}
        if repo.location.history == "own" and self.layout.reads_disk and (new := {*paths} - on_disk - known.keys()):
            on_disk |= ignored(repo, new)
        self.use_disk(on_disk)

    def fork(self) -> "Staging":
        """A copy to try something on."""
        copy = Staging(self.memory, self.before, self._measurer, self.answers)
        copy._unsaved = self._unsaved
        copy.adopt(self)
        return copy

    def adopt(self, other: "Staging") -> None:
        self.files.clear()
        self.files |= other.files
        self.contents |= other.contents
        self.origins, self.warnings = dict(other.origins), list(other.warnings)

    def put(self, path: str, data: bytes | None, mode: int | None = None) -> None:
        if data is None:
            self.remove(path)
            return
        mode = mode or (self.files[path].mode if path in self.files else FILE)
        self.files[path] = entry = Entry(blob_id(data), mode)
        self.contents[entry.id] = DiskFile(mode, len(data), data)

    def put_text(self, path: str, text: str) -> None:
        """Write a text that is given whole, by a person or another version, in the encoding that the file has."""
        encoding = self.document(path).encoding if path in self.files else UTF8
        self.put(path, encoding.encode_for(path, text))

    def edit(self, path: str, edit: Edit) -> Checked:
        """Every change that memtui works out within a file goes through here, and through its check."""
        document = self.document(path)
        if edit.text == document.text:
            return Checked([], [])
        try:
            checked = check(document, edit) if document.is_prose else Checked([], [])
        except StrayChange as error:
            raise MemtuiError(f"{path}: {error}") from error
        self.put(path, document.encoding.encode_for(path, edit.text))
        self._documents.put(self.files[path], edit.result)
        return checked

    def copy_from(self, snapshot: Snapshot, source: str, path: str) -> None:
        entry = self.files[path] = snapshot.files[source]
        if entry.id in snapshot.unstored:
            self.contents[entry.id] = snapshot.unstored[entry.id]

    def remove(self, path: str) -> None:
        self.files.pop(path, None)
        self.origins.pop(path, None)

    def move(self, moves: Mapping[str, str]) -> None:
        taken = {new: (self.files.pop(old), self.origins.pop(old, old)) for old, new in moves.items()}
        for new, (entry, origin) in taken.items():
            self.files[new] = entry
            if origin != new and origin in self.before.files:
                self.origins[new] = origin

    def document(self, path: str) -> Document:
        self.select([path])
        try:
            return self.now.document(path)
        except KeyError:
            raise UsageError(f"{path} is a folder") from None
        except MemtuiError as error:
            raise MemtuiError(f"{path}: {error}") from error

    def links(self, path: str) -> tuple[Link, ...]:
        if not is_prose(path):
            return ()
        if (entry := self.files[path]) not in self._links:
            known = self._measurer.known(self.now, path) or self.now.find_document(path)
            self._links[entry] = known.links if known else ()
        return self._links[entry]

    def resolver(self) -> Resolver:
        """For the files as they are at this moment."""
        return self.layout.resolver(self.now)

    def caution(self, path: str) -> str | None:
        return self._file_rules.caution(path)

    def is_read_only(self, path: str) -> bool:
        origin = self.origins.get(path, path)
        document = self.before.find_document(origin) if is_prose(origin) else None
        return self._file_rules.is_read_only(origin, bool(document and document.declares_read_only))

    def would_fit(self, path: str, text: str) -> bool:
        limit = self._file_rules.max_characters(path)
        return not limit or len(text) <= limit

    def under(self, folder: str) -> list[str]:
        prefix = f"{folder.rstrip('/')}/".lstrip("/")
        return [path for path in self.files if path.startswith(prefix)]

    def select(self, paths: Iterable[str]) -> list[str]:
        """The files that `paths` name, folders opened."""
        found = []
        for path in paths:
            if not (files := [path] if path in self.files else self.under(path)):
                if outside := [each for name, each in self.layout.outside().items() if name.startswith(path)]:
                    raise MemtuiError(f"{outside[0].path} loads with this memory but is no part of it; edit it there")
                if (self.memory.folder / path).exists():
                    raise MemtuiError(f"{path} is not committed, and memtui changes only what is")
                raise UsageError(f"{path} is not in this memory")
            found += files
        return list(dict.fromkeys(found))
