"""What the Memory screen's keys change."""

import posixpath
from functools import partial
from typing import TYPE_CHECKING

from memtui.changes.move import DescriptionNeeded
from memtui.errors import MemtuiError
from memtui.memory.facts import Fact, Kind
from memtui.memory.layout import Tier
from memtui.memory.snapshot import Snapshot
from memtui.service import changes
from memtui.service.action import Action
from memtui.service.edit import lock_files
from memtui.service.pins import toggle_pin
from memtui.ui.changes.preview import TargetField, change
from memtui.ui.dialogs.questions import Ask
from memtui.ui.memory.tree import TreeNode

if TYPE_CHECKING:
    from memtui.ui.memory.view import MemoryView


def _selected(view: "MemoryView") -> list[TreeNode]:
    if not (nodes := view.files.selection):
        raise MemtuiError("select a file or a folder first")
    return nodes


def _paths(view: "MemoryView") -> list[str]:
    """The selected paths. A folder with files that are filtered out or in another tier gives only those shown."""
    paths, every = [], view.session.head.files
    for node in _selected(view):
        shown = [file.path for file in node.files()]
        is_whole = node.file or len(shown) >= sum(path.startswith(node.path) for path in every)
        paths += [node.path] if is_whole else shown
    return paths


def _one_file(view: "MemoryView") -> str:
    if (node := view.files.current) is None or node.file is None:
        raise MemtuiError("select a file first")
    return node.path


async def _relocate(
    view: "MemoryView", action: Action, descriptions: dict[str, str], to: TargetField | None = None
) -> None:
    """Preview a move, asking for any description that is missing, and follow the file with the cursor."""

    async def describe(error: MemtuiError) -> bool:
        if not isinstance(error, DescriptionNeeded):
            return False
        note = f"{error.path} needs a description there: one line that tells the agent what the file holds."
        if not (text := await view.session.app.ask(Ask("Describe the file", note))):
            raise MemtuiError(f"{error.path} cannot go there without a description")
        descriptions[error.path] = text
        return True

    if applied := await change(view.session, action, to, describe):
        await view.changed(next(iter(applied.origins), None))


def _shown(view: "MemoryView", path: str) -> Snapshot:
    inventory = view.session.inventory
    assert inventory
    return inventory.on_disk if path in inventory.on_disk.files else inventory.snapshot


async def _move_section(view: "MemoryView", heading: Fact) -> None:
    path = _one_file(view)
    action = partial(changes.move_shown_section, view.session.opened, _shown(view, path), path, heading)
    if await change(view.session, action(), TargetField(action, placeholder="as above, or type another file")):
        await view.changed(None)


async def move(view: "MemoryView") -> None:
    if view.reader.has_focus and isinstance(fact := view.reader.current, Fact) and fact.kind is Kind.HEADING:
        await _move_section(view, fact)
        return
    tiers = {node.tier is Tier.CONTEXT for node in _selected(view)}
    if len(tiers) > 1:
        raise MemtuiError("some of these are in context and some are not; pick from one side")
    descriptions: dict[str, str] = {}
    action = partial(changes.move_files, view.session.opened, _paths(view), not tiers.pop(), descriptions)
    to = TargetField(action, placeholder="the usual place for each, or type a folder")
    await _relocate(view, action(), descriptions, to)


async def rename(view: "MemoryView") -> None:
    paths, descriptions = _paths(view), dict[str, str]()
    start = paths[0] if len(paths) == 1 else f"{posixpath.commonpath(paths) or '.'}/"
    action = partial(changes.rename_files, view.session.opened, paths, descriptions)
    await _relocate(view, action(start.removeprefix("./")), descriptions, TargetField(action, start))


async def unpack(view: "MemoryView") -> None:
    if (node := view.files.current) is None or not node.path.endswith("/"):
        raise MemtuiError("select a folder first: only a folder can be unpacked")
    descriptions: dict[str, str] = {}
    await _relocate(view, changes.unpack_folder(view.session.opened, node.path, descriptions), descriptions)


async def edit(view: "MemoryView", outside: bool = False) -> None:
    from memtui.ui.changes.editor import edit_file

    fact = view.reader.current if view.reader.has_focus else None
    await edit_file(view.session, _one_file(view), fact.line if isinstance(fact, Fact) else 1, outside)


async def edit_outside(view: "MemoryView") -> None:
    await edit(view, outside=True)


async def new(view: "MemoryView") -> None:
    from memtui.ui.changes.editor import edit_file

    folder = posixpath.dirname(view.files.current.path) if view.files.current else ""
    if name := await view.session.app.ask(
        Ask("New file", "Its path in the memory:", folder and f"{folder}/", select=False)
    ):
        if name.endswith("/"):
            raise MemtuiError(f"{name} is a folder; add the file's name")
        path = name if posixpath.splitext(name)[1] else f"{name}.md"
        if await edit_file(view.session, path, new=True):
            await view.changed(path)


async def forget(view: "MemoryView") -> None:
    session = view.session
    if view.recent.has_focus:
        raise MemtuiError("to revert this commit, open it in History; to forget the file, go back to the tree")
    if not view.reader.has_focus:
        if await change(session, changes.remove_files(session.opened, _paths(view))):
            await view.changed(None)
        return
    path, fact, inventory = _one_file(view), view.reader.current, session.inventory
    if not (isinstance(fact, Fact) and inventory):
        raise MemtuiError("put the cursor on a fact first")
    await change(session, changes.forget_shown(session.opened, _shown(view, path), path, fact))


async def lock(view: "MemoryView") -> None:
    if await change(view.session, lock_files(view.session.opened, _paths(view), view.would_lock)):
        await view.changed(None)


async def pin(view: "MemoryView") -> None:
    path, fact, session = _one_file(view), view.reader.current, view.session
    if not (view.reader.has_focus and isinstance(fact, Fact) and fact.is_claim):
        raise MemtuiError("open the file and put the cursor on a fact first")
    wanted = await session.app.work(partial(toggle_pin, session.opened, path, fact))
    session.app.tell("Pinned. A change that touches it gets a warning in Review." if wanted else "Unpinned.")
    session.reviews.refresh(at_once=True)
