"""Any folder of notes, or a single file. The user's config says what is in context."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from memtui.agents.folder_layout import FolderLayout, FolderWriteRules
from memtui.agents.settings import modified
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.document import is_prose
from memtui.memory.facts import FactRules
from memtui.memory.layout import Agent, Budget, Prompt, Tier
from memtui.memory.rules import WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.state.config import config_path, load_config
from memtui.system import expand_home

DEFAULT_CONTEXT = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "MEMORY.md", "NOTES.md", "context/*")
_DEFAULT_BUDGET = 30_000


class Plain(FolderLayout):
    name = family = "plain"
    title = "Plain notes"
    fact_rules = FactRules(splits_items=True)

    def resembles(self, snapshot: Snapshot) -> bool:
        return False

    @cached_property
    def _file(self) -> Path | None:
        """The file, if that is all the memory is."""
        return self.repo.location.path if self.repo.location.is_one_file else None

    def agent(self) -> Agent:
        path = self._file or self.folder
        return Agent(str(path), path.name, path, "notes", modified(path))

    @cached_property
    def _patterns(self) -> Sequence[str]:
        config, agent = load_config(), self.agent()
        for key, patterns in config.contexts.items():
            path = expand_home(key)
            if key == agent.name or (path.is_absolute() and path.resolve() == agent.path):
                return patterns
        if self._file:
            return ("*",)
        return DEFAULT_CONTEXT if config.plain_context is None else config.plain_context

    def _rank(self, path: str) -> int | None:
        """Which pattern puts the file in context."""
        matching = (rank for rank, pattern in enumerate(self._patterns) if _matches(path, pattern))
        return next(matching, None) if is_prose(path) else None

    def tier(self, path: str) -> Tier:
        if self._rank(path) is not None:
            return Tier.CONTEXT
        return Tier.SKILL if path.startswith("skills/") else Tier.EXTERNAL

    def prompt(self, snapshot: Snapshot) -> Prompt:
        ranked = sorted((rank, path) for path in snapshot.files if (rank := self._rank(path)) is not None)
        parts, left_out = [], {}
        for _, path in ranked:
            try:
                parts.append(snapshot.as_loaded(path)[0].text.rstrip() + "\n\n")
            except MemtuiError as error:
                left_out[path] = f"It is {error}."
        return Prompt((*parts[:-1], *(part.rstrip() for part in parts[-1:])), left_out)

    def prompt_needs(self) -> tuple[str, ...]:
        return ()

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        return Budget(tokens, _DEFAULT_BUDGET, "token", "memtui's default")

    def write_rules(self) -> WriteRules:
        return _WriteRules(self.repo, self._patterns, is_one_file=bool(self._file))


class _WriteRules(FolderWriteRules):
    def __init__(self, repo: Repository, patterns: Sequence[str], is_one_file: bool) -> None:
        super().__init__(repo)
        self._patterns, self._is_one_file = patterns, is_one_file

    def why_fixed(self, path: str) -> str | None:
        return "is the whole memory, so it has nowhere to move to" if self._is_one_file else None

    def destination(self, path: str, into_context: bool) -> str:
        name = posixpath.basename(path)
        folders = [posixpath.dirname(pattern) for pattern in self._patterns] if into_context else ["", "archive"]
        for place in (posixpath.join(folder, name) for folder in sorted(folders, key=bool) if "*" not in folder):
            if any(_matches(place, pattern) for pattern in self._patterns) == into_context:
                return place
        raise MemtuiError(
            f"no place would take {path} {'into' if into_context else 'out of'} context; "
            f"`context` in {config_path()} decides what is in it"
        )

    def section_file(self, name: str, into_context: bool) -> str:
        if self._is_one_file:
            raise MemtuiError("this one file is the whole memory, so a section has nowhere to go; open its folder")
        return self.destination(name, into_context)

    def main_file(self, in_context: Sequence[str]) -> str | None:
        return min(in_context, key=lambda path: (path.lower() != "memory.md", path.count("/"), path), default=None)

    def when_seen(self) -> str:
        return "The agent sees it when it next reads the file."


def _matches(path: str, pattern: str) -> bool:
    """A pattern without a slash is for the top level; in one with a slash, `*` reaches into folders."""
    path, pattern = path.lower(), pattern.lower() + "*" * pattern.endswith("/")
    if "/" in path and "/" not in pattern and "**" not in pattern:
        return False
    return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
