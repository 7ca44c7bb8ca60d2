"""A memory's files and its prompt, now or at a point in its history."""

from typing import NamedTuple

from memtui.git.checkout import read_checkout
from memtui.memory.inventory import Inventory, take_inventory
from memtui.memory.layout import Budget, Layout, Prompt
from memtui.memory.listing import KeptListing, Listing
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer, local_tokenizer
from memtui.state.config import load_config


class Files(NamedTuple):
    listing: Listing
    layout: Layout
    budget: Budget
    tokenizer: Tokenizer
    notices: tuple[str, ...]


def read_inventory(memory: Memory, revision: str | None = None) -> Inventory:
    config = load_config()
    uncommitted = () if revision else memory.unsaved(read_checkout(memory.repo).uncommitted)
    return take_inventory(memory, snapshot_at(memory, revision), Measurer(local_tokenizer(config)), config, uncommitted)


def list_files(memory: Memory, revision: str | None = None) -> Files:
    """The part of the inventory that fits a line for each file. That is far quicker, where it was kept."""
    if revision is not None:
        return _files(read_inventory(memory, revision))
    config, head = load_config(), memory.head()
    tokenizer = local_tokenizer(config)
    kept = KeptListing(memory, head, tokenizer)
    listing = kept.read()
    uncommitted = memory.unsaved(read_checkout(memory.repo, was_listed=bool(listing)).uncommitted)
    if listing and not uncommitted:
        layout, budget = memory.layout(head), memory.budget(head, listing.context_tokens, config)
        return Files(listing, layout, budget, tokenizer, tuple(layout.notices()))
    files = _files(inventory := take_inventory(memory, head, Measurer(tokenizer), config, uncommitted))
    if not uncommitted:
        kept.keep(files.listing, inventory)
    return files


def _files(inventory: Inventory) -> Files:
    return Files(Listing.of(inventory), inventory.layout, inventory.budget, inventory.tokenizer, inventory.notices)


def read_prompt(memory: Memory, revision: str | None = None) -> tuple[Prompt, list[str]]:
    """What the model receives, and the warnings that go with it."""
    snapshot = snapshot_at(memory, revision) if revision else memory.live()
    prompt = memory.prompt(snapshot)
    cuts = (f"{path} is cut. {cut.rule}" for path, cut in prompt.cuts.items())
    return prompt, [*memory.layout(snapshot).notices(), *cuts]


def snapshot_at(memory: Memory, revision: str | None = None) -> Snapshot:
    if revision is None:
        return memory.head()
    from memtui.history.points import find_point

    return memory.snapshot(find_point(memory.repo, revision).id)
