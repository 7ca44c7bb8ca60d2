"""One row of the table: how often something happened, in each half of a set."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple


class Outcome(NamedTuple):
    name: str
    """The example's name, which decides its half."""
    happened: bool
    detail: str = ""

    @property
    def is_held_out(self) -> bool:
        return sha256(self.name.encode()).digest()[0] % 2 == 1


class Measure(NamedTuple):
    name: str
    target: str
    outcomes: Sequence[Outcome]
    is_wanted: bool = True
    """Whether it is good when it happens."""

    def figure(self, held_out: bool) -> str:
        half = [each.happened for each in self.outcomes if each.is_held_out == held_out]
        return f"{sum(half)} of {len(half)} ({sum(half) / len(half):.0%})" if half else "none"

    def misses(self) -> list[Outcome]:
        return [each for each in self.outcomes if not each.is_held_out and each.happened != self.is_wanted]
