"""Two current facts that cannot both be true."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from memtui.credentials import secret_spans
from memtui.health import fixes
from memtui.health.contradictions import Clash, ClashFinder
from memtui.health.findings import Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.document import is_prose


class Contradiction(Rule[None]):
    id = "contradiction"

    def __init__(self) -> None:
        self._finder = ClashFinder()
        self._clashes: list[Clash] = []

    def prepare(self, survey: Survey) -> None:
        prose = {path: entry for path, entry in survey.files.items() if is_prose(path) and entry.is_file}
        prose = {path: entry for path, entry in prose.items() if not survey.layout.is_log(path)}
        self._clashes = self._finder.find({path: (each.id, partial(survey.load, path)) for path, each in prose.items()})

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        for clash in self._clashes:
            first, second = clash.first, clash.second
            # The explanation quotes the values alone, and a password is recognised only beside its label.
            has_secret = any(secret_spans(f"{first.text}\n{second.text}"))
            why = "they give different secrets" if has_secret else re.sub("^One ", "one ", clash.why)
            yield self.finding(
                "warning" if clash.sure else "info",
                f"{'Two facts disagree' if clash.sure else 'Two facts may disagree'}: {why}",
                [first, second],
                [
                    fixes.forget([second], "The first is right: forget the second"),
                    fixes.forget([first], "The second is right: forget the first"),
                    Fix("Both are true", dismisses=True),
                    fixes.edit(first, "Edit the first"),
                    fixes.edit(second, "Edit the second"),
                ],
                "The agent may act on either one.",
            )
