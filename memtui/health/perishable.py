"""Picks out what a file says that is true only for a while. The rule `stale` judges whether that while is over."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from memtui.health.dates import Mention, mentions
from memtui.health.findings import Citation
from memtui.health.prose import DATE, DONE, OPEN, is_log_heading, statements, word_test
from memtui.memory.document import Document
from memtui.memory.facts import IN_ITEM, Fact, Kind
from memtui.memory.instructions import is_standing_rule
from memtui.patterns import lazy_pattern

_AHEAD = lazy_pattern(
    r"(?i)(?:\b(?:will|due(?! to)|deadline|upcoming|expires?|renews|launches|ships|starts|ends|begins|until"
    r"|going to|(?:scheduled|planned|slated|set|booked) (?:for|to|on)|plan(?:s|ning) to|target(?:ing| date)?|eta"
    r"|(?<!as )expected(?= (?:by|on|in|around|for|to)\b| ?[~:\d]| $)"
    r"|review by|next \w+|(?:is|are) (?:on|(?:mov|leav|fly|start|launch|visit|travell?|meet|com|arriv|join)ing)"
    r"|(?:must|needs? to|has to|should|todo|submit|send|apply|renew|pay|file|book|finish)\b.{0,80}\b(?:by|before)"
    r"|frist|fällig|spätestens|échéance|date limite|fecha límite|vence|prazo|scadenza|срок)\b"
    r"|下次|[预預][计計]|截止|期限|到期|締め?切|마감)"
    r"(?:(?!\b(?:since|as of|from)\b)[^.;(|]){0,50}\(?$"
)
_BEHIND = lazy_pattern(
    r"(?i)\b(?:was|were|had|did|done|completed|finished|shipped|expired|missed|cancell?ed|said|noted|added|created"
    r"|updated|confirmed)\b"
)
_STAMPED = lazy_pattern(
    r"(?i)(?:\b(?:added|created|updated|verified|confirmed|noted|recorded"
    r"|since|as of|desde|seit|depuis)(?: on)?|✅)\W*$"
)
"""Before a date that tells when something was done. An agent often has that day wrong, and even in the future."""
_TIMELESS = lazy_pattern(
    r"(?i)\b(?:every|each|annual(?:ly)?|yearly|birthday|born|anniversary|e\.g|example|geburtstag|cumpleaños"
    r"|anniversaire|aniversário|compleanno|рождения)\b|~~|[每毎]|生日|생일"
)
_DAY = lazy_pattern(r"(?<![\w/-])20\d\d-[01]\d-[0-3]\d(?![\d/_-]|\.md)")
_STAMP = lazy_pattern(
    r"(?im)^[ >*_-]{0,8}(?:(?:last[ _-])?(?:updated?|modified)|(?:最[后後])?更新(?:[时時][间間])?|stand)"
    r"[\W_]{1,8}20\d\d-"
)


def _awaited(text: str, dates: list[Mention]) -> bool:
    """Whether its words look forward to a date. An open to-do does."""
    return text.startswith("[ ] ") or any(_AHEAD.search(text, max(at.start - 140, 0), at.start) for at in dates)


_is_worth_a_look = word_test(
    r"\d|[^\0-\x7f]|curr|now|moment|to(?:mo|ni|d)|yester|next|this|last|block|wait|pend|progr|yet|just|working|stat[eu]"
    r"|still|need|ongoing|develop|hold|under|present|remain|^\W*not\W*$"
    r"|stand|estado|woche|zeit|steh|wartet|sema|settimana|ment|demain|domani|attente|ando\b"
)
_WORK = (
    r"status|state|tasks?|todos?|work|focus|session|sprint|priorit\w+|activities|context|blockers|decisions|phase"
    r"|projects?|issues|items|threads|goals?|plans?|progress|situation|objectives?|research|loops|deals|leads"
    r"|positions|applications|milestone|stand|aufgaben|projekte"
)
_NOW = lazy_pattern(
    r"(?i)(?:^|[—–(（:：/]|- )[\W_]*(?:"
    r"(?:(?:current|active|open|pending|immediate|ongoing|outstanding"
    rf"|aktuelle[rs]?|offene|laufende) (?:\w+ )?(?:{_WORK})"
    r"|(?:system|project|deployment) (?:status|state)(?=\W*20\d\d)|known (?:issues|problems|bugs)"
    r"|active(?=\)?$)|(?<=\()pending(?=\)$)|(?<=[—–-] )(?:expired|broken|paused|on hold)$"
    r"|in[ -]progress|upcoming|this week|working on|en cours|en curso|estado a[ct]+ual|em andamento|in corso|в работе"
    r"|diese woche|esta semana|cette semaine|текущ\w+ (?:задач|статус|проект)\w*)\b"
    r"|系[统統][状狀][态態]\w{0,2}(?=\W*20\d\d)|已知[问問][题題]"
    r"|[进進]行中|本[周週](?!完成)|今週|진행 ?중|(?:[当當目]前|活[跃躍]"
    r"|現在の)\w{0,2}(?:[状狀][态態況]|任[务務]|[进進]度|[项項]目|重[点點]|工作|[关關][注係]|[阶階]段|持[仓倉]|目[标標])"
    r"|(?P<plan>(?:next (?:steps|actions?|up|session|phase)|pending|waiting|blocked|blockers"
    r"|to[- ]?dos?|backlog|action items"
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
    r"(?i)\b(?:in progress|blocked on|(?<!without )(?<!no )(?<!stop )(?<!from )waiting (?:on|for)"
    r"|awaiting|(?:is|still|reply|approval|review) pending"
    r"|not yet \w+ed|not \w+ yet|just (?:launched|started|moved|joined)|(?:is|am|are) working on"
    r"|(?:in|under) development|on hold|ongoing since|through present|(?:is|are) next|(?-i:BLOCKED(?= [—–(]| by))"
    r"|not (?:yet )?(?:built|started|deployed)"
    r"|still (?:open|needs?|to do|broken|missing|blocked|failing|waiting)|needs (?:\w+ )?action"
    r"|ausstehend|wartet auf|est[áa] pend[ie]+nte|en attente d\w+|aguardando|esperando)\b"
    r"|(?:[,(—–]|\s-) ?pending\b|(?<=\w )pending[.)*]*$|尚未|[开開][发發]中|未(?:[实實][现現]|部署)"
    r"|(?:(?<=[,，;；(（])|(?<= -))\s?待(?![办辦定添补補填])|[进進]行中|正在等|⏳"
    r"|(?:^|(?<=[(，]))[*_]*(?:todo|pending|remaining|next(?:[ _](?:steps?|up|action|task))?"
    r"|blockers?|current (?:focus|task|phase|work|project|status)"
    r"|下一步|待[办辦]|[当當]前(?:[阶階]段|[状狀][态態]|任[务務]))[*_]* ?[:：=][*_ ]*[^*_ ]"
)
_LASTING = lazy_pattern(
    r"(?i)\b(?:known|backlog|research|activities|positions|goals?|projects?|development|yet|ongoing|on hold)\b"
    r"|已知|持[仓倉]|目[标標]|[项項]目|[开開][发發]中|尚未|待完善|[关關]注"
)
"""Marks a state that may well hold for months."""
_LEGEND = lazy_pattern(r"→.*→|(?:[,/|] ?[\w -]{3,14}){3}")
"""A status that lists several states is a form."""
_BLANK = lazy_pattern(r"[_*]*\(\w+\)[_*]*")
_BRACKETED = lazy_pattern(
    r"(?P<label>[^:：]{1,60}[:：](?:\*\*|__)? *)?(?P<italics>[_*]?)[(\[（](?P<words>[^()\[\]（）\d]+)[)\]）][_*]?"
)
_DATE_LINE = lazy_pattern(r"(?i)[ >*_-]{0,8}(?:date|datum|fecha|日期)[*_ ]{0,3}[:：].{0,40}20\d\d")
_STATUS = lazy_pattern(r"(?i)^[\W_]*(?:status|state|stand|estado|statut|[状狀][态態]|状況)[*_ ]*[:：]")
_UNDER_WAY = lazy_pattern(
    rf"{OPEN.pattern}|\b(?:(?:active|in|under) development|planning|waiting|trying)\b|[阶階]段|等待|🔄"
)
_UNFINISHED = lazy_pattern(rf"{OPEN.pattern}|\bremains?\W*$|\b(?:in PR|still blocks)\b|START HERE")
_CLAUSE = lazy_pattern(r"(?<=[.!;])\s+(?=\D)|[。；\n]")
_QUOTED = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」")
_GENERAL = lazy_pattern(
    r"(?i)\b(?:if|when(?:ever)?|unless|every|each|always|never|usually"
    r"|e\.g|example|what|which|how|legend|format)\b|[?？每]|如果|格式|[图圖凡]例|[周週][一二三四五六日] ?\d"
)
_SOON = (
    r"\b(?:tomorrow|tonight|yesterday|today (?:at )?\d+"
    r"|(?:next|this|last) (?:week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|(?:nächste|diese|letzte) Woche"
    r"|übermorgen|(?:próxima|esta) semana|semana que v[ie]+ne?m?|amanhã|demain|semaine prochaine|cette semaine|domani"
    r"|prossima settimana|завтра|следующей неделе)\b|(?<![线線一以])下[周週]|明天|今晚|来週|내일|다음 주"
)
_NOWADAYS = (
    r"\b(?:currently|right now|at the moment|for now|derzeit|zurzeit|actualmente|actuellement|atualmente)\b(?!-)"
    r"(?! (?:serv|based|liv|employ|work\w* (?:at|as|for)))"  # A job or a home lasts for years.
)
_VERSION = r"[A-Z][A-Za-z.+#]+ v?\d+(?:\.\d+)+|v?\d+\.\d+\.\d+"
_VERSION_DAYS = 180
_PERISHABLE = (
    (14, "two weeks", lazy_pattern(rf"(?i)(?<!the )(?<!today [+&] )(?<!today and )(?:{_SOON})")),
    (60, "two months", lazy_pattern(r"(?i)(?<!the )\b(?:next|this|last) (?:month|sprint)\b|下[个個]月|来月|本月")),
    (90, "three months", lazy_pattern(rf"(?i){_NOWADAYS}|目前(?:正在|[处處][于於])|近期在|最近在")),
    (_VERSION_DAYS, "six months", lazy_pattern(rf"\b(?:uses?|using|runs?|running|on|is|version:?) (?:{_VERSION})\b")),
)
_SHORT_NOTE, _LONGEST, _LONGEST_TITLE, _DEEPEST = 100, 2000, 300, 3
_TOP_LINES = 10
_CLOSED = ("[x]", "[X]", "~~", "[ ] ~~")
SETTLED = (*_CLOSED, "✅", "None", "(", "_(", "*(")
"""How a finished item or a placeholder starts."""


@dataclass(frozen=True, slots=True)
class Suspect:
    line: int
    text: str
    under: tuple[str, ...]
    can_be_dated: bool
    dates: tuple[Mention, ...] = ()
    awaited: tuple[Mention, ...] = ()
    """Those of its dates that its words look forward to."""
    body: tuple[Citation, ...] = ()
    """A status; or for a heading, the facts under it, which must all be as old."""
    words: str = ""
    days: int = 0
    span: str = ""
    can_be_forgotten: bool = True
    is_status: bool = False
    """Whether its body counts outside context too."""
    needs_context: bool = False
    """Whether it counts only in context. For a status or a date, a file that tracks work will do too."""
    may_last: bool = False


class Page:
    """Most files of a memory are records, so the suspects are picked only once they are asked for."""

    def __init__(self, document: Document) -> None:
        self._sections = [*_sections(document), *_dated_headings(document), *_headings_of_a_day(document)]
        is_stamped = document.is_prose and _STAMP.search(f"{document.text[:_LONGEST]}\n{document.text[-_LONGEST:]}")
        self._days = set(_DAY.findall(document.text)) if is_stamped else set()
        """The days that it names, if it says when it was last updated."""
        top = document.text[:_LONGEST].partition("\n##")[0].splitlines()[:_TOP_LINES]
        self.is_dated = any(map(_DATE_LINE.match, top))
        """Whether it opens with its date, as minutes and memos do."""
        facts = statements(document, with_description=True, with_stamped=True)
        self._facts = [
            (fact.kind, Citation.of("", fact))
            for fact in facts
            if fact.kind is Kind.DESCRIPTION or _is_worth_a_look(fact.text[:_LONGEST])
        ]

    @cached_property
    def suspects(self) -> list[Suspect]:
        facts, self._facts = self._facts, []
        return [*self._sections, *(each for kind, fact in facts if (each := _suspect(kind, fact)))]

    def day_of(self, status: Suspect, today: date) -> str | None:
        """The latest day so far that it or its headings name, or else the page."""
        texts = (*status.under, status.text, *(each.text for each in status.body))
        days = {day for text in texts for day in _DAY.findall(text[:_LONGEST])} or self._days
        return max((day for day in days if day <= str(today)), default=None)


def _suspect(kind: Kind, fact: Citation) -> Suspect | None:
    text, is_description = fact.text[:_LONGEST], kind is Kind.DESCRIPTION
    is_status = is_description or bool(_STATUS.match(text))
    if text.lower().removeprefix("[ ] ").startswith("as of"):
        return None
    can_be_dated, plain = not is_description and kind is not Kind.ROW, _QUOTED.sub("", text)
    is_stamped = any(DATE.search(title, 0, _LONGEST_TITLE) for title in fact.under)
    suspect = Suspect(
        fact.line or 0,
        fact.text,
        fact.under,
        can_be_dated,
        can_be_forgotten=not is_description,
        needs_context=is_stamped,
    )
    if plain.startswith(_CLOSED) or _BLANK.fullmatch(plain) or (_STATUS.match(text) and _LEGEND.search(plain)):
        return None
    if _is_placeholder(plain):
        return None
    clauses, dates = _CLAUSE.split(plain), mentions(plain)
    for clause in clauses if dates else ():
        if (own := dates if clause == plain else mentions(clause)) and not _TIMELESS.search(clause):
            own = [each for each in own if not _STAMPED.search(clause, max(each.start - 20, 0), each.start)]
            if _BEHIND.search(clause) or (DONE.search(clause) and not plain.startswith("[ ] ")):
                own = [each for each in own if each.year]  # Without a year, it may mean an earlier one.
            elif _awaited(clause, own):
                suspect = replace(suspect, awaited=(*suspect.awaited, *own))
            suspect = replace(suspect, dates=(*suspect.dates, *own))
    waits = _UNFINISHED if is_description else _UNDER_WAY if is_status else _WAITS
    word = next((match for each in clauses if (match := waits.search(each)) and not _GENERAL.search(each)), None)
    if word and word[0].lower().lstrip("*_").startswith("current") and _is_finished(word.string):
        word = None
    # Under a date, "currently" and a version tell of that day, whereas "tomorrow" still awaits something.
    kinds = _PERISHABLE[:2] if is_stamped else _PERISHABLE
    passing = not (word or dates or is_status) and next(
        ((days, span, match) for days, span, pattern in kinds if (match := pattern.search(plain))), None
    )
    if not (word or (passing and not _GENERAL.search(plain))) or is_standing_rule(plain) or _is_checklist(fact.under):
        return suspect if suspect.dates else None
    if passing:
        days, span, match = passing
        # Outside context, prose is mostly quoted material, whose "currently" is not the agent's belief.
        is_own_note = kind in IN_ITEM and plain == text and len(text) <= _SHORT_NOTE and match[0].isascii()
        needs_context = is_stamped or days >= _VERSION_DAYS or not is_own_note
        return replace(suspect, words=match[0], days=days, span=span, needs_context=needs_context)
    at = text.find(word[0]) if word else 0
    words = f"…{text[at - 20 :]}" if at > 30 else text
    may_last = bool(word and _LASTING.search(word[0]))
    return replace(suspect, body=(fact,), words=words, is_status=is_status and not is_stamped, may_last=may_last)


def _is_placeholder(text: str) -> bool:
    """Whether it is a part of a form that nobody has filled in. "Status: [Blocked]" has been."""
    if not (match := _BRACKETED.fullmatch(text)):
        return False
    has_choices = "/" in match["words"] or "|" in match["words"]
    is_field = match["label"] and (has_choices or not (_STATUS.match(text) or _WAITS.match(text)))
    return bool(is_field or match["italics"])


def _is_finished(status: str) -> bool:
    """A status such as "Current status: complete" stays true."""
    return bool(DONE.search(status)) and not OPEN.search(status)


def _is_checklist(titles: tuple[str, ...]) -> bool:
    return any(_CHECKLIST.search(title, 0, _LONGEST_TITLE) for title in titles[-2:])


def _sections(document: Document) -> Iterator[Suspect]:
    """The headings and lead-ins that announce the present or have to-dos, each with what stands under it."""
    bodies: dict[Fact, list[Fact]] = {}
    within: dict[Fact, tuple[Fact, ...]] = {}
    boxes: dict[Fact, list[Fact]] = defaultdict(list)
    for fact in document.facts if document.is_prose else ():
        if above := within.get(fact.parent, ()) if fact.parent and within else ():
            within[fact] = above
            for heading in above if fact.is_claim else ():
                bodies[heading].append(fact)
        if fact.parent and fact.text.startswith("[ ] ") and fact.parent not in bodies:
            boxes[fact.parent].append(fact)
        is_title = fact.kind is Kind.HEADING or fact.text.endswith((":", ":**", "：", "：**"))
        if is_title and len(fact.text) < _SHORT_NOTE and _NOW.search(fact.text):
            within[fact], bodies[fact] = (*above, fact)[:_DEEPEST], []
    for heading, body in (bodies | boxes).items():
        titles = (*heading.place, heading.text)
        if any(map(is_log_heading, titles)) or _is_checklist(titles):
            continue
        if heading in bodies and _is_finished(heading.text):
            continue
        if all(is_standing_rule(each.text[:_LONGEST]) or each.text.startswith(SETTLED) for each in body):
            continue
        # Any old report ends in next steps.
        is_present = (
            heading.kind is Kind.HEADING and (match := _NOW.match(heading.text[:_LONGEST_TITLE])) and not match["plan"]
        )
        yield Suspect(
            heading.line,
            heading.text,
            heading.place,
            can_be_dated=False,
            can_be_forgotten=False,
            body=tuple(Citation.of("", each) for each in body),
            words=heading.text,
            is_status=bool(is_present),
            may_last=bool(_LASTING.search(heading.text)),
        )


def _dated_headings(document: Document) -> Iterator[Suspect]:
    """Such as that of a trip or a course. Only the history can tell that it was written ahead of its date."""
    for fact in document.facts if document.is_prose else ():
        title = fact.text[:_LONGEST_TITLE] if fact.kind is Kind.HEADING else ""
        dates = tuple(each for each in mentions(title) if each.year) if "20" in title else ()
        if dates and not (_TIMELESS.search(title) or any(map(is_log_heading, (*fact.place, title)))):
            yield Suspect(fact.line, fact.text, fact.place, can_be_dated=False, dates=dates, can_be_forgotten=False)


def _headings_of_a_day(document: Document) -> Iterator[Suspect]:
    """Such as "Tonight's test"."""
    days, span, pattern = _PERISHABLE[0]
    for fact in document.facts if document.is_prose else ():
        match = pattern.search(fact.text, 0, _SHORT_NOTE) if fact.kind is Kind.HEADING else None
        if match and not _NOW.search(fact.text, 0, _SHORT_NOTE):
            titles = (*fact.place, fact.text)
            if not (any(map(is_log_heading, titles)) or _is_checklist(titles)):
                heading = Suspect(fact.line, fact.text, fact.place, can_be_dated=False, can_be_forgotten=False)
                yield replace(heading, words=match[0], days=days, span=span)
