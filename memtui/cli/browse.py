"""Commands that only read."""

import os
import sys
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.options import branch_option, chosen_memory, memory_options
from memtui.cli.output import (
    fact_json,
    print_columns,
    print_comparison,
    print_json,
    print_json_list,
    print_table,
    say,
    warn,
)
from memtui.cli.preview import open_chosen
from memtui.errors import UsageError
from memtui.system import expand_home, is_terminal
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.git.objects import Commit
    from memtui.memory.inventory import Inventory
    from memtui.memory.layout import Layout

at_option = click.option("--at", "revision", metavar="REV", help="As it was at this commit or date.")


@click.command()
@memory_options
def agents(as_json: bool) -> None:
    """List the memories on this machine."""
    from memtui.service.opening import agent_format, discover

    found, problems = discover()
    rows, table = [], []
    for agent in found:
        layout, label, problem = agent_format(agent)
        rows.append(
            {"id": agent.id, "name": agent.name, "path": str(agent.path)}
            | {"layout": layout, "home": agent.home, "problem": problem}
            | {"project": agent.project and str(agent.project), "orphaned": bool(agent.orphaned)}
        )
        table.append([agent.name, agent.home, label + " (orphaned)" * bool(agent.orphaned), agent.id])
    warn(*problems)
    if as_json:
        print_json(rows)
    elif rows:
        print_table(table)
    else:
        say("No agents on this machine. Open a memory by its path, or try `memtui demo`.")


@click.command()
@branch_option
@at_option
@memory_options
def ls(revision: str | None, as_json: bool) -> None:
    """List the files, their tokens and the budget."""
    from memtui.service.files import list_files, read_inventory

    if as_json:
        inventory = read_inventory(chosen_memory(), revision)
        warn(*inventory.notices)
        print_json(_inventory_json(inventory))
        return
    listing, layout, budget, tokenizer, notices = list_files(chosen_memory(), revision)
    warn(*notices)
    amount = cache(partial(wording.amount, exact=tokenizer.exact))
    for tier, title in (("context", "In context"), ("external", "External"), ("skill", "Skills")):
        if tier in listing.tiers:
            tokens, paths, remarks = listing.tiers[tier]
            say(title)
            print_columns([[""] * len(paths), list(map(amount, tokens)), paths, remarks], {1})
            say()
    say(
        f"{amount(listing.context_tokens)} tokens in context ({tokenizer.name}, {layout.title})",
        f"{wording.amount(budget.used, tokenizer.exact or budget.unit != 'token')} of "
        f"{wording.count(budget.limit, budget.unit)} ({budget.source})",
    )


def _inventory_json(inventory: "Inventory") -> dict[str, Any]:
    files = [
        {
            "path": file.path,
            "tier": file.tier,
            "tokens": file.tokens,
            "description": file.description,
            "truncated": file.truncated,
            "unseen": [{"line": fact.line, "text": fact.text} for fact in inventory.unseen(file)],
            "outside": file.outside and str(file.outside),
            "log": file.is_log,
            "read_only": file.read_only,
            "uncommitted": file.uncommitted,
            "executable": file.executable,
            "over_limit": file.over_limit,
            "left_out": file.left_out,
            "not_text": file.measure and file.measure.not_text,
        }
        for file in inventory.files.values()
    ]
    return {
        "layout": inventory.layout.name,
        "tokenizer": inventory.tokenizer.name,
        "exact": inventory.tokenizer.exact,
        "context_tokens": inventory.context_tokens,
        "budget": inventory.budget._asdict(),
        "files": files,
    }


@click.command()
@branch_option
@at_option
@memory_options
def prompt(revision: str | None, as_json: bool) -> None:
    """Print the memory as the model receives it."""
    from memtui.service.files import read_prompt

    compiled, warnings = read_prompt(chosen_memory(), revision)
    warn(*warnings)
    if as_json:
        texts = {"text": compiled.text.removesuffix(compiled.cut_warning), "cut_warning": compiled.cut_warning}
        print_json(texts | {"left_out": dict(compiled.left_out), "truncated": list(compiled.cuts)}, exact=True)
    elif is_terminal(sys.stdout):
        sys.stdout.write(visible(compiled.text, keep="\n\t") + "\n")
    elif compiled.text:
        sys.stdout.buffer.write(compiled.text.encode(errors="surrogateescape") + b"\n")


