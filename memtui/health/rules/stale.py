"""Facts that time has probably overtaken."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

from memtui import cancel, wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health import fixes
from memtui.health.dates import Mention, mentions
from memtui.health.findings import Citation, Finding, Fix, Severity, quoted
from memtui.health.origins import origin
from memtui.health.prose import DATE, DONE, OPEN, is_log_heading, statements, word_test
from memtui.health.rule import DAY, Past, Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import IN_ITEM, Fact, Kind
from memtui.memory.instructions import is_standing_rule
from memtui.patterns import lazy_pattern

_AHEAD = lazy_pattern(
    r"(?i)(?:\b(?:will|due(?! to)|deadline|upcoming|expires?|renews|launches|ships|starts|ends|begins|until"
    r"|going to|(?:scheduled|planned|slated|set|booked) (?:for|to|on)|plan(?:s|ning) to|target(?:ing| date)?|eta"
    r"|review by|next \w+|(?:is|are) (?:on|(?:mov|leav|fly|start|launch|visit|travell?|meet|com|arriv|join)ing)"
    r"|(?:must|needs? to|has to|should|todo)\b.{0,80}\b(?:by|before)"
    r"|frist|fällig|spätestens|échéance|date limite|fecha límite|vence|prazo|scadenza|срок)\b"
    r"|截止|期限|到期|締め?切|마감)"
    r"(?:(?!\b(?:since|as of|from)\b)[^.;(|]){0,50}\(?$"
)
_NOT_AHEAD = lazy_pattern(
    r"(?i)\b(?:was|were|had|did|done|completed|finished|shipped|expired|missed|cancell?ed|every|each|annual(?:ly)?"
    r"|yearly|birthday|born|anniversary|e\.g|example|said|noted|added|created|updated|confirmed|geburtstag|cumpleaños"
    r"|anniversaire|aniversário|compleanno|рождения)\b|~~|[每毎]|生日|생일"
)


def _awaited(text: str, dates: list[Mention]) -> bool:
    """Whether its words look forward to a date. An open to-do does."""
    return text.startswith("[ ] ") or any(_AHEAD.search(text, max(at.start - 140, 0), at.start) for at in dates)


_is_worth_a_look = word_test(
    r"\d|[^\0-\x7f]|curr|now|moment|to(?:mo|ni|d)|yester|next|this|last|block|wait|pend|progr|yet|just|working|stat[eu]"
    r"|stand|estado|woche|zeit|steh|wartet|sema|settimana|ment|demain|domani|attente|ando\b"
)
_WORK = (
    r"status|state|tasks?|todos?|work|focus|session|sprint|priorit\w+|activities|context|blockers|decisions|phase"
    r"|projects?|issues|items|threads|goals|plans?|stand|aufgaben|projekte"
)
_NOW = lazy_pattern(
    r"(?i)(?:^|[—–(:/]|- )[\W_]*(?:"
    r"(?:(?:current|active|open|pending|immediate|ongoing|outstanding"
    rf"|aktuelle[rs]?|offene|laufende) (?:\w+ )?(?:{_WORK})"
    r"|in[ -]progress|upcoming|this week|working on|en cours|en curso|estado a[ct]+ual|em andamento|in corso|в работе"
    r"|diese woche|esta semana|cette semaine|текущ\w+ (?:задач|статус|проект)\w*)\b"
    r"|[进進]行中|本[周週](?!完成)|今週|진행 ?중|(?:[当當目]前"
    r"|現在の)\w{0,2}(?:[状狀][态態況]|任[务務]|[进進]度|[项項]目|重[点點]|工作)"
    r"|(?P<plan>(?:next (?:steps|actions|up|session)|pending|waiting|blocked|blockers|to[- ]?dos?|backlog|action items"
    r"|follow-ups|nächste schritte|prochaines étapes|à faire|pendientes|pendências|próximos pas+os)\b(?!-| \w+ing)"
    r"|待[办辦处處完解实實]|下一步)(?=\W*(?:\w+\W*){0,2}$))"
)
"""Headings and lead-ins over what is true only for a while."""
_CHECKLIST = lazy_pattern(
    r"(?i)\b(?:check\w*|before|after|each|every|daily|weekly|when|criteria"
    r"|procedure|protocol|routine|template|format|sequence|rules"
    r"|vor|antes|avant)\b|清[单單]|[检檢]查|每|チェック"
)
"""Over steps that are taken again and again, whose boxes are meant to stay empty."""
_WAITS = lazy_pattern(
    r"(?i)\b(?:in progress|blocked on|(?<!without )waiting (?:on|for)"
    r"|awaiting|(?:is|still|reply|approval|review) pending"
    r"|not yet \w+ed|not \w+ yet|just (?:launched|started|moved|joined)|(?:is|am|are) working on"
    r"|ausstehend|wartet auf|est[áa] pend[ie]+nte|en attente d\w+|aguardando|esperando)\b|, pending\b|\(pending\)"
    r"|(?:(?<=[,，;；(（])|(?<= -))\s?待(?![办辦定添补補填])|[进進]行中|正在等|⏳"
    r"|(?:^|(?<=[(，]))[*_]*(?:todo|next(?: steps?| up| action)?"
    r"|blockers?|current (?:focus|task|phase|work|project|status)"
    r"|下一步|待[办辦]|[当當]前(?:[阶階]段|[状狀][态態]|任[务務]))[*_]* ?[:：=][*_ ]*[^*_ ]"
)
_STATUS = lazy_pattern(r"(?i)^[\W_]*(?:status|state|stand|estado|statut|[状狀][态態]|状況)[*_ ]*[:：]")
_UNDER_WAY = lazy_pattern(
    rf"{OPEN.pattern}|\b(?:(?:active|in|under) development|planning|waiting|trying)\b|[阶階]段|等待|🔄"
)
_CLAUSE = lazy_pattern(r"(?<=[.!;])\s+(?=\D)|[。；\n]")
_QUOTED = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」")
_GENERAL = lazy_pattern(
    r"(?i)\b(?:if|when(?:ever)?|unless|every|each|always|never|usually"
    r"|e\.g|example|what|which|how|legend)\b|[?？每]|如果|[图圖凡]例|[周週][一二三四五六日] ?\d"
)
_SOON = (
    r"\b(?:tomorrow|tonight|yesterday|today (?:at )?\d+"
    r"|(?:next|this|last) (?:week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|(?:nächste|diese|letzte) Woche"
    r"|übermorgen|(?:próxima|esta) semana|semana que v[ie]+ne?m?|amanhã|demain|semaine prochaine|cette semaine|domani"
    r"|prossima settimana|завтра|следующей неделе)\b|(?<![线線一以])下[周週]|明天|来週|내일|다음 주"
)
_NOWADAYS = (
    r"\b(?:currently|right now|at the moment|for now|derzeit|zurzeit|actualmente|actuellement|atualmente)\b(?!-)"
    r"(?! (?:serv|based|liv|employ|work\w* (?:at|as|for)))"  # A job or a home lasts for years.
)
_VERSION = r"[A-Z][A-Za-z.+#]+ v?\d+(?:\.\d+)*|v?\d+\.\d+\.\d+"
_PERISHABLE = (
    (14, "two weeks", lazy_pattern(rf"(?i)(?<!the )(?<!today [+&] )(?<!today and )(?:{_SOON})")),
    (60, "two months", lazy_pattern(r"(?i)(?<!the )\b(?:next|this|last) (?:month|sprint)\b|下[个個]月|来月")),
    (90, "three months", lazy_pattern(rf"(?i){_NOWADAYS}|目前(?:正在|[处處][于於])|近期在|最近在")),
    (180, "six months", lazy_pattern(rf"\b(?:uses?|using|runs?|running|on|is|version:?) (?:{_VERSION})\b")),
)
_CONFIRMED_DAYS, _SHORT_NOTE, _LONGEST = 90, 100, 2000
_STATUS_DAYS, _MOST_SHOWN, _LONGEST_TITLE = 30, 12, 300
_SETTLED = ("[x]", "[X]", "✅", "~~", "None", "(", "_(", "*(")
"""How a finished item or a placeholder starts."""


@dataclass(frozen=True, slots=True)
class _Suspect:
    line: int
    text: str
    under: tuple[str, ...]
    can_be_dated: bool
    dates: tuple[Mention, ...] = ()
    is_awaited: bool = False
    body: tuple[Citation, ...] = ()
    """A status; or for a heading, the facts under it, which must all be as old."""
    words: str = ""
    days: int = 0
    span: str = ""
    can_be_forgotten: bool = True
    is_status: bool = False
    """Whether its body counts outside context too."""
    needs_context: bool = False
    """Whether it counts only in a file that is in context."""


class _Page:
    """Most files of a memory are records, so the suspects are picked only once they are asked for."""

    def __init__(self, document: Document) -> None:
        self._sections = list(_sections(document))
        facts = statements(document, with_description=True, with_stamped=True)
        self._facts = [
            (fact.kind, Citation.of("", fact))
            for fact in facts
            if fact.kind is Kind.DESCRIPTION or _is_worth_a_look(fact.text[:_LONGEST])
        ]

    @cached_property
    def suspects(self) -> list[_Suspect]:
        facts, self._facts = self._facts, []
        return [*self._sections, *(each for kind, fact in facts if (each := _suspect(kind, fact)))]


class Stale(Rule[_Page]):
    id = "stale"

    def __init__(self) -> None:
        self._past: Past | None = None

    def note(self, document: Document) -> _Page:
        return _Page(document)

    def find(self, survey: Survey, notes: Mapping[str, _Page]) -> Iterator[Finding]:
        tip = survey.opened.repo.head()
        if not (notes and tip):
            return
        if not (self._past and self._past.serves(tip)):
            self._past = Past(survey.opened.memory, tip)
        for path in filter(survey.is_belief, notes):
            cancel.check()
            verdicts, told = [], set[Citation]()
            for suspect in notes[path].suspects:
                # A status in a section that is stale as a whole is told once.
                is_told = not suspect.dates and not told.isdisjoint(suspect.body)
                if not is_told and (verdict := _judge(survey, self._past, path, suspect)):
                    verdicts.append((suspect, verdict))
                    told.update(suspect.body, [Citation("", suspect.line, suspect.text, suspect.under)])
            if len(verdicts) > 1 and not survey.in_context(path):
                yield self._page(path, [each for each, _ in verdicts])
            else:
                yield from (self._fact(path, each, *verdict) for each, verdict in verdicts)

    def _fact(self, path: str, suspect: _Suspect, severity: Severity, message: str) -> Finding:
        place = Citation(path, suspect.line, suspect.text, suspect.under)
        options = [
            Fix("It is still true", confirms=place),
            *[Fix("Date it", partial(_date_it, place=place))] * suspect.can_be_dated,
            fixes.edit(place),
            *[fixes.forget([place])] * suspect.can_be_forgotten,
        ]
        finding = self.finding(severity, message, [place], options, "The agent takes this to be true today.")
        under = [each.in_file(path) for each in suspect.body if not each.text.startswith(_SETTLED)][:_MOST_SHOWN]
        return replace(finding, places=tuple(dict.fromkeys((place, *under))))

    def _page(self, path: str, suspects: list[_Suspect]) -> Finding:
        cited = {Citation(path, each.line, each.text, each.under): each for each in suspects}
        places = sorted(cited, key=lambda place: place.line or 0)
        facts = [place for place in places if cited[place].can_be_forgotten]
        return self.finding(
            "info",
            f"{len(places):,} places in one file speak of dates or states that are long past",
            places,
            [
                fixes.edit(places[0], "Edit the file"),
                *[fixes.forget(facts, f"Forget {wording.count(len(facts), 'fact')}")] * bool(facts),
                Fix("They are still true", dismisses=True),
            ],
            "The whole page may be out of date.",
        )


def _suspect(kind: Kind, fact: Citation) -> _Suspect | None:
    text, is_description = fact.text[:_LONGEST], kind is Kind.DESCRIPTION
    is_status = is_description or bool(_STATUS.match(text))
    if text.lower().removeprefix("[ ] ").startswith("as of"):
        return None
    can_be_dated, plain = not is_description and kind is not Kind.ROW, _QUOTED.sub("", text)
    is_stamped = any(DATE.search(title, 0, _LONGEST_TITLE) for title in fact.under)
    suspect = _Suspect(
        fact.line or 0,
        fact.text,
        fact.under,
        can_be_dated,
        can_be_forgotten=not is_description,
        needs_context=is_stamped,
    )
    if plain.startswith(("[x]", "[X]", "~~")):
        return None
    if dates := mentions(plain):
        for clause in _CLAUSE.split(plain):
            is_over = _NOT_AHEAD.search(clause) or (DONE.search(clause) and not plain.startswith("[ ] "))
            if not is_over and (own := dates if clause == plain else mentions(clause)):
                is_awaited = _awaited(clause, own)
                suspect = replace(suspect, dates=(*suspect.dates, *own), is_awaited=is_awaited or suspect.is_awaited)
    word = (OPEN if is_description else _UNDER_WAY if is_status else _WAITS).search(plain)
    passing = not (word or dates or is_status or is_stamped) and next(
        ((days, span, match) for days, span, pattern in _PERISHABLE if (match := pattern.search(plain))), None
    )
    if not (word or passing) or _is_general(plain, fact.under):
        return suspect if suspect.dates else None
    if passing:
        days, span, match = passing
        # Outside context, prose is mostly quoted material, whose "currently" is not the agent's belief.
        is_own_note = kind in IN_ITEM and plain == text and len(text) <= _SHORT_NOTE and match[0].isascii()
        needs_context = days > _CONFIRMED_DAYS or not is_own_note
        return replace(suspect, words=match[0], days=days, span=span, needs_context=needs_context)
    at = text.find(word[0]) if word else 0
    words = f"…{text[at - 20 :]}" if at > 30 else text
    return replace(suspect, body=(fact,), words=words, is_status=is_status and not is_stamped)


def _is_general(text: str, under: tuple[str, ...]) -> bool:
    return bool(_GENERAL.search(text) or is_standing_rule(text) or _is_checklist(under))


def _is_checklist(titles: tuple[str, ...]) -> bool:
    return any(_CHECKLIST.search(title, 0, _LONGEST_TITLE) for title in titles[-2:])


def _sections(document: Document) -> Iterator[_Suspect]:
    """The outermost headings and lead-ins that announce the present or have to-dos, each with what stands under it."""
    bodies: dict[Fact, list[Fact]] = {}
    within: dict[Fact, Fact] = {}
    boxes: dict[Fact, list[Fact]] = defaultdict(list)
    for fact in document.facts if document.is_prose else ():
        if heading := fact.parent and within.get(fact.parent):
            within[fact] = heading
            bodies[heading] += [fact] * fact.is_claim
            continue
        if fact.parent and fact.text.startswith("[ ] "):
            boxes[fact.parent].append(fact)
        is_title = fact.kind is Kind.HEADING or fact.text.endswith((":", ":**", "：", "：**"))
        if is_title and len(fact.text) < _SHORT_NOTE and _NOW.search(fact.text):
            within[fact], bodies[fact] = fact, []
    for heading, body in (bodies | boxes).items():
        titles = (*heading.place, heading.text)
        if any(map(is_log_heading, titles)) or _is_checklist(titles):
            continue
        if all(is_standing_rule(each.text[:_LONGEST]) or each.text.startswith(_SETTLED) for each in body):
            continue
        # Any old report ends in next steps.
        is_present = (
            heading.kind is Kind.HEADING and (match := _NOW.match(heading.text[:_LONGEST_TITLE])) and not match["plan"]
        )
        yield _Suspect(
            heading.line,
            heading.text,
            heading.place,
            can_be_dated=False,
            can_be_forgotten=False,
            body=tuple(Citation.of("", each) for each in body),
            words=heading.text,
            is_status=bool(is_present),
        )


def _passed(past: Past, path: str, suspect: _Suspect, is_near: bool, confirmed_days: float) -> Mention | None:
    today = date.fromtimestamp(wording.now())
    over = [(day, each) for each in suspect.dates if (day := each.last_day(today))]
    if not over or len(over) < len(suspect.dates):
        return None
    day, last = max(over, key=lambda each: (bool(each[1].year), each[0]))
    if confirmed_days < (days := (today - day).days):
        return None
    if suspect.is_awaited:
        return last if last.year or past.held(path, suspect.text, days + 1) else None
    # In any language, a fact that was written before its date looked forward to it. A day more allows for time zones.
    return last if is_near and last.day and past.held(path, suspect.text, days + 2, False) else None


def _judge(survey: Survey, past: Past, path: str, suspect: _Suspect) -> tuple[Severity, str] | None:
    is_near = survey.in_context(path)
    if suspect.needs_context and not is_near:
        return None
    severity: Severity = "warning" if is_near else "info"
    confirmed_days = (wording.now() - survey.marks.confirmed_at(suspect.under, suspect.text)) / DAY
    if last := _passed(past, path, suspect, is_near, confirmed_days):
        return severity, f"A date has passed: {last.words}"
    if suspect.body:
        if confirmed_days < _CONFIRMED_DAYS or not (is_near or suspect.is_status):
            return None
        if not all(past.held(path, each.text, _STATUS_DAYS) for each in suspect.body):
            return None
        return severity, f"A status has not changed for over a month: {quoted(suspect.words, 50)}"
    if not suspect.days:
        return None
    if confirmed_days < max(suspect.days, _CONFIRMED_DAYS):
        return None
    if not past.held(path, suspect.text, suspect.days):
        return None
    if suspect.days > _CONFIRMED_DAYS:
        return "info", f"A version has gone unconfirmed for over {suspect.span}: {suspect.words.partition(' ')[2]}"
    return severity, f"“{suspect.words}” was written over {suspect.span} ago"


def _date_it(stage: Staging, place: Citation) -> Intent:
    written = origin(stage.memory, None, place)
    day = date.fromtimestamp(written.time if written else wording.now())
    box = box[0] if (box := re.match(r"\[.\] ", place.text)) else ""
    fixes.reword(stage, place, f"{box}As of {day}: {place.text[len(box) :]}")
    return Intent("edit", f"Date a fact in {place.path}")
