import shutil
from pathlib import Path

import pytest

from memtui.service.edit import draft_text
from memtui.state.drafts import Drafts
from memtui.state.operations import OperationLog, stacks
from memtui.state.person import remember_person
from tests.changes.helpers import USER
from tests.repos import AGENT_ID, V1

DB = "reference/db.md"
FORMAT_1 = Path(__file__).parent / "format1"


def test_the_first_format_still_opens(v1, configure):
    """These files were written by memtui. Never regenerate them: users have ones like them."""
    state = stacks(OperationLog(FORMAT_1).read())
    assert [(each.action, each.renames) for each in state.done] == [("move", {"system/human.md": "reference/human.md"})]
    assert [each.title for each in state.undone] == ["Replace 'Porto' with 'Faro' in 1 place"]
    (draft,) = Drafts(FORMAT_1).all()
    assert (draft.path, draft.original, draft_text(draft)) == (DB, V1[DB].encode(), V1[DB].replace("15", "16"))
    configure(USER)
    shutil.copytree(FORMAT_1, v1.memory.state_folder, dirs_exist_ok=True)
    v1.memtui("edit", DB, env={"VISUAL": "true"})
    assert (v1.read(DB), len(v1.json("ops"))) == (V1[DB].replace("15", "16"), 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 3, "operations": []}', "newer memtui"),
        ('{"version": 1, "operations": [{"id"', "damaged"),
        ('{"version": 1, "operations": [{"id": "a"}]}', "damaged"),
        (
            '{"version": 1, "operations": [{"id": "a", "action": "", "title": "", "reason": "", "time": "x"}]}',
            "damaged",
        ),
        ("[]", "damaged"),
        ("", "damaged"),
    ],
)
def test_a_log_that_cannot_be_read_is_not_overwritten(v1, configure, content, message):
    configure(USER)
    start, file = v1.head, v1.memory.state_folder / "operations.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    for command in (["rm", DB], ["undo"], ["ops"]):
        assert message in v1.memtui(*command, status=1).stderr
    assert (file.read_text(), v1.head) == (content, start)
    v1.memtui("ls")


def test_who_commits(v1, configure):
    def committer(**options):
        v1.memtui("replace", "-E", "night", "nightly", **options)
        return v1.git("log", "-1", "--format=%cn <%ce>")

    assert "needs your name" in v1.memtui("rm", DB, status=1).stderr
    remember_person("Asked Once <once@example.com>")
    assert committer() == "Asked Once <once@example.com>"
    v1.git("config", "--global", "user.name", "Git Name")
    v1.git("config", "--global", "user.email", "git@example.com")
    assert committer(env={"GIT_COMMITTER_NAME": "Inherited"}) == "Git Name <git@example.com>"
    configure(USER)
    assert committer() == "Ana <ana@example.com>"
    assert committer(env={"AGENT_ID": AGENT_ID, "AGENT_NAME": "Bot"}) == f"Bot <{AGENT_ID}@letta.com>"
    assert v1.git("config", "--local", "user.name") == "Testbed"
