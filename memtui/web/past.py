"""The parts of a page that hold text the memory no longer has: commits and review items."""

import re
from contextlib import closing
from itertools import islice

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.history.comparison import compare, compare_commit
from memtui.history.cost import context_change
from memtui.history.timeline import timeline
from memtui.memory.layout import Layout
from memtui.memory.snapshot import Snapshot
from memtui.review.assessment import FIT_WORDS, Assessment, riskiest_first
from memtui.review.assessor import Assessor
from memtui.review.inbox import group_title, read_inbox
from memtui.review.items import Item, State
from memtui.web.diffs import Data, Diffs
from memtui.web.limits import Limits

_SHOWN_APART = re.compile(
    r"^(?:Agent-ID|Parent-Agent-ID|Generated-By|Memtui-Op|Reviewed transcript):.*\n*", re.I | re.M
)
_SERIOUS = 60


class Past:
    def __init__(
        self, opened: OpenMemory, snapshot: Snapshot, diffs: Diffs, limits: Limits, left_out: list[str]
    ) -> None:
        self._opened, self._snapshot, self._diffs, self._limits, self._left_out = (
            opened,
            snapshot,
            diffs,
            limits,
            left_out,
        )
        self._layout = opened.memory.layout(snapshot)

    def commits(self) -> list[Data]:
        limit = self._limits.commits
        with closing(timeline(self._opened.memory, self._snapshot)) as moments:
            commits = [moment.commit for moment in islice(moments, limit + 1)]
        if len(commits) > limit:
            self._left_out.append(f"Commits before the newest {limit:,}. `memtui log` lists them all.")
        if self._opened.repo.is_shallow:
            self._left_out.append("The start of the history: this is a shallow clone.")
        rows = [_described(commit, self._layout) | self._change(commit) for commit in commits[:limit]]
        if bare := sum("diff" not in row for row in rows):
            self._left_out.append(
                f"The diffs of the oldest {wording.count(bare, 'commit')}: a page holds "
                f"{self._limits.all_diff_text:,} characters of diffs. `memtui show REV` prints one."
            )
        if cut := sum(bool(row.get("diff", {}).get("notes")) for row in rows):
            self._left_out.append(f"Part of the diff of {wording.count(cut, 'commit')}; each says why.")
        return rows

    def _change(self, commit: Commit) -> Data:
        cancel.check()
        if self._diffs.is_full:
            return {}
        memory = self._opened.memory
        try:
            diff = self._diffs.of(compare_commit(memory, commit, self._limits.change_text))
            return {"diff": diff, "cost": context_change(memory, commit, self._opened.scale.tokenizer)}
        except MemtuiError as error:
            return {"diff": _unreadable(error)}

    def reviews(self) -> list[Data]:
        try:
            inbox = read_inbox(self._opened)
            assessor, limit = Assessor(self._opened, inbox), self._limits.reviews
            assessed = [(item, assessor.assess(item)) for item in inbox.items[:limit]]
        except MemtuiError as error:
            self._left_out.append(f"The reviews: {error}")
            return []
        if len(inbox.items) > limit:
            more = wording.count(len(inbox.items) - limit, "review item")
            self._left_out.append(f"{more} after the first {limit:,}. `memtui review list` lists them all.")
        return [self._review(*pair) for pair in sorted(assessed, key=lambda pair: riskiest_first(*pair))]

    def _review(self, item: Item, assessment: Assessment) -> Data:
        cancel.check()
        row = _described(item.lead, self._layout) if item.lead else {}
        warnings = [{"text": risk.text, "serious": risk.weight >= _SERIOUS} for risk in assessment.risks]
        if self._diffs.private.among(item.differences):  # a warning may quote the file
            warnings = [each | {"text": "A warning, left out since a private file is involved."} for each in warnings]
        if assessment.escape:
            warnings.append({"text": assessment.escape, "serious": False})
        try:
            if not self._diffs.is_full:
                sides = item.before, item.after
                row["diff"] = self._diffs.of(compare(item.memory, *sides, item.differences, self._limits.change_text))
        except MemtuiError as error:
            row["diff"] = _unreadable(error)
        return row | {
            "id": item.id,
            "subject": item.reason,
            "group": group_title(item),
            "running": item.state is State.RUNNING,
            "branch": item.branch,
            "fit": assessment.fit and FIT_WORDS[assessment.fit],
            "cost": assessment.cost,
            "warnings": warnings,
        }


def _described(commit: Commit, layout: Layout) -> Data:
    attribution = layout.attribute(commit)
    return {
        "id": commit.id,
        "subject": commit.subject,
        "body": _SHOWN_APART.sub("", commit.body).strip(),
        "author": commit.author.name,
        "time": commit.time,
        "tag": attribution.tag.value,
        "agent": attribution.agent_id,
        "transcript": attribution.transcript,
        "parentAgent": attribution.parent_agent_id,
    }


def _unreadable(error: MemtuiError) -> Data:
    return {"counts": {}, "files": [], "notes": [wording.sentence(str(error))]}
