"""The inbox, kept up to date in the background for the header and the Review screen."""

from collections.abc import Generator, Iterator, Mapping
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.ui.keys import display

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
    from memtui.memory.places import Name
    from memtui.review.assessment import Assessment
    from memtui.review.assessor import Assessor
    from memtui.review.gate.status import GateStatus
    from memtui.review.inbox import Inbox
    from memtui.review.items import Item
    from memtui.ui.session import Session

ItemKey = tuple[str, str, str | None]


def key_of(item: "Item") -> ItemKey:
    return item.id, item.state, item.branch


class Reviews(NamedTuple):
    inbox: "Inbox"
    assessor: "Assessor | None"
    """None in the bare list that the first frame shows."""
    assessments: "Mapping[ItemKey, Assessment]"
    """Filled in by and by; until then an item has its last one, or none."""
    is_final: bool = False

    @property
    def pins(self) -> "frozenset[Name]":
        return self.assessor.pins if self.assessor else frozenset()

    @property
    def gate(self) -> "GateStatus | None":
        return self.assessor.gate if self.assessor else None

    @property
    def alarm(self) -> str | None:
        if lost := sum(item.lost for item in self.inbox.items):
            return f"{wording.count(lost, 'reviewed change')} vanished from the history. Review shows what was lost."
        causes = (each.escape for item in self.inbox.items if (each := self.assessments.get(key_of(item))))
        return (self.gate.trouble if self.gate else None) or next(filter(None, causes), None)


class ReviewFeed:
    """Its reading code is imported on its own thread, after the first frame."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self.current: Reviews | None = None
        self.error: str | None = None
        self._known: set[ItemKey] | None = None
        self._outdated = self._has_rehearsed = False

    def refresh(self, at_once: bool = False) -> None:
        """A reading under way ends first, unless it is known to be wrong."""
        jobs = self._session.app.jobs
        self._outdated = jobs.busy(self) and not at_once
        if not self._outdated:
            jobs.stream(self, self._read, self._update, self._failed)

    def glance(self) -> None:
        """Begin to read the bare list, for the first frame."""
        self._session.app.jobs.run(self, self._bare_list, self._update, self._failed)

    def drop(self, items: "list[Item]") -> None:
        """Take decided items off the list now; the next reading confirms it."""
        if self.current:
            gone, inbox = set(map(key_of, items)), self.current.inbox
            left = (
                tuple(item for item in group if key_of(item) not in gone) for group in (inbox.items, inbox.declined)
            )
            self.current = self.current._replace(inbox=inbox._replace(items=next(left), declined=next(left)))
            self._session.announce(self)
        self.refresh(at_once=True)

    def _opened(self) -> "OpenMemory":
        from memtui.changes.open_memory import OpenMemory

        return OpenMemory(self._session.memory, self._session.config, self._session.scale)

    def _bare_list(self) -> Reviews:
        from memtui.review.inbox import read_inbox

        return Reviews(read_inbox(self._opened(), thorough=False, remember=False), None, {})

    def _read(self) -> Iterator[Reviews]:
        from memtui.git.refs import pack_names
        from memtui.review.gate.status import gate_status
        from memtui.review.inbox import read_inbox

        opened = self._opened()
        inbox = read_inbox(opened, thorough=False)
        reviews = yield from self._assess(opened, inbox)
        if inbox.head and inbox.record.packs != pack_names(opened.repo):
            reviews = yield from self._assess(opened, read_inbox(opened))
        if reviews.assessor and reviews.assessor.gate.mode != "off" and not self._has_rehearsed:
            reviews.assessor.gate = gate_status(opened.memory, rehearse=True)
            self._has_rehearsed = True
        yield reviews._replace(is_final=True)

    def _assess(self, opened: "OpenMemory", inbox: "Inbox") -> Generator[Reviews, None, Reviews]:
        from memtui.review.assessor import Assessor

        earlier = self.current
        # An item that is the same keeps its object, and with it the comparison that was worked out.
        same = {key_of(item): item for item in earlier.inbox.items if item.state != "running"} if earlier else {}
        inbox = inbox._replace(items=tuple(_reused(item, same.get(key_of(item))) for item in inbox.items))
        assessor = Assessor(opened, inbox, lambda: self._session.health.checker)
        assessments = dict(earlier.assessments) if earlier else {}
        pause = monotonic() + 0.08
        if not (earlier and earlier.assessor):
            yield Reviews(inbox, assessor, {})
        for item in (*inbox.items, *inbox.declined):
            cancel.check()
            assessments[key_of(item)] = assessor.assess(item)
            if monotonic() > pause:
                yield Reviews(inbox, assessor, dict(assessments))
                pause = monotonic() + 0.4
        assessor.rest()
        yield (reviews := Reviews(inbox, assessor, assessments))
        return reviews

    def _update(self, reviews: Reviews) -> None:
        self.current, self.error = reviews, None
        if reviews.gate and reviews.gate.trouble != self._session.health.gate_trouble:
            self._session.health.gate_trouble = reviews.gate.trouble
            self._session.health.refresh()
        if reviews.is_final:
            self._mention_new(reviews)
        self._session.announce(self)
        if reviews.is_final and self._outdated:
            self.refresh(at_once=True)

    def _failed(self, error: MemtuiError) -> None:
        self.error = wording.sentence(str(error))
        self._session.announce(self)

    def _mention_new(self, reviews: Reviews) -> None:
        items = [item for item in reviews.inbox.items if item.state != "running"]
        new = [item for item in items if self._known is not None and key_of(item) not in self._known]
        self._known = {*(self._known or ()), *map(key_of, items)}
        if new:
            app = self._session.app
            what = wording.clipped(new[0].reason, 100) if len(new) == 1 else wording.count(len(new), "change")
            app.tell(f"New to review: {what}. {display(app.key_of('show_review'))} opens it.")


def _reused(item: "Item", earlier: "Item | None") -> "Item":
    if earlier is None:
        return item
    is_same = all(
        getattr(item, name) == getattr(earlier, name) for name in ("commits", "problem", "has_uncommitted_work", "lost")
    )
    return earlier if is_same and item.before.commit == earlier.before.commit else item
