"""Starts a run in a memtui of its own, so that it goes on after the app has quit."""

import json
import subprocess
import sys
import tempfile

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git import processes
from memtui.memory.memory import Memory


class Background:
    def __init__(self, memory: Memory, command: list[str], *operands: str) -> None:
        program = [sys.executable, "-P", "-m", "memtui", "-C", str(memory.path)]
        program += ["--layout", memory.forced] if memory.forced else []
        try:
            self._said = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `report`)
            self._process = subprocess.Popen(
                [*program, *command, "--json", "--quiet", "--", *operands],
                stdin=subprocess.DEVNULL,
                stdout=self._said,
                stderr=self._said,
                start_new_session=True,
                creationflags=processes.APART,
            )
        except OSError as error:
            raise MemtuiError(f"the run could not be started: {error.strerror}") from error

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def report(self) -> str:
        """How it ended, in a sentence."""
        with self._said:
            self._said.seek(0)
            said = self._said.read().decode(errors="replace").strip()
        try:
            ending = json.loads(said)
        except ValueError:
            raise MemtuiError(said.removeprefix("memtui: ")[-600:] or "the run was stopped") from None
        return wording.sentence(f"Run {ending['outcome']}: {ending['message']}")
