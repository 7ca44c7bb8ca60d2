"""Turns a fact into claims: a topic, and the value that the fact gives it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from memtui.health.contradictions import tokens as words
from memtui.health.contradictions.context import Scope, Statement, interned
from memtui.health.contradictions.tokens import DATE, NOT_NOW, PHRASES, Token, Value, tokenise

LONGEST_FACT = 400

_NOT_NOW = re.compile(
    r"\b(?:used to|no longer(?! than)|back then|at the time|as of|the old|(?:up|down) from|pushed (?:back|to)|such as"
    r"|(?:last|next|this) (?:week|month|quarter|year|time|night)|(?:plans?|planning|hopes?|going) to|for instance)\b"
)
_NOT_NOW_HINTS = frozenset(
    {"used", "longer", "back", "time", "of", "old", "from", "pushed", "such", "last", "next", "this", "to", "instance"}
)
_NOT_NOW_MARKS = re.compile(r"→|->|=>|~~|\?(?!\w)|\be\.g\b|\{\w*[{}]|<[a-z_ -]+>|^\[[^]]*\](?![](])|^[❌✗✅✓]")
_STAMPED = re.compile(rf"\((?:{DATE})\)")
_PLAIN = re.compile(r"[\w ]*\.?")
_LETTERS = re.compile(r"(?<![\w./@-])[a-z]++(?![./@]\w)|(?<=[a-z]-)[a-z]++")
_JOINS = frozenset({"and", "not", "rather", "instead", "over", "because", "since", "so", "but", "which"})
_DATED = re.compile(rf"^\W*(?:(?:On|In|Since|Update|Note)\W+)?(?:{DATE}|20\d\d\b|\d\d?/\d\d?\b|\d\d?:\d\d\b)")
_MARKUP = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)|\[\[|\]\]|\]\([^)]*+\)|\[")
_CAPTION = re.compile(r"^\*\*(\w+(?: \w+)?)\*\* [—–-] ")
_AT_LEAST = re.compile(r"(?<=\d)\+(?!\w)")
_ASIDE = re.compile(r" ?\(([^()]*)\)")
_PHRASE = re.compile(rf"(?<![\w/.-])(?:{'|'.join(sorted(PHRASES, key=len, reverse=True))})(?![\w/])", re.IGNORECASE)
_PHRASE_WORDS = frozenset(max(re.findall(r"[a-z]+", phrase), key=len) for phrase in PHRASES)
_BREAK = re.compile(
    r"; |(?<=[^.\s]{2})[.!] | [—–-]{1,2} |—|,? (?:because|since|so|but|which) |, and |, (?=never|do not|lives )"
)
_REJECTED = re.compile(r"(?:, (?:not|NOT)|,? and not| rather than| instead of| over(?! \W?\d)) .*")
_AND_VERB = re.compile(r",? and (?=(?:is|are|has|have|[a-z]{2,}[^s\W]s|[a-z]+ed|kept) (?:in|at|on|for|to|an?|the|\d))")
_SUBJECT = re.compile(r"(.{1,40}?) (?:is|are|has|have|[a-z]{2,}s) ")


def clauses(text: str) -> list[str]:
    """Nothing for a dated entry, an update, a question, a plan or an example."""
    if len(text) > LONGEST_FACT or _DATED.match(text):
        return []
    lower = text.lower().replace("was born", "born")
    said = set(_LETTERS.findall(lower))
    if said & NOT_NOW or (said & _NOT_NOW_HINTS and _NOT_NOW.search(lower)):
        return []
    is_plain = _PLAIN.fullmatch(text)
    if not is_plain:
        if _NOT_NOW_MARKS.search(lower) or _STAMPED.search(text):
            return []
        text = text.replace("’", "'").replace("“", '"').replace("”", '"')
        text = _AT_LEAST.sub(" min", _ASIDE.sub(_aside, _MARKUP.sub("", _CAPTION.sub(r"\1: ", text))))
    if said & _PHRASE_WORDS:
        text = _PHRASE.sub(lambda match: PHRASES.get(match[0].lower(), match[0]), text)
    if is_plain and not said & _JOINS:
        return [text]
    text = text.replace("an't", "annot").replace("on't ", "o not ").replace("wo not", "will not").replace("n't", " not")
    found = []
    for part in _BREAK.split(text):
        first, *rest = _AND_VERB.split(_REJECTED.sub("", part))
        subject = _SUBJECT.match(first) if rest else None
        found += [first, *(f"{subject[1]} is {each}" if subject else each for each in rest)]
    return found


def _aside(match: re.Match[str]) -> str:
    """Brackets that close a statement are a remark. Those before its end say which one is meant: "Port (admin): 81"."""
    narrows = match.string[match.end() :].startswith((":", " is ")) or re.match(
        r"(?:for|on|in|when|if|only|staging|prod\w*|dev|local)\b", match[1]
    )
    return f" {match[1]}" if narrows else ""


_LINKS = frozenset({":", "=", "is", "are"})
_SECRETS = words.stems("password passphrase secret token key pin")
_ARTICLES = frozenset({"the", "a", "an", "each", "every", "our", "my", "her", "his", "their"})
_PREPOSITIONS = frozenset({"at", "on", "in", "for", "to", "by", "through", "via", "every", "after"})


def _is_name(token: Token) -> bool:
    return token.value is not None and token.value.kind == "name" and token.value.shown.istitle()


def find_verb(tokens: list[Token]) -> int:
    """Where the predicate starts. 0 for an order or a fragment."""
    known = (n for n, token in enumerate(tokens) if token.text in words.VERBS or token.text in _LINKS)
    guessed = (n for n in range(2, len(tokens) - 1) if _is_guessed_verb(tokens, n))
    return next(known, 0) or next(guessed, 0)


def _is_guessed_verb(tokens: list[Token], index: int) -> bool:
    """As in "The oven preheats for ..."."""
    token, after = tokens[index], tokens[index + 1]
    is_followed = after.text in _PREPOSITIONS or after.value is not None
    return tokens[0].text in _ARTICLES and token.text.endswith("s") and not token.value and is_followed


def find_action(tokens: list[Token]) -> set[str]:
    """The verb, which the other fact may leave out: "are generated at", "we send"."""
    verb = find_verb(tokens)
    if tokens[0].text == "we":
        return {tokens[1].stem}
    if verb and tokens[verb].text in ("is", "are", "be") and verb + 2 < len(tokens):
        return {tokens[verb + 1].stem} if tokens[verb + 1].text.endswith(("ed", "sent", "built")) else set()
    return {tokens[verb].stem} if verb else set()


def find_details(tokens: list[Token], index: int) -> set[str]:
    """What follows a value without narrowing it: "lives in Porto with her two cats"."""
    rest = tokens[index + 1 :]
    if len(rest) == 1 and _is_name(rest[0]) and _is_name(tokens[index]):
        return {rest[0].stem}  # "Bergen, Norway"
    start = next((n for n, token in enumerate(rest) if token.text in words.DETAILS), len(rest))
    if start > 1 or any(token.text in words.CONDITIONS - words.DETAILS for token in rest):
        return set()
    return {token.stem for token in rest[start:]} - {token.stem for token in tokens[:index]} - words.QUALIFIERS


def find_conditions(tokens: list[Token]) -> frozenset[str]:
    found, narrows = set(), False
    for token in tokens:
        if token.text in words.VERBS or token.text == ":":
            narrows = False
        if narrows or token.stem in words.QUALIFIERS or token.stem[-1].isdigit():
            found.add(token.stem)
        narrows = narrows or token.text in words.CONDITIONS
    return frozenset(found)


def asserted_values(clause: str, tokens: list[Token]) -> Iterator[tuple[int, Value]]:
    """The values that the clause asserts. Those that name its subject or a condition stay in the topic."""
    valued = [(index, token.value) for index, token in enumerate(tokens) if token.value]
    stems = {token.stem for token in tokens}
    if holder := _role_holder(clause, tokens):
        yield 0, holder
        return
    verb = find_verb(tokens)
    kinds = [value.kind for index, value in valued if index > verb]
    is_first = True
    for index, value in valued:
        token, before = tokens[index], tokens[index - 1].text
        if index <= verb:
            if value.kind.startswith("version:") and tokens[-1].text in ("required", "used"):
                yield index, value
            continue
        if any(each.text in ("if", "when", "unless") for each in tokens[verb:index]):
            return
        if value.kind == "number" and index == 1 and not verb and before.isalpha() and len(tokens) == 2:
            return  # "Pillar 2"
        if token.choice and words.stem("employer") in stems:
            value = Value("name", token.text, value.shown)  # a company, here, and not its product
        if value.kind == "name":
            if is_first and stems.isdisjoint(_SECRETS) and _is_only_name(tokens, index):
                yield index, value
                is_first = False
            continue
        is_figure = not token.choice and value.kind != "weekday"
        if kinds.count(value.kind) == 1 and (
            is_figure or (is_first and before != "for") or value.kind == "indentation"
        ):
            yield index, value
        if token.choice and value.kind.startswith("version:") and is_first:
            yield index, Value(token.choice.kind, token.choice.member, value.shown)
        is_first = False


def _is_only_name(tokens: list[Token], index: int) -> bool:
    """Whether the name fills a place that holds one: "Editor: Acme", "lives in Porto"."""
    before = [token for token in tokens[:index] if token.text not in ("the", "a", "an")]
    after = tokens[index + 1 :]
    if after and after[0].text in words.DETAILS:
        after = []
    if len(after) == 1 and after[0].stem in words.SINGLE:
        return True  # "from the `next` branch"
    if not before or (after and after[0].text not in words.CONDITIONS | {"as", "now"} and not after[0].value):
        return False
    is_single = not words.SINGLE.isdisjoint(token.stem for token in before)
    if [token.text for token in tokens[1:index]] == ["is"] and tokens[0].stem not in words.ATTRIBUTES | words.SINGLE:
        return False  # "Ana is Brazilian" leaves room for "Ana is Catholic"
    if before[-1].text in (":", "=", "is"):
        return len(after) < 2 or is_single
    if len(before) > 2 and before[-2].text in ("is", "are", "go", "goes") and before[-1].text in ("in", "at", "to"):
        return not after
    if len(before) > 3 and before[-3].text in ("is", "are") and before[-1].text in _PREPOSITIONS - {"for"}:
        return not after  # "Errors are reported to Sentry"
    if len(before) > 2 and before[-1].text in ("to", "with", "as") and not find_verb(tokens) and not after:
        return not tokens[index].text[0].isalpha()  # an order with an address: "Post alerts to #ops"
    if before[-1].stem in _NAME and any(token.text in ("has", "have") for token in before):
        return False
    return before[-1].text not in ("for", "with") and any(token.stem in words.SINGLE for token in before[-3:])


def _role_holder(clause: str, tokens: list[Token]) -> Value | None:
    """The name in "Ana is the release manager" or "Ana owns billing"."""
    first, second = tokens[:2]
    if len(tokens) < 3 or not clause[0].isupper() or first.stem in words.FILLER | words.ROLES | words.ATTRIBUTES:
        return None
    is_role = second.text == "is" and (tokens[2].text == "the" or tokens[-1].stem in words.ROLES)
    if second.text in ("owns", "leads") or (
        is_role and not any(token.value and not _is_name(token) for token in tokens)
    ):
        return None if tokens[2].text in ("a", "an") else Value("name", first.text, clause.split()[0])
    return None


def find_subject(clause: str, tokens: list[Token], index: int) -> str:
    link = tokens[index - 1].text
    if not 1 < index < 7 or link not in _LINKS or any(token.text in words.VERBS for token in tokens[: index - 1]):
        return ""
    subject, found, _ = clause.partition(link if link == ":" else f" {link} ")
    return subject.strip() if found and link != "are" else ""


LONGEST_CLAUSE = 24
LARGEST_TOPIC = 6
YES, NO = Value("stance", "yes", "yes"), Value("stance", "no", "no")

_NONE: frozenset[str] = frozenset()
_INTERVAL = words.stems("interval")
_WHERE = words.stems("lives stored kept saved located location file directory path")
_HOW_OFTEN = frozenset({"morning", "evening", "daily", "weekly", "night", "often", "sometim"})
_PERIODS = {"daily": 1, "weekly": 7, "fortnightly": 14, "monthly": 30}
_NAME = words.stems("name")
_NO_TOPIC = words.NEGATIONS | {"off"}
_UNSAID = words.FILLER | {":", "=", "and"}


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    fact: Statement
    scope: Scope
    value: Value
    topic_words: tuple[str, ...]
    """In order. As a set they would take up to ten times the memory."""
    conditions: frozenset[str]
    """The words of the topic that narrow the claim."""
    facets: frozenset[str]
    """Words for what a figure measures, such as "limit" or "costs". They are not in the topic."""
    subject: str
    """How to name the topic to a person, if there is a short way."""
    loose: bool = False
    """Whether the value means nothing without a topic."""
    named: frozenset[str] = frozenset()
    """The words that say what the claim is about without help from its context."""
    is_field: bool = False
    """Whether it is written "Label: value", as in a form that is filled in for each subject."""

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(self.topic_words)

    def __reduce__(self) -> tuple[type["Claim"], tuple[object, ...]]:
        """Several times quicker than how a dataclass pickles itself."""
        return Claim, _FIELDS(self)


_FIELDS = attrgetter(*Claim.__slots__)


def read_claims(fact: Statement, scope: Scope) -> Iterator[Claim]:
    for number, clause in enumerate(clauses(fact.text)):
        tokens = tokenise(clause)
        if number and not any(token.text in words.VERBS or token.text == "never" for token in tokens):
            continue  # a remark on the first clause
        if len(tokens) > 2 and tokens[1].text == ":" and tokens[0].stem in words.ASIDES:
            tokens = tokens[2:] if any(token.text in words.VERBS for token in tokens[3:]) else []
        if not 1 < len(tokens) <= LONGEST_CLAUSE or tokens[-1].text == ":":
            continue
        if number and tokens[0].text in ("it", "this", "that", "they", "these"):
            continue
        for claim in _claims(fact, scope, clause, tokens):
            if len(claim.topic_words) <= LARGEST_TOPIC and (not number or len(claim.topic | claim.facets) > 1):
                yield claim


def _claims(fact: Statement, scope: Scope, clause: str, tokens: list[Token]) -> Iterator[Claim]:
    texts = [token.text for token in tokens]
    negations = sum(map(words.NEGATIONS.__contains__, texts)) + (texts[-2:] == [":", "off"])
    said = frozenset({token.stem for token in tokens if token.text not in _NO_TOPIC}) - _UNSAID
    has_value = any(token.value for token in tokens)
    if not has_value and len(said) > LARGEST_TOPIC:
        return
    conditions, is_field = interned(find_conditions(tokens) & said), ":" in texts

    def stance(value: Value, topic: frozenset[str]) -> Claim:
        return Claim(fact, scope, value, tuple(sorted(topic)), conditions, _NONE, "", True, _NONE, is_field)

    if said and negations < 2:
        yield stance(NO if negations else YES, said)
    if not negations and said & _HOW_OFTEN and said - _HOW_OFTEN:  # to do it daily is to do it
        yield stance(YES, said - _HOW_OFTEN)
    if "without" in texts and not negations and len(said) > 2:
        yield stance(NO, said - {"without"})
    if negations or not has_value or not words.SEVERAL.isdisjoint(texts):
        return
    named = interned(said.intersection(token.stem for token in tokens[: find_verb(tokens)]))
    for index, value in asserted_values(clause, tokens):
        if index > find_verb(tokens) and tokens[index].stem in named:
            continue  # "GitLab: issues live in GitLab"
        choice = tokens[index].choice if value.kind != "name" else None
        topic = said - {tokens[index].stem} - find_details(tokens, index) - (choice.about if choice else _NONE)
        facets = topic & _NAME if value.kind == "name" else topic.intersection(words.FACETS)
        facets |= topic & find_action(tokens) - words.SINGLE
        if value.kind == "name" and "/" in value.key:
            facets |= topic & _WHERE
        if facets == topic and not choice:
            facets = _NONE
        if value.kind == "indentation":
            topic = frozenset(word for word in topic if not word.startswith("number="))
        if value.key in _PERIODS:
            value = Value("duration", str(_PERIODS[value.key] * 86400), value.shown)
            topic, facets = topic | _INTERVAL, facets - find_action(tokens)
        if value.kind == "duration" and texts[index - 1] in ("every", "each"):
            topic, conditions = topic | _INTERVAL, interned(conditions | _INTERVAL)
        is_version = value.kind.startswith("version:")
        loose = not value.kind.startswith("version") and (
            not choice or (choice.loose and choice.about.isdisjoint(said))
        )
        subject = value.shown.rpartition(" ")[0] if is_version else find_subject(clause, tokens, index)
        about = tuple(sorted(topic - facets))
        yield Claim(fact, scope, value, about, conditions, interned(facets), subject, loose, named, is_field)
