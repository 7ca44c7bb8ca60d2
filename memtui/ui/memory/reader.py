"""The pane that shows whatever is selected in the tree."""

from collections.abc import Iterator
from functools import partial

from memtui import wording
from memtui.memory.inventory import Inventory
from memtui.memory.layouts.base import Tier
from memtui.ui.draw.line import Line
from memtui.ui.draw.shorten import short_path
from memtui.ui.memory.gutter import Gutter
from memtui.ui.memory.tree import GROUPS, MARKS, OVERVIEW, Node
from memtui.ui.widgets.page import Page


class Reader(Page):
    def __init__(self) -> None:
        super().__init__(id="reader")
        self.as_source = False
        self._title = self._facts = ""
        self.notes = Gutter()

    def show_node(self, node: Node | None, inventory: Inventory | None) -> None:
        if node is None or inventory is None:
            self.label("")
            self.show(None, lambda _: [])
        else:
            self.show(node.key, partial(_page, inventory, node, self.as_source, self.notes))
            self._title, self._facts = _labels(node, inventory)
            self._fit_title()

    def on_resize(self) -> None:
        if self.border_title:
            self._fit_title()

    def _fit_title(self) -> None:
        """The border would cut off the end of a path, which is the file's name."""
        self.label(short_path(self._title, (self.size.width or 200) - 4), self._facts)


def _page(inventory: Inventory, node: Node, as_source: bool, gutter: Gutter, width: int) -> Iterator[Line]:
    from memtui.ui.memory import pages  # the renderers load here, on the page's thread, after the first frame

    if node.file:
        return pages.file_page(inventory, node.file, as_source, gutter, width)
    return pages.prompt_page(inventory, width) if node.is_wrapping else pages.folder_page(inventory, node, width)


def _labels(node: Node, inventory: Inventory) -> tuple[str, str]:
    if node.key == OVERVIEW or node.is_wrapping:
        return "As the model sees it" if node.is_wrapping else "Context window", ""
    tokens = f"{wording.amount(node.tokens, inventory.tokenizer.exact)} tokens" if node.counted else "counting"
    is_left_out = node.file and node.file.left_out and node.tier is Tier.CONTEXT
    facts = [tokens, "left out" if is_left_out else GROUPS[node.tier].lower()]
    if node.file:
        facts += [MARKS[mark][2] for mark in ("truncated", "read_only", "executable") if mark in node.flagged]
        if sources := inventory.backlinks.get(node.path):
            facts.append(f"linked from {len(sources)}")
    return node.path or node.name, " · ".join(facts)
