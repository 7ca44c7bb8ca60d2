"""A figure that changed with no reason given."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from memtui.credentials import secret_spans
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.prose import DATE, content_words, statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import is_prose
from memtui.memory.layout import Tag
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern

_RECENT_COMMITS, _MOST_FILES, _MOST_IN_A_COMMIT = 200, 50, 5
_FIGURE = lazy_pattern(r"\d+(?:[.,:]\d+)*")
_AMOUNT = lazy_pattern(rf"[$£€]?{_FIGURE.pattern}(?:%| ?(?:(?:second|minute|hour|day|week|month|year)s?|[KMGT]B)\b)?")
_MEANT_TO_MOVE = lazy_pattern(r"(?i)\b(?:last|updated|as of|count|total|so far|streak|progress)\b")
_BOOKKEEPING = lazy_pattern(r"(?m)^(?:[\w-]+-(?:ID|By)|Reviewed transcript):.*$")
_VAGUE = frozenset(content_words("update updated memory note notes user project file fix chore feat reflection"))


@dataclass(frozen=True)
class _Change:
    path: str
    under: tuple[str, ...]
    old: str
    new: str
    figures: tuple[str, str]


class ChangedFigure(Rule[None]):
    id = "changed-figure"
    about_content = False

    def __init__(self) -> None:
        self._read: dict[str, list[_Change]] = {}

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        if (tip := survey.snapshot.commit) is None:
            return
        with closing(log.since(survey.opened.repo, tip, 0, _RECENT_COMMITS)) as recent:
            commits = list(recent)
        self._read = {
            commit.id: self._read[commit.id] if commit.id in self._read else _unexplained(survey, commit)
            for commit in commits
        }
        seen = set()
        for commit in commits:
            for change in self._read[commit.id]:
                name = change.under, change.new
                is_open = name not in seen and survey.marks.confirmed_at(*name) < commit.time
                seen.add(name)
                document = survey.snapshot.find_document(change.path) if is_open else None
                if document and (fact := next((each for each in document.facts if each.name == name), None)):
                    yield self._question(commit, change, Citation.of(change.path, fact))

    def _question(self, commit: Commit, change: _Change, place: Citation) -> Finding:
        old, new = change.figures
        return self.finding(
            "info",  # Agents seldom explain themselves, and in real memories such a change was meant.
            f"A figure changed from {old} to {new} with no explanation",
            [place],
            [
                Fix(f"{new} is right", confirms=place),
                Fix(f"Put {old} back", partial(fixes.reword, place=place, words=change.old)),
                fixes.edit(place),
            ],
            f"Neither the fact nor the message of commit {commit.short_id} says why.",
        )


def _unexplained(survey: Survey, commit: Commit) -> list[_Change]:
    if len(commit.parents) != 1 or "reviewed-by" in commit.trailers or survey.layout.attribute(commit).tag is Tag.HUMAN:
        return []
    repo = survey.opened.repo
    found: list[_Change] = []
    with suppress(MemtuiError):  # damaged history is no reason to doubt a fact
        differences = repo.differences(commit.parent, commit.id)
        for path, (old, new) in differences.items() if len(differences) <= _MOST_FILES else ():
            if old and new and is_prose(path) and not survey.is_record(path):
                found += _changes(path, *(survey.opened.memory.snapshot(None, {path: entry}) for entry in (old, new)))
    message = _BOOKKEEPING.sub("", commit.message)
    figures, words = set(_FIGURE.findall(message)), {word[:6] for word in set(content_words(message)) - _VAGUE}
    times = Counter(change.figures for change in found)  # A slip is not made the same way in several facts.
    return [
        change
        for change in (found if len(found) <= _MOST_IN_A_COMMIT else ())
        if times[change.figures] == 1
        and figures.isdisjoint(_FIGURE.findall(" ".join(change.figures)))
        and words.isdisjoint(word[:6] for word in content_words(change.new) if len(word) > 2)
    ]


def _changes(path: str, before: Snapshot, after: Snapshot) -> Iterator[_Change]:
    old, new = before.find_document(path), after.find_document(path)
    if not (old and new and any(map(_FIGURE.search, set(old.lines) - set(new.lines)))):
        return
    was, now = ({fact.name for fact in statements(document)} for document in (old, new))
    gone = {(under, _FIGURE.sub("#", text)): text for under, text in sorted(was - now)}
    for under, text in sorted(now - was):
        earlier = gone.get((under, _FIGURE.sub("#", text)))
        is_plain = earlier and not _MEANT_TO_MOVE.search(text) and not any(secret_spans(f"{earlier}\n{text}"))
        if earlier and is_plain and (figures := _only_change(earlier, text)):
            yield _Change(path, under, earlier, text, figures)


def _only_change(old: str, new: str) -> tuple[str, str] | None:
    """The one figure that differs, with its unit. A date moves as a matter of course."""
    changed = [pair for pair in zip(_AMOUNT.findall(old), _AMOUNT.findall(new), strict=False) if pair[0] != pair[1]]
    return changed[0] if len(changed) == 1 and DATE.findall(old) == DATE.findall(new) else None
