"""What a page leaves out: all that is past its limits, `.env` and its like, and what the repository ignores."""

from collections.abc import Iterable
from dataclasses import dataclass

from memtui.credentials import is_private_file
from memtui.git.checkout import ignored
from memtui.git.repository import Repository


@dataclass(frozen=True)
class Limits:
    """Text is counted in characters."""

    file_text: int = 250_000
    all_file_text: int = 4_000_000
    commits: int = 5_000
    change_text: int = 1_000_000
    """What is read to compare one commit or review item."""
    fact_text: int = 100_000
    """A file's diff is left out if it would show a longer fact."""
    all_diff_text: int = 10_000_000
    reviews: int = 200
    findings: int = 1_000


LIMITS = Limits()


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
