"""Reads frontmatter line by line. Real headers are often not valid YAML, so nothing here parses or writes YAML."""

from collections.abc import Sequence
from typing import NamedTuple

from memtui.patterns import lazy_pattern

_KEY = lazy_pattern(r"([^\s:#-][^:]{0,80}):")
_BLOCK_MARK = lazy_pattern(r"[|>][+-]?")


class FrontmatterField(NamedTuple):
    key: str
    value: str
    lines: range


class Frontmatter(NamedTuple):
    fields: tuple[FrontmatterField, ...] = ()
    end: int = 0
    """The index of the body's first line; 0 if there is no frontmatter."""
    unclosed: bool = False

    def get(self, key: str) -> str:
        return next((field.value for field in reversed(self.fields) if field.key == key), "")


def read_frontmatter(lines: Sequence[str]) -> Frontmatter:
    opening = next((index for index, line in enumerate(lines) if line.strip()), None)
    if opening is None or lines[opening].strip() != "---":
        return Frontmatter()
    first = opening + 1
    closing = next((index for index in range(first, len(lines)) if lines[index].rstrip() == "---"), None)
    if closing is None:
        return Frontmatter(unclosed=first < len(lines) and bool(_KEY.match(lines[first])))
    starts = [index for index in range(first, closing) if _KEY.match(lines[index])]
    # Text between two horizontal rules is not a header.
    if any(line.strip() and not line.startswith("#") for line in lines[first : starts[0] if starts else closing]):
        return Frontmatter()
    spans = map(range, starts, [*starts[1:], closing])
    return Frontmatter(tuple(_field(lines, span) for span in spans), closing + 1)


def _field(lines: Sequence[str], span: range) -> FrontmatterField:
    key, _, first = lines[span.start].partition(":")
    parts = [part.strip() for part in (first, *lines[span.start + 1 : span.stop])]
    value = " ".join(filter(None, parts[1:] if _BLOCK_MARK.fullmatch(parts[0]) else parts))
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1].replace('\\"', '"') if value[0] == '"' else value[1:-1].replace("''", "'")
    return FrontmatterField(key.strip().lower(), value, span)
