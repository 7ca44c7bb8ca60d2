"""Carries what a proposal did to the facts of one file over to another version of that file."""

from collections.abc import Callable, Sequence

from memtui import wording
from memtui.changes.merge.conflicts import Answer, Conflict, Resolution, Rewritten
from memtui.history.comparison import Step, compare_documents
from memtui.memory.document import Document
from memtui.memory.edits import Edit
from memtui.memory.facts import Fact, Kind
from memtui.memory.outline import Node, Outline, free_text

_ONE_OF_A_KIND = (Kind.DESCRIPTION, Kind.FIELD)


class FactMerge:
    """A fact is only ever put under the very facts that it stood under, and only taken from under them."""

    def __init__(
        self,
        path: str,
        earlier: Document,
        current: Document,
        proposed: Document,
        ask: Callable[[Conflict], Answer],
        elsewhere: Callable[[Fact, Fact | None], bool] = lambda *_: False,
    ) -> None:
        """`elsewhere` gets each change to a fact that has left its place, and says whether it will see to it."""
        self._path, self._proposed, self._ask, self._elsewhere = path, proposed, ask, elsewhere
        self._outline = Outline(current)
        self._indexes = {fact.start: index for index, fact in enumerate(proposed.facts)}
        self._new_parents = {fact.parent.start for fact in proposed.facts if fact.parent}
        self._by_old = self._counterparts(earlier, current)
        self._by_new: dict[int, Node] = {}
        self._arrivals = {node for node in self._outline if node.earlier is None}
        self._twins: dict[object, list[Node]] = {}
        for node in filter(self._arrivals.__contains__, self._outline):
            self._twins.setdefault(_identity(node, node.parent), []).append(node)
        self._latest: dict[tuple[Node | None, bool], Node] = {}
        """The last child of each parent so far, and its last that is no heading."""
        self._doomed: dict[Node, None] = {}
        self._declined: set[int] = set()
        self._set_beside: dict[Fact | None, Node] = {}
        """The proposal's wordings that were put beside the current ones."""

    def run(self, steps: Sequence[Step], wanted: Callable[[Step], bool] | None = None) -> Edit:
        """`steps` lead from the earlier version to the proposed one. Without `wanted`, its spacing counts too."""
        self._outline.takes_spacing = wanted is None
        in_file = {step.change for step in steps if step.old} & {step.change for step in steps if step.new}
        for step in steps:
            change = step.change
            old = change.old if change and change in in_file else step.old  # to this file, one that moves in is new
            node = self._by_old.get(old.start) if old else None
            if change is None or (wanted and not wanted(step)):
                if node and step.new and (change is None or node.words == step.new.text):
                    self._keep(node, step.new, restyle=wanted is None)
                node = node if step.old else None
            elif step.new:
                node = self._write(node, old, step.new, stays=bool(step.old) and not change.changes_place)
            elif change in in_file:
                continue  # it moves when its new place is reached
            elif old:
                self._remove(node, old)
            if node and node.previous:
                self._note_position(node)
        self._clear_away()
        return self._outline.edit()

    def _counterparts(self, earlier: Document, current: Document) -> dict[int, Node]:
        pairs: list[tuple[Fact | None, Fact | None]] = list(zip(earlier.facts, earlier.facts, strict=True))
        if earlier is not current:
            steps = [step for step in compare_documents(earlier, current) if step.old]
            pairs = [(step.old, step.new) for step in steps if not step.change]
            pairs += [(step.old, step.change.new) for step in steps if step.change and not step.change.changes_place]
        found = {}
        for old, new in pairs:
            if old and new:
                found[old.start] = self._outline.nodes[new.start]
                found[old.start].earlier = old
        return found

    def _note_position(self, node: Node) -> None:
        self._latest[node.parent, True] = node
        if node.kind is not Kind.HEADING:
            self._latest[node.parent, False] = node

    def _node_for(self, new: Fact) -> Node:
        node = Node.of(self._proposed, self._indexes[new.start])
        node.proposed = new
        return node

    def _keep(self, node: Node, new: Fact, restyle: bool) -> None:
        self._by_new[new.start], node.proposed = node, new
        is_restyled = node.earlier and node.source == node.earlier.body != new.body
        if restyle and (is_restyled or self._rejoins_its_item(node, new)):
            self._outline.reword(node, self._node_for(new))

    def _rejoins_its_item(self, node: Node, new: Fact) -> bool:
        """A sentence that took over the bullet gives it up when the one before it returns."""
        before = node.previous
        if not (node.kind is Kind.ITEM and new.kind is Kind.SEQUEL and node.words == new.text and before):
            return False
        return before.current is None and before.shares_item_with(node) and not self._outline.below(node)

    def _write(self, node: Node | None, old: Fact | None, new: Fact, stays: bool) -> Node | None:
        wanted = self._node_for(new)
        if node is None or old is None:
            return self._add(wanted, new, old)
        if node.words == old.text != new.text and self._ends_lead_in(node, new):
            self._doomed[node] = None
            return self._add(wanted, new, None)
        if not stays and not self._put(node, new):
            return node
        self._by_new[new.start], node.proposed = node, new
        if node.words == old.text:
            if old.text == new.text or self._may_reword(node, old, new):
                self._outline.reword(node, wanted)
        elif new.text not in (old.text, node.words):
            return self._settle(node, wanted, Conflict(self._path, node.source, wanted.source, old.body))
        return node

    def _ends_lead_in(self, node: Node, new: Fact) -> bool:
        """To the facts under it, a rewording that they cannot stand under is a removal."""
        return not (new.invites_children or new.start in self._new_parents) and bool(self._outline.below(node))

    def _takes_children(self, node: Node | None) -> bool:
        return bool(node and (not node.current or node.current.invites_children or self._outline.below(node)))

    def _may_reword(self, node: Node, old: Fact, new: Fact) -> bool:
        if not (added := [each for each in self._outline.below(node) if each in self._arrivals and each.words]):
            return True
        note = f"The proposed text rewords a line under which {_quoted(added[0].words)} was added since."
        return self._ask(Conflict(self._path, node.source, new.body, old.body, about_place=note)) is not Resolution.KEEP

    def _add(self, node: Node, new: Fact, old: Fact | None) -> Node | None:
        """With `old`, the proposal changes a fact that is no longer in its place."""
        parent = self._by_new.get(new.parent.start) if new.parent else None
        if (parent or not new.parent) and (twins := self._twins.get(_identity(node, parent))):
            twin = self._by_new[new.start] = twins.pop(0)
            twin.proposed = new
            self._arrivals.discard(twin)
            if twin.words == node.words or node.kind is Kind.MARKUP:
                return twin
            return self._settle(twin, node, Conflict(self._path, twin.source, node.source, None))
        if old:
            if old.name == new.name or not (new.is_claim and not self._elsewhere(old, new)):
                return None
            answer = self._ask(Conflict(self._path, None, node.source, old.body))
            if answer is Resolution.KEEP or (isinstance(answer, Rewritten) and not answer.text.strip()):
                self._declined.add(new.start)
                return None
            node = free_text(node, answer.text) if isinstance(answer, Rewritten) else node
        if not self._put(node, new, is_decided=old is not None):
            return None
        self._by_new[new.start] = node
        return node

    def _put(self, node: Node, new: Fact, is_decided: bool = False) -> bool:
        """Put it where the proposal has it. If that place is gone or reads otherwise now, the person decides."""
        above = [(fact, self._by_new.get(fact.start)) for fact in new.ancestors]
        lost = [(fact, now) for fact, now in above if not (now and (now.words == fact.text or now.is_free_text))]
        fits_there = all(self._takes_children(now) for _, now in lost)
        answer: Answer = Resolution.TAKE
        if lost and (new.kind is Kind.MARKUP or any(fact.start in self._declined for fact, _ in lost)):
            answer = Resolution.KEEP
        elif lost and not is_decided:
            fact, now = lost[0]
            fate = f"now reads {_quoted(now.words)}" if now else "is no longer there"
            note = f"The proposed text belongs under {_quoted(fact.text)}, which {fate}. Taking it brings that back."
            current = now.source if now and fits_there else None
            answer = self._ask(Conflict(self._path, current, new.body, fact.body, about_place=note))
        if answer is Resolution.KEEP:
            self._declined.add(new.start)
            return False
        if not (answer is Resolution.BOTH and fits_there):
            outermost = next((index for index, pair in enumerate(above) if lost and pair[0] is lost[-1][0]), -1)
            for fact, _ in reversed(above[: outermost + 1]):
                self._bring_back(fact)
        self._link(node, new)
        return True

    def _bring_back(self, fact: Fact) -> None:
        self._by_new[fact.start] = self._set_beside.pop(fact) if fact in self._set_beside else self._node_for(fact)
        self._link(self._by_new[fact.start], fact)

    def _link(self, node: Node, new: Fact) -> None:
        parent = self._by_new[new.parent.start] if new.parent else None
        after = self._latest.get((parent, node.kind is Kind.HEADING))
        is_usable = after is not node and after and after.previous and after.parent is parent
        self._outline.put(node, parent, after if is_usable else None, self._arrivals.__contains__)
        self._note_position(node)

    def _settle(self, node: Node, proposed: Node, conflict: Conflict) -> Node:
        answer = self._ask(conflict)
        is_removal = answer is Resolution.TAKE and proposed.proposed and self._ends_lead_in(node, proposed.proposed)
        if is_removal:
            self._doomed[node] = None
        if answer is Resolution.BOTH or is_removal:
            proposed.is_free_text = proposed.kind is Kind.SEQUEL
            self._outline.put(proposed, node.parent, node)
            self._set_beside[proposed.proposed] = proposed
            return proposed
        if isinstance(answer, Rewritten) and not answer.text.strip():
            self._doomed[node] = None
        elif answer is not Resolution.KEEP:
            self._outline.reword(node, free_text(node, answer.text) if isinstance(answer, Rewritten) else proposed)
        return node

    def _remove(self, node: Node | None, old: Fact) -> None:
        if node is None:
            self._elsewhere(old, None)
            return
        answer: Answer = Resolution.TAKE
        if node.words != old.text and node.kind is not Kind.MARKUP:
            answer = self._ask(Conflict(self._path, node.source, None, old.body))
        if isinstance(answer, Rewritten) and answer.text.strip():
            self._outline.reword(node, free_text(node, answer.text))
        elif answer is not Resolution.KEEP:
            self._doomed[node] = None

    def _clear_away(self) -> None:
        """Remove what is doomed, but never from over a fact that stays."""
        doomed = self._doomed
        for node in list(self._outline):
            if node in doomed or node.parent not in doomed or node.parent is None:
                continue
            answer: Answer = Resolution.TAKE if node.kind is Kind.MARKUP else Resolution.KEEP
            if node in self._arrivals and node.kind is not Kind.MARKUP:
                note = f"The current text was added under {_quoted(node.parent.words)}, which the proposal removes."
                answer = self._ask(Conflict(self._path, node.source, None, None, about_place=note))
            if answer is Resolution.TAKE:
                doomed |= dict.fromkeys([node, *self._outline.below(node)])
        staying = [node for node in self._outline if node not in doomed]
        for node in staying:
            while node.parent in doomed and node.parent:
                del doomed[node.parent]
                node = node.parent
        # A file that outlives its deletion still needs its frontmatter.
        is_deletion = not self._proposed.facts
        keeps_header = is_deletion and any(node.kind is not Kind.MARKUP for node in staying)
        for node in [*doomed, *(staying if is_deletion and not keeps_header else ())]:
            if not (keeps_header and node.in_header):
                self._outline.remove(node)


def _identity(node: Node, parent: Node | None) -> object:
    """When both sides added the same thing. A file has one description and one of each field, whatever they say."""
    if node.kind in _ONE_OF_A_KIND:
        return node.source.partition(":")[0]
    return parent, node.in_header, node.words


def _quoted(words: str) -> str:
    return f"“{wording.clipped(words, 80)}”"
