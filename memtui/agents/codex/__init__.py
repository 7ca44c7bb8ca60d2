"""Codex's memories."""

from memtui.agents import AgentKind, Layouts


def _layouts() -> Layouts:
    from memtui.agents.codex.layout import Codex

    return (Codex,)


KIND = AgentKind(
    "Codex",
    ("codex",),
    _layouts,
    task_command=("codex", "exec", "--sandbox", "workspace-write", "--ephemeral", "--disable", "memories", "-"),
)
