"""Writes that the agent itself holds for approval. Each is an item, and a decision takes it off the agent's list."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtui.errors import on_os_error
from memtui.git.checkout import DiskFile
from memtui.git.objects import FILE
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.review.decisions import Decisions
from memtui.review.items import Item, State
from memtui.state.operations import Operation, undone_ids
from memtui.state.storage import write_private
from memtui.system import read_if_there


def waiting_items(memory: Memory, live: Snapshot, decisions: Decisions) -> Iterator[Item]:
    """Oldest first. One that would change nothing is no item."""
    rules = memory.layout(live).review_rules()
    if not rules.waiting_folder:
        return
    decided, items = {decision.entry["id"] for decision in decisions.all}, []
    for file in sorted(rules.waiting_folder.glob("*.json")):
        if (data := read_if_there(file)) is None or (item_id := _id(file, data)) in decided:
            continue
        write = rules.waiting_write(file, data, live)
        files = {
            path: DiskFile(live.files[path].mode if path in live.files else FILE, len(result), result)
            for path, result in write.results.items()
        }
        after = live.with_files(files)
        if write.problem or after.files != live.files:
            items.append(Item(memory, item_id, State.PENDING, (), live, after, problem=write.problem, waiting=write))
    yield from sorted(items, key=lambda item: item.waiting.time if item.waiting else 0)


def still_waits(item: Item) -> bool:
    """The agent has its own way to decide."""
    return bool(
        item.waiting
        and (data := read_if_there(item.waiting.file)) is not None
        and _id(item.waiting.file, data) == item.id
    )


def follow_decisions(memory: Memory, operations: Sequence[Operation]) -> None:
    """Moves each decided write out of the agent's folder, and moves it back once the decision is undone.

    It goes by the log alone, so a kill between the two loses nothing.
    """
    undone, is_decided = undone_ids(operations), dict[tuple[str, str], bool]()
    for operation in operations:
        for entry in (each for each in operation.details.get("reviewed", ()) if each.get("waiting")):
            key = entry["id"], entry["waiting"]
            is_decided[key] = is_decided.get(key, False) or operation.id not in undone
    if not (is_decided and (folder := memory.layout().review_rules().waiting_folder)):
        return
    for (item_id, name), decided in is_decided.items():
        theirs, ours = folder / name, memory.state_folder / "review" / "waiting" / item_id
        source, target = (theirs, ours) if decided else (ours, theirs)
        if (data := read_if_there(source)) is not None and (not decided or _id(theirs, data) == item_id):
            write_private(target, data)
            with on_os_error(f"cannot remove {source}"):
                source.unlink(missing_ok=True)


def _id(file: Path, data: bytes) -> str:
    return hashlib.sha256(file.name.encode(errors="replace") + b"\0" + data).hexdigest()[:40]
