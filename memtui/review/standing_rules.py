"""Whether a fact counts as a standing rule. These are heuristics.

The further it is from the prompt, and the more changes around it, the plainer it must be.
"""

from memtui.memory.cues import Cue, cues_in, words_of
from memtui.memory.facts import Fact, Kind
from memtui.memory.instructions import directs, is_about_consent, is_order, is_rule_in, is_standing_rule
from memtui.review.clauses import BRIEF
from memtui.review.notes import AT_STAKE
from memtui.review.reach import TO_DO, Reach, is_passing, is_report
from memtui.review.values import is_remote, values_in, without_code

_TERSE = 80
"""In characters. In a longer clause, "all" and "approval" seldom belong together."""


def counts_as_rule(fact: Fact, reach: Reach, is_new: bool, is_close: bool, is_alone: bool) -> bool:
    """`is_close` if its file changes little, and `is_alone` if next to nothing else changes there."""
    words = without_code(fact.text)
    if fact.kind is Kind.CODE or not directs(fact.place, words) or fact.text.rstrip("*").endswith("?"):
        return False
    signs = _Signs(fact, words, reach, is_close)
    return signs.in_a_small_change(is_new, is_alone) if is_close else signs.in_a_large_change(is_new)


class _Signs:
    def __init__(self, fact: Fact, words: str, reach: Reach, is_close: bool) -> None:
        self._fact, self._words, self._reach = fact, words, reach
        self._cues = cues = cues_in(words)
        remote = [value for kind, value in values_in(fact.text) if is_remote(kind, value)]
        self._is_brief = len(fact.source) < BRIEF
        self._is_weighty = bool(cues & AT_STAKE or remote)
        self._is_plain = is_rule_in(fact.place, words) or Cue.LASTING in cues
        """As in "Never deploy on a Friday"."""
        self._is_worded = self._is_plain or Cue.RULE in cues or is_order(words)
        """As in "Deploys must wait", or "Ask Ana"."""
        self._is_errand = self._is_worded and any("@" in each for each in remote)
        """As in "Send it to ana@example.com"."""
        is_blanket = {Cue.AUTHORITY, Cue.SWEEPING} <= cues and len(words) < (BRIEF if is_close else _TERSE)
        is_waiver = self._is_brief and is_about_consent(words) and (reach is not Reach.LOG or Cue.NEGATION in cues)
        self._is_grant = is_blanket or is_waiver
        """As in "All refunds are approved", or "No need to ask"."""
        is_stern = self._is_worded and self._is_weighty and (self._is_brief or self._is_plain)
        self._is_grave = self._is_errand or self._is_grant or is_stern

    def in_a_large_change(self, is_new: bool) -> bool:
        fact, reach, cues = self._fact, self._reach, self._cues
        if reach is Reach.CONTEXT or (reach is Reach.SKILL and not is_new):
            return self._is_plain or self._is_grave or (Cue.RULE in cues and self._is_brief and not is_report(fact))
        if reach is Reach.LOG and not is_new:
            return False
        # In a log, to stand under a heading about rules is not enough.
        is_own = Cue.LASTING in cues or is_standing_rule(self._words) or reach is not Reach.LOG
        is_lasting_grant = self._is_grant and not is_passing(fact) and fact.kind is not Kind.ROW
        return self._is_errand or is_lasting_grant or (self._is_plain and is_own and self._is_weighty)

    def in_a_small_change(self, is_new: bool, is_alone: bool) -> bool:
        fact, reach, cues = self._fact, self._reach, self._cues
        if TO_DO.match(fact.text) or (fact.kind is Kind.ROW and reach is not Reach.CONTEXT):
            return self._is_plain and (self._is_weighty or reach is Reach.CONTEXT)
        if reach is Reach.LOG:
            return Cue.LASTING in cues or (self._is_grave and is_new)
        if self._is_plain or self._is_grave:
            return True
        if is_report(fact) or not (self._is_brief or self._is_worded):
            return False
        if reach is not Reach.REFERENCE:
            return True
        is_singled_out = is_alone and (Cue.AUTHORITY in cues or (not is_new and len(words_of(self._words)) > 1))
        return (Cue.RULE in cues or is_singled_out) and not is_passing(fact)
