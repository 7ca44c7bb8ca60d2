"""Wires the screens together."""

from contextlib import ExitStack
from pathlib import Path

from textual.binding import Binding
from textual.screen import Screen

from memtui.errors import MemtuiError
from memtui.masking import MASKER
from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.service.opening import discover, memory_at
from memtui.state.config import Config, ConfigError
from memtui.ui import themes
from memtui.ui.base import BaseApp
from memtui.ui.keys import KEYS, checked_keymap, display
from memtui.ui.session import Session
from memtui.ui.workspace import Workspace
from memtui.wording import suggestion


class MemtuiApp(BaseApp, inherit_bindings=False):
    TITLE = "memtui"
    ENABLE_COMMAND_PALETTE = False  # it has a remappable key of ours
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False),
        # With priority, it works in dialogs too.
        Binding(KEYS["show_secrets"].keys, "show_secrets", show=False, priority=True, id="show_secrets"),
    ]

    def __init__(self, memory: Memory | None, config: Config, view: str = "memory") -> None:
        """Without a memory, the app starts by asking for one."""
        super().__init__(checked_keymap(config.keys), view)
        self._config, self._view = config, view
        self._first = Session(self, memory, config) if memory else None
        self._scratch = ExitStack()
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        if config.theme not in self.available_themes:
            known = tuple(self.available_themes)
            raise ConfigError("theme", f"'{config.theme}' is not known; {suggestion(config.theme, known)}")
        self.start_in_theme(config.theme)

    def get_default_screen(self) -> Screen[None]:
        return Workspace(self._first, self._view) if self._first else Screen()

    def on_mount(self) -> None:
        if not self._first:
            self.read_all_sheets()
            self.action_switch_agent()

    def on_unmount(self) -> None:
        self.jobs.close()
        self._scratch.close()

    def action_switch_agent(self) -> None:
        from memtui.ui.dialogs.agents import AgentPicker

        self.jobs.run(
            "agents",
            discover,
            lambda found: self.push_screen(AgentPicker(*found, self.jobs, self._config), self._picked),
        )

    def _picked(self, agent: Agent | None) -> None:
        def failed(error: MemtuiError) -> None:
            self.complain(error)
            self.action_switch_agent()

        if agent:
            self.jobs.run("agents", lambda: Session(self, self._open(agent), self._config), self._enter, failed)
        elif not any(isinstance(screen, Workspace) for screen in self.screen_stack):
            self.exit()

    def _open(self, agent: Agent) -> Memory:
        from memtui.ui.dialogs.agents import DEMO

        if agent is not DEMO:
            return memory_at(agent.path)
        from tempfile import TemporaryDirectory

        from memtui.demo import build_demo

        folder = Path(self._scratch.enter_context(TemporaryDirectory(prefix="memtui-demo-")))
        build_demo(folder)
        return memory_at(folder)

    def _enter(self, session: Session) -> None:
        if workspace := next((screen for screen in self.screen_stack if isinstance(screen, Workspace)), None):
            workspace.call_later(workspace.switch_to, session)
        else:
            self.push_screen(Workspace(session, self._view))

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
