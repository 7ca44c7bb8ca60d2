"""Facts that time has probably overtaken."""

import calendar
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

from memtui import wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix, Severity
from memtui.health.origins import origin
from memtui.health.prose import DATE, MONTH, statements
from memtui.health.rule import DAY, Past, Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Kind
from memtui.memory.instructions import is_standing_rule

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_DAY = r"\d{1,2}(?!\d|:)"
_DATE = re.compile(
    r"(?<![\w/.-])(?P<year>20\d\d)[-/](?P<number>\d\d)[-/](?P<day>\d\d)(?![\d/-]|\.\w)"
    rf"|\b(?:(?P<before>{_DAY})(?:st|nd|rd|th)? (?:of )?)?(?P<month>{MONTH})\b\.?"
    rf"(?: (?P<after>{_DAY})(?:st|nd|rd|th)?(?:[-–]\d{{1,2}})?\b)?(?:,? (?P<late_year>20\d\d))?"
    r"|\bQ(?P<quarter>[1-4]) (?P<quarter_year>20\d\d)"
)
_AHEAD = re.compile(
    r"(?i)\b(?:will|due(?! to)|deadline|upcoming|expires?|renews|launches|ships|starts|ends|begins|until|going to"
    r"|(?:scheduled|planned|slated|set|booked) (?:for|to|on)|plan(?:s|ning) to|target(?:ing| date)?|eta|next \w+"
    r"|(?:is|are) (?:on|(?:mov|leav|fly|start|launch|visit|travell?|meet|com|arriv|join)ing)"
    r"|(?:must|needs? to|has to|should|todo)\b.{0,80}\b(?:by|before))\b"
    r"(?:(?!\b(?:since|as of|from)\b)[^.;(|]){0,50}\(?$"
)
_NOT_AHEAD = re.compile(
    r"(?i)\b(?:was|were|had|did|done|completed|finished|shipped|expired|missed|cancell?ed|every|each|annual(?:ly)?"
    r"|yearly|birthday|anniversary|e\.g|example|said|noted|added|updated|confirmed)\b|~~|✅|^\[x\]"
)


@dataclass(frozen=True, slots=True)
class Awaited:
    words: str
    year: int | None
    month: int
    day: int

    def last_day(self, today: date) -> date | None:
        """Without a year, the latest such day that is over."""
        for year in (self.year,) if self.year else (today.year, today.year - 1):
            with suppress(ValueError):
                if (day := date(year, self.month, self.day or calendar.monthrange(year, self.month)[1])) < today:
                    return day
        return None


def awaited(text: str) -> Awaited | None:
    """The last date in a fact that speaks of it as still to come."""
    found = None
    for match in _DATE.finditer(text):
        day, year = match["day"] or match["before"] or match["after"], match["year"] or match["late_year"]
        is_date = day or year or match["quarter"]
        if is_date and (found or _AHEAD.search(text, max(match.start() - 140, 0), match.start())):
            month = int(match["number"] or 0) or int(match["quarter"] or 0) * 3
            month = month or _MONTHS.find((match["month"] or "Jan")[:3]) // 4 + 1
            found = Awaited(match[0].rstrip("."), int(year or match["quarter_year"] or 0) or None, month, int(day or 0))
    return found if found and not _NOT_AHEAD.search(text) else None


