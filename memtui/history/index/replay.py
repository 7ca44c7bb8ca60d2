"""Strings single events into lives, by replaying them in order."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from memtui.history.comparison import Change
from memtui.history.index.terms import gist
from memtui.history.index.values import Address, Event

_DISTINCTIVE_TERMS = 4


@dataclass(eq=False)
class Thread:
    events: list[Event] = field(default_factory=list)
    live: dict[Address, None] = field(default_factory=dict)
    """Where it is now: more than one address only while branches disagree."""

    @property
    def is_removed(self) -> bool:
        return bool(self.events) and self.events[-1].change is Change.REMOVED


class Replay:
    def __init__(self) -> None:
        self.holders: defaultdict[Address, list[tuple[int, Thread]]] = defaultdict(list)
        """Each fact that was ever at an address, with the rank of the commit that put it there."""
        self._removed: defaultdict[str, list[Thread]] = defaultdict(list)

    def holder(self, address: Address, rank: int | None = None) -> Thread | None:
        """The last fact to be there, or the last by that rank."""
        if not (held := self.holders.get(address)):
            return None
        return next((thread for since, thread in reversed(held) if rank is None or since <= rank), held[0][1])

    def play(self, event: Event, rank: int, is_merge: bool) -> None:
        """A merge repeats what its sides did, so its events count only where they tell something new."""
        if event.change is Change.ADDED:
            self._add(event, rank, is_merge)
        elif event.change is Change.REMOVED:
            self._remove(event, rank, is_merge)
        else:
            self._carry(event, rank, is_merge)

    def follow(self, event: Event, rank: int) -> None:
        """Give a fact its new address, after a heading or the like above it was reworded."""
        if thread := self.holder(old := _origin(event)):
            thread.live.pop(old, None)
            self._put(thread, event.address, rank)

    def _add(self, event: Event, rank: int, is_merge: bool) -> None:
        address = event.address
        thread = self.holder(address)
        if thread and thread.is_removed:
            thread.events.append(replace(event, returned=True))
        elif thread and (is_merge or address in thread.live):
            pass  # both sides have it
        elif thread := self._removed_like(event):
            thread.events.append(replace(event, returned=True))
        else:
            thread = Thread([event])
        self._put(thread, address, rank)

    def _remove(self, event: Event, rank: int, is_merge: bool) -> None:
        address = event.address
        thread = self.holder(address) or self._put(Thread(), address, rank)
        was_there = address in thread.live
        thread.live.pop(address, None)
        if not thread.is_removed and (not is_merge or (was_there and not thread.live)):
            thread.events.append(event)
            self._removed[gist(event.text)].append(thread)

    def _carry(self, event: Event, rank: int, is_merge: bool) -> None:
        old, new = _origin(event), event.address
        thread, there = self.holder(old) or self._put(Thread(), old, rank), self.holder(new)
        if there and there is not thread and new in there.live and is_merge and thread.events:
            gone = replace(event, change=Change.REMOVED, path=old.path, place=old.place, text=old.text, old_text=None)
            self._remove(gone, rank, True)
            return
        is_known = there is thread and new in thread.live
        if is_merge and not is_known:
            is_known = all(
                was == now or any(each.address[part] == now for each in thread.events)
                for part, (was, now) in enumerate(zip(old, new, strict=True))
            )
        if not is_known or thread.is_removed:
            thread.events.append(event)
        thread.live.pop(old, None)
        self._put(thread, new, rank)

    def _removed_like(self, event: Event) -> Thread | None:
        """A removed fact with these words and place. In another file, a few words such as "Done." prove nothing."""
        if not self._removed:
            return None
        words = gist(event.text)
        anywhere = words.count(" ") + 1 >= _DISTINCTIVE_TERMS
        for thread in reversed(self._removed.get(words, ())):
            last = thread.events[-1]
            is_gone = thread.is_removed and not thread.live and last.commit != event.commit
            if is_gone and last.place == event.place and (anywhere or last.path == event.path):
                return thread
        return None

    def _put(self, thread: Thread, address: Address, rank: int) -> Thread:
        thread.live[address] = None
        if self.holder(address) is not thread:
            self.holders[address].append((rank, thread))
        return thread


def _origin(event: Event) -> Address:
    place = event.place if event.old_place is None else event.old_place
    return Address(event.old_path or event.path, place, event.old_text or event.text)
