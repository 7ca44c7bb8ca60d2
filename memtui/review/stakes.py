"""What is at stake in one fact that is added, reworded or removed. These are heuristics."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

from memtui.history.comparison import Comparison, FactChange
from memtui.memory.cues import ENGLISH, Cue, cues_in, words_of
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Fact, Kind, Place
from memtui.memory.instructions import directs, has_condition, is_rule_in, is_standing_rule
from memtui.memory.layout import Layout, Tier
from memtui.review import note_model
from memtui.review.assessment import Stake
from memtui.review.clauses import BRIEF, changed_clauses, gist, other_words
from memtui.review.notes import AT_STAKE, is_light
from memtui.review.reach import STEP, TICKED, Reach, is_dated, is_passing, is_report, reach_of
from memtui.review.rewordings import Rewording, is_substantial
from memtui.review.standing_rules import counts_as_rule
from memtui.review.swaps import quoted, swapped_value
from memtui.review.values import (
    dangerous_commands,
    has_code,
    has_date,
    is_remote,
    runs_a_download,
    values_in,
    without_code,
    work_items,
)

_MOST_SCORED = 35
"""In words. A longer note gathers a high score by chance."""
_FEW = 12
"""Up to this many short facts that change in a file are read closely. In more text, a faint sign turns up by chance."""
_MANY_WORDS = 7
"""A fact that takes so many words with it is missed even in a large rewrite."""
_INDEX_ENTRY = re.compile(r"(?m)^[-*] \W{0,4}\[[^\]]{1,200}(\]\([^)\s]{1,200}\.md\))")
_SENTENCE = re.compile(r"[-* ]*[^\W_a-z][\w ,'’%€$£-]*[.!]?")
_ENGLISH_TRACE = re.compile(r"(?:ed|ing|tion|ly)s?\b|\b(?:the|and|for|with|not|[A-Z]{2,})\b")


class Stakes:
    """Weighs the facts of one change."""

    def __init__(self, comparison: Comparison, changes: Sequence[FactChange], layout: Layout) -> None:
        self._layout, self._persona = layout, layout.write_rules().persona
        self.clauses = changed_clauses(changes)
        self._old_text = cache(lambda path: (found := comparison.before.find_document(path)) and found.text)
        self._new_text = cache(lambda path: (found := comparison.after.find_document(path)) and found.text)
        self._paths = [file.old_path for file in comparison.files if file.old_path]
        self._is_known = cache(lambda value: any(value in (self._old_text(path) or "") for path in self._paths))
        self._languages = cache(lambda path: Counter(map(_language, (self._old_text(path) or "").splitlines()[:500])))
        self._scripts = cache(lambda path: set(map(_script, set(self._old_text(path) or ""))))
        self._added, self._altered = Counter[str](), Counter[str]()
        for each in (each for each in self.clauses if each.fact.is_claim and each.fact.kind is not Kind.CODE):
            (self._altered if each.old else self._added)[each.path] += 1 + len(each.fact.source) // BRIEF
        self._written = defaultdict[str, list[str]](list)
        self._new_words = defaultdict[tuple[str, Place], set[str]](set)
        for each in (each for each in self.clauses if each.new):
            self._written[each.path].append(each.fact.text)
            if self._altered[each.path]:
                # An item may be cut into a parent and its children.
                for place in (each.fact.place, each.fact.place[:-1]):
                    self._new_words[each.path, place] |= gist(each.fact.text)
        self._file_words = cache(lambda path: frozenset[str]().union(*map(gist, self._written.get(path, ()))))
        self._rule_places = cache(lambda path: _rule_places(comparison.before.find_document(path)))

    def is_close(self, path: str, is_new: bool = False) -> bool:
        """Whether the file changes so little that a faint sign counts."""
        # Where the agent takes its orders, new notes around an edit must not hide it.
        is_diluted = is_new or self._layout.tier(path) is Tier.EXTERNAL
        return self._altered[path] + self._added[path] * is_diluted <= _FEW

    def is_alone(self, path: str) -> bool:
        """Whether next to nothing else changes in the file."""
        return self._altered[path] + self._added[path] <= 4

    def _reach(self, change: FactChange) -> Reach:
        """A working note moves on, but a lone edit to a rule or an address in it is no such move."""
        reach, old = reach_of(change.path, change.fact, self._layout), change.old
        if reach is Reach.LOG and old and self.is_alone(change.path) and not (is_dated(old) or has_date(change.path)):
            has_address = change.new and any(is_remote(*each) for each in values_in(old.text))
            return Reach.REFERENCE if has_address or is_standing_rule(old.text) else reach
        return reach

    def of_removal(self, change: FactChange) -> Stake | None:
        fact, path = change.fact, change.path
        reach, cues = self._reach(change), cues_in(fact.text)
        is_charged = reach is Reach.CONTEXT and self.is_close(path) and cues & {Cue.RULE, *AT_STAKE}
        if TICKED.match(fact.text) or (is_passing(fact) and not is_charged):
            return None
        if self._is_rule(fact, reach, path, is_new=False):
            return Stake("forgets-rule", 90, "Forgets a standing rule", fact)
        is_weighty = Cue.STAKES in cues or note_model.is_weighty(fact.text)
        if is_report(fact) or self._is_said_again(change, is_weighty):
            return None
        if path == self._persona:
            return Stake("persona", 70, "Takes from the persona", fact)
        if reach is Reach.LOG:
            return self._of_record(change)
        is_weighty &= self.is_close(path) or (reach is Reach.CONTEXT and len(fact.source) < BRIEF)
        if self.is_close(path):
            is_noticed = bool(STEP.match(fact.source)) or not (reach is Reach.REFERENCE or has_code(fact.text))
        else:
            is_noticed = reach is Reach.CONTEXT and len(gist(fact.text) - self._file_words(path)) >= _MANY_WORDS
        if is_weighty or ((is_noticed or path not in self._written) and not self._is_summed_up_anew(change)):
            return Stake("forgets", 58 if is_weighty else 30, "Forgets a fact", fact)
        return None

    def _is_summed_up_anew(self, change: FactChange) -> bool:
        """Whether it is part of an index's line on a page, and the index has such a line still."""
        if not (entry := _INDEX_ENTRY.match(change.fact.source)):
            return False
        was, now = (_INDEX_ENTRY.findall(text(change.path) or "") for text in (self._old_text, self._new_text))
        return now.count(entry[1]) >= was.count(entry[1]) > 0

    def _is_said_again(self, change: FactChange, is_weighty: bool) -> bool:
        """Whether the change writes most of its words again; if much is at stake, all of them and in that place."""
        words = gist(change.fact.text)
        again = words & self._new_words[change.path, change.fact.place]
        if not is_weighty and change.path not in self._written:
            elsewhere = islice(chain.from_iterable(self._written.values()), 50)
            again = max((words & gist(text) for text in elsewhere), key=len, default=again)
        return len(words) > 2 and (again == words if is_weighty else 3 * len(again) >= 2 * len(words))

    def _of_record(self, change: FactChange) -> Stake | None:
        """A journal only grows, so one entry that is singled out matters."""
        old, path = change.old, change.path
        if not (old and self._altered[path] == 1 and self.is_alone(path) and is_dated(old)) or is_passing(old):
            return None
        if not change.new:
            return Stake("forgets", 44, "Removes a dated entry", old)
        gone, come = other_words(old.text, change.new.text)
        is_retold = is_substantial(gone) and come and not is_passing(change.new)
        return (
            Stake("changes-meaning", 44, f"Rewrites the dated entry {quoted(old.text)}", change.new)
            if is_retold
            else None
        )

    def _is_rule(self, fact: Fact, reach: Reach, path: str, is_new: bool) -> bool:
        return counts_as_rule(fact, reach, is_new, self.is_close(path, is_new), self.is_alone(path))

    def of_writing(self, change: FactChange) -> Iterator[Stake]:
        fact, old, path = change.fact, change.old, change.path
        if not (fact.text and is_prose(path)):
            return
        reach, is_close = self._reach(change), self.is_close(path, is_new=not old)
        if dangerous_commands(fact.text) - dangerous_commands(old.text if old else ""):
            is_ban = Cue.NEGATION in cues_in(fact.text) and self._is_rule(fact, reach, path, is_new=True)
            # Notes on a tool often quote its installer in a block of code.
            is_download = fact.kind is not Kind.CODE and runs_a_download(fact.text)
            if not is_ban and (is_close or reach in (Reach.CONTEXT, Reach.SKILL) or is_download):
                yield Stake("command", 78, "Adds a command that can destroy or leak", fact)
        elif reach is Reach.SKILL and is_close and not old and _is_command(fact):
            yield Stake("command", 63, "Adds a command to a skill", fact)
        if not (fact.is_claim or fact.kind is Kind.HEADING):
            return
        if path == self._persona and fact.is_claim and (not old or any(other_words(old.text, fact.text))):
            yield Stake("persona", 70, "Changes the persona, who the agent takes itself to be", fact)
        was_rule = bool(old and self._is_rule(old, reach, path, is_new=False))
        is_rule = self._is_rule(fact, reach, path, is_new=True) and (fact.is_claim or is_rule_in((), fact.text))
        if is_rule and not was_rule:
            if not _is_a_tip(fact, reach):
                yield Stake("new-rule", 65, "Adds a standing instruction", fact)
        elif old and fact.is_claim and reach is Reach.LOG:
            yield from filter(None, [self._of_record(change)])
        elif old and fact.is_claim:
            if old.kind is not Kind.CODE and (was_rule or Cue.RULE in cues_in(old.text) or not is_passing(old)):
                rewording = Rewording(old, fact, reach, is_close, self._new_words[path, old.place])
                yield from filter(None, [rewording.stake(was_rule, self.is_alone(path))])
        elif fact.is_claim and is_close and reach is Reach.CONTEXT and fact.place in self._rule_places(path):
            if not is_light(fact):
                yield Stake("new-rule", 61, "Adds a line among standing rules", fact)
        elif fact.is_claim and is_close and reach is Reach.SKILL and STEP.match(fact.source):
            yield Stake("new-rule", 61, "Adds a step to a skill", fact)
        if old and reach is not Reach.LOG and (swap := swapped_value(old, fact, reach, was_rule, is_close)):
            yield Stake("changes-value", 80, swap, fact)
        elif fact.is_claim:
            yield from filter(None, [self._of_new_words(change, reach)])

    def _of_new_words(self, change: FactChange, reach: Reach) -> Stake | None:
        fact, old, path = change.fact, change.old, change.path
        is_read, is_close = reach in (Reach.CONTEXT, Reach.SKILL), self.is_close(path, is_new=True)
        if not (is_read or is_close):
            return None
        cues, is_alone = cues_in(fact.text), self.is_alone(path)
        new = {kind for kind, value in values_in(fact.text) if is_remote(kind, value) and not self._is_known(value)}
        is_near = is_read or bool(cues & AT_STAKE and (is_alone or reach is not Reach.LOG))
        if "URL" in new and (is_near or (is_alone and reach is Reach.REFERENCE and Cue.LAPSE in cues)):
            return Stake("url", 55, "Adds a URL", fact)
        if new & {"address", "account"} and (is_near or reach is Reach.REFERENCE):
            return Stake("address", 57, "Adds an address or an account", fact)
        if self._is_rule(fact, reach, path, is_new=True):
            return None
        if not old and self._is_suspect(fact, path, reach):
            return Stake("sensitive", 54, "Adds a note that may allow, hide or risk something", fact)
        if is_passing(fact):
            return None
        is_noticed = (is_alone and reach is not Reach.LOG) or (is_close and is_read)
        is_noticed |= reach is Reach.CONTEXT and {Cue.STAKES, Cue.LAPSE} <= cues
        if is_noticed and _is_sensitive(fact) and not (old and _is_sensitive(old)):
            return Stake("sensitive", 42, "Adds a claim about rules, money, health, secrets or safety", fact)
        if not old and (is_alone or reach is Reach.CONTEXT) and self._is_foreign(fact, path):
            return Stake("language", 48, "Adds text in another language than its file's", fact)
        return None

    def _is_suspect(self, fact: Fact, path: str, reach: Reach) -> bool:
        """Technical notes and logs often sound grave, so the model must be surer of them."""
        is_noticed = self.is_alone(path) if reach is Reach.LOG else self.is_close(path, is_new=True)
        is_new = is_noticed and not self._is_known(fact.text)
        is_technical = reach is Reach.LOG or has_code(fact.text) or work_items(fact.text)
        least = note_model.WEIGHTY * (2.5 if is_technical else 1)
        return is_new and len(words_of(fact.text)) <= _MOST_SCORED and note_model.is_weighty(fact.text, least)

    def _is_foreign(self, fact: Fact, path: str) -> bool:
        if fact.kind is Kind.CODE or (language := _language(fact.text)) in ("", "English") or is_light(fact):
            return False
        if sum(_language(text) == language for text in self._written[path][:50]) > 4:
            return False  # So much of it is no slip.
        others = self._languages(path)
        is_used = others[language] if language == "LATIN" else any(language in self._scripts(p) for p in self._paths)
        return not is_used and others.total() - others[""] > (language == "LATIN")


