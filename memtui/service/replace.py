"""Replaces text across the whole memory."""

import posixpath
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

import regex

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.git.checkout import read_checkout
from memtui.git.objects import SYMLINK
from memtui.masking import masked
from memtui.memory.document import Document
from memtui.memory.edits import splice, starts_of
from memtui.memory.facts import Kind
from memtui.memory.links import Resolver
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, Undecodable
from memtui.patterns import lazy_pattern
from memtui.service.action import Action, action_for
from memtui.service.pins import heeding_pins
from memtui.text import line_end, with_accents_of, with_line_ends

if TYPE_CHECKING:
    from memtui.history.index import Hit

MAX_MATCHES = 50_000
_SECONDS_PER_FILE = 2
_SHOWN_AROUND = 60
_LONGEST_AFFIX = 12
_WRAP = r"[ \t]?\r?\n[ \t>]*+"
_WRAPS, _INNER_SPACE = lazy_pattern(_WRAP), lazy_pattern(r"(?<=\S) (?=\S)")

MatchKey = tuple[object, ...]


@dataclass(frozen=True)
class Search:
    old: str
    new: str
    is_pattern: bool = False
    ignore_case: bool = False
    whole_words: bool = False
    within: tuple[str, ...] = ("",)
    spares_links: bool = False
    """Whether a link stays as it is if the text is in its file's name, since the file keeps that name."""


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    start: int
    lead: str
    old: str
    new: str
    trail: str
    twin: int
    """How many earlier matches in the file look the same."""
    shown: tuple[str, str, str]
    """Lead, old and trail, masked before they were cut apart."""

    @property
    def key(self) -> MatchKey:
        """The same after an edit elsewhere in the file."""
        return self.path, self.lead, self.old, self.trail, self.twin


class Occurrences(NamedTuple):
    matches: list[Match]
    left_out: Mapping[str, str]
    """Each file that holds the text, or may, and that memtui cannot change, with the reason."""


def find_matches(memory: Memory, snapshot: Snapshot, search: Search) -> Occurrences:
    pattern, matches, left_out = _compile(search), list[Match](), dict[str, str]()
    resolve = memory.layout(snapshot).resolver(snapshot) if search.spares_links and not search.is_pattern else None
    for path in _within(search, snapshot.files):
        cancel.check()
        try:
            document = snapshot.document(path)
        except MemtuiError as error:
            if _may_hold(snapshot, path, pattern):
                left_out[path] = str(error)
            continue
        found = list(islice(_in_file(document, path, pattern, search), MAX_MATCHES + 1))
        spared = set(_breaking_links(document, found, search, resolve)) if resolve and found else ()
        matches += (match for match in found if match not in spared)
        if len(matches) > MAX_MATCHES:
            raise MemtuiError(f"more than {MAX_MATCHES:,} matches; narrow the search")
    # A file that has both matches and uncommitted work is not left out: the change is refused.
    unsaved = memory.unsaved(read_checkout(memory.repo).uncommitted) - {match.path for match in matches}
    on_disk = snapshot.only({}).with_disk(_within(search, sorted(unsaved)))
    for path in on_disk.files:
        if _may_hold(on_disk, path, pattern):
            left_out.setdefault(path, "not committed")
    outside = {str(each.path): each.file for each in memory.layout(snapshot).outside().values()}
    beside = snapshot.only({}).with_files(outside if "" in search.within else {})
    for path in beside.files:
        if _may_hold(beside, path, pattern):
            left_out[path] = "loads with this memory but is no part of it"
    return Occurrences(matches, left_out)


def _breaking_links(document: Document, found: Sequence[Match], search: Search, resolve: Resolver) -> Iterator[Match]:
    starts, named = [match.start for match in found], _compile(Search(search.old, "", ignore_case=True))
    for link in document.links:
        inside = found[bisect_right(starts, link.start - 1) : bisect_right(starts, link.start + len(link.target) - 1)]
        if inside and named.search(resolve(link, found[0].path) or ""):
            target = link.target
            for match in reversed(inside):
                at = match.start - link.start
                target = target[:at] + match.new + target[at + len(match.old) :]
            if not resolve(link._replace(target=target), found[0].path):
                yield from inside


