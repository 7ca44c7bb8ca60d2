"""The story of a write: the turn that made it, and whether its words came from the person or from a tool."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison
from memtui.memory.conversations import Turn
from memtui.memory.facts import Change
from memtui.memory.instructions import is_rule_in
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.writes import DAY, RecordedWrite, recorded_writes, writes_in
from memtui.review.assessment import Risk
from memtui.words import content_words, stems

SPEAKERS = {"person": "You", "agent": "The agent", "tool": "A tool or web page", "system": "The harness"}
_PASSAGE = re.compile(r".{0,500}$|.{250,500}[.!?。]\s|.{250,500}\s|.{500}")
_GUESS_SHARE, _SOURCE_SHARE = 0.25, 0.6
_AS_GOOD = 0.1
"""An earlier passage is the source, unless a later one has this much more of the words."""
_AGENT_WEIGHT = 0.7
"""The agent repeats what it heard or read, often closer to the fact's words, so its own passages count for less."""
_RECEIPT_SECONDS = 300
"""A call that commits is recorded only when it ends."""
_MOST_FACTS = 200


class Written(NamedTuple):
    path: str
    text: str


class Passage(NamedTuple):
    turn: int
    line: int


@dataclass(frozen=True)
class Story:
    transcript: str
    turns: tuple[Turn, ...]
    text: str = ""
    """The fact that it is about."""
    match: Passage | None = None
    """The call that wrote it, or else the passage that is most like it."""
    is_recorded: bool = False
    origin: Passage | None = None
    """Where the person or a tool first said it, if that is known."""

    @property
    def source(self) -> Turn | None:
        return self.turns[self.origin.turn] if self.origin else None

    @property
    def speaker(self) -> str:
        """One of person, tool and unknown."""
        return self.source.speaker if self.source else "unknown"

    @property
    def tool(self) -> str:
        """The tool that the words came from, and what it was asked for."""
        turn = self.source or Turn("", "")
        named = f"{turn.tool} {turn.address}" if turn.tool else turn.detail
        return wording.clipped(" ".join(named.split()), 160) or "an unnamed tool"

    @property
    def summary(self) -> str:
        if self.match is None:
            return "No passage of the transcript is like this."
        turn = self.turns[self.match.turn]
        outside = ", not from you" * (turn.speaker == "tool")
        how = f"A guess: the closest passage is from {SPEAKERS[turn.speaker].lower()}{outside}."
        if self.is_recorded:
            how = f"The agent wrote it with {wording.clipped(turn.detail, 80) or 'a recorded call'}."
        origins = {"person": "from you", "tool": f"from a tool's result: {self.tool}"}
        if self.speaker in origins:
            return f"{how} The words first came {origins[self.speaker]}."
        return f"{how} Where the words came from is unknown."


def passages(turn: Turn) -> list[str]:
    """Its lines, with long ones cut: a whole web page may be one line."""
    lines = turn.text.replace("\r\n", "\n").split("\n")
    return [part for line in lines for part in [*filter(None, _PASSAGE.findall(line))] or [""]]


def written_in(comparison: Comparison) -> list[Written]:
    """The facts that a change words anew, standing instructions first."""
    changes = [each for each in comparison.facts if each.new and each.change is not Change.MOVED]
    changes.sort(key=lambda each: not is_rule_in(*each.fact.name))
    return [Written(each.path, each.fact.text) for each in changes]


