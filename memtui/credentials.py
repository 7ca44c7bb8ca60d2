"""Recognises what should be masked: by its shape, its label or its place.

This runs on all that is shown, so it loads nothing. Health's `secret` rule is stricter, and names the provider.
"""

import re
from collections.abc import Iterator

from memtui.patterns import lazy_pattern

Span = tuple[int, int]
MASK = "•"
_BULLETS = ("- ", "* ", "+ ")

_LONG_WORD = lazy_pattern(r"[A-Za-z0-9_+/=.:-]{20,}")
_SHAPE = (
    r"(?:A3T[A-Z0-9]|ABIA|ACCA|AKIA|ASIA)[0-9A-Z]{16}|(?:gh[pousr]|github_pat)_\w{36,}|[rs]k_live_\w{24,}"
    r"|(?<![A-Za-z0-9])(?:sk-(?:ant|let|or|proj|svcacct|admin)-[\w-]{24,}|sk-[A-Za-z0-9]{32,}|AIza[\w-]{35}"
    r"|(?:hf|npm|gsk|whsec|ntn|xai|pplx)[_-][A-Za-z0-9]{30,}|(?:AKC|AP[\dA-F])(?=\w{0,40}[a-z])[A-Za-z0-9]{17,}"
    r"|(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941|pypi-AgE|sq0csp-|GOCSPX-|ya29\.)[\w-]{20,}"
    r"|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}|eyJ[\w=-]{8,2000}\.[\w=-]+(?:\.[\w=-]+)?|SG\.[\w-]{22}\.[\w-]{43}"
    r"|[0-9a-z]{32}-us\d\d?|(?i:xox[abposr])-(?:\d+-){1,9}\w+)|\d{8,10}:[\w-]{35,}"
    r"|(?<=hooks\.slack\.com/services/)T\w+/B\w+/\w+|(?<=/api/webhooks/)\d+/[\w-]{40,}"
    r"|(?<=softlayer\.com/soap/v3/)\w{64}|(?<=softlayer\.com/soap/v3\.1/)\w{64}"
)
_SHORT_SHAPES = ("eyj", "xox", "hooks.slack.com")
"""Every other shape has twenty letters, digits, hyphens or underscores in a row. Most texts have no such run."""
_WORD_CHARACTERS = "".join("a" if each.isalnum() or each in "_-" else " " for each in map(chr, range(256))).encode()
_ARGUMENT = r"[\"']?((?<=')[^\n']{4,200}|(?<=\")[^\n\"]{4,200}|[^\s`\"'-][^\s`\"']{3,200})"
_MIXED = r"(?=[^\s`\"']{0,80}\d)(?=[^\s`\"']{0,80}[A-Za-z])"
_IN_SYNTAX = (
    # People do not escape an `@` or a `/` in a password, nor the `@` in a user's name.
    (
        "://",
        r"://(?:[^\s:/@\[]{0,100}:(?!\d*/|port/|\d+\?)|[^\s:/]{1,100}:(?=[^\s/@?]{1,200}@))"
        r"([^\s@]{1,200}(?:@[^\s/@,;?`\"']{1,100}){0,3})@",
    ),
    ("://", rf"://{_MIXED}(\w{{24,200}})@"),
    ("@tcp(", r"\w:([^\s:]{4,200})@tcp\("),
    ("sig=", r"[?&]sig=([\w%+/=-]{20,})"),
    ("basic ", r"(?i:authorization)\W{1,5}Basic ([A-Za-z0-9+/]{8,}=*)"),
    ("mysql", rf"\bmysql\w{{0,8}} (?:[^\n|;&`]{{0,200}}? )?-p(?!\d+\b){_ARGUMENT}"),
    ("sshpass", rf"\bsshpass -p ?{_ARGUMENT}"),
    ("redis-cli", rf"\bredis-cli (?:[^\n|;&`]{{0,200}}? )?-a {_ARGUMENT}"),
    ("docker login", rf"\bdocker login (?:[^\n|;&`]{{0,200}}? )?-p {_ARGUMENT}"),
    ("curl ", r"\bcurl (?:[^\n|;&`]{0,200}? )?(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s`\"']{4,200})"),
    ("app password", r"(?i:app password)[*:` ]{2,6}([a-z]{4}(?: [a-z]{4}){3})(?! ?\w)"),
)
"""A cheap cue in lower case, and a pattern whose group can only be a credential."""
_PAIR = (
    r"(?i)\b(?:login|creds|credentials)[*`]{0,2}(?::| is| are)[*` ]{1,5}[\w.@+-]{2,60}`?(?: / |:)`?([^\s`\"']{6,200})"
)
_BEFORE_LABEL = r"(?<!\S)[`\"']?([^\s`\"']{6,80})[`\"']? (?:is|as) (?:the|my|her|his|their|our) (?:[\w-]+ ){0,2}$"
_KEY_BLOCK = (
    r"(?s)(?:BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?|Private-Lines: \d+)"
    r"((?:(?:[-\s>\"',]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,80})*+"
    r"(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\n)*+-----END)))++)"
)
_PASSWORD = (
    r"password|passphrase|passcode|passwd|passwort|passord|kennwort|wachtwoord|contrase[ñn]a|senha|mot de passe"
    r"|mdp(?= ?:)|пароль|密[码碼]|パスワード|비밀번호|hasło|heslo|şifre|lösenord|adgangskode|salasana|jelszó"
    r"|mật khẩu|kata sandi"
)
_KEY = "key|schlüssel|clave|chave|clé|ключ|キー"
_KEYWORD = f"{_PASSWORD}|pass|pwd|pw|pin|secret|token|{_KEY}|credential|bearer|токен|密[钥鑰]|令牌|トークン|토큰"
_STEMS = {each.partition("(")[0].partition("[")[0] for each in _KEYWORD.split("|")}
_STEMS = {stem for stem in _STEMS if not any(stem[:end] in _STEMS for end in range(len(stem)))}
"""How the keywords begin. Searching for each of these is several times faster than the pattern."""
_OF = "for|of|to|on|für|zum|vom|du|de|del|do|da|di|della|para|pour|voor|от|для"
_IS = "ist|lautet|est|es|é|è|är|er|jest|это|should be|will be|[-–—→]|->"
_LABELLED = (
    rf"s?(?: (?:{_OF})(?: [^\s:=]{{0,30}}[^\s:=.;]){{1,7}}?(?= ?[:=]| (?:is|was|{_IS}) )| \([^()\n]{{1,40}}\)"
    r"|(?i: code)(?=:| is ))?[*_`\"'\]]{0,3}"
    rf"(?P<sign> ?(?::=|=>|[:=：])| (?:is|was)(?: now)?:?(?= )| (?:{_IS}):?(?= )|(?:是|为|為|は|는|은)[:：]?"
    r"|(?: changed| set| reset| from \S{4,80})? to(?= )|>(?=[^\s<]{4,200}</)| +\||(?= ))"
    r"(?:\*\*|__)?[ \t]{0,8}(?:\*\*)?"
    r"(?:(?P<quote>[`\"'])(?P<quoted>[^\n`\"']{4,200})(?P=quote)|[`\"'“「]?"
    r"(?P<bare>(?:(?!</)[^\s`\"'“”，。；（、」]){4,400}))"
)
NEXT_PARAMETER = lazy_pattern(r"&(?=amp;|#x26;|[\w.%\[\]-]{1,60}=)")
"""Where a password in a query ends. People do not escape an `&` in one."""
_PLACE = (
    rf"(?i)(?:{_PASSWORD}|\bsecret|\bcredential|\bpin|\b(?:api|access|auth|bot)[ _-](?:key|token))s?\W{{0,6}}$"
    r"|\btoken\W{0,6}$"
)
_ENTRY = (
    r"\s*+(?:[-*+] |\d+\. )?(?:(?P<name>[^:=\n]{1,60}?)(?:[:=]| [-–—→])\**\s*+)?"
    r"[`\"'*]*(?P<value>[^\s`\"']+?)[`\"'*.]*+\s*+"
)
_PUBLIC_NAME = (
    r"(?i)user|login|host|server|mail|url|port|model|region|account|project|name|file|path|(?<![a-z])s?s?id\b"
)
_PLACEHOLDER = (
    r"(?i)example|x{5}|\*{3}|your[_-]|change_?me|placeholder|redacted|\.\.\.|[•…]|^\$[a-z_(]+\)?$|^\$[A-Z_(]"
    r"|^[\[(<{]|^%(?:\w+%$|\()|[${]\{|<[\w-]+>|[<{][a-z_-]+$|\{\w+\}"
    r"|^(?:pass|password|pwd|secret|token)$"
)
# Addresses, paths, code, the names of variables, dates and amounts.
_REFERENCE = (
    r"://|^[~.]{0,2}/|^--|^[\w.:>$-]+[(\[](?:[\w.$=,(]*[)\]]|[A-Za-z_.=,($]*\d{0,3}$)"
    r"|^[\w.+-]+@[\w-]+\.[a-z.]+$|^[\w./-]+\.[a-z]{2,5}$|^[A-Za-z_]+(?:[./][A-Za-z_-]+)+/?$"
    r"|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^\d{4}-\d\d-\d\d|^[~≈v]?\d+(?:[.,/-]\d+)+\w?$|(?i:^1password)"
    r"|^(?:\d{1,3}|\d+-)[a-z]{1,10}$|^\d+[a-z]{1,2}$"
    # The names of hashes, protocols and models, which stand next to these labels and all over a memory.
    r"|(?i:^(?:argon2(?:id|i|d)?|pbkdf2|sha-?\d{1,3}|aes-?\d{3}|base64|oauth[12](?:\.\d)?|k8s|[a-z]{1,2}\d+k_base"
    r"|(?:gpt|claude|gemini|llama|text-embedding)(?=-))(?:-[a-z\d.]{1,10})*$)"
)
_PROSE = (
    r"(?i)(?:\w+(?:ed|ing|ion)|none|null|true|false|same|unknown|empty|blank|unset|optional|string|text|never|below|above"
    r"|vault|keychain|bitwarden|lastpass|keepass\w*|reset|default|hidden|here|there|sent|kept|lost|forgotten|valid|invalid"
    r"|todo|manager)"
)
_PRIVATE_FILE = (
    r"(?i)(?:^|/)(?:\.env(?:[._-][^/]*)?|[^/]*\.env|\.envrc|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials"
    r"|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]*\.(?:pem|key|p12|pfx|ppk|tfvars)"
    r"|\.?(?:credentials|secrets?|auth-profiles)(?:\.(?:json|ya?ml|toml|ini))?)$"
)


