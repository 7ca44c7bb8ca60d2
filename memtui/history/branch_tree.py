"""The local branches, each under the one that it grew from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memtui.git import branches, log
from memtui.git.checkout import current_branch
from memtui.git.objects import Commit
from memtui.git.repository import Repository


@dataclass(frozen=True)
class Branch:
    name: str
    tip: Commit
    parent: str | None
    """The branch that it grew from. The agent's own branch has none."""
    fork: str | None
    """The last commit that it shares with its parent."""
    ahead: int
    behind: int
    is_own: bool
    twig: str
    """The lines that lead to it in a drawing of the tree."""
    merged: bool = False
    """Whether all its commits were merged into the agent's branch."""

    @property
    def standing(self) -> str:
        if self.parent is None:
            return "the agent is here"
        counts = [f"{number:,} {word}" for number, word in ((self.ahead, "ahead"), (self.behind, "behind")) if number]
        if not self.is_own:
            return f"not yours, {self.ahead:,} ahead" if self.ahead else "not yours"
        return "merged" if self.merged else ", ".join(counts) or "level"


def branch_tree(repo: Repository, started_from: Mapping[str, str]) -> list[Branch]:
    """The branches in drawing order, the agent's first. `started_from` has each one's parent, where that is known."""
    if (head := repo.head()) is None:
        return []
    root, forks = current_branch(repo) or "HEAD", branches.forks(repo)
    tips = {**branches.tips(repo), root: head}

    def parent_of(name: str) -> str:
        seen, above = {name}, started_from.get(name)
        while above in tips and above not in seen:  # reused names can make a circle
            seen.add(above)
            above = started_from.get(above)
        return started_from[name] if started_from.get(name) in tips and above != name else root

    parents = {name: parent_of(name) for name in sorted(tips, key=lambda each: each not in forks) if name != root}

    def below(parent: str, indent: str) -> Iterator[Branch]:
        children = [name for name in parents if parents[name] == parent]
        for name in children:
            tip, is_last = tips[name], name == children[-1]
            fork = repo.merge_base(tips[parent], tip)
            if name in forks and (fork is None or repo.contains(forks[name], fork)) and parent == root:
                fork = forks[name]  # the agent's history was rebased since
            ahead, behind = _count(repo, tip, fork), _count(repo, tips[parent], tip)
            twig = indent + ("└─ " if is_last else "├─ ")
            yield Branch(name, log.commit(repo, tip), parent, fork, ahead, behind, name in forks, twig)
            yield from below(name, indent + ("   " if is_last else "│  "))

    return [Branch(root, log.commit(repo, head), None, None, 0, 0, False, ""), *below(root, "")]


def _count(repo: Repository, tip: str, without: str | None) -> int:
    return int(repo.git.run("rev-list", "--count", tip, *([f"^{without}"] if without else ()), "--").text)
