"""What the tests of health share."""

import time

from memtui.changes.apply import apply
from memtui.git.checkout import read_checkout
from memtui.health.checker import Checker
from tests.changes.helpers import open_for_changes
from tests.repos import V1, Repo, note

KEY = "_".join(("sk", "live", "FAKEtestKey0" + "NotReal12345"))


def ago(days):
    return f"{int(time.time() - days * 86400)} +0000"


def memory_with(folder, bodies, days_ago=0):
    """A v1 memory with these files too."""
    repo = Repo.create(folder / "memory")
    repo.commit(V1 | {path: note("Notes", body) for path, body in bodies.items()}, date=ago(days_ago))
    return repo


def check(repo, rule=None, project=None):
    opened = open_for_changes(repo)
    report = Checker(opened).check(opened.memory.head(), read_checkout(opened.repo), project)
    return [finding for finding in report.findings if rule in (None, finding.rule)]


def fix(repo, finding, label):
    opened = open_for_changes(repo)
    [recipe] = [each.recipe for each in finding.fixes if each.label.startswith(label)]
    plan = opened.plan(recipe)
    return apply(opened, plan, plan.reason)


def body(repo, path):
    return repo.read(path).split("---\n", 2)[2]
