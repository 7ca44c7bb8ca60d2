"""The footer, and the screen that keeps it and the menu on what is selected."""

from functools import partial
from itertools import islice

from memtui.ui.base import app_of
from memtui.ui.draw.line import Line
from memtui.ui.keys import KEYS, bindings, display, press
from memtui.ui.selections import Offer, Selection
from memtui.ui.textual_private import BaseScreen
from memtui.ui.widgets.canvas import Label, Painter

_SHOWN = 5
_ALWAYS = (Offer("menu"), Offer("help"))


class FooterScreen(BaseScreen[None], inherit_bindings=False):
    """A subclass yields `self.footer` from `compose`, says what is selected, and binds the keys of that and `help`."""

    BINDINGS = bindings("menu")

    def __init__(self) -> None:
        super().__init__()
        self.footer = Label(self._draw_footer, id="footer")
        self._in_footer: tuple[Offer, ...] | None = ()

    def selection(self) -> Selection:
        """Asked after every repaint, so it must be cheap, as must `why_not`."""
        raise NotImplementedError

    def why_not(self, key_id: str) -> str | None:
        """Why this key is refused right now. The footer then leaves it out, and the menu gives the reason."""
        return None

    def on_idle(self) -> None:
        """Whatever moves a cursor repaints it, which wakes the screen; so no widget has to report its moves."""
        if self._leading() != self._in_footer:
            self._in_footer = self._leading()
            self.footer.redraw()

    def _leading(self) -> tuple[Offer, ...] | None:
        """None while a filter is typed, when letters are no keys."""
        if self.focused and self.focused.id == "filter":
            return None
        key_of = app_of(self).key_of
        usable = (each for each in self.selection().offers if key_of(each.key_id) and not self.why_not(each.key_id))
        return tuple(islice(usable, _SHOWN))

    def _draw_footer(self, width: int) -> list[Line]:
        self._in_footer = self._leading()
        if self._in_footer is None:
            return [_hint("enter", "keep") + _hint("esc", "clear")]
        left, right = self._hints(self._in_footer), sum(self._hints(_ALWAYS), Line())
        while left and sum(hint.width for hint in left) + right.width > width:
            left.pop()
        return [sum(left, Line()).against(right, width)]

    def _hints(self, offers: tuple[Offer, ...]) -> list[Line]:
        keys = ((app_of(self).key_of(each.key_id), each) for each in offers)
        return [_hint(display(key), each.hint or KEYS[each.key_id].hint, each.key_id) for key, each in keys if key]

    async def on_painter_clicked(self, event: Painter.Clicked) -> None:
        """The header and footer link to keys."""
        await press(self, str(event.link))

    def action_menu(self) -> None:
        from memtui.ui.dialogs.menu import Menu

        self.app.push_screen(Menu(self), partial(_press_chosen, self))


async def _press_chosen(screen: FooterScreen, key_id: str | None) -> None:
    if key_id:
        await press(screen, key_id)


def _hint(key: str, text: str, link: str | None = None) -> Line:
    return Line().add(f" {key}", "key", link=link).add(f" {text} ", "muted", link=link)
