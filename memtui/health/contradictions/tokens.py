"""Cuts a clause into words and values, and says whether two values can both be true."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from memtui import words

_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
_DERIVED = re.compile(r"(\w+(?:ly|al|er|ion|ment|ant|ence|able))s?")


def _root(word: str) -> str:
    """The stemmer joins "personal" with "person" and "manager" with "managed", which the rules must tell apart."""
    root, derived = words.stem(word), _DERIVED.fullmatch(word)
    return derived[1] if derived and len(root) < len(derived[1]) else "pr" if word == "prs" else root


_SYNONYMS = {_root(word): _root(group.split()[0]) for group in _DATA["synonyms"] for word in group.split()}


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One form for a lower-case word, its inflections and its synonyms."""
    root = _root(word)
    return _SYNONYMS.get(root, root)


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


class Choice(NamedTuple):
    kind: str
    member: str
    about: frozenset[str]
    loose: bool


VERBS = frozenset(_DATA["verbs"].split())
NEGATIONS = frozenset(_DATA["negations"].split())
SEVERAL = frozenset(_DATA["several"].split())
CONDITIONS = frozenset(_DATA["conditions"].split())
NOT_NOW = frozenset(_DATA["not_now"].split())
DETAILS = frozenset(_DATA["details"].split())
FILLER = stems(_DATA["filler"])
QUALIFIERS = stems(_DATA["qualifiers"])
ATTRIBUTES = stems(_DATA["attributes"])
SINGLE = stems(_DATA["single"])
ROLES = stems(_DATA["roles"])
ASIDES = stems(_DATA["asides"])
NUMBERED = stems(_DATA["numbered"])
GENERIC = stems(_DATA["generic"])
COLLECTIONS = stems(_DATA["collections"])
USER_FILES = frozenset(_DATA["user_files"].split())
AGENT_FILES = frozenset(_DATA["agent_files"].split())
PHRASES: dict[str, str] = _DATA["phrases"]

_FACETS = [stems(group) for group in _DATA["facets"]]
FACETS = {word: frozenset(n for n, each in enumerate(_FACETS) if word in each) for group in _FACETS for word in group}
LOWER_BOUND = stems("min minimum least")

CHOICES = {
    name: Choice(kind, member.split("/")[0], stems(entry["about"]), entry.get("loose", False))
    for kind, entry in _DATA["choices"].items()
    for member in entry["of"].split()
    for name in member.split("/")
}
PRODUCTS: dict[str, str] = {
    name: product.split("/")[0] for product in _DATA["products"]["names"].split() for name in product.split("/")
}
UNITS: dict[str, tuple[str, float]] = {
    name: (measure, float(size)) for names, (measure, size) in _DATA["units"].items() for name in names.split()
}
WITHIN: dict[str, frozenset[str]] = {place: frozenset(within.split()) for place, within in _DATA["places"].items()}


MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_NUMBER = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9})?"
DATE = rf"\d{{4}}-\d\d-\d\d|(?:{MONTH}\.? {_DAY}|{_DAY} (?:of )?{MONTH})(?:,? \d{{4}})?|{MONTH} \d{{4}}"
FIGURE = (
    rf"(?P<date>{DATE})"
    r"|(?P<time>\d\d?(?:[:.]\d\d)? ?(?i:[ap]\.?m)\b|\d\d?:\d\d\b)"
    r"|(?P<version>v\d+(?:\.\d+)*\b|\d+(?:\.\d+){2,}\b)"
    rf"|(?P<amount>[$€£¥]?{_NUMBER}[kKM]?(?:[ -]?(?i:{_UNIT}))?(?![\w]|[-–.:]\d))"
)
_AMOUNT = re.compile(rf"([$€£¥]?)({_NUMBER})([kKM](?![a-zA-Z]))?[ -]?(.*)")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}


class Value(NamedTuple):
    kind: str
    """Only values of one kind are compared."""
    key: str
    shown: str


def read_figure(form: str, text: str) -> Value:
    """`form` names the group of FIGURE that matched `text`."""
    if form == "amount":
        return _amount(text)
    if form == "version":
        return Value("version", text.lstrip("v"), text)
    return Value(form, _date(text) if form == "date" else _time(text), text)


