"""What this machine remembers of the exchange, apart from the teammates' operations, which join its log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memtui import wording
from memtui.memory.memory import Memory
from memtui.review.assessment import Risk
from memtui.review.items import Item
from memtui.state.storage import damaged, read_record, write_record

_VERBS = {"approve": "approved", "reject": "rejected"}


class Claim(NamedTuple):
    """A record that no trusted key signed."""

    author: str
    action: str
    time: float
    commits: list[str]


@dataclass
class Shared:
    sent: dict[str, list[str]] = field(default_factory=dict)
    """The ids of this person's records, by the commit that carried them. If that vanishes, they go again."""
    unsigned: list[str] = field(default_factory=list)
    """Those of the commits that were made without a key."""
    pin_records: list[dict[str, Any]] = field(default_factory=list)
    """This person's own."""
    pins_taken: list[str] = field(default_factory=list)
    """The ids of the teammates' records of pins."""
    pins: list[list[Any]] = field(default_factory=list)
    """The pins as of the last sync: the path, place and text, and the teammate whose it is."""
    claims: list[Claim] = field(default_factory=list)


class TeamStore:
    def __init__(self, memory: Memory) -> None:
        self.folder = memory.state_folder / "team"
        self._file = self.folder / "team.json"

    def read(self) -> Shared:
        stored, blank = read_record(self._file), vars(Shared())
        try:
            shared = Shared(**{key: type(blank[key])(stored[key]) for key in blank if key in stored})
            shared.claims = [Claim(*each) for each in shared.claims]
        except (TypeError, ValueError) as error:
            raise damaged(self._file) from error
        return shared

    def write(self, shared: Shared) -> None:
        write_record(self._file, vars(shared))


def claims_on(item: Item, claims: Sequence[Claim]) -> Iterator[Risk]:
    """Only the latest is shown."""
    ids = {item.id, *(commit.id for commit in item.commits)}
    if claim := next((each for each in reversed(claims) if ids.intersection(each.commits)), None):
        who, verb = wording.clipped(claim.author, 40), _VERBS.get(claim.action, "made")
        text = (
            f"Only a claim: “{who}” {verb} this on {wording.moment(claim.time)}, but no key that you trust signed that"
        )
        yield Risk("claim", 10, text)
