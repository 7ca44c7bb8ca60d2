"""Codex: one summary in context, in a folder that Codex rebuilds."""

import os
from collections.abc import Iterator
from pathlib import Path

from memtui.agents.folder_layout import FolderLayout, FolderWriteRules
from memtui.agents.settings import modified, read_settings
from memtui.errors import MemtuiError
from memtui.git.objects import Person
from memtui.memory.layout import Agent, Budget, Cut, FileRules, Prompt, Tier, WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import estimate
from memtui.system import expand_home

SUMMARY, REGISTRY, NOTES = "memory_summary.md", "MEMORY.md", "extensions/ad_hoc/notes/"
_REBUILT = ("raw_memories.md", "rollout_summaries/", "phase2_workspace_diff.md")
_TOKENS = 2_500
_BYTES = 4 * _TOKENS  # Codex's tokens are bytes / 4
_RULE = f"Codex loads {_TOKENS:,} tokens of the summary, at four bytes each, and drops the middle."


def _home() -> Path:
    return expand_home(os.environ.get("CODEX_HOME") or "~/.codex").resolve()


def _agent(folder: Path) -> Agent:
    active = modified(folder / SUMMARY, folder)
    if folder == (_home() / "memories").resolve():
        return Agent("codex", "Codex", folder, "Codex", active)
    return Agent(str(folder), folder.name, folder, "Codex", active)


class Codex(FolderLayout):
    name = family = "codex"
    title = "Codex"
    resets_git = True
    signature = r"\bcodex\b"

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        # It can give a command a terminal, so having one proves nothing.
        return Person("Codex", "codex@memtui.invalid") if os.environ.get("CODEX_THREAD_ID") else None

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        if os.path.isdir(folder := _home() / "memories"):  # noqa: PTH112
            yield _agent(folder.resolve())

    @classmethod
    def claims(cls, folder: Path) -> bool:
        if folder == (_home() / "memories").resolve() or folder.parts[-2:] == (".codex", "memories"):
            return True
        return os.path.lexists(folder / SUMMARY) and any(os.path.lexists(folder / name) for name in _REBUILT)

    def resembles(self, snapshot: Snapshot) -> bool:
        summary = snapshot.find_document(SUMMARY)
        return bool(summary and (REGISTRY in snapshot.files or summary.text.split()[:1] == ["v1"]))

    def agent(self) -> Agent:
        return _agent(self.folder)

    def tier(self, path: str) -> Tier:
        return Tier.CONTEXT if path == SUMMARY else Tier.SKILL if path.startswith("skills/") else Tier.EXTERNAL

    def is_log(self, path: str) -> bool:
        return path.startswith((*_REBUILT, NOTES))

    def prompt_paths(self) -> tuple[str, ...]:
        return (SUMMARY,)

    def prompt_needs(self) -> tuple[str, ...]:
        return ()

    def prompt(self, snapshot: Snapshot) -> Prompt:
        if SUMMARY not in snapshot.files:
            return Prompt()
        document = snapshot.find_document(SUMMARY)
        if document is None or document.encoding.codec != "utf-8":
            return Prompt(left_out={SUMMARY: "Codex loads the summary only if it is UTF-8 text."})
        if not (text := document.text.strip()):
            return Prompt()
        cuts = {}
        if len(data := text.encode(errors="replace")) > _BYTES:
            head, tail = data[: _BYTES // 2].decode(errors="ignore"), data[-_BYTES // 2 :].decode(errors="ignore")
            lead = len(document.text) - len(document.text.lstrip())
            hidden = lead + len(head), lead + len(text) - len(tail)
            text = f"{head}…{estimate(len(data) - _BYTES)} tokens truncated…{tail}"
            cuts[SUMMARY] = Cut((hidden,), text, _RULE)
        begins, ends = (f"========= MEMORY_SUMMARY {word} =========" for word in ("BEGINS", "ENDS"))
        return Prompt((f"{begins}\n{text}\n{ends}",), cuts=cuts)

    def notices(self) -> Iterator[str]:
        if self.agent().id == "codex":
            settings = read_settings(_home() / "config.toml", "TOML")
            if settings.problem:
                yield settings.problem
            elif settings.get("features", "memories") is False or settings.get("memories", "use_memories") is False:
                yield f"Memories are turned off in {_home() / 'config.toml'}, so Codex loads none of this."

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        document = snapshot.find_document(SUMMARY)
        text = document.text.strip() if document and document.encoding.codec == "utf-8" else ""
        return Budget(estimate(len(text.encode(errors="replace"))), _TOKENS, "token", "Codex's limit")

    def file_rules(self, snapshot: Snapshot) -> FileRules:
        return _Regenerated()

    def write_rules(self) -> WriteRules:
        return _WriteRules(self.repo)


class _Regenerated(FileRules):
    def caution(self, path: str) -> str | None:
        advice = f"A note in {NOTES} is the way to tell it something."
        if path.startswith(_REBUILT):
            return f"Codex regenerates {path} from its database, so an edit will not last. {advice}"
        if path in (SUMMARY, REGISTRY):
            header = ", and regenerates it unless its first line is v1" * (path == SUMMARY)
            return f"Codex rewrites {path} when it consolidates{header}, so an edit may not last. {advice}"
        return None


class _WriteRules(FolderWriteRules):
    def why_fixed(self, path: str) -> str:
        return f"cannot move: Codex loads {SUMMARY} and nothing else, and writes that itself from the other files"

    def destination(self, path: str, into_context: bool) -> str:
        raise MemtuiError(f"{path} {self.why_fixed(path)}")

    def overflow(self, path: str) -> str:
        return REGISTRY
