"""What the hook did with each commit that it met. Commits are known by what a rebase keeps."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from memtui.git.objects import Commit
from memtui.memory.memory import Memory
from memtui.review.gate.setting import gate_folder
from memtui.state.records import StateError, damaged, read_record, write_record

LET_THROUGH = ""
"""In place of a cause, for what the gate was not asked to hold."""
TAKEN_OUT = "taken out"
"""In place of a cause, for a reflection that stays in the history, and for the commit that took its facts out."""
_MOST = 5000


def note(memory: Memory, commits: Iterable[Commit], cause: str) -> None:
    """Record how the commits got into the memory, should they be found there. The caller holds the gate's lock."""
    file = _file(memory)
    causes = _read(file) | {key_of(commit): cause for commit in commits}
    write_record(file, {"causes": dict(list(causes.items())[-_MOST:])})


def noted(memory: Memory, commit: Commit) -> str | None:
    file = _file(memory)
    try:
        info = file.stat()
        return _remembered(file, (info.st_ino, info.st_mtime_ns, info.st_size)).get(key_of(commit))
    except (OSError, StateError):
        return None


@lru_cache(4)
def _remembered(file: Path, _stamp: tuple[int, ...]) -> dict[str, str]:
    return _read(file)


def _read(file: Path) -> dict[str, str]:
    causes = read_record(file).get("causes", {})
    if not isinstance(causes, dict):
        raise damaged(file)
    return {key: str(cause) for key, cause in causes.items()}


def key_of(commit: Commit) -> str:
    identity = f"{commit.author.email}\n{commit.time}\n{commit.message.strip()}"
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:20]


def _file(memory: Memory) -> Path:
    return gate_folder(memory) / "passages.json"
