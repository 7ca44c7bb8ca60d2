"""Finds OpenClaw's workspaces, and the limits that openclaw.json gives each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memtui.agents.settings import as_list, as_object, read_settings
from memtui.system import expand_home

_INJECTED = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_ONCE_INJECTED = (*_INJECTED[:2], "TOOLS.md", *_INJECTED[2:4], "HEARTBEAT.md", *_INJECTED[4:])
_SHORTER_LIST_SINCE = [2026, 8, 1]
_USER_LIMIT = 4_000
_PER_FILE, _TOTAL = 20_000, 60_000


class AgentFolder(NamedTuple):
    folder: Path
    name: str = ""
    """Empty if no OpenClaw on this machine uses it."""
    per_file: int = _PER_FILE
    total: int = _TOTAL
    injected: tuple[str, ...] = _INJECTED
    injects: bool = True
    problem: str | None = None
    state: Path | None = None
    """The folder of the OpenClaw that uses it."""
    config: Path | None = None
    agent_id: str = "main"
    repo_root: Path | None = None
    version: str | None = None
    """Of the OpenClaw that last wrote the config."""

    @property
    def store(self) -> Path | None:
        return self.state and self.state / "state" / "openclaw.sqlite"

    @property
    def agent_store(self) -> Path | None:
        return self.state and self.state / "agents" / self.agent_id.lower() / "agent" / "openclaw-agent.sqlite"

    def limit(self, path: str) -> int:
        return min(self.per_file, _USER_LIMIT) if path == "USER.md" else self.per_file


def workspaces() -> Iterator[AgentFolder]:
    """Those of every profile, whether or not their folders exist."""
    usual = Path.home() / ".openclaw"
    main = expand_home(os.environ.get("OPENCLAW_STATE_DIR") or str(usual))
    for state in dict.fromkeys([main, usual, *sorted(Path.home().glob(".openclaw-*"))]):
        config, folder = state / "openclaw.json", state / "workspace"
        if state == main:
            config = expand_home(os.environ.get("OPENCLAW_CONFIG_PATH") or str(config))
            folder = expand_home(os.environ.get("OPENCLAW_WORKSPACE_DIR") or str(folder))
        profile = "openclaw" if state == main else state.name.lstrip(".")
        yield from _configured(config, state, folder, profile)


def workspace_at(folder: Path) -> AgentFolder:
    return next((each for each in workspaces() if each.folder == folder), AgentFolder(folder))


def _configured(config: Path, state: Path, usual: Path, profile: str) -> Iterator[AgentFolder]:
    settings = read_settings(config, "JSON5")
    defaults, listed = as_object(settings.get("agents", "defaults")), settings.get("agents", "list")
    entries = {str(as_object(each).get("id") or "main"): each for each in as_list(listed)}
    entries = entries | as_object(settings.get("agents", "entries")) or {"main": {}}
    shared = _folder(defaults) or usual
    release = settings.get("meta", "lastTouchedVersion")
    version = [int(part) for part in re.findall(r"\d{1,9}", str(release))]
    for agent_id, entry in entries.items():
        own, places = as_object(entry), [shared / agent_id, state / f"workspace-{agent_id}"]
        if len(entries) == 1:
            places = [shared]
        elif agent_id == "main" or own.get("default"):
            places.append(shared)
        folder = _folder(own) or next(filter(os.path.isdir, places), places[0])
        yield AgentFolder(
            Path(os.path.realpath(folder)),
            profile if agent_id == "main" else f"{profile}:{agent_id}",
            _number("bootstrapMaxChars", own, defaults) or _PER_FILE,
            _number("bootstrapTotalMaxChars", own, defaults) or _TOTAL,
            _ONCE_INJECTED if version and version < _SHORTER_LIST_SINCE else _INJECTED,
            (defaults | own).get("contextInjection") != "never",
            settings.problem or _odd_limit(own, defaults),
            state,
            config,
            agent_id,
            _folder(defaults, "repoRoot"),
            str(release) if version else None,
        )


def _folder(table: dict[str, Any], key: str = "workspace") -> Path | None:
    named = table.get(key)
    return expand_home(named.strip()) if isinstance(named, str) and named.strip() and "\0" not in named else None


def _number(key: str, *tables: dict[str, Any]) -> int | None:
    values = (table.get(key) for table in tables)
    return next((int(value) for value in values if isinstance(value, int | float) and 1 <= value < 1e15), None)


def _odd_limit(*tables: dict[str, Any]) -> str | None:
    keys = ("bootstrapMaxChars", "bootstrapTotalMaxChars")
    odd = next((key for table in tables for key in keys if key in table and not _number(key, table)), None)
    return odd and f"{odd} in OpenClaw's config is not a positive number, so memtui ignores it."
