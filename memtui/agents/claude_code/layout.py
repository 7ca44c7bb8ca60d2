"""Claude Code's layout: the start of one index in context, and topic files that it reads on demand."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtui.agents.claude_code import places
from memtui.agents.claude_code.instructions import Instruction, instructions
from memtui.agents.claude_code.places import INDEX, MemoryFolder
from memtui.agents.claude_code.prompt import file_section, index_section, load_index, quoted
from memtui.agents.folder_layout import FolderLayout, FolderWriteRules
from memtui.agents.settings import as_list, as_object, modified, opening_records
from memtui.errors import MemtuiError
from memtui.git.objects import Person
from memtui.memory.conversations import Compiled, Turn
from memtui.memory.document import Document
from memtui.memory.layout import Agent, Budget, Outside, Program, Prompt, Stranding, Tier
from memtui.memory.rules import WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.state.storage import make_private
from memtui.system import is_terminal

if TYPE_CHECKING:
    from memtui.memory.gate import GateHooks

_TYPES = ("user", "feedback", "project", "reference")
_FRESH_SECONDS = 1
_OPENING_RECORDS = 60
_TESTED = "2.1.358"


def _field(document: Document, key: str) -> str:
    """From the top of the frontmatter, or from under `metadata:`."""
    header = "".join(document.lines[: document.frontmatter.end])
    match = re.search(rf"(?m)^(?:metadata:[ \t]*{{(?:.*,)?)?[ \t]*{key}:[ \t]*[\"']?([\w-]+)", header)
    return match[1] if match else ""


def _type(snapshot: Snapshot, path: str) -> str:
    return _field(document, "type") if (document := snapshot.find_document(path)) else ""


class ClaudeCode(FolderLayout):
    name = family = "claude-code"
    title = "Claude Code"
    signature = r"noreply@anthropic\.com|^claude code\b"
    _instructions: tuple[float, Mapping[str, Instruction]] | None = None

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        # Its shell has no terminal. A person's terminal may inherit the variable, from an editor or from tmux.
        is_calling = os.environ.get("CLAUDECODE") == "1" and not is_terminal(0)
        return Person("Claude Code", "noreply@anthropic.com") if is_calling else None

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        return (place.agent() for place in places.all_places())

    @classmethod
    def discovery_problems(cls) -> Iterator[str]:
        home = places.config_home()
        return (each.problem for each in MemoryFolder(home, home).settings() if each.problem)

    @classmethod
    def last_used(cls, folder: Path) -> tuple[str, Path] | None:
        place = places.place_for(folder)
        return (place.agent().id, place.project or folder) if os.path.isdir(place.folder) else None  # noqa: PTH112

    @classmethod
    def claims(cls, folder: Path) -> bool:
        return places.is_usual_place(folder)

    @classmethod
    def memory_of_turn(cls, event: bytes) -> Path | None:
        try:
            fields = json.loads(event)
            folder, project = Path(fields["transcript_path"]).parent / "memory", fields.get("cwd")
            place = places.place_for(Path(project)) if project else None
        except (ValueError, KeyError, TypeError):
            return None
        folder = place.folder if place and place.moved() else folder.resolve()
        is_off = place is None or place.setting("autoMemoryEnabled") is False
        if fields.get("hook_event_name") == "SessionStart" and not is_off:
            with suppress(OSError):  # the first write is a change only if there is a snapshot from before it
                make_private(folder)
        return folder

    @classmethod
    def memory_of_project(cls, folder: Path) -> Path:
        return places.place_for(folder).folder

    def gate_hooks(self) -> "GateHooks":
        from memtui.agents.claude_code.gate import ClaudeGate

        return ClaudeGate(self._place)

    @cached_property
    def _place(self) -> MemoryFolder | None:
        """None for a copy, which no Claude Code on this machine reads."""
        return places.place_of(self.folder)

    def resembles(self, snapshot: Snapshot) -> bool:
        topics = (path for path in snapshot.files if "/" not in path and path.endswith(".md"))
        for document in filter(None, map(snapshot.find_document, islice(topics, 20))):
            is_typed = INDEX in snapshot.files and _field(document, "type") in _TYPES
            if _field(document, "originSessionId") or (is_typed and document.description):
                return True
        return self._place is not None

    def agent(self) -> Agent:
        return (self._place or MemoryFolder(self.folder, places.config_home())).agent()

    def tier(self, path: str) -> Tier:
        return Tier.CONTEXT if path == INDEX else Tier.EXTERNAL

    def gives_orders(self, snapshot: Snapshot, path: str) -> bool:
        return _type(snapshot, path) == "feedback"

    def tracks_work(self, snapshot: Snapshot, path: str) -> bool:
        return _type(snapshot, path) == "project"

    def prompt_paths(self) -> tuple[str, ...]:
        return (INDEX,)

    def prompt_needs(self) -> tuple[str, ...]:
        return ()

    def outside(self) -> Mapping[str, Outside]:
        return {name: each.outside for name, each in self._loaded_beside().items()}

    def _loaded_beside(self) -> Mapping[str, Instruction]:
        # A timeline asks for hundreds of prompts a second.
        if self._instructions is None or time.monotonic() > self._instructions[0]:
            self._instructions = time.monotonic() + _FRESH_SECONDS, instructions(self._place) if self._place else {}
        return self._instructions[1]

    def prompt(self, snapshot: Snapshot) -> Prompt:
        sections = [file_section(file.path, scope, file.loaded) for file, scope in self._loaded_beside().values()]
        left_out, cuts, warning = {}, {}, ""
        if INDEX in snapshot.files and self._turned_off_by:
            left_out[INDEX] = f"Auto memory is turned off by {self._turned_off_by}."
        elif INDEX in snapshot.files:
            try:
                document, is_true = snapshot.as_loaded(INDEX)
                index = load_index(document)
                sections += [index_section(self.folder / INDEX, index.text)] * bool(index.text)
                warning = index.warning and f"\n> \n{quoted(index.warning)}"
                cuts = {INDEX: index.cut} if index.cut and is_true else {}
            except MemtuiError as error:
                left_out[INDEX] = f"It is {error}."
        parts = (*(f"{each}\n\n" for each in sections[:-1]), *(each + warning for each in sections[-1:]))
        return Prompt(parts, left_out, cuts, cut_warning=warning)

    def last_transcript(self) -> Path | None:
        """Of the sessions that started in the project's top folder. Others are filed under their own."""
        if not ((place := self._place) and place.key):
            return None
        return max((place.home / "projects" / place.key).glob("*.jsonl"), key=modified, default=None)

    def program(self) -> Program:
        transcript = self.last_transcript()
        return Program(self.title, _version_in(transcript) if transcript else None, (_TESTED,), _TESTED)

    def compiled(self) -> Compiled | None:
        transcript = self.last_transcript() if self._place and not self._place.subagent else None
        return _loaded_in(transcript) if transcript else None

    def why_outdated(self, compiled: Compiled) -> str | None:
        assert self._place
        if self.agent().orphaned or self.stranding().sharers:
            return "The last session may have run in another folder than the project's."
        then = _files_in(compiled.file)
        now = [self.folder / INDEX, *(each.path for each in self.outside().values())]
        for path in (*then, *now, *self._place.settings_files()):
            if modified(path) > compiled.time or (path in then and not modified(path)):
                return f"{path} has changed since the last session began."
        return None

    def stranding(self, project: Path | None = None) -> Stranding:
        from memtui.agents.claude_code.stranded import stranding

        return stranding(self._place, project) if self._place else Stranding()

    @cached_property
    def _turned_off_by(self) -> str | None:
        if self._place and os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") in ("1", "true"):
            return "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
        return "autoMemoryEnabled" if self._place and self._place.setting("autoMemoryEnabled") is False else None

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        with suppress(MemtuiError):
            if INDEX in snapshot.files:
                return load_index(snapshot.as_loaded(INDEX)[0]).budget
        return load_index(Document("")).budget

    def notices(self) -> Iterator[str]:
        if place := self._place:
            yield from (each.problem for each in place.settings() if each.problem)
            if not place.subagent and (moved := place.moved()) and moved.folder != self.folder:
                yield f"autoMemoryDirectory sends Claude Code to {moved.folder}, so it no longer reads this folder."
            if place.key and not place.project:
                yield "The project's folder was not found, so its CLAUDE.md files are not counted."

    def origin(self, snapshot: Snapshot, path: str) -> str | None:
        document = snapshot.find_document(path)
        return _field(document, "originSessionId") or None if document else None

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        from memtui.agents.claude_code.transcripts import read_transcript

        return read_transcript(self._place.home if self._place else places.config_home(), name, self.folder)

    def transcripts(self, since: float) -> Mapping[str, float]:
        from memtui.agents.claude_code.transcripts import sessions

        return sessions(self._place, since) if self._place else {}

    def write_rules(self) -> WriteRules:
        return _WriteRules(self.repo)


