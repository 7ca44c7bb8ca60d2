"""What the project's latest transcript says that Claude Code loaded, and which version it was."""

from datetime import datetime
from pathlib import Path
from typing import Any

from memtui.agents.claude_code.places import MemoryFolder
from memtui.agents.settings import as_object, modified, opening_records
from memtui.memory.conversations import Compiled

_OPENING_RECORDS = 60


def last_transcript(place: MemoryFolder) -> Path | None:
    """Of the sessions that started in the project's top folder. Others are filed under their own."""
    folder = place.home / "projects" / place.key
    return max(folder.glob("*.jsonl"), key=modified, default=None) if place.key else None


def version_in(transcript: Path) -> str | None:
    versions = (record.get("version") for record in opening_records(transcript, _OPENING_RECORDS, b'"version"'))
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
    records = opening_records(transcript, _OPENING_RECORDS, b'"instructions"')
    return next((each for each in records if as_object(each.get("attachment")).get("type") == "instructions"), {})
