"""Finds the conversation behind a commit, a review item or a fact."""

from collections.abc import Sequence
from contextlib import suppress

from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, compare_commit
from memtui.history.index import Life
from memtui.history.points import find_point
from memtui.memory.facts import Change
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.review.items import Item
from memtui.review.sources import SPEAKERS, Stories, Story, Written, passages, written_in

__all__ = ["SPEAKERS", "Story", "passages"]


def source_of_commit(memory: Memory, revision: str, text: str | None = None) -> tuple[Commit, Story]:
    """Without a `text`, all the commit's facts are sought. A merge leads to the reflection that it brought in."""
    commit = find_point(memory.repo, revision)
    commits = commit, *(log.commit(memory.repo, parent) for parent in commit.parents[1:])
    return commit, _source_of_change(memory, commits, compare_commit(memory, commit), text, commit.short_id)


def source_of_item(item: Item, text: str | None = None) -> Story:
    return _source_of_change(item.memory, item.commits, item.comparison, text, "this item")


def stories_of_item(item: Item) -> dict[tuple[str, str], Story]:
    """By the path and text of each fact that it words anew, as far as transcripts tell."""
    stories, found = _stories(item.memory, item.commits, item.comparison), {}
    with suppress(MemtuiError):  # the item is shown all the same, and `transcript` names the fault
        for fact in written_in(item.comparison)[:200]:
            if (story := stories.of(fact)) and story.match:
                found[fact.path, fact.text] = story
    return found


def source_of_fact(memory: Memory, life: Life, shown: Snapshot, path: str) -> tuple[Commit | None, Story] | None:
    """From its newest wording that has a story, or else from its file. None if it is not known who wrote the fact."""
    failures = []
    for event in reversed(life.events):
        if event.change in (Change.ADDED, Change.REWORDED):
            try:
                return source_of_commit(memory, event.commit, event.text)
            except MemtuiError as error:
                failures.append(error)
    if story := source_of_file(memory, shown, path, life.text):
        return None, story
    if failures:
        raise failures[0]
    return None


def source_of_file(memory: Memory, snapshot: Snapshot, path: str, text: str = "") -> Story | None:
    """For a whole file, or a fact that no commit explains. None if no call is recorded and the file names nothing."""
    if not (document := snapshot.find_document(path)):
        return None
    stories = Stories(memory, snapshot, named=memory.layout(snapshot).origin(snapshot, path))
    texts = [text] if text else [fact.text for fact in document.facts if fact.is_claim]
    if not (story := stories.first_of([Written(path, each) for each in texts])) and stories.named:
        raise _gone(stories.named)
    return story


def _stories(memory: Memory, commits: Sequence[Commit], comparison: Comparison) -> Stories:
    """A file that is new may name its conversation."""
    new = (file.path for file in comparison.files if not file.old_path)
    origins = {memory.layout().origin(comparison.after, path) for path in new} - {None}
    return Stories(memory, comparison.after, commits, origins.pop() if len(origins) == 1 else None)


def _source_of_change(
    memory: Memory, commits: Sequence[Commit], comparison: Comparison, text: str | None, title: str
) -> Story:
    stories, facts = _stories(memory, commits, comparison), written_in(comparison)
    facts = facts or [Written("", each.fact.text) for each in comparison.facts]
    if text:
        holding = [each for each in facts if text.casefold() in each.text.casefold()]
        facts = [each for each in holding if each.text == text] or holding or [Written("", text)]
    if story := stories.first_of(facts):
        return story
    if stories.named:
        raise _gone(stories.named)
    raise MemtuiError(f"{title} names no transcript, and none here records the write, so its source is unknown")


def _gone(named: str) -> MemtuiError:
    return MemtuiError(f"the transcript is gone, or is on another machine: {named}")
