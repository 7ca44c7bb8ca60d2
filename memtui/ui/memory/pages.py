"""What the reader shows for a file, a folder, the context window and the prompt."""

from collections.abc import Iterable, Iterator
from itertools import islice

from memtui import wording
from memtui.errors import MemtuiError
from memtui.memory.document import Document
from memtui.memory.facts import Fact
from memtui.memory.inventory import Inventory, MemoryFile
from memtui.memory.layout import Cut, Tier
from memtui.patterns import lazy_pattern
from memtui.service.window import Window, context_window
from memtui.text import UTF8
from memtui.ui.draw.gauge import on_track
from memtui.ui.draw.line import Line, paragraph, rule, short_path
from memtui.ui.draw.markdown import rendered_lines
from memtui.ui.draw.syntax import numbered, source_lines
from memtui.ui.memory.gutter import Gutter, beside
from memtui.ui.memory.tree import TreeNode

MARGIN = 2


def with_cut(lines: Iterable[Line], cut: Cut, document: Document, width: int) -> Iterator[Line]:
    """Mark the rows that the model never sees, and draw a rule where the cut begins and ends."""
    unseen, is_cut = set(cut.facts(document)), False
    for line in lines:
        facts = [run.stop for run in line.runs if isinstance(run.stop, Fact)]
        if facts and (not unseen.isdisjoint(facts)) != is_cut:
            is_cut = not is_cut
            title = Line("✂ Cut: the model never sees this", "bold bad") if is_cut else Line("Loaded again", "good")
            yield rule(title, width)
        yield Line("┆ " if is_cut else " " * MARGIN, "bad") + line


_TAG_LINE = lazy_pattern(r"\s*</?[^<>]*>|[│├└ ]+──")
_SHARE_INKS = ("tag-reflection", "accent", "good", "warning", "tag-human")
_MAX_LISTED = 500
_MEASURE = 100
"""Prose in longer lines is hard to read."""
_ABOUT = {
    Tier.EXTERNAL: "The agent reads these only when it chooses to.",
    Tier.SKILL: "Each skill's name and description go into every request; the rest is read on demand.",
}


def file_page(inventory: Inventory, file: MemoryFile, as_source: bool, gutter: Gutter, width: int) -> Iterator[Line]:
    snapshot = inventory.on_disk if file.path in inventory.on_disk.files else inventory.snapshot
    try:
        document = snapshot.document(file.path)
    except MemtuiError as error:
        yield from _notices(_cautions(inventory, file, None), width)
        yield from paragraph(f"{file.path}: {error}.", width, "muted")
        return
    yield from _notices(_cautions(inventory, file, document), width)
    if not document.text.strip():
        yield Line("This file is empty.", "muted")
    elif file.cut:
        lines = _text_lines(inventory, file.path, document, as_source, gutter, width - MARGIN)
        yield from with_cut(lines, file.cut, document, width)
    else:
        yield from _text_lines(inventory, file.path, document, as_source, gutter, width)
    if sources := inventory.backlinks.get(file.path):
        yield from (Line(), rule(Line("Linked from", "muted"), width))
        for source in sources:
            yield from Line().add(source, "link", source, source).wrap(width)


def _text_lines(
    inventory: Inventory, path: str, document: Document, as_source: bool, gutter: Gutter, width: int
) -> Iterator[Line]:
    notes, margin = gutter.notes(path, document, width)
    if as_source or not document.is_prose:
        lines = source_lines(document, path, width - margin)
    else:
        lines = rendered_lines(
            document, min(width - margin, _MEASURE), lambda link: bool(inventory.resolve(link, path))
        )
    return beside(lines, notes, margin)


def _cautions(inventory: Inventory, file: MemoryFile, document: Document | None) -> Iterator[str]:
    if file.left_out:
        yield f"Left out of the prompt. {file.left_out}"
    if file.cut:
        lines = [fact.line for fact in inventory.unseen(file)]
        where = f", from line {lines[0]:,}" if lines else ""
        yield f"The model never sees {wording.count(len(lines), 'fact')}{where}. {file.cut.rule}"
    if file.outside:
        yield f"This is {file.outside}. It loads with the memory but is no part of it, so it is read-only here."
    if file.caution:
        yield file.caution
    if file.path not in inventory.on_disk.files:
        yield "Deleted on disk but not committed. This is the committed text."
    elif file.uncommitted and inventory.layout.reads_disk:
        yield "Not committed. This is the text on disk, which is what the agent reads."
    elif file.uncommitted and file.path in inventory.snapshot.files:
        yield "Changed on disk but not committed. This is the text on disk; the tokens are those of the commit."
    elif file.uncommitted and not file.left_out:
        yield "New on disk and not committed."
    if file.over_limit and file.measure:
        yield f"{file.measure.characters:,} characters, over its limit of {file.max_characters:,}."
    if document and document.frontmatter.unclosed:
        yield "The frontmatter has no closing ---, so it counts as ordinary text."
    if document and document.encoding.codec != UTF8.codec:
        yield f"Saved as {document.encoding.label}. An agent that expects UTF-8 will read it garbled."


