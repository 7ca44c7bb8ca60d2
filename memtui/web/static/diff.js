// Draws the rows that diffs.py makes. A side is [line, kept text, changed text, kept text, ...].

const SIGNS = { added: "+", removed: "−", reworded: "~", moved: "→" };
const VERBS = { added: "learned", reworded: "reworded", removed: "forgot", moved: "moved" };
const OPEN_ROWS = 400;
const filePaths = new Set(data.files.map((file) => file.path));
let unified = false;

function drawSide(row, name) {
  if (!row[name]) return el(`div.cell.${name}.absent`);
  const [line, ...runs] = row[name];
  const words = runs.map((run, index) => (index % 2 ? el(name === "old" ? "del" : "ins", shown(run)) : shown(run)));
  return el(
    `div.cell.${name}.${row.change ?? "same"}`,
    el("span.line-number", String(line)),
    el("span.sign", SIGNS[row.change]),
    el("span.text", words, row.note && (name === "new" || !row.new) ? el("small", row.note) : null),
  );
}

function drawRow(row) {
  if (row.skipped) return el("div.skipped", `${number(row.skipped)} unchanged${row.place ? ` · ${row.place} ›` : ""}`);
  return [drawSide(row, "old"), drawSide(row, "new")];
}

/** A closed file's rows are drawn when it is opened. */
function drawFile(file, open) {
  const path = filePaths.has(file.path) ? link("a", `#memory/${encoded(file.path)}`, file.path) : file.path;
  const title = el("summary", el("b", file.oldPath && `${file.oldPath} → `, path), el("small", file.action));
  const rows = el(file.rows.some((row) => row.old) && file.rows.some((row) => row.new) ? "div.rows" : "div.rows.single");
  const details = el("details.file", title, file.notes.map((note) => el("div.skipped", note)), rows);
  details.ontoggle = () => details.open && !rows.firstChild && fill(rows, file.rows.map(drawRow));
  details.open = open;
  details.ontoggle();
  return details;
}

function drawDiff(diff) {
  if (!diff) return el("p.notice", "This diff was left out to keep the page small. memtui shows it.");
  let room = OPEN_ROWS;
  const files = el("div.diff", diff.files.map((file) => drawFile(file, (room -= file.rows.length) > 0)));
  const choose = (chosen) => files.classList.toggle("unified", (unified = chosen));
  choose(unified);
  const counts = Object.entries(diff.counts).map(([change, n]) => el(`b.${change}`, `${VERBS[change]} ${number(n)}`));
  const scope = el("span.muted", `${counts.length ? "in" : "no facts changed in"} ${count(diff.files.length, "file")}`);
  return [
    el("div.summary", el("span.grow", counts, scope), toggle(["Side by side", "Unified"], unified, choose)),
    diff.notes.map((note) => el("p.notice", note)),
    files,
  ];
}
