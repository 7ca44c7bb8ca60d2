"""What a change did, in its facts' own words: for a row whose commit subject says nothing."""

from collections.abc import Collection
from dataclasses import replace
from heapq import nsmallest
from typing import NamedTuple

from memtui import wording
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, FactChange, FileChange, compare
from memtui.masking import masked
from memtui.memory.document import is_prose
from memtui.memory.facts import SIGNS, Change, Kind
from memtui.memory.layout import Tier
from memtui.memory.memory import Memory

_MOST_FACTS, _LONGEST, _READ = 3, 90, 2000
_WORDS_BEFORE = 3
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

    @property
    def text(self) -> str:
        rest = "and more" if self.is_partial else f"and {self.more:,} more" * bool(self.more)
        return "  ".join(filter(None, [*map(_quoted, self.facts), rest])) if self.facts else self.files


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
    shown = nsmallest(_MOST_FACTS, (each for each in changed if not {each.path, each.old_path} & {*hidden}), key=rank)
    others = len(comparison.files) + comparison.omitted - 1
    named = f"{files[0].path} ({files[0].action})" + f" and {wording.count(others, 'more file')}" * bool(others)
    return Synopsis(tuple(shown), len(changed) - len(shown), bool(comparison.omitted), named)


def _quoted(change: FactChange) -> str:
    """A list's lead-in comes too, since "Never do these:" turns its items round."""
    words, place = _words(change.fact.text), change.fact.place
    if change.old and change.new and change.change is Change.REWORDED and len(" ".join(words)) > _LONGEST // 2:
        pairs = list(zip(_words(change.old.text), words, strict=False))
        skipped = next((index for index, (old, new) in enumerate(pairs) if old != new), len(pairs)) - _WORDS_BEFORE
        words = ["…", *words[skipped:]] if skipped > _WORDS_BEFORE else words
    lead_in = " ".join(_words(place[-1])) if place else ""
    lead_in = f"{wording.clipped(lead_in, _LONGEST // 2)} " * lead_in.endswith((":", "："))
    return f"{SIGNS[change.change]} {lead_in}{wording.clipped(' '.join(words), _LONGEST)}"


def _words(text: str) -> list[str]:
    return masked(text[:_READ]).replace("**", "").split()
