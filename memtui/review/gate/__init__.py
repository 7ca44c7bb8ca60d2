"""Makes reflections wait for approval: a post-merge hook saves each one and takes its merge back."""

from memtui.review.gate.escapes import escape_cause
from memtui.review.gate.status import GateStatus, gate_status

__all__ = ["LIMITS", "GateStatus", "escape_cause", "gate_status"]

LIMITS = (
    "The gate cannot hold the agent's own edits, or reflections that run on a server or another machine. "
    "A reflection also gets past if the memory changes again before the gate can take it back, "
    "or if it is applied in another way than Letta's usual one. All of these appear under Applied."
)
