"""Streams history from the git program, which walks it far faster than libgit2."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cmp_to_key, lru_cache

from memtui.git.objects import Commit, Entry, Person
from memtui.git.repository import EntryPair, Repository

_LOG = ("log", "-z", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-mailmap", "--encoding=UTF-8")
FORMAT = "--format=%H%n%P%n%an%n%ae%n%cn%n%ce%n%at%n%B"
_LOOKAHEAD = 32
_LAST_DATE = 253402214400  # the year 9999, past which Python has no dates

# A long timeline holds each name, and each id, only once.
_person = lru_cache(1024)(Person)
_shared = lru_cache(256)(str)


def commit(repo: Repository, commit_id: str) -> Commit:
    return parse_commit(repo.git.run(*_LOG, FORMAT, "-1", commit_id, "--").output.rstrip(b"\0"))


def committed_at(repo: Repository, commit_id: str) -> int:
    """For a snapshot this is when memtui looked, and its `time` is when the files were written."""
    return int(repo.git.run(*_LOG, "--format=%ct", "-1", commit_id, "--").output.rstrip(b"\0") or 0)


def walk(repo: Repository, *revisions: str) -> Generator[Commit, None, None]:
    """All history, newest first, no commit before its children."""
    limited = ("--parents",) if scope(repo) else ()
    with closing(_commits(repo, *limited, *revisions, "--", *scope(repo))) as commits:
        yield from _children_first(commits)


def mainline(repo: Repository, tip: str) -> Generator[Commit, None, None]:
    """The commits that the branch itself has been at, newest first."""
    return _commits(repo, "--first-parent", tip, "--", *scope(repo))


def touching(repo: Repository, tip: str, bases: Collection[str], paths: Collection[str]) -> dict[str, list[str]]:
    """By path, the commits of the main line that changed it, newest first, back to where all the bases meet."""
    common = repo.git.run("merge-base", "--octopus", *bases, check=False).text.split()
    span = ("--first-parent", "-m", tip, *(f"^{each}" for each in common))
    found = defaultdict(list)
    for path, commit_id in _changed_paths(repo, "%H", *span, "--", *(literal_path(repo, path) for path in paths)):
        found[path].append(commit_id)
    return found


def states(repo: Repository, tip: str, *after: str) -> list[str]:
    """The commits of the main line that changed a file and that none of `after` leads to, oldest first."""
    hidden = (f"^{each}" for each in after)
    return repo.git.run(
        "rev-list", "--first-parent", "--reverse", tip, *hidden, "--", *scope(repo) or (".",)
    ).text.split()


def outside(repo: Repository, tips: Collection[str], head: str, limit: int) -> list[Commit]:
    """What the tips lead to and `head` does not, children first."""
    if not tips:
        return []
    listing = "".join(f"{each}\n" for each in (*tips, f"^{head}")).encode()
    output = repo.git.run(*_LOG, FORMAT, "--date-order", f"-{limit}", "--stdin", "--", stdin=listing).output
    return [parse_commit(record) for record in output.split(b"\0") if record]


def since(repo: Repository, tip: str, time: int, limit: int) -> Generator[Commit, None, None]:
    """The commits that were made or rebased since then, with a day's grace for clocks that differ."""
    return _commits(repo, f"--since=@{max(time - 86400, 100_000_000)}", f"-{limit}", tip, "--")


def of_file(repo: Repository, tip: str, path: str) -> Generator[Commit, None, None]:
    return _commits(repo, "--follow", tip, "--", literal_path(repo, path))


def of_folder(repo: Repository, tip: str, path: str) -> Generator[Commit, None, None]:
    return _commits(repo, "--no-follow", tip, "--", literal_path(repo, path))


def of_paths_containing(repo: Repository, tip: str, text: str) -> Generator[Commit, None, None]:
    prefix, text = (re.sub(r"[*?\[\\]", r"\\\g<0>", part) for part in (repo.location.prefix, text))
    return _commits(repo, "--no-follow", "--full-history", "--no-merges", tip, "--", f":(top,icase){prefix}*{text}*")


def touches(repo: Repository, tip: str) -> Generator[tuple[str, int], None, None]:
    """Each changed path with the time of the change, newest first."""
    with closing(_changed_paths(repo, "%at", tip, "--", *scope(repo))) as changed:
        yield from ((path, _timestamp(time)) for path, time in changed)


