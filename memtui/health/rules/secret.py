"""Credentials in any text file."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from memtui import wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.health.samples import is_sample
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.memory.secrets import find_secrets
from memtui.patterns import lazy_pattern

_ADVICE = (
    "Revoke it first. Taking it out of the file leaves it in git's history, and on any remote that has it. "
    "`memtui erase` also removes memtui's own copies."
)
_KEY_END = lazy_pattern(r"-----END [A-Z ]{0,40}-----")
_KEY_BODY = lazy_pattern(r"-*(?:\s+[A-Za-z0-9+/=]{20,})*")
_SKILL_TEST = lazy_pattern(r"(?:^|/)skills/.+/(?:tests?|__tests__)/")
"""Installed skills come with tests, whose keys are nearly always made up."""
_LONGEST_KEY = 20_000
_Note = dict[str, tuple[str, list[Fact]]]
"""Each value, with its kind and the facts that hold it."""


class _Values(NamedTuple):
    real: _Note
    samples: _Note


class ExposedSecret(Rule[_Values]):
    id = "secret"

    def note(self, document: Document) -> _Values | None:
        found = _Values({}, {})
        if secrets := list(_secrets(document.text)):
            ends = list(accumulate(len(fact.source) for fact in document.facts))
            for kind, start, end in secrets:
                fact = document.facts[bisect_right(ends, start)]
                is_code = fact.kind is Kind.CODE or not document.is_prose
                values = found.samples if is_sample(document.text, start, end, is_code) else found.real
                values.setdefault(document.text[start:end], (kind, []))[1].append(fact)
        return found if any(found) else None

    def find(self, survey: Survey, notes: Mapping[str, _Values]) -> Iterator[Finding]:
        real = {path: note.real for path, note in notes.items() if note.real}
        for sharers in _sharing(real):
            sharers.sort(key=lambda path: (not survey.in_context(path), survey.is_record(path), path))
            yield self._exposed(survey, {path: real[path] for path in sharers})
        if samples := {path: note.samples for path, note in notes.items() if note.samples}:
            yield self._samples(samples)

    def _samples(self, notes: Mapping[str, _Note]) -> Finding:
        values = {value for note in notes.values() for value in note}
        return self.finding(
            "info",
            f"What may be {wording.count(len(values), 'secret')}, but reads like an example or a name",
            (places := _places(notes)),
            [fixes.edit(places[0]), _take_out("Take them out", notes)],
            "Revoke any that is real.",
            about=["samples", *values],
        )

    def _exposed(self, survey: Survey, notes: Mapping[str, _Note]) -> Finding:
        kinds = {value: kind for note in notes.values() for value, (kind, _) in note.items()}
        places, one, is_spread = _places(notes), len(kinds) == 1, len(notes) > 1
        first = places[0].path
        is_one_fact = one and not is_spread and "PRIVATE KEY" not in places[0].text
        options = [
            _take_out(f"Take the secret{'' if one else 's'} out", notes),
            *[_take_out(f"Clean only {first}", {first: notes[first]})] * is_spread,
            *[fixes.forget(places, "Forget the whole fact")] * is_one_fact,
            fixes.edit(places[0]),
        ]
        what = ("a secret" if one else f"{len(kinds):,} secrets") + f" in {len(notes):,} files" * is_spread
        is_test = all(_SKILL_TEST.search(path) and not survey.in_context(path) for path in notes)
        return self.finding(
            "info" if is_test else "error",
            f"What looks like {what}: {wording.some(kinds.values())}",
            places,
            options,
            _ADVICE,
            about=[*kinds, *(notes if is_spread else ())],  # One more copy is news, even after a dismissal.
        )


def _places(notes: Mapping[str, _Note]) -> list[Citation]:
    cited = (Citation.of(path, fact) for path in notes for _, facts in notes[path].values() for fact in facts)
    return list(dict.fromkeys(cited))


def _take_out(label: str, notes: Mapping[str, _Note]) -> Fix:
    values = {value for note in notes.values() for value in note}
    title = f"Take {wording.count(len(values), 'secret')} out of {wording.some(notes)}"
    return fixes.rewrite(label, list(notes), partial(_without, values=values), title)


def _sharing(notes: Mapping[str, _Note]) -> Iterator[list[str]]:
    """The files, in groups that no secret spans."""
    holders = defaultdict(list)
    for path, note in notes.items():
        for value in note:
            holders[value].append(path)
    seen = set[str]()
    for first in notes:
        if first not in seen:
            seen.add(first)
            group = [first]
            for path in group:  # It grows as it is read.
                group += (new := {other for value in notes[path] for other in holders.pop(value, ())} - seen)
                seen |= new
            yield group


def _secrets(text: str) -> Iterator[tuple[str, int, int]]:
    key_end = 0
    for secret in find_secrets(text):
        start, end = secret.start, secret.end
        if "PRIVATE KEY" in text[start:end]:
            if end <= key_end:
                continue  # part of the key before it
            if rest := _KEY_END.search(text, end, end + _LONGEST_KEY) or _KEY_BODY.match(text, end):
                start, end = start - 5 * text.endswith("-----", 0, start), rest.end()
            key_end = end
        yield secret.kind, start, end


def _without(text: str, values: Collection[str]) -> str:
    parts, done = [], 0
    for _, start, end in _secrets(text):
        if start >= done and text[start:end] in values:
            parts += [text[done:start], "REDACTED"]
            done = end
    return "".join([*parts, text[done:]])
