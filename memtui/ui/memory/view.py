"""The Memory screen: the tree, the budget, the reader and recent changes."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from memtui import wording
from memtui.memory.facts import Fact, Kind
from memtui.memory.inventory import Inventory
from memtui.service.history import last_changed, timeline
from memtui.service.live import why_no_lock
from memtui.ui import selections
from memtui.ui.draw.gauge import gauge_lines
from memtui.ui.keys import bindings, change_bindings, trace_bindings, travel_bindings
from memtui.ui.memory.gutter import Gutter
from memtui.ui.memory.reader import Reader, choose_link, follow, links_of
from memtui.ui.memory.tree import OVERVIEW, FileTree, NodeKey, Order, Tree, TreeNode, build_tree, sketch_tree
from memtui.ui.session import Session
from memtui.ui.view import ShowHistory, Spot, View
from memtui.ui.widgets.canvas import Label, Painter
from memtui.ui.widgets.commits import Commits
from memtui.ui.widgets.rows import Rows


class MemoryView(View):
    BINDINGS = [
        *bindings("expand", "collapse", "filter", "sort", "source", "prompt", "window", "links", "file_history"),
        *bindings("copy", "pick", "gutter"),
        *trace_bindings("lineage", "transcript"),
        *travel_bindings("earlier", "later", "resume"),
        *change_bindings("move", "edit", "edit_outside", "forget", "new", "rename", "unpack", "lock", "pin"),
        *change_bindings("confirm"),
    ]
    FILTER_HINT = "a name or description"

    def __init__(self, session: Session) -> None:
        self.files = FileTree()
        super().__init__(session, self.files)
        self.gauge = Label(lambda width: gauge_lines(session.inventory, width), id="gauge")
        self.reader = Reader()
        self.recent = Commits(session, "recent", self._recent_title)
        self.recent.shows_resting_cursor = False
        self._order = Order.NAME
        self._goes_to_match = False
        """Whether the next tree puts the cursor on the first match. It is kept if a commit restarts the build."""
        self._shows_ages = True
        self._wanted: NodeKey | None = None
        self.trail: list[NodeKey] = []
        """The files that links were followed from."""
        self._recent_of: tuple[str, str | None] | None = None
        self._ages: tuple[str | None, dict[str, int]] = None, {}

    def compose(self) -> ComposeResult:
        yield Vertical(self.gauge, self.files, id="side")
        yield Vertical(self.reader, self.recent, id="main")

    def on_mount(self) -> None:
        self.gauge.label("Budget")
        self.files.label("Files")

    def before_first_frame(self) -> None:
        session, jobs = self.session, self.session.app.jobs
        session.glance()
        if session.live.is_large:
            jobs.run(self, partial(sketch_tree, session), self._show_tree)
        self._show_recent("", at_once=6)  # that job works while this waits for git
        jobs.wait_briefly(session)
        if session.inventory:
            self._show_inventory(session.inventory)
        jobs.wait_briefly(self)

    def after_first_frame(self) -> None:
        if self._recent_of is None:
            self._show_recent("")

    def session_changed(self) -> None:
        if inventory := self.session.inventory:
            self._show_inventory(inventory)
            self.recent.count_costs()
            self.feed_changed(self.session.reviews)

    def _show_inventory(self, inventory: Inventory) -> None:
        self.gauge.label(f"Budget · {inventory.budget.source}", "" if inventory.tokenizer.exact else "≈ is an estimate")
        self.gauge.redraw()
        self._build_tree(inventory)

    def feed_changed(self, feed: object) -> None:
        session, reviews = self.session, self.session.reviews.current
        pins = reviews.pins if reviews else frozenset()
        ages = session.tracing if self._shows_ages and not session.is_past else None
        if (gutter := Gutter(pins, ages, session.tracing.indexed)) != self.reader.notes:
            self.reader.notes = gutter
            self._show_node()

    def selection(self) -> selections.Selection:
        node, fact = self.files.current, self.reader.current
        if self.recent.has_focus and self.recent.current:
            return selections.RECENT_COMMIT
        if self.reader.has_focus and node and node.file:
            if isinstance(fact, Fact) and fact.is_claim:
                return selections.FACT_WITH_LINK if self.reader.current_links else selections.FACT
            return selections.HEADING if isinstance(fact, Fact) and fact.kind is Kind.HEADING else selections.FILE_TEXT
        if self.files.has_focus and self.files.picked:
            return selections.PICKED_FILES
        if self.files.has_focus and node and node.path:
            return selections.FILE if node.file else selections.FOLDER
        return selections.WHOLE_MEMORY

    def why_not(self, key_id: str) -> str | None:
        node = self.files.current
        if refusal := super().why_not(key_id):
            return refusal
        changes_it = ("edit", "edit_outside", *(() if self.files.picked else ("move", "rename", "forget")))
        if key_id in changes_it and node and node.file and node.file.read_only:
            return f"{node.path} is read-only."
        if key_id == "lock" and (nodes := self.files.selection):
            session, paths = self.session, (file.path for each in nodes for file in each.files())
            why = why_no_lock(session.layout, session.head, paths, self.would_lock)
            return why and wording.sentence(why)
        return None

    @property
    def would_lock(self) -> bool:
        """Whether the key locks the selection, or else unlocks it."""
        return not all(file.read_only for node in self.files.selection for file in node.files())

    def spot(self) -> Spot:
        node, fact = self.files.current, self.reader.current
        if not (node and self.reader.has_focus and isinstance(fact, Fact) and fact.is_claim):
            return Spot(node.path) if node and node.file else Spot()
        return Spot(node.path, fact.text, self.session.head.commit if self.session.is_past else None, place=fact.place)

    async def go_to_fact(self, path: str, text: str, place: tuple[str, ...] | None = None) -> None:
        await self.go_to((None, path))
        if text:
            self.reader.seek(lambda stop: isinstance(stop, Fact) and stop.is_among({(place, text)}), (None, path))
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
        current, was_filtered = self.files.current, self.files.shown.is_filtered
        known = self.files.shown.nodes
        self.files.empty_text = self.no_match("file")
        target = self._wanted if self._wanted in tree.nodes else None
        if to_match:
            target = next((node.key for node in tree.rows({}) if node.file), None)
        elif was_filtered and not tree.is_filtered and current:
            target = target or current.key
        elif current and current.file and current.key not in tree.nodes:
            target = target or tree.moved_to(current.file, known)
        if target == self._wanted:
            self._wanted = None
        self.files.show_tree(tree, target)
        self._show_node()

    async def changed(self, path: str | None) -> None:
        """Called after a change to the selected files. The cursor goes to `path` once the tree has it."""
        self.files.pick_none()
        if path:
            await self.go_to((None, path))

    def action_pick(self) -> None:
        node = self.files.current
        if not (self.files.has_focus and node and node.path):
            self.tell("Files and folders can be picked, in the tree.")
            return
        self.files.toggle_pick(node)
        self.files.action_down()

    def _show_node(self) -> None:
        node, inventory = self.files.current, self.session.inventory
        self.reader.show_node(node, inventory)
        self.set_empty(self.reader, node is None and self.files.shown.is_filtered)
        if node and inventory:
            self._show_recent(node.path)
        elif not (inventory or self.session.trouble):
            self.reader.say("Counting the tokens of every file…")

    def _show_recent(self, path: str, at_once: int = 0) -> None:
        session = self.session
        if self._recent_of != (path, session.head.commit):
            self._recent_of = path, session.head.commit
            source = partial(timeline, session.memory, session.head, path=path)
            self.recent.load(source, "No change is recorded yet.", at_once=at_once)

    def _recent_title(self, recent: Commits) -> tuple[str, str]:
        if not recent.items:
            return "Recent changes", ""
        newest = recent.items[0].commit
        noun = "change" if recent.total == "1" else "changes"
        return "Recent changes", f"{recent.total} {noun} · latest {wording.ago(newest.time)}"

    async def go_to(self, key: NodeKey) -> None:
        """Select a node, clearing a filter that hides it."""
        if key in self.files.shown.nodes:
            self.files.select(key)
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
        elif node and node.children and node.key != OVERVIEW:
            self.files.set_open(node, not self.files.is_open(node))
        else:
            self.trail.clear()
            self.screen.set_focus(self.reader)

    def action_expand(self) -> None:
        node = self.files.current
        if node and node.children and not self.files.is_open(node):
            self.files.set_open(node, True)
        elif node and node.children:
            self.files.action_down()
        else:
            self.reader.focus()

    def action_collapse(self) -> None:
        node = self.files.current
        if not self.files.has_focus:
            self.files.focus()
        elif node and node.children and self.files.is_open(node) and not self.files.shown.is_filtered:
            self.files.set_open(node, False)
        elif node and node.parent:
            self.files.select(node.parent.key)

    def action_sort(self) -> None:
        orders = list(Order)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self.files.label("Files", f"sorting by {self._order}…")
        self.session_changed()

    def action_source(self) -> None:
        if self._current_file("has a source"):
            self.reader.as_source = not self.reader.as_source
            self._show_node()

    def action_prompt(self) -> None:
        from memtui.ui.dialogs.dialog import Sheet
        from memtui.ui.memory.pages import prompt_page

        if inventory := self._inventory():
            tokens = wording.amount(inventory.context_tokens, inventory.tokenizer.exact)
            self.app.push_screen(Sheet("As the model sees it", f"{tokens} tokens", partial(prompt_page, inventory)))

    async def action_window(self) -> None:
        await self.go_to(OVERVIEW)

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
        if self.trail and self.reader.has_focus:
            await self.go_to(self.trail.pop())
        elif self.files.picked and self.files.has_focus and not self.filter_text:
            self.files.pick_none()
        else:
            await super().action_back()

    def _inventory(self, whole: bool = False) -> Inventory | None:
        """The inventory, or None after telling the person why not. With `whole`, every file must be measured."""
        inventory = self.session.inventory
        if inventory and not (whole and any(file.measure is None for file in inventory.files.values())):
            return inventory
        self.tell(wording.sentence(self.session.trouble or "the memory is still being read"))
        return None

    def _current_file(self, only_a_file: str) -> TreeNode | None:
        node = self.files.current
        if node and node.file:
            return node
        self.tell(f"Select a file first: only a file {only_a_file}.")
        return None

    def action_links(self) -> None:
        if (inventory := self._inventory(whole=True)) and (node := self._current_file("has links")) and node.file:
            choose_link(self, links_of(node.file, inventory), "This file has no links, and none leads to it.")

    async def on_page_opened(self) -> None:
        if len(links := self.reader.current_links) == 1:
            await follow(self, links[0])
        else:
            choose_link(self, links, "There is no link here to follow.")

    async def on_painter_clicked(self, event: Painter.Clicked) -> None:
        event.stop()
        await follow(self, event.link)
