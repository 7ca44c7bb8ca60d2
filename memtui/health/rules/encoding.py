"""Files that the agent, which expects UTF-8, will read as garbage."""

from collections.abc import Iterator, Mapping
from functools import partial

from memtui import cancel
from memtui.git.objects import Entry
from memtui.health.conversion import Source, convert, source_of, text_as
from memtui.health.findings import Finding, Fix, Place, quoted
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document, is_prose
from memtui.memory.encoding import UTF8
from memtui.memory.snapshot import Snapshot, differences_between


class WrongEncoding(Rule[bool]):
    id = "encoding"

    def __init__(self) -> None:
        self._sources: dict[tuple[str, Entry], Source | None] = {}

    def note(self, document: Document) -> bool:
        return document.encoding.codec != UTF8.codec

    def find(self, survey: Survey, notes: Mapping[str, bool]) -> Iterator[Finding]:
        outside = {str(each.path): each.file for each in survey.layout.outside().values()}
        loaded = survey.loaded.with_files(outside)
        unsaved = differences_between(survey.snapshot, loaded)
        for path in sorted({*notes, *survey.failures, *unsaved} & loaded.files.keys()):
            cancel.check()
            if (key := (path, loaded.files[path])) not in self._sources:
                self._sources[key] = source_of(loaded, path)
            if (source := self._sources[key]) is None:
                continue
            saved = f"{'seems to be' if source.is_guess else 'is'} {source.name}, not" if source.name else "is not"
            if path in outside:
                advice = "It loads with this memory but is no part of it. Save it as UTF-8 in an editor."
            elif path in unsaved:
                advice = "Save it as UTF-8 in an editor, or commit it so that memtui can convert it."
            else:
                advice = _advice(loaded, path, source)
            yield self.finding(
                "error" if is_prose(path) else "warning",
                f"{path} {saved} UTF-8, so the agent cannot read it as it was written",
                [Place("" if path in outside else path)],
                () if path in unsaved else _fixes(path, source),
                advice,
                about=[path, loaded.files[path].id],
            )


def _advice(snapshot: Snapshot, path: str, source: Source) -> str:
    if not source.is_guess:
        return ""
    advice = "No other rule has checked this file. If it is UTF-8 with a few damaged bytes, name utf-8 as its encoding."
    if source.name is None:
        return advice
    lines = text_as(snapshot.read(path), source.name).strip().splitlines()
    # Lines in ASCII read the same in most encodings, so they say nothing about the guess.
    sample = next((line for line in lines if not line.isascii()), " ".join(lines))
    return f"As {source.name} it reads {quoted(sample.strip())}. {advice}"


def _fixes(path: str, source: Source) -> Iterator[Fix]:
    if source.name:
        recipe = partial(convert, path=path, name=source.name)
        yield Fix(f"Convert it from {source.name} to UTF-8", recipe, guess=source.name if source.is_guess else None)
    if source.is_guess:
        yield Fix("Convert it from an encoding that you name", converts=path)
