"""Every memory on this machine at once: how each stands, and what waits in it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memtui import __version__, cancel, wording
from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.location import Location
from memtui.git.objects import Commit
from memtui.git.watch import stamp
from memtui.history.cost import context_tokens
from memtui.masking import for_the_record, masked_data
from memtui.memory.layout import Agent
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.tokens import Tokenizer, local_tokenizer
from memtui.review.assessment import Risk
from memtui.review.gate.gates import gate_of, gate_status
from memtui.review.gate.setting import read_setting
from memtui.review.items import State
from memtui.service.inbox import Reviews, read_reviews
from memtui.service.opening import Discovery, discover
from memtui.service.readers import FRAME_SECONDS, Readers, prepare, read_all, unreadable
from memtui.service.status import read_status
from memtui.service.summaries import Overview, Summary, Trend, Waiting
from memtui.state.config import Config, load_config
from memtui.state.memories import accepted_record
from memtui.state.storage import cache_folder, read_record, write_record

_TREND_DAYS, _TREND_COMMITS = 30, 500
_TRANSCRIPT_SECONDS = 60
"""An agent may record a turn this long after the write that it made, and only that says where the words came from."""
_PAUSE_SECONDS, _PAUSE_FACTOR = 1.5, 100
"""A check for changes is repeated after this long, or after this many times what it cost, whichever is longer."""
_CHECKS_A_SECOND = 15
"""Among very many memories, this makes the pause longer still."""
_RETRY_SECONDS, _RETRY_FACTOR = 5, 20
"""The same for a memory that could not be read."""
_GATE_SECONDS = 1
"""The gates take turns to be checked, one in this time."""


def _assessed(reviews: Reviews, rejected: bool = False) -> Reviews:
    for item in reviews.items(rejected):
        cancel.check()
        reviews = reviews.assessed([item])
    return reviews.assessed([])


def _is_first_sight(memory: Memory) -> bool:
    return not accepted_record(memory.state_folder).exists()


def _gate_fault(memory: Memory) -> str | None:
    """Its cause can lie in any settings of git's or the agent's, so no stamp of files can tell of it."""
    try:
        return gate_of(memory).fault(setting) if (setting := read_setting(memory)) else None
    except MemtuiError as error:
        return str(error)


class _Mark(NamedTuple):
    """How a memory's files and its gate were at one moment."""

    location: Location
    beside: Sequence[Path]
    """The files and folders outside the memory in which a change can change its summary."""
    stamp: str
    gate_fault: str | None

    @classmethod
    def of(cls, memory: Memory) -> "_Mark":
        layout = memory.layout()
        paths = [memory.state_folder, layout.review_rules().waiting_folder, memory.path if memory.is_gone else None]
        with suppress(MemtuiError):  # the gate's status tells of it
            paths += [Path(setting.hook)] if (setting := read_setting(memory)) and setting.hook else []
        beside = [*filter(None, paths), *(each.path for each in layout.outside().values())]
        return cls(memory.repo.location, beside, stamp(memory.repo.location, beside), _gate_fault(memory))

    def now(self) -> str:
        return stamp(self.location, self.beside)


def _summaries(earlier: Summary, opened: OpenMemory, mark: _Mark) -> Iterator[Summary]:
    """Ever fuller: what is quick to read, then the inbox, then its warnings, and last the test of the gate."""
    memory, tokenizer = prepare(opened.memory), opened.measurer.tokenizer
    live, status = memory.live(), read_status(memory, rehearse=False)
    tokens = context_tokens(memory, live, tokenizer)
    last_change, trend = _recent_history(memory, tokens, tokenizer)
    # A rehearsal takes about a second, and its result is kept, so it is repeated only when the gate has changed.
    is_tested = earlier.is_gate_tested and earlier.status and earlier.status.gate[:3] == status.gate[:3]
    summary = earlier._replace(
        problem=None,
        layout=memory.layout().name,
        is_gone=memory.is_gone,
        status=status,
        is_gate_tested=bool(is_tested) or status.gate.mode == "off",
        tokens=tokens,
        exact=tokenizer.exact,
        budget=memory.budget(live, tokens, opened.config),
        last_change=last_change,
        trend=trend,
        is_first_sight=earlier.is_first_sight or _is_first_sight(memory),
    )
    yield summary
    reviews = read_reviews(opened)
    older = reviews.inbox.baseline.older if reviews.unreviewed_history("") else 0
    summary = summary._replace(open_count=reviews.inbox.open_count, never_reviewed=older, stamp=mark.now())
    basis = _basis(summary, reviews) if summary.open_count else ""
    waiting = _kept_waiting(memory, basis, reviews) if summary.open_count else ()
    if waiting is None:
        yield summary
        _keep_waiting(memory, basis, waiting := _waiting(_assessed(reviews)))
    yield (summary := summary._replace(waiting=waiting, is_outdated=False))
    if not summary.is_gate_tested:
        yield summary._replace(status=status._replace(gate=gate_status(memory, rehearse=True)), is_gate_tested=True)


