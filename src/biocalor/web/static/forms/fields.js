// Labelled controls, each with a place for its error. `read()` and `write(value)` deal in a request's values;
// `state()` and `restore(state)` in what was typed, whether or not that is valid.
import { Problem } from "../api.js";
import { el, fill, more, newId } from "../dom.js";

/** Makes `node` a field. A dotted name is nested in the request; a field with several `names` reads an object of them. */
export function field(node, name, control, { hint, names = [name], ...access } = {}) {
  const note = hint && el("p.hint", { id: newId() }, hint);
  const error = el("p.error", { id: newId(), role: "alert", hidden: true });
  control.setAttribute("aria-describedby", [note?.id, error.id].join(" ").trim());
  node.classList.add("field");
  node.dataset.options = names.join(" ");
  node.append(...[note, error].filter(Boolean));
  const complain = (message) => {
    error.textContent = message;
    error.hidden = !message;
    control.ariaInvalid = message ? "true" : null;
  };
  node.addEventListener("input", () => complain(""));
  const inert = { read() {}, write() {}, state: () => "", restore() {}, summary: () => "" };
  return Object.assign(node, inert, access, { fieldName: name, fieldNames: names, control, complain });
}

/** Tells the forms that a field was changed: by the user, or `written` by the page. */
export const changed = (node, how = "input") => node.dispatchEvent(new Event(how, { bubbles: true }));

function labelled(name, label, control, options) {
  control.id = newId();
  const set = (value) => (control.value = value ?? "");
  const access = { label, write: set, restore: set, state: () => control.value, summary: () => control.value.trim() };
  return field(el("div", el("label", { htmlFor: control.id }, label), control), name, control, {
    ...access,
    ...options,
  });
}

/** A number as people type it, with a point or a comma; NaN if it is none, and undefined if blank. */
export function parseNumber(text) {
  const digits = text.trim().replace(/\s*%$/, "").replace(",", ".");
  if (!digits) return undefined;
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(digits) ? Number(digits) : NaN;
}

/** With `list`, the value is what that function makes of each part between commas. */
export function text(name, label, { placeholder, required, list, suggestions, ...options } = {}) {
  const control = el("input", { type: "text", placeholder, autocomplete: "off", spellcheck: false });
  const read = () => {
    const typed = control.value.trim();
    if (!typed && required) throw new Problem(required, name);
    const parts = typed.split(",").map((part) => part.trim());
    return typed ? (list ? parts.filter(Boolean).map((part) => list(part, name)) : typed) : undefined;
  };
  const node = labelled(name, label, control, { read, ...options });
  if (suggestions) {
    const offered = el(
      "datalist",
      { id: newId() },
      suggestions.map((value) => el("option", { value })),
    );
    control.setAttribute("list", node.appendChild(offered).id);
  }
  return node;
}

/** With `below`, a detection limit such as <0.02 is taken too. 1,500 is refused where it could be over a thousand. */
export function number(name, label, { placeholder, below, whole, ...options } = {}) {
  const control = el("input", { type: "text", inputMode: "decimal", placeholder, autocomplete: "off" });
  const read = () => {
    const typed = control.value.trim();
    const limit = below && /^<./.test(typed);
    const parsed = parseNumber(limit ? typed.slice(1) : typed);
    if (!below && (whole ? /^[1-9]\d{0,2}[.,]\d{3}$/ : /^[1-9]\d{0,2},\d{3}$/).test(typed)) {
      throw new Problem("If the comma parts thousands, leave it out; if decimals, write a point.", name);
    }
    if (Number.isNaN(parsed) || (whole && parsed % 1)) {
      throw new Problem(`“${typed.slice(0, 20)}” is not a ${whole ? "whole " : ""}number.`, name);
    }
    return limit ? `<${parsed}` : parsed;
  };
  return labelled(name, label, control, { read, ...options });
}

/** Options are {value: text}, or pairs of them. */
export function setOptions(select, options) {
  const chosen = select.value;
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  fill(
    select,
    pairs.map(([value, words]) => el("option", { value }, words)),
  );
  if (pairs.some(([value]) => value === chosen)) select.value = chosen;
  return select;
}

export function choice(name, label, options, { required, usual, ...rest } = {}) {
  const control = setOptions(el("select"), options);
  const initial = () => usual ?? control.options[0]?.value;
  const read = () => {
    if (!control.value && required) throw new Problem(required, name);
    return control.value || undefined;
  };
  const write = (value) =>
    (control.value = [...control.options].some((one) => one.value === value) ? value : initial());
  const summary = () => (control.value === initial() ? "" : control.selectedOptions[0]?.text);
  write();
  return labelled(name, label, control, { read, write, restore: write, summary, ...rest });
}