def is_private_file(path: str) -> bool:
    """Whether its name says that it is there to hold credentials."""
    return bool(re.search(_PRIVATE_FILE, path))


def is_distinctive(value: str) -> bool:
    """Whether it would not turn up by chance, as a plain word or a short number does."""
    is_word = value.isalpha() and value[1:] in (value[1:].lower(), value[1:].upper())
    return len(value) >= (16 if is_word else 9 if value.isdigit() else 6)


def secret_spans(text: str) -> Iterator[Span]:
    lower, line_end = text.replace("İ", "i").lower(), 0
    for word in _LONG_WORD.finditer(text) if _may_have_shape(lower) else ():
        found = lazy_pattern(_SHAPE).finditer(text, *word.span())
        yield from (each.span() for each in found if not re.search(_PLACEHOLDER, each[0]))
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        for block in re.finditer(_KEY_BLOCK, text):
            lines = lazy_pattern(r"(?<!\\)[A-Za-z0-9+/=]+").finditer(text, *block.span(1))
            yield from (line.span() for line in lines)
    for pattern in (pattern for cue, pattern in _IN_SYNTAX if cue in lower):
        yield from (each.span(1) for each in re.finditer(pattern, text) if not re.search(_PLACEHOLDER, each[1]))
    for pair in re.finditer(_PAIR, text) if "login" in lower or "cred" in lower else ():
        yield from _if_random(pair)
    for keyword in _keywords(lower):
        yield from _after_label(text, lower, keyword)
        if keyword[0] == "password" and re.compile(r"[.,;]|\s*$| for |\r?\n").match(text, keyword.end()):
            yield from _if_random(
                re.compile(_BEFORE_LABEL).search(text, max(keyword.start() - 120, 0), keyword.start())
            )
        if keyword.start() >= line_end and (end := text.find("\n", keyword.end(), keyword.end() + 300)) > 0:
            line_end, reach = end, max(keyword.start() - 300, 0)
            yield from _by_place(text, max(text.rfind("\n", reach, keyword.start()) + 1, reach), end)


