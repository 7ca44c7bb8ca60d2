"""A screen's keys and the tables of handlers agree."""

import pytest

from memtui.ui import handlers
from memtui.ui.health.view import HealthView
from memtui.ui.history.view import HistoryView
from memtui.ui.memory.view import MemoryView
from memtui.ui.review.view import ReviewView
from memtui.ui.view import View

VIEWS = {"memory": MemoryView, "history": HistoryView, "review": ReviewView, "health": HealthView}


def bound(action, *views):
    keys = [each for view in (View, *views) for each in view.BINDINGS]
    return {each.id for each in keys if each.action.startswith(f"screen.{action}(")}


@pytest.mark.parametrize("name", VIEWS)
def test_each_changing_key_has_a_handler_and_each_handler_a_key(name):
    assert bound("change", VIEWS[name]) == set(handlers.for_changes(name))


def test_so_do_the_keys_that_screens_share():
    assert bound("trace", *VIEWS.values()) == set(handlers.for_tracing())
    assert bound("travel", *VIEWS.values()) == set(handlers.for_travel())
