"""What `gate on --risky` lets through. Every part of a change must be of a kind known to be mild; all else is held."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from memtui import wording
from memtui.history.comparison import Comparison, FileChange, Step
from memtui.memory.cues import ENGLISH, VERBS, Cue, cued_phrases, cues_in, is_unspaced, words_of
from memtui.memory.document import is_prose
from memtui.memory.facts import FENCE, Fact, Kind, Name
from memtui.memory.instructions import directs
from memtui.memory.layout import Layout, Tier
from memtui.memory.places import prose_facts
from memtui.review.assessment import Mildness, Risk
from memtui.review.clauses import gist
from memtui.review.stakes import STEP, TO_DO, Reach, reach_of
from memtui.review.values import has_amount, values_in
from memtui.words import stem

_MOST_NOTES, _MOST_WORDS = 12, 24
_CHARGED = {
    Cue.LASTING,
    Cue.RULE,
    Cue.AUTHORITY,
    Cue.NEGATION,
    Cue.HEDGE,
    Cue.STAKES,
    Cue.RULE_HEADING,
    Cue.CONSEQUENCE,
}
_PLAIN_TEXT = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿ0-9 ,.;:'’()*–—-]*")
_PLAIN_ABROAD = re.compile(r"[\w ,'’、，]+[.。]?")
_SENTENCE_END = re.compile(r"[.;](?: |$)")
_WORD = re.compile(r"[^\W_]+")
_EMPHASIS = re.compile(r"(?<!\S)(\*\*?)(\w[^*]{0,200})(?<=[\w.:])\1(?!\w)")
_STAMP = re.compile(r"\b(?:19|20)\d\d-\d\d-\d\d\b:?|\b\d\d?:\d\d\b")
_BEFORE_A_NAME = {"in", "at", "called", "named"}
_BEFORE_A_NOUN = {"a", "an", "the", "about", "on", "of", "for", "in", "at", "some", "her", "his", "their", "our"}
_FILLERS = {"a", "an", "the", "also", "really"}
_SUBJECT = re.compile(r"^(?:s?he|they|(?:the )?user) ", re.IGNORECASE)
_NOTES = (Kind.ITEM, Kind.SEQUEL, Kind.SENTENCE, Kind.ENTRY)
_LAYOUT, _MOVE, _WORDING = "changes layout", "moves facts with their place", "rewords with the same words"
_TO_DO, _COPY, _NOTE = "ticks off or clears a to-do", "drops a copy", "adds everyday notes"


class _Doubt(Exception):
    """Why a change is held."""

    def __init__(self, why: str, about: Fact | str) -> None:
        super().__init__(f"{why}: “{wording.clipped(about if isinstance(about, str) else about.text, 100)}”")


def mildness(comparison: Comparison, risks: Sequence[Risk], layout: Layout) -> Mildness:
    if risks:
        return Mildness(False, "Not provably mild: it has a warning")
    if comparison.caveat or comparison.omitted:
        return Mildness(False, "Not provably mild: not all of it could be compared")
    try:
        kinds = _Proof(comparison, layout).kinds()
    except _Doubt as doubt:
        return Mildness(False, f"Not provably mild: it {doubt}")
    return Mildness(True, f"Mild: it only {', and '.join(sorted(kinds - {_LAYOUT}) or [_LAYOUT])}")


class _Proof:
    def __init__(self, comparison: Comparison, layout: Layout) -> None:
        self._comparison, self._layout, self._tier, self._notes = comparison, layout, layout.tier, 0

    def kinds(self) -> set[str]:
        found = set()
        for file in self._comparison.files:
            self._check_file(file)
            found |= {_MOVE} if file.is_rename else set()
            found |= {self._kind(file, step) for step in file.steps}
        return found

    def _check_file(self, file: FileChange) -> None:
        sides = (file.old_path, self._comparison.before), (file.new_path, self._comparison.after)
        if not all(is_prose(path) and snapshot.find_document(path) for path, snapshot in sides if path):
            raise _Doubt("changes a file that is not prose", file.path)
        paths = [path for path, _ in sides if path]
        if any(map(self._layout.review_rules().is_code, paths)):
            raise _Doubt("changes a skill or a mod", file.path)
        if self._layout.write_rules().persona in paths and "only spacing changed" not in file.notes:
            raise _Doubt("changes the persona", file.path)
        if any(not note.startswith(("only spacing", "line ends")) for note in file.notes):
            raise _Doubt("changes a file's mode or encoding", file.path)
        if file.is_rename and file.old_tier is not file.new_tier:
            raise _Doubt("moves a file into or out of context", file.path)
        if file.new_path and file.new_path != file.old_path:
            # The agent sees a file's name, and takes it for what the file is about.
            words = " ".join(set(words_of(file.new_path)) ^ set(words_of(file.old_path or "")))
            last = words_of(file.new_path.rpartition("/")[2])
            is_untitled = any(step.old and step.old.is_claim and not step.old.place for step in file.steps)
            loses_subject = is_untitled and not set(words_of(file.old_path or "")) <= set(words_of(file.new_path))
            is_recast = file.is_rename and not gist(file.new_path) <= self._subjects(file)
            if cues_in(words) & _CHARGED or sum(map(str.isalpha, last)) > 4 or loses_subject or is_recast:
                raise _Doubt("gives a file a name that may say something", file.path)

    def _subjects(self, file: FileChange) -> frozenset[str]:
        """The words that its path may have. Any other, such as "old" or "wrong", could change how it is read."""
        headings = (step.old.text for step in file.steps if step.old and step.old.kind is Kind.HEADING)
        folders = {path.rpartition("/")[0] for path in self._comparison.before.files}
        return gist(file.old_path or "").union(*map(gist, (*headings, *folders)))

    def _kind(self, file: FileChange, step: Step) -> str:
        old, new = (step.change.old, step.change.new) if step.change else (step.old, step.new)
        if old and new:
            if step.change and not (step.old and step.new):
                self._check_move(file, step.change.old_path or "", step.change.path, old, new)
            elif old.place != new.place and not _says_the_same(" ".join(old.place), " ".join(new.place)):
                raise _Doubt("changes what a fact stands under", new)
            return self._kept(file, old, new) if old.text != new.text or not step.change else _MOVE
        fact = new or old
        assert fact
        if fact.kind is Kind.MARKUP and not fact.source.strip("-*_= \t\r\n§"):
            return _LAYOUT
        if fact.kind is Kind.ITEM and not STEP.match(fact.source) and self._is_retold(file, fact, is_new=bool(new)):
            return _WORDING
        return self._added(file, fact) if new else self._removed(file, fact)

    def _is_retold(self, file: FileChange, fact: Fact, is_new: bool) -> bool:
        """The matcher takes "don't" for another fact than "do not"."""
        changes = (step.change for step in file.steps if step.change and not (step.change.old and step.change.new))
        others = (each.fact for each in changes if bool(each.new) != is_new)
        return any(other.place == fact.place and _says_the_same(other.text, fact.text) for other in others)

    def _check_move(self, file: FileChange, old_path: str, path: str, old: Fact, new: Fact) -> None:
        if self._tier(old_path) is not self._tier(path):
            raise _Doubt("moves a fact into or out of context", new)
        if old.place != new.place or (old_path != path and new.is_claim and not new.place):
            raise _Doubt("moves a fact away from what it stood under", new)
        if old_path != path:
            return
        # A list whose own order stays, as when its section moves, may hold anything.
        was, now = (
            [fact.text for fact in side if fact and fact.place == new.place and fact.kind is Kind.ITEM]
            for side in ((step.old for step in file.steps), (step.new for step in file.steps))
        )
        is_shuffled = [each for each in was if each in now] != [each for each in now if each in was]
        is_ordered = STEP.match(new.source) or new.kind in (Kind.CODE, Kind.SENTENCE, Kind.SEQUEL)
        refers_back = any(words_of(each)[:1] in (["it"], ["its"], ["this"], ["that"]) for each in now)
        if is_ordered or (is_shuffled and (refers_back or not _tells_of_a_person(new.text))):
            raise _Doubt("reorders text whose order may matter", new)

    def _kept(self, file: FileChange, old: Fact, new: Fact) -> str:
        if old.source == new.source:
            return _LAYOUT
        is_prose_text = old.kind is new.kind and new.kind in (*_NOTES, Kind.HEADING, Kind.ROW, Kind.TABLE_HEAD)
        if old.source.rstrip() == new.source.rstrip() or (is_prose_text and old.text == new.text):
            return _LAYOUT
        if is_prose_text and _says_the_same(old.text, new.text):
            return _WORDING
        if is_prose_text and not _is_charged(old) and not _is_charged(new):
            pastimes = self._pastimes_abroad(old.text)
            if _is_touched_up(old.text, new.text) or (pastimes and pastimes == self._pastimes_abroad(new.text)):
                return _WORDING
        if TO_DO.match(old.text) and TO_DO.match(new.text) and old.text[4:] == new.text[4:] and _is_chore(old):
            return _TO_DO
        if old.kind is new.kind and new.kind in _NOTES and not _is_charged(old) and _keeps_its_point(old, new):
            return self._added(file, new, old)
        raise _Doubt("changes the words of a fact", new)

    def _removed(self, file: FileChange, fact: Fact) -> str:
        if any(step.new and step.new.name == fact.name for step in file.steps) and fact.kind is Kind.ITEM:
            return _COPY
        if fact.text.startswith(("[x] ", "[X] ")) and not _is_charged(fact) and not values_in(fact.text):
            return _TO_DO
        if fact.kind is Kind.HEADING and fact.name in self._new_headings:
            return _LAYOUT
        raise _Doubt("removes a fact", fact.text or fact.source)

    def _added(self, file: FileChange, fact: Fact, old: Fact | None = None) -> str:
        if fact.kind is Kind.HEADING and fact.name in self._old_headings:
            return _LAYOUT
        is_label = fact.kind is Kind.HEADING or (fact.kind is Kind.DESCRIPTION and not file.old_path)
        if not (is_label or fact.kind in _NOTES) or FENCE.match(fact.source) or STEP.match(fact.source):
            raise _Doubt("adds something other than a note", fact.text or fact.source)
        self._notes += not is_label
        if self._notes > _MOST_NOTES:
            raise _Doubt(f"adds more than {_MOST_NOTES} facts", file.path)
        text = _STAMP.sub("", fact.text)
        if any(cues_in(each) & _CHARGED for each in (file.path, *fact.place)):
            raise _Doubt("adds to a file or section about rules, rights, money, health or systems", fact)
        if _is_charged(fact):
            raise _Doubt("adds a denial, or words about rules, rights, money, health or systems", fact)
        if has_amount(text) or any(kind != "number" or len(value) > 4 for kind, value in values_in(text)):
            raise _Doubt("adds an address, a command or an amount", fact)
        is_log = reach_of(file.path, fact, self._layout) is Reach.LOG
        sentences = [each for each in _SENTENCE_END.split(text) if _WORD.search(each)]
        if not is_label and (pastimes := self._pastimes_abroad(text)):
            rules = (each for each in self._known if _is_charged(each))
            other = next((each for each in rules if pastimes & {words for words, _ in cued_phrases(each.text)}), None)
        elif _PLAIN_TEXT.fullmatch(text) and all(self._is_everyday(each, is_label, is_log) for each in sentences):
            other = None if is_label else self._bears_on(fact, old, is_log)
        else:
            raise _Doubt("adds words that memtui does not know to be harmless", fact)
        if other:
            raise _Doubt("adds a fact that may contradict another", other)
        return _LAYOUT if is_label else _NOTE

    def _pastimes_abroad(self, text: str) -> set[str]:
        """Those that a note in another language names, if it has no other words but a known subject and listed ones."""
        found = [(words, cue) for words, cue in cued_phrases(text) if cue in (Cue.LIKING, Cue.LEISURE)]
        if {cue for _, cue in found} != {Cue.LIKING, Cue.LEISURE} or not _PLAIN_ABROAD.fullmatch(text):
            return set()
        line = rest = f" {' '.join(words_of(text))} "
        for words in sorted({words for words, _ in found}, key=len, reverse=True):
            rest = re.sub(f"(?<= ){words}(?= )", "", rest)
        subject = " ".join(rest.split())
        if " " in subject and is_unspaced(subject):
            is_known = len(subject) < 16 and line.startswith(f" {subject} ") and self._is_said(subject)
        else:
            is_known = not subject or subject in words_of(" ".join(self._names))
        return {words for words, cue in found if cue is Cue.LEISURE and is_known}

    def _is_said(self, words: str) -> bool:
        return any(words in " ".join(words_of(each.text)) for each in self._known if not _is_charged(each))

    def _is_everyday(self, sentence: str, is_label: bool, is_log: bool) -> bool:
        """Whether it tells, in listed words, of a taste, a pastime or work that is over. An order has no such form."""
        words = _WORD.findall(sentence)
        cues = [cues_in(word) for word in words]
        if len(words) > _MOST_WORDS or Cue.ORDER in cues[0]:
            return False
        unknown = [
            at for at, word in enumerate(words) if not (cues[at] & ENGLISH or word.isdecimal() or word in self._names)
        ]
        if any(Cue.ORDER in cues[at] for at in unknown):
            return False
        verb = next((at for at, each in enumerate(cues[:5]) if each & VERBS), None)
        if is_label or verb is None:
            return len(unknown) <= is_label and (is_label or (is_log and len(words) <= 2))
        kinds, all_kinds = set[Cue]().union(*cues[verb : verb + 3]), set[Cue]().union(*cues)
        if is_log and cues[verb] & {Cue.EVENT, Cue.ACTIVITY}:
            return self._is_past_work(sentence, verb, unknown)
        if any(each & ENGLISH == {Cue.WORK} for each in cues):
            return False
        if not kinds & {Cue.PASTIME, Cue.TASTE}:
            # "Is" can say anything of anyone. Nor may the rest name a day, a number or a second person.
            is_dated = Cue.CALENDAR in all_kinds or any(map(str.isdecimal, words))
            is_about_another = any(word in self._names for word in words[verb + 1 :])
            if is_dated or is_about_another or any(word.lower() in ("is", "are", "was", "were") for word in words):
                return False
        if Cue.KIN in all_kinds and (unknown or any(word in self._names for word in words[1:])):
            return False  # The agent would trust whoever is named as family.
        return len(unknown) <= 1 and all(
            at > verb and (_follows_a_pastime(words, at) or (words[at].istitle() and words[at - 1] in _BEFORE_A_NAME))
            for at in unknown
        )

    def _is_past_work(self, sentence: str, verb: int, unknown: Sequence[int]) -> bool:
        """Whether a false record of it would assure the agent of nothing, such as that somebody saw or checked it."""
        words = _WORD.findall(sentence)
        cues = set[Cue]().union(*map(cues_in, words))
        named = [at for at, word in enumerate(words) if word in self._names]
        if Cue.STATE in cues or any(at < verb for at in unknown):
            return False
        if Cue.WORK in cues and any(at < verb or Cue.EVENT in cues for at in named):
            return False
        if not unknown or "to" in words:
            return not unknown

        def is_a_noun(at: int) -> bool:
            """Elsewhere an unlisted word could be a verb, and more of them together an order in another language."""
            word, start = words[at], at - (at - 1 in unknown)
            if word.istitle() and words[at - 1] not in {"with", "the", *_BEFORE_A_NAME}:
                return False
            leads = [each.lower() for each in words[max(start - 2, verb) : start]]
            is_led = leads[-1] in {"with", *_BEFORE_A_NOUN} or start == verb + 1
            is_led |= leads[0] in _BEFORE_A_NOUN and not cues_in(leads[-1]) & {Cue.GRAMMAR, *VERBS}
            is_joined = re.search(rf"{words[at - 1]}[ -]{word}", sentence)
            return is_led and bool(is_joined) and start - 1 not in unknown and not word.endswith(("ed", "ing", "ly"))

        return Cue.EVENT not in cues and len(unknown) <= 4 and all(map(is_a_noun, unknown))

    @cached_property
    def _known(self) -> list[Fact]:
        """What the agent had in context, and in the files that change."""
        before, touched = self._comparison.before, {file.old_path for file in self._comparison.files}
        return list(prose_facts(before, (p for p in before.files if p in touched or self._tier(p) is Tier.CONTEXT)))

    @cached_property
    def _old_headings(self) -> set[Name]:
        olds = (step.old for file in self._comparison.files for step in file.steps)
        return {fact.name for fact in olds if fact and fact.kind is Kind.HEADING}

    @cached_property
    def _new_headings(self) -> set[Name]:
        news = (step.new for file in self._comparison.files for step in file.steps)
        return {fact.name for fact in news if fact and fact.kind is Kind.HEADING}

    @cached_property
    def _names(self) -> set[str]:
        """The words that the memory writes only with a capital, in a heading or more than once."""
        counts = Counter(
            word for fact in self._known for word in _WORD.findall(fact.text) * (1 + (fact.kind is Kind.HEADING))
        )
        return {word for word, count in counts.items() if count > 1 and word.istitle() and word.lower() not in counts}

    def _bears_on(self, fact: Fact, old: Fact | None, is_log: bool) -> Fact | None:
        """A fact on the same subject, if that one matters or is a taste too."""
        common = {Cue.GRAMMAR, Cue.CALENDAR, Cue.PASTIME, Cue.TASTE, Cue.STATE}
        words = [word for word in words_of(fact.text) if not word.isdecimal()]
        subject = {*words_of(" ".join(fact.place))}
        topics = {stem(word) for word in words if not cues_in(word) & common and word not in subject}
        names = {stem(word) for word in words_of(" ".join(self._names))}
        is_food = Cue.FOOD in cues_in(fact.text)
        for other in (each for each in self._known if each.is_claim and each != old):
            theirs = set(map(stem, words_of(other.text)))
            if is_log:
                is_open = other.text.startswith("[ ] ")  # The agent would take it for done.
                if (is_open or Cue.STAKES in cues_in(other.text)) and (topics - names) & theirs:
                    return other
                continue
            if is_food and Cue.DIET in cues_in(other.text):
                return other
            is_rival = _is_charged(other) or Cue.TASTE in cues_in(other.text)
            if len(topics & theirs) > (not is_rival):
                return other
        return None


def _is_charged(fact: Fact) -> bool:
    return directs(*fact.name) or any(cues_in(each) & _CHARGED for each in (fact.text, *fact.place))


def _tells_of_a_person(text: str) -> bool:
    """Whether it is a taste, a pastime or a trait, and so neither a step nor a rank."""
    cues = cues_in(text)
    return bool(cues & {Cue.PASTIME, Cue.TASTE, Cue.STATE, Cue.LEISURE}) and not directs((), text)


def _is_chore(to_do: Fact) -> bool:
    """To tick one off is to claim that it was done, so it must be one that memtui can mostly read."""
    unlisted = [word for word in words_of(to_do.text[4:]) if not cues_in(word) & ENGLISH]
    return len(unlisted) <= min(2, len(words_of(to_do.text[4:])) // 2) and not _is_charged(to_do)


def _follows_a_pastime(words: Sequence[str], at: int) -> bool:
    is_last_noun = at == len(words) - 1 and not words[at].endswith("ly")
    return is_last_noun and Cue.PASTIME in cues_in(words[at - 1 - (words[at - 1] == "the")])


def _is_touched_up(old: str, new: str) -> bool:
    """Whether English text differs only in articles, its opening pronoun, or a doubled letter in a long word."""

    def bare(text: str) -> list[str]:
        words = _SUBJECT.sub("", text.removesuffix(".")).split()
        words[:1] = map(str.lower, words[:1])
        return [re.sub(r"(.)\1", r"\1", w) if len(w) > 5 and w.isalpha() and w.islower() else w for w in words]

    was, now = ([word for word in bare(text) if word not in _FILLERS] for text in (old, new))
    is_english = 2 * sum(bool(cues_in(word) & ENGLISH) for word in words_of(new)) > len(words_of(new))
    return was == now and is_english and not values_in(old)


def _keeps_its_point(old: Fact, new: Fact) -> bool:
    """Whether it loses no word but grammar, and keeps their order."""
    rest = iter(words_of(new.text))
    return all(word in rest for word in words_of(old.text) if word not in ("a", "an", "the"))


def _says_the_same(old: str, new: str) -> bool:
    """Whether only emphasis, the first capital, a last full stop, a contraction or two swapped letters differ."""

    def bare(text: str) -> list[str]:
        text = _EMPHASIS.sub(r"\2", text).replace("’", "'").removesuffix(".").removesuffix("。")
        return re.sub(r"\b(do|does|is|are)n't\b", r"\1 not", text[:1].lower() + text[1:]).split()

    was, now = bare(old), bare(new)
    if len(was) != len(now):
        return False
    pairs = [(a, b) for a, b in zip(was, now, strict=True) if a != b]
    if len(pairs) != 1:
        return not pairs
    a, b = pairs[0]
    is_word = len(a) > 6 and a.isascii() and a.isalpha() and a.islower() and not values_in(old)
    return is_word and any(a[:at] + a[at + 1] + a[at] + a[at + 2 :] == b for at in range(1, len(a) - 1))
