"""The Health screen: the findings, worst first, and the evidence for one."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from memtui import wording
from memtui.errors import MemtuiError
from memtui.health.findings import Citation, Finding
from memtui.memory.inventory import Inventory
from memtui.ui import selections
from memtui.ui.draw.line import Line, marked, paragraph, rule, short_path
from memtui.ui.keys import bindings, change_bindings, press, trace_bindings
from memtui.ui.session import Session
from memtui.ui.view import ShowFact, Spot, View
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.page import Page
from memtui.ui.widgets.rows import Rows
from memtui.wording import short_place
from memtui.words import changed_spans

if TYPE_CHECKING:
    from memtui.service.growth import Growth

_SEVERITIES = {"error": ("✗", "bold bad"), "warning": ("!", "warning"), "info": ("·", "muted")}
_MOST_PLACES = 12


def _finding_row(finding: Finding, width: int) -> Line:
    sign, ink = _SEVERITIES[finding.severity]
    line = Line(f"{sign} ", f"bold {ink}").add(f"{finding.rule:15} ", ink).add(finding.message[:400])
    path = finding.places[0].path if finding.places and width >= 100 else ""
    return line.against(Line(f"  {short_path(path, 32)} " if path else "", "muted"), width)


def evidence_lines(session: Session, finding: Finding, width: int) -> Iterator[Line]:
    yield from Line(finding.message, "bold").wrap(width)
    places = finding.places[:_MOST_PLACES]
    for place, lines in zip(places, _texts(finding, places), strict=True):
        if place.path or lines:
            yield from (Line(), *_place_line(session, place).wrap(width))
        if place.under:
            yield Line("under ", "faint").add(short_place(place.under), "muted").fit(width)
        for line in lines:
            yield from line.wrap(width, Line("▎ ", "faint"), Line("▎ ", "faint"))
    if len(finding.places) > len(places):
        yield Line(f"and {len(finding.places) - len(places):,} more", "muted")
    if finding.advice:
        yield from (Line(), *paragraph(finding.advice, width, "muted"))


def _texts(finding: Finding, places: Sequence[Citation]) -> list[list[Line]]:
    texts = [wording.clipped(place.text, 2000) for place in places]
    if finding.rule == "contradiction" and len(texts) == 2:
        return [marked(text, spans, "found") for text, spans in zip(texts, changed_spans(*texts), strict=True)]
    return [[Line(text)] if text else [] for text in texts]


def _place_line(session: Session, place: Citation) -> Line:
    from memtui.service.health import origin_of  # The first frame does not wait for the rules.

    line = Line().add(place.label if place.path else "", "accent", place, place)
    if place.path and (source := origin_of(session.memory, place)):
        line.add(f"  {wording.ago(source.time)} by {source.author} · {source.commit[:7]}", "muted")
    return line


_PROGRESS_SECONDS = 0.25


class HealthView(View):
    BINDINGS = [
        *bindings("filter", "dismissed"),
        *trace_bindings("lineage", "transcript"),
        *change_bindings("fix", "dismiss", "edit", "cost", "fit", "check_paths", "audit", "its_commit"),
    ]
    FILTER_HINT = "a rule, a path or words of a finding"

    def __init__(self, session: Session) -> None:
        self.findings: Rows[Finding] = Rows(_finding_row, lambda finding: finding.key, id="findings")
        super().__init__(session, self.findings)
        self.trend = Label(self._draw_trend, id="trend")
        self.evidence = Page(id="evidence")
        self.shows_dismissed = False
        self.growth: Growth | None = None
        self.growth_error: str | None = None
        self._measured_at: object = None

    def compose(self) -> ComposeResult:
        yield from (self.trend, self.findings, self.evidence)

    def on_mount(self) -> None:
        self.trend.label("Growth")
        self._ticker = self.set_interval(_PROGRESS_SECONDS, self._show_progress)
        self.filter_changed()

    def before_first_frame(self) -> None:
        self.session.glance()
        self.session.app.jobs.wait_briefly(self.session)

    def after_first_frame(self) -> None:
        self.session.health.is_wanted = True
        if self.session.health.report is None:
            self.session.health.refresh()

    def _show_progress(self) -> None:
        if not self.session.health.progress:
            self._ticker.stop()
        elif self.display:
            self._label()
            self.findings.refresh()

    @property
    def inventory(self) -> Inventory | None:
        """None until the present is read, after coming here from the past or a branch."""
        inventory = self.session.inventory
        return inventory if inventory and inventory.snapshot.commit == self.session.tip else None

    def session_changed(self) -> None:
        session, inventory = self.session, self.inventory
        if inventory and self._measured_at != (session.tip, inventory.tokenizer):
            self._measured_at = session.tip, inventory.tokenizer
            session.app.jobs.run(self, partial(_growth, session, inventory), self._show_growth, self._show_growth_error)
        self.trend.redraw()
        self.feed_changed(session.health)

    def _show_growth(self, found: "Growth") -> None:
        self.growth, self.growth_error = found, None
        self.trend.redraw()

    def _show_growth_error(self, error: MemtuiError) -> None:
        self.growth, self.growth_error = None, f"The context's growth cannot be measured: {error}"
        self.trend.redraw()

    def feed_changed(self, feed: object) -> None:
        if feed is self.session.health:
            self.filter_changed()
        elif feed is self.session.tracing and self.session.tracing.share is None:
            self._show_evidence()

    def filter_changed(self) -> None:
        feed, words = self.session.health, self.filter_text.casefold().split()
        every = () if feed.report is None else feed.report.dismissed if self.shows_dismissed else feed.report.findings
        shown = [each for each in every if all(word in _searchable(each) for word in words)] if words else every
        self.findings.show(shown)
        self._label()
        self._show_evidence()

    def _label(self) -> None:
        feed, shown = self.session.health, self.findings.items
        self.findings.empty_text = self._empty_text()
        counts = wording.severity_counts([each.severity for each in shown])
        hidden = len(feed.report.dismissed) if feed.report and not self.shows_dismissed else 0
        title = "Dismissed findings" if self.shows_dismissed else "Findings"
        title += f" · paths checked in {feed.checked_project.name or '/'}" if feed.checked_project else ""
        notes = (*counts, f"{hidden:,} dismissed" * bool(hidden), feed.progress and f"so far: {feed.progress}")
        self.findings.label(title, feed.error or " · ".join(filter(None, notes if shown or not feed.progress else ())))

    def _empty_text(self) -> str:
        feed = self.session.health
        if feed.report is None or feed.progress:
            return feed.error or f"Checking… {feed.progress}"
        if self.filter_text:
            return self.no_match("finding")
        if self.shows_dismissed:
            return f"You have dismissed nothing.\n{self.key_name('dismissed')}\tgo back to the findings"
        keys = f"{self.key_name('cost')}\tsee what the context costs\n{self.key_name('fit')}\tfit it to a budget"
        return f"No findings.\n{feed.report.scope}\n{keys}"

    def _draw_trend(self, width: int) -> list[Line]:
        if not (self.growth and self.growth.points and self.inventory):
            line, waiting = Line(" "), "Measuring the context's growth…" * bool(self.session.tip)
            if inventory := self.inventory:
                line.add(wording.amount(inventory.context_tokens, inventory.tokenizer.exact), "bold")
                line.add(" tokens in context  ")
            return [line.add(self.growth_error or waiting, "muted").fit(width)]
        from memtui.ui.health.cost import chart_lines, outlook, sparkline

        if (height := self.trend.size.height) > 1:
            chart = chart_lines(self.growth, self.inventory.tokenizer.exact, width, height - 1)
            return [Line(" ") + outlook(self.growth, self.inventory).fit(width - 1), *chart]
        spark = Line(" ").add(sparkline(self.growth.points, 24 if width >= 100 else 8), "accent", link="cost")
        return [(spark.add("  ") + outlook(self.growth, self.inventory)).fit(width)]

    def _show_evidence(self) -> None:
        finding = self.findings.current
        self.set_empty(self.evidence, finding is None)
        self.evidence.label("Evidence" if finding else "")
        self.evidence.show(finding and finding.key, partial(self._evidence, finding) if finding else lambda _: [])

    def _evidence(self, finding: Finding, width: int) -> Iterator[Line]:
        yield from evidence_lines(self.session, finding, width)
        if finding.fixes:
            yield from (
                Line(),
                rule(Line("Fixes  ", "heading").add(self.key_name("fix"), "key").add(" to choose", "muted"), width),
            )
            yield from (row for fix in finding.fixes for row in Line(fix.label).wrap(width, Line("• ", "accent")))

    @property
    def place(self) -> Citation | None:
        """The one under the evidence's cursor, or else the finding's first."""
        if isinstance(stop := self.evidence.current, Citation) and self.evidence.has_focus:
            return stop
        finding = self.findings.current
        return finding.places[0] if finding and finding.places and finding.places[0].path else None

    def selection(self) -> selections.Selection:
        if self.findings.current is None:
            return selections.NO_FINDING
        return selections.EVIDENCE if self.evidence.has_focus and self.place else selections.FINDING

    def why_not(self, key_id: str) -> str | None:
        if finding := self.findings.current:
            if key_id == "fix" and not finding.fixes:
                return f"memtui has no fix for this. {finding.advice}".strip()
            if key_id in ("edit", "its_commit", "lineage", "transcript") and not self.place:
                return "This finding is about no single file."
            if key_id in ("lineage", "transcript") and not self.spot().text:
                return "This finding is about no single fact."
        return super().why_not(key_id)

    def spot(self) -> Spot:
        return Spot(place.path, place.text, place=place.under) if (place := self.place) else Spot()

    def on_rows_moved(self) -> None:
        self._show_evidence()

    async def on_rows_opened(self) -> None:
        await press(self.screen, "fix")

    def on_page_opened(self) -> None:
        if place := self.place:
            self.post_message(ShowFact(place.path, place.text))

    def on_painter_clicked(self, event: Painter.Clicked) -> None:
        if isinstance(event.link, Citation):
            event.stop()
            self.post_message(ShowFact(event.link.path, event.link.text))

    def action_dismissed(self) -> None:
        self.shows_dismissed = not self.shows_dismissed
        self.filter_changed()


def _growth(session: Session, inventory: Inventory) -> "Growth":
    from memtui.service.growth import growth

    return growth(session.memory, inventory.tokenizer, inventory.budget)


def _searchable(finding: Finding) -> str:
    return " ".join(
        [finding.rule, finding.severity, finding.message, *(place.path for place in finding.places)]
    ).casefold()
