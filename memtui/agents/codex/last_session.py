"""What Codex's latest transcript says that it loaded, and which version it was."""

from datetime import datetime
from pathlib import Path

from memtui.agents.settings import as_object, opening_records
from memtui.memory.conversations import Compiled

BEGINS, ENDS = (f"========= MEMORY_SUMMARY {word} =========" for word in ("BEGINS", "ENDS"))
_OPENING_RECORDS = 20


def last_transcript(home: Path) -> Path | None:
    """Folders and files are named by date, so only the last day is listed."""
    for month in sorted(home.glob("sessions/*/*"), reverse=True):
        for day in sorted(month.glob("*"), reverse=True):
            if latest := max(day.glob("rollout-*.jsonl"), default=None):
                return latest
    return None


def version_in(transcript: Path) -> str | None:
    version = as_object(next(opening_records(transcript, _OPENING_RECORDS), {}).get("payload")).get("cli_version")
    return version if isinstance(version, str) else None


def loaded_in(transcript: Path) -> Compiled | None:
    """A long summary comes in several pieces."""
    try:
        records = list(opening_records(transcript, _OPENING_RECORDS))
        messages = (as_object(record.get("payload")) for record in records)
        text = "".join(part["text"] for each in messages if each.get("role") == "developer" for part in each["content"])
        summary = text[text.index(BEGINS) : text.rindex(ENDS) + len(ENDS)]
        return Compiled(summary, None, datetime.fromisoformat(records[0]["timestamp"]).timestamp(), transcript)
    except (KeyError, TypeError, ValueError):
        return None