def _omissions(inventory: Inventory) -> Iterator[str]:
    yield from inventory.notices
    yield from (f"{path} is cut. {cut.rule}" for path, cut in inventory.prompt.cuts.items())


def _notices(texts: Iterator[str], width: int) -> list[Line]:
    rows = [row for text in texts for row in Line(text, "warning").wrap(width, Line("! ", "bold warning"))]
    return [*rows, Line()] if rows else []


def folder_page(inventory: Inventory, node: TreeNode, width: int) -> Iterator[Line]:
    if node.tier is Tier.CONTEXT and not node.parent:
        yield from _notices(_omissions(inventory), width)
        yield from _window_lines(window := context_window(inventory), inventory, width)
        if reflecting := window.reflecting:
            yield from (Line(), rule(Line("Reflection", "heading"), width))
            state = Line(f"{wording.sentence(reflecting.summary)} {wording.sentence(reflecting.progress)} ")
            yield from state.add(reflecting.advice, "muted").wrap(width)
        yield from (Line(), rule(Line("In every prompt", "heading"), width))
    elif node.tier in _ABOUT:
        yield from (*paragraph(_ABOUT[node.tier], width, "muted"), Line())
    files = list(islice(node.files(), _MAX_LISTED))
    if not files:
        yield Line("No files yet. Add one, or move one here.", "muted")
    shared = node.children[0].path if len({file.path.partition("/")[0] for file in files}) == 1 else ""
    prefix = node.path or (shared if shared.endswith("/") else "")
    column = min(max((Line(file.path.removeprefix(prefix)).width for file in files), default=0), width // 2, 40)
    for file in files:
        name = (
            Line()
            .add(short_path(file.path.removeprefix(prefix), column), "accent", file, file.path)
            .fit(column)
            .add("  ")
        )
        name.add("left out  " if file.left_out and file.tier is Tier.CONTEXT else "", "bad", file)
        yield name.add(file.description, "muted", file).fit(width)
    if node.file_count > len(files):
        yield Line(f"and {node.file_count - len(files):,} more", "muted")


def _window_lines(window: Window, inventory: Inventory, width: int) -> Iterator[Line]:
    conversation = window.conversation
    limit, reported = (conversation.window, conversation.reported_tokens) if conversation else (None, None)
    used = f"{window.used:,}" if reported else f"at least {wording.amount(window.used, False)}"
    if conversation and conversation.stale_advice:
        yield from _notices(iter([conversation.stale_advice]), width)
    total = Line(used, "bold").add(f" of {limit:,} tokens" if limit else " tokens, of an unknown limit")
    source = " · as the provider reported" if width >= 56 else " · as reported"
    yield from total.add(source if reported else "", "muted").wrap(width)
    if limit:
        stack = Line()
        for share, ink in zip(window.shares, _SHARE_INKS, strict=True):
            if share.tokens:  # each part ends in a hairline gap, which shows without colour too
                stack.add("▉".rjust(round(share.tokens / max(limit, window.used) * width), "█"), ink)
        yield on_track(stack, width)
    yield Line()
    for share, ink in zip(window.shares, _SHARE_INKS, strict=True):
        line = Line("■ ", ink).add(f"{share.name:14}")
        if share.tokens is None:
            yield line.add(f"{'unknown':>8}", "muted italic")
        else:
            line.add(f"{wording.amount(share.tokens, share.exact):>8}")
            line.add(f"{share.tokens / limit:7.1%}" if limit else "", "muted")
            yield line.add(f"  {share.note}" * (line.width + 2 + len(share.note) <= width), "muted").fit(width)
    if limit and limit > window.used:
        free = limit - window.used
        yield Line("□ ", "faint").add(
            f"{'Free':14}{wording.amount(free, bool(reported)):>8}{free / limit:7.1%}", "muted"
        )
    tokenizer = inventory.tokenizer
    counted = f"Counted with {tokenizer.name}, which may not be the model's own tokenizer."
    about = "No conversation of this agent is on this machine."
    if conversation:
        about = f"Latest conversation: “{conversation.title}”, on {conversation.model or 'an unknown model'}."
    yield Line()
    method = counted if tokenizer.exact else "≈ marks an estimate, at four bytes a token."
    yield from paragraph(f"{about} {method}", min(width, _MEASURE), "muted")


def prompt_page(inventory: Inventory, width: int) -> Iterator[Line]:
    prompt = inventory.prompt
    yield from _notices(_omissions(inventory), width)
    yield from _notices((f"{path} is left out. {why}" for path, why in islice(prompt.left_out.items(), 20)), width)
    if not prompt.text:
        yield Line("Nothing from this memory goes into the prompt.", "muted")
        return
    lines = prompt.text.split("\n")
    yield from numbered((Line(line, "accent" if _TAG_LINE.match(line) else "") for line in lines), len(lines), width)
