"""The inbox, kept up to date in the background for the header and the Review screen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memtui import wording
from memtui.ui.feed import Feed
from memtui.ui.keys import display

if TYPE_CHECKING:
    from memtui.review.items import Item, ItemKey
    from memtui.service.inbox import Reviews
    from memtui.ui.session import Session


class ReviewFeed(Feed["Reviews"]):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.current: Reviews | None = None
        self._known: set[ItemKey] | None = None
        self._has_rehearsed = False

    def glance(self) -> None:
        """Begin to read the bare list, for the first frame."""
        from memtui.service.inbox import glance_at_reviews

        self.session.app.jobs.run(self, lambda: glance_at_reviews(self.session.opened), self.receive, self.fail)

    def drop(self, items: "list[Item]") -> None:
        """Take decided items off the list now; the next reading confirms it."""
        if self.current:
            self.current = self.current.without(items)
            self.session.announce(self)
        self.refresh(at_once=True)

    def read(self) -> "Iterator[Reviews]":
        from memtui.service.inbox import watch_reviews

        yield from watch_reviews(
            self.session.opened, lambda: self.current, lambda: self.session.health.checker, not self._has_rehearsed
        )

    def take(self, reviews: "Reviews") -> bool:
        self.current, health = reviews, self.session.health
        if reviews.assessor and (findings := reviews.findings) != health.from_review:
            health.from_review = findings
            health.refresh()
        if reviews.is_final:
            self._has_rehearsed |= bool(reviews.gate and reviews.gate.mode != "off")
            self._mention_new(reviews)
        return True

    def _mention_new(self, reviews: "Reviews") -> None:
        items = [item for item in reviews.items() if item.state != "running"]
        new = [item for item in items if self._known is not None and item.key not in self._known]
        self._known = {*(self._known or ()), *(item.key for item in items)}
        if new:
            app = self.session.app
            synopsis = each.synopsis if (each := reviews.assessments.get(new[0].key)) else None
            first = synopsis.text if synopsis else new[0].reason
            what = wording.clipped(first, 100) if len(new) == 1 else wording.count(len(new), "change")
            app.tell(f"New to review: {what}. {display(app.key_of('show_review'))} opens it.")
