"""Where Claude Code keeps memories, and which project each belongs to."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memtui.agents.settings import Settings, as_object, modified, parse_object, read_settings
from memtui.errors import UsageError
from memtui.git.location import locate
from memtui.memory.layout import Agent
from memtui.patterns import lazy_pattern
from memtui.system import expand_home

INDEX = "MEMORY.md"
_SUBAGENTS = ("agent-memory", "agent-memory-local")
_LONGEST_NAME = 200
_PATH_KEY = lazy_pattern("-|[A-Za-z]--")


class MemoryFolder(NamedTuple):
    folder: Path
    home: Path
    """Claude Code's config folder."""
    project: Path | None = None
    key: str = ""
    """The project's folder name under `projects`."""
    subagent: str = ""

    def agent(self) -> Agent:
        owner = self.project.name if self.project else self.key.lstrip("-")
        name = "/".join(filter(None, (owner, self.subagent))) or self.folder.name
        scope = self.folder.parent.name * bool(self.subagent)
        agent_id = ":".join(filter(None, ("claude-code", self.key, scope, self.subagent)))
        is_known = self.home == config_home() and is_usual_place(self.folder)
        active = modified(self.folder / INDEX, self.folder)
        agent_id = agent_id if is_known else str(self.folder)
        orphaned = self.why_orphaned() if is_known and _entries(self.folder) else None
        return Agent(agent_id, name, self.folder, "Claude Code", active, project=self.project, orphaned=orphaned)

    def why_orphaned(self) -> str | None:
        """A memory with a name that the person chose belongs to no one path, so it is not judged."""
        if self.subagent or not _PATH_KEY.match(self.key):
            return None
        if self.project is None:
            can_tell = self.key.startswith("-") and len(self.key) <= _LONGEST_NAME
            return f"no folder on this machine has the path that {self.key} stands for" if can_tell else None
        if _is_gone(self.project):
            return f"its project, {self.project}, is gone"
        if (used := place_for(self.project).folder) != self.folder:
            return f"a session in {self.project} uses {used}"
        return None

    def settings_files(self) -> list[Path]:
        """The one that wins comes first."""
        own = [self.project / ".claude" / f"settings{scope}.json" for scope in (".local", "") if self.project]
        return list(dict.fromkeys([*own, self.home / "settings.json"]))

    def settings(self) -> list[Settings]:
        return list(map(read_settings, self.settings_files()))

    def setting(self, key: str) -> object:
        return next((each.values[key] for each in self.settings() if key in each.values), None)

    def moved(self) -> "MemoryFolder | None":
        """Where `autoMemoryDirectory` sends this project's memory."""
        named = self.setting("autoMemoryDirectory")
        if not (isinstance(named, str) and named.isprintable() and (folder := expand_home(named)).is_absolute()):
            return None
        is_for_all = named == read_settings(self.home / "settings.json").get("autoMemoryDirectory")
        return (
            MemoryFolder(_real(folder), self.home)
            if is_for_all
            else MemoryFolder(_real(folder), self.home, self.project, self.key)
        )


