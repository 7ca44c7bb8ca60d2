import json
import shutil
import subprocess

import pytest

from tests.repos import invoke


def integrate(*options, **more):
    return json.loads(invoke("integrate", "letta", "--json", *options, **more).stdout)


def test_installing_and_removing_twice_is_harmless(home):
    assert [integrate()["changed"], integrate()["changed"], integrate("--as-memtui")["changed"]] == [True, False, True]
    assert '"replacesMemory": false' in (home / ".letta/mods/memtui.js").read_text()
    assert [integrate("--remove")["changed"], integrate("--remove")["changed"]] == [True, False]
    assert list((home / ".letta/mods").iterdir()) == []


@pytest.mark.parametrize("options", [[], ["--remove"]])
def test_somebody_elses_file_is_left_alone(home, options):
    file = home / ".letta/mods/memtui.js"
    file.parent.mkdir(parents=True)
    file.write_text("// mine\n")
    assert "not written by memtui" in invoke("integrate", "letta", *options, status=1).stderr
    assert file.read_text() == "// mine\n"


def test_it_goes_where_letta_looks(home):
    (home / ".letta/extensions").mkdir(parents=True)
    assert integrate()["path"] == str(home / ".letta/extensions/memtui.js")
    assert integrate(env={"LETTA_MODS_DIR": str(home / "own")})["path"] == str(home / "own/memtui.js")


HOST = """
import activate from "./mod.mjs";
const register = async ({ id, run }) => {
  const { output } = await run({ agent: { name: "Ana" }, memfs: { memoryDir: process.argv[2] } });
  console.log(id, output);
};
activate({ capabilities: { commands: true, ui: { panels: true } }, commands: { register } });
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    ("program", "variable", "options", "name"),
    [
        ("zellij", "ZELLIJ", [], "memory"),
        ("xterm", "DISPLAY", [], "memory"),
        ("tmux", "TMUX", ["--as-memtui"], "memtui"),
    ],
)
def test_the_mod_passes_the_path_as_one_word(tmp_path, program, variable, options, name):
    shutil.copy(integrate(*options)["path"], tmp_path / "mod.mjs")
    (tmp_path / "host.mjs").write_text(HOST)
    (tmp_path / program).write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.words"\n')
    (tmp_path / program).chmod(0o755)
    folder, env = "/Ana's $HOME/memory", {"PATH": str(tmp_path), "HOME": str(tmp_path), "SSH_TTY": "1", variable: "0"}
    done = subprocess.run(
        [shutil.which("node"), tmp_path / "host.mjs", folder], env=env, capture_output=True, text=True
    )
    assert done.stdout.startswith(f"{name} Opened memtui"), done.stderr
    assert (tmp_path / f"{program}.words").read_text().splitlines()[-2:] == ["-C", folder]


def test_the_skill_for_codex_comes_and_goes_and_spares_the_users_own(home):
    assert "no home" in invoke("integrate", "codex", status=1).stderr
    (codex := home / ".codex").mkdir()
    invoke("integrate", "codex")
    skill = codex / "skills/memtui/SKILL.md"
    assert "-C codex" in skill.read_text()
    invoke("integrate", "codex", "--remove")
    assert not any(codex.iterdir())
    skill.parent.mkdir(parents=True)
    skill.write_text("Mine.")
    assert "another skill" in invoke("integrate", "codex", status=1).stderr
    invoke("integrate", "codex", "--remove")
    assert skill.read_text() == "Mine."
