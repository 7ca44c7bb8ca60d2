"""Converts a file to UTF-8. This is the only place that guesses an encoding, and a person confirms the guess."""

from typing import NamedTuple

from memtui import wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.health.fixes import complete_headers
from memtui.memory.encoding import UTF8, decode, is_binary
from memtui.memory.snapshot import Snapshot, Undecodable


class Source(NamedTuple):
    """What a file that is not UTF-8 was saved as."""

    name: str | None
    is_guess: bool = True


def source_of(snapshot: Snapshot, path: str) -> Source | None:
    """None if the file is UTF-8, or no text in any encoding."""
    try:
        encoding = snapshot.document(path).encoding
    except Undecodable:
        import chardet

        data = snapshot.read(path)
        name = chardet.detect(data)["encoding"]
        if name and _reads_as_text(data, name):
            return Source(name)
        return None if is_binary(data) else Source(None)
    except MemtuiError:
        return None
    return None if encoding.codec == UTF8.codec else Source(encoding.label, is_guess=False)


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
    if source_of(stage.now, path) is None:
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