def _may_have_shape(lower: str) -> bool:
    is_long = b"a" * 20 in lower.encode("ascii", "replace").translate(_WORD_CHARACTERS)
    return is_long or any(map(lower.__contains__, _SHORT_SHAPES))


def _keywords(lower: str) -> Iterator[re.Match[str]]:
    starts, done = [], 0
    for stem in filter(lower.__contains__, _STEMS):
        at = -1
        while (at := lower.find(stem, at + 1)) >= 0:
            starts.append(at)
    for at in sorted(starts):
        if at >= done and (keyword := re.compile(_KEYWORD).match(lower, at)):
            done = keyword.end()
            yield keyword


def settings(text: str) -> Iterator[tuple[str, int]]:
    """Each setting in a private file, and where its value starts."""
    lines = re.finditer(r"(?m)^[ \t]*(?:export )?([\w.\"-]{1,100} ?[=:] ?)([^\s{\[][^\r\n]*)", text)
    # JSON and a .netrc can have many on one line.
    inline = re.finditer(r'("[\w.-]{1,100}" ?: ?(?=")|\bpassword[ \t]+)("(?:[^"\\\n]|\\.)*+"|[^\s=:]\S*)', text)
    return ((f"{each[1]}{each[2]}".rstrip(), len(each[1])) for each in (*lines, *inline))


