"""Every command, by the section of the help that lists it and the module that defines it."""

from importlib import import_module

import click

SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Opening": {"app": ("open", "demo", "completion")},
    "Reading": {"browse": ("agents", "ls", "prompt", "log", "show", "export")},
    "Changing": {"edit": ("move", "mv", "unpack", "rm", "forget", "edit", "new", "replace", "lock", "unlock")},
    "Taking back": {"undo": ("undo", "redo", "revert", "restore", "ops", "erase")},
    "Reviewing": {"review": ("review", "pin", "unpin"), "gate": ("gate",)},
    "Tracing": {"search": ("search", "lineage", "forgotten"), "facts": ("fates", "transcript", "confirm", "recall")},
    "Exploring": {"branches": ("compare", "branch", "merge", "bisect")},
    "Health": {"health": ("check", "fix", "dismiss", "growth", "fit", "doctor")},
    "Syncing and tracking": {"sync": ("sync", "status"), "integrate": ("track",)},
    "Working with agents": {"runs": ("propose", "task", "runs"), "integrate": ("integrate",)},
}
MODULES = {name: module for section in SECTIONS.values() for module, names in section.items() for name in names}


def load(name: str) -> click.Command:
    defined = vars(import_module(f"memtui.cli.{MODULES[name]}")).values()
    return next(each for each in defined if isinstance(each, click.Command) and each.name == name)


def in_section(title: str) -> dict[str, click.Command]:
    return {name: load(name) for names in SECTIONS[title].values() for name in names}
