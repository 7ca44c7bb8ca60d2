"""What the project's latest transcript says that Claude Code loaded, and which version it was."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from memtui.agents.claude_code.places import MemoryFolder
from memtui.agents.settings import as_object, modified
from memtui.memory.conversations import Compiled

_OPENING_RECORDS = 60


def last_transcript(place: MemoryFolder) -> Path | None:
    """Of the sessions that started in the project's top folder. Others are filed under their own."""
    folder = place.home / "projects" / place.key
    return max(folder.glob("*.jsonl"), key=modified, default=None) if place.key else None


def version_in(transcript: Path) -> str | None:
    versions = (record.get("version") for record in _opening(transcript, b'"version"'))
    return next((each for each in versions if isinstance(each, str)), None)


def loaded_in(transcript: Path) -> Compiled | None:
    record = _instructions(transcript)
    try:
        contents = (each["content"] for each in record["rendered"])
        parts = (part for each in contents for part in ([{"text": each}] if isinstance(each, str) else each))
        blocks: list[str] = [part["text"] for part in parts]
        text = "\n\n".join(each[each.index("Contents of ") :].removesuffix("\n</system-reminder>") for each in blocks)
        return Compiled(text, None, datetime.fromisoformat(record["timestamp"]).timestamp(), transcript)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None  # not every version records it


def files_in(transcript: Path) -> list[Path]:
    files = as_object(_instructions(transcript).get("attachment")).get("files")
    return [Path(str(as_object(each).get("path"))) for each in files] if isinstance(files, list) else []


def _instructions(transcript: Path) -> dict[str, Any]:
    records = _opening(transcript, b'"instructions"')
    return next((each for each in records if as_object(each.get("attachment")).get("type") == "instructions"), {})


def _opening(transcript: Path, word: bytes) -> Iterator[dict[str, Any]]:
    try:
        with transcript.open("rb") as file:
            yield from (as_object(json.loads(line)) for line in islice(file, _OPENING_RECORDS) if word in line)
    except (OSError, ValueError, RecursionError):
        return
