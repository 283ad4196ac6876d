// Fields that are small sheets: typed tables, pairs of a name and a value, and limits.
import { about, Problem } from "../api.js";
import { button, el, fill, newId } from "../dom.js";
import { changed, field, parseNumber, setOptions } from "./fields.js";
import { capital } from "../words.js";

const MOST_PASTED = 200;

/**
 * A sheet with the columns {header: caption}. Its value is the rows that hold anything, or what `toValue(lines)` makes
 * of their cells; `toLines(value)` is the way back.
 */
export function grid(
  name,
  label,
  columns,
  { rows = 3, hint, toValue, toLines = (lines) => lines ?? [], wide, ...more } = {},
) {
  const headers = Object.keys(columns);
  const body = el("tbody");
  const lists = headers.map(() => el("datalist", { id: newId() }));
  const inputs = (line) => [...line.querySelectorAll("input")];
  const state = () => [...body.rows].map((line) => inputs(line).map((input) => input.value.trim()));

  function addRow() {
    const at = body.rows.length;
    const cell = (header, across) => {
      const ariaLabel = `${label}: ${columns[header]}, row ${at + 1}`;
      const onpaste = (event) => spread(event, at, across);
      const input = el("input", { type: "text", ariaLabel, autocomplete: "off", onpaste });
      if (lists[across].options.length) input.setAttribute("list", lists[across].id);
      return el("td", input);
    };
    return body.appendChild(el("tr", headers.map(cell)));
  }

  function put(lines, down = 0, across = 0) {
    lines.forEach((cells, at) => {
      while (body.rows.length <= down + at) addRow();
      inputs(body.rows[down + at])
        .slice(across, across + cells.length)
        .forEach((input, place) => (input.value = cells[place] ?? ""));
    });
  }

  function spread(event, down, across) {
    const pasted = event.clipboardData.getData("text/plain").replace(/[\r\n]+$/, "");
    const lines = pasted.split(/\r?\n/).map((line) => line.split("\t"));
    if (lines.length === 1 && lines[0].length === 1) return;
    event.preventDefault();
    if (lines.length > MOST_PASTED || lines.some((cells) => across + cells.length > headers.length)) {
      return node.complain("Those cells do not fit here. Paste them, with their headers, where a file would go.");
    }
    put(lines, down, across);
    changed(node);
  }

  function restore(lines) {
    body.replaceChildren();
    put([...lines, ...Array(Math.max(rows - lines.length, 0)).fill([])]);
  }

  function asRows(lines) {
    const used = headers.map((header, at) => [header, at]).filter(([, at]) => lines.some((cells) => cells[at]));
    return lines.map((cells) => Object.fromEntries(used.map(([header, at]) => [header, cells[at] || null])));
  }

  const filled = () => state().filter((cells) => cells.some(Boolean));
  const heads = headers.map((header) => el("th", { scope: "col" }, columns[header]));
  const table = el(
    "table",
    { ariaLabel: label, tabIndex: -1, className: wide ? "wide" : "" },
    el("thead", el("tr", heads)),
    body,
  );
  const add = button("Add a row", () => inputs(addRow())[0].focus(), {
    className: "quiet",
    ariaLabel: `Add a row to ${label}`,
  });
  const node = field(el("div", el("span.label", label), el("div.grid", table), lists, add), name, table, {
    read: () => (filled().length ? (toValue ?? asRows)(filled(), state()) : undefined),
    write: (value) => restore(toLines(value)),
    state: filled,
    restore,
    summary: () =>
      filled()
        .map((cells) => cells.filter(Boolean).join(" "))
        .join(", "),
    label,
    hint,
    ...more,
  });
  /** Offers `values` in a column. */
  node.suggest = (across, values) => {
    fill(
      lists[across],
      values.map((value) => el("option", { value })),
    );
    for (const line of body.rows) inputs(line)[across].setAttribute("list", lists[across].id);
    return node;
  };
  restore([]);
  return node;
}

/** The number in a cell, or an error that names the cell. */
function numberIn(cells, across, all, captions, name) {
  const value = parseNumber(cells[across]);
  if (Number.isNaN(value)) {
    const place = `Row ${all.findIndex((other) => other.join() === cells.join()) + 1}, ${captions[across]}`;
    throw new Problem(`${place}: “${cells[across].slice(0, 20)}” is not a number.`, name);
  }
  return value ?? null;
}

