"""Keeps links, and paths in backticks, leading where they led, when files move."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import unquote

from memtui import cancel, wording
from memtui.changes.staging import Staging
from memtui.memory.document import Document, is_prose
from memtui.memory.edits import Edit, splice, starts_of
from memtui.memory.facts import Kind
from memtui.memory.headings import anchors, slug
from memtui.memory.links import Link, find_links, find_quoted_paths, resolve_link, retarget
from memtui.patterns import lazy_pattern

_ANCHOR = lazy_pattern(r"#([^\s()<>]+)")
_WIKI_ANCHOR = lazy_pattern(r"#([^\[\]|\r\n]+)")
_INNER_LINK = lazy_pattern(r"`[^`\r\n]{0,500}+`|(\]\(|\[\[|^ {0,3}\[[^\[\]^\r\n]{1,200}+\]:[ \t]++)(?=#)", re.MULTILINE)
_HEADING_LINE = lazy_pattern(r"^[ \t>]*+#.*|^.*+(?=\n {0,3}[=-]++[ \t\r]*+$)", re.MULTILINE)


def rewrite_links(
    stage: Staging, replaced: Mapping[str, str] | None = None, only_broken: bool = False, spared: Collection[str] = ()
) -> None:
    """`replaced` names the files that take the place of removed ones. Links in `spared` files stay as they are.

    With `only_broken`, a file that was already changed here may have its new links, so those that work are kept.
    """
    new_places, locked = {**stage.renames, **(replaced or {})}, []
    led, leads = stage.layout.resolver(stage.before), stage.resolver()
    for path in list(stage.files) if new_places else ():
        cancel.check()
        source, edits = stage.origins.get(path, path), []
        is_rewritten = stage.files[path] != stage.before.files.get(path)
        for link in () if path in spared else stage.links(path):
            target = led(link, source)
            if target is None or (target not in new_places and source == path):
                continue
            if only_broken and is_rewritten and leads(link, path):
                continue
            goal = new_places.get(target, target)
            if resolve_link(link, source, stage.before.files):
                written = retarget(link, source, target, path, goal)
            else:  # it names the file and not its place
                written = link.target if leads(link, path) == goal else posixpath.splitext(goal)[0]
            if written != link.target:
                edits.append((link, written))
        if edits and stage.is_read_only(path):
            locked.append(path)
        elif edits:
            stage.edit(path, with_targets(stage.document(path), edits))
    if locked:
        stage.warnings.append(f"Links in {wording.some(locked)} stay as they are: read-only.")


def rewrite_quoted_paths(stage: Staging, replaced: Mapping[str, str] | None = None) -> None:
    """Only for a move that the person makes. In an agent's change, an old path may be meant: "was in `db.md`"."""
    new_places, locked, unread = {**stage.renames, **(replaced or {})}, [], []
    names = {posixpath.basename(path) for path in new_places}
    for path in list(filter(is_prose, stage.files)) if new_places else ():
        cancel.check()
        if (document := stage.now.find_document(path)) is None:
            text = stage.now.raw_text(path) or ""
            # UTF-16 puts a NUL beside each letter, and an unknown encoding can hide any name with accents.
            unread += [path] * any(name in text.replace("\0", "") or (text and not name.isascii()) for name in names)
        elif "`" in document.text and (path in stage.origins or any(name in document.text for name in names)):
            edits = list(_quoted_edits(stage, document, path, new_places))
            if edits and stage.is_read_only(path):
                locked.append(path)
            elif edits:
                stage.edit(path, with_targets(document, edits))
    if locked:
        stage.warnings.append(f"Paths in {wording.some(locked)} stay as they are: read-only.")
    if unread:
        stage.warnings.append(
            f"Links and paths in {wording.some(unread)} stay as they are: too large, or not UTF-8 text."
        )


def _quoted_edits(
    stage: Staging, document: Document, path: str, new_places: Mapping[str, str]
) -> Iterator[tuple[Link, str]]:
    source, done = stage.origins.get(path, path), 0
    for quoted in find_quoted_paths(document.facts):
        target = resolve_link(quoted, source, stage.before.files)
        # A link may leave out ".md" or an index's name. A path that does so names something else.
        if quoted.start < done or not target or posixpath.basename(target) != posixpath.basename(quoted.target):
            continue
        done = quoted.start + len(quoted.target)
        if (written := retarget(quoted, source, target, path, new_places.get(target, target))) != quoted.target:
            yield quoted, written


def with_targets(document: Document, edits: list[tuple[Link, str]]) -> Edit:
    replacements = []
    for link, written in edits:
        start, end = link.start, link.start + len(link.target)
        if document.text.endswith(label := f"[{link.target}](", 0, start):  # a label that repeats the path follows it
            start, written = start - len(label), f"[{written}]({written}"
        replacements.append((start, end, written))
    return splice(document, replacements)


def broken_links(stage: Staging, changed: Collection[str]) -> list[str]:
    """The files that end up with more broken links than they had."""
    before = stage.before
    any_gone = any(path not in stage.files for path in changed)
    worse = []
    led, leads = stage.layout.resolver(before), stage.resolver()
    for path in stage.files if any_gone else changed:
        links = stage.links(path) if path in stage.files else ()
        if broken := sum(not link.is_url and not leads(link, path) for link in links):
            origin = stage.origins.get(path, path)
            old_links = document.links if (document := before.find_document(origin)) else ()
            if broken > sum(not link.is_url and not led(link, origin) for link in old_links):
                worse.append(path)
    return list(dict.fromkeys((*worse, *_with_broken_anchors(stage, changed))))


def _with_broken_anchors(stage: Staging, changed: Collection[str]) -> Iterator[str]:
    """The files that link to a heading which the change takes away or renames."""
    lost = {}
    for path in filter(is_prose, changed):
        cancel.check()
        origin = stage.origins.get(path, path)
        if stage.files.get(path) in (None, stage.before.files.get(origin)) or origin not in stage.before.files:
            continue
        # A move can relink thousands of files, which need not be parsed for this.
        if _HEADING_LINE.findall(stage.before.raw_text(origin) or "") == _HEADING_LINE.findall(
            stage.now.raw_text(path) or ""
        ):
            continue
        old, new = stage.before.find_document(origin), stage.now.find_document(path)
        if old and new and (gone := anchors(old).keys() - anchors(new).keys()):
            lost[path] = gone
    leads = stage.resolver()
    for path in stage.files if lost else ():
        cancel.check()
        is_candidate = path in lost or any(leads(link, path) in lost for link in stage.links(path))
        document = stage.now.find_document(path) if is_candidate else None
        for link, anchor in links_with_anchors(document) if document else ():
            target = leads(link, path) if link.target else path
            if slug(unquote(anchor).rpartition("#")[2]) in lost.get(target or "", ()):
                yield path


def links_with_anchors(document: Document) -> Iterator[tuple[Link, str]]:
    """A link within the file has no target. Headings are left out: other words would be another place."""
    for start, fact in zip(starts_of(document), document.facts, strict=False):
        if fact.kind in (Kind.CODE, Kind.HEADING) or "]" not in fact.source:
            continue
        inner = (Link("", each[1] == "[[", each.end()) for each in _INNER_LINK.finditer(fact.source) if each[1])
        for link in sorted((*find_links([fact]), *inner), key=lambda link: link.start):
            anchor = (_WIKI_ANCHOR if link.is_wiki else _ANCHOR).match(fact.source, link.start + len(link.target))
            if not link.is_url and (link.target or anchor):
                yield link._replace(start=start + link.start), anchor[1] if anchor else ""
