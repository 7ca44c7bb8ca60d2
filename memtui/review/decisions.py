"""The decisions in effect. They are entries of the operation log, so undo takes them back like anything else."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memtui.changes.refusals import Refusal, standing_refusals, to_store
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.memory.facts import Name
from memtui.review.items import Item, content_signature, signature
from memtui.state.operations import Operation, undone_ids

APPROVED, PARTLY, REJECTED = "approved", "approved in part", "rejected"
PUT_ASIDE = "put aside"
"""Of a held proposal that only repeats what was refused. It is never logged, so it ends with the refusals."""


class Decision(NamedTuple):
    operation: Operation
    verdict: str
    entry: Mapping[str, Any]
    """As `entry_for` wrote it."""


def entry_for(item: Item, verdict: str, refused: Iterable[Name]) -> dict[str, Any]:
    """`refused` names the facts that the person did not want."""
    repo = item.memory.repo
    return {
        "id": item.id,
        "base": item.before.commit,
        "state": item.state,
        "lost": item.lost,
        "verdict": verdict,
        "reason": item.reason,
        "branch": item.branch,
        "commits": [[each.id, signature(each), content_signature(repo, each)] for each in item.commits],
        "refused": to_store(refused),
        **({"waiting": item.waiting.file.name} if item.waiting else {}),
    }


class Decisions:
    def __init__(self, repo: Repository, operations: Sequence[Operation]) -> None:
        self._repo = repo
        undone = undone_ids(operations)
        self.logged = operations
        self.operations = [each for each in operations if each.id not in undone]
        """Those in effect."""
        self.all = [
            Decision(operation, entry["verdict"], entry)
            for operation in self.operations
            for entry in operation.details.get("reviewed", ())
        ]
        self._by_id: dict[str, Decision] = {}
        self._by_signature: defaultdict[str, dict[str, Decision]] = defaultdict(dict)
        for decision in self.all:
            for commit_id, stable, content in () if decision.entry["lost"] else decision.entry["commits"]:
                self._by_id[commit_id] = self._by_signature[stable][content] = decision

    def on(self, commit: Commit) -> Decision | None:
        """The latest decision on this change, under whatever id it had then."""
        if commit.id in self._by_id:
            return self._by_id[commit.id]
        alike = self._by_signature.get(signature(commit))
        return alike.get(content_signature(self._repo, commit)) if alike else None

    def refused(self) -> list[Refusal]:
        return standing_refusals(self.logged)
