"""What holds for any input to the parsers. Property tests and the fuzzer both check it."""

from itertools import accumulate

from memtui.agents.letta.layout import attribute
from memtui.git.objects import Commit, Person
from memtui.history.index.reader import FactReader
from memtui.memory import edits, outline
from memtui.memory.document import Document
from memtui.memory.facts import FactRules, normalise
from memtui.memory.links import resolve_link, retarget
from memtui.text import decode, with_line_ends

CODECS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
PIECES = (
    *("---\n", "description: x\n", "key: |\n", "Key-ID: ", "- ", "* ", "1. ", "# ", "> ", "```", "~~~", "<!--", "-->"),
    *("|", "|---|", "[[", "]]", "](", ")", "]: ", "a.md", "../", "%2F", "[ ] ", "e.g. ", '"', "'", ":", "[", "`", "**"),
    *("\n", "\n\n", "\r\n", "\r", " ", "\t", "\x0c", "\x1c", "\x85", "\xa0", "\u2028", "\ufeff", "\0"),
    *("Word", "word", ". ", "。", "é", "e\u0301", "🔮"),
)

_RULES = (FactRules(), FactRules(splits_items=True), FactRules(separator="§"))


def check_file(data):
    if not (decoded := decode(data)):
        return
    text, encoding = decoded
    assert encoding.encode(text) == data
    for is_prose, rules in ((False, FactRules()), *((True, each) for each in _RULES)):
        document = Document(text, encoding, is_prose, rules)
        check_facts(document, data)
        check_links(document)
        if is_prose:
            check_reader(document)
    check_frontmatter(Document(text))


def check_reader(document):
    def told(facts):
        return [(each.kind, each.name, each.source, [above.source for above in each.ancestors]) for each in facts]

    unmarked = Document(document.text, rules=document.rules)  # the reader never sees a BOM
    assert told(FactReader(None, document.rules).parse(document.text)) == told(unmarked.facts)


def check_facts(document, data):
    facts, encoding = document.facts, document.encoding
    assert "".join(fact.source for fact in facts) == document.text
    assert b"".join(data[fact.start : fact.end] for fact in facts) == data
    assert outline.without_facts(document, ()).text == document.text
    for fact in facts[1:]:
        assert encoding.mark + data[fact.start : fact.end] == encoding.encode(fact.source)
    for fact, offset in zip(facts, accumulate((len(fact.source) for fact in facts), initial=0), strict=False):
        assert fact.line == 1 + with_line_ends(document.text[:offset]).count("\n")
        assert fact.text == normalise(fact.text)


def check_frontmatter(document):
    header, lines = document.frontmatter, document.lines
    if header.end:
        assert lines[header.end - 1].rstrip() == "---"
        covered = [index for field in header.fields for index in field.lines]
        assert covered == list(range(header.end - 1 - len(covered), header.end - 1))
    changed = edits.with_fields(document, {"description": "New words"}).result
    assert changed.description == "New words"
    assert changed.lines[changed.frontmatter.end :] == lines[header.end :]


def check_links(document):
    for link in document.links:
        assert link.target and document.text.startswith(link.target, link.start)
        if target := resolve_link(link, "notes/b.md", {"a.md", "notes/a.md"}):
            moved = type(link)(retarget(link, "notes/b.md", target, "b.md", "new/c.md"), link.is_wiki)
            assert resolve_link(moved, "b.md", {"new/c.md"}) == "new/c.md"


def check_message(message):
    person = Person(message[:20], message[20:60])
    commit = Commit("0" * 40, (), person, person, 0, message)
    assert "\n" not in commit.subject
    for key, value in commit.trailers.items():
        assert key == key.lower() and value and value == value.strip() and "\n" not in value and value in commit.body
    signed = Commit(commit.id, (), person, person, 0, f"Subject\n{message}\n\nAgent-ID: agent-1\n")
    assert attribute(signed).agent_id == "agent-1"