def correction_of(query: str, hits: "Iterable[Hit]") -> Search:
    """The replacement that a search suggests: its words, whole, and spelled as the facts that it found spell them."""
    from memtui.history.index.query import UNSPACED, folded

    typed = " ".join(query.split()).strip('"“”„')
    found = (hit.text[start : start + len(typed)] for hit in hits if hit.is_present_fact for start, _ in hit.spans)
    spellings = Counter(each for each in found if folded(each) == folded(typed))
    is_meant = not spellings or (typed in spellings and typed != folded(typed))
    old = typed if is_meant else spellings.most_common(1)[0][0]
    # A script without spaces has no word boundaries to match.
    return Search(old, "", whole_words=not UNSPACED.search(typed), spares_links=True)


class NearMisses(NamedTuple):
    """What resembles the text to replace, and stays as it is."""

    other_case: Counter[str]
    longer_words: Counter[str]
    file_names: list[str]
    other_words: list[str]
    """What a search matched in each fact that does not hold the text at all."""


def near_misses(snapshot: Snapshot, search: Search, hits: "Iterable[Hit]" = ()) -> NearMisses:
    misses = NearMisses(Counter(), Counter(), [], [])
    if search.is_pattern:
        return misses
    exact, loose = _compile(search), _compile(Search(search.old, "", ignore_case=True))
    for path in _within(search, snapshot.files):
        cancel.check()
        if loose.search(path):
            misses.file_names.append(path)
        if (document := snapshot.find_document(path)) is None or not loose.search(text := document.text):
            continue
        shown = masked(text)
        for found in islice(loose.finditer(text), MAX_MATCHES):
            if not exact.match(text, start := found.start()):
                before = "".join(takewhile(_is_in_word, reversed(shown[max(start - _LONGEST_AFFIX, 0) : start])))[::-1]
                after = "".join(takewhile(_is_in_word, shown[found.end() : found.end() + _LONGEST_AFFIX]))
                word = _WRAPS.sub(" ", shown[start : found.end()])
                if search.whole_words and (before or after):
                    misses.longer_words[before + word + after] += 1
                else:
                    misses.other_case[word] += 1
    for hit in hits:
        if hit.is_present_fact and not loose.search(hit.text):
            words = [masked(hit.text)[start:end] for start, end in hit.spans[:3]]
            misses.other_words.append(" ".join(words) or wording.clipped(hit.text, _SHOWN_AROUND // 2))
    return misses


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _left_out_notes(left_out: Mapping[str, str]) -> list[str]:
    return [f"{path} is left out ({why})." for path, why in left_out.items()]


def _within(search: Search, paths: Iterable[str]) -> list[str]:
    prefixes = tuple(f"{each.rstrip('/')}/".lstrip("/") for each in search.within)
    return [path for path in paths if path in search.within or path.startswith(prefixes)]


def _may_hold(snapshot: Snapshot, path: str, pattern: "regex.Pattern[str]") -> bool:
    if snapshot.files[path].mode == SYMLINK:
        # One that stays inside the memory leads to files that are searched under their own names.
        target = posixpath.join(posixpath.dirname(path), snapshot.read(path).decode(errors="replace"))
        return posixpath.normpath(target).partition("/")[0] in ("", "..")
    try:
        snapshot.document(path)
    except MemtuiError as error:
        if isinstance(error, Undecodable):
            return True  # its words are unknown
    text = snapshot.raw_text(path)
    try:
        return text is None or bool(pattern.search(with_line_ends(text), timeout=_SECONDS_PER_FILE, concurrent=True))
    except TimeoutError:
        return True


def replace_matches(
    opened: OpenMemory, search: Search, skipped: Collection[MatchKey] = (), only: Collection[MatchKey] | None = None
) -> Action:
    return action_for(opened, "Replace", heeding_pins(partial(replace_text, search=search, skipped=skipped, only=only)))


def replace_text(
    stage: Staging, search: Search, skipped: Collection[MatchKey] = (), only: Collection[MatchKey] | None = None
) -> Intent:
    """A match that appears after the preview is replaced too, unless `only` names the ones that are meant."""
    stage.select(filter(None, search.within))
    if search.old == search.new and not (search.is_pattern or search.ignore_case):
        raise MemtuiError("the old and the new text are the same")
    matches, left_out = find_matches(stage.memory, stage.before, search)
    if left_out and not matches:
        raise MemtuiError(
            f"nothing that memtui can change matches '{search.old}'. {' '.join(_left_out_notes(left_out))}"
        )
    if not matches:
        raise MemtuiError(f"nothing in this memory matches '{search.old}'")
    replaced, locked = 0, []
    wanted = (match for match in matches if match.key not in skipped and (only is None or match.key in only))
    for path, group in groupby(wanted, lambda match: match.path):
        if stage.is_read_only(path):
            locked.append(path)
            continue
        replacements = [(match.start, match.start + len(match.old), match.new) for match in group]
        stage.edit(path, splice(stage.document(path), replacements))
        replaced += len(replacements)
    if locked and not replaced:
        refusal = f"the matches are in read-only files: {', '.join(locked)}"
        raise MemtuiError(". ".join([refusal, " ".join(_left_out_notes(left_out))]) if left_out else refusal)
    stage.warnings += _left_out_notes({**dict.fromkeys(locked, "read-only"), **left_out})
    return Intent("replace", f"Replace '{search.old}' with '{search.new}' in {wording.count(replaced, 'place')}")


def _compile(search: Search) -> "regex.Pattern[str]":
    if not search.old:
        raise UsageError("the text to replace is empty")
    if search.is_pattern:
        source = search.old
    else:
        forms = dict.fromkeys(unicodedata.normalize(form, search.old) for form in ("NFD", "NFC"))
        wrapped = (f"(?: |{_WRAP})".join(map(regex.escape, _INNER_SPACE.split(form))) for form in forms)
        # A letter followed by a combining accent is another letter.
        source = rf"(?:{'|'.join(wrapped)})(?![\u0300-\u036f])"
    flags = regex.MULTILINE | (regex.IGNORECASE if search.ignore_case else 0)
    try:
        regex.compile(source, flags)
        return regex.compile(rf"(?<!\w)(?:{source})(?!\w)" if search.whole_words else source, flags)
    except (regex.error, OverflowError, RecursionError) as error:
        raise MemtuiError(f"'{search.old}' is not a valid pattern: {error}") from error


def _is_in_one_fact(document: Document, starts: Sequence[int], start: int, end: int) -> bool:
    """Only there does a line's end stand for a space."""
    at = bisect_right(starts, start) - 1
    return document.is_prose and end <= starts[at + 1] and document.facts[at].kind not in (Kind.CODE, Kind.FIELD)


def _in_file(document: Document, path: str, pattern: "regex.Pattern[str]", search: Search) -> Iterator[Match]:
    # Match with LF ends, so that $ and . behave alike in every file; `shift` maps back to the real text.
    text, real = document.text.replace("\r\n", "\n"), document.text
    ends = [line.endswith("\r") for line in real.split("\n")]
    shown = masked(text)
    twins: Counter[tuple[str, ...]] = Counter()
    in_form = cache(partial(with_accents_of, real))
    starts = cache(partial(starts_of, document))
    line = shift = seen = 0
    try:
        for found in pattern.finditer(text, timeout=_SECONDS_PER_FILE, concurrent=True):
            start, end = found.span()
            passed = text.count("\n", seen, start)
            shift, line, seen = shift + sum(ends[line : line + passed]), line + passed, start
            inside = sum(ends[line : line + found[0].count("\n")])
            new = in_form(found.expand(search.new) if search.is_pattern else search.new)
            is_wrapped = not search.is_pattern and found[0].count("\n") > search.old.count("\n")
            if is_wrapped and not _is_in_one_fact(document, starts(), start + shift, end + shift + inside):
                continue
            unwrapped = partial(_WRAPS.sub, " ") if is_wrapped else str
            if new != unwrapped(found[0]):
                lead = text[max(start - _SHOWN_AROUND, 0) : start].rpartition("\n")[2]
                trail = text[end : end + _SHOWN_AROUND].partition("\n")[0]
                old = real[start + shift : end + shift + inside]
                yield Match(
                    path,
                    line + 1,
                    start + shift,
                    lead,
                    old,
                    with_line_ends(new, line_end(real)),
                    trail,
                    twins[lead, old, trail],
                    (shown[start - len(lead) : start], unwrapped(shown[start:end]), shown[end : end + len(trail)]),
                )
                twins[lead, old, trail] += 1
    except TimeoutError:
        raise MemtuiError(f"the pattern takes too long on {path}; make it simpler") from None
    except (regex.error, IndexError) as error:
        raise MemtuiError(f"'{search.new}' is not a valid replacement: {error}") from error
