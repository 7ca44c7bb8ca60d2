"""The files that Claude Code loads beside the memory: CLAUDE.md or AGENTS.md, rules, and what they import."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memtui.agents.claude_code.places import MemoryFolder, project_state
from memtui.agents.claude_code.prompt import stripped
from memtui.agents.settings import as_list
from memtui.git.checkout import read_disk_file
from memtui.memory.document import Document
from memtui.memory.facts import Kind
from memtui.memory.layout import Outside
from memtui.memory.snapshot import MAX_TEXT_BYTES
from memtui.patterns import lazy_pattern
from memtui.system import expand_home

_MANAGED_ON = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED_FOLDER = Path(_MANAGED_ON.get(sys.platform, "/etc/claude-code"))
_MANAGED = "organization-managed policy instructions"
_USER = "user's private global instructions for all projects"
_PROJECT = "project instructions, checked into the codebase"
_LOCAL = "user's private project instructions, not checked in"

_MAX_HOPS = 4
_IMPORT = lazy_pattern(r"`[^`\n]*`|(?<![^\s*_`\[])@((?:\\ |[^\s`#*\]])+)")
_TEXT_SUFFIX = lazy_pattern(
    r"(?i)|\.(mdx?|te?xt|rst|adoc|org|tex|json|ya?ml|toml|xml|csv|ini|cfg|conf|config|env|properties|lock|log|diff"
    r"|patch|html?|[sl]?[ace]ss|[cm]?[jt]sx?|vue|svelte|astro|py[iw]?|e?rb|go|rs|java|kts?|scala|[ch](pp|xx)?|cc|cs"
    r"|swift|(ba|z|fi)?sh|ps1|bat|sql|graphql|gql|proto|php|p[lm]|lua|r|dart|exs?|erl|clj|hs|elm|ml|cmake|gradle)"
)
_GLOB_PIECE = lazy_pattern(r"(?<![^/])\*\*/|/\*\*$|^\*\*$|\*+|\[[^]/]+\]|\{[^{}]*,[^{}]*\}|(?s:.)")
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "?": "[^/]"}


class Instruction(NamedTuple):
    outside: Outside
    scope: str
    """Whose instructions Claude Code tells the model that these are."""


def instructions(place: MemoryFolder) -> dict[str, Instruction]:
    """For a session that starts in the project's top folder: in order, by the name that each is shown under."""
    found = _Loader(place).load_all(with_agents_md=False)
    own = (each.outside.path for each in found if each.scope in (_PROJECT, _LOCAL))
    if not any(path.name in ("CLAUDE.md", "CLAUDE.local.md") for path in own):
        found = _Loader(place).load_all(with_agents_md=True)
    return {_label(each.outside.path, place): each for each in found}