def config_home() -> Path:
    return _real(expand_home(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def key_of(project: Path | str) -> str:
    """JavaScript sees two characters in one beyond the basic plane."""
    return re.sub(r"[^A-Za-z0-9]", lambda match: "-" * (1 + (ord(match[0]) > 0xFFFF)), str(project))


def _folder_name(project: Path) -> str:
    """A long key is cut, and given Java's hash of the path in base 36."""
    if len(key := key_of(project)) <= _LONGEST_NAME:
        return key
    number, digits = 0, ""
    for unit in memoryview(str(project).encode("utf-16", "replace")[2:]).cast("H"):
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{key[:_LONGEST_NAME]}-{digits}"


def project_state(home: Path, project: Path) -> dict[str, Any]:
    """What the person has answered about a project."""
    file = (home if os.environ.get("CLAUDE_CONFIG_DIR") else home.parent) / ".claude.json"
    return as_object(read_settings(file).get("projects", project.as_posix()))


def is_usual_place(folder: Path) -> bool:
    parts = folder.parts
    if len(parts) > 4 and parts[-1] == "memory" and parts[-3] == "projects":
        return parts[-4].startswith(".claude") or folder.parents[2] == config_home()
    return len(parts) > 3 and parts[-2] in _SUBAGENTS and (parts[-3] == ".claude" or folder.parents[1] == config_home())


def place_of(folder: Path) -> MemoryFolder | None:
    if not is_usual_place(folder):
        return next((place for place in all_places() if place.folder == folder), None)
    if folder.parent.name not in _SUBAGENTS:
        return MemoryFolder(folder, folder.parents[2], _project_of(folder.parent), folder.parent.name)
    if folder.parents[1] == config_home():
        return MemoryFolder(folder, config_home(), subagent=folder.name)
    return MemoryFolder(folder, config_home(), folder.parents[2], key_of(folder.parents[2]), folder.name)


def all_places() -> Iterator[MemoryFolder]:
    home = config_home()
    places = [MemoryFolder(home, home).moved(), *_subagents(MemoryFolder(home, home), home)]
    for each in _folders(home / "projects"):
        usual = MemoryFolder(_real(each / "memory"), home, _project_of(each), each.name)
        places += [usual if _entries(usual.folder) else None, usual.moved()]
        if usual.project and usual.project / ".claude" != home:
            places += _subagents(usual, usual.project / ".claude")
    existing = (place for place in places if place and os.path.isdir(place.folder))  # noqa: PTH112
    return iter({place.folder: place for place in existing}.values())


def place_for(working_folder: Path) -> MemoryFolder:
    """The memory that a session started there would use. A repository's worktrees and subfolders share one."""
    project, home = _real(working_folder), config_home()
    try:
        location = locate(working_folder)
        if common := location.common_dir:
            project = common.parent if common.name == ".git" else location.root
    except UsageError:
        pass
    named = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    key = named or _folder_name(project)
    usual = MemoryFolder(_real(home / "projects" / key / "memory"), home, project, key)
    return usual.moved() or usual


def _subagents(owner: MemoryFolder, settings_folder: Path) -> list[MemoryFolder]:
    folders = (folder for scope in _SUBAGENTS for folder in _folders(settings_folder / scope))
    return [MemoryFolder(_real(folder), owner.home, owner.project, owner.key, folder.name) for folder in folders]


def _project_of(entry: Path) -> Path | None:
    """The name cannot be decoded, so it is matched: against the folders that exist, or those that sessions ran in."""
    if found := projects_named(entry.name):
        used = set(_session_folders(entry)) if len(found) > 1 else set()
        return min(found, key=lambda each: (each not in used, each != _real(each)))
    for folder in _session_folders(entry):
        named = (
            each for each in (folder, *folder.parents) if key_of(each)[:_LONGEST_NAME] == entry.name[:_LONGEST_NAME]
        )
        return next(named, folder)
    return None


def projects_named(key: str) -> list[Path]:
    return list(_descend(Path("/"), key[1:])) if key.startswith("-") else []


def _is_gone(folder: Path) -> bool:
    try:
        folder.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _descend(folder: Path, key: str) -> Iterator[Path]:
    """The folders below this one whose paths from here have that key."""
    if not key:
        yield folder
        return
    for name in _entries(folder):
        if name[0].isascii() and name[0].isalnum() and name[0] != key[:1]:
            continue
        if (own := key_of(name)) == key and os.path.isdir(folder / name):  # noqa: PTH112
            yield folder / name
        elif key.startswith(f"{own}-") and key != f"{own}-":
            yield from _descend(folder / name, key[len(own) + 1 :])


def _session_folders(entry: Path) -> Iterator[Path]:
    for name in islice((name for name in _entries(entry) if name.endswith(".jsonl")), 5):
        with suppress(OSError), (entry / name).open("rb") as file:
            lines = [line for line in file.read(1 << 18).split(b"\n") if b'"cwd"' in line]
            if lines and isinstance(cwd := parse_object(lines[0]).get("cwd"), str) and cwd.isprintable():
                yield Path(cwd)


def _entries(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return []


def _folders(folder: Path) -> list[Path]:
    return list(filter(os.path.isdir, (folder / name for name in _entries(folder))))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
