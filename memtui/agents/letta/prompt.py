"""Compiles a snapshot to the text that Letta puts in the system prompt, byte for byte."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from memtui.agents.letta.constraints import INDEX, read_policy
from memtui.agents.letta.releases import release_of
from memtui.errors import MemtuiError
from memtui.git.objects import SUBMODULE
from memtui.memory.layout import Prompt
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import JS_SPACE, in_form, with_line_ends

# JavaScript's idea of white space differs from Python's.
_HEADER_END = lazy_pattern(r"\n---(?:\n|\Z)")
_BLOCK_MARK = lazy_pattern(r"[|>][+-]?")
_SIGNS = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_RANKS = bytes.maketrans(f"{_SIGNS}0123456789".encode(), bytes(range(len(_SIGNS) + 10)))
_PLAIN_LETTERS = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d"})


def collation_key(name: str) -> tuple[bytes, str, str]:
    """Sorts as JavaScript's localeCompare: letters first, then accents, then lower case before upper."""
    lower = name.lower()
    if name.isascii():
        return lower.encode().translate(_RANKS), lower, name.swapcase()
    accented = in_form("NFD", lower)
    letters = "".join(char for char in accented if not unicodedata.combining(char))
    # Symbols and emoji come after ASCII's signs and before the digits.
    letters = "".join(f"${char}" if char > "~" and unicodedata.category(char)[0] == "S" else char for char in letters)
    return letters.translate(_PLAIN_LETTERS).encode(errors="surrogatepass").translate(_RANKS), accented, name.swapcase()


def parse(data: bytes) -> tuple[dict[str, str], str]:
    """A file's frontmatter fields and its body."""
    text = with_line_ends(data.decode(errors="replace").removeprefix("\ufeff"))
    end = _HEADER_END.search(text, 4) if text.startswith("---\n") else None
    if end is None:
        return {}, text
    fields = {}
    lines = text[4 : end.start()].split("\n")
    for index, line in enumerate(lines):
        key, colon, value = line.partition(":")
        if key and colon and key[0] not in JS_SPACE:
            value = value.strip(JS_SPACE)
            is_block = _BLOCK_MARK.fullmatch(value)
            fields[key.strip(JS_SPACE)] = _block(lines, index + 1, value[0] == ">") if is_block else value
    return fields, text[end.end() :].strip(JS_SPACE)


def _block(lines: list[str], start: int, folded: bool) -> str:
    end = next((index for index in range(start, len(lines)) if lines[index][:1] not in JS_SPACE), len(lines))
    block = [line if line.strip(JS_SPACE) else "" for line in lines[start:end]]
    indent = min((len(line) - len(line.lstrip(JS_SPACE)) for line in block if line), default=0)
    text = "\n".join(line[indent:] for line in block)
    if folded:
        text = re.sub(r"\n+", lambda breaks: breaks[0][1:] or " ", text)
    return text.strip(JS_SPACE)


_PERSONA = "system/persona.md"
_MAX_BYTES = 1 << 20  # the most that Letta takes from one git call
_ALWAYS_QUOTED = lazy_pattern(r'[\x00-\x1f\x7f"\\]')
_UNDECODED = lazy_pattern("[\udc80-\udcff]")
_NOT_ASCII = "Letta skips a path with a non-ASCII character, unless the repository has core.quotepath=false."


class _File(NamedTuple):
    description: str
    body: str


class _Folder:
    def __init__(self) -> None:
        self.file: str | None = None
        """In v1, `human.md` and `human/` share one tag."""
        self.children: dict[str, _Folder] = {}

    @classmethod
    def of(cls, paths: Iterable[tuple[str, str]]) -> "_Folder":
        root = cls()
        for label, path in paths:
            node = root
            for part in filter(None, label.split("/")):
                node = node.children.get(part) or node.children.setdefault(part, cls())
            node.file = path
        return root


