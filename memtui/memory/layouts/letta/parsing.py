"""Reads and orders files exactly as Letta does, quirks included. Only the prompt needs this."""

import re
import unicodedata

from memtui.memory.encoding import in_form, with_line_ends

# JavaScript's idea of white space differs from Python's.
SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_HEADER_END = re.compile(r"\n---(?:\n|\Z)")
_BLOCK_MARK = re.compile(r"[|>][+-]?")
_SIGNS = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_RANKS = str.maketrans({sign: rank for rank, sign in enumerate(_SIGNS + "0123456789")})
_PLAIN_LETTERS = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d"})


def collation_key(name: str) -> tuple[str, ...]:
    """Sorts as JavaScript's localeCompare: letters first, then accents, then lower case before upper."""
    lower = name.lower()
    if name.isascii():
        return lower.translate(_RANKS), lower, name.swapcase()
    accented = in_form("NFD", lower)
    letters = "".join(char for char in accented if not unicodedata.combining(char))
    # Symbols and emoji come after ASCII's signs and before the digits.
    letters = "".join(f"${char}" if char > "~" and unicodedata.category(char)[0] == "S" else char for char in letters)
    return letters.translate(_PLAIN_LETTERS).translate(_RANKS), accented, name.swapcase()


def parse(data: bytes) -> tuple[dict[str, str], str]:
    """A file's frontmatter fields and its body."""
    text = with_line_ends(data.decode(errors="replace").removeprefix("\ufeff"))
    end = _HEADER_END.search(text, 4) if text.startswith("---\n") else None
    if end is None:
        return {}, text
    fields = {}
    lines = text[4 : end.start()].split("\n")
    for index, line in enumerate(lines):
        key, colon, value = line.partition(":")
        if key and colon and key[0] not in SPACE:
            value = value.strip(SPACE)
            is_block = _BLOCK_MARK.fullmatch(value)
            fields[key.strip(SPACE)] = _block(lines, index + 1, value[0] == ">") if is_block else value
    return fields, text[end.end() :].strip(SPACE)


def _block(lines: list[str], start: int, folded: bool) -> str:
    end = next((index for index in range(start, len(lines)) if lines[index][:1] not in SPACE), len(lines))
    block = [line if line.strip(SPACE) else "" for line in lines[start:end]]
    indent = min((len(line) - len(line.lstrip(SPACE)) for line in block if line), default=0)
    text = "\n".join(line[indent:] for line in block)
    if folded:
        text = re.sub(r"\n+", lambda breaks: breaks[0][1:] or " ", text)
    return text.strip(SPACE)
