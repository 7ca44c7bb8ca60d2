"""Editing a file: in the app or in $EDITOR, always through a draft."""

import signal
from functools import partial

from textual.app import SuspendNotSupported

from memtui.changes.editing import draft_text, has_work, open_draft, save_draft
from memtui.changes.editor import editor_command, run_editor
from memtui.changes.moving import DescriptionNeeded
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.state.drafts import Draft
from memtui.ui.base import BaseApp
from memtui.ui.changing.editor import FileEditor
from memtui.ui.changing.flow import desk_of, proposal_for, propose
from memtui.ui.dialogs.choice import Choice
from memtui.ui.draw.line import Line
from memtui.ui.keys import display
from memtui.ui.session import Session

_KEEP, _RETURN, _DISCARD = "Keep the draft for later", "Go on editing", "Throw the draft away"
_SIDES = "The current text is the agent's, and the proposed one is yours."


async def edit_file(
    session: Session, path: str, line: int = 1, outside: bool = False, new: bool = False
) -> Plan | None:
    app = session.app
    command = editor_command() if outside else None
    draft, resumed = await app.work(partial(open_draft, desk_of(session), path, new))
    if caution := session.layout.file_rules(session.head).caution(path):
        app.tell(caution, "warning")
    if resumed:
        app.tell("This is your earlier draft.")
    try:
        while True:
            saved = _run_outside(app, command, draft) if command else await _run_inside(session, draft, line)
            if not await app.work(partial(has_work, draft)):
                draft.discard()
                if saved:
                    app.tell("The text is as it was, so nothing was changed.")
                return None
            proposal = proposal_for(session, f"Save {path}", partial(_save, draft=draft), _SIDES)
            if saved and (plan := await propose(session, proposal)):
                draft.discard()
                return plan
            options, note = [_KEEP, _RETURN, _DISCARD], f"Your edit of {draft.path} is only a draft."
            choice = await app.ask(Choice("Not saved yet", options, lambda text, _: Line(text), note))
            if choice == _DISCARD:
                draft.discard()
            if choice != _RETURN:
                return None
    finally:
        if draft.file.exists():
            app.tell(f"The draft is kept. {display(app.key_of('drafts'))} lists your drafts.")


def _save(stage: Staging, draft: Draft) -> Intent:
    try:
        return save_draft(stage, draft)
    except DescriptionNeeded as error:
        raise MemtuiError(f"{draft.path} needs a description; fill in that line at its top") from error


async def _run_inside(session: Session, draft: Draft, line: int) -> bool:
    app = session.app
    editor = FileEditor(
        draft.path, await app.work(partial(draft_text, draft)), line, session.scale.tokenizer, draft.write
    )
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
