"""Commands that find facts and trace them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memtui.cli.options import all_option, chosen_memory, memory_options, refuse_one_memory
from memtui.cli.output import date_json, fail_if_incomplete, memory_json, placed, print_json, say, warn
from memtui.cli.preview import open_chosen
from memtui.errors import UsageError
from memtui.system import is_terminal
from memtui.wording import short_place, some

if TYPE_CHECKING:
    from memtui.history.index import Event, Hit, Index, Life, Progress
    from memtui.memory.facts import Place
    from memtui.review.confidence import Confidence
    from memtui.service.lineage import Testimony

_Answer = TypeVar("_Answer")
_limit_option = click.option(
    "-n", "limit", type=click.IntRange(1, 1_000_000), default=100, metavar="N", help="At most N results (100)."
)
_text_argument = click.argument("words", metavar="TEXT", nargs=-1, required=True)


@click.command()
@click.option("--history", is_flag=True, help="Also all that the agent ever knew, and commit messages.")
@click.option("--meaning", is_flag=True, help="Fetch the model for search by meaning, once, and read every fact.")
@all_option
@_limit_option
@memory_options
@_text_argument
def search(words: tuple[str, ...], history: bool, meaning: bool, everywhere: bool, limit: int, as_json: bool) -> None:
    """Find names, descriptions and facts, best first."""
    from memtui.service.search import fetch_model, find, unsearchable

    text = _text(words)
    if everywhere:
        _search_all(text, history, meaning, limit, as_json)
        return
    if meaning:
        chosen_memory()  # A wrong target is told before the download.
        fetch_model(warn)
    with _progress("Reading for meaning", "facts") as report:
        hits, notes = _ask(lambda index: find(index, text, history, limit, meaning, report), about_the_past=history)
    for note in notes:
        warn(f"Note: {note}.")
    if as_json:
        print_json([_hit_json(hit) for hit in hits])
        return
    _print_hits([("", hit) for hit in hits], history)
    if not hits:
        warn(*unsearchable(chosen_memory()))
    _say_if_cut(len(hits), limit)


def _search_all(text: str, history: bool, meaning: bool, limit: int, as_json: bool) -> None:
    from memtui.service.search import fetch_model, search_all

    refuse_one_memory()
    if meaning:
        fetch_model(warn)
    found, notes, problems = search_all(text, history, limit, meaning)
    warn(*(f"Note: {note}." for note in notes))
    if as_json:
        print_json([_hit_json(hit) | memory_json(agent, layout) for agent, layout, hit in found])
    else:
        _print_hits([(f"{agent.name}: ", hit) for agent, _, hit in found], history)
        _say_if_cut(len(found), limit)
    fail_if_incomplete(problems)


def _print_hits(hits: "list[tuple[str, Hit]]", history: bool) -> None:
    """Each comes with what is to stand before it."""
    for number, (lead, hit) in enumerate(hits):
        if hit.match != "all" and (not number or hits[number - 1][1].match == "all"):
            warn("These come close:" if number else "Nothing has all the words. These come closest:")
        if hit.kind == "message":
            say(f"{lead}commit {(hit.commit or '')[:7]}, {_day(hit.time)}: {hit.text}")
        else:
            until = "" if hit.present else f" (until {(hit.commit or '')[:7]}, {_day(hit.time)})"
            say(f"{lead}{hit.path}{until}" + ("" if hit.kind == "name" else f": {placed(hit.shown_place, hit.text)}"))
    if not hits:
        warn("Nothing matches." if history else "Nothing in memory matches; --history searches the past too.")


@click.command()
@_limit_option
@memory_options
@_text_argument
def lineage(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Show the life of each fact that has, or once had, these words."""
    from memtui.service.lineage import check_if_small, confidences, testimonies
    from memtui.service.search import lives_matching

    text = _text(words)
    lives = _ask(lambda index: lives_matching(index, text, limit))
    opened = open_chosen()
    report = check_if_small(opened) if any(life.present for life in lives) else None
    trusts, told = confidences(opened, lives, report), testimonies(opened.memory, lives)
    if as_json:
        print_json([_traced_json(life, trusts.get(life), told) for life in lives])
        return
    for number, life in enumerate(lives):
        say(*[""][:number], placed(life.place, life.text), f"  {'in' if life.present else 'no longer in'} {life.path}")
        if trust := trusts.get(life):
            say(f"  confidence: {trust.level} (a heuristic): {'; '.join(each.text for each in trust.evidence)}")
        for event in life.events:
            _print_event(event)
            for key, said in told[event].account:
                say(f"    {key.lower()}, by its own account: {said}")
            if (by := told[event].by).agent_id:
                say(f"    by {by.agent_id}" + f" for {by.parent_agent_id}" * bool(by.parent_agent_id))
    if not lives:
        warn("No fact has ever had these words.")
    _say_if_cut(len(lives), limit)


