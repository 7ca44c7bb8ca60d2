"""Checks the keys that the config remaps."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from textual.keys import Keys, _character_to_key

from memtui.state.config import ConfigError, suggestion
from memtui.ui.keys import ANYWHERE, KEYS, MOVING, SEARCH, display

_MODIFIERS = ("ctrl", "alt", "shift", "meta", "super")


def checked_keymap(remapped: Mapping[str, str]) -> dict[str, str]:
    """The keys to use in place of the defaults. Refuses an unknown id or key, and a key with two meanings."""
    keymap = {key_id: _key_names(key_id, text) for key_id, text in remapped.items()}
    keymap = {key_id: keymap[key.follows] for key_id, key in KEYS.items() if key.follows in keymap} | keymap
    settled = set(remapped)
    while keymap and (clashes := list(_clashes(keymap))):
        clashing = {key_id for *pair, _ in clashes for key_id in pair} - settled
        spares = {key_id: spare for key_id in clashing if (spare := KEYS[key_id].spare) is not None}
        if not spares:
            *pair, key = clashes[0]
            first, second = sorted(pair, key=lambda each: each not in remapped)
            raise ConfigError(f"keys.{first}", f"{display(key)} is also the key of {second}; remap that too")
        keymap |= spares
        settled |= spares.keys()
    return keymap


def _clashes(keymap: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Two actions that can be on one screen, and a key that both have."""
    used = {key_id: set(keymap.get(key_id, key.keys).split(",")) for key_id, key in KEYS.items()}
    for first, second in combinations(KEYS, 2):
        if shared := used[first] & used[second]:
            places = set(KEYS[first].places), set(KEYS[second].places)
            meet = places[0] & places[1] or {MOVING, ANYWHERE} & (places[0] | places[1])
            if meet and {SEARCH} not in places:
                yield first, second, min(shared)


def _key_names(key_id: str, text: str) -> str:
    if key_id not in KEYS:
        raise ConfigError(f"keys.{key_id}", f"no such action; {suggestion(key_id, tuple(KEYS))}")
    return ",".join(_key_name(key_id, each.strip()) for each in ([text] if text == "," else text.split(",")))


def _key_name(key_id: str, text: str) -> str:
    if len(text) == 1:
        return _character_to_key(text)
    *modifiers, base = text.split("+")
    named = {key.value for key in Keys} | {_character_to_key(chr(code)) for code in range(33, 127)}
    if all(each in _MODIFIERS for each in modifiers) and base in named:
        return text
    raise ConfigError(f"keys.{key_id}", f"'{text}' is not a key; write it like x, X, ctrl+x, f5 or pagedown")
