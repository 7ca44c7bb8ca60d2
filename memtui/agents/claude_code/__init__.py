"""Claude Code's auto memory."""

from contextlib import suppress

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts
from memtui.errors import MemtuiError


def _layouts() -> Layouts:
    from memtui.agents.claude_code.layout import ClaudeCode

    return (ClaudeCode,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.claude_code.hook import add_integration, remove_integration
    from memtui.agents.memories import open_memory

    report = IntegrationReport(remove_integration() if remove else add_integration())
    for agent in () if remove else _layouts()[0].discover():
        with suppress(MemtuiError):  # `track` says what is wrong with it
            open_memory(agent.path)  # this begins its history, so that the next turn has something to differ from
    return report


KIND = AgentKind(
    "Claude Code",
    ("claude-code",),
    _layouts,
    # With auto memory on, it would write to the live memory and not to the copy that is reviewed.
    task_command=(
        *("claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash(mv *)", "Bash(rm *)"),
        *("--no-session-persistence", "--settings", '{"autoMemoryEnabled":false}', "--add-dir", "{source}"),
    ),
    integration=Integration(
        "claude-code",
        "Give Claude Code snapshots of its memory, a status line, and /memtui.",
        {"--remove": "Take them away again."},
        _integrate,
    ),
)
