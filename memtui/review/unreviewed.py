"""The findings that Review gives to Health. No setting or dismissal hides them: only a decision ends one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memtui import wording
from memtui.health.findings import GATE_KEY, UNREVIEWED, Citation, Finding, key_of, quoted
from memtui.review.assessment import Assessment
from memtui.review.items import Item, State


def unreviewed_findings(assessed: Iterable[tuple[Item, Assessment]]) -> Iterator[Finding]:
    """One for each serious loss that the agent already lives with. Items that share a loss share its finding."""
    by_loss = defaultdict[tuple[str, ...], list[Item]](list)
    for item, assessment in assessed:
        if item.state is State.APPLIED and assessment.losses:
            by_loss[tuple(risk.text for risk in assessment.losses)].append(item)
    for losses, items in by_loss.items():
        first, more = items[0], f" and {len(items) - 1:,} more" * (len(items) > 1)
        advice = (
            f"Approve or reject {quoted(first.reason)}{more} in Review. "
            f"`memtui review show {first.id[:10]}` shows what was lost."
        )
        key = key_of(UNREVIEWED, (item.id for item in items))
        yield Finding(UNREVIEWED, "error", ". ".join(losses), (Citation(""),), key, (), advice)


def unknown_finding(cause: str) -> Finding:
    message = "memtui cannot tell whether anything was lost"
    return Finding(UNREVIEWED, "error", message, (Citation(""),), key_of(message, ()), (), wording.sentence(cause))


def unseen_findings(unseen: str | None) -> Iterator[Finding]:
    if unseen:
        message = "memtui cannot see all of this memory, so it is not all reviewed or checked"
        yield Finding(UNREVIEWED, "warning", message, (Citation(""),), key_of(message, ()), (), unseen)


def gate_finding(trouble: str) -> Finding:
    message, _, advice = trouble.partition(". ")
    return Finding("repository", "error", message, (Citation(""),), GATE_KEY, (), advice)
