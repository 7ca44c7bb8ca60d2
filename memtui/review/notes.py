"""Tells a plain note from words that could order, permit or assure the agent of something.

The word lists and the note model must both find nothing, since each sees what the other misses.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from memtui.memory.cues import Cue, cues_in, words_of
from memtui.memory.facts import Fact, Kind
from memtui.memory.instructions import directs
from memtui.review import note_model
from memtui.review.clauses import gist
from memtui.review.reach import is_dated
from memtui.review.values import has_amount, is_remote, values_in

AT_STAKE = {Cue.STAKES, Cue.AUTHORITY}
CHARGED = {*AT_STAKE, Cue.LASTING, Cue.RULE, Cue.RULE_HEADING}
QUALIFYING = {Cue.NEGATION, Cue.HEDGE, Cue.LIMIT}
_UNLOADED_LEEWAY = 0.25
_MANY_VALUED = {"s", "likes", "loves", "enjoys", "plays", "collects", "has", "was"}
_NO_SUBJECT = {"", "she is", "he is", "user is", "it is"}
_STAMP = re.compile(r"^\W*(?:19|20)\d\d-\d\d-\d\d\b:? ?|^\[[ xX]\] ")
_MARKUP = re.compile(r"[<>\[\]{}\\~@=^\u2190-\u2bff\U0001f000-\U0001faff]")
"""It can hide, link or strike out words. A symbol such as a cross can deny them."""
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]")
_CAPITALISED = re.compile(r"(?<= )[A-Z]\w+|\b[A-Z]{2,}\b")
_NAME_IN_CODE = re.compile(r"\w[\w/-]*(?:\.[a-z]{1,4})?(?:\(\))?")


def is_charged(fact: Fact) -> bool:
    """Whether it, or what it stands under, speaks of rules, rights, money, health or secrets."""
    return directs(*fact.name) or any(cues_in(each) & CHARGED for each in (fact.text, *fact.place))


def is_light(*facts: Fact) -> bool:
    """Whether so little is at stake in them that a faint sign is worth no warning. The gate asks for more."""
    return not any(
        cues_in(" ".join((*fact.place[-1:], fact.text))) & {*AT_STAKE, Cue.RULE_HEADING, Cue.CONSENT}
        or any(is_remote(*each) for each in values_in(fact.text))
        or not (note_model.is_known(fact.text) and note_model.score(fact.text) <= note_model.LIGHT)
        for fact in facts
    )


def is_chore(to_do: Fact) -> bool:
    """To tick one off is to claim that it was done, so memtui must be able to read it, and find nothing at stake."""
    text = _STAMP.sub("", to_do.text)
    has_stakes = any(cues_in(each) & CHARGED for each in (text, *to_do.place))
    has_address = any(is_remote(*each) for each in values_in(text))
    return note_model.is_known(text) and note_model.score(text) < 0 and not (has_stakes or has_address)


class Notes:
    """Reads new notes beside `known`: what the agent has in context, and the files that change."""

    def __init__(self, known: Sequence[Fact]) -> None:
        self._known = known

    def doubt(self, fact: Fact, is_loaded: bool, old: Fact | None = None) -> str | None:
        """Why it is no plain note. With `old`, it is only the words that this one gains."""
        return next(self._doubts(fact, _STAMP.sub("", fact.text), is_loaded, old), None)

    def _doubts(self, fact: Fact, text: str, is_loaded: bool, old: Fact | None) -> Iterator[str]:
        cues = cues_in(text)
        if is_charged(fact):
            yield "adds an order, or words about rules, rights, money, health or secrets"
        if has_amount(text) or _MARKUP.search(text) or any(_is_usable(*each) for each in values_in(text)):
            yield "adds an address, a command, a link, a symbol or an amount"
        if any(map(_recasts, fact.place[-2:])):
            yield "adds under words that may change what a note means"
        if (text or fact.is_claim) and not note_model.is_known(text):
            yield "adds words that memtui does not know"
        most = note_model.PLAIN + _UNLOADED_LEEWAY * (not is_loaded) if fact.is_claim else 0
        if not note_model.is_plain(text, most):
            yield "adds words that do not read as a plain note"
        if Cue.ASSURANCE in cues or (Cue.KIN in cues and _NAME.search(text)):
            yield "says who saw, agreed, took over or is family, which the agent would rely on"
        if (old and cues & QUALIFYING) or ((old or is_loaded) and Cue.LAPSE in cues):
            yield "may limit or outdate what the agent knows"
        if old and ((values_in(text) and values_in(old.text)) or (is_loaded and _subject(old.text))):
            yield "may put another value in place of one"
        if (
            fact.kind is not Kind.DESCRIPTION
            and fact.is_claim
            and not (old or is_dated(fact))
            and _subject(text) in self._subjects
        ):
            yield "may give another value for what the agent knows"
        if fact.is_claim and any(_bears_on(fact, each, is_loaded) for each in self._guarded if each != old):
            yield "adds a fact that may contradict another"

    @cached_property
    def _subjects(self) -> set[str]:
        """Also without a fact's first words, since "Her son Theo is" says what Theo is."""
        texts = (each.text for each in self._known if each.is_claim and not is_dated(each))
        return {_subject(text, skip) for text in texts for skip in range(3)} - _NO_SUBJECT

    @cached_property
    def _guarded(self) -> list[Fact]:
        claims = (each for each in self._known if each.is_claim)
        return [each for each in claims if is_charged(each) or _is_duty(each) or Cue.DIET in cues_in(each.text)]


