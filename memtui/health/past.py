"""Says whether a fact was already there at some time, by looking at the memory as it was. It needs no index."""

import posixpath
from collections import defaultdict
from contextlib import closing
from functools import lru_cache

from memtui import wording
from memtui.git.blame import main_line
from memtui.git.objects import Entry
from memtui.memory.memory import Memory

DAY = 86400
_DAYS_KEPT = 370


class Past:
    """Good for one day, and for any later commit on the same line."""

    def __init__(self, memory: Memory, tip: str) -> None:
        self._repo, self._tip, self._made = memory.repo, tip, wording.now()
        self._commits: list[str] = []
        """The newest commit that is at least as many days old as its position."""
        self._answers: dict[tuple[str, str, str], bool] = {}
        self._files = lru_cache(6)(self._files_by_name)
        self._texts = lru_cache(8)(memory.texts_in)
        with closing(main_line(memory.repo, tip)) as commits:
            for time, commit in commits:
                days = min(int((self._made - time) // DAY), _DAYS_KEPT)
                self._commits += [commit] * (days + 1 - len(self._commits))
                if days == _DAYS_KEPT:
                    break

    def serves(self, tip: str) -> bool:
        return 0 <= wording.now() - self._made < DAY and self._repo.contains(tip, self._tip)

    def held(self, path: str, text: str, days_ago: int) -> bool:
        """A file that has moved since is recognised by its name."""
        if days_ago >= len(self._commits):
            return False
        key = self._commits[days_ago], path, text
        if key not in self._answers:
            namesakes = self._files(key[0]).get(posixpath.basename(path), {})
            places = [path] if path in namesakes else list(namesakes)[:5]
            self._answers[key] = any(text in self._texts(each, namesakes[each]) for each in places)
        return self._answers[key]

    def _files_by_name(self, commit: str) -> dict[str, dict[str, Entry]]:
        found: dict[str, dict[str, Entry]] = defaultdict(dict)
        for path, entry in self._repo.files(commit).items():
            found[posixpath.basename(path)][path] = entry
        return found
