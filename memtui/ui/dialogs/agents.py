"""Picks an agent, or the demo."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memtui import wording
from memtui.memory.layout import Agent
from memtui.state.config import Config
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.line import Line
from memtui.ui.jobs import Jobs

if TYPE_CHECKING:
    from memtui.service.summary import Summary

DEMO = Agent("an invented agent with months of history", "Open the demo", Path())
_NONE_FOUND = (
    "memtui found no agent on this machine.\nRun `memtui PATH` to open a memory kept elsewhere, or try the demo first."
)


class AgentPicker(Choice[Agent]):
    """The list shows at once; each memory's cost and open reviews follow."""

    def __init__(self, agents: Sequence[Agent], problems: Sequence[str], jobs: Jobs, config: Config) -> None:
        note = "\n".join([*problems, *[_NONE_FOUND] * (not agents)])
        super().__init__("Agents" if agents else "Welcome to memtui", [*agents, DEMO], self._draw, note)
        self._agents, self._jobs, self._config = agents, jobs, config
        self._summaries: dict[Path, Summary] = {}

    def on_mount(self) -> None:
        def read() -> Iterator["Summary"]:
            from memtui.service.summary import summaries

            return summaries(self._agents, self._config)

        if self._agents:
            self._jobs.stream(self, read, self._add)

    def on_unmount(self) -> None:
        self._jobs.cancel(self)

    def _add(self, summary: "Summary") -> None:
        self._summaries[summary.agent.path] = summary
        self.rows.refresh()

    def _draw(self, agent: Agent, width: int) -> Line:
        name = Line(agent.name, "accent" if agent is DEMO else "bold").fit(20).add(" ")
        if agent is DEMO:
            return name.add(agent.id, "muted")
        right = _figures(self._summaries.get(agent.path))
        right.add(f" {wording.age(agent.last_active) if agent.last_active else '':>6}", "muted")
        name.add(f"{agent.home:12}", "accent").add(agent.id if width - right.width > 44 else "", "muted")
        return name.against(right, width)


def _figures(summary: "Summary | None") -> Line:
    if summary is None or summary.tokens is None:
        return Line(f"{'unreadable' if summary else '…':>15}{'':14}", "bad" if summary else "muted")
    line = Line(f" {wording.amount(summary.tokens, summary.exact):>7} tokens")
    line = Line(f"{'folder is gone':>15}", "bad") if summary.is_gone else line
    if summary.open_reviews:
        return line.add(f"{summary.open_reviews:4,} to review", "warning")
    return line.add(" " * 14)
