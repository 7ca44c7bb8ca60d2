"""Cuts text into the terms that are indexed: without case or accents, and Chinese and Japanese by character."""

import re
import zlib
from collections.abc import Callable

from memtui.history.filters import fold

UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f]")
_ASCII = bytes(code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Letters whose accent is not a separate character in any normal form; and characters that only hide in a word.
_OTHERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"} | dict.fromkeys("\xad\u200b\u200c\u200d\u2060", "")
)


class _Table(dict[int, str]):
    """For `str.translate`: works each character out once."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        converted = self[code] = self._convert(chr(code))
        return converted


def _spaced(char: str) -> str:
    return "".join(
        " " if not each.isalnum() else f" {each} " if UNSPACED.match(each) else each for each in folded(char)
    )


_FOLDED, _SPACED = _Table(lambda char: fold(char).lower().translate(_OTHERS)), _Table(_spaced)


def folded(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_FOLDED)


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_SPACED), text)
    return text.encode().translate(_ASCII).decode().split()


def gist(text: str) -> str:
    """The same for texts that differ only in case, accents, punctuation and markup."""
    return " ".join(terms(text)) or text


def key_of(text: str) -> int:
    """A short number to look a text up by. Different texts may share one."""
    return zlib.crc32(gist(text).encode(errors="surrogatepass"))
