"""The command that tests what memtui relies on."""

import sys
from typing import TYPE_CHECKING

import click

from memtui.cli.output import print_json, say
from memtui.cli.root import chosen_memory, json_option, target_option

if TYPE_CHECKING:
    from memtui.state.config import Config


@click.command()
@target_option
@json_option
def doctor(as_json: bool) -> None:
    """Test each thing that memtui relies on. Exits with 1 if one fails."""
    from memtui.doctor import examine

    checks = []
    for check in examine(chosen_memory, _checked_config):
        checks.append(check)
        if not as_json:
            say(f"{check.status if check.ok else 'FAILED':7}  {check.id:10}  {check.message}")
            sys.stdout.flush()  # the next may wait for the remote
    if as_json:
        print_json({"checks": [{"id": each.id, "ok": each.ok} | each._asdict() for each in checks]})
    if not all(check.ok for check in checks):
        sys.exit(1)


def _checked_config() -> "Config":
    from memtui.state.config import Config, load_config

    config = load_config()
    if config.keys or config.theme != Config.theme:
        from memtui.ui.app import MemtuiApp

        MemtuiApp(None, config)  # only the app knows its keys and themes
    return config
