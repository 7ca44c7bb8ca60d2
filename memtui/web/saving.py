"""Writes a page where only its owner can read it, and never into the memory."""

import os
import tempfile
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.files import put_in_place
from memtui.memory.memory import Memory
from memtui.state.folders import cache_folder


def cached_page(memory: Memory, history: bool) -> Path:
    """Where the app keeps this memory's page. The names differ, so that the wrong one is not sent by mistake."""
    folder = cache_folder() / "pages" / memory.state_folder.name
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise MemtuiError(f"cannot create {folder}: {error.strerror}") from error
    return folder / ("memory-with-history.html" if history else "memory.html")


def checked_destination(memory: Memory, file: Path) -> Path:
    path, repo = Path(os.path.realpath(file)), memory.repo
    try:
        for own in (memory.folder, repo.git_dir, repo.common_dir):
            if any(folder.exists() and folder.samefile(own) for folder in path.parents):
                raise MemtuiError(f"{file} is inside the memory, where it would disturb the agent; write it elsewhere")
        if file.exists() and not file.is_file():
            raise MemtuiError(f"cannot write {file}: it is {'a folder' if file.is_dir() else 'not an ordinary file'}")
        if not path.parent.is_dir():
            raise MemtuiError(f"cannot write {file}: there is no folder {path.parent}")
    except OSError as error:
        raise MemtuiError(f"cannot write {file}: {error.strerror}") from error
    return path


def save(html: str, path: Path) -> int:
    """Replace `path` whole, with a file that has mode 0600 from its creation. Returns its size."""
    try:
        descriptor, temporary = tempfile.mkstemp(prefix=".memtui-", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                size = stream.write(html.encode(errors="replace"))
            put_in_place(Path(temporary), path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise MemtuiError(f"cannot write {path}: {error.strerror}") from error
    return size
