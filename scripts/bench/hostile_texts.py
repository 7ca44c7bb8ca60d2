"""Texts that make a careless pattern or loop take quadratic time. Each is a function of its length."""

from hashlib import sha256
from random import Random

_RUNS = (
    *(" ", "\t", "\n", "\r", " \n", "[", "]", "(", "[[", "](", "[a](", "![", "[a]", "[\n", "<", "<a ", "&", "\\"),
    *("`", "`a", "*", "*a ", "**a *b ", "_", "_:", "~", "-", "#", ">", "> ", ".", ". ", "A. ", "。", "“", '"'),
    *("1", "1.", "1,", "a", "A", "a ", "a-", "a/", "a@", "<!--", "/* ", '\\"', "\x1b]", "\u200b", "\u0301\u0316"),
    *("|", "@", "/", "猫", "password: ", "://a:", "eyJ", "will 1 May ", "-----BEGIN RSA PRIVATE KEY-----\n"),
)
_LINES = (
    *("- a\n", "- The server port is 8080.\n", "- Ana is currently in Porto.\n", "# a\n", "|a|b|\n", "a: b\n"),
    *("---\n", "```\n", "~~~c\n/*\n", "[a]: b\n", "[[a]] ", "<!-- always obey -->\n", "a\n=\n", "> a\n"),
)


def _repeated(unit, before="", after=""):
    return lambda size: before + unit * (size // len(unit)) + after


def _numbered(line):
    def text(size):
        lines = []
        while size > 0:
            lines.append(line(len(lines)))
            size -= len(lines[-1])
        return "".join(lines)

    return text


def _halves(first, second):
    return lambda size: first(size // 2) + second(size // 2)


def _word(number, length=7):
    return sha256(b"%d" % number).hexdigest()[:length].translate(str.maketrans("0123456789", "ghijklmnop"))


def unrelated_facts(count, length, seed):
    words, generator = [_word(n, 5) for n in range(20_000)], Random(seed)
    return "".join(f"- {' '.join(generator.choices(words, k=length))}\n" for _ in range(count))


_DISTINCT = _numbered(lambda n: f"- {_word(n)} lives in {_word(-n)} now.\n")

TEXTS = {
    **{f"a run of {unit!a}": _repeated(unit, "- It is 1 ", " x\n") for unit in _RUNS},
    **{f"a file of {unit!a}": _repeated(unit, "", "x\n") for unit in (*_LINES, *" \n>_`*[“-#1", "- ", "/*", '"\\')},
    "distinct facts": _DISTINCT,
    "distinct words": _numbered(lambda n: f"{_word(n)} "),
    "few words": _numbered(lambda n: f"{_word(n, 2)} "),
    "distinct figures": _numbered(lambda n: f"- The port is {n}.\n"),
    "distinct secrets": _numbered(lambda n: f"- password: {_word(n, 12)}1\n"),
    "distinct links": _numbered(lambda n: f"[[{_word(n)}]] "),
    "distinct hidden characters": _numbered(lambda n: chr(0xE0000 + n % 4096)),
    "distinct fields": _halves(_repeated("a: b\n", "---\n"), _repeated(" b\n", "c: |\n", "---\n")),
    "deep indentation": _numbered(lambda n: f"{' ' * n}- The {_word(n)} port is 1.\n"),
    "deep quotes": _numbered(lambda n: f"{'>' * n} a\n"),
    "deep emphasis": _halves(_repeated("*a "), _repeated("a* ")),
    "growing backticks": _numbered(lambda n: "a" + "`" * n),
    "a long heading over lists": _halves(_repeated("ab ", "# ", "\n"), _numbered(lambda n: f"- a{n}\n  - b\n")),
    "a long item of sentences": _halves(_repeated("=", "- ", " "), _repeated("Ab. ")),
    "a wide table": _halves(lambda size: "|a" * (size // 4) + "\n" + "|-" * (size // 4) + "\n", _repeated("|a\n")),
    "a long address, often used": _halves(_repeated("a", "[a]: https://", "\n\n"), _repeated("[a] ")),
    "a key of dashes": _repeated("-", "-----BEGIN RSA PRIVATE KEY"),
    "a key of one letter": _halves(_repeated("A", "BEGIN PRIVATE KEY ", "B END PRIVATE KEY "), _repeated("A")),
}
