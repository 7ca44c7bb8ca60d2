"""Says so when the agent compiles another prompt than memtui predicts."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError

if TYPE_CHECKING:
    from memtui.memory.layouts.base import Compiled
    from memtui.ui.session import Session

_POLL_SECONDS = 5.0
_DIFFERS = "The agent's real prompt is not the one shown here, so the budget may be wrong. Run `memtui doctor`."


class PromptWatch:
    def __init__(self, session: "Session", stop: threading.Event) -> None:
        self._session, self._stop = session, stop
        self._compared: Compiled | None = None
        self.warning: str | None = None

    def start(self) -> None:
        self._compare()
        again = self._session.app.jobs.from_any_thread(self._compare)
        threading.Thread(target=self._poll, args=(again,), daemon=True).start()

    def _poll(self, changed: Callable[[], None]) -> None:
        """The agent keeps its prompts outside the repository, in too many folders to watch."""
        while not self._stop.wait(_POLL_SECONDS):
            with suppress(MemtuiError):
                if self._session.layout.compiled() != self._compared:
                    changed()

    def _compare(self) -> None:
        if not (self._stop.is_set() or self._session.app.jobs.busy(self)):
            # The session itself reports a repository that cannot be read.
            self._session.app.jobs.run(self, self._differs, self._update, lambda _: None)

    def _differs(self) -> bool:
        from memtui.agents.prompt_check import check_prompt

        self._compared = self._session.layout.compiled()
        return self._compared is not None and check_prompt(self._session.memory).outcome == "different"

    def _update(self, differs: bool) -> None:
        if differs != bool(self.warning):
            self.warning = _DIFFERS if differs else None
            if differs:
                self._session.app.tell(_DIFFERS, "warning")
            self._session.announce(self)
