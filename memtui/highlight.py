"""Runs a syntax highlighter on text that may be hostile. Many of pygments' patterns take quadratic time."""

import time

from pygments.lexer import Lexer
from pygments.token import Text, _TokenType

# In seconds of this thread's work. Ordinary code takes a tenth of this or less.
_TO_START, _A_CHARACTER = 0.5, 50e-6


def lexed(text: str, lexer: Lexer | None, longest: int, longest_line: int) -> list[tuple[_TokenType, str]]:
    """Pieces that join to `text`. It stays in one if it is too long, or if the lexer falls far behind."""
    plain = [(Text, text)]
    if lexer is None or len(text) > longest or max(map(len, text.split("\n"))) > longest_line:
        return plain
    pieces, deadline = [], time.thread_time() + _TO_START
    for _, kind, piece in lexer.get_tokens_unprocessed(text):
        pieces.append((kind, piece))
        deadline += len(piece) * _A_CHARACTER
        if len(pieces) % 16 == 0 and time.thread_time() > deadline:
            return plain
    return pieces if "".join(piece for _, piece in pieces) == text else plain
