"""Claude Code's auto memory."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.claude_code.layout import ClaudeCode

    return (ClaudeCode,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.claude_code.hook import add_integration, remove_integration

    return IntegrationReport(remove_integration() if remove else add_integration())


KIND = AgentKind(
    "Claude Code",
    ("claude-code",),
    _layouts,
    task_command=("claude", "-p", "--permission-mode", "acceptEdits", "--add-dir", "{source}"),
    integration=Integration(
        "claude-code",
        "Give Claude Code snapshots of its memory, a status line, and /memtui.",
        {"--remove": "Take them away again."},
        _integrate,
    ),
)
