"""Credentials in any text file."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import accumulate

from memtui import wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact
from memtui.memory.secrets import find_secrets
from memtui.patterns import lazy_pattern

_ADVICE = (
    "Revoke it first. Taking it out of the file leaves it in git's history, and on any remote that has it. "
    "`memtui erase` also removes memtui's own copies."
)
_KEY_END = lazy_pattern(r"-----END [A-Z ]{0,40}-----")
_KEY_BODY = lazy_pattern(r"-*(?:\s+[A-Za-z0-9+/=]{20,})*")
_LONGEST_KEY = 20_000
_Note = dict[str, tuple[str, list[Fact]]]


class ExposedSecret(Rule[_Note]):
    id = "secret"

    def note(self, document: Document) -> _Note:
        found: _Note = {}
        if secrets := list(_secrets(document.text)):
            ends = list(accumulate(len(fact.source) for fact in document.facts))
            for kind, start, end in secrets:
                fact = document.facts[bisect_right(ends, start)]
                found.setdefault(document.text[start:end], (kind, []))[1].append(fact)
        return found

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        for path, note in notes.items():
            places = list(dict.fromkeys(Citation.of(path, fact) for _, facts in note.values() for fact in facts))
            kinds = wording.some(kind for kind, _ in note.values())
            one = len(note) == 1
            options = [
                fixes.rewrite(
                    f"Take the secret{'' if one else 's'} out",
                    path,
                    partial(_without, values=note.keys()),
                    f"Take {wording.count(len(note), 'secret')} out of {path}",
                ),
                *[fixes.forget(places, "Forget the whole fact")] * (one and "PRIVATE KEY" not in places[0].text),
                fixes.edit(places[0]),
            ]
            message = f"What looks like {'a secret' if one else f'{len(note):,} secrets'}: {kinds}"
            yield self.finding("error", message, places, options, _ADVICE, about=note)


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
