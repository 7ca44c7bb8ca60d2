"""Hermes: two small files of entries, both in context."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.agents.folder_layout import FolderLayout
from memtui.agents.hermes import entries
from memtui.agents.hermes.homes import (
    CONFIG,
    FOLDER,
    MEMORY,
    USER,
    MemorySettings,
    agent_at,
    all_homes,
    home_of,
    root_of,
)
from memtui.agents.settings import modified, read_settings
from memtui.git.objects import Person
from memtui.memory.conversations import Compiled, Turn
from memtui.memory.document import is_prose
from memtui.memory.layout import Agent, Budget, Program, Prompt, Tier
from memtui.memory.rules import ReviewRules, WriteRules
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.memory.gate import GateHooks

TESTED = "0.19.0"


class Hermes(FolderLayout):
    name = family = "hermes"
    title = "Hermes"
    names = (MEMORY, USER)
    fact_rules = entries.RULES
    signature = r"\bhermes[ -]agent\b"

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        # It can give a command a terminal, so having one proves nothing.
        return Person("Hermes", "hermes@memtui.invalid") if os.environ.get("HERMES_SESSION_ID") else None

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        return (agent_at((home / FOLDER).resolve()) for home in all_homes())

    @classmethod
    def claims(cls, folder: Path) -> bool:
        has_lock = folder.name == FOLDER and any(os.path.lexists(folder / f"{name}.lock") for name in cls.names)
        return has_lock or bool(home_of(folder))

    def resembles(self, snapshot: Snapshot) -> bool:
        if any(is_prose(path) and path not in (*self.names, "README.md") for path in snapshot.files):
            return False
        return any(entries.JOINT in (entries.read(snapshot, path) or "") for path in self.names)

    @cached_property
    def home(self) -> Path | None:
        return home_of(self.folder)

    def agent(self) -> Agent:
        return agent_at(self.folder)

    def program(self) -> Program:
        """Only its own installer puts it in a place that is known."""
        root = self.home and root_of(self.home)
        version = root and read_settings(root / "hermes-agent" / "pyproject.toml", "TOML").get("project", "version")
        return Program("Hermes", version if isinstance(version, str) else None, (TESTED,), TESTED)

    def tier(self, path: str) -> Tier:
        return Tier.CONTEXT if path in self.names else Tier.EXTERNAL

    def prompt_paths(self) -> tuple[str, ...]:
        return self.names

    def prompt(self, snapshot: Snapshot) -> Prompt:
        from memtui.agents.hermes.prompt import build_prompt

        return build_prompt(snapshot, MemorySettings(self.home))

    def notices(self) -> Iterator[str]:
        from memtui.agents.hermes.transcripts import store_problem

        yield from filter(None, [MemorySettings(self.home).problem, self.home and store_problem(self.home)])
        for path in self.names:
            if (self.folder / path).is_symlink():
                yield f"{path} is a symlink. Hermes loads what it leads to, and memtui does not follow it."

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        """Each file has its own limit, so this is the fuller one's."""
        settings, budgets = MemorySettings(self.home), []
        for path in self.names:
            used = entries.size(entries.read(snapshot, path) or "")
            budgets.append(Budget(used, settings.limit(path), "character", f"Hermes's limit on {path}"))
        return max(budgets, key=lambda budget: budget.used / budget.limit)

    def compiled(self) -> Compiled | None:
        from memtui.agents.hermes.transcripts import last_prompt

        return last_prompt(self.home) if self.home else None

    def why_outdated(self, compiled: Compiled) -> str | None:
        inputs = self.folder, *(self.folder / name for name in self.names), compiled.file.with_name(CONFIG)
        has_changed = modified(*inputs) > compiled.time
        return "The memory or Hermes's config has changed since its last session began." if has_changed else None

    def transcripts(self, since: float) -> Mapping[str, float]:
        from memtui.agents.hermes.transcripts import sessions

        return sessions(self.home, since) if self.home else {}

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        from memtui.agents.hermes.transcripts import read_session

        return read_session(self.home, name) if self.home else None

    def gate_hooks(self) -> "GateHooks | None":
        from memtui.agents.hermes.gate import HermesGate

        return HermesGate(self.home) if self.home else None

    def write_rules(self) -> WriteRules:
        from memtui.agents.hermes.rules import HermesWriteRules

        return HermesWriteRules(self.repo, self.home)

    def review_rules(self) -> ReviewRules:
        from memtui.agents.hermes.rules import HermesReviewRules

        return HermesReviewRules(self.home)
