"""Any sequence of actions, followed by as many undos, gives the starting tree."""

import random
from contextlib import suppress

import pytest

from memtui.changes import forget, move, revert
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.memory.rules import Revision
from memtui.memory.snapshot import differences_between
from memtui.service import changes, edit, replace
from tests.changes.helpers import do, open_for_changes, step, tree
from tests.repos import V1, V2, Repo, note

FILES = {
    "v1": V1
    | {
        "system/work/rules.md": note("Rules", "Ask Ana first. See [her](../human.md) and [[reference/later.md]]."),
        "reference/people/bo.md": note("Bo", "* Knows Ana.\n* Uses [the db](../db.md#backups).\n"),
    },
    "v2": V2
    | {
        "rules.md": note("Rules", "Ask Ana first. See [her](./human.md) and [[reference/later.md]].", "Rules"),
        "people/MEMORY.md": "# People\n\nAsk before adding.\n\n* [Bo](bo.md): a friend\n",
        "people/bo.md": note("Bo", "* Knows Ana.\n* Uses [the db](../reference/db.md#backups).\n", "Bo"),
    },
}


def any_action(rng, opened, commits):
    head = opened.memory.head()
    path = rng.choice([path for path in head.files if path.endswith(".md")])
    folder, document = path.rpartition("/")[0], head.document(path)
    new = rng.choice(["reference/later.md", "reference/a b.md", "reference/x/y.md", "system/z.md", "z.md"])
    facts = [forget.FactName.of(path, document, fact) for fact in document.facts]
    commit = log.commit(opened.repo, rng.choice(commits))
    return rng.choice(
        [
            (move.change_tier, [path], False),
            (move.change_tier, [path], True),
            (move.change_tier, [folder], rng.random() < 0.5),
            (move.rename, [path], new),
            (move.rename, [folder], "archive"),
            (move.unpack, folder),
            (forget.forget_files, [path if len(head.files) > 2 else ""]),
            (forget.forget_facts, facts[-1:]),
            (edit.create_file, new, "- New.\n", "A new file"),
            (edit.write_file, path, f"{document.text}\n- More {rng.random()}.\n"),
            (replace.replace_text, replace.Search("Ana", "Anna")),
            (edit.set_lock, [path], rng.random() < 0.7),
            (revert.revert, [commit]) if commit.parent else (move.unpack, folder),
            (revert.restore, commit, rng.choice(["", path])),
        ]
    )


def assert_valid(opened):
    """As a whole, not only in what changed."""
    head, empty = opened.memory.head(), opened.memory.snapshot(None)
    head = head.only({path: entry for path, entry in head.files.items() if path.endswith(".md")})
    rules = opened.memory.layout().write_rules()
    assert not list(rules.violations(Revision(empty, head, differences_between(empty, head), {})))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", FILES)
def test_undoing_everything(tmp_path, layout, seed):
    repo = Repo.create(tmp_path, FILES[layout])
    rng, opened = random.Random(seed), open_for_changes(repo)
    commits, name = [repo.head], opened.memory.layout().name
    while len(commits) <= 7:
        with suppress(MemtuiError):
            commits.append(do(opened, *any_action(rng, opened, commits)).operation.commit)
            assert_valid(opened)
            assert opened.memory.layout().name == name
    for commit in reversed(commits[:-1]):
        step(opened, changes.undo)
        assert opened.repo.differences(commit, opened.repo.head()) == {}
    for commit in commits[1:3]:
        step(opened, changes.redo)
        assert opened.repo.differences(commit, opened.repo.head()) == {}
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("layout", FILES)
def test_out_and_in_restores_the_same_bytes(tmp_path, layout):
    repo = Repo.create(tmp_path, FILES[layout])
    opened, start = open_for_changes(repo), tree(repo)
    for path in [path for path in FILES[layout] if not path.endswith("MEMORY.md")]:
        is_in = opened.memory.layout().tier(path) == "context"
        (moved,) = do(opened, move.change_tier, [path], not is_in).plan.origins
        do(opened, move.change_tier, [moved], is_in)
        assert tree(repo) == start, path
