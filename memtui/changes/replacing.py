"""Replaces text across the whole memory."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice

import regex

from memtui import cancel, wording
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.memory.edits import splice
from memtui.memory.encoding import line_end, with_accents_of, with_line_ends
from memtui.memory.snapshot import Snapshot

MAX_MATCHES = 50_000
_SECONDS_PER_FILE = 2
_SHOWN_AROUND = 60

MatchKey = tuple[object, ...]


@dataclass(frozen=True)
class Search:
    old: str
    new: str
    is_pattern: bool = False
    ignore_case: bool = False
    whole_words: bool = False
    within: tuple[str, ...] = ("",)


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

    @property
    def key(self) -> MatchKey:
        """The same after an edit elsewhere in the file."""
        return self.path, self.lead, self.old, self.trail, self.twin


def find_matches(snapshot: Snapshot, search: Search) -> list[Match]:
    pattern = _compile(search)
    prefixes = tuple(f"{each.rstrip('/')}/".lstrip("/") for each in search.within)
    paths = (path for path in snapshot.files if path in search.within or path.startswith(prefixes))
    matches = list(
        islice((match for path in paths for match in _in_file(snapshot, path, pattern, search)), MAX_MATCHES + 1)
    )
    if len(matches) > MAX_MATCHES:
        raise MemtuiError(f"more than {MAX_MATCHES:,} matches; narrow the search")
    return matches


def replace_text(
    stage: Staging, search: Search, skipped: Collection[MatchKey] = (), only: Collection[MatchKey] | None = None
) -> Intent:
    """A match that appears after the preview is replaced too, unless `only` names the ones that are meant."""
    stage.select(filter(None, search.within))
    if search.old == search.new and not (search.is_pattern or search.ignore_case):
        raise MemtuiError("the old and the new text are the same")
    matches = find_matches(stage.before, search)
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
        raise MemtuiError(f"the only matches are in read-only files: {wording.some(locked)}")
    if locked:
        stage.warnings.append(f"Matches in {wording.some(locked)} stay as they are: read-only.")
    return Intent("replace", f"Replace '{search.old}' with '{search.new}' in {wording.count(replaced, 'place')}")


def _compile(search: Search) -> "regex.Pattern[str]":
    if not search.old:
        raise UsageError("the text to replace is empty")
    if search.is_pattern:
        source = search.old
    else:
        forms = dict.fromkeys(unicodedata.normalize(form, search.old) for form in ("NFD", "NFC"))
        # A letter followed by a combining accent is another letter.
        source = rf"(?:{'|'.join(map(regex.escape, forms))})(?![\u0300-\u036f])"
    flags = regex.MULTILINE | (regex.IGNORECASE if search.ignore_case else 0)
    try:
        regex.compile(source, flags)
        return regex.compile(rf"(?<!\w)(?:{source})(?!\w)" if search.whole_words else source, flags)
    except (regex.error, OverflowError, RecursionError) as error:
        raise MemtuiError(f"'{search.old}' is not a valid pattern: {error}") from error


def _in_file(snapshot: Snapshot, path: str, pattern: "regex.Pattern[str]", search: Search) -> Iterator[Match]:
    cancel.check()
    if (document := snapshot.find_document(path)) is None:
        return
    # Match with LF ends, so that $ and . behave alike in every file; `shift` maps back to the real text.
    text, real = document.text.replace("\r\n", "\n"), document.text
    ends = [line.endswith("\r") for line in real.split("\n")]
    twins: Counter[tuple[str, ...]] = Counter()
    in_form = cache(partial(with_accents_of, real))
    line = shift = seen = 0
    try:
        for found in pattern.finditer(text, timeout=_SECONDS_PER_FILE, concurrent=True):
            start, end = found.span()
            passed = text.count("\n", seen, start)
            shift, line, seen = shift + sum(ends[line : line + passed]), line + passed, start
            inside = sum(ends[line : line + found[0].count("\n")])
            new = in_form(found.expand(search.new) if search.is_pattern else search.new)
            if new != found[0]:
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
                )
                twins[lead, old, trail] += 1
    except TimeoutError:
        raise MemtuiError(f"the pattern takes too long on {path}; make it simpler") from None
    except (regex.error, IndexError) as error:
        raise MemtuiError(f"'{search.new}' is not a valid replacement: {error}") from error
