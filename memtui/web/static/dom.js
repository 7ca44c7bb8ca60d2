// What the other scripts share. They are joined into one module, and all text enters the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const phone = matchMedia("(max-width: 800px)");
const STAND_IN = /(‹(?:U\+[0-9A-F]{4,6}|0x[0-9A-F]{2})›|[\u2400-\u241f])/;
const SHORTEST_ID = 4;
const AGES = [[31536000, "y"], [2592000, "mo"], [604800, "w"], [86400, "d"], [3600, "h"], [60, "min"]];

/** An element from "tag.class.class" and its children; those that are false, null or empty are skipped. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  fill(node, children);
  return node;
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
}

const link = (name, href, ...children) => Object.assign(el(name, children), { href });
const number = (value) => String(value).replace(/\B(?=(\d{3})+$)/g, ",");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const signed = (value) => (value ? `${data.exact ? "" : "≈"}${value > 0 ? "+" : "−"}${number(Math.abs(value))}` : "0");
const fold = (text) => text.normalize("NFC").toLowerCase();
/** Words in quotation marks count as one. */
const wordsOf = (text) =>
  [...fold(text).matchAll(/["“„]([^"“”]+)["“”]|[^\s"“”„]+/g)].map(([word, phrase]) => (phrase ?? word).replace(/\s+/g, " ").trim()).filter(Boolean);
const day = (time) => new Date(time * 1000).toLocaleDateString("en-GB", { dateStyle: "medium" });
const moment = (time) => new Date(time * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** Text with what stands for a hidden character marked. */
const shown = (text) => text.split(STAND_IN).map((part, index) => (index % 2 ? el("span.stand-in", part) : part));

/** As of when the page was written. */
function age(time) {
  const unit = AGES.find(([span]) => data.now - time >= span);
  return unit ? `${Math.floor((data.now - time) / unit[0])} ${unit[1]}` : "now";
}

/** Leaves a field alone if it has the value, since setting it moves the caret. */
function setField(field, value) {
  if (field.value !== value) field.value = value;
}

/** Text that one click selects whole, and a button that copies it. */
function copyable(text) {
  const [value, button] = [el("span.whole", shown(text)), el("button.copy", "Copy")];
  button.onclick = () => {
    getSelection().selectAllChildren(value);
    // Unlike navigator.clipboard, this also works on a page that is served over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
  button.onblur = () => (button.textContent = "Copy");
  return [value, " ", button];
}

/** Two buttons, for the two ways of viewing something. */
function toggle(labels, second, choose) {
  const buttons = labels.map((label, index) => {
    const button = el("button", label);
    button.setAttribute("aria-pressed", Boolean(index) === second);
    button.onclick = () => {
      for (const each of buttons) each.setAttribute("aria-pressed", each === button);
      choose(Boolean(index));
    };
    return button;
  });
  return el("div.toggle", buttons);
}