def _recent_history(memory: Memory, tokens: int, tokenizer: Tokenizer) -> tuple[Commit | None, Trend | None]:
    if memory.is_gone or (head := memory.repo.head()) is None:
        return None, None
    start, commits = wording.now() - _TREND_DAYS * 86400, []
    with closing(log.mainline(memory.repo, head)) as mainline:
        for commit in islice(mainline, _TREND_COMMITS):
            commits.append(commit)
            if commit.time <= start:
                break
    if not commits:
        return None, None
    with suppress(MemtuiError):  # damage in the past leaves the present readable
        earlier = context_tokens(memory, memory.snapshot(commits[-1].id), tokenizer)
        return commits[0], Trend(tokens - earlier, int(max(commits[-1].time, start)))
    return commits[0], None


def _waiting(reviews: Reviews) -> tuple[Waiting, ...]:
    found = []
    for item in reviews.ranked():
        if item.state is not State.RUNNING:
            each = reviews.assessments[item.key]
            reason, worst = each.synopsis.text if each.synopsis else item.reason, next(iter(each.risks), None)
            found.append(Waiting(item.key, reason, item.group, item.time, each.severity, each.weight, worst))
    return tuple(sorted(found, key=lambda each: each.rank))


def _basis(summary: Summary, reviews: Reviews) -> str:
    """A digest of all that the items' warnings depend on, transcripts aside."""
    opened, inbox = reviews.opened, reviews.inbox
    state = summary.stamp, inbox.head, [item.key for item in inbox.items], len(inbox.decisions.logged)
    settings = __version__, opened.config, opened.measurer.tokenizer.name, summary.budget
    return sha256(ascii((state, settings)).encode()).hexdigest()


def _kept_file(memory: Memory) -> Path:
    return cache_folder() / "overview" / f"{sha256(os.fsencode(memory.path)).hexdigest()[:20]}.json"


def _keep_waiting(memory: Memory, basis: str, waiting: Sequence[Waiting]) -> None:
    """Warnings are most of the work, and a memory that nobody reviews has the same ones every morning."""
    if all(0 < item.time < wording.now() - _TRANSCRIPT_SECONDS for item in waiting):
        items = [(item.key[0], item.reason, item.severity, item.weight, item.risk) for item in waiting]
        with suppress(MemtuiError):
            write_record(_kept_file(memory), {"basis": basis, "items": masked_data(items, for_the_record)})


def _kept_waiting(memory: Memory, basis: str, reviews: Reviews) -> tuple[Waiting, ...] | None:
    items = {item.id: item for item in reviews.items() if item.state is not State.RUNNING}
    with suppress(MemtuiError, KeyError, TypeError, ValueError):
        record = read_record(_kept_file(memory))
        if record["basis"] == basis and len(record["items"]) == len(items) == reviews.inbox.open_count:
            return tuple(
                Waiting(items[id].key, reason, items[id].group, items[id].time, severity, weight, risk and Risk(*risk))
                for id, reason, severity, weight, risk in record["items"]
            )
    return None


