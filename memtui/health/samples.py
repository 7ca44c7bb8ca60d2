"""Tells a value that only looks like a credential from one that somebody could use."""

from memtui.patterns import lazy_pattern

_COUNTED_OUT = lazy_pattern(r"(?i)abc-?123|123-?abc|xyz\d{3}|\d{3}xyz|abcdefg|12345678|a1b2c3")
_STOCK_WORDS = lazy_pattern(
    r"(?i)(?:(?:my|super|very|some|new|old|the|a|top|secure|strong|test|dev|demo|dummy|fake|mock|sample|invalid|wrong"
    r"|user|admin|root|postgres|db|api|app|jwt|access|auth|secret|pass(?:word|wd)?|p[a@]ssw[o0]rd|key|token|value|here"
    r"|foo|bar)[_-]?){1,6}(?:123?4?5?6?|456|1)?!?|[a-z]+123!?"
)
_VARIABLE = lazy_pattern(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_BLANK_IN_QUERY = lazy_pattern(r"[A-Z_]+&[a-z_]+(?![\w!@#%^&+-])")
_COIN = lazy_pattern(r"(?i:token)\W{1,6}0x[0-9a-fA-F]{40}\b")
_OTHER_TOKEN = lazy_pattern(r"(?i)(?:api|access|auth|bot|bearer|refresh|secret)[ _-]?$")
_LONGEST, _LEAD = 100, 12


def is_sample(text: str, start: int, end: int, is_code: bool) -> bool:
    """People do choose passwords such as `admin123`, so stock words prove nothing outside code."""
    value = text[start : min(end, start + _LONGEST)]
    if value.startswith("://"):
        value = value.rpartition(":")[2].removesuffix("@")
    if _VARIABLE.fullmatch(value) or _BLANK_IN_QUERY.match(text, start) or _is_coin(text, start, end):
        return True
    return is_code and bool(_COUNTED_OUT.search(value) or _STOCK_WORDS.fullmatch(value))


def _is_coin(text: str, start: int, end: int) -> bool:
    """A token on a blockchain is named by its address, which is public."""
    coin = _COIN.search(text, max(start - _LEAD, 0), end + 1)
    return bool(coin and not _OTHER_TOKEN.search(text, max(coin.start() - _LEAD, 0), coin.start()))
