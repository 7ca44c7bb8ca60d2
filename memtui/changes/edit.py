"""Edits, creates and locks files. An edit goes through a draft that outlives a crash."""

import os
import posixpath
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from itertools import accumulate

from memtui import wording
from memtui.changes import indexes
from memtui.changes.merge.files import merge_into
from memtui.changes.move import complete_frontmatter
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.changes.validation import name_fault
from memtui.errors import MemtuiError
from memtui.git.checkout import DiskFile
from memtui.git.landing import check_landable
from memtui.git.objects import FILE
from memtui.history.comparison import compare
from memtui.memory.document import Document
from memtui.memory.edits import Edit, splice, with_fields
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.state.drafts import Draft
from memtui.text import (
    UTF8,
    EncodingError,
    decode,
    line_end,
    require_text,
    split_lines,
    with_accents_of,
    with_line_ends,
)
from memtui.words import common_runs


def editor_command() -> list[str]:
    name = "VISUAL" if os.environ.get("VISUAL") else "EDITOR"
    try:
        command = shlex.split(os.environ.get(name, ""), posix=os.name != "nt")
    except ValueError as error:
        raise MemtuiError(f"${name} cannot be read as a command: {error}") from error
    if not command:
        raise MemtuiError("no editor is set; set $EDITOR, for example to nano")
    if not (program := shutil.which(command[0].strip('"'))):
        raise MemtuiError(f"the editor '{command[0]}' (from ${name}) was not found")
    return [program, *command[1:]]


def run_editor(command: list[str], draft: Draft) -> None:
    try:
        status = subprocess.run([*command, draft.file], check=False).returncode
    except OSError as error:
        raise MemtuiError(f"the editor '{command[0]}' could not start: {error.strerror}") from error
    if status:
        raise MemtuiError(f"the editor ended with status {status}, so nothing was changed")


def open_draft(opened: OpenMemory, path: str, new: bool = False, description: str = "") -> tuple[Draft, bool]:
    """The draft of a file, in UTF-8 with LF line ends; and whether it holds earlier work."""
    if (draft := opened.drafts.find(path)) and has_work(draft):
        return draft, True
    stage = opened.stage()
    check_landable(opened.repo, [path] if not name_fault(path) else [])
    if new:
        _check_free(stage, path)
        values = {"name": indexes.title_of(path), "description": description}
        fields = {key: values[key] for key in stage.rules.required_fields(path)}
        text = with_fields(Document(""), fields).text if fields else ""
        return opened.drafts.start(path, stage.before.commit, None, text), False
    document = stage.document(path)
    if stage.is_read_only(path):
        raise MemtuiError(f"{path} is read-only")
    return opened.drafts.start(path, stage.before.commit, stage.before.read(path), with_line_ends(document.text)), False


def draft_text(draft: Draft) -> str:
    """Whatever BOM and line ends the editor saved it with."""
    try:
        return with_line_ends(require_text(draft.read())[0])
    except EncodingError as error:
        raise MemtuiError(f"the draft {draft.file} is {error}; open it in an editor and save it as UTF-8") from error


def has_work(draft: Draft) -> bool:
    if decode(draft.read()) is None:
        return True
    if draft.original is None:
        document = Document(draft_text(draft))
        return bool(document.description or "".join(document.lines[document.frontmatter.end :]).strip())
    return draft_text(draft) != with_line_ends((decode(draft.original) or ("",))[0])


def save_draft(stage: Staging, draft: Draft) -> Intent:
    """Apply the draft, merged with whatever the agent did to the file meanwhile."""
    path, text = draft.path, draft_text(draft)
    if draft.original is None:
        return create_file(stage, path, text, merge=True)
    return _merge_edit(stage, path, draft.base, draft.original, text)


def write_file(stage: Staging, path: str, text: str, since: Snapshot | None = None) -> Intent:
    """Replace a file's text as it is now; or as it was in `since`, keeping what the agent did to it after that."""
    if since and since.commit != stage.before.commit and path in since.files:
        return _merge_edit(stage, path, since.commit, since.read(path), text)
    stage.put_text(path, in_form_of(stage.document(path).text, text))
    return Intent("edit", f"Edit {path}")


def _merge_edit(stage: Staging, path: str, base: str | None, original: bytes, text: str) -> Intent:
    if (decoded := decode(original)) is None and path in stage.files:
        stage.document(path)  # it refuses until the person has confirmed the file's encoding
    old_text, encoding = decoded or ("", UTF8)
    mode = stage.files[path].mode if path in stage.files else FILE
    sides = original, encoding.encode_for(path, in_form_of(old_text, text))
    _merge_file(stage, path, base, *(DiskFile(mode, len(data), data) for data in sides))
    if path not in stage.before.files or stage.before.read(path) != original:
        stage.warnings.append("The agent changed this file while you were editing; the two are merged.")
    return Intent("edit", f"Edit {path}")


def create_file(stage: Staging, path: str, text: str, description: str | None = None, merge: bool = False) -> Intent:
    if merge and path in stage.files:
        data = UTF8.encode_for(path, text)
        _merge_file(stage, path, None, None, DiskFile(FILE, len(data), data))
        stage.warnings.append("The agent made a file of this name meanwhile; the two are merged.")
    else:
        _check_free(stage, path)
        stage.put_text(path, text)
        if "." not in posixpath.basename(path):
            stage.warnings.append(f"{path} does not end in .md, so the agent will not treat it as memory.")
        complete_frontmatter(stage, path, stage.rules.required_fields(path), description, path)
        indexes.list_files(stage, [path])
    return Intent("new", f"Add {path}")


def in_form_of(original: str, edited: str) -> str:
    """`edited` with the accents and line ends of `original`. An unchanged line keeps its end, even among mixed ones."""
    old, new = split_lines(original), split_lines(with_line_ends(with_accents_of(original, edited)))
    result = [with_line_ends(line, line_end(original)) for line in new]
    for old_start, new_start, length in common_runs([with_line_ends(line) for line in old], new):
        result[new_start : new_start + length] = old[old_start : old_start + length]
    return "".join(result)


def changed_lines(document: Document, text: str) -> Edit:
    """The way to `text`, which names the facts on the lines that differ."""
    old, new = document.lines, split_lines(text)
    starts, replacements, old_at, new_at = [0, *accumulate(map(len, old))], [], 0, 0
    for old_start, new_start, length in common_runs(old, new):
        if (old_start, new_start) != (old_at, new_at):
            replacements.append((starts[old_at], starts[old_start], "".join(new[new_at:new_start])))
        old_at, new_at = old_start + length, new_start + length
    return splice(document, replacements)


def _merge_file(stage: Staging, path: str, commit: str | None, old: DiskFile | None, new: DiskFile) -> None:
    empty = stage.memory.snapshot(commit, {})
    base, edited = empty.with_files({path: old}), empty.with_files({path: new})
    merge_into(stage, compare(stage.memory, base, edited, differences_between(base, edited)))


def _check_free(stage: Staging, path: str) -> None:
    if fault := name_fault(path):
        raise MemtuiError(fault)
    if path in stage.files or stage.under(path):
        raise MemtuiError(f"{path} already exists")


def set_lock(stage: Staging, paths: Sequence[str], locked: bool) -> Intent:
    files = stage.rules.with_lock(stage.before, stage.select(paths), locked)
    if not files:
        raise MemtuiError(f"{wording.some(paths)}: {'already' if locked else 'not'} locked")
    for path, data in files.items():
        stage.put(path, data)
    action = "lock" if locked else "unlock"
    return Intent(action, f"{action.title()} {wording.some(paths)}")
