"""A to-do or an open status, where another note says that the same work is done."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memtui import cancel, wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.origins import origin
from memtui.health.prose import DONE, OPEN, content_words, statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind

_NAME = re.compile(
    r"(?<![A-Za-z\d/._-])(?:(?:PR|MR|[Ii]ssue) ?#\d+|(?:feat|feature|fix)/[\w-]{4,60}"
    r"|[A-Z]{1,6}-\d{2,6}|[A-Z]{1,3}\d{1,4}[a-z]|[A-Z]{1,3}\d{2,4})(?![A-Za-z\d/_-]|\.\w)"
)
_CLAUSE = re.compile(r"[;,，；。·→]|[.!?](?=[\s*])")
_BOX = re.compile(r"\[([ xX])\] ")
_UNSURE = re.compile(
    r"(?i)\b(?:if|when|once|until|after|before|unless|not|never|no|needs?|must|will|should|be|was|were|partly|partially"
    r"|wenn|nicht|si|cuando|quando|não|pas)\b|n't|[?未没沒待后後]|如果"
)
_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）")
_LONGEST, _SHORT, _NEAR, _FEWEST_WORDS, _MOST_RIVALS = 2000, 200, 14, 3, 40
_Subject = str | frozenset[str]
"""The name of a ticket, a slice or a branch; or the words of a to-do."""


class _Status(NamedTuple):
    subject: _Subject
    is_done: bool
    fact: Citation


def _named(text: str) -> Iterator[tuple[str, bool]]:
    """Each name that stands right beside a word of status."""
    for clause in _CLAUSE.split(text):
        if not (names := list(_NAME.finditer(clause))):
            continue
        is_open, is_done = OPEN.search(clause), DONE.search(clause)
        if not (word := is_open or is_done) or (is_open and is_done) or _UNSURE.search(OPEN.sub("", clause)):
            continue
        gap, name = min((max(each.start() - word.end(), word.start() - each.end()), each[0]) for each in names)
        if gap <= _NEAR:
            yield name.replace(" ", ""), not is_open


def _task(fact: Fact) -> tuple[frozenset[str], bool] | None:
    box, text = _BOX.match(fact.text), fact.text
    is_done = box[1] != " " if box else bool(DONE.search(text))
    if not box and (is_done == bool(OPEN.search(text)) or _UNSURE.search(OPEN.sub("", text))):
        return None
    if "→" in text:
        return None
    plain = _ASIDE.sub(" ", OPEN.sub(" ", DONE.sub(" ", text[box.end() if box else 0 :])))
    words = frozenset(word[:5] if word.isalpha() else word for word in content_words(plain))
    return (words, is_done) if sum(min(len(word), 2) for word in words) >= 2 * _FEWEST_WORDS else None


class Overtaken(Rule[list[_Status]]):
    id = "overtaken"

    def note(self, document: Document) -> list[_Status]:
        found: list[_Status] = []
        current = set(statements(document, with_description=True))
        for fact in document.facts if document.is_prose else ():
            text = fact.text[:_LONGEST]
            if fact.kind in (Kind.CODE, Kind.COMMENT) or not (
                _BOX.match(text) or DONE.search(text) or OPEN.search(text)
            ):
                continue
            said: list[tuple[_Subject, bool]] = list(dict(_named(text)).items())
            said += filter(None, [_task(fact)] if len(text) < _SHORT and fact.is_claim else [])
            # A log's word that something was open is history. Its word that something is done still holds.
            found += (_Status(*each, Citation.of("", fact)) for each in said if each[1] or fact in current)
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
            for status in () if survey.is_record(path) else filter(lambda each: not each.is_done, note):
                cancel.check()
                rivals = sorted((done.get(key, []) for key in _keys(status.subject)), key=len)
                place = status.fact.in_file(path)
                for other, rival in [each for some in rivals[:3] for each in some[-_MOST_RIVALS:]]:
                    proof = rival.fact.in_file(other)
                    if proof != place and _is_same_work(status, rival) and _is_no_older(survey, proof, place):
                        pairs.setdefault(place, (proof, status.subject))
                        break
            yield from (self._pair(place, *rest) for place, rest in pairs.items())

    def _pair(self, place: Citation, proof: Citation, subject: _Subject) -> Finding:
        what = subject if isinstance(subject, str) else f"“{wording.clipped(_BOX.sub('', place.text), 50)}”"
        return self.finding(
            # A note that tells what was done and what came next is a diary, which misleads less.
            "info" if DONE.search(place.text) and len(place.text) > _SHORT else "warning",
            f"{what} is open in one note, and done in another",
            [place, proof],
            [
                fixes.edit(place, "Edit the first"),
                fixes.forget([place], "Forget the first"),
                Fix("It is still open", dismisses=True),
            ],
            "The agent may do it again, or report it as unfinished.",
        )


def _keys(subject: _Subject) -> list[str]:
    return [f" {subject}"] if isinstance(subject, str) else sorted(subject)


def _is_same_work(todo: _Status, done: _Status) -> bool:
    if isinstance(todo.subject, str) or isinstance(done.subject, str):
        return todo.subject == done.subject
    # One checklist is often worked through under several headings, once for each release or machine.
    if _BOX.match(done.fact.text) and todo.fact.text[4:] == done.fact.text[4:] and todo.fact.under != done.fact.under:
        return any(map(DONE.search, done.fact.under))
    missing = todo.subject - done.subject
    is_close = len(missing) * 5 <= len(todo.subject) and len(done.subject) <= 2 * len(todo.subject) + 1
    return is_close and all(map(str.isalpha, missing))


def _is_no_older(survey: Survey, proof: Citation, place: Citation) -> bool:
    """Work may be opened again. A fact that is not committed yet is the newest."""
    done, opened = (origin(survey.opened.memory, None, each) for each in (proof, place))
    return done is None or (opened is not None and done.time >= opened.time)
