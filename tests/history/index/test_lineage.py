import random
from collections import Counter
from itertools import pairwise

import pytest

from memtui.history.comparison import compare_commits
from memtui.history.index import Index, worker
from tests.history.index.stories import THINGS, VERBS, Story
from tests.repos import Repo, note

REFLECTION = "Reflection Subagent <agent-2@letta.com>"
OTHERS = "- Waters the ferns on Sunday.\n- Keeps bees behind the shed.\n"


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    for name in ("FEW_COMMITS", "FEW_FILES", "BRIEF_SECONDS"):
        monkeypatch.setattr(worker, name, 1000)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "memory")


def indexed(repo, head=None):
    index = Index(repo.memory)
    list(index.update(head or repo.head))
    return index


def changes(life):
    return ["returned" if event.returned else event.change for event in life.events]


def test_a_whole_life(repo):
    first, second = "The project uses PostgreSQL 15.", "The project uses PostgreSQL 16."
    third = "The project now uses PostgreSQL 16 everywhere."
    born = repo.commit({"a.md": f"- {first}\n{OTHERS}"}, "learn", author=REFLECTION)
    repo.commit({"a.md": f"- {second}\n{OTHERS}"})
    repo.commit({"a.md": None, "b.md": f"- {second}\n{OTHERS}"})
    repo.commit({"b.md": f"* The project uses\n  PostgreSQL 16.\n{OTHERS}"})
    repo.commit({"b.md": OTHERS, "c.md": f"{third}\n"})
    repo.commit({"c.md": None}, "tidy")
    index = indexed(repo)
    assert [(life.text, life.present, life.events[-1].reason) for life in index.forgotten(5)] == [
        (third, False, "tidy")
    ]
    assert [(path, event.reason) for path, event in index.forgotten_files(5)] == [("c.md", "tidy")]

    repo.commit({"b.md": f"{OTHERS}- {third}\n"})
    life = indexed(repo).life_of("b.md", third)
    assert changes(life) == ["added", "reworded", "moved", "reworded", "removed", "returned"]
    assert (life.events[0].commit, life.events[0].tag, life.events[1].old_text) == (born, "reflection", first)
    assert life.present and not index.forgotten(5)
    assert [life] == [index.life_of("a.md", first, born)] == index.lives_matching("postgresql 15")
    assert index.lives_in("b.md")[(), third] == life
    assert index.life_of("a.md", "Never said.") is None


@pytest.mark.parametrize(
    ("old", "new", "beside", "same"),
    [
        ("Ana's desk is number 4 upstairs.", "Bo's desk is number 9 upstairs.", "", False),
        ("The mail service is on port 25.", "The web service is on port 80.", "", False),
        ("Likes to keep red things.", "Likes to keep old things.", "- Likes to keep odd things.\n", False),
        ("格式：", "反模式的格式都写在另一个文件里面", "", False),
        ("The mail service is on port 25.", "The mail service is on port 587.", "", True),
        ("Prefers tea at 9 each morning.", "Likes tea at 10 each morning.", "", True),
        ("Waited about 6h.", "Waited about 8h.", "- Waited about 2h.\n", True),
        ("Porch light: off after midnight", "Porch light: follows the motion sensor all year", "", True),
        ("Likes green tea.", "Likes green tea, but never after four in the afternoon.", "", True),
        ("她喜欢喝绿茶", "她喜欢喝红茶", "", True),
    ],
)
def test_a_template_is_not_a_fact(repo, old, new, beside, same):
    repo.commit({"a.md": f"{beside}- {old}\n"})
    repo.commit({"a.md": f"{beside}- {new}\n"})
    assert changes(indexed(repo).life_of("a.md", new)) == ["added", "reworded"][: 1 + same]


def test_one_wording_can_have_two_lives(repo):
    early = repo.commit({"a.md": "- Uses Python 3.11 here.\n"})
    repo.commit({"a.md": "- Uses Python 3.12 here.\n"})
    repo.commit({"a.md": "- Uses Python 3.12 here.\n- Uses Python 3.11 here.\n"})
    index = indexed(repo)
    assert changes(index.life_of("a.md", "Uses Python 3.11 here.")) == ["added"]
    assert index.life_of("a.md", "Uses Python 3.11 here.", early).text == "Uses Python 3.12 here."


