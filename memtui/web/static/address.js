// The address holds all that is shown, as #section/key?options, so Back, a reload and a bookmark return to it.

const root = document.documentElement;
let here; // the address now, without the theme
let pendingWrite;

function address(section, key = "", options = {}) {
  const query = String(new URLSearchParams([...new URLSearchParams(options)].filter(([, value]) => value)));
  return `#${section}${key && `/${key.split("/").map(encodeURIComponent).join("/")}`}${query && `?${query}`}`;
}

function readAddress(hash) {
  const [, name, key = "", options] = hash.match(/^#?([^/?]*)(?:\/([^?]*))?\??(.*)/s);
  const section = $$("main > section").some((each) => each.id === name) ? name : "overview";
  try {
    return { section, key: decodeURIComponent(key), options: new URLSearchParams(options) };
  } catch {
    return { section, key: "", options: new URLSearchParams() };
  }
}

/** The state marks an entry as visited, which tells Back and Forward from an address that was typed. */
function writeAddress() {
  clearTimeout(pendingWrite);
  const hash = address(here.section, here.key, [...here.options, ["theme", root.dataset.theme ?? ""]]);
  if (hash !== location.hash || !history.state) history.replaceState("visited", "", hash);
}

/** Sets options, or removes those that are empty. Browsers refuse a flood of writes, so it waits for a pause. */
function remember(options = {}) {
  for (const [name, value] of Object.entries(options)) {
    if (value) here.options.set(name, value);
    else here.options.delete(name);
  }
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(writeAddress, 100);
}
