"""Works out what to de-duplicate or move out so that the context fits a target."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from memtui import cancel, wording
from memtui.changes import indexes
from memtui.changes.move import change_tier
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.health.findings import Place, quoted
from memtui.health.fixes import drop_copies
from memtui.health.relevance import Relevance, relevance
from memtui.health.repeats import Copy, repeats, signatures, stands_alone
from memtui.history.cost import context_tokens
from memtui.memory.facts import Name
from memtui.memory.instructions import is_rule_in
from memtui.memory.inventory import Inventory
from memtui.memory.layout import Tier
from memtui.memory.links import find_links, resolve_link
from memtui.memory.places import Section

if TYPE_CHECKING:
    from memtui.history.index import Index


@dataclass(frozen=True)
class FitStep:
    action: Literal["keep", "dedupe", "move"]
    path: str
    saves: int
    """Tokens in context."""
    why: str
    unseen: str
    """What the agent will no longer see unasked; empty if nothing."""
    copies: tuple[Place, ...] = field(default=(), repr=False)
    originals: tuple[Place, ...] = field(default=(), repr=False)


def fit_steps(
    opened: OpenMemory, inventory: Inventory, index: "Index | None", pins: Collection[Name], target: int
) -> tuple[FitStep, ...]:
    """Repeats go first, then the files that seem least relevant. The target may be out of reach."""
    stage = Staging(opened.memory, inventory.snapshot, opened.scale, {})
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
    tokens = context_tokens(opened.memory, stage.now, opened.scale.tokenizer)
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
            if (after := context_tokens(opened.memory, trial.now, opened.scale.tokenizer)) >= tokens:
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