def test_a_merge_is_credited_only_with_what_it_did(repo):
    repo.commit({"a.md": f"- The van is parked in bay 4.\n{OTHERS}"})
    repo.git("checkout", "-qb", "side")
    side = repo.commit({"a.md": f"- The van is parked in bay 7.\n{OTHERS}", "x.md": "Doomed.\n"}, author=REFLECTION)
    repo.git("checkout", "-q", "main")
    moved = repo.commit({"a.md": None, "b.md": f"- The van is parked in bay 4.\n{OTHERS}"})
    repo.git("merge", "--no-commit", "side")
    merge = repo.commit({"c.md": "Slipped into the merge.\n", "x.md": None})
    index = indexed(repo)
    life = index.life_of("b.md", "The van is parked in bay 7.")
    assert life.present and {event.commit for event in life.events[1:]} == {side, moved}
    assert [event.commit for event in index.life_of("c.md", "Slipped into the merge.").events] == [merge]
    assert [[event.commit for event in life.events] for life in index.forgotten(5)] == [[side, merge]]
    assert [path for path, _ in index.forgotten_files(5)] == ["x.md"]


def test_a_rebase_leaves_no_trace_of_the_old_commits(repo):
    base = repo.commit({"a.md": OTHERS})
    repo.commit({"b.md": note("Tools", "- Owns a lathe.\n")}, "lathe")
    repo.commit({"a.md": ""}, "abandoned")
    indexed(repo)
    repo.git("reset", "-q", "--hard", base)
    repo.commit({"c.md": "Elsewhere.\n"})
    again = repo.commit({"b.md": note("Tools", "- Owns a lathe.\n")}, "lathe")
    index = indexed(repo)
    assert [event.commit for event in index.life_of("b.md", "Owns a lathe.").events] == [again]
    assert not index.forgotten(5) and not index.search("abandoned", history=True)


def test_a_file_that_cannot_be_read_was_not_forgotten(repo):
    repo.commit({"a.md": OTHERS})
    repo.commit({"a.md": OTHERS + " " * (5 << 20)})
    assert not indexed(repo).forgotten(5)


def test_equal_words_in_two_places_have_two_lives(repo):
    rule = "Drop the database."
    first = repo.commit({"a.md": f"## Staging\n- {rule}\n"})
    second = repo.commit({"a.md": f"## Staging\n- {rule}\n## Production\nNever do these:\n- {rule}\n"})
    index, never = indexed(repo), ("Production", "Never do these:")
    assert {(hit.place, hit.commit) for hit in index.search("database")} == {(("Staging",), first), (never, second)}
    assert index.life_of("a.md", rule) is None
    repo.commit({"a.md": f"## Staging\n- {rule}\n## Production\nNever do these:\n"})
    index = indexed(repo)
    assert [(life.place, changes(life)) for life in index.forgotten()] == [(never, ["added", "removed"])]
    assert changes(index.life_of("a.md", rule, place=("Staging",))) == ["added"]


def test_a_change_of_place_is_an_event_and_a_reworded_heading_is_none(repo):
    born = repo.commit({"a.md": f"## Forbidden tools\n{OTHERS}- Use sudo.\n## Allowed\n"})
    repo.commit({"a.md": f"## Forbidden shell tools\n{OTHERS}- Use sudo.\n## Allowed\n"})
    index = indexed(repo)
    life = index.life_of("a.md", "Use sudo.")
    assert (changes(life), life.place, life.present) == (["added"], ("Forbidden shell tools",), True)
    assert [hit.commit for hit in index.search("sudo", history=True)] == [born]
    repo.commit({"a.md": f"## Forbidden shell tools\n{OTHERS}## Allowed\n- Use sudo.\n"})
    _, moved = indexed(repo).life_of("a.md", "Use sudo.").events
    assert (moved.change, moved.old_place, moved.place) == ("moved", ("Forbidden shell tools",), ("Allowed",))


