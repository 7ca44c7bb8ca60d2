"""The index of a memory's whole history, and what it answers: the life of a fact, and search."""

from memtui.history.index.index import Index
from memtui.history.index.values import Address, Event, Hit, Life, Progress

__all__ = ["Address", "Event", "Hit", "Index", "Life", "Progress"]
