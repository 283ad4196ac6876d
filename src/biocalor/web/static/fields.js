// Labelled controls. Each is an element with `fieldName`, `read()` and `write(value)`, and a place for its error.
import { Problem } from "./api.js";
import { el, fill, newId } from "./dom.js";
import { BASES, LABELS } from "./words.js";

/** Makes `node` a field. A dotted name, such as maximum.ash, is nested in the request. */
export function field(node, name, control, { read = () => undefined, write = () => {}, hint } = {}) {
  const note = hint && el("p.hint", { id: newId() }, hint);
  const error = el("p.error", { id: newId(), role: "alert", hidden: true });
  control.setAttribute("aria-describedby", [note?.id, error.id].join(" ").trim());
  node.classList.add("field");
  node.append(...[note, error].filter(Boolean));
  const complain = (message) => {
    error.textContent = message;
    error.hidden = !message;
    control.ariaInvalid = message ? "true" : null;
  };
  node.addEventListener("input", () => complain(""));
  return Object.assign(node, { fieldName: name, control, read, write, complain });
}

function labelled(name, label, control, { unit, ...options }) {
  control.id = newId();
  const caption = el("label", { htmlFor: control.id }, label, unit && el("span.unit", ` (${unit})`));
  return field(el("div", caption, control), name, control, {
    write: (value) => (control.value = value ?? ""),
    ...options,
  });
}

/** A number as people type it, with a point or a comma; NaN if it is none, and undefined if blank. */
export function parseNumber(text) {
  const digits = text.trim().replace(/\s*%$/, "").replace(",", ".");
  if (!digits) return undefined;
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(digits) ? Number(digits) : NaN;
}

export function text(name, label, { placeholder, required, list, ...options } = {}) {
  const control = el("input", { type: "text", placeholder, autocomplete: "off", spellcheck: false });
  const read = () => {
    const typed = control.value.trim();
    if (!typed && required) throw new Problem(required, name);
    return typed
      ? list
        ? typed
            .split(",")
            .map((part) => part.trim())
            .filter(Boolean)
        : typed
      : undefined;
  };
  return labelled(name, label, control, { read, ...options });
}

/** With `below`, a detection limit such as <0.02 is taken too. With `large`, 1,500 is refused as ambiguous. */
export function number(name, label, { value = "", placeholder, below, large, ...options } = {}) {
  const control = el("input", { type: "text", inputMode: "decimal", value, placeholder, autocomplete: "off" });
  const read = () => {
    const typed = control.value.trim();
    const limit = below && /^<./.test(typed);
    const parsed = parseNumber(limit ? typed.slice(1) : typed);
    if (Number.isNaN(parsed)) throw new Problem(`“${typed.slice(0, 20)}” is not a number.`, name);
    if (large && /^[1-9]\d{0,2}[.,]\d{3}$/.test(typed)) throw new Problem("Leave out the thousands separator.", name);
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

export function choice(name, label, options, { required, ...rest } = {}) {
  const control = setOptions(el("select"), options);
  const read = () => {
    if (!control.value && required) throw new Problem(required, name);
    return control.value || undefined;
  };
  return labelled(name, label, control, {
    read,
    write: (value) => (control.value = value ?? control.options[0]?.value),
    ...rest,
  });
}

export function check(name, label = LABELS[name], options = {}) {
  const control = el("input", { type: "checkbox" });
  const access = { read: () => control.checked || undefined, write: (value) => (control.checked = Boolean(value)) };
  return field(el("div", el("label.check", control, label)), name, control, { ...access, ...options });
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
  return field(node, name, control, { read: () => Number(control.value), write });
}

/** Fields that belong together, with a place for an error that concerns them all. */
export function group(name, legend, ...content) {
  const node = el("fieldset.stack", el("legend", legend), content);
  return field(node, name, node);
}

export const basis = (name, unstated) => choice(name, LABELS[name], { ...(unstated && { "": unstated }), ...BASES });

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
    if (value !== undefined) found[name] = inner ? { ...found[name], [inner]: value } : value;
  }
  return found;
}

/** Sets every field: to its entry in `given`, or else to its blank state. */
export function write(roots, given) {
  for (const node of fieldsIn(roots)) {
    const [name, inner] = node.fieldName.split(".");
    node.write(inner ? given[name]?.[inner] : given[name]);
    node.complain("");
  }
  for (const node of fieldsIn(roots)) node.control.dispatchEvent(new Event("written", { bubbles: true }));
}

/** Calls `update` now, and whenever a field within `root` is changed by the user or by `write`. */
export function watch(root, update) {
  for (const name of ["input", "written"]) root.addEventListener(name, update);
  update();
}

/** `content`, shown and in use only while the choice `chooser` has one of the `wanted` values. */
export function when(chooser, wanted, ...content) {
  const node = el("div.stack", content);
  watch(chooser, () => (node.hidden = !wanted.includes(chooser.control.value)));
  return node;
}
