"""Who the person at the keyboard is. The repository's own identity is the agent's, so it is never read."""

from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.objects import Person
from memtui.git.runner import Git
from memtui.state.config import Config, config_path
from memtui.state.storage import data_folder, read_record, write_record

_NO_ADDRESS = "person@memtui.invalid"


class NameNeeded(MemtuiError):
    def __init__(self) -> None:
        super().__init__(
            "memtui needs your name for the commit. Set it with `git config --global user.name NAME`, "
            f"or as `name` under [user] in {config_path()}"
        )


def find_person(config: Config) -> Person:
    """From memtui's config, else git's global config, else the answer that was given once."""
    name, email = config.name, config.email
    if not (name and email):
        found = Git(Path(Path.cwd().anchor)).run("config", "--global", "--includes", "-z", "--list", check=False)
        settings = dict(entry.partition("\n")[::2] for entry in found.text.split("\0"))
        name, email = name or settings.get("user.name"), email or settings.get("user.email")
    if not name:
        answer = read_record(data_folder() / "person.json")
        name, email = answer.get("name"), email or answer.get("email")
    if not name:
        raise NameNeeded
    return Person(name, email or _NO_ADDRESS)


def remember_person(typed: str) -> None:
    """Keep `Name` or `Name <address>`."""
    name, _, email = (part.strip(" >") for part in typed.partition("<"))
    if not any(char.isalnum() for char in name):
        raise MemtuiError("the name is empty")
    write_record(data_folder() / "person.json", {"name": name, "email": email})
