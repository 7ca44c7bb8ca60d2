"""Teaches the masker the secrets that a memory has or lately had, so that they are hidden in any other text too.

The cache says where each one is, and holds none of them.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from memtui import __version__, cancel
from memtui.credentials import Span, is_private_file
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import FILE, Entry
from memtui.masking import MASKER, Masker
from memtui.memory.document import is_prose
from memtui.memory.memory import Memory
from memtui.memory.snapshot import MAX_TEXT_BYTES, Snapshot
from memtui.state.storage import Erased, cache_folder, hashed_name, write_private

_COMMITS, _HISTORY_BYTES = 1000, 4 << 20
_Found = dict[str, list[Span]]
"""Where secrets are, by blob id."""


def learn_secrets(memory: Memory, seconds: float = float("inf")) -> None:
    """Reads only what is new since the last time. If `seconds` pass first, the next call starts that part again."""
    deadline = time.monotonic() + seconds
    with suppress(MemtuiError):  # whatever reads a damaged repository next will say so
        file, head = _cache_file(memory), memory.repo.head()
        tip, found = _stored(file)
        seen = Masker()
        for blob, spans in found.items():
            text = _text(memory, blob)
            for start, end in spans:
                seen.add(text[start:end])
                MASKER.add(text[start:end])
        if erased := Erased(memory.state_folder).eraser:
            MASKER.erased[memory.state_folder] = erased.spans
        if head is None or head == tip:
            return
        for blob in _blobs(memory, tip if tip and memory.repo.is_commit(tip) else None, head):
            cancel.check()
            if time.monotonic() > deadline:
                return
            if (blob in MASKER.clean and not erased) or not (text := _text(memory, blob)):
                continue
            new = [(start, end) for start, end in MASKER.recognise(text, blob) if seen.add(text[start:end])]
            for start, end in (*new, *erased.spans(text)):
                found.setdefault(blob, []).append((start, end))
                MASKER.add(text[start:end])
        write_private(file, json.dumps([__version__, head, found]).encode())


def _cache_file(memory: Memory) -> Path:
    return cache_folder() / "masks" / f"{hashed_name(os.fsencode(memory.path))}.json"


def _stored(file: Path) -> tuple[str | None, _Found]:
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        version, tip, found = json.loads(file.read_bytes())
        if version == __version__ and all(re.fullmatch("[0-9a-f]{40}", each) for each in (tip, *found)):
            return tip, {blob: [(int(start), int(end)) for start, end in spans] for blob, spans in found.items()}
    return None, {}


def _text(memory: Memory, blob: str) -> str:
    with suppress(MemtuiError):
        if memory.repo.size(blob) <= MAX_TEXT_BYTES:
            return Snapshot(memory.repo, None, {"": Entry(blob, FILE)}).raw_text("") or ""
    return ""


def _blobs(memory: Memory, tip: str | None, head: str) -> Iterator[str]:
    """The files that `head` has and `tip` has not, and then the newest of the versions between them."""
    repo, done, room = memory.repo, set(), _HISTORY_BYTES
    files = ((path, new) for path, (_, new) in repo.differences(tip, head).items()) if tip else repo.walk(head)
    for path, entry in files:
        if entry and _is_worth_reading(path):
            done.add(entry.id)
            yield entry.id
    with closing(log.replaced_blobs(repo, head, tip, _COMMITS)) as earlier:
        for path, blob in earlier:
            if room <= 0:
                return
            if blob not in done and _is_worth_reading(path):
                done.add(blob)
                with suppress(MemtuiError):
                    room -= repo.size(blob)
                yield blob


def _is_worth_reading(path: str) -> bool:
    """Code and data can be most of a workspace. They are read when something shows them."""
    return is_prose(path) or is_private_file(path)
