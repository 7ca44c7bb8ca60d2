"""The header's second line, which says that what is shown is not what the agent has."""

from datetime import datetime

from memtui import wording
from memtui.ui.draw.line import Line, both_ends
from memtui.ui.keys import display
from memtui.ui.session import Session


def banner_lines(session: Session, view: str, width: int) -> list[Line]:
    past, branch, question = session.past, session.line.branch, session.question
    if view in ("review", "health") or not (past or branch or question):
        return []
    words = [*["PAST"] * bool(past), *["BRANCH"] * bool(branch)]
    line = Line(f" {' · '.join(['BISECT'] if question else words)} ", "bold badge").add(" ")
    line.add(f"{both_ends(branch, max(width // 4, 24))}  " if branch else "", "bold")
    if question:
        line.add(f"{wording.count(question.suspects, 'suspect')}, ≈{wording.count(question.steps, 'step')}  ", "bold")
    if past:
        line.add(f"{datetime.fromtimestamp(past.time):%d %b %Y, %H:%M}".lstrip("0"), "" if question else "bold")
        line.add(f"  {past.short_id}", "muted")
    elif branch:
        line.add("unseen by the agent", "muted")
    keys = Line()
    for key_id, text in _hints(session, view):
        hint = Line().add(f" {display(session.app.key_of(key_id))}", "key", link=key_id)
        hint.add(f" {text} ", "muted", link=key_id)
        if line.width + keys.width + hint.width < width:
            keys += hint
    if past and width - line.width - keys.width > 12:
        from memtui.ui.draw.commits import without_type  # the first frame is never in the past

        line.add(f"  {without_type(past.subject)[:200]}")
        keys = Line(" ") + keys
    return [line.against(keys, width).under("away")]


def _hints(session: Session, view: str) -> list[tuple[str, str]]:
    if session.question:
        return [("bisect", "good or bad?"), ("compare", "compare")]
    if not session.past:
        return [("branches", "merge or leave"), ("compare", "compare")]
    if view == "history":
        return [("back", "now"), ("compare", "compare")]
    return [("back", "now"), ("earlier", "earlier"), ("later", "later"), ("resume", "resume"), ("compare", "compare")]
