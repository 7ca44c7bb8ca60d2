"""What memtui knows of an agent is in that agent's package, and `--help` does not pay for it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import memtui
from memtui.agents.registry import KINDS

SOURCE = Path(memtui.__file__).parent
PACKAGES = sorted(file.parent for file in SOURCE.glob("agents/*/__init__.py"))
# "plain" is an ordinary word.
WORDS = [package.name.partition("_")[0] for package in PACKAGES if package.name != "plain"]
CONVENTION = re.compile("|".join([*WORDS, "anthropic", "memfs", r"persona\.md", r"soul\.md"]), re.IGNORECASE)
EXEMPT = [
    *PACKAGES,
    SOURCE / "agents/registry.py",
    SOURCE / "demo",  # It is sample data, which imitates one agent.
    SOURCE / "credentials.py",  # It names models, not agents.
]


def code_of(file):
    """The file without its comments and docstrings, which may name an agent to give a reason."""
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def test_no_code_outside_an_agents_package_names_it():
    files = [file for file in SOURCE.rglob("*.py") if not any(file.is_relative_to(each) for each in EXEMPT)]
    assert SOURCE / "cli/options.py" in files
    assert {str(file): found for file in files if (found := CONVENTION.findall(code_of(file)))} == {}


def test_each_package_is_registered_once():
    assert sorted(kind.layouts.__module__ for kind in KINDS) == [f"memtui.agents.{each.name}" for each in PACKAGES]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.title)
def test_a_kind_declares_the_names_of_its_layouts(kind):
    assert set(kind.layout_names) == {layout.name for layout in kind.layouts()}


def test_help_imports_only_the_declarations():
    script = "import atexit, sys; from memtui.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    output = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True).stdout
    loaded = {name for name in output.splitlines()[-1].split() if name.startswith(("memtui.agents.", "memtui.memory"))}
    assert loaded == {"memtui.agents.registry", *(f"memtui.agents.{each.name}" for each in PACKAGES)}
