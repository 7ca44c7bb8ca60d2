"""Code as coloured HTML."""

from functools import lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Literal, Name
from pygments.util import ClassNotFound

from memtui.memory.lexing import lexed
from memtui.visible import STAND_IN

_INKS = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (Literal, "literal"),
    *((kind, "name") for kind in (Name.Function, Name.Class, Name.Builtin, Name.Tag, Name.Variable)),
)
_LONGEST, _LONGEST_LINE = 20_000, 500


def with_stand_ins(text: str) -> str:
    """Escaped, and with what stands for a hidden character marked."""
    return STAND_IN.sub(r'<span class="stand-in">\g<0></span>', escape(text))


def highlighted(code: str, language: str) -> str:
    lexer = _lexer(language.strip().partition(" ")[0].lower())
    parts = []
    for kind, text in lexed(code, lexer, _LONGEST, _LONGEST_LINE):
        ink = next((name for family, name in _INKS if kind[: len(family)] == family), None)
        parts.append(f'<span class="{ink}">{with_stand_ins(text)}</span>' if ink else with_stand_ins(text))
    return "".join(parts)


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        # The raw lexer would decode escapes in the text.
        return get_lexer_by_name(language) if language not in ("", "raw") else None
    except ClassNotFound:
        return None
