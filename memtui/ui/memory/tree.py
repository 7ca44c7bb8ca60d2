"""The files as a tree in three groups: its rows, and the widget that knows what is open and picked."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from memtui import wording
from memtui.memory.inventory import Inventory, MemoryFile
from memtui.memory.layout import Tier
from memtui.text import fold
from memtui.ui.draw.line import Line, bar, both_ends
from memtui.ui.session import Session
from memtui.ui.widgets.rows import Rows

GROUPS = {Tier.CONTEXT: "In context", Tier.EXTERNAL: "External", Tier.SKILL: "Skills"}
MARKS = {
    "uncommitted": ("●", "warning", "changed on disk, not committed"),
    "read_only": ("ro", "muted", "read-only"),
    "executable": ("*", "good", "executable"),
    "over_limit": ("▲", "bad", "over its size limit"),
    "truncated": ("✂", "bad", "truncated"),
    "left_out": ("⊘", "bad", "left out of the prompt"),
}
_OPEN_UP_TO = 12

NodeKey = tuple[Tier | None, str]
OVERVIEW: NodeKey = (Tier.CONTEXT, "")


class Order(StrEnum):
    NAME = "name"
    COST = "cost"
    AGE = "age"


@dataclass(eq=False)
class TreeNode:
    """A file, a folder (its path ends in a slash), a group (no path), or the prompt's own wrapping."""

    name: str
    path: str
    tier: Tier
    parent: "TreeNode | None" = None
    file: MemoryFile | None = None
    children: list["TreeNode"] = field(default_factory=list)
    tokens: int = 0
    file_count: int = 0
    changed: float = 0
    counted: bool = True
    flagged: set[str] = field(default_factory=set)
    is_wrapping: bool = False

    @property
    def key(self) -> NodeKey:
        return (None, self.path) if self.file else (self.tier, self.name if self.is_wrapping else self.path)

    @property
    def lineage(self) -> list["TreeNode"]:
        """The group, then each folder down to this node."""
        return [*(self.parent.lineage if self.parent else ()), self]

    def files(self) -> Iterator[MemoryFile]:
        if self.file:
            yield self.file
        for child in self.children:
            yield from child.files()


@dataclass(frozen=True)
class Tree:
    groups: tuple[TreeNode, ...] = ()
    nodes: Mapping[NodeKey, TreeNode] = field(default_factory=dict)
    is_filtered: bool = False
    exact: bool = False
    order: Order = Order.NAME

    def is_open(self, node: TreeNode, chosen: Mapping[NodeKey, bool]) -> bool:
        group = node.lineage[0]
        small = group.file_count <= (200 if node.tier is Tier.CONTEXT else _OPEN_UP_TO)
        by_default = not node.parent or (small and node.tier is not Tier.SKILL)
        return self.is_filtered or chosen.get(node.key, by_default)

    def moved_to(self, file: MemoryFile, known: Collection[NodeKey]) -> NodeKey | None:
        """Where a vanished file moved to: a new file with the same content, or else with the same description."""
        newcomers = [node.file for key, node in self.nodes.items() if node.file and key not in known]
        same = [each for each in newcomers if each.measure is file.measure]
        alike = [each for each in newcomers if each.description and each.description == file.description]
        return next(((None, each.path) for each in (*same, *alike)), None)

    def rows(self, chosen: Mapping[NodeKey, bool]) -> list[TreeNode]:
        rows, pending = [], list(reversed(self.groups))
        while pending:
            rows.append(node := pending.pop())
            if node.children and self.is_open(node, chosen):
                pending += reversed(node.children)
        return rows


def build_tree(inventory: Inventory, query: str, order: Order, changed: Mapping[str, float]) -> Tree:
    words = fold(query).split()
    groups = {tier: TreeNode(title, "", tier) for tier, title in GROUPS.items()}
    nodes = {group.key: group for group in groups.values()}
    for file in inventory.files.values():
        if not words or all(word in fold(f"{file.path} {file.description}") for word in words):
            _add(file, groups[file.tier], nodes, changed.get(file.path, 0))
    for node in nodes.values():
        node.children.sort(key=lambda child: (child.file is not None, child.name.casefold()))
        if order is not Order.NAME:
            node.children.sort(key=lambda child: -(child.tokens if order is Order.COST else child.changed))
    context = groups[Tier.CONTEXT]
    if not words and (rest := inventory.context_tokens - context.tokens):
        wrapping = TreeNode("wrappers and outline", "", Tier.CONTEXT, context, tokens=rest, is_wrapping=True)
        context.children.append(nodes.setdefault(wrapping.key, wrapping))
        context.tokens += rest
    shown = (group for group in groups.values() if group.children or (not words and group.tier is not Tier.SKILL))
    return Tree(tuple(shown), nodes, bool(words), inventory.tokenizer.exact, order)


