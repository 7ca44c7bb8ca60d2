"""OpenClaw's layout: a fixed set of workspace files in context, and dated notes beside them."""

import os
from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.agents.folder_layout import FolderLayout
from memtui.agents.openclaw.workspaces import AgentFolder, workspace_at, workspaces
from memtui.agents.settings import modified
from memtui.git.checkout import read_disk_file
from memtui.git.objects import Person
from memtui.memory.conversations import Compiled, Turn
from memtui.memory.layout import Agent, Budget, Program, Prompt, Tier
from memtui.memory.rules import WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import js_length

if TYPE_CHECKING:
    from memtui.memory.gate import GateHooks

TESTED = "2026.9.6"
_PROMOTED = lazy_pattern(r"<!-- openclaw-memory-promotion:memory:memory/[\d-]{10}\.md[\d:]* -->")
"""It stands above each fact that OpenClaw promotes from a day's notes."""
_COMPANIONS = ("AGENTS.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md", "TOOLS.md", "BOOTSTRAP.md", "MEMORY.md")


def _is_workspace(names: Container[str]) -> bool:
    """Many projects have an AGENTS.md and a MEMORY.md; the rest of the set is OpenClaw's own."""
    companions = sum(name in names for name in _COMPANIONS)
    return companions >= (1 if "SOUL.md" in names else 4)


def _may_be_anothers(folder: Path) -> bool:
    """Another agent's memory can have these names too. In Letta's, even a day's notes have a description."""
    if os.path.lexists(folder / "system"):
        return True
    days = (each.relative_to(folder).as_posix() for each in islice(folder.glob("memory/20??-??-??*.md"), 20))
    return _is_described(folder, "SOUL.md") and all(_is_described(folder, name) for name in days)


def _is_described(folder: Path, name: str) -> bool:
    file = read_disk_file(folder, name, 1 << 20)
    return bool(file and b"\ndescription:" in (file.data or b"")[:1000])


def _agent(workspace: AgentFolder) -> Agent:
    folder = workspace.folder
    active = modified(folder / "MEMORY.md", folder / "memory", folder)
    return Agent(workspace.name or str(folder), workspace.name or folder.name, folder, "OpenClaw", active)


class OpenClaw(FolderLayout):
    name = family = "openclaw"
    title = "OpenClaw"
    signature = r"\bopenclaw\b"
    names = ("*.md", "memory", "skills")

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        # Its exec tool can give a command a terminal. What a person types after `!` has another value.
        is_calling = os.environ.get("OPENCLAW_SHELL") in ("exec", "acp")
        return Person("OpenClaw", "openclaw@memtui.invalid") if is_calling else None

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        return (_agent(each) for each in workspaces() if os.path.isdir(each.folder))  # noqa: PTH112

    @classmethod
    def discovery_problems(cls) -> Iterator[str]:
        return (each.problem for each in workspaces() if each.problem)

    @classmethod
    def claims(cls, folder: Path) -> bool:
        present = [name for name in ("SOUL.md", *_COMPANIONS) if os.path.lexists(folder / name)]
        if (present or "workspace" in folder.name) and workspace_at(folder).name:
            return True
        return _is_workspace(present) and not _may_be_anothers(folder)

    @cached_property
    def _workspace(self) -> AgentFolder:
        return workspace_at(self.folder)

    def resembles(self, snapshot: Snapshot) -> bool:
        return _is_workspace(snapshot.files)

    def agent(self) -> Agent:
        return _agent(self._workspace)

    def tier(self, path: str) -> Tier:
        if path in self._workspace.injected:
            return Tier.CONTEXT
        return Tier.SKILL if path.startswith("skills/") else Tier.EXTERNAL

    def is_log(self, path: str) -> bool:
        return path == "DREAMS.md" or path.startswith(("memory/dreaming/", "memory/.dreams/")) or super().is_log(path)

    def without_own_marks(self, text: str) -> str:
        return _PROMOTED.sub("", text)

    def gives_orders(self, snapshot: Snapshot, path: str) -> bool:
        return path in ("AGENTS.md", "HEARTBEAT.md") or super().gives_orders(snapshot, path)

    def prompt_paths(self) -> tuple[str, ...]:
        return self._workspace.injected

    def disk_paths(self) -> tuple[str, ...]:
        """People often keep the daily notes out of git, and the agent reads them all the same."""
        notes = self.folder / "memory"
        found = () if notes.is_symlink() else (each for each in notes.rglob("*.md") if not each.is_dir())
        return *self.prompt_paths(), *(each.relative_to(self.folder).as_posix() for each in found)

    def prompt(self, snapshot: Snapshot) -> Prompt:
        from memtui.agents.openclaw.prompt import project_context

        return project_context(snapshot, self._workspace)

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        from memtui.agents.openclaw.prompt import characters

        return Budget(characters(snapshot, self._workspace), self._workspace.total, "character", "OpenClaw's limit")

    def notices(self) -> Iterator[str]:
        from memtui.agents.openclaw.prompt import store_problem
        from memtui.agents.openclaw.store import transcripts_problem

        workspace = self._workspace
        yield from filter(
            None, [workspace.problem, store_problem(workspace), transcripts_problem(workspace.agent_store)]
        )

    def program(self) -> Program:
        from memtui.agents.openclaw.store import program_version

        return Program("OpenClaw", program_version(self._workspace.store) or self._workspace.version, (TESTED,), TESTED)

    def compiled(self) -> Compiled | None:
        from memtui.agents.openclaw.last_session import last_prompt

        return last_prompt(self._workspace)

    def recorded_lengths(self, snapshot: Snapshot) -> str:
        from memtui.agents.openclaw.last_session import lengths
        from memtui.agents.openclaw.prompt import injections

        return lengths((each.path, js_length(each.text)) for each in injections(snapshot, self._workspace))

    def why_outdated(self, compiled: Compiled) -> str | None:
        from memtui.agents.openclaw.last_session import why_outdated

        return why_outdated(self._workspace, compiled)

    def transcripts(self, since: float) -> Mapping[str, float]:
        from memtui.agents.openclaw.transcripts import sessions

        return sessions(self._workspace, since)

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        from memtui.agents.openclaw.transcripts import read_session

        return read_session(self._workspace, self.repo.location, name)

    def gate_hooks(self) -> "GateHooks | None":
        from memtui.agents.openclaw.gate import OpenClawGate

        state, config = self._workspace.state, self._workspace.config
        return OpenClawGate(self.folder, state, config) if state and config else None

    def write_rules(self) -> WriteRules:
        from memtui.agents.openclaw.rules import OpenClawWriteRules

        return OpenClawWriteRules(self.repo, self._workspace)
