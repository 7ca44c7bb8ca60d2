"""The page of a dialog that is only as tall as its text, and opens at a place in it."""

from memtui.ui.widgets.page import Page

_EMPTY_HEIGHT = 3  # the `min-height` in styles/tracing.tcss


class SnugPage(Page):
    _was_empty = True

    def on_resize(self) -> None:
        """The place was sought before the page grew, which scrolled away what leads up to it."""
        if self._was_empty and self.top and (sought := self.current):
            self.scroll_to_row(0)
            self.seek(lambda stop: stop is sought)
        self._was_empty = self.size.height <= _EMPTY_HEIGHT
