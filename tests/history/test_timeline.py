from datetime import UTC, datetime
from itertools import pairwise

import pytest

from memtui import wording
from memtui.errors import UsageError
from memtui.git.objects import Commit, Person
from memtui.history.cost import context_change, context_tokens
from memtui.history.timeline import Filter, Graph
from memtui.memory.tokens import local_tokenizer
from memtui.service.history import timeline
from memtui.state.config import Config
from tests.repos import V1, V2, Repo


def moments(repo, query="", path=""):
    memory = repo.memory
    return list(timeline(memory, memory.head(), Filter.parse(query), path))


def subjects(repo, query="", path=""):
    return [moment.commit.subject for moment in moments(repo, query, path)]


@pytest.mark.parametrize(
    ("history", "rows"),
    [
        ("c:b b:a a:", ["●", "●", "●"]),
        ("m:bc c:a b:a a:", ["◉─╮", "│ ●", "● │", "●─╯"]),
        ("m:bcd d:a c:a b:a a:", ["◉─╮─╮", "│ │ ●", "│ ● │", "● │ │", "●─╯─╯"]),
        ("n:mc m:bd d:a c:a b:a a:", ["◉─╮", "◉─┼─╮", "│ │ ●", "│ ● │", "● │ │", "●─╯─╯"]),
    ],
)
def test_the_graph(history, rows):
    graph, nobody = Graph(), Person("", "")
    commits = [Commit(each[0], tuple(each[2:]), nobody, nobody, 0, "") for each in history.split()]
    assert [graph.row(commit) for commit in commits] == rows


def test_no_commit_comes_before_its_children_though_all_share_a_second(tmp_path):
    repo, date = Repo.create(tmp_path), "2026-01-01T00:00:00Z"
    repo.commit(V1, "root", date=date)
    repo.git("checkout", "-q", "-b", "side")
    for subject in ("one", "two"):
        repo.commit({}, subject, date=date)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "-m", "merge", "side")
    assert subjects(repo) == ["merge", "two", "one", "root"]


def test_filters(tmp_path, monkeypatch):
    monkeypatch.setattr(wording, "now", datetime(2026, 3, 10, 18, tzinfo=UTC).timestamp)
    repo = Repo.create(tmp_path)
    init, cafe, tidy = "feat(init): begin", "Note the café", "chore(defrag): tidy"
    repo.commit(V1, init, date="2026-01-05T12:00:00Z")
    repo.commit({"system/human.md": "x"}, f"{cafe}\n\nShe asked.", "Zoë Lee <zoe@example.org>", "2026-02-28T23:59:00Z")
    repo.commit({"reference/db.md": "y"}, tidy, date="2026-03-10T12:00:00Z")
    expected = {
        "": [tidy, cafe, init],
        "tag:defrag": [tidy],
        "tag:hum,init": [cafe, init],
        'author:"zoe lee"': [cafe],
        "path:HUMAN": [cafe, init],
        "path:*": [],
        "since:2026-02-28": [tidy, cafe],
        "until:2026-02-28": [cafe, init],
        "since:2026-02 until:2026-02": [cafe],
        "since:7d": [tidy],
        "since:today": [tidy],
        "CAFE asked": [cafe],
        "tag:init path:db": [init],
        repo.head[:7]: [tidy],
    }
    assert {query: subjects(repo, query) for query in expected} == expected


@pytest.mark.parametrize(("query", "cause"), [("tag:robot", "not a tag"), ("since:01/02/2026", "not a date")])
def test_a_wrong_filter_says_why(query, cause):
    with pytest.raises(UsageError, match=cause):
        Filter.parse(query)


def test_a_files_history_follows_it_out_of_context(v1):
    v1.commit({"system/persona.md": "edited"}, "edit")
    v1.commit({"system/human.md": None, "people/ana.md": V1["system/human.md"]}, "move")
    assert subjects(v1, path="people/ana.md") == ["move", "chore: initialize local memory"]
    assert subjects(v1, path="people") == ["move"]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("files", "core"), [(V1, "system/"), (V2, "")], ids=["v1", "v2"])
def test_each_commits_cost_is_the_difference_between_two_whole_prompts(tmp_path, request, files, core, exact):
    if exact:
        request.getfixturevalue("vocabulary")
    repo = Repo.create(tmp_path, files)
    edits = [{f"{core}{name}.md": "Tea! " * n + "x" * n} for n in (1, 2, 7) for name in ("human", "persona")]
    others = [{"reference/db.md": "edit"}, {"new/MEMORY.md": "new"}, {f"{core}human.md": None}, {"MEMORY.md": "Index"}]
    for changes in (*edits, *others):
        repo.commit(changes)
    memory, tokenizer = repo.memory, local_tokenizer(Config())
    commits = [moment.commit for moment in reversed(moments(repo))]
    totals = [0, *(context_tokens(memory, memory.at(commit.id), tokenizer) for commit in commits)]
    costs = [context_change(memory, commit, tokenizer) for commit in commits]
    rounding = 0 if exact else 1  # an estimate rounds each side up to whole tokens
    assert costs == pytest.approx([after - before for before, after in pairwise(totals)], abs=rounding)
