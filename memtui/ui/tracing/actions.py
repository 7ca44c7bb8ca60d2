"""What the tracing keys do. Each screen says which fact and commit are under its cursor."""

from collections.abc import Callable
from functools import partial

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.history.index import Address, Life
from memtui.service import health
from memtui.service.action import Action
from memtui.service.fates import find_fates
from memtui.service.lineage import forget_action, life_of, recall_action
from memtui.service.replace import correction_of
from memtui.service.search import has_commit, holds
from memtui.service.transcripts import Story, source_of_commit, source_of_fact, source_of_file, source_of_item
from memtui.ui.changes.actions import replace
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line
from memtui.ui.session import Session
from memtui.ui.tracing.fates import FateSheet
from memtui.ui.tracing.forgotten import ForgottenDialog
from memtui.ui.tracing.lineage import LineageDialog
from memtui.ui.tracing.search import Correction, SearchDialog
from memtui.ui.tracing.transcript import Transcript
from memtui.ui.view import ShowFact, ShowHistory, Spot, View


def _fact(view: View) -> Spot:
    if not (spot := view.spot()).text:
        raise MemtuiError("put the cursor on a fact first: press enter, then move to it")
    return spot


def _finder(view: View, spot: Spot) -> Callable[[], Life | None]:
    return partial(life_of, view.session.line, Address(spot.path, spot.place, spot.text), spot.at, spot.was)


def _only_now(session: Session) -> None:
    if session.is_past:
        raise MemtuiError("this is the past, which cannot be changed; return to now first")


async def _change(session: Session, action: Action) -> bool:
    _only_now(session)
    return bool(await change(session, action))


async def search(view: View) -> None:
    if (hit := await view.session.app.ask(SearchDialog(view.session))) is None:
        return
    if isinstance(hit, Correction):
        await _correct(view, hit)
        return
    session = view.session
    is_shown = hit.present
    if hit.kind != "message" and (session.is_past or session.line.branch):
        is_shown = await session.app.work(partial(holds, session.head, hit))
    if is_shown and hit.kind != "message":
        view.post_message(ShowFact(hit.path, "" if hit.kind == "name" else hit.text, hit.place))
    elif hit.kind in ("message", "name"):
        await _show_commit(view, hit.commit)
    else:
        await _trace(view, partial(life_of, session.memory, Address(hit.path, hit.place, hit.text), hit.commit))


async def _correct(view: View, correction: Correction) -> None:
    _only_now(view.session)
    hits = await view.session.app.work(correction.search)
    await replace(view, correction_of(correction.query, hits), hits)


async def _show_commit(view: View, commit: str | None) -> None:
    """It is one of the agent's own, which the timeline of a branch may lack."""
    session = view.session
    if commit and session.line.branch and not await session.app.work(partial(has_commit, session.line, commit)):
        session.go(None, session.memory)
        view.tell("Back on the agent's own branch, which has that commit.")
    view.post_message(ShowHistory(commit))


async def lineage(view: View) -> None:
    await _trace(view, _finder(view, _fact(view)))


async def _trace(view: View, find: Callable[[], Life | None]) -> None:
    session, event = view.session, None
    while request := await session.app.ask(LineageDialog(session, find, event)):
        life, event = request.life, request.event
        if request.key == "open":
            await _show_commit(view, request.event.commit)
            return
        try:
            if request.key == "transcript":
                await _show_source(view, partial(source_of_commit, session.memory, event.commit, event.text))
            elif request.key == "restore":
                if await _change(session, recall_action(session.opened, life, event)):
                    return
            elif not life.present:
                raise MemtuiError("this fact is no longer in the agent's memory")
            elif request.key == "confirm":
                _only_now(session)
                await session.app.work(partial(health.confirm, session.opened, life.place, life.text))
                session.refresh()
            elif await _change(session, forget_action(session.opened, life)):
                return
        except MemtuiError as error:
            await session.app.ask(
                Choice("That cannot be done", ["Go back"], lambda text, _: Line(text), wording.sentence(str(error)))
            )


async def transcript(view: View) -> None:
    session, spot = view.session, view.spot()

    shown = session.inventory.on_disk if session.inventory else session.head

    def find() -> tuple[Commit | None, Story]:
        if spot.item:
            return spot.item.lead, source_of_item(spot.item, spot.text)
        if spot.commit:
            return source_of_commit(session.memory, spot.commit.id, spot.text)
        life = _finder(view, spot)() if spot.text else None
        if found := source_of_fact(session.memory, life, shown, spot.path) if life else None:
            return found
        if story := source_of_file(session.memory, shown, spot.path, spot.text):
            return None, story
        _fact(view)
        raise MemtuiError(f"the fact's origin is not known ({session.tracing.caveat or 'it is in no commit'})")

    await _show_source(view, find)


async def _show_source(view: View, find: Callable[[], tuple[Commit | None, Story]]) -> None:
    commit, story = await view.session.app.work(find)
    which = f"{commit.short_id} · {wording.clipped(without_type(commit.subject), 200)}" if commit else ""
    await view.session.app.ask(Transcript("The conversation it came from", which, story))


async def confirm(view: View) -> None:
    spot = _fact(view)
    await view.session.app.work(partial(health.confirm, view.session.opened, spot.place, spot.text))
    view.tell("Recorded as still true. No file changed.")
    view.session.refresh()


async def fates(view: View) -> None:
    found = await view.session.app.work(partial(find_fates, view.session.memory, view.commit_here().id))
    await view.session.app.ask(FateSheet(found))


async def forgotten(view: View) -> None:
    session = view.session
    if (chosen := await session.app.ask(ForgottenDialog(session))) is None:
        return
    key, gone = chosen
    if key == "open" and gone.life:
        await _trace(view, lambda: gone.life)
    elif key == "open":
        await _show_commit(view, gone.event.commit)
    else:
        await _change(session, recall_action(session.opened, gone.life, gone.event))
