"""The demo: seven months of an invented agent's memory, built on the spot as a real repository."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.demo.repository import LETTA_CONFIG, STORE, write_repository
from memtui.demo.store import write_settings, write_store
from memtui.demo.story import read_story
from memtui.errors import UsageError
from memtui.system import remove_tree

__all__ = ["build_demo"]


def build_demo(folder: Path, now: datetime | None = None) -> None:
    """Make `folder`, which must be new or empty, the demo's repository. The same `now` gives the same commit ids."""
    now = (now or datetime.now(UTC)).astimezone(UTC)
    story = read_story(now)
    try:
        with _claimed(folder):
            head = write_repository(folder, story, LETTA_CONFIG)
            write_settings(folder / ".git" / STORE)
            write_store(folder / ".git" / STORE, story, now, head, open_memory(folder).prompt().text)
    except OSError as error:
        raise UsageError(f"cannot build the demo in {folder}: {error.strerror or error}") from error


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Take an empty folder for the build, and on any failure put things back as they were."""
    if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
        raise UsageError(f"cannot build the demo in {folder}: it exists and is not a folder")
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    ours = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"cannot build the demo in {folder}: the folder is not empty")
        (folder / ".git").mkdir()  # of two builds at once, the second stops here
        ours = True
        yield
    except BaseException:
        with suppress(OSError):
            for child in folder.iterdir() if ours else ():
                (remove_tree if child.is_dir() else Path.unlink)(child)
        for path in missing:
            with suppress(OSError):
                path.rmdir()
        raise
