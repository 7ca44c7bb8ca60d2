"""A first tree of a large memory, to browse while the rest is counted."""

from memtui.memory.inventory import take_inventory
from memtui.memory.layouts.base import Tier
from memtui.ui.memory.tree import Order, Tree, build_tree
from memtui.ui.session import Session


def sketch_tree(session: Session) -> Tree:
    """Only files that are in context, with no total claimed for any group."""
    head, tier = session.head, session.layout.tier
    nearby = head.repo.walk(head.commit, lambda folder: tier(f"{folder}any.md") is Tier.CONTEXT)
    in_context = head.only({path: entry for path, entry in nearby if tier(path) is Tier.CONTEXT})
    tree = build_tree(take_inventory(session.memory, in_context, session.scale, session.config), "", Order.NAME, {})
    for group in tree.groups:
        group.children = [child for child in group.children if not child.is_wrapping]
        group.file_count, group.counted = 0, False
    return tree
