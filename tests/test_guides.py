"""Types each guide's `console` blocks into a real shell, and compares what comes back with what the guide shows.

In the output shown, a line of `...` stands for any lines, and `...` within a line for any text. Ids differ in every
demo, so a shown id stands for the one that was printed there, in the later commands too. A command must exit with 0
unless `echo $?` follows it.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

GUIDES = sorted((Path(__file__).parents[1] / "docs/guides").glob("*.md"))
ID = r"\b[0-9a-f]{7,10}\b"
STEP = re.compile(r"(?m)^\$ (.*<<'?EOF'?\n(?:.*\n)*?EOF|.*)\n((?:(?!\$ ).*\n)*)")


def steps(page):
    """Each command, with the output that is shown for it."""
    return [step for block in re.findall(r"(?ms)^```console\n(.*?)^```", page) for step in STEP.findall(block)]


def lines(text):
    """Columns are as wide as their widest value, so spacing is not compared."""
    return [" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip()]


def pattern(shown):
    def of_line(line):
        parts = (f"({ID})".join(map(re.escape, re.split(ID, part))) for part in line.split("..."))
        return r"(?:.*\n)*?" if line == "...\n" else ".*".join(parts)

    return "".join(map(of_line, lines(shown)))


def run(shell, command):
    # The subshell at the end gives the status back to `$?`.
    shell.stdin.write(f"{{ {command}\n}} </dev/null 2>&1; ended=$?; printf '\\0%s\\n' $ended; (exit $ended)\n")
    shell.stdin.flush()
    printed = ""
    while "\0" not in printed:
        line = shell.stdout.readline()
        assert line, f"the shell ended at `{command}`"
        printed += line
    output, status = printed.split("\0")
    return output, int(status)


def follow(page, home):
    (home / ".gitconfig").write_text("[user]\nname = Wren Tolliver\nemail = wren@example.com\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "TMPDIR": str(home)}
    todo, ids = steps(page), {}
    assert todo
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["bash"], cwd=home, env=environment, **pipes) as shell:
        for (command, shown), (following, _) in zip(todo, [*todo[1:], ("", "")], strict=True):
            output, status = run(shell, re.sub(ID, lambda found: ids.get(found[0], found[0]), command))
            assert status == 0 or following == "echo $?", f"`{command}` exited with {status}:\n{output}"
            same = re.fullmatch(pattern(shown), "".join(lines(output)))
            assert same, f"`{command}` printed:\n{output}\nbut the guide shows:\n{shown}"
            ids.update(zip(re.findall(ID, shown), same.groups(), strict=True))


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_can_be_followed_as_it_is_written(guide, home):
    follow(guide.read_text(encoding="utf-8"), home)


@pytest.mark.parametrize(
    "block",
    ["$ false\n", "$ echo one\n", "$ echo one\ntwo\n", "$ echo one; echo two\no...\n", "$ false\n$ echo $?\n0\n"],
)
def test_a_guide_that_is_untrue_fails(block, home):
    with pytest.raises(AssertionError, match=r"exited with|printed"):
        follow(f"```console\n{block}```\n", home)
