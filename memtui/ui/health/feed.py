"""Checks the memory in the background, and again after each change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from memtui import wording
from memtui.errors import MemtuiError

if TYPE_CHECKING:
    from memtui.health.checker import Checker
    from memtui.health.findings import Finding, Report
    from memtui.ui.session import Session

_MOST_FILES_UNASKED = 3000


class HealthFeed:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.report: Report | None = None
        self.error: str | None = None
        self.is_wanted = False
        """A very large memory is checked only once the Health screen was opened."""
        self.project: Path | None = None
        self.checked_project: Path | None = None
        """The project whose paths the report covers."""
        self.gate_trouble: str | None = None
        self._outdated = self._is_complete = False

    @cached_property
    def checker(self) -> "Checker":
        from memtui.changes.open_memory import OpenMemory
        from memtui.health.checker import Checker

        return Checker(OpenMemory(self._session.memory, self._session.config, self._session.scale))

    @property
    def open_count(self) -> int:
        return sum(finding.severity != "info" for finding in self.report.findings) if self.report else 0

    @property
    def is_on(self) -> bool:
        return self.is_wanted or len(self._session.latest.files) <= _MOST_FILES_UNASKED

    @property
    def progress(self) -> str:
        """How far the first full check is, or nothing once it has ended."""
        if self._is_complete or self.error:
            return ""
        if "checker" not in vars(self):
            return "loading the rules"
        total = len(self._session.latest.files)
        return f"{min(self.checker.files_read, total):,} of {wording.count(total, 'file')} read"

    def refresh(self) -> None:
        if self.is_on:
            self._outdated = self._session.app.jobs.busy(self)
            if not self._outdated:
                self._start()

    def set_dismissed(self, finding: "Finding", dismissed: bool) -> None:
        """Move it to the other list now, and end any check that read the dismissals before this one."""
        if report := self.report:
            shown, hidden = (
                tuple(each for each in group if each.key != finding.key) + (finding,) * gains
                for group, gains in ((report.findings, not dismissed), (report.dismissed, dismissed))
            )
            self.report = replace(report, findings=shown, dismissed=hidden)
            self._session.announce(self)
        self._start()

    def _start(self) -> None:
        self._outdated = False
        self._session.app.jobs.stream(
            self, partial(self._check, self.project), partial(self._update, self.project), self._failed
        )

    def _check(self, project: Path | None) -> Iterator[tuple["Report", bool]]:
        """Yields each report with whether it is complete."""
        session, head = self._session, self._session.memory.head()
        self.checker.opened.scale = session.scale  # the vocabulary may have arrived since
        if self.report is None and self.is_wanted:
            yield self.checker.check_context(head), False
        yield self.checker.check(head, session.checkout, project, self.gate_trouble), True

    def _update(self, project: Path | None, result: tuple["Report", bool]) -> None:
        (self.report, self._is_complete), self.checked_project, self.error = result, project, None
        self._session.announce(self)
        if self._outdated and self._is_complete:
            self._start()

    def _failed(self, error: MemtuiError) -> None:
        self.error = wording.sentence(str(error))
        self._session.announce(self)
