import re

import pytest

from memtui.errors import UsageError
from memtui.state.config import Config, config_path, load_config

EVERY_SETTING = """
theme = "nord"
tokens = { encoding = "o200k_base", vocabulary_folder = "~/words" }
agents."Zoë".budget = 8000
keys.sort = "s"
"""


def test_no_file_gives_the_defaults(home):
    assert load_config() == Config()
    assert config_path().is_relative_to(home)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_setting_is_read_however_the_file_was_saved(configure, home, encoding):
    configure(EVERY_SETTING.replace("\n", "\r\n"), encoding)
    assert load_config() == Config("nord", "o200k_base", home / "words", None, {"Zoë": 8000}, {"sort": "s"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('them = "nord"', "them: no such setting; did you mean theme?"),
        ("theme = 3", "theme: must be text"),
        ('tokens = "many"', "tokens: must be a table"),
        ('tokens.encoding = "cl100k"', "tokens.encoding: 'cl100k' is not known; did you mean cl100k_base?"),
        ("agents.Ana.budget = 0", "agents.Ana.budget: must be a whole number"),
        ("agents.Ana.budget = true", "agents.Ana.budget: must be a whole number"),
        ("agents.Ana.limit = 5", "agents.Ana.limit: no such setting"),
        ("keys.sort = 5", "keys.sort: must be text"),
        ("\ntheme = nord", "line 2"),
    ],
)
def test_a_wrong_setting_is_named(configure, text, message):
    configure(text)
    with pytest.raises(UsageError, match=f"config.toml.*{re.escape(message)}"):
        load_config()


def test_a_folder_in_an_unknown_users_home_names_its_setting(v1, configure):
    configure('[tokens]\nvocabulary_folder = "~no-such-user/words"\n')
    assert "tokens.vocabulary_folder" in v1.memtui("ls", status=2).stderr


def test_a_budget_finds_its_memory_through_a_symlink(v1, home, configure):
    (home / "link").symlink_to(v1.path)
    configure('[agents."~no-such-user"]\nbudget = 1\n[agents."~/link"]\nbudget = 500\n')
    assert v1.json("ls")["budget"]["limit"] == 500
