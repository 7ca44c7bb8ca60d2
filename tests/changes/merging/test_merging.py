"""Seeded properties of the merge by facts, and the cases that they do not reach."""

import random
from functools import partial
from itertools import count

import pytest

from memtui.changes.merge.conflicts import Conflict, Conflicts, Resolution, Rewritten
from memtui.changes.merge.files import merge_into
from memtui.changes.staging import Staging
from memtui.git.checkout import DiskFile
from memtui.git.objects import FILE
from memtui.history.comparison import compare
from memtui.history.picks import picks
from memtui.memory.snapshot import differences_between
from tests.changes.helpers import open_for_changes
from tests.repos import V1, Repo, note

SEEDS = range(120)


class Merger:
    def __init__(self, repo):
        self.opened = open_for_changes(repo)

    def snapshot(self, files):
        data = {path: text.encode() for path, text in files.items()}
        on_disk = {path: DiskFile(FILE, len(raw), raw) for path, raw in data.items()}
        return self.opened.memory.snapshot(None).with_files(on_disk)

    def compare(self, earlier, proposed):
        before, after = self.snapshot(earlier), self.snapshot(proposed)
        return compare(self.opened.memory, before, after, differences_between(before, after))

    def merge(self, earlier, current, proposed, picked=None, answer=None):
        now = self.snapshot(current)
        stage = Staging(self.opened.memory, now, self.opened.measurer, {None: answer} if answer else {})
        merge_into(stage, self.compare(earlier, proposed), picked)
        return {path: stage.now.read(path).decode() for path in stage.files}

    def merge_keeping_places(self, *sides):
        """The only question may be about a section that one side emptied and the other added to."""
        try:
            return self.merge(*sides)
        except Conflicts as error:
            assert all(conflict.about_place for conflict in error.conflicts)
            return self.merge(*sides, answer=Resolution.BOTH)

    def text(self, earlier, current, proposed, only=None, **options):
        sides = [{} if text is None else {"a.md": text} for text in (earlier, current, proposed)]
        if only:
            found = picks(self.compare(sides[0], sides[2]))
            options["picked"] = {pick.key for pick in found if pick.change and only in pick.change.fact.text}
        return self.merge(*sides, **options).get("a.md")

    def claims(self, files):
        snapshot = self.snapshot(files)
        return {(path, fact.text) for path in files for fact in snapshot.document(path).facts if fact.is_claim}


@pytest.fixture(scope="module")
def merger(tmp_path_factory):
    return Merger(Repo.create(tmp_path_factory.mktemp("merging"), V1))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("plain"), {"notes.md": "Tea.\n"})
    repo.git("config", "--unset", "letta.agentId")
    assert repo.memory.layout().name == "plain"
    return Merger(repo)


@pytest.fixture(params=["merger", "plain"])
def either(request):
    return request.getfixturevalue(request.param)


