"""Tells which of a snapshot's files the agent wrote. It is noted then, because transcripts are swept."""

import time
from collections import defaultdict
from collections.abc import Mapping

from memtui.memory.layout import Layout
from memtui.memory.writes import RecordedWrite, explain, recorded_writes

_LAG_SECONDS, _PAUSE_SECONDS = 1.0, 0.2


def transcripts_by_path(layout: Layout, texts: Mapping[str, tuple[str, str]], since: float) -> dict[str, str]:
    """For each file whose whole change recorded calls explain, the transcript of the last of them."""
    deadline = time.monotonic() + _LAG_SECONDS
    while True:
        calls = defaultdict[str, list[RecordedWrite]](list)
        for each in recorded_writes(layout, since):
            calls[each.write.path].append(each)
        found = {
            path: calls[path][-1].transcript
            for path, (old, new) in texts.items()
            if explain([each.write for each in calls[path]], old, new)
        }
        # An agent that is at work records a call a moment after the file has changed.
        if (
            len(found) == len(texts)
            or time.monotonic() > deadline
            or not layout.transcripts(time.time() - _LAG_SECONDS)
        ):
            return found
        time.sleep(_PAUSE_SECONDS)