_WORTH_A_LOOK = re.compile(
    r"\d|current|now|moment|tomorrow|tonight|yesterday|next|this|last|status|progress|ed on|wait"
)
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^“”]*”")
_GENERAL = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|every|each|always|never|usually|e\.g|example|what|which|how)\b|\?"
)
_SOON = r"tomorrow|tonight|yesterday|(?:next|this|last) (?:week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_VERSION = r"[A-Z][A-Za-z.+#]+ v?\d+(?:\.\d+)*|v?\d+\.\d+\.\d+"
_PERISHABLE = (
    (14, "two weeks", rf"(?i)(?<!the )(?<!today [+&] )(?<!today and )\b(?:{_SOON})\b"),
    (60, "two months", r"(?i)(?<!the )\b(?:next|this|last) (?:month|sprint)\b"),
    (90, "three months", r"(?i)\b(?:currently|right now|at the moment|for now)\b(?!-)"),
    (90, "three months", r"(?i)\b(?:in progress|blocked on|waiting (?:on|for)|status\W+(?:pending|blocked|waiting))\b"),
    (180, "six months", rf"\b(?:uses?|using|runs?|running|on|is|version:?) (?:{_VERSION})\b"),
)
_PATTERNS = [(days, span, re.compile(pattern)) for days, span, pattern in _PERISHABLE]
_CONFIRMED_DAYS, _SHORT_NOTE, _WHOLE_PAGE = 90, 100, 4


@dataclass(frozen=True, slots=True)
class _Suspect:
    line: int
    text: str
    under: tuple[str, ...]
    can_be_dated: bool
    awaits: Awaited | None = None
    words: str = ""
    days: int = 0
    span: str = ""


class Stale(Rule[list[_Suspect]]):
    id = "stale"

    def __init__(self) -> None:
        self._past: Past | None = None

    def note(self, document: Document) -> list[_Suspect]:
        found = []
        for fact in statements(document):
            if not _WORTH_A_LOOK.search(fact.text.lower()) or fact.text.lower().startswith("as of"):
                continue
            suspect, plain = (
                partial(_Suspect, fact.line, fact.text, fact.place, fact.kind is not Kind.ROW),
                _QUOTED.sub("", fact.text),
            )
            if awaits := awaited(plain[:2000]):
                found.append(suspect(awaits))
            elif not (DATE.search(plain) or _GENERAL.search(plain) or is_standing_rule(plain)):
                matches = ((match, days, span) for days, span, each in _PATTERNS if (match := each.search(plain)))
                found += [suspect(None, match[0], days, span) for match, days, span in matches][:1]
        return found

    def find(self, survey: Survey, notes: Mapping[str, list[_Suspect]]) -> Iterator[Finding]:
        tip = survey.opened.repo.head()
        if not (notes and tip):
            return
        if not (self._past and self._past.serves(tip)):
            self._past = Past(survey.opened.memory, tip)
        for path, suspects in notes.items():
            if survey.is_record(path) or survey.is_procedure(path) or "/." in f"/{path}":
                continue
            verdicts = [(each, verdict) for each in suspects if (verdict := _judge(survey, self._past, path, each))]
            if len(verdicts) >= _WHOLE_PAGE and not survey.in_context(path):
                yield self._page([Citation(path, each.line, each.text, each.under) for each, _ in verdicts])
            else:
                yield from (self._fact(path, each, *verdict) for each, verdict in verdicts)

    def _fact(self, path: str, suspect: _Suspect, severity: Severity, message: str) -> Finding:
        place = Citation(path, suspect.line, suspect.text, suspect.under)
        options = [
            Fix("It is still true", confirms=place),
            *[Fix("Date it", partial(_date_it, place=place))] * suspect.can_be_dated,
            fixes.edit(place),
            fixes.forget([place]),
        ]
        return self.finding(severity, message, [place], options, "The agent takes this to be true today.")

    def _page(self, places: list[Citation]) -> Finding:
        return self.finding(
            "info",
            f"{len(places):,} facts in one file speak of dates or states that are long past",
            places,
            [
                fixes.edit(places[0], "Edit the file"),
                fixes.forget(places, f"Forget these {len(places):,} facts"),
                Fix("They are still true", dismisses=True),
            ],
            "The whole page may be out of date.",
        )


def _judge(survey: Survey, past: Past, path: str, suspect: _Suspect) -> tuple[Severity, str] | None:
    now, is_near = wording.now(), survey.in_context(path)
    confirmed_days = (now - survey.marks.confirmed_at(suspect.under, suspect.text)) / DAY
    if suspect.awaits:
        today = date.fromtimestamp(now)
        if (day := suspect.awaits.last_day(today)) is None or confirmed_days < (today - day).days:
            return None
        if suspect.awaits.year or past.held(path, suspect.text, (today - day).days):
            return "warning" if is_near else "info", f"A date has passed: {suspect.awaits.words}"
        return None
    # Outside context, longer prose is mostly quoted material, whose "currently" is not the agent's belief.
    is_minor = suspect.days > _CONFIRMED_DAYS or len(suspect.text) > _SHORT_NOTE or not suspect.can_be_dated
    if confirmed_days < max(suspect.days, _CONFIRMED_DAYS) or (is_minor and not is_near):
        return None
    if not past.held(path, suspect.text, suspect.days):
        return None
    if suspect.days > _CONFIRMED_DAYS:
        return "info", f"A version has gone unconfirmed for over {suspect.span}: {suspect.words.partition(' ')[2]}"
    return "warning" if is_near else "info", f"“{suspect.words}” was written over {suspect.span} ago"


def _date_it(stage: Staging, place: Citation) -> Intent:
    written = origin(stage.memory, None, place)
    day = date.fromtimestamp(written.time if written else wording.now())
    box = box[0] if (box := re.match(r"\[.\] ", place.text)) else ""
    fixes.reword(stage, place, f"{box}As of {day}: {place.text[len(box) :]}")
    return Intent("edit", f"Date a fact in {place.path}")
