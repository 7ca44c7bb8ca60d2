"""What the numbered screens share: a list, a page beside it, and a filter."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from textual.message import Message
from textual.widget import Widget

from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.ui.keys import bindings, change_bindings, changing_keys, display, trace_bindings
from memtui.ui.selections import Selection
from memtui.ui.session import Session
from memtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from memtui.review.items import Item, ItemKey
    from memtui.ui.widgets.field import Field


_ANYWHERE = ("undo", "redo", "operations", "drafts", "replace", "erase", "browser", "sync", "track")
_ALSO_IN_THE_PAST = ("operations", "browser", "restore")
_COLUMNS_FROM = 170
"""From here, a diff beside its list still has room for both of its sides."""


class ShowMemory(Message):
    """Asks for the Memory screen, as it was left."""


class ShowHistory(Message):
    """Asks for the History screen, on one commit or for one path."""

    def __init__(self, commit: str | None = None, path: str = "") -> None:
        super().__init__()
        self.commit, self.path = commit, path


class ShowFact(Message):
    """Asks for the Memory screen, on a file and on the fact with this text, in this place if one is given."""

    def __init__(self, path: str, text: str = "", place: tuple[str, ...] | None = None) -> None:
        super().__init__()
        self.path, self.text, self.place = path, text, place


class ShowItem(Message):
    """Asks for the Review screen, on one item."""

    def __init__(self, key: "ItemKey") -> None:
        super().__init__()
        self.key = key


class Spot(NamedTuple):
    """A fact, if the cursor is on one, and the commit that is being read, if one is."""

    path: str = ""
    text: str = ""
    at: str | None = None
    """A commit that has the fact; None for the present."""
    commit: Commit | None = None
    was: tuple[str, tuple[str, ...], str] | None = None
    """The path, place and text that the fact had before that commit."""
    place: tuple[str, ...] = ()
    item: "Item | None" = None

    @classmethod
    def in_diff(cls, stop: object, commit: Commit | None) -> "Spot":
        from memtui.history.comparison import Step

        if not (isinstance(stop, Step) and stop.change and stop.change.fact.is_claim):
            return cls(commit=commit)
        change = stop.change
        was = (change.old_path or change.path, *change.old.name) if change.old else None
        at = (commit.id if change.new else commit.parent) if commit else None
        return cls(change.path, change.fact.text, at, commit, was, change.fact.place)


class View(Widget):
    BINDINGS = [*bindings("back"), *change_bindings(*_ANYWHERE), *trace_bindings("search", "forgotten")]
    FILTER_HINT: ClassVar[str] = ""

    def __init__(self, session: Session, main_list: Rows[Any]) -> None:
        super().__init__()
        self.session, self.main_list = session, main_list
        self.filter_text = ""
        self._field: Field | None = None
        self._changing_keys = changing_keys([*View.BINDINGS, *self.BINDINGS])
        self.set_class(session.app.size.width >= _COLUMNS_FROM, "-columns", update=False)

    def on_resize(self) -> None:
        self.set_class(self.app.size.width >= _COLUMNS_FROM, "-columns")

    @property
    def back_key(self) -> str:
        """The key that goes back, as a message names it."""
        key = display(self.session.app.key_of("back"))
        return "Esc" if key == "esc" else key

    def before_first_frame(self) -> None:
        """The app starts on this view, which may wait briefly for what it will show."""

    def after_first_frame(self) -> None:
        """The place to start work that would hold up that frame."""

    def session_changed(self) -> None:
        """The repository changed, or this view came to the front."""

    def feed_changed(self, feed: object) -> None:
        """Something that the session works out in the background has changed."""

    def filter_changed(self) -> None:
        pass

    def tell(self, message: str) -> None:
        self.session.app.tell(message)

    def toggle_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.on_descendant_focus()

    def on_descendant_focus(self) -> None:
        """While zoomed, show only the pane that has the focus, so that the zoom follows it."""
        focused = self.screen.focused
        shown = (self.main_list if focused is self._field else focused) if self.has_class("-zoomed") else None
        for part in self.query("Painter, Vertical").exclude(".filter-bar Label"):
            part.set_class(shown is not None and part not in shown.ancestors_with_self, "-aside")

    async def set_filter(self, text: str, typing: bool = False) -> None:
        from memtui.ui.widgets.field import Field, labelled

        if self._field is None:
            self._field = Field(text, self.FILTER_HINT, id="filter")
            bar = labelled("Filter", self._field).add_class("filter-bar")
            await self.main_list.query_ancestor("*", Widget).mount(bar, before=self.main_list)
        self.query_one(".filter-bar").display = bool(text or typing)
        self._field.value = text
        self._field.cursor_position = len(text)
        self._filter_by(text)
        self.screen.set_focus(self._field if typing else self.main_list)

    def _filter_by(self, text: str) -> None:
        if text != self.filter_text:
            self.filter_text = text
            self.filter_changed()

    def key_name(self, key_id: str) -> str:
        return display(self.session.app.key_of(key_id))

    def set_empty(self, details: Widget, is_empty: bool) -> None:
        """With nothing to select, the list takes the room of its details, and their focus."""
        if is_empty and details.has_focus:
            self.screen.set_focus(self.main_list)
        if is_empty != self.has_class("-empty"):
            self.set_class(is_empty, "-empty")

    def no_match(self, thing: str) -> str:
        return f"No {thing} matches.\n{self.key_name('back')}\tclear the filter"

    def spot(self) -> Spot:
        """What is under the cursor."""
        return Spot()

    def commit_here(self) -> Commit:
        if (commit := self.spot().commit) is None:
            raise MemtuiError("there is no commit here")
        return commit

    def selection(self) -> Selection:
        """The kind of thing that is under the cursor."""
        raise NotImplementedError

    def why_not(self, key_id: str) -> str | None:
        """Why a key cannot act on what is being shown. The key, the footer and the menu all ask this."""
        session, name = self.session, self.key_name
        if session.is_past and key_id in self._changing_keys and key_id not in _ALSO_IN_THE_PAST:
            ways = f"in Memory, {name('resume')} resumes from here and {name('new_branch')} branches."
            return f"This is the past, which cannot be changed. {self.back_key} returns to now; {ways}"
        if key_id == "sync" and session.line.branch:
            return f"Only the agent's own branch is synced. {name('branches')} leads back to it."
        if key_id == "later" and not session.is_past:
            return "This is the present."
        if key_id == "resume" and not session.is_past:
            return f"Go to the past first, with {name('earlier')} or {name('travel')}, to resume from there."
        return None

    async def action_filter(self) -> None:
        await self.set_filter(self.filter_text, typing=True)

    async def action_back(self) -> None:
        if self.has_class("-zoomed"):
            self.toggle_zoom()
        elif not self.main_list.has_focus:
            self.main_list.focus()
        elif self.filter_text:
            await self.set_filter("")
        elif self.session.is_past:
            self.session.go(None)

    def on_input_changed(self, event: "Field.Changed") -> None:
        self._filter_by(event.input.value)

    async def on_input_submitted(self, event: "Field.Submitted") -> None:
        await self.set_filter(event.input.value)

    async def on_field_left(self) -> None:
        await self.set_filter("")

    def on_field_nudged(self, event: "Field.Nudged") -> None:
        self.main_list.move_to(self.main_list.cursor + event.direction)
