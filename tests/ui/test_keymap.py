"""The default keys, and how a config changes them."""

from collections import defaultdict

import pytest

from memtui.state.config import ConfigError
from memtui.ui.keys import KEYS, checked_keymap
from scripts.reference import SHARED
from tests.review.reflecting import adding, propose
from tests.ui.driver import running


def test_actions_share_a_key_only_if_the_manual_gives_them_one_meaning():
    users = defaultdict(set)
    for key_id, key in KEYS.items():
        users[key.keys.split(",")[0]].add(key_id)
    assert {key: ids for key, ids in users.items() if len(ids) > 1} == {
        key: set(ids) for key, (_, ids) in SHARED.items()
    }


def test_neither_the_defaults_nor_the_spare_keys_clash():
    defaults = {key_id: key.keys for key_id, key in KEYS.items()}
    spares = {key_id: key.spare for key_id, key in KEYS.items() if key.spare}
    assert checked_keymap(defaults) == defaults
    assert checked_keymap(spares) == spares


@pytest.mark.parametrize(
    ("remapped", "spares"),
    [
        ({"forget": "C"}, {"new": "n"}),
        ({"down": "J"}, {"run": "L"}),
        ({"sync": "d"}, {"check_paths": "p"}),
        ({"good": "x"}, {"bad": "n", "skip": "S"}),
        ({"fetch": "f"}, {"filter_inbox": ""}),
        ({"filter": "ctrl+f"}, {"filter_inbox": "ctrl+f"}),
        ({"filter": "W"}, {"filter_inbox": ""}),
        ({"sort": "ctrl+e", "reload": "ctrl+r"}, {"erase": "", "show_secrets": ""}),
        ({"filter": "ctrl+o"}, {"filter_inbox": "ctrl+o", "older": ""}),
    ],
)
def test_a_default_with_a_spare_key_gives_way_to_the_config(remapped, spares):
    """Users have configs like these."""
    assert checked_keymap(remapped) == remapped | spares


def test_two_keys_that_the_config_names_still_clash():
    with pytest.raises(ConfigError, match="C is also the key of"):
        checked_keymap({"forget": "C", "new": "C"})


async def test_an_action_that_gave_up_its_key_is_not_offered(v1, configure):
    configure('keys.rejected = "f"')
    propose(v1, "cat", adding(v1, "Has a cat."))
    async with running(v1.path, "review", size=(200, 36)) as driver:
        assert "filter" not in driver.text
        await driver.press("f")
        await driver.sees("You have rejected no proposal.")
