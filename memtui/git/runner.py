"""The one place that starts the git program."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from memtui import cancel
from memtui.errors import MemtuiError, on_os_error
from memtui.git import processes
from memtui.patterns import lazy_pattern
from memtui.system import read_from

# An agent's shell or a hook may have set these for another repository or another person.
_INHERITED = lazy_pattern(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|REFLOG_ACTION|EXTERNAL_DIFF|\w+_PATHSPECS|(AUTHOR|COMMITTER)_\w+)"
)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",  # a plain `git status` rewrites the agent's index
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "LANGUAGE": "en",
}
# An older git ignores GIT_NO_LAZY_FETCH, and a fetch runs whatever program the repository names for it.
_NO_TRANSPORT = {"GIT_ALLOW_PROTOCOL": ""}
_SETTINGS = (
    "core.fsmonitor=false",
    "log.showSignature=false",
    "log.diffMerges=separate",
    "color.ui=never",
    "core.quotePath=false",
)
NO_HOOKS = (f"core.hooksPath={os.devnull}",)
_UNREADABLE = r"(?i)(?:could not read|unable to read(?: tree)?|bad(?: tree)? object) \(?([0-9a-f]{40})"
_MOST_SAID = 1 << 16
_TIDYING_SECONDS = 0.3
_URL_LOGIN = lazy_pattern(r"(?<=://)[^/\s]*@")

Setting = str | tuple[str, str]
"""`key=value`, or the two apart if the key has a name in it that somebody else chose."""


class GitError(MemtuiError):
    """git refused or failed."""


class MissingObject(GitError):
    def __init__(self, object_id: str) -> None:
        super().__init__(f"git object {object_id[:12]} of the history is missing or damaged; `git fsck` tells more")


class Result(NamedTuple):
    status: int
    output: bytes
    complaint: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="surrogateescape").rstrip("\n")


def own_environment() -> dict[str, str]:
    """This process's, without what would point git at another repository or person."""
    return {name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)}


def without_logins(text: str) -> str:
    return _URL_LOGIN.sub("", text)


def _failure(complaint: str) -> GitError:
    lines = [line for line in complaint.splitlines() if line.strip()] or ["it gave no reason"]
    cause = next((line for line in lines if line.startswith(("error: ", "fatal: "))), lines[0])
    if missing := re.search(_UNREADABLE, cause):
        return MissingObject(missing[1])
    return GitError("git failed: " + cause.removeprefix("error: ").removeprefix("fatal: "))


def _stop(process: subprocess.Popen[bytes], session: bool) -> None:
    if process.returncode is None:
        if session:
            processes.stop_group(process, _TIDYING_SECONDS)
        with suppress(OSError):
            process.kill()