class _Loader:
    def __init__(self, place: MemoryFolder) -> None:
        self._place, self._seen = place, set[Path]()
        lists = (scope.get("claudeMdExcludes") for scope in place.settings())
        self._excludes = [each for value in lists for each in as_list(value) if isinstance(each, str)]

    def load_all(self, with_agents_md: bool) -> list[Instruction]:
        home, project = self._place.home, self._place.project
        found = [
            *self._file(MANAGED_FOLDER / "CLAUDE.md", _MANAGED),
            *self._rules(MANAGED_FOLDER / ".claude", _MANAGED),
        ]
        found += [*self._file(home / "CLAUDE.md", _USER), *self._rules(home, _USER)]
        for folder in reversed((project, *project.parents)) if project else ():
            found += self._file(folder / "CLAUDE.md", _PROJECT)
            found += self._file(folder / ".claude" / "CLAUDE.md", _PROJECT)
            found += self._rules(folder / ".claude", _PROJECT)
            found += self._file(folder / "CLAUDE.local.md", _LOCAL)
            for each in (folder, folder / ".claude") if with_agents_md else ():
                found += self._file(each / "AGENTS.md", _PROJECT)
        return found

    def _rules(self, folder: Path, scope: str) -> Iterator[Instruction]:
        for path in _markdown_under(folder / "rules", set()):
            yield from self._file(path, scope, is_rule=True)

    def _file(self, path: Path, scope: str, is_rule: bool = False, hops: int = 0) -> Iterator[Instruction]:
        real = Path(os.path.realpath(path))
        if real in self._seen or not (file := read_disk_file(real.parent, real.name, MAX_TEXT_BYTES)) or not file.data:
            return
        if scope != _MANAGED and any(_matches(pattern, path) for pattern in self._excludes):
            return
        if (hops or is_rule) and scope != _USER and not self._may_reach(real):
            return
        self._seen.add(real)
        document = Document(file.data.decode("utf-8-sig", "replace"))  # as Claude Code reads it
        # A rule that names paths waits for those files, but what it imports does not.
        if (text := stripped(document)) and not (is_rule and _names_paths(document)):
            yield Instruction(Outside(real if is_rule else path, file, text), scope)
        for target in _imports(document) if hops < _MAX_HOPS else ():
            spellings = (Path(os.path.normpath(real.parent / expand_home(each))) for each in _spellings(target))
            if (imported := next(filter(os.path.isfile, spellings), None)) and _TEXT_SUFFIX.fullmatch(imported.suffix):
                yield from self._file(imported, scope, is_rule, hops + 1)

    def _may_reach(self, path: Path) -> bool:
        """Claude Code asks before a project's instructions bring in a file from outside it."""
        if not (project := self._place.project) or path.is_relative_to(project):
            return True
        if any(path.is_relative_to(each / ".claude" / "rules") for each in (*project.parents, MANAGED_FOLDER)):
            return True
        return project_state(self._place.home, project).get("hasClaudeMdExternalIncludesApproved") is True


def _markdown_under(folder: Path, visited: set[str]) -> Iterator[Path]:
    """In the file system's order, which Claude Code does not sort."""
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        paths = list(folder.iterdir())
    except OSError:
        return
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112
            yield from _markdown_under(path, visited)
        elif path.suffix == ".md":
            yield path


def _names_paths(document: Document) -> bool:
    header = "".join(document.lines[1 : max(document.frontmatter.end - 1, 0)])
    value = re.search(r"(?m)^paths:(.*(?:\n(?:[ \t-].*|\r?$))*)", header)
    patterns = re.findall(r"[^\s,\"'\[\]]+", re.sub(r"(?m)^\s*- |\s#.*", " ", value[1])) if value else []
    return any(pattern.removesuffix("/**") not in ("", "**") for pattern in patterns)


def _imports(document: Document) -> Iterator[str]:
    for fact in document.facts if "@" in document.text else ():
        if fact.kind not in (Kind.CODE, Kind.COMMENT):
            targets = (match[1] for match in _IMPORT.finditer(fact.source))
            yield from (target.replace("\\ ", " ") for target in targets if target and target.isprintable())


def _spellings(target: str) -> tuple[str, str]:
    return target, target.rstrip(".,;:!?)_")


def _matches(glob: str, path: Path) -> bool:
    """The glob must cover the whole absolute path, and only `**` crosses a slash."""
    try:
        return bool(re.fullmatch(_expression(glob), path.as_posix()))
    except re.error:
        return False


def _expression(glob: str) -> str:
    def translated(match: re.Match[str]) -> str:
        piece = match[0]
        if piece in _WILDCARDS or piece[0] == "*":
            return _WILDCARDS.get(piece) or (".*" if glob == "**" else "[^/]*")
        if len(piece) == 1:
            return re.escape(piece)
        if piece[0] == "{":
            return f"(?:{'|'.join(map(_expression, piece[1:-1].split(',')))})"
        return piece.replace("[!", "[^", 1)

    return _GLOB_PIECE.sub(translated, glob)


def _label(path: Path, place: MemoryFolder) -> str:
    for name, root in (("user", place.home), ("project", place.project), ("home", Path.home())):
        if root and path.is_relative_to(root):
            return f"({name})/{path.relative_to(root)}"
    return f"(elsewhere){path}"
