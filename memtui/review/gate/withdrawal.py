"""Takes a reflection out of the files, the index and the branch, and leaves all that the agent did meanwhile."""

import time
from collections.abc import Callable, Mapping

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git import layers
from memtui.git.objects import Commit, Entry, Person
from memtui.git.obstacles import matching_on_disk
from memtui.git.trees import write_tree
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between

GATE = Person("memtui gate", "gate@memtui.invalid")

_TIMEOUT_SECONDS = 10
_SETTLING_SECONDS = 0.12


def held_message(commit: Commit, held_id: str) -> str:
    """The message for a copy of a held commit, with a trailer that names the original."""
    return commit.message.rstrip() + ("\n" if commit.trailers else "\n\n") + f"Held-Commit: {held_id}\n"


class Withdrawal:
    """The reflection is the step from `before` to `after`. A run that is cut short can simply be repeated."""

    def __init__(self, memory: Memory, before: str, after: str, subject: str) -> None:
        self._memory, self._repo, self._subject = memory, memory.repo, subject
        self._before, self._after = memory.snapshot(before), memory.snapshot(after)
        self._changes = self._repo.differences(before, after)
        self._free = {(path, old) for path, (old, _) in self._changes.items()}
        """The versions of files that are known to lack the reflection."""
        self._reached: str | None = None
        self.commits: list[str] = []
        """Those that it made, because others had landed on the reflection."""
        self.is_partial = False
        """Whether the agent rewrote some of the same facts, which then stay in the agent's words."""

    def run(self, raced: Callable[[], None]) -> None:
        """Returns only when a fresh look finds nothing left. `raced` is told before a rewind is given up."""
        deadline, was_clear = time.monotonic() + _TIMEOUT_SECONDS, False
        while time.monotonic() < deadline:
            outcome = self._step(raced)
            if outcome is None and was_clear:
                return
            was_clear = outcome is not False
            # A `git commit` that read the index before our change may still be on its way to the branch.
            time.sleep(_SETTLING_SECONDS if was_clear else 0.005)
        raise MemtuiError("git stayed locked, or the files kept changing")

    def _step(self, raced: Callable[[], None]) -> bool | None:
        """Whether it went through, or None if there was nothing to do."""
        repo, head = self._repo, self._memory.head()
        assert head.commit and self._before.commit
        if head.commit == self._after.commit:
            in_head, goal = {path: old for path, (old, _) in self._changes.items()}, self._before.commit
        else:
            if head.commit != self._reached:
                raced()
            in_head, goal = self._reversal(head), head.commit
        paths = {*self._changes, *in_head}
        staged = layers.staged_entries(repo, paths)
        index = _with_entries(head, staged)
        in_index = in_head if all(head.files.get(path) == staged[path] for path in paths) else self._reversal(index)
        staged |= {path: head.files.get(path) for path in in_index.keys() - paths}
        disk = index.with_disk(staged)
        clean = matching_on_disk(repo, {path: entry for path, entry in staged.items() if entry})
        edited = {path for path, entry in staged.items() if path not in clean and (entry or path in disk.files)}
        disk = index.with_disk(edited)
        on_disk = {path: entry for path, entry in self._reversal(disk).items() if path in edited} if edited else {}
        if not (on_disk or in_index or in_head or goal != head.commit):
            return None

        if in_head and goal == head.commit:
            message = f"{self._subject}\n\nIt waits in memtui's Review.\n"
            tree = write_tree(repo, head.commit, in_head, {})
            goal = layers.write_commit(repo, tree, head.commit, message, GATE, int(wording.now()))
            self.commits.append(goal)
        in_clean = {path: entry for path, entry in in_index.items() if path not in edited}
        trees = [write_tree(repo, head.commit, {**staged, **step}, {}) for step in ({}, in_clean, in_index)]
        # In this order, a commit that the agent makes between two steps can only carry the removal further.
        is_done = (
            all(self._swap_file(disk, path, entry) for path, entry in on_disk.items())
            and layers.swap_staged(repo, trees[0], trees[1], with_files=True)
            and layers.swap_staged(repo, trees[1], trees[2], with_files=False)
            and (goal == head.commit or layers.swap_head(repo, head.commit, goal, f"memtui: {self._subject}"))
        )
        self._reached = goal if is_done else self._reached
        return is_done

    def _swap_file(self, disk: Snapshot, path: str, entry: Entry | None) -> bool:
        old = disk.read(path) if path in disk.files else None
        return layers.swap_file(self._repo, path, old, self._repo.read(entry.id) if entry else None)

    def _reversal(self, state: Snapshot) -> dict[str, Entry | None]:
        """What to put where, so that this state lacks the reflection. git has each of those blobs."""
        left = {path: pair for path, pair in self._changes.items() if (path, state.files.get(path)) not in self._free}
        if not left:
            return {}
        is_untouched = all(state.files.get(path) == new for path, (_, new) in left.items())
        if is_untouched and all(old for old, _ in left.values()):
            return {path: old for path, (old, _) in left.items()}
        result = self._merged(state, left)
        for blob in {entry.id for entry in result.files.values()} & result.unstored.keys():
            self._repo.write_object("blob", result.unstored[blob].data or b"")
        self._free |= {(path, result.files.get(path)) for path in self._changes}
        return {path: new for path, (_, new) in differences_between(state, result).items()}

    def _merged(self, state: Snapshot, left: Mapping[str, tuple[Entry | None, Entry | None]]) -> Snapshot:
        # These take a while to import, and until this ends the agent can see the reflection.
        from memtui.changes import indexes
        from memtui.changes.merge.conflicts import Conflicts, Resolution
        from memtui.changes.merge.files import merge_into
        from memtui.changes.staging import Staging
        from memtui.history.comparison import compare
        from memtui.memory.measure import Measurer
        from memtui.memory.tokens import Tokenizer

        reversal = compare(self._memory, self._before, self._after, left).reversed()
        stage = Staging(self._memory, state, Measurer(Tokenizer()), {})
        try:
            merge_into(stage, reversal)
        except Conflicts as error:
            stage = Staging(self._memory, state, Measurer(Tokenizer()), {None: Resolution.KEEP})
            merge_into(stage, reversal)
            # If the agent only wrote under one of the reflection's headings, no fact of the reflection is left.
            is_rewritten = not all(each.about_place for each in error.conflicts)
            self.is_partial |= not state.unstored and (is_rewritten or self._shows_in(stage.now))
        indexes.keep_for_later_files(stage, reversal)
        return stage.now

    def _shows_in(self, state: Snapshot) -> bool:
        def claims(snapshot: Snapshot, path: str) -> set[object]:
            document = snapshot.find_document(path)
            return {fact.name for fact in document.facts if fact.is_claim} if document else set()

        return any(
            (claims(self._after, path) - claims(self._before, path)) & claims(state, path) for path in self._changes
        )


def _with_entries(snapshot: Snapshot, entries: Mapping[str, Entry | None]) -> Snapshot:
    if all(snapshot.files.get(path) == entry for path, entry in entries.items()):
        return snapshot
    return snapshot.only({path: entry for path, entry in {**snapshot.files, **entries}.items() if entry})
