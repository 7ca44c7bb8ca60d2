"""Goes through all that memtui stored about a memory by kind of file, so that no store has to be named."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git.refs import KEEP
from memtui.git.rewrite import OwnObjects, Rewrite, is_git_dir, with_new_ids
from memtui.memory.memory import Memory
from memtui.state.erased import KnownText
from memtui.state.storage import ERASED, Erased, cache_folder, data_folder, locked, write_private

_WITHOUT_MEMORY = ("vocabularies", "counts", "models")
"""The folders of the cache that hold no text of any memory. Every other file there is deleted."""


class Sweep:
    def __init__(self, memory: Memory, text: KnownText, waiting: Callable[[str], None]) -> None:
        self._memory, self._text, self._waiting = memory, text, waiting
        self._state = memory.state_folder
        self._is_shared = memory.repo.location.history == "own"
        self._tracked = [memory.repo.git_dir] * (memory.repo.location.history == "tracked")
        self.new_ids: dict[str, str] = {}
        """For each commit that was rewritten."""

    def run(self) -> None:
        """New commits are written first, then named, and the old ones dropped last: after a kill it can run again.

        What cannot be changed is passed over, since `leftovers` finds it.
        """
        with locked(self._state, self._waiting), ExitStack() as locks:
            erased = Erased(self._state)
            erased.remember(self._text)
            stores: list[tuple[OwnObjects, Mapping[str, str]]] = []
            for folder in filter(Path.is_dir, [*self._tracked, *_stored(self._state), *_cached()]):
                with suppress(MemtuiError):
                    if any(map(self._text.count, (store := OwnObjects(folder)).texts())):
                        if all(each.git_dir.parent != folder.parent for each, _ in stores):
                            locks.enter_context(self._lock(folder.parent))
                        stores.append((store, Rewrite(store, self._text.data).new_ids))
                        self.new_ids |= stores[-1][1]
            kept = self._rewrite_kept(erased) if self._is_shared else {}
            for file in filter(Path.is_file, _stored(self._state)):
                with suppress(MemtuiError, OSError), self._lock(file.parent):
                    self._clean(file)
            if self._is_shared:
                store = OwnObjects(self._memory.repo.common_dir, shared=True)
                store.move_refs(kept, dropped=self._on_agents_branches(store))
            for store, new_ids in stores:
                store.move_refs(new_ids)
                store.drop_unreachable()
            for file in filter(Path.is_file, _cached()):
                with suppress(OSError):
                    if file.stat().st_size:  # an empty one may be a lock
                        file.unlink()

    def leftovers(self) -> tuple[list[str], list[str]]:
        """Where a search still finds the text: in what belongs to this memory, and elsewhere in the data folder."""
        own = [*self._tracked, *_stored(self._state), *_cached()]
        found = [str(each) for each in own if self._holds(each)]
        repo = self._memory.repo
        if self._is_shared and any(map(self._text.count, OwnObjects(repo.common_dir, shared=True).texts())):
            found.append(f"refs/memtui in {repo.common_dir}")
        searched = set(own)
        return found, [str(each) for each in _stored(data_folder()) if each not in searched and self._holds(each)]

    def _rewrite_kept(self, erased: Erased) -> Mapping[str, str]:
        """The proposals that only memtui's refs keep in the agent's repository."""
        repo = self._memory.repo
        kept = Rewrite(OwnObjects(repo.common_dir, shared=True), self._text.data).new_ids
        erased.remember(self._text, kept)
        self.new_ids = {old: new for old, new in self.new_ids.items() if not repo.has(old)} | kept
        return kept

    def _on_agents_branches(self, store: OwnObjects) -> set[str]:
        """The refs to proposals that hold the text but are not memtui's to rewrite. It lets go of them instead."""
        own = set(store.listed())
        kept = ((name, tip) for name, tip in store.refs().items() if name.startswith(KEEP) and tip not in own)
        return {name for name, tip in kept if self._brings_it(store, tip)}

    def _brings_it(self, store: OwnObjects, tip: str) -> bool:
        head = self._memory.repo.head()
        rows = store.git.run("rev-list", "--objects", tip, *([f"^{head}"] if head else ()), "--").text.split("\n")
        return any(self._text.count(store.read(row[:40])[1]) for row in rows if row)

    def _lock(self, folder: Path) -> AbstractContextManager[None]:
        has_own_lock = folder != self._state and (folder / "lock").is_file()
        return locked(folder, self._waiting) if has_own_lock else nullcontext()

    def _clean(self, file: Path) -> None:
        if file == self._state / ERASED:
            return
        data = file.read_bytes()
        if (record := _record_in(file, data)) is None:
            clean = self._text.data(data)
        else:
            written = with_new_ids(json.dumps(self._text.record(record)), self.new_ids)
            clean = data if written == json.dumps(record) else written.encode()
        if clean != data:
            write_private(file, clean, file.stat().st_mode & 0o700)
        if (name := with_new_ids(file.name, self.new_ids)) != file.name:
            file.replace(file.with_name(name))

    def _holds(self, path: Path) -> bool:
        """What cannot be read may hold it."""
        try:
            if path.is_dir():
                return any(map(self._text.count, OwnObjects(path).texts()))
            data = path.read_bytes()
        except FileNotFoundError:
            return False
        except (OSError, MemtuiError):
            return True
        record = _record_in(path, data)
        return bool(self._text.count(data)) if record is None else self._text.record(record) != record


def _record_in(file: Path, data: bytes) -> Any:
    """One of memtui's records, also if a kill left it under its temporary name."""
    with suppress(ValueError, RecursionError):
        if ".json" in file.name and isinstance(record := json.loads(data), dict) and "version" in record:
            return record
    return None


def _cached() -> Iterator[Path]:
    return _stored(cache_folder(), skipped=_WITHOUT_MEMORY)


def _stored(folder: Path, skipped: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every file, git directory and folder that cannot be read. Links are not followed."""
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    except OSError:
        yield folder
        return
    for entry in entries:
        cancel.check()
        path = Path(entry.path)
        if entry.is_file(follow_symlinks=False):
            yield path
        elif entry.is_dir(follow_symlinks=False) and entry.name not in skipped:
            yield from [path] if os.access(path, os.X_OK) and is_git_dir(path) else _stored(path)
