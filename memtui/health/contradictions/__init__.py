"""Finds current facts that cannot both be true."""

from memtui.health.contradictions.comparison import changed_figure
from memtui.health.contradictions.finder import Clash, ClashFinder

__all__ = ["Clash", "ClashFinder", "changed_figure"]
