"""A memory's files and its prompt, now or at a point in its history."""

from memtui.git.checkout import read_checkout
from memtui.history.points import find_point
from memtui.memory.inventory import Inventory, take_inventory
from memtui.memory.layout import Prompt
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import local_tokenizer
from memtui.state.config import load_config


def list_files(memory: Memory, revision: str | None = None) -> Inventory:
    config = load_config()
    uncommitted = () if revision else memory.unsaved(read_checkout(memory.repo).uncommitted)
    snapshot = memory.head() if revision is None else _snapshot_at(memory, revision)
    return take_inventory(memory, snapshot, Measurer(local_tokenizer(config)), config, uncommitted)


def read_prompt(memory: Memory, revision: str | None = None) -> tuple[Prompt, list[str]]:
    """What the model receives, and the warnings that go with it."""
    snapshot = _snapshot_at(memory, revision) if revision else memory.live()
    prompt = memory.prompt(snapshot)
    cuts = (f"{path} is cut. {cut.rule}" for path, cut in prompt.cuts.items())
    return prompt, [*memory.layout(snapshot).notices(), *cuts]


def _snapshot_at(memory: Memory, revision: str) -> Snapshot:
    return memory.snapshot(find_point(memory.repo, revision).id)
