"""One agent's memory: a repository, and the layout that gives each revision its meaning."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from memtui import wording
from memtui.errors import MemtuiError, UsageError
from memtui.git.checkout import DiskFile, current_branch, read_checkout, read_disk_file
from memtui.git.objects import Entry
from memtui.git.repository import Repository
from memtui.memory.facts import FactRules
from memtui.memory.layout import Agent, Budget, Layout, Prompt
from memtui.memory.snapshot import MAX_TEXT_BYTES, Snapshot
from memtui.memory.tracking.snapshots import catch_up, left_out, scan
from memtui.state.config import Config
from memtui.state.memories import MemoryIdentity, Owner, note_owner, save_identity, state_folder
from memtui.state.storage import cache_folder, data_folder, hashed_name
from memtui.system import expand_home

TEMPORARY = ("memtui-demo-", "memtui-bisect-")
"""How the temporary folders begin in which memtui makes a memory of its own."""


class Memory:
    def __init__(
        self,
        repo: Repository,
        layouts: Sequence[type[Layout]],
        agents_own: "Memory | None" = None,
        forced: str | None = None,
    ) -> None:
        """The last of `layouts` takes what no other does. `forced` names one to use whatever the evidence."""
        self.repo, self.branch = repo, repo.side_branch
        self._agents_own = agents_own
        self.forced = forced
        self.layouts = [layout(repo, layouts) for layout in layouts]
        self._forced = {layout.name: layout for layout in self.layouts}[forced] if forced else None
        self._family: str | None = None

    @property
    def folder(self) -> Path:
        return self.repo.location.folder

    @property
    def path(self) -> Path:
        """The folder, or the file if that is all the memory is."""
        return self.repo.location.path

    @property
    def agents_own(self) -> "Memory":
        """This memory on the branch that is checked out."""
        return self._agents_own or self

    def on_branch(self, name: str) -> "Memory":
        """This memory as a branch has it. Changes to that leave the checkout alone, unless it is the agent's."""
        if name == current_branch(self.repo):
            return self.agents_own
        if not (name.isprintable() and self.repo.target(f"refs/heads/{name}")):
            raise UsageError(f"there is no branch named '{name}'; `memtui branch` lists them")
        return Memory(
            Repository(self.repo.location, name), [type(each) for each in self.layouts], self.agents_own, self.forced
        )

    @cached_property
    def agent(self) -> Agent:
        return self.agents_own.layout().agent()

    @cached_property
    def state_folder(self) -> Path:
        """Where the user's decisions about this memory are kept. It outlasts a move, and a new repository."""
        if self._agents_own:
            return self._agents_own.state_folder
        repo, agent_id = self.repo, self.agent.id
        if repo.location.history == "tracked":
            with suppress(OSError, MemtuiError):
                save_identity(repo.git_dir.parent / "state", MemoryIdentity.of(self.path, None), repo.has)
            return repo.git_dir.parent / "state"
        is_in_place = self.folder.parent.name == agent_id.partition("/")[0]
        folder = state_folder(self.path, agent_id if is_in_place else None, repo.head(), repo.has)
        if self._is_lasting:
            branch = None if repo.location.prefix else current_branch(repo) or "main"
            note_owner(folder, Owner(agent_id, self.agent.name, self.agent.home, self.layout().name, branch))
        return folder

    @property
    def _is_lasting(self) -> bool:
        """Whether it is a checkout that would be missed. A linked worktree and memtui's own copies come and go."""
        location = self.repo.location
        return location.history == "own" and not (
            location.is_bare
            or location.is_one_file
            or self.repo.git_dir != self.repo.common_dir
            or any(self.folder.is_relative_to(each.resolve()) for each in (data_folder(), cache_folder()))
            or any(part.startswith(TEMPORARY) for part in self.folder.parts)
        )

    @property
    def is_gone(self) -> bool:
        return self.repo.location.stands_for is not None

    def folder_of_branch(self, name: str) -> Path:
        return self.state_folder / "branches" / hashed_name(name)

    @property
    def work_folder(self) -> Path:
        """Holds what each branch has to itself: the operation log, drafts, and the lock."""
        return self.folder_of_branch(self.branch) if self.branch else self.state_folder

    @property
    def write_marker(self) -> Path:
        """Exists while a change is being written, and so after one was cut short."""
        return self.work_folder / "writing"

    def inner_path(self, typed: str) -> str:
        """A path that a person typed, from the memory's folder; or from the current one, if that is inside it."""
        base = self.folder
        with suppress(OSError):
            here = Path.cwd()
            if here.is_relative_to(base) and (typed.startswith(("./", "../")) or os.path.lexists(here / typed)):
                base = here
        path = Path(os.path.normpath(base / typed))
        if not path.is_relative_to(self.folder):
            path = path.parent.resolve() / path.name  # it may reach the memory through a symlink
        if not path.is_relative_to(self.folder):
            raise UsageError(f"{typed} is outside the memory")
        return "/".join(path.relative_to(self.folder).parts)

    def catch_up(self) -> str | None:
        """Where memtui keeps the history, record what changed on disk. Returns what could not be recorded."""
        if self._is_recorded:
            try:
                self._unrecorded = left_out(self.repo, catch_up(self.repo, self.layout_in).skipped)
            except MemtuiError as error:
                self._unrecorded = wording.sentence(str(error))
                raise
        return self.unrecorded

    @property
    def unrecorded(self) -> str | None:
        """A sentence on what is on disk but missing from the last snapshot. Nothing that reads the memory sees that."""
        return self.agents_own._unrecorded

    @cached_property
    def _unrecorded(self) -> str | None:
        """For a reader that takes no snapshot."""
        return left_out(self.repo, scan(self.repo.location, patient=False).skipped) if self._is_recorded else None

    @property
    def _is_recorded(self) -> bool:
        return not (self.repo.location.history == "own" or self.branch or self.is_gone)

    def layout_in(self, repo: Repository) -> Layout:
        """Found anew: a snapshot that is being taken may yet change what this memory is taken for."""
        return Memory(repo, [type(each) for each in self.layouts], forced=self.forced).layout()

    @property
    def fact_rules(self) -> FactRules:
        family = self._forced.family if self._forced else self.agents_own._find_family()
        return next(layout.fact_rules for layout in self.layouts if layout.family == family)

    def snapshot(self, commit: str | None, files: Mapping[str, Entry] | None = None) -> Snapshot:
        """The files at a commit, or only these `files`."""
        return Snapshot(self.repo, commit, self.repo.files(commit) if files is None else files, {}, self.fact_rules)

    def texts_in(self, path: str, entry: Entry | None) -> set[str]:
        """The texts of the facts in one version of a file."""
        document = self.snapshot(None, {path: entry}).find_document(path) if entry else None
        return {fact.text for fact in document.facts} if document else set()

    def head(self) -> Snapshot:
        return self.snapshot(self.repo.head())

    def at(self, revision: str | None) -> Snapshot:
        return self.head() if revision is None else self.snapshot(self.repo.resolve(revision))

    def layout(self, snapshot: Snapshot | None = None) -> Layout:
        """The layout of one revision; a memory can change layout in its history."""
        if self._forced:
            return self._forced
        snapshot, family = snapshot or self.head(), self.agents_own._find_family()
        return next(layout for layout in self.layouts if layout.family == family and layout.fits(snapshot))

    def _find_family(self) -> str:
        """By the agent's own mark, then the folder's place, then its contents. Once there are any, it stays."""
        if self._family:
            return self._family
        commit, layouts = self.repo.head(), self.layouts if self.path == self.folder else []
        head = Snapshot(self.repo, commit, self.repo.files(commit))
        evidence = chain(
            (layout for layout in layouts if layout.owns_repository()),
            (layout for layout in layouts if layout.claims(self.folder)),
            (layout for layout in layouts if layout.fits(head) and layout.resembles(head)),
        )
        if (found := next(evidence, None)) or head.files:
            self._family = (found or self.layouts[-1]).family
        return self._family or self.layouts[-1].family

    def unsaved(self, uncommitted: Collection[str]) -> frozenset[str]:
        """The paths to read from disk: the uncommitted ones, and any that the agent loads although git ignores it."""
        head = self.head()
        named = () if self.branch else self.layout(head).disk_paths()
        ignored = (path for path in named if path not in head.files and os.path.lexists(self.folder / path))
        return frozenset((*uncommitted, *ignored))

    def unsaved_files(self) -> dict[str, DiskFile | None]:
        """What the agent loads in place of the last commit's files. None stands for one that it has deleted."""
        if self.is_gone or not self.layout().reads_disk:
            return {}
        paths = self.unsaved(read_checkout(self.repo).uncommitted)
        return {path: read_disk_file(self.folder, path, MAX_TEXT_BYTES) for path in paths}

    def live(self) -> Snapshot:
        """The files as the agent would load them now."""
        return self.head().only({}) if self.is_gone else self.head().with_files(self.unsaved_files())

    def prompt(self, snapshot: Snapshot | None = None) -> Prompt:
        snapshot = snapshot or self.head()
        return self.layout(snapshot).prompt(snapshot)

    def budget(self, snapshot: Snapshot, tokens: int, config: Config) -> Budget:
        """The user's budget for this agent, or else the layout's own limit."""
        for key, limit in config.budgets.items():
            if key in (self.agent.id, self.agent.name) or self._is_at(expand_home(key)):
                return Budget(tokens, limit, "token", "your budget")
        return self.layout(snapshot).budget(snapshot, tokens)

    def _is_at(self, path: Path) -> bool:
        try:
            return path.is_absolute() and path.samefile(self.folder)
        except (OSError, ValueError):
            return False
