"""Claude Code's auto memory."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.claude_code.layout import ClaudeCode

    return (ClaudeCode,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.claude_code.integration import add_integration, remove_integration

    if remove:
        return IntegrationReport(remove_integration())
    return IntegrationReport(add_integration(), to_track=tuple(agent.path for agent in _layouts()[0].discover()))


KIND = AgentKind(
    "Claude Code",
    ("claude-code",),
    _layouts,
    # With auto memory on, it would write to the live memory and not to the copy that is reviewed.
    task_command=(
        *("claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash(mv *)", "Bash(rm *)"),
        *("--no-session-persistence", "--settings", '{"autoMemoryEnabled":false}', "--add-dir", "{source}"),
    ),
    audit_command=(
        *("claude", "-p", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--settings", '{"autoMemoryEnabled":false,"disableAllHooks":true}'),
    ),
    integration=Integration(
        "claude-code",
        "Give Claude Code snapshots of its memory, a status line, and /memtui.",
        {"--remove": "Take them away again."},
        _integrate,
    ),
)
