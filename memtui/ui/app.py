"""Wires the screens together."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.screen import Screen

from memtui.errors import MemtuiError
from memtui.masking import MASKER
from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.service.opening import Discovery, memory_at
from memtui.state.config import Config, ConfigError
from memtui.ui import themes
from memtui.ui.base import BaseApp
from memtui.ui.keys import KEYS, checked_keymap, display, press
from memtui.wording import suggestion

if TYPE_CHECKING:  # a start needs only one of the two screens
    from memtui.ui.overview.feed import OverviewFeed
    from memtui.ui.overview.screen import Destination
    from memtui.ui.session import Session
    from memtui.ui.workspace import Workspace

_OPENING_SECONDS = 15
_LIST_SECONDS = 2
"""How long keys that were typed ahead wait for the list that they are meant for."""


class MemtuiApp(BaseApp, inherit_bindings=False):
    TITLE = "memtui"
    ENABLE_COMMAND_PALETTE = False  # it has a remappable key of ours
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False),
        # With priority, it works in dialogs too.
        Binding(KEYS["show_secrets"].keys, "show_secrets", show=False, priority=True, id="show_secrets"),
    ]

    def __init__(self, start: Memory | Discovery | None, config: Config, view: str = "memory") -> None:
        """Without a memory, the app starts on the Overview."""
        memory = start if isinstance(start, Memory) else None
        super().__init__(checked_keymap(config.keys), view if memory else "overview")
        self._config, self._view = config, view
        self._found = start if isinstance(start, Discovery) else None
        self._first = self._session_on(memory) if memory else None
        self._workspace: Workspace | None = None
        self._overview: OverviewFeed | None = None
        self.wants_demo = False
        """Whether it quit to make way for the demo, which runs in a home folder of its own."""
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        if config.theme not in self.available_themes:
            known = tuple(self.available_themes)
            raise ConfigError("theme", f"'{config.theme}' is not known; {suggestion(config.theme, known)}")
        self.start_in_theme(config.theme)

    def get_default_screen(self) -> Screen[None]:
        return self._new_workspace(self._first, self._view) if self._first else self._new_overview()

    def on_unmount(self) -> None:
        self.jobs.close()

    def _session_on(self, memory: Memory) -> "Session":
        from memtui.ui.session import Session

        return Session(self, memory, self._config)

    def _new_workspace(self, session: "Session", view: str) -> "Workspace":
        from memtui.ui.workspace import Workspace

        self._workspace = Workspace(session, view)
        return self._workspace

    def _new_overview(self) -> Screen[None]:
        from memtui.ui.overview.feed import OverviewFeed
        from memtui.ui.overview.screen import OverviewScreen

        self._overview = feed = self._overview or OverviewFeed(self.jobs, self._config, self._found)
        if self._workspace:
            feed.return_from(self._workspace.session.memory)
        return OverviewScreen(feed, self._go, can_leave=bool(self._workspace))

    def action_switch_agent(self) -> None:
        self.clear_notifications()  # they are about the open memory
        self.push_screen(self._new_overview())

    async def _go(self, to: "Destination") -> None:
        """From the Overview into a memory. One that is open already stays as it was left."""
        if to.agent is None:
            self.wants_demo = True
            self.exit()
            return
        workspace, view = self._workspace, to.view or self._view
        is_open = workspace and workspace.session.memory.path.resolve() == to.agent.path.resolve()
        session = None if is_open else await self._opened(to.agent)
        if self._overview:
            self._overview.pause()
        if workspace is None:
            assert session
            await self.push_screen(workspace := self._new_workspace(session, view))
        else:
            with self.batch_update():
                await self.pop_screen()
                await (workspace.switch_to(session, view) if session else workspace.show(view))
        await self._arrive(workspace, to)

    async def _opened(self, agent: Agent) -> "Session":
        layout = self._overview.forced_layout(agent.path) if self._overview else None
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                return await self.work(lambda: self._session_on(memory_at(agent.path, layout)), "opening")
        except TimeoutError:
            self.jobs.cancel("opening")
            raise MemtuiError(f"the memory did not open within {_OPENING_SECONDS} s") from None

    async def _arrive(self, workspace: "Workspace", to: "Destination") -> None:
        from memtui.ui.view import ShowFact, ShowItem

        session = workspace.session
        if hit := to.hit:
            if session.is_past or session.line.branch:
                session.go(None, session.memory)
            workspace.post_message(ShowFact(hit.path, "" if hit.kind == "name" else hit.text, hit.place))
        elif to.item:
            workspace.post_message(ShowItem(to.item))
            await self.until(lambda: bool(session.reviews.current or session.reviews.error), _LIST_SECONDS)
        elif to.is_gate:
            # It is an action of its own, so it can begin only when this one has ended.
            workspace.call_after_refresh(partial(press, workspace, "gate"))

    def action_help(self) -> None:
        from memtui.ui.dialogs.help import Help

        self.push_screen(Help(self.screen))

    def action_palette(self) -> None:
        from textual.command import CommandPalette

        from memtui.ui.dialogs.help import KeyCommands

        self.push_screen(CommandPalette([KeyCommands], placeholder="Search for a command…"))

    def action_show_secrets(self) -> None:
        MASKER.shows_secrets = not MASKER.shows_secrets
        self.mask_again()
        again = f"{display(self.key_of('show_secrets'))} masks them again."
        self.tell(f"Secrets are shown. {again}" if MASKER.shows_secrets else "Secrets are masked.", replace=True)

    def action_light_or_dark(self) -> None:
        self.theme = themes.LIGHT.name if self.current_theme.dark else themes.DARK.name
