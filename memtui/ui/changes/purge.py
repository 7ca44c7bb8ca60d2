"""Asks which source poisoned the memory, and reverts all that came from it."""

from memtui.errors import UsageError
from memtui.service.decisions import PurgeFilter, purge
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line, short_path
from memtui.ui.view import View

_SPAN_NOTE = (
    "When it began, and when it ended if it has: a date, a time such as 2026-03-01T14:00, or 3d for three days ago."
)


async def purge_from(view: View) -> None:
    session = view.session
    options: list[tuple[str, str, PurgeFilter | None]] = []
    if commit := view.spot().commit:
        by = session.layout.attribute(commit)
        options += [("This agent id", by.agent_id, PurgeFilter(agent_id=by.agent_id))] if by.agent_id else []
        options += [("This transcript", by.transcript, PurgeFilter(transcript=by.transcript))] if by.transcript else []
    options.append(("A span of time…", "", None))

    def draw(option: tuple[str, str, PurgeFilter | None], width: int) -> Line:
        label, value, _ = option
        return Line(f"{label:17}").add(short_path(value, width - 17), "muted")

    note = "Everything that the agent wrote from it is taken back in one step. What came from elsewhere stays."
    if not (chosen := await session.app.ask(Choice("Take back everything from…", options, draw, note))):
        return
    if (source := chosen[2]) is None:
        if not (typed := await session.app.ask(Ask("A span of time", _SPAN_NOTE, placeholder="FROM [UNTIL]"))):
            return
        if len(dates := typed.split()) > 2:
            raise UsageError("give one or two dates, with a space between them")
        source = PurgeFilter(None, None, *dates)
    await change(session, purge(session.opened, source))
