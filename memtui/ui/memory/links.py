"""Follows links from file to file, and back."""

from functools import partial
from typing import TYPE_CHECKING

from memtui.memory.inventory import Inventory, MemoryFile
from memtui.memory.links import Link
from memtui.ui.dialogs.choice import Choice
from memtui.ui.draw.line import Line
from memtui.ui.draw.shorten import short_path

if TYPE_CHECKING:
    from memtui.ui.memory.view import MemoryView


def links_of(file: MemoryFile, inventory: Inventory) -> list[object]:
    """Those in the file, then the paths of the files that lead to it."""
    outgoing = {Link(link.target, link.is_wiki) for link in file.measure.links} if file.measure else ()
    return [*sorted(outgoing, key=lambda link: link.target), *inventory.backlinks.get(file.path, ())]


def choose_link(view: "MemoryView", links: list[object], when_none: str) -> None:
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
