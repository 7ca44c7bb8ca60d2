"""How Letta's memory may be changed, and how its reflections and memory workers propose changes."""

import json
import posixpath
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from memtui import wording
from memtui.agents.letta import lock, store, validation
from memtui.agents.letta.constraints import CONFIG, INDEX, Constraints
from memtui.agents.letta.releases import release_of
from memtui.errors import MemtuiError
from memtui.git import processes
from memtui.git.checkout import Checkout
from memtui.git.objects import Commit, Person
from memtui.git.repository import Repository
from memtui.memory.layout import Agent
from memtui.memory.rules import Fault, ReviewRules, Revision, WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.system import read_pointer
from memtui.text import fold, line_end, with_line_ends

_REFERENCE = "reference"


class LettaWriteRules(WriteRules):
    """What all of Letta's layouts share. On its own, it suits a shared repository."""

    root_layout = False
    sync_branches = ("letta/sync/", "letta/repair/")

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.excess_cost = validation.tree_cost(repo)

    def required_fields(self, path: str) -> tuple[str, ...]:
        return ("name", "description") if _is_memory(path) and posixpath.basename(path) != INDEX else ()

    def section_file(self, name: str, into_context: bool) -> str:
        """Whether Letta loads a file whose name is not ASCII depends on git's settings."""
        stem = "-".join(re.findall("[a-z0-9]+", fold(name.removesuffix(".md"))))
        return self.destination(f"{stem or 'section'}.md", into_context)

    def violations(self, revision: Revision) -> Iterator[str]:
        return validation.violations(revision, self.root_layout)

    def file_faults(self, snapshot: Snapshot, paths: Collection[str]) -> Iterator[Fault]:
        return validation.file_faults(snapshot, paths, self.root_layout)

    def tree_faults(self, snapshot: Snapshot) -> Iterator[Fault]:
        return validation.tree_faults(snapshot, self.root_layout)

    def lock_trouble(self) -> tuple[str, str] | None:
        return lock.trouble(self._repo)

    def why_no_lock(self, snapshot: Snapshot, paths: Iterable[str], locked: bool) -> str | None:
        return None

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


class SystemWriteRules(LettaWriteRules):
    has_wiki_links = True
    persona = "system/persona.md"

    def destination(self, path: str, into_context: bool) -> str:
        return (
            f"system/{path.removeprefix(f'{_REFERENCE}/')}"
            if into_context
            else f"{_REFERENCE}/{path.removeprefix('system/')}"
        )

    def required_fields(self, path: str) -> tuple[str, ...]:
        return ("description",) if _is_memory(path) and path.startswith(("system/", f"{_REFERENCE}/")) else ()

    def why_no_lock(self, snapshot: Snapshot, paths: Iterable[str], locked: bool) -> str | None:
        if not locked and all(map(Constraints.of(snapshot, root_layout=False).locking_patterns, paths)):
            return None
        return "Letta's v1 layout cannot lock or unlock a file: its hook refuses any change to read_only"


class RootWriteRules(LettaWriteRules):
    root_layout = True
    index_name = INDEX
    persona = "persona.md"

    def destination(self, path: str, into_context: bool) -> str:
        return posixpath.basename(path) if into_context else f"{_REFERENCE}/{path}"

    def needs_listing(self, path: str) -> bool:
        return _is_memory(path)


def _is_memory(path: str) -> bool:
    return path.endswith(".md") and not path.startswith("skills/")


_MERGE = lazy_pattern(
    r"merge\(reflection\)|merge\(memory\): letta/|Merge branch '(letta/(?!sync/|repair/)|reflection-|defrag-|init-)"
)
_LONGEST_RUN_SECONDS = 30 * 60
_SYSTEM_GUIDANCE = (
    "Markdown files under system/ are in the agent's context; the rest, such as those under reference/, are read on "
    "demand. Each starts with frontmatter between --- lines that has a `description` and no new keys."
)
_ROOT_GUIDANCE = (
    "Markdown files at the top are in the agent's context; those in folders are read on demand. Every folder has a "
    f"{INDEX} without frontmatter, which links to what the folder holds. Every other Markdown file starts with "
    "frontmatter between --- lines that has exactly `name` and `description`."
)


class LettaReviewRules(ReviewRules):
    gated_prefixes = ("letta/reflection/", "letta/memory-worker/")
    rehearsal_file = ("system/persona.md", "---\ndescription: A rehearsal\n---\n")
    litter = (".letta/",)

    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    def proposer(self, agent: Agent) -> Person:
        agent_id = agent.id.partition("/")[0]
        return Person(agent.name, f"{agent_id if agent_id.startswith('agent-') else 'noreply'}@letta.com")

    def run_environment(self, folder: Path) -> Mapping[str, str]:
        return {"LETTA_MEMORY_DIR": str(folder), "LETTA_MEMORY_DIR_EXPLICIT": "1"}

    def guidance(self, snapshot: Snapshot) -> str:
        rules = _ROOT_GUIDANCE if INDEX in snapshot.files else _SYSTEM_GUIDANCE
        return f"{rules} Leave read-only files, skills/ and mods/ as they are."

    def landing_command(self, branch: str, tip: str) -> tuple[str, ...]:
        return ("merge", "--ff-only", tip) if release_of(self._repo).lands_by_hash else ("merge", branch)

    def is_proposal_merge(self, commit: Commit) -> bool:
        return bool(_MERGE.match(commit.subject))

    def is_running(self, worktree: Path, has_commits: bool) -> bool:
        with suppress(OSError):
            owner = worktree / read_pointer(worktree / ".git") / "letta-worktree-owner.json"
            if owner.is_file() and (is_alive := lock.owner_is_running(owner.read_bytes())) is not None:
                return is_alive
        # Without that record: each process of a run has the worktree as its MEMORY_DIR.
        folders = processes.values_of("MEMORY_DIR")
        if folders is not None and worktree.resolve() in {Path(each).resolve() for each in folders}:
            return True
        # Just after its start a run has no process yet; and on some systems none can be seen.
        try:
            is_fresh = time.time() - worktree.stat().st_mtime < _LONGEST_RUN_SECONDS
        except OSError:
            return False
        return is_fresh and (folders is None or not has_commits)

    def is_code(self, path: str) -> bool:
        return path.startswith(("mods/", "skills/"))

    def obstacles(self, checkout: Checkout) -> Iterator[str]:
        if checkout.unfinished:
            yield f"Reflections cannot land: a {checkout.unfinished} is unfinished in the checkout."
        elif not release_of(self._repo).needs_clean_checkout:
            head = self._repo.head() if checkout.uncommitted else None
            if edited := sorted(path for path in checkout.uncommitted if head and self._repo.entry(head, path)):
                yield f"Reflections cannot land if they change a file with uncommitted edits: {wording.some(edited)}."
        elif checkout.uncommitted:
            files = wording.some(sorted(checkout.uncommitted))
            yield f"Reflections cannot land while the checkout has uncommitted files: commit or remove {files}."
