"""What the gate and `integrate` put into OpenClaw's folder, and take out again."""

import json

import pyjson5
import pytest

from memtui.agents.openclaw.gate import OpenClawGate
from memtui.errors import MemtuiError
from memtui.memory.gate import HookCall
from tests.agents.folders import contents, folder
from tests.repos import invoke

CONFIGS = [
    "{}",
    '// a { comment\r\n{ /* hooks: { */ note: "hooks: {", other: {hooks: {}}, }\r\n',
    "{hooks: {}, list: [{hooks: {internal: {}}}]}",
    "{'hooks': {internal: {entries: {\n  mine: {enabled: true}, // why\n}}}}",
    '{"hooks": {"internal": {"enabled": true}}}',
]


def gate_in(home, config, name="one"):
    if config is not None:
        folder(home / ".openclaw", {"openclaw.json": config.encode()})
    gate = OpenClawGate(home / name, home / ".openclaw", home / ".openclaw/openclaw.json")
    return gate, HookCall(("python", name), home / name, 5)


@pytest.mark.parametrize("config", CONFIGS)
def test_two_gates_share_the_hook_and_the_last_puts_the_config_back_exactly(home, config):
    (first, one), (second, two) = gate_in(home, config), gate_in(home, None, "two")
    before = contents(state := folder(home / ".openclaw", {}))
    assert first.fault(one) == "Its hook was removed."
    for gate, call in ((first, one), (second, two), (first, one)):
        gate.install(call)
    first.remove(one)
    assert first.fault(one)
    assert second.fault(two) is None
    second.remove(two)
    assert contents(state) == before


def test_where_every_hook_runs_none_is_named(home):
    gate, call = gate_in(home, CONFIGS[-1])
    gate.install(call)
    assert "entries" not in (home / ".openclaw/openclaw.json").read_text()


def test_what_openclaw_saved_meanwhile_stays(home):
    gate, call = gate_in(home, "{a: 1}")
    gate.install(call)
    config = home / ".openclaw/openclaw.json"
    config.write_text(json.dumps(pyjson5.decode(config.read_text()) | {"b": 2}, indent=2))
    gate.remove(call)
    assert json.loads(config.read_text()) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "config",
    [
        "{hooks: {internal: {enabled: false}}}",
        "{hooks: {internal: {entries: {'memtui-gate': {enabled: false}}}}}",
        "{hooks: {$include: 'hooks.json5'}}",
        "{hooks: ",
        "[]",
    ],
)
def test_a_config_that_would_not_run_the_hook_is_left_alone(home, config):
    gate, call = gate_in(home, config)
    before = contents(state := folder(home / ".openclaw", {}))
    with pytest.raises(MemtuiError, match=r"openclaw\.json"):
        gate.install(call)
    assert contents(state) == before


def test_the_chat_command_comes_and_goes(home):
    assert "set OpenClaw up first" in invoke("integrate", "openclaw", status=1).stderr
    before = contents(state := folder(home / ".openclaw", {"openclaw.json": "{plugins: {allow: ['other']}}"}))
    assert "plugins.allow" in invoke("integrate", "openclaw").stdout
    assert json.loads(state.read("extensions/memtui/call.json"))["profile"] == "openclaw"
    invoke("integrate", "openclaw", "--remove")
    assert contents(state) == before


def test_a_damaged_config_keeps_the_gate_until_it_can_be_put_back(home):
    gate, call = gate_in(home, "{a: 1} // mine")
    before = contents(state := folder(home / ".openclaw", {}))
    gate.install(call)
    installed = (config := home / ".openclaw/openclaw.json").read_text()
    config.write_text(installed + "\n}")
    with pytest.raises(MemtuiError, match="not valid JSON5"):
        gate.remove(call)
    config.write_text(installed)
    assert gate.fault(call) is None
    gate.remove(call)
    assert contents(state) == before
