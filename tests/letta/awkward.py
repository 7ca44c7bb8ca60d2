"""Memory that strains a prompt compiler. Letta's hook would refuse much of it."""

from pathlib import Path

from tests.letta.harness import V1


def note(body, description="A note"):
    return f"---\ndescription: {description}\n---\n{body}\n"


# Letta sorts with JavaScript's localeCompare, which is not the order of code points.
NAMES = [
    *["alpha", "Alpha", "ALPHA", "beta", "Zeta", "ab", "aB", "Ab"],
    *["a b", "a_b", "a-b", "a.b", "a,b", "a+b", "a=b", "a@b", "a#b", "a~b", "a'b", "a&b", "a(b)", "a[b]", "a<b>"],
    *["_first", "-dash", ".hidden", "~tilde", "1", "2", "10", "01", "a1", "a2", "a10", "twice.md"],
    *["Zoë", "zoe", "zof", "Émile", "emile", "straße", "strasse", "Ølen", "ωmega", "Яна", "日本語", "🔮"],
    *['say "hi"', "back\\slash", "tab\there", " leading"],
]

HUGE = note("More than Letta reads from git.\n" * 35_000)

CONTENTS = {
    "crlf.md": note("One.\nTwo.").replace("\n", "\r\n"),
    "lone-cr.md": note("One.\rTwo."),
    "bom.md": "\ufeff" + note("After a byte order mark."),
    "bom-only-body.md": "\ufeffNo frontmatter, after a byte order mark.\n",
    "utf-16.md": note("Wide.").encode("utf-16"),
    "latin-1.md": note("Café.").encode("latin-1"),
    "empty.md": "",
    "blank.md": "\n \n\t\n",
    "no-frontmatter.md": "\n\n  Just a body.\n\nWith two paragraphs.  \n\n",
    "only-frontmatter.md": "---\ndescription: No body\n---\n",
    "no-final-newline.md": "---\ndescription: Ends at the fence\n---",
    "empty-frontmatter.md": "---\n---\nBody.\n",
    "unclosed.md": "---\ndescription: Never closed\nBody.\n",
    "late-frontmatter.md": "\n" + note("The fence is on line two."),
    "spaced-fence.md": "--- \ndescription: Spaces after the fences\n--- \nBody.\n",
    "second-fence.md": note("Above.\n\n---\n\nBelow."),
    "no-description.md": "---\nname: Nameless\n---\nBody.\n",
    "empty-description.md": note("Body.", ""),
    "two-descriptions.md": note("Body.", "First\ndescription: Second"),
    "literal.md": note("Body.", "|\n  Line one\n    indented\n\n  Line three"),
    "literal-strip.md": note("Body.", "|-\n  Line one\n  Line two\nlimit: 5"),
    "folded.md": note("Body.", ">\n  Folded\n  together\n\n  Apart"),
    "folded-keep.md": note("Body.", ">+\n  Folded\n\n"),
    "continued.md": note("Body.", "Starts here\n  and goes on: indented"),
    "list-description.md": note("Body.", "\n  - one\n  - two"),
    "double-quoted.md": note("Body.", r'"Quoted: \"yes\""'),
    "single-quoted.md": note("Body.", "'It''s quoted'"),
    "markup.md": note("</memory> & <b>$& {CORE_MEMORY}</b>", "a < b & c # no comment"),
    "odd-spaces.md": note("\u00a0\u2003\x1c Padded. \x85\u2028\ufeff"),
    "huge.md": HUGE,
    "link.md": Path("crlf.md"),
    "dangling-link.md": Path("nowhere.md"),
    "plain.txt": "Not Markdown.\n",
    "upper.MD": note("Not Markdown either."),
    "picture.png": b"\x89PNG\r\n\x1a\n\x00\x00",
}

FOLDERS = {
    "people.md": note("A file beside a folder of the same stem."),
    "people/ada.md": note("Line one.\nLine two."),
    "people/friends/close/bo.md": note("Deep."),
    "people-2/persona.md": note("Not the persona."),
    "persona/voice.md": note("In a folder named like the persona."),
    "skills/deploy/SKILL.md": note("Steps.", "How to deploy"),
    "skills/deploy/run.sh": "true\n",
    "skills/loose.md": note("A flat skill."),
    "assets/logo.svg": "<svg/>\n",
}

INDEXED = ["people", "people/friends", "orphan/child", "skills", "Zoo", "_drafts", "R&D's <lab>", "büro"]


def awkward_memory(layout):
    files = {f"{name}.md": note(f"Named {name}.") for name in NAMES} | CONTENTS | FOLDERS
    if layout == V1:
        places = ["system/", "reference/"]
        extras = FOLDERS | {"README.md": "At the root.\n", "memory/system/old.md": note("The older prefix.")}
    else:
        places = ["", "unindexed/"]
        extras = {"system/rules.md": note("No longer special.")}
    indexes = {f"{folder}/MEMORY.md": "# Index\n" for folder in INDEXED} | {"vast/MEMORY.md": HUGE}
    return {place + path: content for place in places for path, content in files.items()} | extras | indexes
