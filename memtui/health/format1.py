"""Upgrades the confirmations and dismissals of format 1, which named facts by their text alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import islice, product

from memtui.changes.open_memory import OpenMemory
from memtui.git.checkout import Checkout, read_checkout
from memtui.health.findings import Finding, key_of
from memtui.memory.format1 import names_today, old_texts
from memtui.memory.snapshot import Snapshot
from memtui.state.marks import Dismissal, Marks

_MOST_TRIED = 256
_Spellings = Mapping[str, list[str]]


def upgraded_marks(
    opened: OpenMemory, old: Marks, findings: Callable[[Snapshot, Marks, Checkout], list[Finding]]
) -> Marks:
    """A dismissal that fits no finding today is kept as it is, for when its finding returns."""
    head, new = opened.memory.head(), Marks({}, dict(old.dismissed))
    names = names_today(head, (text for _, text in old.confirmed))
    for (_, text), time in sorted(old.confirmed.items(), key=lambda mark: mark[1]):
        new.confirmed |= dict.fromkeys(names[text], time)
    spellings = cache(partial(_spellings, head))
    for finding in findings(head, Marks(), read_checkout(opened.repo)) if old.dismissed else ():
        if key := next((key for key in _old_keys(finding, spellings) if key in old.dismissed), None):
            new.dismissed[finding.key] = Dismissal(old.dismissed[key].time, finding.where)
    return new


def _spellings(snapshot: Snapshot, path: str) -> _Spellings:
    """The texts under which each fact of a file may have been stored."""
    found = defaultdict(list)
    document = snapshot.find_document(path)
    for text, fact in old_texts(document) if document else ():
        found[fact.text].append(text)
    return found


def _old_keys(finding: Finding, spellings: Callable[[str], _Spellings]) -> Iterator[str]:
    """A key is a digest, so the only way to recognise one is to make it again."""
    yield finding.key
    known = {place.text: spellings(place.path).get(place.text, []) for place in finding.places if place.text}
    options = [known.get(part) or [part] for part in finding.about]
    # A finding may have too many facts to try every mixture, so those that were all cut alike come first.
    alike = ([each[min(n, len(each) - 1)] for each in options] for n in range(4))
    mixed = islice(product(*map(dict.fromkeys, options)), _MOST_TRIED)
    for parts in (*alike, *mixed):
        for each in (parts, dict.fromkeys(parts)):
            old, new = key_of(finding.rule, each), key_of(finding.rule, finding.about)
            for _ in range(_MOST_TRIED):  # the keys of findings with the same words form a chain
                if new == finding.key:
                    yield old
                    break
                old, new = (key_of(key, [finding.places[0].path]) for key in (old, new))
