"""Reads a sentence as a topic and the values that it gives, by the words in `claims.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from memtui.health.dates import mentions
from memtui.patterns import lazy_pattern
from memtui.text import fold

_HAN = "\u3400-\u9fff\u30a0-\u30ff"
_LETTER = rf"[^\W\d_{_HAN}\u3040-\u309f]"
_TOKENS = (
    r"(?P<address>https?://[^\s`)>*]*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d+(?:\.\d+){3}|\+\d[\d -]{6,}\d"
    r"|(?:Africa|America|Asia|Australia|Europe)/\w+|(?:UTC|GMT) ?[+-]\d+|[a-z]{2}-[a-z]+-\d\b"
    r"|#[a-z][\w-]+|~?/[\w.-]+/[\w./-]*\w)"
    r"|(?P<hour>\d\d?)(?:(?:[:h](?P<minute>\d\d))? ?(?P<half>[apAP])\.?[mM]\b|[:h](?P<minutes>\d\d)(?!\d)(?: ?Uhr)?"
    r"| ?(?:Uhr\b|h\b|[点點시]|[時时](?![間间])))"
    r"|(?:(?P<sign>[$€£¥]) ?|v)?(?P<number>\d+(?:[.,:–-]\d+| 000)*)(?P<scale>[kK]\b|万)?"
    rf"(?:[ -]?(?P<unit>UNSPACED|[%$€£]|{_LETTER}+))?"
    rf"|(?P<word>UNSPACED|[{_HAN}]|{_LETTER}[^\W{_HAN}\u3040-\u309f]*(?:(?:[./]|-(?=\d|feira)){_LETTER}*\d*\b)*|#\d+)"
)
_CAPITAL = r"[A-ZÀ-ÞА-Я][\w.&'-]*"
_NAME = lazy_pattern(
    r"(?:\b(?:is|ist|es|est|é|è|named|called|heißt|llama|appelle|reports to|(?:hosted|deployed) (?:on|at|with)"
    r"|(?:owned|led|managed|maintained) by|(?:lives?|based|resides?|wohnt|lebt|vive|habite|vit|mora|abita|woont|живёт"
    r"|works|employed|arbeitet|trabaja|travaille|trabalha) (?:in|at|for|bei|en|à|em|a|na|no|chez|в))|[:—])\** "
    rf"(?P<name>{_CAPITAL}(?: {_CAPITAL}){{0,2}}|`[^` ]+`)(?: now)?[.!]?$"
    rf"|^(?P<holder>{_CAPITAL}(?: {_CAPITAL})?) (?=is (?:the|our|my|\w+['’]s) |(?:owns|leads|manages|maintains) the )"
    rf"|(?:住在|名叫|(?<![不但还還])是)(?P<unspaced>[{_HAN}]{{2,4}})$"
    rf"|[はが](?P<polite>[{_HAN}]{{2,6}})(?=(?:さん)?です|に住)"
)
_NO = lazy_pattern(
    r"(?i)\b(?:not|never|nicht|nie|niemals|nunca|não|jamais|pas|не|никогда)\b|n['’]t\b|不要|不能|禁止|^no\b"
)
_ALWAYS = lazy_pattern(r"(?i)\b(?:always|must|immer|siempre|sempre|toujours|всегда)\b|必[须須]|总是")
_FRAGMENT = lazy_pattern(
    r"[^:：]{1,60}(?::\** |：)|(?:Needs|Uses|Runs|Requires|Works|Lives"
    r"|Based|Has|Is|Takes|Costs|Prefers|Listens|Hosted) "
)
_SIGN = lazy_pattern(
    r"[\d@/`#]|[^\0-\x7f]|'t$|^(?:is|no|not|never|always|must"
    r"|nicht|nie|niemals|immer|nunca|s[ie]+mpre|jamais|pas|toujours)$"
)
_ENDING = lazy_pattern(r"(?<=...)(?:ing|ed|es|[aeos])$")
_STEM = 5
CONTRAST = "!"
"""Starts a word of a topic that sets it apart from any topic without that word."""


class Value(NamedTuple):
    meaning: str
    """The same however it is written."""
    words: str


class Claim(NamedTuple):
    topic: tuple[str, ...]
    """The stems of its other words, in order."""
    names: frozenset[str]
    """Those that are written as names."""
    values: dict[str, list[Value]]
    """By their kind."""
    counted: frozenset[str]
    """The words on either side of a bare number."""
    is_fragment: bool
    """Whether it is a field or has no subject, so that its place says what it is about."""


class _Vocabulary(NamedTuple):
    light: frozenset[str]
    labels: frozenset[str]
    contrasts: frozenset[str]
    synonyms: dict[str, str]
    units: dict[str, tuple[str, int]]
    rivals: dict[str, tuple[str, str]]
    figures: dict[str, str]
    tokens: re.Pattern[str]

    def words(self, text: str) -> list[str]:
        return [token["word"] for token in self.tokens.finditer(text) if token["word"]]


@cache
def _vocabulary() -> _Vocabulary:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

    def firsts(text: str) -> dict[str, str]:
        return {word: group.partition("/")[0] for group in text.split() for word in fold(group).split("/")}

    units = {
        fold(word): (kind, int(size))
        for kind, sizes in data["units"].items()
        for size, words in sizes.items()
        for word in words.split()
    }
    rivals = {word: (kind, first) for kind, text in data["rivals"].items() for word, first in firsts(text).items()}
    figures = {word: str(n) for n, words in enumerate(data["numbers"], 2) for word in words.split()}
    figures |= {form: figure for word, figure in figures.items() for form in (word.title(), f"{word}.")}
    light, labels = (frozenset(fold(data[name]).split()) for name in ("light", "labels"))
    unspaced = sorted((word for word in (*light, *labels, *units, *rivals) if re.match(f"[{_HAN}]", word)), key=len)
    tokens = lazy_pattern(_TOKENS.replace("UNSPACED", "|".join(reversed(unspaced))))
    contrasts = frozenset(fold(data["contrasts"]).split())
    return _Vocabulary(light, labels, contrasts, firsts(data["synonyms"]), units, rivals, figures, tokens)


@lru_cache(1 << 15)
def _word(written: str) -> tuple[str, str]:
    """Its kind and meaning if it is a value. Else no kind, and its stem unless it is light."""
    known, is_korean = _vocabulary(), "가" <= written[0] <= "힣"
    word = fold(written)
    if rival := known.rivals.get(fold(written[:3]) if is_korean else word):
        return rival
    if word in known.light:
        return "", ""
    if is_korean:
        return "", written[:2]
    word = known.synonyms.get(word, word)
    if word in known.contrasts:
        return "", CONTRAST + word
    return "", _ENDING.sub("", word)[:_STEM] if word.isalpha() else word


@lru_cache(1 << 14)
def _may_be_value(word: str) -> bool:
    known, bare = _vocabulary(), word.strip("*_.,;!()").lower()
    return bool(_SIGN.search(bare)) or bare in known.rivals or bare in known.figures


def may_claim(text: str) -> bool:
    """A quick first sieve. A name shows by its capital."""
    return not text[1:].islower() or any(map(_may_be_value, text.split()))


def read_claim(sentence: str) -> Claim | None:
    """None if it gives no value."""
    known = _vocabulary()
    text = " ".join([known.figures.get(word, word) for word in sentence.split()])
    values: dict[str, list[Value]] = defaultdict(list)
    for date in mentions(text):
        values["date"].append(Value(f"{date.month}.{date.day or ''}".rstrip("."), date.words))
        text = text.replace(date.words, " ")
    name = _NAME.search(text)
    words = name[name.lastgroup].strip("`.") if name and name.lastgroup else ""
    if name and name.lastgroup and words and not any(_word(each)[0] for each in known.words(words)):
        values["name"].append(Value(fold(words), words))
        text = text[: name.start(name.lastgroup)] + text[name.end(name.lastgroup) :]
    topic: list[str] = []
    names, numbers, before = set(), [], ""
    for token in known.tokens.finditer(text):
        word = token["word"]
        if token["address"]:
            values["address"].append(Value(token[0].lower().replace(" ", "").rstrip("/"), token[0]))
        elif token["hour"]:
            hour = int(token["hour"]) % 12  # Many languages leave the half of the day to other words.
            values["time"].append(Value(f"{hour}:{token['minute'] or token['minutes'] or '00'}", token[0]))
        elif token["number"] and before in known.labels:
            names.add(token["number"])
            topic.append(token["number"])
            word = token["unit"]
        elif token["number"]:
            kind, size = known.units.get(token["sign"] or fold(token["unit"] or ""), ("number", 1))
            size *= {None: 1, "万": 10_000}.get(token["scale"], 1000)
            figure = re.sub(r"[,. ](?=\d{3}(?!\d))", "", token["number"])
            has_unit = kind != "number" and not token["sign"]
            words = token[0] if has_unit else text[token.start() : max(token.end("number"), token.end("scale"))]
            meaning = str(int(figure) * size) if figure.isdigit() else figure
            values[kind].append(Value(meaning, words.strip().removeprefix("v")))
            numbers += [len(topic)] * (kind == "number")
            word = None if has_unit else token["unit"]
        if word:
            kind, meaning = _word(word)
            if kind:
                values[kind].append(Value(meaning, word))
            if meaning and kind in ("", "database", "installer") and (not kind or text[token.end() :][1:2].isdigit()):
                topic.append(meaning)
                if not word.islower() and word.isascii() and (before or not word.isalpha()):
                    names.add(meaning)
        before = (word or token[0]).lower()
    if is_denied := _NO.search(sentence):
        # Only what is denied outright is compared: "not port 80" agrees with any other port.
        topic += (value.meaning for each in values.values() for value in each)
        values.clear()
    if is_denied or (not values and _ALWAYS.search(sentence)):
        values["rule"].append(Value(*["never" if is_denied else "always"] * 2))
    if not (values and topic):
        return None
    counted = frozenset(word for at in numbers for word in topic[max(at - 2, 0) : at + 1])
    is_fragment = bool(_FRAGMENT.match(sentence))
    return Claim(tuple(dict.fromkeys(topic)), frozenset(names), dict(values), counted, is_fragment)


def stems(text: str) -> set[str]:
    """As a topic would have them."""
    return {_word(word)[1] for word in _vocabulary().words(re.sub(r"[/_.-]", " ", text))} - {""}
