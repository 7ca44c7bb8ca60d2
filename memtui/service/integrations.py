"""Connects memtui to an agent, or takes it away again."""

from collections.abc import Mapping
from contextlib import suppress

from memtui.agents import IntegrationReport
from memtui.agents.memories import open_memory
from memtui.agents.registry import INTEGRATIONS
from memtui.errors import MemtuiError


def run_integration(name: str, flags: Mapping[str, bool]) -> IntegrationReport:
    report = INTEGRATIONS[name].run(**flags)
    for path in report.to_track:
        with suppress(MemtuiError):  # `track` says what is wrong with it
            open_memory(path)
    return report
