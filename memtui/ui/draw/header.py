"""The top lines: which agent, which screen, the state of the repository, and a banner while the past is shown."""

from collections.abc import Mapping

from memtui import wording
from memtui.ui.draw.line import Line, both_ends
from memtui.ui.keys import display
from memtui.ui.session import Session


def header_lines(session: Session, tabs: Mapping[str, str], current: str, width: int) -> list[Line]:
    """`tabs` gives each screen's key by its name."""
    # The least important parts are shortened first, so that no screen's key or count is cut off.
    for terseness in range(width < 100, 4):
        roomy, arrow = terseness == 0, " ▾   " if terseness < 2 else " ▾ "
        left = Line(" memtui  " if roomy else " ", "brand")
        middle = _tabs(session, tabs, current, roomy, named=terseness < 3)
        right = _repository(session, roomy, fetch_age=terseness < 2)
        if left.width + middle.width + right.width + len(arrow) + 8 <= width:
            break
    agent = Line().add(session.memory.agent.name, "bold", link="switch_agent")
    room = max(width - left.width - middle.width - right.width - len(arrow), 8)
    left += agent.fit(min(agent.width, room)).add(arrow, "muted", link="switch_agent")
    lines = [(left + middle).against(right, width), *banner_lines(session, current, width)]
    if trouble := _trouble(session):
        lines += Line(trouble, "warning").wrap(width, Line(" ! ", "bold warning"))[:3]
    return lines


def _tabs(session: Session, tabs: Mapping[str, str], current: str, roomy: bool, named: bool) -> Line:
    line = Line()
    for name, key in tabs.items():
        ink = "tab" if name == current else "muted"
        line.add(f" {key} {name.title() if named or name == current else name.title()[:3]} ", ink, link=f"show_{name}")
        badge = f"({number:,}) " if (number := _open_count(session, name)) else ""
        line.add(badge, ink if name == current else "warning", link=f"show_{name}").add(" " * roomy)
    return line


def _open_count(session: Session, view: str) -> int:
    if view == "health":
        return session.health.open_count
    reviews = session.reviews.current
    return reviews.inbox.open_count if reviews and view == "review" else 0


def _repository(session: Session, roomy: bool, fetch_age: bool) -> Line:
    checkout = session.checkout
    line = Line(f"{session.layout.title} · " if roomy else "", "muted")
    branch = (
        Line(both_ends(checkout.branch, 24))
        if checkout.branch
        else Line(f"detached at {(session.tip or '')[:7]}", "warning")
    )
    if (history := session.live.location.history) != "own" and not session.line.branch:
        branch = Line("tracked" if history == "tracked" else "not tracked")
    if session.memory.is_gone:
        branch = Line("gone", "bad")
    line += branch
    line.add(f" ↑{checkout.ahead}" if checkout.ahead else "", "warning")
    line.add(f" ↓{checkout.behind}" if checkout.behind else "", "warning")
    if fetch_age and (fetched := session.live.fetch_time()) is not None:
        when = f"fetched {(wording.ago if roomy else wording.age)(fetched)}" if fetched else "never fetched"
        line.add(f" · {when}", "muted", link="sync")
    if gate := session.reviews.current and session.reviews.current.gate:
        if gate.holds:
            line.add(" · gate on" if gate.mode == "all" else " · gate: risky", "good")
        elif gate.trouble and roomy:
            line.add(" · gate not holding", "bold warning")
    line.add(f" · {session.tracing.progress}" if session.tracing.progress else "", "muted")
    if session.live.location.is_bare:
        line.add(" · bare", "muted")
    if checkout.uncommitted:
        line.add(f" · ● {len(checkout.uncommitted)}{' uncommitted' if roomy else ''}", "warning")
    return line.add(" ")


def _trouble(session: Session) -> str | None:
    if session.checkout.unfinished:
        return f"A {session.checkout.unfinished} is unfinished here. The model still gets the last commit."
    if session.memory.is_gone:
        return "This memory's folder is gone. In Review, rejecting the loss brings its files back."
    if session.live.location.history == "none" and not session.trouble:
        key = display(session.app.key_of("track"))
        return f"This folder has no history, so it can only be read. {key} starts tracking it."
    alarm = session.reviews.current.alarm if session.reviews.current else None
    return session.trouble or session.memory.unrecorded or alarm or session.prompt_watch.warning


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
        line.add(wording.moment(past.time), "" if question else "bold")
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