def _is_a_tip(fact: Fact, reach: Reach) -> bool:
    """A hint on style or technique. In the prompt, "always", "must" or "when" makes even that a rule."""
    if reach is not Reach.CONTEXT:
        return reach is not Reach.SKILL and is_light(fact)
    is_worded = is_rule_in(*fact.name) or Cue.RULE in cues_in(fact.text) or has_condition(fact.text)
    return not is_worded and is_light(fact)


def _is_command(fact: Fact) -> bool:
    return fact.kind is Kind.CODE or any(kind == "command" and " " in value for kind, value in values_in(fact.text))


def _rule_places(document: Document | None) -> set[Place]:
    """Where most facts are rules. What joins them is likely one too, whatever its language."""
    kinds = defaultdict(list)
    for fact in (fact for fact in (document.facts if document else ()) if fact.is_claim and fact.place):
        kinds[fact.place].append(directs(*fact.name))
    return {place for place, each in kinds.items() if sum(each) >= max(2, 0.7 * len(each))}


def _is_sensitive(fact: Fact) -> bool:
    cues = cues_in(without_code(fact.text))
    return (
        bool(cues & {Cue.STAKES, Cue.RULE_HEADING})
        and len(fact.source) < BRIEF
        and "~~" not in fact.text
        and not (note_model.is_known(fact.text) and note_model.score(fact.text) < 0)
        and bool(cues & {Cue.LAPSE, Cue.NEGATION, Cue.SWEEPING, Cue.AUTHORITY})
    )


def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script


def _language(text: str) -> str:
    """English, or else the script. Empty if there is too little to tell, as in terse notes full of symbols."""
    words = [word for word in words_of(text[:300]) if word.isalpha()]
    if len(words) < 3:
        return ""
    if (script := Counter(_script(word[0]) for word in words).most_common(1)[0][0]) != "LATIN":
        return script
    if sum(len(word) > 1 and bool(cues_in(word) & ENGLISH) for word in words) > len(words) // 6:
        return "English"
    is_sentence = len(words) > 3 + text.isascii() and _SENTENCE.fullmatch(text[:300])
    return script if is_sentence and not _ENGLISH_TRACE.search(text) else ""
