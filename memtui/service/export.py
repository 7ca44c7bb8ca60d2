"""The data of the exported page: within its limits, without private files, and masked."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.credentials import is_private_file
from memtui.errors import MemtuiError
from memtui.git.checkout import ignored, read_checkout
from memtui.git.objects import Commit
from memtui.health.checker import Checker
from memtui.health.findings import Report
from memtui.health.rules.changed_figure import ChangedFigure
from memtui.history.comparison import Comparison, FileChange, Step, compare, compare_commit
from memtui.history.cost import context_change
from memtui.history.subjects import says_nothing
from memtui.history.synopsis import synopsis_of
from memtui.masking import MASKER, masked_data
from memtui.memory.document import is_prose
from memtui.memory.facts import Change, Fact
from memtui.memory.inventory import Inventory, take_inventory
from memtui.memory.known_secrets import learn_secrets
from memtui.memory.layout import Layout, Tier
from memtui.memory.links import Resolver
from memtui.memory.snapshot import Snapshot
from memtui.review.assessment import FIT_WORDS, Assessment
from memtui.review.items import Item, State
from memtui.service.growth import Growth, growth
from memtui.service.history import timeline
from memtui.service.inbox import read_reviews
from memtui.service.window import context_window
from memtui.visible import visible
from memtui.wording import short_place

Data = dict[str, Any]
_CONTEXT_ROWS, _PLACES, _CHART_POINTS, _SERIOUS = 2, 10, 100, 60
_QUOTE_THE_PAST = (ChangedFigure.id,)


@dataclass(frozen=True)
class Limits:
    """Text is counted in characters."""

    file_text: int = 250_000
    all_file_text: int = 4_000_000
    commits: int = 5_000
    change_text: int = 1_000_000
    """What is read to compare one commit or review item."""
    fact_text: int = 100_000
    """A file's diff is left out if it would show a longer fact."""
    all_diff_text: int = 10_000_000
    reviews: int = 200
    findings: int = 1_000


LIMITS = Limits()


class Export(NamedTuple):
    data: Data
    growth: Growth | None
    """It holds only numbers, so a page without history has it too."""
    resolve: Resolver


def export_data(opened: OpenMemory, history: bool, limits: Limits = LIMITS) -> Export:
    memory = opened.memory
    learn_secrets(memory)
    snapshot, checkout = memory.head(), read_checkout(opened.repo)
    inventory = take_inventory(memory, snapshot, opened.measurer, opened.config, memory.unsaved(checkout.uncommitted))
    parts, chart = _Parts(opened, snapshot, limits), None
    try:
        chart = growth(memory, inventory.tokenizer, inventory.budget, _CHART_POINTS)
    except MemtuiError as error:
        parts.left_out.append(f"The growth chart: {error}")
    files, noted = parts.files(inventory), len(parts.left_out)
    # The past is read even for a page without it: only there may a password be recognisable.
    reviews, commits = parts.reviews(), parts.commits()
    if not history:
        del parts.left_out[noted:]
    report = Checker(opened).check(snapshot, checkout)
    data = {
        "name": memory.agent.name,
        "agent": memory.agent.id if history else None,  # some agents' ids spell out a path on this machine
        "layout": inventory.layout.title,
        "branch": checkout.branch,
        "head": snapshot.commit,
        "now": int(wording.now()),
        "history": history,
        "exact": inventory.tokenizer.exact,
        "tokenizer": inventory.tokenizer.name,
        "context_tokens": inventory.context_tokens,
        "budget": inventory.budget._asdict(),
        "window": _window(inventory),
        "files": files,
        "reviews": reviews,
        "commits": commits,
        "findings": parts.findings(report, history),
        "checked": report.scope,
        "left_out": parts.left_out,
    }
    if names := parts.private if history else parts.private & inventory.files.keys():
        parts.left_out.append(f"Files that hold credentials or are ignored: {wording.some(sorted(names))}.")
    data = masked_data(data, _fit_to_show)
    return Export(data if history else data | {"reviews": [], "commits": []}, chart, inventory.resolve)


