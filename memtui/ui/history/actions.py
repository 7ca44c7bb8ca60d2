"""What the History screen's keys change."""

from typing import TYPE_CHECKING

from memtui.service.changes import RestorePoint, restore_points, restore_to, revert_commits
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line, short_path

if TYPE_CHECKING:
    from memtui.ui.history.view import HistoryView

_EVERYTHING = "Everything"
_AFTER, _BEFORE = "as this commit left it", "as it was before this commit"


async def revert(view: "HistoryView") -> None:
    if await change(view.session, revert_commits(view.session.opened, [view.commit_here()], view.diff.picked or None)):
        view.diff.pick_none()


async def restore(view: "HistoryView") -> None:
    commit, session = view.commit_here(), view.session
    options = await session.app.work(lambda: restore_points(commit, view.comparison(commit)))
    longest = max(Line(each.path or _EVERYTHING).width for each in options)

    def draw(point: RestorePoint, width: int) -> Line:
        column = min(longest, width - len(_BEFORE) - 2)
        line = Line(short_path(point.path or _EVERYTHING, column), "bold").fit(column)
        return line.add(f"  {_BEFORE if point.is_before else _AFTER}", "muted")

    if chosen := await session.app.ask(Choice("Restore", options, draw, verb="preview")):
        await change(session, restore_to(session.opened, chosen.commit, chosen.path))