@click.command()
@_limit_option
@memory_options
def forgotten(limit: int, as_json: bool) -> None:
    """List the facts and files that are gone from memory."""
    from memtui.service.search import forgotten

    removals = _ask(lambda index: forgotten(index, limit))
    lives, files = [each.life for each in removals if each.life], [each.event for each in removals if not each.life]
    if as_json:
        print_json({"facts": list(map(_forgotten_json, lives)), "files": list(map(_event_json, files))})
        return
    last = None
    for path, event, life in removals:
        if event.commit != last:
            say(*([""] if last else []), _heading(event))
        say(f"  - {path}: {placed(life.place, life.text)}" if life else f"  - {path} (the file)")
        if life and life.elsewhere:
            say(f"    the same words are in {some([_where(path, place) for path, place, _ in life.elsewhere])}")
        last = event.commit
    if not removals:
        warn("Nothing has been forgotten.")
    _say_if_cut(max(len(lives), len(files)), limit)


def _text(words: tuple[str, ...]) -> str:
    if not (text := " ".join(words)).strip():
        raise UsageError("there is nothing to look for: give a word or two")
    return text


def _ask(question: "Callable[[Index], _Answer]", about_the_past: bool = True) -> _Answer:
    from memtui.service.search import ask

    with _progress("Indexing", "commits") as report:
        answer, caveat = ask(chosen_memory(), question, report)
    if about_the_past and caveat:
        warn(f"Note: {caveat}.")
    return answer


@contextmanager
def _progress(work: str, things: str) -> "Iterator[Callable[[Progress], None]]":
    shown = ""

    def report(progress: "Progress") -> None:
        nonlocal shown
        if is_terminal(sys.stderr) and progress.done < progress.total:
            shown = f"{work}: {progress.done:,} of {progress.total:,} {things}"
            click.echo(f"\r{shown}", nl=False, err=True)

    try:
        yield report
    finally:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", nl=False, err=True)


def _say_if_cut(count: int, limit: int) -> None:
    if count >= limit:
        warn(f"Showing the first {limit:,}; -n shows more.")


def _print_event(event: "Event") -> None:
    say(f"  {_heading(event)}")
    was, now = _where(event.old_path or event.path, event.old_place or ()), _where(event.path, event.place)
    if event.change == "moved":
        say(f"    moved from {was} to {now}")
    elif event.change == "reworded":
        moved = "" if was == now else f", and moved from {was} to {now}"
        say(f"    reworded{moved}", f"      - {event.old_text}", f"      + {event.text}")
    elif event.change == "removed":
        say(f"    removed from {now}")
    else:
        say(f"    {'brought back' if event.returned else 'added'} to {now}")


def _where(path: str, place: "Place") -> str:
    return f"{path} › {short_place(place)}" if place else path


def _heading(event: "Event") -> str:
    return f"{event.commit[:7]}  {_day(event.time)}  {event.tag}  {event.author}: {event.reason or '(no reason given)'}"


def _day(time: int) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d}"


def _hit_json(hit: "Hit") -> dict[str, Any]:
    found = {"kind": hit.kind, "path": hit.path or None, "text": hit.text, "spans": hit.spans, "present": hit.present}
    found |= {"match": hit.match}
    return found | {"place": hit.place, "commit": hit.commit, "date": date_json(hit.time) if hit.commit else None}


def _life_json(life: "Life") -> dict[str, Any]:
    events = [_event_json(event) for event in life.events]
    return {"text": life.text, "path": life.path, "place": life.place, "present": life.present, "events": events}


def _forgotten_json(life: "Life") -> dict[str, Any]:
    return _life_json(life) | {"elsewhere": [{"path": each.path, "place": each.place} for each in life.elsewhere]}


def _traced_json(life: "Life", trust: "Confidence | None", told: "dict[Event, Testimony]") -> dict[str, Any]:
    found = _life_json(life)
    for event, listed in zip(life.events, found["events"], strict=True):
        by = told[event].by
        listed |= {"agent_id": by.agent_id, "parent_agent_id": by.parent_agent_id}
    return found | {"confidence": trust and {"level": trust.level, "evidence": list(map(vars, trust.evidence))}}


def _event_json(event: "Event") -> dict[str, Any]:
    names = "commit", "change", "path", "reason", "text", "old_text", "old_path", "returned", "author"
    found = {name: getattr(event, name) for name in (*names, "place", "old_place")}
    return found | {"kind": event.tag, "date": date_json(event.time)}