class _Parts:
    """Makes each part of the data, and notes what it leaves out."""

    def __init__(self, opened: OpenMemory, snapshot: Snapshot, limits: Limits) -> None:
        self._opened, self._snapshot, self.limits = opened, snapshot, limits
        self._layout, self._room = opened.memory.layout(snapshot), limits.all_diff_text
        self._checked_paths: set[str] = set()
        self.private: set[str] = set()
        """The files met so far that are `.env` and its like, or that the repository ignores."""
        self.left_out: list[str] = []

    @property
    def _is_full(self) -> bool:
        return self._room <= 0

    def _private_among(self, paths: Iterable[str | None]) -> set[str]:
        named = set(filter(None, paths))
        if new := named - self._checked_paths:
            self._checked_paths |= new
            self.private |= {*filter(is_private_file, new), *ignored(self._opened.repo, new)}
        return named & self.private

    def files(self, inventory: Inventory) -> list[Data]:
        """Those in context come first, so they are the last to lose their text."""
        rows, room, missing = [], self.limits.all_file_text, []
        hidden = self._private_among(path for path, file in inventory.files.items() if not file.outside)
        listed = (file for path, file in inventory.files.items() if path not in hidden)
        for file in sorted(listed, key=lambda each: (list(Tier).index(each.tier), each.path.split("/"))):
            cancel.check()
            is_committed = file.path in inventory.snapshot.files
            is_on_disk = inventory.layout.reads_disk and file.path in inventory.on_disk.files
            source = inventory.snapshot if is_committed and not is_on_disk else inventory.on_disk
            document = source.find_document(file.path)
            text, notes = document.text if document else None, [file.left_out] if file.left_out else []
            if file.cut:
                notes.append(
                    f"The model never sees {wording.count(len(inventory.unseen(file)), 'fact')}. {file.cut.rule}"
                )
            if file.outside:  # an import can name any file on the machine, and a page gets passed around
                text = None
                notes.append("It loads with the memory but is no part of it, so this page has none of its text.")
            elif text is None:
                notes.append(wording.sentence((file.measure and file.measure.not_text) or "it cannot be read"))
            elif len(text) > (allowed := min(room, self.limits.file_text)):
                # Whole lines only: half a secret would not be recognised.
                text = text[: text.rfind("\n", 0, allowed) + 1] or None
                notes.append(f"Too large for this page, which has {'only the start' if text else 'none'} of its text.")
                missing.append(file.path)
            room -= len(text or "")
            rows.append(
                {
                    "path": file.path,
                    "folder": file.path.rpartition("/")[0],
                    "tier": file.tier.value,
                    "is_prose": is_prose(file.path),
                    "tokens": file.tokens,
                    "description": file.description,
                    "marks": file.marks,
                    "uncommitted": file.uncommitted and source is inventory.on_disk,
                    "notes": notes,
                    "backlinks": inventory.backlinks.get(file.path, []),
                    "text": text,
                }
            )
        if missing:
            self.left_out.append(
                f"Some or all of the text of {wording.some(missing)}: a page holds {self.limits.file_text:,} "
                f"characters of one file, and {self.limits.all_file_text:,} of all."
            )
        edited = [
            path for path, file in inventory.files.items() if file.uncommitted and path in inventory.snapshot.files
        ]
        if edited and not inventory.layout.reads_disk:
            self.left_out.append(f"Uncommitted changes to {wording.some(edited)}.")
        return rows

    def findings(self, report: Report, history: bool) -> list[Data]:
        found = [finding for finding in report.findings if history or finding.rule not in _QUOTE_THE_PAST]
        hidden = self._private_among(place.path for finding in found for place in finding.places)
        found = [finding for finding in found if hidden.isdisjoint(place.path for place in finding.places)]
        if len(found) > self.limits.findings:
            more = wording.count(len(found) - self.limits.findings, "finding")
            self.left_out.append(f"{more} after the worst {self.limits.findings:,}. `memtui check` lists them all.")
        return [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "message": finding.message,
                "advice": finding.advice,
                "places": [
                    {
                        "path": place.path,
                        "line": place.line,
                        "text": wording.clipped(place.text, 300),
                        "under": short_place(place.under),
                    }
                    for place in finding.places[:_PLACES]
                ],
                "more": len(finding.places[_PLACES:]),
            }
            for finding in found[: self.limits.findings]
        ]

    def commits(self) -> list[Data]:
        limit = self.limits.commits
        with closing(timeline(self._opened.memory, self._snapshot)) as moments:
            commits = [moment.commit for moment in islice(moments, limit + 1)]
        if len(commits) > limit:
            self.left_out.append(f"Commits before the newest {limit:,}. `memtui log` lists them all.")
        if self._opened.repo.is_shallow:
            self.left_out.append("The start of the history: this is a shallow clone.")
        rows = [_described(commit, self._layout) | self._change(commit) for commit in commits[:limit]]
        if bare := sum("diff" not in row for row in rows):
            self.left_out.append(
                f"The diffs of the oldest {wording.count(bare, 'commit')}: a page holds "
                f"{self.limits.all_diff_text:,} characters of diffs. `memtui show REV` prints one."
            )
        if cut := sum(bool(row.get("diff", {}).get("notes")) for row in rows):
            self.left_out.append(f"Part of the diff of {wording.count(cut, 'commit')}; each says why.")
        return rows

    def _change(self, commit: Commit) -> Data:
        cancel.check()
        if self._is_full:
            return {}
        memory = self._opened.memory
        try:
            compared = self._compared(compare_commit(memory, commit, self.limits.change_text), commit)
            return compared | {"cost": context_change(memory, commit, self._opened.measurer.tokenizer)}
        except MemtuiError as error:
            return {"diff": _unreadable(error)}

    def reviews(self) -> list[Data]:
        try:
            reviews, limit = read_reviews(self._opened), self.limits.reviews
            reviews = reviews.assessed(reviews.items()[:limit])
        except MemtuiError as error:
            self.left_out.append(f"The reviews: {error}")
            return []
        if len(reviews.items()) > limit:
            more = wording.count(len(reviews.items()) - limit, "review item")
            self.left_out.append(f"{more} after the first {limit:,}. `memtui review list` lists them all.")
        return [self._review(item, each) for item in reviews.ranked() if (each := reviews.assessments.get(item.key))]

    def _review(self, item: Item, assessment: Assessment) -> Data:
        cancel.check()
        row = _described(item.lead, self._layout) if item.lead else {}
        warnings = [{"text": risk.text, "serious": risk.is_serious} for risk in assessment.risks]
        if self._private_among(item.differences):  # a warning may quote the file
            warnings = [each | {"text": "A warning, left out since a private file is involved."} for each in warnings]
        if assessment.escape:
            warnings.append({"text": assessment.escape, "serious": False})
        try:
            if not self._is_full:
                sides = item.before, item.after
                comparison = compare(item.memory, *sides, item.differences, self.limits.change_text)
                row |= self._compared(comparison, None if item.run else item.lead)
        except MemtuiError as error:
            row["diff"] = _unreadable(error)
        return row | {
            "id": item.id,
            "commits": [commit.id for commit in item.commits],
            "subject": item.reason,
            "group": item.group,
            "running": item.state is State.RUNNING,
            "branch": item.branch,
            "fit": assessment.fit and FIT_WORDS[assessment.fit],
            "cost": assessment.cost,
            "warnings": warnings,
        }

    def _compared(self, comparison: Comparison, commit: Commit | None) -> Data:
        hidden = self._private_among(path for file in comparison.files for path in (file.path, file.old_path))
        synopsis = synopsis_of(comparison, hidden) if commit and says_nothing(commit.subject) else None
        return {"diff": self._diff(comparison, hidden)} | ({"synopsis": synopsis.text} if synopsis else {})

    def _diff(self, comparison: Comparison, hidden: set[str]) -> Data:
        notes = [wording.sentence(comparison.caveat)] if comparison.caveat else []
        if comparison.omitted:
            notes.append(f"Too large for this page: it leaves out {wording.count(comparison.omitted, 'more file')}.")
        files, longest = [], self.limits.fact_text
        for file in comparison.files:
            if hidden & {file.path, file.old_path}:
                notes.append(f"{file.path} is private or ignored, so its text is left out.")
            elif shown := self._file_diff(file):
                files.append(shown)
            else:
                notes.append(f"Too large for this page: {file.path} has a fact of over {longest:,} characters.")
        counts = {change.value: number for change, number in comparison.counts.items()}
        return {"counts": counts, "files": files, "notes": notes}

    def _file_diff(self, file: FileChange) -> Data | None:
        rows, longest = list(_rows(file, self.private)), self.limits.fact_text
        labels = [len(row.get(name, "")) for row in rows for name in ("place", "note")]
        if any(len(row[side][1]) > longest for row in rows for side in ("old", "new", "partner") if side in row):
            return None
        self._room -= sum(labels) + sum(len(row[side][1]) for row in rows for side in ("old", "new") if side in row)
        old_path = file.old_path if file.is_rename else None
        return {"path": file.path, "oldPath": old_path, "action": file.action, "notes": file.notes, "rows": rows}