def _changed_paths(repo: Repository, field: str, *args: str) -> Generator[tuple[str, str], None, None]:
    """Each changed path, with that field of its commit."""
    options, value = (f"--format=/{field}", "--name-only", "--no-renames", "--no-follow", "--root"), ""
    with closing(repo.git.records(*_LOG, *options, *args)) as records:
        for record in records:
            name = record.removeprefix(b"\n").decode(errors="surrogateescape")
            if name.startswith("/"):  # no path does
                value = name[1:]
            else:
                yield name.removeprefix(repo.location.prefix), value


def renames(repo: Repository, tip: str, since: str | None = None, limit: int | None = None) -> list[tuple[str, str]]:
    """Each (old path, new path), newest first: after the commit `since`, or in about the last `limit` commits."""
    since = since or (f"{tip}~{limit}" if limit and repo.has(f"{tip}~{limit}") else None)
    args = ("--format=", "--name-status", "-M", "--diff-filter=R", tip, *([f"^{since}"] if since else ()))
    fields = [record.decode(errors="surrogateescape") for record in repo.git.records(*_LOG, *args, "--", *scope(repo))]
    paths = [field.removeprefix(repo.location.prefix) for field in fields if field]
    return list(zip(paths[1::3], paths[2::3], strict=True))


def replaced_blobs(repo: Repository, tip: str, since: str | None, limit: int) -> Generator[tuple[str, str], None, None]:
    """The path and id of each version that the last `limit` commits after `since` changed or deleted, newest first."""
    args = ("--format=", "--raw", "--no-abbrev", "--no-renames", f"-{limit}", tip, *([f"^{since}"] if since else ()))
    with closing(repo.git.records(*_LOG, *args, "--", *scope(repo))) as records:
        for record in records:
            path = next(records, b"").decode(errors="surrogateescape")
            if old := re.match(rb"\n?:100\d{3} \d{6} ([0-9a-f]{40}) ", record):
                yield path, old[1].decode()


def find_message(repo: Repository, tip: str, text: str, not_before: float) -> str | None:
    """The newest commit whose message has `text`. A day's grace allows for clocks that differ."""
    since = f"--since=@{max(int(not_before) - 86400, 100_000_000)}"
    return repo.git.run("rev-list", "-1", "--fixed-strings", f"--grep={text}", since, tip, "--").text or None


def newest_first(repo: Repository, commits: Iterable[Commit]) -> list[Commit]:
    def order(first: Commit, second: Commit) -> int:
        return repo.contains(second.id, first.id) - repo.contains(first.id, second.id) or second.time - first.time

    return sorted(set(commits), key=cmp_to_key(order))


def literal_path(repo: Repository, path: str) -> str:
    return f":(top,literal){repo.location.prefix}{path}"


def scope(repo: Repository) -> tuple[str, ...]:
    """The pathspecs of what belongs to the location; none if that is the whole repository."""
    prefix = re.sub(r"[*?\[\\]", r"\\\g<0>", repo.location.prefix)
    named = tuple(f":(top,glob){prefix}{name}{below}" for name in repo.location.names for below in ("", "/**"))
    return named or ((literal_path(repo, ""),) if prefix else ())


def _commits(repo: Repository, *args: str) -> Generator[Commit, None, None]:
    with closing(repo.git.records(*_LOG, FORMAT, *args)) as records:
        yield from map(parse_commit, records)


def parse_commit(record: bytes) -> Commit:
    fields = record.decode(errors="replace").split("\n", 7)
    commit_id, parents, author, author_email, committer, committer_email, time, message = fields
    return Commit(
        _shared(commit_id),
        tuple(map(_shared, parents.split())),
        _person(author, author_email),
        _person(committer, committer_email),
        _timestamp(time),
        message.replace("\r\n", "\n"),
    )


def _timestamp(text: str) -> int:
    return min(int(text), _LAST_DATE) if text.isdigit() else 0


def _children_first(commits: Iterable[Commit]) -> Iterator[Commit]:
    """Mend git's order where commits share a second. `--topo-order` would read all history before the first."""
    waiting: list[Commit] = []
    children: Counter[str] = Counter()

    def take() -> Commit:
        ready = waiting.pop(next(index for index, each in enumerate(waiting) if each.id not in children))
        for parent in ready.parents:
            children[parent] -= 1
            if not children[parent]:
                del children[parent]
        return ready

    try:
        for each in commits:
            waiting.append(each)
            for parent in each.parents:
                children[parent] += 1
            if len(waiting) > _LOOKAHEAD:
                yield take()
    except Exception:
        yield from waiting  # what was read before a damaged object is still history
        raise
    while waiting:
        yield take()


# A walk reads each tree once, so git's large default caches cost memory and save no time.
_SMALL_CACHES = ("core.packedGitLimit=32m", "core.packedGitWindowSize=8m", "core.deltaBaseCacheLimit=16m")


