"""The tree of branches, and what can be done from it."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError, Nothing
from memtui.git.objects import Commit
from memtui.history.branch_tree import Branch
from memtui.memory.memory import Memory
from memtui.service.branches import (
    Deleted,
    create_branch,
    delete_branch,
    deleted_branches,
    list_branches,
    merge,
    open_branch,
    recover_branch,
)
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.dialogs.questions import Ask
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line, both_ends, short_path
from memtui.ui.jobs import WRITING
from memtui.ui.keys import answer_bindings, display
from memtui.ui.travel.actions import here, show, show_differences
from memtui.ui.view import View
from memtui.ui.widgets.rows import Rows

_Row = Branch | Deleted


class Branches(Dialog[tuple[str, _Row]]):
    """Closes with what to do, and to which."""

    BINDINGS = answer_bindings("new_branch", "compare", "merge", "delete_branch")

    def __init__(self, rows: Sequence[_Row], shown: str, cursor: str) -> None:
        super().__init__("Branches", "The agent stays on its own branch, whichever you work on (●).")
        self._items, self._shown, self._cursor = rows, shown, cursor
        self._name_width = max(Line(getattr(row, "twig", "") + row.name).width for row in rows) + 2
        self._standing_width = max(len(row.standing) for row in rows if isinstance(row, Branch))
        self.rows: Rows[_Row] = Rows(self._draw, lambda row: row.name if isinstance(row, Branch) else row)

    def body(self) -> ComposeResult:
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self._items, self._cursor)
        self.hints.redraw(layout=True)

    def _draw(self, row: _Row, width: int) -> Line:
        column = min(self._name_width, 48 if width >= 100 else 24)
        if isinstance(row, Deleted):
            name = Line("  ").add(both_ends(row.name, column - 2), "muted strike").fit(column)
            return name.add(f"  deleted {wording.ago(row.time)}", "muted").fit(width)
        is_shown = row.name == self._shown
        line = Line("● " if is_shown else "  ", "accent").add(row.twig, "faint")
        line = line.add(short_path(row.name, column - line.width), "bold" * is_shown).fit(column)
        line.add(f"  {row.standing:{self._standing_width}}", "good" if row.merged else "muted")
        line.add(f"  {without_type(row.tip.subject)[:200]}")
        return line.against(Line(f" {wording.age(row.tip.time):>6}", "muted"), width)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        row = self.rows.current
        if not isinstance(row, Branch):
            return ("open", "recover"), ("back", "close")
        other = row.parent or (self._shown if self._shown != row.name else None)
        pair = (("compare", "compare"), ("merge", f"merge into {wording.clipped(other, 14)}")) if other else ()
        delete = (("delete_branch", "delete"),) * row.is_own
        return ("open", "show"), ("new_branch", "new"), *pair, *delete, ("back", "close")

    def on_rows_moved(self) -> None:
        self.hints.redraw(layout=True)

    def action_answer(self, action: str) -> None:
        if row := self.rows.current:
            self.close((action, row))

    def on_rows_opened(self) -> None:
        self.action_answer("show")


async def branches(view: View) -> None:
    session, app, cursor = view.session, view.session.app, None
    while True:
        tree = await app.work(partial(list_branches, session.memory))
        if not tree:
            raise Nothing("nothing is committed yet")
        deleted = await app.work(partial(deleted_branches, session.memory))
        shown = session.line.branch or tree[0].name
        if not (chosen := await app.ask(Branches([*tree, *deleted], shown, cursor or shown))):
            return
        cursor = chosen[1].name
        try:
            if await _act(view, *chosen, tree):
                return
        except MemtuiError as error:
            app.complain(error)


async def _act(view: View, action: str, row: _Row, tree: Sequence[Branch]) -> bool:
    """Returns whether that ends the visit to the list."""
    session, app = view.session, view.session.app

    def line_of(branch: Branch) -> Memory:
        return open_branch(session.memory, branch.name) if branch.parent else session.memory

    if isinstance(row, Deleted):
        if action != "show":
            raise Nothing(f"the branch {row.name} is deleted; {display(app.key_of('open'))} recovers it")
        await app.work(partial(recover_branch, session.memory, row.name, row.tip), WRITING)
        return False
    if action == "show":
        show(view, None, await app.work(partial(line_of, row)))
        return True
    if action == "new_branch":
        return await _start(view, row.tip, await app.work(partial(line_of, row)))
    if action == "delete_branch":
        if session.line.branch == row.name and row.is_own:
            session.go(None, session.memory)
        await app.work(partial(delete_branch, session.memory, row.name), WRITING)
        app.tell(f"Deleted {row.name}. It stays at the end of the list, where it can be recovered.")
        return False
    if (other := next((each for each in tree if each.name == (row.parent or session.line.branch)), None)) is None:
        raise Nothing(f"select another branch to {action} with {row.name}")
    if action == "compare":
        await show_differences(session, other.tip, row.tip, (other.name, row.name))
        return False
    opened = session.live.opened(await app.work(partial(line_of, other)))
    if merged := await change(session, merge(opened, row.name)):
        show(view, None, opened.memory)
    return bool(merged)


async def new_branch(view: View) -> None:
    await _start(view, await here(view), view.session.line)


async def _start(view: View, commit: Commit, line: Memory) -> bool:
    app, name, trouble = view.session.app, "", ""
    when = wording.moment(commit.time)
    note = f"It starts at {commit.short_id}, {when}. You work on it, and the agent stays on its own."
    while name := await app.ask(Ask("New branch", trouble or note, name, "its name", select=False)) or "":
        try:
            await app.work(partial(create_branch, line, name, commit.id), WRITING)
        except MemtuiError as error:
            trouble = wording.sentence(str(error))
            continue
        show(view, None, await app.work(partial(open_branch, line, name)))
        return True
    return False
