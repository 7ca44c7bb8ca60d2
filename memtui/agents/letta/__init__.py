"""Letta Code: `system/` (v1) and root files (v2)."""

from memtui.agents import AgentKind, Integration, IntegrationReport, Layouts


def _layouts() -> Layouts:
    from memtui.agents.letta.layout import LettaRoot, LettaShared, LettaSystem

    return (LettaShared, LettaRoot, LettaSystem)


def _integrate(as_memtui: bool, remove: bool) -> IntegrationReport:
    from memtui.agents.letta.integration import integrate

    return integrate(as_memtui, remove)


KIND = AgentKind(
    "Letta Code",
    ("letta-system", "letta-root"),
    _layouts,
    task_command=("letta", "--ephemeral", "--yolo", "-p", "{prompt}"),
    audit_command=("letta", "--ephemeral", "--tools=", "--no-skills", "--no-mods", "-p", "{prompt}"),
    integration=Integration(
        "letta",
        "Make /memory in Letta Code open memtui on the current agent.",
        {
            "--as-memtui": "Install it as /memtui, and leave Letta's own /memory alone.",
            "--remove": "Take it away again.",
        },
        _integrate,
        has_json=True,
    ),
)
