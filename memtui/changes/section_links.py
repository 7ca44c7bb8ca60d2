"""The links of a section that moves: the one that it leaves behind, and those that must lead where they led."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from memtui import cancel, wording
from memtui.changes.forget import FactName
from memtui.changes.links import links_with_anchors
from memtui.changes.staging import Staging
from memtui.memory.document import Document
from memtui.memory.edits import Span, splice
from memtui.memory.facts import Fact, Kind, Name
from memtui.memory.headings import anchors, headings, slug, under
from memtui.memory.layout import Tier
from memtui.memory.links import ROOT_PREFIX, Link, find_links, link_text, resolve_link, retarget
from memtui.patterns import lazy_pattern

_BARE_LINK = lazy_pattern(r"\[[^\[\]]*\]\([^()\s]+\)|\[\[[^\[\]]+\]\]")
_DEFINITION = lazy_pattern(r"^ {0,3}(\[[^\[\]\r\n]{1,200}\]):[ \t]", re.MULTILINE)


class MovedSection(NamedTuple):
    source: str
    target: str
    heading: Fact
    facts: Sequence[Fact]
    """Those under the heading, as they were."""
    into_context: bool
    has_returned: bool
    """Whether it took the place of its link."""


class LinkLeft(NamedTuple):
    """A bare link under a heading in context, to a file out of context that has the same heading."""

    path: str
    name: FactName
    target: str
    heading: Fact
    """In the target."""


def links_left(stage: Staging, path: str, heading: Fact) -> Iterator[LinkLeft]:
    document, resolve = stage.document(path), stage.resolver()
    facts = under(document, heading)
    parents = {fact.parent for fact in facts}
    for fact in facts:
        if fact.parent == heading and fact.kind is Kind.ITEM and fact not in parents:
            link = next(find_links([fact]), None) if _BARE_LINK.fullmatch(fact.text) else None
            target = link and resolve(link, path)
            if target and stage.layout.tier(target) is Tier.EXTERNAL and (other := stage.now.find_document(target)):
                same = [each for each in headings(other) if each.text == heading.text]
                if twin := max(same, key=lambda each: each.place == heading.place, default=None):
                    yield LinkLeft(path, FactName.of(path, document, fact), target, twin)


def link_to(stage: Staging, source: str, heading: Fact, paths: Iterable[str]) -> LinkLeft | None:
    resolve = stage.resolver()
    for path in paths:
        cancel.check()
        if any(resolve(link, path) == source for link in stage.links(path)):
            document = stage.document(path)
            for each in (each for each in headings(document) if each.text == heading.text):
                for link in links_left(stage, path, each):
                    if (link.target, link.heading) == (source, heading):
                        return link
    return None


def relink(stage: Staging, before: Staging, moved: MovedSection, span: Span) -> None:
    """Every link leads where it led: those in the section, and those to a heading that has moved."""
    source, target, led = moved.source, moved.target, before.resolver()
    is_gone, places, locked = source not in stage.files, _heading_places(stage, before, moved), []
    any_moved = any(new != (path, anchor) for path, each in places.items() for anchor, new in each.items())
    for path in list(stage.files) if any_moved else (target,):
        cancel.check()
        if path not in places and not any(led(link, path) in places for link in stage.links(path)):
            continue
        document, edits = stage.document(path), []
        for link, anchor in links_with_anchors(document):
            origin = source if path == target and span[0] <= link.start < span[1] else path
            old = led(link, origin) if link.target else origin
            new, new_anchor = (target if is_gone and old == source else old), anchor
            if (key := slug(unquote(anchor))) and key in places.get(old or "", ()):
                new, new_key = places[old or ""][key]
                new_anchor = anchor if new_key == key or link.is_wiki else new_key
            if (origin, old, anchor) == (path, new, new_anchor):
                continue
            if old is None or new is None:
                written = _rebased(link, origin, path)
            elif anchor and new == path and (old != new or origin != path):
                written = ""
            elif link.target and resolve_link(link, origin, before.files):
                written = retarget(link, origin, old, path, new)
            elif link.is_wiki:  # it names the file and not its place
                written = link.target if link.target and new == old else posixpath.splitext(new)[0]
            else:
                written = link_text(path, new) if new != path else ""
            was, now = (text + f"#{each}" * bool(each) for text, each in ((link.target, anchor), (written, new_anchor)))
            edits += [(link.start, link.start + len(was), now)] * (was != now)
        if edits and stage.is_read_only(path):
            locked.append(path)
        elif edits:
            stage.edit(path, splice(document, edits))
    if locked:
        stage.warnings.append(f"Links in {wording.some(locked)} stay as they are: read-only.")


def _heading_places(stage: Staging, before: Staging, moved: MovedSection) -> dict[str, dict[str, tuple[str, str]]]:
    """For each anchor that the two files had, its file and its anchor now."""
    now = {path: defaultdict[Name, list[str]](list) for path in (moved.source, moved.target) if path in stage.files}
    for path, by_name in now.items():
        for anchor, heading in anchors(stage.document(path)).items():
            by_name[heading.name].append(anchor)
    section = {*moved.facts, *([moved.heading] * moved.into_context)}
    places: dict[str, dict[str, tuple[str, str]]] = {moved.source: {}, moved.target: {}}
    for path in filter(before.files.__contains__, places):
        for anchor, heading in anchors(before.document(path)).items():
            home = moved.target if path not in now or (path == moved.source and heading in section) else path
            same = now[home].get(heading.name) or [slug(heading.text)]
            places[path][anchor] = home, anchor if anchor in same else same[-1]
    return places


def _rebased(link: Link, source: str, new_source: str) -> str:
    """For a link to something that is not in the memory, such as a file of the project around it."""
    old, new = posixpath.dirname(source), posixpath.dirname(new_source)
    if old == new or link.is_wiki or ROOT_PREFIX.match(link.target) or link.target.startswith(("~", "$")):
        return link.target
    root = "/_" * (link.target.count("..") + 1)  # deep enough that no .. is lost
    return posixpath.relpath(f"{root}/{old}/{link.target}", f"{root}/{new}") + "/" * link.target.endswith("/")


def warn_of_definitions(stage: Staging, moved: MovedSection, document: Document) -> None:
    inside = set(moved.facts)
    prose = [fact for fact in document.facts if fact.kind is not Kind.CODE]
    sides = ["".join(fact.source for fact in prose if (fact in inside) == side) for side in (True, False)]
    pairs = ((one, other.casefold()) for one, other in (sides, sides[::-1]))
    if parted := [each for one, other in pairs for each in _DEFINITION.findall(one) if each.casefold() in other]:
        stage.warnings.append(f"This parts {wording.some(parted)} from the line that defines it, in {moved.source}.")
