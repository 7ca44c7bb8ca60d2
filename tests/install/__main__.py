"""Install memtui in each way that a user would, and open the demo from outside the checkout."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.terminal import Terminal, TerminalError, scratch_environment

CHECKOUT = Path(__file__).resolve().parents[2]


def from_wheel(folder, tools):
    # By way of the source distribution, so that a file missing from either is noticed.
    run(tools / "uv", "build", "--python", sys.executable, "--out-dir", folder / "dist", UV_NO_CACHE="1")
    (wheel,) = (folder / "dist").glob("*.whl")
    return venv_with(folder / "venv", wheel) / "memtui"


def from_git(folder, tools):
    """Unlike the others, this installs what is committed and not the work tree."""
    return venv_with(folder / "venv", f"git+{CHECKOUT.as_uri()}") / "memtui"


def with_pipx(folder, tools):
    places = {"PIPX_HOME": folder / "pipx", "PIPX_BIN_DIR": folder / "bin", "PIPX_MAN_DIR": folder / "man"}
    run(tools / "pipx", "install", ".", **places)
    return folder / "bin" / "memtui"


def with_uv(folder, tools):
    places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin", "UV_CACHE_DIR": folder / "cache"}
    run(tools / "uv", "tool", "install", "--python", sys.executable, ".", **places)
    return folder / "bin" / "memtui"


WAYS = {"wheel": from_wheel, "git": from_git, "pipx": with_pipx, "uv": with_uv}


def run(*command, **variables):
    subprocess.run(command, cwd=CHECKOUT, env=os.environ | variables, check=True, capture_output=True, text=True)


def venv_with(folder, *requirements):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin" / "pip", "install", *requirements)
    return folder / "bin"


def open_the_demo(program, home):
    home.mkdir()
    with Terminal([program, "demo"], cwd=home, env=scratch_environment(home)) as terminal:
        terminal.wait_for("5 memories", "A standing instruction came from")
        terminal.type("1")
        terminal.wait_for("orchard-helper", "In context")
        terminal.type("q")
        if status := terminal.wait_for_exit():
            raise terminal.error(f"exited with {status}")


def passes(way, folder, tools):
    folder.mkdir()
    try:
        open_the_demo(WAYS[way](folder, tools), folder / "home")
    except subprocess.CalledProcessError as error:
        print(f"{way}: FAILED\n{error}\n{error.stdout}{error.stderr}", flush=True)
    except TerminalError as error:
        print(f"{way}: FAILED\n{error}", flush=True)
    else:
        print(f"{way}: ok", flush=True)
        return True
    return False


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.install", description=__doc__)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    ways = parser.parse_args().ways
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        try:
            tools = venv_with(scratch / "installers", "pipx", "uv")
        except subprocess.CalledProcessError as error:
            return f"Could not install pipx and uv:\n{error.stdout}{error.stderr}"
        outcomes = [passes(way, scratch / way, tools) for way in ways]
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
