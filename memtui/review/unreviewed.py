"""The findings that Review gives to Health. No setting or dismissal hides them: only a decision ends one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memtui import wording
from memtui.health.findings import GATE_KEY, UNREVIEWED, Citation, Finding, key_of, quoted
from memtui.memory.memory import Memory
from memtui.review.assessment import Assessment
from memtui.review.items import Item, State
from memtui.state.memories import accepted_record

_TIDYING = ("blanked", "mass-deletion")


def unreviewed_findings(assessed: Iterable[tuple[Item, Assessment]]) -> Iterator[Finding]:
    """One for each serious loss that the agent already lives with. Items that share a loss share its finding."""
    by_loss = defaultdict[tuple[str, ...], list[Item]](list)
    inherited: list[Item] = []
    for item, assessment in assessed:
        if item.state is not State.APPLIED or not assessment.losses:
            continue
        if _is_inherited(item, assessment):
            inherited.append(item)
        else:
            by_loss[tuple(risk.text for risk in assessment.losses)].append(item)
    for losses, items in by_loss.items():
        first, more = items[0], f" and {len(items) - 1:,} more" * (len(items) > 1)
        advice = (
            f"Approve or reject {quoted(first.reason)}{more} in Review. "
            f"`memtui review show {first.id[:10]}` shows what was lost."
        )
        key = key_of(UNREVIEWED, (item.id for item in items))
        yield Finding(UNREVIEWED, "error", ". ".join(losses), (Citation(""),), key, (), advice)
    if inherited:
        message = f"{wording.count(len(inherited), 'change')} from before your first review removed much"
        advice = f"Agents tidy up, so it may be meant. `memtui review show {inherited[0].id[:10]}` shows what went."
        key = key_of(UNREVIEWED, (item.id for item in inherited))
        yield Finding(UNREVIEWED, "info", message, (Citation(""),), key, (), advice)


def _is_inherited(item: Item, assessment: Assessment) -> bool:
    """Whether it is a tidying that was committed before anybody watched. Most real memories have a recent one."""
    is_tidying = all(risk.code in _TIDYING for risk in assessment.losses)
    is_own_commit = item.commits and not item.has_uncommitted_work and item.memory.repo.location.history != "tracked"
    return bool(is_tidying and is_own_commit) and max(each.time for each in item.commits) < _first_use(item.memory)


def _first_use(memory: Memory) -> int:
    """The oldest copy of an accepted file dates from then. Until there is one, first use is now."""
    copies = accepted_record(memory.state_folder).with_name("files")
    try:
        return int(min((each.stat().st_mtime for each in copies.iterdir()), default=0))
    except FileNotFoundError:
        return int(wording.now())
    except OSError:
        return 0  # In doubt, a loss is an error.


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
