"""Files that break the layout's rules, cannot be read, or are in no index."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from memtui import wording
from memtui.changes.forget import forget_files
from memtui.git.objects import Entry
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.health.rules.encoding import is_mac_metadata, saved_encoding
from memtui.memory.document import Document
from memtui.memory.links import Link
from memtui.memory.rules import Fault
from memtui.memory.snapshot import MAYBE_BINARY
from memtui.patterns import lazy_pattern

_MANY = 4
_BINARY = "binary data, not text"
_OBJECT = lazy_pattern(r"\b[0-9a-f]{12,}\b")


class Invalid(Rule[None]):
    id = "invalid"

    def __init__(self) -> None:
        self._judged: dict[tuple[str, str, Entry], tuple[Fault, ...]] = {}

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        rules, snapshot = survey.layout.write_rules(), survey.snapshot
        keys = {path: (survey.layout.title, path, entry) for path, entry in survey.files.items()}
        judged = {key: self._judged[key] for key in keys.values() if key in self._judged}
        new = [path for path, key in keys.items() if key not in judged and path not in survey.failures]
        judged |= {keys[path]: () for path in new}
        for fault in rules.file_faults(snapshot, new):
            judged[keys[fault.path]] += (fault,)
        self._judged = judged

        by_path = defaultdict(list)
        for fault in (*(fault for faults in judged.values() for fault in faults), *rules.tree_faults(snapshot)):
            by_path[fault.path].append(fault)
        alike = defaultdict(list)
        for path, faults in by_path.items():
            alike["; ".join(fault.text for fault in faults)].append(path)
        for text, paths in alike.items():
            for group in [paths] if len(paths) >= _MANY else [[path] for path in paths]:
                subject = f"{len(group):,} files each break" if len(group) > 1 else "Breaks"
                yield self.finding(
                    "error",
                    f"{subject} the rules of {survey.layout.title}: {text}",
                    map(Citation, group),
                    [*_repairs(group, by_path[group[0]]), fixes.edit(Citation(group[0]))],
                    " ".join(dict.fromkeys(fault.cost for fault in by_path[group[0]] if fault.cost)),
                    about=[text, *group],
                )
        distrusted = {each.path for each in rules.distrusted() if each.is_marked}
        for path, why in survey.opened.memory.prompt(snapshot).left_out.items():
            if path in distrusted or path in rules.setup_files:
                continue  # The rule `untrusted` has the fix for the first, and nobody misses the second.
            if path not in survey.failures and not any(fault.text in why for fault in by_path.get(path, ())):
                yield self.finding(
                    "warning", f"The model never gets this file. {why}", [Citation(path)], about=[path, why]
                )


def _repairs(paths: list[str], faults: list[Fault]) -> Iterator[Fix]:
    if unlisted := [each for fault in faults for each in fault.unlisted]:
        yield fixes.list_in_index("Create the index", unlisted)
    if any(fault.lacks_fields for fault in faults):
        yield Fix("Complete the frontmatter", partial(fixes.complete_headers, paths=paths))


class Unreadable(Rule[None]):
    id = "unreadable"

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        by_cause, litter = defaultdict(list), []
        reasons = {path: _BINARY if why.endswith(MAYBE_BINARY) else why for path, why in survey.failures.items()}
        for path, why in reasons.items():
            if is_mac_metadata(survey.snapshot, path):
                litter.append(path)
            elif not saved_encoding(survey.snapshot, path):  # Otherwise the rule `encoding` has a better fix.
                by_cause[_OBJECT.sub("", why)].append(path)
        if litter:
            yield self.finding(
                "info",
                f"macOS left {wording.count(len(litter), 'file')} of binary metadata",
                map(Citation, litter),
                [_forget(litter)],
            )
        for paths in by_cause.values():
            is_one, why = len(paths) == 1, reasons[paths[0]]
            yield self.finding(
                "error",
                f"It cannot be read: {why}" if is_one else f"{len(paths):,} files cannot be read, the first as: {why}",
                map(Citation, paths),
                [_forget(paths)],
                f"No rule has checked {'this file' if is_one else 'them'}. "
                "`memtui restore REV PATH` brings back an earlier version.",
                about=[survey.files[path].id for path in paths],
            )


def _forget(paths: list[str]) -> Fix:
    return Fix("Forget the file" + "s" * (len(paths) > 1), partial(forget_files, paths=paths))


def _names(index: Document, path: str) -> bool:
    """The agent can open a file that is named without a link, or in backticks without its ending."""
    name = posixpath.basename(path)
    return name in index.text or f"`{name.removesuffix('.md')}`" in index.text


class Unlisted(Rule[tuple[Link, ...]]):
    id = "unlisted"

    def note(self, document: Document) -> tuple[Link, ...]:
        return tuple(link for link in document.links if not link.is_url)

    def find(self, survey: Survey, notes: Mapping[str, tuple[Link, ...]]) -> Iterator[Finding]:
        rules = survey.layout.write_rules()
        if not rules.index_name:
            return
        waiting = [path for path in survey.files if survey.in_context(path) or path.endswith(f"/{rules.index_name}")]
        reached = set(waiting)
        while waiting:
            source = waiting.pop()
            targets = {survey.resolve(link, source) for link in notes.get(source, ())}
            waiting += (new := {target for target in targets if target} - reached)
            reached |= new
        by_index = defaultdict(list)
        for path in survey.files:
            is_for_people = posixpath.basename(path) == "README.md"
            if path not in reached and rules.needs_listing(path) and not is_for_people:
                folder = "" if rules.has_one_index else posixpath.dirname(path)
                by_index[posixpath.join(folder, rules.index_name)].append(path)
        for index, paths in by_index.items():
            document = survey.snapshot.find_document(index)
            if index not in survey.files and rules.has_one_index:  # where each folder needs one, that is `invalid`
                yield self.finding(
                    "warning",
                    f"There is no {index}, so nothing leads to {wording.some(paths)}",
                    map(Citation, paths),
                    [fixes.list_in_index("Create the index", paths)],
                    f"The agent loads only {index}, from the memory's own folder, and finds the rest through it.",
                )
            elif document and (lost := [path for path in paths if not _names(document, path)]):
                yield self.finding(
                    "warning",
                    f"No index leads to {wording.some(lost)}",
                    map(Citation, lost),
                    [fixes.list_in_index(f"List {'it' if len(lost) == 1 else 'them'} in {index}", lost)],
                    "The agent finds files through the indexes, so it is unlikely to open this.",
                )
