"""Checks the memory in the background, and again after each change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtui import wording
from memtui.ui.feed import Feed

if TYPE_CHECKING:
    from memtui.health.checker import Checker
    from memtui.health.findings import Finding, Report
    from memtui.ui.session import Session

_MOST_FILES_UNASKED = 3000


class _Result(NamedTuple):
    report: "Report"
    project: Path | None
    is_complete: bool


class HealthFeed(Feed[_Result]):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.report: Report | None = None
        self.is_wanted = False
        """A very large memory is checked only once the Health screen was opened."""
        self.project: Path | None = None
        self.checked_project: Path | None = None
        """The project whose paths the report covers."""
        self.from_review: tuple[Finding, ...] = ()
        self._is_complete = False

    @cached_property
    def checker(self) -> "Checker":
        from memtui.service.health import checker_for

        return checker_for(self.session.opened)

    @property
    def open_count(self) -> int:
        return sum(finding.severity != "info" for finding in self.report.findings) if self.report else 0

    @property
    def is_on(self) -> bool:
        return self.is_wanted or len(self.session.latest.files) <= _MOST_FILES_UNASKED

    @property
    def progress(self) -> str:
        """How far the first full check is, or nothing once it has ended."""
        if self._is_complete or self.error:
            return ""
        if "checker" not in vars(self):
            return "loading the rules"
        total = len(self.session.latest.files)
        return f"{min(self.checker.files_read, total):,} of {wording.count(total, 'file')} read"

    def refresh(self, at_once: bool = False) -> None:
        if self.is_on:
            super().refresh(at_once)

    def set_dismissed(self, finding: "Finding", dismissed: bool) -> None:
        """Move it to the other list now, and end any check that read the dismissals before this one."""
        if report := self.report:
            shown, hidden = (
                tuple(each for each in group if each.key != finding.key) + (finding,) * gains
                for group, gains in ((report.findings, not dismissed), (report.dismissed, dismissed))
            )
            self.report = replace(report, findings=shown, dismissed=hidden)
            self.session.announce(self)
        self.refresh(at_once=True)

    def read(self) -> Iterator[_Result]:
        from memtui.service.health import check_again

        project, is_first = self.project, self.report is None and self.is_wanted
        for report, is_complete in check_again(self.checker, self.session.live, project, self.from_review, is_first):
            yield _Result(report, project, is_complete)

    def take(self, result: _Result) -> bool:
        self.report, self.checked_project, self._is_complete = result
        return True
