"""Names the credentials that are worth a warning, by the rules of detect-secrets and a few that it lacks."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from memtui.credentials import NEXT_PARAMETER
from memtui.patterns import lazy_pattern

# Loading the rules takes a fifth of a second, and most text has nothing that could be a key.
_WORTH_A_LOOK = lazy_pattern(
    r"(?<![\w+/=-])(?=[\w+/=-]{20})[a-z_+/=-]*+[A-Z\d]|://[^\s/]{1,200}@|PRIVATE KEY|(?i:pass(?:word|phrase|wd))"
)
_OWN_RULES = {
    "model provider's API key": r"\bsk-(?:ant|let|or|proj)-[\w-]{24,}|\bsk-[A-Za-z0-9]{40,}"
    r"|\bAIza[\w-]{35}\b|\bhf_[A-Za-z0-9]{30,}",
    "GitHub token": r"\bgithub_pat_\w{40,}",
    "password or token": r"(?i)(?:password|passphrase|passwd|secret|api[ _-]?key|token)"
    r"[*`\"']{0,3}(?: is| ?[:=])[ *`\"']{0,4}"
    r"(?P<value>(?=[^\s`\"']{0,80}\d)(?=[^\s`\"']{0,80}[a-z])[\w!@#%^&+=-]{10,})(?![\w(/.<\[-]\S)",
}
_NOT_SECRET = ("Public IP (ipv4)", "Twilio API Key")
_PLACEHOLDER = lazy_pattern(
    r"(?i)example|x{5}|\*{3}|your[_-]|changeme|placeholder|redacted|[<${]|:(?:pass|password|pwd|secret|token)@|^[A-Z_]+$"
)
_PARAMETER = lazy_pattern(r"(?:\?|(?<!&)&)(?:amp;|#x26;)?(?P<name>[\w.-]+)=\Z")
_NO_VALUE = lazy_pattern(r"\w=\** \Z")
_SETTING = lazy_pattern(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+=[^=\s]")
_LONGEST_LINE, _LONGEST_NAME = 2000, 80


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """A match may run on into the next parameter or setting, which is then judged by itself."""
    found = []
    for kind, start, end in _matches(text):
        own_end = _own_end(text, start, end)
        if own_end > start:
            found.append(Secret(kind, start, own_end))
        rest = _matches(NEXT_PARAMETER.sub(" ", text[own_end:end]))
        found += [Secret(each.kind, own_end + each.start, own_end + each.end) for each in rest]
    return found


def _own_end(text: str, start: int, end: int) -> int:
    reach = max(start - _LONGEST_NAME, 0)
    if _NO_VALUE.search(text, reach, start) and _SETTING.match(text, start):
        return start
    if not (parameter := _PARAMETER.search(text, reach, start)):
        return end
    if "pass" in parameter["name"].lower():
        following = NEXT_PARAMETER.search(text, start, end + _LONGEST_NAME)
        return min(following.start(), end) if following else end
    return start + len(text[start:end].partition("&")[0])


def _matches(text: str) -> list[Secret]:
    found: list[Secret] = []
    for start, piece in _pieces(text):
        for kind, pattern in _rules() if _WORTH_A_LOOK.search(piece) else ():
            for match in pattern.finditer(piece):
                first, last = match.span("value" if "value" in pattern.groupindex else 0)
                is_new = all(each.end <= start + first or start + last <= each.start for each in found[-20:])
                if is_new and not _PLACEHOLDER.search(piece[first:last]):
                    found.append(Secret(kind, start + first, start + last))
    return sorted(found, key=lambda secret: secret.start)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Overlapping pieces of bounded length: some of the rules take quadratic time."""
    for line in re.finditer(r"[^\r\n]+", text):
        for start in range(line.start(), line.end(), _LONGEST_LINE - 400):
            yield start, text[start : min(start + _LONGEST_LINE, line.end())]


@cache
def _rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: list[tuple[str, Any]] = sorted(get_mapping_from_secret_type_to_class().items(), key=lambda pair: pair[0])
    theirs = [
        (kind, pattern)
        for kind, plugin in plugins
        if kind not in _NOT_SECRET and hasattr(plugin, "denylist")
        for pattern in plugin().denylist
    ]
    # A rule may stop short of a key's end, and the rest must be masked too.
    whole = [
        (
            kind,
            re.compile(
                rf"(?:{each.pattern})[\w+/=-]*" if kind != "Basic Auth Credentials" else each.pattern, each.flags
            ),
        )
        for kind, each in theirs
    ]
    return [*whole, *((kind, re.compile(pattern)) for kind, pattern in _OWN_RULES.items())]
