"""What the context costs, how that has grown, and what in it earns its place."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.memory.inventory import Inventory
from memtui.memory.layout import Tier
from memtui.service.fit import worth_moving_in
from memtui.service.growth import Growth
from memtui.service.relevance import ReadEvidence, reading, relevances
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line, bar, paragraph, rule, short_path
from memtui.wording import short_place

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS = 9
_LISTED_FILES, _LISTED_FACTS, _LISTED_READS = 60, 10, 10


def chart(points: Sequence[tuple[float, int]], width: int, height: int) -> list[str]:
    """Rows of a step chart over time, top first, from zero to the highest value."""
    (start, _), (end, _) = points[0], points[-1]
    highest = max(max(tokens for _, tokens in points), 1)
    values, index = [], 0
    for column in range(width):
        while index + 1 < len(points) and points[index + 1][0] <= start + (end - start) * (column + 1) / width:
            index += 1
        values.append(max(round(points[index][1] / highest * height * 8), points[index][1] > 0))
    return ["".join(_EIGHTHS[min(max(value - 8 * row, 0), 8)] for value in values) for row in reversed(range(height))]


def chart_lines(growth: Growth, exact: bool, width: int, height: int) -> Iterator[Line]:
    """The chart with its axes, fading towards its foot."""
    rows = chart(growth.points, max(width - _AXIS - 1, 1), height - 1)
    labels = {0: wording.amount(max(tokens for _, tokens in growth.points), exact), len(rows) - 1: "0"}
    for number, row in enumerate(rows):
        line = Line(f"{labels.get(number, ''):>{_AXIS - 1}} ", "muted")
        yield line.add(row, f"shade-{number * 4 // len(rows)}", link="cost")
    first, last = (_month(growth.points[end][0]) for end in (0, -1))
    yield Line(" " * _AXIS + first, "muted").against(Line(last, "muted"), width - 1)


def sparkline(points: Sequence[tuple[float, int]], width: int) -> str:
    """The shape alone, from its lowest value, and never so tall that it touches the row above."""
    lowest = min(tokens for _, tokens in points)
    row = chart([(time, tokens - lowest + 1) for time, tokens in points], width, 1)[0]
    return "".join(_EIGHTHS[1 + (_EIGHTHS.index(char) - 1) * 5 // 7] for char in row)


def outlook(growth: Growth, inventory: Inventory) -> Line:
    exact = inventory.tokenizer.exact
    line = Line(wording.amount(inventory.context_tokens, exact), "bold").add(" tokens in context")
    line.add(f" · {wording.signed(round(growth.per_day))} a day" if round(growth.per_day) else " · steady", "muted")
    if inventory.budget.used > inventory.budget.limit:
        return line.add(" · over the budget", "bad")
    return line.add(f" · full by about {_month(growth.full_at)}" if growth.full_at else "", "muted")


def cost_lines(opened: OpenMemory, growth: Growth, inventory: Inventory, width: int) -> Iterator[Line]:
    exact = inventory.tokenizer.exact
    yield from (*outlook(growth, inventory).wrap(width), Line())
    yield from chart_lines(growth, exact, width, 9) if growth.points else ()
    yield from _section("The changes that added most", "in tokens", width)
    for commit, added in growth.top[:5]:
        line = Line(f"{wording.signed(added, exact):>8} ", "warning").add(f"{wording.age(commit.time):>6}  ", "muted")
        yield line.add(without_type(commit.subject)).against(Line(f" {commit.short_id}", "faint"), width)
    read = reading(inventory)
    yield from _reading_lines(opened, inventory, read, width)
    yield from _relevance_lines(opened, inventory, read, width)


def _reading_lines(opened: OpenMemory, inventory: Inventory, read: ReadEvidence, width: int) -> Iterator[Line]:
    yield from _section("What the agent read", "from its transcripts", width)
    yield from paragraph(read.summary, width, "muted")
    for path in read.most_read[:_LISTED_READS]:
        line = Line(f"{read.counts[path]:>3} of {read.conversations} ", "muted").add(
            f"{bar(read.share(path), 5)} ", "accent"
        )
        yield line.add(short_path(path, width - line.width))
    if steps := worth_moving_in(opened, inventory, read):
        yield from _section("Worth moving in", "often read, and it fits", width)
        for step in steps:
            cost = Line(f"{wording.signed(-step.saves, inventory.tokenizer.exact):>8} ", "warning")
            yield from Line(step.subject).add(f"  {step.why}", "muted italic").wrap(width, cost)


def _relevance_lines(opened: OpenMemory, inventory: Inventory, read: ReadEvidence, width: int) -> Iterator[Line]:
    every = [file for file in inventory.files.values() if file.tier is Tier.CONTEXT]
    files = sorted(every, key=lambda file: -file.tokens)[:_LISTED_FILES]
    which = "each file" if len(files) == len(every) else f"the {len(files)} largest files"
    ratings = relevances(opened.memory, inventory, read, [file.path for file in files])
    rated = sorted(zip(ratings, files, strict=True), key=lambda pair: pair[0].whole.score)
    yield from _section(f"Relevance of {which}", "a heuristic; least first", width)
    sizes = {file.path: f"{wording.amount(file.tokens, inventory.tokenizer.exact)} tokens" for file in files}
    is_wide = width >= 100
    size_width = max(map(len, sizes.values()), default=0)
    path_width = min(max((Line(path).width for path in sizes), default=0), 36 if is_wide else width - 30)
    for rating, file in rated:
        name = Line(short_path(file.path, path_width)).fit(path_width)
        row = _score(rating.whole.score) + name.add(f"  {sizes[file.path]:>{size_width}}  ", "muted")
        why = Line(", ".join(rating.whole.signals), "muted italic")
        yield from why.wrap(width, row) if is_wide else (row, *why.wrap(width, Line(" " * 14)))
    facts = sorted(
        ((*each, name) for rating, _ in rated for name, each in rating.facts.items()), key=lambda each: each[0]
    )
    yield from _section("The least relevant facts", "by the same heuristic", width)
    for score, signals, (place, text) in facts[:_LISTED_FACTS]:
        fact = Line(f"{short_place(place)} › " * bool(place), "muted").add(wording.clipped(text, 200))
        fact.add(f"  {', '.join(signals)}", "muted italic")
        yield from fact.wrap(width, _score(score))


def _section(title: str, note: str, width: int) -> list[Line]:
    return [Line(), rule(Line(title, "heading").add(f"  {note}", "muted"), width)]


def _score(score: float) -> Line:
    return Line(f"≈{score:.2f} ", "muted").add(f"{bar(score, 5)} ", "accent")


def _month(time: float) -> str:
    return f"{datetime.fromtimestamp(min(time, 32_000_000_000)):%b %Y}"
