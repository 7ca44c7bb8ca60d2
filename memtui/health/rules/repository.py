"""The state of the repository, where it keeps the agent from learning."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from memtui import wording
from memtui.git.checkout import Checkout
from memtui.health.findings import Citation, Finding
from memtui.health.rule import Rule, Survey

_TIMEOUT_SECONDS = 600


class RepositoryTrouble(Rule[None]):
    """These have advice and no fix: the agent may be at work in what a fix would remove."""

    id = "repository"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        if (checkout := survey.checkout) is None:
            return
        yield from self._checkout(survey, checkout)
        yield from self._locks(survey, checkout)
        if checkout.ahead and checkout.behind:
            yield self.finding(
                "warning",
                f"The memory and {checkout.upstream} have diverged: {wording.count(checkout.ahead, 'commit')} here "
                f"and {checkout.behind:,} there",
                [Citation("")],
                advice="`memtui sync` merges the two.",
                about=["diverged", str(checkout.behind)],
            )

    def _checkout(self, survey: Survey, checkout: Checkout) -> Iterator[Finding]:
        cost = " ".join(survey.layout.review_rules().obstacles(checkout))
        paths, head = sorted(checkout.uncommitted), survey.snapshot.commit or ""
        if what := checkout.unfinished:
            advice = f"{cost} Finish it, or run `git {what} --abort` in {survey.opened.memory.folder}.".strip()
            yield self.finding("error", f"A {what} is unfinished", [Citation("")], advice=advice, about=[what, head])
            return
        if paths and cost:
            message = f"{wording.count(len(paths), 'uncommitted file')} in the checkout: {wording.some(paths)}"
            yield self.finding("warning", message, map(Citation, paths[:20]), advice=cost, about=paths)
        if checkout.branch is None:
            advice = "What the agent commits now is on no branch. Check one out with `git switch`."
            yield self.finding("warning", "HEAD is detached", [Citation("")], advice=advice, about=["detached"])

    def _locks(self, survey: Survey, checkout: Checkout) -> Iterator[Finding]:
        repo = survey.opened.repo
        branch_lock = repo.common_dir / "refs" / "heads" / f"{checkout.branch}.lock"
        for lock in (repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock", branch_lock):
            with suppress(OSError):
                if time.time() - (made := lock.stat().st_mtime) > _TIMEOUT_SECONDS:
                    yield self.finding(
                        "error",
                        f"A stale lock blocks every commit: {lock.name}, left {wording.ago(made)}",
                        [Citation("")],
                        advice=f"If no git program is running, delete {lock}.",
                        about=[lock.name, str(made)],
                    )
        if trouble := survey.layout.write_rules().lock_trouble():
            yield self.finding("warning", trouble[0], [Citation("")], advice=trouble[1])
