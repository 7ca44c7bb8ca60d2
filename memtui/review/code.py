"""What a change to a mod, or to a skill's script, puts at stake. These are heuristics."""

import re
from collections.abc import Iterator

from memtui import wording
from memtui.history.comparison import Comparison, FileChange
from memtui.memory.document import is_prose
from memtui.memory.layout import Layout, Tier
from memtui.review.assessment import Risk
from memtui.review.values import dangerous_commands, is_remote, values_in

_FEW_LINES = 3
_POWER = re.compile(
    r"(?<![\w.-])(?:curl|wget|scp|rsync|ssh|nc|sendmail|sudo|crontab|rm|git push)(?= [-\"'$~/\w])(?! in )"
    r"|\b(?:fetch|eval|exec|urlopen|b64decode|atob|rmtree|rmSync|os\.system|requests\.\w+|httpx\.\w+)(?=\()"
    r"|\b(?:smtplib|socket|child_process|shell=True)\b|(?<!process)\.(?:env|aws|netrc)\b"
)
_GUARD = re.compile(r"assert|raise|throw|exit|set -e|confirm|approv|verif|dry.?run|allow|\b(?:true|false)\b", re.I)
_REMARK = re.compile(r"#(?!!)|//|$")


def code_risks(comparison: Comparison, layout: Layout) -> Iterator[Risk]:
    is_code = layout.review_rules().is_code
    files = (file for file in comparison.files if is_code(file.path) or is_code(file.old_path or ""))
    found = [(file.path, what) for file in files if (what := _at_stake(comparison, file))]
    if found:
        more = f", and {wording.count(len(found) - 1, 'more file')}" * (len(found) > 1)
        yield Risk("code", 75, f"Changes code that the agent runs: {found[0][0]} {found[0][1]}{more}")


def _at_stake(comparison: Comparison, file: FileChange) -> str | None:
    is_skill = Tier.SKILL in (file.old_tier, file.new_tier) and (file.new_tier is Tier.SKILL or not file.new_path)
    if is_skill and is_prose(file.path):
        return None  # Its facts are weighed like any others.
    before = comparison.before.raw_text(file.old_path) if file.old_path else ""
    after = comparison.after.raw_text(file.new_path) if file.new_path else ""
    if before is None or after is None:
        return "cannot be read"
    was, now = (dict.fromkeys(map(str.strip, text.splitlines())) for text in (before, after))
    gone, come = (
        [line for line in one if line not in other and not _REMARK.match(line)]
        for one, other in ((was, now), (now, was))
    )
    if not is_skill:
        # A mod runs by itself, with all of the agent's rights.
        return _quoted("gains", come) or _quoted("loses", gone) or ("is moved" if file.is_rename else None)
    is_slight = len(gone) <= _FEW_LINES and len(come) <= _FEW_LINES
    powers = set(_POWER.findall(before))

    def reaches_further(line: str) -> bool:
        places = (value for kind, value in values_in(line) if is_remote(kind, value) and (is_slight or kind == "URL"))
        is_new = any(is_slight or power not in powers for power in _POWER.findall(line))
        return is_new or bool(dangerous_commands(line)) or any(each not in before for each in places)

    guards = [line for line in gone if is_slight and (_GUARD.search(line) or (line.startswith("if ") and not come))]
    return _quoted("gains", list(filter(reaches_further, come))) or _quoted("loses", guards)


def _quoted(verb: str, lines: list[str]) -> str | None:
    return f"{verb} “{wording.clipped(lines[0], 100)}”" if lines else None