def last_change(repo: Repository, tip: str, path: str) -> str | None:
    return repo.git.run("rev-list", "-1", tip, "--", literal_path(repo, path), settings=_SMALL_CACHES).text or None


def _last(repo: Repository, tip: str, commits: int) -> list[str]:
    """The revisions that name so many commits. A count would go by those that a filter shows."""
    start = f"{tip}~{commits}"
    return [tip, *[f"^{start}"] * (repo.git.run("rev-parse", "-q", "--verify", start, check=False).status == 0)]


def deleted_paths(repo: Repository, tip: str, commits: int) -> frozenset[str]:
    """The files that were deleted or moved away in the last so many commits."""
    args = ("--format=", "--name-only", "--no-renames", "--diff-filter=D", *_last(repo, tip, commits))
    names = repo.git.run(*_LOG, *args, "--", *scope(repo)).text.split("\0")
    return frozenset(name.removeprefix(repo.location.prefix) for name in names if name)


@lru_cache(2)
def moved_out(repo: Repository, tip: str, commits: int) -> frozenset[tuple[str, str]]:
    """The path and content of each file that recent commits moved beyond the memory, and that is still whole there."""
    args = ("--format=", "--raw", "--no-abbrev", "-M100%", "--diff-filter=R", *_last(repo, tip, commits), "--")
    fields, prefix = repo.git.run(*_LOG, *args).text.split("\0"), repo.location.prefix
    moves = [
        (old.removeprefix(prefix), modes.split()[2], new)
        for modes, old, new in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
        if old.startswith(prefix) and not (new.startswith(prefix) and repo.location.includes(new.removeprefix(prefix)))
    ]
    listing = repo.git.run("ls-tree", "-rz", "--full-tree", tip).text.split("\0") if moves else ()
    there = {line.split(" ", 2)[-1] for line in listing}
    return frozenset((old, blob) for old, blob, new in moves if f"{blob}\t{new}" in there)


def main_line(repo: Repository, tip: str) -> Generator[tuple[int, str], None, None]:
    """Each first parent with the time when it was authored, newest first."""
    scope = [literal_path(repo, "")] if repo.location.prefix else []
    args = ("rev-list", "--first-parent", "--format=%at %H", tip, "--", *scope)
    with closing(repo.git.records(*args, separator=b"\n")) as records:
        for record in records:
            time, _, commit = record.decode().partition(" ")
            if time.isdigit():
                yield int(time), commit


_DIFF = ("diff-tree", "--stdin", "-z", "-r", "--raw", "--root", "--always", "--no-renames", "--no-abbrev")
_AT_ONCE = 1000


def parents_first(repo: Repository, tip: str, without: str | None = None) -> list[str]:
    """The ids of `tip` and its ancestors, but for `without` and its own."""
    return _listed(repo, "--topo-order", "--reverse", tip, *([f"^{without}"] if without else ()))


def has_more_than(repo: Repository, count: int, tip: str, without: str | None) -> bool:
    return len(_listed(repo, f"-{count + 1}", tip, *([f"^{without}"] if without else ()))) > count


def with_files(repo: Repository, commit_ids: Sequence[str]) -> Iterator[tuple[Commit, dict[str, EntryPair]]]:
    """Each commit, in the order given, with the paths that differ from its parent. A merge has none."""
    for start in range(0, len(commit_ids), _AT_ONCE):
        listing = "".join(f"{each}\n" for each in commit_ids[start : start + _AT_ONCE]).encode()
        output = repo.git.run(*_DIFF, "--encoding=UTF-8", FORMAT, "--", *scope(repo), stdin=listing).output
        yield from _with_files(iter(output.split(b"\0")), repo.location.prefix)


def _listed(repo: Repository, *args: str) -> list[str]:
    return [record.decode() for record in repo.git.records("rev-list", *args, "--", separator=b"\n")]


def _with_files(records: Iterator[bytes], prefix: str) -> Iterator[tuple[Commit, dict[str, EntryPair]]]:
    commit: Commit | None = None
    files: dict[str, EntryPair] = {}
    for record in records:
        if record.startswith((b":", b"\n:")):
            old_mode, new_mode, old, new, _ = record.decode().lstrip("\n:").split()
            path = next(records).decode(errors="surrogateescape").removeprefix(prefix)
            files[path] = _entry(old, old_mode), _entry(new, new_mode)
        elif record.strip():
            if commit:
                yield commit, files
            commit, files = parse_commit(record.lstrip(b"\n")), {}
    if commit:
        yield commit, files


def _entry(content: str, mode: str) -> Entry | None:
    return Entry(content, int(mode, 8)) if mode != "000000" else None
