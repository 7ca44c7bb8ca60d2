"""Reflections as Letta makes them, and the inbox as a script sees it."""

from tests.repos import AGENT_ID

HUMAN, DB = "system/human.md", "reference/db.md"


def adding(repo, *facts, path=HUMAN):
    return {path: repo.read(path) + "".join(f"- {fact}\n" for fact in facts)}


def changing(repo, old, new, path=HUMAN):
    assert old in repo.read(path)
    return {path: repo.read(path).replace(old, new)}


def reflect(repo, name, files, date=None):
    """A reflection that has landed on the current branch."""
    message = (
        f"feat(reflection): {name}\n\nReviewed transcript: /t/conv-{name}/payload.json\n\n"
        f"Generated-By: Letta Code\nAgent-ID: agent-{name}\nParent-Agent-ID: {AGENT_ID}"
    )
    return repo.commit(files, message, f"Reflection Subagent <agent-{name}@letta.com>", date)


def propose(repo, name, files, date=None):
    repo.git("checkout", "-q", "-b", f"letta/reflection/{name}")
    tip = reflect(repo, name, files, date)
    repo.git("checkout", "-q", "main")
    return tip


def inbox(repo, *options):
    """Each item's state, by the end of its reason."""
    items = repo.json("review", "list", *options)
    return {item["reason"].rpartition(": ")[2]: "lost" if item["lost"] else item["state"] for item in items}


def rebase_onto_news(repo):
    """As Letta does when the remote has moved: every commit but the first gets a new id."""
    repo.git("checkout", "-q", "--detach", repo.git("rev-list", "--max-parents=0", "main"))
    news = repo.commit({"reference/news.md": "---\ndescription: News\n---\nNews.\n"}, "news", date="2020-01-01T00:00Z")
    repo.git("rebase", "-q", news, "main")


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
