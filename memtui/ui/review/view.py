"""The Review screen: the inbox, and one item's facts to decide on."""

from collections import Counter
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from memtui.review.assessment import Assessment, Risk
from memtui.review.items import Item, ItemKey, State
from memtui.service.inbox import notices
from memtui.ui import selections
from memtui.ui.draw.line import Line
from memtui.ui.keys import bindings, change_bindings, trace_bindings
from memtui.ui.review.inbox import InboxList, InboxRow, hindrance
from memtui.ui.session import Session
from memtui.ui.view import Spot, View
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.diff import DiffContent, DiffKeys, DiffPage

if TYPE_CHECKING:
    from memtui.health.findings import Finding
    from memtui.history.comparison import PickKey
    from memtui.review.verdicts import Verdict

_WATCH_SECONDS = 2
_REACTION_SECONDS = 1.5
"""For this long after sorting moves the cursor, a key may be meant for the item that was there."""


class ReviewView(DiffKeys, View):
    BINDINGS = [
        *bindings("pick", "pick_group", "next_item", "rejected", "filter_inbox", *DiffKeys.DIFF_KEYS),
        *trace_bindings("lineage", "transcript", "fates"),
        *change_bindings("approve", "reject", "edit", "edit_whole", "gate", "older", "fetch", "purge", "task", "run"),
        *change_bindings("refusals"),
    ]
    FILTER_HINT = "words of a reason, a group, an author or a warning"

    def __init__(self, session: Session) -> None:
        self.entries = InboxList()
        super().__init__(session, self.entries)
        self.notices = Label(self._draw_notices, id="notices")
        self.diff = DiffPage(id="item")
        self._edits: dict[ItemKey, Verdict] = {}
        self._facts_picked: dict[ItemKey, frozenset[PickKey]] = {}
        self._shows_rejected = self._was_sorted = self._is_drawn = False
        self._shown: tuple[Item, object, Verdict | None] | None = None
        self._warned: tuple[ItemKey, tuple[Risk, ...]] | None = None
        """The item in the pane and its warnings there, once they are in."""
        self._unsure_until = 0.0
        self._wanted: ItemKey | None = None
        """The item for the cursor, once it is listed."""
        if session.reviews.current is None and not session.app.jobs.busy(session.reviews):
            session.reviews.glance()  # its calls to git overlap with the styling of the widgets

    def compose(self) -> ComposeResult:
        yield from (self.notices, self.entries, self.diff)

    def on_mount(self) -> None:
        self.set_interval(_WATCH_SECONDS, self._watch_running)
        self.session_changed()

    def before_first_frame(self) -> None:
        self.session.app.jobs.wait_briefly(self.session.reviews)
        self.session_changed()

    def after_first_frame(self) -> None:
        reviews, self._is_drawn = self.session.reviews, True
        if not (reviews.current and reviews.current.assessments):
            reviews.refresh(at_once=True)
        self._show_item()

    def _watch_running(self) -> None:
        """A run's worktree lies outside the repository, where no change is announced."""
        if self.display and any(entry.item.state is State.RUNNING for entry in self.entries.items):
            self.session.reviews.refresh()

    def session_changed(self) -> None:
        reviews = self.session.reviews.current
        rows = (
            [(item, reviews.assessments.get(item.key)) for item in reviews.ranked(self._shows_rejected)]
            if reviews
            else []
        )
        if words := self.filter_text.casefold().split():
            rows = [row for row in rows if all(word in _searchable(*row) for word in words)]
        sizes = Counter(item.group for item, _ in rows)
        self.entries.picked &= {item.key for item, _ in rows}  # nothing is decided unseen
        self.entries.empty_text = self._empty_text()
        entries = [InboxRow(item, assessment, sizes.pop(item.group, 0)) for item, assessment in rows]
        # Until the warnings are in, the order is not final, and a cursor that was left at the top stays there.
        is_unsorted = any(entry.assessment is None for entry in self.entries.items)
        stays_on_top = entries and is_unsorted and not (self.entries.cursor or self._was_sorted or self.diff.has_focus)
        self._was_sorted |= bool(reviews and reviews.is_final)
        top = entries[0].item.key if stays_on_top else None
        if top and self._shown and self._shown[0].key != top:
            self._unsure_until = monotonic() + _REACTION_SECONDS
        if any(entry.item.key == self._wanted for entry in entries):
            top, self._wanted, self._was_sorted = self._wanted, None, True
        elif reviews and reviews.is_final:
            self._wanted = None
        self.entries.show(entries, top)
        self._label()
        self.notices.redraw(layout=True)
        self._show_item()

    async def go_to_item(self, key: ItemKey) -> None:
        self._shows_rejected = False
        if self.filter_text:
            await self.set_filter("")
        self._wanted = key
        self.session_changed()
        self.screen.set_focus(self.entries)

    def filter_changed(self) -> None:
        self.session_changed()

    def feed_changed(self, feed: object) -> None:
        if feed is self.session.reviews:
            self.session_changed()

    def _empty_text(self) -> str:
        feed = self.session.reviews
        if not (feed.current and feed.current.assessor):
            return feed.error or "Looking…"
        if self.filter_text:
            return self.no_match("item")
        rejected, gate, task = map(self.key_name, ("rejected", "gate", "task"))
        if self._shows_rejected:
            return f"You have rejected no proposal.\n{rejected}\tgo back to the inbox"
        if feed.current.inbox.unseen:
            return f"{feed.current.when_empty}\n{feed.current.inbox.unseen}"
        if not (feed.current.gate and feed.current.gate.holds):
            how = f"Reflections apply at once, then show here.\n{gate}\tmake them wait for you"
        else:
            how = "The gate is on: reflections that it holds will wait here."
        return f"✓ {feed.current.when_empty}\n{how}\n{task}\tgive your agent a task\n{rejected}\tsee what you rejected"

    def _label(self) -> None:
        is_sorted = all(entry.assessment for entry in self.entries.items)
        order = "riskiest first" if is_sorted else "looking for warnings…"
        order = f"{len(self.entries.picked):,} picked" if self.entries.picked else order
        notes = f"{order} · facts +learned ~reworded −forgotten" if self.entries.items else ""
        self.entries.label("Rejected proposals" if self._shows_rejected else "Inbox", notes)

    def _draw_notices(self, width: int) -> list[Line]:
        session = self.session
        texts = notices(session.memory, self.key_name("fetch"), self.key_name("sync"), session.checkout)
        reviews = session.reviews.current
        errors = filter(
            None, [session.reviews.error, reviews.unreviewed_history(self.key_name("older"))] if reviews else ()
        )
        return [
            row for text in (*errors, *texts) for row in Line(text, "warning").wrap(width, Line(" ! ", "bold warning"))
        ]

    def _show_item(self) -> None:
        entry, reviews = self.entries.current, self.session.reviews.current
        self.set_empty(self.diff, entry is None)
        if entry is None or reviews is None or not self._is_drawn:
            self._shown = self._warned = None
            self.diff.show_diff(None)
            self.diff.say("Reading the change…" * bool(entry))
            return
        from memtui.ui.review import detail

        item, assessment, edit = entry.item, entry.assessment, self._edits.get(entry.item.key)
        is_short = self.screen.has_class("-short")
        state = assessment, reviews.assessor is None, is_short
        if self._shown and self._shown[0] is item and self._shown[1] == state and self._shown[2] is edit:
            return
        shown = self._shown = item, state, edit
        layout, jobs = self.session.layout, self.session.app.jobs

        def show(content: DiffContent) -> None:
            """The findings come later, since they take a check of the whole memory."""

            def add(findings: "tuple[Finding, ...]") -> None:
                if findings and self._shown is shown:
                    self.diff.show_diff(detail.with_findings(content, findings, is_short))

            self.diff.label(detail.headline(item, layout), "with your wording" * (edit is not None))
            self.diff.picked = self._facts_picked.get(item.key, content.picked)
            self.diff.show_diff(content)
            self._warned = (item.key, assessment.risks) if assessment else None
            if assessment and self.session.health.is_on:
                jobs.run((self, "findings"), lambda: assessment.findings, add)

        work = partial(detail.contents, self.verdict_on(item), reviews, layout, self.key_name("run"), is_short)
        jobs.stream(self, work, show, lambda error: self.diff.show_text(str(error)))

    def has_shown(self, item: Item) -> bool:
        """Whether the pane has this item's warnings, and a key pressed now cannot be meant for another."""
        if not ((entry := self.entries.current) and entry.assessment) or monotonic() < self._unsure_until:
            return False
        return self._warned == (item.key, entry.assessment.risks)

    def verdict(self) -> "Verdict | None":
        """The item under the cursor, with the picks and edits made to it."""
        return self.verdict_on(entry.item) if (entry := self.entries.current) else None

    def verdict_on(self, item: Item) -> "Verdict":
        from memtui.review.verdicts import Verdict

        edit = self._edits.get(item.key) or Verdict(item)
        return Verdict(item, True, self._facts_picked.get(item.key, edit.picked), edit.edited)

    def keep_edit(self, verdict: "Verdict") -> None:
        self._edits[verdict.item.key] = verdict
        self._facts_picked.pop(verdict.item.key, None)
        self._show_item()

    def decided(self, items: list[Item]) -> None:
        for item in items:
            self._edits.pop(item.key, None)
            self._facts_picked.pop(item.key, None)
        self.session.reviews.drop(items)
        self.screen.set_focus(self.entries)

    def selection(self) -> selections.Selection:
        if (entry := self.entries.current) is None:
            return selections.NO_ITEM
        if self.entries.picked and not self.diff.has_focus:
            return selections.PICKED_ITEMS
        if entry.item.run:
            return selections.RUN
        if self.diff.has_focus:
            return selections.ITEM_FACT if self.spot().text else selections.ITEM_TEXT
        return selections.ITEM

    def why_not(self, key_id: str) -> str | None:
        if entry := self.entries.current:
            item, decides = entry.item, not (self.entries.picked or entry.item.run)
            if key_id in ("edit", "edit_whole") and item.problem:
                return f"This cannot be edited: {item.problem}."
            if key_id in ("approve", "reject") and decides and item.state is State.RUNNING:
                return f"{item.branch} is still at work; decide when it has finished."
            if key_id == "approve" and decides and item.problem:
                return f"This cannot be approved: {item.problem}."
        return super().why_not(key_id)

    def spot(self) -> Spot:
        entry = self.entries.current
        spot = Spot.in_diff(self.diff.current if self.diff.has_focus else None, entry.item.lead if entry else None)
        return spot._replace(item=entry.item if entry else None)

    def on_resize(self) -> None:
        self._show_item()

    def on_rows_moved(self) -> None:
        self._show_item()

    def on_rows_opened(self) -> None:
        self.diff.focus_facts()

    def on_painter_clicked(self, event: Painter.Clicked) -> None:
        event.stop()
        self.session.app.copy(str(event.link))

    def action_pick(self) -> None:
        if (entry := self.entries.current) is None:
            return
        key = entry.item.key
        if not self.diff.has_focus:
            self._toggle({key})
            self.entries.action_down()
        elif entry.item.problem:
            self.session.app.tell(f"Nothing can be picked: {entry.item.problem}.")
        elif self.diff.subject == key:
            self.diff.pick()
            self._facts_picked[key] = self.diff.picked or frozenset()

    def action_pick_group(self) -> None:
        if current := self.entries.current:
            title = current.item.group
            self._toggle({entry.item.key for entry in self.entries.items if entry.item.group == title})

    def _toggle(self, keys: set[ItemKey]) -> None:
        self.entries.picked = self.entries.picked - keys if keys <= self.entries.picked else self.entries.picked | keys
        self._label()
        self.entries.refresh()

    async def action_back(self) -> None:
        if self.entries.has_focus and self.entries.picked:
            self._toggle(self.entries.picked)
        elif self.entries.has_focus and self._shows_rejected and not self.filter_text:
            self.action_rejected()
        else:
            await super().action_back()

    async def action_filter_inbox(self) -> None:
        await self.action_filter()

    def action_next_item(self) -> None:
        self.entries.move_to((self.entries.cursor + 1) % max(len(self.entries.items), 1))

    def action_rejected(self) -> None:
        self._shows_rejected = not self._shows_rejected
        self.entries.cursor = 0
        self.session_changed()
        self.screen.set_focus(self.entries)


def _searchable(item: Item, assessment: Assessment | None) -> str:
    words = [item.reason, item.group, *(f"{commit.subject} {commit.author.name}" for commit in item.commits)]
    if assessment:
        words += [hindrance(item, assessment), *(f"{risk.code} {risk.text}" for risk in assessment.risks)]
        words += [assessment.synopsis.text] if assessment.synopsis else []
    return " ".join(words).casefold()