class Writer:
    """Makes up memories, each fact in words of its own. A memory is {path: [(kind, [fact, ...]), ...]}."""

    def __init__(self, seed, splits_items):
        self.kinds = ["list", "list", "prose", "table", "code", *["item"] * 4 * splits_items]
        self.random, self._numbers = random.Random(seed), count()
        self.end = self.random.choice(["\n", "\n", "\r\n"])

    def fact(self):
        number = next(self._numbers)
        return " ".join(f"{word}{number}" for word in ("Ana", "likes", "green", "tea", "daily"))

    def block(self):
        kind = self.random.choice(self.kinds)
        return kind, [self.fact() for _ in range(self.random.randint(1, 4))]

    def memory(self):
        return {path: [self.block() for _ in range(self.random.randint(1, 3))] for path in ("a.md", "b.md")}

    def edited(self, memory, own=lambda _: True, restructure=False):
        """`own` says which facts this side may touch."""
        result = {path: [(kind, list(facts)) for kind, facts in blocks] for path, blocks in memory.items()}
        lists = [facts for blocks in result.values() for _, facts in blocks]
        for _ in range(self.random.randint(1, 5)):
            facts = self.random.choice(lists)
            place = self.random.randrange(len(facts) + 1)
            action = self.random.choice(["add", "add", "remove", "reword", "move"])
            if action == "add" or place == len(facts) or not own(facts[place]):
                facts.insert(place, self.fact())
            elif action == "reword":
                facts[place] += " too"
            elif action == "remove" or not restructure:
                del facts[place]
            else:
                self.random.choice(lists).append(facts.pop(place))
        if self.random.random() < 0.3:
            result["a.md"].insert(self.random.randint(0, len(result["a.md"])), self.block())
        match self.random.randrange(8) if restructure else None:
            case 0:
                del result["b.md"]
            case 1:
                result["c.md"] = [self.block()]
            case 2:
                result["d.md"] = result.pop("b.md")
        return result

    def files(self, memory):
        def block(kind, facts):
            lines = {
                "list": [f"- {fact}" for fact in facts],
                "prose": [" ".join(f"{fact}." for fact in facts)],
                "item": ["- " + " ".join(f"{fact}." for fact in facts)],
                "table": ["| What |", "|---|", *(f"| {fact} |" for fact in facts)],
                "code": [f"```\n{fact}\n```" for fact in facts],
            }
            return "\n".join([f"## The {kind}", "", *lines[kind], ""])

        bodies = {path: "\n".join(block(*each) for each in blocks if each[1]) for path, blocks in memory.items()}
        return {path: note(f"About {path[0] * 5}", body).replace("\n", self.end) for path, body in bodies.items()}


def sides(merger, seed, restructure=False):
    """Earlier, current and proposed files. The two sides touch different facts, often neighbours."""
    writer = Writer(seed, merger.opened.memory.fact_rules.splits_items)
    earlier = writer.memory()

    def is_even(fact):
        return int(fact.split()[0][3:]) % 2 == 0

    current = writer.edited(earlier, is_even)
    proposed = writer.edited(earlier, lambda fact: not is_even(fact), restructure)
    return [writer.files(each) for each in (earlier, current, proposed)]


def test_picking_all_gives_the_proposal_and_picking_none_the_current_bytes(either):
    for seed in SEEDS:
        earlier, current, proposed = sides(either, seed, restructure=True)
        everything = {pick.key for pick in picks(either.compare(earlier, proposed))}
        assert either.merge(earlier, earlier, proposed, everything) == proposed, seed
        assert either.merge(earlier, proposed, proposed, everything) == proposed, seed
        assert either.merge(earlier, current, proposed, set()) == current, seed


def test_no_pick_changes_any_other_fact(either):
    for seed in SEEDS:
        earlier, current, proposed = sides(either, seed, restructure=True)
        current = current if seed % 2 else earlier
        changes = [pick for pick in picks(either.compare(earlier, proposed)) if pick.change]
        chosen = random.Random(seed).sample(changes, min(len(changes), 1 + seed % 3))
        texts = {text for _, text in either.claims(current)}
        texts -= {pick.change.old.text for pick in chosen if pick.change.old}
        texts |= {pick.change.new.text for pick in chosen if pick.change.new}
        result = either.merge_keeping_places(earlier, current, proposed, {pick.key for pick in chosen})
        # A file that is new, or that stays, needs its description whether or not that was picked.
        found = sorted(text for _, text in either.claims(result) if not text.startswith("About"))
        assert found == sorted(text for text in texts if not text.startswith("About")), seed
        assert all(text.startswith("---") and "description: " in text for text in result.values()), seed


