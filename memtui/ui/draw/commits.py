"""Commits as rows, and one commit's details."""

from collections.abc import Iterator

from rich.cells import set_cell_size

from memtui import wording
from memtui.git.objects import Commit
from memtui.history.timeline import MERGE_NODE, NODE
from memtui.memory.layout import Layout
from memtui.patterns import lazy_pattern
from memtui.service.history import Moment
from memtui.ui.draw.line import Line, short_path

# Without its "Undo: ", a subject would say the opposite of what the commit did.
_CONVENTIONAL = lazy_pattern(r"(?!(?i:undo|redo|revert)\b)\w+(?:\([\w -]+\))?!?: ")
_LIST_TITLE = lazy_pattern(r"\w+:")
SHORT_TAGS = {"reflection": "refl.", "unknown": "?"}
_REASON_ROWS = 4
_ROOMY = 100


def commit_row(
    moment: Moment,
    layout: Layout,
    cost: str,
    width: int,
    graph_width: int = 1,
    author_from: int = _ROOMY,
    synopsis: str = "",
) -> Line:
    commit = moment.commit
    tag = layout.attribute(commit).tag
    line = Line()
    for char in set_cell_size(moment.graph, graph_width):
        line.add(char, f"tag-{tag}" if char in (NODE, MERGE_NODE) else "faint")
    line.add(f" {wording.age(commit.time):>6}  ", "muted").add(
        f"{tag:12}" if width >= 64 else f"{SHORT_TAGS.get(tag, tag):7}", f"tag-{tag}"
    )
    if synopsis:
        line.add(synopsis, "italic")
    elif commit.subject:
        line.add(without_type(commit.subject)[:300])
    else:
        line.add("(no message)", "muted italic")
    right = Line("  ") + Line(commit.author.name, "muted").fit(20) if width >= author_from else Line()
    ink = "faint" if cost == "0" else "good" if "−" in cost else "warning"
    return line.against(right.add(f" {cost:>7} " if width >= 56 else f" {cost}", ink), width)


def identifiers(commit: Commit, layout: Layout) -> list[tuple[str, str]]:
    """What there is to copy about a commit, each with its label."""
    attribution = layout.attribute(commit)
    owner = attribution.parent_agent_id or attribution.agent_id
    found = (
        ("Commit", commit.id),
        ("Agent-ID", attribution.agent_id),
        ("Parent-Agent-ID", attribution.parent_agent_id),
        ("Link", owner and layout.agent_link(owner)),
        ("Transcript", attribution.transcript),
    )
    return [(label, value) for label, value in found if value]


def commit_heading(commit: Commit, layout: Layout, width: int, folded: bool) -> Iterator[Line]:
    """The lines above a commit's diff: who made it, when and why. Its ids come after the diff."""
    tag, subject = layout.attribute(commit).tag, without_type(commit.subject)
    when = wording.moment(commit.time)
    yield from Line(commit.subject.removesuffix(subject), "muted").add(subject or "(no message)", "bold").wrap(width)
    yield from Line(tag, f"tag-{tag}").add(f" · {commit.author.name} · {when} · {commit.short_id}", "muted").wrap(width)
    yield from reason_lines(commit, width, folded)


def without_type(subject: str) -> str:
    """The subject without the `feat(reflection): ` that conventions put first."""
    return subject[match.end() :] if (match := _CONVENTIONAL.match(subject)) else subject


def plain_title(title: str) -> str:
    """A change's title, without the type of the subject that it quotes."""
    verb, quote, subject = title.partition(' "')
    return verb + quote + without_type(subject) if verb.startswith(("Approve", "Reject", "Revert")) else title


def reason_lines(commit: Commit, width: int, folded: bool) -> list[Line]:
    reason = []
    for text in commit.explanation.split("\n") if commit.body else ():
        if text.startswith("- "):
            reason += Line(text[2:]).wrap(width, Line("• ", "muted"))
        elif not folded or (text and not _LIST_TITLE.fullmatch(text)):
            reason += Line(text).wrap(width)
    if folded and len(reason) > _REASON_ROWS + 1:
        reason[_REASON_ROWS:] = [Line(f"⋮ {len(reason) - _REASON_ROWS} more lines", "faint")]
    return reason if any(row.runs for row in reason) else []


def commit_ending(commit: Commit, layout: Layout, width: int) -> Iterator[Line]:
    yield Line()
    for label, value in identifiers(commit, layout)[1:]:
        yield Line(f"{label:17}", "faint").add(short_path(value, width - 17), "muted", link=value)
