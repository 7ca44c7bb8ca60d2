"""A first tree of a large memory, to browse while the rest is counted."""

from collections import Counter

from memtui.memory.inventory import take_inventory
from memtui.memory.layouts.base import Tier
from memtui.ui.memory.tree import Order, Tree, build_tree
from memtui.ui.session import Session


def sketch_tree(session: Session) -> Tree:
    """The files in context. The other groups have their sizes, and no total is claimed."""
    head, tier = session.head, session.layout.tier
    tiers = {path: tier(path) for path in head.files}
    in_context = head.only({path: head.files[path] for path, each in tiers.items() if each is Tier.CONTEXT})
    tree = build_tree(take_inventory(session.memory, in_context, session.scale, session.config), "", Order.NAME, {})
    sizes = Counter(tiers.values())
    for group in tree.groups:
        group.children = [child for child in group.children if not child.is_wrapping]
        group.file_count, group.counted = sizes[group.tier], False
    return tree
