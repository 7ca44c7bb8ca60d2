"""The dialogs in which a fact or a file is edited."""

import threading
from collections.abc import Callable
from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import TextArea

from memtui import wording
from memtui.errors import MemtuiError
from memtui.masking import MASKER, masked
from memtui.memory.tokens import Tokenizer
from memtui.text import with_line_ends
from memtui.ui.base import app_of
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.keys import bindings
from memtui.visible import restored, visible


class MaskedArea(TextArea):
    """Only what is drawn is masked. The text keeps its secrets, so a mask can never be saved."""

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        line.plain = masked(line.plain)
        return line

    def mask_again(self) -> None:
        self.notify_style_update()  # it forgets the lines that it has drawn
        self.refresh()


class Editor(Dialog[str]):
    """Closes with the text. Hidden characters are edited as their stand-ins."""

    BINDINGS = bindings("save")
    HINTS = (("save", "done"), ("escape", "cancel"))

    def __init__(self, title: str, text: str, line: int = 0) -> None:
        super().__init__(title)
        self._original = with_line_ends(text)
        self.area = MaskedArea(visible(self._original, keep="\n\t"), compact=True, show_line_numbers=bool(line))
        self.area.cursor_blink = False
        self._line = line
        self._has_secrets = bool(MASKER.known)

    @property
    def text(self) -> str:
        return restored(self.area.text, self._original)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return (*self.HINTS, *[("show_secrets", "secrets")] * self._has_secrets)

    def body(self) -> ComposeResult:
        yield self.area

    def on_mount(self) -> None:
        self.area.move_cursor(self.start(), center=True)

    def start(self) -> tuple[int, int]:
        return (min(self._line, self.area.document.line_count) - 1, 0) if self._line else self.area.document.end

    def action_save(self) -> None:
        self.close(self.text)


class FactEditor(Editor):
    def __init__(self, path: str, text: str) -> None:
        super().__init__(f"A fact in {path}", text)


class FileEditor(Editor):
    """Keeps the text after every change, so that a crash loses nothing."""

    HINTS = (("save", "preview and save"), ("escape", "close"))

    def __init__(self, path: str, text: str, line: int, tokenizer: Tokenizer, keep: Callable[[str], None]) -> None:
        super().__init__(f"Edit {path}", text, line)
        self._tokenizer, self._keep = tokenizer, keep
        self._latest = self._kept = self._original
        self._keeping = threading.Lock()

    def on_mount(self) -> None:
        self.on_text_area_changed()

    def start(self) -> tuple[int, int]:
        """A description that is still to be written comes first."""
        lines = self.area.document.lines[:3]
        blank = ((row, len(line)) for row, line in enumerate(lines) if line.strip() == "description:")
        return next(blank, super().start())

    def on_unmount(self) -> None:
        with suppress(MemtuiError):  # when quitting, there is nowhere to say it
            self.keep_latest()

    def on_text_area_changed(self) -> None:
        text = self._latest = self.text

        def count() -> str:
            self.keep_latest()
            tokens, before = (self._tokenizer.count_parts([each]) for each in (text, self._original))
            growth = f" ({wording.signed(tokens - before, self._tokenizer.exact)})" * (tokens != before)
            return f"{wording.amount(tokens, self._tokenizer.exact)} tokens{growth}"

        app_of(self).jobs.run(self, count, lambda tokens: self.retitle(subtitle=tokens))

    def keep_latest(self) -> None:
        with self._keeping:
            if (text := self._latest) != self._kept:
                self._keep(text)
                self._kept = text

    def close(self, result: str | None) -> None:
        self._latest = self.text
        super().close(result)
