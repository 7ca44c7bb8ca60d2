"""A log that holds its own start, or one of its sections, a second time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from memtui import wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.edits import changed_lines
from memtui.memory.facts import Fact, Kind, Name

_LEAST_FACTS, _LEAST_OF_A_WHOLE_NOTE, _WORTH_A_WARNING, _FEW = 3, 2, 20, 2
_ADVICE = "The agent may take it that all this happened twice."


class _Copy(NamedTuple):
    original_line: int
    facts: Sequence[Fact]


class SavedTwice(Rule[list[_Copy]]):
    """The rule `duplicate` passes over logs, where single lines recur for good reason."""

    id = "saved-twice"

    def note(self, document: Document) -> list[_Copy]:
        return list(_copies(document))

    def find(self, survey: Survey, notes: Mapping[str, list[_Copy]]) -> Iterator[Finding]:
        logs = {path: each for path, each in notes.items() if survey.is_record(path) and not survey.in_context(path)}
        if len(logs) > _FEW:
            yield self._habit(logs)
        else:
            yield from (self._log(path, copies) for path, copies in logs.items())

    def _log(self, path: str, copies: list[_Copy]) -> Finding:
        texts = [fact.text for copy in copies for fact in copy.facts if fact.is_claim]
        places = [Citation.of(path, copy.facts[0]) for copy in copies]
        # A note that was saved twice has one copy. More are a message that a transcript gets again and again.
        is_slip = len(copies) == 1 and len(texts) >= _WORTH_A_WARNING and path.endswith(".md")
        return self.finding(
            "warning" if is_slip else "info",
            f"Saved twice: this file repeats {wording.count(len(texts), 'fact')} word for word, "
            f"from line {copies[0].original_line:,} on",
            places,
            [Fix("Keep one copy", partial(_keep_one, paths=[path])), fixes.edit(places[0])],
            _ADVICE,
            about=texts,
        )

    def _habit(self, logs: Mapping[str, list[_Copy]]) -> Finding:
        places = [Citation.of(path, copies[0].facts[0]) for path, copies in logs.items()]
        return self.finding(
            "info",
            f"Saved twice: {len(logs):,} logs each repeat a part of themselves word for word",
            places,
            [Fix("Keep one copy in each", partial(_keep_one, paths=list(logs))), fixes.edit(places[0])],
            _ADVICE,
            about=logs,
        )


def _copies(document: Document) -> Iterator[_Copy]:
    facts = [f for f in document.facts if f.kind is Kind.HEADING or f.is_claim] if document.is_prose else []
    facts = [fact for fact in facts if fact.kind is not Kind.DESCRIPTION]
    first_claim = next((at for at, fact in enumerate(facts) if fact.is_claim), 0)
    starts, at = dict[Name, int](), 0
    while at < len(facts):
        fact, matched = facts[at], 0
        # A note without a title, saved again, begins under its own last heading.
        is_restart = at > 0 and fact.text == facts[0].text and facts[at - 1].is_claim
        start = 0 if is_restart else starts.get(fact.name, at)
        if fact.kind is Kind.HEADING or at == first_claim:
            starts.setdefault(fact.name, at)
        while matched < min(at - start, len(facts) - at) and facts[start + matched].text == facts[at + matched].text:
            matched += 1
        run = facts[at : at + matched]
        while run and not run[-1].is_claim:
            run.pop()
        least = _LEAST_OF_A_WHOLE_NOTE if start == 0 and matched == at else _LEAST_FACTS
        if len({each.text for each in run if each.is_claim}) >= least:
            yield _Copy(facts[start].line, run)
        at += len(run) or matched or 1


def _keep_one(stage: Staging, paths: Sequence[str]) -> Intent:
    for path in paths:
        _drop_copies(stage, path)
    return Intent("forget", f"Forget what was saved twice in {wording.some(paths)}")


def _drop_copies(stage: Staging, path: str) -> None:
    document = stage.document(path)
    if not (spans := [range(copy.facts[0].start, copy.facts[-1].end) for copy in _copies(document)]):
        raise MemtuiError(f"that copy is no longer in {path}")
    text = "".join(fact.source for fact in document.facts if not any(fact.start in span for span in spans))
    stage.edit(path, changed_lines(document, text))
