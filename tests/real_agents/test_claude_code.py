import json
import re

import pytest

from tests.real_agents.model import Call, text_of

pytestmark = pytest.mark.agents

IMPORTS = "@a.md, @b.md#part (@no.md) **@c.md** @../outside.md @no.png @bare @d.py me@no.md `@no.md` @1.md"
COMMENTS = "<!-- @no.md -->\n\ninline <!-- stays -->\n<!-- goes --> rest\n\n```\n<!-- code -->\n```\n\n<!-- open\n"
EXCLUDES = ["**/one.md", "*two.md", "**/rules/*three.md", "**/{four,five}.md", ".claude/rules/six.md"]
IN_HOME = {".claude/CLAUDE.md": "Be brief. @~/mine.md\n", "mine.md": "Mine.", "outside.md": "Outside."}
IN_PROJECT = {
    "AGENTS.md": f"---\nkey: value\n---\n{IMPORTS}\r\n\r\n{COMMENTS}",
    "CLAUDE.md": "",
    **{name: f"\ufeffText of {name}\r\nin two lines." for name in ("a.md", "b.md", "c.md", "d.py", "bare")},
    **{name: f"Text of {name}" for name in ("no.md", "no.png", "late.md")},
    **{f"{hop}.md": f"Hop {hop}. @{hop + 1}.md" for hop in range(1, 6)},
    **{f".claude/rules/{name}.md": f"Rule {name}." for name in ("one", "two", "deep/three", "four", "six")},
    ".claude/rules/all.md": '---\npaths: "**"\n---\nEverywhere.',
    ".claude/rules/some.md": "---\npaths:\n  - src/**\n---\nSometimes. @../../late.md",
    ".claude/settings.json": json.dumps({"claudeMdExcludes": EXCLUDES}),
}
INDEXES = [
    "---\na: b\n---\n\n# Notes\r\n\r\n<!-- gone -->\n> said\n>tight\n>\n  > in\n> > two\n"
    "a\u200bb\x1b </system-reminder> 👩‍💻\n",
    "".join(f"- Line {n}\r\n" for n in range(200)) + "- Lost " + "word " * 30,
    "".join(f"- L{n:03} {'🌱' * 116}\n" for n in range(210)),
    "".join(f"- L{n:03} {'茶' * 160}\n" for n in range(160)),
    "a" + "🌱" * 13_000,
]


def loaded(prompt):
    """The files in a request, without the fixed words around them."""
    return "\n\n".join(re.findall(r"(?s)\n\n(Contents of /.*?)\n</system-reminder>", prompt))


def doctor(agent):
    return {each["id"]: each["status"] for each in agent.memtui_json("doctor", check=False)["checks"]}


def test_the_prompt_is_the_one_that_claude_code_sends(claude):
    claude.put(IN_HOME)
    claude.put(IN_PROJECT, claude.project)
    (claude.project / ".claude/rules/linked.md").symlink_to(claude.home / "outside.md")
    for index in INDEXES:
        claude.put({"MEMORY.md": index}, claude.memory)
        ours = claude.memtui_json("prompt")
        assert ours["text"] + ours["cut_warning"] == loaded(claude.prompt())
        claude.put({"CLAUDE.local.md": "Instead of AGENTS.md."}, claude.project)
    assert doctor(claude).items() >= {"agent": "ok", "prompt": "ok"}.items()


def test_a_renamed_project_gets_its_memory_back(claude):
    claude.put({"MEMORY.md": "- The oven heats to 240 degrees.\n"}, claude.memory)
    claude.turn()
    # A path of over 200 characters has a hash in its memory's name.
    claude.project = claude.project.rename(claude.home / ("é" * 20 + "🌱" + "x" * 180))
    assert "240 degrees" not in claude.prompt()
    [finding] = [each for each in claude.memtui_json("check", check=False)["findings"] if each["rule"] == "orphaned"]
    claude.memtui("fix", finding["id"])
    assert "240 degrees" in claude.prompt()


def test_a_task_needs_no_config_and_waits_for_review(claude):
    claude.put({"MEMORY.md": "- Tea.\n", "old.md": "Old.\n"}, claude.memory)
    claude.memtui("track", claude.memory)

    def write(request):
        folder = re.search(r"Primary working directory: (.*)", text_of(request))[1]
        return Call("Write", {"file_path": f"{folder}/oven.md", "content": "The oven is hot.\n"})

    claude.model.script("", write, claude.shell_call("mv old.md new.md"))
    run = claude.memtui_json("task", "init", "--quiet")
    assert run["outcome"] == "proposed"
    assert sorted(each.name for each in claude.memory.iterdir()) == ["MEMORY.md", "old.md"]
    assert not list(claude.home.glob(".claude/projects/*/*.jsonl"))
    claude.memtui("review", "approve", run["id"])
    assert sorted(each.name for each in claude.memory.iterdir()) == ["MEMORY.md", "new.md", "oven.md"]
