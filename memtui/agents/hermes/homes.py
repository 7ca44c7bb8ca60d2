"""Hermes's home folders, one for each profile, and the settings in them."""

import os
import sys
from functools import lru_cache
from pathlib import Path

from memtui.agents.settings import Settings, modified, read_settings
from memtui.memory.layout import Agent
from memtui.system import expand_home

MEMORY, USER = "MEMORY.md", "USER.md"
FOLDER, CONFIG = "memories", "config.yaml"
TARGETS = {"memory": MEMORY, "user": USER}
"""The files, by what Hermes's memory tool calls them."""
_LIMITS = {MEMORY: ("memory_char_limit", 2200), USER: ("user_char_limit", 1375)}
_SWITCHES = {MEMORY: "memory_enabled", USER: "user_profile_enabled"}


def _usual_home() -> Path:
    if sys.platform == "win32":
        return expand_home(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") / "hermes"
    return expand_home("~/.hermes")


def root_home() -> Path:
    """The default profile's home. While another profile runs, $HERMES_HOME names that one's."""
    return root_of(expand_home(named) if (named := os.environ.get("HERMES_HOME", "").strip()) else _usual_home())


def root_of(home: Path) -> Path:
    """The default profile's home, which holds those of the others."""
    return home.parent.parent if home.parent.name == "profiles" else home


def all_homes() -> list[Path]:
    roots = dict.fromkeys(each.resolve() for each in (root_home(), _usual_home()))
    homes = (home for root in roots for home in (root, *sorted(root.glob("profiles/*/"))))
    return [home for home in homes if os.path.isdir(home / FOLDER)]  # noqa: PTH112


def home_of(folder: Path) -> Path | None:
    """None for a copy of the memory that lies outside any home."""
    if folder.name == FOLDER and root_of(folder.parent).name == ".hermes":
        return folder.parent
    return next((home for home in all_homes() if (home / FOLDER).resolve() == folder), None)


def agent_at(folder: Path) -> Agent:
    home, active = home_of(folder), modified(folder / MEMORY, folder / USER, folder)
    if home and home.parent.name == "profiles" and home.parent.parent == root_home().resolve():
        return Agent(f"hermes-{home.name}", home.name, folder, "Hermes", active)
    if home == root_home().resolve():
        return Agent("hermes", "Hermes", folder, "Hermes", active)
    return Agent(str(folder), folder.parent.name if folder.name == FOLDER else folder.name, folder, "Hermes", active)


@lru_cache(8)
def _read_config(file: Path, _modified: float) -> Settings:
    """Hermes's config is long, and every prompt in the history needs it."""
    return read_settings(file, "YAML")


class MemorySettings:
    """The `memory` section of a home's config."""

    def __init__(self, home: Path | None) -> None:
        self._settings = _read_config(home / CONFIG, modified(home / CONFIG)) if home else Settings()
        self.problem = self._settings.problem

    def limit(self, path: str) -> int:
        key, default = _LIMITS[path]
        return value if isinstance(value := self._settings.get("memory", key), int) and value > 0 else default

    def why_off(self, path: str) -> str | None:
        value = self._settings.get("memory", _SWITCHES[path])
        return None if value or value is None else f"memory.{_SWITCHES[path]} is off in Hermes's {CONFIG}."
