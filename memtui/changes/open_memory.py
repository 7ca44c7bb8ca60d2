"""One memory with what is needed to change it: the user's settings, their stored state, and a way to make Plans."""

import os
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.git.objects import Person
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.state.config import Config
from memtui.state.drafts import Drafts
from memtui.state.operations import Details, OperationLog
from memtui.state.person import find_person
from memtui.system import is_terminal

# Review's first frame reads from an open memory, and should not wait for the code that writes.
if TYPE_CHECKING:
    from memtui.changes.merge.conflicts import Answers
    from memtui.changes.plan import Plan, Recipe
    from memtui.changes.staging import Staging

RUNNING_AS = "MEMTUI_AGENT"
"""The variable in which `memtui propose` gives its command the agent's `Name <address>`."""


class OpenMemory:
    def __init__(self, memory: Memory, config: Config, measurer: Measurer, acts_as: Person | None = None) -> None:
        self._acts_as = acts_as
        self.memory, self.config, self.measurer = memory, config, measurer
        self.repo = memory.repo
        self.folder = memory.work_folder
        self.log = OperationLog(self.folder, self._upgraded)
        self.drafts = Drafts(self.folder)

    def on(self, memory: Memory) -> "OpenMemory":
        """Another branch of this memory, with the same settings."""
        return OpenMemory(memory, self.config, self.measurer)

    def as_agent(self, agent: Person) -> "OpenMemory":
        """For a write that nobody has reviewed. It lands in that agent's name, and accepts nothing."""
        return OpenMemory(self.memory, self.config, self.measurer, agent)

    def _upgraded(self, details: Details) -> Details:
        from memtui.memory.format1 import upgraded_details

        return upgraded_details(self.memory, details)

    @property
    def agents_own(self) -> "OpenMemory":
        """The same, on the agent's own branch."""
        return self.on(self.memory.agents_own)

    def calling_agent(self) -> Person | None:
        """The agent that is running memtui, if one is. This guards against accidents; it is no security boundary."""
        if self._acts_as:
            return self._acts_as
        name, _, email = os.environ.get(RUNNING_AS, "").rpartition(" <")
        if name and not is_terminal(0):
            return Person(name, email.removesuffix(">"))
        family = self.memory.layout().family
        return next(filter(None, (each.calling_agent(each.family == family) for each in self.memory.layouts)), None)

    def require_person(self, action: str) -> None:
        """Every decision that is the person's asks this first."""
        if agent := self.calling_agent():
            raise MemtuiError(f"only a person can {action}, and this is the shell of an agent ({agent.name})")

    def person(self) -> Person:
        return self.calling_agent() or find_person(self.config)

    def stage(self, answers: "Answers | None" = None) -> "Staging":
        from memtui.changes.staging import Staging

        self.memory.catch_up()
        return Staging(self.memory, self.memory.head(), self.measurer, dict(answers or {}))

    def plan(self, recipe: "Recipe", answers: "Answers | None" = None) -> "Plan":
        """Work out what `recipe` would do to the memory as it is now. Changes nothing."""
        from memtui.changes.validation import make_plan

        return make_plan(self, self.stage(answers), recipe)
