"""Acts on one fact's life: an earlier wording, bringing it back, or confirming it."""

from memtui.changes import indexes
from memtui.changes.desk import Desk
from memtui.changes.merging.merge import merge_into
from memtui.changes.plan import Intent
from memtui.changes.reverting import restore
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.checkout import DiskFile
from memtui.history.comparison import compare
from memtui.history.index import Event, Life
from memtui.history.renames import renamed_since
from memtui.memory.assembling import with_words, without_facts
from memtui.memory.document import Document
from memtui.memory.facts import QUOTE, Fact, Kind
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.state.marks import Marks, MarkStore


def reword_fact(stage: Staging, path: str, text: str, words: str) -> Intent:
    stage.put_text(path, with_words(stage.document(path), _present(stage, path, text), words))
    return Intent("edit", f"Reword a fact in {path}")


def restore_wording(stage: Staging, life: Life, event: Event) -> Intent:
    """Give the fact the wording that it had at `event`, bringing it back first if it is gone."""
    path = life.path if life.present else _bring_back(stage, life.events[-1])
    if event.text != life.text:
        reword_fact(stage, path, life.text, _words_for(stage, _present(stage, path, life.text), event))
    elif life.present:
        raise MemtuiError("that is the wording it has now; move to an earlier one")
    return Intent("restore", f"{'Restore an earlier wording' if life.present else 'Bring back a fact'} in {path}")


def bring_back_file(stage: Staging, path: str, removal: Event) -> Intent:
    repo = stage.memory.repo
    parents = log.commit(repo, removal.commit).parents
    holder = next((each for each in parents if path in stage.memory.at(each).files), removal.commit)
    return restore(stage, log.commit(repo, holder), path)


def confirm(desk: Desk, text: str) -> None:
    if desk.calling_agent():
        raise MemtuiError("only a person can confirm a fact, and this is the agent's own shell")
    MarkStore(desk.memory.state_folder).confirm(text)


def confirmations(memory: Memory, marks: Marks) -> dict[str, float]:
    """When each fact was last confirmed, alone or with the rest of its list item."""
    by_age = sorted(marks.confirmed.items(), key=lambda mark: mark[1])
    return {text: time for stored, time in by_age for text in memory.texts_within(stored)}


def _find(snapshot: Snapshot, path: str, text: str) -> Fact | None:
    document = snapshot.find_document(path)
    return next((fact for fact in document.facts if fact.is_claim and fact.text == text), None) if document else None


def _present(stage: Staging, path: str, text: str) -> Fact:
    if (fact := _find(stage.now, path, text)) is None:
        raise MemtuiError(f"that fact is no longer in {path}")
    return fact


def _bring_back(stage: Staging, removal: Event) -> str:
    """Put the fact, and no other, back among its neighbours. Returns the path that its file has now."""
    memory = stage.memory
    for parent in log.commit(memory.repo, removal.commit).parents:
        if fact := _find(then := memory.at(parent), removal.path, removal.text):
            break
    else:
        raise MemtuiError(f"the commit before {removal.commit[:7]} does not have this fact")
    document, mode = then.document(removal.path), then.files[removal.path].mode
    renamed = renamed_since(memory.repo, parent, stage.before.commit or parent).get(removal.path)
    path = renamed if renamed and renamed in stage.files else removal.path
    if path not in stage.files:
        stage.put(path, document.encoding.encode_for(path, _with_only(document, fact)), mode)
        indexes.list_files(stage, [path])
        stage.warnings.append(f"{path} was deleted, so it is made again for this fact.")
    elif any(each.text == fact.text for each in stage.document(path).facts):
        raise MemtuiError(f"that fact is already back in {path}")
    else:
        texts = without_facts(document, [fact]), document.text
        contents = (document.encoding.encode_for(path, text) for text in texts)
        before, after = (stage.before.with_files({path: DiskFile(mode, len(data), data)}) for data in contents)
        merge_into(stage, compare(memory, before, after, differences_between(before, after)))
    return path


def _with_only(document: Document, fact: Fact) -> str:
    """The frontmatter and one fact, under its heading and its table's head."""
    above = [each for each in document.facts if document.frontmatter.end < each.line and each.start < fact.start]
    heading = [each for each in above if each.kind is Kind.HEADING][-1:]
    table_head = [each for each in above if each.kind is Kind.MARKUP][-2:] if fact.kind is Kind.ROW else []
    kept = {fact, *heading, *table_head}
    return without_facts(document, {each for each in document.facts if each.line > document.frontmatter.end} - kept)


def _words_for(stage: Staging, fact: Fact, event: Event) -> str:
    """Code, a row or a description needs the form that it was written in. Prose takes the form of its place."""
    old = _find(stage.memory.at(event.commit), event.path, event.text)
    if old and (old.kind is Kind.CODE or old.kind is fact.kind in (Kind.ROW, Kind.DESCRIPTION, Kind.COMMENT)):
        return old.source
    return (quote[0] if (quote := QUOTE.match(fact.source)) else "") + event.text
