"""Lays out the growth chart."""

from dataclasses import dataclass

from memtui.service.growth import Growth


@dataclass(frozen=True)
class Chart:
    growth: Growth
    top: int
    path: str
    """In steps: a memory keeps its size until the next commit."""
    budget: float | None
    """The height of the budget's line, if that is near enough to show."""
    times: tuple[float, ...]
    """Those to label, evenly spaced."""


def lay_out(growth: Growth) -> Chart | None:
    if len(points := growth.points) < 2:
        return None
    start, span = points[0][0], points[-1][0] - points[0][0]
    most = max(tokens for _, tokens in points)
    top = _round_up(max(most, growth.limit) if growth.limit <= 2 * most else most)

    def height(tokens: int) -> float:
        return round(100 - 100 * tokens / top, 2)

    steps = (
        f"H{100 * ((time - start) / span if span else index / (len(points) - 1)):.2f}V{height(tokens)}"
        for index, (time, tokens) in enumerate(points)
    )
    budget = height(growth.limit) if 0 < growth.limit <= top else None
    times = tuple(start + span * part / 2 for part in range(3))
    return Chart(growth, top, f"M0 {height(points[0][1])}{''.join(steps)}", budget, times)


def _round_up(value: int) -> int:
    """To a number whose half is round too."""
    unit = int(10 ** max(len(str(value)) - 2, 0))
    return next(unit * step for step in (10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100) if unit * step >= value)
