"""Reads the facts of one version of a file after another, parsing only what it has not just seen."""

import re
from functools import lru_cache, partial
from itertools import chain

from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.git.repository import Repository
from memtui.history.index.recent import Recent
from memtui.memory.document import Document, is_prose
from memtui.memory.encoding import decode
from memtui.memory.facts import Kind, item_sentences, normalise
from memtui.memory.limits import has_too_many_pieces
from memtui.memory.snapshot import MAX_TEXT_BYTES

Claims = dict[str, bool]
"""A file's facts in order, each once: whether it is the description, by its text."""

# Outside frontmatter, code and comments, these lines start a block whatever came before.
_BULLET = r"[-*] (?=[^\s|:*-]|\*\*\w)"
_BLOCK_START = re.compile(rf"\n(?={_BULLET}|#{{1,6}} )")
_PLAIN_ITEM = re.compile(rf"{_BULLET}([^\r\n]*)\n*")
_OPENERS = ("```", "~~~", "<!--")
_SHORT = 300
_Block = tuple[tuple[str, bool], ...]


class Reader:
    def __init__(self, repo: Repository, splits_items: bool = False) -> None:
        self._repo = repo
        self._claims = partial(_claims, splits_items)
        self._files: Recent[Claims] = Recent(12 << 20)
        self._long_blocks: Recent[_Block] = Recent(8 << 20)
        self._short_block = lru_cache(20_000)(self._claims)

    def claims(self, path: str, entry: Entry | None) -> Claims | None:
        """None if the file may hold facts that cannot be read."""
        if entry is None or not entry.is_file or not is_prose(path):
            return {}
        if (claims := self._files.get(entry.id)) is None:
            if (text := self._text(entry)) is None:
                return None
            claims = self.parse(text)
            self._files.put(entry.id, claims, len(text) + 100 * len(claims))
        return claims

    def parse(self, text: str) -> Claims:
        """The claims of `Document(text)`, many times faster."""
        short, long = self._short_block, self._long_block
        return dict(chain.from_iterable([short(each) if len(each) < _SHORT else long(each) for each in _blocks(text)]))

    def _long_block(self, block: str) -> _Block:
        if (claims := self._long_blocks.get(block)) is None:
            claims = self._claims(block)
            self._long_blocks.put(block, claims, 2 * len(block) + 150 * len(claims))
        return claims

    def _text(self, entry: Entry) -> str | None:
        try:
            if self._repo.size(entry.id) > MAX_TEXT_BYTES:
                return None
            data = self._repo.read(entry.id)
        except MemtuiError:
            return None
        text = decoded[0] if (decoded := decode(data)) else ""
        return None if has_too_many_pieces(text) else text


def _claims(splits_items: bool, block: str) -> _Block:
    if item := _PLAIN_ITEM.fullmatch(block):
        return tuple((text, False) for text in (item_sentences(item[1]) if splits_items else [normalise(item[1])]))
    facts = Document(block, splits_items=splits_items).facts
    return tuple((fact.text, fact.kind is Kind.DESCRIPTION) for fact in facts if fact.is_claim)


def _blocks(text: str) -> list[str]:
    """Pieces that have the same facts alone as together."""
    start = text.find("\n---\n", 3) if text.startswith("---\n") else 0
    if start <= 0 and text.lstrip().startswith("---"):
        return [text]
    openers = [mark for mark in _OPENERS if mark in text]
    # From the first fence or comment on, a line's meaning depends on those before it.
    end = min((text.find(mark) for mark in openers), default=len(text))
    if end <= start:
        return [text]
    *ended, last = _BLOCK_START.split(text[start:end])
    blocks = [*[f"{block}\n" for block in ended], last + text[end:]]
    blocks[0] = text[:start] + blocks[0]
    return blocks
