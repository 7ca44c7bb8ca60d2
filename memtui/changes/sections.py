"""Moves one section into or out of context.

A section takes copies of the headings above it, so each fact keeps its place. One that leaves context leaves its
heading behind with a link under it, and that is where it returns.
"""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from itertools import count, takewhile

from memtui import wording
from memtui.changes import indexes
from memtui.changes.forget import FactName
from memtui.changes.links import rewrite_quoted_paths
from memtui.changes.plan import Intent
from memtui.changes.section_links import MovedSection, link_to, links_left, relink, warn_of_definitions
from memtui.changes.staging import Staging
from memtui.changes.validation import name_fault
from memtui.errors import MemtuiError
from memtui.masking import without_secrets
from memtui.memory.document import Document, is_prose
from memtui.memory.edits import Edit, Span, starts_of
from memtui.memory.facts import Fact, Kind, normalise
from memtui.memory.headings import enclosed, find_heading, headings, marker_pairs, slug, under
from memtui.memory.layout import Tier
from memtui.memory.links import link_text
from memtui.memory.outline import gap, without_facts
from memtui.memory.places import title_of
from memtui.patterns import lazy_pattern
from memtui.text import line_end, with_line_ends

_NOT_PLAIN_YAML = lazy_pattern(r"^[^\w]|: | #|:$")
_LONGEST_NAME, _LONGEST_DESCRIPTION = 50, 150
_DISTINCTIVE = 20
"""A shorter text may be in the prompt by chance."""


def move_section(
    stage: Staging,
    path: str,
    heading: str | FactName,
    into_context: bool | None,
    destination: str | None = None,
    description: str = "",
) -> Intent:
    """A recipe. Without a direction, the section goes to the side where it is not."""
    moved = carry_section(stage, path, heading, into_context, destination, description)
    _check_prompt(stage, moved)
    side = "into context" if moved.into_context else "out of context"
    return Intent("move", f"Move “{wording.clipped(moved.heading.text, 60)}” {side}, to {moved.target}")


def carry_section(
    stage: Staging,
    path: str,
    named: str | FactName,
    into_context: bool | None,
    destination: str | None = None,
    description: str = "",
) -> MovedSection:
    document = _with_sections(stage, path)
    heading, is_in = _find(document, path, named), stage.layout.tier(path) is Tier.CONTEXT
    label, link = f"'{wording.clipped(heading.text, 60)}'", None
    if is_in and (link := next(links_left(stage, path, heading), None)):
        if into_context is False and len(_contents(document, heading)) == 1:
            raise MemtuiError(f"{label} is already out of context, in {link.target}")
        if into_context or (into_context is None and len(_contents(document, heading)) == 1):
            path, document, heading, is_in = link.target, stage.document(link.target), link.heading, False
    elif not is_in:
        link = link_to(stage, path, heading, _in_context(stage))
    if into_context == is_in:
        raise MemtuiError(f"{label} in {path} is already {'in' if is_in else 'out of'} context")
    if not any(fact.is_claim for fact in _contents(document, heading)):
        if any(fact.is_claim for fact in under(document, heading)):
            raise MemtuiError(f"{label} in {path} opens with a marker whose partner is elsewhere; move it by editing")
        raise MemtuiError(f"nothing stands under {label} in {path}, so there is nothing to move")
    link = None if is_in or (link and destination and destination != link.path) else link
    target = link.path if link else _target(stage, heading, not is_in, destination)
    moved = MovedSection(path, target, heading, _contents(document, heading), not is_in, bool(link))

    before, is_new = stage.fork(), target not in stage.files
    if is_new:
        stage.put_text(target, _frontmatter(stage, moved, description))
    if not (is_in or link):
        _drop_carried_link(stage, moved)
    if is_in:
        _leave_link(stage, moved)
    elif _take_out(stage, path, heading):
        if link and indexes.index_above(stage, path) == target:
            stage.remove(path)  # its entry is the link, which the section replaces
        else:
            indexes.unlist(stage, [path])
    relink(stage, before, moved, _put_in(stage, moved, document, link.name if link else None))
    if is_in or is_new:
        indexes.list_files(stage, [target], spared=path)
    elif link and path in stage.files:
        indexes.list_files(stage, [path])
    if path not in stage.files:
        rewrite_quoted_paths(stage, {path: target})
    warn_of_definitions(stage, moved, document)
    return moved


