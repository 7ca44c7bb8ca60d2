"""One erasure: its Plan, applying it, and what a search found afterwards."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from memtui import cancel, wording
from memtui.changes.apply import Applied, apply
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.checkout import read_checkout
from memtui.git.objects import SUBMODULE
from memtui.git.rewrite import Holders, find_holders
from memtui.memory.snapshot import Snapshot
from memtui.review.runs.store import Runs
from memtui.review.sweep import Sweep
from memtui.service.action import Action, action_for
from memtui.state.erased import STAND_IN, KnownText
from memtui.state.operations import FINAL
from memtui.state.storage import cache_folder, data_folder

SHORTEST = 6
_MOST_LISTED = 20
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Erasure:
    def __init__(self, opened: OpenMemory, text: str) -> None:
        """It always works on the agent's own branch."""
        if (length := len("".join(text.split()))) < SHORTEST:
            has = f"has only {wording.count(length, 'character')}" if length else "is empty"
            raise MemtuiError(
                f"the text {has}. Erasing cannot be undone, and fewer than {SHORTEST} would match other words too"
            )
        self._opened, self._text, self._masked = opened.agents_own, KnownText(text), KnownText(text, "•" * 8)
        if self._text.spans(STAND_IN):
            raise MemtuiError("that is part of the word that erase puts in a text's place")
        if any(self._text.spans(str(each)) for each in (opened.memory.path, data_folder(), cache_folder())):
            raise MemtuiError("the text is part of the path to the memory or to memtui's files, which memtui needs")
        self.left_out: dict[str, str] = {}
        """Each file of the memory that keeps the text, with the reason."""
        self.leftovers: list[str] = []
        """What memtui stored about this memory and a search still found it in."""
        self.elsewhere: list[str] = []

    @property
    def action(self) -> Action:
        return action_for(self._opened, "Erase", self.recipe)._replace(apply=self.apply, verb="erase for good")

    def hidden(self, words: str) -> str:
        return self._masked.text(words)

    @cached_property
    def holders(self) -> Holders:
        repo = self._opened.repo
        found = find_holders(repo, self._text.count) if repo.location.history == "own" else Holders([], [], [])
        return Holders(found.commits, *([*map(self.hidden, names)] for names in (found.branches, found.remotes)))

    def recipe(self, stage: Staging) -> Intent:
        opened, memory = self._opened, self._opened.memory
        opened.require_person("erase")
        if running := [run.id for run in Runs(memory).all() if run.outcome is None]:
            raise MemtuiError(f"run {running[0]} is at work on a copy of the memory; wait for it, or cancel it")
        if named := [self.hidden(path) for path in stage.files if self._text.spans(path)]:
            raise MemtuiError(f"the text is in the name of {wording.some(named)}; rename that with `memtui mv` first")
        unsaved = memory.unsaved(read_checkout(memory.repo).uncommitted)
        empty, places = stage.before.only({}), 0
        outside = {str(each.path): each.file for each in stage.layout.outside().values()}
        left_out = dict.fromkeys(self._holding(empty.with_files(outside)), "no part of this memory")
        left_out |= dict.fromkeys(self._holding(empty.with_disk(sorted(unsaved))), "not committed")
        for path in self._holding(stage.before):
            data = stage.before.read(path)
            if path in unsaved:
                left_out[path] = "it has uncommitted changes"
            elif stage.is_read_only(path):
                left_out[path] = "read-only"
            elif not stage.files[path].is_file or (b"\0" in data and not data.startswith(_UTF16_MARKS)):
                left_out[path] = "not a text file"
            else:
                places += self._text.count(data)
                stage.put(path, self._text.data(data))
        self.left_out = {self.hidden(path): why for path, why in left_out.items()}
        stage.warnings += self._warnings()
        title = f"Erase a text from {wording.count(places, 'place')}" if places else "Erase a text from memtui's copies"
        return Intent("erase", title, details={FINAL: True}, conceal=self._masked.data)

    def apply(self, plan: Plan, reason: str, waiting: Callable[[str], None]) -> Applied:
        memory = self._opened.memory
        applied = apply(self._opened, plan, self._text.text(reason), waiting)
        _ = applied.plan.comparison.facts  # it may need objects that are about to be dropped
        sweep = Sweep(memory, self._text, waiting)
        try:
            with cancel.Scope().entered():  # the commit has landed, so giving up would no longer change nothing
                sweep.run()
                memory.catch_up()
                self.leftovers, self.elsewhere = ([*map(self.hidden, found)] for found in sweep.leftovers())
        except (MemtuiError, OSError) as error:
            raise MemtuiError(f"memtui's copies are not all erased; run it again. {self.hidden(str(error))}") from error
        commit = applied.operation.commit
        operation = replace(applied.operation, commit=sweep.new_ids.get(commit or "", commit))
        return replace(applied, operation=operation, outcome=self.outcome)

    @property
    def outcome(self) -> str:
        """What the search after `apply` showed."""
        if self.leftovers:
            return f"The text is still in {', '.join(self.leftovers)}, or memtui could not read that."
        found = "A search finds it in nothing that memtui stored for this memory."
        if self.elsewhere:
            found += f" memtui has it for another memory, in {wording.some(self.elsewhere)}; erase it there too."
        return found + f" It is still in {wording.some(self.left_out)}." * bool(self.left_out)

    def _holding(self, snapshot: Snapshot) -> Iterator[str]:
        for path, entry in snapshot.files.items():
            cancel.check()
            try:
                if entry.mode != SUBMODULE and self._text.count(snapshot.read(path)):
                    yield path
            except MemtuiError:
                if entry.id not in snapshot.unstored:
                    raise
                yield path  # it is too large or closed to memtui, and may hold the text

    def _warnings(self) -> Iterator[str]:
        is_tracked = self._opened.repo.location.history == "tracked"
        yield (
            "This cannot be undone. memtui's review copies, held proposals, undo log and drafts lose the text for good"
            + ", and the history that it tracks for this folder is rewritten" * is_tracked
            + "."
        )
        yield from (f"{path} is left out ({why}), and may still hold it." for path, why in self.left_out.items())
        commits, branches, remotes = self.holders
        if commits:
            more = f" and {len(commits) - _MOST_LISTED:,} more" * (len(commits) > _MOST_LISTED)
            listed = ", ".join(each[:7] for each in commits[:_MOST_LISTED]) + more
            where = f"on {wording.some(branches)}" if branches else "on no local branch"
            yield f"The agent's git history is never rewritten, and still holds it in {listed} ({where})."
        if remotes:
            yield f"It is also on {', '.join(remotes)}, as of the last fetch or push."
        yield "If it is a key or a password, rotate it. Transcripts, backups and unpruned git objects may have it."
