"""One module for each kind of agent. To support another, write its Layout and list it here."""

from memtui.agents.claude_code import ClaudeCode
from memtui.agents.codex import Codex
from memtui.agents.letta import LettaRoot, LettaShared, LettaSystem
from memtui.agents.openclaw import OpenClaw
from memtui.agents.plain import Plain
from memtui.memory.layout import Layout

LAYOUTS: tuple[type[Layout], ...] = (LettaShared, LettaRoot, LettaSystem, Codex, ClaudeCode, OpenClaw, Plain)
"""Of two with equal evidence, the first wins. Each family's last fits any revision, and Plain any folder."""

BY_NAME = {layout.name: layout for layout in LAYOUTS}