def _with_sections(stage: Staging, path: str) -> Document:
    document = stage.document(path)
    if stage.layout.tier(path) is Tier.SKILL:
        raise MemtuiError(f"{path} is part of a skill, which the agent loads when it needs it")
    if not document.is_prose:
        raise MemtuiError(f"{path} is not Markdown, so it has no sections")
    if document.has_entries:
        why = stage.rules.why_fixed(path)
        raise MemtuiError(f"{path} is a list of entries, which has no sections" + f", and it {why}" * bool(why))
    return document


def _find(document: Document, path: str, named: str | FactName) -> Fact:
    if isinstance(named, str):
        return find_heading(document, path, named)
    same = [each for each in headings(document) if each.name == (named.place, named.text)]
    if named.occurrence >= len(same):
        raise MemtuiError(f"that heading is not in {path} as it is committed")
    return same[named.occurrence]


def _contents(document: Document, heading: Fact) -> list[Fact]:
    """A rule at the end of a section parts it from the next, and does not move."""
    facts = enclosed(document, heading)
    while facts and facts[-1].kind is Kind.MARKUP:
        facts.pop()
    return facts


def _span(document: Document, facts: Sequence[Fact]) -> Span:
    starts = starts_of(document)
    return starts[document.facts.index(facts[0])], starts[document.facts.index(facts[-1])] + len(facts[-1].body)


def _in_context(stage: Staging) -> list[str]:
    return [path for path in stage.files if stage.layout.tier(path) is Tier.CONTEXT]


def _target(stage: Staging, heading: Fact, into_context: bool, destination: str | None) -> str:
    """A file that exists is added to. Where memtui chooses a new file's name, it is one that nothing has."""
    name = re.sub("-+", "-", slug(without_secrets(heading.text)))[:_LONGEST_NAME].strip("-_") or "section"
    if destination is None:
        main = stage.rules.main_file(_in_context(stage)) if into_context else None
        target = main or _free(stage, stage.rules.section_file(f"{name}.md", into_context))
    elif not destination or destination.endswith("/") or stage.under(destination):
        target = _free(stage, posixpath.join(destination, f"{name}.md"))
    else:
        target = destination
    if fault := name_fault(target):
        raise MemtuiError(fault)
    if not is_prose(target):
        raise MemtuiError(f"{target} does not end in .md, so the agent would not treat it as memory")
    if (stage.layout.tier(target) is Tier.CONTEXT) != into_context:
        example = f"; {_target(stage, heading, into_context, None)} would be" if destination is not None else ""
        raise MemtuiError(f"{target} is not {'in' if into_context else 'out of'} context{example}")
    if target in stage.files:
        _with_sections(stage, target)
    elif stage.layout.tier(target) is Tier.SKILL:
        raise MemtuiError(f"{target} would be part of a skill, from which the section could not come back")
    return target


def _free(stage: Staging, path: str) -> str:
    taken = {each.casefold() for each in (*stage.files, *stage.before.files)}
    names = (f"{path.removesuffix('.md')}-{number}.md" if number > 1 else path for number in count(1))
    return next(
        name
        for name in names
        if name.casefold() not in taken
        and posixpath.basename(name).casefold() != (stage.rules.index_name or "").casefold()
        and not os.path.lexists(stage.memory.folder / name)
    )


