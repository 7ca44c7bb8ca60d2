"""What a commit did with each fact."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from memtui.git.objects import Commit
from memtui.history.comparison import FactChange
from memtui.service.fates import Fates
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.draw.commits import reason_lines, without_type
from memtui.ui.draw.line import Line, rule
from memtui.ui.tracing.dialog import whereabouts

_LISTED = 300


class FateSheet(Sheet):
    DEFAULT_CLASSES = "-snug"

    def __init__(self, fates: Fates) -> None:
        super().__init__("Kept, summarised, discarded", fates.commit.short_id, partial(_lines, fates.commit, fates))


def _lines(commit: Commit, fates: Fates, width: int) -> Iterator[Line]:
    def section(title: str, number: int, ink: str) -> list[Line]:
        counted = f"  {number:,}" + ", not all listed" * (number > _LISTED)
        return [Line(), rule(Line(title, f"bold {ink}").add(counted, "muted"), width)]

    def placed(sign: Line, facts: Iterable[tuple[str, str]], ink: str = "") -> Iterator[Line]:
        """Each place is named once, above its facts."""
        for place, group in groupby(facts, key=lambda fact: fact[0]):
            yield from Line(place, "muted").wrap(width)
            for _, text in group:
                yield from Line(text, ink).wrap(width, Line("  ") + sign)

    removed, added = Line("− ", "bad"), Line("+ ", "good")
    summarised = sum(len(each.sources) for each in fates.summarised)
    yield from Line(without_type(commit.subject) or "(no reason given)", "bold").wrap(width)
    yield from reason_lines(commit, width, folded=False)
    yield from section("Discarded", len(fates.discarded), "bad")
    yield from placed(removed, _by_place(fates.discarded))
    yield from section("Summarised or reworded, going by shared words", summarised, "warning")
    for summary in fates.summarised[:_LISTED]:
        yield from placed(
            removed, [(whereabouts(path, fact.place), fact.text) for path, fact in summary.sources], "muted"
        )
        into, where = summary.into, whereabouts(summary.into.path, summary.into.fact.place)
        has_moved = any(whereabouts(path, fact.place) != where for path, fact in summary.sources)
        line = Line(into.fact.text).add(f"  in {where}" * has_moved, "muted")
        yield from line.wrap(width, Line("  → ", "warning"))
    if fates.repeats:
        yield from section("Removed, but still said elsewhere", len(fates.repeats), "accent")
    yield from placed(removed, _by_place(fates.repeats))
    yield from section("New", len(fates.new), "good")
    yield from placed(added, _by_place(fates.new))
    yield from section("Kept word for word", fates.kept, "accent")
    yield Line(f"{fates.kept - len(fates.moved):,} stayed in place, and {len(fates.moved):,} moved.")
    moved = ((_way(each), each.fact.text) for each in fates.moved[:_LISTED])
    yield from placed(Line("» ", "accent"), moved)


def _way(change: FactChange) -> str:
    was = whereabouts(change.old_path or change.path, (change.old or change.fact).place)
    return f"{was} → {whereabouts(change.path, change.fact.place)}"


def _by_place(changes: Sequence[FactChange]) -> list[tuple[str, str]]:
    return [(whereabouts(change.path, change.fact.place), change.fact.text) for change in changes[:_LISTED]]
