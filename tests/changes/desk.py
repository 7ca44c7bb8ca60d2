"""What the tests of changes share."""

from functools import partial

from memtui.changes.apply import apply
from memtui.changes.open_memory import Desk
from memtui.memory.measure import Scale
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config

USER = '[user]\nname = "Ana"\nemail = "ana@example.com"\n'


def desk_of(repo):
    return Desk(repo.memory, Config(name="Ana", email="ana@example.com"), Scale(Tokenizer()))


def plan(desk, action, *args, **options):
    return desk.plan(lambda stage: action(stage, *args, **options))


def do(desk, action, *args, **options):
    planned = plan(desk, action, *args, **options)
    return apply(desk, planned, planned.reason)


def step(desk, undo_or_redo):
    return do(desk, partial(undo_or_redo, desk))


def tree(repo, revision="HEAD"):
    return repo.git("rev-parse", f"{revision}^{{tree}}")