def _amount(text: str) -> Value:
    match = _AMOUNT.match(text)
    assert match
    currency, digits, multiple, unit = match.groups()
    kind, size = UNITS.get(currency or unit.lower(), ("number", 1))
    return Value(kind, f"{float(digits.replace(',', '')) * size * _MULTIPLES.get(multiple, 1):.15g}", text)


def _date(text: str) -> str:
    """Year, month and day, with a question mark for what is not said."""
    numbers = re.findall(r"\d+", text)
    month = re.search(MONTH, text)
    if not month:
        return ".".join(str(int(number)) for number in numbers)
    year = next((number for number in numbers if len(number) == 4), "?")
    day = next((int(number) for number in numbers if len(number) < 3), "?")
    return f"{year}.{MONTHS.index(month[0][:3].lower()) + 1}.{day}"


def _time(text: str) -> str:
    """Every minute of the day that this could mean: "5:30" is either of two."""
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    if text[-1] in "mM":
        hours = [hour % 12 + (12 if "p" in text.lower() else 0)]
    else:
        hours = [hour, hour + 12] if hour < 12 and text[0] != "0" else [hour]
    return " ".join(str(each * 60 + minute) for each in hours)


def differ(first: Value, second: Value) -> bool:
    """False also if one value is a vaguer way to say the other."""
    a, b = first.key, second.key
    if a == b:
        return False
    if first.kind == "date" or first.kind.startswith("version"):
        return any(x != y and "?" not in (x, y) for x, y in zip(a.split("."), b.split("."), strict=False))
    if first.kind in ("time", "weekday"):
        return set(a.split()).isdisjoint(b.split())
    if first.kind.startswith("name"):
        return not _same_name(a, b)
    if first.kind in ("duration", "size", "mass", "distance") and _unit(first) != _unit(second):
        return abs(float(a) - float(b)) > 0.05 * max(float(a), float(b))
    return True


def _unit(value: Value) -> str:
    return value.shown.lstrip("0123456789., -").lower()


def _same_name(a: str, b: str) -> bool:
    if b in WITHIN.get(a, ()) or a in WITHIN.get(b, ()):
        return True
    if any(a in names and b in names and ("/" in a + b or len(a + b) < 8) for names in WITHIN.values()):
        return True  # two names for one time zone
    short, long = sorted((a, b), key=len)
    if re.search(r"[/@]", short):
        return long.startswith(f"{short}/") or long.endswith(short.lstrip("~."))
    return long.startswith(short) or set(re.findall(r"\w+", short)) <= set(re.findall(r"\w+", long))


_TOKEN = re.compile(
    r"(?P<word>[a-z]++(?![\w/@-]|[.:]\S))"
    r"|`(?P<code>[^`]+)`|\"(?P<quoted>[^\"]{1,40})\""
    r"|(?P<address>https?://[^\s,]*[^\s,.]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<!\w)(?:~?/|#(?=[a-z]))[\w./-]*\w"
    r"|\d+(?:\.\d+){3}\b|\+?\d[\d -]{4,}\d-\d{4}\b|[A-Z][a-z]+/[A-Z]\w+|(?:she|he|they)/(?:her|him|them)|UTC[+-]\d+)"
    r"|(?P<label>#\d+)"
    rf"|{FIGURE}|(?P<ordinal>\d+(?:st|nd|rd|th)\b)"
    r"|(?P<other>\w+(?:[-.–]\w+)*)|(?P<colon>[:=](?=\s|$))"
)
_FIGURE = re.compile(FIGURE)
_MONTH = re.compile(MONTH)
_WEEKDAY = re.compile(r"(mon|tues|wednes|thurs|fri|satur|sun)days?")
_PLAIN = re.compile(r"[A-Za-z][a-z ]*\.?")
_MODEL = re.compile(r"(?:gpt|claude|gemini|llama|mistral|qwen|deepseek)-[\w.-]+|opus|sonnet|haiku")
_VERSION_LABEL = re.compile(r"(?<![\w.])([\w.]+)(?: [Vv]ersion(?::| is)?|:) (v?\d[\d.]*)$")
_UNVERSIONED = frozenset({"indentation", "brevity", "colour", "seat", "access", "tongue", "need", "merging"})


