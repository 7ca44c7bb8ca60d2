"""OpenClaw's workspace."""

from memtui.agents import AgentKind, Layouts


def _layouts() -> Layouts:
    from memtui.agents.openclaw.layout import OpenClaw

    return (OpenClaw,)


KIND = AgentKind("OpenClaw", ("openclaw",), _layouts)
