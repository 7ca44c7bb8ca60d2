"""Starting a task from the Review screen, and acting on a run."""

import asyncio
from collections.abc import Iterator
from functools import partial

from memtui import wording
from memtui.errors import Nothing
from memtui.memory.memory import Memory
from memtui.review.runs.store import Run
from memtui.service import runs, tasks
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.dialogs.questions import Ask, Choice
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.jobs import WRITING
from memtui.ui.session import Session
from memtui.ui.view import View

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

    def __init__(self, memory: Memory, run: Run) -> None:
        self._memory, self._run, self._text = memory, run, ""
        self._left_at = 0
        super().__init__("Output", run.request.subject, self._draw)

    def on_mount(self) -> None:
        if self._run.outcome is None:
            self.set_interval(0.5, self._follow)

    def _follow(self) -> None:
        if self.page.top >= min(self._left_at, self.page.last_top):  # growing taller scrolls it back too
            self.page.scroll_to_row(max(len(self.page.lines) - self.page.size.height, 0))
            self._left_at = self.page.top
            self.page.show("Output", self._draw)

    def _draw(self, width: int) -> Iterator[Line]:
        # A run that ends well deletes its output, so the last text is kept.
        self._text = runs.run_output(self._memory, self._run) or self._text
        for line in self._text.splitlines() or ["It has printed nothing."]:
            yield from paragraph(line, width, "" if self._text else "muted")


async def start_task(view: View) -> None:
    session, app, opened = view.session, view.session.app, view.session.opened
    if not (command := await app.work(partial(tasks.task_command, opened))):
        await _explain_set_up(session)
        return

    def draw(name: str, width: int) -> Line:
        return Line(f"{name:9}", "bold").add(tasks.TASKS[name])

    note = f"{command[0]} works on a copy of the memory, and its changes wait here for you."
    if not (name := await app.ask(Choice("Start a task", list(tasks.TASKS), draw, note))):
        return
    source = None
    if name in _SOURCES:
        usual = await app.work(partial(tasks.usual_source, opened, name))
        if not (source := await app.ask(Ask(tasks.TASKS[name], _SOURCES[name], str(usual or "")))):
            return
    _follow(session, runs.start_task(session.memory, name, source))


async def _explain_set_up(session: Session) -> None:
    def draw(name: str, width: int) -> Line:
        return Line(f"{name:13}", "bold").add(tasks.EXAMPLES[name], "muted")

    note = tasks.set_up_note()
    if name := await session.app.ask(Choice("No agent command is set", list(tasks.EXAMPLES), draw, note, "copy")):
        session.app.copy(f"[tasks]\ncommand = {tasks.EXAMPLES[name]}\n")


async def act_on(session: Session, shown: Run | None) -> None:
    app, memory = session.app, session.memory
    if shown is None:
        raise Nothing("only a run that is at work, or did not finish, has output to show")
    listed = await app.work(partial(runs.list_runs, memory))
    if (run := next((each.run for each in listed if each.run.id == shown.id), None)) is None:
        session.reviews.refresh()
        raise Nothing("that run has finished")
    offers = _AFTERWARDS if run.outcome else _WHILE_RUNNING
    note = f"{wording.sentence(run.message)}\n\n`memtui runs show {run.id}` names its folder."
    title = "A run that did not finish" if run.outcome else "A run at work"
    match await app.ask(Choice(title, list(offers), lambda key, _: Line(offers[key]), note)):
        case "output":
            await app.ask(Output(memory, run))
        case "cancel":
            await app.work(partial(runs.cancel_run, memory, run))
            app.tell(runs.CANCEL_DONE)
        case "retry":
            _follow(session, runs.start_retry(memory, run))
        case "submit":
            ending = await app.work(partial(runs.submit_run, session.opened, run), WRITING)
            app.tell(wording.sentence(f"Run {ending.outcome}: {ending.message}"))
        case "discard":
            await app.work(partial(runs.discard_run, session.opened, run), WRITING)
            app.tell("Discarded.")
    session.reviews.refresh(at_once=True)


def _follow(session: Session, background: runs.BackgroundRun) -> None:
    async def follow() -> None:
        while not background.has_ended:
            await asyncio.sleep(_POLL_SECONDS)
        session.refresh()
        session.app.tell(background.report())

    session.app.tell("Started. It shows under Running, and goes on if you quit.")
    session.app.spawn(follow())
