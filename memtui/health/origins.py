"""The commit that brought a finding."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.log import last_change, main_line
from memtui.git.objects import Commit, Entry
from memtui.git.repository import Repository
from memtui.health.findings import Citation, Finding
from memtui.memory.facts import Change
from memtui.memory.memory import Memory
from memtui.patterns import lazy_pattern

if TYPE_CHECKING:
    from memtui.history.index import Index, Life

_MOST_PLACES, _MOST_HOPS, _LARGEST_SIEVED = 4, 2000, 1 << 20
_PLAIN_WORD = lazy_pattern(r"[A-Za-z0-9]{3,}")
_commit = lru_cache(256)(log.commit)


@dataclass(frozen=True, slots=True)
class Origin:
    commit: str
    time: int
    author: str


def origin(memory: Memory, index: "Index | None", place: Citation) -> Origin | None:
    """The commit that gave a fact its wording; for a whole file, the last that changed it."""
    return _origins(memory, index, {place})[place]


def is_no_newer(memory: Memory, place: Citation, other: Citation) -> bool:
    """By when each was written. A fact that is not committed yet is the newest."""
    first, second = (origin(memory, None, each) for each in (place, other))
    return second is None or (first is not None and first.time <= second.time)


class Origins:
    """Those of a list of findings. The index is asked once, since many of them may share a history."""

    def __init__(self, memory: Memory, index: "Index | None", findings: Iterable[Finding]) -> None:
        self.of_place = _origins(memory, index, {place: None for each in findings for place in _cited(each)})

    def brought_by(self, finding: Finding) -> Origin | None:
        """The newest origin of its places, since until then there was nothing to find."""
        origins = filter(None, map(self.of_place.get, _cited(finding)))
        return max(origins, key=lambda each: each.time, default=None)


def _cited(finding: Finding) -> tuple[Citation, ...]:
    return finding.places[:_MOST_PLACES] if finding.rule != "repository" else ()


def _origins(memory: Memory, index: "Index | None", places: Collection[Citation]) -> dict[Citation, Origin | None]:
    from memtui.history.index import Address

    lives, addresses = {}, {place: Address(place.path, place.under, place.text) for place in places}
    with suppress(MemtuiError):
        facts = [address for address in addresses.values() if address.text]
        lives = index.lives_at(facts) if index and facts else {}
    return {place: _from_life(lives.get(addresses[place])) or _from_git(memory, place) for place in places}


def _from_life(life: "Life | None") -> Origin | None:
    for event in reversed(life.events) if life and life.present else ():
        if event.change in (Change.ADDED, Change.REWORDED):
            return Origin(event.commit, event.time, event.author)
    return None


def _from_git(memory: Memory, place: Citation) -> Origin | None:
    with suppress(MemtuiError):
        repo, head = memory.repo, memory.repo.head()
        if head and repo.entry(head, place.path):
            found = _writer(memory, head, place.path, place.text) if place.text else None
            if found := found or last_change(repo, head, place.path):
                commit = _commit(repo, found)
                return Origin(commit.id, commit.time, commit.author.name)
    return None


@lru_cache(1024)
def _writer(memory: Memory, tip: str, path: str, text: str) -> str | None:
    """Searches the main line by halves, where `git blame` would walk all of it; then follows merges and moves."""
    if not _holds(memory, tip, path, text):
        return None
    line, current = _main_line(memory.repo, tip), tip
    for _ in range(_MOST_HOPS):
        cancel.check()
        if current in line:
            current = line[_oldest_holder(memory, line, line.index(current), path, text)]
        if (earlier := _source(memory, _commit(memory.repo, current), path, text)) is None:
            break
        current, path = earlier
    return current


def _oldest_holder(memory: Memory, line: list[str], start: int, path: str, text: str) -> int:
    step = 1
    while start + step < len(line) and _holds(memory, line[start + step], path, text):
        start, step = start + step, step * 2
    end = min(start + step, len(line))
    return bisect_left(line, True, start, end, key=lambda commit: not _holds(memory, commit, path, text)) - 1


def _source(memory: Memory, commit: Commit, path: str, text: str) -> tuple[str, str] | None:
    """The parent and the file that the commit took the fact from, unless it wrote the fact itself."""
    for parent in commit.parents:
        if _holds(memory, parent, path, text):
            return parent, path
    for parent in commit.parents:
        for other, (old, _) in memory.repo.differences(parent, commit.id).items():
            if old and _holds(memory, parent, other, text) and not _holds(memory, commit.id, other, text):
                return parent, other
    return None


def _holds(memory: Memory, commit: str, path: str, text: str) -> bool:
    entry = memory.repo.entry(commit, path)
    return entry is not None and _may_hold(memory.repo, entry, text) and text in _texts(memory, path, entry)


def _may_hold(repo: Repository, entry: Entry, text: str) -> bool:
    """Cutting a file into facts is slow, and most that are asked lack some word of the fact. UTF-16 hides its words."""
    with suppress(MemtuiError):
        if entry.is_file and repo.size(entry.id) <= _LARGEST_SIEVED and b"\0" not in (data := repo.read(entry.id)):
            return all(word.encode() in data for word in _PLAIN_WORD.findall(text[:300]))
    return True


_texts = lru_cache(128)(Memory.texts_in)


@lru_cache(1)
def _main_line(repo: Repository, tip: str) -> list[str]:
    return [commit for _, commit in main_line(repo, tip)]
