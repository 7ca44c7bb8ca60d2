"""A line of commits that carry only a message, signed and verified by git with the person's own settings.

The agent can write the repository's config and its replace refs. So git runs here in an empty repository that has
nothing of the memory's but its objects.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memtui.git.objects import Person, identity
from memtui.git.repository import Repository
from memtui.git.runner import Git, GitError, Result, Setting
from memtui.system import expand_home

_TRUSTED = ("fully", "ultimate")


class Message(NamedTuple):
    commit: str
    author: str
    """Whatever the commit says."""
    text: str


class SignedLog:
    def __init__(self, repo: Repository, git: Git, signing_key: str | None, allowed_signers: Path | None) -> None:
        """What is not given comes from git's global config."""
        self._repo, self._git = repo, git
        self._settings: list[Setting] = ["i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8"]
        if signing_key:
            self._settings += ["gpg.format=ssh", ("user.signingKey", signing_key)]
        self.can_sign = bool(self._run("config", "user.signingKey", check=False).text)
        signers = allowed_signers or self._run("config", "--path", "gpg.ssh.allowedSignersFile", check=False).text
        if signers:
            file = (git.folder / expand_home(str(signers))).resolve()
            if any(file.is_relative_to(each.resolve()) for each in (repo.location.root, repo.common_dir)):
                raise GitError(f"the allowed signers in {file} are in the agent's repository; keep that file elsewhere")
            if allowed_signers and not file.is_file():
                raise GitError(f"the allowed signers file {file} does not exist")
            self._settings.append(("gpg.ssh.allowedSignersFile", str(file)))

    def messages(self, tip: str | None) -> list[Message]:
        """Oldest first."""
        if not tip:
            return []
        output = self._run("log", "-z", "--topo-order", "--reverse", "--format=%H%n%an%n%B", tip, "--").output
        rows = (row.split("\n", 2) for row in output.decode(errors="replace").split("\0"))
        return [Message(*row) for row in rows if len(row) == 3]

    def signers(self, commits: Sequence[str]) -> dict[str, str]:
        """Who signed each of those commits that a trusted key verifies."""
        found = {}
        for commit in commits:
            said = self._run("log", "-1", "--format=%G?%n%GT%n%GS", commit, "--", check=False)
            status, trust, signer = [*said.output.decode(errors="replace").split("\n"), "", ""][:3]
            if status == "G" and trust in _TRUSTED and signer:
                found[commit] = signer
        return found

    def append(self, tip: str | None, text: str, person: Person) -> str:
        tree = self._repo.write_object("tree", b"")
        args = ("commit-tree", "-S" if self.can_sign else "--no-gpg-sign", *(("-p", tip) if tip else ()), tree)
        made = self._run(*args, stdin=text.encode(), person=person, check=False)
        if made.status:
            said = " ".join(made.complaint.split())[:300]
            raise GitError(f"git could not sign; check the key, and that its agent has it loaded. It said: {said}")
        return made.text

    def _run(self, *args: str, stdin: bytes = b"", person: Person | None = None, check: bool = True) -> Result:
        env = {"GIT_OBJECT_DIRECTORY": str(self._repo.common_dir / "objects"), "GIT_ALLOW_PROTOCOL": ""}
        env |= identity(person) if person else {}
        return self._git.supervise(*args, stdin=stdin, env=env, settings=self._settings, check=check)


@contextmanager
def signed_log(repo: Repository, signing_key: str | None, allowed_signers: Path | None) -> Iterator[SignedLog]:
    with tempfile.TemporaryDirectory() as name:
        Git(folder := Path(name)).run("init", "--quiet", "--bare", "--template=")
        yield SignedLog(repo, Git(folder, folder), signing_key, allowed_signers)
