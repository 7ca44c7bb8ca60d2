"""Every screen and dialog, as the keys that lead to it in the demo. Snapshots and screenshots both draw these."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from unittest.mock import patch

from memtui.state.config import config_path
from memtui.state.person import remember_person
from tests.repos import Repo

NOW = datetime(2026, 10, 14, 15, 30, tzinfo=UTC)
PERSON = "Wren Tolliver <wren@crookedladder.example>"

RULES = "system/rules.md"


def add_remote(repo):
    """Gives the repository a bare remote. Returns that, and another clone of it."""
    remote, there = (Repo(repo.path.with_name(name)) for name in ("remote.git", "there"))
    repo.git("clone", "-q", "--bare", ".", remote.path)
    repo.git("clone", "-q", "-c", "user.name=Idris", "-c", "user.email=idris@example.com", remote.path, there.path)
    repo.git("remote", "add", "origin", remote.path)
    return remote, there


def add_awkward_names(repo):
    """Long names and wide characters, in files, commits and a proposal."""
    long = "system/project/what-the-wholesale-customers-in-the-north-asked-for-last-autumn.md"
    wide = "system/果樹園の作業予定と収穫の記録.md"
    text = "---\ndescription: 収穫と出荷の予定\n---\n# 収穫\n\n- 林檎の収穫は十月の第二週に始まり、霜の前に終える。\n"
    repo.git("config", "user.name", "Maximiliana Featherstonehaugh-Cholmondeley")
    repo.commit({long: text.replace("林檎", "梨")}, "Note " + "everything that was asked for, " * 5, date=str(NOW))
    repo.commit({wide: text}, "収穫の予定を記録し、出荷の手順を最新の内容に書き直す", date=str(NOW))
    repo.git("switch", "-qc", "letta/reflection/20261014150000-a-very-long-name-for-a-branch-of-proposals")
    repo.commit({wide: text.replace("第二週", "第三週")}, "収穫の開始を一週間遅らせる", date=str(NOW))
    repo.git("switch", "-q", "-")


def _named(repo):
    remember_person(PERSON)


def _remote_ahead(repo):
    there = add_remote(repo)[1]
    there.commit(
        {RULES: there.read(RULES).replace("a Friday", "a Friday or Saturday")}, "Spare market day", date=str(NOW)
    )
    there.git("push", "-q")


def _remote_gone(repo):
    repo.git("remote", "add", "origin", "../gone.git")


def _plain_file(repo):
    repo.commit({"archive/scrap.md": "The gate code changes in spring.\n"}, date=str(NOW))


def _refusing_hook(repo):
    _named(repo)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\necho 'The rules stay in context.'; exit 1\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


def _all_reviewed(repo):
    _named(repo)
    for folder in (repo.path / ".git/worktrees").iterdir():
        shutil.rmtree(folder)
    items = repo.json("review", "list")
    repo.memtui("review", "approve", *(item["id"] for item in items if item["state"] == "applied"))
    repo.memtui("review", "reject", *(item["id"] for item in items if item["state"] != "applied"))


def _task_command(repo):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text('[tasks]\ncommand = ["claude", "-p"]\n')


def _failed_run(repo):
    _all_reviewed(repo)
    script = f"echo '- Label every crate.' >> {RULES}; echo 'Reading the rules'; echo 'Error: rate limited'; exit 1"
    with patch("secrets.token_hex", return_value="5eed5eed01"):
        repo.memtui("propose", "-m", "add the rule about crates", "--", "sh", "-c", script, status=1)


@dataclass(frozen=True)
class Scene:
    keys: str = ""
    """Separated by spaces. `@name` selects a file or an item, and `=text` types."""
    picture: bool = False
    """Whether it is one of the screenshots."""
    prepare: Callable[[Repo], None] = _named
    """Runs on the scene's own copy of the demo, before the app starts."""

    async def play(self, driver):
        """Notices go by the clock, so none is left in the picture."""
        await driver.settle()
        for step in self.keys.split():
            if step.startswith("@"):
                await driver.select(step[1:])
            elif step.startswith("="):
                await driver.type(step[1:].replace("_", " "))
            else:
                await driver.press(step)
        driver.app.clear_notifications()
        await driver.settle()


