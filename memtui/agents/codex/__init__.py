"""Codex's memories."""

from memtui.agents import AgentKind, Layouts

_OFF_IN_AN_AUDIT = ("memories", "shell_tool", "view_image", "goals", "hooks", "apps", "plugins", "multi_agent")


def _layouts() -> Layouts:
    from memtui.agents.codex.layout import Codex

    return (Codex,)


KIND = AgentKind(
    "Codex",
    ("codex",),
    _layouts,
    task_command=("codex", "exec", "--sandbox", "workspace-write", "--ephemeral", "--disable", "memories", "-"),
    audit_command=(
        *("codex", "exec", "--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check"),
        *(f"--disable={each}" for each in _OFF_IN_AN_AUDIT),
        *("--config", 'web_search="disabled"', "-"),
    ),
)
