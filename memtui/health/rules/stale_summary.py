"""A page's description, or its line in an index, that the page has left behind."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memtui import cancel
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.origins import is_no_newer
from memtui.health.prose import DONE, NUMBERS, OPEN, content_words
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.memory.links import Link, find_links
from memtui.memory.memory import Memory
from memtui.patterns import lazy_pattern

_UNFINISHED = lazy_pattern(
    rf"{OPEN.pattern}|\bnot (?:yet )?(?:built|done|implemented|merged|shipped|deployed|fixed)\b"
    r"|\b(?:remains?|open)(?=\W*(?:;|$))|\b(?:future|als nächstes):"
)
_ENDED = lazy_pattern(
    r"(?:\b(?:DONE|COMPLETED?|RESOLVED|FIXED|SHIPPED|MERGED|BUILT|IMPLEMENTED|SUPERSEDED|OBSOLETE|ABANDONED"
    r"|ERLEDIGT|FERTIG|BEHOBEN|TERMINÉE?|HECHO|ГОТОВО)|(?i:status\W{2,6}(?:done|completed?|resolved|shipped)))\b"
    r"(?!-| (?!(?:on|to|in|at|by|as|and|with|via|into|today|yesterday)\b)[a-z]|\W{1,4}no\b)"
    r"|已(?:解[决決]|完成|[实實][现現]|落地|修[复復]|[废廢][弃棄])"
)
"""Agents shout that work has ended. Before a noun, as in "a FIXED price", the word says something else."""
_UNSURE = lazy_pattern(
    r"(?i)\b(?:not|never|until|when|once|if|be|part\w*ly|half|almost|nearly|will|get|nothing|todo)\b"
    r"|\[ \]|n['’]t|[未没沒]"
)
_TOPIC = lazy_pattern(r"(?i)\b(?:what|which|was (?:fertig|noch|als))\b")
"""A summary such as "What is done and what is pending" stays true."""
_REOPENED = lazy_pattern(r"\b(?:RE-?OPENED|REVERTED)\b")
_LINK = lazy_pattern(r"^[*_]*(?:\[\[[^\]]*\]\]|\[[^\]]*\]\([^)]*\))")
_COUNT = lazy_pattern(rf"(?<![\w.,:/#$-])([0-9]{{1,3}}|{'|'.join(NUMBERS)})\** ([a-z]{{3,}}s)\b(?! \w+(?:ing|ed)\b)")
_LONGEST, _LEAD, _MOST_CLOSINGS = 1000, 100, 12
_BODY = (Kind.HEADING, Kind.ITEM, Kind.SENTENCE, Kind.SEQUEL)


class _Page(NamedTuple):
    description: Citation | None
    banner: Citation | None
    """Its first statement, if that says that the matter is over."""
    closings: list[Citation]
    entries: list[tuple[Link, Citation]]
    """Its items that open with a link, and so sum up another page."""


class StaleSummary(Rule[_Page]):
    id = "stale-summary"

    def note(self, document: Document) -> _Page | None:
        facts = document.facts if document.description or document.links else ()
        description = next((each for each in facts if each.kind is Kind.DESCRIPTION), None)
        body = [each for each in facts if each.text and each.kind in _BODY]
        closings = _closings([*body, description]) if description and _ENDED.search(document.text) else []
        first = next((each for each in body if each.is_claim), None)
        banner = Citation.of("", first) if closings and first and _ENDED.match(first.text.lstrip("*_✅ ")) else None
        entries = [(link, Citation.of("", each)) for each in body if (link := _opening_link(each))]
        if not (description or entries):
            return None
        return _Page(Citation.of("", description) if description else None, banner, closings[-_MOST_CLOSINGS:], entries)

    def find(self, survey: Survey, notes: Mapping[str, _Page]) -> Iterator[Finding]:
        memory = survey.opened.memory
        entries: dict[str | None, list[Citation]] = defaultdict(list)
        for path in filter(survey.in_context, notes):
            for link, entry in notes[path].entries:
                entries[survey.resolve(link, path)].append(entry.in_file(path))
        for path, page in notes.items():
            if not (page.description and survey.is_belief(path)):
                continue
            cancel.check()
            description = page.description.in_file(path)
            proofs = {
                each: proof for each in (*entries[path], description) if (proof := _end(memory, each, path, page))
            }
            if proofs:
                places = [*proofs, next(iter(proofs.values()))]
                yield self._outdated(f"A summary is behind {path}, which reports finished work", places)
            for entry in (each for each in entries[path] if each not in proofs):
                if counts := _other_counts(entry.text, description.text):
                    what = f"An index says {counts[0]}, and the page's description {counts[1]}"
                    yield self._outdated(what, [entry, description])

    def _outdated(self, message: str, places: list[Citation]) -> Finding:
        return self.finding(
            "info",  # The finished work may be only one step of what the summary means.
            message,
            places,
            [fixes.edit(places[0], "Edit the summary"), Fix("It is still right", dismisses=True)],
            "The agent reads the summary first, and may not open the page.",
        )


def _closings(body: list[Fact]) -> list[Citation]:
    """The facts that open by saying that work has ended, since it was last opened again."""
    found: list[Citation] = []
    for fact in body:
        if _REOPENED.search(fact.text, 0, _LEAD):
            found.clear()
        elif (word := _ENDED.search(fact.text[:_LONGEST])) and word.start() < _LEAD:
            found += [] if _UNSURE.search(fact.text, 0, word.start()) else [Citation.of("", fact)]
    return found


def _opening_link(fact: Fact) -> Link | None:
    is_entry = fact.kind is Kind.ITEM and fact.text.lstrip("*_").startswith("[")
    return next(find_links([fact]), None) if is_entry else None


def _end(memory: Memory, summary: Citation, path: str, page: _Page) -> Citation | None:
    """The page's word that work is over, if the summary was written before it or says otherwise."""
    text = _LINK.sub("", summary.text[:_LONGEST])  # A page's title tells no status.
    if _UNFINISHED.search(text) and not _TOPIC.search(text):
        words = set(content_words(text))
        closings = sorted(page.closings, key=lambda each: len(words.intersection(content_words(each.text[:_LEAD]))))
        is_contrary = not DONE.search(_UNFINISHED.sub("", text))
    else:
        closings = [page.banner] if page.banner and not (DONE.search(text) or _ENDED.search(text)) else []
        is_contrary = False
    for closing in (each.in_file(path) for each in reversed(closings) if each.text != summary.text):
        # A summary that also tells of finished steps may have been written with the end of one.
        if is_no_newer(memory, summary, closing) if is_contrary else not is_no_newer(memory, closing, summary):
            return closing
    return None


def _other_counts(entry: str, description: str) -> tuple[str, str] | None:
    """What both count once, and differently."""
    one, other = _counts(entry), _counts(description)
    nouns = (noun for noun in one if noun in other and one[noun] != other[noun])
    return next(((f"{one[noun]} {noun}", str(other[noun])) for noun in nouns), None)


def _counts(text: str) -> dict[str, int]:
    found = [(noun, NUMBERS.get(figure) or int(figure)) for figure, noun in _COUNT.findall(text[:_LONGEST].lower())]
    times = Counter(noun for noun, _ in found)
    return {noun: number for noun, number in found if times[noun] == 1}
