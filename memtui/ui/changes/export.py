"""Shows the memory in the browser."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memtui import cancel
from memtui.service.export_file import cached_page, open_in_browser
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.dialogs.progress import ProgressDialog
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.session import Session


class _Offer(NamedTuple):
    history: bool
    title: str
    purpose: str


_OFFERS = (_Offer(True, "With history", "for yourself"), _Offer(False, "Without history", "to send to someone"))
_NOTE = "One page that works offline, with secrets masked. History holds what the agent forgot, and what you removed."


async def show_in_browser(session: Session) -> None:
    app, opened = session.app, session.opened
    offer = await app.ask(
        Choice(
            "Open in the browser", _OFFERS, lambda each, _: Line(f"{each.title:18}").add(each.purpose, "muted"), _NOTE
        )
    )
    if offer is None:
        return
    outcome: list[tuple[Path, str | None]] = []

    def write(report: Callable[[str], None]) -> None:
        from memtui.web.page import write_page  # slow to import, so not on the UI thread

        report("Writing the page…")
        path, _, _ = write_page(opened, cached_page(opened.memory, offer.history), offer.history)
        cancel.check()
        outcome.append((path, open_in_browser(path)))

    if not await app.ask(ProgressDialog("Open in the browser", write)):
        return
    path, obstacle = outcome[0]
    if obstacle is None:
        app.tell(f"Opened in the browser: {path}")
        return
    app.copy_to_clipboard(str(path))
    text = f"{obstacle}, so open the page yourself. Its path was sent to the terminal's clipboard."

    def draw(width: int) -> list[Line]:
        return [*paragraph(text, width), Line(), *paragraph(str(path), width, "bold")]

    await app.ask(Sheet("The page is written", "", draw))
