"""A memory that has come apart from its project, or that several projects load."""

from collections.abc import Iterator, Mapping

from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.layout import Agent

_WHOLE = (Citation(""),)


class Orphaned(Rule[None]):
    id = "orphaned"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        agent, stranding = survey.layout.agent(), survey.layout.stranding(survey.project)
        if agent.orphaned and survey.files:
            fixes = [_move(agent, each) for each in stranding.successors]
            advice = (
                "The memory is named after the project's path, so it stays behind when that changes. "
                "If no fix names the right project, add `--project FOLDER` to `memtui fix`."
            )
            message = f"Nothing loads this memory any more: {agent.orphaned}"
            yield self.finding("warning", message, _WHOLE, fixes, advice, about=["orphaned"])
        for stray in stranding.strays:
            message = f"A memory that nothing loads may belong here: {stray.orphaned}"
            fixes = [_move(stray, agent)]
            yield self.finding("info", message, _WHOLE, fixes, f"It is in {stray.path}.", about=[str(stray.path)])
        if projects := list(map(str, stranding.sharers)):
            message = f"These projects all load and write this one memory: {', '.join(projects)}"
            yield self.finding("warning", message, _WHOLE, advice=stranding.parting_advice, about=projects)


def _move(source: Agent, destination: Agent) -> Fix:
    label = f"Move the memory of {source.name} to {destination.project or destination.path}"
    return Fix(label, moves_memory=(source.path, destination.path))
