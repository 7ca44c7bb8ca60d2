"""What a gate leaves live, and whether anything else has reached a prompt."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.uncommitted import saved_versions
from memtui.git import log
from memtui.git.objects import Entry
from memtui.memory.layout import Tier
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.memory.tokens import Tokenizer
from memtui.review.accepted import Accepted
from memtui.review.applied import Baseline
from memtui.review.gate.setting import Setting, gate_folder
from memtui.review.ledger import Ledger
from memtui.review.versions import Entries, Versions
from memtui.state.config import Config
from memtui.state.operations import Operation, is_the_persons
from memtui.state.storage import StateError, or_damaged, read_record, write_record


class Allowed:
    """Only the files in which it differs from the accepted memory are stored. They follow the person's changes."""

    def __init__(self, opened: OpenMemory, mid_turn: bool = False) -> None:
        """In the middle of a turn, files that are not in context are allowed for now."""
        self._mid_turn = mid_turn
        self._deferred: tuple[Snapshot, Entries, Baseline] | None = None
        self._opened, self._file = opened, gate_folder(opened.memory) / "allowed.json"
        self.operations = [each for each in opened.log.read() if not each.landing]
        self._accepted, self.live = Accepted.up_to_date(opened, self.operations), opened.memory.live()
        self._agreed = self._accepted.beside(self.live)

    def read(self) -> tuple[Snapshot, Baseline]:
        """The files, and where the history stood when they were saved."""
        record = read_record(self._file)
        with or_damaged(self._file):
            spared = {path: Entry(*entry) if entry else None for path, entry in record.get("files", {}).items()}
            later = self.operations[record.get("operations", 0) :]
            start = Baseline(*record["start"]) if record else self._accepted.baseline
        state, paths = self._accepted.with_copies(self._agreed, spared), set(spared)
        untouched = set(spared)
        for operation in filter(is_the_persons, later if spared else ()):
            origins = {new: old for old, new in operation.renames.items() if old in paths}
            paths |= origins.keys()
            for before, after, goal in self._effects(operation):
                change = {path: pair for path, pair in differences_between(before, after).items() if path in paths}
                untouched -= change.keys()
                versions = Versions(state, before, after, goal)
                state = versions.snapshot(state, versions.carry(state, change, goal, origins, overrides=True))
        # A file that is as it was accepted needs no gate, unless the agent has dropped what was still to be reviewed.
        open_paths = differences_between(self._agreed, self.live).keys() | untouched
        hooks = self._opened.memory.layout().gate_hooks()
        entries = {path: state.files.get(path) for path in open_paths if not (hooks and hooks.lets_pass(path))}
        if self._mid_turn:
            tier = self._opened.memory.layout().tier
            self._deferred = (
                state,
                {path: entries.pop(path) for path in [*entries] if tier(path) is not Tier.CONTEXT},
                start,
            )
        return Versions(state, self.live).snapshot(self.live, entries), start

    def save(self, state: Snapshot) -> None:
        head = self.live.commit
        start = Baseline(head, log.commit(self._opened.repo, head).time if head else 0, 0)
        if self._deferred:
            earlier, unjudged, start = self._deferred
            state = Versions(state, earlier).snapshot(state, unjudged)
        entries = {path: new for path, (_, new) in differences_between(self._agreed, state).items()}
        files = self._accepted.keep(entries, Versions(state))
        write_record(self._file, {"files": files, "operations": len(self.operations), "start": start}, exact=True)

    def replaced_since(self, time: float) -> Iterator[Snapshot]:
        """The files as they were before each of the person's changes since then."""
        later = (each for each in self.operations if each.time >= time and is_the_persons(each))
        return (before for each in later for before, _, _ in self._effects(each))

    def _effects(self, operation: Operation) -> Iterator[Sequence[Snapshot]]:
        """Each as the files before, the files after, and where to take the words from."""
        memory, repo = self._opened.memory, self._opened.repo
        if operation.commit and repo.has(operation.commit):
            after = memory.snapshot(operation.commit)
            yield memory.snapshot(log.commit(repo, operation.commit).parent), after, after
        before, after = saved_versions(self._opened, operation.id)
        yield before, after, after
        if "reviewed" in operation.details:
            yield *self._accepted.around(operation.id), self.live


_SHORTEST = 8
"""A shorter line could be in the prompt by chance."""


def find_leak(memory: Memory, setting: Setting) -> str | None:
    """Once found it is kept, since the agent's next conversation replaces the evidence."""
    file, start = gate_folder(memory) / "leak.json", setting.cleared or setting.since
    if (time := read_record(file).get("time", 0)) <= start:
        compiled = memory.layout().compiled()
        if not (compiled and compiled.time > start and _has_unapproved(memory, compiled.text, compiled.time)):
            return None
        with suppress(StateError):
            write_record(file, {"time": (time := compiled.time)})
    return f"A write reached a prompt without approval ({wording.ago(time)})."


def _has_unapproved(memory: Memory, prompt: str, time: float) -> bool:
    allowed, layout = Allowed(OpenMemory(memory, Config(), Measurer(Tokenizer()))), memory.layout()

    def lines(snapshots: Iterable[Snapshot]) -> set[str]:
        files = ((each, path) for each in snapshots for path in each.files if layout.tier(path) is Tier.CONTEXT)
        documents = filter(None, (each.find_document(path) for each, path in files))
        return {line.strip() for document in documents for line in document.text.splitlines()}

    held = [tip for tip, seen in Ledger(memory).read().seen.items() if seen.get("held") and memory.repo.has(tip)]
    state = allowed.read()[0]
    # What the person has taken out since then was in that prompt by right.
    rightful = "\n".join([memory.prompt(state).text, *lines([state, *allowed.replaced_since(time)])])
    written = lines([allowed.live, *map(memory.snapshot, held[-50:])])
    return any(len(line) >= _SHORTEST and line in prompt and line not in rightful for line in written)
