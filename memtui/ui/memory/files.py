"""The tree as a widget: what is open, and what is picked."""

from memtui.memory.layouts.base import Tier
from memtui.ui.draw.line import Line
from memtui.ui.memory.tree import Node, NodeKey, Tree, tree_row
from memtui.ui.widgets.rows import Rows


class FileTree(Rows[Node]):
    def __init__(self) -> None:
        super().__init__(self._draw_node, lambda node: node.key, id="tree")
        self.shown = Tree()
        self.picked: dict[NodeKey, Node] = {}
        self._open: dict[NodeKey, bool] = {}
        self._heaviest: dict[Tier, int] = {}

    def show_tree(self, tree: Tree, target: NodeKey | None) -> None:
        self.shown = tree
        self._label()
        self.select(target)

    def select(self, target: NodeKey | None) -> None:
        """Open the folders above it. Without a target, the cursor stays."""
        if target is not None and target in self.shown.nodes and not self.shown.is_filtered:
            self._open |= {above.key: True for above in self.shown.nodes[target].lineage[:-1]}
        rows = self.shown.rows(self._open)
        self._heaviest = dict.fromkeys(Tier, 0)
        for node in rows:
            if node.tokens > self._heaviest[node.tier] and not (node.children and self.is_open(node)):
                self._heaviest[node.tier] = node.tokens
        self.show(rows, target)

    def is_open(self, node: Node) -> bool:
        return self.shown.is_open(node, self._open)

    def set_open(self, node: Node, is_open: bool) -> None:
        self._open[node.key] = is_open
        self.select(None)

    @property
    def selection(self) -> list[Node]:
        """What a change applies to: the picked files and folders, or else the one under the cursor."""
        if not self.picked:
            return [node] if (node := self.current) and node.path else []
        nodes = (self.shown.nodes.get(key) or self.picked[key] for key in self.picked)
        return [node for node in nodes if not any(above.key in self.picked for above in node.lineage[:-1])]

    def toggle_pick(self, node: Node) -> None:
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

    def _draw_node(self, node: Node, width: int) -> Line:
        return tree_row(node, self.shown, self.is_open(node), node.key in self.picked, self._heaviest[node.tier], width)
