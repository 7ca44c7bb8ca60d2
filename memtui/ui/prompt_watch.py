"""Says so when the agent compiles another prompt than memtui predicts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.service.live import compiled_prompt
from memtui.ui.feed import Feed

if TYPE_CHECKING:
    from memtui.memory.conversations import Compiled
    from memtui.ui.session import Session

_POLL_SECONDS = 5.0
_DIFFERS = "The agent's real prompt is not the one shown here, so the budget may be wrong. Run `memtui doctor`."


class PromptWatch(Feed[bool]):
    def __init__(self, session: "Session", stop: threading.Event) -> None:
        super().__init__(session)
        self._stop = stop
        self._compared: Compiled | None = None
        self.warning: str | None = None

    def start(self) -> None:
        self.refresh()
        again = self.session.app.jobs.from_any_thread(self.refresh)
        threading.Thread(target=self._poll, args=(again,), daemon=True).start()

    def _poll(self, changed: Callable[[], None]) -> None:
        """The agent keeps its prompts outside the repository, in too many folders to watch."""
        while not self._stop.wait(_POLL_SECONDS):
            with suppress(MemtuiError):
                if compiled_prompt(self.session.layout) != self._compared:
                    changed()

    def refresh(self, at_once: bool = False) -> None:
        if not self._stop.is_set():
            super().refresh(at_once)

    def read(self) -> Iterator[bool]:
        self._compared = compiled_prompt(self.session.layout)
        if self._compared is None:
            yield False
        else:
            from memtui.service.doctor import check_prompt

            yield check_prompt(self.session.memory).outcome == "different"

    def take(self, differs: bool) -> bool:
        before, self.warning = self.warning, _DIFFERS if differs else None
        if differs and not before:
            self.session.app.tell(_DIFFERS, "warning")
        return self.warning != before
