"""Edits a file, in the app or in $EDITOR. The edit always goes through a draft."""

import signal
from functools import partial

from textual.app import SuspendNotSupported

from memtui.changes.plan import Plan
from memtui.errors import MemtuiError
from memtui.service.edit import (
    discard_draft,
    draft_text,
    editor_command,
    has_work,
    open_draft,
    run_editor,
    save,
    write_draft,
)
from memtui.state.drafts import Draft
from memtui.ui.base import BaseApp
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.editor import FileEditor
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line
from memtui.ui.keys import display
from memtui.ui.session import Session

_KEEP, _RETURN, _DISCARD = "Keep the draft for later", "Go on editing", "Throw the draft away"


async def edit_file(
    session: Session, path: str, line: int = 1, outside: bool = False, new: bool = False
) -> Plan | None:
    app = session.app
    command = editor_command() if outside else None
    draft, resumed, caution = await app.work(partial(open_draft, session.opened, path, new))
    if caution:
        app.tell(caution, "warning")
    if resumed:
        app.tell("This is your earlier draft.")
    try:
        while True:
            saved = _run_outside(app, command, draft) if command else await _run_inside(session, draft, line)
            if not await app.work(partial(has_work, draft)):
                discard_draft(draft)
                if saved:
                    app.tell("The text is as it was, so nothing was changed.")
                return None
            if saved and (plan := await change(session, save(session.opened, draft))):
                discard_draft(draft)
                return plan
            options, note = [_KEEP, _RETURN, _DISCARD], f"Your edit of {draft.path} is only a draft."
            choice = await app.ask(Choice("Not saved yet", options, lambda text, _: Line(text), note))
            if choice == _DISCARD:
                discard_draft(draft)
            if choice != _RETURN:
                return None
    finally:
        if draft.file.exists():
            app.tell(f"The draft is kept. {display(app.key_of('drafts'))} lists your drafts.")


async def _run_inside(session: Session, draft: Draft, line: int) -> bool:
    app = session.app
    start = await app.work(partial(draft_text, draft))
    editor = FileEditor(draft.path, start, line, session.live.measurer.tokenizer, partial(write_draft, draft))
    text = await app.ask(editor)
    await app.work(editor.keep_latest)
    return text is not None


def _run_outside(app: BaseApp, command: list[str], draft: Draft) -> bool:
    failure = None
    handler = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the editor
    try:
        with app.suspend():
            try:
                run_editor(command, draft)
            except MemtuiError as error:  # if it left this block, the app would not come back
                failure = error
    except SuspendNotSupported as error:
        raise MemtuiError("this terminal cannot be handed to an editor") from error
    finally:
        signal.signal(signal.SIGINT, handler)
    if failure:
        app.complain(failure)
    return failure is None
