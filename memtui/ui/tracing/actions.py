"""What the tracing keys do. Each screen says which fact and commit are under its cursor."""

from collections.abc import Callable, Sequence
from functools import partial

from memtui import wording
from memtui.changes.forget import FactName, forget_facts
from memtui.changes.plan import Recipe
from memtui.changes.recall import bring_back_file, restore_wording
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.health import marks
from memtui.history.comparison import Change, compare_commit
from memtui.history.fates import fates as fates_of
from memtui.history.index import Event, Hit, Life
from memtui.history.sources import find_source, source_of_file
from memtui.memory.snapshot import Snapshot
from memtui.service.action import action_for
from memtui.ui.changes.preview import change
from memtui.ui.dialogs.questions import Choice
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line
from memtui.ui.session import Session
from memtui.ui.tracing.fates import FateSheet
from memtui.ui.tracing.forgotten import ForgottenDialog
from memtui.ui.tracing.lineage import LineageDialog
from memtui.ui.tracing.search import SearchDialog
from memtui.ui.tracing.transcript import Transcript
from memtui.ui.view import ShowFact, ShowHistory, Spot, View


def _fact(view: View) -> Spot:
    if not (spot := view.spot()).text:
        raise MemtuiError("put the cursor on a fact first: press enter, then move to it")
    return spot


def _finder(view: View, spot: Spot) -> Callable[[], Life | None]:
    session = view.session

    def find() -> Life | None:
        index, at = session.tracing.index, spot.at or session.latest.commit
        life_at = partial(index.life_of, spot.path, spot.text, place=spot.place)
        if not (session.line.branch and session.tip and at):
            # A wording that is only proposed has no life yet, so it leads to the fact that it would replace.
            if (life := life_at(spot.at)) or not spot.was:
                return life
            path, place, text = spot.was
            return index.life_of(path, text, place=place)
        # The index knows only the agent's own branch, where the fact may have changed since the two parted.
        fork = session.memory.repo.merge_base(session.tip, at)
        return life_at(fork) or life_at(None)

    return find


def _holds(snapshot: Snapshot, hit: Hit) -> bool:
    if hit.kind == "name":
        return hit.path in snapshot.files
    document = snapshot.find_document(hit.path)
    return document is not None and any(fact.name == (hit.place, hit.text) for fact in document.facts)


def _only_now(session: Session) -> None:
    if session.is_past:
        raise MemtuiError("this is the past, which cannot be changed; return to now first")


async def _change(session: Session, title: str, recipe: Recipe) -> bool:
    _only_now(session)
    return bool(await change(session, action_for(session.opened, title, recipe)))


async def search(view: View) -> None:
    if (hit := await view.session.app.ask(SearchDialog(view.session))) is None:
        return
    session = view.session
    is_shown = hit.present
    if hit.kind != "message" and (session.is_past or session.line.branch):
        is_shown = await session.app.work(partial(_holds, session.head, hit))
    if is_shown and hit.kind != "message":
        view.post_message(ShowFact(hit.path, "" if hit.kind == "name" else hit.text, hit.place))
    elif hit.kind in ("message", "name"):
        await _show_commit(view, hit.commit)
    else:
        await _trace(view, partial(session.tracing.index.life_of, hit.path, hit.text, hit.commit, hit.place))


async def _show_commit(view: View, commit: str | None) -> None:
    """It is one of the agent's own, which the timeline of a branch may lack."""
    session = view.session
    if commit and session.line.branch and (tip := session.latest.commit):
        is_on_branch = await session.app.work(partial(session.memory.repo.contains, tip, commit))
        if not is_on_branch:
            session.go(None, session.memory)
            view.tell("Back on the agent's own branch, which has that commit.")
    view.post_message(ShowHistory(commit))


async def lineage(view: View) -> None:
    await _trace(view, _finder(view, _fact(view)))


async def _trace(view: View, find: Callable[[], Life | None]) -> None:
    session, event = view.session, None
    while wish := await session.app.ask(LineageDialog(session, find, event)):
        life, event = wish.life, wish.event
        if wish.key == "open":
            await _show_commit(view, wish.event.commit)
            return
        try:
            if wish.key == "transcript":
                await _show_source(
                    view,
                    await session.app.work(partial(log.commit, session.memory.repo, wish.event.commit)),
                    [wish.event.text],
                )
            elif wish.key == "restore":
                if await _change(session, "Restore", partial(restore_wording, life=life, event=wish.event)):
                    return
            elif not life.present:
                raise MemtuiError("this fact is no longer in the agent's memory")
            elif wish.key == "confirm":
                _only_now(session)
                await session.app.work(partial(marks.confirm, session.opened, life.place, life.text))
                session.refresh()
            else:
                name = FactName(life.path, life.text, place=life.place)
                if await _change(session, "Forget", partial(forget_facts, names=[name])):
                    return
        except MemtuiError as error:
            await session.app.ask(
                Choice("That cannot be done", ["Go back"], lambda text, _: Line(text), wording.sentence(str(error)))
            )


async def transcript(view: View) -> None:
    session, spot = view.session, view.spot()

    def origin() -> tuple[Commit, Sequence[str]]:
        if spot.commit:
            texts = (
                [spot.text]
                if spot.text
                else [each.fact.text for each in compare_commit(session.memory, spot.commit).facts]
            )
            return spot.commit, texts
        life = _finder(view, _fact(view))()
        written: list[Event] = (
            [each for each in life.events if each.change in (Change.ADDED, Change.REWORDED)] if life else []
        )
        if not written:
            raise MemtuiError(f"the fact's origin is not known ({session.tracing.caveat or 'it is in no commit'})")
        commits = [(log.commit(session.memory.repo, each.commit), [each.text]) for each in reversed(written)]
        return next((pair for pair in commits if session.layout.attribute(pair[0]).transcript), commits[0])

    shown = session.inventory.on_disk if session.inventory else session.head
    if source := await session.app.work(partial(source_of_file, session.memory, shown, spot.path, spot.text)):
        await session.app.ask(Transcript("The conversation it came from", "", source))
    else:
        await _show_source(view, *await session.app.work(origin))


async def _show_source(view: View, commit: Commit, texts: Sequence[str]) -> None:
    source = await view.session.app.work(partial(find_source, view.session.memory, commit, texts))
    which = f"{commit.short_id} · {wording.clipped(without_type(commit.subject), 200)}"
    await view.session.app.ask(Transcript("What the reflection read", which, source))


async def confirm(view: View) -> None:
    _only_now(view.session)
    spot = _fact(view)
    await view.session.app.work(partial(marks.confirm, view.session.opened, spot.place, spot.text))
    view.tell("Recorded as still true. No file changed.")
    view.session.refresh()


async def fates(view: View) -> None:
    if (commit := view.spot().commit) is None:
        raise MemtuiError("there is no commit here")
    found = await view.session.app.work(lambda: fates_of(compare_commit(view.session.memory, commit)))
    await view.session.app.ask(FateSheet(commit, found))


async def forgotten(view: View) -> None:
    session = view.session
    if (chosen := await session.app.ask(ForgottenDialog(session))) is None:
        return
    key, gone = chosen
    if key == "open" and gone.life:
        await _trace(view, lambda: gone.life)
    elif key == "open":
        await _show_commit(view, gone.removal.commit)
    elif gone.life:
        await _change(session, "Bring back", partial(restore_wording, life=gone.life, event=gone.removal))
    else:
        await _change(session, "Bring back", partial(bring_back_file, path=gone.path, removal=gone.removal))
