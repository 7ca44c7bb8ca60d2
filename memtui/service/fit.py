"""Fitting the context to a target, by dropping repeats and moving out what seems least relevant.

Relevance is a heuristic: memtui cannot see what the model uses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

from memtui import cancel, wording
from memtui.changes import indexes
from memtui.changes.move import change_tier
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.checkout import read_checkout
from memtui.health.findings import Citation, quoted
from memtui.health.fixes import drop_copies
from memtui.health.repeats import Copy, repeats, signatures, stands_alone
from memtui.history.cost import context_tokens
from memtui.history.index import Index, Life
from memtui.memory.facts import Change, Name, Place
from memtui.memory.instructions import is_rule_in
from memtui.memory.inventory import Inventory, take_inventory
from memtui.memory.layout import Tier
from memtui.memory.links import find_links, resolve_link
from memtui.memory.memory import Memory
from memtui.memory.places import Section
from memtui.review.ledger import pinned_names
from memtui.service.action import Action, action_for
from memtui.service.search import updated_index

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


def relevance(inventory: Inventory, index: Index | None, pins: Collection[Name], path: str) -> Relevance:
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


def relevances(memory: Memory, inventory: Inventory, paths: Sequence[str]) -> list[Relevance]:
    """From as much of the history as is indexed."""
    index, pins = Index(memory), pinned_names(memory)
    return [relevance(inventory, index, pins, path) for path in paths]


def _writings(life: Life | None) -> set[tuple[int, str]]:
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


@dataclass(frozen=True)
class FitStep:
    action: Literal["keep", "dedupe", "move"]
    path: str
    saves: int
    """Tokens in context."""
    why: str
    unseen: str
    """What the agent will no longer see unasked; empty if nothing."""
    copies: tuple[Citation, ...] = field(default=(), repr=False)
    originals: tuple[Citation, ...] = field(default=(), repr=False)


def fit_steps(opened: OpenMemory, inventory: Inventory, index: Index | None, target: int) -> tuple[FitStep, ...]:
    """Repeats go first, then the files that seem least relevant. The target may be out of reach."""
    stage, pins = Staging(opened.memory, inventory.snapshot, opened.measurer, {}), pinned_names(opened.memory)
    paths = [path for path in stage.files if stage.layout.tier(path) is Tier.CONTEXT]
    paths = [path for path in paths if path not in inventory.prompt.left_out]
    scores = {path: relevance(inventory, index, pins, path) for path in paths}
    paths.sort(key=lambda path: (scores[path].score, -inventory.files[path].tokens, path))
    untouchable = {path: why for path in paths if (why := _untouchable(stage, inventory, path))}
    held = {**_held_in_place(stage, inventory, pins, paths), **untouchable}
    excess = inventory.context_tokens - target

    def plan(moving: Sequence[str], enough: float) -> list[FitStep]:
        staying = [path for path in reversed(paths) if path not in moving]
        dedupes = _dedupes(stage, staying if enough == _ALL else paths[::-1], untouchable, pins)
        moves = (_move(inventory, path, scores[path]) for path in moving)
        return list(_measured(opened, stage.fork(), [*dedupes, *moves], enough, held))

    steps = plan([path for path in paths if path not in held], excess)
    if moves := [step for step in steps if step.action == "move"]:
        # A large file may have made the smaller moves before it needless.
        slack = sum(step.saves for step in steps) - excess
        for step in moves[::-1]:
            if step.saves <= slack:
                moves.remove(step)
                slack -= step.saves
        fewer = plan([step.path for step in moves], _ALL)
        steps = fewer if sum(step.saves for step in fewer) >= min(excess, sum(step.saves for step in steps)) else steps
    moved = {step.path for step in steps if step.action == "move"}
    kept = (path for path in reversed(paths) if path not in moved)
    return (*steps, *(FitStep("keep", path, 0, held.get(path) or _reasons(scores[path]), "") for path in kept))


def survey_fit(opened: OpenMemory, target: int) -> tuple[int, tuple[FitStep, ...]]:
    """The tokens in context now, and the steps. It brings the index up to date first, if anything has to go."""
    memory, uncommitted = opened.memory, read_checkout(opened.repo).uncommitted
    inventory = take_inventory(memory, memory.head(), opened.measurer, opened.config, uncommitted)
    index = updated_index(memory) if inventory.context_tokens > target else Index(memory)
    return inventory.context_tokens, fit_steps(opened, inventory, index, target)


def fit_action(opened: OpenMemory, steps: Sequence[FitStep]) -> Action:
    return action_for(opened, "Fit to budget", partial(apply_steps, steps=steps))


def apply_steps(stage: Staging, steps: Sequence[FitStep]) -> Intent:
    """A recipe. Any choice of the steps works."""
    dedupes, moves = ([step for step in steps if step.action == action] for action in ("dedupe", "move"))
    if not (dedupes or moves):
        raise MemtuiError("no step changes anything")
    for step in (*dedupes, *moves):
        _apply(stage, step)
    repeated = sum(len(step.copies) for step in dedupes)
    parts = [f"forget {wording.count(repeated, 'repeated fact')}"] * bool(dedupes)
    parts += [f"move {wording.some(step.path for step in moves)} out of context"] * bool(moves)
    return Intent("fit", f"Fit to budget: {', and '.join(parts)}")


_ALL = float("inf")


def _apply(stage: Staging, step: FitStep) -> None:
    if step.action == "dedupe":
        drop_copies(stage, step.copies, step.originals)
    else:
        change_tier(stage, [step.path], False, stage.rules.destination(step.path, into_context=False))


def _measured(
    opened: OpenMemory, stage: Staging, steps: Sequence[FitStep], enough: float, held: dict[str, str]
) -> Iterator[FitStep]:
    """Try each step until enough is saved. `held` gains the files that turn out not to be movable."""
    tokens = context_tokens(opened.memory, stage.now, opened.measurer.tokenizer)
    goal = tokens - enough
    for step in steps:
        cancel.check()
        if tokens <= goal:
            return
        trial = stage.fork()
        try:
            _apply(trial, step)
            if fault := next(trial.rules.violations(trial.revision()), None):
                raise MemtuiError(fault)
            if (after := context_tokens(opened.memory, trial.now, opened.measurer.tokenizer)) >= tokens:
                raise MemtuiError("it would save nothing")
        except MemtuiError as error:
            if step.action == "move":
                held[step.path] = f"not moved: {error}"
            continue
        stage.adopt(trial)
        yield replace(step, saves=tokens - after)
        tokens = after


def _untouchable(stage: Staging, inventory: Inventory, path: str) -> str | None:
    if path == stage.rules.persona or (stage.rules.persona or "").removesuffix(".md") == path.rpartition("/")[0] != "":
        return "the persona"
    file = inventory.files[path]
    return "read-only" if file.read_only else "it has uncommitted changes" if file.uncommitted else None


def _held_in_place(
    stage: Staging, inventory: Inventory, pins: Collection[Name], paths: Sequence[str]
) -> dict[str, str]:
    """Moving a file rewrites the links to it, so what may not be touched also holds what it links to."""
    held = {path: "the index" for path in paths if indexes.is_index(stage, path)}
    for path in paths:
        for source in inventory.backlinks.get(path, ()):
            if why := _untouchable(stage, inventory, source):
                held[path] = f"{source} links to it ({why})"
    for source in {*paths, *(each for path in paths for each in inventory.backlinks.get(path, ()))} if pins else ():
        document = stage.now.find_document(source)
        if pinned := [fact for fact in document.facts if fact.is_among(pins)] if document else []:
            targets = (resolve_link(link, source, stage.files) for link in find_links(pinned))
            held = {target: "a pinned fact links to it" for target in targets if target} | held
            held[source] = f"it has {wording.count(len(pinned), 'pinned fact')}"
    return held


def _dedupes(
    stage: Staging, paths: Sequence[str], untouchable: Mapping[str, str], pins: Collection[Name]
) -> Iterator[FitStep]:
    """Only copies that add no word and surely have the same place go. The one in the most relevant file stays."""
    documents = ((path, stage.now.find_document(path)) for path in paths)
    notes = {path: note for path, document in documents if document and (note := signatures(document))}
    same: dict[object, list[Copy]] = defaultdict(list)
    for number, group in enumerate(repeats(notes)):
        for copy in group:
            scope = None if stands_alone(copy.place.text) else (copy.place.path, copy.opening)
            same[number, copy.signature, scope].append(copy)

    def is_fixed(copy: Copy) -> bool:
        return copy.place.path in untouchable or copy.place.name in pins or (None, copy.place.text) in pins

    doomed = defaultdict(list)
    for group in same.values():
        kept: dict[Section, Copy] = {}
        for copy in sorted(group, key=lambda copy: not is_fixed(copy)):
            original = next((each for section, each in kept.items() if section.is_same(copy.section)), None)
            if original and not is_fixed(copy):
                doomed[copy.place.path].append((copy.place, original.place))
            else:
                kept.setdefault(copy.section, copy)
    for path, pairs in doomed.items():
        copies, originals = zip(*pairs, strict=True)
        what = quoted(copies[0].text, 60) if len(copies) == 1 else wording.count(len(copies), "fact")
        where = wording.some("this file" if place.path == path else place.path for place in originals)
        yield FitStep("dedupe", path, 0, f"{what}, also in {where}", "", copies, originals)


def _move(inventory: Inventory, path: str, score: Relevance) -> FitStep:
    description = inventory.files[path].description
    texts = [text for _, text in score.facts if text != description]
    rules = sum(is_rule_in(*name) for name in score.facts if name[1] != description)
    unseen = wording.count(len(texts), "fact") + f", with {wording.count(rules, 'standing rule')}" * bool(rules)
    return FitStep("move", path, 0, _reasons(score), f"{description} ({unseen})" if description else unseen)


def _reasons(score: Relevance) -> str:
    return f"relevance ≈{score.score:.2f}: {', '.join(score.signals)}"
