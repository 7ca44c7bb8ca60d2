"""Codex's memories."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts

_OFF_IN_AN_AUDIT = ("memories", "shell_tool", "view_image", "goals", "hooks", "apps", "plugins", "multi_agent")


def _layouts() -> Layouts:
    from memtui.agents.codex.layout import Codex

    return (Codex,)


def _integrate(remove: bool) -> IntegrationReport:
    from memtui.agents.codex.integration import add_skill, remove_skill

    if remove:
        return IntegrationReport((remove_skill(),))
    return IntegrationReport((add_skill(),), to_track=tuple(agent.path for agent in _layouts()[0].discover()))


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
    integration=Integration(
        "codex",
        "Add the skill $memtui to Codex, which says how many items wait for review.",
        {"--remove": "Take the skill away again."},
        _integrate,
    ),
)
