"""Turns a recipe into a Plan: its cost, its warnings, and any reason to refuse it."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from memtui import wording
from memtui.changes.links import broken_links
from memtui.changes.plan import Intent, Plan, Recipe
from memtui.changes.staging import Staging
from memtui.credentials import is_private_file, secret_spans, settings
from memtui.errors import MemtuiError
from memtui.git.landing import check_landable
from memtui.git.obstacles import parents
from memtui.masking import MASKER
from memtui.memory.layout import Budget, Prompt, Tier
from memtui.memory.rules import Revision
from memtui.memory.secrets import find_secrets
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.state.erased import STAND_IN
from memtui.state.storage import Erased

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory

_GIT_FOLDER = lazy_pattern(r"(\.git|git~1)[. ]*", re.IGNORECASE)
_FORBIDDEN = lazy_pattern(r"[\x00-\x1f\x7f\\]")
_NOT_ON_WINDOWS = lazy_pattern(r'[<>:"|?*]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)', re.IGNORECASE)
_PATH = lazy_pattern(r"(?<=[(\[])[\w./-]++(?=[)\]|#])")
_MAX_NAME_BYTES = 255


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def name_fault(path: str) -> str | None:
    parts = path.split("/")
    if path.startswith("/") or ".." in parts:
        return f"{path} is outside the memory"
    if any(_GIT_FOLDER.fullmatch(part) for part in parts):
        return f"{path} is inside .git"
    if _FORBIDDEN.search(path) or any(not part.strip(". ") for part in parts):
        return f"'{path}' is not a usable name"
    if sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts)):
        return f"'{path}' is not a usable name on Windows"
    if any(len(part.encode(errors="surrogateescape")) > _MAX_NAME_BYTES for part in parts):
        return f"{path[:60]}… is too long for a name"
    return None


def path_faults(revision: Revision) -> Iterator[str]:
    files = revision.after.files
    created = [path for path in revision.paths if path in files and path not in revision.before.files]
    if not created:
        return
    fresh = set(created)
    kept = [path for path in files if path not in fresh]
    folders = {above for folder in set(map(posixpath.dirname, kept)) if folder for above in (folder, *parents(folder))}
    spellings = {_folded(path): path for path in (*kept, *folders)}
    for path in created:
        if fault := name_fault(path):
            yield fault
        elif blocker := next((above for above in parents(path) if above in files), None):
            yield f"{path} lies behind {blocker}, which is a {'file' if files[blocker].is_file else 'symlink'}"
        elif path in folders:
            yield f"{path} already exists, as a folder"
        else:
            for name in (path, *parents(path)):
                other = spellings.setdefault(_folded(name), name)
                if other != name and name not in folders:
                    yield f"{name} already exists, as {other}; some systems cannot tell the two apart"
                    break


_STILL_IN_HISTORY = (
    "This leaves out what looks like a secret, but history still has it. "
    "Rotate it; `memtui erase` removes memtui's copies and lists the commits that hold it."
)


def history_warnings(before: Snapshot, after: Snapshot, paths: Collection[str]) -> list[str]:
    """A warning if these files lose a secret. One that only moves among them is not lost."""
    was, now = ({side.files[path]: path for path in paths if path in side.files} for side in (before, after))
    old = "\n".join(before.raw_text(path) or "" for entry, path in was.items() if entry not in now)
    new = "\n".join(after.raw_text(path) or "" for entry, path in now.items() if entry not in was)
    staying = set(new.splitlines())
    gone = "\n".join(line for line in old.splitlines() if line not in staying)
    # A link to a file that moves can look like a key, and the rules that tell it from one are slow to load.
    names = set(map(posixpath.basename, paths))
    words = _PATH.sub(lambda found: "" if found[0].rpartition("/")[2] in names else found[0], gone)
    secrets = [words[each.start : each.end] for each in find_secrets(words)]
    if gone:  # a label that stays, such as a heading, may be all that marks a secret
        secrets += [old[start:end] for start, end in secret_spans(old)]
    private = (before.raw_text(path) or "" for entry, path in was.items() if entry not in now and is_private_file(path))
    secrets += [line for text in private for line, _ in settings(text)]
    return [_STILL_IN_HISTORY] * any(each in gone and each not in new for each in secrets)


def keep_erased_out(stage: Staging) -> None:
    """The agent's history still has an erased text, so an undo, a restore or an approval could bring it back."""
    if not (eraser := Erased(stage.memory.state_folder).eraser):
        return
    paths = stage.revision().paths
    old, new = (
        {path: eraser.count(side.read(path)) for path in paths if path in side.files and side.files[path].is_file}
        for side in (stage.before, stage.now)
    )
    if sum(new.values()) > sum(old.values()):
        gaining = [path for path, count in new.items() if count > old.get(path, 0)]
        for path in gaining:
            stage.put(path, eraser.data(stage.now.read(path)))
        stage.warnings.append(
            f"A text that you erased stays out: {wording.some(gaining)} gets {STAND_IN} in its place."
        )


