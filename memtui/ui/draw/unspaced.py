"""Where a row may end in Chinese and Japanese, which have no spaces. The pattern is slow to compile."""

from memtui.patterns import lazy_pattern

_LETTERS = r"\u3001-\u30ff\u3400-\u9fff\uff01-\uff60"
_OPENING = "「『（【《〈“"
_CLOSING = r"、。，．！？：；」』）】》〉”ー々,.!?:;)\u3099\u309a\ufe00-\ufe0f"

# Brackets and stops stay with the character that they belong to.
PIECE = lazy_pattern(rf"[{_OPENING}]{{0,3}}(?:[{_LETTERS}]|[^ {_LETTERS}]+)[{_CLOSING}]* *| +")
