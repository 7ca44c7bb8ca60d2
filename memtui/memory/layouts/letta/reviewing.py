"""How Letta's reflections and memory workers propose changes."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memtui import wording
from memtui.git import processes
from memtui.git.checkout import Checkout
from memtui.git.files import read_pointer
from memtui.git.objects import Commit, Person
from memtui.git.repository import Repository
from memtui.memory.layouts.base import Agent
from memtui.memory.layouts.letta import lock
from memtui.memory.layouts.letta.constraints import INDEX
from memtui.memory.layouts.letta.releases import release_of
from memtui.memory.layouts.reviewing import ReviewRules
from memtui.memory.snapshot import Snapshot

_MERGE = re.compile(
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


class LettaReviewing(ReviewRules):
    gated_prefixes = ("letta/reflection/", "letta/memory-worker/")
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
