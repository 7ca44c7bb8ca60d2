"""The timeline's graph, and the filters that people type."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from memtui import wording
from memtui.errors import UsageError
from memtui.git.objects import Commit
from memtui.memory.layout import Layout, Tag
from memtui.patterns import lazy_pattern
from memtui.text import fold

NODE, MERGE_NODE = "●", "◉"


class Graph:
    def __init__(self) -> None:
        self._lanes: list[str | None] = []
        """The commit that each lane is waiting for."""

    def row(self, commit: Commit) -> str:
        lanes = self._lanes
        arriving = [index for index, waiting in enumerate(lanes) if waiting == commit.id]
        own = arriving[0] if arriving else self._free_lane()
        lanes[own] = commit.id
        cells = ["│" if waiting else " " for waiting in lanes]
        joined = dict.fromkeys(arriving[1:], "╯")
        for parent in commit.parents[1:]:
            if parent in lanes:
                index = lanes.index(parent)
                joined[index] = "┤" if index > own else "├"
            else:
                index = self._free_lane()
                lanes[index] = parent
                joined[index] = "╮" if index > own else "╭"
        for index in arriving[1:]:
            lanes[index] = None
        lanes[own] = commit.parent
        cells += " " * (len(lanes) - len(cells))
        while lanes and lanes[-1] is None:
            lanes.pop()

        first, last = min([own, *joined]), max([own, *joined])
        joined[own] = MERGE_NODE if len(commit.parents) > 1 else NODE
        row = ""
        for index, cell in enumerate(cells):
            crossed = ("┼" if cell == "│" else "─") if first < index < last else cell
            row += joined.get(index, crossed) + ("─" if first <= index < last else " ")
        return sys.intern(row.rstrip())

    def _free_lane(self) -> int:
        if None not in self._lanes:
            self._lanes.append(None)
        return self._lanes.index(None)


_TERM = lazy_pattern(r'(?:(tag|author|path|since|until):)?(?:"([^"]*)"?|(\S*))', re.IGNORECASE)
_SPAN = lazy_pattern(r"(\d{1,4})(h|d|w|mo|y)")
_HOURS = {"h": 1, "d": 24, "w": 168, "mo": 720, "y": 8760}


@dataclass(frozen=True)
class Filter:
    tags: frozenset[Tag] = frozenset()
    author: str = ""
    path: str = ""
    """Any part of a changed file's path."""
    since: float | None = None
    until: float | None = None
    words: tuple[str, ...] = ()

    @classmethod
    def parse(cls, query: str) -> "Filter":
        """Read `tag:reflection author:ana path:rules since:2w until:2026-03-01 some words`."""
        return cls.of((key.lower(), quoted or plain) for key, quoted, plain in _TERM.findall(query))

    @classmethod
    def of(cls, terms: Iterable[tuple[str, str | None]]) -> "Filter":
        built = cls()
        for key, value in terms:
            if not value:
                continue
            if key == "tag":
                built = replace(built, tags=built.tags.union(*map(_tags, filter(None, value.split(",")))))
            elif key == "author":
                built = replace(built, author=fold(value))
            elif key == "path":
                built = replace(built, path=value.replace("\0", ""))
            elif key == "since":
                built = replace(built, since=parse_period(value)[0])
            elif key == "until":
                built = replace(built, until=parse_period(value)[1])
            else:
                built = replace(built, words=(*built.words, fold(value)))
        return built

    def accepts(self, commit: Commit, layout: Layout) -> bool:
        """Whether the commit passes all but the path, which git applies."""
        if (self.since and commit.time < self.since) or (self.until and commit.time >= self.until):
            return False
        if self.author and self.author not in fold(" ".join(commit.author)):
            return False
        if self.words:
            text = fold(f"{commit.message} {commit.author.name}")
            if not all(word in text or (len(word) > 5 and commit.id.startswith(word)) for word in self.words):
                return False
        return not self.tags or layout.attribute(commit).tag in self.tags


def parse_period(text: str) -> tuple[float, float]:
    """The start and end of a day, month or moment, in local time."""
    now = wording.now()
    if span := _SPAN.fullmatch(text):
        moment = now - int(span[1]) * _HOURS[span[2]] * 3600
        return moment, moment
    try:
        if text in ("today", "yesterday"):
            text = str(datetime.fromtimestamp(now).date() - timedelta(days=text == "yesterday"))
        if re.fullmatch(r"\d{4}-\d\d", text):
            start = datetime.fromisoformat(f"{text}-01")
            return start.timestamp(), (start + timedelta(days=32)).replace(day=1).timestamp()
        start = datetime.fromisoformat(text)
        return start.timestamp(), (start + timedelta(days=len(text) <= 10)).timestamp()
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"'{text}' is not a date; write 2026-03-01, 2026-03, today, 12h, 7d, 2w or 3mo") from None


def _tags(start: str) -> list[Tag]:
    if tags := [tag for tag in Tag if tag.startswith(start.lower())]:
        return tags
    raise UsageError(f"'{start}' is not a tag; the tags are {', '.join(Tag)}")


EVERYTHING = Filter()
