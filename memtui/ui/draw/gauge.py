"""How full the budget is. The first frame draws it, so it needs no renderer."""

from memtui import wording
from memtui.memory.inventory import Inventory
from memtui.ui.draw.line import Line

_EIGHTHS = ("", *"▏▎▍▌▋▊▉")


def _ink(share: float) -> str:
    return "bad" if share > 1 else "warning" if share > 0.8 else "good"


def meter(share: float, width: int) -> Line:
    whole, part = divmod(max(round(min(share, 1) * width * 8), share > 0), 8)
    return on_track(Line("█" * whole + _EIGHTHS[part], _ink(share)), width)


def on_track(filled: Line, width: int) -> Line:
    return Line.of(filled.runs).add(" " * (width - filled.width)).under("resting")


def gauge_lines(inventory: Inventory | None, width: int) -> list[Line]:
    if inventory is None:
        return [Line("Counting…", "muted")]
    budget, tokenizer = inventory.budget, inventory.tokenizer
    share, exact = budget.used / budget.limit, tokenizer.exact or budget.unit != "token"
    amounts = Line(wording.amount(budget.used, exact), "bold").add(f" / {wording.count(budget.limit, budget.unit)}")
    spare = Line(f" {wording.amount(budget.limit - budget.used, exact)} free", "muted")
    note = Line(" over", "bold bad") if share > 1 else spare if amounts.width + spare.width < width else Line()
    percent = Line(f" {share:4.0%}", f"bold {_ink(share)}")
    return [amounts.against(note, width), meter(share, width - percent.width) + percent]
