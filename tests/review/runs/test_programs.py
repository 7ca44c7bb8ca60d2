"""How a command is found on Windows, with files as npm writes them there."""

import pytest

from memtui.review.runs.process import windows_command

PROMPT = 'Line one & "two"\n100%'
SHIM = r"""@ECHO off
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
)
endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\letta-code\letta.js" %*
"""


@pytest.fixture
def environment(tmp_path, monkeypatch):
    programs = {"npm/letta": "#!/bin/sh", "npm/letta.cmd": SHIM, "npm/own.bat": "echo %*", "node/node.exe": ""}
    for name, text in (programs | {"here/letta.exe": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path / "here")
    return {"PATH": f".:{tmp_path}/npm:{tmp_path}/node", "PATHEXT": ".EXE;.BAT;.CMD", "PWD": str(tmp_path)}


def test_npms_batch_file_is_bypassed_so_that_the_prompt_arrives_whole(environment, tmp_path):
    expected = [f"{tmp_path}/node/node.exe", f"{tmp_path}/npm/node_modules/letta-code/letta.js", "-p", PROMPT]
    for name in ("letta", "letta.cmd", "npm/letta", f"{tmp_path}/npm/letta"):
        assert windows_command([name, "-p", PROMPT], environment) == expected


def test_another_batch_file_gets_only_words_that_cmd_leaves_alone(environment, tmp_path):
    assert windows_command(["own", "two words"], environment) == [f"{tmp_path}/npm/own.bat", "two words"]
    with pytest.raises(ValueError, match="batch file"):
        windows_command(["own", PROMPT], environment)


def test_a_missing_program(environment):
    with pytest.raises(FileNotFoundError):
        windows_command(["codex"], environment)