class _ReadableFiles:
    """The Markdown files that Letta manages to read, and why it misses the others."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._release = snapshot, release_of(snapshot.repo)
        self._quotes = not snapshot.repo.is_off("core.quotepath")
        self.left_out: dict[str, str] = {}

    def load(self, paths: Iterable[str]) -> dict[str, _File]:
        files = {}
        for path in self.readable(paths):
            try:
                fields, body = parse(self._snapshot.read(path))
                files[path] = _File(fields.get("description", ""), body.rstrip(JS_SPACE))
            except MemtuiError as error:
                self._leave_out(path, str(error))
        return files

    def readable(self, paths: Iterable[str], sizes: Mapping[str, int | None] = {}) -> Iterator[str]:
        """Letta reads even the files that it only names. Known `sizes` spare most of them a closer look."""
        for path in self._listed(paths):
            if 0 < (sizes.get(path) or 0) <= _MAX_BYTES and path.isascii():
                yield path
            elif why := _why_unreadable(self._snapshot, path):
                self._leave_out(path, why)
            else:
                yield path

    def _leave_out(self, path: str, why: str) -> None:
        effect = "This file stops the agent" if self._release.stops_at_unreadable else "Letta skips this file"
        self.left_out[path] = f"{effect}: {why}."

    def _listed(self, paths: Iterable[str]) -> Iterator[str]:
        for path in paths:
            if not path.endswith(".md"):
                continue
            if self._release.reads_any_path:
                yield path
            elif _ALWAYS_QUOTED.search(path) or path[0].isspace():
                self.left_out[path] = "Letta skips a path with a quote, a backslash or a control character."
            elif self._quotes and not path.isascii():
                self.left_out[path] = _NOT_ASCII
            else:
                yield path


def fatal_files(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Those of `paths` that keep the agent from starting a conversation, each with the reason."""
    if not release_of(snapshot.repo).stops_at_unreadable or read_policy(snapshot.repo) == "shared-memory":
        return
    reads_all = INDEX not in snapshot.files
    for path in paths:
        is_read = path.endswith(".md") and (reads_all or "/" not in _label(path) or _is_top_index(path))
        if is_read and (why := _why_unreadable(snapshot, path)):
            yield path, why


def _why_unreadable(snapshot: Snapshot, path: str) -> str | None:
    try:
        size = snapshot.size(path)
    except MemtuiError as error:
        return str(error)
    if not size and snapshot.files[path].mode == SUBMODULE:
        return "it is a submodule"
    if not path.isascii() and _UNDECODED.search(path):
        return "its name is not UTF-8"
    return "it is larger than 1 MiB" if size > _MAX_BYTES else None


def _label(path: str) -> str:
    """Letta takes a backslash for a slash, on every system."""
    return path.replace("\\", "/")


def _is_top_index(path: str) -> bool:
    return path.partition("/")[2] == INDEX and not path.startswith("skills/") and "\\" not in path


def system_prompt(snapshot: Snapshot) -> Prompt:
    source = _ReadableFiles(snapshot)
    files = source.load(path for path in snapshot.files if path.startswith("system/"))
    named = [path for path in snapshot.files if not path.startswith(("system/", "skills/"))]
    external = list(source.readable(named, snapshot.sizes()))
    parts = []
    if persona := files.pop(_PERSONA, None):
        parts.append(f"<self>\n<projection>$MEMORY_DIR/{_PERSONA}</projection>\n{persona.body}\n</self>")
    if files or external:
        tree = _Folder.of((_label(path).removeprefix("system/").removesuffix(".md"), path) for path in files)
        parts = [*(f"{part}\n\n" for part in parts), "<memory>\n", *_tags(tree, files, "")]
        if external:
            outline = _outline(external)
            parts.append(f"<external_projection>\n${{MEMORY_DIR}}/\n{outline}</external_projection>\n")
        parts.append("</memory>")
    return Prompt(tuple(parts), source.left_out)


