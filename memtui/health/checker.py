"""Runs the rules over a memory."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout
from memtui.git.objects import Entry
from memtui.health.findings import SEVERITIES, Citation, Finding, Fix, Report, key_of
from memtui.health.format1 import upgraded_marks
from memtui.health.rule import Rule, Survey
from memtui.health.rules import RULES
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Kind
from memtui.memory.layout import Tier
from memtui.memory.snapshot import NotText, Snapshot, Undecodable
from memtui.patterns import lazy_pattern
from memtui.state.marks import Marks, MarkStore

_SPARE_VERSIONS = 2000
DEPENDENTS = "dependents"
Dependents = Mapping[tuple[int | None, str], int]
"""How many facts stand under each lead-in or parent item, by its line and text."""


def dependents(document: Document) -> Dependents:
    facts = document.facts if document.is_prose else ()
    claims = (fact for fact in facts if fact.parent and fact.parent.kind is not Kind.HEADING and fact.is_claim)
    parents = (above for fact in claims for above in fact.ancestors if above.kind is not Kind.HEADING)
    return Counter((above.line, above.text) for above in parents)


class FileNotes:
    """What each rule noted about each version of a file, so that a version is read once."""

    def __init__(self, rules: Sequence[Rule[Any]]) -> None:
        self._readers: dict[str, Callable[[Document], Any]] = {DEPENDENTS: dependents}
        self._readers |= {rule.id: rule.note for rule in rules if type(rule).note is not Rule.note}
        self.files_read = 0
        self._notes: dict[tuple[Entry, bool], tuple[Any, ...]] = {}

    def load(self, snapshot: Snapshot, failures: dict[str, str], path: str) -> Document | None:
        """A file that fails is tried again next time: it may be repaired."""
        cancel.check()
        key = snapshot.files[path], is_prose(path)
        try:
            document = snapshot.document(path)
        except MemtuiError as error:
            if isinstance(error, NotText) and not (isinstance(error, Undecodable) or (key[0].is_file and key[1])):
                self._notes[key] = ()  # An image or a symlink is not meant to be read.
            else:
                failures[path] = str(error)
            return None
        if key not in self._notes:
            self.files_read += 1
            self._notes[key] = tuple(read(document) or None for read in self._readers.values())
        return document

    def notes(self, snapshot: Snapshot, failures: dict[str, str]) -> dict[str, dict[str, Any]]:
        """By rule, then by path."""
        found: dict[str, dict[str, Any]] = {name: {} for name in self._readers}
        keys = {path: (entry, is_prose(path)) for path, entry in snapshot.files.items()}
        for path, key in keys.items():
            if key not in self._notes:
                self.load(snapshot, failures, path)
            for by_path, note in zip(found.values(), self._notes.get(key, ()), strict=False):
                if note:
                    by_path[path] = note
        if len(self._notes) > len(keys) + _SPARE_VERSIONS:
            self._notes = {key: self._notes[key] for key in keys.values() if key in self._notes}
        return found


_RANKS = {rule.id: rank for rank, rule in enumerate(RULES)}
_VALID_FOR_A_SUBSET = ("secret", "hidden-text", "contradiction")
_PROVE_DONE = ("overtaken", "stale-summary")
_PACKAGE = lazy_pattern(r"\b(?:node_modules|site-packages)/")
_MUCH_WASTE = 1000
"""Tokens from which a repeat ranks as if it were in context."""


class Checker:
    """Keep one for as long as the memory is open: it reads only what changed. Threads may share it."""

    def __init__(self, opened: OpenMemory) -> None:
        self.opened = opened
        self._rules = [rule() for rule in RULES if rule.id not in opened.config.rules_off]
        self._file_notes = FileNotes(self._rules)
        self._lock = threading.Lock()

    def check(
        self,
        snapshot: Snapshot,
        checkout: Checkout | None = None,
        project: Path | None = None,
        from_review: Sequence[Finding] = (),
    ) -> Report:
        """With a `project`, the paths that facts name are looked for in it. Nothing hides those `from_review`."""
        report = self._report(self._rules, snapshot, checkout, project)
        return replace(report, findings=(*from_review, *report.findings))

    def check_context(self, snapshot: Snapshot) -> Report:
        """Those findings that the files in context show by themselves, which is quick in a memory of any size."""
        tier = self.opened.memory.layout(snapshot).tier
        files = {path: entry for path, entry in snapshot.files.items() if tier(path) is Tier.CONTEXT}
        return self._report([rule for rule in self._rules if rule.id in _VALID_FOR_A_SUBSET], snapshot.only(files))

    @property
    def files_read(self) -> int:
        """So far. Any thread may ask."""
        return self._file_notes.files_read

    def _own(self, snapshot: Snapshot) -> Snapshot:
        """Without installed packages, which nobody wrote for the agent."""
        tier = self.opened.memory.layout(snapshot).tier
        packages = {path for path in snapshot.files if _PACKAGE.search(path) and tier(path) is not Tier.CONTEXT}
        own = {path: entry for path, entry in snapshot.files.items() if path not in packages}
        return snapshot.only(own) if packages else snapshot

    def _marks(self) -> Marks:
        return MarkStore(self.opened.memory.state_folder, partial(upgrade_marks, self.opened)).read()

    def _report(
        self,
        rules: Sequence[Rule[Any]],
        snapshot: Snapshot,
        checkout: Checkout | None = None,
        project: Path | None = None,
    ) -> Report:
        marks = self._marks()
        found = self._run(rules, snapshot, marks, checkout, project)
        return Report(
            tuple(each for each in found if not marks.hides(each.key, each.where)),
            tuple(each for each in found if marks.hides(each.key, each.where)),
            len(self._own(snapshot).files),
            tuple(rule.id for rule in rules if project or not rule.needs_project),
        )

    def findings(self, snapshot: Snapshot, marks: Marks, checkout: Checkout) -> list[Finding]:
        """Dismissed or not."""
        return self._run(self._rules, snapshot, marks, checkout)

    def would_add(self, before: Snapshot, after: Snapshot) -> tuple[Finding, ...]:
        """What is wrong with the content of `after` that was not wrong before."""
        marks = self._marks()
        rules = [rule for rule in self._rules if rule.about_content]
        old, new = (self._run(rules, snapshot, marks) for snapshot in (before, after))
        known = {each.key for each in old} | {each.key for each in new if marks.hides(each.key, each.where)}
        return tuple(_without_remains([each for each in new if each.key not in known], old))

    def _run(
        self,
        rules: Sequence[Rule[Any]],
        snapshot: Snapshot,
        marks: Marks,
        checkout: Checkout | None = None,
        project: Path | None = None,
    ) -> list[Finding]:
        snapshot, layout = snapshot.only(dict(snapshot.files)), self.opened.memory.layout(snapshot)
        failures: dict[str, str] = {}
        load = partial(self._file_notes.load, snapshot, failures)
        survey = Survey(self.opened, snapshot, layout, marks, load, failures, checkout, project)
        found: list[Finding] = []
        with self._locked():
            notes = defaultdict(dict, self._file_notes.notes(self._own(snapshot), failures))
            for rule in rules:
                cancel.check()
                try:
                    found += (_naming_dependents(each, notes[DEPENDENTS]) for each in rule.find(survey, notes[rule.id]))
                except MemtuiError as error:
                    message = f"The rule {rule.id} could not finish: {error}"
                    found.append(Finding("unreadable", "error", message, (Citation(""),), key_of(message, ()), ()))

        def worst_first(finding: Finding) -> tuple[int, bool, int, int, str, int]:
            first, rank = finding.places[0], _RANKS[finding.rule]
            is_far = all(place.path and not survey.in_context(place.path) for place in finding.places)
            if finding.wasted >= _MUCH_WASTE:
                is_far, rank = False, _RANKS["duplicate"]
            return SEVERITIES.index(finding.severity), is_far, rank, -finding.wasted, first.path, first.line or 0

        return sorted(_distinct(_told_once(found)), key=worst_first)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            cancel.check()
        try:
            yield
        finally:
            self._lock.release()


def _told_once(findings: Sequence[Finding]) -> list[Finding]:
    """That work is done says more than that its status is old."""
    done = {(place, each.severity) for each in findings if each.rule in _PROVE_DONE for place in each.places}
    done |= {(place, "info") for place, _ in done}
    return [
        each
        for each in findings
        if not (each.rule == "stale" and all((place, each.severity) in done for place in each.places))
    ]


def _distinct(findings: Sequence[Finding]) -> Iterator[Finding]:
    """The same words can be wrong in two places, and each needs a key of its own."""
    seen = set()
    latest: dict[tuple[str, str], str] = {}  # where each chain of keys has got to, so that it is walked once
    for finding in findings:
        chain = finding.key, finding.places[0].path
        key = latest.get(chain, finding.key)
        while key in seen:
            key = key_of(key, [chain[1]])
        seen.add(key)
        latest[chain] = key
        yield finding if key == finding.key else replace(finding, key=key)


def _naming_dependents(finding: Finding, counts: Mapping[str, Dependents]) -> Finding:
    """A fix that takes more than the facts which the finding shows says so."""

    def named(fix: Fix) -> Fix:
        more = sum(counts.get(place.path, {}).get((place.line, place.text), 0) for place in fix.forgets)
        under = f"{wording.count(more, 'fact')} under {'it' if len(fix.forgets) == 1 else 'them'}"
        return replace(fix, label=f"{fix.label}, and {under}") if more else fix

    return replace(finding, fixes=tuple(map(named, finding.fixes)))


def _without_remains(new: Sequence[Finding], old: Sequence[Finding]) -> Iterator[Finding]:
    """Leaves out each finding that is what is left of an old one after a partial fix."""

    def parts(finding: Finding) -> Counter[tuple[str, str]]:
        return Counter((finding.rule, place.text or place.path) for place in finding.places)

    holders = defaultdict(list)
    for finding in sorted(old if new else (), key=lambda each: -len(each.places)):
        for part in (theirs := parts(finding)):
            holders[part].append((len(finding.places), theirs))
    for finding in new:
        own = parts(finding)
        for size, theirs in min((holders[part] for part in own), key=len):
            if size <= len(finding.places):
                yield finding  # The old findings that follow are smaller still.
                break
            if all(count <= theirs[part] for part, count in own.items()):
                break
        else:
            yield finding


def upgrade_marks(opened: OpenMemory, old: Marks) -> Marks:
    return upgraded_marks(opened.agents_own, old, Checker(opened.agents_own).findings)
