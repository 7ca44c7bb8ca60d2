// Shows what the address says. Nothing else decides what is on the screen.

const panes = { memory: memoryPane, history: historyPane, review: reviewPane };
const HOW_SHOWN = ["list", "scroll", "view", "flipped"];
const lastView = {};
const activeSection = () => $(`main > #${here.section}`);
const scrollers = (section) => ({ list: $(".list", section), scroll: $(".reader", section) ?? section });
const pointsInside = (options) => options.has("line") || options.has("heading");

/** A commit's id may be shortened, as everywhere in git. */
function rowFor(key, rows) {
  if (!key) return rows[0];
  const isShortId = here.section !== "memory" && key.length >= SHORTEST_ID;
  return rows.find((row) => row.dataset.key === key) ?? (isShortId && rows.find((row) => row.dataset.key.startsWith(key)));
}

/** Returns the selected row. */
function showPane(section) {
  const [pane, { key, options }] = [panes[section.id], here];
  pane.prepare();
  const rows = $$(".list .row", section);
  const [row, previous] = [rowFor(key, rows), $(".row[aria-current]", section)];
  if (previous) Object.assign(previous, { ariaCurrent: null, tabIndex: -1 });
  if (row) Object.assign(row, { ariaCurrent: "true", tabIndex: 0 });
  section.classList.toggle("reading", Boolean(key));
  if (!rows.length) fill($(".list", section), [el("p.empty", pane.empty)]);
  fill($(".reader", section), [
    link("a.back", address(section.id, "", filtersIn(options)), "← Back to the list"),
    row ? pane.draw(row.dataset.key, options) : el("p.empty", key ? "That is not in this page." : pane.empty),
  ]);
  return row;
}

function restoreScroll(section, row, isNew) {
  for (const [name, box] of Object.entries(scrollers(section))) if (box) box.scrollTop = Number(here.options.get(name));
  if (row && here.key && (isNew || !here.options.has("list"))) row.scrollIntoView({ block: "nearest" });
  const marked = !here.options.has("scroll") && $(".marked", section);
  if (marked) marked.scrollIntoView({ block: here.options.has("heading") ? "start" : "center" });
}

/** A pane that a phone hides keeps the position that it had. */
function rememberScroll() {
  for (const [name, box] of Object.entries(scrollers(activeSection()))) {
    if (box?.offsetParent && (box.scrollTop || here.options.has(name))) remember({ [name]: String(Math.round(box.scrollTop)) });
  }
}

/** The tab of a section that is left leads back to the same place, and that of the present one to its list. */
function route(target, isNew) {
  const tab = (name) => $(`.top nav a[data-section=${name}]`) ?? {};
  if (here) {
    Object.assign(tab(here.section), { href: address(here.section, here.key, here.options), ariaCurrent: null });
    if (!pointsInside(here.options)) lastView[here.section] = here.options.get("view");
  }
  here = target;
  const [section, { key, options }] = [activeSection(), here];
  Object.assign(tab(section.id), { href: address(section.id, "", filtersIn(options)), ariaCurrent: "page" });
  if (isNew && !options.has("view") && !pointsInside(options)) remember({ view: lastView[section.id] });
  for (const each of $$("main > section")) each.hidden = each !== section;
  setField($("#query"), section.id === "search" ? key : "");
  if (section.id === "search") search(key);
  restoreScroll(section, panes[section.id] && showPane(section), isNew);
  rememberScroll();
  if (!document.activeElement.offsetParent) ($(".reader", section) ?? section).focus({ preventScroll: true });
}

/** With `replace`, it adds no step to Back. A list that stays the same stays where it is. */
function go(hash, replace = false) {
  const target = readAddress(hash);
  const placeOf = ({ section, key, options }) => address(section, key, [...options].filter(([name]) => !HOW_SHOWN.includes(name)));
  const listOf = ({ section, options }) => address(section, "", filtersIn(options));
  rememberScroll();
  if (listOf(target) === listOf(here) && here.options.has("list")) target.options.set("list", here.options.get("list"));
  const isStep = !replace && placeOf(target) !== placeOf(here);
  if (isStep) {
    writeAddress();
    history.pushState(null, "", hash);
  }
  route(target, true);
  (isStep ? writeAddress : remember)();
}

/** The theme is the reader's and not the place's, so Back keeps the one that was chosen last. */
function followBrowser() {
  const target = readAddress(location.hash);
  const theme = target.options.get("theme");
  if ((!here || !history.state) && ["light", "dark"].includes(theme)) root.dataset.theme = theme;
  target.options.delete("theme");
  route(target, false);
  writeAddress();
}

history.scrollRestoration = "manual";
addEventListener("popstate", followBrowser);
addEventListener("scroll", rememberScroll, true);
addEventListener("click", (event) => {
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(hash);
});
$("#query").oninput = (event) => go(address("search", event.target.value), here.section === "search");
followBrowser();
