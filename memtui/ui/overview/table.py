"""Draws the Overview: its header, its table, and the words on one memory."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memtui import wording
from memtui.ui.draw.line import Line, bar, both_ends
from memtui.ui.overview.feed import Row

if TYPE_CHECKING:
    from memtui.service.summaries import Concern, Summary, Urgency, Waiting

_MARKS = {
    "SERIOUS": ("!!", "bold bad"),
    "BROKEN": (" ✗", "bold bad"),
    "WARNING": (" !", "bold warning"),
    "WAITING": (" ●", "accent"),
    "NOTE": (" ○", "warning"),
    "UNKNOWN": (" …", "muted"),
    "NONE": (" ✓", "good"),
}
"""By the name of each `Urgency`, whose module is too slow to import for the first frame."""
_GAPS_FROM, _GAUGE_FROM = 100, 150
"""In less width, the words on what needs attention are worth more than a gauge."""
_GAUGE = 8


def mark(urgency: "Urgency | None") -> Line:
    return Line(*_MARKS["UNKNOWN" if urgency is None else urgency.name]).add(" ")


def header(rows: Sequence[Row], may_lack_some: bool, width: int) -> Line:
    summaries = [row.summary for row in rows if row.summary]
    needy = sum(bool(each.concerns) for each in summaries)
    unfinished = len(rows) - sum(each.is_complete for each in summaries)
    unread = len(rows) - sum(bool(each.problem) or each.open_count is not None for each in summaries)
    state = Line(f"reading {unread:,}…" if unread else f"still checking {unfinished:,}…" * bool(unfinished), "muted")
    if needy:
        state.add(" · " * bool(unfinished), "muted").add(f"{needy:,} need{'s' * (needy == 1)} you", "bold warning")
    elif rows and not unfinished:
        state.add(*("some may be missing", "warning") if may_lack_some else ("nothing needs you", "good"))
    count = f"  {len(rows):,} {'memory' if len(rows) == 1 else 'memories'}" * bool(rows)
    return Line(" memtui  ", "brand").add(" Overview ", "tab").add(count, "muted").against(state.add(" "), width)


def _gauge(summary: "Summary") -> Line:
    filled = bar(summary.share, _GAUGE).rstrip()
    return Line(filled, summary.cells.budget.tone or "accent").add("─" * (_GAUGE - len(filled)), "rule")


class _Column(NamedTuple):
    title: str
    width: int


_BUDGET = _Column("Budget", 8)
_COLUMNS = (_Column("To review", 16), _Column("Gate", 6), _BUDGET, _Column("Changed", 8), _Column("Sync", 6))
"""In the order of a summary's cells."""
_AGENT = 13


class _Widths(NamedTuple):
    name: int
    agent: int
    gap: int
    gauge: int

    @classmethod
    def within(cls, width: int, longest_name: int) -> "_Widths":
        gap, gauge = int(width >= _GAPS_FROM), (_GAUGE + 1) * (width >= _GAUGE_FROM)
        room = width - 3 - gauge - sum(each.width + gap for each in _COLUMNS)
        agent = _AGENT if room >= 24 else 0
        return cls(max(min(room - agent, max(longest_name + 2, 16), 30), 10), agent, gap, gauge)

    def of(self, column: _Column) -> int:
        return column.width + self.gap + self.gauge * (column is _BUDGET)


def titles(width: int, longest_name: int) -> Line:
    widths = _Widths.within(width, longest_name)
    text = f"   {'Memory':{widths.name}}{'Agent' * bool(widths.agent):{widths.agent}}"
    text += "".join(each.title.ljust(widths.of(each)) for each in _COLUMNS)
    return Line((text + "Needs attention" * (width - len(text) >= 20)).rstrip(), "bold muted").fit(width)


def row_line(row: Row, width: int, longest_name: int) -> Line:
    (agent, summary), widths = row, _Widths.within(width, longest_name)
    line = mark(summary.urgency if summary else None)
    line += Line(both_ends(agent.name, widths.name - 1), "bold").fit(widths.name)
    kind = Line(agent.kind, "warning" if agent.orphaned else "muted")
    line += kind.fit(widths.agent - 1).add(" ") if widths.agent else Line()
    if summary and summary.problem:
        return line.add(f"unreadable: {summary.problem}", "bad").fit(width)
    if summary is None:
        return line.add("reading…", "muted")
    for column, cell in zip(_COLUMNS, summary.cells, strict=True):
        drawn = Line(cell.text, cell.tone)
        if column is _BUDGET and widths.gauge and summary.budget:
            drawn = drawn.fit(column.width) + _gauge(summary)
        line += drawn.fit(widths.of(column) - 1).add(" ")
    if width - line.width >= 20 and (concerns := summary.concerns):
        line.add(_in_short(concerns[0]), "muted")
    return line.fit(width)


