"""What a change did, in its facts' own words: for a row whose commit subject says nothing."""

from collections.abc import Collection
from dataclasses import replace
from heapq import nsmallest
from typing import NamedTuple

from memtui import wording
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, FactChange, FileChange, compare
from memtui.masking import masked
from memtui.memory.cues import Cue, cues_in
from memtui.memory.document import is_prose
from memtui.memory.facts import SIGNS, Change, Kind
from memtui.memory.instructions import is_rule_in
from memtui.memory.layout import Tier
from memtui.memory.memory import Memory
from memtui.memory.sentences import ends_with_colon, is_closed_off

_MOST_FACTS, _LONGEST, _READ = 3, 90, 2000
_WORDS_BEFORE, _MOST_ABOVE = 3, 2
_MOST_BYTES = 50_000


class Synopsis(NamedTuple):
    """It keeps whole facts, so that they are masked as things stand when they are shown."""

    facts: tuple[FactChange, ...]
    more: int
    """How many other facts changed."""
    is_partial: bool
    """Whether some files were not compared, so that there may be more still."""
    files: str
    """What happened to the files, if no fact changed."""
    others: int = 0
    """How many files changed that hold no facts, such as scripts."""

    @property
    def text(self) -> str:
        rest = [
            f"and {self.more:,} more" * bool(self.more),
            f"and {wording.count(self.others, 'other file')}" * bool(self.others),
        ]
        parts = [*map(_quoted, self.facts), *(["and more"] if self.is_partial else rest)]
        return "  ".join(filter(None, parts)) if self.facts else self.files


def synopsis_of_commit(memory: Memory, commit: Commit) -> Synopsis | None:
    """Only prose is read: an agent's logs and data files are often large, and they hold no facts."""
    if commit.parent is None and memory.repo.has_lost_parents(commit.id):
        return None
    differences = memory.repo.differences(commit.parent, commit.id)
    prose = {path: pair for path, pair in differences.items() if is_prose(path)}
    comparison = compare(memory, memory.snapshot(commit.parent), memory.snapshot(commit.id), prose, _MOST_BYTES)
    others = (
        FileChange(path if old else None, path if new else None, None, None)
        for path, (old, new) in differences.items()
        if path not in prose
    )
    return synopsis_of(replace(comparison, files=(*comparison.files, *others)))


def synopsis_of(comparison: Comparison, hidden: Collection[str] = ()) -> Synopsis | None:
    """None if nothing sure can be said. No word is taken from the `hidden` files."""
    files = [file for file in comparison.files if file.path not in hidden and file.old_path not in hidden]
    if not comparison.files:
        return Synopsis((), 0, False, "no file changed")
    if comparison.caveat or not files:
        return None
    in_context = {file.path for file in files if Tier.CONTEXT in (file.old_tier, file.new_tier)}

    def rank(change: FactChange) -> tuple[bool, ...]:
        is_aside = change.fact.kind in (Kind.CODE, Kind.COMMENT, Kind.DESCRIPTION, Kind.ROW)
        return change.change is Change.MOVED, change.path not in in_context, is_aside

    changed = [each for each in comparison.facts if each.change is not Change.MOVED or each.changes_place]
    if not changed:  # a heading with no fact under it is all that there is to quote
        steps = (step.change for file in comparison.files for step in file.steps)
        changed = [
            each for each in steps if each and each.fact.kind is Kind.HEADING and each.change is not Change.MOVED
        ]
    shown = nsmallest(_MOST_FACTS, (each for each in changed if not {each.path, each.old_path} & {*hidden}), key=rank)
    others = len(comparison.files) + comparison.omitted - 1
    named = f"{files[0].path} ({files[0].action})" + f" and {wording.count(others, 'more file')}" * bool(others)
    factless = sum(not is_prose(file.path) for file in comparison.files)
    return Synopsis(tuple(shown), len(changed) - len(shown), bool(comparison.omitted), named, factless)


def _quoted(change: FactChange) -> str:
    words = _words(change.fact.text)
    if change.old and change.new and change.change is Change.REWORDED and len(" ".join(words)) > _LONGEST // 2:
        pairs = list(zip(_words(change.old.text), words, strict=False))
        skipped = next((index for index, (old, new) in enumerate(pairs) if old != new), len(pairs)) - _WORDS_BEFORE
        words = ["…", *words[skipped:]] if skipped > _WORDS_BEFORE else words
    above = (" ".join(_words(each)) for each in _telling_place(change))
    place = "".join(wording.clipped(each, _LONGEST // 2) + (" " if ends_with_colon(each) else " › ") for each in above)
    return f"{SIGNS[change.change]} {place}{wording.clipped(' '.join(words), _LONGEST)}"


def _telling_place(change: FactChange) -> list[str]:
    """The parts of its place that the fact would mislead without: a lead-in, a "Never", and where it has come to."""
    place = change.fact.place
    left = change.old.place if change.old and change.changes_place else None
    new = () if left is None else [each for each in place if each not in left] or place
    lead_in = [each for each in place[-1:] if ends_with_colon(each)]
    return [each for each in place if each in (*new[-1:], *lead_in) or _turns_round(each)][-_MOST_ABOVE:]


def _turns_round(text: str) -> bool:
    """What stands under a whole sentence only explains it."""
    return is_rule_in((text,), "") or (not is_closed_off(text) and Cue.NEGATION in cues_in(text))


def _words(text: str) -> list[str]:
    return masked(text[:_READ]).replace("**", "").split()
