"""A to-do or an open status, where another note says that the same work is done."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from memtui import cancel, wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.origins import origin
from memtui.health.prose import DONE, OPEN, content_words, statements, word_test
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

_NAME = lazy_pattern(
    r"(?<![A-Za-z\d/._-])(?:(?:PR|MR|[Ii]ssue) ?#\d+|(?:feat|feature|fix)/[\w-]{4,60}"
    r"|[A-Z]{1,6}-\d{2,6}|[A-Z]{1,3}\d{1,4}[a-z]|[A-Z]{1,3}\d{2,4})(?![A-Za-z\d/_-]|\.\w)"
)
_CLAUSE = lazy_pattern(r"[;,，；。·→]|[.!?](?=[\s*])")
_BOX = lazy_pattern(r"\[([ xX])\] ")
_UNSURE = lazy_pattern(
    r"(?i)\b(?:if|when|once|until|after|before|unless|not|never|no|needs?|must|will|should|be|was|were|partly|partially"
    r"|wenn|nicht|si|cuando|quando|não|pas)\b|n't|[?未没沒待后後]|如果"
)
_ASIDE = lazy_pattern(r"\([^()]*\)|（[^（）]*）")
_DEED = lazy_pattern(r"\W*(?:[A-Z][a-z]+[^e\W]ed|Sent|Built|Wrote|Paid|Bought|Made) (?!by\b|to\b|for\b|on\b)")
_ADJECTIVE = lazy_pattern(
    r"\W*(?:Shared|Related|Linked|Advanced|Detailed|Limited|Dedicated|Unified|Structured|Preferred|Required|Needed"
    r"|Recommended|Suggested|Proposed|Planned|Expected|Intended|Desired|Supported|Allowed|Trusted|Unfinished|Unresolved)"
    r" (?!(?:the|an?|my|our|his|her|their|its|all|it|them)\b)"
)
"""A "Shared glossary" is a thing, and "Shared the glossary" a deed."""
_IRREGULAR = {"sent": "send", "built": "build", "wrote": "write", "paid": "pay", "bought": "buy", "made": "make"}
_ENDING = lazy_pattern(r"(?<=...)(?:ing|ed|e)$")
_IDLE = {"statu", "still", "now", "today", "yet", "need"}
_LIST = lazy_pattern(
    r"(?i)\W*(?:(?P<done>done|completed|erledigt|已完成)|to-?dos?|pending|next steps|open (?:tasks|items)|in progress"
    r"|(?:known|open|current) (?:issues|problems|bugs)|blockers|action items|offen|pendientes|à faire"
    r"|待[办辦](?:事[项項])?|已知[问問][题題])\W*"
)
_BARE = lazy_pattern(r"(?i)\W*(?:status|todo|[状狀][态態])\W*[:：]")
_NUMBERED = lazy_pattern(r"^\W*\d+[.)] ")
_DASH = lazy_pattern(r" [-—–] ")
_may_have_status = word_test(
    rf"{DONE.pattern}|{OPEN.pattern.removeprefix('(?i)')}"
    r"|progress|started|next|待|\b(?:under|still|arbeit|offen|en|faire|em|corso|работе|toku|devam|진행)\b"
)
"""The words and signs of `OPEN` and `DONE`, with a word from each of their phrases."""
_LONGEST, _SHORT, _NEAR, _FEWEST_WORDS, _MOST_RIVALS, _FEW = 2000, 200, 14, 3, 40, 2
_ADVICE = "The agent may do it again, or report it as unfinished."
_Subject = str | frozenset[str]
"""The name of a ticket, a slice or a branch; or the words of a to-do."""


class _Status(NamedTuple):
    subject: _Subject
    is_done: bool
    fact: Citation


def _named(text: str) -> Iterator[tuple[str, bool]]:
    """Each name that stands right beside a word of status."""
    for clause in _CLAUSE.split(text) if _NAME.search(text) else ():
        if not (names := list(_NAME.finditer(clause))):
            continue
        is_open, is_done = OPEN.search(clause), DONE.search(clause)
        if not (word := is_open or is_done) or (is_open and is_done) or _UNSURE.search(OPEN.sub("", clause)):
            continue
        gap, name = min((max(each.start() - word.end(), word.start() - each.end()), each[0]) for each in names)
        if gap <= _NEAR:
            yield name.replace(" ", ""), not is_open


def _state(fact: Fact) -> bool | None:
    """Whether the work is done, by its box, its own words or the list that it is in. None if it tells of no work."""
    text = fact.text[:_LONGEST]
    if box := _BOX.match(text):
        return box[1] != " "
    if _DEED.match(text) and not _ADJECTIVE.match(text):
        return True
    if _may_have_status(text) and ((is_done := DONE.search(text)) or OPEN.search(text)):
        return bool(is_done)
    return _list_state(fact.place[-1]) if fact.kind is Kind.ITEM and fact.place else None


@lru_cache(256)
def _list_state(title: str) -> bool | None:
    return (match := _LIST.fullmatch(title)) and bool(match["done"])


def _words(text: str) -> frozenset[str]:
    plain = _ASIDE.sub(" ", OPEN.sub(" ", DONE.sub(" ", _BOX.sub("", _NUMBERED.sub("", text)))))
    words = (_IRREGULAR.get(word, word) for word in content_words(plain) if word not in _IDLE)
    return frozenset(_ENDING.sub("", word)[:5] if word.isalpha() else word for word in words)


def _is_label(fact: Fact, rest: str) -> bool:
    """Whether the words before a dash name the work. In a list of open work, the rest says why it matters."""
    is_listed = fact.place and _list_state(fact.place[-1]) is False
    return bool(is_listed) or fact.text.startswith("✅") or len(_words(rest)) <= 2


def _tasks(fact: Fact) -> Iterator[frozenset[str]]:
    """The words that name the work: all of them, or a label. A bare status is about its heading."""
    text = fact.text
    if len(text) >= _SHORT or "→" in text or "~~" in text[:6] or text.endswith(("?", ":")):
        return
    if not _BOX.match(text) and ((OPEN.search(text) and DONE.search(text)) or _UNSURE.search(OPEN.sub("", text))):
        return
    names = [text]
    if fact.place and _BARE.match(text):
        names.append(f"{fact.place[-1][:_SHORT]} {text}")
    elif len(parts := _DASH.split(text, maxsplit=1)) > 1 and _is_label(fact, parts[1]):
        names.append(parts[0])
    for words in dict.fromkeys(map(_words, names)):
        if sum(min(len(word), 2) for word in words) >= 2 * _FEWEST_WORDS:
            yield words


class Overtaken(Rule[list[_Status]]):
    id = "overtaken"

    def note(self, document: Document) -> list[_Status]:
        found: list[_Status] = []
        current = {fact.start for fact in statements(document, with_description=True, with_stamped=True)}
        for fact in document.facts if document.is_prose else ():
            if fact.kind in (Kind.CODE, Kind.COMMENT) or (is_done := _state(fact)) is None:
                continue
            said: list[tuple[_Subject, bool]] = list(dict(_named(fact.text[:_LONGEST])).items())
            if (is_done and fact.kind is Kind.HEADING) or (fact.is_claim and (is_done or fact.start in current)):
                said += ((words, is_done) for words in _tasks(fact))
            # A log's word that something was open is history. Its word that something is done still holds.
            found += (_Status(*each, Citation.of("", fact)) for each in said if each[1] or fact.start in current)
        return found

    def find(self, survey: Survey, notes: Mapping[str, list[_Status]]) -> Iterator[Finding]:
        notes = {path: note for path, note in notes.items() if not survey.is_procedure(path)}
        done: dict[str, list[tuple[str, _Status]]] = defaultdict(list)
        for path, note in notes.items():
            for status in filter(lambda each: each.is_done, note):
                for key in _keys(status.subject):
                    done[key].append((path, status))
        for path, note in notes.items():
            pairs: dict[Citation, tuple[Citation, _Subject]] = {}
            for status in filter(lambda each: not each.is_done, note) if survey.is_belief(path) else ():
                cancel.check()
                rivals = sorted((done.get(key, []) for key in _keys(status.subject)), key=len)
                place = status.fact.in_file(path)
                for other, rival in [each for some in rivals[:3] for each in some[-_MOST_RIVALS:]]:
                    proof = rival.fact.in_file(other)
                    if _is_same_work(status, rival) and _settles(survey, proof, place, status.subject, rival.subject):
                        pairs.setdefault(place, (proof, status.subject))
                        break
            if len(pairs) > _FEW:
                yield self._list(survey, {place: proof for place, (proof, _) in pairs.items()})
            else:
                yield from (self._pair(survey, place, *rest) for place, rest in pairs.items())

    def _list(self, survey: Survey, proofs: Mapping[Citation, Citation]) -> Finding:
        """Many in one file have one cause: nobody ticks that list."""
        places = list(proofs)
        return self.finding(
            "warning" if any(_misleads(survey, place) for place in places) else "info",
            f"{len(places):,} things are open in one file, and done by other notes",
            dict.fromkeys((*places, *proofs.values())),
            [
                fixes.edit(places[0], "Edit the file"),
                fixes.forget(places, f"Forget the {len(places):,} that are open"),
                Fix("They are still open", dismisses=True),
            ],
            _ADVICE,
        )

    def _pair(self, survey: Survey, place: Citation, proof: Citation, subject: _Subject) -> Finding:
        what = subject if isinstance(subject, str) else f"“{wording.clipped(_BOX.sub('', place.text), 50)}”"
        return self.finding(
            "warning" if _misleads(survey, place) else "info",
            f"{what} is open in one note, and done in another",
            [place, proof],
            [
                fixes.edit(place, "Edit the first"),
                fixes.forget([place], "Forget the first"),
                Fix("It is still open", dismisses=True),
            ],
            _ADVICE,
        )


def _misleads(survey: Survey, place: Citation) -> bool:
    """A note that tells what was done and what came next is a diary, which misleads less."""
    return survey.in_context(place.path) and not (DONE.search(place.text) and len(place.text) > _SHORT)


def _keys(subject: _Subject) -> list[str]:
    return [f" {subject}"] if isinstance(subject, str) else sorted(subject)


def _is_same_work(todo: _Status, done: _Status) -> bool:
    if isinstance(todo.subject, str) or isinstance(done.subject, str):
        return todo.subject == done.subject
    # One checklist is often worked through under several headings, once for each release or machine.
    if _BOX.match(done.fact.text) and todo.fact.text[4:] == done.fact.text[4:] and todo.fact.under != done.fact.under:
        return any(map(DONE.search, done.fact.under))
    missing = todo.subject - done.subject
    is_close = len(missing) * 5 <= len(todo.subject) and len(done.subject) <= 2 * len(todo.subject) - 2
    return is_close and all(map(str.isalpha, missing))


def _settles(survey: Survey, proof: Citation, place: Citation, todo: _Subject, deed: _Subject) -> bool:
    """Work may be opened again, so the proof is no older. A fact that is not committed yet is the newest."""
    are_peers = not (place.path == proof.path or survey.is_record(proof.path) or survey.in_context(place.path))
    if proof == place or (are_peers and todo != deed):  # Two projects have much the same steps.
        return False
    done, opened = (origin(survey.opened.memory, None, each) for each in (proof, place))
    if done is None or opened is None:
        return done is None
    # Whoever wrote both at once meant two things by different words.
    return done.time > opened.time or (done.time == opened.time and len(deed) <= len(todo))
