"""How large a tree memtui reads. A few kilobytes of git objects can describe billions of files."""

from memtui.errors import UsageError

DEEPEST_FOLDER, MOST_ENTRIES = 100, 200_000


class Tally:
    """Counts the files and folders of one walk, and ends it past a limit."""

    def __init__(self) -> None:
        self._entries = 0

    def enter(self, folder: str, entries: int) -> None:
        """`folder` is empty or ends with a slash."""
        self._entries += entries
        if self._entries > MOST_ENTRIES:
            raise UsageError(f"this memory has over {MOST_ENTRIES:,} files and folders, more than memtui reads")
        if folder.count("/") > DEEPEST_FOLDER:
            top = folder.partition("/")[0]
            raise UsageError(f"the folders in {top}/ are over {DEEPEST_FOLDER} deep, more than memtui reads")
