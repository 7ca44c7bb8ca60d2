"""Puts memtui one word away from an agent's chat. Each agent is a subcommand of `integrate`."""

import click

from memtui.cli.output import print_json, say
from memtui.cli.root import json_option


@click.group()
def integrate() -> None:
    """Connect memtui to an agent."""


@integrate.command()
@click.option("--as-memtui", is_flag=True, help="Install it as /memtui, and leave Letta's own /memory alone.")
@click.option("--remove", is_flag=True, help="Take it away again.")
@json_option
def letta(as_memtui: bool, remove: bool, as_json: bool) -> None:
    """Make /memory in Letta Code open memtui on the current agent."""
    from memtui.agents import installing
    from memtui.memory.layouts.letta.mod import mod_file, mod_text

    file, text = mod_file(), mod_text(installing.own_command(), replaces_memory=not as_memtui)
    changed = (installing.remove if remove else installing.install)(file, text)
    command = None if remove else "/memtui" if as_memtui else "/memory"
    if as_json:
        print_json({"path": str(file), "installed": not remove, "changed": changed, "command": command})
    elif remove:
        say(f"Removed {file}. In a running Letta Code, type /reload." if changed else "It was not installed.")
    else:
        say(
            f"{'Installed' if changed else 'Already installed:'} {file}",
            f"In Letta Code, {command} opens memtui; restart one that is running.",
            "Where no popup or window can open, as over plain SSH, /memtui prints a summary and the command to run.",
        )


@integrate.command("claude-code")
@click.option("--remove", is_flag=True, help="Take the hook away again.")
def claude_code(remove: bool) -> None:
    """Have Claude Code take a snapshot of its memory after each turn."""
    from memtui.agents import claude_hook

    say(claude_hook.remove_hook() if remove else claude_hook.add_hook())
