"""Hermes Agent's memory: two files of entries."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.hermes.layout import Hermes

    return (Hermes,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.hermes.integration import add_command, remove_command

    return IntegrationReport(tuple(remove_command() if remove else add_command()))


KIND = AgentKind(
    "Hermes",
    ("hermes",),
    _layouts,
    # With its memory tool, a task would write to the live memory and not to the copy that is reviewed.
    task_command=("hermes", "--toolsets", "file", "--oneshot", "{prompt}"),
    # This toolset is empty. Only `chat` heeds --ignore-rules, without which it would send its memory unmasked.
    audit_command=("hermes", "chat", "--quiet", "--ignore-rules", "--toolsets", "context_engine", "-q", "{prompt}"),
    integration=Integration(
        "hermes",
        "Add a /memtui command to Hermes, which lists what waits for review.",
        {"--remove": "Take the command away again."},
        _integrate,
    ),
)
