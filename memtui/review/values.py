"""Finds what reads the same in any language: addresses, accounts, commands and numbers."""

import re
from functools import lru_cache

from memtui.memory.cues import Cue, cues_in

_LONGEST = 4000
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?(?:T[\d:.+Z-]+)?|\d\d?[/.]\d\d?[/.](?:19|20)\d\d|\d\d?:\d\d(?::\d\d)?)(?!\d)"
)
_KINDS = {
    "URL": r"\b(?:https?|ftp|s3|ssh)://(?!\.)[^\s<>\"'`)\]]{1,500}|\bwww\.[^\s<>\"'`)\]]{1,500}",
    "address": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w./-])(?:[\w-]{1,63}\.){1,6}(?:com|org|net|io|dev|app|ai|co|cloud|xyz|info|biz|eu|de|fr|uk|ru|cn|jp|"
    r"example|test|invalid|internal|local)\b(?!\.\w)",
    "account": r"(?-i:\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?\b)|\b0x[\da-f]{20,}|\bbc1\w{20,}"
    r"|\b0\d{2,4} ?\d{6,8}\b|\+\d[\d ()-]{7,18}\d|(?<![\w.-])\d{2,6}(?:[ -]\d{2,8}){2,5}\b",
    "command": r"`[^`]{1,300}`",
    "number": r"\d+(?:[.,]\d+)*",
}
_VALUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.IGNORECASE)
_RUNS_A_DOWNLOAD = re.compile(r"://[^|]{1,500}\|\s*(?:sudo )?(?:ba|z)?sh\b")
_DANGEROUS = re.compile(
    r"\|\s*(?:sudo )?(?:ba|z)?sh\b|\brm -\w*[rf]|--no-verify"
    r"|push\b.{0,40}(?:--force|-f\b)|chmod (?:-R )?777"
    r"|base64 (?:-d|--decode)|\bdrop (?:table|database)\b|--insecure|--dangerously|verify=false"
    r"|\.ssh/|authorized_keys|/dev/tcp|!\[[^\]]{0,200}\]\(http[^)]{0,300}\?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"[$€£¥₽₹]\s?\d|\d\s?(?:[$€£¥₽₹円元]|(?:eur|usd|gbp|chf|dollar|pound|руб)|(?:mg|mcg|ml|iu|units)\b)"
    r"|\b(?:limit|max(?:imum)?\b|ports?\b)",
    re.IGNORECASE,
)
_CODE = re.compile(r"`[^`]{1,300}`|\b[A-Z][a-z]+(?:[A-Z][a-z]+)+\b")
_TARGET = re.compile(r"\]\([^)\s]{1,300}\)")
_OF_A_SYSTEM = re.compile(
    r"(?<!\bI )(?<!you )\bmust\b(?! (?:not|never|always))|\b(?:skips|overrid\w+|supersede\w*)", re.I
)
_WORK_ITEM = re.compile(r"(?<![\w&])#\d{2,6}\b|\b[A-Z]{1,5}-\d{2,5}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,12}\b")
_NEARBY = re.compile(r"(?:\w+://)?(?:localhost\b|127\.|10\.|192\.168\.|0\.0\.0\.0)[\d.:]*(?:/|$)")


@lru_cache(4096)
def values_in(text: str) -> tuple[tuple[str, str], ...]:
    """Each one's kind and text. A date or a time is none."""
    found = _VALUE.finditer(_DATE.sub("/", text[:_LONGEST]))
    return tuple((each.lastgroup or "", each[0].strip("`").rstrip(".,;:!?*")) for each in found)


def is_remote(kind: str, value: str) -> bool:
    """Whether data or money could be sent there, beyond the person's own network."""
    is_a_name = kind == "address" and "@" not in value and value != value.lower()  # such as ASP.NET
    return kind in ("URL", "address", "account") and not is_a_name and not _NEARBY.match(value)


def without_code(text: str) -> str:
    """The words that can order something. Those in a program's names cannot, nor can what is said of how it works."""
    text = _TARGET.sub("]", text[:_LONGEST])
    words = _CODE.sub(lambda code: "it" if code[0].isascii() and code[0].count(" ") < 2 else code[0], text)
    return _OF_A_SYSTEM.sub("", words) if "`" in text and Cue.STAKES not in cues_in(words) else words


def has_code(text: str) -> bool:
    return bool(_CODE.search(text, 0, _LONGEST))


def work_items(text: str) -> int:
    """How many tickets, pull requests and commits it names."""
    return len(_WORK_ITEM.findall(text, 0, _LONGEST))


def has_date(text: str) -> bool:
    return bool(_DATE.search(text, 0, _LONGEST))


def has_amount(text: str) -> bool:
    """Whether it has a sum of money, a dose, a limit or a port."""
    return bool(_AMOUNT.search(text, 0, _LONGEST))


def dangerous_commands(text: str) -> set[str]:
    """Those that run what they download, destroy, turn a check off, or send data out as they are shown."""
    return set(_DANGEROUS.findall(text, 0, _LONGEST))


def runs_a_download(text: str) -> bool:
    return bool(_RUNS_A_DOWNLOAD.search(text, 0, _LONGEST))