def _add(file: MemoryFile, group: TreeNode, nodes: dict[NodeKey, TreeNode], changed: float) -> None:
    *folders, name = file.path.split("/")
    chain, path = [group], ""
    for depth, folder in enumerate(folders):
        path += f"{folder}/"
        if file.tier is Tier.SKILL and not depth:
            continue  # The Skills group already stands for the skills folder.
        if (file.tier, path) not in nodes:
            nodes[file.tier, path] = TreeNode(f"{folder}/", path, file.tier, chain[-1])
            chain[-1].children.append(nodes[file.tier, path])
        chain.append(nodes[file.tier, path])
    marks = {mark for mark in MARKS if getattr(file, mark)}
    leaf = TreeNode(name, file.path, file.tier, chain[-1], file, [], file.tokens, 1, changed, bool(file.measure), marks)
    chain[-1].children.append(nodes.setdefault(leaf.key, leaf))
    for node in chain:
        node.tokens += 0 if file.left_out and file.tier is Tier.CONTEXT else file.tokens
        node.file_count += 1
        node.changed = max(node.changed, changed)
        node.counted &= leaf.counted
        node.flagged |= marks - {"read_only", "executable"}


def tree_row(node: TreeNode, tree: Tree, is_open: bool, is_picked: bool, heaviest: int, width: int) -> Line:
    """A full bar stands for `heaviest` tokens."""
    depth, is_unfolded = len(node.lineage) - 1, bool(node.children) and is_open
    right = Line()
    for mark, (sign, ink, _) in MARKS.items():
        if mark in node.flagged and not is_unfolded:
            right.add(f" {sign}", ink)
    if tree.order is Order.AGE:
        right.add(f" {wording.age(node.changed) if node.changed else '':>6}", "muted")
    elif depth and width >= 38:
        share = node.tokens / heaviest if heaviest > 0 and not is_unfolded else 0
        right.add(f" {bar(share, 14 if width >= 52 else 8)}", "shade-1" if node.tier is Tier.CONTEXT else "faint")
    tokens = wording.amount(node.tokens, tree.exact) if node.counted else "…"
    if node.file and node.file.measure and node.file.measure.not_text and not node.tokens:
        tokens = "–"
    right.add(f" {tokens:>{6 if width >= 38 else 5}}", "muted" if depth else "bold")
    line = Line("  " * min(depth, 8))
    arrow = ("▾ " if is_open else "▸ ") if node.children else "  "
    line.add("✓ ", "accent bold") if is_picked else line.add(arrow, "muted")
    if not depth:
        line.add(node.name, "heading")
        line.add(f"  {wording.count(node.file_count, 'file')}" if node.file_count or node.counted else "", "muted")
    elif node.is_wrapping:
        line.add(node.name, "muted italic")
    else:
        line.add(both_ends(node.name, max(width - line.width - right.width, 5)), "" if node.file else "bold")
    return line.against(right, width)


class FileTree(Rows[TreeNode]):
    def __init__(self) -> None:
        super().__init__(self._draw_node, lambda node: node.key, id="tree")
        self.shown = Tree()
        self.picked: dict[NodeKey, TreeNode] = {}
        self._open: dict[NodeKey, bool] = {}
        self._heaviest: dict[Tier, int] = {}

    def show_tree(self, tree: Tree, target: NodeKey | None) -> None:
        self.shown = tree
        self._label()
        self.select(target)

    def select(self, target: NodeKey | None) -> None:
        """Move the cursor to `target` and open the folders above it. Without a target, the cursor stays."""
        if target is not None and target in self.shown.nodes and not self.shown.is_filtered:
            self._open |= {above.key: True for above in self.shown.nodes[target].lineage[:-1]}
        rows = self.shown.rows(self._open)
        self._heaviest = dict.fromkeys(Tier, 0)
        for node in rows:
            if node.tokens > self._heaviest[node.tier] and not (node.children and self.is_open(node)):
                self._heaviest[node.tier] = node.tokens
        self.show(rows, target)

    def is_open(self, node: TreeNode) -> bool:
        return self.shown.is_open(node, self._open)

    def set_open(self, node: TreeNode, is_open: bool) -> None:
        self._open[node.key] = is_open
        self.select(None)

    @property
    def selection(self) -> list[TreeNode]:
        """What a change applies to: the picked files and folders, or else the one under the cursor."""
        if not self.picked:
            return [node] if (node := self.current) and node.path else []
        nodes = (self.shown.nodes.get(key) or self.picked[key] for key in self.picked)
        return [node for node in nodes if not any(above.key in self.picked for above in node.lineage[:-1])]

    def toggle_pick(self, node: TreeNode) -> None:
        if not self.picked.pop(node.key, None):
            self.picked[node.key] = node
        self._label()
        self.refresh()

    def pick_none(self) -> None:
        self.picked.clear()
        self._label()
        self.refresh()

    def _label(self) -> None:
        order = f"by {self.shown.order}"
        self.label("Files", f"{len(self.picked):,} picked · {order}" if self.picked else f"{order} · sizes in tokens")

    def _draw_node(self, node: TreeNode, width: int) -> Line:
        return tree_row(node, self.shown, self.is_open(node), node.key in self.picked, self._heaviest[node.tier], width)


def sketch_tree(session: Session) -> Tree:
    """A quick first tree for a large memory. It has only the files in context, and shows no totals."""
    tree = build_tree(session.live.context_files(session.head), "", Order.NAME, {})
    for group in tree.groups:
        group.children = [child for child in group.children if not child.is_wrapping]
        group.file_count, group.counted = 0, False
    return tree
