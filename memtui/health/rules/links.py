"""Links to memory files that lead nowhere."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import unquote

from memtui import wording
from memtui.changes.links import with_targets
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.location import Location
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact
from memtui.memory.links import ROOT_PREFIX, Link, find_links, link_text, resolve_link
from memtui.patterns import lazy_pattern

_NOT_A_FILE = lazy_pattern(
    r"[<>{*…\"']|\.\.\.|^\s|^~|^:|^[\d, ]+$|(?:^|/)path/to/|^(?:path|file|link|name)s?(?:\.md)?$"
)
_Note = list[tuple[Link, Citation]]


@dataclass(frozen=True)
class _Neighbours:
    """The files that share the memory's folder and are no part of it. One that cannot be looked for may be there."""

    location: Location

    def __contains__(self, path: object) -> bool:
        if not isinstance(path, str) or path.startswith(("../", "/")) or self.location.includes(path):
            return False
        try:
            (self.location.folder / path).lstat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return self.location.stands_for is not None
        except OSError:
            return True
        return True


class BrokenLink(Rule[_Note]):
    id = "broken-link"

    def note(self, document: Document) -> _Note:
        facts: tuple[Fact, ...] = document.facts if document.links else ()
        return [(link, Citation.of("", fact)) for fact in facts for link in find_links([fact]) if _is_inward(link)]

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        by_name, folders = defaultdict(list), set()
        for path in survey.files if notes else ():
            by_name[_name(path)].append(path)
            folders |= {path.rsplit("/", up)[0] for up in range(1, path.count("/") + 1)}
        for path, note in notes.items():
            broken = [each for each in note if _is_broken(each[0], path, survey, folders)]
            if not broken:
                continue
            places = list(dict.fromkeys(replace(place, path=path) for _, place in broken))
            targets = {link.target: _likeliest(link, path, by_name[_name(link.target)]) for link, _ in broken}
            options = [fixes.edit(places[0]), fixes.forget(places, f"Forget {_these(len(places), 'fact')}")]
            if moved := {old: new for old, new in targets.items() if new}:
                label = f"Point {'it' if len(moved) == 1 else 'them'} at {wording.some(moved.values())}"
                options.insert(0, Fix(label, partial(_repoint, path=path, targets=moved)))
            lead = "A link leads" if len(targets) == 1 else f"{len(targets):,} links lead"
            # Agents put a bare name in brackets to mark a note that is worth writing some day, and a Markdown link in
            # a copied page leads into the project that it came from.
            is_skill, wiki = survey.is_procedure(path), [link.target for link, _ in broken if link.is_wiki]
            is_meant = any("/" in each for each in wiki) or (
                not is_skill and any(each in moved or each.endswith(".md") for each in wiki)
            )
            is_followed = survey.in_context(path) or _name(path) in ("index", "memory")
            yield self.finding(
                "warning" if not survey.is_record(path) and (is_followed or is_meant) else "info",
                f"{lead} nowhere: {wording.some(targets)}",
                places,
                options,
                "The agent will look for a file that is not there.",
                about=[*targets, *(place.text for place in places)],
            )


def _these(number: int, noun: str) -> str:
    return f"the {noun}" if number == 1 else f"these {wording.count(number, noun)}"


def _is_inward(link: Link) -> bool:
    """A link to source code or a web page is about something other than the memory."""
    return not (link.is_url or _NOT_A_FILE.search(link.target)) and (link.is_wiki or link.target.endswith(".md"))


def _is_broken(link: Link, source: str, survey: Survey, folders: set[str]) -> bool:
    if survey.resolve(link, source) or resolve_link(link, source, _Neighbours(survey.snapshot.repo.location)):
        return False
    target = unquote(link.target).strip()
    if survey.is_record(source) and "/" not in target and "." not in target:
        return False  # transcripts use double brackets for other things
    if rooted := ROOT_PREFIX.match(target):
        target = target[rooted.end() :]
        if rooted[0] == "/" and "/" in target and target.partition("/")[0] not in folders:
            return False  # somewhere else on the machine
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
    if beside.startswith("../") or beside in folders or target.rstrip("/") in folders:
        return False
    # A folder may hold a copy of a whole memory, whose wiki links start at that folder.
    roots = (source.rsplit("/", up)[0] for up in range(2, source.count("/") + 1)) if link.is_wiki else ()
    return not any(survey.resolve(link, f"{root}/index") or f"{root}/{target}".rstrip("/") in folders for root in roots)


def _name(path: str) -> str:
    return posixpath.basename(unquote(path).strip()).lower().removesuffix(".md").replace("_", "-").replace(" ", "-")


def _likeliest(link: Link, source: str, namesakes: list[str]) -> str | None:
    """The file of that name whose path ends most like the link, and then is nearest; None if two are as good."""

    def likeness(path: str) -> tuple[int, int]:
        def shared(first: list[str], second: list[str]) -> int:
            return next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first))

        folders = path.split("/")[:-1]
        return shared(link.target.split("/")[-2::-1], folders[::-1]), shared(source.split("/")[:-1], folders)

    ranked = sorted(((likeness(path), path) for path in namesakes[:200] if path != source), reverse=True)
    if len(ranked) > 1 and (ranked[0][0] == ranked[1][0] or ("/" in link.target and not ranked[0][0][0])):
        return None
    return ranked[0][1] if ranked else None


def _repoint(stage: Staging, path: str, targets: Mapping[str, str]) -> Intent:
    document = stage.document(path)
    edits = [
        (link, target if link.is_wiki else link_text(path, target))
        for link in document.links
        if (target := targets.get(link.target, "")) in stage.files
    ]
    if not edits:
        raise MemtuiError(f"that link is no longer in {path}")
    stage.edit(path, with_targets(document, edits))
    return Intent("edit", f"Repair {wording.count(len(edits), 'link')} in {path}")
