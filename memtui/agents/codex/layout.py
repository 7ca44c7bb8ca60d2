"""Codex: one summary in context, in a folder that Codex rebuilds."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.agents.folder_layout import FolderLayout, FolderWriteRules
from memtui.agents.settings import Settings, as_object, modified, opening_records, read_settings
from memtui.errors import MemtuiError
from memtui.git.objects import Person
from memtui.memory.conversations import Compiled, Turn
from memtui.memory.document import Document
from memtui.memory.layout import Agent, Budget, Cut, Program, Prompt, Tier
from memtui.memory.rules import FileRules, WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import estimate
from memtui.system import expand_home

if TYPE_CHECKING:
    from memtui.memory.gate import GateHooks

SUMMARY, REGISTRY, NOTES = "memory_summary.md", "MEMORY.md", "extensions/ad_hoc/notes/"
_REBUILT = ("raw_memories.md", "rollout_summaries/", "phase2_workspace_diff.md")
_FOLDERS = {"v1": "memories", "v2": "memories_v2"}
_TESTED = "0.177.3"
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
"""What Rust trims."""
_BEGINS, _ENDS = (f"========= MEMORY_SUMMARY {word} =========" for word in ("BEGINS", "ENDS"))
_OPENING_RECORDS = 20
_RETOLD_SHARE = 0.6
_TOKENS = 2_500
_BYTES = 4 * _TOKENS  # Codex's tokens are bytes / 4
_RULE = f"Codex loads {_TOKENS:,} tokens of the summary, at four bytes each, and drops the middle."


def codex_home() -> Path:
    return expand_home(os.environ.get("CODEX_HOME") or "~/.codex").resolve()


def _folders() -> dict[str, Path]:
    return {version: (codex_home() / name).resolve() for version, name in _FOLDERS.items()}


def _settings() -> Settings:
    return read_settings(codex_home() / "config.toml", "TOML")


def _folder_in_use() -> Path:
    return _folders()["v2" if _settings().get("memories", "version") == "v2" else "v1"]


def _agent(folder: Path) -> Agent:
    active = modified(folder / SUMMARY, folder)
    if not (version := next((version for version, each in _folders().items() if each == folder), None)):
        return Agent(str(folder), folder.name, folder, "Codex", active)
    if folder == _folder_in_use():
        return Agent("codex", "Codex", folder, "Codex", active)
    return Agent(f"codex:{version}", f"Codex {version}", folder, "Codex", active)


def _summary(document: Document) -> str:
    """Codex keeps a byte order mark as a character."""
    return (document.encoding.mark.decode() + document.text).strip(_SPACE)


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
        return map(_agent, filter(os.path.isdir, _folders().values()))

    @classmethod
    def claims(cls, folder: Path) -> bool:
        if folder in _folders().values() or (folder.parent.name == ".codex" and folder.name in _FOLDERS.values()):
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
        if self._why_unread:
            return Prompt(left_out={SUMMARY: self._why_unread})
        document = snapshot.find_document(SUMMARY)
        if document is None or document.encoding.codec != "utf-8":
            return Prompt(left_out={SUMMARY: "Codex loads the summary only if it is UTF-8 text."})
        if not (text := _summary(document)):
            return Prompt()
        cuts = {}
        if len(data := text.encode(errors="replace")) > _BYTES:
            head, tail = data[: _BYTES // 2].decode(errors="ignore"), data[-_BYTES // 2 :].decode(errors="ignore")
            lead = len(document.text.rstrip(_SPACE)) - len(text)
            hidden = lead + len(head), lead + len(text) - len(tail)
            text = f"{head}…{estimate(len(data) - _BYTES)} tokens truncated…{tail}"
            cuts[SUMMARY] = Cut((hidden,), text, _RULE)
        return Prompt((f"{_BEGINS}\n{text}\n{_ENDS}",), cuts=cuts)

    @cached_property
    def _why_unread(self) -> str | None:
        if self.folder not in _folders().values():
            return None
        settings, config = _settings(), codex_home() / "config.toml"
        if settings.get("features", "memories") is False or settings.get("memories", "use_memories") is False:
            return f"Memories are turned off in {config}, so Codex loads none of this."
        if self.folder != (used := _folder_in_use()):
            return f"Codex reads {used} instead; `version` under [memories] in {config} decides that."
        return None

    def notices(self) -> Iterator[str]:
        if self.folder in _folders().values():
            settings, config = _settings(), codex_home() / "config.toml"
            if trouble := settings.problem or self._why_unread:
                yield trouble
            elif settings.get("features", "memories") is not True:
                yield f"Codex loads this only with `memories = true` under [features] in {config}."

    def last_transcript(self) -> Path | None:
        return _last_transcript(codex_home()) if self.folder == _folder_in_use() else None

    def program(self) -> Program:
        transcript = self.last_transcript()
        return Program(self.title, _version_in(transcript) if transcript else None, (_TESTED,), _TESTED)

    def compiled(self) -> Compiled | None:
        transcript = self.last_transcript()
        return _loaded_in(transcript) if transcript else None

    def why_outdated(self, compiled: Compiled) -> str | None:
        for path in (self.folder / SUMMARY, codex_home() / "config.toml"):
            if not 0 < modified(path) <= compiled.time:
                return f"{path} has changed since the last session began."
        return None

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        document = snapshot.find_document(SUMMARY)
        text = _summary(document) if document and document.encoding.codec == "utf-8" else ""
        return Budget(estimate(len(text.encode(errors="replace"))), _TOKENS, "token", "Codex's limit")

    def gate_hooks(self) -> "GateHooks":
        from memtui.agents.codex.gate import CodexGate

        return CodexGate(codex_home(), self.folder in _folders().values())

    def origin(self, snapshot: Snapshot, path: str) -> str | None:
        document = snapshot.find_document(path) if path.startswith(_REBUILT[1]) else None
        named = re.search(r"(?m)^thread_id: *(\S+)", document.text) if document else None
        return named[1] if named else None

    def retold_from(self, snapshot: Snapshot, path: str, text: str) -> str | None:
        """Consolidation leaves no rollout of its own, but it works from summaries that name theirs."""
        from memtui.words import stems

        if path not in (SUMMARY, REGISTRY, _REBUILT[0]):
            return self.origin(snapshot, path)
        words, shares = stems(text), {}
        for name in (each for each in snapshot.files if each.startswith(_REBUILT[1])):
            if (content := snapshot.files[name].id) not in self._stems:
                self._stems[content] = stems(document.text if (document := snapshot.find_document(name)) else "")
            shares[name] = len(words & self._stems[content]) / len(words)
        best = max(shares, key=shares.__getitem__, default=None)
        return self.origin(snapshot, best) if best and shares[best] >= _RETOLD_SHARE else None

    @cached_property
    def _stems(self) -> dict[str, frozenset[str]]:
        return {}

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        from memtui.agents.codex.transcripts import read_thread

        return read_thread(codex_home(), name, self.folder)

    def transcripts(self, since: float) -> Mapping[str, float]:
        from memtui.agents.codex.transcripts import threads

        return threads(codex_home(), since) if self.folder in _folders().values() else {}

    def file_rules(self, snapshot: Snapshot) -> FileRules:
        return _Regenerated()

    def write_rules(self) -> WriteRules:
        return _WriteRules(self.repo)


def _last_transcript(home: Path) -> Path | None:
    """Folders and files are named by date, so only the last day is listed."""
    for month in sorted(home.glob("sessions/*/*"), reverse=True):
        for day in sorted(month.glob("*"), reverse=True):
            if latest := max(day.glob("rollout-*.jsonl"), default=None):
                return latest
    return None


def _version_in(transcript: Path) -> str | None:
    version = as_object(next(opening_records(transcript, _OPENING_RECORDS), {}).get("payload")).get("cli_version")
    return version if isinstance(version, str) else None


def _loaded_in(transcript: Path) -> Compiled | None:
    """A long summary comes in several pieces."""
    try:
        records = list(opening_records(transcript, _OPENING_RECORDS))
        messages = (as_object(record.get("payload")) for record in records)
        text = "".join(part["text"] for each in messages if each.get("role") == "developer" for part in each["content"])
        summary = text[text.index(_BEGINS) : text.rindex(_ENDS) + len(_ENDS)]
        return Compiled(summary, None, datetime.fromisoformat(records[0]["timestamp"]).timestamp(), transcript)
    except (KeyError, TypeError, ValueError):
        return None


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

    def section_file(self, name: str, into_context: bool) -> str:
        return name

    def main_file(self, in_context: Sequence[str]) -> str:
        if SUMMARY not in in_context:
            raise MemtuiError(f"Codex loads only {SUMMARY}, and has not written that yet")
        return SUMMARY

    def overflow(self, path: str) -> str:
        return REGISTRY
