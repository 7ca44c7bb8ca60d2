"""Whatever is done to the history, the inbox holds exactly the differences between accepted and live."""

import os
import random
import shutil
from collections import Counter

import pytest

from memtui.changes.merge.conflicts import Resolution
from memtui.review.accepted import Accepted
from memtui.review.inbox import read_inbox
from memtui.review.items import State
from memtui.review.verdicts import Verdict
from memtui.service.changes import find_facts, forget, undo
from memtui.service.decisions import decide
from memtui.service.inbox import read_reviews
from tests.changes.helpers import open_for_changes
from tests.repos import Repo

FILES = ["MEMORY.md", "USER.md", "memory/2026-01-01.md"]
SEEDS = range(int(os.environ.get("REVIEW_SEEDS", "4")))


class Machine:
    """An agent that reads its files from disk, and a person who reviews them."""

    def __init__(self, folder, seed):
        self.random, self.folder = random.Random(seed), folder
        folder.mkdir(parents=True)
        self.repo = Repo(folder)
        self.start_history()
        self.repo.write({"AGENTS.md": "Read first.\n", "SOUL.md": "Be calm.\n"})
        self.repo.write({path: f"## One\n{self.fact()}\n\n## Two\n{self.fact()}\n" for path in FILES})
        self.commit()
        self.agreed = self.facts(self.opened.memory.live())
        """A model of its own: only what the person has agreed to may be accepted."""
        self.undoable = 0

    @property
    def opened(self):
        return open_for_changes(self.repo)

    def start_history(self):
        self.repo.git("init", "-q", "-b", "main")
        self.repo.git("config", "user.name", "Ana")
        self.repo.git("config", "user.email", "ana@example.com")

    def word(self):
        return "".join(self.random.choices("abcdefghiklmnoprstuvw", k=7))

    def fact(self):
        return f"- {' '.join(self.word() for _ in range(5)).capitalize()}."

    def facts(self, snapshot):
        documents = {path: snapshot.document(path) for path in snapshot.files}
        return Counter((path, fact.name) for path, each in documents.items() for fact in each.facts if fact.is_claim)

    def items(self):
        return [item for item in read_inbox(self.opened).items if item.state is State.APPLIED]

    def states(self):
        live = self.opened.memory.live()
        return Accepted.up_to_date(self.opened).beside(live), live

    def edit(self):
        file = self.folder / self.random.choice(FILES)
        lines = file.read_text().splitlines() if file.exists() else []
        listed = [index for index, line in enumerate(lines) if line.startswith("- ")]
        action, at = self.random.choice("aaarwmd") if listed else "a", self.random.choice(listed or [len(lines)])
        if action == "a":
            lines.insert(at + 1, self.fact())
        elif action == "w":
            lines[at] = f"{lines[at][:-1]} {self.word()}."
        elif (taken := lines.pop(at)) and action == "m":
            lines.append(taken)
        file.parent.mkdir(exist_ok=True)
        file.unlink() if action == "d" else file.write_text("".join(f"{line}\n" for line in lines))

    def commit(self, *options):
        self.repo.git("add", "-A")
        self.repo.git("commit", "--allow-empty", "-qm", self.word(), *options)

    def learn(self):
        self.edit()
        self.commit()

    def amend(self):
        self.edit()
        self.commit("--amend")

    def reset(self):
        self.repo.git("reset", "-q", "--hard", f"HEAD~{self.random.randint(1, 2)}", check=False)

    def rebase(self):
        self.commit()
        self.repo.git("rebase", "-q", "--force-rebase", "--committer-date-is-author-date", "HEAD~2", check=False)
        self.repo.git("rebase", "--abort", check=False)

    def merge_with_extra_text(self):
        self.commit()
        self.repo.git("switch", "-qC", "side")
        self.learn()
        self.repo.git("switch", "-q", "main")
        self.repo.git("merge", "-q", "--no-ff", "--no-commit", "side")
        self.learn()
        self.repo.git("branch", "-qD", "side")

    def force_push(self):
        self.edit()
        self.repo.git("checkout", "-q", "--orphan", "other")
        self.commit()
        self.repo.git("branch", "-M", "main")

    def replace_repository(self):
        shutil.rmtree(self.folder / ".git")
        self.start_history()
        self.learn()

    def run(self, action, answers=None):
        action.apply(action.plan(answers or {}), "Because", print)

    def decide(self, items, approve, answers=None):
        self.run(decide(self.opened, read_reviews(self.opened), [Verdict(item, approve) for item in items]), answers)

    def approve_one(self):
        if items := self.items():
            item = self.random.choice(items)
            self.agreed |= Counter((each.path, each.new.name) for each in item.comparison.facts if each.new)
            live = self.states()[1]
            self.decide([item], approve=True)
            assert dict(self.states()[1].files) == dict(live.files)
            assert item.id not in [each.id for each in self.items()]

    def reject_one(self):
        if items := self.items():
            item, accepted = self.random.choice(items), self.states()[0]
            self.decide([item], False, {None: Resolution.KEEP})
            assert dict(self.states()[0].files) == dict(accepted.files)

    def forget(self):
        self.commit()
        if known := [name for path, name in self.facts(self.states()[1]) if path in FILES]:
            text = self.random.choice(known)[1]
            self.run(forget(self.opened, find_facts(self.opened, text, [], print)))

    def reject_all_and_undo(self):
        if items := self.items():
            accepted, live = self.states()
            self.decide(items, approve=False)
            assert dict(self.states()[1].files) == dict(accepted.files) and not self.items()
            self.run(undo(self.opened))
            assert [dict(each.files) for each in self.states()] == [dict(accepted.files), dict(live.files)]

    def check(self):
        (accepted, live), items = self.states(), self.items()
        assert (not items) == (dict(accepted.files) == dict(live.files))
        assert not self.facts(accepted) - self.agreed
        come, gone = Counter(), Counter()
        for item in items:
            before, after = self.facts(item.before), self.facts(item.after)
            come, gone = come + (after - before), gone + (before - after)
        assert (come, gone) == (self.facts(live) - self.facts(accepted), self.facts(accepted) - self.facts(live))


AGENTS = ["learn"] * 4 + [
    "edit",
    "amend",
    "reset",
    "rebase",
    "merge_with_extra_text",
    "force_push",
    "replace_repository",
]
PERSONS = ["approve_one", "approve_one", "reject_one", "forget", "reject_all_and_undo"]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_difference_is_in_exactly_one_item(home, seed):
    machine = Machine(home / ".openclaw" / "workspace", seed)
    assert not machine.items()
    for step in [*machine.random.choices(AGENTS + PERSONS, k=30), "reject_all_and_undo"]:
        print(step)
        getattr(machine, step)()
        machine.check()
    machine.decide(machine.items(), approve=True) if machine.items() else None
    assert not machine.items()
