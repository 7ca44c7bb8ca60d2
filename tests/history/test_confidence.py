import pytest

from memtui import wording
from memtui.history.index import Event, Life
from memtui.memory.facts import Change
from memtui.review.confidence import confidence


def ago(days):
    return int(wording.now()) - days * 86400


def event(days, change=Change.ADDED, tag="reflection", returned=False):
    return Event("c1", ago(days), "Ana", tag, change, returned, "a.md", None, "Fact.", None, "")


@pytest.mark.parametrize(
    ("events", "known", "level", "weights"),
    [
        ([event(1)], {}, "medium", [0, 1]),
        ([event(400), event(1, Change.MOVED)], {}, "low", [0, -1]),
        ([event(400)], {"confirmed": ago(1)}, "high", [3, 0]),
        ([event(400)], {"confirmed": ago(300)}, "medium", [1, 0]),
        ([event(100, tag="human")], {}, "high", [2, 0]),
        ([event(100)], {"approved": {"c1"}}, "high", [2, 0]),
        ([event(120), *[event(100, Change.REWORDED)] * 3], {}, "low", [0, 0, -1]),
        ([event(120), event(110, Change.REMOVED), event(100, returned=True)], {}, "low", [0, 0, -1]),
        ([event(9), event(2, Change.REMOVED), event(1, tag="human", returned=True)], {}, "medium", [0, 1, -1]),
        ([event(1)], {"rivals": {"Fact.": "Not so."}}, "low", [0, 1, -3]),
        ([event(1)], {"rivals": None}, "medium", [0, 1, 0]),
    ],
)
def test_confidence_adds_up_its_evidence(events, known, level, weights):
    life = Life("Fact.", "a.md", True, tuple(events))
    found = confidence(life, **{"confirmed": None, "approved": (), "rivals": {}} | known)
    assert (found.level, [each.weight for each in found.evidence]) == (level, weights)