@dataclass(frozen=True)
class Git:
    """Runs git in one folder, on one repository if `git_dir` is given."""

    folder: Path
    git_dir: Path | None = None
    inherited: tuple[int, ...] = ()
    """File descriptors that git keeps open while it runs."""
    umask: int = -1

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        settings: Sequence[Setting] = (),
        check: bool = True,
    ) -> Result:
        with self.started(*args, env=env, settings=settings, check=check) as finish:
            return finish(stdin)

    @contextmanager
    def started(
        self, *args: str, env: Mapping[str, str] | None = None, settings: Sequence[Setting] = (), check: bool = True
    ) -> Iterator[Callable[[bytes], Result]]:
        """git works while the block does. The function gives it its input, and waits for it."""

        def finish(stdin: bytes) -> Result:
            output, complaint = process.communicate(stdin)
            result = Result(process.returncode, output, without_logins(complaint.decode(errors="replace")))
            if check and result.status:
                raise _failure(result.complaint)
            return result

        # A terminal signals all its processes at once, which must not end a git that is clearing up.
        env, apart = {**_NO_TRANSPORT, **(env or {})}, cancel.is_protected()
        with (
            self._start(args, env, settings, subprocess.PIPE, subprocess.PIPE, session=apart) as process,
            cancel.ended_if_abandoned(process.terminate),
        ):
            yield finish

    def supervise(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        settings: Sequence[Setting] = (),
        check: bool = False,
        terminal: bool = False,
    ) -> Result:
        """Like `run`, for git that starts other programs: it can be cancelled, and what it leaves running is let be.

        Without the `terminal` they get their own session, so they cannot prompt, and cancelling stops them all.
        """
        with (
            on_os_error("cannot write a temporary file", GitError),
            # Files, because a pipe would stay open as long as anything in the background had it.
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as said,
        ):
            given.write(stdin)
            given.seek(0)
            with self._start(args, env, settings, given, said, stdout=out, session=not terminal) as process:
                try:
                    with cancel.stopped_by(lambda: _stop(process, session=not terminal)):
                        process.wait()
                finally:
                    _stop(process, session=not terminal)
            cancel.check()
            out.seek(0)
            said.seek(0)
            complaint = without_logins(said.read(_MOST_SAID).decode(errors="replace"))
            result = Result(process.returncode, out.read(), complaint)
        if check and result.status:
            raise _failure(result.complaint)
        return result

    def follow(
        self, *args: str, env: Mapping[str, str], settings: Sequence[Setting]
    ) -> Generator[bytes | int, None, None]:
        """Yield what git has printed, if only b"", many times a second, and last its exit status.

        It has no terminal. Closing the generator stops it and all that it started.
        """
        with (
            on_os_error("cannot write a temporary file", GitError),
            tempfile.TemporaryFile() as said,
            self._start(args, env, settings, subprocess.DEVNULL, said, stdout=said, session=True) as process,
        ):
            try:
                heard = 0
                while process.returncode is None:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
                    cancel.check()
                    yield (news := read_from(said, heard))
                    heard += len(news)
                yield process.returncode
            finally:
                _stop(process, session=True)

    def records(self, *args: str, separator: bytes = b"\0") -> Generator[bytes, None, None]:
        """Yield git's output piece by piece as it comes. Closing the generator stops git."""
        with (
            tempfile.TemporaryFile() as complaints,
            self._start(args, {**_NO_TRANSPORT, "GIT_FLUSH": "1"}, (), subprocess.DEVNULL, complaints) as process,
            cancel.stopped_by(process.kill),
        ):
            assert process.stdout
            try:
                rest = b""
                while chunk := os.read(process.stdout.fileno(), 1 << 16):
                    *whole, rest = (rest + chunk).split(separator)
                    yield from whole
                    cancel.check()
                cancel.check()
                if rest:
                    yield rest
                if process.wait():
                    cancel.check()
                    complaints.seek(0)
                    raise _failure(without_logins(complaints.read().decode(errors="replace")))
            finally:
                process.kill()

    def _no_filters(self) -> list[Setting]:
        """`status` would run the repository's filters, and browsing must run nothing.

        git itself is asked for their names: libgit2 does not follow every kind of include.
        """
        keys = self.run("config", "-z", "--name-only", "--list").text.split("\0")
        names = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        return [(f"{name}.{part}", "") for name in names for part in ("clean", "process", "required")]

    def _start(
        self,
        args: Sequence[str],
        env: Mapping[str, str] | None,
        settings: Sequence[Setting],
        stdin: int | IO[bytes],
        stderr: int | IO[bytes],
        stdout: int | IO[bytes] = subprocess.PIPE,
        session: bool = False,
    ) -> subprocess.Popen[bytes]:
        command = ["--no-pager"]
        if self.git_dir:
            command.append(f"--git-dir={self.git_dir}")
            if self.git_dir != self.folder:
                command.append(f"--work-tree={self.folder}")
        environment = {**own_environment(), **_ENVIRONMENT, **(env or {})}
        for number, setting in enumerate((*_SETTINGS, *settings, *(self._no_filters() if args[0] == "status" else ()))):
            if isinstance(setting, str):
                command += ["-c", setting]
            elif "=" not in setting[0]:
                command += ["-c", "=".join(setting)]
            else:  # `-c` would end the key at its first equals sign
                environment[f"MEMTUI_SETTING_{number}"] = setting[1]
                command.append(f"--config-env={setting[0]}=MEMTUI_SETTING_{number}")
        try:
            return subprocess.Popen(
                [processes.program("git"), *command, *args],
                cwd=self.folder,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=self.inherited,
                umask=self.umask,
                start_new_session=session,
                creationflags=processes.APART * session,
            )
        except OSError as error:
            if not self.folder.is_dir():
                raise GitError(f"{self.folder} is no longer there") from error
            raise GitError(f"cannot run git ({error.strerror}); is it installed and on PATH?") from error
