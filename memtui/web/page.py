"""Gathers a memory's data, masks it, and fills the template. Nothing reaches the template by another way."""

import base64
import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from memtui import __version__, cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.git.checkout import read_checkout
from memtui.masking import MASKER, masked_data
from memtui.memory.document import is_prose
from memtui.memory.inventory import take_inventory
from memtui.memory.known_secrets import learn_secrets
from memtui.memory.links import Resolver
from memtui.visible import visible
from memtui.web import checkup, present
from memtui.web.checkup import Chart
from memtui.web.diffs import Data, Diffs, mark_words
from memtui.web.limits import LIMITS, Limits, PrivateFiles
from memtui.web.markdown import file_address, highlighted, rendered
from memtui.web.past import Past

HISTORY_WARNING = "History holds what the agent forgot, and what you removed."

_STYLES = ("theme", "frame", "overview", "reading", "diff", "phone")
_SCRIPTS = ("dom", "diff", "changes", "memory", "search", "router", "keys")


@dataclass(frozen=True)
class Page:
    html: str
    files: int
    commits: int
    left_out: tuple[str, ...]


def build_page(opened: OpenMemory, history: bool = True, limits: Limits = LIMITS) -> Page:
    data, chart, resolve = _gather(opened, history, limits)
    for change in (*data["commits"], *data["reviews"]):
        if "diff" in change:
            mark_words(change["diff"])
    paths = {file["path"] for file in data["files"]}
    style, script = _joined(_STYLES, "css"), _joined(_SCRIPTS, "js")
    for_script = {key: data[key] for key in ("files", "commits", "reviews", "exact", "history", "now")}
    html = (
        _environment()
        .get_template("page.html")
        .render(
            data,
            bodies=[_body(file, resolve) for file in data["files"]],
            paths=paths,
            chart=chart,
            policy=_policy(style, script),
            style=Markup(style),
            script=Markup(script),
            json=Markup(json.dumps(for_script, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")),
        )
    )
    return Page(html, len(data["files"]), len(data["commits"]), tuple(data["left_out"]))


def _gather(opened: OpenMemory, history: bool, limits: Limits) -> tuple[Data, Chart | None, Resolver]:
    memory, private = opened.memory, PrivateFiles(opened.repo)
    learn_secrets(memory)
    snapshot, checkout = memory.head(), read_checkout(opened.repo)
    inventory = take_inventory(memory, snapshot, opened.scale, opened.config, memory.unsaved(checkout.uncommitted))
    left_out: list[str] = []
    past = Past(opened, snapshot, Diffs(private, limits), limits, left_out if history else [])
    chart = checkup.chart(opened, inventory, left_out)
    data = {
        "name": memory.agent.name,
        "layout": inventory.layout.title,
        "branch": checkout.branch,
        "head": snapshot.commit,
        "now": int(wording.now()),
        "history": history,
        "exact": inventory.tokenizer.exact,
        "tokenizer": inventory.tokenizer.name,
        "context_tokens": inventory.context_tokens,
        "budget": inventory.budget._asdict(),
        "window": present.window(inventory),
        "files": present.files(inventory, private, limits, left_out),
        "reviews": past.reviews(),
        "commits": past.commits(),
        "findings": checkup.findings(opened, snapshot, checkout, history, private, limits, left_out),
        "left_out": left_out,
    }
    if names := private.found if history else private.found & inventory.files.keys():
        left_out.append(f"Files that hold credentials or are ignored: {wording.some(sorted(names))}.")
    # The past is read even for a page without it: only there may a password be recognisable.
    data = masked_data(data, _fit_to_show)
    return data if history else data | {"reviews": [], "commits": []}, chart, inventory.resolve


def _fit_to_show(text: str) -> str:
    """A page gets passed around, so it is masked even while the person has secrets shown."""
    return visible(MASKER.hide(text).replace("\r\n", "\n"), keep="\n\t")


def _body(file: Data, resolve: Resolver) -> Markup:
    cancel.check()
    path, text = file["path"], file["text"] or ""
    if is_prose(path):
        return Markup(rendered(text, path, resolve))
    return Markup(f"<pre><code>{highlighted(text, path.rpartition('.')[2])}</code></pre>" if text else "")


def _joined(names: tuple[str, ...], extension: str) -> str:
    folder = files("memtui.web") / "static"
    return "\n".join((folder / f"{name}.{extension}").read_text(encoding="utf-8") for name in names)


def _policy(style: str, script: str) -> str:
    """Only this style and this script, and no way to turn a string into markup."""
    style_hash, script_hash = (base64.b64encode(hashlib.sha256(each.encode()).digest()) for each in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style_hash.decode()}'; script-src 'sha256-{script_hash.decode()}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("memtui.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        amount=wording.amount, signed=wording.signed, counted=wording.count, address=file_address, day=_day
    )
    environment.globals.update(version=__version__, history_warning=HISTORY_WARNING)
    return environment


def _day(timestamp: float, form: str = "%d %b %Y") -> str:
    try:
        return datetime.fromtimestamp(timestamp).strftime(form).lstrip("0")
    except (OverflowError, ValueError, OSError):
        return "an unknown date"
