"""Commands that move, edit and forget."""

from collections.abc import Sequence
from functools import partial
from typing import IO, TYPE_CHECKING

import click

from memtui.cli.output import placed, print_json, say, warn
from memtui.cli.preview import Invocation, changing, conflict_option, parse_numbers
from memtui.errors import MemtuiError, UsageError
from memtui.text import EncodingError, require_text, with_line_ends

if TYPE_CHECKING:
    from memtui.changes.forget import FactName
    from memtui.changes.open_memory import OpenMemory
    from memtui.memory.facts import Place
    from memtui.service.action import Action

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
description_option = click.option("--description", metavar="TEXT", help="For a file whose frontmatter needs one.")
source_option = click.option(
    "--from", "source", type=click.File("rb"), metavar="FILE", help="Take the text from FILE (- for standard input)."
)


def _run_move(change: Invocation, action: "Action", descriptions: dict[str, str]) -> None:
    from memtui.changes.move import DescriptionNeeded

    while True:
        try:
            change.run(action)
            return
        except DescriptionNeeded as needed:
            if not change.may_ask:
                raise
            warn(f"{needed.path} needs a description there.")
            descriptions[needed.path] = click.prompt("Description", err=True)


def _destination(change: Invocation, typed: str) -> str:
    return change.path(typed) + "/" * typed.endswith("/")


@click.command()
@click.option("--in/--out", "into_context", default=None, help="Into context, or out of it.")
@click.option("--section", metavar="HEADING", help='Only this section of the file. "Parent > Child" names one of two.')
@click.option("--to", "destination", metavar="PATH", help="Where to, instead of the usual place.")
@description_option
@paths_argument
@changing
def move(
    change: Invocation,
    paths: tuple[str, ...],
    into_context: bool | None,
    section: str | None,
    destination: str | None,
    description: str | None,
) -> None:
    """Move files, folders or one section into or out of context."""
    from memtui.service.changes import move_files, move_section

    if into_context is None:
        raise UsageError("say which way: --in or --out")
    to, descriptions = None if destination is None else _destination(change, destination), {"": description or ""}
    if section is None:
        _run_move(change, move_files(change.opened, change.paths(paths), into_context, descriptions, to), descriptions)
    elif len(paths) > 1:
        raise UsageError("--section takes one file; put a heading of several words in quotes")
    else:
        change.run(move_section(change.opened, change.path(paths[0]), section, into_context, description or "", to))


@click.command()
@description_option
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.argument("destination", metavar="DEST")
@changing
def mv(change: Invocation, sources: tuple[str, ...], destination: str, description: str | None) -> None:
    """Rename or move files and folders, rewriting links."""
    from memtui.service.changes import rename_files

    paths, descriptions = change.paths(sources), {"": description or ""}
    _run_move(change, rename_files(change.opened, paths, descriptions, _destination(change, destination)), descriptions)


@click.command()
@description_option
@click.argument("folder")
@changing
def unpack(change: Invocation, folder: str, description: str | None) -> None:
    """Move everything in a folder up one level."""
    from memtui.service.changes import unpack_folder

    descriptions = {"": description or ""}
    _run_move(change, unpack_folder(change.opened, change.path(folder), descriptions), descriptions)


@click.command()
@paths_argument
@changing
def rm(change: Invocation, paths: tuple[str, ...]) -> None:
    """Forget files or folders."""
    from memtui.service.changes import remove_files

    change.run(remove_files(change.opened, change.paths(paths)))


@click.command()
@click.option("--all", "every", is_flag=True, help="Forget every fact that matches.")
@click.argument("text")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@changing
def forget(change: Invocation, text: str, paths: tuple[str, ...], every: bool) -> None:
    """Forget the fact that holds TEXT."""
    from memtui.service import changes

    names = changes.find_facts(change.opened, text, change.paths(paths), warn)
    if len(names) > 1 and not every:
        _list_facts(names)
        raise MemtuiError(f"{len(names):,} facts hold that text; give more of it, name the file, or pass --all")
    change.run(changes.forget(change.opened, names))


def _list_facts(names: "Sequence[FactName]") -> None:
    warn(*(f"  {name.path}: {placed(name.place or (), name.text[:200])}" for name in names[:20]))


