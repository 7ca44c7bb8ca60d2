"""What is known about one file's content, kept by blob so that nothing is counted twice."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import repeat, starmap
from pathlib import Path
from typing import NamedTuple

from memtui import __version__
from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.memory.document import is_prose
from memtui.memory.links import Link
from memtui.memory.snapshot import MAX_TEXT_BYTES, NotText, Snapshot
from memtui.memory.tokens import Tokenizer, estimate
from memtui.state.storage import Erased, cache_folder, hashed_name, write_private
from memtui.text import UTF8, with_line_ends

_MAX_REMEMBERED = 100_000
_Key = tuple[tuple[str, int], bool]
"""A file's entry, and whether it is prose."""


class Measure(NamedTuple):
    tokens: int = 0
    characters: int = 0
    description: str = ""
    declares_read_only: bool = False
    links: tuple[Link, ...] = ()
    not_text: str | None = None
    """What the file is instead of text."""
    damaged: bool = False


class Measurer:
    """Measures files with one tokenizer."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.files_read = 0
        self.has_recalled = False
        """Whether the measures of an earlier run were looked for."""
        self._known: dict[_Key, Measure] = {}

    def learn(self, measures: Iterable[tuple[_Key, Measure]]) -> None:
        self._known.update(measures)

    def known(self, snapshot: Snapshot, path: str) -> Measure | None:
        return self.of_entry(snapshot.files[path], path)

    def of_entry(self, entry: Entry, path: str) -> Measure | None:
        return self._known.get((entry, is_prose(path)))

    def measure(self, snapshot: Snapshot, path: str) -> Measure:
        if known := self.known(snapshot, path):
            return known
        self.files_read += 1
        try:
            measure = self._measure(snapshot, path)
        except MemtuiError as error:
            return Measure(not_text=str(error), damaged=True)
        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        self._known[snapshot.files[path], is_prose(path)] = measure
        return measure

    def _measure(self, snapshot: Snapshot, path: str) -> Measure:
        try:
            document = snapshot.document(path)
        except NotText as error:
            size = snapshot.size(path)
            return Measure(self._tokens_as_text(snapshot, path), size, not_text=str(error))
        text = document.text
        loaded = text if document.encoding.codec == UTF8.codec else snapshot.read(path).decode(errors="replace")
        return Measure(
            self.tokenizer.count(with_line_ends(loaded) if "\r" in loaded else loaded),
            len(text),
            document.description,
            document.declares_read_only,
            document.links,
        )

    def _tokens_as_text(self, snapshot: Snapshot, path: str) -> int:
        """An agent reads whatever has a prose file's name as text, so that has a cost even if it is not text."""
        if not (is_prose(path) and snapshot.files[path].is_file):
            return 0
        if (size := snapshot.size(path)) > MAX_TEXT_BYTES:
            return estimate(size)
        return self.tokenizer.count(snapshot.read(path).decode(errors="replace"))


_FORMAT = 3
"""Raise this when what is measured, or how, changes."""
_COLUMNS = (str, int, bool, int, int, int, str, bool)
"""What is kept of a file beside its links: its entry, whether it is prose, its size, and the start of its measure."""


def recall_measures(measurer: Measurer, snapshot: Snapshot) -> None:
    """They are stored by column, which loads with no step of Python's for each file."""
    measurer.has_recalled = True
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
        *columns, linking = json.loads(_file(measurer, snapshot).read_bytes())
        blobs, modes, prose, sizes, *measured = columns
        links: list[tuple[Link, ...]] = [()] * len(blobs)
        for row, found in linking:
            links[row] = tuple(starmap(Link, found))
        kinds = zip(columns, _COLUMNS, strict=True)
        if all(len(column) == len(blobs) and set(map(type, column)) == {kind} for column, kind in kinds):
            keys = zip(zip(blobs, modes, strict=True), prose, strict=True)
            measures = map(partial(tuple.__new__, Measure), zip(*measured, links, repeat(None), repeat(False)))
            measurer.learn(zip(keys, measures, strict=True))
            snapshot.repo.learn_sizes(zip(blobs, sizes, strict=True))


def keep_measures(measurer: Measurer, snapshot: Snapshot, measures: Mapping[str, Measure | None], state: Path) -> None:
    """They replace what was kept before. One that quotes an erased text is left out."""
    with suppress(MemtuiError):  # it is only a cache
        erased = Erased(state).eraser
        rows = [
            (*entry, is_prose(path), snapshot.size(path), *measure[:5])
            for path, entry in snapshot.files.items()
            if (measure := measures.get(path)) and not measure.not_text
        ]
        if erased:
            rows = [row for row in rows if not erased.spans(json.dumps(row[6:], ensure_ascii=False))]
        linking = [(number, row[-1]) for number, row in enumerate(rows) if row[-1]]
        stored = [*list(zip(*rows, strict=True))[:-1], linking]
        write_private(_file(measurer, snapshot), json.dumps(stored, separators=(",", ":")).encode())


def _file(measurer: Measurer, snapshot: Snapshot) -> Path:
    name = os.fsencode(f"{snapshot.repo.location.path}\0{measurer.tokenizer.name}\0{__version__}\0{_FORMAT}")
    return cache_folder() / "measures" / f"{hashed_name(name)}.json"
