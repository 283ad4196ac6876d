// Building elements. Text only ever becomes text nodes, so nothing that a user wrote can turn into markup.

/** el("p.note", {hidden: true}, "text", child, [more]); the properties are optional and empty children are skipped. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const properties = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, parts);
}

export function fill(node, ...children) {
  node.replaceChildren(
    ...children.flat(Infinity).filter((child) => child instanceof Node || typeof child === "string"),
  );
  return node;
}

let ids = 0;
export const newId = () => `id${++ids}`;
export const button = (text, onclick, more = {}) => el("button", { type: "button", onclick, ...more }, text);
export const card = (title, ...content) => el("section.card.stack", title && el("h2", title), content);
export const more = (title, ...content) => el("details", el("summary", title), el("div.stack", content));
export const row = (...content) => el("div.row", content);
export const split = (inputs, ...outputs) => el("div.split", el("div.stack", inputs), el("div.stack", outputs));
export const narrowSplit = (...parts) => Object.assign(split(...parts), { className: "split narrow" });
export const placeholder = (text) => el("div.placeholder", text);

/** Tabs from {title: panel}. `node.select(title)` shows one, and `changed(title)` hears of it. */
export function tabs(name, panels, changed = () => {}) {
  const titles = Object.keys(panels);
  const bodies = titles.map((title) =>
    el("div.stack", { role: "tabpanel", id: newId(), ariaLabel: title }, panels[title]),
  );
  const heads = titles.map((title, at) =>
    button(title, () => node.select(title), { role: "tab", "aria-controls": bodies[at].id }),
  );
  const onkeydown = (event) => {
    const step = { ArrowLeft: titles.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (titles.indexOf(node.selected) + step) % titles.length;
    node.select(titles[next]);
    heads[next].focus();
  };
  const node = el("div.stack", el("div.tabs", { role: "tablist", ariaLabel: name, onkeydown }, heads), bodies);
  const mark = (title) => {
    node.selected = title;
    titles.forEach((other, at) => {
      bodies[at].hidden = other !== title;
      heads[at].ariaSelected = other === title;
      heads[at].tabIndex = other === title ? 0 : -1;
    });
  };
  node.select = (title) => {
    mark(title);
    changed(title);
  };
  mark(titles[0]);
  return node;
}

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
