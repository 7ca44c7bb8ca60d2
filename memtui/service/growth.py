"""How the cost of the context has grown over the whole history."""

import heapq
from array import array
from bisect import bisect_right
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate, pairwise

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.log import main_line
from memtui.git.objects import Commit
from memtui.history.cost import context_tokens
from memtui.memory.layout import Budget
from memtui.memory.memory import Memory
from memtui.memory.tokens import Tokenizer

RATE_DAYS = 30
_DAY = 86400
_TOP = 5
_FEWEST_READINGS, _MOST_READINGS, _FILES_READ = 32, 400, 200_000
_HORIZON = 100 * 365 * _DAY


@dataclass(frozen=True)
class Growth:
    points: tuple[tuple[int, int], ...]
    """(time, tokens in context), oldest first."""
    top: tuple[tuple[Commit, int], ...]
    """The commits that added most, the first commit aside, each with its tokens."""
    per_day: float
    """Tokens a day, over the last 30 days."""
    full_at: float | None
    """When that rate reaches the budget: now, if it is reached already; None if it never does."""
    limit: int = 0
    """The budget in tokens; one in characters is converted at the memory's own ratio."""
    sampled: bool = False
    """Whether commits were skipped, so that `top` may miss one."""


def growth(memory: Memory, tokenizer: Tokenizer, budget: Budget, readings: int = _MOST_READINGS) -> Growth:
    head = memory.head()
    if head.commit is None:
        return Growth((), (), 0, None)
    line = _MainLine(memory, tokenizer, head.commit)
    last, allowance = len(line.times) - 1, _FILES_READ // max(len(head.files), 1)
    allowance = min(max(allowance, _FEWEST_READINGS), readings)
    steps = max(last if last < allowance else allowance // 2, 1)
    for step in range(steps + 1):
        line.read(last * step // steps)
    line.narrow(allowance)
    if last not in line.tokens:
        return Growth((), (), 0, None)

    now, tokens = wording.now(), line.tokens[last]
    start = max(bisect_right(line.times, now - RATE_DAYS * _DAY) - 1, 0)
    days = min((now - line.times[start]) / _DAY, RATE_DAYS)
    earlier = line.read(start)
    per_day = (tokens - earlier) / days if days >= 1 and earlier is not None else 0
    limit = budget.limit if budget.unit == "token" else round(budget.limit * tokens / max(budget.used, 1))
    wait = 0 if budget.used >= budget.limit else (limit - tokens) / per_day * _DAY if per_day > 0 else _HORIZON
    known = sorted(line.tokens)
    rises = [(line.tokens[b] - line.tokens[a], b) for a, b in pairwise(known) if b == a + 1]
    return Growth(
        tuple((line.times[position], line.tokens[position]) for position in known),
        tuple((log.commit(memory.repo, line.id(at)), rise) for rise, at in heapq.nlargest(_TOP, rises) if rise > 0),
        per_day,
        now + wait if wait < _HORIZON else None,
        limit,
        len(known) <= last,
    )


def context_growth(opened: OpenMemory) -> tuple[int, Budget, Growth]:
    """The tokens in context now, the budget, and the growth."""
    memory, tokenizer, head = opened.memory, opened.measurer.tokenizer, opened.memory.head()
    tokens = context_tokens(memory, head, tokenizer)
    budget = memory.budget(head, tokens, opened.config)
    return tokens, budget, growth(memory, tokenizer, budget)


class _MainLine:
    """The first parents of a commit, oldest first, and the cost of those that were read."""

    def __init__(self, memory: Memory, tokenizer: Tokenizer, tip: str) -> None:
        self._memory, self._tokenizer, self._width = memory, tokenizer, len(tip) // 2
        self.times, self._ids = array("q"), bytearray()
        self.tokens: dict[int, int] = {}
        with closing(main_line(memory.repo, tip)) as commits:
            for time, commit in commits:
                self.times.append(time)
                self._ids += bytes.fromhex(commit)
        # A commit that was authored early and landed late must not send the chart backwards.
        self.times = array("q", accumulate(reversed(self.times), max))

    def id(self, position: int) -> str:
        start = (len(self.times) - 1 - position) * self._width
        return self._ids[start : start + self._width].hex()

    def read(self, position: int) -> int | None:
        """None where the history is damaged."""
        cancel.check()
        if position not in self.tokens and 0 <= position < len(self.times):
            try:
                snapshot = self._memory.snapshot(self.id(position))
                self.tokens[position] = context_tokens(self._memory, snapshot, self._tokenizer)
            except MemtuiError:
                return None
        return self.tokens.get(position)

    def narrow(self, allowance: int) -> None:
        """Halve the stretches that rose most above the usual pace, down to the commits that did it."""
        known = sorted(self.tokens)
        paces = sorted((self.tokens[b] - self.tokens[a]) / (b - a) for a, b in pairwise(known)) or [0]
        usual = max(paces[len(paces) // 2], 0)

        def stretch(first: int, last: int) -> tuple[float, int, int]:
            return usual * (last - first - 1) - (self.tokens[last] - self.tokens[first]), first, last

        waiting = sorted(stretch(*pair) for pair in pairwise(known))
        while waiting and len(self.tokens) < allowance:
            _, first, last = heapq.heappop(waiting)
            while last - first > 1 and self.read(middle := (first + last) // 2) is not None:
                (_, first, last), other = sorted((stretch(first, middle), stretch(middle, last)))
                heapq.heappush(waiting, other)
