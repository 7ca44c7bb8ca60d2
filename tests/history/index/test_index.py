import sqlite3
import threading
from contextlib import closing

import pytest
from filelock import FileLock
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memtui import cancel
from memtui.agents.memories import memory_in
from memtui.errors import MemtuiError
from memtui.git.location import locate
from memtui.git.repository import Repository
from memtui.history.index import Index, Progress, builder, store, worker
from memtui.history.index import worker as locking
from memtui.history.index import worker as updating
from memtui.memory.document import Document
from memtui.memory.facts import FactRules
from tests.fuzz.properties import check_reader
from tests.repos import Repo

TEA = "system/human.md", "Likes green tea."
LINES = [
    "- a b",
    "* **c**: d",
    "- - -",
    "- | -",
    "-",
    "  e",
    "f. G h",
    "# i",
    "",
    "---",
    "```",
    "<!--",
    "-->",
    "| j |",
]


def build(repo):
    index = Index(repo.memory)
    progress = list(index.update(repo.head))
    assert index.is_complete(repo.head) and progress[-1].done == progress[-1].total
    return index


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [
                *LINES,
                *LINES[:2] * 4,
                "## t",
                "U:",
                "",
                "**V**",
                "w" * 3000,
                "===",
                "description: k",
                "|---|",
                "- l\r",
                "1. m",
                "> n",
                "- \u2028o",
                "- P q. R s.",
            ]
        ),
        max_size=14,
    )
)
@example(["A line that is long enough to have been wrapped by hand", "**Label:**", "- a"])
def test_the_fast_reader_finds_the_same_facts(lines):
    for text in ("\n".join(lines), "\n".join(["---", *lines, ""])):
        for splits in (False, True):
            check_reader(Document(text, rules=FactRules(splits_items=splits)))


def test_it_is_private_and_leaves_the_repository_alone(v1, home):
    before = v1.fingerprint()
    index = build(v1)
    assert v1.fingerprint() == before and index.path.is_relative_to(home / ".cache")
    assert not any(path.stat().st_mode & 0o077 for path in (index.path.parent, *index.path.parent.iterdir()))


def test_before_any_commit_or_build(tmp_path):
    index = Index(Repo.create(tmp_path / "empty").memory)
    assert not index.is_complete(None) and not index.search("tea", True) and not index.lives_in("a.md")
    assert list(index.update(None)) == [Progress(0, 0)] and index.is_complete(None)


@pytest.mark.parametrize("harm", ["deleted", "emptied", "garbage", "torn", "outdated"])
def test_a_bad_file_is_built_again(v1, harm, monkeypatch):
    path = build(v1).path
    data = path.read_bytes()
    path.unlink()
    if harm == "outdated":
        monkeypatch.setattr(store, "FORMAT", 0)
    if harm != "deleted":
        path.write_bytes({"emptied": b"", "garbage": b"x" * 9000, "torn": data[:8192].ljust(len(data))}.get(harm, data))
    assert v1.json("search", "tea")[0]["text"] == TEA[1]


def test_a_locked_file_or_a_stopped_builder_is_left_behind(v1, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0.01)
    monkeypatch.setattr(locking, "STALLED_SECONDS", 0.05)
    path = build(v1).path
    v1.commit({"a.md": "Owns a lathe.\n"})
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert build(v1).search("lathe", False)
    v1.commit({"b.md": "Owns a loom.\n"})
    with FileLock(path.with_suffix(".lock")):
        assert build(v1).search("loom", False)


def test_it_resumes_and_answers_meanwhile(v1, monkeypatch):
    monkeypatch.setattr(builder, "BATCH_SECONDS", 0)
    for number in range(3):
        v1.commit({f"{number}.md": f"Lathe {number}.\n"})
    index, shelf = Index(v1.memory), store.Store(v1.memory)
    shelf.make_folder()
    with shelf.writing() as db:
        next(None for _ in builder.Builder(v1.memory, db, v1.head).steps() if index.life_of(*TEA))
    assert not index.is_complete(v1.head) and len(index.search("lathe", False)) == 3
    assert index.life_of(*TEA).present and not index.life_of("2.md", "Lathe 2.")

    read, changes_of = [], builder.changes_of
    monkeypatch.setattr(builder, "changes_of", lambda *given: read.append(given) or changes_of(*given))
    assert build(v1).life_of("2.md", "Lathe 2.") and len(read) == 3


def test_two_share_a_big_build_in_child_processes(v1):
    v1.pad_history(300)
    results = []
    threads = [threading.Thread(target=lambda: results.append(build(v1).life_of(*TEA))) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(results) == 2 and all(len(life.events) == 1 for life in results)


def test_cancelling_ends_the_child(v1, monkeypatch):
    monkeypatch.setattr(updating, "FEW_COMMITS", 0)
    monkeypatch.setattr(worker, "command", lambda *_: ["sleep", "60"])
    scope = cancel.Scope()
    with scope.entered(), pytest.raises(cancel.Cancelled):
        for _ in Index(v1.memory).update(v1.head):
            scope.cancel()


def test_a_cache_that_cannot_be_written_is_named(v1, home):
    (home / ".cache").write_text("")
    with pytest.raises(MemtuiError, match="cannot write the index"):
        build(v1)


def test_a_memory_in_a_folder_with_odd_bytes(tmp_path):
    repo = Repo.create(tmp_path / "project", {"outside.md": "Not memory.\n"})
    repo.commit({"notes/caf\udce9.md": b"Caf\xc3\xa9 lathe.\n", "notes/tool.bin": b"\0\1\2"})
    repo.commit({"outside.md": "Still not.\n"}, "unrelated")
    index = Index(memory_in(Repository(locate(repo.path / "notes"))))
    list(index.update(repo.head))
    (hit,) = index.search("lathe", True)
    assert hit.path == "caf\udce9.md" and index.life_of(hit.path, hit.text).present
    assert not index.search("unrelated", True) and not index.search("outside", True)
