"""Everything that waits for the person, gathered in one look."""

from contextlib import suppress
from typing import NamedTuple

from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git import refs
from memtui.review.applied import applied_items, first_start
from memtui.review.decisions import APPROVED, Decisions
from memtui.review.items import Item, State
from memtui.review.ledger import Ledger, Record
from memtui.review.lost import copy_watched, lost_items
from memtui.review.proposals import Proposals
from memtui.review.runs.store import with_runs
from memtui.state.erased import Eraser
from memtui.state.storage import Erased


class Inbox(NamedTuple):
    head: str | None
    items: tuple[Item, ...]
    """The open ones."""
    declined: tuple[Item, ...]
    """Proposals that were rejected, wholly or in part. They can still be approved."""
    decisions: Decisions
    record: Record

    @property
    def open_count(self) -> int:
        return sum(item.state is not State.RUNNING for item in self.items)


def read_inbox(opened: OpenMemory, thorough: bool = True, remember: bool = True) -> Inbox:
    """To `remember` is to note what it saw, and keep that from garbage collection. Nothing else changes."""
    memory, ledger, head = opened.memory, Ledger(opened.memory), opened.repo.head()
    record, decisions = ledger.read(), Decisions(opened.repo, opened.log.read())
    if head is None:
        return Inbox(None, (), (), decisions, record)
    start = record.start or first_start(memory, head)
    proposals = Proposals(memory, head, record, decisions, thorough)
    erased = Erased(memory.state_folder)
    unmerged = with_runs(memory, (item for item in proposals.items() if item.id not in erased.replaced))
    copy_watched(memory, ledger.copies, decisions)
    lost = [item for item in lost_items(memory, head, ledger.copies, decisions) if _is_missed(opened, item)]
    new = [item for item in unmerged if item.id not in record.seen and item.commits and item.problem is None]
    if remember and (new or not record.start or record.packs != proposals.packs):
        with suppress(MemtuiError):  # a read-only repository can still be reviewed
            clean = [item.id for item in new if not _holds(item, erased.eraser)]
            refs.keep(opened.repo, [start["commit"]] * (not record.start) + clean)
        with ledger.changing() as record:
            record.start, record.packs = record.start or start, proposals.packs
            for item in new:
                record.seen.setdefault(item.id, {"base": item.before.commit, "branch": item.branch})
    waiting = [item for item in unmerged if not item.decision]
    declined = [item for item in unmerged if item.decision not in (None, APPROVED)]
    applied = applied_items(memory, head, start, decisions)
    return Inbox(head, (*lost, *waiting, *applied), tuple(declined), decisions, record)


def _holds(item: Item, eraser: Eraser) -> bool:
    changed = item.memory.repo.differences(item.before.commit, item.id).values() if eraser else ()
    return any(new and new.is_file and eraser.count(item.memory.repo.read(new.id)) for _, new in changed)


def _is_missed(opened: OpenMemory, item: Item) -> bool:
    """Whether the memory lacks any of it. A squash, say, loses the commit and keeps the change."""
    from memtui.changes.merge.files import merge_into

    stage = opened.stage()
    try:
        merge_into(stage, item.comparison)
    except MemtuiError:
        return True
    return bool(stage.revision().paths)
