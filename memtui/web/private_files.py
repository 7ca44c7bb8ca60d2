"""The files whose text a page leaves out: `.env` and its like, and what the repository ignores."""

from collections.abc import Iterable

from memtui.credentials import is_private_file
from memtui.git.ignoring import ignored
from memtui.git.repository import Repository


class PrivateFiles:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._asked: set[str] = set()
        self.found: set[str] = set()

    def among(self, paths: Iterable[str | None]) -> set[str]:
        named = set(filter(None, paths))
        if new := named - self._asked:
            self._asked |= new
            self.found |= {*filter(is_private_file, new), *ignored(self._repo, new)}
        return named & self.found
