"""Seeded properties over Markdown with nested lists, repeated lines, tables, wrapped paragraphs, code and CJK."""

import copy
import random
import subprocess
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import pytest

from memtui.changes.apply import apply
from memtui.changes.forget import FactName, forget_facts
from memtui.changes.merge.conflicts import Conflicts, Resolution
from memtui.changes.merge.files import merge_into
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.checkout import DiskFile
from memtui.git.objects import SYMLINK
from memtui.history.comparison import compare
from memtui.history.picks import picks, with_needs, without
from memtui.memory.document import Document
from memtui.memory.edits import Edit, check
from memtui.memory.facts import FactRules
from memtui.memory.outline import without_facts
from memtui.memory.snapshot import differences_between
from memtui.service.changes import undo
from tests.changes.helpers import open_for_changes
from tests.changes.merging.test_merging import either, merger, plain  # noqa: F401

SEEDS = range(150)
REPEATED = ["Needs two approvals.", "Back up first."]
CHILDREN = {
    "top": ["heading", "heading", "item", "paragraph", "lead-in"],
    "heading": ["item", "item", "paragraph", "lead-in", "table", "code"],
    "lead-in": ["item"],
    "item": ["item"],
    "table": ["row"],
    "paragraph": ["sentence"],
}


@dataclass(eq=False)
class Part:
    kind: str
    words: str = ""
    children: list = field(default_factory=list)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


class Author:
    def __init__(self, seed):
        self.random, self.number = random.Random(seed), 0
        self.width, self.end = self.random.randint(36, 90), self.random.choice(["\n", "\n", "\r\n"])

    def part(self, parent, depth=0):
        self.number += 1
        kind, chance = self.random.choice(CHILDREN[parent]), self.random.random()
        words = " ".join(f"{word}{self.number}" for word in ("Ana", "likes", "green", "tea", "daily")) + "."
        if kind == "item" and chance < 0.3:
            words = self.random.choice(REPEATED) if chance < 0.2 else chr(0x4E00 + self.number) * 4 + "。"
        least = kind in ("top", "lead-in", "table", "paragraph")
        count = self.random.randint(least, 3 if kind != "item" else 2 * (depth < 3)) if kind in CHILDREN else 0
        return Part(kind, words, [self.part(kind, depth + 1) for _ in range(count)])

    def memory(self):
        return Part("top", "", [self.part("top") for _ in range(self.random.randint(2, 4))])

    def edited(self, memory):
        memory = copy.deepcopy(memory)
        for _ in range(self.random.randint(1, 3)):
            parent = self.random.choice([each for each in memory.walk() if each.kind in CHILDREN])
            at, action = self.random.randint(0, len(parent.children)), self.random.choice("aarwm")
            if action == "a" or at == len(parent.children):
                parent.children.insert(at, self.part(parent.kind, 2))
            elif action == "w":
                parent.children[at].words = parent.children[at].words.replace(" ", " also ", 1)
            elif (taken := parent.children.pop(at)) and action == "m":
                homes = [each for each in memory.walk() if taken.kind in CHILDREN.get(each.kind, ())]
                self.random.choice(homes or [parent]).children.append(taken)
        return memory

    def lines(self, part, indent=""):
        ordered = sorted(part.children, key=lambda child: child.kind == "heading")
        below = [line for child in ordered for line in self.lines(child, indent + "  " * (part.kind == "item"))]
        words = part.words.rstrip(".")
        return {
            "top": below,
            "heading": ["", f"## {words}", *below],
            "item": [f"{indent}- {part.words}", *below],
            "lead-in": ["", f"{words}:", *below],
            "table": ["", f"| {words} | B |", "|---|---|", *below, ""],
            "row": [f"| {words} | x |"],
            "code": ["", "```", words, "```"],
            "paragraph": ["", *textwrap.wrap(" ".join(below), self.width), ""],
            "sentence": [part.words],
        }[part.kind]

    def text(self, memory):
        return ("\n".join(self.lines(memory)).replace("\n\n\n", "\n\n").strip() + "\n").replace("\n", self.end)


def versions(seed):
    author = Author(seed)
    earlier = author.memory()
    return [author.text(each) for each in (earlier, author.edited(earlier), author.edited(earlier))]