class OverviewReader:
    """The summaries of all memories, kept up to date. A memory is read again only when its files have changed."""

    def __init__(self, config: Config, found: Discovery | None = None) -> None:
        self._config, self._found = config, found
        self._tokenizer = Tokenizer()
        self._summaries: dict[Path, Summary] = {}
        self._marks: dict[Path, _Mark] = {}
        """From just before each complete summary was read."""
        self._reread_at: dict[Path, float] = {}
        """For those that were read so soon after a write that its turn may not have been recorded."""
        self._gate_checked: dict[Path, float] = {}
        """For those that have a gate."""
        self._due: dict[Path | None, float] = {None: time.monotonic() + _PAUSE_SECONDS} if found else {}
        """When each memory is next checked for changes, and under None when new memories are next looked for."""

    def look(self, also: Mapping[Agent, str | None], hurry: bool = False, afresh: bool = False) -> Iterator[Overview]:
        """Yields as it goes, and ends when nothing is left to read.

        `also` has memories that were opened by their path, each with any layout that was forced on it.
        In a `hurry` every memory is checked for changes now. `afresh` reads them all again.
        """
        if not self._tokenizer.exact:
            with suppress(MemtuiError):  # opening a memory says what is wrong with the vocabulary
                self._tokenizer = local_tokenizer(self._config)
        if hurry or afresh:
            self._due.clear()
        if afresh:
            self._marks.clear()
            self._summaries = {path: each._replace(is_gate_tested=False) for path, each in self._summaries.items()}
        layouts, started = {agent.path.resolve(): layout for agent, layout in also.items() if layout}, {}
        with Readers[tuple[Summary, _Mark | None]]() as readers:
            while True:
                problems, unfinished = self._discover(also), readers.unfinished
                for path, summary in self._summaries.items():
                    if path not in unfinished and self._due.get(path, 0) <= time.monotonic():
                        started[path] = time.monotonic()
                        readers.add(summary.agent, self._read(summary, layouts))
                for agent, result in readers.results(FRAME_SECONDS):
                    self._take(agent.path, result, time.monotonic() - started[agent.path])
                yield Overview(sorted(self._summaries.values(), key=lambda each: each.rank), problems)
                if not readers.unfinished:
                    break
        self._tokenizer.remember()

    def _discover(self, also: Iterable[Agent]) -> list[str]:
        if self._found is None or self._due.get(None, 0) <= time.monotonic():
            began = time.thread_time()
            self._found = discover()
            self._pause(None, time.thread_time() - began)
        agents = self._found.including(also)
        known = self._summaries
        self._summaries = {each.path: known.get(each.path, Summary(each))._replace(agent=each) for each in agents}
        for path in known.keys() - self._summaries.keys():
            self._marks.pop(path, None)
            self._gate_checked.pop(path, None)
        return self._found.problems

    def _pause(self, path: Path | None, cost: float) -> None:
        self._due[path] = time.monotonic() + max(
            _PAUSE_SECONDS, _PAUSE_FACTOR * cost, len(self._summaries) / _CHECKS_A_SECOND
        )

    def _read(self, earlier: Summary, layouts: Mapping[Path, str]) -> Iterator[tuple[Summary, _Mark | None]]:
        """Only the last summary comes with a mark, so a reading that was cut short is begun again."""
        path, began = earlier.agent.path, time.thread_time()
        now = mark.now() if (mark := self._marks.get(path)) else None
        self._pause(path, time.thread_time() - began)
        opening = partial(open_memory, path, catch_up=False, layout=layouts.get(path.resolve()))
        is_same = mark and now == mark.stamp and time.monotonic() < self._reread_at[path]
        if mark and is_same and not (self._is_gates_turn(path) and _gate_fault(opening()) != mark.gate_fault):
            return
        # A reading may itself write, as when it sets the baseline. That is no news, though only reading again tells.
        if earlier.waiting is not None and now != earlier.stamp:
            yield (earlier := earlier._replace(is_outdated=True)), None
        mark, summary = _Mark.of(memory := opening()), earlier
        for summary in _summaries(earlier, OpenMemory(memory, self._config, Measurer(self._tokenizer)), mark):
            yield summary, None
        yield summary, mark

    def _is_gates_turn(self, path: Path) -> bool:
        now, checked = time.monotonic(), self._gate_checked
        if is_due := now - checked.get(path, now) > _GATE_SECONDS * len(checked):
            checked[path] = now
        return is_due

    def _take(self, path: Path, result: tuple[Summary, _Mark | None] | MemtuiError, seconds: float) -> None:
        self._marks.pop(path, None)
        self._gate_checked.pop(path, None)
        if (earlier := self._summaries.get(path)) is None:
            return
        if isinstance(result, MemtuiError):
            self._summaries[path] = Summary(earlier.agent, str(result), is_first_sight=earlier.is_first_sight)
            self._due[path] = time.monotonic() + max(_RETRY_SECONDS, _RETRY_FACTOR * min(seconds, 6))
            return
        summary, mark = result
        # One that could not be read stays so until all of it could.
        if mark or not earlier.problem:
            self._summaries[path] = summary._replace(agent=earlier.agent)
        if mark:
            self._marks[path] = mark
            if summary.status and summary.status.gate.mode != "off":
                self._gate_checked[path] = time.monotonic()
            newest = max((item.time for item in summary.waiting or ()), default=0)
            is_recent = 0 <= wording.now() - newest < _TRANSCRIPT_SECONDS
            self._reread_at[path] = time.monotonic() + _TRANSCRIPT_SECONDS / 4 if is_recent else float("inf")


def read_overview() -> Overview:
    """Once, and whole."""
    config, (agents, problems) = load_config(), discover()
    tokenizer = local_tokenizer(config)

    def read(agent: Agent) -> Iterator[Summary]:
        memory = open_memory(agent.path, catch_up=False)
        yield from _summaries(Summary(agent), OpenMemory(memory, config, Measurer(tokenizer)), _Mark.of(memory))

    found = read_all(agents, read).items()
    summaries = (Summary(agent, str(each)) if isinstance(each, MemtuiError) else each for agent, each in found)
    tokenizer.remember()
    return Overview(sorted(summaries, key=lambda each: each.rank), problems)


class MemoryInbox(NamedTuple):
    agent: Agent
    layout: str
    reviews: Reviews
    is_first_sight: bool


def read_inboxes(rejected: bool) -> tuple[list[MemoryInbox], list[str]]:
    """Each memory's assessed inbox, the one with the worst item first; and why some may be missing."""
    config, (agents, problems) = load_config(), discover()
    tokenizer = local_tokenizer(config)

    def read(agent: Agent) -> Iterator[MemoryInbox]:
        memory = prepare(open_memory(agent.path, catch_up=False))
        is_first_sight = _is_first_sight(memory)
        reviews = read_reviews(OpenMemory(memory, config, Measurer(tokenizer)))
        yield MemoryInbox(agent, memory.layout().name, _assessed(reviews, rejected), is_first_sight)

    found = read_all(agents, read)
    inboxes = [each for each in found.values() if not isinstance(each, MemtuiError)]
    if not rejected:
        inboxes.sort(key=lambda each: Summary(each.agent, waiting=_waiting(each.reviews)).rank)
    return inboxes, [*problems, *unreadable(found)]
