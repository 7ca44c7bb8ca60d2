"""Facts that time has probably overtaken."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from memtui import wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health import fixes
from memtui.health.dates import Mention, mentions
from memtui.health.findings import Citation, Finding, Fix, Severity, quoted
from memtui.health.origins import origin
from memtui.health.prose import DATE, DONE, OPEN, statements
from memtui.health.rule import DAY, Past, Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import IN_ITEM, Fact, Kind
from memtui.memory.instructions import is_standing_rule

_AHEAD = re.compile(
    r"(?i)(?:\b(?:will|due(?! to)|deadline|upcoming|expires?|renews|launches|ships|starts|ends|begins|until"
    r"|going to|(?:scheduled|planned|slated|set|booked) (?:for|to|on)|plan(?:s|ning) to|target(?:ing| date)?|eta"
    r"|next \w+|(?:is|are) (?:on|(?:mov|leav|fly|start|launch|visit|travell?|meet|com|arriv|join)ing)"
    r"|(?:must|needs? to|has to|should|todo)\b.{0,80}\b(?:by|before)"
    r"|frist|fällig|spätestens|échéance|date limite|fecha límite|vence|prazo|scadenza|срок)\b"
    r"|截止|期限|到期|締め?切|마감)"
    r"(?:(?!\b(?:since|as of|from)\b)[^.;(|]){0,50}\(?$"
)
_NOT_AHEAD = re.compile(
    r"(?i)\b(?:was|were|had|did|done|completed|finished|shipped|expired|missed|cancell?ed|every|each|annual(?:ly)?"
    r"|yearly|birthday|anniversary|e\.g|example|said|noted|added|updated|confirmed)\b|~~|^\[x\]|每|毎"
)


def _awaited(text: str, dates: list[Mention]) -> bool:
    """Whether its words look forward to a date. An open to-do does."""
    return text.startswith("[ ] ") or any(_AHEAD.search(text, max(at.start - 140, 0), at.start) for at in dates)


_WORTH_A_LOOK = re.compile(
    r"\d|current|now|moment|tomorrow|tonight|yesterday|next|this|last|ed on|wait|end|progress|[待中]"
)
_NOW = re.compile(
    r"(?i)^[\W_]*(?:(?:(?:current|active|open|pending|immediate|aktuelle[rs]?|offene) (?:\w+ )?(?:status|state|tasks?"
    r"|todos?|work|focus|session|sprint|priorit\w+|activities|context|blockers|decisions|phase|stand|aufgaben)"
    r"|in progress|upcoming|this week|en cours|en curso|estado a[ct]+ual|em andamento)\b"
    r"|[进進]行中|本[周週]|今週|[当當]前(?:[状狀][态態]|任[务務]|[进進]度)"
    r"|(?P<plan>(?:next (?:steps|actions|up)|pending|waiting|blocked|to-?dos?|nächste schritte|prochaines étapes"
    r"|pendientes|próximos pas+os)\b|待[办辦]|下一步))"
)
"""Headings over what is true only for a while."""
_WAITS = re.compile(
    r"(?i)\b(?:in progress|blocked on|waiting (?:on|for)|awaiting|(?:is|still|reply|approval|review) pending"
    r"|ausstehend|est[áa] pend[ie]+nte)\b|(?<=[,，;；])\s?待|[进進]行中"
)
_STATUS = re.compile(r"(?i)^[\W_]*(?:status|state|stand|estado|statut|[状狀][态態]|状況)[*_ ]*[:：]")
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
    (180, "six months", rf"\b(?:uses?|using|runs?|running|on|is|version:?) (?:{_VERSION})\b"),
)
_PATTERNS = [(days, span, re.compile(pattern)) for days, span, pattern in _PERISHABLE]
_CONFIRMED_DAYS, _SHORT_NOTE, _WHOLE_PAGE, _LONGEST = 90, 100, 4, 2000
_STATUS_DAYS = 30


@dataclass(frozen=True, slots=True)
class _Suspect:
    line: int
    text: str
    under: tuple[str, ...]
    can_be_dated: bool
    dates: tuple[Mention, ...] = ()
    is_awaited: bool = False
    body: tuple[str, ...] = ()
    """For a heading, the facts under it, which must all be as old."""
    words: str = ""
    days: int = 0
    span: str = ""
    can_be_forgotten: bool = True
    needs_context: bool = False
    """Whether it counts only in a file that is in context."""


class Stale(Rule[list[_Suspect]]):
    id = "stale"

    def __init__(self) -> None:
        self._past: Past | None = None

    def note(self, document: Document) -> list[_Suspect]:
        facts = statements(document, with_description=True)
        return [*_sections(document), *filter(None, map(_suspect, facts))]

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
            facts = [Citation(path, each.line, each.text, each.under) for each, _ in verdicts if each.can_be_forgotten]
            if len(facts) >= _WHOLE_PAGE and not survey.in_context(path):
                yield self._page(facts)
                verdicts = [(each, verdict) for each, verdict in verdicts if not each.can_be_forgotten]
            yield from (self._fact(path, each, *verdict) for each, verdict in verdicts)

    def _fact(self, path: str, suspect: _Suspect, severity: Severity, message: str) -> Finding:
        place = Citation(path, suspect.line, suspect.text, suspect.under)
        options = [
            Fix("It is still true", confirms=place),
            *[Fix("Date it", partial(_date_it, place=place))] * suspect.can_be_dated,
            fixes.edit(place),
            *[fixes.forget([place])] * suspect.can_be_forgotten,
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


def _suspect(fact: Fact) -> _Suspect | None:
    text, is_description = fact.text[:_LONGEST], fact.kind is Kind.DESCRIPTION
    is_status = is_description or bool(_STATUS.match(text))
    if text.lower().startswith("as of") or not (is_status or _WORTH_A_LOOK.search(text.lower())):
        return None
    can_be_dated, plain = not is_description and fact.kind is not Kind.ROW, _QUOTED.sub("", text)
    suspect = _Suspect(fact.line, fact.text, fact.place, can_be_dated, can_be_forgotten=not is_description)
    is_general = bool(_GENERAL.search(plain) or is_standing_rule(plain))
    if (word := (OPEN if is_status else _WAITS).search(plain)) and not is_general:
        words = plain[max(word.start() - 20, 0) :] if word.start() > 30 else plain
        return replace(
            suspect, body=(fact.text,), words=f"{'…' * (words != plain)}{words}", needs_context=not is_status
        )
    if dates := mentions(plain):
        is_over = _NOT_AHEAD.search(plain) or (DONE.search(plain) and not plain.startswith("[ ] "))
        return None if is_over else replace(suspect, dates=tuple(dates), is_awaited=_awaited(plain, dates))
    for days, span, pattern in () if is_status or is_general or DATE.search(plain) else _PATTERNS:
        if match := pattern.search(plain):
            # Outside context, prose is mostly quoted material, whose "currently" is not the agent's belief.
            is_own_note = fact.kind in IN_ITEM and plain == text and len(text) <= _SHORT_NOTE
            needs_context = days > _CONFIRMED_DAYS or not is_own_note
            return replace(suspect, words=match[0], days=days, span=span, needs_context=needs_context)
    return None


def _sections(document: Document) -> Iterator[_Suspect]:
    """The outermost headings that announce the present, each with what stands under it."""
    bodies: dict[Fact, list[str]] = {}
    within: dict[Fact, Fact] = {}
    for fact in document.facts if document.is_prose else ():
        if heading := fact.parent and within.get(fact.parent):
            within[fact] = heading
            bodies[heading] += [fact.text] * fact.is_claim
        elif fact.kind is Kind.HEADING and _NOW.search(fact.text[:200]):
            within[fact], bodies[fact] = fact, []
    for heading, body in bodies.items():
        if body and not all(is_standing_rule(each[:_LONGEST]) for each in body):
            suspect = _Suspect(heading.line, heading.text, heading.place, False, can_be_forgotten=False)
            # Any old report ends in next steps.
            is_plan = bool((match := _NOW.search(heading.text[:200])) and match["plan"])
            yield replace(suspect, body=tuple(body), words=heading.text, needs_context=is_plan)


def _judge(survey: Survey, past: Past, path: str, suspect: _Suspect) -> tuple[Severity, str] | None:
    now, is_near = wording.now(), survey.in_context(path)
    confirmed_days = (now - survey.marks.confirmed_at(suspect.under, suspect.text)) / DAY
    if suspect.needs_context and not is_near:
        return None
    if suspect.dates:
        today = date.fromtimestamp(now)
        over = [(day, each) for each in suspect.dates if (day := each.last_day(today))]
        if len(over) < len(suspect.dates):
            return None
        day, last = max(over, key=lambda each: (bool(each[1].year), each[0]))
        if confirmed_days < (days := (today - day).days):
            return None
        # In any language, a fact that was written before its date looked forward to it.
        if not (suspect.is_awaited or last.day):
            return None
        if (suspect.is_awaited and last.year) or past.held(path, suspect.text, days + 1, suspect.is_awaited):
            return "warning" if is_near else "info", f"A date has passed: {last.words}"
        return None
    if suspect.body:
        if confirmed_days < _CONFIRMED_DAYS:
            return None
        if not all(past.held(path, each, _STATUS_DAYS) for each in suspect.body):
            return None
        return (
            "warning" if is_near else "info",
            f"A status has not changed for over a month: {quoted(suspect.words, 50)}",
        )
    if confirmed_days < max(suspect.days, _CONFIRMED_DAYS):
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
