"""Finds the passage of a transcript that a fact most likely came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import compare_commit
from memtui.history.index import Life
from memtui.history.points import find_point
from memtui.memory.facts import Change
from memtui.memory.layout import Turn
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.words import stems

_AT_LEAST = 0.25
# The agent repeats what it heard or read, often closer to the fact's words, so its own passages count for less.
_WEIGHTS = {"agent": 0.7}
_PASSAGE = re.compile(r".{0,500}$|.{250,500}[.!?。]\s|.{250,500}\s|.{500}")
SPEAKERS = {"person": "You", "agent": "The agent", "tool": "A tool or web page", "system": "The harness"}


@dataclass(frozen=True)
class Conversation:
    """A transcript, and its passage that is closest to some facts."""

    turns: tuple[Turn, ...]
    turn: int | None = None
    """Where the best match is, if anything matches."""
    line: int = 0
    words: frozenset[str] = frozenset()

    @property
    def summary(self) -> str:
        if self.turn is None:
            return "No passage of the transcript is like this."
        speaker = self.turns[self.turn].speaker
        outside = ", not from you" * (speaker == "tool")
        return f"The closest passage is from {SPEAKERS[speaker].lower()}{outside}."


def passages(turn: Turn) -> list[str]:
    """Its lines, with long ones cut: a whole web page may be one line."""
    lines = turn.text.replace("\r\n", "\n").split("\n")
    return [part for line in lines for part in [*filter(None, _PASSAGE.findall(line))] or [""]]


def source_of_commit(memory: Memory, revision: str, text: str | None = None) -> tuple[Commit, Conversation]:
    """Without a `text`, all the commit's facts are sought. A merge leads to the reflection that it brought in."""
    layout, commit = memory.layout(), find_point(memory.repo, revision)
    candidates = commit, *(log.commit(memory.repo, parent) for parent in commit.parents[1:])
    named = next(filter(None, (layout.attribute(each).transcript for each in candidates)), None)
    if not (named := named or _origin_of_files(memory, commit)):
        raise MemtuiError(f"{commit.short_id} names no transcript; only reflections do")
    texts = [text] if text else [each.fact.text for each in compare_commit(memory, commit).facts]
    return commit, _search(memory, named, texts)


def source_of_fact(memory: Memory, life: Life) -> tuple[Commit, Conversation] | None:
    """From the newest wording whose commit names a transcript. None if it is not known who wrote the fact."""
    written = [each for each in reversed(life.events) if each.change in (Change.ADDED, Change.REWORDED)]
    if not written:
        return None
    layout = memory.layout()
    named = (each for each in written if layout.attribute(log.commit(memory.repo, each.commit)).transcript)
    event = next(named, written[0])
    return source_of_commit(memory, event.commit, event.text)


def source_of_file(memory: Memory, snapshot: Snapshot, path: str, text: str = "") -> Conversation | None:
    """Where one fact, or else the whole file, came from; None unless the file itself names its conversation."""
    if not (named := memory.layout(snapshot).origin(snapshot, path)):
        return None
    claims = [fact.text for fact in snapshot.document(path).facts if fact.is_claim]
    return _search(memory, named, [text] if text else claims)


def _origin_of_files(memory: Memory, commit: Commit) -> str | None:
    """The conversation that the commit's new files name, if they agree."""
    snapshot, layout = memory.snapshot(commit.id), memory.layout()
    new = (path for path, (old, _) in memory.repo.differences(commit.parent, commit.id).items() if old is None)
    origins = {layout.origin(snapshot, path) for path in new} - {None}
    return origins.pop() if len(origins) == 1 else None


def _search(memory: Memory, named: str, texts: Sequence[str]) -> Conversation:
    if (turns := memory.layout().transcript(named)) is None:
        raise MemtuiError(f"the transcript is gone, or is on another machine: {named}")
    wanted = [stems(text) for text in texts[:200]]
    best, source = 0.0, Conversation(turns)
    for number, turn in enumerate(turns):
        cancel.check()
        for row, present in enumerate(map(stems, passages(turn))):
            for words in wanted:
                share = len(words & present) / len(words)
                if share >= _AT_LEAST and (score := share * _WEIGHTS.get(turn.speaker, 1)) > best:
                    best, source = score, Conversation(turns, number, row, words)
    return source
