"""A text file, read as memory."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from memtui.memory.facts import MARKDOWN, Fact, FactRules, entry_facts, line_facts, markdown_facts, normalise
from memtui.memory.frontmatter import Frontmatter, read_frontmatter
from memtui.memory.links import Link, find_links
from memtui.text import UTF8, Encoding, split_lines


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".txt"))


@dataclass(frozen=True)
class Document:
    text: str
    encoding: Encoding = UTF8
    is_prose: bool = True
    rules: FactRules = MARKDOWN

    @property
    def has_entries(self) -> bool:
        return self.is_prose and bool(self.rules.separator)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return read_frontmatter(self.lines) if self.is_prose and not self.has_entries else Frontmatter()

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        if not self.is_prose:
            return line_facts(self.lines, self.encoding)
        if self.has_entries:
            return entry_facts(self.text, self.encoding, self.rules.separator)
        return markdown_facts(self.lines, self.frontmatter, self.encoding, self.rules.splits_items)

    def with_text(self, text: str) -> "Document":
        return self if text == self.text else replace(self, text=text)

    def with_dependents(self, facts: Collection[Fact]) -> set[Fact]:
        """These facts, and all that stands under them."""
        found, starts = set(facts), {fact.start for fact in facts}
        for fact in self.facts:
            if fact.parent and fact.parent.start in starts:
                found.add(fact)
                starts.add(fact.start)
        return found

    @cached_property
    def links(self) -> tuple[Link, ...]:
        might_link = self.is_prose and any(mark in self.text for mark in ("]]", "](", "]:"))
        return tuple(find_links(self.facts)) if might_link else ()

    @property
    def description(self) -> str:
        return normalise(self.frontmatter.get("description"))

    @property
    def declares_read_only(self) -> bool:
        return self.frontmatter.get("read_only") == "true"
