"""Names exactly what an operation accepted, and accepts no more than that on another machine."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.memory.facts import Fact
from memtui.memory.snapshot import Snapshot
from memtui.review.team.records import FileApproval
from memtui.review.versions import Versions

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange


def _digest(fact: Fact) -> str:
    """Of the source, since a link's address or a comment is not in a fact's text."""
    return hashlib.sha256(ascii((fact.place, fact.source.split())).encode()).hexdigest()[:32]


def _facts(versions: Versions, path: str, entry: Entry | None) -> Counter[str] | None:
    document = versions.prose(path, entry)
    return Counter(_digest(fact) for fact in document.facts if fact.source.strip()) if document else None


def approval_of(versions: Versions, path: str, old: Entry | None, new: Entry | None) -> FileApproval:
    before, after = _facts(versions, path, old), _facts(versions, path, new)
    if before is None or after is None:
        before = after = Counter()
    come, gone = (sorted(each.elements()) for each in (after - before, before - after))
    return FileApproval(list(old) if old else None, list(new) if new else None, come, gone)


def approved_version(
    state: Snapshot, live: Snapshot, path: str, approval: FileApproval, later: Sequence[FileApproval]
) -> tuple[Entry | None, Versions]:
    """The accepted file after this approval. `later` are the approvals of it that came in the same sync.

    It gains only what is live, or what one of those replaces, so that it shows no loss of text that never was here.
    """
    versions, mine, now = Versions(state, live), state.files.get(path), live.files.get(path)
    old, new = (Entry(*each) if each else None for each in (approval.old, approval.new))
    is_at_hand = new is None or new == now or _is_stored(live, new)
    if mine == old and is_at_hand and (new == now or any(each.old == approval.new for each in later)):
        return new, versions
    expected = {*(_facts(versions, path, now) or ()), *(digest for each in later for digest in each.gone)}
    come, gone = Counter(each for each in approval.come if each in expected), Counter(approval.gone)

    def is_named(change: "FactChange") -> bool:
        sides = (change.old, gone), (change.new, come)
        return all(named[_digest(fact)] > 0 for fact, named in sides if fact)

    # The last goal is no file at all, which lets a removal through whatever the others hold.
    for goal in dict.fromkeys([*[new] * is_at_hand, now, None]):
        result = versions.between(path, mine, goal, is_named)
        before, after = _facts(versions, path, mine), _facts(versions, path, result)
        if before is None or after is None or (mine and result and mine.mode != result.mode):
            continue
        # A merge brings parents and markup along, and none of that may ride on the approval.
        if after - before <= come and before - after <= gone:
            mine, come, gone = result, come - (after - before), gone - (before - after)
    return mine, versions


def _is_stored(live: Snapshot, entry: Entry) -> bool:
    try:
        live.repo.size(entry.id)
    except (MemtuiError, ValueError):
        return False
    return True
