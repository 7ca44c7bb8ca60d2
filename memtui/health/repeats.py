"""Finds facts that say the same and files that are copies, in time that grows with their number and not its square.

A fact's signature is the sum of the hashes of its neighbouring content words, taken in a ring. That ignores filler and
a clause moved to the front, but not who does what to whom; and the signature without any one word costs two steps.
"""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, repeat

from memtui import wording
from memtui.changes.forget import forget_files
from memtui.changes.links import rewrite_links, rewrite_quoted_paths
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.health.findings import Citation
from memtui.health.prose import DATE, content_words, statements
from memtui.memory.document import Document
from memtui.memory.facts import Kind, Name
from memtui.memory.instructions import is_rule_in
from memtui.memory.places import Section, title_of
from memtui.patterns import lazy_pattern

_FEWEST_WORDS, _FEWEST_TO_DIFFER, _MOST_TO_DIFFER = 3, 5, 60
_STAMP_LENGTH = 32
_MASK = (1 << 60) - 1
_CHANGES_MEANING = lazy_pattern(
    r"\d|n['’]t$|^(?:no|not|never|non|cannot|without|avoid|stop|stopped|only|except|unles|if|wa|were|used|old|new"
    r"|former|formerly|previously|before|after|rarely|may|might|[<>=≤≥不没无别非未])$"
)


@dataclass(frozen=True, slots=True)
class Signatures:
    """One file's facts, packed: a large memory has hundreds of thousands."""

    packed_texts: bytes
    """A line for each fact, compressed. Only a file with a repeat needs them again."""
    lines: "array[int]"
    places: tuple[tuple[str, ...], ...]
    title: str | None
    openings: "array[int]"
    whole: "array[int]"
    shorter: "array[int]"
    """The signatures of the facts with one word left out."""
    shorter_counts: bytes
    """How many of those each fact has."""

    @property
    def texts(self) -> list[str]:
        return zlib.decompress(self.packed_texts).decode(errors="surrogatepass").split("\n")


@dataclass(frozen=True, slots=True)
class Copy:
    place: Citation
    section: Section
    opening: int
    """For a list item's later sentence, this stands for its first."""
    signature: int


def signatures(document: Document) -> Signatures | None:
    texts: list[str] = []
    places, first = [], ""
    parents = {fact.parent.start for fact in document.facts if fact.parent} if document.is_prose else set()
    lines, openings, whole, shorter, counts = array("I"), array("q"), array("q"), array("q"), bytearray()
    for fact in statements(document):
        first = first if fact.kind is Kind.SEQUEL else fact.text
        if fact.start in parents:
            continue  # it is the place of other facts, which need it
        words = content_words(fact.text)
        if len(words) < _FEWEST_WORDS or fact.kind is Kind.ROW or fact.text.rstrip("*_").endswith(":"):
            continue
        if len(fact.text) < _STAMP_LENGTH and fact.text[-1].isdigit() and DATE.search(fact.text):
            continue  # such as "Last updated: 2026-03-18"
        after = [*words[1:], words[0]]
        # Hashes of strings: those of tuples are so near to additive that sums collide when words are reordered.
        pairs = list(map(hash, map(" ".join, zip(words, after, strict=True))))
        total = sum(pairs) + (hash(words[0]) if len(words) == _FEWEST_WORDS else 0)
        less = []
        if _FEWEST_TO_DIFFER < len(words) <= _MOST_TO_DIFFER:
            less = [
                (total - pairs[n - 1] - pairs[n] + hash(f"{words[n - 1]} {after[n]}")) & _MASK
                for n, word in enumerate(words)
                if not _CHANGES_MEANING.search(word)
            ]
        shorter.extend(less)
        counts.append(len(less))
        texts.append(fact.text)
        lines.append(fact.line)
        places.append(fact.place)
        openings.append(hash(first) if fact.kind is Kind.SEQUEL else 0)
        whole.append(total & _MASK)
    if not texts:
        return None
    packed = zlib.compress("\n".join(texts).encode(errors="surrogatepass"), 1)
    title = title_of(document.facts)
    # The copies of the arrays have no spare room.
    return Signatures(packed, lines[:], tuple(places), title, openings[:], whole[:], shorter[:], bytes(counts))


def stands_alone(text: str) -> bool:
    """Whether a fact says enough to mean the same after any other sentence, or on another page."""
    return len(content_words(text)) >= _FEWEST_TO_DIFFER and ":" not in text[:30]


