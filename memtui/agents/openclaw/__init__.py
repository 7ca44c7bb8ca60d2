"""OpenClaw's workspace."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.openclaw.layout import OpenClaw

    return (OpenClaw,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.openclaw.integration import add_command, remove_command

    return IntegrationReport(tuple(remove_command() if remove else add_command()))


KIND = AgentKind(
    "OpenClaw",
    ("openclaw",),
    _layouts,
    task_command=("openclaw", "agent", "exec", "--message-file", "-"),
    integration=Integration(
        "openclaw",
        "Add /memtui to OpenClaw's chats, which says how many items wait.",
        {"--remove": "Take the command away again."},
        _integrate,
    ),
)
