"""Turns characters that would steer a terminal, or hide from a reader, into visible stand-ins."""

import re
import unicodedata

from memtui.patterns import lazy_pattern

STAND_IN = lazy_pattern(r"‹(?:U\+[0-9A-F]{4,6}|0x[0-9A-F]{2})›|[\u2400-\u241f]")
_NOT_PLAIN = lazy_pattern(r"[^\x20-\x7e]")
_JOINERS = "\u200c\u200d"
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def visible(text: str, keep: str = "") -> str:
    """Return `text` safe to draw. Characters in `keep`, such as a newline, pass unchanged."""
    if text.isascii() and text.isprintable():
        return text

    def shown(match: re.Match[str]) -> str:
        char = match[0]
        return _stand_in(char) if char not in keep and is_hidden(text, match.start()) else char

    return _NOT_PLAIN.sub(shown, text)


def has_hidden(text: str) -> bool:
    return visible(text, keep="\r\n\t") != text


def is_hidden(text: str, index: int) -> bool:
    """Whether the character there draws nothing, and is not part of an emoji or of a script that needs it."""
    char = text[index]
    before = text[index - 1] if index else " "
    if char in _JOINERS:
        return before.isascii() or before in _JOINERS or _is_latin_like(before)
    if _is_selector(char):
        keycap = text[index + 1 : index + 2] == "\u20e3"
        return _is_selector(before) or (before.isascii() and not keycap)
    return (
        char in _BLANK_LETTERS
        or unicodedata.category(char) in _HIDDEN_CATEGORIES
        or "\U000e0000" <= char < "\U000e1000"
    )


def _is_selector(char: str) -> bool:
    return "\ufe00" <= char <= "\ufe0f" or "\U000e0100" <= char <= "\U000e01ef"


def _is_latin_like(char: str) -> bool:
    return char < "\u0590"  # Latin, Greek, Cyrillic and Armenian have no use for joiners


def _stand_in(char: str) -> str:
    code = ord(char)
    if code < 0x20:
        return chr(0x2400 + code)
    if 0xDC80 <= code <= 0xDCFF:  # a byte that did not decode
        return f"‹0x{code - 0xDC00:02X}›"
    return f"‹U+{code:04X}›"


def restored(edited: str, original: str) -> str:
    """Undo `visible` in a text that was edited from `original`. A stand-in that was really there stays."""
    hidden = {match[0] for match in _NOT_PLAIN.finditer(original) if is_hidden(original, match.start())}
    literal = set(STAND_IN.findall(original))
    meant = {_stand_in(char): char for char in hidden - set("\n\t") if _stand_in(char) not in literal}
    return STAND_IN.sub(lambda match: meant.get(match[0], match[0]), edited)