def names(text):
    return Counter(fact.name for fact in Document(text or "").facts if fact.is_claim)


def unworded(found):
    """A reworded parent is still the same place."""
    return Counter((tuple(each.replace(" also", "") for each in place), text) for place, text in found.elements())


def test_forgetting_takes_the_fact_and_what_is_under_it_and_changes_no_other():
    for seed in SEEDS:
        document = Document(versions(seed)[0])
        for fact in random.Random(seed).sample(document.facts, min(len(document.facts), 6)):
            doomed = document.with_dependents([fact])
            edit = without_facts(document, doomed)
            assert names(edit.text) == names(document.text) - Counter(each.name for each in doomed), seed
            assert len(check(document, edit).gone) == sum(each.is_claim for each in doomed)


def test_a_clean_merge_is_gits_and_any_other_invents_no_place(either, tmp_path):  # noqa: F811
    outcomes = Counter()
    for seed in SEEDS:
        _, current, proposed = texts = versions(seed)
        for name, text in zip("ecp", texts, strict=True):
            (tmp_path / name).write_bytes(text.encode())
        git = subprocess.run(["git", "merge-file", "-p", *"cep"], cwd=tmp_path, capture_output=True)
        if not git.returncode:
            assert either.text(*texts) == git.stdout.decode(), seed
            outcomes["clean"] += 1
            continue
        try:
            merged = names(either.text(*texts))
        except Conflicts:
            outcomes["asked"] += 1
            assert all(either.text(*texts, answer=choice) is not None for choice in Resolution), seed
            continue
        outcomes["settled"] += 1
        was, ours, theirs = (Counter(text for _, text in names(each).elements()) for each in texts)
        lost = {text for text in (ours | theirs) - was if text not in REPEATED} - {text for _, text in merged}
        assert not lost, seed
        parents = {(place[-1:], text) for each in (current, proposed) for place, text in unworded(names(each))}
        strays = [name for name in unworded(merged) if (name[0][-1:], name[1]) not in parents]
        # git's own hunks may put a new line under a neighbour's new parent.
        outcomes["strayed"] += bool(strays) and strays != gits_strays(tmp_path, parents, strays)
    assert min(outcomes["clean"], outcomes["settled"]) > 20 and outcomes["asked"] and not outcomes["strayed"], outcomes


def gits_strays(folder, parents, strays):
    sides = (["git", "merge-file", "-p", "--diff3", side, *"cep"] for side in ("--ours", "--theirs"))
    texts = [subprocess.run(command, cwd=folder, capture_output=True).stdout.decode() for command in sides]
    placed = {(place[-1:], text.replace(" also", "")) for each in texts for place, text in unworded(names(each))}
    return [(place, text) for place, text in strays if (place[-1:], text.replace(" also", "")) in placed]


def test_picks_change_only_what_they_name_and_what_that_needs(either):  # noqa: F811
    for seed in SEEDS:
        earlier, _, proposed = versions(seed)
        before, after = {"a.md": earlier}, {"a.md": proposed}
        comparison = either.compare(before, after)
        offered = list(picks(comparison))
        assert either.merge(before, before, after, {pick.key for pick in offered}) == after, seed
        assert either.merge(before, before, after, set()) == before, seed
        for pick in random.Random(seed).sample(offered, min(len(offered), 3)):
            needed = with_needs(comparison, {pick.key})
            assert all(pick.key not in without(comparison, needed, {key}) for key in needed)
            changes = [each.change for each in offered if each.key in needed and each.change]
            wanted = unworded(names(earlier))
            wanted -= unworded(Counter(each.old.name for each in changes if each.old and each.old.is_claim))
            wanted += unworded(Counter(each.new.name for each in changes if each.new and each.new.is_claim))
            assert unworded(names(either.merge(before, before, after, {pick.key})["a.md"])) == wanted, seed


def test_undo_restores_the_bytes(v1):
    opened = open_for_changes(v1)
    for seed in range(5):
        text = versions(seed)[0]
        v1.commit({"notes.md": text})
        document = Document(text)
        fact = random.Random(seed).choice([each for each in document.facts if each.is_claim])
        plan = opened.plan(partial(forget_facts, names=[FactName.of("notes.md", document, fact)]))
        assert f"Forget {(names(text) - names(plan.after.document('notes.md').text)).total()} fact" in plan.intent.title
        apply(opened, plan, "Forget")
        apply(opened, undo(opened).plan({}), "Undo")
        assert v1.read("notes.md") == text


