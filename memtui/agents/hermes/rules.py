"""What a change must keep to for Hermes to go on writing, its lock, and the writes that it holds for approval."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from memtui import cancel, wording
from memtui.agents.folder_layout import FolderWriteRules
from memtui.agents.hermes import entries
from memtui.agents.hermes.homes import TARGETS, MemorySettings
from memtui.agents.settings import as_object, modified, parse_settings
from memtui.errors import MemtuiError, on_os_error
from memtui.git.repository import Repository
from memtui.memory.rules import Fault, ReviewRules, Revision, WaitingWrite
from memtui.memory.snapshot import Snapshot
from memtui.text import line_end, with_line_ends

_STRAY = "it has a § line with no entry on one side, which Hermes reads as part of an entry"
_NOT_UTF8 = "it is not UTF-8"
_POLL_SECONDS = 0.05


class HermesWriteRules(FolderWriteRules):
    excess_cost = "Hermes adds nothing to a file that is over its limit."

    def __init__(self, repo: Repository, home: Path | None) -> None:
        super().__init__(repo)
        self._folder, self._home = repo.location.folder, home

    def why_fixed(self, path: str) -> str:
        return "cannot move: Hermes loads both of its files whole, and has no others"

    def violations(self, revision: Revision) -> Iterator[str]:
        yield from super().violations(revision)
        settings = MemorySettings(self._home)
        for path in (each for each in TARGETS.values() if each in revision.paths):
            limit = settings.limit(path)
            old, new = (entries.read(side, path) for side in (revision.before, revision.after))
            if new is None:
                yield from [f"{path}: {_NOT_UTF8}, so Hermes would load neither file"] * (old is not None)
                continue
            faults = [each for each in entries.drift(new, limit) if each not in entries.drift(old or "", limit)]
            faults += [_STRAY] * (entries.stray_separators(new) > entries.stray_separators(old or ""))
            # A file that has only now become readable is no longer than it was.
            if old is not None:
                yield from (f"{path} would be damaged: {fault}" for fault in faults)
                if (size := entries.size(new)) > max(limit, entries.size(old)):
                    yield f"{path} would pass Hermes's limit: {size:,} of {wording.count(limit, 'character')}"

    def tree_faults(self, snapshot: Snapshot) -> Iterator[Fault]:
        settings = MemorySettings(self._home)
        for path in TARGETS.values():
            limit = settings.limit(path)
            if (text := entries.read(snapshot, path)) is None:
                yield Fault(path, _NOT_UTF8, cost="Hermes loads neither file, and cannot write to this one.")
                continue
            for fault in entries.drift(text, limit):
                yield Fault(path, fault, cost="Hermes refuses to replace or remove any entry in it.")
            if (size := entries.size(text)) > limit:
                yield Fault(path, f"it has {size:,} of {wording.count(limit, 'character')}", cost=self.excess_cost)
            if entries.stray_separators(text):
                yield Fault(path, _STRAY)

    @contextmanager
    def exclusive(self, waiting: Callable[[str], None]) -> Iterator[None]:
        """The lock files stay, as Hermes leaves them: removing one would let two writers in."""
        with ExitStack() as held:
            for path in TARGETS.values() if self._home else ():
                with on_os_error(f"cannot take Hermes's lock on {path}"):
                    lock = held.enter_context((self._folder / f"{path}.lock").open("ab"))
                if not _try_lock(lock):
                    waiting(f"Hermes is writing {path}.")
                    while not _try_lock(lock):
                        cancel.check()
                        time.sleep(_POLL_SECONDS)
            yield


def _try_lock(file: IO[bytes]) -> bool:
    """Closing the file releases it."""
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


class HermesReviewRules(ReviewRules):
    def __init__(self, home: Path | None) -> None:
        self._home = home
        self.waiting_folder = home / "pending" / "memory" if home else None

    def run_environment(self, folder: Path) -> Mapping[str, str]:
        return {"HERMES_HOME": str(self._home)} if self._home else {}

    def guidance(self, snapshot: Snapshot) -> str:
        settings = MemorySettings(self._home)
        notes, profile = (f"{path} (at most {settings.limit(path):,} characters)" for path in TARGETS.values())
        return (
            f"This memory is two files and no others: {notes} for your own notes, and {profile} for who the user is. "
            "Each is a list of short entries, with a line of just § between each two. Use no headings, no blank line "
            "beside a §, and no § before the first entry or after the last. Edit these files; use no memory tool."
        )

    def waiting_write(self, file: Path, data: bytes, snapshot: Snapshot) -> WaitingWrite:
        try:
            record = as_object(parse_settings(data.decode()))
        except ValueError:
            record = {}
        write, made = as_object(record.get("payload")), record.get("created_at")
        time = made if isinstance(made, int | float) and 0 < made < 1e11 else modified(file)
        summary = " ".join(str(record.get("summary") or f"the waiting write {file.stem}").split())
        if not (write and (path := TARGETS.get(str(write.get("target", "memory"))))):
            return WaitingWrite(
                file, summary, time, {}, f"{file} is damaged, or from a Hermes that memtui does not know"
            )
        try:
            if (text := entries.read(snapshot, path)) is None:
                raise MemtuiError(f"{path} is not UTF-8")
            result = entries.after_write(text, write, MemorySettings(self._home).limit(path))
            end = line_end(document.text) if (document := snapshot.find_document(path)) else "\n"
            return WaitingWrite(file, summary, time, {path: with_line_ends(result, end).encode()})
        except (MemtuiError, UnicodeEncodeError) as error:
            return WaitingWrite(file, summary, time, {}, str(error))
