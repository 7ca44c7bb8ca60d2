"""Fits the context to a target: drops repeats, moves out what seems least relevant, and in what is often read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from memtui import cancel, wording
from memtui.changes import indexes
from memtui.changes.forget import FactName
from memtui.changes.move import change_tier
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.sections import carry_section
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.checkout import read_checkout
from memtui.health.findings import Citation, quoted
from memtui.health.fixes import drop_copies
from memtui.health.repeats import Copy, repeats, signatures, stands_alone
from memtui.history.index import Index
from memtui.memory.facts import Name, Place
from memtui.memory.headings import enclosed, headings, main_headings
from memtui.memory.instructions import is_rule_in
from memtui.memory.inventory import Inventory, take_inventory
from memtui.memory.layout import Prompt, Tier
from memtui.memory.links import find_links, resolve_link
from memtui.memory.places import Section, prose_facts
from memtui.review.ledger import pinned_names
from memtui.service.action import Action, action_for
from memtui.service.relevance import ReadEvidence, Relevance, reading, relevance
from memtui.service.search import updated_index

_MOST_SUGGESTED, _MOST_SECTIONS = 5, 100
_ALL = float("inf")


@dataclass(frozen=True)
class FitStep:
    action: Literal["keep", "dedupe", "move", "move-in"]
    path: str
    saves: int
    """Tokens in context. What moves in saves less than none."""
    why: str
    unseen: str
    """What the agent will no longer see unasked; empty if nothing."""
    heading: FactName | None = None
    """If the step is about one section of the file."""
    copies: tuple[Citation, ...] = field(default=(), repr=False)
    originals: tuple[Citation, ...] = field(default=(), repr=False)

    @property
    def section(self) -> str | None:
        return self.heading.text if self.heading else None

    @property
    def subject(self) -> str:
        return f"{self.path} › {wording.clipped(self.heading.text, 60)}" if self.heading else self.path

    @property
    def is_needed(self) -> bool:
        """Whether the target calls for it. What could move in is only suggested."""
        return self.action in ("dedupe", "move")


class Fit(NamedTuple):
    tokens: int
    """In context now."""
    steps: tuple[FitStep, ...]
    reading: ReadEvidence


def plan_fit(opened: OpenMemory, inventory: Inventory, index: Index | None, target: int) -> Fit:
    """Repeats go first, then what seems least relevant. The target may be out of reach."""
    stage, pins = Staging(opened.memory, inventory.snapshot, opened.measurer, {}), pinned_names(opened.memory)
    paths = [path for path in stage.files if stage.layout.tier(path) is Tier.CONTEXT]
    paths = [path for path in paths if path not in inventory.prompt.left_out]
    read = reading(inventory)
    scores = {path: relevance(inventory, index, pins, read, path) for path in paths}
    paths.sort(key=lambda path: (scores[path].whole.score, -inventory.files[path].tokens, path))
    untouchable = {path: why for path in paths if (why := _untouchable(stage, inventory, path))}
    held = {**_held_in_place(stage, inventory, pins, paths), **untouchable}
    excess, trials = inventory.context_tokens - target, _Trials(opened, inventory, pins, held)

    def plan(moves: Sequence[FitStep], enough: float) -> list[FitStep]:
        leaving = {step.path for step in moves if not step.heading} if enough == _ALL else ()
        dedupes = _dedupes(stage, [path for path in reversed(paths) if path not in leaving], untouchable, pins)
        return list(trials.savings(stage.fork(), [*dedupes, *moves], enough))

    movable = (path for path in paths if path not in untouchable)
    rated = (each for path in movable for each in _moves(stage, inventory, path, scores[path], path in held))
    steps = plan([step for _, step in sorted(rated, key=lambda each: each[0])], excess)
    if moves := [step for step in steps if step.action == "move"]:
        # A large move may have made the smaller ones before it needless.
        slack = sum(step.saves for step in steps) - excess
        for step in moves[::-1]:
            if 0 < step.saves <= slack:
                moves.remove(step)
                slack -= step.saves
        is_same = all(step.heading and step in moves for step in steps if step.action == "move")
        fewer = steps if is_same else plan(moves, _ALL)
        steps = fewer if sum(step.saves for step in fewer) >= min(excess, sum(step.saves for step in steps)) else steps
    suggested = () if steps else tuple(trials.additions(stage, read, -excess))
    moved = {step.path for step in steps if step.action == "move"}
    kept = (
        FitStep("keep", path, 0, held.get(path) or scores[path].whole.reasons, "")
        for path in reversed(paths)
        if path not in moved
    )
    return Fit(inventory.context_tokens, (*steps, *suggested, *kept), read)


def survey_fit(opened: OpenMemory, target: int) -> Fit:
    """It brings the index up to date first, if anything has to go."""
    memory, uncommitted = opened.memory, read_checkout(opened.repo).uncommitted
    inventory = take_inventory(memory, memory.head(), opened.measurer, opened.config, uncommitted)
    index = updated_index(memory) if inventory.context_tokens > target else Index(memory)
    return plan_fit(opened, inventory, index, target)


def worth_moving_in(opened: OpenMemory, inventory: Inventory, read: ReadEvidence) -> list[FitStep]:
    """What the agent often reads, and its budget has room for."""
    stage = Staging(opened.memory, inventory.snapshot, opened.measurer, {})
    return list(_Trials(opened, inventory, pinned_names(opened.memory), {}).additions(stage, read, _ALL))


def fit_action(opened: OpenMemory, steps: Sequence[FitStep]) -> Action:
    return action_for(opened, "Fit to budget", partial(apply_steps, steps=steps))


def apply_steps(stage: Staging, steps: Sequence[FitStep]) -> Intent:
    """A recipe. Any choice of the steps works."""
    actions = ("dedupe", "move", "move-in")
    dedupes, leaving, coming = ([step for step in steps if step.action == action] for action in actions)
    if not (dedupes or leaving or coming):
        raise MemtuiError("no step changes anything")
    for step in (*dedupes, *leaving, *coming):
        _apply(stage, step)
    repeated = sum(len(step.copies) for step in dedupes)
    parts = [f"forget {wording.count(repeated, 'repeated fact')}"] * bool(dedupes)
    parts += [f"move {wording.some(step.subject for step in leaving)} out of context"] * bool(leaving)
    parts += [f"move {wording.some(step.subject for step in coming)} into context"] * bool(coming)
    return Intent("fit", f"Fit to budget: {', and '.join(parts)}")


def _apply(stage: Staging, step: FitStep) -> None:
    into_context = step.action == "move-in"
    if step.action == "dedupe":
        drop_copies(stage, step.copies, step.originals)
    elif step.heading:
        carry_section(stage, step.path, step.heading, into_context)
    else:
        change_tier(stage, [step.path], into_context, stage.rules.destination(step.path, into_context))


class _Trials:
    """Tries steps on a copy, so that each figure is that of the prompt which results."""

    def __init__(self, opened: OpenMemory, inventory: Inventory, pins: Collection[Name], held: dict[str, str]) -> None:
        """`held` gains the files that turn out not to be movable."""
        self._opened, self._inventory, self._pins, self._held = opened, inventory, pins, held

    def savings(self, stage: Staging, steps: Sequence[FitStep], enough: float) -> Iterator[FitStep]:
        prompt, tokens = self._measured(stage)
        goal = tokens - enough
        for step in steps:
            if tokens <= goal:
                return
            try:
                trial = self._tried(stage, step)
                new_prompt, after = self._measured(trial)
                # Where a limit cuts a file, what was cut takes the section's room until the whole file loads.
                if after >= tokens and not (step.heading and step.path in _cut_by_a_limit(prompt)):
                    raise MemtuiError("it would save nothing")
            except MemtuiError as error:
                if step.action == "move":
                    self._held.setdefault(step.path, f"not moved: {error}")
                continue
            stage.adopt(trial)
            yield replace(step, saves=tokens - after)
            prompt, tokens = new_prompt, after

    def additions(self, stage: Staging, read: ReadEvidence, room: float) -> Iterator[FitStep]:
        """They fit together, in `room` and in the budget. A file that cannot come whole is tried by sections."""
        external = (path for path in read.most_read if path in stage.files and stage.layout.tier(path) is Tier.EXTERNAL)
        wanted = (path for path in external if read.is_often(path) and not stage.layout.is_log(path))
        stage = stage.fork()
        for path in islice((path for path in wanted if not indexes.is_index(stage, path)), _MOST_SUGGESTED):
            document, whole = stage.now.find_document(path), FitStep("move-in", path, 0, read.signal(path), "")
            if document is None or _untouchable(stage, self._inventory, path):
                continue
            outermost = [each for each in headings(document) if not each.parent]
            for parts in ([None], outermost, main_headings(document)):
                added = []
                for heading in parts[:_MOST_SUGGESTED]:
                    step = replace(whole, heading=FactName.of(path, document, heading) if heading else None)
                    if cost := self._add(stage, step, room):
                        added.append(replace(step, saves=-cost))
                        room -= cost
                if added:
                    yield from added
                    break

    def _add(self, stage: Staging, step: FitStep, room: float) -> int:
        """Makes the step and returns its cost, if the model would get all of it. Otherwise 0."""
        try:
            trial = self._tried(stage, step)
        except MemtuiError:
            return 0
        (old, before), (new, after) = self._measured(stage), self._measured(trial)
        budget = self._opened.memory.budget(trial.as_loaded(trial.now), after, self._opened.config)
        changed = {path for path, entry in trial.files.items() if stage.files.get(path) != entry}
        is_whole = not (_cut_by_a_limit(new) & changed or _cut_by_a_limit(new) - _cut_by_a_limit(old))
        if not (is_whole and 0 < after - before <= room and budget.used <= budget.limit):
            return 0
        if new.left_out.keys() - old.left_out.keys():
            return 0
        stage.adopt(trial)
        return after - before

    def _measured(self, stage: Staging) -> tuple[Prompt, int]:
        prompt = stage.prompt()
        return prompt, self._opened.measurer.tokenizer.count_parts(prompt.parts)

    def _tried(self, stage: Staging, step: FitStep) -> Staging:
        cancel.check()
        trial = stage.fork()
        _apply(trial, step)
        if fault := next(trial.rules.violations(trial.revision()), None):
            raise MemtuiError(fault)
        changed = [path for path, entry in stage.files.items() if trial.files.get(path) != entry]
        for path in filter(self._inventory.files.__contains__, changed):
            if why := _untouchable(stage, self._inventory, path):
                raise MemtuiError(f"it would change {path} ({why})")
        if self._pins:
            now = {fact.text for fact in prose_facts(trial.now, trial.revision().paths)}
            if any(fact.is_among(self._pins) and fact.text not in now for fact in prose_facts(stage.now, changed)):
                raise MemtuiError("it would change a pinned fact")
        return trial


def _cut_by_a_limit(prompt: Prompt) -> set[str]:
    return {path for path, cut in prompt.cuts.items() if not cut.is_intended}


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
        yield FitStep("dedupe", path, 0, f"{what}, also in {where}", "", None, copies, originals)


def _moves(
    stage: Staging, inventory: Inventory, path: str, rating: Relevance, is_held: bool
) -> Iterator[tuple[float, FitStep]]:
    """The ways to move the file out, each with its relevance: by sections, or whole."""
    file, document = inventory.files[path], stage.now.find_document(path)
    must_stay = is_held or stage.rules.why_fixed(path)
    # An agent that loads files by their names would miss a whole one, and so would any that has little else.
    is_needed = must_stay or stage.rules.main_file([path]) or 2 * file.tokens > inventory.context_tokens
    if document and is_needed and len(rating.sections) > (0 if must_stay else 1):
        for heading, score in sorted(rating.sections.items(), key=lambda each: each[1].score)[:_MOST_SECTIONS]:
            if score.score < 1:
                unseen = _unseen(fact.name for fact in enclosed(document, heading) if fact.is_claim)
                yield score.score, FitStep("move", path, 0, score.reasons, unseen, FactName.of(path, document, heading))
    elif not is_held:
        unseen = _unseen(name for name in rating.facts if name[1] != file.description)
        unseen = f"{file.description} ({unseen})" if file.description else unseen
        yield rating.whole.score, FitStep("move", path, 0, rating.whole.reasons, unseen)


def _unseen(names: Iterable[tuple[Place, str]]) -> str:
    are_rules = [is_rule_in(*name) for name in names]
    rules = f", with {wording.count(sum(are_rules), 'standing rule')}" * any(are_rules)
    return wording.count(len(are_rules), "fact") + rules
