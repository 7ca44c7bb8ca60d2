"""The measures of a large memory's files, kept between runs so that only changed files are read."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from memtui import __version__
from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.memory.document import is_prose
from memtui.memory.links import Link
from memtui.memory.measure import Measure, Scale
from memtui.memory.snapshot import Snapshot
from memtui.state.folders import cache_folder
from memtui.state.records import write_private

_FORMAT = 2
"""Raise this when what is measured, or how, changes."""


def recall_measures(scale: Scale, snapshot: Snapshot) -> None:
    scale.has_recalled = True
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
        rows = json.loads(_file(scale, snapshot).read_bytes())
        sizes = {row[0]: int(row[3]) for row in rows}
        scale.learn(
            {
                (Entry(blob, mode), prose): Measure(
                    tokens, characters, description, read_only, tuple(starmap(Link, links)) if links else ()
                )
                for blob, mode, prose, _, tokens, characters, description, read_only, links in rows
            }
        )
        snapshot.repo.learn_sizes(sizes)


def keep_measures(scale: Scale, snapshot: Snapshot, measures: Mapping[str, Measure | None]) -> None:
    """They replace what was kept before."""
    with suppress(MemtuiError):  # it is only a cache
        rows = [
            (*entry, is_prose(path), snapshot.size(path), *measure[:5])
            for path, entry in snapshot.files.items()
            if (measure := measures.get(path)) and not measure.not_text
        ]
        write_private(_file(scale, snapshot), json.dumps(rows, separators=(",", ":")).encode())


def _file(scale: Scale, snapshot: Snapshot) -> Path:
    name = os.fsencode(f"{snapshot.repo.location.path}\0{scale.tokenizer.name}\0{__version__}\0{_FORMAT}")
    return cache_folder() / "measures" / f"{hashlib.sha256(name).hexdigest()[:20]}.json"
