"""Letta's limits on files, from .memfs.config.json and its defaults."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memtui.agents.settings import as_list, parse_settings
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.rules import FileRules
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there

_PART = lazy_pattern(r"\*\*/|\*\*|[*?]|[^*?]+")


def matches(pattern: object, path: str) -> bool:
    if not isinstance(pattern, str) or ("*" not in pattern and "?" not in pattern):
        return pattern == path
    places: Collection[int] = (0,)  # how much of the path the pattern so far can stand for
    for part in _PART.findall(pattern):
        if not (places := set(_after(part, path, places))):
            return False
    return len(path) in places


def _after(part: str, path: str, places: Collection[int]) -> Iterator[int]:
    if part == "**":
        yield from range(min(places), len(path) + 1)
    elif part == "**/":
        yield from places
        yield from (at + 1 for at in range(min(places), len(path)) if path[at] == "/")
    elif part == "*":
        end = -1
        for at in sorted(places):
            if at > end:
                end = f"{path}/".index("/", at)
                yield from range(at, end + 1)
    elif part == "?":
        yield from (at + 1 for at in places if path[at : at + 1] not in ("", "/"))
    else:
        yield from (at + len(part) for at in places if path.startswith(part, at))


INDEX = "MEMORY.md"
CONFIG = ".memfs.config.json"
_DEFAULTS = {"maxDepth": 2, "maxFileCharacters": 20_000, "maxCoreMemoryCharacters": 65_536}
_LEGACY_MEMORY = lazy_pattern(r"(memory/)?(system|reference)/")


def characters(data: bytes) -> int:
    return len(data.decode(errors="replace"))


@dataclass(frozen=True)
class Constraints(FileRules):
    settings: dict[str, Any]
    root_layout: bool
    shared: bool
    faults: tuple[str, ...]
    """What Letta would refuse in the config file itself."""

    @classmethod
    def of(cls, snapshot: Snapshot, root_layout: bool) -> "Constraints":
        try:
            stated = parse_settings(snapshot.as_loaded(CONFIG)[0].text) if CONFIG in snapshot.files else {"version": 1}
        except MemtuiError:
            stated = {"version": 1}
        except ValueError:
            stated = None
        settings = {**(_DEFAULTS if root_layout else {}), **(stated if isinstance(stated, dict) else {})}
        return cls(settings, root_layout, read_policy(snapshot.repo) == "shared-memory", tuple(_faults(stated)))

    def governs(self, path: str) -> bool:
        """Whether Letta checks this file's frontmatter and size."""
        if not path.endswith(".md") or path.startswith("skills/"):
            return False
        return self.root_layout or self.shared or bool(_LEGACY_MEMORY.match(path))

    @cached_property
    def _limits_sizes(self) -> bool:
        return "maxFileCharacters" in self.settings or "fileCharacterLimits" in self.settings

    def max_characters(self, path: str) -> int | None:
        if not (self._limits_sizes and self.governs(path)):
            return None
        for override in as_list(self.settings.get("fileCharacterLimits")):
            if isinstance(override, dict) and matches(override.get("pattern"), path):
                return _number(override.get("maxCharacters"))
        return _number(self.settings.get("maxFileCharacters"))

    def is_read_only(self, path: str, declared: bool) -> bool:
        if declared and not self.root_layout:
            return True
        return "readOnlyFiles" in self.settings and bool(self.locking_patterns(path))

    def locking_patterns(self, path: str) -> list[str]:
        return [pattern for pattern in as_list(self.settings.get("readOnlyFiles")) if matches(pattern, path)]

    @property
    def max_depth(self) -> int | None:
        return _number(self.settings.get("maxDepth"))

    @property
    def max_core_characters(self) -> int:
        return _number(self.settings.get("maxCoreMemoryCharacters")) or _DEFAULTS["maxCoreMemoryCharacters"]

    def core_characters(self, snapshot: Snapshot) -> int:
        total = 0
        for path in snapshot.files:
            if "/" not in path and path.endswith(".md") and snapshot.files[path].is_file:
                try:
                    total += characters(snapshot.read(path))
                except MemtuiError:
                    continue  # the tree marks a file that cannot be read
        return total


def _faults(stated: object) -> Iterator[str]:
    if not isinstance(stated, dict):
        yield "it is not a JSON object"
        return
    if stated.get("version") != 1:
        yield "version must be 1"
    for key, value in stated.items():
        if key in _DEFAULTS:
            if _number(value) is None or (not value and key != "maxDepth"):
                yield f"{key} must be a positive whole number"
        elif key in ("readOnlyFiles", "fileCharacterLimits"):
            if not isinstance(value, list):
                yield f"{key} must be a list"
        elif key != "version":
            yield f"'{key}' is not a setting"


def _number(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def read_policy(repo: Repository) -> str:
    return (read_if_there(repo.common_dir / "letta-memory-layout-policy") or b"").decode(errors="replace").strip()
