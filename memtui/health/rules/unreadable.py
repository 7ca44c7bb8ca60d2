"""Files that should hold memory and cannot be read."""

from collections.abc import Iterator, Mapping
from functools import partial

from memtui.changes.forgetting import forget_files
from memtui.health.conversion import source_of
from memtui.health.findings import Finding, Fix, Place
from memtui.health.rule import Rule, Survey


class Unreadable(Rule[None]):
    id = "unreadable"

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        for path, why in survey.failures.items():
            if source_of(survey.snapshot, path):
                continue  # the rule `encoding` has a better fix
            yield self.finding(
                "error",
                f"It cannot be read: {why}",
                [Place(path)],
                [Fix("Forget the file", partial(forget_files, paths=[path]))],
                "No rule has checked this file. `memtui restore REV PATH` brings back an earlier version.",
                about=[survey.files[path].id],
            )