function named(lines, captions, name) {
  const keys = lines.map(([key]) => key);
  const odd = keys.findIndex((key, at) => !key || keys.indexOf(key) < at);
  if (odd >= 0)
    throw new Problem(`Row ${odd + 1}, ${captions[0]}: ${keys[odd] ? "it is given twice" : "fill it in"}.`, name);
  return lines;
}

export function pairs(name, label, captions, { numeric, hint } = {}) {
  const value = (cells, all) => (numeric ? numberIn(cells, 1, all, captions, name) : cells[1]);
  return grid(
    name,
    label,
    { key: captions[0], value: captions[1] },
    {
      rows: 1,
      hint,
      toValue: (lines, all) =>
        Object.fromEntries(named(lines, captions, name).map((cells) => [cells[0], value(cells, all)])),
      toLines: (given) => Object.entries(given ?? {}),
    },
  );
}

const ENDS = { quantity: "Quantity", least: "At least", most: "At most" };
const CAPTIONS = Object.values(ENDS);
const TITLES = Object.fromEntries(
  Object.entries(about.registry)
    .filter(([name, { units }]) => units.length && about.limitable.includes(name))
    .map(([name, { label, units }]) => [name, `${capital(label)} (${units[0]})`]),
);
const nameOf = (typed) =>
  Object.keys(TITLES).find((name) =>
    [TITLES[name], about.registry[name].label].some((text) => text.toLowerCase() === typed.toLowerCase()),
  ) ?? typed;

export function bounds(name, label, { hint }) {
  const ends = (cells, all) => [1, 2].map((across) => numberIn(cells, across, all, CAPTIONS, name));
  return grid(name, label, ENDS, {
    hint,
    toValue: (lines, all) =>
      Object.fromEntries(named(lines, CAPTIONS, name).map((cells) => [nameOf(cells[0]), ends(cells, all)])),
    toLines: (given) => Object.entries(given ?? {}).map(([key, both]) => [TITLES[key] ?? key, ...both]),
  }).suggest(0, Object.values(TITLES));
}

const CONTRACTS = "biocalor contracts";
const contracts = () => new Map(JSON.parse(localStorage.getItem(CONTRACTS) ?? "[]"));

/** A contract's limits, for a job's `minimum` and `maximum`. They can be saved by name, in this browser. */
export function limits() {
  const end = (lines, across) =>
    Object.fromEntries(lines.filter((cells) => cells[across]).map((cells) => [nameOf(cells[0]), cells[across]]));
  const node = grid("minimum", "Limits", ENDS, {
    rows: 2,
    names: ["minimum", "maximum"],
    hint: "Any quantity or column. The net value and the moisture are as received, and the others dry.",
    toValue(lines) {
      const bare = named(lines, CAPTIONS, "minimum").findIndex(([, least, most]) => !least && !most);
      if (bare >= 0) throw new Problem(`Row ${bare + 1}: give the least, the most, or both.`, "minimum");
      return { minimum: end(lines, 1), maximum: end(lines, 2) };
    },
    toLines: ({ minimum = {}, maximum = {} }) =>
      Object.keys({ ...minimum, ...maximum }).map((key) => [TITLES[key] ?? key, minimum[key], maximum[key]]),
  }).suggest(0, Object.values(TITLES));
  node.classList.add("limits");

  const title = el("input", { type: "text", ariaLabel: "Name of the contract", placeholder: "Name of the contract" });
  const list = el("select", { ariaLabel: "Saved contracts" });
  const show = () => setOptions(list, [["", "Saved contracts…"], ...[...contracts().keys()].map((one) => [one, one])]);
  const store = (change) => () => {
    const [all, name] = [contracts(), title.value.trim()];
    if (!name || (change === "set" && !node.state().length))
      return node.complain("Give the limits and a name for them.");
    if (change === "set" && all.has(name) && list.value !== name && !confirm(`Replace the limits of “${name}”?`))
      return;
    all[change](name, node.state());
    localStorage.setItem(CONTRACTS, JSON.stringify([...all]));
    show().value = change === "set" ? name : "";
  };
  list.onfocus = show;
  list.onchange = () => {
    if (!list.value) return;
    node.restore(contracts().get((title.value = list.value)));
    changed(node);
  };
  const small = { className: "small" };
  node.append(
    el("div.contracts", show(), title, button("Save", store("set"), small), button("Forget", store("delete"), small)),
  );
  return node;
}