def _in_short(concern: "Concern") -> str:
    return _reason(item) if (item := concern.item) and not item.risk else wording.clipped(concern.text, 300)


def _reason(item: "Waiting") -> str:
    from memtui.ui.draw.commits import without_type

    return wording.clipped(without_type(item.reason), 200)


def item_title(item: "Waiting") -> str:
    return _reason(item) + f" ({wording.ago(item.time)})" * bool(item.time)


def details(row: Row, width: int, height: int) -> list[Line]:
    """What needs attention, worst first, and then the figures in words, as far as there is room."""
    if (summary := row.summary) is None:
        return [Line(" Reading…", "muted")]
    blocks = [list(_concern_lines(summary, each, width)) for each in summary.concerns]
    if not summary.is_complete:
        blocks.append([Line(" ") + mark(None).add("Still reading; there may be more.", "muted")])
    elif not blocks:
        blocks.append([Line(" ") + mark(summary.urgency).add("Nothing here needs you.")])
    notes = [line for text in _notes(summary) for line in Line(text, "muted").wrap(width - 1, Line("    "))]
    lines = [line for block in blocks for line in block]
    if len(lines) > height > 0:
        return [*lines[: height - 1], (lines[height - 1] + Line(" …", "muted")).fit(width)]
    lines += [*[Line()] * (len(lines) + len(notes) < height), *notes]
    return [*lines, *_also_waiting(summary, width, height - len(lines))]


def _also_waiting(summary: "Summary", width: int, room: int) -> list[Line]:
    others = (summary.waiting or ())[1:]
    rows = [Line(" ") + mark(item.urgency).add(item_title(item)) for item in others[: max(room - 2, 0)]]
    if rows and len(rows) < len(others):
        rows[-1] = Line(f"    and {len(others) - len(rows) + 1:,} more", "muted")
    is_useful = len(rows) > 1 or len(rows) == len(others) == 1
    return [Line(), Line("    Also to review", "bold muted"), *(row.fit(width) for row in rows)] if is_useful else []


def _concern_lines(summary: "Summary", concern: "Concern", width: int) -> Iterator[Line]:
    lead, indent = Line(" ") + mark(concern.urgency), Line("    ")
    if (item := concern.item) is None:
        yield from Line(wording.sentence(concern.text)).wrap(width - 1, lead)
        return
    if item.risk:
        yield from Line(wording.clipped(item.risk.text, 400)).wrap(width - 1, lead)
    more = len(summary.waiting or ()) - 1
    line = (indent if item.risk else lead).add(f"{item.group}: ", "muted").add(item_title(item))
    yield line.against(Line(f"  and {more:,} more " * bool(more), "muted"), width)


def _notes(summary: "Summary") -> Iterator[str]:
    from memtui.memory.tracking.snapshots import UNKNOWN

    older = wording.count(summary.never_reviewed, "commit")
    if summary.is_first_sight:
        unseen = f"; the {older} up to it had no review" * bool(summary.never_reviewed)
        yield f"Seen for the first time: Review's baseline was just set{unseen}."
    elif summary.never_reviewed:
        yield f"{older} up to Review's baseline had no review."
    if (budget := summary.budget) and not summary.is_gone:
        used = wording.amount(budget.used, summary.exact or budget.unit != "token")
        text = f"Context: {used} of {wording.count(budget.limit, budget.unit)}"
        if (trend := summary.trend) and trend.tokens:
            days = max(round((wording.now() - trend.since) / 86400), 1)
            text += f", {wording.signed(trend.tokens, summary.exact)} tokens in {wording.count(days, 'day')}"
        yield f"{text}."
    if (status := summary.status) and summary.is_gate_tested and status.gate.holds:
        yield f"The gate is {status.gate.label}, and held in a rehearsal."
    if change := summary.last_change:
        by = f", by {change.author.name}" * (change.author != UNKNOWN)
        yield f"Last changed {wording.ago(change.time)}{by}."
    if status and status.checkout.uncommitted:
        yield f"Not committed: {wording.some(sorted(status.checkout.uncommitted))}."
    if status and status.remote:
        yield f"Last fetched from {status.remote}: {wording.ago(status.last_fetch) if status.last_fetch else 'never'}."
