"""Work that is not in the memory: branches that wait or still run, and what the agent threw away."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from memtui.errors import MemtuiError
from memtui.git import log, refs
from memtui.git.branches import HEADS, forks
from memtui.git.checkout import current_branch, read_checkout
from memtui.git.objects import Commit
from memtui.memory.facts import Name
from memtui.memory.layout import Tag, is_by_memtui
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.review.decisions import Decision, Decisions
from memtui.review.items import Item, ItemKey, State, content_signature, id_without_commit, signature
from memtui.review.ledger import Ledger, LedgerRecord

_UNRELATED = "it shares no history with this memory"
_MOST_COMMITS, _MOST_STATES = 5000, 500


class Proposals:
    """One look at everything that is not merged."""

    def __init__(self, memory: Memory, head: str, record: LedgerRecord, decisions: Decisions, thorough: bool) -> None:
        """A thorough look also searches new packs for discarded work, which reads every object's header."""
        self._memory, self._repo, self._head = memory, memory.repo, head
        self._record, self._decisions = record, decisions
        self._layout = memory.layout()
        self._state = lru_cache(64)(memory.snapshot)
        """Most proposals start from the same few commits."""
        self._syncing = tuple(HEADS + prefix for prefix in self._layout.write_rules().sync_branches)
        self._branches = self._other_branches()
        self.packs = refs.pack_names(self._repo) if thorough else record.packs
        self._strays = self._stray_commits()
        known = [tip for tip in record.seen if self._repo.has(tip)]
        tips = {*self._branches.values(), *self._strays, *known}
        self._commits = {commit.id: commit for commit in log.outside(self._repo, tips, head, _MOST_COMMITS)}

    def items(self) -> Iterator[Item]:
        """Decided ones too, with their decision."""
        rules, worktrees = self._layout.review_rules(), refs.worktrees(self._repo)
        covered: set[str] = set()
        for ref in dict.fromkeys([*worktrees, *self._branches]):
            tip, name = self._branches.get(ref), refs.short_name(ref)
            if tip in covered or ref.startswith(self._syncing):
                continue
            item = self._item(tip, State.PENDING, name) if tip else None
            covered.update(commit.id for commit in self._chain(tip))
            if ref in worktrees:
                running = rules.is_running(worktrees[ref], has_commits=tip is not None)
                item = self._in_worktree(item, ref, worktrees[ref], running)
            if item:
                yield item
        # Newest first, so that a proposal covers its own earlier states.
        for tip in (each for each in self._commits if each in self._strays or each in self._record.seen):
            seen = self._record.seen.get(tip, {})
            if tip not in covered and (seen.get("held") or self._is_agents_work(self._commits[tip])):
                covered.update(commit.id for commit in self._chain(tip))
                if item := self._item(tip, State.PENDING if seen.get("held") else State.DISCARDED, seen.get("branch")):
                    yield item
        yield from self._from_copies()

    def not_landed(self, items: Sequence[Item], live: Snapshot) -> list[Item]:
        """Without those whose every change the memory has had, by a squash or otherwise."""
        bases: dict[ItemKey, str] = {}
        paths: dict[ItemKey, str] = {}
        for item in items:
            if not (item.run or item.problem or item.has_uncommitted_work) and item.before.commit:
                with suppress(MemtuiError):  # what cannot be read waits
                    paths[item.key], bases[item.key] = next(iter(item.differences), ""), item.before.commit
        # What the gate held was in the history for a moment, and so was what the person approved and then undid.
        decided = {entry["id"] for each in self._decisions.logged for entry in each.details.get("reviewed", ())}
        changes: Mapping[str, list[str]] = {}
        if sought := set(paths.values()) - {""}:
            with suppress(MemtuiError):
                changes = log.touching(self._repo, self._head, set(bases.values()), sought)

        def has_landed(item: Item) -> bool:
            with suppress(MemtuiError):
                if self._record.seen.get(item.id, {}).get("held"):
                    return _holds_all(live, item)  # it was made to the live files, which may be ahead of any commit
                since = () if item.id in decided else changes.get(paths[item.key], [])[:_MOST_STATES]
                newer = takewhile(lambda commit: not self._repo.contains(bases[item.key], commit), since)
                return any(_holds_all(self._state(commit), item) for commit in (self._head, *newer))
            return False

        return [item for item in items if not (item.key in bases and has_landed(item))]

    def _other_branches(self) -> dict[str, str]:
        """The current branch's own remote copies are a matter for sync, and a person's own branch is no proposal."""
        own = current_branch(self._repo)
        upstream = (self._repo.setting(f"branch.{own}.merge") or f"{own}").removeprefix("refs/heads/")
        branches = refs.unmerged_branches(self._repo, self._head)
        personal = {name: branches.get(HEADS + name) for name in (forks(self._repo) if branches else ())}

        def is_personal(ref: str, tip: str) -> bool:
            if ref.startswith(HEADS):
                return ref.removeprefix(HEADS) in personal
            pushed_from = personal.get(ref.split("/", 3)[-1])
            return bool(pushed_from and self._repo.contains(pushed_from, tip))

        return {
            ref: tip
            for ref, tip in branches.items()
            if not (ref.startswith("refs/remotes/") and ref.split("/", 3)[-1] in (own, upstream))
            and not ref.startswith(self._syncing)
            and not is_personal(ref, tip)
        }

    def _stray_commits(self) -> set[str]:
        has_new_packs = not set(self.packs) <= set(self._record.packs)
        candidates = (refs.all_commits if has_new_packs else refs.loose_commits)(self._repo)
        return set(refs.beyond(self._repo, candidates, "--exclude=refs/memtui/*", "--all"))

    def _is_agents_work(self, commit: Commit) -> bool:
        return self._layout.attribute(commit).tag in (Tag.REFLECTION, Tag.DEFRAG) and not is_by_memtui(commit)

    def _chain(self, tip: str | None) -> list[Commit]:
        chain = []
        while commit := self._commits.get(tip or ""):
            chain.append(commit)
            tip = self._merged_work(commit) or commit.parent
        return chain

    def _merged_work(self, commit: Commit) -> str | None:
        """The proposal in a merge that the agent made on top of the memory, ready to land."""
        is_prepared = len(commit.parents) == 2 and commit.parent not in self._commits
        return commit.parents[1] if is_prepared and self._layout.review_rules().is_proposal_merge(commit) else None

    def _decision_on(self, commit: Commit) -> Decision | None:
        work = self._commits.get(self._merged_work(commit) or "")
        return self._decisions.on(commit) or (self._decisions.on(work) if work else None)

    def _item(self, tip: str, state: State, branch: str | None) -> Item | None:
        repo, chain = self._repo, self._chain(tip)
        if not chain:
            return None
        base, problem = chain[-1].parent, None if chain[-1].parent else _UNRELATED
        if any(len(commit.parents) > 1 for commit in chain):
            base = repo.merge_base(self._head, tip)
        # Once the branch below is rebased, git's own merge base is too old, and would bring forgotten facts back.
        recorded = {self._record.seen[commit.id]["base"] for commit in chain if commit.id in self._record.seen}
        own = list(_before(chain, lambda commit: commit.id in recorded or self._has_twin(commit)))
        undecided = list(_before(own, lambda commit: self._decision_on(commit) is not None))
        if not own:
            return None
        decision = None if undecided else self._decision_on(own[0])
        if len(work := undecided or own) < len(chain):
            base, problem = work[-1].parent, None
        commits = tuple(commit for commit in work if len(commit.parents) < 2) or tuple(work)
        sides = self._state(base), self._memory.snapshot(tip)
        return Item(
            self._memory,
            tip,
            state,
            commits,
            *sides,
            branch,
            problem=problem,
            decision=decision.verdict if decision else None,
        )

    @cached_property
    def _landed(self) -> Mapping[str, list[Commit]]:
        """The history since the oldest proposal, by signature."""
        oldest = min((commit.time for commit in self._commits.values()), default=0)
        by_signature = defaultdict(list)
        for commit in log.since(self._repo, self._head, oldest, _MOST_COMMITS):
            by_signature[signature(commit)].append(commit)
        return by_signature

    def _has_twin(self, commit: Commit) -> bool:
        """Whether the memory has this commit under another id."""
        twins = self._landed.get(signature(commit), ())
        return any(content_signature(self._repo, twin) == content_signature(self._repo, commit) for twin in twins)

    def _in_worktree(self, item: Item | None, ref: str, worktree: Path, running: bool) -> Item | None:
        with suppress(MemtuiError, OSError):  # Letta may be removing it this moment
            inner = refs.open_worktree(self._repo, worktree)
            uncommitted = read_checkout(inner).uncommitted
            if item is None and (running or uncommitted) and (tip := inner.head()):
                now = self._memory.snapshot(tip)
                item = Item(self._memory, id_without_commit(ref), State.PENDING, (), now, now, refs.short_name(ref))
            if item:
                item = replace(item, worktree=worktree, has_uncommitted_work=bool(uncommitted))
                if running or not item.commits:
                    on_disk = replace(item.after, repo=inner).with_disk(uncommitted)
                    problem = "it is still at work" if running else "it committed nothing; its work is in its worktree"
                    state = State.RUNNING if running else State.PENDING
                    item = replace(item, state=state, after=on_disk, decision=None, problem=problem)
        return item

    def _from_copies(self) -> Iterator[Item]:
        """Held proposals that the repository no longer has."""
        copies = Ledger(self._memory).copies
        held: Iterator[tuple[str, dict[str, Any]]] = (pair for pair in self._record.seen.items() if pair[1].get("held"))
        for tip, seen in held:
            if not self._repo.has(tip) and (copy := copies.load(tip)):
                decision = self._decisions.on(copy[0][0]) if copy[0] else None
                yield Item(
                    self._memory,
                    tip,
                    State.PENDING,
                    *copy,
                    seen["branch"],
                    decision=decision.verdict if decision else None,
                )


def _holds_all(state: Snapshot, item: Item) -> bool:
    def names(snapshot: Snapshot, path: str) -> Counter[Name]:
        document = snapshot.find_document(path)
        return Counter(fact.name for fact in document.facts) if document else Counter()

    for path, (old, new) in item.differences.items():
        if (present := state.files.get(path)) == new:
            continue
        if present == old or not (present and new and present.mode == new.mode):
            return False
        # Parsing every state of a busy file would be slow, and most lack even the words.
        known = {*state.read(path).split(), *(item.before.read(path).split() if old else ())}
        if not known.issuperset(item.after.read(path).split()):
            return False
        before, after, now = (names(side, path) for side in (item.before, item.after, state))
        changed = (before - after) + (after - before)
        if not changed or any(now[name] != after[name] for name in changed):
            return False
    return True


def _before(commits: list[Commit], is_stop: Callable[[Commit], bool]) -> Iterator[Commit]:
    return takewhile(lambda commit: not is_stop(commit), commits)
