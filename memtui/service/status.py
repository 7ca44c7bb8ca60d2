"""How a memory stands, and what the person did to it."""

from typing import TYPE_CHECKING, NamedTuple

from memtui.git.checkout import Checkout, reading_checkout
from memtui.git.remote import last_fetch, remote_name
from memtui.memory.conversations import ReflectionStatus
from memtui.memory.memory import Memory
from memtui.state.drafts import Drafts
from memtui.state.operations import Operation, OperationLog, undone_ids

if TYPE_CHECKING:
    from memtui.review.gate.gates import GateStatus


class Status(NamedTuple):
    checkout: Checkout
    remote: str | None
    last_fetch: float | None
    is_counted: bool
    """Whether ahead and behind are known. Without a tracking ref git counts nothing."""
    is_live: bool
    drafts: list[str]
    gate: "GateStatus"
    reflecting: ReflectionStatus | None
    unrecorded: str | None


def read_status(memory: Memory, rehearse: bool = True) -> Status:
    repo, layout = memory.repo, memory.layout()
    with reading_checkout(repo) as wait:
        from memtui.review.gate.gates import gate_status  # slow to import, so git works meanwhile

        gate, rules = gate_status(memory, rehearse), layout.write_rules()
        checkout, drafts = wait(), sorted(draft.path for draft in Drafts(memory.state_folder).all())
    is_counted = bool(checkout.upstream and repo.has(checkout.upstream))
    is_live = not memory.is_gone and (not rules.is_remote() or (is_counted and not checkout.ahead))
    remote, fetched, reflecting = remote_name(repo), last_fetch(repo), layout.reflection_status()
    return Status(checkout, remote, fetched, is_counted, is_live, drafts, gate, reflecting, memory.unrecorded)


def list_operations(memory: Memory) -> list[tuple[Operation, bool]]:
    """Newest first, each with whether it is undone."""
    operations = OperationLog(memory.work_folder).read()
    undone = undone_ids(operations)
    return [(each, each.id in undone) for each in reversed(operations)]
