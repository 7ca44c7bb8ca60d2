"""How much a file or fact seems to matter. A heuristic: memtui cannot see what the model uses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from memtui import wording
from memtui.history.comparison import Change
from memtui.memory.facts import Name, Place
from memtui.memory.instructions import is_rule_in
from memtui.memory.inventory import Inventory

if TYPE_CHECKING:
    from memtui.history.index import Index, Life

_HALF_LIFE = 60 * 86400
_RECENCY, _EDITS, _LINKS, _RULES = 0.45, 0.15, 0.15, 0.25


class Score(NamedTuple):
    score: float
    signals: tuple[str, ...]


@dataclass(frozen=True)
class Relevance:
    score: float
    """From 0 to 1. Only a pin or the persona reaches 1."""
    signals: tuple[str, ...]
    facts: Mapping[tuple[Place, str], Score]
    """By each fact's place and text."""


def relevance(inventory: Inventory, index: "Index | None", pins: Collection[Name], path: str) -> Relevance:
    """Without an index, age and edits are unknown."""
    document = inventory.snapshot.find_document(path)
    claims = {fact.name: fact for fact in document.facts if fact.is_claim} if document else {}
    lives = index.lives_in(path) if index else {}
    writings = {name: _writings(lives.get(name)) for name in claims}
    rules = {name for name in claims if is_rule_in(*name)}
    pinned = {name for name, fact in claims.items() if fact.is_among(pins)}
    index_name = inventory.layout.write_rules().index_name
    links = sum(source.rpartition("/")[2] != index_name for source in inventory.backlinks.get(path, ()))
    facts = {
        name: _score(writings[name], links, "a standing rule" * (name in rules), "pinned" * (name in pinned))
        for name in claims
    }
    is_persona = path == inventory.layout.write_rules().persona
    whole = _score(
        set().union(*writings.values()),
        links,
        wording.count(len(rules), "standing rule") * bool(rules),
        "the persona" if is_persona else wording.count(len(pinned), "pinned fact") * bool(pinned),
    )
    return Relevance(*whole, facts)


def _writings(life: "Life | None") -> set[tuple[int, str]]:
    events = life.events if life else ()
    return {(event.time, event.commit) for event in events if event.change in (Change.ADDED, Change.REWORDED)}


def _score(writings: set[tuple[int, str]], links: int, rules: str, essential: str) -> Score:
    newest, edits = max(writings)[0] if writings else None, max(len(writings) - 1, 0)
    freshness = 0.5 ** (max(wording.now() - newest, 0) / _HALF_LIFE) if newest else 0.5
    score = _RECENCY * freshness + _EDITS * (1 - 0.7**edits) + _LINKS * (1 - 0.5**links) + _RULES * bool(rules)
    signals = (
        essential,
        rules,
        f"written {wording.ago(newest)}" if newest else "age unknown",
        f"edited {wording.count(edits, 'time')}" * bool(edits),
        f"linked from {wording.count(links, 'file')}" * bool(links),
    )
    return Score(1.0 if essential else min(round(score, 2), 0.99), tuple(filter(None, signals)))
