"""Every file of a memory with its tier, cost and marks, and the budget that they add up to."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path
from typing import NamedTuple

from memtui import cancel
from memtui.git.objects import EXECUTABLE
from memtui.memory.facts import Fact
from memtui.memory.layout import Budget, Cut, Layout, Prompt, Tier
from memtui.memory.links import Resolver
from memtui.memory.measure import Measure, Measurer, keep_measures, recall_measures
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config

MANY_FILES = 400
"""Above this, reading every file takes long enough to notice."""
_MARKS = ("read-only", "uncommitted", "executable", "over its limit", "left out of the prompt", "truncated")


class MemoryFile(NamedTuple):
    path: str
    tier: Tier
    measure: Measure | None
    """Of the content that the agent reads. None only in a quick inventory."""
    read_only: bool
    executable: bool
    uncommitted: bool
    max_characters: int | None
    left_out: str | None
    """Why the model does not get it, where one would expect it to."""
    cut: Cut | None = None
    loaded_tokens: int | None = None
    """Of what the model gets, where that is not the whole file."""
    outside: Path | None = None
    """Where it is, if it loads with the memory but is no part of it."""
    caution: str | None = None
    is_log: bool = False

    @property
    def truncated(self) -> bool:
        return self.cut is not None

    @property
    def tokens(self) -> int:
        if self.loaded_tokens is not None:
            return self.loaded_tokens
        return self.measure.tokens if self.measure else 0

    @property
    def description(self) -> str:
        return self.measure.description if self.measure else ""

    @property
    def over_limit(self) -> bool:
        return bool(self.measure and self.max_characters and self.measure.characters > self.max_characters)

    @property
    def marks(self) -> list[str]:
        is_over = self.max_characters and self.over_limit
        applies = self.read_only, self.uncommitted, self.executable, is_over, self.left_out, self.cut
        return list(compress(_MARKS, applies)) if any(applies) else []


@dataclass(frozen=True)
class Inventory:
    layout: Layout
    snapshot: Snapshot
    on_disk: Snapshot
    """The snapshot with the uncommitted changes, and with the outside files."""
    files: Mapping[str, MemoryFile]
    prompt: Prompt
    context_tokens: int
    budget: Budget
    tokenizer: Tokenizer
    notices: tuple[str, ...] = ()

    @cached_property
    def resolve(self) -> Resolver:
        return self.layout.resolver(self.on_disk.only({**self.snapshot.files, **self.on_disk.files}))

    def unseen(self, file: MemoryFile) -> list[Fact]:
        """The facts that a cut keeps from the model, wholly or in part."""
        return file.cut.claims(self.on_disk.document(file.path)) if file.cut else []

    @cached_property
    def backlinks(self) -> Mapping[str, list[str]]:
        sources = defaultdict(list)
        for file in self.files.values():
            if file.measure and file.measure.links:
                targets = {self.resolve(link, file.path) for link in file.measure.links}
                for target in filter(None, targets - {file.path}):
                    sources[target].append(file.path)
        return dict(sources)


def take_inventory(
    memory: Memory,
    snapshot: Snapshot,
    measurer: Measurer,
    config: Config,
    uncommitted: Collection[str] = (),
    quick: bool = False,
) -> Inventory:
    """A quick inventory reads only the files that are in context."""
    layout = memory.layout(snapshot)
    is_kept, read_before = not quick and len(snapshot.files) > MANY_FILES, measurer.files_read
    if is_kept and not measurer.has_recalled:
        recall_measures(measurer, snapshot)
    on_disk, outside = snapshot.with_disk(uncommitted), layout.outside()
    live = on_disk if layout.reads_disk else snapshot
    prompt, rules = layout.prompt(live), layout.file_rules(live)
    unseen = "It is no longer on disk." if layout.reads_disk else "The model gets only what is committed."
    entries, sources, left_out = dict(live.files.items()), dict[str, Snapshot](), dict(prompt.left_out)
    for source in (on_disk, snapshot) if uncommitted else ():
        for path in set(source.files).difference(entries):
            entries[path], sources[path] = source.files[path], source
            if layout.tier(path) is Tier.CONTEXT:
                left_out.setdefault(path, unseen)
    # By column, which takes half the time of making each file in turn.
    paths = sorted(entries)
    tiers, measures = (
        list(map(layout.tier, paths)),
        list(map(measurer.of_entry, map(entries.__getitem__, paths), paths)),
    )
    for row, measure in enumerate(measures):
        if measure is None and (not quick or tiers[row] is Tier.CONTEXT):
            cancel.check()
            measures[row] = measurer.measure(sources.get(paths[row], live), paths[row])
    loaded = {path: measurer.tokenizer.count(cut.loaded) for path, cut in prompt.cuts.items()}
    rows = zip(
        *(paths, tiers, measures),
        map(rules.is_read_only, paths, [bool(each and each.declares_read_only) for each in measures]),
        [entries[path].mode == EXECUTABLE for path in paths],
        map(uncommitted.__contains__, paths),
        map(rules.max_characters, paths),
        *(map(left_out.get, paths), map(prompt.cuts.get, paths), map(loaded.get, paths), repeat(None)),
        map(rules.caution, paths),
        map(layout.is_log, paths),
        strict=False,
    )
    files = dict(zip(paths, map(MemoryFile._make, rows), strict=True))
    if is_kept and measurer.files_read > read_before + len(uncommitted) and snapshot.commit == memory.repo.head():
        committed = {path: file.measure for path, file in files.items() if not file.uncommitted}
        keep_measures(measurer, snapshot, committed, memory.state_folder)
    on_disk = on_disk.with_files({name: each.file for name, each in outside.items()})
    for name, each in outside.items():
        files[name] = MemoryFile(
            name,
            Tier.CONTEXT,
            measurer.measure(on_disk, name),
            read_only=True,
            executable=False,
            uncommitted=False,
            max_characters=None,
            left_out=None,
            loaded_tokens=measurer.tokenizer.count(each.loaded),
            outside=each.path,
        )
    tokens = measurer.tokenizer.count_parts(prompt.parts)
    measurer.tokenizer.remember()
    budget = memory.budget(live, tokens, config)
    return Inventory(
        layout, snapshot, on_disk, files, prompt, tokens, budget, measurer.tokenizer, tuple(layout.notices())
    )
