"""Large, deterministic memory repositories.

One commit in four is a reflection, some of those arrive through a merge, and now and then a file moves.
"""

import hashlib
import os
import random
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Size(NamedTuple):
    commits: int
    files: int


SIZES = {"usual": Size(1_000, 100), "large": Size(10_000, 1_000), "huge": Size(100_000, 10_000)}
LONG_FILE = "handbook.md"
LONG_FILE_LINES = 2_000

CACHE = Path(__file__).parents[2] / ".bench"
AGENT_ID = "agent-0b16b16b-0000-4000-8000-000000000001"
AGENT = f"Letta Code <{AGENT_ID}@letta.com>"
WORDS = [
    *["deploy", "review", "cache", "queue", "schema", "invoice", "sprint", "backup", "latency", "walnut", "release"],
    *["branch", "staging", "budget", "meeting", "client", "draft", "linter", "metric", "rollout", "ticket", "vendor"],
    *["runbook", "index"],
]


def repository(name, env):
    """The repository of this size, built unless this version of the generator has built it before."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    path = CACHE / f"{name}-{version}"
    if not path.exists():
        for outdated in CACHE.glob(f"{name}-*"):
            shutil.rmtree(outdated)
        unfinished = CACHE / f"{name}-unfinished"
        _build(unfinished, SIZES[name], env)
        unfinished.rename(path)
    return path


def _build(path, size, env):
    path.mkdir(parents=True)

    def git(*arguments, stdin=None):
        subprocess.run(["git", *arguments], cwd=path, env=env, input=stdin, check=True)

    git("init", "--quiet", "--initial-branch=main")
    git("fast-import", "--quiet", stdin=b"".join(_History(size).stream()))
    git("reset", "--quiet", "--hard")
    # git reads every file that is as new as its index again at each `status`. In a real memory nearly all are older.
    an_hour_ago = time.time() - 3600
    for file in path.rglob("*.md"):
        os.utime(file, (an_hour_ago, an_hour_ago))
    git("update-index", "-q", "--refresh")
    git("config", "user.name", "Letta Code")
    git("config", "user.email", f"{AGENT_ID}@letta.com")
    git("config", "letta.agentId", AGENT_ID)


class _History:
    """Writes a history in the language of `git fast-import`. Commit number n has the mark n."""

    def __init__(self, size):
        self.size = size
        self.random = random.Random(7)
        self.core = min(30, size.files // 4)
        self.paths = [f"system/topic-{i}.md" if i < self.core else _reference(i) for i in range(size.files)]
        self.facts = [[_fact(self.random) for _ in range(self.random.randint(8, 30))] for _ in self.paths]

    def stream(self):
        yield _commit(1, AGENT, "chore: initialize memory", parents=[])
        yield from map(self._topic_file, range(self.size.files))
        yield _file(f"reference/{LONG_FILE}", _long_text())
        number = 1
        while number < self.size.commits:
            number += 1
            topic = self.random.randrange(self.core if self.random.random() < 0.4 else self.size.files)
            if number % 97 == 0 and topic >= self.core:
                yield self._move(number, topic)
                continue
            self._learn(topic)
            if number % 4:
                yield _commit(number, AGENT, f"Update topic {topic} #{number}", [number - 1])
            else:
                yield self._reflection(number, topic)
            yield self._topic_file(topic)
            if number % 40 == 0 and number < self.size.commits:
                number += 1
                subject = f"merge(reflection): learn about topic {topic} #{number}"
                yield _commit(number, "Letta Code <noreply@letta.com>", subject, [number - 2, number - 1])
                yield self._topic_file(topic)

    def _learn(self, topic):
        facts = self.facts[topic]
        if len(facts) < 40 and self.random.random() < 0.6:
            facts.insert(self.random.randint(0, len(facts)), _fact(self.random))
        else:
            facts[self.random.randrange(len(facts))] = _fact(self.random)

    def _move(self, number, topic):
        old = self.paths[topic]
        new = self.paths[topic] = f"archive/topic-{topic}.md" if old.startswith("reference/") else _reference(topic)
        commit = _commit(number, AGENT, f"chore(defrag): move topic {topic} #{number}", [number - 1])
        return commit + f"R {old} {new}\n".encode()

    def _reflection(self, number, topic):
        child = f"agent-{self.random.getrandbits(32):08x}-0000-4000-8000-000000000002"
        message = (
            f"feat(reflection): learn about topic {topic} #{number}\n\nUpdates:\n- topic {topic}\n\n"
            f"Generated-By: Letta Code\nAgent-ID: {child}\nParent-Agent-ID: {AGENT_ID}\n"
        )
        return _commit(number, f"Reflection Subagent <{child}@letta.com>", message, [number - 1])

    def _topic_file(self, topic):
        head = f"---\ndescription: Notes on topic {topic}\n---\n# Topic {topic}\n\n"
        return _file(self.paths[topic], head + "\n".join(self.facts[topic]) + "\n")


def _reference(topic):
    return f"reference/area-{topic % 50}/topic-{topic}.md"


def _fact(generator):
    return "- " + " ".join(generator.choices(WORDS, k=generator.randint(6, 14))).capitalize() + "."


def _long_text():
    """Heavy on lists, as memory files are."""
    generator = random.Random(7)
    lines = ["---", "description: A long file", "---"]
    for chapter in range(1, LONG_FILE_LINES // 10 + 1):
        facts = [_fact(generator) for _ in range(5)]
        lines += [f"## Chapter {chapter}", "", "What **matters** here, and the `command` for it:", "", *facts, ""]
    return "\n".join(lines[:LONG_FILE_LINES]) + "\n"


def _commit(number, author, message, parents):
    person = f"{author} {1735689600 + number * 600} +0000"
    head = f"commit refs/heads/main\nmark :{number}\nauthor {person}\ncommitter {person}\n"
    links = "".join(f"{word} :{parent}\n" for word, parent in zip(["from", "merge"], parents, strict=False))
    return head.encode() + _data(message) + links.encode()


def _file(path, text):
    return f"M 100644 inline {path}\n".encode() + _data(text)


def _data(text):
    raw = text.encode()
    return b"data %d\n%s\n" % (len(raw), raw)
