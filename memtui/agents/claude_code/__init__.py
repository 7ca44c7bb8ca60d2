"""Claude Code's auto memory."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.claude_code.layout import ClaudeCode

    return (ClaudeCode,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.claude_code.hook import add_hook, remove_hook

    return IntegrationReport((remove_hook() if remove else add_hook(),))


KIND = AgentKind(
    "Claude Code",
    ("claude-code",),
    _layouts,
    task_command=("claude", "-p", "--permission-mode", "acceptEdits", "--add-dir", "{source}"),
    integration=Integration(
        "claude-code",
        "Have Claude Code take a snapshot of its memory after each turn.",
        {"--remove": "Take the hook away again."},
        _integrate,
    ),
)