def _version_in(transcript: Path) -> str | None:
    versions = (record.get("version") for record in opening_records(transcript, _OPENING_RECORDS, b'"version"'))
    return next((each for each in versions if isinstance(each, str)), None)


def _loaded_in(transcript: Path) -> Compiled | None:
    record = _instructions_record(transcript)
    try:
        contents = (each["content"] for each in record["rendered"])
        parts = (part for each in contents for part in ([{"text": each}] if isinstance(each, str) else each))
        blocks: list[str] = [part["text"] for part in parts]
        text = "\n\n".join(each[each.index("Contents of ") :].removesuffix("\n</system-reminder>") for each in blocks)
        return Compiled(text, None, datetime.fromisoformat(record["timestamp"]).timestamp(), transcript)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None  # not every version records it


def _files_in(transcript: Path) -> list[Path]:
    files = as_object(_instructions_record(transcript).get("attachment")).get("files")
    return [Path(str(as_object(each).get("path"))) for each in as_list(files)]


def _instructions_record(transcript: Path) -> dict[str, Any]:
    records = opening_records(transcript, _OPENING_RECORDS, b'"instructions"')
    return next((each for each in records if as_object(each.get("attachment")).get("type") == "instructions"), {})


class _WriteRules(FolderWriteRules):
    index_name = INDEX
    has_one_index = True

    def needs_listing(self, path: str) -> bool:
        return path.endswith(".md") and not path.endswith(f"/{INDEX}")

    def why_fixed(self, path: str) -> str:
        if path == INDEX:
            return "is the one file that Claude Code always loads; move one of its sections to a topic file instead"
        return f"cannot be in context: Claude Code loads only {INDEX}, so put what it must always know on a line there"

    def section_file(self, name: str, into_context: bool) -> str:
        return name

    def main_file(self, in_context: Sequence[str]) -> str:
        return INDEX

    def new_fields(self, path: str, name: str, description: str) -> Mapping[str, str]:
        return {} if path == INDEX else {"name": name, "description": description, "type": "reference"}

    def overflow(self, path: str) -> str:
        return "more-memories.md"
