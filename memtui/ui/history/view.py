"""The History screen: the timeline, and what the selected commit changed."""

from functools import lru_cache, partial

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import UsageError
from memtui.history.timeline import Filter
from memtui.memory.layout import Tag
from memtui.patterns import lazy_pattern
from memtui.service.history import commit_changes, timeline
from memtui.ui import selections
from memtui.ui.draw.commits import commit_ending, commit_heading, identifiers
from memtui.ui.draw.line import Line, short_path
from memtui.ui.keys import bindings, change_bindings, trace_bindings, travel_bindings
from memtui.ui.session import Session
from memtui.ui.view import Spot, View
from memtui.ui.widgets.canvas import Painter
from memtui.ui.widgets.commits import Commits
from memtui.ui.widgets.diff import MAX_DIFF_BYTES, DiffContent, DiffKeys, DiffPage

_TAG_TERM = lazy_pattern(r"\btag:(\S*) ?")


class HistoryView(DiffKeys, View):
    BINDINGS = [
        *bindings("filter", "tag", *DiffKeys.DIFF_KEYS, "copy", "pick"),
        *trace_bindings("lineage", "transcript", "fates"),
        *travel_bindings("visit"),
        *change_bindings("revert", "restore", "purge"),
    ]
    FILTER_HINT = "words  tag:reflection  author:ana  path:rules  since:2w  until:1d"

    def __init__(self, session: Session) -> None:
        self.commits = Commits(session, "timeline", self._title)
        super().__init__(session, self.commits)
        self.diff = DiffPage(id="change")
        self._path = ""
        self._filter_error: str | None = None
        self._tip = session.latest.commit
        self._shown: str | None = None
        self.comparison = lru_cache(2)(partial(commit_changes, session.memory, max_bytes=MAX_DIFF_BYTES))

    def compose(self) -> ComposeResult:
        yield self.commits
        yield self.diff

    def on_mount(self) -> None:
        self._load(at_once=30)

    def session_changed(self) -> None:
        if self._tip != self.session.latest.commit:
            self._tip = self.session.latest.commit
            self._load(self.commits.current.commit.id if self.commits.current else None)
        self.commits.count_costs()
        self._show_commit()

    def filter_changed(self) -> None:
        self._path = ""
        self._load(self.commits.current.commit.id if self.commits.current and not self.filter_text else None)

    async def go_to(self, commit: str | None, path: str) -> None:
        if self.filter_text:
            await self.set_filter("")
        self._path = path
        self._load(commit)

    def _load(self, select: str | None = None, at_once: int = 0) -> None:
        try:
            wanted, self._filter_error = Filter.parse(self.filter_text), None
        except UsageError as error:
            self._filter_error = str(error)
            self.commits.label(*self._title(self.commits))
            return
        session = self.session
        first = f"Nothing is committed yet.\nEach change will show here.\n{self.key_name('show_memory')}\tsee the files"
        empty = self.no_match("commit") if self.filter_text else first
        self.commits.label("Timeline", "reading…")
        self.commits.load(partial(timeline, session.memory, session.latest, wanted, self._path), empty, select, at_once)

    def _title(self, commits: Commits) -> tuple[str, str]:
        if self._filter_error:  # it must outlast a reading that the last good filter began
            return "Timeline", self._filter_error
        count = wording.count(len(commits.items), "commit") if commits.is_complete else f"{commits.total} commits"
        notes = [count, "± tokens in context"]
        if commits.items and (gap := commits.error or self.session.live.history_caveat):  # an empty list says it itself
            notes.insert(1, gap)
        title = f"History of {self._path} · {self.back_key} shows all" if self._path else "Timeline"
        return title, " · ".join(notes)

    def _show_commit(self) -> None:
        moment = self.commits.current
        started = self.session.inventory or self.session.trouble
        self.diff.label("What changed")
        self.set_empty(self.diff, moment is None and bool(self.commits.empty_text))
        if moment is None:
            self._shown = None
            self.diff.show_diff(None)
        elif started and moment.commit.id != self._shown:
            commit, self._shown = moment.commit, moment.commit.id
            heading = partial(commit_heading, commit, self.session.layout)
            ending = partial(commit_ending, commit, self.session.layout)
            self.diff.show_diff(DiffContent(commit.id, partial(self.comparison, commit), heading, ending, reverts=True))

    def selection(self) -> selections.Selection:
        if self.commits.current is None:
            return selections.NO_COMMIT
        if self.diff.has_focus:
            return selections.COMMIT_FACT if self.spot().text else selections.COMMIT_TEXT
        return selections.COMMIT

    def spot(self) -> Spot:
        moment = self.commits.current
        return Spot.in_diff(self.diff.current if self.diff.has_focus else None, moment.commit if moment else None)

    def on_rows_moved(self) -> None:
        self._show_commit()

    def on_rows_opened(self) -> None:
        self.screen.set_focus(self.diff)

    def on_painter_clicked(self, event: Painter.Clicked) -> None:
        event.stop()
        self.session.app.copy(str(event.link))

    async def action_back(self) -> None:
        if self._path and self.commits.has_focus:
            await self.go_to(self.commits.current.commit.id if self.commits.current else None, "")
        else:
            await super().action_back()

    async def action_tag(self) -> None:
        tags = ["", *Tag]
        current = match[1] if (match := _TAG_TERM.search(self.filter_text)) else ""
        following = tags[(tags.index(current) + 1) % len(tags)] if current in tags else ""
        await self.set_filter(f"{following and f'tag:{following}'} {_TAG_TERM.sub('', self.filter_text)}".strip())

    def action_pick(self) -> None:
        self.diff.pick()

    def action_copy(self) -> None:
        from memtui.ui.dialogs.questions import Choice

        if (moment := self.commits.current) is None:
            self.tell("There is no commit to copy from.")
            return
        choices = identifiers(moment.commit, self.session.layout)
        dialog = Choice(
            "Copy",
            choices,
            lambda pair, width: Line(f"{pair[0]:17}", "muted").add(short_path(pair[1], width - 17)),
            verb="copy",
        )
        self.app.push_screen(dialog, lambda pair: self.session.app.copy(pair[1]) if pair else None)