def _rows(file: FileChange, private: set[str]) -> Iterator[Data]:
    """The changed facts with a few around them, and a count of the others."""
    changed = [index for index, step in enumerate(file.steps) if step.change]
    near = {index + offset for index in changed for offset in range(-_CONTEXT_ROWS, _CONTEXT_ROWS + 1)}
    shown = sorted(index for index in near if 0 <= index < len(file.steps))
    for previous, index in pairwise([-1, *shown, len(file.steps)]) if shown else ():
        if index - previous > 1:
            following = next((step.new or step.old for step in file.steps[index : index + 1]), None)
            yield {"skipped": index - previous - 1, "place": short_place(following.place) if following else ""}
        if index < len(file.steps):
            yield _row(file.steps[index], private)


def _row(step: Step, private: set[str]) -> Data:
    row: Data = {name: _side(fact) for name, fact in (("old", step.old), ("new", step.new)) if fact}
    if change := step.change:
        row["change"] = change.change.value
        if private & {change.path, change.old_path}:  # its other half is in a file that is left out
            return row | {"change": (Change.ADDED if step.new else Change.REMOVED).value}
        if note := step.move_note:
            row["note"] = note
        if change.old and change.new and not (step.old and step.new):
            row["partner"] = _side(change.old if step.new else change.new)
    return row


