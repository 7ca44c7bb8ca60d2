"""Notes that belong to no agent that memtui knows."""

from memtui.agents import AgentKind, Layouts


def _layouts() -> Layouts:
    from memtui.agents.plain.layout import Plain

    return (Plain,)


KIND = AgentKind("Plain notes", ("plain",), _layouts)