@pytest.mark.parametrize("result", ["- Prod\n  - Wipe it.\n- Tea\n", "- Prod\n- Wipe it.\n- Tea\n", "- Prod\n"])
def test_an_action_that_changes_a_fact_it_did_not_name_is_refused(v1, result):
    v1.commit({"notes.md": "- Prod\n- Scratch\n  - Wipe it.\n- Tea\n"})

    def careless(stage):
        document = stage.document("notes.md")
        stage.edit("notes.md", Edit(Document(result), {document.facts[1].start}, ()))
        return Intent("forget", "Forget 1 fact")

    with pytest.raises(MemtuiError, match=r"notes\.md: .* the fact at line 3"):
        open_for_changes(v1).plan(careless)


def test_a_list_does_not_slide_under_the_lead_in_above_it():
    document = Document("Never:\n- Push.\n\nA remark.\n\n- Rest.\n")
    assert without_facts(document, [document.facts[2]]).text == "Never:\n- Push.\n\n---\n\n- Rest.\n"


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        ("> - Prod\n> - Scratch\n>   - Wipe it.\n> - Tea\n", "- Scratch", "> - Prod\n> - Tea\n"),
        ("A | B\n--|--\nx | y\nz | w\n", "x | y", "A | B\n--|--\nz | w\n"),
        ("- ```\n  rm\n  ```\n- Tea\n\n# H\n", "- ``` rm ```", "- Tea\n\n# H\n"),
        ("Never:\n- Push.\n\n> A motto.\n", "Never:", "> A motto.\n"),
    ],
)
def test_forgetting_in_quotes_tables_and_code_takes_what_belongs_together(text, words, left):
    document = Document(text)
    named = [fact for fact in document.facts if fact.text == words]
    assert without_facts(document, document.with_dependents(named)).text == left


def test_adding_to_a_place_that_is_gone_is_a_question_in_plain_words(merger):  # noqa: F811
    earlier, dropped = "## Prod\n- Big.\n\n## Scratch\n- Small.\n", "## Prod\n- Big.\n"
    added, kept = earlier + "- Wipe it.\n", "## Prod\n- Big.\n\n## Scratch\n- Wipe it.\n"
    for sides, words, keep, take in (
        ((dropped, added), "under “Scratch”, which is no longer there", dropped, kept),
        ((added, dropped), "under “Scratch”, which the proposal removes", kept, dropped),
    ):
        with pytest.raises(Conflicts) as raised:
            merger.text(earlier, *sides)
        assert words in raised.value.conflicts[0].about_place
        assert [merger.text(earlier, *sides, answer=each) for each in (Resolution.KEEP, Resolution.TAKE)] == [
            keep,
            take,
        ]


def test_neighbouring_lines_of_a_script_are_never_merged_by_facts(merger):  # noqa: F811
    files = [{"run.sh": text} for text in ("a\nb\n", "a\nb\nc\n", "a\nb\nd\n")]
    with pytest.raises(Conflicts):
        merger.merge(*files)


def test_an_underlined_heading_does_not_run_on_from_the_sentence_before_it(merger):  # noqa: F811
    ours, theirs = "# One\nTea is hot.\n", "Two\n===\n\n## Part\nIce is cold.\n"
    assert names(merger.text("", ours, theirs)) == names(ours) + names(theirs)


def picked_with(merger, before, after, words):  # noqa: F811
    """The texts that the picker ticks along with these words, and the files that result."""
    comparison = merger.compare(before, after)
    offered = {pick.key: pick.change.fact.text for pick in picks(comparison) if pick.change}
    chosen = {key for key, text in offered.items() if text == words}
    ticked = {offered[key] for key in with_needs(comparison, chosen)}
    return ticked, merger.merge(before, before, after, chosen)


