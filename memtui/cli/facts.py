"""Commands about where a belief came from, and whether it still holds."""

import click

from memtui.cli.edit import facts_holding
from memtui.cli.options import chosen_memory, memory_options
from memtui.cli.output import fact_json, placed, print_json, say, story_json, the_one, warn
from memtui.cli.preview import Invocation, changing, conflict_option, open_chosen
from memtui.errors import MemtuiError


@click.command()
@memory_options
@click.argument("revision", metavar="REV")
def fates(revision: str, as_json: bool) -> None:
    """Show what a commit kept, summarised and discarded."""
    from memtui.service.fates import find_fates

    found = find_fates(chosen_memory(), revision)
    commit = found.commit
    if as_json:
        summarised = [
            {
                "path": each.into.path,
                "text": each.into.fact.text,
                "place": each.into.fact.place,
                "from": [{"path": path, "place": fact.place, "text": fact.text} for path, fact in each.sources],
            }
            for each in found.summarised
        ]
        lists = {name: list(map(fact_json, getattr(found, name))) for name in ("moved", "discarded", "repeats", "new")}
        print_json(
            {"id": commit.id, "reason": commit.message.strip(), "kept": found.kept, "summarised": summarised} | lists
        )
        return
    say(
        *commit.message.strip().split("\n"),
        "",
        f"Kept word for word: {found.kept:,}, of which {len(found.moved):,} moved",
    )
    say("", f"Summarised or reworded: {sum(len(each.sources) for each in found.summarised):,}")
    for summary in found.summarised:
        say(*(f"  - {placed(*fact.name)}" for _, fact in summary.sources))
        say(f"    → {placed(*summary.into.fact.name)}  ({summary.into.path})")
    say(
        "",
        f"Discarded: {len(found.discarded):,}",
        *(f"  - {placed(*each.fact.name)}  ({each.path})" for each in found.discarded),
    )
    if found.repeats:
        say("", f"Removed, but still said elsewhere: {len(found.repeats):,}")
        say(*(f"  - {placed(*each.fact.name)}  ({each.path})" for each in found.repeats))


@click.command()
@memory_options
@click.argument("revision", metavar="REV")
@click.argument("text", required=False)
def transcript(revision: str, text: str | None, as_json: bool) -> None:
    """Print the conversation behind a commit. It says where the words came from; TEXT chooses one of its facts."""
    from memtui.service.transcripts import SPEAKERS, passages, source_of_commit

    commit, story = source_of_commit(chosen_memory(), revision, text)
    if as_json:
        turns = [{"speaker": turn.speaker, "text": turn.text, "detail": turn.detail} for turn in story.turns]
        print_json({"id": commit.id, **story_json(story), "turns": turns})
        return
    say(story.summary)
    for number, turn in enumerate(story.turns):
        say("", f"{SPEAKERS[turn.speaker]}  {turn.detail}")
        for row, line in enumerate(passages(turn)):
            say(f"{'>' if (number, row) in (story.match, story.origin) else ' '} {line}")


@click.command()
@memory_options
@click.argument("text")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def confirm(text: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Record that the fact which holds TEXT is still true. No file changes."""
    from memtui.service import health

    opened = open_chosen()
    found = facts_holding(opened, text, paths)
    for _, place, words in found:
        health.confirm(opened, place, words)
    if as_json:
        print_json(dict(zip(("path", "place", "text"), found[0], strict=True)))
    else:
        say(*(f"Still true: {placed(place, words)}" for _, place, words in found))


@click.command()
@conflict_option
@click.option("--under", default="", metavar="TEXT", help="Only a fact whose headings, lead-in or parents hold TEXT.")
@click.argument("text")
@changing
def recall(change: Invocation, text: str, under: str) -> None:
    """Bring back the forgotten fact, or the earlier wording, that holds TEXT."""
    from memtui.service.lineage import earlier_wordings, recall_action

    found = earlier_wordings(change.opened.memory, text, under)
    earlier = {(life.path, placed(life.place, event.text)): (life, event) for life, event in found}
    if len({event.text for _, event in earlier.values()}) == 1 < len({words for _, words in earlier}):
        warn(*(f"  {path}: {words}" for path, words in list(earlier)[:20]))
        raise MemtuiError("those words were in several places; choose one with --under")
    life, event = earlier[the_one(text, list(earlier), "earlier wording")]
    change.run(recall_action(change.opened, life, event))
