"""Finds the links in a file, and the files that they lead to."""

import posixpath
import re
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

WIKI_LINK = r"\[\[(?P<wiki>[^\[\]|#\r\n]{1,300}+)(?:[|#][^\[\]\r\n]{0,300}+)?\]\]"
_LINK = lazy_pattern(
    r"`[^`\r\n]{0,500}+`"  # skipped: code is not a link
    rf"|{WIKI_LINK}"
    r"|\]\(<(?P<angled>[^<>#\r\n]{1,500}+)"
    r"|\]\((?P<inline>(?:[^\s()#]|\([^\s()]{0,50}+\)){1,500}+)(?=[)#]|\s+[\"'])"
    r"|^ {0,3}\[[^\[\]^\r\n]{1,200}+\]:[ \t]++(?P<defined>[^\s#]{1,500}?\.md)(?=[\s#]|$)",
    re.MULTILINE,
)
_CODE_SPAN = lazy_pattern(r"`([^`\r\n]{1,500}+)`")
_PATH_WORD = lazy_pattern(r"""[^\s"'=<>|;,()\[\]]++""")
_POSITION = lazy_pattern(r"#|:\d")
_URL = lazy_pattern(r"[a-zA-Z][a-zA-Z0-9+.-]{1,30}:\S|//")
ROOT_PREFIX = lazy_pattern(r"\$\{?MEMORY_DIR\}?/|/")
_UNSAFE = lazy_pattern(r"[ ()#%<>]")
_FOLDER_PAGES = ("MEMORY.md", "SKILL.md", "README.md")


class Link(NamedTuple):
    target: str
    """As written, without a label or an anchor."""
    is_wiki: bool
    start: int = 0
    """Where the target begins in the file's text."""

    @property
    def is_url(self) -> bool:
        return bool(_URL.match(self.target))


Resolver = Callable[[Link, str], str | None]
"""Gives the file that a link leads to, from the path of the file that holds it."""


def find_links(facts: Sequence[Fact]) -> Iterator[Link]:
    offset = 0
    for fact in facts:
        if fact.kind not in (Kind.CODE, Kind.LINE) and "]" in fact.source:
            for match in _LINK.finditer(fact.source):
                if group := match.lastgroup:
                    yield Link(match[group], group == "wiki", offset + match.start(group))
        offset += len(fact.source)


def find_quoted_paths(facts: Sequence[Fact]) -> Iterator[Link]:
    """What may be a path in backticks: all that they hold, or a word with a folder in it, as in `cat notes/db.md`.

    Like a wiki link, such a path starts at the root and is not escaped.
    """
    offset = 0
    for fact in facts:
        for span in () if fact.kind in (Kind.CODE, Kind.LINE) else _CODE_SPAN.finditer(fact.source):
            words = {(word.start(), word[0]) for word in _PATH_WORD.finditer(span[1]) if "/" in word[0]}
            for start, text in sorted({(0, span[1]), *words}, key=lambda each: (each[0], -len(each[1]))):
                path = _POSITION.split(text)[0]
                if ("." in path or "/" in path) and path == path.strip():
                    yield Link(path, True, offset + span.start(1) + start)
        offset += len(fact.source)


def resolve_link(link: Link, source: str, paths: Container[str]) -> str | None:
    """The file that a link in `source` leads to. Wiki links start at the root, Markdown links beside the file."""
    if link.is_url:
        return None
    target = link.target.strip() if link.is_wiki else unquote(link.target)
    beside = posixpath.dirname(source)
    bases = ("", beside) if link.is_wiki else (beside, "")
    if rooted := ROOT_PREFIX.match(target):
        target, bases = target[rooted.end() :], ("", "")
    for base in bases:
        path = posixpath.normpath(posixpath.join(base, target))
        for candidate in (path, f"{path}.md", *(f"{path}/{page}" for page in _FOLDER_PAGES)):
            if candidate in paths:
                return candidate
    return None


def retarget(link: Link, source: str, target: str, new_source: str, new_target: str) -> str:
    """The link's target, written in its own style, once it or the file that holds it has moved."""
    written = link.target.strip() if link.is_wiki else unquote(link.target)
    rooted = ROOT_PREFIX.match(written)
    lead = rooted[0] if rooted else "./" * written.startswith("./")
    for from_root in (True,) if rooted else (link.is_wiki, not link.is_wiki):
        named = posixpath.normpath(posixpath.join("" if from_root else posixpath.dirname(source), written[len(lead) :]))
        if target in (named, f"{named}.md") or posixpath.dirname(target) == named:
            break
    implied = target[len(named) :]  # the ".md" or the index's name that the link leaves out
    goal = new_target.removesuffix(implied)
    text = (
        lead + _relative("" if from_root else new_source, goal) + "/" * (written.endswith("/") and goal != new_target)
    )
    if text == written:
        return link.target
    return text if link.is_wiki or " " in link.target else _escaped(text, fully="%" in link.target)


def link_text(source: str, target: str) -> str:
    """What a Markdown link in `source` says to reach `target`."""
    return _escaped(_relative(source, target))


def _relative(source: str, target: str) -> str:
    return posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}")


def _escaped(path: str, fully: bool = False) -> str:
    return (
        _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), path)
        if not fully
        else quote(path, "/${}", errors="surrogateescape")
    )
