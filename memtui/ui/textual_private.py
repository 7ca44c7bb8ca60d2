"""Every use of Textual's private names. `tests/ui/test_textual_private.py` fails if Textual changes one of them."""

from collections.abc import Callable
from typing import TypeVar

from rich.text import Text
from textual.app import App
from textual.keys import _character_to_key
from textual.screen import Screen
from textual.widget import Widget

_T = TypeVar("_T")


def key_of_character(character: str) -> str:
    return _character_to_key(character)


def draw_now(widget: Widget) -> None:
    """Textual would draw it several turns of the loop later, by when the jobs that a key started slow it down."""
    if widget._repaint_required and widget.is_attached:
        widget.screen._dirty_widgets.add(widget)
        widget.screen._on_timer_update()


class BaseScreen(Screen[_T]):
    def _compositor_refresh(self) -> None:
        """While frames are skipped, Textual would draw each one and then drop it."""
        if not self.app._batch_count:
            super()._compositor_refresh()


class AppInternals(App[None]):
    @property
    def failure(self) -> Exception | None:
        """The error that ended the app, if one did."""
        return self._exception

    def _fatal_error(self) -> None:
        """Textual would print every local variable, and with them the memory and its secrets."""
        self._close_messages_no_wait()

    def finish_output(self) -> None:
        """A signal cuts Textual's shutdown short, while its thread may still be giving the shell its screen back."""
        if self._driver:
            self._driver.close()

    @property
    def messages_showing(self) -> list[str]:
        return [notice.message for notice in self._notifications]

    def push_dialog(self, dialog: Screen[_T], answered: Callable[[_T | None], None]) -> None:
        """The app takes the answer, since the widget that asked may be gone by then."""
        with self._context():
            self.push_screen(dialog, answered)


class DrawnValue:
    """Lets an `Input` draw another text than its value. It is not an `Input`, which the first frame does not import."""

    def drawn_value(self) -> Text:
        raise NotImplementedError

    @property
    def _value(self) -> Text:
        return self.drawn_value()
