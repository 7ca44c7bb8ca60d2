"""The help sheet and the command palette, both built from the keys that work right now."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from textual.binding import Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen

from memtui.memory.facts import SIGNS
from memtui.ui.dialogs.dialog import Sheet
from memtui.ui.draw.line import CHANGE_INKS, Line, columns, paragraph, rule
from memtui.ui.keys import ANYWHERE, KEYS, MOVING, bindings, display, live_keys, press
from memtui.ui.memory.tree import MARKS

_GROUPS = {"screen.change": "Act", "screen.trace": "Trace", "screen.travel": "Time and branches"}
"""This screen's keys, by the kind of their action."""
_LOOKING, _BEGIN = "Look", "To begin with"
_FIRST = (
    *("menu", "open", "back", "search", "undo"),
    *("show_memory", "show_history", "show_review", "show_health", "switch_agent", "quit"),
)
"""With these, the footer and the menu lead to all the rest."""
_MARKS = (
    *MARKS.values(),
    ("⚑", "key", "a pinned fact"),
    ("≈", "", "an estimate"),
    *((sign, CHANGE_INKS[change], f"a fact is {change}") for change, sign in SIGNS.items()),
    ("!", "warning", "has a warning"),
    ("!!", "bad", "has a serious warning"),
)


class Help(Sheet):
    BINDINGS = bindings("help")

    def __init__(self, screen: Screen[Any]) -> None:
        active, live = screen.active_bindings, live_keys(screen)
        groups = {_BEGIN: {key_id: live.pop(key_id) for key_id in _FIRST if key_id in live}}
        groups |= {each: {} for each in (*_GROUPS.values(), _LOOKING, ANYWHERE, MOVING)}
        for key_id, keys in live.items():
            groups[_group_of(active[keys[0]].binding)][key_id] = keys
        super().__init__("Keys", "", partial(_help_lines, groups))

    def action_help(self) -> None:
        self.close(None)


def _group_of(binding: Binding) -> str:
    place = KEYS[binding.id or ""].places[0]
    return place if place in (ANYWHERE, MOVING) else _GROUPS.get(binding.action.partition("(")[0], _LOOKING)


def _help_lines(keys_by_group: dict[str, dict[str, list[str]]], width: int) -> Iterator[Line]:
    count = max(width // 56, 1)
    column = (width - 3 * (count - 1)) // count
    blocks = [
        _block(
            title, [(Line(" ".join(map(display, keys)), "key"), KEYS[each].help) for each, keys in live.items()], column
        )
        for title, live in keys_by_group.items()
        if live
    ]
    blocks.append(_block("Marks", [(Line(sign, ink), meaning) for sign, ink, meaning in _MARKS], column))
    cells: list[list[Line]] = [[] for _ in range(count)]
    for block in blocks:
        min(cells, key=len).extend(block)
    yield from columns(cells, [column] * count, Line("   "))
    yield from paragraph("Change keys under [keys] in config.toml; the manual lists their ids.", width, "muted")


def _block(title: str, entries: list[tuple[Line, str]], width: int) -> list[Line]:
    margin = max(8, *(lead.width for lead, _ in entries))
    rows = (Line(text).wrap(width, Line(" " * (margin - lead.width)) + lead + Line("  ")) for lead, text in entries)
    return [rule(Line(title, "heading"), width), *chain.from_iterable(rows), Line()]


class KeyCommands(Provider):
    def _commands(self) -> Iterator[tuple[str, Content, Any]]:
        for key_id, keys in live_keys(self.screen).items():
            if MOVING not in KEYS[key_id].places and key_id != "palette":
                lead = Content.styled(f"{display(keys[0]):>6}  ", "bold $text-accent")
                yield KEYS[key_id].help, lead, partial(press, self.screen, key_id)
        yield "Choose a theme (set `theme` in the config to keep it)", Content(" " * 8), self.app.search_themes

    async def discover(self) -> Hits:
        for name, lead, run in self._commands():
            yield DiscoveryHit(lead + name, run, text=name)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for name, lead, run in self._commands():
            if score := matcher.match(name):
                yield Hit(score, lead + matcher.highlight(name), run, text=name)
