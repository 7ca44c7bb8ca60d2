"""Reads the conversation that a reflection was given."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from memtui.git.repository import Repository
from memtui.memory.layouts.base import Turn
from memtui.memory.layouts.letta.store import as_object, as_text, letta_home, local_store

_MAX_BYTES = 64 << 20
_EXTRACT = re.compile(r"(.*[/\\])payload-auto-\w*\.json")
_SPEAKERS = {"user": "person", "assistant": "agent", "reasoning": "agent", "tool": "tool", "system": "system"}


def read_transcript(repo: Repository, named: str) -> tuple[Turn, ...] | None:
    """None if it is gone."""
    if (file := _find(repo, named)) is None:
        # Letta may delete a reflection's extract when the run ends, but it keeps the conversation beside it.
        extract = _EXTRACT.fullmatch(named)
        file = _find(repo, f"{extract[1]}transcript.jsonl") if extract else None
    if file is None:
        return None
    if file.suffix == ".jsonl":
        return tuple(_conversation(file)) or None
    payload = _payload(file)
    if not isinstance(payload, list):
        parts = _parts(payload)
    elif not (parts := _read_with(file)):
        return tuple(_turns(payload))
    payloads = (_payload(found) for part in parts if (found := _find(repo, part)))
    return tuple(turn for each in payloads if isinstance(each, list) for turn in _turns(each)) or None


def _find(repo: Repository, named: str) -> Path | None:
    """A commit message may name any path, so only Letta's transcript folders are read."""
    inner = _as_path(named).parts[-3:]
    if ".." in inner or not named.endswith((".json", ".jsonl")) or (inner and inner[0] == "/"):
        return None
    usual = letta_home(repo) / "transcripts"
    for root in (Path(os.environ.get("LETTA_TRANSCRIPT_ROOT") or usual), usual, local_store(repo) / "transcripts"):
        with suppress(OSError, ValueError):
            if (file := Path(root, *inner)).is_file() and file.stat().st_size <= _MAX_BYTES:
                return file
    return None


def _as_path(named: str) -> PurePosixPath:
    return PurePosixPath(named.replace("\\", "/"))


def _payload(file: Path) -> object:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def _parts(manifest: object) -> list[str]:
    listed = as_object(manifest).get("transcripts")
    paths = (as_text(as_object(each).get("payload_path")) for each in (listed if isinstance(listed, list) else ()))
    return list(filter(None, paths))


def _read_with(part: Path) -> list[str]:
    """All the conversations of a reflection on several, given one of them: its message may list them one by one."""
    manifests = part.parent.glob("payload-multi-*.json") if part.name.startswith("payload-slice-") else ()
    listings = (_parts(_payload(each)) for each in manifests)
    return next((parts for parts in listings if any(_as_path(each).name == part.name for each in parts)), [])


def _conversation(file: Path) -> Iterator[Turn]:
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            try:
                record = as_object(json.loads(line))
            except (ValueError, RecursionError):
                continue  # Letta may be writing this line
            kind = str(record.get("kind"))
            if kind == "tool_call" and (text := as_text(record.get("resultText"))):
                yield Turn("tool", text, f"{record.get('name')} {record.get('argsText') or ''}".strip())
            elif kind in _SPEAKERS and (text := as_text(record.get("text"))):
                yield Turn(_SPEAKERS[kind], text, "thinking" * (kind == "reasoning"))


def _turns(records: list[object]) -> Iterator[Turn]:
    calls = {}
    for record in map(as_object, records):
        listed = record.get("tool_calls")
        for call in map(as_object, listed if isinstance(listed, list) else ()):
            calls[str(call.get("id"))] = f"{call.get('name')} {call.get('args') or ''}".strip()
        speaker, text = _SPEAKERS.get(str(record.get("role"))), as_text(record.get("content"))
        if speaker and text:
            thinking = "thinking" * (record.get("role") == "reasoning")
            yield Turn(speaker, text, calls.get(str(record.get("tool_call_id")), thinking))
