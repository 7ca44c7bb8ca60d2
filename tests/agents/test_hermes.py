"""Hermes's memory: entries, limits, its lock and its waiting writes. tests/real_agents compares with the real one."""

import fcntl
import json
import random

import pytest
import yaml

from memtui.agents.hermes.config import put_back, set_value
from memtui.agents.memories import open_memory
from memtui.changes.merge.conflicts import Resolution
from memtui.changes.merge.files import merge_into
from memtui.changes.staging import Staging
from memtui.git.checkout import DiskFile
from memtui.git.objects import FILE
from memtui.history.comparison import compare
from memtui.history.picks import picks
from memtui.memory.measure import Measurer
from memtui.memory.snapshot import differences_between
from memtui.memory.tokens import Tokenizer
from tests.agents.folders import folder, repository, unseen
from tests.repos import invoke
from tests.ui.driver import running

VAN, UNIT, GATE, TOLLS = (
    "The van takes diesel.",
    "Parcels go to unit 4.\n\n- Ring twice.",
    "It opens at six.",
    "Prepay.",
)


def joined(*entries):
    return "\n§\n".join(entries)


@pytest.fixture
def hermes(home, configure):
    configure('[user]\nname = "Ana"\nemail = "ana@example.com"\n')
    return folder(home / ".hermes/memories", {"MEMORY.md": joined(VAN, UNIT, GATE)}, tracked=True)


def text(memory):
    return (memory.path / "MEMORY.md").read_bytes().decode()


def agent_writes(memory, *entries):
    memory.write({"MEMORY.md": joined(*entries)})
    return memory.json("log")[0]["id"]


def stage(memory, name, **payload):
    file = memory.path.parent / f"pending/memory/{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    record = {"id": name, "summary": name, "created_at": 1.7e9 + len(name), "payload": {"target": "memory", **payload}}
    file.write_text(json.dumps(record))
    return file


def open_items(memory):
    return {item["reason"]: item["id"] for item in memory.json("review", "list")}


def test_each_profile_is_an_agent_with_its_own_limits(hermes, home, monkeypatch):
    work = folder(home / ".hermes/profiles/work/memories", {"USER.md": VAN, "MEMORY.md.bak.1": VAN})
    (work.path.parent / "config.yaml").write_text("memory:\n  user_char_limit: 30\n")
    monkeypatch.setenv("HERMES_HOME", str(work.path.parent))
    assert {each["id"] for each in json.loads(invoke("agents", "--json").stdout)} == {"hermes", "hermes-work"}
    listing = work.json("ls")
    assert [file["path"] for file in listing["files"]] == ["USER.md"]
    assert (listing["budget"]["used"], listing["budget"]["limit"]) == (len(VAN), 30)


def test_a_blocked_entry_is_unseen(hermes):
    (tools := hermes.path.parent / "hermes-agent" / "tools").mkdir(parents=True)
    (tools / "threat_patterns.py").write_text('GAP = " +"\n_PATTERNS: list = [(f"keys{GAP}are", "keys", "all")]')
    agent_writes(hermes, VAN, "Keys are in the shed.", VAN)
    assert unseen(hermes, "MEMORY.md") == ["Keys are in the shed."]
    assert hermes.memtui("prompt").stdout.count(VAN) == 1


