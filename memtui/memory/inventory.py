"""Every file of a memory with its tier, cost and marks, and the budget that they add up to."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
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
        marks = {
            "read-only": self.read_only,
            "uncommitted": self.uncommitted,
            "executable": self.executable,
            "over its limit": self.over_limit,
            "left out of the prompt": self.left_out,
            "truncated": self.truncated,
        }
        return [name for name, applies in marks.items() if applies]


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
    files: dict[str, MemoryFile] = {}
    for source in (live, on_disk, snapshot) if uncommitted else (live,):
        for path, entry in source.files.items():
            if path in files:
                continue
            tier, cut = layout.tier(path), prompt.cuts.get(path)
            measure = measurer.of_entry(entry, path)
            if measure is None and (tier is Tier.CONTEXT or not quick):
                cancel.check()
                measure = measurer.measure(source, path)
            files[path] = MemoryFile(
                path,
                tier,
                measure,
                read_only=rules.is_read_only(path, bool(measure and measure.declares_read_only)),
                executable=entry.mode == EXECUTABLE,
                uncommitted=path in uncommitted,
                max_characters=rules.max_characters(path),
                left_out=prompt.left_out.get(path, unseen if source is not live and tier is Tier.CONTEXT else None),
                cut=cut,
                loaded_tokens=measurer.tokenizer.count(cut.loaded) if cut else None,
                caution=rules.caution(path),
                is_log=layout.is_log(path),
            )
    files = {path: files[path] for path in sorted(files)}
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
