"""The life of a fact, how far to trust it, and bringing it or an earlier wording back."""

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from memtui.changes import indexes
from memtui.changes.forget import FactName, forget_facts
from memtui.changes.merge.conflicts import Conflict, Resolution
from memtui.changes.merge.facts import FactMerge
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.revert import restore
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.health.findings import Report
from memtui.history.comparison import FactChange, Step
from memtui.history.index import Address, Event, Index, Life
from memtui.history.renames import renamed_since
from memtui.memory.document import Document
from memtui.memory.facts import ITEM, Change, Fact, Kind, Place
from memtui.memory.layout import Attribution
from memtui.memory.memory import Memory
from memtui.memory.outline import with_words, without_facts
from memtui.memory.snapshot import Snapshot
from memtui.review.confidence import Confidence, Trust
from memtui.review.runs import account
from memtui.service.action import Action, action_for
from memtui.service.search import ask
from memtui.text import fold
from memtui.wording import place_label

_MOST_FILES_CHECKED = 200


class Testimony(NamedTuple):
    """What the commit of one step in a fact's life says about itself."""

    account: list[tuple[str, str]]
    """The agent's own account, as labels and texts."""
    by: Attribution


def life_of(
    memory: Memory, fact: Address, at: str | None = None, was: tuple[str, Place, str] | None = None
) -> Life | None:
    """The life of a fact on any branch, now or at the commit `at`. `was` is the fact that it reworded."""
    index, own = Index(memory.agents_own), memory.repo.head()
    life_at = partial(index.life_of, fact.path, fact.text, place=fact.place)
    if memory.branch and own and (seen_at := at or memory.head().commit):
        # The index knows only the agent's own branch, where the fact may have changed since the two parted.
        return life_at(memory.repo.merge_base(own, seen_at)) or life_at(None)
    # A wording that is only proposed has no life yet, so it leads to the fact that it would replace.
    return life_at(at) or (index.life_of(was[0], was[2], place=was[1]) if was else None)


def confidences(opened: OpenMemory, lives: Iterable[Life], report: Report | None) -> dict[Life, Confidence]:
    """Of the facts that are present. Without a `report`, contradictions are unknown."""
    trust = Trust(opened.agents_own, report.findings if report else None)
    return {life: trust.of(life) for life in lives if life.present}


def check_if_small(opened: OpenMemory) -> Report | None:
    """A report for `confidences`, unless that would take long."""
    from memtui.health.checker import Checker  # The rules are slow to import, and the app has its own report.

    head = opened.memory.head()
    return Checker(opened).check(head) if len(head.files) <= _MOST_FILES_CHECKED else None


def testimonies(memory: Memory, lives: Iterable[Life]) -> dict[Event, Testimony]:
    layout, commit = memory.layout(), cache(partial(log.commit, memory.repo))
    return {
        event: Testimony(account.about(commit(event.commit), event.text), layout.attribute(commit(event.commit)))
        for life in lives
        for event in life.events
    }


def earlier_wordings(memory: Memory, text: str, under: str = "") -> list[tuple[Life, Event]]:
    """The forgotten facts and past wordings that hold `text`, in a place that holds `under`."""
    lives, _ = ask(memory, lambda index: index.lives_matching(text))
    return [
        (life, event)
        for life in lives
        for event in life.events
        if fold(text) in fold(event.text) and not (life.present and event.text == life.text)
        if fold(under) in fold(place_label(life.place))
    ]


def recall_action(opened: OpenMemory, life: Life | None, event: Event) -> Action:
    """Without a life, `event` is the removal of a whole file."""
    if life is None:
        return action_for(opened, "Bring back", partial(_bring_back_file, removal=event))
    title = "Restore" if life.present else "Bring back"
    return action_for(opened, title, partial(_restore_wording, life=life, event=event))


def forget_action(opened: OpenMemory, life: Life) -> Action:
    return action_for(opened, "Forget", partial(forget_facts, names=[FactName(life.path, life.text, place=life.place)]))


def _restore_wording(stage: Staging, life: Life, event: Event) -> Intent:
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


def _bring_back_file(stage: Staging, removal: Event) -> Intent:
    repo, path = stage.memory.repo, removal.path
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
    if any(each.text in fact.place for each in come):
        stage.warnings.append("What it stood under comes back with it.")
    if not (back := next((each for each in come if each.text == fact.text), None)):
        raise MemtuiError(f"that fact is already back in {path}")
    return path, back


def _steps_to(document: Document, fact: Fact) -> list[Step]:
    """The change that adds this fact, and leaves all else as it is."""
    added = Step(None, fact, FactChange(Change.ADDED, "", None, None, fact))
    return [added if each == fact else Step(each, each) for each in document.facts]


def _where(conflict: Conflict) -> Resolution:
    """A reworded heading or item is still its place. A lead-in in other words may say the opposite."""
    above = conflict.earlier or ""
    return Resolution.BOTH if conflict.about_place and (above.startswith("#") or ITEM.match(above)) else Resolution.TAKE


def _words_for(stage: Staging, fact: Fact, event: Event) -> str:
    """Code, a row or a description needs the form that it was written in. Prose takes the form of its place."""
    old = _find(stage.memory.at(event.commit), event.path, event.text, event.place)
    if old and (
        old.kind in (Kind.CODE, Kind.ENTRY) or old.kind is fact.kind in (Kind.ROW, Kind.DESCRIPTION, Kind.COMMENT)
    ):
        return old.body
    return event.text
