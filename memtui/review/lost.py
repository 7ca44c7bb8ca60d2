"""Reviewed changes that have vanished from the history, as after a force-push or a reset."""

from collections.abc import Iterator
from contextlib import suppress

from memtui.errors import MemtuiError
from memtui.git import log, refs
from memtui.git.objects import Commit
from memtui.memory.memory import Memory
from memtui.review.copies import SavedCopies
from memtui.review.decisions import REJECTED, Decisions
from memtui.review.items import Item, State, content_signature, signature

_MOST_COMMITS = 20_000


def watched(decisions: Decisions) -> dict[str, str | None]:
    """The commits that should stay in the history, each with the commit that it changed if that is not its parent."""
    commits: dict[str, str | None] = {
        each.commit: None
        for each in decisions.operations
        if each.commit and each.undoable and not (each.undoes or each.redoes)
    }
    for decision in decisions.all:
        entry = decision.entry
        if entry["lost"]:
            commits.pop(entry["id"], None)
        elif entry["state"] == State.APPLIED and decision.verdict != REJECTED:
            commits[entry["id"]] = entry["base"]
    return commits


def copy_watched(memory: Memory, copies: SavedCopies, decisions: Decisions) -> None:
    repo, copied = memory.repo, copies.ids()
    for commit_id, base in watched(decisions).items():
        with suppress(MemtuiError):
            if commit_id not in copied and repo.has(commit_id):
                base = base or log.commit(repo, commit_id).parent
                commits = log.walk(repo, commit_id, *([f"^{base}"] if base else ()))
                copies.save(commit_id, base, [each for each in commits if len(each.parents) < 2])


def lost_items(memory: Memory, head: str, copies: SavedCopies, decisions: Decisions) -> Iterator[Item]:
    """A commit that only has a new id, because of a rebase, is not lost."""
    repo, expected = memory.repo, watched(decisions)
    outside = set(refs.beyond(repo, expected, head))
    saved = {each: copy for each in expected if (each in outside or not repo.has(each)) and (copy := copies.load(each))}
    if not saved:
        return
    oldest = min((commit.time for commits, *_ in saved.values() for commit in commits), default=0)
    present: dict[str, list[Commit]] = {}
    for commit in log.since(repo, head, oldest, _MOST_COMMITS):
        present.setdefault(signature(commit), []).append(commit)

    def survives(commit: Commit) -> bool:
        twins = present.get(signature(commit), [])
        if "memtui-op" in commit.trailers or not repo.has(commit.id):
            return bool(twins)
        return any(content_signature(repo, twin) == content_signature(repo, commit) for twin in twins)

    for commit_id, (commits, before, after) in saved.items():
        if not all(map(survives, commits)):
            yield Item(memory, commit_id, State.DISCARDED, commits, before, after, lost=True)
