import re
import tomllib

import click
import pytest

from memtui.agents.registry import KINDS
from memtui.cli import catalog
from scripts.reference import DOCS, PAGES

MANUAL = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_up_to_date(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make reference`"


@pytest.mark.parametrize("option", ["--json", "--branch", "--on-conflict"])
def test_a_shared_option_is_listed_for_the_commands_that_take_it(option):
    opening, listed = re.search(rf"(For all but|For) ([^:]*):\n\n- `{option}\b", PAGES["commands.md"]()).groups()
    named = {" ".join(name.split()) for name in re.findall(r"`([^`]+)`", listed)}
    for name in catalog.MODULES:
        top = catalog.load(name)
        for part, command in top.commands.items() if isinstance(top, click.Group) else [("", top)]:
            is_named = name in named or f"{name} {part}" in named
            takes_it = any(option in param.opts for param in command.params)
            assert command.hidden or takes_it == (is_named == (opening == "For")), (name, part)


def test_the_task_commands_in_the_manual_are_those_that_run():
    lines = re.findall(r"(?m)^command = .*", (DOCS / "agents.md").read_text(encoding="utf-8"))
    assert {tuple(tomllib.loads(line)["command"]) for line in lines} == {
        kind.task_command for kind in KINDS if kind.task_command
    }


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in MANUAL:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_every_command_and_option_that_the_manual_names_exists():
    text = "\n".join(page.read_text(encoding="utf-8") for page in MANUAL)
    lines = re.findall(
        r"(?m)(?:^(?:\$ )?|`)memtui ([a-z]+\b[^`|#\n]*)", re.sub(r"(?m)^memtui(?=[^`\n]*\.( |$))", "", text)
    )
    known = [line.split(" -- ")[0].split() for line in lines if line.split()[0] in catalog.MODULES]
    assert len(known) > 50
    for name, *words in known:
        command = catalog.load(name)
        if isinstance(command, click.Group) and words and words[0] in command.commands:
            command = command.commands[words[0]]
        options = {each for param in command.params for each in (*param.opts, *param.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-zA-Z][\w-]*", word)} <= options | {
            "--help",
            "--show-secrets",
        }, (
            name,
            words,
        )
