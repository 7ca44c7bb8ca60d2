"""The part of a file that a limit keeps from the model."""

from typing import NamedTuple

from memtui.memory.document import Document
from memtui.memory.facts import Fact


class Cut(NamedTuple):
    hidden: tuple[tuple[int, int], ...]
    """Spans of the file's text, in order."""
    loaded: str
    """What the model gets instead of the file."""
    rule: str
    """The agent's limit, as a sentence."""

    def facts(self, document: Document) -> list[Fact]:
        """The facts that do not reach the model whole, headings and markup among them."""
        found, start, spans = [], 0, list(reversed(self.hidden))
        for fact in document.facts:
            while spans and spans[-1][1] <= start:
                spans.pop()
            if spans and spans[-1][0] < start + len(fact.source.rstrip()):
                found.append(fact)
            start += len(fact.source)
        return found

    def claims(self, document: Document) -> list[Fact]:
        return [fact for fact in self.facts(document) if fact.is_claim]
