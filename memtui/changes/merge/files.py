"""Applies what one comparison changed to files that may have changed in other ways since.

git merges first. Facts settle only the lines on which it gives up, and only in prose. A list of entries is merged by
facts alone, since git takes a separator for a line like any other.
"""

from collections.abc import Collection, Sequence, Set
from functools import cached_property, partial

from memtui import wording
from memtui.changes.merge.conflicts import Answer, Conflict, Conflicts, Resolution
from memtui.changes.merge.facts import FactMerge
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.line_merge import Clash, merge_lines
from memtui.history.comparison import Comparison, FileChange, PickKey, Step, compare_documents
from memtui.history.follower import FactFollower
from memtui.history.picks import needed_changes, picks
from memtui.history.renames import find_renames, renamed_since
from memtui.memory.document import Document
from memtui.memory.edits import StrayChange, check
from memtui.memory.facts import Change, Fact, Kind
from memtui.memory.outline import with_words
from memtui.memory.snapshot import Snapshot, differences_between


def merge_into(
    stage: Staging, proposal: Comparison, picked: Collection[PickKey] | None = None, follows_moves: bool = True
) -> None:
    """Apply all of `proposal`, or the picked parts and what they need. Raises Conflicts with every open question.

    With `follows_moves`, a fact that the proposal removes is removed from the file to which it has moved since, too.
    """
    _Merge(stage, proposal, picked, follows_moves).run()