def test_sides_that_touch_different_facts_lose_nothing(either):
    for seed in SEEDS:
        earlier, current, proposed = files = sides(either, seed)
        was, ours, theirs = map(either.claims, files)
        result = either.merge_keeping_places(earlier, current, proposed)
        assert either.claims(result) == (ours & theirs) | ((ours | theirs) - was), seed
        for text in result.values():
            assert text.count("\r\n") in (0, text.count("\n")), seed
            for table in text.replace("\r", "").split("\n\n"):
                assert not table.startswith("|") or table.startswith("| What |\n|---|\n|"), seed


@pytest.mark.parametrize(
    ("earlier", "current", "proposed", "merged"),
    [
        ("- Tea\n", "- Tea\n- Cats\n", "- Tea\n- Wood\n", "- Tea\n- Cats\n- Wood\n"),
        ("- Tea", "- Tea\n- Cats", "- Tea\n- Wood", "- Tea\n- Cats\n- Wood"),
        ("- Tea\n", "- Tea\n- Cats\n", "- Tea\n- Cats\n- Wood\n", "- Tea\n- Cats\n- Wood\n"),
        (
            "Uses PG 15. Has a cat.\n",
            "Uses PG 16. Has a cat.\n",
            "Uses PG 15. Has a dog.\n",
            "Uses PG 16. Has a dog.\n",
        ),
        ("- Tea\n- Cats\n", "- Tea\r\n- Cats\r\n", "- Tea\n- Wood\n- Cats\n", "- Tea\r\n- Wood\r\n- Cats\r\n"),
        ("- Tea\n", "- Tea\n- Cats\n", None, "- Cats\n"),
        (None, note("Ana", "- Tea\n"), note("Ana", "- Cats\n"), note("Ana", "- Tea\n- Cats\n")),
        ("# A\n- Tea\n", "# A\n- Tea\n\n# B\n- Cats\n", "# A\n- Tea\n- Wood\n", "# A\n- Tea\n- Wood\n\n# B\n- Cats\n"),
        ("- Tea\n", "- Tea\n\n# B\n- Cats\n", "- Tea\n\n# C\n- Wood\n", "- Tea\n\n# C\n- Wood\n\n# B\n- Cats\n"),
        (
            "- Ana\n  - Tea\n",
            "- Ana\n  - Tea\n- Bo\n",
            "- Ana\n  - Tea\n  - Wood\n",
            "- Ana\n  - Tea\n  - Wood\n- Bo\n",
        ),
        ("- Tea\n", "- Tea\n- Milk\n", "- Tea\n\n# Pets\n- Cats\n", "- Tea\n- Milk\n\n# Pets\n- Cats\n"),
        ("- Tea\n", "- Tea\n- Milk\n", "- Tea\n\nShe paints.\n", "- Tea\n- Milk\n\nShe paints.\n"),
        ("- Ana\n", "- Ana\n  - Tea\n", "- Ana\n- Bo\n", "- Ana\n  - Tea\n- Bo\n"),
        ("- Tea\n", "- Tea\n- Cats\n", note("Ana", "- Tea\n"), note("Ana", "- Tea\n- Cats\n")),
        ("- Tea\n", note("Ana", "- Tea\n"), "- Cats\n- Tea\n", note("Ana", "- Cats\n- Tea\n")),
    ],
)
def test_exact_merges(merger, earlier, current, proposed, merged):
    assert merger.text(earlier, current, proposed) == merged


def test_a_true_conflict_is_a_question(merger):
    texts = [f"- Tea\n- The project uses PG {version}.\n" for version in (15, 16, 17)]
    with pytest.raises(Conflicts) as raised:
        merger.text(*texts)
    assert raised.value.conflicts == [Conflict("a.md", *(f"- The project uses PG {n}." for n in (16, 17, 15)))]
    assert merger.text(*texts, answer=Resolution.KEEP) == texts[1]
    assert merger.text(*texts, answer=Resolution.TAKE) == texts[2]
    assert merger.text(*texts, answer=Resolution.BOTH) == f"{texts[1]}- The project uses PG 17.\n"
    assert merger.text(*texts, answer=Rewritten("- No database.")) == "- Tea\n- No database.\n"