def _tags(folder: _Folder, files: dict[str, _File], pad: str) -> Iterator[str]:
    for name in sorted(folder.children, key=collation_key):
        child = folder.children[name]
        lines = []
        if child.file:
            file = files[child.file]
            lines = [f"<projection>$MEMORY_DIR/{_label(child.file)}</projection>", *_contents(file)]
        yield f"{pad}<{name}>\n" + "".join(f"{pad}  {line}\n" for line in lines)
        yield from _tags(child, files, pad + "  ")
        yield f"{pad}</{name}>\n"


def _outline(paths: Iterable[str]) -> str:
    """A tree of the names, with the folders first."""
    files, folders = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
    for path in paths:
        folder, _, name = path.rpartition("/")
        files[folder].append(name)
    for folder in files:
        while folder:
            folder, _, name = folder.rpartition("/")
            folders[folder].add(name)

    def lines(folder: str, pad: str) -> Iterator[str]:
        names, own = sorted(folders[folder], key=collation_key), files.get(folder)
        for name in names:
            is_last = name == names[-1] and not own
            yield f"{pad}{'└' if is_last else '├'}── {name}/\n"
            yield from lines(f"{folder}/{name}" if folder else name, pad + ("    " if is_last else "│   "))
        if own:
            yield _file_lines("/".join(own), pad)

    return "".join(lines("", ""))


@lru_cache(256)
def _file_lines(names: str, pad: str) -> str:
    """The names are joined by slashes. Sorting them is slow, and from one prompt to the next few folders change."""
    *others, last = sorted(names.split("/"), key=collation_key)
    return "".join([*(f"{pad}├── {name}\n" for name in others), f"{pad}└── {last}\n"])


def _contents(file: _File) -> list[str]:
    description = file.description and f"<description>{file.description}</description>"
    return [text for text in (description, file.body) if text]


def root_prompt(snapshot: Snapshot) -> Prompt:
    import html

    source = _ReadableFiles(snapshot)
    at_root = [path for path in snapshot.files if "/" not in path and path.endswith(".md")]
    source.left_out |= {path: "Letta skips a name with a backslash." for path in at_root if "\\" in path}
    files = source.load(path for path in at_root if "\\" not in path)
    indexes = filter(_is_top_index, snapshot.files)
    folders = [html.escape(path.partition("/")[0]) for path in sorted(source.readable(indexes), key=collation_key)]
    index = files.pop(INDEX, None)
    blocks = [
        [f"<{label}>", *_contents(files[f"{label}.md"]), f"</{label}>"]
        for label in sorted((path.removesuffix(".md") for path in files), key=collation_key)
    ]
    if index:
        deferred = [f'<directory path="{folder}/" index="{folder}/{INDEX}" />' for folder in folders]
        deferred = ["<deferred-memory>", *deferred, "</deferred-memory>"] if deferred else []
        blocks.append(["<memory>", *filter(None, [index.body]), *deferred, "</memory>"])
    parts = ("\n".join(block) + ("" if block is blocks[-1] else "\n\n") for block in blocks)
    return Prompt(tuple(parts), source.left_out)


def skills_prompt(snapshot: Snapshot) -> str:
    lines = []
    for path in snapshot.files:
        if path.startswith("skills/") and path.endswith("/SKILL.md") and (skill := snapshot.find_document(path)):
            name = skill.frontmatter.get("name") or path.split("/")[-2]
            lines.append(f"- `{name}`: {skill.description}\n")
    return "".join(sorted(lines))


def without_framing(core_memory: str) -> str:
    """Letta's compiled memory without v1's reminder line and per-conversation metadata."""
    if not core_memory.endswith("</memory_metadata>"):
        return core_memory
    text = core_memory.rpartition("<memory_metadata>")[0]
    return (text.partition("\n")[2] if text.startswith("Reminder: ") else text).strip("\n")
