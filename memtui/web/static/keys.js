// The keyboard, with the app's letters where it has them.

function switchTheme() {
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  writeAddress();
}

/** Move by `step` rows, or to an end if it is infinite. */
function move(step) {
  const section = activeSection();
  const isList = Boolean(panes[section.id]);
  const rows = $$(isList ? ".list .row" : "a[href]", section);
  const index = rows.indexOf(isList ? $(".row[aria-current]", section) : document.activeElement);
  const row = rows[Math.max(0, Math.min(rows.length - 1, index + step))];
  if (row && isList) go(row.getAttribute("href"), true);
  row?.focus();
}

function show(name) {
  if (name !== here.section) $(`.top nav a[data-section=${name}]`)?.click();
  if (name === here.section) ($(".row[aria-current]", activeSection()) ?? activeSection()).focus({ preventScroll: true });
}

const KEYS = {
  ...Object.fromEntries(["overview", "memory", "history", "review", "health"].map((name, index) => [index, () => show(name)])),
  j: () => move(1),
  k: () => move(-1),
  g: () => move(-Infinity),
  G: () => move(Infinity),
  v: () => $(".toggle [aria-pressed=false]", activeSection())?.click(),
  T: switchTheme,
  "/": () => {
    $("#query").focus();
    $("#query").select();
  },
  f: () => {
    show("history");
    $("#filters input")?.focus();
  },
};
const LIST_KEYS = { ArrowDown: KEYS.j, ArrowUp: KEYS.k, Home: KEYS.g, End: KEYS.G };
const FIELD_KEYS = { ArrowDown: () => move(0), Enter: () => move(0), Escape: () => document.activeElement.blur() };

function actionFor({ key, target }) {
  if (target.matches("input[type=search]")) return FIELD_KEYS[key];
  if (target.matches("input[type=date]")) return undefined;
  if (key === "Escape") return () => $(".row[aria-current]", activeSection())?.focus();
  if (key === "Enter" && target.matches(".row[aria-current]") && !phone.matches) return () => $(".reader", activeSection()).focus();
  return KEYS[key] ?? (target.matches(".row, .result") ? LIST_KEYS[key] : undefined);
}

$("#theme").onclick = switchTheme;
addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
