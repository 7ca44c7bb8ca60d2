"""How much a page holds. Past any of these, it says what it left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Text is counted in characters."""

    file_text: int = 250_000
    all_file_text: int = 4_000_000
    commits: int = 5_000
    change_text: int = 1_000_000
    """What is read to compare one commit or review item."""
    fact_text: int = 100_000
    """A file's diff is left out if it would show a longer fact."""
    all_diff_text: int = 10_000_000
    reviews: int = 200
    findings: int = 1_000


LIMITS = Limits()
