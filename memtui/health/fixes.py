"""Fixes that several rules offer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from memtui import wording
from memtui.changes import indexes
from memtui.changes.forget import FactName, forget_facts
from memtui.changes.move import complete_frontmatter
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.health.findings import Citation, Fix
from memtui.memory.document import Document
from memtui.memory.edits import changed_lines
from memtui.memory.facts import Fact, Kind
from memtui.memory.outline import with_words
from memtui.text import UTF8, with_line_ends


def edit(place: Citation, label: str = "Edit it") -> Fix:
    return Fix(label, edits=place)


def forget(places: Sequence[Citation], label: str = "Forget it") -> Fix:
    return Fix(label, partial(forget_places, places=places), forgets=tuple(places))


def rewrite(label: str, paths: Sequence[str], change: Callable[[str], str], title: str) -> Fix:
    """`change` is given each file's text as it is when the fix is applied."""

    def recipe(stage: Staging) -> Intent:
        for path in paths:
            document = stage.document(path)
            if (changed := change(document.text)) == document.text:
                raise MemtuiError(f"that is no longer in {path}")
            stage.edit(path, changed_lines(document, changed))
        return Intent("edit", title)

    return Fix(label, recipe)


def list_in_index(label: str, paths: Sequence[str]) -> Fix:
    def recipe(stage: Staging) -> Intent:
        indexes.list_files(stage, stage.select(paths))
        return Intent("edit", f"List {wording.some(paths)} in the index")

    return Fix(label, recipe)


def complete_headers(stage: Staging, paths: Sequence[str]) -> Intent:
    """The first heading stands in for a description. A header is only found in plain UTF-8 with LF line ends."""
    for path in paths:
        document = stage.document(path)
        stage.put(path, UTF8.encode_for(path, with_line_ends(document.text).lstrip()))
        headings = (fact.text for fact in document.facts if fact.kind is Kind.HEADING and fact.text)
        complete_frontmatter(
            stage, path, stage.rules.required_fields(path), next(headings, indexes.title_of(path)), path
        )
    return Intent("edit", f"Complete the frontmatter of {wording.some(paths)}")


def forget_places(stage: Staging, places: Sequence[Citation]) -> Intent:
    documents = {path: stage.document(path) for path in dict.fromkeys(place.path for place in places)}
    facts = ((path, fact) for path, document in documents.items() for fact in _facts_at(path, document, places))
    return forget_facts(stage, [FactName.of(path, documents[path], fact) for path, fact in facts])


def _facts_at(path: str, document: Document, places: Sequence[Citation]) -> list[Fact]:
    """Of several facts with the same words in the same place, the one nearest to the line is meant."""
    free = defaultdict(list)
    for fact in reversed(document.facts):
        free[fact.name].append(fact)
    found = []
    for place in (each for each in places if each.path == path):
        if not (same := free[place.name]):
            raise MemtuiError(f"that fact is no longer in {path}")
        distances = [abs(fact.line - (place.line or 0)) for fact in same]
        found.append(same.pop(distances.index(min(distances))))
    return found


def drop_copies(stage: Staging, copies: Sequence[Citation], originals: Sequence[Citation]) -> Intent:
    """Forget the copies, unless that would now take other facts too, or leave no original."""
    for path in dict.fromkeys(place.path for place in copies):
        facts = _facts_at(path, document := stage.document(path), copies)
        if len(document.with_dependents(facts)) > len(facts):
            raise MemtuiError(f"{path} has changed, and other facts now stand under the copy")
    forget_places(stage, copies)
    for path in dict.fromkeys(place.path for place in originals):
        rest = stage.now.find_document(path)
        left = {fact.name for fact in rest.facts} if rest else set()
        if any(place.path == path and place.name not in left for place in originals):
            raise MemtuiError(f"{path} has changed, so this may be the only copy now")
    paths = wording.some(place.path for place in copies)
    return Intent("forget", f"Forget {wording.count(len(copies), 'repeated fact')} in {paths}", only_tidies=True)


def reword(stage: Staging, place: Citation, words: str) -> Intent:
    [fact] = _facts_at(place.path, document := stage.document(place.path), [place])
    stage.edit(place.path, with_words(document, fact, words))
    return Intent("edit", f"Reword a fact in {place.path}", is_typed=True)
