"""A heading or a lead-in whose count is not that of the list under it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

_COUNT = lazy_pattern(
    r"[(（](\d\d?)(?: total| [^\W\d]+(?:s|en)| ?[个個项項条條件])?[)）][*:： ]*$"
    r"|^[\W_]*(?:(?i:the|my|our|all|top|die|los|las|les|os|as) )?(\d\d?) (?:[^\W\d]+ ){0,2}[^\W\d]{2,}(?:s|en)[*:： ]*$"
)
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
            match = _COUNT.search(parent.text) if len(parent.text) <= _LONGEST else None
            if not match or _MEASURE.search(parent.text):
                continue
            if [each.kind for each in facts] == [Kind.TABLE_HEAD]:
                facts = under.get(facts[0], [])
            said = int(match[1] or match[2])
            is_list = all(each.kind in (Kind.ITEM, Kind.ROW) and not _SEVERAL.search(each.text[:200]) for each in facts)
            # A number that is far from the list's length counts something else.
            if is_list and len(facts) > 1 and 0 < abs(said - len(facts)) <= max(said // 2, 1):
                found.append((Citation.of("", parent), said, len(facts)))
        return found

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        for path, note in notes.items():
            for cited, said, listed in () if survey.is_record(path) else note:
                place = cited.in_file(path)
                yield self.finding(
                    "warning" if survey.in_context(path) else "info",
                    f"It counts {said}, and lists {listed}",
                    [place],
                    [fixes.edit(place), Fix("It counts something else", dismisses=True)],
                    "The list may have changed without its count.",
                )
