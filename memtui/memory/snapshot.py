"""A memory's files at one moment: at a commit, on disk, or as a change would leave them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.checkout import DiskFile, read_disk_file
from memtui.git.objects import SUBMODULE, SYMLINK, Entry, blob_id
from memtui.git.repository import EntryPair, Repository
from memtui.masking import MASKER
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import MARKDOWN, FactRules
from memtui.patterns import lazy_pattern
from memtui.text import UTF8, EncodingError, decode, is_binary, require_text

MOST_PIECES = 100_000
TOO_MANY_PIECES = f"too large to show: it has over {MOST_PIECES:,} lines and sentences"
MAYBE_BINARY = "`memtui check` or Health tells whether it is binary or can be converted"
_END = lazy_pattern(r"""[.!?…][)\]"'”’»*_`]{0,4}[^\S\r\n]|[。！？]|\r\n?|\n""")
MOST_COMPARED = 30_000
"""The characters of a fact that decide how alike it is to another: comparing takes quadratic time."""


def has_too_many_pieces(text: str) -> bool:
    if len(text) <= MOST_PIECES or sum(map(text.count, ".!?…。！？\r\n")) <= MOST_PIECES:
        return False
    return any(islice(_END.finditer(text), MOST_PIECES, None))


MAX_TEXT_BYTES = 4 << 20
_MAX_SEARCHED_BYTES = 32 << 20
_MOST_KEPT = 1 << 20


class NotText(MemtuiError):
    """The file has no text to show; the message says what it is instead."""


class Undecodable(NotText):
    """The file should be text, and may be in another encoding."""


class Documents:
    """Those read lately, so that each is parsed once. Their facts take ten times the room of their text."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, bool], Document] = {}
        self._size = 0

    def get(self, path: str, entry: Entry) -> Document | None:
        return self._known.get((entry.id, is_prose(path)))

    def put(self, entry: Entry, document: Document) -> None:
        if self._size > _MOST_KEPT:
            self._known, self._size = {}, 0
        self._known[entry.id, document.is_prose] = document
        self._size += len(document.text) + 100


@dataclass(frozen=True)
class Snapshot:
    repo: Repository
    commit: str | None
    files: Mapping[str, Entry]
    unstored: Mapping[str, DiskFile] = field(default_factory=dict)
    """Contents that git does not have, by entry id."""
    fact_rules: FactRules = MARKDOWN
    """The layout's choice, which `Memory.snapshot` fills in."""
    documents: Documents | None = field(default=None, compare=False)
    """Work that reads the same files several times shares these among its snapshots."""

    def read(self, path: str) -> bytes:
        entry = self.files[path]
        if entry.id not in self.unstored:
            return self.repo.read(entry.id)
        if (data := self.unstored[entry.id].data) is None:
            raise NotText("a file that cannot be read")
        return data

    def size(self, path: str) -> int:
        entry = self.files[path]
        if entry.id in self.unstored:
            return self.unstored[entry.id].size
        return 0 if entry.mode == SUBMODULE else self.repo.size(entry.id)

    def sizes(self) -> dict[str, int | None]:
        """Of all the files that git stores, which is far quicker than one by one. None for one that is damaged."""
        stored = {
            path: blob for path, (blob, mode) in self.files.items() if mode != SUBMODULE and blob not in self.unstored
        }
        return dict(zip(stored, self.repo.sizes(list(stored.values())), strict=True))

    def document(self, path: str) -> Document:
        """Raises a MemtuiError that says why, if the file has no text."""
        entry = self.files[path]
        if entry.mode == SUBMODULE:
            raise NotText(f"a submodule, at commit {entry.id[:12]}")
        if entry.mode == SYMLINK:
            raise NotText(f"a symlink to {self.read(path).decode(errors='replace')}, which is not followed")
        if self.documents and (document := self.documents.get(path, entry)):
            MASKER.learn(document.text, path, entry.id)
            return document
        if (size := self.size(path)) > MAX_TEXT_BYTES:
            raise NotText(f"too large to show: {wording.size(size)}, and the limit is {wording.size(MAX_TEXT_BYTES)}")
        data = self.read(path)
        try:
            decoded = require_text(data)
        except EncodingError as error:
            if is_binary(data) and not is_prose(path):
                raise NotText(f"a binary file of {wording.size(size)}") from error
            advice = MAYBE_BINARY if is_binary(data) else "`memtui check` or Health offers to convert it"
            raise Undecodable(f"{error}; {advice}") from error
        if has_too_many_pieces(decoded[0]):
            raise NotText(TOO_MANY_PIECES)
        MASKER.learn(decoded[0], path, entry.id)
        document = Document(*decoded, is_prose(path), self.fact_rules)
        if self.documents:
            self.documents.put(entry, document)
        return document

    def find_document(self, path: str) -> Document | None:
        try:
            return self.document(path) if path in self.files else None
        except MemtuiError:
            return None

    def as_loaded(self, path: str) -> tuple[Document, bool]:
        """The file as an agent gets it by reading it as UTF-8, and whether that is its true text."""
        with suppress(Undecodable):
            if (document := self.document(path)).encoding.codec == UTF8.codec:
                return document, True
        if has_too_many_pieces(text := self.read(path).decode(errors="replace")):
            raise NotText(TOO_MANY_PIECES)
        return Document(text), False

    def undecodable(self, paths: Iterable[str]) -> Iterator[str]:
        """A sentence for each prose file among `paths` whose facts are unknown until it is converted."""
        for path in filter(is_prose, paths):
            try:
                self.document(path)
            except MemtuiError as error:
                if isinstance(error, Undecodable):
                    yield f"{path} is left out ({error})."

    def raw_text(self, path: str) -> str | None:
        """What a file that has no document holds, to be searched but not shown. None if memtui cannot tell."""
        try:
            if self.files[path].mode in (SUBMODULE, SYMLINK) or self.size(path) > _MAX_SEARCHED_BYTES:
                return None
            data = self.read(path)
        except MemtuiError:
            return None
        return decoded[0] if (decoded := decode(data)) else data.decode(errors="replace")

    def only(self, entries: Mapping[str, Entry]) -> "Snapshot":
        return replace(self, files=entries)

    def with_files(self, changes: Mapping[str, DiskFile | None]) -> "Snapshot":
        """This snapshot with some files replaced, or removed where the value is None."""
        if not changes:
            return self
        files, unstored = dict(self.files.items()), dict(self.unstored)
        for path, file in changes.items():
            if file is None:
                files.pop(path, None)
                continue
            content_id = f"unread:{file.size}" if file.data is None else blob_id(file.data)
            files[path], unstored[content_id] = Entry(content_id, file.mode), file
        return replace(self, files=files, unstored=unstored)

    def with_disk(self, paths: Iterable[str]) -> "Snapshot":
        """This snapshot with `paths` as they are on disk."""
        return self.with_files(
            {path: read_disk_file(self.repo.location.folder, path, MAX_TEXT_BYTES) for path in paths}
        )


def differences_between(before: Snapshot, after: Snapshot) -> dict[str, EntryPair]:
    old, new = before.files, after.files
    paths = {path for path, _ in old.items() ^ new.items()}
    return {path: (old.get(path), new.get(path)) for path in sorted(paths)}
