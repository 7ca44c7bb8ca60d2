"""Finds and opens the memory that the user means: by its path, by its agent's name, or from the surroundings."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from memtui.agents.registry import all_layouts
from memtui.errors import MemtuiError, UsageError, on_os_error
from memtui.git.location import Location, UnsupportedFormat, locate
from memtui.git.repository import Repository, foreign_format
from memtui.git.runner import Git
from memtui.memory.layout import Agent, Layout
from memtui.memory.memory import Memory
from memtui.memory.tracking.registry import (
    Tracked,
    find_tracked,
    follow_move,
    stand_in,
    track,
    tracked_at,
    tracked_folders,
    untracked_location,
)
from memtui.state.memories import Vanished, is_let_go, vanished_memories
from memtui.system import expand_home

_LAYOUTS = all_layouts()
_FALLBACK = _LAYOUTS[-1]


def memory_in(repo: Repository, forced: str | None = None) -> Memory:
    """The memory in a repository that was already found."""
    return Memory(repo, _LAYOUTS, forced=forced)


def memory_of_turn(event: bytes) -> Path | None:
    """The memory folder that an agent's hook reports on, if it has one."""
    return next(filter(None, (layout.memory_of_turn(event) for layout in _LAYOUTS)), None)


def memory_of_project(folder: Path) -> Path | None:
    return next(filter(None, (layout.memory_of_project(folder) for layout in _LAYOUTS)), None)


def open_memory(path: Path, catch_up: bool = True, layout: str | None = None) -> Memory:
    """The memory at `path`, or the one that `path` is part of. A tracked one gets a snapshot, if `catch_up`."""
    if not os.path.lexists(path) and (gone := _gone(path, layout)):
        return gone
    location = locate(path)
    real = path.resolve()
    follow_move([real, *real.parents])
    file = real.name if real.parent == location.folder and real.is_file() and not location.is_bare else None
    if layout:
        kind = {each.name: each for each in _LAYOUTS}[layout]
        memory = _at(location, (file,) if file and kind is _FALLBACK else kind.names, layout)
    else:
        memory = _recognise(location, file) or _at(location, (file,) if file else ())
    if catch_up or memory.repo.location.history == "none":
        memory.catch_up()
    return memory


def enclosing_memory(folder: Path) -> Memory | None:
    """The memory that `folder` is in. An ordinary project, or a folder of notes that is not tracked, is not one."""
    try:
        follow_move([folder, *folder.parents])
        memory = _recognise(locate(folder), None)
        if memory and memory.repo.location.history != "tracked":
            memory.catch_up()
    except UnsupportedFormat:
        if any(_looks_like_memory(each.folder) for each in locate(folder).enclosing()):
            raise  # or the search would go on, and end at another agent's memory
        return None
    except UsageError:
        return None
    if memory and memory.repo.location.history == "tracked":
        memory.catch_up()  # if this fails, the search must not go on to another agent's memory
    return memory


def _looks_like_memory(folder: Path) -> bool:
    return bool(_claimant(folder)) or any(os.path.lexists(folder / sign) for each in _LAYOUTS for sign in each.signs)


def _gone(path: Path, forced: str | None) -> Memory | None:
    """A memory that is no longer there still opens, so that its loss can be reviewed."""
    if tracked := tracked_at(path):
        memory = memory_in(Repository(tracked.location), forced=forced)
        if tracked.folder.is_dir() and not memory.head().files:
            return memory  # a single file, whose deletion is on record
        return _standing_in(tracked, memory.state_folder, memory.agent, memory.layout().name)
    if not (vanished := _vanished_at(path)):
        return None
    return _standing_in(vanished.path, vanished.state, _agent_of(vanished), forced or vanished.owner.layout)


def _standing_in(gone: Tracked | Path, state: Path, agent: Agent, layout: str) -> Memory:
    location = stand_in(gone, None) if isinstance(gone, Path) else stand_in(gone.path, gone)
    memory = memory_in(Repository(location), forced=layout)
    memory.state_folder, memory.agent = state, agent
    return memory


def _vanished_at(path: Path) -> Vanished | None:
    return next((each for each in vanished_memories() if each.path == Path(os.path.realpath(path))), None)


def _agent_of(vanished: Vanished) -> Agent:
    return Agent(vanished.owner.id, vanished.owner.name, vanished.path, vanished.owner.home)