def _after_label(text: str, lower: str, keyword: re.Match[str]) -> Iterator[Span]:
    if not (match := re.compile(_LABELLED).match(text, keyword.end())):
        return
    lead = lower[max(keyword.start() - 12, 0) : keyword.start()]
    start = match.start("quoted" if match["quoted"] else "bare")
    value = match["quoted"] or match["bare"].removesuffix("**").rstrip(".,;:)]}|*")
    if not match["quoted"] and (before_letters := re.match(r"[!-~]{6,}(?=[\u2e80-\ud7ff])", value)):
        value = before_letters[0]  # Chinese, Japanese and Korean go on without a space
    values = [value]
    if re.search(r"[?&]\w*$", lead):
        values = [value.partition("&")[0]]
        if re.fullmatch(_PASSWORD, keyword[0]):
            values.append(NEXT_PARAMETER.split(value)[0])
    for each in dict.fromkeys(values):
        yield from _if_secret(lower, keyword, match, start, each)


def _if_secret(lower: str, keyword: re.Match[str], match: re.Match[str], start: int, value: str) -> Iterator[Span]:
    """`match` is what follows the keyword, and holds the value."""
    if len(value) < 4 or re.search(_PLACEHOLDER, value) or re.search(_REFERENCE, value):
        return
    text, word, sign = match.string, keyword[0], match["sign"].strip()
    lead = lower[max(keyword.start() - 12, 0) : keyword.start()]
    before = lower[max(keyword.start() - 40, 0) : keyword.start()]
    if sign == "to" and not re.search(r"\b(?:changed?|(?:re)?set|updated?|rotated?) [\w' -]*$", before):
        return  # it is sent to somebody
    is_assigned = sign in (":", "=", "：", ":=", "=>", "is:") and not lower.startswith("s", keyword.end())
    is_variable = text[keyword.start() : keyword.end()].isupper() and match["sign"] == "="
    is_end_of_word = word in ("pass", "pw", "pwd", "pin") and lead[-1:].isalpha() and not is_variable
    if is_end_of_word or text.startswith("PASS:", keyword.start()):  # that is a test's result
        return
    if word == "pin":
        is_secret = bool(sign) and sign != "|" and value.isdigit() and text.startswith("PIN", keyword.start())
    elif re.fullmatch(_PASSWORD, word) or (word in ("pass", "pw", "pwd") and is_variable):
        is_last = match["quoted"] or re.compile(r"[*`\"'”]*(?:[.,;)]| \(| [-–—#|]|\s*$|[ \t]*\r?\n)").match(
            text, start + len(value)
        )
        is_said = is_assigned or (sign in ("is", "was") and match["quoted"])
        is_one_word = max(value) < "\u2e80"  # Chinese and Japanese have no spaces to tell a word from a sentence
        is_plain = is_said and is_last and is_one_word and not re.fullmatch(_PROSE, value)
        is_secret = bool(is_plain) or _looks_random(value, 6 if sign else 8)
    elif re.fullmatch(_KEY, word) and not re.search(
        r"(?:api|access|secret|private|account|auth|licen[cs]e)[ _-]?$", lead
    ):
        is_named = lead.endswith("_") and is_variable and "public" not in lead
        is_id = bool(re.fullmatch(r"[0-9a-f]{40}|.*[0-9a-f]{8}-[0-9a-f]{4}-.*", value))
        is_secret = _looks_random(value, 12) if is_named else bool(sign) and not is_id and _looks_random(value, 32)
    elif is_variable and " " not in value:
        is_secret = len(value) >= 8 and not value.isdigit() and not re.fullmatch(_PROSE, value)
    else:
        is_secret = _looks_random(value, 8 if is_assigned else 10 if sign and sign != "|" else 20)
    if is_secret:
        yield start, start + len(value)


