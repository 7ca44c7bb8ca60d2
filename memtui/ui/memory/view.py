"""The Memory screen: the tree, the budget, the reader and recent changes."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from memtui import wording
from memtui.history.timeline import last_changed, timeline
from memtui.memory.facts import Fact
from memtui.memory.inventory import Inventory
from memtui.memory.layouts.base import Tier
from memtui.memory.links import Link
from memtui.ui.draw.line import Line
from memtui.ui.keys import bindings, change_bindings, trace_bindings, travel_bindings
from memtui.ui.memory.gauge import gauge_lines
from memtui.ui.memory.gutter import Gutter
from memtui.ui.memory.sketch import sketch_tree
from memtui.ui.memory.tree import GROUPS, MARKS, Node, NodeKey, Order, Tree, build_tree, tree_row
from memtui.ui.session import Session
from memtui.ui.view import ShowHistory, Spot, View
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.commits import Commits
from memtui.ui.widgets.page import Page
from memtui.ui.widgets.rows import Rows

_OVERVIEW: NodeKey = (Tier.CONTEXT, "")


def _page(inventory: Inventory, node: Node, as_source: bool, gutter: Gutter, width: int) -> Iterator[Line]:
    from memtui.ui.memory import pages  # the renderers load here, on the page's thread, after the first frame

    if node.file:
        return pages.file_page(inventory, node.file, as_source, gutter, width)
    return pages.prompt_page(inventory, width) if node.is_wrapping else pages.folder_page(inventory, node, width)


class MemoryView(View):
    BINDINGS = [
        *bindings("expand", "collapse", "filter", "sort", "source", "prompt", "window", "links", "file_history"),
        *bindings("copy", "pick", "gutter"),
        *trace_bindings("lineage", "transcript", "confirm"),
        *travel_bindings("earlier", "later", "resume"),
        *change_bindings("move", "edit", "edit_outside", "forget", "new", "rename", "unpack", "lock", "pin"),
    ]
    CHANGES = "memtui.ui.memory.changes"
    FILTER_HINT = "part of a name or description"

    def __init__(self, session: Session) -> None:
        self.files: Rows[Node] = Rows(self._draw_node, lambda node: node.key, id="tree")
        super().__init__(session, self.files)
        self.gauge = Label(lambda width: gauge_lines(session.inventory, width), id="gauge")
        self.reader = Page(id="reader")
        self.recent = Commits(session, "recent", self._recent_title)
        self.recent.shows_resting_cursor = False
        self.picked: dict[NodeKey, Node] = {}
        self._tree = Tree()
        self._open: dict[NodeKey, bool] = {}
        self._order = Order.NAME
        self._as_source = False
        self._goes_to_match = False
        """Outlasts a build of the tree that a commit supersedes."""
        self._gutter, self._shows_ages = Gutter(), True
        self._wanted: NodeKey | None = None
        self._trail: list[NodeKey] = []
        self._recent_of: tuple[str, str | None] | None = None
        self._ages: tuple[str | None, dict[str, int]] = None, {}

    def compose(self) -> ComposeResult:
        yield Vertical(self.gauge, self.files, id="side")
        yield Vertical(self.reader, self.recent, id="main")

    def on_mount(self) -> None:
        self.gauge.label("Budget")
        self.files.label("Files")
        self._show_recent("", at_once=6)

    def before_first_frame(self) -> None:
        self.session.glance()
        if self.session.inventory:
            self.session_changed()
        else:
            self.session.app.jobs.run(self, partial(sketch_tree, self.session), self._show_tree)
        self.session.app.jobs.wait_briefly(self)

    def session_changed(self) -> None:
        if inventory := self.session.inventory:
            self.gauge.label(f"Budget · {inventory.budget.source}", inventory.tokenizer.name)
            self.gauge.redraw()
            self.recent.count_costs()
            self._build_tree(inventory)
            self.feed_changed(self.session.reviews)

    def feed_changed(self, feed: object) -> None:
        session, reviews = self.session, self.session.reviews.current
        pins = reviews.pins if reviews else frozenset()
        ages = session.tracing if self._shows_ages and not session.is_past else None
        if (gutter := Gutter(pins, ages, session.tracing.indexed)) != self._gutter:
            self._gutter = gutter
            self._show_node()

    def spot(self) -> Spot:
        node, fact = self.files.current, self.reader.current
        if not (node and self.reader.has_focus and isinstance(fact, Fact) and fact.is_claim):
            return Spot(node.path) if node and node.file else Spot()
        return Spot(node.path, fact.text, self.session.head.commit if self.session.is_past else None)

    async def go_to_fact(self, path: str, text: str) -> None:
        await self.go_to((None, path))
        if text:
            self.reader.seek(lambda stop: isinstance(stop, Fact) and stop.text == text, (None, path))
            self.screen.set_focus(self.reader)

    def action_gutter(self) -> None:
        self._shows_ages = not self._shows_ages
        self.feed_changed(None)

    def filter_changed(self) -> None:
        self._goes_to_match = bool(self.filter_text)
        if self.session.inventory:
            self._build_tree(self.session.inventory)

    def _build_tree(self, inventory: Inventory) -> None:
        query, order, memory = self.filter_text, self._order, self.session.memory

        def build() -> Tree:
            snapshot = inventory.snapshot
            if order is not Order.AGE:
                return build_tree(inventory, query, order, {})
            if self._ages[0] != snapshot.commit:
                self._ages = snapshot.commit, last_changed(memory, snapshot, snapshot.files)
            fresh = {path: wording.now() for path, file in inventory.files.items() if file.uncommitted}
            return build_tree(inventory, query, order, {**self._ages[1], **fresh})

        self.session.app.jobs.run(self, build, self._show_tree)

    def _show_tree(self, tree: Tree) -> None:
        to_match, self._goes_to_match = self._goes_to_match, False
        current, was_filtered = self.files.current, self._tree.is_filtered
        known, self._tree = self._tree.nodes, tree
        self.files.empty_text = f"No file matches. {self.back_key} clears the filter."
        self._label_files()
        target = self._wanted if self._wanted in tree.nodes else None
        if to_match:
            target = next((node.key for node in tree.rows({}) if node.file), None)
        elif was_filtered and not tree.is_filtered and current:
            target = target or current.key
        elif current and current.file and current.key not in tree.nodes:
            target = target or tree.moved_to(current.file, known)
        if target == self._wanted:
            self._wanted = None
        self._show_rows(target)
        self._show_node()

    def _label_files(self) -> None:
        picked = f"{len(self.picked):,} picked · " if self.picked else ""
        self.files.label("Files", f"{picked}by {self._tree.order}")

    @property
    def selection(self) -> list[Node]:
        """What a change applies to: the picked files and folders, or else the one under the cursor."""
        if not self.picked:
            return [node] if (node := self.files.current) and node.path else []
        nodes = (self._tree.nodes.get(key) or self.picked[key] for key in self.picked)
        return [node for node in nodes if not any(above.key in self.picked for above in node.lineage[:-1])]

    async def changed(self, path: str | None) -> None:
        """The selection was changed. `path` is where the cursor should go, once the tree has it."""
        self._pick_none()
        if path:
            await self.go_to((None, path))

    def _pick_none(self) -> None:
        self.picked.clear()
        self._label_files()
        self.files.refresh()

    def action_pick(self) -> None:
        node = self.files.current
        if not (self.files.has_focus and node and node.path):
            self.tell("Files and folders can be picked, in the tree.")
            return
        if not self.picked.pop(node.key, None):
            self.picked[node.key] = node
        self._label_files()
        self.files.refresh()
        self.files.action_down()

    def _show_rows(self, target: NodeKey | None = None) -> None:
        if target is not None and target in self._tree.nodes and not self._tree.is_filtered:
            self._open |= {above.key: True for above in self._tree.nodes[target].lineage[:-1]}
        self.files.show(self._tree.rows(self._open), target)

    def _draw_node(self, node: Node, width: int) -> Line:
        return tree_row(node, self._tree, self._tree.is_open(node, self._open), self.picked, width)

    def _show_node(self) -> None:
        node, inventory = self.files.current, self.session.inventory
        if node is None or inventory is None:
            self.reader.label("")
            self.reader.show(None, lambda _: [])
            return
        self.reader.show(node.key, partial(_page, inventory, node, self._as_source, self._gutter))
        self._label_reader(node, inventory)
        self._show_recent(node.path)

    def _label_reader(self, node: Node, inventory: Inventory) -> None:
        if node.key == _OVERVIEW or node.is_wrapping:
            self.reader.label("As the model sees it" if node.is_wrapping else "Context window")
            return
        tokens = f"{wording.amount(node.tokens, self._tree.exact)} tokens" if node.counted else "counting"
        facts = [tokens, GROUPS[node.tier].lower()]
        if node.file:
            facts += [MARKS[mark][2] for mark in ("truncated", "read_only", "executable") if mark in node.flagged]
            if sources := inventory.backlinks.get(node.path):
                facts.append(f"linked from {len(sources)}")
        self.reader.label(node.path or node.name, " · ".join(facts))

    def _show_recent(self, path: str, at_once: int = 0) -> None:
        session = self.session
        if self._recent_of != (path, session.head.commit):
            self._recent_of = path, session.head.commit
            source = partial(timeline, session.memory, session.head, path=path)
            self.recent.load(source, "Nothing is committed yet.", at_once=at_once)

    def _recent_title(self, recent: Commits) -> tuple[str, str]:
        if not recent.items:
            return "Recent changes", ""
        newest = recent.items[0].commit
        noun = "change" if recent.total == "1" else "changes"
        return "Recent changes", f"{recent.total} {noun} · last {wording.ago(newest.time)} by {newest.author.name}"

    async def go_to(self, key: NodeKey) -> None:
        """Select a node, clearing a filter that hides it."""
        if key in self._tree.nodes:
            self._show_rows(key)
        else:
            self._wanted = key
            await self.set_filter("")

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.files:
            self._show_node()

    def on_rows_opened(self, event: Rows.Opened) -> None:
        node = self.files.current
        if event.rows is self.recent and self.recent.current:
            self.post_message(ShowHistory(self.recent.current.commit.id, node.path if node else ""))
        elif node and node.children and node.key != _OVERVIEW:
            self._set_open(node, not self._tree.is_open(node, self._open))
        else:
            self._trail.clear()
            self.screen.set_focus(self.reader)

    def _set_open(self, node: Node, is_open: bool) -> None:
        self._open[node.key] = is_open
        self._show_rows()

    def action_expand(self) -> None:
        node = self.files.current
        if node and node.children and not self._tree.is_open(node, self._open):
            self._set_open(node, True)
        elif node and node.children:
            self.files.action_down()
        else:
            self.reader.focus()

    def action_collapse(self) -> None:
        node = self.files.current
        if not self.files.has_focus:
            self.files.focus()
        elif node and node.children and self._tree.is_open(node, self._open) and not self._tree.is_filtered:
            self._set_open(node, False)
        elif node and node.parent:
            self._show_rows(node.parent.key)

    def action_sort(self) -> None:
        orders = list(Order)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self.files.label("Files", f"sorting by {self._order}…")
        self.session_changed()

    def action_source(self) -> None:
        if self._current_file("has a source"):
            self._as_source = not self._as_source
            self._show_node()

    def action_prompt(self) -> None:
        from memtui.ui.dialogs.sheet import Sheet
        from memtui.ui.memory.pages import prompt_page

        if inventory := self.session.inventory:
            tokens = wording.amount(inventory.context_tokens, inventory.tokenizer.exact)
            self.app.push_screen(Sheet("As the model sees it", f"{tokens} tokens", partial(prompt_page, inventory)))

    async def action_window(self) -> None:
        await self.go_to(_OVERVIEW)

    def action_file_history(self) -> None:
        self.post_message(ShowHistory(path=self.files.current.path if self.files.current else ""))

    def action_copy(self) -> None:
        if self.reader.has_focus and isinstance(fact := self.reader.current, Fact):
            self.session.app.copy(fact.text)
        else:
            self.session.app.copy(
                str(self.session.memory.folder / (self.files.current.path if self.files.current else ""))
            )

    async def action_back(self) -> None:
        if self._trail and self.reader.has_focus:
            await self.go_to(self._trail.pop())
        elif self.picked and self.files.has_focus and not self.filter_text:
            self._pick_none()
        else:
            await super().action_back()

    def _current_file(self, only_a_file: str) -> Node | None:
        node = self.files.current
        if node and node.file:
            return node
        self.tell(f"Select a file first: only a file {only_a_file}.")
        return None

    def action_links(self) -> None:
        inventory = self.session.inventory
        if inventory and (node := self._current_file("has links")) and node.file:
            outgoing = (
                {Link(link.target, link.is_wiki) for link in node.file.measure.links} if node.file.measure else ()
            )
            links = [*sorted(outgoing, key=lambda link: link.target), *inventory.backlinks.get(node.path, ())]
            self._choose_link(links, "This file has no links, and none leads to it.")

    async def on_page_opened(self) -> None:
        links = self.reader.current_links
        if len(links) == 1:
            await self._follow(links[0])
        else:
            self._choose_link(links, "There is no link here to follow.")

    async def on_painter_clicked(self, event: Painter.Clicked) -> None:
        event.stop()
        await self._follow(event.link)

    def _choose_link(self, links: list[object], when_none: str) -> None:
        from memtui.ui.dialogs.choice import Choice

        def draw(link: object, width: int) -> Line:
            return (
                Line("to    ", "muted").add(link.target)
                if isinstance(link, Link)
                else Line("from  ", "muted").add(str(link))
            )

        if links:
            self.app.push_screen(Choice("Follow a link", links, draw), self._follow)
        else:
            self.tell(when_none)

    async def _follow(self, link: object) -> None:
        node, inventory = self.files.current, self.session.inventory
        if link is None or node is None or inventory is None:
            return
        if isinstance(link, Link) and link.is_url:
            self.session.app.copy(link.target)  # memory is untrusted, so nothing opens by itself
        elif path := inventory.resolve(link, node.path) if isinstance(link, Link) else str(link):
            self._trail.append(node.key)
            await self.go_to((None, path))
            self.reader.focus()
        elif isinstance(link, Link):
            self.tell(f"This link is broken: the memory has no {link.target}.")
