"""Facts that are stated more than once, grouped by the files that share them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from memtui import wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix, quoted
from memtui.health.prose import content_words
from memtui.health.repeats import (
    Copy,
    Signatures,
    by_folders,
    drop_mirrors,
    mirrors,
    repeats,
    share_a_place,
    signatures,
    stands_alone,
)
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document

_TEMPLATE_FILES, _LONG_WORDS, _MOST_UNPAID = 4, 5, 15
_WORTH_A_WARNING, _WORTH_A_WARNING_ALONE = 10, 25
"""The tokens that several facts must waste, and that a single one must."""
_ADVICE = "When one copy is corrected, the others will contradict it."
_Groups = list[list[Copy]]


class Duplicate(Rule[Signatures]):
    id = "duplicate"

    def note(self, document: Document) -> Signatures | None:
        return signatures(document)

    def find(self, survey: Survey, notes: Mapping[str, Signatures]) -> Iterator[Finding]:
        current = {path: note for path, note in notes.items() if survey.in_context(path) or not survey.is_record(path)}
        groups = repeats(current)
        copies = mirrors(current, [group for group in groups if share_a_place(group)], survey.in_context)
        found = [self._mirror(survey, folders, pairs) for folders, pairs in by_folders(copies).items()]
        by_files: dict[tuple[tuple[str, ...], bool], _Groups] = defaultdict(list)
        for group in groups:
            for same in _wasteful(survey, [copy for copy in group if copy.place.path not in copies]):
                same.sort(key=lambda copy: (not survey.in_context(copy.place.path), copy.place.path))
                by_files[tuple(dict.fromkeys(copy.place.path for copy in same)), share_a_place(same)].append(same)
        found += [self._repeat(survey, *key, groups) for key, groups in by_files.items()]
        far = sorted(
            (each for each in found if not any(survey.in_context(place.path) for place in each.places[:2])),
            key=lambda each: (-each.wasted, each.key),
        )
        rest = {each.key: each for each in far[_MOST_UNPAID:]} if len(far) > _MOST_UNPAID + 1 else {}
        yield from (each for each in found if each.key not in rest)
        if rest:
            wasted = sum(each.wasted for each in rest.values())
            yield self.finding(
                "info",
                f"{len(rest):,} smaller repeats outside context waste {_cost(survey, wasted)} in all",
                [each.places[0] for each in rest.values()],
                advice="They are listed one by one as the larger ones are fixed.",
                about=["the rest"],
            )

    def _mirror(self, survey: Survey, folders: tuple[str, str], pairs: dict[str, str]) -> Finding:
        wasted = sum(survey.opened.measurer.measure(survey.snapshot, copy).tokens for copy in pairs)
        what = "{} mostly repeats {}".format(*next(iter(pairs.items())))
        if len(pairs) > 1:
            what = f"{len(pairs):,} files in {folders[0]}/ mostly repeat those in {folders[1] or '.'}/"
        return self.finding(
            "info",
            f"{what}, wasting {_cost(survey, wasted)}",
            [Citation(path) for pair in pairs.items() for path in pair],
            [Fix(f"Forget the {'copies' if len(pairs) > 1 else 'copy'}", partial(drop_mirrors, copies=pairs))],
            _ADVICE,
            wasted=wasted,
        )

    def _repeat(self, survey: Survey, paths: tuple[str, ...], is_sure: bool, groups: _Groups) -> Finding:
        spare = [copy.place for group in groups for copy in group[1:]]
        paid = [place for place in spare if survey.in_context(place.path)]
        wasted = sum(survey.opened.measurer.tokenizer.count(place.text) for place in paid or spare)
        is_near = any(copy.signature != group[0].signature for group in groups for copy in group)
        what = quoted(groups[0][0].place.text, 60) if len(groups) == 1 else wording.count(len(groups), "fact")
        where = f"in {wording.count(len(paths), 'file')}" if len(paths) > 1 else "in one file"
        cost = _cost(survey, wasted) + " in context" * bool(paid)
        keeps = [_keep(path, groups, len(paths) == 1) for path in paths[:4]]
        least = _WORTH_A_WARNING if len(groups) > 1 else _WORTH_A_WARNING_ALONE
        return self.finding(
            "warning" if is_sure and paid and wasted >= least else "info",
            f"{'Nearly repeated' if is_near else 'Repeated'} {where}, wasting {cost}: {what}",
            [copy.place for group in groups for copy in group],
            [*(keeps if is_sure else [Fix("Both are needed", dismisses=True)]), fixes.edit(spare[0], "Edit a copy")],
            _ADVICE
            if is_sure
            else f"{_ADVICE} Their places differ, so memtui drops neither: they may mean two things.",
            wasted=wasted,
        )


def _cost(survey: Survey, tokens: int) -> str:
    return f"{wording.amount(tokens, survey.opened.measurer.tokenizer.exact)} tokens"


def _wasteful(survey: Survey, group: list[Copy]) -> Iterator[list[Copy]]:
    """The same words on two people's pages, or after two other sentences, may be about different things."""
    if len(group) < 2:
        return
    text = group[0].place.text
    apart = [copy for copy in group if not _must_stand_alone(survey, copy.place.path)]
    paths = {copy.place.path for copy in apart}
    is_near = any(map(survey.in_context, paths))
    is_template = len(paths) >= _TEMPLATE_FILES and not is_near
    is_form = ":" in text[:30] and len(set(map(posixpath.dirname, paths))) == 1
    if len(paths) > 1 and not is_template and (len(content_words(text)) >= _LONG_WORDS or (is_near and not is_form)):
        yield apart
        return
    sections, is_whole = defaultdict(list), stands_alone(text)
    for copy in group:
        anywhere = survey.in_context(copy.place.path) and is_whole
        sections[copy.place.path, 0 if anywhere else copy.opening].append(copy)
    yield from (copies for copies in sections.values() if len(copies) > 1)


def _must_stand_alone(survey: Survey, path: str) -> bool:
    """A skill is read by itself, and a README by people."""
    return survey.is_procedure(path) or (posixpath.basename(path) == "README.md" and not survey.in_context(path))


def _keep(path: str, groups: _Groups, is_alone: bool) -> Fix:
    """Within a file the fullest wording stays."""
    kept = [max((c for c in group if c.place.path == path), key=lambda c: len(c.place.text)) for group in groups]
    copies = [copy.place for group, keep in zip(groups, kept, strict=True) for copy in group if copy is not keep]
    label = "Keep one copy" if is_alone else f"Keep {'it' if len(groups) == 1 else 'them'} only in {path}"
    return Fix(label, partial(fixes.drop_copies, copies=copies, originals=[copy.place for copy in kept]))