@click.command()
@branch_option
@click.option("-n", "limit", type=click.IntRange(0, sys.maxsize), metavar="N", help="Only the newest N commits.")
@click.option("--tag", help="Only these tags, separated by commas.")
@click.option("--author", help="Only authors whose name or address holds this.")
@click.option("--since", metavar="DATE", help="From this date, such as 2026-03-01 or 7d.")
@click.option("--until", metavar="DATE", help="Up to and including this date.")
@click.option("--grep", metavar="TEXT", help="Only messages that hold this text.")
@memory_options
@click.argument("path", required=False)
def log(limit: int | None, as_json: bool, path: str | None, **terms: str | None) -> None:
    """Print the timeline, or that of one file or folder."""
    from memtui.service.history import layout_of, missing_history, read_log, with_synopses

    memory = chosen_memory()
    layout = layout_of(memory)
    commits = with_synopses(memory, islice(read_log(memory, path, terms.items()), limit))
    if as_json:
        print_json_list(commit_json(commit, layout) | {"synopsis": synopsis} for commit, synopsis in commits)
        return
    for commit, synopsis in commits:
        tag, words = layout.attribute(commit).tag, wording.with_subject(synopsis, commit.subject)
        say(f"{commit.short_id}  {_local_time(commit)}  {tag:10}  {commit.author.name:19.19}  {words}")
    if missing := missing_history(memory):
        warn(missing)


@click.command()
@branch_option
@memory_options
@click.argument("revision", metavar="REV", default="HEAD")
def show(revision: str, as_json: bool) -> None:
    """Show what one commit changed, fact by fact."""
    from memtui.service.history import layout_of, show_commit

    opened = open_chosen()
    commit, comparison, cost = show_commit(opened, revision)
    layout, tokenizer = layout_of(opened.memory), opened.measurer.tokenizer
    if as_json:
        files = [{"path": file.path, "old_path": file.old_path, "action": file.action} for file in comparison.files]
        print_json(
            commit_json(commit, layout)
            | {"message": commit.message, "summary": comparison.summary, "context_change": cost, "files": files}
            | {"facts": [fact_json(change) for change in comparison.facts]}
        )
        return
    say(f"{commit.id}  {layout.attribute(commit).tag}", f"{commit.author.name}, {_local_time(commit)}", "")
    say(*(f"    {line}" for line in commit.message.strip().split("\n")), "")
    say(f"{comparison.summary}; {wording.signed(cost, tokenizer.exact)} tokens in context")
    print_comparison(comparison)


def commit_json(commit: "Commit", layout: "Layout") -> dict[str, Any]:
    attribution = layout.attribute(commit)
    return {
        "id": commit.id,
        "subject": commit.subject,
        "kind": attribution.tag,
        "author": commit.author.name,
        "email": commit.author.email,
        "date": commit.date.isoformat(),
        "agent_id": attribution.agent_id,
        "parent_agent_id": attribution.parent_agent_id,
        "transcript": attribution.transcript,
        "parents": commit.parents,
    }


def _local_time(commit: "Commit") -> str:
    return f"{datetime.fromtimestamp(commit.time):%Y-%m-%d %H:%M}"


@click.command()
@click.option("--html", "file", required=True, type=click.Path(), metavar="FILE", help="Where to write.")
@click.option("--no-history", is_flag=True, help="Leave out commits and reviews, which hold what was forgotten.")
@memory_options
def export(file: str, no_history: bool, as_json: bool) -> None:
    """Write the memory as one web page that works offline."""
    from memtui.web.page import HISTORY_WARNING, write_page

    if file == "-":
        raise UsageError("the page goes only to a file, so that it stays private; name one")
    if not file or file.endswith(os.sep):
        raise UsageError("--html takes a file's name, such as memory.html")
    path, size, page = write_page(open_chosen(), expand_home(file), history=not no_history)
    if as_json:
        counts = {"bytes": size, "files": page.files, "commits": page.commits}
        print_json({"path": str(path), "history": not no_history, **counts, "left_out": page.left_out})
        return
    commits = "no history" if no_history else wording.count(page.commits, "commit")
    say(f"Wrote {path} ({wording.count(page.files, 'file')}, {commits}, {wording.size(size)})")
    warn(*(f"Left out: {each}" for each in page.left_out))
    if not no_history:
        say(f"{HISTORY_WARNING} For a page to send to someone, use --no-history.")
