"""Edits, creates and locks files. An edit goes through a draft that outlives a crash."""

import os
import posixpath
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from memtui import wording
from memtui.changes import indexes
from memtui.changes.merge.files import merge_into
from memtui.changes.move import DescriptionNeeded, complete_frontmatter
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.changes.validation import name_fault
from memtui.errors import MemtuiError, on_os_error
from memtui.git.checkout import DiskFile
from memtui.git.landing import check_landable
from memtui.git.objects import FILE
from memtui.history.comparison import compare
from memtui.memory.document import Document
from memtui.memory.edits import in_form_of, with_fields
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.service.action import Action, action_for
from memtui.state.drafts import Draft
from memtui.text import UTF8, EncodingError, decode, require_text, with_line_ends


def replace_file(opened: OpenMemory, path: str, read: Callable[[], str]) -> Action:
    """Reading may take a while, so the text is merged with what the agent did since before that."""
    since = opened.memory.head()
    return action_for(opened, f"Edit {path}", partial(write_file, path=path, text=read(), since=since))


def add_file(opened: OpenMemory, path: str, text: str, description: str | None) -> Action:
    return action_for(opened, f"Add {path}", partial(create_file, path=path, text=text, description=description))


def save(opened: OpenMemory, draft: Draft) -> Action:
    """Applies the draft, merged with whatever the agent did to the file meanwhile."""

    def recipe(stage: Staging) -> Intent:
        path, text = draft.path, draft_text(draft)
        if draft.original is not None:
            return _merge_edit(stage, path, draft.base, draft.original, text)
        try:
            return create_file(stage, path, text, merge=True)
        except DescriptionNeeded as error:
            raise MemtuiError(f"{path} needs a description; fill in that line at its top") from error

    sides = "The current text is the agent's, and the proposed one is yours."
    return action_for(opened, f"Save {draft.path}", recipe)._replace(sides=sides)


def lock_files(opened: OpenMemory, paths: Sequence[str], locked: bool) -> Action:
    return action_for(opened, "Lock" if locked else "Unlock", partial(set_lock, paths=paths, locked=locked))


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
    with on_os_error(f"the editor '{command[0]}' could not start"):
        status = subprocess.run([*command, draft.file], check=False).returncode
    if status:
        raise MemtuiError(f"the editor ended with status {status}, so nothing was changed")


class OpenDraft(NamedTuple):
    draft: Draft
    """Its text is UTF-8 with LF line ends."""
    is_resumed: bool
    caution: str | None
    """What to know before spending time on the file."""


def open_draft(opened: OpenMemory, path: str, new: bool, description: str = "", afresh: bool = False) -> OpenDraft:
    head = opened.memory.head()
    caution = opened.memory.layout(head).file_rules(head).caution(path)
    if earlier := opened.drafts.find(path):
        if afresh:
            earlier.discard()
        elif has_work(earlier):
            return OpenDraft(earlier, True, caution)
    return OpenDraft(_start_draft(opened, path, new, description), False, caution)


def _start_draft(opened: OpenMemory, path: str, new: bool, description: str) -> Draft:
    stage = opened.stage()
    check_landable(opened.repo, [path] if not name_fault(path) else [])
    if new:
        _check_free(stage, path)
        values = {"name": indexes.title_of(path), "description": description}
        fields = {key: values[key] for key in stage.rules.required_fields(path)}
        text = with_fields(Document(""), fields).text if fields else ""
        return opened.drafts.start(path, stage.before.commit, None, text)
    document = stage.document(path)
    if stage.is_read_only(path):
        raise MemtuiError(f"{path} is read-only")
    return opened.drafts.start(path, stage.before.commit, stage.before.read(path), with_line_ends(document.text))


def draft_text(draft: Draft) -> str:
    """The text without the BOM or CRLF line ends that an editor may have added."""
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


def write_draft(draft: Draft, text: str) -> None:
    draft.write(text)


def discard_draft(draft: Draft) -> None:
    draft.discard()


def unfinished_drafts(opened: OpenMemory) -> list[Draft]:
    return list(filter(has_work, opened.drafts.all()))


def write_file(stage: Staging, path: str, text: str, since: Snapshot | None = None) -> Intent:
    """Replace a file's text as it is now; or as it was in `since`, keeping what the agent did to it after that."""
    if since and since.commit != stage.before.commit and path in since.files:
        return _merge_edit(stage, path, since.commit, since.read(path), text)
    stage.put_text(path, in_form_of(stage.document(path).text, text))
    return Intent("edit", f"Edit {path}", is_typed=True)


def _merge_edit(stage: Staging, path: str, base: str | None, original: bytes, text: str) -> Intent:
    if (decoded := decode(original)) is None and path in stage.files:
        stage.document(path)  # it refuses until the person has confirmed the file's encoding
    old_text, encoding = decoded or ("", UTF8)
    mode = stage.files[path].mode if path in stage.files else FILE
    sides = original, encoding.encode_for(path, in_form_of(old_text, text))
    _merge_file(stage, path, base, *(DiskFile(mode, len(data), data) for data in sides))
    if path not in stage.before.files or stage.before.read(path) != original:
        stage.warnings.append("The agent changed this file while you were editing; the two are merged.")
    return Intent("edit", f"Edit {path}", is_typed=True)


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
    return Intent("new", f"Add {path}", is_typed=True)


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
    if why := stage.rules.why_no_lock(stage.before, selected := stage.select(paths), locked):
        raise MemtuiError(why)
    files = stage.rules.with_lock(stage.before, selected, locked)
    if not files:
        raise MemtuiError(f"{wording.some(paths)}: {'already' if locked else 'not'} locked")
    for path, data in files.items():
        stage.put(path, data)
    action = "lock" if locked else "unlock"
    return Intent(action, f"{action.title()} {wording.some(paths)}")
