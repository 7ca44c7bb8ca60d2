// History and Review: both are a list of changes, and one change read in full.

const BATCH = 50; // frame.css and phone.css reserve the height of this many rows
const withoutType = (subject) => subject.replace(/^\w+(\([\w -]+\))?!?: /, "") || "(no message)";
const costInk = (cost) => (cost > 0 ? "dearer" : cost < 0 ? "cheaper" : "muted");

function changeRow(change, section, query = "") {
  const worst = change.warnings?.[0];
  const row = link(
    "a.row",
    address(section, change.id) + query,
    el("span.age", change.time && age(change.time)),
    section === "review"
      ? el(`b.alarm.${worst?.serious ? "error" : "warning"}`, worst && (worst.serious ? "!!" : "!"))
      : el(`span.tag.tag-${change.tag}`, change.tag),
    el("span.grow", change.synopsis ?? withoutType(change.subject)),
    el(`span.number.${costInk(change.cost)}`, "cost" in change && signed(change.cost)),
  );
  row.dataset.key = change.id;
  return row;
}

/** The link is there only if it leads somewhere: an agent that has only proposed has no commit. */
function drawAgent(id) {
  const filters = new URLSearchParams({ text: id });
  const { length } = filteredCommits(filters);
  return [copyable(id), length && [" ", link("a.commits", address("history", "", filters), count(length, "commit"))]];
}

function drawChange(change, options) {
  const fields = Object.entries({
    [change.group ? "Item" : "Commit"]: copyable(change.id),
    Agent: change.agent && drawAgent(change.agent),
    "Parent agent": change.parentAgent && drawAgent(change.parentAgent),
    Transcript: change.transcript && copyable(change.transcript),
    Branch: change.branch && copyable(change.branch),
    "In context": change.cost ? `${signed(change.cost)} tokens` : null,
    State: change.group && [change.group, change.fit].filter(Boolean).join(" · "),
  }).filter(([, value]) => value);
  const who = change.tag && [el(`span.pill.tag-${change.tag}`, change.tag), ` ${change.author} · ${moment(change.time)}`];
  return [
    el("header.head", el("div.grow", el("h2", shown(change.subject || "(no message)")), el("p.meta", who))),
    change.warnings?.map((warning) => el(warning.serious ? "p.notice.serious" : "p.notice", shown(warning.text))),
    change.body && el("p.message", shown(change.body)),
    el("dl.fields", fields.map(([name, value]) => [el("dt", name), el("dd", value)])),
    drawDiff(change.diff, options),
  ];
}

/** In batches, so that the browser lays out only those that are in view. */
function listed(section, items) {
  const rows = items.flat().filter(Boolean);
  for (const row of rows) if (row.dataset.key) row.tabIndex = -1;
  const batch = (_, index) => el("div.batch", rows.slice(index * BATCH, (index + 1) * BATCH));
  fill($(`#${section} .list`), Array.from({ length: Math.ceil(rows.length / BATCH) }, batch));
}

const historyPane = {
  empty: data.commits.length ? "No commit matches." : "No commits yet.",
  /** An address that names a commit clears the filters that would hide it. */
  prepare() {
    const filters = filtersIn(here.options);
    const isNamed = (commit) => commit.id.startsWith(here.key);
    const commits = filteredCommits(filters);
    if (here.key && filters.size && !commits.some(isNamed)) {
      for (const name of filters.keys()) here.options.delete(name);
      return this.prepare();
    }
    showFilters(filters);
    const query = filters.size ? `?${filters}` : "";
    if (query === this.listedFor) return;
    this.listedFor = query;
    listed("history", commits.map((commit) => changeRow(commit, "history", query)));
    const part = commits.length < data.commits.length ? `${number(commits.length)} of ` : "";
    $("#shown").textContent = part + count(data.commits.length, "commit");
  },
  draw: (key, options) => drawChange(data.commits.find((commit) => commit.id === key), options),
};

const reviewPane = {
  empty: "Nothing waits for review.",
  prepare() {
    if ($("#review .row")) return;
    const heading = (item, index) => item.group !== data.reviews[index - 1]?.group && el("h2.group", item.group);
    listed("review", data.reviews.map((item, index) => [heading(item, index), changeRow(item, "review")]));
  },
  draw: (key, options) => drawChange(data.reviews.find((item) => item.id === key), options),
};

if (data.history) {
  if (data.agent) fill($("#agent"), drawAgent(data.agent));
  const recent = data.commits.slice(0, 6).map((commit) => changeRow(commit, "history"));
  fill($("#recent"), recent.length ? recent : [el("p.muted", historyPane.empty)]);
}
