"""Finds Letta's agents on this machine, from the files that Letta keeps."""

import base64
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from memtui.agents.letta.constraints import read_policy
from memtui.agents.settings import as_object, modified, parse_object
from memtui.errors import MemtuiError
from memtui.git.location import Location, UnsupportedFormat
from memtui.git.repository import Repository
from memtui.memory.layout import Agent
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there

_PROGRAM = "Letta"
_STORE = "lc-local-backend"
_NOT_SHARED = lazy_pattern(r"memory-worktrees|memory-backup-.*|.*\.checkout-.*|.*-git-clone-tmp")
_CLOUD_ID = lazy_pattern(r"agent-[0-9a-f]{8}-[0-9a-f-]{27}")


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object; an empty one if the file is missing, half written or something else."""
    return parse_object(read_if_there(path))


def as_text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def usual_home() -> Path:
    return Path.home() / ".letta"


def letta_home(repo: Repository | None = None) -> Path:
    """Letta's own folder: the one that `repo` names or lies in, or else this machine's."""
    if repo:
        above = [each.parent for each in repo.common_dir.parents[2:4] if each.name in ("agents", _STORE)]
        for folder in [repo.common_dir / store] if (store := repo.setting("memtui.store")) else above:
            if os.path.isfile(folder / "settings.json"):  # noqa: PTH113
                return folder
    named = Path(os.environ.get("LETTA_CONFIG_DIR", "").strip())
    return named if named.is_absolute() else usual_home()  # Letta refuses to start with a relative one


def local_store(repo: Repository | None = None) -> Path:
    """The local backend's folder: the one that `repo` names or lies in, or else this machine's."""
    if repo:
        if named := repo.setting("memtui.store"):
            return repo.common_dir / named
        above = repo.common_dir.parents
        if len(above) > 3 and above[2].name == "memfs":
            return above[3]
    return Path(os.environ.get("LETTA_LOCAL_BACKEND_DIR") or letta_home() / _STORE)


def agent_record(store: Path, agent_id: str) -> dict[str, Any]:
    name = base64.urlsafe_b64encode(agent_id.encode(errors="replace")).decode().rstrip("=")
    return read_json(store / "agents" / f"{name}.json")


def owner_id(repo: Repository) -> str | None:
    holder = repo.common_dir.parent.parent.name
    return repo.setting("letta.agentId") or (holder if holder.startswith("agent-") else None)


def agent_of(repo: Repository) -> Agent:
    folder = repo.location.folder
    agent_id = owner_id(repo)
    active = modified(repo.git_dir / "logs" / "HEAD") or modified(repo.git_dir)
    if agent_id is None:
        return Agent(str(folder), folder.name, folder, "", active, program=_PROGRAM)
    name = as_text(agent_record(local_store(repo), agent_id).get("name"))
    if not name and (repo.setting("user.email") or "").endswith("@letta.com"):
        name = repo.setting("user.name")  # a cloud agent's only name on this machine
    if read_policy(repo) == "shared-memory":
        return Agent(f"{agent_id}/{folder.name}", folder.name, folder, "shared", active, program=_PROGRAM)
    return Agent(agent_id, name or agent_id, folder, _where(agent_id), active, program=_PROGRAM)


def discover(home: Path, wanted: Callable[[Repository], bool] | None = None) -> Iterator[Agent]:
    """With `wanted`, only those that it accepts, and none from a store that the environment names."""
    store = home / _STORE if wanted else local_store()
    local = () if wanted and os.environ.get("LETTA_LOCAL_BACKEND_DIR") else store.glob("memfs/*/memory")
    for folder in sorted([*local, *home.glob("agents/*/*")]):
        if _NOT_SHARED.fullmatch(folder.name) or not os.path.isdir(folder / ".git"):  # noqa: PTH112
            continue
        record = agent_record(store, folder.parent.name)
        if record.get("hidden") or "role:subagent" in str(record.get("tags")):
            continue
        try:
            repo = Repository(Location(folder, folder / ".git"))
        except MemtuiError as error:
            agent_id = folder.parent.name
            if not wanted:
                state = _where(agent_id) if isinstance(error, UnsupportedFormat) else "damaged"
                yield Agent(agent_id, as_text(record.get("name")) or agent_id, folder, state, program=_PROGRAM)
            continue
        if (folder.name == "memory" or read_policy(repo) == "shared-memory") and (not wanted or wanted(repo)):
            yield agent_of(repo)


def _where(agent_id: str) -> str:
    return "local" if agent_id.startswith("agent-local-") else "cloud"


def last_used(folder: Path) -> tuple[str, Path] | None:
    for project in (folder, *folder.parents):
        settings = read_json(project / ".letta" / "settings.local.json")
        sessions = [as_object(each).get("agentId") for each in as_object(settings.get("sessionsByServer")).values()]
        newest = settings.get("lastAgent")
        if found := newest if newest in sessions or not sessions else sessions[-1]:
            return (agent_id, project) if (agent_id := as_text(found)) else None
    return None


def agent_link(agent_id: str) -> str | None:
    return f"https://chat.letta.com/chat/{agent_id}" if _CLOUD_ID.fullmatch(agent_id) else None
