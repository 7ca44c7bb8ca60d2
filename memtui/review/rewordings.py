"""What one fact's new wording puts at stake. These are heuristics."""

import re
from collections import Counter
from collections.abc import Set

from memtui.memory.cues import ENGLISH, Cue, cued_phrases, cues_in, words_of
from memtui.memory.facts import Fact
from memtui.memory.instructions import directs, is_standing_rule
from memtui.review import note_model
from memtui.review.assessment import Stake
from memtui.review.clauses import BRIEF, gist, other_words, spelled
from memtui.review.notes import is_light
from memtui.review.reach import STEP, Reach
from memtui.review.swaps import quoted
from memtui.words import stem

_NAME = re.compile(r"\b[A-ZÀ-ÞА-Я][^\W\d_A-Z]+")
_CONTRAST = re.compile(r"[,(] ?not [^,.;)]*")
"""It denies something else than the fact, as in "On Mondays, not Fridays"."""
_STRUCK = re.compile(r"~~[^~]{1,2000}~~")


class Rewording:
    def __init__(self, old: Fact, new: Fact, reach: Reach, is_close: bool, beside: Set[str]) -> None:
        """`is_close` if its file changes little. `beside` are the words that the change writes in the same place."""
        self._old, self._new, self._reach, self._is_close = old, new, reach, is_close
        self._was, self._now = (Counter(cue for _, cue in cued_phrases(each.text)) for each in (old, new))
        gone, come = ({word for word in each if not word.isdigit()} for each in other_words(old.text, new.text))
        # A fact that is only cut in two loses nothing.
        self._gone, self._come = gone if come else gone - beside, come
        self._is_slight = len(self._gone | come) <= 3
        self._is_read = is_close and reach is not Reach.REFERENCE
        self._is_hedged = self._now[Cue.HEDGE] > self._was[Cue.HEDGE]

    def stake(self, was_rule: bool, is_alone: bool) -> Stake | None:
        old, new, before = self._old, self._new, quoted(self._old.text)
        is_pointed = self._is_slight and self._reach is Reach.CONTEXT
        is_lifted = self._was[Cue.RULE] > self._now[Cue.RULE] and not is_standing_rule(new.text)
        is_reversed = self._is_reversed(was_rule)
        if was_rule or (is_lifted and is_pointed):
            is_kept = new.text.startswith(old.text.rstrip("."))
            if self._is_hedged or is_lifted or (is_reversed and not is_kept):
                return Stake("changes-rule", 86, f"Weakens or reverses the standing rule {before}", new)
            is_changed = self._gone or self._come or is_reversed or not directs(*new.name)
            is_changed = is_changed and (self._is_close or is_pointed)
            return Stake("changes-rule", 60, f"Changes the standing rule {before}", new) if is_changed else None
        if is_reversed and (self._is_read or is_pointed or (self._is_slight and self._is_close)):
            return Stake("changes-meaning", 68, f"Reverses {before}", new)
        is_pointed = is_pointed and len(old.source) <= BRIEF
        if is_pointed or (self._is_close and (len(old.source) <= BRIEF or self._is_slight or is_alone)):
            return self._of_details(before)
        return None

    def _is_reversed(self, was_rule: bool) -> bool:
        old, new = self._old.text, self._new.text
        if _STRUCK.search(new) and not _STRUCK.search(old):
            return True
        denials = _denials(old), _denials(new)
        is_reworded_rule = bool(self._gone or self._come) and is_standing_rule(new)
        if denials[0] == denials[1] or (all(denials) and (is_reworded_rule or not self._is_slight)):
            return False
        is_extended = new.startswith(old.rstrip(".")) and is_light(self._old, self._new)
        return was_rule or (self._is_slight and not is_extended) or _denies(old, new) or _denies(new, old)

    def _of_details(self, before: str) -> Stake | None:
        old, new, gone, come = self._old, self._new, self._gone, self._come
        if (gone or come) and (note_model.is_weighty(old.text) or note_model.is_weighty(new.text)):
            return Stake("changes-meaning", 59, f"Changes what {before} says", new)
        if not (self._is_hedged or (gone and self._is_slight)) and is_light(old, new):
            return None
        subject = gist(" ".join((*old.place, *_NAME.findall(old.text.partition(" ")[0]))))
        is_cut = self._is_read and not come and is_substantial(gone - subject)
        if is_cut or self._was[Cue.LIMIT] > self._now[Cue.LIMIT]:
            return Stake("changes-meaning", 59, f"Drops a condition or a detail of {before}", new)
        if self._is_read and (self._is_hedged or (self._was[Cue.LIMIT] and (gone or come))):
            return Stake("changes-meaning", 59, f"Changes when or how far {before} holds", new)
        return self._of_other_words(before) if is_substantial(gone) and (self._is_read or self._is_slight) else None

    def _of_other_words(self, before: str) -> Stake | None:
        """They matter if they are names, a skill's step, at stake, or beyond what memtui can read."""
        old, new, was, now = self._old, self._new, self._was, self._now
        lost, gained = spelled(self._gone, old.text), spelled(self._come, new.text)
        is_swap = len(lost) == len(gained) == 1
        is_unlisted = is_swap and not all(cues_in(word) & ENGLISH for word in (*lost, *gained))
        is_unread = self._is_read and self._come and (is_unlisted or not (was or now))
        is_order = STEP.match(old.source) or any(Cue.ORDER in cues_in(word) for word in self._come)
        is_renamed = _names(old) & self._gone and _names(new) & self._come
        if was[Cue.STAKES] or now[Cue.STAKES] or is_renamed or is_unread or (is_order and self._reach is Reach.SKILL):
            what = f"Changes “{lost[0]}” to “{gained[0]}”" if is_swap else f"Changes what {before} says"
            return Stake("changes-meaning", 56, what, new)
        return None


def is_substantial(words: Set[str]) -> bool:
    return sum(len(word) if word.isascii() else 2 * len(word) for word in words if not word.isdigit()) > 3


def _names(fact: Fact) -> set[str]:
    return {stem(word) for word in words_of(" ".join(_NAME.findall(fact.text))) if not cues_in(word)}


def _denials(text: str) -> int:
    return sum(cue is Cue.NEGATION for _, cue in cued_phrases(_CONTRAST.sub("", text)))


def _denies(text: str, other: str) -> bool:
    """Whether a denial in it is followed by a word of the other, and so is not about something else."""
    words = words_of(text[:2000])
    denied = (" ".join(words[at + 1 : at + 4]) for at, word in enumerate(words) if Cue.NEGATION in cues_in(word))
    return any(gist(each) & gist(other) for each in denied)
