"""How finely divided a file may be. Each fact costs time and memory, and 4 MiB can hold two million."""

import re
from itertools import islice

MOST_PIECES = 100_000
TOO_MANY_PIECES = f"too large to show: it has over {MOST_PIECES:,} lines and sentences"
_END = re.compile(r"""[.!?…][)\]"'”’»*_`]{0,4}[^\S\r\n]|[。！？]|\r\n?|\n""")
MOST_COMPARED = 30_000
"""The characters of a fact that decide how alike it is to another: comparing takes quadratic time."""


def has_too_many_pieces(text: str) -> bool:
    if len(text) <= MOST_PIECES or sum(map(text.count, ".!?…。！？\r\n")) <= MOST_PIECES:
        return False
    return any(islice(_END.finditer(text), MOST_PIECES, None))
