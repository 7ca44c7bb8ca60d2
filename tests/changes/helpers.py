"""What the tests of changes share."""

from memtui.changes.apply import apply
from memtui.changes.open_memory import OpenMemory
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config

USER = '[user]\nname = "Ana"\nemail = "ana@example.com"\n'


def open_for_changes(repo):
    return OpenMemory(repo.memory, Config(name="Ana", email="ana@example.com"), Measurer(Tokenizer()))


def plan(opened, action, *args, **options):
    return opened.plan(lambda stage: action(stage, *args, **options))


def do(opened, action, *args, **options):
    planned = plan(opened, action, *args, **options)
    return apply(opened, planned, planned.reason)


def step(opened, undo_or_redo):
    planned = undo_or_redo(opened).plan({})
    return apply(opened, planned, planned.reason)


def tree(repo, revision="HEAD"):
    return repo.git("rev-parse", f"{revision}^{{tree}}")
