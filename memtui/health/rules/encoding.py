"""Files that the agent will read as garbage. Only their fix guesses an encoding, and a person confirms it."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from memtui import cancel, wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.git.objects import Entry
from memtui.health.findings import Citation, Finding, Fix, quoted
from memtui.health.fixes import complete_headers
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document, is_prose
from memtui.memory.snapshot import Snapshot, Undecodable, differences_between
from memtui.text import UTF8, decode, is_binary


class SavedEncoding(NamedTuple):
    """What a file that is not UTF-8 was saved as."""

    name: str | None
    is_guess: bool = True


def is_mac_metadata(snapshot: Snapshot, path: str) -> bool:
    """macOS keeps a file's attributes in a binary `._NAME`, in archives and on other systems' disks."""
    return posixpath.basename(path).startswith("._") and "\0" in (snapshot.raw_text(path) or "")


def saved_encoding(snapshot: Snapshot, path: str) -> SavedEncoding | None:
    """None if the file is UTF-8, or no text in any encoding."""
    try:
        encoding = snapshot.document(path).encoding
    except Undecodable:
        if is_mac_metadata(snapshot, path):
            return None
        import chardet

        data = snapshot.read(path)
        name = chardet.detect(data)["encoding"]
        if name and _reads_as_text(data, name):
            return SavedEncoding(name)
        return None if is_binary(data) else SavedEncoding(None)
    except MemtuiError:
        return None
    return None if encoding.codec == UTF8.codec else SavedEncoding(encoding.label, is_guess=False)


def text_as(data: bytes, name: str) -> str:
    try:
        text = data.decode(name).removeprefix("\ufeff")
        is_text = decode(text.encode()) is not None
    except UnicodeError:
        is_text = False
    except (LookupError, ValueError) as error:
        raise UsageError(
            f"'{name}' is no encoding; try windows-1252, windows-1251, gbk, shift_jis or utf-16le"
        ) from error
    if not is_text:
        raise MemtuiError(f"it cannot be read as {name}; name another encoding")
    return text


def _reads_as_text(data: bytes, name: str) -> bool:
    try:
        text_as(data, name)
    except MemtuiError:
        return False
    return True


def convert(stage: Staging, path: str, name: str) -> Intent:
    """Naming UTF-8 says that the file is UTF-8 with some damaged bytes."""
    stage.select([path])
    if saved_encoding(stage.now, path) is None:
        raise MemtuiError(f"{path} has changed, and needs no conversion now")
    data = stage.now.read(path)
    if name.lower() in ("utf-8", "utf8"):
        data = data.decode(errors="replace").encode()
        marks = data.count("\ufffd".encode())
        stage.warnings.append(f"What is not UTF-8 is lost: \ufffd stands in {wording.count(marks, 'place')}.")
    stage.put(path, text_as(data, name).encode())
    if any(fault.lacks_fields for fault in stage.rules.file_faults(stage.now, [path])):
        complete_headers(stage, [path])  # the agent's hook would refuse the file otherwise
    return Intent("edit", f"Convert {path} from {name} to UTF-8")


class WrongEncoding(Rule[bool]):
    id = "encoding"

    def __init__(self) -> None:
        self._encodings: dict[tuple[str, Entry], SavedEncoding | None] = {}

    def note(self, document: Document) -> bool:
        return document.encoding.codec != UTF8.codec

    def find(self, survey: Survey, notes: Mapping[str, bool]) -> Iterator[Finding]:
        outside = {str(each.path): each.file for each in survey.layout.outside().values()}
        loaded = survey.loaded.with_files(outside)
        unsaved = differences_between(survey.snapshot, loaded)
        for path in sorted({*notes, *survey.failures, *unsaved} & loaded.files.keys()):
            cancel.check()
            if (key := (path, loaded.files[path])) not in self._encodings:
                self._encodings[key] = saved_encoding(loaded, path)
            if (encoding := self._encodings[key]) is None:
                continue
            saved = (
                f"{'seems to be' if encoding.is_guess else 'is'} {encoding.name}, not" if encoding.name else "is not"
            )
            if path in outside:
                advice = "It loads with this memory but is no part of it. Save it as UTF-8 in an editor."
            elif path in unsaved:
                advice = "Save it as UTF-8 in an editor, or commit it so that memtui can convert it."
            else:
                advice = _advice(loaded, path, encoding)
            yield self.finding(
                "error" if is_prose(path) else "warning",
                f"{path} {saved} UTF-8, so the agent cannot read it as it was written",
                [Citation("" if path in outside else path)],
                () if path in unsaved else _fixes(path, encoding),
                advice,
                about=[path, loaded.files[path].id],
            )


def _advice(snapshot: Snapshot, path: str, encoding: SavedEncoding) -> str:
    if not encoding.is_guess:
        return ""
    advice = "No other rule has checked this file. If it is UTF-8 with a few damaged bytes, name utf-8 as its encoding."
    if encoding.name is None:
        return advice
    lines = text_as(snapshot.read(path), encoding.name).strip().splitlines()
    # Lines in ASCII read the same in most encodings, so they say nothing about the guess.
    sample = next((line for line in lines if not line.isascii()), " ".join(lines))
    return f"As {encoding.name} it reads {quoted(sample.strip())}. {advice}"


def _fixes(path: str, encoding: SavedEncoding) -> Iterator[Fix]:
    if encoding.name:
        recipe = partial(convert, path=path, name=encoding.name)
        yield Fix(
            f"Convert it from {encoding.name} to UTF-8", recipe, guess=encoding.name if encoding.is_guess else None
        )
    if encoding.is_guess:
        yield Fix("Convert it from an encoding that you name", converts=path)
