"""Textual's private names are used in one file, and Textual still has each of them."""

import ast
import inspect
import pkgutil
import re
from functools import cache
from importlib import import_module

import pytest
from textual.app import App
from textual.screen import Screen
from textual.widgets import Input

import memtui.ui
from memtui.ui import textual_private

USED = {
    App: {
        "_batch_count",
        "_close_messages_no_wait",
        "_context",
        "_driver",
        "_exception",
        "_fatal_error",
        "_notifications",
    },
    Screen: {"_compositor_refresh", "_dirty_widgets", "_on_timer_update", "_repaint_required"},
    Input: {"_value"},
}


@cache
def private_names(cls):
    return set(re.findall(r"(?:def |self\.|self\.app\.)(_[a-z]\w*)", inspect.getsource(cls)))


def textuals_names(cls):
    return {name for base in cls.__mro__ if base.__module__.startswith("textual.") for name in private_names(base)}


@pytest.mark.parametrize("cls", USED)
def test_textual_still_has_the_names(cls):
    assert USED[cls] <= textuals_names(cls)


@pytest.mark.parametrize(
    ("cls", "use"), [(App, "self._fatal_error()"), (Screen, "self._compositor_refresh()"), (Input, "self._value")]
)
def test_textual_still_calls_what_is_overridden(cls, use):
    assert use in inspect.getsource(cls)


def test_every_name_in_use_is_listed():
    used = set(re.findall(r"(?:def |\.)(_[a-z]\w*)", inspect.getsource(textual_private)))
    assert used == set().union(*USED.values())


def test_no_other_file_uses_or_shadows_a_private_name():
    found = []
    for info in pkgutil.walk_packages(memtui.ui.__path__, "memtui.ui."):
        if (module := import_module(info.name)) is textual_private:
            continue
        for node in ast.walk(ast.parse(inspect.getsource(module))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("textual"):
                paths = (f"{node.module}.{each.name}" for each in node.names)
                found += [(info.name, path) for path in paths if "._" in path]
        for cls in vars(module).values():
            if inspect.isclass(cls) and cls.__module__ == info.name and (theirs := textuals_names(cls)):
                found += [(cls.__name__, name) for name in private_names(cls) & theirs]
    assert found == []