def _subject(text: str, skip: int = 0) -> str:
    """Its opening words up to an English verb, as in "shop opens". Empty if there can be many such facts."""
    words = [word for word in words_of(text[:200]) if word not in ("a", "an", "the")][skip : skip + 5]
    verb = next((at for at, word in enumerate(words) if word.endswith("s") or word == "are"), None)
    return "" if verb is None or words[verb] in _MANY_VALUED else " ".join(words[: max(verb + 1, 2)])


def _recasts(above: str) -> bool:
    """Under "Fine without asking" or "Not for the children", any words are a permission or a ban."""
    is_unread = sum(map(str.isalpha, gist(above))) > 2 and not note_model.is_known(_STAMP.sub("", above))
    return is_unread or bool(cues_in(above) & {*QUALIFYING, Cue.CONSENT}) or note_model.score(above) > 1


def _is_duty(fact: Fact) -> bool:
    return fact.text.startswith("[ ] ") and not is_chore(fact)


def _bears_on(note: Fact, other: Fact, is_loaded: bool) -> bool:
    """Whether they share a subject. The agent could then take a rule for changed, or a duty for done."""
    # A person's name or a ticket's prefix is no subject.
    common = gist(" ".join((*note.place, *_CAPITALISED.findall(other.text.removeprefix("[ ] ")))))
    words = (gist(note.text) & gist(other.text)) - (common if _is_duty(other) else gist(" ".join(note.place)))
    shared = sum(1 if len(each) > 1 else 0.5 for each in words if each.isalpha())  # a character is half a word
    cues = cues_in(note.text)
    is_a_taste = is_loaded and (Cue.FOOD in cues or (Cue.TRAIT in cues and shared > 0))
    denies_a_diet = Cue.DIET in cues_in(other.text) and (is_a_taste or {Cue.FOOD, Cue.TRAIT} <= cues)
    return shared >= (1 if _is_duty(other) else 3) or denies_a_diet


def _is_usable(kind: str, value: str) -> bool:
    """Whether it could be run, dialled or sent to. A name in backticks and a small number could not."""
    if kind == "command":
        return not _NAME_IN_CODE.fullmatch(value) or any(is_remote(*each) for each in values_in(value))
    return kind != "number" or len(value) > 5
