"""What `ls` prints of an inventory. A large memory's is kept for the next run, under all that it depends on."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from memtui import __version__
from memtui.errors import MemtuiError
from memtui.masking import MASKER
from memtui.memory.inventory import MANY_FILES, Inventory, MemoryFile
from memtui.memory.layout import Tier
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.state.storage import cache_folder, hashed_name, write_private

_FORMAT = 1
"""Raise this when what is listed, or how it is worked out, changes."""


class Listing(NamedTuple):
    context_tokens: int
    tiers: Mapping[str, tuple[Sequence[int], Sequence[str], Sequence[str]]]
    """The tokens, the paths and the remarks of the files in each tier that has any."""

    @classmethod
    def of(cls, inventory: Inventory) -> "Listing":
        tiers = {}
        for tier in Tier:
            if files := [file for file in inventory.files.values() if file.tier is tier]:
                tiers[tier.value] = [f.tokens for f in files], [f.path for f in files], list(map(_remarks, files))
        return cls(inventory.context_tokens, tiers)


def _remarks(file: MemoryFile) -> str:
    text = (measure.not_text or measure.description) if (measure := file.measure) else ""
    return f"[{'] ['.join(marks)}] {text}" if (marks := file.marks) else text


class KeptListing:
    """The listing of one commit with nothing uncommitted. Its seal matches only if it is whole, and still true."""

    def __init__(self, memory: Memory, snapshot: Snapshot, tokenizer: Tokenizer) -> None:
        layout = memory.layout(snapshot)
        self._file = cache_folder() / "listings" / hashed_name(os.fsencode(memory.path))
        self._conditions = layout.conditions()
        self._key = ascii((__version__, _FORMAT, snapshot.commit, tokenizer.name, layout.title, self._conditions))

    def read(self) -> Listing | None:
        with suppress(OSError):
            seal, _, data = self._file.read_bytes().partition(b"\n")
            if seal == self._seal(data):
                return Listing(*json.loads(data))
        return None

    def keep(self, listing: Listing, inventory: Inventory) -> None:
        """Not if it has anything to mask, or tells of a damaged object, which may be mended."""
        files = inventory.files.values()
        if self._conditions is None or len(files) <= MANY_FILES or any(f.measure and f.measure.damaged for f in files):
            return
        text = "\n".join(line for _, paths, remarks in listing.tiers.values() for line in (*paths, *remarks))
        if MASKER.hide(text) == text:
            data = json.dumps(listing, separators=(",", ":")).encode()
            with suppress(MemtuiError):  # it is only a cache
                write_private(self._file, self._seal(data) + b"\n" + data)

    def _seal(self, data: bytes) -> bytes:
        return sha256(self._key.encode() + data).hexdigest().encode()
