"""Follows a few facts forward, change by change, without the index."""

from bisect import bisect_left
from functools import cache, cached_property
from itertools import dropwhile

from memtui import cancel
from memtui.git import log
from memtui.history.comparison import compare_commits
from memtui.memory.facts import Place
from memtui.memory.memory import Memory

Whereabouts = tuple[str, tuple[Place, str]]
"""A path, and a fact's name in that file."""

_MOST_COMPARISONS = 40


class FactFollower:
    """A fact is followed only through commits that moved or reworded it. Equal words elsewhere do not count."""

    def __init__(self, memory: Memory, earlier: str, tip: str) -> None:
        self._memory, self._earlier, self._tip = memory, earlier, tip
        self._names, self._successors = cache(self._read_names), cache(self._read_successors)

    def end_of(self, start: Whereabouts, since: int = 0) -> Whereabouts | None:
        """What a fact of the earlier commit has become at the tip. None if it was removed or cannot be followed."""
        cancel.check()
        (path, name), states = start, self._states
        if name in self._names(states[-1], path):
            return start
        step = bisect_left(states, True, lo=since + 1, key=lambda state: name not in self._names(state, path))
        if step == len(states) or self._successors.cache_info().currsize >= _MOST_COMPARISONS:
            return None
        following = self._successors(step).get(start)
        return following and self.end_of(following, step)

    @cached_property
    def _states(self) -> list[str]:
        repo, earlier = self._memory.repo, self._earlier
        later = log.states(repo, self._tip, earlier)
        return [earlier, *(list(dropwhile(lambda state: not repo.contains(state, earlier), later)) or later)]

    def _read_names(self, state: str, path: str) -> set[tuple[Place, str]]:
        entry = self._memory.repo.entry(state, path)
        document = self._memory.snapshot(None, {path: entry}).find_document(path) if entry else None
        return {fact.name for fact in document.facts} if document else set()

    def _read_successors(self, step: int) -> dict[Whereabouts, Whereabouts]:
        found = {}
        for file in compare_commits(self._memory, self._states[step - 1], self._states[step]).files:
            for each in file.steps:
                path, new = (each.change.path, each.change.new) if each.change else (file.path, each.new)
                if file.old_path and each.old and new:
                    found[file.old_path, each.old.name] = path, new.name
        return found
