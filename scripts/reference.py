"""Writes the key and command references from the code: `make reference`."""

import re
import textwrap
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import click

from memtui.cli import catalog
from memtui.ui import keys
from memtui.ui.keys import KEYS, display

DOCS = Path(__file__).parents[1] / "docs"

_KEYS_OPENING = """\
# Keys

<!-- Generated from memtui/ui/keys.py by `make reference`. -->

You need not learn these. The footer shows the most useful keys for what is selected, `,` lists all that can be done to
it, and `?` lists the screen's keys. To change a key, give its id in the [config](config.md).
"""
SHARED = {
    "a": ("Accept it", ("approve", "fix", "confirm", "merge", "good")),
    "x": ("Reject it", ("reject", "dismiss", "forget", "revert", "delete_branch", "bad")),
    "n": ("Leave it, and go to the next", ("next_item", "skip")),
    "f": ("Filter the list", ("filter", "filter_inbox")),
    "t": ("Switch to another part of the list", ("tag", "rejected", "dismissed")),
    "v": ("Switch to another view of the text", ("source", "split")),
    "c": ("Show what the context costs", ("window", "cost")),
    "E": ("Edit the whole file", ("edit_outside", "edit_whole")),
    "H": ("Show it in History", ("file_history", "its_commit")),
    "B": ("Bring this past back", ("restore", "resume")),
    "left_square_bracket": ("Step back", ("earlier", "previous_change")),
    "right_square_bracket": ("Step forward", ("later", "next_change")),
    "tab": ("Go to the next pane or scope", ("next_pane", "widen")),
}
"""Actions share a key only if they mean the same. This is that meaning."""
_FIRST_PLACES = (keys.MOVING, keys.ANYWHERE, keys.MEMORY, keys.HISTORY, keys.REVIEW, keys.HEALTH)
_FIXED_KEYS = """\
## Fixed keys

`ctrl+c` quits, except in the editor, where it copies a selection.
While you type in a filter, `enter` keeps it, `esc` clears it, and `↑` and `↓` move in the list.
"""


def keys_page():
    meanings = "".join(f"- `{display(key)}`: {meaning}\n" for key, (meaning, _) in SHARED.items())
    parts = [_KEYS_OPENING, f"A key means the same wherever it works:\n\n{meanings}"]
    described = set()
    for place in dict.fromkeys([*_FIRST_PLACES, *(place for key in KEYS.values() for place in key.places)]):
        here = {key_id: key for key_id, key in KEYS.items() if place in key.places}
        rows = [
            f"| {_shown(key.keys)} | {key.help} | `{key_id}` |\n"
            for key_id, key in here.items()
            if key_id not in described
        ]
        also = [f"{_shown(key.keys.split(',')[0])} ({key_id})" for key_id, key in here.items() if key_id in described]
        described |= set(here)
        parts.append(f"## {place}\n")
        if rows:
            parts.append(f"| Keys | Action | Id |\n|---|---|---|\n{''.join(rows)}")
        if also:
            parts.append(_filled(f"Also {', '.join(also)}."))
    return "\n".join([*parts, _FIXED_KEYS, "## Defaults that give way\n", _spares()])


def _shown(keys_):
    return " ".join(f"`{display(each)}`" for each in keys_.split(","))


def _spares():
    moved = [f"`{key_id}` to {_shown(key.spare)}" for key_id, key in KEYS.items() if key.spare]
    dropped = [f"`{key_id}`" for key_id, key in KEYS.items() if key.spare == ""]
    following = [
        f"Unless you set it, `{key_id}` follows `{key.follows}`." for key_id, key in KEYS.items() if key.follows
    ]
    return _filled(
        f"If your config gives their key to another action, these move: {', '.join(moved)}. "
        f"These are left without a key: {', '.join(dropped)}. {' '.join(following)}"
    )


_COMMANDS_OPENING = """\
# Commands

<!-- Generated from memtui/cli by `make reference`. -->

A command that changes memory shows a preview and asks first, unless standard input is not a terminal.
[JSON](json.md) describes the output for scripts, and the exit statuses. `memtui --version` prints the version.

`REV` is [a commit, a branch or a date](changes.md). A fact's `TEXT` is any words that only it holds. A review item's
`ID` is its branch, or four or more characters of its id. Put `--` before a name that starts with a dash.

## Shared options

Every command takes `--show-secrets`, which turns off the masking of secrets.
"""
_SHARED_FROM = 5
"""An option that this many commands have is described once."""


def commands_page():
    sections = {title: dict(_leaves(catalog.in_section(title))) for title in catalog.SECTIONS}
    commands = {name: command for section in sections.values() for name, command in section.items()}
    takers = defaultdict(list)
    for name, command in commands.items():
        for option in _options(command):
            takers[option].append(name)
    shared = {option: names for option, names in takers.items() if len(names) >= _SHARED_FROM}
    parts = [_COMMANDS_OPENING]
    for names, options in groupby(shared, shared.get):
        parts += [_takers(names, commands), "".join(_bullet(*option) for option in options)]
    for title, section in sections.items():
        parts.append(f"## {title}\n")
        for name, command in section.items():
            usage = [piece for piece in command.collect_usage_pieces(click.Context(command)) if piece != "[OPTIONS]"]
            parts.append(_filled(f"**`{' '.join([name, *usage])}`**: {command.help}"))
            if own := [_bullet(*option) for option in _options(command) if option not in shared]:
                parts.append("".join(own))
    return "\n".join(parts)


def _leaves(commands, above=""):
    """The commands that can be run, by their full names, such as `review list`."""
    for name, command in commands.items():
        if isinstance(command, click.Group):
            yield from _leaves(command.commands, f"{above}{name} ")
        elif not command.hidden:
            yield above + name, command


def _options(command):
    context = click.Context(command)
    records = (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
    return [
        (names, re.sub(r"\s+\[[^]]*x[<>][^]]*\]$", "", text).replace("<", "&lt;"))
        for names, text in filter(None, records)
        if names != "--show-secrets"
    ]


def _takers(names, commands):
    """Which commands take an option, by the shorter list: those that do, or those that do not."""
    others = [name for name in commands if name not in names]
    opening, listed = ("For", names) if len(names) <= len(others) else ("For all but", others)
    # A group such as `review` is named once if all its commands are listed.
    group = {name: name.split()[0] for name in commands}
    split_groups = {group[name] for name in commands if name not in listed}
    shown = dict.fromkeys(name if group[name] in split_groups else group[name] for name in listed)
    return _filled(f"{opening} {', '.join(f'`{name}`' for name in shown)}:")


def _bullet(names, text):
    return _filled(f"- `{names}`: {text}", indent="  ")


def _filled(text, indent=""):
    words = " ".join(text.replace("\b", "").split())
    return textwrap.fill(words, 120, subsequent_indent=indent, break_on_hyphens=False) + "\n"


PAGES = {"keys.md": keys_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
