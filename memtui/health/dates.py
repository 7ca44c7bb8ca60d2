"""Reads the dates in a text, in figures or with a month's name in one of several languages."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memtui.patterns import lazy_pattern

_NAMES = (
    "January Jan Januar janvier enero janeiro gennaio januari января",
    "February Feb Februar février febrero fevereiro febbraio februari февраля",
    "March Mar März mars marzo março maart марта",
    "April Apr avril abril aprile april апреля",
    "May Mai mai mayo maio maggio mei мая",
    "June Jun Juni juin junio junho giugno juni июня",
    "July Jul Juli juillet julio julho luglio juli июля",
    "August Aug août agosto augustus августа",
    "September Sep Sept septembre septiembre setembro settembre september сентября",
    "October Oct Oktober octobre octubre outubro ottobre oktober октября",
    "November Nov novembre noviembre novembro november ноября",
    "December Dec Dezember décembre diciembre dezembro dicembre december декабря",
)
_MONTHS = {name: number for number, names in enumerate(_NAMES, 1) for name in names.split()}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_SEASONS = {"spring": 6, "summer": 9, "fall": 12, "autumn": 12}
"""Their last months in the north."""
_DAY, _YEAR = r"(?P<day>\d{1,2})(?![\d:])(?:st|nd|rd|th|er)?", r"(?P<year>(?:19|20)\d\d)(?!\d)"
_ALONE, _ENDS = r"(?<![A-Za-z\d_/.-])", r"(?![\d/_-]|\.\w)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_ALONE}{_YEAR}(?P<dash>[-/])(?P<month>\d\d?)(?P=dash)(?P<day>\d\d?){_ENDS}",
        rf"{_ALONE}(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?<![\w/.])(?P<day>\d\d?)/(?P<month>\d\d?)/{_YEAR}",
        rf"(?<!\d)(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号號일]",
        rf"\b{_DAY}\.? (?:of |de )?{_MONTH}(?:,? (?:de )?{_YEAR})?",
        rf"\b{_MONTH}\.? (?:\d\d?[-–])?{_DAY}\b(?:,? {_YEAR})?",
        rf"\b{_MONTH}\.?,? (?:de )?{_YEAR}",
        rf"\bQ(?P<quarter>[1-4]) {_YEAR}",
        rf"\b(?P<month>(?i:spring|summer|fall|autumn)) (?:of )?{_YEAR}",
    )
]
_DIGIT = lazy_pattern(r"\d")
_HINT = lazy_pattern(rf"20\d\d|\d ?[月월]|{_MONTH}")


class Mention(NamedTuple):
    words: str
    start: int
    year: int | None
    month: int
    day: int
    """0 for the whole month."""

    def last_day(self, today: date) -> date | None:
        """None unless it is over. Without a year, the latest such day that is."""
        for year in (self.year,) if self.year else (today.year, today.year - 1):
            with suppress(ValueError):
                if (day := date(year, self.month, self.day or calendar.monthrange(year, self.month)[1])) < today:
                    return day
        return None


def mentions(text: str) -> list[Mention]:
    """In the order of the text."""
    return sorted(_mentions(text), key=lambda each: each.start) if _DIGIT.search(text) and _HINT.search(text) else []


def _mentions(text: str) -> Iterator[Mention]:
    for form in _FORMS:
        for match in form.finditer(text):
            parts = match.groupdict()
            name, day = parts.get("month") or "", int(parts.get("day") or 0)
            month = _MONTHS.get(name) or _SEASONS.get(name.lower()) or int(name or int(parts["quarter"]) * 3)
            if match[0].count("/") == 2 and match.start("day") == match.start() and (month > 12 or month < day <= 12):
                month, day = day, month  # Either may come first, so take the later reading.
            if 1 <= month <= 12:
                yield Mention(match[0], match.start(), int(parts["year"] or 0) or None, month, day)
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
