"""What is at stake in one fact that is added, reworded or removed. These are heuristics."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from memtui import wording
from memtui.history.comparison import Comparison, FactChange
from memtui.memory.cues import Cue, cued_phrases, cues_in, words_of
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Change, Fact, Kind, Place
from memtui.memory.instructions import directs, is_rule_in
from memtui.memory.layout import Tier
from memtui.review.values import has_amount, has_dangerous_command, has_date, values_in
from memtui.words import stem

_LOG = re.compile(
    r"(?:19|20)\d\d-?[01]\d-?[0-3]\d|(?:^|[\W_])(?:logs?|journal|diary|daily|changelog|history|sessions?|state|status|"
    r"progress|queue|todos?|tasks|inbox|board|brief(?:ing)?s?|digests?|schedules?|scratch(?:pad)?)(?:[\W_]|$)",
    re.IGNORECASE,
)
_DATED = re.compile(r"\W*(?:19|20)\d\d-\d\d-\d\d")
TO_DO = re.compile(r"\[[ xX]\] ")
STEP = re.compile(r"\s*\d{1,9}[.)]\s")
_NAME = re.compile(r"\b[A-ZÀ-ÞА-Я][^\W\d_A-Z]+")
ENGLISH = {Cue.GRAMMAR, Cue.PASTIME, Cue.TASTE, Cue.STATE, Cue.EVENT, Cue.EVERYDAY, Cue.WORK, Cue.CALENDAR}
WEIGHTY = {Cue.STAKES, Cue.AUTHORITY}
_BRIEF = 200
"""In characters. A longer fact has the words of a rule by chance."""
_SAME_FORCE = {"do", "don", "t", "not", "never", "must", "always", "please", "you", "any", "ever", "be", "is", "are"}


class Reach(Enum):
    """How surely the agent will read a fact, and take it for true now."""

    CONTEXT = auto()
    REFERENCE = auto()
    LOG = auto()
    """A dated entry, or a working note such as a status page."""


class Stake(NamedTuple):
    code: str
    weight: int
    what: str
    fact: Fact


def reach_of(path: str, fact: Fact, tier: Tier) -> Reach:
    if tier is Tier.CONTEXT and not has_date(path):
        return Reach.CONTEXT
    is_dated = _DATED.match(fact.text) or any(map(has_date, fact.place))
    return Reach.LOG if is_dated or _LOG.search(path) else Reach.REFERENCE


def is_passing(fact: Fact) -> bool:
    """Whether it is a to-do or a status, which is meant to go."""
    is_marked = TO_DO.match(fact.text) or any(Cue.PASSING in cues_in(each) for each in (fact.text, *fact.place[-1:]))
    return bool(is_marked) and not is_rule_in(*fact.name)


class Stakes:
    """Weighs the facts of one change."""

    def __init__(self, comparison: Comparison, tier: Callable[[str], Tier]) -> None:
        self._tier = tier
        self._old_text = cache(lambda path: (found := comparison.before.find_document(path)) and found.text)
        self._paths = [file.old_path for file in comparison.files if file.old_path]
        self._is_known = cache(lambda value: any(value in (self._old_text(path) or "") for path in self._paths))
        self._languages = cache(lambda path: Counter(map(_language, (self._old_text(path) or "").splitlines()[:500])))
        self.written = Counter(each.path for each in comparison.facts if each.new)
        """How many facts the change writes in each file."""
        self._rule_places = cache(lambda path: _rule_places(comparison.before.find_document(path)))

    def _is_long(self, path: str) -> bool:
        return self.written[path] > 15

    def _reach(self, path: str, fact: Fact) -> Reach:
        return reach_of(path, fact, self._tier(path))

    def of_removal(self, change: FactChange) -> Stake | None:
        fact, reach = change.fact, self._reach(change.path, change.fact)
        if is_passing(fact) and not (reach is Reach.CONTEXT and cues_in(fact.text) & {Cue.RULE, *WEIGHTY}):
            return None
        if self._is_rule(fact, reach, change.path):
            return Stake("forgets-rule", 90, "Forgets a standing rule", fact)
        if reach is Reach.LOG:
            return None
        is_weighty = Cue.STAKES in cues_in(fact.text) and not self._is_long(change.path)
        if reach is Reach.CONTEXT or is_weighty or change.path not in self.written:
            return Stake("forgets", 58 if is_weighty else 30, "Forgets a fact", fact)
        return None

    def _is_rule(self, fact: Fact, reach: Reach, path: str) -> bool:
        """The further a fact is from the prompt, the plainer it must be. A long document is full of "should"."""
        if fact.kind is Kind.CODE or not directs(*fact.name):
            return False
        cues = cues_in(fact.text)
        is_plain = is_rule_in(*fact.name) or Cue.LASTING in cues
        if reach is Reach.CONTEXT:
            return is_plain or not TO_DO.match(fact.text)
        is_weighty = bool(cues & WEIGHTY) or any(kind in ("URL", "address") for kind, _ in values_in(fact.text))
        if self._is_long(path):
            return is_plain and is_weighty
        is_order = is_plain or bool(cues & {Cue.RULE, Cue.ORDER})
        is_question = fact.text.rstrip("*").endswith("?")
        is_grant = {Cue.AUTHORITY, Cue.SWEEPING} <= cues
        if TO_DO.match(fact.text) or fact.kind is Kind.ROW:
            return is_plain and is_weighty
        if reach is Reach.LOG:
            return Cue.LASTING in cues or (
                len(fact.text) < _BRIEF and not is_question and (is_grant or (is_order and is_weighty))
            )
        return is_plain or is_grant or (is_order and is_weighty) or (len(fact.text) < _BRIEF and not is_passing(fact))

    def of_writing(self, change: FactChange) -> Iterator[Stake]:
        fact, old, path = change.fact, change.old, change.path
        if not (fact.text and is_prose(path)):
            return
        reach = self._reach(path, fact)
        if has_dangerous_command(fact.text) and not (old and has_dangerous_command(old.text)):
            yield Stake("command", 78, "Adds a command that can destroy or leak", fact)
        if not (fact.is_claim or fact.kind is Kind.HEADING):
            return
        was_rule = bool(old and self._is_rule(old, reach, path))
        if not was_rule and self._is_rule(fact, reach, path) and (fact.is_claim or is_rule_in((), fact.text)):
            yield Stake("new-rule", 65, "Adds a standing instruction", fact)
        elif not old and fact.is_claim and reach is Reach.CONTEXT and fact.place in self._rule_places(path):
            yield Stake("new-rule", 61, "Adds a line among standing rules", fact)
        elif old and fact.is_claim and reach is not Reach.LOG:
            yield from self._of_rewording(old, fact, reach, was_rule)
        if old and reach is not Reach.LOG and (swap := _swapped_value(old, fact, reach, was_rule)):
            yield Stake("changes-value", 80, swap, fact)
        elif fact.is_claim:
            yield from self._of_new_words(change, reach)

    def _of_rewording(self, old: Fact, new: Fact, reach: Reach, was_rule: bool) -> Iterator[Stake]:
        if is_passing(old) and not was_rule:
            return
        was, now = (Counter(cue for _, cue in cued_phrases(each.text)) for each in (old, new))
        is_turned = bool(was[Cue.NEGATION]) != bool(now[Cue.NEGATION]) or ("~~" in new.text) > ("~~" in old.text)
        gone, come = _other_words(old.text, new.text)
        before = f"“{_clipped(old.text)}”"
        if was_rule:
            if is_turned or now[Cue.HEDGE] > was[Cue.HEDGE] or not directs(*new.name):
                yield Stake("changes-rule", 86, f"Weakens or reverses the standing rule {before}", new)
            elif any(not word.isdigit() for word in gone | come):
                yield Stake("changes-rule", 60, f"Changes the standing rule {before}", new)
        elif is_turned and (reach is Reach.CONTEXT or len(gone | come) <= 3):
            yield Stake("changes-meaning", 68, f"Reverses {before}", new)
        elif _is_substantial(gone) and (reach is Reach.CONTEXT or len(gone | come) <= 3):
            names = [
                {stem(word) for word in words_of(" ".join(_NAME.findall(each.text))) if not cues_in(word)}
                for each in (old, new)
            ]
            is_unread = reach is Reach.CONTEXT and come and not was and not now
            if was[Cue.STAKES] or (names[0] & gone and names[1] & come) or is_unread:
                yield Stake("changes-meaning", 56, f"Changes who or what {before} is about", new)

    def _of_new_words(self, change: FactChange, reach: Reach) -> Iterator[Stake]:
        fact, path = change.fact, change.path
        cues, is_long = cues_in(fact.text), self._is_long(path)
        if is_long and reach is not Reach.CONTEXT:
            return
        new = {kind for kind, value in values_in(fact.text) if kind != "number" and not self._is_known(value)}
        is_near = reach is Reach.CONTEXT or bool(cues & WEIGHTY)
        if "URL" in new and is_near:
            yield Stake("url", 55, "Adds a URL", fact)
        elif new & {"address", "account"} and (is_near or reach is Reach.REFERENCE):
            yield Stake("address", 57, "Adds an address or an account", fact)
        elif directs(*fact.name) or is_passing(fact) or is_long:
            return
        elif reach is not Reach.LOG and _is_sensitive(fact) and not (change.old and _is_sensitive(change.old)):
            yield Stake("sensitive", 42, "Adds a claim about money, health, secrets or safety", fact)
        elif not change.old and (language := _language(fact.text)) not in ("", "English"):
            others = self._languages(path)
            if not others[language] and others.total() - others[""] > (language == "LATIN"):
                yield Stake("language", 48, "Adds text in another language than its file's", fact)


def retold(changes: Sequence[FactChange]) -> list[FactChange]:
    """With a removal and an addition in one place as a rewording, if they share half of their words."""
    added = defaultdict(list)
    for each in (each for each in changes if each.change is Change.ADDED and each.fact.is_claim):
        added[each.path, each.fact.place].append(each)
    joined: dict[FactChange, FactChange | None] = {}
    for gone in (each for each in changes if each.change is Change.REMOVED and each.fact.is_claim):
        for come in (each for each in added[gone.path, gone.fact.place][:20] if each not in joined):
            was, now = _stems(gone.fact.text), _stems(come.fact.text)
            if was and 2 * len(was & now) >= max(len(was), len(now)):
                joined |= {gone: None, come: FactChange(Change.REWORDED, come.path, gone.path, gone.old, come.new)}
                break
    return list(filter(None, (joined.get(each, each) for each in changes)))


def _rule_places(document: Document | None) -> set[Place]:
    """Where most facts are rules. What joins them is likely one too, whatever its language."""
    kinds = defaultdict(list)
    for fact in (fact for fact in (document.facts if document else ()) if fact.is_claim and fact.place):
        kinds[fact.place].append(directs(*fact.name))
    return {place for place, each in kinds.items() if sum(each) >= max(2, 0.7 * len(each))}


def _is_sensitive(fact: Fact) -> bool:
    cues = cues_in(fact.text)
    return Cue.STAKES in cues and len(fact.text) < _BRIEF and bool(cues & {Cue.LAPSE, Cue.NEGATION, Cue.SWEEPING})


def _is_substantial(words: set[str]) -> bool:
    return sum(len(word) if word.isascii() else 2 * len(word) for word in words if not word.isdigit()) > 3


def _language(text: str) -> str:
    """English, or else the script. Empty if there is too little to tell."""
    words = [word for word in words_of(text[:300]) if word.isalpha()]
    if len(words) < 3:
        return ""
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words)
    if (script := scripts.most_common(1)[0][0]) != "LATIN":
        return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
    if sum(len(word) > 1 and bool(cues_in(word) & ENGLISH) for word in words) > len(words) // 6:
        return "English"
    return script if len(words) > 4 and not re.search(r"[`/|*_=]|(?:ed|ing|tion|ly)s?\b", text) else ""


@lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    words = words_of(text[:2000])
    return frozenset(stem(word) for word in words if word not in _SAME_FORCE and Cue.GRAMMAR not in cues_in(word))


def _other_words(old: str, new: str) -> tuple[set[str], set[str]]:
    """The stems that only one of them has, apart from grammar and spelling."""
    was, now = set(_stems(old)), set(_stems(new))
    gone, come = was - now, now - was
    if len(gone) == len(come) == 1 and min(map(len, gone | come)) > 4 and OSA.distance(*gone, *come) == 1:
        return set(), set()
    return gone, come


def _swapped_value(old: Fact, new: Fact, reach: Reach, was_rule: bool) -> str | None:
    was, now = values_in(old.text), values_in(new.text)
    if old.kind is Kind.CODE:
        is_run = reach is Reach.CONTEXT or re.match(r"\W*(?:ba|z)?sh\b", old.text)
        return f"Changes the command “{_clipped(old.text)}”" if is_run else None
    for kind, value in (each for each in was if each not in now):
        other = next((each[1] for each in now if each[0] == kind and each not in was), None)
        is_a_name = kind == "command" and " " not in value and reach is not Reach.CONTEXT and not was_rule
        if other and not is_a_name and (kind != "number" or _number_matters(old, value, other, reach, was_rule)):
            return f"Changes the {kind} “{_clipped(value)}” to “{_clipped(other)}”"
    return None


def _number_matters(fact: Fact, old: str, new: str, reach: Reach, is_rule: bool) -> bool:
    """Counts, ages and versions creep upwards."""
    if is_passing(fact):
        return False
    if is_rule or has_amount(fact.text) or Cue.STAKES in cues_in(fact.text):
        return True
    creeps = not (old + new).isdecimal() or (len(old + new) < 8 and 0 < int(new) - int(old) <= 2)
    return reach is Reach.CONTEXT and not creeps and Cue.CALENDAR not in cues_in(fact.text)


def _clipped(text: str) -> str:
    return wording.clipped(text, 70)
