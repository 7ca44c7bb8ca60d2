"""Paths that facts name and the project no longer has. It runs only when it is given a project."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from memtui import cancel, wording
from memtui.errors import UsageError
from memtui.health import fixes
from memtui.health.findings import Finding, Place
from memtui.health.reading import statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import is_prose

_PATH = re.compile(r"(?:^|(?<=[\s`(\"']))(/?(?:[\w.@-]{1,80}/){1,12}(?:[\w.@-]{0,80}\.[a-z]\w{0,5}\b)?)(?![\w/*{<-])")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+/")
_KNOWN_GONE = re.compile(r"(?i)\b(?:removed|deleted|renamed|moved|no longer|used to|formerly|e\.g|will|create)\b")
_MOST_FOLDERS = 20_000


class MissingPath(Rule[None]):
    id = "missing-path"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        if (project := survey.project) is None:
            return
        if not project.is_dir():
            raise UsageError(f"{project} is not a folder")
        project = project.resolve()
        tails = _by_name(project)
        own = {path.rsplit("/", up)[0] for path in survey.files for up in range(path.count("/") + 1)}
        for source in survey.files:
            document = survey.load(source) if is_prose(source) and not survey.is_record(source) else None
            for fact in statements(document) if document and "/" in document.text else ():
                named = (_inside(path, project) for path in _PATH.findall(fact.text))
                missing = [
                    path
                    for path in dict.fromkeys(filter(None, named))
                    if own.isdisjoint((path, posixpath.join(posixpath.dirname(source), path)))
                    and not os.path.lexists(project / path)
                    and not any(each.endswith(f"/{path}") for each in tails.get(posixpath.basename(path), ()))
                ]
                if missing and not _KNOWN_GONE.search(fact.text):
                    place, namesakes = Place.of(source, fact), tails.get(posixpath.basename(missing[0]), ())
                    yield self.finding(
                        "warning",
                        f"The project has no {wording.some(missing)}",
                        [place],
                        [fixes.edit(place), fixes.forget([place])],
                        f"It has {namesakes[0]}." if len(namesakes) == 1 else f"Looked for in {project}.",
                    )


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
