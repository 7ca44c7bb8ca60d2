"""The Overview's rows and its cursor. They outlast the screen, so that it comes back as it was left."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.service.opening import Discovery
from memtui.state.config import Config
from memtui.ui.jobs import Jobs

if TYPE_CHECKING:
    from memtui.service.overview import OverviewReader
    from memtui.service.summaries import Overview, Summary


class Row(NamedTuple):
    agent: Agent
    summary: "Summary | None" = None


class OverviewFeed:
    def __init__(self, jobs: Jobs, config: Config, found: Discovery | None) -> None:
        self._jobs, self._config, self.found = jobs, config, found
        self._reader: OverviewReader | None = None
        self.opened: dict[Agent, str | None] = {}
        """Those opened in this run, which may be nowhere that memtui looks; each with any layout forced on it."""
        self.overview: Overview | None = None
        self.selected: Path | None = None

    @property
    def rows(self) -> list[Row]:
        if self.overview:
            return [Row(each.agent, each) for each in self.overview.summaries]
        return [Row(agent) for agent in self.found.including(self.opened)] if self.found else []

    @property
    def problems(self) -> list[str]:
        return list(known.problems) if (known := self.overview or self.found) else []

    def return_from(self, memory: Memory) -> None:
        """The cursor is to be on it, and what was known of it may be out of date by now."""
        listed = next((row.agent for row in self.rows if row.agent.path.resolve() == memory.path), None)
        agent = listed or memory.agent._replace(path=memory.path)
        if memory.forced or not listed:
            self.opened[agent] = memory.forced
        self.selected = agent.path
        if self.overview:
            summaries = (
                each._replace(is_outdated=True) if each.agent.path == self.selected else each
                for each in self.overview.summaries
            )
            self.overview = self.overview._replace(summaries=list(summaries))

    def forced_layout(self, path: Path) -> str | None:
        return next((layout for agent, layout in self.opened.items() if agent.path.resolve() == path.resolve()), None)

    def look(self, changed: Callable[[], object], hurry: bool = False, afresh: bool = False) -> None:
        """Read what has changed. A look that is under way does that itself, unless this one is more pressing."""
        opened = dict(self.opened)

        def read() -> Iterator["Overview"]:
            from memtui.service.overview import OverviewReader

            self._reader = self._reader or OverviewReader(self._config, self.found)
            return self._reader.look(opened, hurry, afresh)

        def take(overview: "Overview") -> None:
            self.overview = overview
            changed()

        if hurry or afresh or not self._jobs.busy(self):
            self._jobs.stream(self, read, take)

    def pause(self) -> None:
        self._jobs.cancel(self)
