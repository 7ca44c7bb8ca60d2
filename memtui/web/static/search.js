// Searches the files, their earlier wordings, the commits and the review items.

const MOST_RESULTS = 100;
const EXCERPT = 240;
const textOf = (side) => side?.slice(1).join("");
const dateOf = (change) => (change.time ? day(change.time) : "not committed");
const oneLine = (text) => fold(text).replace(/\s+/g, " ").trim();
const OPENS_BLOCK = /^([-*+] |\d+[.)] |[#|§]|```|~~~|---)/;
let corpus;

/** Each changed row of a diff, with the address that shows it. */
function* changedRows(change, section) {
  for (const [fileIndex, file] of (change.diff?.files ?? []).entries()) {
    for (const [rowIndex, row] of file.rows.entries()) {
      if (row.change) yield { row, path: file.path, href: () => address(section, change.id, { row: `${fileIndex}.${rowIndex}` }) };
    }
  }
}

/** For each file by its present name: its last change, when each line was last written, and its earlier names. */
function fileHistories() {
  const histories = new Map(data.files.map((file) => [file.path, { written: new Map(), renames: [] }]));
  const named = new Map(histories);
  for (const commit of data.commits) {
    for (const file of commit.diff?.files ?? []) {
      const past = named.get(file.path);
      if (!past) continue;
      past.changed ??= commit.time;
      if (file.oldPath) {
        named.delete(file.path);
        named.set(file.oldPath, past);
        past.renames.push(file.oldPath);
      }
      for (const row of file.rows) {
        const lines = row.new && ["added", "reworded"].includes(row.change) ? textOf(row.new).split("\n") : [];
        for (const line of lines) if (!past.written.has(line.trim())) past.written.set(line.trim(), commit.time);
      }
    }
  }
  return histories;
}

/** A line that is no whole fact, or stands twice in its file, has only the file's date. */
function presentEntries() {
  const [histories, files, paragraphs] = [fileHistories(), [], []];
  for (const file of data.files) {
    const { changed, written, renames } = histories.get(file.path);
    const date = (time) => (file.uncommitted ? "not committed" : time ? `written ${day(time)}` : changed && `file changed ${day(changed)}`);
    const where = () => [renames.length && `once ${renames.join(", ")}`, file.description, date()];
    files.push({ text: file.path, folded: fold([file.path, ...renames].join("\n")), where, href: () => address("memory", file.path) });
    const all = (file.text ?? "").split("\n").map((line) => line.trim());
    let previous;
    all.forEach((text, index) => {
      const where = () => [`${file.path}:${index + 1}`, date(all.indexOf(text) === all.lastIndexOf(text) && written.get(text))];
      const line = text && { text, folded: oneLine(text), where, href: () => address("memory", file.path, { line: index + 1 }) };
      if (line) {
        const runsOn = file.is_prose && previous && !OPENS_BLOCK.test(text) && !/^(#|---)/.test(previous.text);
        if (!runsOn) paragraphs.push([]);
        paragraphs.at(-1).push(line);
      }
      previous = line;
    });
  }
  return { files, paragraphs };
}

/** The lines that hold the words, or else the whole paragraph if it does: a fact may be wrapped anywhere. */
function foundIn(paragraph, holds) {
  const lines = paragraph.filter((line) => holds(line.folded));
  if (lines.length || paragraph.length < 2) return lines;
  const joined = (name) => paragraph.map((line) => line[name].replace(/^>[> ]*/, "")).join(" ");
  return holds(joined("folded")) ? [{ ...paragraph[0], text: joined("text") }] : [];
}

/** What commits reworded or removed, newest first. A merge repeats its branch's changes, which are listed once. */
function pastEntries() {
  const entries = data.commits.flatMap((commit) =>
    [...changedRows(commit, "history")]
      .filter(({ row }) => row.old && row.change !== "moved")
      .map(({ row, path, href }) => {
        const [text, became] = [textOf(row.old), textOf(row.new) ?? row.became];
        const where = () => [path, `${became ? "reworded" : "forgotten"} ${day(commit.time)}`, commit.id.slice(0, 7)];
        return { text, folded: oneLine(text), became, next: became && oneLine(became), path, isMerge: commit.tag === "merge", where, href };
      }),
  );
  const name = (entry) => `${entry.path}\n${entry.folded}\n${entry.next}`;
  const original = new Set(entries.filter((entry) => !entry.isMerge).map(name));
  return entries.filter((entry) => !(entry.isMerge && original.has(name(entry))));
}

function changeEntry(change, section) {
  const where = () => [change.id.slice(0, 7), change.author ?? change.group, dateOf(change)];
  return { text: [change.synopsis, change.subject, change.body].filter(Boolean).join(" · "), change, where, href: () => address(section, change.id) };
}

function reviewEntries(item) {
  const facts = [...changedRows(item, "review")].map(({ row, path, href }) => {
    const sides = row.change === "reworded" ? [row.old, row.new] : [row.new ?? row.old];
    const text = sides.filter(Boolean).map(textOf).join(" → ");
    return { text, folded: oneLine(text), where: () => [path, row.change, dateOf(item), item.id.slice(0, 7)], href };
  });
  return [changeEntry(item, "review"), ...facts];
}

function find(words) {
  corpus ??= {
    ...presentEntries(),
    past: pastEntries(),
    commits: data.commits.map((commit) => changeEntry(commit, "history")),
    reviews: data.reviews.flatMap(reviewEntries),
  };
  const holds = (text) => words.every((word) => text.includes(word));
  const matching = (entries) => entries.filter((entry) => (entry.change ? describes(words, entry.change) : holds(entry.folded)));
  // A wording is also found by the words of any that came after it.
  const reached = new Set();
  const past = corpus.past.filter(({ folded, next }) => (holds(folded) || (next && (holds(next) || reached.has(next)))) && reached.add(folded));
  return {
    Files: matching(corpus.files),
    "In memory now": corpus.paragraphs.flatMap((paragraph) => foundIn(paragraph, holds)),
    "Earlier wordings": past.filter((entry) => entry.became),
    Forgotten: past.filter((entry) => !entry.became),
    Commits: matching(corpus.commits),
    "In review": matching(corpus.reviews),
  };
}

function excerpt(text, words) {
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})`, "i");
  const start = text.length > EXCERPT ? Math.max(0, text.search(pattern) - EXCERPT / 3) : 0;
  const part = (start ? "…" : "") + text.slice(start, start + EXCERPT) + (text.length > start + EXCERPT ? "…" : "");
  return part.split(pattern).map((run, index) => (index % 2 ? el("mark", run) : shown(run)));
}

function drawResult(entry, words) {
  const became = entry.became && el("span.became", "became ", excerpt(entry.became, words));
  return link("a.result", entry.href(), el("span", excerpt(entry.text, words)), became, el("small", entry.where().filter(Boolean).join(" · ")));
}

function search(query) {
  const words = wordsOf(query);
  const groups = Object.entries(words.length ? find(words) : {}).flatMap(([title, found]) => {
    const results = found.slice(0, MOST_RESULTS).map((entry) => drawResult(entry, words));
    const size = `${found.length > MOST_RESULTS ? `the first ${MOST_RESULTS} of ` : ""}${number(found.length)}`;
    return found.length ? [el("h2.group", title, el("small", size)), el("div.card.flush", results)] : [];
  });
  fill($("#results"), groups.length ? groups : [el("p.empty", words.length ? `Nothing holds “${query}”.` : "Type to search.")]);
}