@pytest.mark.parametrize("path", ["log.md", "{}.md"])
def test_a_daily_log_is_not_one_life(repo, path):
    files = {}
    for day in range(11, 15):
        files = dict.fromkeys(files) | {
            path.format(day): f"# 2026-03-{day}\n- Ran {day * 3} checks on the mail host.\n"
        }
        files = {name: text for name, text in files.items() if text or (repo.path / name).exists()}
        repo.commit(files)
    assert sorted(map(changes, indexed(repo).lives_matching("checks"))) == [["added"], *[["added", "removed"]] * 3]


def test_one_of_two_twins_going_is_no_event(repo):
    repo.commit({"a.md": f"- Said twice.\n{OTHERS}- Said twice.\n"})
    repo.commit({"a.md": f"- Said twice.\n{OTHERS}"})
    assert changes(indexed(repo).life_of("a.md", "Said twice.")) == ["added"]


@pytest.mark.parametrize("seed", range(6))
def test_the_index_and_the_diff_agree(repo, seed):
    rng, numbers = random.Random(seed), iter(range(1, 10_000))
    forms = ["- {}."] * 6 + ["  - {}.", "## {}", "### {}", "\n{}:", "\n{}.\n", "| {} | x |", "| {} |\n|---|"]
    forms.append("```\n# {}\n```")

    def words():
        return f"{rng.choice(VERBS.split())} {' '.join(rng.sample(THINGS.split(), 3))} {next(numbers)}".capitalize()

    files = {f"{name}.md": [(rng.choice(forms), words()) for _ in range(20)] for name in "abc"}
    paths, commits = set(), [None]
    for _ in range(15):
        for _ in range(4):
            lines = files[path := rng.choice(sorted(files))]
            form, text = lines.pop(at := rng.randrange(len(lines)))
            match rng.choice(["reword", "reword", "move", "replace", "replace", "rename"]):
                case "reword":
                    lines.insert(at, (form, text.replace(text.split()[1], rng.choice(THINGS.split()))))
                case "move":
                    (other := files[rng.choice(sorted(files))]).insert(rng.randrange(len(other)), (form, text))
                case "replace":
                    lines.insert(rng.randrange(len(lines)), (rng.choice(forms), words()))
                case "rename":
                    files[f"{next(numbers)}.md"] = files.pop(path)
        texts = {path: "".join(f"{form.format(text)}\n" for form, text in lines) for path, lines in files.items()}
        commits.append(repo.commit(dict.fromkeys(paths) | texts))
        paths = set(files)
    shown = Counter(
        (new, each.change, each.path, each.fact.name, each.old and (each.old_path, each.old.name))
        for old, new in pairwise(commits)
        for each in compare_commits(repo.memory, old, new).facts
        if each.fact.is_claim and (each.change != "moved" or each.changes_place or each.path != each.old_path)
    )
    index = indexed(repo)
    lives = {index.life_of(path, text, commit, place).events for commit, _, path, (place, text), _ in shown}
    traced = Counter(
        (each.commit, each.change, each.path, (each.place, each.text), each.old_path and (each.old_path, was))
        for events in lives
        for each in events
        for was in [(each.old_place, each.old_text or each.text)]
    )
    assert traced == shown and len({change for _, change, *_ in shown}) == 4


def test_generated_histories(tmp_path):
    right = counted = 0
    for seed in range(4):
        story = Story(repo := Repo.create(tmp_path / str(seed)), seed)
        score = story.score(indexed(repo))
        right, counted = right + score[0], counted + score[1]
    assert counted > 1000 and right / counted >= 0.95


def test_step_by_step_equals_at_once(repo):
    story = Story(repo, seed=9, commits=30)

    def answers(index):
        lives = [index.life_of(*events[0][2:], story.ids[events[0][0]]) for events in story.truth.values()]
        return lives, index.forgotten(999), index.forgotten_files(999), index.search("the", True, 999)

    at_once = answers(index := indexed(repo))
    index.path.unlink()
    for head in [*story.ids.values(), story.ids[20], repo.head]:  # along side branches too, and once backwards
        list(index.update(head))
    assert answers(index) == at_once
