"""Text's encodings, line ends and Unicode forms.

Bytes are read as UTF-8, or as their byte order mark says, and written back the same way. Nothing is guessed.
"""

import unicodedata
from typing import Literal, NamedTuple

import webencodings

from memtui.errors import MemtuiError
from memtui.patterns import lazy_pattern

_BINARY_CONTROLS = lazy_pattern("[\x00-\x06\x0e-\x19]")
_LINE = lazy_pattern(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = lazy_pattern(r"\r\n|\r|\n")
_MOST_MARKS = 200
_MANY_MARKS = lazy_pattern(rf"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){{{_MOST_MARKS}}})")
JS_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
"""What JavaScript takes for white space. Several agents trim their files by it."""


class Encoding(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)

    def encode_for(self, path: str, text: str) -> bytes:
        try:
            return self.encode(text)
        except UnicodeEncodeError as error:
            raise MemtuiError(f"the new text for {path} is not UTF-8; set your terminal to UTF-8") from error

    def length(self, text: str) -> int:
        return len(text.encode(self.codec, "replace"))

    @property
    def label(self) -> str:
        if self.codec == "utf-8":
            return "UTF-8 with a BOM" if self.mark else "UTF-8"
        return self.codec[:6].upper()


UTF8 = Encoding()


class EncodingError(ValueError):
    """The message says why the bytes are no text, to follow a file's name and "is"."""


def require_text(data: bytes) -> tuple[str, Encoding]:
    """The text and its encoding. Encoding the text again gives the same bytes."""
    try:
        text, found = webencodings.decode(data, webencodings.UTF8, errors="strict")
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":
            raise EncodingError("damaged UTF-16") from error
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EncodingError(f"not UTF-8 (byte 0x{error.object[error.start]:02X} on line {line})") from error
    if _is_full_of_controls(text):
        raise EncodingError("not UTF-8 text (it is full of control bytes, as UTF-16 without a BOM is)")
    mark = "\ufeff".encode(codec := found.codec_info.name)
    return text, Encoding(codec, mark if data.startswith(mark) else b"")


def decode(data: bytes) -> tuple[str, Encoding] | None:
    """As `require_text`, where the reason does not matter."""
    try:
        return require_text(data)
    except EncodingError:
        return None


def is_binary(data: bytes) -> bool:
    """For bytes that did not decode: whether they look like a picture or a program, rather than like text."""
    return b"\0" in data or _is_full_of_controls(data[:8000].decode(errors="replace"))


def _is_full_of_controls(text: str) -> bool:
    return len(_BINARY_CONTROLS.findall(text, 0, 8000)) > 4 + min(len(text), 8000) // 50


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


def fold(text: str) -> str:
    """Without case or accents, for matching what people type."""
    if text.isascii():
        return text.lower()
    return "".join(char for char in in_form("NFKD", text.casefold()) if not unicodedata.combining(char))


def js_length(text: str) -> int:
    """In UTF-16 code units, as JavaScript counts."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
