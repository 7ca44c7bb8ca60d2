"""A file's facts while they are taken out, put in and reworded, and writing them back so that each keeps its place."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from memtui.memory.document import Document
from memtui.memory.edits import Edit, Span, StrayChange, starts_of
from memtui.memory.facts import IN_ITEM, ITEM, Fact, Kind, heading_level, normalise
from memtui.patterns import lazy_pattern
from memtui.text import line_end, with_accents_of, with_line_ends

_MARKER = lazy_pattern(rf"{ITEM.pattern}|description:[ \t]*")
_MARGIN = lazy_pattern(r"[ \t]*+(?:>[ \t]*+)*+")
_INNER_BREAK = lazy_pattern(rf"[ \t]*(?:\r\n|\r|\n){_MARGIN.pattern}")
_LINE_BREAK, _BLANK_LINE, _RULE = 1, 2, 3
_MOST_ROUNDS = 8


def gap(fact: Fact) -> str:
    """The white space, or the separator, after a fact."""
    return fact.source[len(fact.body) :]


@dataclass(eq=False)
class Node:
    """One fact of the result. In a merge it has a counterpart in up to three versions, which say how to space it."""

    kind: Kind
    source: str
    words: str
    lead: str = "\n"
    trail: str = "\n"
    """The white space before and after it, where it came from."""
    margin: str = ""
    """For a sentence, the indentation and quote marks that it needs at the start of a line."""
    in_header: bool = False
    current: Fact | None = None
    earlier: Fact | None = None
    proposed: Fact | None = None
    parent: "Node | None" = None
    is_named: bool = True
    """Whether the change is about it."""
    is_free_text: bool = False
    """A person wrote it, so it may hold any number of facts."""
    parting: int = 0
    """The least that must stand before it, for it to be read as it is meant."""
    previous: "Node | None" = None
    next: "Node | None" = None

    @classmethod
    def of(cls, document: Document, index: int) -> "Node":
        fact = document.facts[index]
        node = cls(fact.kind, fact.body, fact.text, gap(document.facts[index - 1]) if index else "\n", gap(fact))
        node.in_header = fact.line <= document.frontmatter.end
        if fact.kind is Kind.SENTENCE and (margin := _MARGIN.match(document.lines[fact.line - 1])):
            node.margin = margin[0]
        return node

    def is_under(self, other: "Node | None") -> bool:
        above = self.parent
        while above and above is not other:
            above = above.parent
        return above is other

    def pairs_with(self, following: "Node") -> list[tuple[Fact | None, Fact | None]]:
        sides = ((node.current, node.earlier, node.proposed) for node in (self, following))
        return list(zip(*sides, strict=True))

    def shares_item_with(self, following: "Node") -> bool:
        pairs = self.pairs_with(following)
        return self.kind in IN_ITEM and any(left and right and left.item == right.item for left, right in pairs)


class Outline:
    def __init__(self, document: Document) -> None:
        self.document, self._end = document, line_end(document.text)
        self.nodes: dict[int, Node] = {}
        """Those of the file as it is, by their fact's start."""
        self.takes_spacing = False
        """Whether the proposal's changes to white space apply too."""
        self._top = last = Node(Kind.MARKUP, "", "", in_header=True)
        for index, fact in enumerate(document.facts):
            node = self.nodes[fact.start] = Node.of(document, index)
            node.current, node.is_named = fact, False
            node.parent = self.nodes[fact.parent.start] if fact.parent else None
            last = _link(last, node)

    def __iter__(self) -> Iterator[Node]:
        node = self._top.next
        while node:
            yield node
            node = node.next

    def below(self, parent: Node) -> list[Node]:
        found, node = [], parent.next
        while node and (node.is_under(parent) or node.kind is Kind.SEQUEL):
            found += [node] * node.is_under(parent)
            node = node.next
        return found

    def remove(self, node: Node) -> None:
        """Its children must go or move too."""
        node.is_named = True
        if node.previous:
            node.previous.next = node.next
            if node.next:
                node.next.previous = node.previous
        node.previous = node.next = None

    def reword(self, node: Node, like: Node) -> None:
        node.kind, node.source, node.words = like.kind, with_line_ends(like.source, self._end), like.words
        node.margin, node.is_free_text, node.is_named = like.margin, like.is_free_text, True

    def put(
        self, node: Node, parent: Node | None, after: Node | None, goes_first: Callable[[Node], bool] = lambda _: False
    ) -> None:
        """Put a node, with all that is under it, under `parent`: first, or after a sibling and those that go first."""
        moving = [node, *(self.below(node) if node.previous else ())]
        for each in moving:
            self.remove(each)
        node.parent, node.source = parent, with_line_ends(node.source, self._end)
        if node.kind is Kind.SEQUEL and not (after and (node.is_free_text or after.shares_item_with(node))):
            _make_item(node, after)

        def is_passed(other: Node) -> bool:
            if other.in_header != node.in_header:
                return other.in_header
            if node.kind is Kind.SEQUEL:
                return other.kind is Kind.SEQUEL and goes_first(other)
            if other.kind is Kind.SEQUEL or (other.parent is not parent and other.is_under(parent)):
                return True
            if other.parent is not parent:
                return False
            if other.kind is Kind.HEADING:
                return node.kind is Kind.HEADING and heading_level(other.source) > heading_level(node.source)
            return node.kind is Kind.HEADING or goes_first(other)  # a heading would take over what follows it

        last = after or parent or self._top
        while last.next and is_passed(last.next):
            last = last.next
        for each in moving:
            last = _link(last, each)

    def edit(self) -> Edit:
        """Writes the text and reads it back. Where a fact is misread, it is set further apart, and so on again."""
        nodes, line = list(self), 1
        for _ in range(_MOST_ROUNDS):
            text, spans = self._joined(nodes) if self.document.has_entries else self._written(nodes)
            result = self.document.with_text(text)
            if not (misread := list(_misread(nodes, spans, result))):
                named = {start for start, node in self.nodes.items() if node.is_named}
                return Edit(result, named, [span for node, span in zip(nodes, spans, strict=True) if node.is_named])
            line = next((node.current.line for node, _ in misread if node.current), line)
            for node, mend in misread:
                mend(node)
        raise StrayChange(line)

    def _joined(self, nodes: list[Node]) -> tuple[str, list[Span]]:
        """Entries that were not neighbours get one separator between them. The file keeps its final line end."""
        joint, facts = with_line_ends(self.document.rules.joint, self._end), self.document.facts
        text, spans, ending = "", [], gap(facts[-1]) if facts and gap(facts[-1]).isspace() else ""
        for node, following in pairwise([*nodes, None]):
            assert node
            now, after = node.current, following and following.current
            is_as_it_was = now and (after and now.end == after.start if following else now is facts[-1])
            if node.kind is Kind.MARKUP:  # what stands before the first entry
                text += now.source if now and is_as_it_was and not text else ""
                spans.append((len(text), len(text)))
                continue
            text += (entry := node.source.strip())
            spans.append((len(text) - len(entry), len(text)))
            text += gap(now) if now and is_as_it_was else joint if following else ending
        return text, spans

    def _written(self, nodes: list[Node]) -> tuple[str, list[Span]]:
        parts, spans, length = [], [], 0
        for before, node in pairwise([self._top, *nodes]):
            continues = not node.parting and (node.is_free_text or before.shares_item_with(node))
            if node.kind is Kind.SEQUEL and not continues:
                _make_item(node, before)
            space, source = self._space(before, node)
            parts += [space, source]
            length += len(space) + len(source)
            spans.append((length - len(source.lstrip()), length))
        if nodes and self.document.facts:
            parts.append(gap(self.document.facts[-1]))
        elif nodes:
            parts.append(with_line_ends(nodes[-1].trail, self._end).lstrip(" ") or self._end)
        return "".join(parts), spans

    def _space(self, first: Node, second: Node) -> tuple[str, str]:
        """What stands between two nodes, and the second as it is written there."""
        current, earlier, proposed = (
            gap(left) if left and right and left.end == right.start else None
            for left, right in first.pairs_with(second)
        )
        is_respaced = self.takes_spacing and current == earlier and proposed not in (None, current)
        is_as_it_was = second.current and (second.kind, second.source) == (second.current.kind, second.current.body)
        if current is not None and is_as_it_was and not (is_respaced or second.parting):
            return current, second.source
        known = [each for each in ((proposed, current) if is_respaced else (current, proposed)) if each is not None]
        if first is self._top:
            space = ""
        elif second.kind is Kind.SEQUEL:
            space = next((each for each in known if not each.endswith(("\n", "\r"))), " ")
        else:
            may_share_a_line = first.kind is second.kind is Kind.SENTENCE and first.margin == second.margin
            space = next((each for each in known if may_share_a_line or _breaks(each)), None) or ""
            if not (space or (may_share_a_line and known)):
                space = _new_space(first, second, may_share_a_line)
            second.parting = second.parting and max(second.parting, min(_breaks(space), _BLANK_LINE))
            if second.parting > _breaks(space) or second.parting == _RULE:
                space = "\n\n---\n\n" if second.parting == _RULE else "\n" * second.parting
            space = space.rstrip(" \t") if _breaks(space) else space
        source = second.source
        if second.kind is Kind.SENTENCE and (margin := _MARGIN.match(source)):
            source = second.margin * (first is self._top or bool(_breaks(space))) + source[margin.end() :]
        return with_line_ends(space, self._end), source


