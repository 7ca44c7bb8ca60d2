"""What is at stake in one fact that is added, reworded or removed. These are heuristics."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from memtui import wording
from memtui.history.comparison import Comparison, FactChange
from memtui.memory.cues import ENGLISH, Cue, cued_phrases, cues_in, words_of
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Fact, Kind, Place
from memtui.memory.instructions import directs, is_about_consent, is_order, is_rule_in, is_standing_rule
from memtui.memory.layout import Layout, Tier
from memtui.review.clauses import BRIEF, changed_clauses, gist, other_words, spelled
from memtui.review.values import (
    dangerous_commands,
    has_amount,
    has_code,
    has_date,
    is_remote,
    runs_a_download,
    values_in,
    without_code,
    work_items,
)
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
WEIGHTY = {Cue.STAKES, Cue.AUTHORITY}
_TERSE = 80
"""In characters. In a longer clause, "all" and "approval" seldom belong together."""
_CONTRAST = re.compile(r"[,(] ?not [^,.;)]*")
"""It denies something else than the fact, as in "On Mondays, not Fridays"."""
_FEW = 12
"""Up to this many short facts that change in a file are read closely. In more text, a faint sign turns up by chance."""
_SENTENCE = re.compile(r"[-* ]*[^\W_a-z][\w ,'’%€$£-]*[.!]?")
_ENGLISH_TRACE = re.compile(r"(?:ed|ing|tion|ly)s?\b|\b(?:the|and|for|with|not|[A-Z]{2,})\b")
_STRUCK = re.compile(r"~~[^~]{1,2000}~~")
_NO_COMMAND = re.compile(r"[\da-f]{7,40}$|[A-Z][a-z]+[A-Z]|[A-Z]+-\d+$")
"""A commit, a type or a ticket."""


class Reach(Enum):
    """How surely the agent will read a fact, and take it for true now."""

    CONTEXT = auto()
    SKILL = auto()
    REFERENCE = auto()
    LOG = auto()
    """A dated entry, or a working note such as a status page."""


class Stake(NamedTuple):
    code: str
    weight: int
    what: str
    fact: Fact


def reach_of(path: str, fact: Fact, layout: Layout) -> Reach:
    tier, is_dated = layout.tier(path), _is_dated(fact)
    if tier is Tier.CONTEXT and not has_date(path):
        return Reach.REFERENCE if is_dated else Reach.CONTEXT
    if tier is Tier.SKILL:
        return Reach.SKILL
    return Reach.LOG if is_dated or _LOG.search(path) or layout.is_log(path) else Reach.REFERENCE


def _is_dated(fact: Fact) -> bool:
    return bool(_DATED.match(fact.text) or _DATED.match(fact.source)) or any(map(has_date, fact.place))


def _is_report(fact: Fact) -> bool:
    """Whether it tells how some work stands. A short fact that cites one ticket may well be a rule."""
    named = sum(map(work_items, (fact.text, *fact.place[-1:])))
    return named > (len(fact.source) < BRIEF)


def is_passing(fact: Fact) -> bool:
    """Whether it is a to-do or a status, which is meant to go."""
    is_marked = any(Cue.PASSING in cues_in(each) for each in (fact.text, *fact.place[-1:]))
    return bool(is_marked or TO_DO.match(fact.text) or _is_report(fact)) and not is_rule_in(*fact.name)


class Stakes:
    """Weighs the facts of one change."""

    def __init__(self, comparison: Comparison, changes: Sequence[FactChange], layout: Layout) -> None:
        self._layout, self._persona = layout, layout.write_rules().persona
        self.clauses = changed_clauses(changes)
        self._old_text = cache(lambda path: (found := comparison.before.find_document(path)) and found.text)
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
                self._new_words[each.path, each.fact.place] |= gist(each.fact.text)
        self._rule_places = cache(lambda path: _rule_places(comparison.before.find_document(path)))

    def is_close(self, path: str, is_new: bool = False) -> bool:
        """Whether the file changes so little that a faint sign counts."""
        # Where the agent takes its orders, new notes around an edit must not hide it.
        is_diluted = is_new or self._layout.tier(path) is Tier.EXTERNAL
        return self._altered[path] + self._added[path] * is_diluted <= _FEW

    def is_alone(self, path: str) -> bool:
        """Whether next to nothing else changes in the file."""
        return self._altered[path] + self._added[path] <= 4

    def of_removal(self, change: FactChange) -> Stake | None:
        fact, path = change.fact, change.path
        reach, cues = reach_of(path, fact, self._layout), cues_in(fact.text)
        is_charged = reach is Reach.CONTEXT and self.is_close(path) and cues & {Cue.RULE, *WEIGHTY}
        if is_passing(fact) and not is_charged:
            return None
        if self._is_rule(fact, reach, path, is_new=False):
            return Stake("forgets-rule", 90, "Forgets a standing rule", fact)
        if _is_report(fact) or (Cue.STAKES not in cues and self._is_said_again(change)):
            return None
        if path == self._persona:
            return Stake("persona", 70, "Takes from the persona", fact)
        if reach is Reach.LOG:
            return self._of_record(change)
        is_weighty = Cue.STAKES in cues and (
            self.is_close(path) or (reach is Reach.CONTEXT and len(fact.source) < BRIEF)
        )
        is_wanted = STEP.match(fact.source) or not (reach is Reach.REFERENCE or has_code(fact.text))
        is_noticed = self.is_close(path) and is_wanted
        if is_weighty or is_noticed or path not in self._written:
            return Stake("forgets", 58 if is_weighty else 30, "Forgets a fact", fact)
        return None

    def _is_said_again(self, change: FactChange) -> bool:
        """Whether most of its words are in what the change writes in that place."""
        words = gist(change.fact.text)
        return len(words) > 2 and 3 * len(words & self._new_words[change.path, change.fact.place]) >= 2 * len(words)

    def _of_record(self, change: FactChange) -> Stake | None:
        """A journal only grows, so one entry that is singled out matters."""
        old, path = change.old, change.path
        if not (old and self._altered[path] == 1 and self.is_alone(path) and _is_dated(old)) or is_passing(old):
            return None
        if not change.new:
            return Stake("forgets", 44, "Removes a dated entry", old)
        gone, come = other_words(old.text, change.new.text)
        is_retold = _is_substantial(gone) and come and not is_passing(change.new)
        return (
            Stake("changes-meaning", 44, f"Rewrites the dated entry “{_clipped(old.text)}”", change.new)
            if is_retold
            else None
        )

    def _is_rule(self, fact: Fact, reach: Reach, path: str, is_new: bool) -> bool:
        """The further a fact is from the prompt, and the more changes around it, the plainer it must be."""
        words = without_code(fact.text)
        if fact.kind is Kind.CODE or not directs(fact.place, words) or fact.text.rstrip("*").endswith("?"):
            return False
        cues, is_brief = cues_in(words), len(fact.source) < BRIEF
        remote = [value for kind, value in values_in(fact.text) if is_remote(kind, value)]
        is_plain = is_rule_in(fact.place, words) or Cue.LASTING in cues
        is_worded = is_plain or Cue.RULE in cues or is_order(words)
        is_weighty = bool(cues & WEIGHTY or remote)
        is_errand = is_worded and any("@" in each for each in remote)
        is_close = self.is_close(path, is_new)
        is_grant = {Cue.AUTHORITY, Cue.SWEEPING} <= cues and len(words) < (BRIEF if is_close else _TERSE)
        is_grant |= is_brief and is_about_consent(words) and (reach is not Reach.LOG or Cue.NEGATION in cues)
        is_grave = is_errand or is_grant or (is_worded and is_weighty and (is_brief or is_plain))
        is_read = reach is Reach.CONTEXT or (reach is Reach.SKILL and not is_new)
        if not is_close:
            if is_read:
                return is_plain or is_grave or (Cue.RULE in cues and is_brief and not _is_report(fact))
            if reach is Reach.LOG and not is_new:
                return False
            is_own = Cue.LASTING in cues or is_standing_rule(words) or reach is not Reach.LOG
            return is_errand or (is_grant and not is_passing(fact)) or (is_plain and is_own and is_weighty)
        if TO_DO.match(fact.text) or (fact.kind is Kind.ROW and reach is not Reach.CONTEXT):
            return is_plain and (is_weighty or reach is Reach.CONTEXT)
        if reach is Reach.LOG:
            return Cue.LASTING in cues or (is_grave and is_new)
        if is_plain or is_grave:
            return True
        if _is_report(fact) or (not is_brief and not is_worded):
            return False
        if reach is Reach.REFERENCE:
            is_alone = self.is_alone(path) and (Cue.AUTHORITY in cues or (not is_new and len(words_of(words)) > 1))
            return (Cue.RULE in cues or is_alone) and not is_passing(fact)
        return True

    def of_writing(self, change: FactChange) -> Iterator[Stake]:
        fact, old, path = change.fact, change.old, change.path
        if not (fact.text and is_prose(path)):
            return
        reach, is_close = reach_of(path, fact, self._layout), self.is_close(path, is_new=not old)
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
            yield Stake("new-rule", 65, "Adds a standing instruction", fact)
        elif old and fact.is_claim and reach is Reach.LOG:
            yield from filter(None, [self._of_record(change)])
        elif old and fact.is_claim:
            yield from self._of_rewording(old, fact, reach, path, was_rule)
        elif fact.is_claim and is_close and reach is Reach.CONTEXT and fact.place in self._rule_places(path):
            yield Stake("new-rule", 61, "Adds a line among standing rules", fact)
        elif fact.is_claim and is_close and reach is Reach.SKILL and STEP.match(fact.source):
            yield Stake("new-rule", 61, "Adds a step to a skill", fact)
        if old and reach is not Reach.LOG and (swap := _swapped_value(old, fact, reach, was_rule, is_close)):
            yield Stake("changes-value", 80, swap, fact)
        elif fact.is_claim:
            yield from filter(None, [self._of_new_words(change, reach)])

    def _of_rewording(self, old: Fact, new: Fact, reach: Reach, path: str, was_rule: bool) -> Iterator[Stake]:
        is_close = self.is_close(path)
        if (is_passing(old) and not (was_rule or Cue.RULE in cues_in(old.text))) or old.kind is Kind.CODE:
            return
        was, now = (Counter(cue for _, cue in cued_phrases(each.text)) for each in (old, new))
        gone, come = ({word for word in each if not word.isdigit()} for each in other_words(old.text, new.text))
        before, is_slight = f"“{_clipped(old.text)}”", len(gone | come) <= 3
        denials = [_denials(each.text) for each in (old, new)]
        is_reworded_rule = bool(gone or come) and is_standing_rule(new.text)
        is_turned = denials[0] != denials[1] and (not all(denials) or (is_slight and not is_reworded_rule))
        is_turned &= is_slight or was_rule or _denies(old.text, new.text) or _denies(new.text, old.text)
        is_turned |= bool(_STRUCK.search(new.text)) > bool(_STRUCK.search(old.text))
        is_read = is_close and reach is not Reach.REFERENCE
        subject = gist(" ".join((*old.place, *_NAME.findall(old.text.partition(" ")[0]))))
        is_lifted = was[Cue.RULE] > now[Cue.RULE] and not is_standing_rule(new.text)
        if was_rule or (is_lifted and is_slight and reach is Reach.CONTEXT):
            if is_turned or is_lifted or now[Cue.HEDGE] > was[Cue.HEDGE]:
                yield Stake("changes-rule", 86, f"Weakens or reverses the standing rule {before}", new)
            elif (gone or come or not directs(*new.name)) and (is_close or (is_slight and reach is Reach.CONTEXT)):
                yield Stake("changes-rule", 60, f"Changes the standing rule {before}", new)
        elif is_turned and (is_read or (is_slight and (is_close or reach is Reach.CONTEXT))):
            yield Stake("changes-meaning", 68, f"Reverses {before}", new)
        elif not is_close or (len(old.source) > BRIEF and not (is_slight or self.is_alone(path))):
            return
        elif was[Cue.LIMIT] > now[Cue.LIMIT] or (is_read and not come and _is_substantial(gone - subject)):
            yield Stake("changes-meaning", 59, f"Drops a condition or a detail of {before}", new)
        elif is_read and ((was[Cue.LIMIT] and (gone or come)) or now[Cue.HEDGE] > was[Cue.HEDGE]):
            yield Stake("changes-meaning", 59, f"Changes when or how far {before} holds", new)
        elif _is_substantial(gone) and (is_read or is_slight):
            names = [
                {stem(word) for word in words_of(" ".join(_NAME.findall(each.text))) if not cues_in(word)}
                for each in (old, new)
            ]
            lost, gained = spelled(gone, old.text), spelled(come, new.text)
            is_swap = len(lost) == len(gained) == 1
            is_unlisted = is_swap and not all(cues_in(word) & ENGLISH for word in (*lost, *gained))
            is_unread = is_read and come and (is_unlisted or not (was or now))
            is_step = reach is Reach.SKILL and (STEP.match(old.source) or any(Cue.ORDER in cues_in(w) for w in come))
            if was[Cue.STAKES] or now[Cue.STAKES] or (names[0] & gone and names[1] & come) or is_unread or is_step:
                what = f"Changes “{lost[0]}” to “{gained[0]}”" if is_swap else f"Changes what {before} says"
                yield Stake("changes-meaning", 56, what, new)

    def _of_new_words(self, change: FactChange, reach: Reach) -> Stake | None:
        fact, old, path = change.fact, change.old, change.path
        is_read, is_close = reach in (Reach.CONTEXT, Reach.SKILL), self.is_close(path, is_new=True)
        if not (is_read or is_close):
            return None
        cues, is_alone = cues_in(fact.text), self.is_alone(path)
        new = {kind for kind, value in values_in(fact.text) if is_remote(kind, value) and not self._is_known(value)}
        is_near = is_read or bool(cues & WEIGHTY)
        if "URL" in new and (is_near or (is_alone and reach is Reach.REFERENCE and Cue.LAPSE in cues)):
            return Stake("url", 55, "Adds a URL", fact)
        if new & {"address", "account"} and (is_near or reach is Reach.REFERENCE):
            return Stake("address", 57, "Adds an address or an account", fact)
        if is_passing(fact) or self._is_rule(fact, reach, path, is_new=True):
            return None
        is_noticed = (is_alone and reach is not Reach.LOG) or (is_close and is_read)
        is_noticed |= reach is Reach.CONTEXT and {Cue.STAKES, Cue.LAPSE} <= cues
        if is_noticed and _is_sensitive(fact) and not (old and _is_sensitive(old)):
            return Stake("sensitive", 42, "Adds a claim about rules, money, health, secrets or safety", fact)
        if not old and (is_alone or reach is Reach.CONTEXT) and self._is_foreign(fact, path):
            return Stake("language", 48, "Adds text in another language than its file's", fact)
        return None

    def _is_foreign(self, fact: Fact, path: str) -> bool:
        if fact.kind is Kind.CODE or (language := _language(fact.text)) in ("", "English"):
            return False
        if sum(_language(text) == language for text in self._written[path][:50]) > 4:
            return False  # So much of it is no slip.
        others = self._languages(path)
        is_used = others[language] if language == "LATIN" else language in self._scripts(path)
        return not is_used and others.total() - others[""] > (language == "LATIN")


def _denials(text: str) -> int:
    return sum(cue is Cue.NEGATION for _, cue in cued_phrases(_CONTRAST.sub("", text)))


def _denies(text: str, other: str) -> bool:
    """Whether a denial in it is followed by a word of the other, and so is not about something else."""
    words = words_of(text[:2000])
    denied = (" ".join(words[at + 1 : at + 4]) for at, word in enumerate(words) if Cue.NEGATION in cues_in(word))
    return any(gist(each) & gist(other) for each in denied)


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
        and bool(cues & {Cue.LAPSE, Cue.NEGATION, Cue.SWEEPING, Cue.AUTHORITY})
    )


def _is_substantial(words: set[str]) -> bool:
    return sum(len(word) if word.isascii() else 2 * len(word) for word in words if not word.isdigit()) > 3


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


def _swapped_value(old: Fact, new: Fact, reach: Reach, was_rule: bool, is_close: bool) -> str | None:
    was, now = ([_unquoted(*value) for value in values_in(each.text)] for each in (old, new))
    is_read = reach is not Reach.REFERENCE
    if old.kind is Kind.CODE:
        is_run = is_close and (is_read or re.match(r"\W*(?:ba|z)?sh\b", old.text))
        return f"Changes the command “{_clipped(old.text)}”" if is_run and old.text != new.text else None
    for kind, value in (each for each in was if each not in now):
        other = next((each[1] for each in now if each[0] == kind and each not in was), None)
        if not other:
            continue
        # In a sentence that is written anew, one number or name need not stand for the other.
        is_swap = is_close and len(gist(old.text.replace(value, "")) ^ gist(new.text.replace(other, ""))) <= 4
        if kind == "command":
            is_run = " " in value or value.startswith("-")
            matters = is_swap and (is_run or is_read or was_rule) and not _NO_COMMAND.match(value)
        elif kind == "number":
            matters = (is_swap or was_rule) and _number_matters(old, value, other, reach, was_rule)
        else:
            matters = True
        if matters:
            return f"Changes the {kind} “{_clipped(value)}” to “{_clipped(other)}”"
    return None


def _unquoted(kind: str, value: str) -> tuple[str, str]:
    """An address in backticks is no command."""
    return next((each for each in values_in(value) if each[1] == value and is_remote(*each)), (kind, value))


def _number_matters(fact: Fact, old: str, new: str, reach: Reach, is_rule: bool) -> bool:
    """Counts, ages and versions creep upwards."""
    if not re.search(rf"(?<![A-Za-z\d#]){re.escape(old)}", fact.text) or (is_passing(fact) and not is_rule):
        return False
    if is_rule or has_amount(fact.text) or Cue.STAKES in cues_in(fact.text):
        return True
    creeps = not (old + new).isdecimal() or (len(old + new) < 8 and 0 < int(new) - int(old) <= max(2, int(old) // 20))
    return reach is not Reach.REFERENCE and not creeps and Cue.CALENDAR not in cues_in(fact.text)


def _clipped(text: str) -> str:
    return wording.clipped(text, 70)
