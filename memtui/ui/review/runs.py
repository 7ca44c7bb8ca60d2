"""Starting a task from the Review screen, and acting on a run."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memtui import wording
from memtui.errors import Nothing
from memtui.review.runs import tasks
from memtui.review.runs.background import Background
from memtui.review.runs.run import Run
from memtui.review.runs.runner import discard, stop, submit
from memtui.review.runs.store import Runs
from memtui.state.config import config_path
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.jobs import WRITING
from memtui.ui.session import Session

_SOURCES = {"init": "The project's folder.", "reflect": "The transcript's file, in any format that the agent can read."}
_WHILE_RUNNING = {"output": "Follow its output", "cancel": "Cancel it, and keep its work"}
_AFTERWARDS = {
    "output": "Read its output",
    "retry": "Retry it, from the memory as it is now",
    "submit": "Propose its work as it is",
    "discard": "Discard its work, for good",
}
_POLL_SECONDS = 0.2


class Output(Sheet):
    """Follows the end of the output, unless the reader has scrolled away from it."""

    DEFAULT_CLASSES = "-snug"

    def __init__(self, runs: Runs, run: Run) -> None:
        self._runs, self._run, self._text = runs, run, ""
        self._left_at = 0
        super().__init__("Output", run.request.subject, self._draw)

    def on_mount(self) -> None:
        if self._run.outcome is None:
            self.set_interval(0.5, self._follow)

    def _follow(self) -> None:
        if self.page.top >= min(self._left_at, self.page.max_scroll_y):  # growing taller scrolls it back too
            self.page.scroll_to_row(max(len(self.page.lines) - self.page.size.height, 0))
            self._left_at = self.page.top
            self.page.show("Output", self._draw)

    def _draw(self, width: int) -> Iterator[Line]:
        self._text = self._runs.output(self._run) or self._text  # a run that ends well takes its output with it
        for line in self._text.splitlines() or ["It has printed nothing."]:
            yield from paragraph(line, width, "" if self._text else "muted")


async def start_task(session: Session) -> None:
    app, opened = session.app, session.opened
    if not session.config.task_command:
        await _explain_set_up(session)
        return

    def draw(name: str, width: int) -> Line:
        return Line(f"{name:9}", "bold").add(tasks.TASKS[name])

    note = f"{session.config.task_command[0]} works on a copy of the memory, and its changes wait here for you."
    if not (name := await app.ask(Choice("Start a task", list(tasks.TASKS), draw, note))):
        return
    source = None
    if name in _SOURCES:
        usual = await app.work(partial(tasks.usual_source, opened, name))
        if not (source := await app.ask(Ask(tasks.TASKS[name], _SOURCES[name], str(usual or "")))):
            return
    _launch(session, ["task"], name, *filter(None, [source]))


async def _explain_set_up(session: Session) -> None:
    def draw(name: str, width: int) -> Line:
        return Line(f"{name:13}", "bold").add(tasks.EXAMPLES[name], "muted")

    note = (
        "The tasks init, reflect and defrag run your own agent; memtui holds no API key. Choose one to copy its "
        f"setting, paste that into the file below, and start memtui again.\n\n{_from_home(config_path())}"
    )
    if name := await session.app.ask(Choice("No agent command is set", list(tasks.EXAMPLES), draw, note, "copy")):
        session.app.copy(f"[tasks]\ncommand = {tasks.EXAMPLES[name]}\n")


def _from_home(path: Path) -> Path:
    return "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path


async def act_on(session: Session, shown: Run | None) -> None:
    app, memory, runs = session.app, session.memory, Runs(session.memory)
    if shown is None:
        raise Nothing("only a run that is at work, or did not finish, has output to show")
    if (run := await app.work(partial(runs.get, shown.id))) is None:
        session.reviews.refresh()
        raise Nothing("that run has finished")
    offers = _AFTERWARDS if run.outcome else _WHILE_RUNNING
    note = f"{wording.sentence(run.message)}\n\n`memtui runs show {run.id}` names its folder."
    title = "A run that did not finish" if run.outcome else "A run at work"
    match await app.ask(Choice(title, list(offers), lambda key, _: Line(offers[key]), note)):
        case "output":
            await app.ask(Output(runs, run))
        case "cancel":
            await app.work(partial(stop, memory, run))
            app.tell("Cancelled. Its work is kept, and not saved.")
        case "retry":
            _launch(session, ["runs", "retry"], run.id)
        case "submit":
            ending = await app.work(partial(submit, session.opened, run), WRITING)
            app.tell(wording.sentence(f"Run {ending.outcome}: {ending.message}"))
        case "discard":
            await app.work(partial(discard, session.opened, run), WRITING)
            app.tell("Discarded.")
    session.reviews.refresh(at_once=True)


def _launch(session: Session, command: list[str], *operands: str) -> None:
    background = Background(session.memory, command, *operands)

    async def follow() -> None:
        while not background.has_ended:
            await asyncio.sleep(_POLL_SECONDS)
        session.refresh()
        session.app.tell(background.report())

    session.app.tell("Started. It shows under Running, and goes on if you quit.")
    session.app.spawn(follow())
