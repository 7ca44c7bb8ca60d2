"""Refuses paths that would not be safe to create, here or on another system."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterator

from memtui.memory.layouts.writing import Revision

_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*", re.IGNORECASE)
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\\]")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)', re.IGNORECASE)
_MAX_NAME_BYTES = 255


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _ancestors(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def name_fault(path: str) -> str | None:
    parts = path.split("/")
    if path.startswith("/") or ".." in parts:
        return f"{path} is outside the memory"
    if any(_GIT_FOLDER.fullmatch(part) for part in parts):
        return f"{path} is inside .git"
    if _FORBIDDEN.search(path) or any(not part.strip(". ") for part in parts):
        return f"'{path}' is not a usable name"
    if sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts)):
        return f"'{path}' is not a usable name on Windows"
    if any(len(part.encode(errors="surrogateescape")) > _MAX_NAME_BYTES for part in parts):
        return f"{path[:60]}… is too long for a name"
    return None


def path_faults(revision: Revision) -> Iterator[str]:
    files = revision.after.files
    created = [path for path in revision.paths if path in files and path not in revision.before.files]
    if not created:
        return
    fresh = set(created)
    kept = [path for path in files if path not in fresh]
    folders = {
        above for folder in set(map(posixpath.dirname, kept)) if folder for above in (folder, *_ancestors(folder))
    }
    spellings = {_folded(path): path for path in (*kept, *folders)}
    for path in created:
        if fault := name_fault(path):
            yield fault
        elif blocker := next((above for above in _ancestors(path) if above in files), None):
            yield f"{path} lies behind {blocker}, which is a {'file' if files[blocker].is_file else 'symlink'}"
        elif path in folders:
            yield f"{path} already exists, as a folder"
        else:
            for name in (path, *_ancestors(path)):
                other = spellings.setdefault(_folded(name), name)
                if other != name and name not in folders:
                    yield f"{name} already exists, as {other}; some systems cannot tell the two apart"
                    break
