import re

import click
import pytest

from memtui.cli import catalog
from scripts.reference import DOCS, PAGES

MANUAL = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_up_to_date(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make reference`"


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
    lines = re.findall(r"(?m)(?:^|`)memtui ([a-z]+\b[^`|#\n]*)", re.sub(r"(?m)^memtui(?=[^`\n]*\.( |$))", "", text))
    known = [line.split(" -- ")[0].split() for line in lines if line.split()[0] in catalog.MODULES]
    assert len(known) > 50
    for name, *words in known:
        command = catalog.load(name)
        if isinstance(command, click.Group) and words and words[0] in command.commands:
            command = command.commands[words[0]]
        options = {each for param in command.params for each in (*param.opts, *param.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-zA-Z][\w-]*", word)} <= options | {"--help"}, (
            name,
            words,
        )
