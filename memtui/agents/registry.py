"""The kinds of agent that memtui knows. To support another, write its package and list it here."""

from functools import cache

from memtui.agents import AgentKind, Layouts, claude_code, codex, hermes, letta, openclaw, plain

KINDS = (letta.KIND, claude_code.KIND, codex.KIND, hermes.KIND, openclaw.KIND, plain.KIND)
"""Of two with equal evidence, the first wins. The last takes any folder."""

LAYOUT_NAMES = tuple(name for kind in KINDS for name in kind.layout_names)
INTEGRATIONS = {kind.integration.name: kind.integration for kind in KINDS if kind.integration}


@cache
def all_layouts() -> Layouts:
    return tuple(layout for kind in KINDS for layout in kind.layouts())


def kind_of(layout_name: str) -> AgentKind:
    return next(kind for kind in KINDS if layout_name in kind.layout_names)
