"""Letta Code: `system/` (v1) and root files (v2)."""

from memtui.agents.letta.layout import LettaRoot, LettaShared, LettaSystem

__all__ = ["LettaRoot", "LettaShared", "LettaSystem"]