_TYPED = ("edit", "new", "replace")
"""Actions whose words are the person's own. These may hold a copied mask, and may write an erased text again."""


def written_masks(intent: Intent, revision: Revision) -> Iterator[str]:
    for path in revision.paths if intent.action in _TYPED else ():
        documents = [side.find_document(path) for side in (revision.before, revision.after)]
        before, after = (MASKER.count_masks(each.text) if each else 0 for each in documents)
        if after > before:
            yield f"{path} would get a mask in place of a secret; read the text again with --show-secrets"


def make_plan(opened: "OpenMemory", stage: Staging, recipe: Recipe) -> Plan:
    intent = recipe(stage)
    memory, before = opened.memory, stage.before
    if intent.action not in _TYPED:
        keep_erased_out(stage)
    after, revision = stage.now, stage.revision()
    loaded = stage.as_loaded(before), stage.as_loaded(after)
    prompts = memory.prompt(loaded[0]), memory.prompt(loaded[1])
    tokens = [opened.measurer.tokenizer.count_parts(prompt.parts) for prompt in prompts]
    budgets = memory.budget(loaded[0], tokens[0], opened.config), memory.budget(loaded[1], tokens[1], opened.config)
    refusals = (*_refusals(opened, stage, revision), *written_masks(intent, revision))
    if not memory.branch and intent.action != "hold":  # a gate that gave up would leave the write live
        refusals += tuple(stage.rules.write_refusals(revision))
    warnings = [*stage.warnings, *_warnings(stage, revision, prompts, budgets)]
    if intent.action != "erase":  # which says exactly where the text remains
        warnings += history_warnings(before, after, revision.paths)
    if not refusals and (obstacle := next(memory.layout(after).write_rules().violations(revision.reversed()), None)):
        warnings.append(f"This cannot be undone, because the undo would break a rule: {obstacle}")
    return Plan(
        memory,
        recipe,
        stage.answers,
        intent,
        before,
        after,
        revision.paths,
        stage.origins,
        (tokens[0], tokens[1]),
        opened.measurer.tokenizer.exact,
        budgets[1],
        tuple(dict.fromkeys(warnings)),
        refusals,
        on_disk=stage.on_disk,
    )


def _refusals(opened: "OpenMemory", stage: Staging, revision: Revision) -> Iterator[str]:
    if faults := list(path_faults(revision)):
        yield from faults
        return
    yield from (
        f"{path} is not part of this memory" for path in revision.paths if not opened.repo.location.includes(path)
    )
    yield from stage.rules.violations(revision)
    if opened.calling_agent() and stage.rules.hook_environment(revision.paths):
        yield "only a person may change the agent's limits and locks"
    yield from (
        f"{path} is a symlink or lies behind one; change it by hand"
        for path in stage.on_disk
        if _is_linked(revision, path)
    )
    if committed := {path: pair for path, pair in revision.paths.items() if path not in stage.on_disk}:
        try:
            check_landable(opened.repo, committed)
        except MemtuiError as error:
            yield str(error)


def _is_linked(revision: Revision, path: str) -> bool:
    folder = (revision.before.repo.location.folder / path).parent
    return folder.resolve() != folder or not all(entry.is_file for entry in revision.paths.get(path, ()) if entry)


def _warnings(
    stage: Staging, revision: Revision, prompts: tuple[Prompt, Prompt], budgets: tuple[Budget, Budget]
) -> Iterator[str]:
    persona = stage.rules.persona
    if persona and persona in revision.before.files and persona not in revision.after.files:
        new_path = stage.renames.get(persona)
        if new_path is None or stage.layout.tier(new_path) is not Tier.CONTEXT:
            yield "The persona leaves context: the agent will no longer be told who it is."
    old, new = budgets
    if new.used > max(new.limit, old.used if old.unit == new.unit else 0):
        yield f"This passes the budget: {new.used:,} of {wording.count(new.limit, new.unit)} ({new.source})."
    for path in sorted(prompts[1].left_out.keys() - prompts[0].left_out.keys())[:3]:
        yield f"{path} will be left out of the prompt. {prompts[1].left_out[path]}"
    for path, cut in prompts[1].cuts.items():
        was = prompts[0].cuts.get(path)
        known = {fact.text for fact in was.claims(stage.as_loaded(revision.before).document(path))} if was else set()
        if lost := [
            fact for fact in cut.claims(stage.as_loaded(revision.after).document(path)) if fact.text not in known
        ]:
            yield f"The model will not see {wording.count(len(lost), 'fact')} of {path}. {cut.rule}"
    yield from list(filter(None, map(stage.caution, revision.paths)))[:3]
    if sources := broken_links(stage, revision.paths):
        yield f"Links will lead nowhere in {wording.some(sources)}."
