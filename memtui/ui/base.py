"""What every widget can count on from the app."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widget import Widget

from memtui import cancel, wording
from memtui.errors import MemtuiError, Nothing
from memtui.masking import masked
from memtui.ui.jobs import Jobs
from memtui.ui.keyboard import Keyboard, Typed
from memtui.ui.keys import KEYS
from memtui.ui.textual_private import AppInternals
from memtui.ui.themes import INK_CLASSES
from memtui.visible import visible

_T = TypeVar("_T")
_UNNOTICED_SECONDS = 0.25
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the sheets inside the package; a checkout holds them beside it.
STYLES = _PACKAGE / "styles" if (_PACKAGE / "styles").is_dir() else _PACKAGE.parent / "styles"


class BaseApp(AppInternals):
    COMPONENT_CLASSES = INK_CLASSES

    def __init__(self, keymap: dict[str, str], first_view: str) -> None:
        self._first_sheets = [STYLES / f"{name}.tcss" for name in ("app", "inks", first_view)]
        super().__init__(css_path=[*self._first_sheets])
        self.jobs = Jobs(self.call_later, self.complain)
        self._remapped = keymap
        self._tasks: set[asyncio.Task[None]] = set()
        self._action: asyncio.Task[None] | None = None
        self._questions: set[asyncio.Future[Any]] = set()
        self._no_frames: ExitStack | None = None
        self.keyboard = Keyboard(self, super().on_event, self._is_between_dialogs)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, Typed) or event.is_forwarded or getattr(event, "key", "") == "ctrl+c":
            await super().on_event(event)
            return
        cancel.give_way()
        self.read_all_sheets()
        self.keyboard.waiting.append(event)
        if len(self.keyboard.waiting) == 1:
            self.spawn(self.keyboard.deliver())

    def _is_between_dialogs(self) -> bool:
        return bool(self._action and not self._action.done() and not self._questions)

    def on_load(self) -> None:
        self.set_keymap(self._remapped)

    def read_all_sheets(self) -> None:
        """The first frame waits for its own sheets only. Order settles ties, so it must not depend on that frame."""
        if self._first_sheets:
            while self._first_sheets:
                del self.stylesheet.source[str(self._first_sheets.pop()), ""]
            self.stylesheet.read_all([*sorted(STYLES.glob("*.tcss"))])
            self.stylesheet.parse()

    def start_in_theme(self, name: str) -> None:
        """Setting `theme` would parse and apply every style sheet a second time."""
        if self.available_themes[name].ansi:
            self.theme = name  # it needs other colour filters too
        self.set_reactive(App.theme, name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.update_classes(
            {"-dark-mode": self.current_theme.dark, "-light-mode": not self.current_theme.dark}, update=False
        )

    def key_of(self, key_id: str) -> str:
        return self._remapped.get(key_id, KEYS[key_id].keys).split(",")[0]

    def tell(self, message: str, severity: SeverityLevel = "information", replace: bool = False) -> None:
        """A message that is already showing is not stacked on itself, so a held key cannot bury the screen."""
        text = visible(masked(message), keep="\n")
        if replace:
            self.clear_notifications()
        if text not in self.messages_showing:
            self.notify(text, severity=severity, timeout=max(5, len(text) / 22), markup=False)

    def mask_again(self) -> None:
        """Draw everything again, since what is to be masked has changed."""
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                getattr(widget, "mask_again", widget.refresh)()

    def complain(self, error: MemtuiError) -> None:
        self.tell(wording.sentence(str(error)), "information" if isinstance(error, Nothing) else "error")

    def begin(self, action: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Start an action of several steps, unless one is under way."""
        if self._action is None or self._action.done():
            if self.messages_showing:
                self.clear_notifications()  # they would cover the dialog
            if len(self.keyboard.waiting) > 1:
                self.skip_frames()
            self._action = self.spawn(action())
            self._action.add_done_callback(self._action_ended)

    def _action_ended(self, action: asyncio.Task[None]) -> None:
        if not action.cancelled() and action.exception():
            self.keyboard.drop_rest()  # it was typed for a dialog that will not come
        if self._no_frames:  # or a whole frame would be drawn of the memory as it was before the action
            self.jobs.when_idle(self._no_frames.close, _UNNOTICED_SECONDS)

    def skip_frames(self) -> None:
        """Draw nothing for a moment, or until the action ends. A frame with a dialog costs as much as a commit."""
        earlier, self._no_frames = self._no_frames, ExitStack()
        self._no_frames.callback(self.refresh)  # Textual drops the frames that it made meanwhile
        self._no_frames.enter_context(self.batch_update())
        asyncio.get_running_loop().call_later(_UNNOTICED_SECONDS, self._no_frames.close)
        if earlier:
            earlier.close()

    def spawn(self, steps: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run steps that wait for the person, outside any message handler: that would block their keys."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                return
            if isinstance(error := task.exception(), MemtuiError):
                self.complain(error)
            else:
                self.call_later(task.result)  # so that any other error ends the app, as in a handler

        task = asyncio.create_task(steps)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    async def ask(self, dialog: Screen[_T | None]) -> _T | None:
        answer: asyncio.Future[_T | None] = asyncio.get_running_loop().create_future()
        self.push_dialog(dialog, answer.set_result)
        self._questions.add(answer)
        try:
            return await answer
        finally:
            self._questions.remove(answer)

    async def work(self, function: Callable[[], _T], lane: str | None = None) -> _T:
        result: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self.jobs.run(lane or result, function, result.set_result, result.set_exception)
        return await result

    async def until(self, condition: Callable[[], bool], at_most: float) -> None:
        """Wait for something that a job will bring about, but no longer than that many seconds."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + at_most
        while not condition() and loop.time() < deadline:
            await asyncio.sleep(0.01)

    def on_unmount(self) -> None:
        for task in self._tasks:
            task.cancel()

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.tell(f"Sent to the terminal's clipboard: {wording.clipped(text, 200)}")


def app_of(node: DOMNode) -> BaseApp:
    app = node.app
    assert isinstance(app, BaseApp)
    return app
