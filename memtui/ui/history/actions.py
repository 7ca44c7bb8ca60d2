"""What the History screen's keys change."""

from functools import partial
from typing import TYPE_CHECKING

from memtui.changes import revert as reverting
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.service.action import action_for
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line, short_path

if TYPE_CHECKING:
    from memtui.ui.history.view import HistoryView

_EVERYTHING = "Everything"
_AFTER, _BEFORE = "as this commit left it", "as it was before this commit"


def _commit(view: "HistoryView") -> Commit:
    if view.commits.current is None:
        raise MemtuiError("there is no commit here")
    return view.commits.current.commit


async def revert(view: "HistoryView") -> None:
    recipe = partial(reverting.revert, commits=[_commit(view)], picked=view.diff.picked or None)
    if await change(view.session, action_for(view.session.opened, "Revert", recipe)):
        view.diff.pick_none()


async def restore(view: "HistoryView") -> None:
    commit, session = _commit(view), view.session

    def choices() -> list[tuple[str, str, Commit]]:
        files = view.comparison(commit).files
        parent = log.commit(session.memory.repo, commit.parent) if commit.parent else commit
        after = [(file.new_path, _AFTER, commit) for file in files if file.new_path]
        before = [(file.old_path, _BEFORE, parent) for file in files if file.old_path]
        return [*sorted([*after, *before], key=lambda each: each[0]), ("", _AFTER, commit)]

    options = await session.app.work(choices)
    longest = max(Line(path or _EVERYTHING).width for path, _, _ in options)

    def draw(choice: tuple[str, str, Commit], width: int) -> Line:
        column = min(longest, width - len(_BEFORE) - 2)
        return Line(short_path(choice[0] or _EVERYTHING, column), "bold").fit(column).add(f"  {choice[1]}", "muted")

    if chosen := await session.app.ask(Choice("Restore", options, draw, verb="preview")):
        await change(
            session, action_for(session.opened, "Restore", partial(reverting.restore, commit=chosen[2], path=chosen[0]))
        )


async def purge(view: "HistoryView") -> None:
    from memtui.ui.changes.purge import purge_from

    await purge_from(view.session, view.commits.current.commit if view.commits.current else None)