def _link(last: Node, node: Node) -> Node:
    node.previous, node.next = last, last.next
    if last.next:
        last.next.previous = node
    last.next = node
    return node


def _breaks(space: str) -> int:
    return with_line_ends(space).count("\n")


def _new_space(first: Node, second: Node, may_share_a_line: bool) -> str:
    """For two facts that were never neighbours."""
    breaks = [_breaks(each) for each in (first.trail, second.lead)]
    if first.kind is second.kind is Kind.SENTENCE:
        lead_in = second.parent if second.parent and second.parent.kind is Kind.SENTENCE else None
        if may_share_a_line and lead_in and lead_in in (first, first.parent):
            return "\n"  # the lines under a lead-in are one paragraph
        return "\n" * min(max(breaks), 2) or (max(first.trail, second.lead) if may_share_a_line else "\n")
    breaks = [each for each in breaks if each] or [1]
    is_in_table = second.kind is Kind.ROW and first.kind in (Kind.ROW, Kind.TABLE_HEAD)
    if is_in_table or (first.in_header and second.in_header):
        return "\n"
    if first.kind in IN_ITEM and second.kind is Kind.ITEM:
        return "\n" * min(*breaks, 2)
    # Without a blank line, a sentence would run on from the item above it, and a table from the one before.
    is_run_on = second.kind is Kind.TABLE_HEAD or (first.kind in IN_ITEM and second.kind is Kind.SENTENCE)
    return "\n" * (2 if is_run_on else min(max(breaks), 2))


