"""Files that a fact names without a link, and that are gone or were rewritten."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from memtui import cancel, wording
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.location import locate
from memtui.git.repository import Repository
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix, Severity
from memtui.health.origins import origin
from memtui.health.prose import statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.patterns import lazy_pattern

_PATH = lazy_pattern(
    r"(?:^|(?<=[\s`(\"'（：，]))(/?(?:[\w.@-]{1,80}/){1,12}(?:[\w.@-]{0,80}\.[a-z]\w{0,5}\b)?)(?![\w/*{<-])"
)
_HOST = lazy_pattern(r"[\w-]+(?:\.[\w-]+)+/")
_KNOWN_GONE = lazy_pattern(
    r"(?i)\b(?:removed|deleted|renamed|moved|no longer|used to|formerly|e\.g|will|create|archived)\b|[删刪]除|已移|→"
)
_MOST_FOLDERS = 20_000
_LINK = lazy_pattern(r"\]\([^()\s]*\)")
_CODE = lazy_pattern(r"`([A-Za-z_]\w{3,60})(?:\(\))?`")
_FILE_NAME = lazy_pattern(r"`([\w-]{1,80}\.[a-z]\w{0,5})`")
_Note = list[tuple[Citation, list[str]]]


_RECENT_COMMITS, _SAME_WORK, _LARGEST = 2000, 3600, 1 << 20


class _NamesFiles(Rule[_Note]):
    about_content = False

    def note(self, document: Document) -> _Note:
        facts = statements(document) if "/" in document.text or "`" in document.text else ()
        return [
            (Citation.of("", fact), list(dict.fromkeys(paths)))
            for fact in facts
            if (paths := self.paths_in(fact.text)) and not _KNOWN_GONE.search(fact.text)
        ]

    def paths_in(self, text: str) -> list[str]:
        return _PATH.findall(text) if "/" in text else []


def _current(survey: Survey, notes: Mapping[str, _Note]) -> Iterator[tuple[Citation, list[str]]]:
    for source, note in notes.items():
        if not survey.is_record(source):
            yield from ((fact.in_file(source), paths) for fact, paths in note)


class GoneFile(_NamesFiles):
    """Only a path that the memory once had is known to mean one of its own files."""

    id = "gone-file"

    def paths_in(self, text: str) -> list[str]:
        return super().paths_in(_LINK.sub("]", text))  # `broken-link` has the links.

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        repo, tip = survey.opened.repo, survey.snapshot.commit
        by_name = defaultdict(list)
        for path in survey.files if notes else ():
            by_name[posixpath.basename(path)].append(path)
        gone: dict[str, dict[Citation, list[str]]] = defaultdict(dict)
        for place, paths in _current(survey, notes):
            for path in paths:
                meant = {path, posixpath.normpath(posixpath.join(posixpath.dirname(place.path), path))}
                is_there = path.endswith("/") or "YYYY" in path or any(each in survey.files for each in meant)
                # A file that git was told to ignore has left the history, and may still be on disk.
                if not is_there and tip and not meant.isdisjoint(_deleted(repo, tip)) and not _is_ignored(repo, path):
                    gone[place.path].setdefault(place, []).append(path)
        for source, facts in gone.items():
            places, paths = list(facts), list(dict.fromkeys(path for each in facts.values() for path in each))
            namesakes = by_name[posixpath.basename(paths[0])]
            yield self.finding(
                "warning" if survey.in_context(source) or source.endswith("/SKILL.md") else "info",
                f"The memory no longer has {wording.some(paths)}",
                places,
                [fixes.edit(places[0]), fixes.forget(places, f"Forget {wording.count(len(places), 'fact')}")],
                f"It has {namesakes[0]}."
                if len(namesakes) == 1
                else "The agent will look for a file that is not there.",
            )


@lru_cache(2)
def _deleted(repo: Repository, tip: str) -> frozenset[str]:
    with suppress(MemtuiError):  # damaged history is no reason to doubt a fact
        return log.deleted_paths(repo, tip, _RECENT_COMMITS)
    return frozenset()


def _is_ignored(repo: Repository, path: str) -> bool:
    return repo.git.run("check-ignore", "-q", "--", f"./{repo.location.prefix}{path}", check=False).status == 0


def _project(survey: Survey) -> Path | None:
    if survey.project and not survey.project.is_dir():
        raise UsageError(f"{survey.project} is not a folder")
    return survey.project and survey.project.resolve()


class MissingPath(_NamesFiles):
    id = "missing-path"
    needs_project = True

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        if (project := _project(survey)) is None:
            return
        tails = _by_name(project)
        own = {path.rsplit("/", up)[0] for path in survey.files for up in range(path.count("/") + 1)}
        for place, paths in _current(survey, notes):
            missing = [
                path
                for path in dict.fromkeys(filter(None, (_inside(path, project) for path in paths)))
                if own.isdisjoint((path, posixpath.join(posixpath.dirname(place.path), path)))
                and not os.path.lexists(project / path)
                and not any(each.endswith(f"/{path}") for each in tails.get(posixpath.basename(path), ()))
            ]
            if missing:
                namesakes = tails.get(posixpath.basename(missing[0]), ())
                yield self.finding(
                    "warning",
                    f"The project has no {wording.some(missing)}",
                    [place],
                    [fixes.edit(place), fixes.forget([place])],
                    f"It has {namesakes[0]}." if len(namesakes) == 1 else f"Looked for in {project}.",
                )


class ChangedFile(_NamesFiles):
    id = "changed-file"
    needs_project = True

    def paths_in(self, text: str) -> list[str]:
        return [*super().paths_in(text), *_FILE_NAME.findall(text)]

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        if (project := _project(survey)) is None or (location := locate(project)).git_dir is None:
            return
        repo, tails = Repository(location), _by_name(project)
        if (tip := repo.head()) is None:
            return
        line = list(log.main_line(repo, tip))
        for place, paths in _current(survey, notes):
            cancel.check()
            files = [file for path in paths if (file := _only_file(_inside(path, project), project, tails))]
            if not (written := files and origin(survey.opened.memory, None, place)):
                continue
            # The work that a fact describes is often committed a little after it.
            since = max(written.time + _SAME_WORK, survey.marks.confirmed_at(*place.name))
            then = next((commit for time, commit in line if time <= since), None)
            for file in files:
                if then and (verdict := _rewritten(repo, then, tip, file, place.text)):
                    yield self.finding(
                        *verdict,
                        [place],
                        [Fix("It is still true", confirms=place), fixes.edit(place), fixes.forget([place])],
                        f"The fact may describe the file as it was at the project's commit {then[:7]}.",
                    )
                    break


def _only_file(path: str | None, project: Path, tails: Mapping[str, list[str]]) -> str | None:
    if path is None or os.path.lexists(project / path):
        return path
    found = [each for each in tails.get(posixpath.basename(path), ()) if each.endswith(f"/{path}")]
    return found[0] if len(found) == 1 else None


def _rewritten(repo: Repository, then: str, tip: str, path: str, fact: str) -> tuple[Severity, str] | None:
    entries = repo.entry(then, path), repo.entry(tip, path)
    files = [each for each in entries if each and each.is_file and repo.size(each.id) <= _LARGEST]
    if len(files) < 2 or files[0] == files[1]:
        return None
    old, new = (repo.read(each.id).decode(errors="replace") for each in files)
    if lost := [name for name in _CODE.findall(fact) if name in old and name not in new]:
        return "warning", f"{path} no longer has {wording.some(lost)}"
    before, after = ({line.strip() for line in text.splitlines()} - {""} for text in (old, new))
    if len(before - after) * 2 > len(before):
        return "info", f"{path} was rewritten after this fact"
    return None


def _inside(path: str, project: Path) -> str | None:
    """The path from the project's root, or None if it is somewhere else."""
    if _HOST.match(path):
        return None
    whole = Path(os.path.normpath(project / path))
    return whole.relative_to(project).as_posix() if project in whole.parents else None


def _by_name(project: Path) -> dict[str, list[str]]:
    """A fact often names a path from some inner folder."""
    found: dict[str, list[str]] = {}
    for _, (folder, folders, files) in zip(range(_MOST_FOLDERS), os.walk(project), strict=False):
        cancel.check()
        inner = Path(folder).relative_to(project)
        for name in (*folders, *files):
            found.setdefault(name, []).append((inner / name).as_posix())
        folders[:] = [name for name in folders if name not in (".git", "node_modules", ".venv", "__pycache__")]
    return found
