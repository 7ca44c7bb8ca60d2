"""The pane that shows what is selected in the tree, and the links that it follows."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from memtui import wording
from memtui.memory.inventory import Inventory, MemoryFile
from memtui.memory.layout import Tier
from memtui.memory.links import Link
from memtui.ui.draw.line import Line, short_path
from memtui.ui.memory.gutter import Gutter
from memtui.ui.memory.tree import GROUPS, MARKS, OVERVIEW, TreeNode
from memtui.ui.widgets.page import Page

if TYPE_CHECKING:
    from memtui.ui.memory.view import MemoryView


def links_of(file: MemoryFile, inventory: Inventory) -> list[object]:
    """The links in the file, followed by the paths of the files that link to it."""
    outgoing = {Link(link.target, link.is_wiki) for link in file.measure.links} if file.measure else ()
    return [*sorted(outgoing, key=lambda link: link.target), *inventory.backlinks.get(file.path, ())]


def choose_link(view: "MemoryView", links: list[object], when_none: str) -> None:
    from memtui.ui.dialogs.questions import Choice  # the first frame needs no dialog

    if links:
        view.app.push_screen(Choice("Follow a link", links, _row, verb="follow"), partial(follow, view))
    else:
        view.tell(when_none)


def _row(link: object, width: int) -> Line:
    if isinstance(link, Link):
        return Line("to    ", "muted").add(link.target if link.is_url else short_path(link.target, width - 6))
    return Line("from  ", "muted").add(short_path(str(link), width - 6))


async def follow(view: "MemoryView", link: object) -> None:
    node, inventory = view.files.current, view.session.inventory
    if link is None or node is None or inventory is None:
        return
    if isinstance(link, Link) and link.is_url:
        view.session.app.copy(link.target)  # memory is untrusted, so nothing opens by itself
    elif path := inventory.resolve(link, node.path) if isinstance(link, Link) else str(link):
        view.trail.append(node.key)
        await view.go_to((None, path))
        view.reader.focus()
    elif isinstance(link, Link):
        view.tell(f"This link is broken: the memory has no {link.target}.")


class Reader(Page):
    def __init__(self) -> None:
        super().__init__(id="reader")
        self.as_source = False
        self._title = self._facts = ""
        self.notes = Gutter()

    def show_node(self, node: TreeNode | None, inventory: Inventory | None) -> None:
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
        """Shorten the path from its start, because the border would cut off the file's name."""
        self.label(short_path(self._title, (self.size.width or 200) - 4), self._facts)


def _page(inventory: Inventory, node: TreeNode, as_source: bool, gutter: Gutter, width: int) -> Iterator[Line]:
    from memtui.ui.memory import pages  # the renderers load here, on the page's thread, after the first frame

    if node.file:
        return pages.file_page(inventory, node.file, as_source, gutter, width)
    return pages.prompt_page(inventory, width) if node.is_wrapping else pages.folder_page(inventory, node, width)


def _labels(node: TreeNode, inventory: Inventory) -> tuple[str, str]:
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
