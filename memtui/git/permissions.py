"""Carries permission bits over to the files that a change writes. git records only whether a file is executable."""

import hashlib
import json
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memtui.git.objects import EXECUTABLE, FILE, Entry
from memtui.git.repository import EntryPair
from memtui.system import replace_file

_REGULAR = (FILE, EXECUTABLE)


class _OldFile(NamedTuple):
    """A file as it was before a change."""

    blob: str
    git_mode: int
    bits: int
    user: int
    group: int


class Permissions:
    """Those of the files that a change touches, read before it is made."""

    def __init__(
        self, root: Path, changes: Mapping[str, EntryPair], origins: Mapping[str, str] = {}, store: Path | None = None
    ) -> None:
        """`origins` gives a moved file's old path. `store` keeps the bits of removed files, for when they return."""
        self._changes, self._origins, self._store = changes, origins, store
        self._before: dict[str, _OldFile] = {}
        for path, (old, _) in changes.items():
            with suppress(OSError):
                if old and old.mode in _REGULAR and stat.S_ISREG((info := (root / path).lstat()).st_mode):
                    self._before[path] = _OldFile(old.id, old.mode, info.st_mode & 0o777, info.st_uid, info.st_gid)
        self._removed = {path: source for path, source in self._before.items() if changes[path][1] is None}
        self._earlier = _read(store) if store else {}
        self.closed = 0
        """What any of the files denies to the group or to others."""
        for source in self._before.values():
            self.closed |= _closed(source.bits)

    def give_to(self, folder: Path) -> None:
        """Set the bits of the new versions in `folder`. A wholly new file may hold text from any of the old ones."""
        by_blob = {source.blob: source for source in self._removed.values()}
        for path, (_, new) in self._changes.items():
            if not new or new.mode not in _REGULAR:
                continue
            earlier = self._earlier.get(_key(path))
            source = self._before.get(path) or self._before.get(self._origins.get(path, "")) or by_blob.get(new.id)
            if source := source or (earlier if earlier and earlier.blob == new.id else None):
                _copy(source, new, folder / path)
            elif closed := self.closed | (_closed(earlier.bits) if earlier else 0):
                _set(folder / path, (folder / path).stat().st_mode & 0o777 & ~closed)

    def remember_removed(self) -> None:
        removed = {_key(path): source for path, source in self._removed.items()}
        if self._store and not removed.items() <= self._earlier.items():
            record = json.dumps({"version": 1, "files": self._earlier | removed})
            replace_file(self._store, record.encode(), draft=self._store.with_suffix(".part"))


def _copy(source: _OldFile, new: Entry, file: Path) -> None:
    bits = source.bits
    if new.mode != source.git_mode:
        bits = bits | (bits & 0o444) >> 2 if new.mode == EXECUTABLE else bits & 0o666
    if sys.platform != "win32" and ((info := file.stat()).st_uid, info.st_gid) != (source.user, source.group):
        for owner in ((-1, source.group), (source.user, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(file, *owner)
        if file.stat().st_gid != source.group:  # another group gets no more than everybody had
            bits &= 0o707 | (bits & 0o007) << 3
    _set(file, bits)


def _set(file: Path, bits: int) -> None:
    if sys.platform != "win32":  # there the only bit is read-only, which would keep the file from being replaced
        with suppress(PermissionError):  # a file system such as FAT has no bits of its own
            file.chmod(bits)


def _closed(bits: int) -> int:
    unreadable = ~bits & 0o044
    return ~bits & 0o066 | unreadable >> 2


def _key(path: str) -> str:
    """A file's name may itself be what the person wanted gone."""
    return hashlib.sha256(path.encode(errors="surrogateescape")).hexdigest()[:16]


def _read(store: Path) -> dict[str, _OldFile]:
    try:
        files = json.loads(store.read_bytes())["files"]
        return {key: _OldFile(blob, *map(int, numbers)) for key, (blob, *numbers) in files.items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}
