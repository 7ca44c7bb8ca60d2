"""Facts that time has probably overtaken."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from memtui import cancel, wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health import fixes
from memtui.health.dates import Mention
from memtui.health.findings import SEVERITIES, Citation, Finding, Fix, Severity, quoted
from memtui.health.origins import origin
from memtui.health.perishable import SETTLED, Page, Suspect
from memtui.health.rule import DAY, Past, Rule, Survey
from memtui.memory.document import Document

_CONFIRMED_DAYS, _STATUS_DAYS, _OUTLIVED_DAYS, _FEW = 90, 30, 14, 2
_ADVICE = "The agent takes this to be true today."


class _Verdict(NamedTuple):
    suspect: Suspect
    severity: Severity
    message: str
    is_old_status: bool = False


class Stale(Rule[Page]):
    id = "stale"

    def __init__(self) -> None:
        self._past: Past | None = None

    def note(self, document: Document) -> Page:
        return Page(document)

    def find(self, survey: Survey, notes: Mapping[str, Page]) -> Iterator[Finding]:
        tip = survey.opened.repo.head()
        if not (notes and tip):
            return
        if not (self._past and self._past.serves(tip)):
            self._past = Past(survey.opened.memory, tip)
        for path in filter(survey.is_belief, notes):
            cancel.check()
            if notes[path].is_dated and not (survey.in_context(path) or survey.is_tracker(path)):
                continue  # It is a record of that day.
            yield from self._by_cause(path, _verdicts(survey, self._past, path, notes[path]), survey.in_context(path))

    def _by_cause(self, path: str, verdicts: Iterator[_Verdict], is_near: bool) -> Iterator[Finding]:
        """In context each date is a cause of its own, whereas many old statuses mean that the page was left."""
        causes: dict[str, list[_Verdict]] = defaultdict(list)
        for verdict in verdicts:
            causes[verdict.message if is_near and not verdict.is_old_status else ""].append(verdict)
        for cause, alike in causes.items():
            if len(alike) > (_FEW if is_near and not cause else 1):
                severity = min((each.severity for each in alike), key=SEVERITIES.index)
                yield self._page(path, [each.suspect for each in alike], severity, cause)
            else:
                yield from (self._fact(path, each.suspect, each.severity, each.message) for each in alike)

    def _fact(self, path: str, suspect: Suspect, severity: Severity, message: str) -> Finding:
        place = Citation(path, suspect.line, suspect.text, suspect.under)
        options = [
            Fix("It is still true", confirms=place),
            *[Fix("Date it", partial(_date_it, place=place))] * suspect.can_be_dated,
            fixes.edit(place),
            *[fixes.forget([place])] * suspect.can_be_forgotten,
        ]
        finding = self.finding(severity, message, [place], options, _ADVICE)
        return _with_bodies(finding, [suspect])

    def _page(self, path: str, suspects: list[Suspect], severity: Severity, cause: str) -> Finding:
        cited = {Citation(path, each.line, each.text, each.under): each for each in suspects}
        places = sorted(cited, key=lambda place: place.line or 0)
        facts = [place for place in places if cited[place].can_be_forgotten]
        finding = self.finding(
            severity,
            f"{cause}, in {len(places):,} places"
            if cause
            else f"{len(places):,} places in one file speak of dates or states that are long past",
            places,
            [
                fixes.edit(places[0], "Edit the file"),
                *[fixes.forget(facts, f"Forget {wording.count(len(facts), 'fact')}")] * bool(facts),
                Fix("They are still true", dismisses=True),
            ],
            _ADVICE if cause else "The whole page may be out of date.",
        )
        return _with_bodies(finding, suspects)


def _with_bodies(finding: Finding, suspects: list[Suspect]) -> Finding:
    """It shows what is still open under each heading. Those facts are no part of its key."""
    under = (each for suspect in suspects for each in suspect.body if not each.text.startswith(SETTLED))
    places = dict.fromkeys((*finding.places, *(each.in_file(finding.places[0].path) for each in under)))
    return replace(finding, places=tuple(sorted(places, key=lambda place: place.line or 0)))


def _passed(survey: Survey, past: Past, path: str, suspect: Suspect, confirmed_days: float) -> Mention | None:
    today = date.fromtimestamp(wording.now())
    over = [(day, each) for each in suspect.dates if (day := each.last_day(today))]
    if not over or len(over) < len(suspect.dates):
        return None
    day, last = max(over, key=lambda each: (each[1] in suspect.awaited, bool(each[1].year), each[0]))
    if confirmed_days < (days := (today - day).days):
        return None
    if suspect.awaited:
        return last if last.year or past.held(path, suspect.text, days + 1) else None
    # In any language, a fact that was written before its date looked forward to it. A day more allows for time zones.
    if survey.in_context(path):
        return last if last.day and past.held(path, suspect.text, days + 2, False) else None
    return last if last.day and survey.is_tracker(path) and past.untouched(path, survey.files[path], days + 2) else None


def _verdicts(survey: Survey, past: Past, path: str, page: Page) -> Iterator[_Verdict]:
    told = set[Citation]()
    for suspect in page.suspects:
        # A status is not told again if its section is stale as a whole, or was confirmed as a whole.
        if suspect.dates or told.isdisjoint(suspect.body):
            confirmed_days = (wording.now() - survey.marks.confirmed_at(suspect.under, suspect.text)) / DAY
            if verdict := _judge(survey, past, path, page, suspect, confirmed_days):
                yield verdict
            if verdict or confirmed_days < _CONFIRMED_DAYS:
                told.update(suspect.body, [Citation("", suspect.line, suspect.text, suspect.under)])


def _judge(
    survey: Survey, past: Past, path: str, page: Page, suspect: Suspect, confirmed_days: float
) -> _Verdict | None:
    is_near = survey.in_context(path)
    is_kept_up = is_near or survey.is_tracker(path)
    if suspect.needs_context and not (is_near if suspect.days else is_kept_up):
        return None
    severity: Severity = "warning" if is_near else "info"
    if last := _passed(survey, past, path, suspect, confirmed_days):
        return _Verdict(suspect, severity, f"A date has passed: {last.words}")
    if confirmed_days < max(suspect.days, _CONFIRMED_DAYS):
        return None
    if suspect.body:
        age = (is_kept_up or suspect.is_status) and _age(survey, past, path, page, suspect)
        if age and is_near and (suspect.may_last or not _was_outlived(past, path, suspect)):
            severity = "info"
        return _Verdict(suspect, severity, f"A status {age}: {quoted(suspect.words, 50)}", True) if age else None
    if not (suspect.days and past.held(path, suspect.text, suspect.days)):
        return None
    if suspect.days > _CONFIRMED_DAYS:
        version = suspect.words.partition(" ")[2]
        return _Verdict(suspect, "info", f"A version has gone unconfirmed for over {suspect.span}: {version}")
    return _Verdict(suspect, severity, f"“{suspect.words}” was written over {suspect.span} ago")


def _was_outlived(past: Past, path: str, status: Suspect) -> bool:
    """Whether the memory went on without it. If the agent has only been idle, its work may well be where it was."""
    days = past.idle_days + _OUTLIVED_DAYS
    return all(past.held(path, each.text, days) for each in status.body)


def _age(survey: Survey, past: Past, path: str, page: Page, status: Suspect) -> str | None:
    """In words, if it is old. Where the history is too short, its own dates stand in."""
    texts, today = [each.text for each in status.body], date.fromtimestamp(wording.now())
    if past.untouched(path, survey.files[path], _STATUS_DAYS) or all(
        past.held(path, text, _STATUS_DAYS) for text in texts
    ):
        return "has not changed for over a month"
    day = all(past.predates(path, text, _STATUS_DAYS) for text in texts) and page.day_of(status, today)
    return f"seems to date from {day}" if day and day < str(today - timedelta(_STATUS_DAYS)) else None


def _date_it(stage: Staging, place: Citation) -> Intent:
    written = origin(stage.memory, None, place)
    day = date.fromtimestamp(written.time if written else wording.now())
    box = box[0] if (box := re.match(r"\[.\] ", place.text)) else ""
    fixes.reword(stage, place, f"{box}As of {day}: {place.text[len(box) :]}")
    return Intent("edit", f"Date a fact in {place.path}")
