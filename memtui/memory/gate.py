"""What an agent's package supplies for a gate: hooks that run one command before the agent reads its memory."""

import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memtui.system import read_if_there


class HookCall(NamedTuple):
    """The command that holds what was written to one memory.

    It reads no input, prints nothing, exits with 0 within `seconds`, and is quick if no file has changed. When it
    returns, the files on disk are free of what waits for review. It needs nothing from the agent's environment.
    """

    command: tuple[str, ...]
    folder: Path
    """This gate's own, in memtui's data. It is the command's last word, so it tells this gate's hooks from others."""
    seconds: int

    @property
    def shell_line(self) -> str:
        """It succeeds even after memtui is uninstalled."""
        return f"{shlex.join(self.command)} || true"

    @property
    def mid_turn(self) -> "HookCall":
        """Holds only the files that are in context, and leaves the others for the agent to go on with."""
        return self._replace(command=(*self.command[:-1], "--mid-turn", self.command[-1]))

    def is_in(self, shell_line: str) -> bool:
        """Whether that line is this gate's, whichever memtui wrote it."""
        return f" {shlex.quote(str(self.folder))} " in f"{shell_line} "


class Obstacle(str):
    """A fault that installing the hooks again would not repair. It names its own cure."""


class GateHooks(ABC):
    """Each method may raise a MemtuiError that names the cause."""

    limits: str
    """What this gate cannot hold, in a sentence or two."""
    setup = ""
    """What a person should know of what `install` did, beyond adding hooks."""

    def lets_pass(self, path: str) -> bool:
        """Whether the agent needs this file as it wrote it. It is then reviewed afterwards."""
        return False

    def files(self) -> Sequence[Path]:
        """The settings that `fault` reads."""
        return ()

    @abstractmethod
    def install(self, call: HookCall) -> None:
        """Have the agent run the call before it reads its memory, and after it writes. Repeating this repairs it."""

    @abstractmethod
    def remove(self, call: HookCall) -> None:
        """Put back what `install` changed, and leave the hooks of other gates. Harmless if there is nothing."""

    @abstractmethod
    def fault(self, call: HookCall) -> str | None:
        """A sentence on why the agent would not run the call, such as "Its hook was removed." It must be quick.

        An `Obstacle` comes before any other fault, and so does the MemtuiError for settings that cannot be read.
        """

    def rehearse(self, call: HookCall, environment: Mapping[str, str]) -> str:
        """Run the installed hook as the agent would, and return its complaints.

        The call must get this `environment`, which sends it to a scratch memory. The caller judges the outcome.
        """
        return run_hook(call.shell_line, environment, call.seconds)


def run_hook(command: str | Sequence[str], environment: Mapping[str, str], seconds: int) -> str:
    """What the command printed as errors. A string is for the shell."""
    try:
        words = ["sh", "-c", command] if isinstance(command, str) else command
        done = subprocess.run(words, input=b"{}", capture_output=True, env=environment, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return f"it took over {seconds} seconds"
    return done.stderr.decode(errors="replace")


def files_fault(files: Mapping[Path, bytes], noun: str) -> str | None:
    """Why the files that make up a gate's hook or plugin are not as they were written."""
    for file, data in files.items():
        if (found := read_if_there(file)) != data:
            return f"Its {noun} was {'removed' if found is None else 'changed or replaced'}."
    return None