def _if_random(match: re.Match[str] | None) -> Iterator[Span]:
    value = match[1].rstrip(".,;)*") if match else ""
    if match and _looks_random(value, 6) and not re.search(_PLACEHOLDER, value) and not re.search(_REFERENCE, value):
        yield match.start(1), match.start(1) + len(value)


def _looks_random(value: str, shortest: int) -> bool:
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&]", value)
    return len(value) >= shortest and bool(is_mixed) and value.isascii() and " " not in value


def _by_place(text: str, start: int, end: int) -> Iterator[Span]:
    """The values under a heading, a parent item or a table's header that names secrets."""
    label = text[start:end].rstrip()
    if not (columns := _secret_columns(label)):
        return
    is_table = label.lstrip().startswith("|")
    for line in re.compile(r"[^\r\n]+").finditer(text, end, end + 20_000):
        row = line[0]
        if ("|" not in row) if is_table else _is_outside(row, label):
            return
        edges = [-1, *(at for at, char in enumerate(row) if is_table and char == "|"), len(row)]
        for column in (each for each in columns if each < len(edges) - 1):
            yield from _entry(text, line.start() + edges[column] + 1, line.start() + edges[column + 1])
        is_listed = row.lstrip().startswith((*_BULLETS, "`", "|")) or row[0].isspace()
        if _secret_columns(row) or not (is_listed or label.startswith("#")):  # the next label has its own turn
            return


def _secret_columns(line: str) -> list[int]:
    """The cells that name secrets. A line that is not in a table is one cell."""
    cells = line.split("|") if line.lstrip().startswith("|") else [line]
    return [index for index, cell in enumerate(cells) if len(cell) < 100 and re.search(_PLACE, cell.strip())]


def _entry(text: str, start: int, end: int) -> Iterator[Span]:
    entry = lazy_pattern(_ENTRY).fullmatch(text, start, end) if end - start < 300 else None
    if entry and _looks_random(value := entry["value"], 6) and not re.search(_PUBLIC_NAME, entry["name"] or ""):
        is_public = re.search(_PLACEHOLDER, value) or re.search(_REFERENCE, value) or "://" in entry[0]
        yield from () if is_public else [entry.span("value")]


def _is_outside(row: str, label: str) -> bool:
    if row.startswith("#"):
        return not 0 < _depth(label, "#") < _depth(row, "#")
    return label.lstrip().startswith(_BULLETS) and _depth(row, " \t") <= _depth(label, " \t")


def _depth(line: str, marks: str) -> int:
    return len(line) - len(line.lstrip(marks))
