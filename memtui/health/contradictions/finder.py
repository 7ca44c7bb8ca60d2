"""Keeps what each file claims, and compares again only the blocks that a change touches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from memtui import cancel
from memtui.health.contradictions.blocking import Blocks, Key
from memtui.health.contradictions.claims import Claim, read_claims
from memtui.health.contradictions.context import is_read, scoped
from memtui.health.contradictions.judging import Verdict, explain, judge
from memtui.health.contradictions.reserve import Reserve
from memtui.health.findings import Place
from memtui.memory.document import Document, is_prose


@dataclass(frozen=True, slots=True)
class Clash:
    first: Place
    second: Place
    why: str
    """Plain text that may quote both facts, so it is as untrusted as they are."""
    sure: bool


_Found = tuple[Claim, Claim, Verdict]


class ClashFinder:
    """For one thread at a time. After a cancelled call, the next one carries on."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, list[Claim]]] = {}
        """Each file's content id, and those of its claims that are in the blocks."""
        self._blocks, self._reserve = Blocks(), Reserve()
        self._found: dict[Key, list[_Found]] = {}

    def find(self, files: Mapping[str, tuple[str, Callable[[], Document | None]]]) -> list[Clash]:
        """`files` gives each path's content id and loader. The sure clashes come first."""
        for path in [path for path, (known, _) in self._files.items() if path not in files or files[path][0] != known]:
            cancel.check()
            self._reserve.forget(path)
            for claim in self._files.pop(path)[1]:
                self._blocks.remove(claim)
        for path, (content, load) in files.items():
            if path not in self._files:
                cancel.check()
                claims = _read(path, load)
                self._files[path] = content, []
                self._admit(path, self._reserve.sift(path, claims))
        for path, claims in self._reserve.release():
            self._admit(path, claims)
        while self._blocks.changed:
            cancel.check()
            self._compare(self._blocks.changed.pop())
        return _clashes(found for block in self._found.values() for found in block)

    def _admit(self, path: str, claims: list[Claim]) -> None:
        self._files[path][1].extend(claims)
        for claim in claims:
            self._blocks.add(claim)

    def _compare(self, key: Key) -> None:
        self._found.pop(key, None)
        ordered = (sorted(pair, key=_position) for pair in self._blocks.pairs(key))
        if found := [(a, b, verdict) for a, b in ordered if (verdict := judge(a, b))]:
            self._found[key] = found


def _read(path: str, load: Callable[[], Document | None]) -> list[Claim]:
    document = load() if is_prose(path) and is_read(path) else None
    if not document:
        return []
    claims: list[Claim] = []
    for fact, scope in scoped(path, document):
        cancel.check()
        claims += read_claims(fact, scope)
    # Three values for one topic in one file are a list, not a dispute.
    values = defaultdict(set)
    for claim in claims:
        values[claim.value.kind, claim.topic_words, claim.scope.place].add(claim.value.key)
    return [claim for claim in claims if len(values[claim.value.kind, claim.topic_words, claim.scope.place]) < 3]


def _position(claim: Claim) -> tuple[str, int]:
    return claim.scope.path, claim.fact.number


def _place(claim: Claim) -> Place:
    return Place(claim.scope.path, claim.fact.line, claim.fact.text, claim.fact.place)


def _clashes(found: Iterable[_Found]) -> list[Clash]:
    """One for each pair of facts, and for each dispute only as many as it takes to show every fact in it."""
    clashes: dict[tuple[tuple[str, int], tuple[str, int]], Clash] = {}
    shown: set[Claim] = set()
    ranked = sorted(
        set(found), key=lambda each: (-each[2], _position(each[0]), _position(each[1]), each[0].value, each[1].value)
    )
    for a, b, verdict in ranked:
        if a not in shown or b not in shown:
            shown |= {a, b}
            clash = Clash(_place(a), _place(b), explain(a, b), verdict is Verdict.SURE)
            clashes.setdefault((_position(a), _position(b)), clash)
    return list(clashes.values())