def test_both_sides_rewrite_one_line_of_a_script(merger):
    files = [{"run.sh": f"set -e\n{line}\nexit\n"} for line in ("make", "cargo build", "npm test")]
    with pytest.raises(Conflicts):
        merger.merge(*files)
    assert merger.merge(*files, answer=Resolution.TAKE) == files[2]


def test_a_picked_fact_brings_its_heading(merger):
    proposed = "- Tea\n\n# Pets\n\n- Cats\n- Dogs\n\n# Work\n\n- Wood\n"
    assert merger.text("- Tea\n", "- Tea\n", proposed, only="Dogs") == "- Tea\n\n# Pets\n\n- Dogs\n"


def test_a_picked_sentence_does_not_run_on_into_the_next(merger):
    earlier, proposed = "Keep the keys in the safe. Ana has one.\n", "Keep the keys in the safe:\n\n- Bo has two.\n"
    assert merger.text(earlier, earlier, proposed, only="safe") == "Keep the keys in the safe:\n\nAna has one.\n"


def test_rows_added_to_a_deleted_table_bring_its_head_back_once(merger):
    head, old, new = "| A | B |\n|---|---|\n", "| one | 1 |\n", "| two | 2 |\n| six | 6 |\n"
    earlier, proposed = f"Intro.\n\n{head}{old}\nEnd.\n", f"Intro.\n\n{head}{old}{new}\nEnd.\n"
    with pytest.raises(Conflicts):
        merger.text(earlier, "Intro.\n\nEnd.\n", proposed)
    taken = partial(merger.text, earlier, "Intro.\n\nEnd.\n", proposed, answer=Resolution.TAKE)
    assert taken() == f"Intro.\n\n{head}{new}\nEnd.\n"
    assert taken(only="six") == f"Intro.\n\n{head}| six | 6 |\n\nEnd.\n"


@pytest.mark.parametrize(
    ("earlier", "current", "proposed", "only", "merged"),
    [
        (
            "- Uses 15. Has a cat.\n",
            "- Uses 16. Has a cat.\n",
            "- Uses 15. Has a dog.\n",
            None,
            "- Uses 16. Has a dog.\n",
        ),
        ("1. Tea. Cats.\n2. Wood.\n", None, "1. Cats. Dogs.\n2. Wood.\n", "Tea", "1. Cats.\n2. Wood.\n"),
        ("- Tea.\n", None, "- Tea.\n  * Cats. Dogs.\n", "Dogs", "- Tea.\n  * Dogs.\n"),
        ("- Tea.\n- Wood.\n", None, "- Tea. Cats. Dogs.\n- Wood.\n", "Dogs", "- Tea. Dogs.\n- Wood.\n"),
        ("- Tea\n", None, "- Tea. Cats.\n", "Cats", "- Tea\n- Cats.\n"),
        ("- Tea.\n", None, "- Cats. Tea. Dogs.\n", "Cats", "- Cats.\n- Tea.\n"),
        ("- Tea.\n", "- Tea. Cats.\n", "- Tea.\n- Wood.\n", None, "- Tea. Cats.\n- Wood.\n"),
        ("- Tea.\n", "- Tea.\n- Wood.\n", "- Tea. Cats.\n", None, "- Tea. Cats.\n- Wood.\n"),
        ("- Tea. Cats.\n- Wood.\n", None, "- Tea. Dogs bark.\n", "Cats", "- Tea.\n- Wood.\n"),
        ("- Tea.\r\n  Cats.\r\n", None, "- Tea.\r\n  Cats. Dogs.\r\n- Bo.\r\n", "Dogs", "- Tea.\r\n  Cats. Dogs.\r\n"),
    ],
)
def test_the_sentences_of_an_item_merge_alone_in_plain_notes(plain, earlier, current, proposed, only, merged):
    assert plain.text(earlier, current or earlier, proposed, only) == merged