def repeats(files: Mapping[str, Signatures]) -> list[list[Copy]]:
    """Groups of facts in like places that are the same but for filler or one more word. A fact is in one at most."""
    known: set[int] = set()
    shared: set[int] = set()
    for signature in chain.from_iterable(each.whole for each in files.values()):
        (shared if signature in known else known).add(signature)
    plainer: dict[int, int] = {}
    for each in files.values():
        if not known.isdisjoint(each.shorter):
            owners = chain.from_iterable(map(repeat, each.whole, each.shorter_counts))
            plainer |= {own: less for own, less in zip(owners, each.shorter, strict=True) if less in known}
    shared |= {*plainer, *plainer.values()}
    groups = defaultdict(list)
    for path, each in files.items():
        if not shared.isdisjoint(each.whole):
            facts = zip(each.texts, each.lines, each.places, each.openings, each.whole, strict=True)
            for text, line, under, opening, own in facts:
                if own in shared:
                    copy = Copy(Citation(path, line, text, under), Section.of(under, each.title), opening, own)
                    groups[plainer.get(own, own)].append(copy)
    return [same for group in groups.values() for same in _by_place(group) if len(same) > 1]


def _by_place(group: list[Copy]) -> Iterable[list[Copy]]:
    """A file's title is left out, unless another file has a section of that name."""
    sections, found = {copy.section.untitled for copy in group}, defaultdict(list)
    for copy in group:
        whole, untitled = copy.section
        found[whole if whole in sections else untitled].append(copy)
    if len(found) == 2 and () in found:
        # A page with no sections may well repeat a section of another.
        loose, (place, placed) = found[()], next(each for each in found.items() if each[0])
        is_apart = {copy.place.path for copy in loose}.isdisjoint(copy.place.path for copy in placed)
        if is_apart and len(loose) == len(placed) == 1 and not is_rule_in(place, ""):
            return [group]
    return found.values()


def share_a_place(group: list[Copy]) -> bool:
    """Whether nothing but their files' titles tells the copies' places apart."""
    return any(all(place in copy.section for copy in group) for place in group[0].section)


_SHARE, _FEWEST_FACTS, _MOST_FILES = 0.8, 4, 12


def mirrors(
    files: Mapping[str, Signatures], groups: Sequence[Sequence[Copy]], in_context: Callable[[str], bool]
) -> dict[str, str]:
    """The original of each file that mostly repeats one. No original is itself a copy, and no copy is in context."""

    def precedence(path: str) -> tuple[bool, bool, int, str]:
        return not in_context(path), "/." in f"/{path}", path.count("/"), path

    shared: Counter[tuple[str, str]] = Counter()
    for group in groups:
        if len(paths := {copy.place.path for copy in group}) <= _MOST_FILES:
            shared.update(combinations(sorted(paths, key=precedence), 2))
    found: dict[str, str] = {}
    for original, copy in sorted(shared, key=lambda pair: (precedence(pair[1]), -shared[pair], precedence(pair[0]))):
        count, size = shared[original, copy], len(set(files[copy].whole))
        is_namesake = original.rpartition("/")[2] == copy.rpartition("/")[2]
        is_copy = count >= _SHARE * size and count >= (2 if is_namesake else _FEWEST_FACTS)
        if is_copy and not (in_context(copy) or copy in found or original in found):
            found[copy] = original
    return found


def by_folders(copies: Mapping[str, str]) -> dict[tuple[str, str], dict[str, str]]:
    """Grouped by what is left of the two paths without the end that they share."""
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for copy, original in copies.items():
        first, second = copy.split("/"), original.split("/")
        while first and second and first[-1] == second[-1]:
            del first[-1], second[-1]
        found["/".join(first), "/".join(second)][copy] = original
    return found


def _claims(document: Document) -> set[Name]:
    title = title_of(document.facts)
    return {(Section.of(fact.place, title).untitled, fact.text) for fact in document.facts if fact.is_claim}


def drop_mirrors(stage: Staging, copies: Mapping[str, str]) -> Intent:
    """Links to a copy go to its original."""
    for copy, original in copies.items():
        if lost := len(_claims(stage.document(copy)) - _claims(stage.document(original))):
            stage.warnings.append(
                f"{copy} has {wording.count(lost, 'fact')} that {original} has not in those words and places."
            )
    intent = forget_files(stage, list(copies))
    rewrite_links(stage, copies)
    rewrite_quoted_paths(stage, copies)
    return intent