class Token(NamedTuple):
    text: str
    """In lower case."""
    stem: str
    value: Value | None = None
    choice: Choice | None = None


def tokenise(clause: str) -> list[Token]:
    if _PLAIN.fullmatch(clause):
        return [_token("word", word, not n) for n, word in enumerate(clause.rstrip(".").split())]
    tokens: list[Token] = []
    clause = _VERSION_LABEL.sub(_as_version, clause.rstrip("."))
    for match in _TOKEN.finditer(clause):
        form = match.lastgroup or ""
        token = _token(form, match[form], not tokens)
        if token.value and tokens and (joined := _joined(tokens[-1], token, clause[: match.start()])):
            tokens[-1] = joined
        elif form == "other" and "-" in token.text and not token.value:
            tokens += [Token(part, stem(part)) for part in token.text.split("-")]
        else:
            tokens.append(token)
    return tokens


def _as_version(match: re.Match[str]) -> str:
    """Reads "Node: 18" and "Node version is 18" as "uses Node 18"."""
    name = match[1].lower()
    return f"uses {match[1]} {match[2]}" if name in PRODUCTS or name in CHOICES else match[0]


@lru_cache(maxsize=50_000)
def _token(form: str, text: str, is_first: bool) -> Token:
    lower = text.lower()
    if form == "code" and (figure := _FIGURE.fullmatch(text)):
        form = figure.lastgroup or ""
    if form in ("date", "time", "version", "amount"):
        value = read_figure(form, text)
        return Token(lower, f"{value.kind}={value.key}", value)
    if form == "ordinal":
        return Token(lower, lower, Value(form, lower, text))
    if _MODEL.fullmatch(lower):
        choice = Choice("model", lower, stems("model llm"), loose=True)
        return Token(lower, lower, Value("name:model", lower, text), choice)
    if known := CHOICES.get("golang" if text == "Go" and not is_first else lower):
        return Token(lower, known.member, Value(known.kind, known.member, text), known)
    if day := _WEEKDAY.fullmatch(lower):
        return Token(lower, day[1] + "day", Value("weekday", day[1], text))
    if not is_first and _MONTH.fullmatch(text):
        return Token(lower, lower[:3], Value("date", f"?.{MONTHS.index(lower[:3]) + 1}.?", text))
    root = stem(PRODUCTS.get(lower, lower))
    is_code = form == "other" and text[0].isalpha() and bool(re.search(r"\d|\w\.\w\w", text))
    is_name = text[0].isupper() and not is_first and root not in FILLER and lower not in NEGATIONS
    if form in ("code", "quoted", "address") or is_code or is_name:
        return Token(lower, root, Value("name", lower.rstrip("/"), text))
    return Token(lower, root)


def _joined(before: Token, token: Token, text_before: str) -> Token | None:
    """Two tokens as one, if they are a product and its version, a numbered thing, or parts of a name."""
    value = token.value
    if not value or not text_before.lower().endswith(f"{before.text} "):
        return None
    shown = text_before[-len(before.text) - 1 : -1]
    if value.kind == "name" and before.value and before.value.kind == "name":
        if not (value.shown[0].isupper() and shown[0].isupper()) or {before.stem, token.stem} & ATTRIBUTES:
            return None
        key = f"{before.value.key}-{value.key}"
        return Token(f"{before.text} {token.text}", key, Value("name", key, f"{shown} {value.shown}"))
    if value.kind not in ("number", "version") or not re.fullmatch(r"v?[\d.]+", value.shown):
        return None
    number = value.shown.lstrip("v")
    if before.stem in NUMBERED and before.text != "version":
        return Token(f"{before.text} {number}", f"{before.stem}#{number}")
    is_known = before.text in PRODUCTS or (before.choice and before.choice.kind not in _UNVERSIONED)
    is_named = before.value and before.value.kind == "name" and before.stem not in ATTRIBUTES
    if is_known or is_named:
        product = before.text if before.choice and before.choice.kind == "system" else before.stem
        version = Value(f"version:{product}", number, f"{shown} {number}")
        return Token(f"{before.text} {number}", f"{product}#{number}", version, before.choice)
    return None