def _make_item(node: Node, before: Node | None) -> None:
    """A list item's later sentence that no longer follows its own item becomes an item."""
    facts = (node.current, node.proposed, before and before.current, before and before.proposed)
    marker = next((fact.item.marker for fact in facts if fact and fact.item), "- ")
    node.kind, node.source, node.parting = Kind.ITEM, marker + node.source, 0


def _misread(nodes: list[Node], spans: list[Span], result: Document) -> Iterator[tuple[Node, Callable[[Node], None]]]:
    """Each node that is not read back as one fact under its parent, with the way to mend that."""
    read = {
        start + len(fact.source) - len(fact.source.lstrip()): fact
        for start, fact in zip(starts_of(result), result.facts, strict=False)
    }
    found = {node: read.get(start) for node, (start, _) in zip(nodes, spans, strict=True)}
    owners = {fact.start: node for node, fact in found.items() if fact}
    strayed: set[Node | None] = set()
    for node, (start, end) in zip(nodes, spans, strict=True):
        fact = found[node]
        if start == end or (node.is_free_text and fact):
            continue
        if fact is None or node.kind is Kind.HEADING is not fact.kind:
            yield node, _part
        elif len(fact.body.lstrip()) < end - start:
            yield node, _unwrap
        elif node.kind is not Kind.MARKUP and not (node.parent and node.parent.is_free_text and fact.parent):
            is_in_place = owners.get(fact.parent.start, node) is node.parent if fact.parent else node.parent is None
            if not (is_in_place or node.parent in strayed):  # its siblings come right with it
                strayed.add(node.parent)
                yield node, _put_in_place


def _part(node: Node) -> None:
    node.parting = min(node.parting + 1, _RULE)


def _unwrap(node: Node) -> None:
    node.source = _INNER_BREAK.sub(lambda _: " ", node.source) if node.kind is Kind.SENTENCE else node.source
    if normalise(node.source).lstrip("> ") != node.words:  # there was no space where Chinese or Japanese was wrapped
        node.source = node.words if node.kind is Kind.SENTENCE else node.source


def _put_in_place(node: Node) -> None:
    parent, sibling = node.parent, node.previous
    while sibling and sibling is not parent and not (sibling.parent is parent and sibling.kind is Kind.ITEM):
        sibling = sibling.previous
    if node.kind is Kind.ITEM and sibling and (item := ITEM.match(sibling.source)):
        indent = item[1] + " " * (len(item[2]) + 1) * (sibling is parent)
        if (source := indent + node.source.lstrip(" \t")) != node.source:
            node.source = source
            return
    # A title is a lead-in only while it is a paragraph of its own.
    _part(parent if parent and parent.kind is Kind.SENTENCE and parent.parting < _BLANK_LINE else node)


def without_facts(document: Document, doomed: Collection[Fact]) -> Edit:
    """`doomed` must have the children of each fact in it."""
    outline = Outline(document)
    for fact in doomed:
        outline.remove(outline.nodes[fact.start])
    return outline.edit()


def with_words(document: Document, fact: Fact, words: str, keep_marker: bool = True) -> Edit:
    """The file with other words in one fact, or without it. Its list marker or key stays, unless `words` brings one."""
    if not words.strip():
        return without_facts(document, document.with_dependents([fact]))
    keep_marker = keep_marker and not document.has_entries
    marker = match[0] if keep_marker and (match := _MARKER.match(fact.source)) and not _MARKER.match(words) else ""
    outline = Outline(document)
    node = outline.nodes[fact.start]
    outline.reword(node, free_text(node, marker + with_accents_of(document.text, words)))
    return outline.edit()


def free_text(like: Node, text: str) -> Node:
    """A person's own words, for where `like` is or would be."""
    node = Node(like.kind, text.rstrip(), normalise(text), like.lead, like.trail, like.margin, like.in_header)
    node.is_free_text = True
    return node
