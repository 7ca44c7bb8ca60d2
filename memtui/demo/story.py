"""Reads story.toml into commits, each with its author, message and changes."""

import hashlib
import tomllib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any, Literal

AGENT_NAME = "orchard-helper"
AGENT_ID = "agent-local-7c1de2a9-40b6-4e53-9a1f-5eed0fa991e5"
AGENT_EMAIL = f"{AGENT_ID}@letta.com"
HUMAN = "Wren Tolliver <wren@crookedladder.example>"

_AGENT = f"{AGENT_NAME} <{AGENT_EMAIL}>"
_UNITS = {"d": "days", "h": "hours", "m": "minutes"}
_REFLECTION_TAKES = timedelta(minutes=10)
_LATEST_CONVERSATION = 8
# In pieces, so that secret scanners find it in the demo and not in this source.
_FAKE_SECRET = "_".join(("sk", "live", "FAKEdemoKey0" + "NotReal12345"))


@dataclass(frozen=True)
class Changes:
    move: Mapping[str, str]
    delete: tuple[str, ...]
    write: Mapping[str, str]
    edit: Mapping[str, str]

    def applied_to(self, before: Mapping[str, str]) -> dict[str, str]:
        after = {self.move.get(path, path): text for path, text in before.items() if path not in self.delete}
        after.update(self.write)
        for path, patch in self.edit.items():
            after[path] = _patched(after[path], patch)
        return after


@dataclass(frozen=True)
class StoryCommit:
    when: datetime
    author: str
    committer: str
    message: str
    changes: Changes
    executable: tuple[str, ...]
    behind: int
    fate: Literal["landed", "waiting", "discarded", "running"]
    branch: str
    transcript: str | None
    transcript_path: str


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads(files("memtui.demo").joinpath(name).read_text(encoding="utf-8"))


def read_story(now: datetime) -> list[StoryCommit]:
    return [story_commit(entry, now, _AGENT) for entry in read_data("story.toml")["commit"]]


def conversation_id(age: timedelta = timedelta()) -> str:
    """The agent starts a new conversation every month."""
    return f"local-conv-{_LATEST_CONVERSATION - age.days // 30}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def story_commit(entry: Mapping[str, Any], now: datetime, agent: str) -> StoryCommit:
    age = timedelta(**{_UNITS[part[-1]]: int(part[:-1]) for part in entry["ago"].split()})
    when = now - age
    # Ids that Letta draws at random come from the subject, so that every build is the same.
    seed = digest(entry["subject"])
    subagent = f"agent-local-{uuid.UUID(seed[:32], version=4)}"
    transcript_path = f"transcripts/{AGENT_ID}/{conversation_id(age)}/payload-auto-{seed[32:38]}.json"

    author = committer = HUMAN if entry["by"] == "human" else agent
    body = entry.get("body", "")
    if entry["by"] == "reflection":
        author = f"Reflection Subagent <{subagent}@letta.com>"
        body = f"Reviewed transcript: ~/.letta/{transcript_path}\n\nUpdates:\n{body}"
    if entry["by"] in ("reflection", "init"):
        body += f"\n\nGenerated-By: Letta Code\nAgent-ID: {subagent}\nParent-Agent-ID: {AGENT_ID}"

    return StoryCommit(
        when=when,
        author=author,
        committer=committer,
        message=f"{entry['subject']}\n\n{body}".rstrip() + "\n",
        changes=Changes(
            move=entry.get("move", {}),
            delete=tuple(entry.get("delete", ())),
            write={path: _filled(text, when) for path, text in entry.get("write", {}).items()},
            edit={path: _filled(text, when) for path, text in entry.get("edit", {}).items()},
        ),
        executable=tuple(entry.get("executable", ())),
        behind=entry.get("behind", 0),
        fate=entry.get("fate", "landed"),
        branch=f"letta/reflection/{when - _REFLECTION_TAKES:%Y%m%d%H%M%S}-{seed[38:46]}",
        transcript=entry.get("transcript"),
        transcript_path=transcript_path,
    )


def _filled(text: str, when: datetime) -> str:
    friday = when - timedelta(days=when.weekday() + 3)
    values = {"date": when.date(), "friday": friday.date(), "secret": _FAKE_SECRET, "zero-width": "\u200b"}
    for name, value in values.items():
        text = text.replace("{{" + name + "}}", str(value))
    return text


def _patched(text: str, patch: str) -> str:
    for hunk in patch.split("@@\n"):
        lines = hunk.splitlines()
        old = "".join(f"{line[2:]}\n" for line in lines if not line.startswith("+"))
        new = "".join(f"{line[2:]}\n" for line in lines if not line.startswith("-"))
        if old and text.count(old) != 1:
            raise ValueError(f"story.toml: {old!r} must occur exactly once")
        text = text.replace(old, new) if old else text + new
    return text
