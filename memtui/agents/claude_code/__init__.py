"""Claude Code's auto memory."""

from memtui.agents.claude_code.layout import ClaudeCode

__all__ = ["ClaudeCode"]