export function check(name, label, { usual, ...options } = {}) {
  const control = el("input", { type: "checkbox", checked: Boolean(usual) });
  const write = (value) => (control.checked = Boolean(value ?? usual));
  const read = () => (control.checked === Boolean(usual) ? undefined : control.checked);
  const summary = () => ({ true: "yes", false: "no" })[read()] ?? "";
  const access = { label, read, write, restore: write, state: () => control.checked, summary };
  return field(el("div", el("label.check", control, label)), name, control, { ...access, ...options });
}

/** A box to tick for each of the values that `node.offer(values)` lists. */
export function ticks(name, label, empty) {
  const boxes = el("div.boxes");
  let offered = [];
  const state = () => [...boxes.querySelectorAll(":checked")].map((box) => box.value).sort();
  function show(ticked) {
    const box = (value) =>
      el("label.check", el("input", { type: "checkbox", value, checked: ticked.includes(value) }), value);
    fill(boxes, offered.length ? offered.map(box) : el("p.hint", empty));
  }
  function write(ticked = []) {
    offered = [...new Set([...offered, ...ticked])];
    show(ticked);
  }
  const access = { read: () => (state().length ? state() : undefined), write, restore: write, state };
  const node = Object.assign(group(name, label, boxes), access, { summary: () => state().join(", ") });
  node.offer = (values) => {
    const ticked = state();
    offered = values;
    show(ticked);
    if (`${ticked}` !== `${state()}`) changed(node, "written");
  };
  show([]);
  return node;
}

export function slider(name, label, { unit, ...range }) {
  const control = el("input", { type: "range", id: newId(), ...range });
  const shown = el("span.reading", { ariaHidden: true });
  const show = () => (control.ariaValueText = shown.textContent = `${control.value} ${unit}`);
  const write = (value) => {
    control.value = value ?? range.value;
    show();
  };
  control.addEventListener("input", show);
  show();
  const node = el("div.slider", el("label", { htmlFor: control.id }, label), shown, control);
  return field(node, name, control, {
    label,
    read: () => Number(control.value),
    write,
    restore: write,
    state: () => control.value,
  });
}

/** Fields that belong together, with a place for an error that concerns them all. */
export function group(name, legend, ...content) {
  const node = el("fieldset.stack", el("legend", legend), content);
  return field(node, name, Object.assign(node, { tabIndex: -1 }), { label: legend });
}

/** Fields that are seldom needed. Whatever is set in them shows beside the title, so it is never hidden. */
export function folded(title, ...content) {
  const set = el("small.set");
  const node = more([title, set], content);
  watch(node, () => {
    const said = fieldsIn(node).filter((one) => one.summary());
    set.textContent = said.map((one) => `${one.label}: ${one.summary()}`).join(" · ");
  });
  return node;
}

export const fieldsIn = (roots) =>
  [roots]
    .flat()
    .flatMap((root) => [root, ...root.querySelectorAll(".field")])
    .filter((node) => node.fieldName);

/** A field is out of use when it, or a part of its form that holds it, is hidden. */
export function fieldsInUse(roots) {
  return [roots].flat().flatMap((root) =>
    fieldsIn(root).filter((node) => {
      const hidden = node.closest("[hidden]");
      return !hidden || !root.contains(hidden);
    }),
  );
}

export function values(roots) {
  const found = {};
  for (const node of fieldsInUse(roots)) {
    const value = node.read();
    const [name, inner] = node.fieldName.split(".");
    if (value === undefined) continue;
    if (!inner && name in found)
      throw new Problem("This is both typed in and given as a file. Keep one of them.", name);
    Object.assign(
      found,
      node.fieldNames.length > 1 ? value : { [name]: inner ? { ...found[name], [inner]: value } : value },
    );
  }
  return found;
}

/** Sets every field: to its entry in `given`, or else to its blank state. */
export function write(roots, given) {
  for (const node of fieldsIn(roots)) {
    const [name, inner] = node.fieldName.split(".");
    const value = node.fieldNames.length > 1 ? given : inner ? given[name]?.[inner] : given[name];
    const isFile = [value].flat()[0] instanceof File;
    node.write(isFile === Boolean(node.files) ? value : undefined); // a table may have a grid and a file field
    node.complain("");
  }
  for (const node of fieldsIn(roots)) changed(node, "written");
}

/** Calls `update` now, and whenever a field within `root` is changed by the user or by `write`. */
export function watch(root, update) {
  for (const name of ["input", "written"]) root.addEventListener(name, update);
  update();
}
