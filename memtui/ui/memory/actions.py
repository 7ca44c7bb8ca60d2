"""What the Memory screen's keys change."""

import posixpath
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from memtui import wording
from memtui.changes import move as moving
from memtui.changes.edit import set_lock
from memtui.changes.forget import FactName, forget_facts, forget_files
from memtui.changes.merge.conflicts import Answers
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.memory.facts import Fact
from memtui.memory.layout import Tier
from memtui.service.action import action_for
from memtui.ui.changes.preview import Proposal, Setting, applier, change, propose
from memtui.ui.dialogs.questions import Ask
from memtui.ui.memory.tree import Node

if TYPE_CHECKING:
    from memtui.ui.memory.view import MemoryView

_TO = "To"


def _selected(view: "MemoryView") -> list[Node]:
    if not (nodes := view.files.selection):
        raise MemtuiError("select a file or a folder first")
    return nodes


def _paths(view: "MemoryView") -> list[str]:
    """A folder stands for itself only if all of it is in view: a filter, or the other tier, may hold some."""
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


async def _relocate(view: "MemoryView", title: str, action: Callable[..., Intent], *settings: Setting) -> None:
    """Preview a move, asking for any description that is missing, and follow the file with the cursor."""
    session, opened = view.session, view.session.opened
    descriptions: dict[str, str] = {}

    def plan(typed: Mapping[str, str], answers: Answers) -> Plan:
        destination = {"destination": typed[_TO].strip().removeprefix("./")} if _TO in typed else {}
        return opened.plan(partial(action, descriptions=dict(descriptions), **destination), answers)

    async def describe(error: MemtuiError) -> bool:
        if isinstance(error, moving.DescriptionNeeded):
            note = f"{error.path} needs a description there: one line that tells the agent what the file holds."
            if text := await session.app.ask(Ask("Describe the file", note)):
                descriptions[error.path] = text
                return True
            raise MemtuiError(f"{error.path} cannot go there without a description")
        return False

    if applied := await propose(session, Proposal(title, plan, applier(session), settings, describe)):
        await view.changed(next(iter(applied.origins), None))


def _destination(plan: Plan) -> str:
    return next(iter(plan.origins)) if len(plan.origins) == 1 else ""


async def move(view: "MemoryView") -> None:
    tiers = {node.tier is Tier.CONTEXT for node in _selected(view)}
    if len(tiers) > 1:
        raise MemtuiError("some of these are in context and some are not; pick from one side")
    action = partial(moving.change_tier, paths=_paths(view), into_context=not tiers.pop())
    await _relocate(
        view, "Move", action, Setting(_TO, _destination, placeholder="the usual place for each, or type a folder")
    )


async def rename(view: "MemoryView") -> None:
    paths = _paths(view)
    start = paths[0] if len(paths) == 1 else f"{posixpath.commonpath(paths) or '.'}/"
    await _relocate(
        view, f"Rename or move {wording.some(paths)}", partial(moving.rename, sources=paths), Setting(_TO, value=start)
    )


async def unpack(view: "MemoryView") -> None:
    if (node := view.files.current) is None or not node.path.endswith("/"):
        raise MemtuiError("select a folder first: only a folder can be unpacked")
    await _relocate(view, "Unpack", partial(moving.unpack, folder=node.path))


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
        if await change(session, action_for(session.opened, "Forget", partial(forget_files, paths=_paths(view)))):
            await view.changed(None)
        return
    path, fact, inventory = _one_file(view), view.reader.current, session.inventory
    if not (isinstance(fact, Fact) and inventory):
        raise MemtuiError("put the cursor on a fact first")
    shown = inventory.on_disk if path in inventory.on_disk.files else inventory.snapshot

    def recipe(stage: Staging) -> Intent:
        return forget_facts(stage, [FactName.of(path, shown.document(path), fact)])

    await change(session, action_for(session.opened, "Forget", recipe))


async def lock(view: "MemoryView") -> None:
    locked = not all(file.read_only for node in _selected(view) for file in node.files())
    if await change(
        view.session,
        action_for(
            view.session.opened, "Lock" if locked else "Unlock", partial(set_lock, paths=_paths(view), locked=locked)
        ),
    ):
        await view.changed(None)


async def pin(view: "MemoryView") -> None:
    from memtui.review.ledger import Pin
    from memtui.review.pins import pinned_names, set_pin

    path, fact, session = _one_file(view), view.reader.current, view.session
    if not (view.reader.has_focus and isinstance(fact, Fact) and fact.is_claim):
        raise MemtuiError("open the file and put the cursor on a fact first")
    opened = session.opened
    wanted = not fact.is_among(await session.app.work(partial(pinned_names, opened.memory)))
    await session.app.work(partial(set_pin, opened, Pin(path, *fact.name), wanted))
    session.app.tell("Pinned. A change that touches it gets a warning in Review." if wanted else "Unpinned.")
    session.reviews.refresh(at_once=True)
