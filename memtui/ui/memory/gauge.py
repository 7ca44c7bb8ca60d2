"""The budget gauge."""

from memtui import wording
from memtui.memory.inventory import Inventory
from memtui.ui.draw.line import Line


def _ink(share: float) -> str:
    return "bad" if share > 1 else "warning" if share > 0.8 else "good"


def meter(share: float, width: int) -> Line:
    filled = max(round(min(share, 1) * width), share > 0)
    return Line("█" * filled, _ink(share)).add("░" * (width - filled), "faint")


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
