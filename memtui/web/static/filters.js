// The history's filters. The form only writes the address and shows what it says.

const FIELDS = ["text", "path", "since", "until"];
const filtersIn = (options) => new URLSearchParams([...options].filter(([name, value]) => value && [...FIELDS, "tag"].includes(name)));
const isDay = (text) => /^(?!0000)\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** The commits that touch a path that contains `wanted`, or an earlier name of such a file. */
function touching(wanted) {
  const earlier = new Set();
  const matches = (path) => path && (earlier.has(path) || fold(path).includes(wanted));
  return data.commits.filter((commit) => {
    const files = commit.diff?.files.filter((file) => matches(file.path) || matches(file.oldPath)) ?? [];
    for (const file of files) if (file.oldPath) earlier.add(file.oldPath);
    return files.length;
  });
}

/** Whether each word is in the change's message, author or agents, or starts the id of a commit in it. */
function describes(words, change) {
  change.folded ??= fold([change.subject, change.synopsis, change.body, change.author, change.agent, change.parentAgent].join("\n"));
  const startsId = (word) => word.length >= SHORTEST_ID && [change.id, ...(change.commits ?? [])].some((id) => id.startsWith(word));
  return words.every((word) => change.folded.includes(word) || startsId(word));
}

function filteredCommits(filters) {
  const [tags, words, path] = [filters.getAll("tag"), wordsOf(filters.get("text") ?? ""), fold(filters.get("path") ?? "").trim()];
  const bound = (name, clock) => (isDay(filters.get(name)) ? new Date(`${filters.get(name)}T${clock}`) / 1000 : undefined);
  const [since = -Infinity, until = Infinity] = [bound("since", "00:00:00"), bound("until", "23:59:59")];
  return (path ? touching(path) : data.commits).filter(
    (commit) => commit.time >= since && commit.time <= until && (!tags.length || tags.includes(commit.tag)) && (!words.length || describes(words, commit)),
  );
}

function showFilters(filters) {
  for (const name of FIELDS) {
    const [field, value] = [$(`#filters [name=${name}]`), filters.get(name) ?? ""];
    setField(field, field.type !== "date" || isDay(value) ? value : "");
  }
  for (const box of $$("#filters [name=tag]")) box.checked = filters.getAll("tag").includes(box.value);
  $("#more-filters .badge").textContent = [...filters.keys()].filter((name) => name !== "text").length || "";
  $("#clear-filters").hidden = !filters.size;
}

if (data.history) {
  const [form, more] = [$("#filters"), $("#more-filters")];
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => go(address("history", "", new FormData(form)), true);
  more.onclick = () => (more.ariaExpanded = String(more.ariaExpanded !== "true"));
}
