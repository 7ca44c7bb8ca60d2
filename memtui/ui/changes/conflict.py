"""Puts a conflict as a plain question."""

from collections.abc import Iterator, Sequence
from functools import partial

from memtui.changes.merge.conflicts import Answer, Conflict, Resolution, Rewritten
from memtui.text import with_line_ends
from memtui.ui.base import BaseApp
from memtui.ui.dialogs import questions
from memtui.ui.draw.line import Line, marked
from memtui.ui.widgets.page import Page
from memtui.words import changed_spans

_Option = tuple[str, Resolution | None]


class ConflictQuestion(questions.Choice[_Option]):
    def __init__(self, conflict: Conflict, position: str, sides: str = "") -> None:
        thing = "file" if conflict.whole_file else "fact"
        options: list[_Option] = [
            ("Keep the current text" if conflict.current else f"Leave the {thing} out, as it is now", Resolution.KEEP),
            ("Take the proposed text" if conflict.proposed else f"Remove the {thing}, as proposed", Resolution.TAKE),
        ]
        options += [("Keep both", Resolution.BOTH)] * conflict.can_keep_both
        options += [("Write it myself…", None)] * (not (conflict.whole_file or conflict.about_place))
        note = f"This {thing} was changed in two different ways, in {conflict.path}. {sides}"
        if conflict.about_place:
            note = f"In {conflict.path}: {conflict.about_place} {sides}"
        super().__init__(f"Which is right?{position}", options, lambda option, _: Line(option[0]), note)
        self.above = Page()
        self.above.show(conflict, partial(conflict_lines, conflict))


def conflict_lines(conflict: Conflict, width: int) -> Iterator[Line]:
    current, proposed, earlier = (
        with_line_ends(text or "") for text in (conflict.current, conflict.proposed, conflict.earlier)
    )
    spans = changed_spans(current, proposed) if current and proposed else ([], [])
    sides = (
        ("Current", marked(current, spans[0], "old-word") if current else None),
        ("Proposed", marked(proposed, spans[1], "new-word") if proposed else None),
        ("Earlier", [line.under("muted") for line in marked(earlier, [], "")] if earlier else None),
    )
    for name, lines in sides:
        for index, line in enumerate(lines or [Line("not there", "muted italic")]):
            yield from line.wrap(width, Line(f"{'' if index else name:10}", "heading"))
        yield Line()


async def ask_about(
    app: BaseApp, conflicts: Sequence[Conflict], sides: str = ""
) -> dict[Conflict | None, Answer] | None:
    """An answer to each, or None if the person gives up. `sides` says whose the two texts are."""
    from memtui.ui.dialogs.editor import FactEditor  # its text area is slow to import, and seldom needed

    answers: dict[Conflict | None, Answer] = {}
    for number, conflict in enumerate(conflicts, 1):
        while conflict not in answers:
            position = f"  {number} of {len(conflicts)}" * (len(conflicts) > 1)
            option = await app.ask(ConflictQuestion(conflict, position, sides))
            if option is None:
                return None
            if option[1]:
                answers[conflict] = option[1]
            elif (
                text := await app.ask(FactEditor(conflict.path, conflict.proposed or conflict.current or ""))
            ) is not None:
                answers[conflict] = Rewritten(text)
    return answers
