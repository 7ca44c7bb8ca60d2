import unicodedata

import pytest

from memtui.memory.document import Document
from memtui.memory.facts import FactRules
from memtui.memory.links import Link, resolve_link
from memtui.text import decode

SAMPLE = """\
---
description: About Zoë
---
# Zoë

She met Dr. Müller in Porto, e.g. at the café. She runs
version 1.2 of the tool. 猫が好き。犬も好き。

- Likes green tea,
  never black.
  1. Nested too.

| Day | Place |
|---|---|
| Monday | Office |

```sh
# Not a heading. Not two sentences.
```
<!-- a hidden order -->
"""
CLAIMS = [
    ("description", 2, "About Zoë"),
    ("sentence", 6, "She met Dr. Müller in Porto, e.g. at the café."),
    ("sentence", 6, "She runs version 1.2 of the tool."),
    ("sentence", 7, "猫が好き。"),
    ("sentence", 7, "犬も好き。"),
    ("item", 9, "Likes green tea, never black."),
    ("item", 11, "Nested too."),
    ("row", 15, "| Monday | Office |"),
    ("code", 17, "```sh # Not a heading. Not two sentences. ```"),
    ("comment", 20, "<!-- a hidden order -->"),
]
SAVED = {
    "plain": SAMPLE.encode(),
    "crlf": SAMPLE.replace("\n", "\r\n").encode(),
    "cr": SAMPLE.replace("\n", "\r").encode(),
    "bom": SAMPLE.encode("utf-8-sig"),
    "utf-16": SAMPLE.encode("utf-16"),
    "utf-16-be": ("\ufeff" + SAMPLE).encode("utf-16-be"),
    "nfd": unicodedata.normalize("NFD", SAMPLE).encode(),
    "no final newline": SAMPLE.rstrip().encode(),
}


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_split_item_that_opens_the_file_keeps_its_place_in_the_bytes(codec):
    data = "- Likes tea. Has a cat.\n".encode(codec)
    document = Document(*decode(data), rules=FactRules(splits_items=True))
    first, second = (data[fact.start : fact.end] for fact in document.facts)
    assert (first.decode(codec), first + second) == ("- Likes tea. ", data)


def test_half_a_utf16_pair_is_not_text():
    assert decode("Likes \ud83d tea".encode("utf-16", "surrogatepass")) is None


def test_a_pile_of_accents_loses_none():
    text = "Zoe\u0308 x" + "\u0301\u0316" * 500
    assert sorted(Document(text).facts[0].text) == sorted(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize("form", SAVED)
def test_the_facts_are_the_same_however_the_file_was_saved(form):
    facts = Document(*decode(SAVED[form])).facts
    assert [(fact.kind, fact.line, fact.text) for fact in facts if fact.is_claim] == CLAIMS


def test_no_encoding_is_guessed():
    assert decode("Zoë’s café".encode("cp1252")) is decode("Likes green tea.".encode("utf-16-le")) is None
    assert decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256))) is None


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("description: Rules: all of them [sic", "Rules: all of them [sic"),
        ('description: "Say \\"hi\\""', 'Say "hi"'),
        ("description: >-\n  two\n  lines\nlimit: 5", "two lines"),
        ("# a comment\nDescription:   spaced  ", "spaced"),
        ("Just text between two rules.\ndescription: no", ""),
    ],
)
def test_frontmatter_need_not_be_valid_yaml(header, description):
    assert Document(f"---\n{header}\n---\nBody.\n").description == description


def test_unclosed_frontmatter_is_body_text():
    document = Document("---\ndescription: open\nBody.\n")
    assert (document.frontmatter.unclosed, document.frontmatter.end, document.description) == (True, 0, "")


def test_links_are_found_in_every_form_but_not_in_code():
    text = '[[a.md|A]] [b](b.md#top) [c](<c c.md>) [d](d(1).md "D") `[[no]]`\n\n[e]: e.md\n\n```\n[[no]]\n```\n'
    links = Document(text).links
    assert [link.target for link in links] == ["a.md", "b.md", "c c.md", "d(1).md", "e.md"]
    assert all(text.startswith(link.target, link.start) for link in links)


@pytest.mark.parametrize(
    ("link", "path"),
    [
        (Link("db", is_wiki=True), "db.md"),
        (Link("db.md", is_wiki=False), "notes/db.md"),
        (Link("../db.md", is_wiki=False), "db.md"),
        (Link("$MEMORY_DIR/db.md", is_wiki=False), "db.md"),
        (Link("my%20day.md", is_wiki=False), "notes/my day.md"),
        (Link("skills/tea", is_wiki=True), "skills/tea/SKILL.md"),
        (Link("../../db.md", is_wiki=False), None),
        (Link("https://example.org/db.md", is_wiki=False), None),
    ],
)
def test_where_a_link_leads(link, path):
    assert resolve_link(link, "notes/a.md", {"db.md", "notes/db.md", "notes/my day.md", "skills/tea/SKILL.md"}) == path