def test_a_description_comes_or_goes_only_when_it_is_ticked(plain):  # noqa: F811
    header = "---\ndescription: Drinks\n---\n"
    full, bare = {"a.md": f"{header}- Tea\n- Milk\n"}, {"a.md": "- Tea\n"}
    assert picked_with(plain, {}, full, "Tea") == ({"Drinks", "Tea"}, {"a.md": f"{header}- Tea\n"})
    assert picked_with(plain, full, {}, "Tea") == ({"Tea"}, {"a.md": f"{header}- Milk\n"})
    assert picked_with(plain, full, bare, "Drinks") == ({"Drinks"}, {"a.md": "- Tea\n- Milk\n"})


def test_a_file_that_outlasts_its_deletion_says_that_it_keeps_its_description(plain):  # noqa: F811
    comparison = plain.compare({"a.md": "---\ndescription: Drinks\n---\n- Tea\n"}, {})
    stage = Staging(plain.opened.memory, comparison.before, plain.opened.measurer, {})
    merge_into(stage, comparison, [next(picks(comparison)).key])
    assert stage.warnings == ["Part of a.md stays, so its description stays too."]


LEADS_IN = "Before a trip, check the van:\n- Tyres\n"
LEADS_IN_NO_MORE = "Before a trip, check the van with care.\n"


def test_picking_a_rewording_that_ends_a_lead_in_takes_its_list(plain):  # noqa: F811
    before, after = {"a.md": LEADS_IN}, {"a.md": f"{LEADS_IN_NO_MORE}\nRest often.\n"}
    words = LEADS_IN_NO_MORE.strip()
    assert picked_with(plain, before, after, words) == ({words, "Tyres"}, {"a.md": LEADS_IN_NO_MORE})


@pytest.mark.parametrize("lead_in", ["check the van:", "check the old van:"])
def test_adding_under_a_lead_in_that_the_other_side_ended_is_a_question(plain, lead_in):  # noqa: F811
    longer = f"Before a trip, {lead_in}\n- Tyres\n- Oil\n"
    for sides in ((longer, LEADS_IN_NO_MORE), (LEADS_IN_NO_MORE, longer)):
        with pytest.raises(Conflicts):
            plain.text(LEADS_IN, *sides)
        for answer in Resolution:
            places = [place for place, text in names(plain.text(LEADS_IN, *sides, answer=answer)) if text == "Oil"]
            assert places in ([], [(f"Before a trip, {lead_in}",)])


def test_keeping_both_wordings_of_a_heading_writes_each_once(plain):  # noqa: F811
    earlier, current = "# Trip plan for May\n- Leave at nine from the depot.\n", "# Trip plan for June\n"
    proposed = "# Trip plan for July\n- Leave at ten from the depot.\n"
    assert names(merged := plain.text(earlier, current, proposed, answer=Resolution.BOTH)) == names(proposed)
    assert merged.count("June") == merged.count("July") == 1


def test_what_cannot_be_merged_by_facts_is_a_question_about_lines(plain):  # noqa: F811
    sides = "Log\n\n", "Log\n\n```\ncut off\n", "Log\n\n```\nalso cut\n"
    with pytest.raises(Conflicts) as raised:
        plain.text(*sides)
    assert [(each.current, each.proposed) for each in raised.value.conflicts] == [("```\ncut off", "```\nalso cut")]
    assert plain.text(*sides, answer=Resolution.TAKE) == sides[2]


def test_a_file_that_becomes_a_symlink_is_picked_whole(plain):  # noqa: F811
    before = plain.snapshot({"a.md": "- Tea\n- Milk\n"})
    after = before.with_files({"a.md": DiskFile(SYMLINK, 4, b"b.md")})
    for old, new in ((before, after), (after, before)):
        comparison = compare(plain.opened.memory, old, new, differences_between(old, new))
        keys = [pick.key for pick in picks(comparison)]
        assert len(keys) == 2 and with_needs(comparison, keys[:1]) == set(keys)


def test_a_row_outside_a_table_does_not_join_the_list_above_it():
    document = Document("- Tea\n- Milk\n\n| Monday | rain |\n")
    assert without_facts(document, [document.facts[1]]).text == "- Tea\n\n| Monday | rain |\n"


def test_a_list_of_entries_keeps_its_final_line_end():
    document = Document("Tea\n§\nMilk\n", rules=FactRules(separator="§"))
    assert without_facts(document, [document.facts[1]]).text == "Tea\n"