class _Merge:
    def __init__(
        self, stage: Staging, proposal: Comparison, picked: Collection[PickKey] | None, follows_moves: bool
    ) -> None:
        self._stage, self._proposal, self._follows_moves = stage, proposal, follows_moves
        self._current = stage.now.only(dict(stage.files))
        self._picked = None if picked is None else needed_changes(proposal, picked)
        self._open: list[Conflict] = []
        self._moves: dict[str, str] = {}
        self._strays: list[tuple[str, Fact, Fact, Fact | None]] = []
        """Facts to change in another place than the proposal's: a path, and the fact as it is, was and should be."""
        if picked is not None and self._picked:
            along = [pick for pick in picks(proposal) if pick.key in self._picked and pick.key not in picked]
            if along:
                changes = wording.count(len(along), "other change")
                stage.warnings.append(f"This takes {changes} along, so that each fact keeps its place.")

    def run(self) -> None:
        stage = self._stage
        for file in self._proposal.files:
            chosen = [self._picked is None or key in self._picked for key in file.pick_keys]
            if any(chosen):
                self._merge_file(file, whole=all(chosen))
        for stray in self._strays:
            self._change_stray(*stray)
        if self._open:
            raise Conflicts(list(dict.fromkeys(self._open)))
        if taken := next((new for new in self._moves.values() if new in stage.files and new not in self._moves), None):
            raise MemtuiError(f"{taken} already exists, so the file cannot move there; rename that one first")
        stage.move(self._moves)

    def _ask(self, conflict: Conflict) -> Answer:
        answers = self._stage.answers
        if (answer := answers.get(conflict) or answers.get(None)) is None:
            self._open.append(conflict)
            return Resolution.KEEP
        if answer is Resolution.BOTH and not conflict.can_keep_both:
            return Resolution.TAKE if conflict.proposed else Resolution.KEEP
        return answer

    def _merge_file(self, file: FileChange, whole: bool) -> None:
        before, after, current = self._proposal.before, self._proposal.after, self._current
        here = self._path_now(file.old_path) if file.old_path else file.path
        earlier, proposed = before.files.get(file.old_path or ""), after.files.get(file.new_path or "")
        present = current.files.get(here or "")
        if earlier == proposed:
            pass
        elif whole and present == earlier:
            self._take_file(file, here)
        elif present == proposed:
            self._follow_removals(file, here)
        elif (versions := self._versions(file, here, whole)) is None:
            if self._ask_about_file(file, here):
                self._take_file(file, here)
        elif here is None:
            self._merge_into_deleted(file, versions)
        else:
            self._merge_text(file, here, versions)
            if earlier and proposed and present and present.mode == earlier.mode != proposed.mode and whole:
                self._stage.put(here, self._stage.now.read(here), proposed.mode)
        if file.is_rename and here and here != file.path and (self._picked is None or file.key in self._picked):
            clash = Conflict(
                here, f"the file is at {here}", f"move it to {file.path}", f"it was at {file.old_path}", here
            )
            if here == file.old_path or self._ask(clash) is Resolution.TAKE:
                self._moves[here] = file.path

    def _versions(self, file: FileChange, here: str | None, whole: bool) -> tuple[Document, Document, Document] | None:
        """The current, the earlier and the wanted text. None if the file can only be taken or left whole."""
        sides = (self._current, here), (self._proposal.before, file.old_path), (self._proposal.after, file.new_path)
        documents = {n: side.find_document(path) for n, (side, path) in enumerate(sides) if path and path in side.files}
        texts = {n: document for n, document in documents.items() if document}
        if len(texts) < len(documents) or (len(texts) < 3 and not all(each.is_prose for each in texts.values())):
            return None
        empty = next(iter(texts.values())).with_text("")
        current, earlier, proposed = (texts.get(n, empty) for n in range(3))
        if not whole and self._picked:
            wanted = partial(_is_wanted, self._picked, file, earlier, proposed)
            proposed = FactMerge(file.path, earlier, earlier, proposed, self._ask).run(file.steps, wanted).result
            removed = (each.fact for each in file.fact_changes() if each.key in self._picked)
            if not file.new_path and any(fact.kind is Kind.DESCRIPTION for fact in removed):
                self._stage.warnings.append(f"Part of {file.path} stays, so its description stays too.")
        return current, earlier, proposed

    def _merge_text(self, file: FileChange, here: str, versions: tuple[Document, Document, Document]) -> None:
        stage, (current, earlier, proposed) = self._stage, versions
        sides = current.text, earlier.text, proposed.text
        pieces: Sequence[str | Clash] = [Clash(*sides)] if current.has_entries else merge_lines(*sides)
        is_clean = not any(isinstance(piece, Clash) for piece in pieces)
        if all(each.is_prose for each in versions):
            texts = ("".join(piece if isinstance(piece, str) else piece[n] for piece in pieces) for n in range(3))
            current, earlier, proposed = narrowed = tuple(map(Document.with_text, versions, texts))
            is_new = current.text not in (each.text for each in versions)
            # They now differ only where git gave up. But its other hunks may have changed what those lines stand under.
            if not is_clean and _shifts_a_place(versions, narrowed):
                current, earlier, proposed = versions
            elif is_clean and is_new and _shifts_a_place(versions, (current, versions[1], current)):
                stage.warnings.append(f"In {here}, both sides changed one fact, or what a new one stands under.")
            text = current.text
        else:
            text = "".join(self._chosen_lines(here, piece) for piece in pieces)
        encoding = (proposed if current.encoding == earlier.encoding and file.new_path else current).encoding
        mode = None if here in stage.files else self._proposal.after.files[file.path].mode
        stage.put(here, encoding.encode_for(here, text), mode)
        if is_clean:
            self._follow_removals(file, here)
        elif current.is_prose and not self._merge_facts(file, here, earlier, proposed):
            text = "".join(self._chosen_lines(here, piece) for piece in pieces)
            stage.put(here, encoding.encode_for(here, text))
            stage.warnings.append(f"{here} cannot be merged fact by fact, so one side's lines replace the other's.")
        if not file.new_path and not stage.document(here).text.strip():
            stage.remove(here)

    def _merge_facts(self, file: FileChange, here: str, earlier: Document, proposed: Document) -> bool:
        """False if the result would be misread, as when a fact must follow a code block that is never closed."""
        current, asked, strays = self._stage.document(here), len(self._open), len(self._strays)
        merge = FactMerge(here, earlier, current, proposed, self._ask, partial(self._find_stray, file, None))
        try:
            check(current, edit := merge.run(compare_documents(earlier, proposed)))
        except StrayChange:
            del self._open[asked:], self._strays[strays:]
            return False
        self._stage.edit(here, edit)
        return True

    def _chosen_lines(self, path: str, piece: str | Clash) -> str:
        if isinstance(piece, str):
            return piece
        current, earlier, proposed = (side.rstrip() or None for side in piece)
        answer = self._ask(Conflict(path, current, proposed, earlier, "lines"))
        return piece.proposed if answer is Resolution.TAKE else piece.current

    def _merge_into_deleted(self, file: FileChange, versions: tuple[Document, Document, Document]) -> None:
        """Its facts may live on in other files. Only for one that does not is the file brought back."""
        _, earlier, proposed = versions
        found = dict.fromkeys(step.change for step in compare_documents(earlier, proposed) if step.change)
        changes = [each for each in found if each.fact.is_claim and each.change is not Change.MOVED]
        homeless = [each for each in changes if not (each.old and self._find_stray(file, None, each.old, each.new))]
        if any(each.new for each in homeless) and self._ask_about_file(file, None):
            mode = self._proposal.after.files[file.path].mode
            self._stage.put(file.path, proposed.encoding.encode_for(file.path, proposed.text), mode)

    def _follow_removals(self, file: FileChange, here: str | None) -> None:
        """To git, a fact that moved to another file is gone already."""
        changes = (step.change for step in file.steps if step.change and step.change.change is Change.REMOVED)
        removed = [each.fact for each in changes if self._picked is None or each.key in self._picked]
        if self._follows_moves and removed:
            document = self._current.find_document(here or "")
            present = {fact.name for fact in document.facts} if document else set()
            for fact in removed:
                if fact.name not in present:
                    self._find_stray(file, here, fact, None)

    def _find_stray(self, file: FileChange, not_in: str | None, old: Fact, new: Fact | None) -> bool:
        """Whether history shows where the fact went, in which case it is changed there."""
        if not (old.is_claim and file.old_path and self._follower):
            return False
        if (end := self._follower.end_of((file.old_path, old.name))) is None:
            return False
        document = self._current.find_document(end[0])
        if not (now := next((fact for fact in document.facts if fact.name == end[1]), None) if document else None):
            return False
        if end[0] != not_in:
            self._strays.append((end[0], now, old, new))
        elif now.place != old.place:
            self._stage.warnings.append(f"A fact that has since moved to line {now.line} of {end[0]} stays there.")
        return True

    def _change_stray(self, path: str, now: Fact, old: Fact, new: Fact | None) -> None:
        document = self._stage.now.find_document(path)
        fact = next((each for each in document.facts if each.name == now.name), None) if document else None
        if document is None or fact is None or (new and new.text == fact.text):
            return
        words, has_children = new.text if new else "", len(document.with_dependents([fact])) > 1
        if (
            new
            and new.kind is fact.kind
            and new.kind in (Kind.CODE, Kind.ROW, Kind.DESCRIPTION, Kind.COMMENT, Kind.ENTRY)
        ):
            words = new.body
        if fact.text != old.text or (has_children and not new):
            note = "Other facts stand under it now, and would go with it." * (fact.text == old.text)
            answer = self._ask(Conflict(path, fact.body, new.body if new else None, old.body, about_place=note))
            if answer in (Resolution.KEEP, Resolution.BOTH):
                return
            words = words if isinstance(answer, Resolution) else answer.text
        self._stage.edit(path, with_words(document, fact, words))

    @cached_property
    def _follower(self) -> FactFollower | None:
        memory, earlier, tip = self._stage.memory, self._proposal.before.commit, self._stage.before.commit
        return FactFollower(memory, earlier, tip) if earlier and tip and memory.repo.has(earlier) else None

    def _path_now(self, earlier_path: str) -> str | None:
        return earlier_path if earlier_path in self._current.files else self._renames.get(earlier_path)

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Each file's path now, by its path in the earlier version."""
        earlier, current, tip = self._proposal.before, self._current, self._stage.before.commit
        known = renamed_since(self._stage.memory.repo, earlier.commit, tip) if earlier.commit and tip else {}
        touched = {file.old_path for file in self._proposal.files}
        differences = {
            path: pair for path, pair in differences_between(earlier, current).items() if path in touched or not pair[0]
        }
        origins = {new: old for old, new in known.items()}
        found = find_renames(differences, earlier.find_document, current.find_document, origins)
        return {old: new for new, old in found.items()}

    def _take_file(self, file: FileChange, here: str | None) -> None:
        if file.new_path:
            self._stage.copy_from(self._proposal.after, file.new_path, here or file.new_path)
        elif here:
            self._stage.remove(here)

    def _ask_about_file(self, file: FileChange, here: str | None) -> bool:
        def version(snapshot: Snapshot, path: str | None) -> tuple[str | None, str]:
            if not path or path not in snapshot.files:
                return None, ""
            document = snapshot.find_document(path)
            text = document.text.strip() if document else f"a file of {snapshot.size(path):,} bytes"
            return text, snapshot.files[path].id

        current, proposed = version(self._current, here), version(self._proposal.after, file.new_path)
        earlier = version(self._proposal.before, file.old_path)
        conflict = Conflict(here or file.path, current[0], proposed[0], earlier[0], f"{current[1]}:{proposed[1]}")
        return self._ask(conflict) is Resolution.TAKE


def _shifts_a_place(versions: Sequence[Document], merged: Sequence[Document]) -> bool:
    """Whether a fact that one side wrote has other words or another place than it was given, once lines are merged."""
    known = {fact.name for document in (*versions, merged[1]) for fact in document.facts}
    texts = {fact.text for fact in versions[1].facts}
    new = (fact for document in merged[::2] for fact in document.facts if fact.name not in known)
    return any(fact.is_claim and fact.text not in texts for fact in new)


def _is_wanted(picked: Set[PickKey], file: FileChange, earlier: Document, proposed: Document, step: Step) -> bool:
    """Frontmatter comes with a new file, and outlasts part of a deletion. Otherwise it follows its description."""
    assert step.change
    fact, document = (step.new, proposed) if step.new else (step.change.old, earlier)
    if fact and fact.line <= document.frontmatter.end and not (earlier.frontmatter.end and proposed.frontmatter.end):
        if not (file.old_path and file.new_path):
            return bool(step.new)
        sides = ((each.change, side) for each in file.steps for side in (each.old, each.new))
        return any(change.key in picked for change, side in sides if change and side and side.kind is Kind.DESCRIPTION)
    return step.change.key in picked
