"""Reads bytes as text in whatever form they were saved, and writes them back the same way."""

import codecs
import re
import unicodedata
from typing import Literal, NamedTuple

from memtui.errors import MemtuiError

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_BINARY_CONTROLS = re.compile("[\x00-\x06\x0e-\x19]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_MOST_MARKS = 200
_MANY_MARKS = re.compile(rf"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){{{_MOST_MARKS}}})")


class Encoding(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, self._errors)

    def encode_for(self, path: str, text: str) -> bytes:
        try:
            return self.encode(text)
        except UnicodeEncodeError as error:
            raise MemtuiError(f"{path} is saved as {self.label}, which has no '{text[error.start]}'") from error

    def decode(self, data: bytes) -> str:
        return data[len(self.mark) :].decode(self.codec, self._errors)

    def length(self, text: str) -> int:
        return len(text.encode(self.codec, self._errors))

    @property
    def label(self) -> str:
        if self.codec == "utf-8":
            return "UTF-8 with a BOM" if self.mark else "UTF-8"
        return "Windows-1252" if self.codec == "cp1252" else self.codec[:6].upper()

    @property
    def _errors(self) -> str:
        """Half of a UTF-16 pair is refused: text that held one could be neither printed nor saved as a draft."""
        return "surrogateescape" if self.codec in ("utf-8", "cp1252") else "strict"


UTF8 = Encoding()


def decode(data: bytes) -> tuple[str, Encoding] | None:
    """The text and its encoding, or None if it is binary. Encoding the text again gives the same bytes."""
    encoding = _guess(data)
    try:
        text = encoding.decode(data)
    except UnicodeDecodeError:
        return None
    odd = len(_BINARY_CONTROLS.findall(text, 0, 8000))
    if odd > 4 + min(len(text), 8000) // 50 or ("\0" in text and (encoding != UTF8 or not _is_utf8(data))):
        return None
    return text, encoding


def _is_utf8(data: bytes) -> bool:
    return len(data.decode(errors="ignore").encode()) == len(data)


def _guess(data: bytes) -> Encoding:
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return Encoding(codec, mark)
    if b"\0" in data:
        even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
        if max(even, odd) > max(min(len(data), 4000) // 10, 8 * min(even, odd)):
            return Encoding("utf-16-le" if odd > even else "utf-16-be")
    # High bytes that never once form a UTF-8 sequence were saved by an older Windows program.
    if not data.isascii() and data.decode(errors="ignore").isascii():
        return Encoding("cp1252")
    return UTF8


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, it breaks only where an editor would."""
    return _LINE.findall(text)


def line_end(text: str) -> str:
    """The line end that the text uses first."""
    match = _LINE_END.search(text)
    return match[0] if match else "\n"


def in_form(form: Literal["NFC", "NFD", "NFKD"], text: str) -> str:
    """Unicode normalisation. Python sorts a letter's accents in quadratic time, so hundreds go a piece at a time."""
    if len(text) <= _MOST_MARKS or unicodedata.is_normalized(form, text):
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _MANY_MARKS.split(text))


def with_accents_of(original: str, text: str) -> str:
    """`text` with its accents decomposed, if all those in `original` are."""
    is_decomposed = unicodedata.is_normalized("NFD", original) and not unicodedata.is_normalized("NFC", original)
    return in_form("NFD", text) if is_decomposed else text


def with_line_ends(text: str, end: str = "\n") -> str:
    return _LINE_END.sub(end, text)
