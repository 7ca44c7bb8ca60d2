"""Everything that waits for the person, gathered in one look."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git import refs
from memtui.memory.snapshot import Snapshot
from memtui.review.accepted import Accepted
from memtui.review.applied import Baseline, applied_items
from memtui.review.decisions import APPROVED, PUT_ASIDE, Decisions
from memtui.review.items import Item, State
from memtui.review.ledger import Ledger, LedgerRecord
from memtui.review.proposals import Proposals
from memtui.review.runs.store import with_runs
from memtui.review.waiting import follow_decisions, waiting_items
from memtui.state.erased import Eraser
from memtui.state.storage import Erased


class Inbox(NamedTuple):
    head: str | None
    items: tuple[Item, ...]
    """The open ones."""
    declined: tuple[Item, ...]
    """Proposals that were rejected, wholly or in part. They can still be approved."""
    decisions: Decisions
    record: LedgerRecord
    baseline: Baseline
    live: Snapshot
    unseen: str | None
    """A sentence, if `live` is not all that the agent has. An empty inbox then proves nothing."""

    @property
    def open_count(self) -> int:
        return sum(item.state is not State.RUNNING for item in self.items)


def read_inbox(opened: OpenMemory, thorough: bool = True, remember: bool = True) -> Inbox:
    """To `remember` is to note the proposals that it saw, and keep them from garbage collection."""
    memory, ledger = opened.memory, Ledger(opened.memory)
    record, decisions = ledger.read(), Decisions(opened.repo, opened.log.read())
    accepted = (Accepted.up_to_date if thorough or remember else Accepted.at_a_glance)(opened, decisions.logged)
    unseen, live = memory.unrecorded, memory.live()
    applied = tuple(applied_items(memory, accepted.beside(live), live, accepted.baseline, decisions))
    if remember:
        with suppress(MemtuiError):  # the decision itself has said so
            follow_decisions(memory, decisions.logged)
    asked = _repeats_put_aside(list(waiting_items(memory, live, decisions)), record, decisions)
    aside, asked = [item for item in asked if item.decision], [item for item in asked if not item.decision]
    if (head := live.commit) is None:
        return Inbox(None, (*asked, *applied), tuple(aside), decisions, record, accepted.baseline, live, unseen)
    proposals = Proposals(memory, head, record, decisions, thorough)
    erased = Erased(memory.state_folder)
    unmerged = with_runs(memory, (item for item in proposals.items() if item.id not in erased.replaced))
    new = [item for item in unmerged if item.id not in record.seen and item.commits and item.problem is None]
    if remember and (start := accepted.baseline.commit) and opened.repo.has(start) and not erased.eraser:
        with suppress(MemtuiError):  # after a rebase, the baseline's commits tell old work from new
            refs.keep(opened.repo, [start])
    if remember and (new or record.packs != proposals.packs):
        with suppress(MemtuiError):  # a read-only repository can still be reviewed
            refs.keep(opened.repo, [item.id for item in new if not _holds(item, erased.eraser)])
        with ledger.changing() as record:
            record.packs = proposals.packs
            for item in new:
                record.seen.setdefault(item.id, {"base": item.before.commit, "branch": item.branch})
    unmerged = _repeats_put_aside(unmerged, record, decisions)
    waiting = proposals.not_landed([item for item in unmerged if not item.decision], live)
    declined = [item for item in unmerged if item.decision not in (None, APPROVED)]
    items = sorted((*asked, *waiting, *applied), key=lambda item: not item.lost)
    return Inbox(head, tuple(items), (*aside, *declined), decisions, record, accepted.baseline, live, unseen)


def _repeats_put_aside(items: list[Item], record: LedgerRecord, decisions: Decisions) -> list[Item]:
    """The gate does not ask again about what it held, if that only repeats refused facts."""
    undecided = (item for item in items if not (item.decision or item.problem))
    held = [item for item in undecided if item.waiting or record.seen.get(item.id, {}).get("held")]
    if not (held and (refusals := decisions.refused())):
        return items
    from memtui.review.repeats import Repeats

    repeats, aside = Repeats(refusals), set()
    for item in held:
        with suppress(MemtuiError):  # what cannot be read waits
            if repeats.is_all_of(item.comparison):
                aside.add(item.key)
    return [replace(item, decision=PUT_ASIDE) if item.key in aside else item for item in items]


def _holds(item: Item, eraser: Eraser) -> bool:
    changed = item.memory.repo.differences(item.before.commit, item.id).values() if eraser else ()
    return any(new and new.is_file and eraser.count(item.memory.repo.read(new.id)) for _, new in changed)