def _side(fact: Fact) -> list[Any]:
    return [fact.line, fact.body]


def _described(commit: Commit, layout: Layout) -> Data:
    attribution = layout.attribute(commit)
    return {
        "id": commit.id,
        "subject": commit.subject,
        "body": commit.explanation,
        "author": commit.author.name,
        "time": commit.time,
        "tag": attribution.tag.value,
        "agent": attribution.agent_id,
        "transcript": attribution.transcript,
        "parentAgent": attribution.parent_agent_id,
    }


def _unreadable(error: MemtuiError) -> Data:
    return {"counts": {}, "files": [], "notes": [wording.sentence(str(error))]}


def _window(inventory: Inventory) -> Data:
    """Only the figures: nothing that was said in the conversation, not even its title."""
    spent = context_window(inventory)
    conversation = spent.conversation
    return {
        "shares": [dict(vars(share)) for share in spent.shares],
        "used": spent.used,
        "reported": bool(conversation and conversation.reported_tokens),
        "size": conversation and conversation.window,
        "model": conversation and conversation.model,
        "advice": conversation and conversation.stale_advice,
    }


def _fit_to_show(text: str) -> str:
    """A page gets passed around, so it is masked even while the person has secrets shown."""
    return visible(MASKER.hide(text).replace("\r\n", "\n"), keep="\n\t")
