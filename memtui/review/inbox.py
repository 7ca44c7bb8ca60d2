"""Everything that waits for the person, gathered in one look."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError, UsageError
from memtui.git import log, refs
from memtui.git.checkout import Checkout
from memtui.git.remote import last_fetch, remote_name
from memtui.memory.memory import Memory
from memtui.review.applied import applied_items, first_start
from memtui.review.decisions import APPROVED, Decisions
from memtui.review.items import Item, State, signature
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
    copy_watched(memory, ledger.vault, decisions)
    lost = [item for item in lost_items(memory, head, ledger.vault, decisions) if _is_missed(opened, item)]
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


def find_item(opened: OpenMemory, inbox: Inbox, name: str) -> Item:
    """By its id, the start of that, its branch, or the id that one of its commits has or had."""
    everything: Sequence[Item] = (*inbox.items, *inbox.declined)
    for matches in (
        [item for item in everything if item.branch == name],
        [item for item in everything if len(name) >= 4 and item.id.startswith(name)],
    ):
        if len(matches) > 1:
            raise UsageError(f"'{name}' fits {len(matches)} items; give more of the id, or the branch")
        if matches:
            return matches[0]
    if not opened.repo.has(name):
        raise UsageError(f"no item has the id '{name}'; `memtui review list` shows the open ones")
    commit = log.commit(opened.repo, opened.repo.resolve(name))
    for item in everything:
        if any(each.id == commit.id or signature(each) == signature(commit) for each in item.commits):
            if item.state is State.APPLIED or item.id == commit.id:
                return item
            raise MemtuiError(f"{item.branch or 'that proposal'} has moved since; look at it again, as {item.id[:12]}")
    if decision := inbox.decisions.on(commit):
        raise MemtuiError(f"{commit.short_id} was already {decision.verdict}; `memtui undo` takes a decision back")
    raise MemtuiError(f"{commit.short_id} is not open for review; `memtui review list` shows what is")


_TITLES = {
    State.PENDING: "Waiting for you",
    State.RUNNING: "Running",
    State.APPLIED: "Applied, not reviewed",
    State.DISCARDED: "Discarded by the agent",
}


def group_title(item: Item) -> str:
    return "Rejected" if item.decision else "Lost from the history" if item.lost else _TITLES[item.state]


def notices(memory: Memory, checkout: Checkout, fetch: str, sync: str) -> Iterator[str]:
    """Why the inbox may not be the whole story. `fetch` and `sync` name the ways to do those."""
    yield from memory.layout().review_rules().obstacles(checkout)
    if memory.repo.location.history == "tracked":
        yield "Here review comes after the write: the agent already uses these changes, until you reject them."
    if checkout.behind:
        yield f"The remote is {wording.count(checkout.behind, 'commit')} ahead of this inbox; {sync} catches up."
    if remote_name(memory.repo):
        fetched = last_fetch(memory.repo)
        yield f"Last fetched: {wording.ago(fetched) if fetched else 'never'}. {fetch} looks for newer changes."
