// Draws the rows that service/export.py makes. A side is [line, kept text, changed text, kept text, ...].

const SIGNS = { added: "+", removed: "−", reworded: "~", moved: "→" };
const VERBS = { added: "learned", reworded: "reworded", removed: "forgot", moved: "moved" };
const OPEN_ROWS = 400;
const filePaths = new Set(data.files.map((file) => file.path));

function drawSide(row, name, isMarked) {
  if (!row[name]) return el(`div.cell.${name}.absent`);
  const [line, ...runs] = row[name];
  const words = runs.map((run, index) => (index % 2 ? el(name === "old" ? "del" : "ins", shown(run)) : shown(run)));
  return el(
    `div.cell.${name}.${row.change ?? "same"}${isMarked ? ".marked" : ""}`,
    el("span.line-number", String(line)),
    el("span.sign", SIGNS[row.change]),
    el("span.text", words, row.note && (name === "new" || !row.new) ? el("small", row.note) : null),
  );
}

function drawRow(row, isMarked) {
  if (row.skipped) return el("div.skipped", `${number(row.skipped)} unchanged${row.place ? `, then under ${row.place}` : ""}`);
  return [drawSide(row, "old", isMarked), drawSide(row, "new", isMarked)];
}

/** A closed file's rows are drawn when it is opened. */
function drawFile(file, open, markedRow) {
  const path = filePaths.has(file.path) ? link("a", address("memory", file.path), file.path) : file.path;
  const title = el("summary", el("b", file.oldPath && `${file.oldPath} → `, path), el("small", file.action));
  const rows = el(file.rows.some((row) => row.old) && file.rows.some((row) => row.new) ? "div.rows" : "div.rows.single");
  const details = el("details.file", title, file.notes.map((note) => el("div.skipped", note)), rows);
  details.ontoggle = () => details.open && !rows.firstChild && fill(rows, file.rows.map((row, index) => drawRow(row, index === markedRow)));
  details.open = open;
  details.ontoggle();
  return details;
}

/** `row` names the file and row to mark, and `flipped` the files that the reader opened or closed. */
function drawDiff(diff, options) {
  if (!diff) return el("p.notice", "This diff was left out to keep the page small. memtui shows it.");
  let room = OPEN_ROWS;
  const [markedFile, markedRow] = options.get("row")?.split(".").map(Number) ?? [];
  const flipped = options.get("flipped")?.split(".").map(Number) ?? [];
  const usual = diff.files.map((file, index) => (room -= file.rows.length) > 0 || index === markedFile);
  const drawn = diff.files.map((file, index) => drawFile(file, usual[index] !== flipped.includes(index), index === markedFile && markedRow));
  const unified = options.get("view") === "unified";
  const files = el(unified ? "div.diff.unified" : "div.diff", drawn);
  const noteFlips = () => remember({ flipped: drawn.flatMap((each, index) => (each.open === usual[index] ? [] : index)).join(".") });
  // The event comes late, perhaps when another place is shown.
  files.addEventListener("toggle", () => files.offsetParent && noteFlips(), true);
  const choose = (chosen) => remember({ view: files.classList.toggle("unified", chosen) && "unified" });
  const counts = Object.entries(diff.counts).map(([change, n]) => el(`b.${change}`, `${VERBS[change]} ${number(n)}`));
  const scope = el("span.muted", `${counts.length ? "in" : "no facts changed in"} ${count(diff.files.length, "file")}`);
  return [
    el("div.summary", el("span.grow", counts, scope), toggle(["Side by side", "Unified"], unified, choose)),
    diff.notes.map((note) => el("p.notice", note)),
    files,
  ];
}