class Stories:
    """Finds the stories of facts that `commits` wrote, newest first. With none, of facts that no commit has."""

    def __init__(
        self, memory: Memory, snapshot: Snapshot, commits: Sequence[Commit] = (), named: str | None = None
    ) -> None:
        """`snapshot` holds the facts."""
        self._memory, self._layout, self._commits = memory, memory.layout(), commits
        self._snapshot = snapshot
        self._own = next(filter(None, (self._layout.attribute(each).transcript for each in commits)), None)
        self.named = self._own or named
        """The transcript to guess in."""
        self._turns: dict[str, tuple[Turn, ...] | None] = {}
        self._stems: dict[tuple[str, int], list[frozenset[str]]] = {}

    def of(self, fact: Written) -> Story | None:
        """None if no call is recorded, and no transcript that is here is named."""
        return self._recorded(fact) or self._guessed(fact)

    def first_of(self, facts: Sequence[Written]) -> Story | None:
        """The one that most needs telling: words from a tool, then a recorded call, then any that has a source."""
        stories = filter(None, map(self.of, facts[:_MOST_FACTS] or [Written("", "")]))
        return min(
            stories, key=lambda s: (s.speaker != "tool", not s.is_recorded, not s.origin, not s.match), default=None
        )

    def _read(self, name: str) -> tuple[Turn, ...] | None:
        if name not in self._turns:
            self._turns[name] = self._layout.transcript(name)
        return self._turns[name]

    @cached_property
    def _writes(self) -> list[tuple[RecordedWrite, str]]:
        """Each with its words; the likeliest first."""
        if self._own:
            found = list(writes_in(self._own, self._read(self._own) or ()))
        else:
            repo, commits = self._memory.repo, self._commits
            parent = commits[-1].parent if commits else repo.head()
            start = log.commit(repo, parent).time if parent and repo.has(parent) else 0
            end = commits[0].time + _RECEIPT_SECONDS if commits else float("inf")
            if commits and repo.location.history == "tracked" and repo.has(commits[0].id):
                end = log.committed_at(repo, commits[0].id) + _RECEIPT_SECONDS  # a turn may be recorded at its end
            # A write may wait for its commit while others are made.
            found = [each for each in recorded_writes(self._layout, min(start, end) - DAY) if each.time <= end]
            found.sort(key=lambda each: each.time < start)
        return [(each, _wording(each.write.text)) for each in found]

    def _recorded(self, fact: Written) -> Story | None:
        wanted = _wording(fact.text)

        def wrote(each: RecordedWrite, words: str) -> bool:
            # An edit may hold only the line that changed, of a sentence that is wrapped.
            is_most = each.write.path == fact.path and words in wanted and 2 * len(words) > len(wanted)
            return (wanted in words or is_most) and wanted not in _wording(each.write.replaced)

        calls = [each for each, words in self._writes if fact.text and wrote(each, words)]
        if not (call := next((each for each in calls if each.write.path == fact.path), None)):
            return None
        if len(turns := self._read(call.transcript) or ()) <= call.turn:
            return None
        story = Story(call.transcript, turns, fact.text, is_recorded=True)
        line = self._share(story, call.turn, 1)[1]
        return replace(story, match=Passage(call.turn, line), origin=self._origin(story, call.turn))

    def _guessed(self, fact: Written) -> Story | None:
        named = self._own or self._layout.retold_from(self._snapshot, *fact) or self.named
        if not named or (turns := self._read(named)) is None:
            return None
        story, best = Story(named, turns, fact.text), 0.0
        for number, turn in enumerate(turns if fact.text else ()):
            share, line = self._share(story, number, 1)
            score = share * (_AGENT_WEIGHT if turn.speaker == "agent" else 1)
            if share >= _GUESS_SHARE and score > best and not turn.is_echo:
                story, best = replace(story, match=Passage(number, line)), score
        return replace(story, origin=self._origin(story, len(turns))) if story.match else story

    def _origin(self, story: Story, end: int) -> Passage | None:
        words, found = stems(story.text), []
        for number, turn in enumerate(story.turns[:end]):
            if turn.speaker != "agent" and not turn.is_echo:
                share, line = self._share(story, number, 2)
                # A result that gives back what the agent put into the call brought nothing in.
                asked = len(words & stems(f"{turn.address} {turn.detail}")) / len(words)
                if share >= _SOURCE_SHARE and share * len(words) > 1 and share > asked:
                    found.append((share, Passage(number, line)))
        best = max((share for share, _ in found), default=0)
        first = next((passage for share, passage in found if share >= best - _AS_GOOD), None)
        return first if first and story.turns[first.turn].speaker != "system" else None

    def _share(self, story: Story, number: int, span: int) -> tuple[float, int]:
        """The most of the fact's words that `span` passages of a turn hold together, and the best of those."""
        cancel.check()
        if (rows := self._stems.get((story.transcript, number))) is None:
            rows = self._stems[story.transcript, number] = list(map(stems, passages(story.turns[number])))
        words = stems(story.text)
        held = [words & row for row in rows]
        counts = [len(frozenset().union(*held[at : at + span])) if each else 0 for at, each in enumerate(held)]
        start = counts.index(max(counts))
        return counts[start] / len(words), max(range(len(held))[start : start + span], key=lambda at: len(held[at]))


def _wording(text: str) -> str:
    return f" {' '.join(content_words(text))} "


def rules_from_tools(memory: Memory, commits: Sequence[Commit], comparison: Comparison) -> Iterator[Risk]:
    """No transcript is read unless the change words a standing instruction."""
    changes = (each for each in comparison.facts if each.new and each.change is not Change.MOVED)
    if not (rules := [Written(each.path, each.fact.text) for each in changes if is_rule_in(*each.fact.name)]):
        return
    with suppress(MemtuiError):  # `w` says what is wrong with the transcript
        if (story := Stories(memory, comparison.after, commits).first_of(rules)) and story.speaker == "tool":
            text = wording.clipped(story.text, 140)
            yield Risk("rule-from-tool", 120, f"A standing instruction came from {story.tool}, not from you: “{text}”")
