// One file, rendered or as source.

function drawSource(text, marked) {
  const lines = text.replace(/\n$/, "").split("\n");
  return el("div.source", lines.map((line, index) => el(index + 1 === marked ? "div.marked" : "div", el("span", shown(line)))));
}

/** By GitHub's anchor, which numbers a repeated heading, or else by its letters and digits alone. */
function findHeading(prose, wanted) {
  const slug = (text) => fold(text).trim().replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "").replaceAll(" ", "-");
  const letters = (text) => slug(text).replace(/[_-]/g, "");
  const [headings, repeats] = [$$("[data-heading]", prose), new Map()];
  const anchors = headings.map(({ dataset }) => {
    const anchor = slug(dataset.heading);
    const earlier = repeats.get(anchor) ?? 0;
    repeats.set(anchor, earlier + 1);
    return earlier ? `${anchor}-${earlier}` : anchor;
  });
  return headings[anchors.indexOf(slug(wanted))] ?? headings.find((each) => letters(each.dataset.heading) === letters(wanted));
}

const memoryPane = {
  empty: "This memory has no files.",
  prepare() {},
  draw(key, options) {
    const index = data.files.findIndex((file) => file.path === key);
    const { text } = data.files[index];
    const page = $(`#file-${index}`).content.cloneNode(true);
    if (text === null) return page;
    const [line, heading] = [Number(options.get("line")), options.get("heading")];
    const prose = $(".prose", page);
    const target = heading && findHeading(prose, heading);
    if (target) target.classList.add("marked");
    else if (heading) prose.before(el("p.notice", shown(`This file has no heading “${heading}”.`)));
    let current = prose;
    const view = (source) => {
      const next = source ? drawSource(text, line) : prose;
      current.replaceWith(next);
      current = next;
    };
    const source = options.has("view") ? options.get("view") === "source" : line > 0;
    if (source) view(true);
    const choose = (chosen) => {
      view(chosen);
      remember({ view: chosen ? "source" : line > 0 && "rendered" });
    };
    $(".head", page).append(toggle(["Rendered", "Source"], source, choose));
    return page;
  },
};
