"""Letta's pre-commit hook: its rules for a valid memory, and what it needs in order to run."""

import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from memtui.agents.letta.constraints import CONFIG, INDEX, Constraints, characters
from memtui.agents.letta.prompt import fatal_files
from memtui.agents.letta.releases import release_of
from memtui.errors import MemtuiError
from memtui.git.obstacles import parents
from memtui.git.repository import Repository
from memtui.memory.rules import Fault, Revision
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern

_STOPS = "The agent is stopped: Letta can start no conversation until this is mended."
_BLOCKS_FILE = "Letta's hook refuses any commit that changes this file and leaves it so."
_BLOCKS_ALL = "Letta's hook checks the whole memory, so the agent can commit nothing until this is mended."
_BLOCKS_REFLECTIONS = "Letta checks the whole memory before a reflection lands, so none can until this is mended."


def violations(revision: Revision, root_layout: bool) -> Iterator[str]:
    before, after = revision.before, revision.after
    old_rules, rules = Constraints.of(before, root_layout), Constraints.of(after, root_layout)
    if INDEX in revision.paths and not rules.shared:
        if INDEX not in before.files and before.files:
            yield f"{INDEX} at the root would switch this memory to Letta's v2 layout, and drop system/ from the prompt"
        elif INDEX not in after.files:
            yield f"{INDEX}: the root index must stay"
    if CONFIG in revision.paths:
        yield from (f"{CONFIG}: {fault}" for fault in rules.faults)
    for path in revision.paths:
        was_locked = old_rules.is_read_only(path, _declares_read_only(before, path))
        if path != CONFIG and (was_locked or rules.is_read_only(path, declared=False)):
            yield f"{path} is read-only"
        elif path in after.files:
            origin = revision.origins.get(path, path)
            yield from (f"{path}: {fault}" for fault in _new_faults(before, origin, after, path, rules))
    stopping = dict(fatal_files(before, (path for path in revision.paths if path in before.files)))
    for path, why in fatal_files(after, (path for path in revision.paths if path in after.files)):
        if revision.origins.get(path, path) not in stopping:
            yield f"{path}: {why}, so Letta could start no conversation"
    if root_layout:
        yield from _missing_indexes(revision, rules)
        size = rules.core_characters(after)
        if size > rules.max_core_characters and size > rules.core_characters(before):
            yield f"the files in context would hold {size:,} characters; Letta's limit is {rules.max_core_characters:,}"


def _declares_read_only(snapshot: Snapshot, path: str) -> bool:
    document = snapshot.find_document(path) if path.endswith(".md") else None
    return document is not None and document.declares_read_only


def _new_faults(before: Snapshot, origin: str, after: Snapshot, path: str, rules: Constraints) -> Iterator[str]:
    is_new_place = path not in before.files
    if is_new_place and posixpath.dirname(path) == "skills" and path.endswith(".md"):
        yield "a skill must be a folder with a SKILL.md"
    if not rules.governs(path):
        return
    if not after.files[path].is_file:
        yield "Markdown must be a regular file"
        return
    data = after.read(path)
    old_data = _read(before, origin)
    strict = rules.root_layout or rules.shared
    is_index = strict and posixpath.basename(path) == INDEX
    was_index = strict and posixpath.basename(origin) == INDEX
    known = () if old_data is None or was_index != is_index else set(_frontmatter_faults(old_data, strict, is_index))
    yield from (fault for fault in _frontmatter_faults(data, strict, is_index) if fault not in known)
    if not strict and _header_value(data, "read_only") != _header_value(old_data or b"", "read_only"):
        yield "Letta does not let read_only be set, changed or removed"
    limit, size = rules.max_characters(path), characters(data)
    was_over = old_data is not None and rules.max_characters(origin) == limit and size <= characters(old_data)
    if limit and size > limit and not was_over:
        yield f"{size:,} characters is over the limit of {limit:,}"
    if is_new_place and rules.max_depth is not None and path.count("/") > rules.max_depth:
        yield f"it would be {path.count('/')} folders deep; the limit is {rules.max_depth}"


def _read(snapshot: Snapshot, path: str) -> bytes | None:
    try:
        return snapshot.read(path) if path in snapshot.files else None
    except MemtuiError:
        return None


def _header(data: bytes) -> list[str] | None:
    lines = data.decode(errors="replace").split("\n")
    return lines[1 : lines.index("---", 1)] if lines[0] == "---" and "---" in lines[1:] else None


def _header_value(data: bytes, key: str) -> list[str]:
    return [line.partition(":")[2].strip(" ") for line in _header(data) or () if line.startswith(f"{key}:")]