def _frontmatter(stage: Staging, moved: MovedSection, description: str) -> str:
    about = without_secrets(wording.place_label((*moved.heading.place, moved.heading.text)))[-_LONGEST_DESCRIPTION:]
    fields = stage.rules.new_fields(moved.target, indexes.title_of(moved.target), normalise(description) or about)
    values = (
        json.dumps(each, ensure_ascii=False) if _NOT_PLAIN_YAML.search(each) else each for each in fields.values()
    )
    lines = "".join(f"{key}: {value}\n" for key, value in zip(fields, values, strict=True))
    return f"---\n{lines}---\n" if fields else ""


def _leave_link(stage: Staging, moved: MovedSection) -> None:
    document, source, target = stage.document(moved.source), moved.source, moved.target
    markdown = f"[{re.sub(r'[][]', '', indexes.title_of(target))}]({link_text(source, target)})"
    link = f"- [[{target}]]" if stage.rules.has_wiki_links else f"- {markdown}"
    stage.edit(source, _replaced(document, _span(document, moved.facts), link, moved.facts))
    if source == stage.rules.persona:
        stage.warnings.append("This part of the persona leaves context: the agent will no longer be told it.")


def _drop_carried_link(stage: Staging, moved: MovedSection) -> None:
    """The section's link may since have left context itself, with the section around it."""
    others = (path for path in stage.files if stage.layout.tier(path) is Tier.EXTERNAL and path != moved.source)
    if (link := link_to(stage, moved.source, moved.heading, others)) and not stage.is_read_only(link.path):
        document = stage.document(link.path)
        heading = next(fact.parent for fact in document.facts if fact.name == (link.name.place, link.name.text))
        if heading and len(_contents(document, heading)) == 1:
            _take_out(stage, link.path, heading)


def _take_out(stage: Staging, path: str, heading: Fact) -> bool:
    """Returns whether the file is left with nothing but its frontmatter and the headings above the section."""
    document = stage.document(path)
    section = [heading, *enclosed(document, heading)]
    start, end = _span(document, section)
    if section[-1] == document.facts[-1]:
        start = len(document.text[:start].rstrip())
    else:
        end += len(gap(section[-1]))
    stage.edit(path, _replaced(document, (start, end), "", section))
    rest = set(document.facts).difference(section, heading.ancestors)
    is_empty = all(fact.line <= document.frontmatter.end or fact.kind is Kind.MARKUP for fact in rest)
    return is_empty and not indexes.is_index(stage, path)


def _replaced(document: Document, span: Span, text: str, old: Sequence[Fact]) -> Edit:
    """The markers that follow the span may come to stand under another heading."""
    result = document.with_text(document.text[: span[0]] + text + document.text[span[1] :])
    opening, shift = span[0] + len(text) - len(text.lstrip()), len(text) - (span[1] - span[0])
    paired = {each for pair in marker_pairs(document) for each in pair}
    following = ((at, fact) for at, fact in zip(starts_of(document), document.facts, strict=False) if at >= span[1])
    markers = list(takewhile(lambda each: each[1] in paired or each[1].kind is Kind.MARKUP, following))
    spans = [(at + shift, at + shift + len(fact.body)) for at, fact in markers]
    named = {fact.start for fact in (*old, *(fact for _, fact in markers))}
    return Edit(result, named, [(opening, span[0] + len(text.rstrip())), *spans])


