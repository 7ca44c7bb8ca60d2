"""The function that each key starts. A table imports its module when first needed, so the first frame does not wait."""

from collections.abc import Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from memtui.ui.view import View

if TYPE_CHECKING:
    from memtui.ui.health.view import HealthView
    from memtui.ui.history.view import HistoryView
    from memtui.ui.memory.view import MemoryView
    from memtui.ui.review.view import ReviewView

_View = TypeVar("_View", bound=View)
Handlers = Mapping[str, Callable[[_View], Coroutine[Any, Any, None]]]
"""By the key's id in `KEYS`."""


def for_changes(view_name: str) -> Handlers[Any]:
    """For the `change_bindings` of one screen."""
    own: dict[str, Callable[[], Handlers[Any]]] = {
        "memory": _memory,
        "history": _history,
        "review": _review,
        "health": _health,
    }
    return {**_anywhere(), **own[view_name]()}


def _anywhere() -> Handlers[View]:
    from memtui.ui.changes import actions

    return {
        "undo": actions.undo,
        "redo": actions.redo,
        "operations": actions.operations,
        "drafts": actions.drafts,
        "replace": actions.replace,
        "erase": actions.erase,
        "browser": actions.browser,
        "sync": actions.sync,
        "track": actions.track,
    }


def _memory() -> Handlers["MemoryView"]:
    from memtui.ui.memory import actions
    from memtui.ui.tracing.actions import confirm

    return {
        "move": actions.move,
        "edit": actions.edit,
        "edit_outside": actions.edit_outside,
        "forget": actions.forget,
        "new": actions.new,
        "rename": actions.rename,
        "unpack": actions.unpack,
        "lock": actions.lock,
        "pin": actions.pin,
        "confirm": confirm,
    }


def _history() -> Handlers["HistoryView"]:
    from memtui.ui.changes.purge import purge_from
    from memtui.ui.history import actions

    return {"revert": actions.revert, "restore": actions.restore, "purge": purge_from}


def _review() -> Handlers["ReviewView"]:
    from memtui.ui.changes.purge import purge_from
    from memtui.ui.review import actions, runs

    return {
        "approve": actions.approve,
        "reject": actions.reject,
        "edit": actions.edit,
        "edit_whole": actions.edit_whole,
        "gate": actions.gate,
        "older": actions.older,
        "refusals": actions.refusals,
        "fetch": actions.fetch,
        "purge": purge_from,
        "task": runs.start_task,
        "run": actions.run,
    }


def _health() -> Handlers["HealthView"]:
    from memtui.ui.health import actions

    return {
        "fix": actions.fix,
        "dismiss": actions.dismiss,
        "edit": actions.edit,
        "cost": actions.cost,
        "fit": actions.fit,
        "check_paths": actions.check_paths,
        "audit": actions.audit,
        "its_commit": actions.its_commit,
    }


def for_tracing() -> Handlers[View]:
    from memtui.ui.tracing import actions

    return {
        "search": actions.search,
        "lineage": actions.lineage,
        "transcript": actions.transcript,
        "fates": actions.fates,
        "forgotten": actions.forgotten,
    }


def for_travel() -> Handlers[View]:
    from memtui.ui.travel import actions, bisect, branches

    return {
        "travel": actions.travel,
        "visit": actions.visit,
        "earlier": actions.earlier,
        "later": actions.later,
        "resume": actions.resume,
        "compare": actions.compare,
        "branches": branches.branches,
        "new_branch": branches.new_branch,
        "bisect": bisect.bisect,
    }
