"""Fills the template with the masked data of an export. Nothing reaches the template by another way."""

import base64
import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from memtui import __version__, cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.memory.facts import Change
from memtui.memory.links import Resolver
from memtui.service.export import LIMITS, Data, Limits, export_data
from memtui.service.export_file import checked_destination, save
from memtui.web.chart import lay_out
from memtui.web.markdown import file_address, highlighted, rendered
from memtui.words import Span, changed_spans

HISTORY_WARNING = "History holds what the agent forgot, and what you removed."

_STYLES = ("theme", "frame", "overview", "reading", "diff", "phone")
_SCRIPTS = ("dom", "address", "diff", "filters", "changes", "memory", "search", "router", "keys")


@dataclass(frozen=True)
class HtmlPage:
    html: str
    files: int
    commits: int
    left_out: tuple[str, ...]


def write_page(opened: OpenMemory, file: Path, history: bool) -> tuple[Path, int, HtmlPage]:
    """Returns where it really is, its size, and the page."""
    path = checked_destination(opened.memory, file)
    page = build_page(opened, history)
    return path, save(page.html, path), page


def build_page(opened: OpenMemory, history: bool = True, limits: Limits = LIMITS) -> HtmlPage:
    data, growth, resolve = export_data(opened, history, limits)
    for change in (*data["commits"], *data["reviews"]):
        if "diff" in change:
            _mark_words(change["diff"])
    paths = {file["path"] for file in data["files"]}
    style, script = _joined(_STYLES, "css"), _joined(_SCRIPTS, "js")
    for_script = {key: data[key] for key in ("files", "commits", "reviews", "agent", "exact", "history", "now")}
    html = (
        _environment()
        .get_template("page.html")
        .render(
            data,
            bodies=[_body(file, resolve) for file in data["files"]],
            paths=paths,
            chart=growth and lay_out(growth),
            policy=_policy(style, script),
            style=Markup(style),
            script=Markup(script),
            json=Markup(json.dumps(for_script, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")),
        )
    )
    return HtmlPage(html, len(data["files"]), len(data["commits"]), tuple(data["left_out"]))


def _body(file: Data, resolve: Resolver) -> Markup:
    cancel.check()
    path, text = file["path"], file["text"] or ""
    if file["is_prose"]:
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


def _mark_words(diff: Data) -> None:
    """Cut each reworded text into runs, alternately kept and changed. This follows masking, which it would defeat."""
    for row in (row for file in diff["files"] for row in file["rows"]):
        partner = row.pop("partner", None)
        if row.get("change") == Change.REWORDED:
            sides = row.get("old", partner), row.get("new", partner)
            if "new" not in row:
                row["became"] = partner[1]
            for side, spans in zip(sides, changed_spans(sides[0][1], sides[1][1]), strict=True):
                side[1:] = _runs(side[1], spans)


def _runs(text: str, spans: list[Span]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *(edge for span in spans for edge in span), len(text)])]
