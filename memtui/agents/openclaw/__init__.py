"""OpenClaw's workspace."""

from memtui.agents.openclaw.layout import OpenClaw

__all__ = ["OpenClaw"]