def recreate(gone: Memory) -> Memory:
    """Makes the folder of a memory that is gone, and a new repository if it had one, and opens it. It has no files."""
    path, tracked, vanished = gone.path, tracked_at(gone.path), _vanished_at(gone.path)
    if os.path.lexists(path):
        raise MemtuiError(f"{path} is there again; look at it anew")
    with on_os_error(f"cannot make {path}"):
        (tracked.folder if tracked else path).mkdir(parents=True, exist_ok=True)
    if tracked:
        memory = memory_in(Repository(tracked.location), forced=gone.forced)
    else:
        if vanished and vanished.owner.branch:
            formats = {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
            Git(path).run("init", "--quiet", f"--initial-branch={vanished.owner.branch}", ".", env=formats)
        memory = memory_in(Repository(replace(locate(path), names=gone.layout().names)), forced=gone.forced)
    memory.state_folder = gone.state_folder
    memory.catch_up()
    return memory


def _recognise(location: Location, file: str | None) -> Memory | None:
    folder, tracked = location.folder, tracked_folders()
    if alone := next((each for each in tracked if (each.folder, each.names) == (folder, (file,))), None):
        return memory_in(Repository(alone.location))

    def holds(candidate: Location) -> bool:
        inner = [*folder.relative_to(candidate.folder).parts, *filter(None, [file])]
        return not inner or candidate.includes(inner[0])

    kept = {each.folder: each.location for each in tracked if not each.location.is_one_file}
    upward = [each.folder for each in location.enclosing()] if location.git_dir else [folder, *folder.parents]
    if found := next((kept[each] for each in upward if each in kept and holds(kept[each])), None):
        return memory_in(Repository(found))
    in_git = [memory_in(Repository(each)) for each in location.enclosing()] if _has_history(location) else []
    if in_git and any(layout.owns_repository() for layout in in_git[-1].layouts):
        return in_git[-1]
    for each in upward:
        if (kind := _claimant(each)) and holds(Location(each, names=kind.names)):
            return _at(locate(each), kind.names)
    # A repository that merely encloses the folder, and tracks nothing in it, is not its memory.
    for memory in in_git if in_git and in_git[0].head().files else ():
        own, kind = memory.repo.location, type(memory.layout())
        if kind is not _FALLBACK and holds(replace(own, names=kind.names)):
            return _narrowed(memory)
    return None


def _claimant(folder: Path) -> type[Layout] | None:
    return next((layout for layout in _LAYOUTS if layout.claims(folder)), None)


def _has_history(location: Location) -> bool:
    if not location.git_dir or any(each.resets_git and each.claims(location.root) for each in _LAYOUTS):
        return False
    if location.prefix and foreign_format(location):  # it is no obstacle if it merely encloses the folder
        git = Git(location.root, location.git_dir)
        listed = git.run("--literal-pathspecs", "ls-files", "--", location.prefix, check=False)
        return bool(listed.status or listed.output)
    return True


def _at(location: Location, names: tuple[str, ...], forced: str | None = None) -> Memory:
    """With memtui's own history if it keeps one; else with git's, if that covers the files; else with none."""
    if tracked := find_tracked(location.folder, names):
        return memory_in(Repository(tracked.location), forced=forced)
    if _has_history(location):
        memory = memory_in(Repository(replace(location, names=names)), forced=forced)
        is_whole = not location.prefix and len(names) != 1
        if is_whole and not memory.repo.head() and (begun := _start_tracking(location.folder, names, forced)):
            return begun
        if is_whole or memory.head().files:
            return _narrowed(memory)
    return _without_history(location.folder, names, forced)


def _narrowed(memory: Memory) -> Memory:
    """The files told whose memory this is, and that agent may have a say in how it is opened."""
    location, layout = memory.repo.location, memory.layout()
    if layout.resets_git and not (location.prefix or location.is_bare):
        return _without_history(location.folder, layout.names, memory.forced)
    if layout.names and not location.names:
        return memory_in(Repository(replace(location, names=layout.names)), forced=memory.forced)
    return memory


def _without_history(folder: Path, names: tuple[str, ...], forced: str | None) -> Memory:
    return _start_tracking(folder, names, forced) or memory_in(
        Repository(untracked_location(folder, names)), forced=forced
    )


def _start_tracking(folder: Path, names: tuple[str, ...], forced: str | None) -> Memory | None:
    """Starts tracking the folder, if an agent reads its memory from there."""
    for kind in _LAYOUTS:
        if not (kind.reads_disk and kind.names == names):
            continue
        if kind.claims(folder) or any(agent.path.resolve() == folder for agent in kind.discover()):
            with suppress(MemtuiError):  # browsing goes on where nothing can be stored, and `track` says why
                tracked, _ = track(folder, names, layout_of=partial(kind, all_layouts=_LAYOUTS))
                return memory_in(Repository(tracked.location), forced=forced)
            break
    return None


class NoMemoryChosen(UsageError):
    """None was named, and the surroundings suggest none."""


def all_agents() -> list[Agent]:
    """Most recently active first."""
    found = {agent.path.resolve(): agent for layout in _LAYOUTS for agent in layout.discover()}
    follow_move(list(found))
    for tracked in tracked_folders():
        with suppress(MemtuiError):
            memory = memory_in(Repository(tracked.location))
            if memory.path not in found and (os.path.lexists(memory.path) or not is_let_go(tracked.home / "state")):
                found[memory.path] = memory.agent
    if any(not is_let_go(each.state) for each in vanished_memories()):
        for path in found:
            with suppress(MemtuiError):  # one that was only moved takes its state along here
                open_memory(path, catch_up=False).state_folder  # noqa: B018
        found |= {each.path: _agent_of(each) for each in vanished_memories() if not is_let_go(each.state)}
    return sorted(found.values(), key=lambda agent: -agent.last_active)


def discovery_problems() -> list[str]:
    """Why `all_agents` may have missed some."""
    return list(dict.fromkeys(problem for layout in _LAYOUTS for problem in layout.discovery_problems()))


def find_memory(target: str | None, layout: str | None = None, home_counts: bool = True) -> Memory | None:
    """The memory that `target` names, or else the one that the surroundings suggest, if they do.

    `layout` overrides what the memory is taken for; where nothing suggests one, it says that this folder is it.
    Unless `home_counts`, the agent last used in the home folder is not suggested, as it would be in every folder below.
    """
    if target is not None:
        return open_memory(_named(target), layout=layout)
    if layout:
        memory = enclosing_memory(Path()) if not os.environ.get("MEMORY_DIR") else find_memory(None)
        return open_memory(memory.path if memory else Path(), layout=layout)
    if folder := os.environ.get("MEMORY_DIR"):
        try:
            return open_memory(Path(folder))
        except UsageError as error:
            raise UsageError(f"$MEMORY_DIR: {error}") from error
    try:
        here = Path.cwd()
    except OSError:
        return None
    if memory := enclosing_memory(here):
        return memory
    for agent_id, project in filter(None, (each.last_used(here) for each in _LAYOUTS)):
        if not home_counts and Path.home().resolve().is_relative_to(project):
            continue
        if agent := next((agent for agent in all_agents() if agent.id == agent_id), None):
            return open_memory(agent.path)
    return None


def require_memory(target: str | None, layout: str | None = None) -> Memory:
    """As `find_memory`, for where nobody can be asked to pick."""
    if memory := find_memory(target, layout):
        return memory
    agents = all_agents()
    if len(agents) == 1:
        return open_memory(agents[0].path)
    if agents:
        raise NoMemoryChosen(f"this machine has {len(agents)} memories; pick one with -C (`memtui agents` lists them)")
    raise NoMemoryChosen("no memory found here or on this machine; name one with -C, or try `memtui demo`")


def _named(target: str) -> Path:
    if not target:
        raise UsageError("the memory's name is empty; give a path, an agent's name or its id")
    path = expand_home(target)
    is_bare_word = path.name == target and target not in (".", "..")
    exists = os.path.lexists(path)
    # A project folder that shares an agent's name must not hide the agent.
    if exists and not (is_bare_word and _matching(target) and enclosing_memory(path) is None):
        return path
    matches = _matching(target)
    if len(matches) == 1:
        return matches[0].path
    if matches:
        raise UsageError(f"{len(matches)} agents match '{target}'; use an id: {', '.join(each.id for each in matches)}")
    if tracked_at(path) or _vanished_at(path):
        return path
    if is_bare_word:
        raise UsageError(f"no folder or agent is called '{target}' (`memtui agents` lists the agents)")
    raise UsageError(f"{target} does not exist")


def _matching(target: str) -> list[Agent]:
    agents = all_agents()
    return (
        [agent for agent in agents if target == agent.id]
        or [agent for agent in agents if target == agent.name]
        or [agent for agent in agents if target.casefold() == agent.name.casefold()]
        or [agent for agent in agents if len(target) >= 10 and agent.id.startswith(target) and "/" not in agent.id]
    )
