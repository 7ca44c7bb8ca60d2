"""Unfinished edits, kept outside the checkout until they are committed or thrown away."""

import base64
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memtui.errors import on_os_error
from memtui.state.storage import StateError, hashed_name, or_damaged, read_record, write_private, write_record
from memtui.system import remove_tree


class Draft(NamedTuple):
    path: str
    base: str | None
    """The commit at which the edit began."""
    original: bytes | None
    """The file at that commit; None for a new file."""
    folder: Path

    @property
    def file(self) -> Path:
        """The text, for an editor to open. It has the file's own name, so the editor knows its type."""
        return self.folder / "text" / PurePosixPath(self.path).name

    def read(self) -> bytes:
        with on_os_error(f"cannot read the draft {self.file}", StateError):
            return self.file.read_bytes()

    def write(self, text: str) -> None:
        write_private(self.file, text.encode(errors="surrogateescape"))

    def discard(self) -> None:
        remove_tree(self.folder, ignore_errors=True)


class Drafts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "drafts"

    def all(self) -> list[Draft]:
        return [draft for folder in sorted(self._folder.glob("*")) if (draft := self._load(folder))]

    def find(self, path: str) -> Draft | None:
        return self._load(self._folder_for(path))

    def start(self, path: str, base: str | None, original: bytes | None, text: str) -> Draft:
        draft = Draft(path, base, original, self._folder_for(path))
        draft.write(text)
        encoded = None if original is None else base64.b64encode(original).decode()
        # The edit is merged against the original, so that must be the file as the memory has it.
        write_record(draft.folder / "draft.json", {"path": path, "base": base, "original": encoded}, exact=True)
        return draft

    def _folder_for(self, path: str) -> Path:
        return self._folder / hashed_name(path, 16)

    def _load(self, folder: Path) -> Draft | None:
        if not (record := read_record(folder / "draft.json")):
            return None
        with or_damaged(folder / "draft.json"):
            original = None if record["original"] is None else base64.b64decode(record["original"])
            draft = Draft(record["path"], record["base"], original, folder)
        return draft if draft.file.exists() else None