SCENES = {
    "memory": Scene("@system/project/pomace", picture=True),
    "window": Scene(picture=True),
    "source": Scene("@system/rules v enter j j"),
    "filter": Scene("f =people"),
    "prompt": Scene("p", picture=True),
    "links": Scene("@system/project/pomace b"),
    "history": Scene("2", picture=True),
    "defrag": Scene("2 f =tag:defrag enter enter plus", picture=True),
    "copy": Scene("2 y"),
    "move": Scene("@system/project/orchard m", picture=True),
    "move_section": Scene("@system/project/orchard enter j m"),
    "move_warning": Scene("@system/persona m"),
    "rename_refused": Scene("@system/rules r ctrl+u =system/licence.md"),
    "forget_fact": Scene("@system/rules enter j j j j j x"),
    "new": Scene("@people/drowsy C"),
    "edit": Scene("@system/rules e down down down down down down down end =_Twice."),
    "edit_preview": Scene("@system/rules e down down down down down down down end =_Twice. ctrl+s"),
    "edit_left": Scene("@system/rules e =x escape"),
    "replace": Scene("% =Wren tab =Robin tab space", picture=True),
    "correct": Scene("/ =wren ctrl+y =Robin"),
    "menu": Scene("@system/rules ,"),
    "pick": Scene("2 space space j space"),
    "revert": Scene("2 space space x"),
    "restore": Scene("2 B"),
    "conflict": Scene("2 f =cut-off_to_Tuesday enter x"),
    "operations": Scene("@system/rules m enter u enter O"),
    "fact_editor": Scene("2 f =cut-off_to_Tuesday enter x G enter"),
    "drafts": Scene("@system/rules e =x escape enter D"),
    "describe": Scene("@scrap m", prepare=_plain_file),
    "name": Scene("@system/rules m enter", prepare=lambda repo: None),
    "hook": Scene("@system/rules m enter", prepare=_refusing_hook),
    "sync": Scene("s", prepare=_remote_ahead),
    "sync_failed": Scene("s", prepare=_remote_gone),
    "review": Scene("3", picture=True),
    "review_running": Scene("3 @running"),
    "review_approve": Scene("3 space j space a"),
    "review_pick": Scene("3 @woodworking enter space"),
    "review_edit": Scene("3 @woodworking e end =_Usually. ctrl+s"),
    "review_reject": Scene("3 @bottle x"),
    "review_conflict": Scene("3 @delivery a"),
    "review_filter": Scene("3 f =rule"),
    "review_gate": Scene("3 W"),
    "review_purge": Scene("3 @bottle X"),
    "task": Scene("3 !", prepare=_task_command),
    "task_set_up": Scene("3 !"),
    "run_failed": Scene("3", prepare=_failed_run),
    "run_menu": Scene("3 J", prepare=_failed_run),
    "run_output": Scene("3 J enter", prepare=_failed_run),
    "review_empty": Scene("3", prepare=_all_reviewed),
    "past": Scene("@system/rules at =30d enter", picture=True),
    "compare": Scene("at =7d enter equals_sign enter"),
    "branches": Scene("[ N =shorter enter M N =shortest enter M"),
    "bisect": Scene("@system/rules I =30d enter I"),
    "bisected": Scene("I =HEAD~2 enter I x"),
    "search": Scene("slash =wholsale_orders tab"),
    "lineage": Scene("slash =wholesale_orders_close enter i", picture=True),
    "transcript": Scene("slash =upload_the_customer enter w", picture=True),
    "fates": Scene("2 f =tag:defrag enter K"),
    "forgotten": Scene("Z"),
    "health": Scene("4 f =contradiction enter escape", picture=True),
    "health_fix": Scene("4 f =contradiction enter a"),
    "health_cost": Scene("4 c", picture=True),
    "health_fit": Scene("4 $ tab"),
    "light": Scene("T 2"),
    "help": Scene("question_mark"),
    "palette": Scene("colon"),
    "overview": Scene("A"),
    "overview_inbox": Scene("A 3"),
    "overview_search": Scene("A slash =wholesale"),
}
