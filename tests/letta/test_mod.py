"""The mod, run by Node as if on Windows."""

import json
import shutil
import subprocess

import pytest

from memtui.agents.letta.integration import mod_text
from tests.letta.harness import INSTALLS, NEW

pytestmark = pytest.mark.letta

DRIVER = """
Object.defineProperty(process, "platform", { value: "win32" });
const { default: activate } = await import("./memtui.mjs");
let command;
const register = (each) => (command = each);
activate({ capabilities: { commands: true, ui: { panels: true } }, commands: { register }, ui: {} });
const { output } = await command.run({ agent: { name: "Ada" }, memfs: { memoryDir: "C:/Ana's; memory" } });
console.log(JSON.stringify([command.id, output]));
"""


def slash_command(folder):
    (folder / "memtui.mjs").write_text(mod_text(["C:/Python/memtui.exe"], replaces_memory=True))
    (folder / "driver.mjs").write_text(DRIVER)
    environment = {"PATH": str(folder), "PATHEXT": ".COM;.EXE", "HOME": str(folder), "USERPROFILE": str(folder)}
    node = shutil.which("node", path=INSTALLS / NEW / "bin")
    return json.loads(subprocess.check_output([node, folder / "driver.mjs"], env=environment))


def test_it_opens_windows_terminal(tmp_path):
    terminal = tmp_path / "wt.exe"
    terminal.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {tmp_path}/words\n')
    terminal.chmod(0o755)

    assert slash_command(tmp_path) == ["memory", "Opened memtui; q returns here."]
    words = (tmp_path / "words").read_text().splitlines()
    assert words == ["--window", "new", "new-tab", "--", "C:/Python/memtui.exe", "-C", "C:/Ana's\\; memory"]


def test_without_one_it_prints_the_command_for_powershell(tmp_path):
    name, output = slash_command(tmp_path)
    assert name == "memtui"
    assert output.endswith("in PowerShell:\n& C:/Python/memtui.exe -C 'C:/Ana''s; memory'")