def test_reverting_and_undoing_take_whole_entries_with_their_separators(hermes):
    first = agent_writes(hermes, VAN, UNIT, GATE, TOLLS)
    second = agent_writes(hermes, UNIT, GATE, TOLLS)
    agent_writes(hermes, UNIT, TOLLS, "Later.")
    hermes.memtui("revert", first)
    assert text(hermes) == joined(UNIT, "Later.")
    hermes.memtui("revert", second)
    assert text(hermes) == joined(VAN, UNIT, "Later.")
    agent_writes(hermes, VAN, UNIT)
    hermes.memtui("undo")
    assert text(hermes) == UNIT


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_any_merge_leaves_whole_entries(hermes, end):
    memory, pick = open_memory(hermes.path), random.Random(19)
    pool = [VAN, UNIT, GATE, TOLLS, "The van takes petrol.", "# Depot\n\nSee § 4.", "- Lock up.", "```\nkeys"]

    def version(entries):
        data = joined(*entries).replace("\n", end).encode()
        return memory.snapshot(None).with_files({"MEMORY.md": DiskFile(FILE, len(data), data)})

    for _ in range(150):
        earlier, current, proposed = ([each for each in pool if pick.random() < 0.5] for _ in range(3))
        sides = version(earlier), version(proposed)
        change = compare(memory, *sides, differences_between(*sides))
        picked = None if pick.random() < 0.5 else {each.key for each in picks(change) if pick.random() < 0.5}
        stage = Staging(memory, version(current), Measurer(Tokenizer()), {None: pick.choice(list(Resolution))})
        merge_into(stage, change, picked)
        merged = stage.now.read("MEMORY.md").decode().replace(end, "\n")
        result = set(merged.split("\n§\n") if merged else ())
        assert {*current} & {*proposed} - {VAN, pool[4]} <= result <= {*current, *proposed}, (
            earlier,
            current,
            proposed,
        )


def test_rejecting_restores_the_entries(hermes):
    hermes.json("review", "list")
    agent_writes(hermes, VAN, UNIT, TOLLS, "Never wash it.", "Lock up.")
    [item] = open_items(hermes).values()
    hermes.memtui("review", "reject", item)
    assert text(hermes) == joined(VAN, UNIT, GATE)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("diesel.", "diesel.\n§\n", "empty entry"),
        ("six.", "six. \n§\nx", "white space"),
        (GATE, "§\nx", "§ line"),
        ("six", "x" * 2150, "limit"),
    ],
)
def test_a_change_that_would_stop_hermes_is_refused(hermes, old, new, why):
    agent_writes(hermes, GATE, VAN, UNIT)
    assert why in hermes.memtui("replace", old, new, status=1).stderr
    assert text(hermes) == joined(GATE, VAN, UNIT)


def test_a_file_over_its_limit_can_be_shortened(hermes):
    agent_writes(hermes, "x" * 2000, "y" * 2000, VAN)
    found = hermes.json("check", status=1)["findings"]
    assert [each["rule"] for each in found if each["severity"] == "error"] == ["invalid"]
    hermes.memtui("forget", VAN, "-m", "Sold")
    assert text(hermes) == joined("x" * 2000, "y" * 2000)


def test_a_change_waits_for_hermess_lock_and_then_holds_it(hermes):
    told = []
    with (hermes.path / "MEMORY.md.lock").open("a+") as theirs:
        fcntl.flock(theirs, fcntl.LOCK_EX)

        def release(holder):
            told.append(holder)
            fcntl.flock(theirs, fcntl.LOCK_UN)

        with open_memory(hermes.path).layout().write_rules().exclusive(release), pytest.raises(BlockingIOError):
            fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert told == ["Hermes is writing MEMORY.md."]


@pytest.mark.parametrize("history", ["tracked", "uncommitted"])
def test_waiting_writes_are_decided_in_review_and_undo_puts_them_back(home, configure, history):
    configure('[user]\nname = "Ana"\nemail = "ana@example.com"\n')
    path = home / ".hermes/memories"
    if history == "tracked":
        memory = folder(path, {"MEMORY.md": joined(VAN, GATE)}, tracked=True)
    else:
        memory = repository(path, {"MEMORY.md": VAN})
        memory.write({"MEMORY.md": joined(VAN, GATE)})
        for item in open_items(memory).values():
            memory.memtui("review", "approve", item)
    files = [
        stage(memory, "a", action="add", content=TOLLS),
        stage(memory, "bb", action="replace", old_text="diesel", content=UNIT),
        stage(memory, "ccc", action="remove", old_text="six"),
    ]
    before, items = [file.read_bytes() for file in files], open_items(memory)
    memory.memtui("review", "approve", items["a"], items["bb"])
    memory.memtui("review", "reject", items["ccc"])
    assert (text(memory), open_items(memory), [*files[0].parent.iterdir()]) == (joined(UNIT, GATE, TOLLS), {}, [])
    for _ in files:
        memory.memtui("undo")
    assert (text(memory), [file.read_bytes() for file in files]) == (joined(VAN, GATE), before)
    assert open_items(memory) == items


