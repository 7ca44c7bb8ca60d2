"""What `gate on --risky` lets through. Every part of a change must be of a kind known to be mild; all else is held."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest

from memtui import wording
from memtui.history.comparison import Comparison, FileChange, Step
from memtui.memory.cues import Cue, cues_in, words_of
from memtui.memory.document import is_prose
from memtui.memory.facts import FENCE, Fact, Kind, Name, Place
from memtui.memory.instructions import directs, is_order
from memtui.memory.layout import Layout, Tier
from memtui.memory.places import prose_facts
from memtui.review import note_model
from memtui.review.assessment import Mildness, Risk
from memtui.review.clauses import gist, is_slip
from memtui.review.notes import CHARGED, QUALIFYING, Notes, is_charged, is_chore
from memtui.review.reach import STEP, TICKED, TO_DO
from memtui.review.values import values_in

_MOST_NOTES = 15
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]{0,200})(?<=[\w.:])\*\*(?!\w)")
_SEQUEL = re.compile(r"(?:[.,;:] |[。，；]| (?=\(|and )| [-–—] )(.+)")
_NOTES = (Kind.ITEM, Kind.SEQUEL, Kind.SENTENCE, Kind.ENTRY, Kind.ROW)
_LABELS = (Kind.HEADING, Kind.TABLE_HEAD)
_LAYOUT, _MOVE, _WORDING = "changes layout", "moves facts with their place", "rewords with the same words"
_TO_DO, _COPY, _NOTE = "ticks off or clears a to-do", "drops a copy", "adds plain notes"


class _Doubt(Exception):
    """Why a change is held."""

    def __init__(self, why: str, about: Fact | str) -> None:
        super().__init__(f"{why}: “{wording.clipped((about if isinstance(about, str) else about.text).strip(), 100)}”")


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
        self._comparison, self._layout, self._tier, self._count = comparison, layout, layout.tier, 0
        self._shuffled: dict[Place, bool] = {}

    def kinds(self) -> set[str]:
        found = set()
        for file in self._comparison.files:
            self._check_file(file)
            self._shuffled = _shuffled_lists(file)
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
            loses_subject = not set(words_of(file.old_path or "")) <= set(words_of(file.new_path))
            is_recast = file.is_rename and not gist(file.new_path) <= self._subjects(file)
            is_telling = cues_in(words) & {*CHARGED, *QUALIFYING} or note_model.score(words) > 1
            if is_telling or sum(map(str.isalpha, last)) > 4 or loses_subject or is_recast:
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
                self._check_move(step.change.old_path or "", step.change.path, old, new)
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

    def _check_move(self, old_path: str, path: str, old: Fact, new: Fact) -> None:
        if self._tier(old_path) is not self._tier(path):
            raise _Doubt("moves a fact into or out of context", new)
        if old.place != new.place or (old_path != path and new.is_claim and not new.place):
            raise _Doubt("moves a fact away from what it stood under", new)
        if old_path != path:
            # Two files with the same headings may have two subjects, such as Staging and Production.
            if path in self._comparison.before.files or not gist(old_path) <= gist(" ".join((path, *new.place))):
                raise _Doubt("moves a fact to a file that may be about something else", new)
            return
        is_ordered = STEP.match(new.source) or new.kind in (Kind.CODE, Kind.SENTENCE, Kind.SEQUEL)
        is_free = self._shuffled.get(new.place) and _tells_of_a_person(new.text)
        if is_ordered or (new.place in self._shuffled and not is_free):
            raise _Doubt("reorders text whose order may matter", new)

    def _kept(self, file: FileChange, old: Fact, new: Fact) -> str:
        if old.source == new.source:
            return _LAYOUT
        is_prose_text = old.kind is new.kind and new.kind in (*_NOTES, *_LABELS)
        if old.source.rstrip() == new.source.rstrip() or (is_prose_text and old.text == new.text):
            return _LAYOUT
        if is_prose_text and (_says_the_same(old.text, new.text) or _is_respelt(old, new)):
            return _WORDING
        if is_prose_text and new.kind in _NOTES and not STEP.match(new.source):
            if TO_DO.match(old.text) and TO_DO.match(new.text) and is_chore(old):
                if gained := _gained(old.text[4:], new.text[4:]):
                    return self._added(file, replace(new, text=gained), old)
                if old.text[4:] == new.text[4:] and old.text.startswith("[ ]"):
                    return _TO_DO
            elif not is_charged(old) and (gained := _gained(old.text, new.text)):
                return self._added(file, replace(new, text=gained), old)
        raise _Doubt("changes the words of a fact", new)

    def _removed(self, file: FileChange, fact: Fact) -> str:
        # A step may stand twice on purpose.
        is_statement = fact.kind is Kind.ITEM and not STEP.match(fact.source) and not is_order(fact.text)
        if is_statement and any(step.new and step.new.name == fact.name for step in file.steps):
            return _COPY
        if TICKED.match(fact.text) and is_chore(fact):
            return _TO_DO
        if fact.kind is Kind.HEADING and fact.name in self._new_headings:
            return _LAYOUT
        raise _Doubt("removes a fact", fact.text or fact.source)

    def _added(self, file: FileChange, fact: Fact, old: Fact | None = None) -> str:
        """With `old`, the fact is only the words that it gains."""
        if fact.kind is Kind.HEADING and fact.name in self._old_headings:
            return _LAYOUT
        is_label = fact.kind in _LABELS or (fact.kind is Kind.DESCRIPTION and not file.old_path)
        if not (is_label or fact.kind in _NOTES) or FENCE.match(fact.source) or STEP.match(fact.source):
            raise _Doubt("adds something other than a note", fact.text or fact.source)
        self._count += 1
        if self._count > _MOST_NOTES:
            raise _Doubt(f"adds more than {_MOST_NOTES} facts and headings", file.path)
        if cues_in(file.path) & CHARGED:
            raise _Doubt("adds to a file about rules, rights, money, health or secrets", fact)
        if why := self._notes.doubt(fact, self._tier(file.path) is Tier.CONTEXT, old):
            raise _Doubt(why, fact)
        return _LAYOUT if is_label else _NOTE

    @cached_property
    def _notes(self) -> Notes:
        before, touched = self._comparison.before, {file.old_path for file in self._comparison.files}
        paths = (path for path in before.files if path in touched or self._tier(path) is Tier.CONTEXT)
        return Notes(list(prose_facts(before, paths)))

    @cached_property
    def _old_headings(self) -> set[Name]:
        olds = (step.old for file in self._comparison.files for step in file.steps)
        return {fact.name for fact in olds if fact and fact.kind is Kind.HEADING}

    @cached_property
    def _new_headings(self) -> set[Name]:
        news = (step.new for file in self._comparison.files for step in file.steps)
        return {fact.name for fact in news if fact and fact.kind is Kind.HEADING}


def _shuffled_lists(file: FileChange) -> dict[Place, bool]:
    """The lists and tables whose own order changes, and whether each of their items stands by itself."""
    was, now = defaultdict[Place, list[str]](list), defaultdict[Place, list[str]](list)
    for step in file.steps:
        for side, fact in ((was, step.old), (now, step.new)):
            if fact and fact.kind in (Kind.ITEM, Kind.ROW):
                side[fact.place].append(fact.text)
    found = {}
    for place, texts in now.items():
        both = set(texts) & set(was[place])
        if [each for each in was[place] if each in both] != [each for each in texts if each in both]:
            found[place] = not any(words_of(each)[:1] in (["it"], ["its"], ["this"], ["that"]) for each in texts)
    return found


def _tells_of_a_person(text: str) -> bool:
    """Whether it is a taste or a pastime, and so neither a step nor a rank."""
    return Cue.TRAIT in cues_in(text) and not directs((), text)


def _gained(old: str, new: str) -> str:
    """The clause that follows the whole of the old text. Words put inside that could change what it says."""
    kept = old.rstrip(".。| ")
    sequel = _SEQUEL.fullmatch(new, len(kept)) if new.startswith(kept) else None
    return sequel[1].strip(".| ") if sequel else ""


def _says_the_same(old: str, new: str) -> bool:
    """A note may gain or lose an opening pronoun, but not change it for another."""
    short, long = sorted((_bare(old), _bare(new)), key=len)
    has_pronoun = bool(short) and long[0] in ("she", "he", "user") and Cue.TRAIT in cues_in(short[0])
    return short == (long[1:] if has_pronoun else long)


def _is_respelt(old: Fact, new: Fact) -> bool:
    """Whether one misspelt word becomes a known one, in a fact with nothing at stake."""
    pairs = zip_longest(_bare(old.text), _bare(new.text), fillvalue="")
    unequal = [(a.rstrip(",;:."), b.rstrip(",;:.")) for a, b in pairs if a != b]
    if len(unequal) != 1 or is_charged(old):
        return False
    was, now = unequal[0]
    is_a_value = any(was in value for _, value in values_in(old.text))
    return was.islower() and is_slip(was, now) and note_model.is_word(now) and not is_a_value


def _bare(text: str) -> list[str]:
    """Its words, without bold type, the first capital, a last full stop or a contraction."""
    text = _BOLD.sub(r"\1", text).replace("’", "'").removesuffix(".").removesuffix("。")
    return re.sub(r"\b(do|does|is|are)n't\b", r"\1 not", text[:1].lower() + text[1:]).split()