def _put_in(stage: Staging, moved: MovedSection, source: Document, link: FactName | None) -> Span:
    """Writes the section in place of the link, or else under as many of its headings as the file has."""
    document, heading = stage.document(moved.target), moved.heading
    end = line_end(document.text or source.text)
    same = [fact for fact in document.facts if link and fact.name == (link.place, link.text)]
    old = same[link.occurrence :][:1] if link else []
    if old and old[0].parent and _own(document, old[0].parent) != old:
        # More was written beside the link. The section follows that, since its subsections would take it over.
        stage.edit(moved.target, without_facts(document, old))
        document, old = stage.document(moved.target), []
    parent, missing = (old[0].parent, []) if old else _nearest(document, heading)

    facts = [*missing, *moved.facts]
    level = parent.heading_level if parent else 0
    shift = _shift(document, parent, missing[0]) if missing else level - heading.heading_level
    ends = (line_end(source.text) * 2 if fact in missing[:-1] else gap(fact) for fact in facts)
    block = "".join(_at_level(fact, shift) + each for fact, each in zip(facts, ends, strict=True)).rstrip()
    block = block if line_end(source.text) == end else with_line_ends(block, end)
    if old:
        span, lead, trail = _span(document, old), "", ""
    elif document.text.strip():
        above = [parent, *(_contents if missing else _own)(document, parent)] if parent else document.facts
        at = _span(document, above)[1]
        span, lead, trail = (at, at), end * 2, ""
    else:
        span, lead, trail = (0, len(document.text)), "", end
    stage.edit(moved.target, edit := _replaced(document, span, lead + block + trail, old))

    start, starts = span[0] + len(lead), starts_of(edit.result)
    written = [fact for at, fact in zip(starts, edit.result.facts, strict=False) if start <= at < start + len(block)]
    place = (*((*parent.place, parent.text) if parent else ()), *(each.text for each in missing))
    expected = [((*place, *fact.place[len(heading.place) + 1 :]), fact.text) for fact in moved.facts if fact.is_claim]
    if [fact.name for fact in written if fact.is_claim] != expected:
        raise MemtuiError(
            f"the section's facts would not keep their words and places in {moved.target}, so nothing was moved; "
            "name another file with --to, or move them by editing"
        )
    return start, start + len(block)


def _own(document: Document, heading: Fact) -> list[Fact]:
    """What stands before its first subsection."""
    facts = takewhile(lambda fact: fact.kind is not Kind.HEADING, enclosed(document, heading))
    return [fact for fact in facts if fact.kind is not Kind.MARKUP]


def _nearest(document: Document, heading: Fact) -> tuple[Fact | None, list[Fact]]:
    """The innermost of the section's headings that the file has, and those that it lacks. A title changes no place."""
    every, missing = headings(document), [heading, *heading.ancestors][::-1]
    title = title_of(document.facts)
    parent = every[0] if title not in (None, missing[0].text) and missing[0].heading_level > 1 else None
    while missing and (same := [each for each in every if each.parent is parent and each.text == missing[0].text]):
        parent, missing = same[-1], missing[1:]
    return parent, missing


def _shift(document: Document, parent: Fact | None, heading: Fact) -> int:
    """By how many levels a heading must change to stand under `parent`, and not under the section before it."""
    siblings = [each.heading_level for each in headings(document) if each.parent is parent]
    lowest = parent.heading_level + 1 if parent else 1
    return max(min([heading.heading_level, *siblings]), lowest) - heading.heading_level


def _at_level(fact: Fact, shift: int) -> str:
    return f"{'#' * (fact.heading_level + shift)} {fact.text}" if shift and fact.kind is Kind.HEADING else fact.body


def _check_prompt(stage: Staging, moved: MovedSection) -> None:
    """A file's tier does not prove what the model gets. The Plan itself warns of what a limit newly cuts."""
    prompt = stage.prompt()
    texts = {fact.text for fact in moved.facts if fact.is_claim}
    if not moved.into_context:
        loaded = normalise(prompt.text)
        if staying := [text for text in texts if len(text) >= _DISTINCTIVE and text in loaded]:
            facts = wording.count(len(staying), "fact")
            stage.warnings.append(f"The prompt still has {facts} of this section, from elsewhere.")
        return
    cut = prompt.cuts.get(moved.target)
    is_cut = cut and texts <= {fact.text for fact in cut.claims(stage.document(moved.target))}
    if why := prompt.left_out.get(moved.target) or (cut.rule if cut and is_cut else ""):
        if not moved.has_returned:
            raise MemtuiError(f"the model would see none of this section in {moved.target}. {why}")
        stage.warnings.append(f"The model will see none of this section in {moved.target}. {why}")