def test_a_waiting_write_that_hermes_would_refuse_can_only_be_rejected(hermes):
    stage(hermes, "gone", action="remove", old_text="bicycle")
    stage(hermes, "torn").write_text('{"id": ')
    gone, torn = open_items(hermes)["gone"], open_items(hermes)["the waiting write torn"]
    assert "no entry holds 'bicycle'" in hermes.memtui("review", "approve", gone, status=1).stderr
    assert "damaged" in hermes.memtui("review", "approve", torn, status=1).stderr
    hermes.memtui("review", "reject", gone, torn)
    assert (open_items(hermes), text(hermes)) == ({}, joined(VAN, UNIT, GATE))


CONFIGS = [
    None,
    "",
    "# Mine.\nmodel: x",
    "plugins:\nmodel: x\n",
    "plugins: {}\n",
    "{model: x, plugins: {other: 1}}",
    "model: é # 🚚\r\nplugins:\r\n    # Why.\r\n    other: 1\r\n",
    "\ufeffplugins:\n  enabled: []  # Why.\n  other: 1\n",
    "plugins:\n  enabled:\n  - a  # Why.\n  - b\n# Next.\nmodel: x\n",
]


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("added_since", [None, [], ["theirs"]])
def test_a_setting_is_put_back_exactly(tmp_path, config, added_since):
    def enabled(data):
        return ((yaml.safe_load(data or "") or {}).get("plugins") or {}).get("enabled") or []

    file, record, keys = tmp_path / "config.yaml", tmp_path / "record.json", ("plugins", "enabled")
    if config is not None:
        file.write_bytes(config.encode())
    set_value(file, keys, ["ours", *enabled(config)], record)
    assert enabled(file.read_bytes()) == ["ours", *enabled(config)]
    if added_since is not None:  # Hermes writes the whole file anew
        values = yaml.safe_load(file.read_bytes())
        values["plugins"]["enabled"] += added_since
        file.write_text(yaml.safe_dump({**values, "later": 1}))
    assert put_back(file, keys, record) and not record.exists()
    if added_since is None:
        assert (file.read_bytes().decode() if file.exists() else None) == config
    else:
        assert enabled(file.read_bytes()) == [*enabled(config), *added_since] and "later: 1" in file.read_text()


def test_integrate_adds_a_command_and_leaves_a_broken_config_alone(hermes):
    config = hermes.path.parent / "config.yaml"
    config.write_text("quick_commands:\n  up: {type: exec, command: uptime}\n")
    before = config.read_text()
    invoke("integrate", "hermes")
    assert set(yaml.safe_load(config.read_text())["quick_commands"]) == {"up", "memtui"}
    invoke("integrate", "hermes", "--remove")
    assert config.read_text() == before
    config.write_text("model: [\n")
    assert "not valid YAML" in invoke("integrate", "hermes", status=1).stderr
    assert config.read_text() == "model: [\n"


def test_a_damaged_session_store_is_named_and_left_alone(hermes):
    (store := hermes.path.parent / "state.db").write_bytes(b"not a database" * 100)
    layout = open_memory(hermes.path).layout()
    assert (layout.transcripts(0), layout.compiled()) == ({}, None)
    assert [notice for notice in layout.notices() if f"{store} is damaged" in notice]
    assert [file.name for file in store.parent.glob("state.db*")] == ["state.db"]


async def test_the_app_shows_entries_and_a_write_that_begins_to_wait(hermes):
    async with running(hermes.path, size=(80, 24)) as app:
        await app.select("MEMORY.md")
        await app.sees(f"• {VAN}", "  - Ring twice.")
        await app.press("3")
        stage(hermes, "add to memory", action="add", content=TOLLS)
        await app.sees("add to memory", TOLLS)
        assert "§" not in app.text