def _frontmatter_faults(data: bytes, strict: bool, is_index: bool) -> Iterator[str]:
    if is_index:
        yield from ["an index must have no frontmatter"] * data.startswith(b"---\n")
        return
    required = ("name", "description") if strict else ("description",)
    if (header := _header(data)) is None:
        yield f"it needs frontmatter between two --- lines, with {' and '.join(required)} (in UTF-8, with LF line ends)"
        return
    allowed, seen = required if strict else (*required, "read_only", "limit"), set()
    for line in header:
        if not line or (not strict and line[0] in " \t"):
            continue
        key, _, value = (part.strip(" ") for part in line.partition(":"))
        if key not in allowed:
            yield f"the frontmatter key '{key}' is not allowed (only {', '.join(allowed)})"
        elif strict and key in seen:
            yield f"the frontmatter has '{key}' twice"
        elif key in required and value in (("", '""', "''") if strict else ("",)):
            yield f"'{key}' must not be empty"
        seen.add(key)
    yield from (f"the frontmatter needs '{key}'" for key in required if key not in seen)


def _unindexed(snapshot: Snapshot, rules: Constraints) -> set[str]:
    folders = {posixpath.dirname(path) for path in snapshot.files if rules.governs(path)}
    above = {each for folder in folders for each in (folder, *parents(folder))}
    return {folder for folder in above if folder and f"{folder}/{INDEX}" not in snapshot.files}


def _needs_index(folder: str) -> str:
    return f"{folder}/ needs a {INDEX}, or the agent cannot find what is in it"


def _missing_indexes(revision: Revision, rules: Constraints) -> Iterator[str]:
    return map(_needs_index, sorted(_unindexed(revision.after, rules) - _unindexed(revision.before, rules)))


def tree_cost(repo: Repository) -> str:
    """What follows from a fault of size, depth, file type or indexes."""
    return _BLOCKS_REFLECTIONS if release_of(repo).audits_reflections else _BLOCKS_ALL


def file_faults(snapshot: Snapshot, paths: Collection[str], root_layout: bool) -> Iterator[Fault]:
    rules = Constraints.of(snapshot, root_layout)
    strict = root_layout or rules.shared
    cost = _BLOCKS_ALL if root_layout else _BLOCKS_FILE
    yield from (Fault(path, why, cost=_STOPS) for path, why in fatal_files(snapshot, paths))
    for path in paths:
        if posixpath.dirname(path) == "skills" and path.endswith(".md"):
            yield Fault(path, "a skill must be a folder with a SKILL.md", cost=_BLOCKS_FILE)
        elif rules.governs(path) and not snapshot.files[path].is_file:
            yield Fault(path, "Markdown must be a regular file", cost=tree_cost(snapshot.repo) if strict else cost)
        elif rules.governs(path) and (data := _read(snapshot, path)) is not None:
            faults = _frontmatter_faults(data, strict, strict and posixpath.basename(path) == INDEX)
            for text in dict.fromkeys(faults):
                yield Fault(path, text, lacks_fields=" needs " in text or text.endswith("empty"), cost=cost)


def tree_faults(snapshot: Snapshot, root_layout: bool) -> Iterator[Fault]:
    rules, cost = Constraints.of(snapshot, root_layout), tree_cost(snapshot.repo)
    yield from (Fault(CONFIG, text, cost=_BLOCKS_ALL) for text in rules.faults)
    governed = list(filter(rules.governs, snapshot.files))
    for path in governed if rules.max_depth is not None else ():
        if path.count("/") > (rules.max_depth or 0):
            yield Fault(path, f"it is {path.count('/')} folders deep; the limit is {rules.max_depth}", cost=cost)
    inside: dict[str, list[str]] = {folder: [] for folder in sorted(_unindexed(snapshot, rules))} if root_layout else {}
    for path in governed if inside else ():
        for folder in parents(path):
            inside.get(folder, []).append(path)
    for folder, paths in inside.items():
        yield Fault(paths[0], _needs_index(folder), unlisted=tuple(paths), cost=cost)


_NODE = lazy_pattern(r"""^run_memory_node\(\) \{\s+(?:\w+=1 )?('.*') "\$@"$""", re.MULTILINE)
_VALIDATOR = "letta-memory-constraints.cjs"
_CURE = "so it refuses commits. Start the agent in Letta Code, which writes the hook again."


def faults(repo: Repository) -> Iterator[str]:
    folder = repo.common_dir / "hooks"
    with suppress(OSError, ValueError):
        script = os.fsdecode((folder / "pre-commit").read_bytes())
        if found := _NODE.search(script):
            node = Path(shlex.split(found[1])[0])
            if not (os.access(node, os.X_OK) and node.is_file()):
                yield f"Letta's pre-commit hook calls {node}, which is no longer there to run, {_CURE}"
        if _VALIDATOR in script and not (folder / _VALIDATOR).is_file():
            yield f"Letta's pre-commit hook lacks {_VALIDATOR}, {_CURE}"
