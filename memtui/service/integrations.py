"""Connects memtui to an agent, or takes it away again."""

from collections.abc import Mapping

from memtui.agents import IntegrationReport
from memtui.agents.registry import INTEGRATIONS


def run_integration(name: str, flags: Mapping[str, bool]) -> IntegrationReport:
    return INTEGRATIONS[name].run(**flags)
