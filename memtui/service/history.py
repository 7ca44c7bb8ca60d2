"""A memory's commits, and what each changed. A first frame needs only the list, so comparing is imported late."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.timeline import EVERYTHING, NODE, Filter, Graph
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
    from memtui.history.comparison import Comparison, PickKey
    from memtui.history.synopsis import Synopsis
    from memtui.memory.layout import Layout
    from memtui.memory.tokens import Tokenizer

_MOST_SYNOPSES = 100


class Moment(NamedTuple):
    commit: Commit
    graph: str


def timeline(
    memory: Memory,
    snapshot: Snapshot,
    wanted: Filter = EVERYTHING,
    path: str = "",
) -> Generator[Moment, None, None]:
    """The history up to `snapshot`; with `path`, that of one folder, or of one file through its renames."""
    repo, tip = memory.repo, snapshot.commit
    if tip is None or repo.location.history == "none":
        return
    if path:
        is_folder = path.endswith("/") or any(each.startswith(f"{path}/") for each in snapshot.files)
        commits = (log.of_folder if is_folder else log.of_file)(repo, tip, path)
    else:
        commits = log.of_paths_containing(repo, tip, wanted.path) if wanted.path else log.walk(repo, tip)
    # With commits left out, lines between the others would mislead.
    graph = Graph() if wanted == EVERYTHING and not path else None
    layout = memory.layout(snapshot)
    with closing(commits):
        for commit in commits:
            if graph:
                yield Moment(commit, graph.row(commit))
            elif wanted.accepts(commit, layout):
                yield Moment(commit, NODE)


def layout_of(memory: Memory) -> "Layout":
    return memory.layout()


def missing_history(memory: Memory) -> str | None:
    """Why the timeline has no commits, or lacks the older ones."""
    if memory.repo.head() is None:
        return "No commits yet."
    return "History ends here: this is a shallow clone." if memory.repo.is_shallow else None


def last_changed(memory: Memory, snapshot: Snapshot, paths: Collection[str]) -> dict[str, int]:
    """When each of `paths` was last committed."""
    times: dict[str, int] = {}
    if snapshot.commit and paths:
        with closing(log.touches(memory.repo, snapshot.commit)) as touches:
            for path, time in touches:
                if path in paths:
                    times.setdefault(path, time)
                    if len(times) == len(paths):
                        break
    return times


def read_log(memory: Memory, path: str | None, terms: Iterable[tuple[str, str | None]]) -> Iterator[Commit]:
    """The timeline for a path and filters as a person typed them. A path that never existed is refused at once."""
    head, inner = memory.head(), memory.inner_path(path) if path else ""
    if inner and next(timeline(memory, head, path=inner), None) is None:
        raise UsageError(f"{inner} is not in this memory's history")
    return (moment.commit for moment in timeline(memory, head, Filter.of(terms), inner))


def commit_changes(memory: Memory, commit: Commit, max_bytes: int | None = None) -> "Comparison":
    from memtui.history.comparison import compare_commit

    return compare_commit(memory, commit, max_bytes)


def show_commit(opened: "OpenMemory", revision: str) -> tuple[Commit, "Comparison", int]:
    """The commit, what it changed, and the tokens that it added to the context."""
    from memtui.history.cost import context_change
    from memtui.history.points import find_point

    memory, commit = opened.memory, find_point(opened.repo, revision)
    return commit, commit_changes(memory, commit), context_change(memory, commit, opened.measurer.tokenizer)


def commit_costs(memory: Memory, commits: Iterable[Commit], tokenizer: "Tokenizer") -> Iterator[tuple[str, int | None]]:
    """The tokens that each commit added to the context, by its id. None for one that cannot be read."""
    from memtui.history.cost import context_change

    for commit in commits:
        cancel.check()
        try:
            yield commit.id, context_change(memory, commit, tokenizer)
        except MemtuiError:
            yield commit.id, None


def commit_synopsis(memory: Memory, commit: Commit) -> "Synopsis | None":
    """What the commit changed, in the facts' own words. None if its subject says it, or if it cannot be read."""
    from memtui.history.subjects import says_nothing

    if not says_nothing(commit.subject):
        return None
    from memtui.history.synopsis import synopsis_of_commit

    try:
        return synopsis_of_commit(memory, commit)
    except MemtuiError:
        return None


def with_synopses(memory: Memory, commits: Iterable[Commit]) -> Iterator[tuple[Commit, str | None]]:
    """Only the first commits get one, since a comparison of each would make a long log take minutes."""
    for number, commit in enumerate(commits):
        synopsis = commit_synopsis(memory, commit) if number < _MOST_SYNOPSES else None
        yield commit, synopsis.text if synopsis else None


def toggle_picks(
    comparison: "Comparison", picked: frozenset["PickKey"], keys: frozenset["PickKey"]
) -> tuple[frozenset["PickKey"], str]:
    """Pick `keys`, or drop them if all are picked. Returns the picks, and a notice if others went with them."""
    from memtui.history.picks import with_needs, without

    if keys <= picked:
        result, notice = without(comparison, picked, keys), "Also unpicked {} that cannot do without it."
    else:
        result = with_needs(comparison, picked | keys)
        notice = "Also picked {} that it needs, so that every fact keeps its place."
    others = (result ^ picked) - keys
    return result, notice.format(wording.count(len(others), "change")) if others else ""
