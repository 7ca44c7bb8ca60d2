"""Acts on one fact's life: an earlier wording, or bringing it back."""

from memtui.changes import indexes
from memtui.changes.merge.conflicts import Choice, Conflict
from memtui.changes.merge.facts import FactMerge
from memtui.changes.plan import Intent
from memtui.changes.revert import restore
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.history.comparison import Change, FactChange, Step
from memtui.history.index import Event, Life
from memtui.history.renames import renamed_since
from memtui.memory.document import Document
from memtui.memory.facts import ITEM, Fact, Kind, Place
from memtui.memory.outline import with_words, without_facts
from memtui.memory.snapshot import Snapshot


def reword_fact(stage: Staging, path: str, text: str, words: str, place: Place | None = None) -> Intent:
    stage.edit(path, with_words(stage.document(path), _present(stage, path, text, place), words))
    return Intent("edit", f"Reword a fact in {path}")


def restore_wording(stage: Staging, life: Life, event: Event) -> Intent:
    """Give the fact the wording that it had at `event`, bringing it back first if it is gone."""
    if life.present:
        path, fact = life.path, _present(stage, life.path, life.text, life.place)
    else:
        path, fact = _bring_back(stage, life.events[-1])
    if event.text != life.text:
        stage.edit(path, with_words(stage.document(path), fact, _words_for(stage, fact, event)))
    elif life.present:
        raise MemtuiError("that is the wording it has now; move to an earlier one")
    return Intent("restore", f"{'Restore an earlier wording' if life.present else 'Bring back a fact'} in {path}")


def bring_back_file(stage: Staging, path: str, removal: Event) -> Intent:
    repo = stage.memory.repo
    parents = log.commit(repo, removal.commit).parents
    holder = next((each for each in parents if path in stage.memory.at(each).files), removal.commit)
    return restore(stage, log.commit(repo, holder), path)


def _find(snapshot: Snapshot, path: str, text: str, place: Place | None) -> Fact | None:
    """The fact in that place; or, if a heading was reworded since, the only one with these words."""
    document = snapshot.find_document(path)
    same = [fact for fact in document.facts if fact.is_claim and fact.text == text] if document else []
    return next((fact for fact in same if place in (None, fact.place)), same[0] if len(same) == 1 else None)


def _present(stage: Staging, path: str, text: str, place: Place | None) -> Fact:
    if (fact := _find(stage.now, path, text, place)) is None:
        raise MemtuiError(f"that fact is no longer in {path}")
    return fact


def _bring_back(stage: Staging, removal: Event) -> tuple[str, Fact]:
    """Put the fact back in its own place, with whatever it stood under. Returns its file's path now, and the fact."""
    memory = stage.memory
    for parent in log.commit(memory.repo, removal.commit).parents:
        if fact := _find(then := memory.at(parent), removal.path, removal.text, removal.place):
            break
    else:
        raise MemtuiError(f"the commit before {removal.commit[:7]} does not have this fact")
    document, mode = then.document(removal.path), then.files[removal.path].mode
    renamed = renamed_since(memory.repo, parent, stage.before.commit or parent).get(removal.path)
    path = renamed if renamed and renamed in stage.files else removal.path
    if path not in stage.files:
        others = {each for each in document.facts if each.line > document.frontmatter.end} - {fact, *fact.ancestors}
        stage.put(path, then.read(removal.path), mode)
        stage.edit(path, without_facts(document, others))
        indexes.list_files(stage, [path])
        stage.warnings.append(f"{path} was deleted, so it is made again for this fact.")
        return path, _present(stage, path, fact.text, fact.place)
    current = stage.document(path)
    if any(each.name == fact.name for each in current.facts):
        raise MemtuiError(f"that fact is already back in {path}")
    come = stage.edit(path, FactMerge(path, document, current, document, _where).run(_steps_to(document, fact))).come
    if len(come) > 1:
        stage.warnings.append("What it stood under comes back with it.")
    if not (back := next((each for each in come if each.text == fact.text), None)):
        raise MemtuiError(f"that fact is already back in {path}")
    return path, back


def _steps_to(document: Document, fact: Fact) -> list[Step]:
    """The change that adds this fact, and leaves all else as it is."""
    added = Step(None, fact, FactChange(Change.ADDED, "", None, None, fact))
    return [*(Step(each, each) for each in document.facts if each.start < fact.start), added]


def _where(conflict: Conflict) -> Choice:
    """A reworded heading or item is still its place. A lead-in in other words may say the opposite."""
    above = conflict.earlier or ""
    return Choice.BOTH if conflict.about_place and (above.startswith("#") or ITEM.match(above)) else Choice.TAKE


def _words_for(stage: Staging, fact: Fact, event: Event) -> str:
    """Code, a row or a description needs the form that it was written in. Prose takes the form of its place."""
    old = _find(stage.memory.at(event.commit), event.path, event.text, event.place)
    if old and (old.kind is Kind.CODE or old.kind is fact.kind in (Kind.ROW, Kind.DESCRIPTION, Kind.COMMENT)):
        return old.source
    return event.text
