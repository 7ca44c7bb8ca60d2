"""Follows a few facts forward, change by change, without the index."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import dropwhile

from memtui import cancel
from memtui.git import log
from memtui.history.comparison import compare_commits
from memtui.memory.memory import Memory

Place = tuple[str, str]
"""A path and a fact's text."""

_MOST_COMPARISONS = 40


def follow(memory: Memory, places: Iterable[Place], earlier: str, tip: str) -> dict[Place, Place]:
    """What each fact of `earlier` has become at `tip`. Those that were removed or lost sight of are left out."""
    repo = memory.repo
    states = [earlier, *dropwhile(lambda state: not repo.contains(state, earlier), log.states(repo, tip, earlier))]

    @cache
    def texts(state: str, path: str) -> set[str]:
        return memory.texts_in(path, repo.entry(state, path))

    @cache
    def successors(step: int) -> dict[Place, Place]:
        changes = compare_commits(memory, states[step - 1], states[step]).facts
        return {
            (each.old_path or "", each.old.text): (each.path, each.new.text)
            for each in changes
            if each.old and each.new
        }

    def end_of(place: Place, since: int = 0) -> Place | None:
        cancel.check()
        path, text = place
        if text in texts(states[-1], path):
            return place
        if successors.cache_info().currsize >= _MOST_COMPARISONS:
            return None
        step = bisect_left(states, True, lo=since + 1, key=lambda state: text not in texts(state, path))
        following = successors(step).get(place) if step < len(states) else None
        return following and end_of(following, step)

    return {place: end for place in places if (end := end_of(place))}
