"""Makes reflections wait for approval: a post-merge hook saves each one and takes its merge back."""

from memtui.review.gate.escapes import escape_cause
from memtui.review.gate.status import GateStatus, gate_status

__all__ = ["LIMITS", "GateStatus", "escape_cause", "gate_status"]

LIMITS = (
    "The gate cannot hold the agent's own commits, or reflections that run on a server or another machine. "
    "A reflection also gets past if another commit lands on it before it is taken back, "
    "or if it comes in by anything but a merge of its branch. All of these appear under Applied."
)
