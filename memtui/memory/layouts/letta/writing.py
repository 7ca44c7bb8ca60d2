"""How Letta's memory may be changed."""

import json
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.encoding import line_end, with_line_ends
from memtui.memory.layouts.letta import lock, store, validation
from memtui.memory.layouts.letta.constraints import CONFIG, INDEX, Constraints
from memtui.memory.layouts.writing import Fault, Revision, WriteRules
from memtui.memory.snapshot import Snapshot

_SHELF = "reference"


class LettaWriting(WriteRules):
    """What all of Letta's layouts share. On its own, it suits a shared repository."""

    root_layout = False
    sync_branches = ("letta/sync/", "letta/repair/")

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.excess_cost = validation.tree_cost(repo)

    def required_fields(self, path: str) -> tuple[str, ...]:
        return ("name", "description") if _is_memory(path) and posixpath.basename(path) != INDEX else ()

    def violations(self, revision: Revision) -> Iterator[str]:
        return validation.violations(revision, self.root_layout)

    def file_faults(self, snapshot: Snapshot, paths: Collection[str]) -> Iterator[Fault]:
        return validation.file_faults(snapshot, paths, self.root_layout)

    def tree_faults(self, snapshot: Snapshot) -> Iterator[Fault]:
        return validation.tree_faults(snapshot, self.root_layout)

    def lock_trouble(self) -> tuple[str, str] | None:
        return lock.trouble(self._repo)

    def with_lock(self, snapshot: Snapshot, paths: Collection[str], locked: bool) -> Mapping[str, bytes | None]:
        rules, document = Constraints.of(snapshot, self.root_layout), snapshot.find_document(CONFIG)
        if CONFIG in snapshot.files and document is None:
            raise MemtuiError(f"{CONFIG} is not UTF-8 text, so it was left alone; `memtui check` says more")
        if rules.faults:
            raise MemtuiError(f"{CONFIG}: {rules.faults[0]}")
        if odd := next((path for path in paths if path == CONFIG or set(path) & set("*?\\")), None):
            raise MemtuiError(f"{odd} cannot be named in {CONFIG}")
        settings: dict[str, Any] = json.loads(document.text) if document else {"version": 1}
        patterns = [each for each in settings.get("readOnlyFiles", ()) if locked or each not in paths]
        patterns += [path for path in paths if locked and not rules.is_read_only(path, declared=False)]
        for path in () if locked else paths:
            if pattern := next((each for each in rules.locking_patterns(path) if each != path), None):
                raise MemtuiError(f"{path} is locked by the pattern '{pattern}'; edit {CONFIG} to change that")
        if patterns == settings.get("readOnlyFiles", []):
            return {}
        settings["readOnlyFiles"] = patterns
        if not patterns:
            del settings["readOnlyFiles"]
        if list(settings) == ["version"]:
            return {CONFIG: None}
        text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
        return {
            CONFIG: document.encoding.encode(with_line_ends(text, line_end(document.text)))
            if document
            else text.encode()
        }

    def exclusive(self, waiting: Callable[[str], None]) -> AbstractContextManager[None]:
        return lock.operation_lock(self._repo, waiting)

    def clean_up(self) -> None:
        lock.clear_abandoned(self._repo)

    def hook_environment(self, paths: Collection[str]) -> Mapping[str, str]:
        return {"LETTA_MEMORY_CONSTRAINTS_UPDATE": "1"} if CONFIG in paths else {}

    def hook_reads_only_index(self, script: bytes) -> bool:
        return b"# Installed by Letta Code CLI" in script[:300]

    def is_remote(self) -> bool:
        is_local = (store.owner_id(self._repo) or "").startswith("agent-local-")
        return not is_local and self._repo.setting("remote.origin.url") is not None

    def login_advice(self, had_login: bool) -> str | None:
        if not (self._repo.setting("remote.origin.url") or "").partition("/v1/git/")[2]:
            return None
        if had_login:
            return "The token may have expired: log in to Letta Code, start the agent, then sync again"
        return (
            "Letta Code stored no credential in this clone, but it pushes your commits after the agent's next turn, "
            "and `letta memory pull` fetches. To sync from here, give git a credential helper with the user `letta` "
            "and your Letta API key as the password"
        )

    def when_seen(self) -> str:
        return "The agent sees it in its next new conversation; in a running one, type /recompile."


class SystemWriting(LettaWriting):
    persona = "system/persona.md"

    def destination(self, path: str, into_context: bool) -> str:
        return (
            f"system/{path.removeprefix(f'{_SHELF}/')}" if into_context else f"{_SHELF}/{path.removeprefix('system/')}"
        )

    def required_fields(self, path: str) -> tuple[str, ...]:
        return ("description",) if _is_memory(path) and path.startswith(("system/", f"{_SHELF}/")) else ()

    def with_lock(self, snapshot: Snapshot, paths: Collection[str], locked: bool) -> Mapping[str, bytes | None]:
        if not locked and all(map(Constraints.of(snapshot, root_layout=False).locking_patterns, paths)):
            return super().with_lock(snapshot, paths, locked)
        raise MemtuiError("Letta's v1 layout cannot lock or unlock a file: its hook refuses any change to read_only")


class RootWriting(LettaWriting):
    root_layout = True
    index_name = INDEX
    persona = "persona.md"

    def destination(self, path: str, into_context: bool) -> str:
        return posixpath.basename(path) if into_context else f"{_SHELF}/{path}"

    def needs_listing(self, path: str) -> bool:
        return _is_memory(path)


def _is_memory(path: str) -> bool:
    return path.endswith(".md") and not path.startswith("skills/")
