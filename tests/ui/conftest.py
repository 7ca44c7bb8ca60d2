import threading

import pytest


@pytest.fixture(autouse=True)
def instant_reactions(monkeypatch):
    """A test has read the screen as soon as it is drawn."""
    monkeypatch.setattr("memtui.ui.review.view._REACTION_SECONDS", 0)


@pytest.fixture
def hold(monkeypatch):
    """Makes calls of a function wait, where `when` says so, until the event that is returned is set."""
    go = threading.Event()

    def hold(owner, name, when=lambda **_: True):
        real = getattr(owner, name)

        def held(*args, **kwargs):
            if when(**kwargs):
                go.wait()
            return real(*args, **kwargs)

        monkeypatch.setattr(owner, name, held)
        return go

    yield hold
    go.set()