def facts_holding(opened: "OpenMemory", text: str, paths: Sequence[str]) -> "list[tuple[str, Place, str]]":
    """The path, place and text of the fact that holds `text`, once for each place that has those very words."""
    from memtui.service.action import inner_path
    from memtui.service.changes import find_facts

    names = find_facts(opened, text, [inner_path(opened, path) for path in paths], warn)
    if len({name.text for name in names}) > 1:
        _list_facts(names)
        raise MemtuiError(f"{len(names):,} facts hold that text; give more of it")
    found: dict[Place, str] = {}
    for name in names:
        found.setdefault(name.place or (), name.path)
    return [(path, place, names[0].text) for place, path in found.items()]


def _read_text(source: IO[bytes]) -> str:
    try:
        return with_line_ends(require_text(source.read())[0])
    except EncodingError as error:
        raise MemtuiError(f"{source.name} is {error}; save it as UTF-8") from error


def _edit_draft(change: Invocation, path: str, new: bool, description: str = "", afresh: bool = False) -> None:
    from memtui.service.edit import discard_draft, editor_command, has_work, open_draft, run_editor, save

    command = editor_command()
    draft, resumed, caution = open_draft(change.opened, path, new, description, afresh)
    if caution:
        warn(caution)
    if resumed:
        warn("Continuing an earlier draft (`memtui edit --discard` starts afresh).")
    try:
        run_editor(command, draft)
        if has_work(draft):
            if change.run(save(change.opened, draft)):
                discard_draft(draft)
        elif change.as_json:
            print_json({"id": None, "applied": False})
        else:
            say("The text is as it was, so nothing was changed.")
    finally:
        if draft.file.exists() and has_work(draft):
            warn(f"The draft is kept in {draft.file}; `memtui edit` on the same file continues it.")
        else:
            discard_draft(draft)


@click.command()
@source_option
@click.option("--discard", is_flag=True, help="Throw an earlier draft of this file away first.")
@conflict_option
@click.argument("path")
@changing
def edit(change: Invocation, path: str, source: IO[bytes] | None, discard: bool) -> None:
    """Edit a file in $EDITOR, on a copy outside the checkout."""
    from memtui.service.edit import replace_file

    if source:
        change.run(replace_file(change.opened, change.path(path), partial(_read_text, source)))
    else:
        _edit_draft(change, change.path(path), new=False, afresh=discard)


@click.command()
@source_option
@description_option
@conflict_option
@click.argument("path")
@changing
def new(change: Invocation, path: str, source: IO[bytes] | None, description: str | None) -> None:
    """Add a file, written in $EDITOR."""
    from memtui.service.edit import add_file

    if source:
        change.run(add_file(change.opened, change.path(path), _read_text(source), description))
    else:
        _edit_draft(change, change.path(path), new=True, description=description or "")


@click.command()
@click.option("-E", "--regex", "is_pattern", is_flag=True, help="OLD is a pattern; NEW may use \\1 and \\g<name>.")
@click.option("-i", "--ignore-case", is_flag=True, help="Match upper and lower case alike.")
@click.option("-w", "--words", "whole_words", is_flag=True, help="Match only whole words.")
@click.option("--only", metavar="N,N", help="Only these matches, by their numbers in the preview.")
@click.argument("old")
@click.argument("new")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@changing
def replace(change: Invocation, old: str, new: str, paths: tuple[str, ...], only: str | None, **how: bool) -> None:
    """Replace text across the memory."""
    from memtui.service.files import snapshot_at
    from memtui.service.replace import Search, find_matches, replace_matches

    search = Search(old, new, within=tuple(map(change.path, paths)) or ("",), **how)
    matches = find_matches(change.opened.memory, snapshot_at(change.opened.memory), search).matches
    chosen = parse_numbers(only, len(matches)) if only is not None and matches else range(1, len(matches) + 1)
    if not change.as_json and (change.dry_run or change.may_ask):
        for number, match in enumerate(matches, 1):
            mark = " " if number in chosen else "-"
            lead, was, trail = match.shown
            say(f"{mark}{number:4}  {match.path}:{match.line}  {lead}[{was} → {match.new}]{trail}")
    picked = None if only is None else {matches[number - 1].key for number in chosen}

    change.run(replace_matches(change.opened, search, only=picked))


@click.command()
@paths_argument
@changing
def lock(change: Invocation, paths: tuple[str, ...]) -> None:
    """Make files read-only for the agent."""
    from memtui.service.edit import lock_files

    change.run(lock_files(change.opened, change.paths(paths), locked=True))


@click.command()
@paths_argument
@changing
def unlock(change: Invocation, paths: tuple[str, ...]) -> None:
    """Let the agent change locked files again."""
    from memtui.service.edit import lock_files

    change.run(lock_files(change.opened, change.paths(paths), locked=False))
