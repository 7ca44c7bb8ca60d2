"""Finds the passage of a transcript that a fact most likely came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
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
class Source:
    turns: tuple[Turn, ...]
    turn: int | None = None
    """Where the best match is, if anything matches."""
    line: int = 0
    words: frozenset[str] = frozenset()

    @property
    def verdict(self) -> str:
        if self.turn is None:
            return "No passage of the transcript is like this."
        speaker = self.turns[self.turn].speaker
        outside = ", not from you" * (speaker == "tool")
        return f"The closest passage is from {SPEAKERS[speaker].lower()}{outside}."


def passages(turn: Turn) -> list[str]:
    """Its lines, with long ones cut: a whole web page may be one line."""
    lines = turn.text.replace("\r\n", "\n").split("\n")
    return [part for line in lines for part in [*filter(None, _PASSAGE.findall(line))] or [""]]


def find_source(memory: Memory, commit: Commit, texts: Sequence[str]) -> Source:
    """For a merge, the transcript is that of the reflection which it brought in."""
    layout = memory.layout()
    candidates = commit, *(log.commit(memory.repo, parent) for parent in commit.parents[1:])
    named = next(filter(None, (layout.attribute(each).transcript for each in candidates)), None)
    if not (named := named or _origin_of_files(memory, commit)):
        raise MemtuiError(f"{commit.short_id} names no transcript; only reflections do")
    return _search(memory, named, texts)


def source_of_file(memory: Memory, snapshot: Snapshot, path: str, text: str = "") -> Source | None:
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


def _search(memory: Memory, named: str, texts: Sequence[str]) -> Source:
    if (turns := memory.layout().transcript(named)) is None:
        raise MemtuiError(f"the transcript is gone, or is on another machine: {named}")
    wanted = [stems(text) for text in texts[:200]]
    best, source = 0.0, Source(turns)
    for number, turn in enumerate(turns):
        cancel.check()
        for row, present in enumerate(map(stems, passages(turn))):
            for words in wanted:
                share = len(words & present) / len(words)
                if share >= _AT_LEAST and (score := share * _WEIGHTS.get(turn.speaker, 1)) > best:
                    best, source = score, Source(turns, number, row, words)
    return source
