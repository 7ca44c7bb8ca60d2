"""Claude Code names a memory after its project's path. This finds where one belongs once that path has changed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from memtui.agents.claude_code.places import MemoryFolder, all_places, key_of, place_for, projects_named
from memtui.agents.settings import modified
from memtui.memory.layout import Stranding

_MOST_GUESSES = 3
_PARTING_ADVICE = (
    "Claude Code names a memory after the project's path, with - for all but ASCII letters and digits. "
    "Rename one of the folders, or set autoMemoryDirectory in its .claude/settings.local.json."
)


def stranding(place: MemoryFolder, project: Path | None) -> Stranding:
    if place.subagent or not place.key:
        return Stranding()
    others = [each for each in all_places() if each.key and not each.subagent and each.folder != place.folder]
    if place.agent().orphaned:
        successors = [place_for(project)] if project else _successors(place, others)
        return Stranding(successors=tuple(each.agent() for each in successors if each.folder != place.folder))
    strays = (
        each.agent()
        for each in others
        if each.agent().orphaned and [one.folder for one in _successors(each, [place, *others])] == [place.folder]
    )
    users = [each for each in map(place_for, projects_named(place.key)) if each.folder == place.folder]
    sharers = tuple(dict.fromkeys(each.project for each in users if each.project))
    return Stranding((), tuple(strays), sharers if len(sharers) > 1 else (), _PARTING_ADVICE)


def _successors(orphan: MemoryFolder, others: list[MemoryFolder]) -> list[MemoryFolder]:
    old = orphan.project
    if old and os.path.isdir(old):  # noqa: PTH112
        return [place_for(old)]
    if old and old.parent.parts[-2:] == (".claude", "worktrees") and os.path.isdir(old.parents[2]):  # noqa: PTH112
        return [place_for(old.parents[2])]
    alive = [each.project for each in others if each.project and os.path.isdir(each.project)]  # noqa: PTH112
    # Without a transcript, only the name is left to show whose worktree it was.
    guesses = [each for each in alive if orphan.key.startswith(key_of(each / ".claude" / "worktrees" / "_")[:-1])]
    if old:
        guesses += [each for each in alive if each.name == old.name]
        guesses += _renamed(old, modified(orphan.folder, *orphan.folder.parent.glob("*.jsonl")))
        guesses += [each for each in old.parents if each != Path.home() and os.path.lexists(each / ".git")][:1]
    return list({each.folder: each for each in map(place_for, guesses)}.values())[:_MOST_GUESSES]


def _renamed(old: Path, last_used: float) -> list[Path]:
    """The folders beside it that have changed since it was last used, and that had no sessions of their own by then."""
    found = []
    for folder, changed in _neighbours(old):
        entry = place_for(folder).folder.parent if changed >= last_used else None
        if entry and (entry.is_dir() or os.path.lexists(folder / ".git")):
            sessions = [modified(each) for each in entry.glob("*.jsonl")]
            if all(each > last_used for each in sessions):
                found.append((-SequenceMatcher(None, old.name, folder.name).ratio(), folder))
    return [folder for _, folder in sorted(found)]


def _neighbours(old: Path) -> Iterator[tuple[Path, float]]:
    with suppress(OSError):
        for entry in list(os.scandir(old.parent)):
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                yield Path(entry.path), entry.stat().st_ctime  # a rename sets it
