"""Writes the key and command references from the code: `make reference`."""

import re
import textwrap
from collections import Counter
from pathlib import Path

import click

from memtui.cli import catalog
from memtui.ui.keys import KEYS, display

DOCS = Path(__file__).parents[1] / "docs"

_OPENING = """\
# Keys

<!-- Generated from memtui/ui/keys.py by `make reference`. -->

`?` shows the keys that work on the current screen. To change a key, give its id under `[keys]` in the
[config](config.md#keys).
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
_ENDING = """\
## Fixed keys

`ctrl+c` quits, except in the editor, where it copies a selection.
While you type in a filter, `enter` keeps it, `esc` clears it, and `↑` and `↓` move in the list.
"""


def keys_page():
    meanings = "".join(f"| `{display(key)}` | {meaning} |\n" for key, (meaning, _) in SHARED.items())
    sections = [_OPENING, f"A key means the same wherever it works:\n\n| Key | Means |\n|---|---|\n{meanings}"]
    for place in dict.fromkeys(place for key in KEYS.values() for place in key.places):
        rows = [
            f"| {' '.join(f'`{display(each)}`' for each in key.keys.split(','))} | {key.help} | `{key_id}` |\n"
            for key_id, key in KEYS.items()
            if place in key.places
        ]
        sections.append(f"## {place}\n\n| Keys | Action | Id |\n|---|---|---|\n{''.join(rows)}")
    return "\n".join([*sections, _ENDING])


_COMMANDS_OPENING = """\
# Commands

<!-- Generated from memtui/cli by `make reference`. -->

[Scripting](scripting.md) has examples and the exit statuses, and [JSON](json.md) the output of `--json`.
`memtui --version` prints the version.

## Shared options

Every command takes [`--show-secrets`](secrets.md), and lists which of these it takes.
"""
_SHARED_FROM = 5
"""An option that this many commands have is described once."""


def commands_page():
    sections = {title: dict(_leaves(catalog.in_section(title))) for title in catalog.SECTIONS}
    uses = Counter(row for commands in sections.values() for each in commands.values() for row in _options(each))
    shared = [row for row, count in uses.items() if count >= _SHARED_FROM]
    parts = [_COMMANDS_OPENING, _table(shared)]
    for title, commands in sections.items():
        parts.append(f"## {title}\n")
        for name, command in commands.items():
            usage = [piece for piece in command.collect_usage_pieces(click.Context(command)) if piece != "[OPTIONS]"]
            parts += [f"### `{' '.join([name, *usage])}`\n", _filled(command.help)]
            own = [row for row in _options(command) if row not in shared]
            also = [f"`{row[0].split()[0].rstrip(',')}`" for row in shared if row in _options(command)]
            parts += [_table(own)] * bool(own) + [f"Also {', '.join(also)}.\n"] * bool(also)
    return "\n".join(parts)


def _leaves(commands, above=""):
    for name, command in commands.items():
        if isinstance(command, click.Group):
            yield from _leaves(command.commands, f"{above}{name} ")
        elif not command.hidden:
            yield above + name, command


def _options(command):
    context = click.Context(command)
    records = (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
    return [
        (names, re.sub(r"\s+\[[^]]*x[<>][^]]*\]$", "", text))
        for names, text in filter(None, records)
        if names != "--show-secrets"
    ]


def _filled(text):
    return textwrap.fill(" ".join(text.replace("\b", "").split()), 120) + "\n"


def _table(rows):
    cells = ([f"`{names}`", " ".join(text.split()).replace("<", "&lt;")] for names, text in rows)
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in cells)
    return "| Option | Does |\n|---|---|\n" + "".join(f"| {line} |\n" for line in lines)


PAGES = {"keys.md": keys_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
