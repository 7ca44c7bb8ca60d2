"""A heading or a lead-in whose count is not that of the list under it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.prose import NUMBERS
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

_COUNT = lazy_pattern(
    r"[(（](\d\d?)(?: total| [^\W\d]+(?:s|en)| ?[个個项項条條件])?[)）][*:： ]*$"
    r"|^[\W_]*(?:(?i:the|my|our|all|top|die|los|las|les|os|as) )?(\d\d?) (?:[^\W\d]+ ){0,2}[^\W\d]{2,}(?:s|en)[*:： ]*$"
)
_ANNOUNCED = lazy_pattern(
    rf"(?i)(?:^[\W_]*(?:the )?|\b(?:there are|in|has|have|these) )(\d|{'|'.join(NUMBERS)}) "
    r"(?:[a-z-]+ ){0,2}[a-z]{3,}s(?:, each [a-z ]+)?\**:\**$"
)
_STEP = lazy_pattern(r"\W*(\d\d?)[.)] ")
_MEASURE = lazy_pattern(
    r"(?i)\b(?:minuten|stunden|tagen|wochen|minutos|horas|días|dias|jours|heures)\b|\b(?:second|minute|min|hour|day|week|month|year|page|point|word|token|line|time)s\b"
)
_SEVERAL = lazy_pattern(r"^[^:：—–(（]*(?:[,、+&/]| and )|[×x] ?\d|\.\.\.|…")
_LONGEST = 100
_Note = list[tuple[Citation, int, int]]


class Miscount(Rule[_Note]):
    id = "miscount"

    def note(self, document: Document) -> _Note:
        under: dict[Fact, list[Fact]] = defaultdict(list)
        for fact in document.facts if document.is_prose else ():
            if fact.parent and fact.text and fact.kind not in (Kind.SEQUEL, Kind.MARKUP):
                under[fact.parent].append(fact)
        found = []
        for parent, facts in under.items():
            if last_words := _before_steps(facts):
                parent, facts = last_words
            if not (said := _said(parent.text)):
                continue
            if [each.kind for each in facts] == [Kind.TABLE_HEAD]:
                facts = under.get(facts[0], [])
            is_list = last_words or all(map(_is_one_entry, facts))
            # A number that is far from the list's length counts something else.
            if is_list and len(facts) > 1 and 0 < abs(said - len(facts)) <= max(said // 2, 1):
                found.append((Citation.of("", parent), said, len(facts)))
        return found

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        for path, note in notes.items():
            for cited, said, listed in note if survey.is_belief(path) else ():
                place = cited.in_file(path)
                yield self.finding(
                    "warning" if survey.in_context(path) else "info",
                    f"It counts {said}, and lists {listed}",
                    [place],
                    [fixes.edit(place), Fix("It counts something else", dismisses=True)],
                    "The list may have changed without its count.",
                )


def _said(text: str) -> int | None:
    if len(text) > _LONGEST or _MEASURE.search(text):
        return None
    match = _COUNT.search(text) or _ANNOUNCED.search(text)
    figure = match[match.lastindex or 0].lower() if match else ""
    return int(figure) if figure.isdecimal() else NUMBERS.get(figure)


def _is_one_entry(fact: Fact) -> bool:
    """A numbered item counts once, whatever it holds."""
    is_numbered = _STEP.match(fact.source, 0, _LONGEST)
    return fact.kind in (Kind.ITEM, Kind.ROW) and bool(is_numbered or not _SEVERAL.search(fact.text[:200]))


def _before_steps(facts: list[Fact]) -> tuple[Fact, list[Fact]] | None:
    """A section's numbered headings, with the sentence that leads up to them."""
    steps = [each for each in facts if each.kind is Kind.HEADING and _STEP.match(each.text, 0, _LONGEST)]
    at = facts.index(steps[0]) if steps else 0
    return (facts[at - 1], steps) if at and facts[at - 1].kind is Kind.SENTENCE else None
